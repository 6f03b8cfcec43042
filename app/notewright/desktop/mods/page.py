"""The Mods screen's first page: the list of mods, the chosen one, and installing."""

import os
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QStackedWidget, QWidget

from notewright.desktop.console.markup import plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.file_dialogs import file_dialog
from notewright.desktop.forms import line_field
from notewright.desktop.listing import Listing, Row
from notewright.desktop.mods.detail import STATUSES, Detail
from notewright.desktop.mods.polling import Polled
from notewright.desktop.screens import Nothing
from notewright.desktop.widgets import button, column, discard, label, local_files, row
from notewright.desktop.worker import background, explain
from notewright.errors import BadInput
from notewright.mods.mods import Summary
from notewright.workspace import Workspace


class _Found(NamedTuple):
    mods: list[Summary]
    chosen: Summary | None


class ModsPage(QWidget):
    # What is on, or the agents that it has, may have changed.
    changed = Signal()
    agent_asked = Signal(str)
    note_clicked = Signal(str)
    trail_asked = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._mods: list[Summary] = []
        self._chosen = ""
        self._notes: list[str] = []
        # Each is kept, with its run and what was typed in its forms.
        self._details: dict[str, Detail] = {}
        self._loads: Polled[_Found] = Polled(self, self.load, self._loaded)
        self.listing = Listing("Mods")
        self.listing.picked.connect(self.choose)
        self.add_folder = button(
            "Install folder…", partial(self._pick, "folder", QFileDialog.FileMode.Directory)
        )
        self.add_zip = button(
            "Install zip…", partial(self._pick, "zip", QFileDialog.FileMode.ExistingFile, "Zip files (*.zip)")
        )
        hint = label("Or drop one here. A new mod is off until you enable it.", "muted")
        side = QWidget()
        self.query = line_field("Find a mod", "", "Find a mod")
        self.query.textChanged.connect(self._search)
        side.setLayout(column(self.query, self.listing, row(self.add_folder, self.add_zip), hint))
        side.setFixedWidth(280)
        self.nothing = Nothing()
        self.nothing.say("", "Reading the mods…")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.nothing)
        self.news = TextView("What came of installing", "code", margin=10, tallest=150)
        main = column(self.news, self._pages, spacing=12)
        layout = row(side, main, spacing=22)
        layout.setContentsMargins(0, 16, 0, 0)
        self.setLayout(layout)
        self.news.hide()
        self.setAcceptDrops(True)

    @property
    def detail(self) -> Detail | None:
        return shown if isinstance(shown := self._pages.currentWidget(), Detail) else None

    @property
    def busy(self) -> bool:
        return any(each.runner.busy for each in self._details.values())

    def stop_all(self) -> None:
        for each in self._details.values():
            each.runner.stop()

    def choose(self, name: str) -> None:
        self._chosen = name
        self.news.hide()
        self.load()

    def load(self) -> None:
        if self.isVisible():
            self._loads.run(partial(_find, self._workspace, self._chosen))

    def install(self, sources: list[Path]) -> None:
        def work() -> tuple[str, list[str]]:
            last, said = "", []
            for source in sources:
                try:
                    mod = self._workspace.mods.install(source)
                except BadInput as error:
                    said.append(f"{source.name} was not installed. {error}".replace(f"{source}{os.sep}", ""))
                    continue
                state = "It stays on." if mod["enabled"] else "It is off until you enable it."
                said.append(f"Installed {mod['name']} {mod['version']}".rstrip() + f". {state}")
                last = mod["id"]
            return last, said

        def ended(outcome: tuple[str, list[str]] | Exception) -> None:
            last, said = ("", [explain(outcome)]) if isinstance(outcome, Exception) else outcome
            self.choose(last or self._chosen)
            self.news.show_html(plain_html("\n".join(said)[:20_000]))
            self.news.show()

        background(self, work, ended, ended)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)

        def listed(notes: list[str]) -> None:
            self._notes = notes
            self.load()

        background(self, lambda: list(self._workspace.vault.notes()), listed, lambda _: self.load())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # Always as a copy: after a move, the file manager would delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(bool(local_files(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.install(local_files(event.mimeData()))

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Qt puts new widgets last in the screen's order. A mod's go as they are read, after the list."""
        parts = self.detail.findChildren(QWidget) if self.detail else []
        stops = {
            each: each.mapTo(self, QPoint())
            for each in parts
            if each.isVisible() and each.window() is self.window() and not each.focusProxy()
            if each.focusPolicy() & Qt.FocusPolicy.TabFocus
        }

        def place(each: QWidget) -> tuple[bool, int, int]:
            # What has scrolled out of sight above still comes after the heading.
            scrolls = self.detail is not None and self.detail.pages.currentWidget().isAncestorOf(each)
            return scrolls, stops[each].y(), stops[each].x()

        for first, second in pairwise([self.add_zip, *sorted(stops, key=place)]):
            self.setTabOrder(first, second)
        return super().focusNextPrevChild(forwards)

    def _pick(self, what: str, mode: QFileDialog.FileMode, kinds: str = "") -> None:
        dialog = file_dialog(self, f"Choose a mod's {what}", Path.home(), mode, kinds)
        dialog.fileSelected.connect(lambda path: self.install([Path(path)]))
        dialog.open()

    def _loaded(self, found: _Found | Exception) -> None:
        if isinstance(found, Exception):
            self.nothing.say("The mods cannot be shown", explain(found))
            self._pages.setCurrentWidget(self.nothing)
            return
        if found.mods != self._mods:
            self._mods = found.mods
            self.changed.emit()
        if mod := found.chosen:
            self._chosen = mod["id"]
            detail = self._details.get(mod["id"]) or self._add_detail(mod["id"])
            detail.show_mod(mod, self._notes)
            self._pages.setCurrentWidget(detail)
        else:
            self.nothing.say("No mods yet", "A mod adds agents and tools. Drop its folder or zip here.")
            self._pages.setCurrentWidget(self.nothing)
        for name in self._details.keys() - {each["id"] for each in found.mods}:
            self._details[name].runner.stop()
            if not self._details[name].runner.busy:
                discard(self._details.pop(name))
        self._show_rows()

    def _search(self) -> None:
        """The buttons on show must be those of a mod that is listed."""
        self._show_rows()
        if self.listing.rows and self.listing.key is None:
            self.listing.setCurrentRow(0)

    def _show_rows(self) -> None:
        words, rows = self.query.text().casefold().split(), map(_row, self._mods)
        about = (f"{mod['name']} {mod['description']}".casefold() for mod in self._mods)
        shown = [each for each, text in zip(rows, about, strict=True) if all(word in text for word in words)]
        self.listing.show_rows(shown, self._chosen)

    def _add_detail(self, name: str) -> Detail:
        detail = self._details[name] = Detail(self._workspace, name)
        detail.changed.connect(lambda: self.choose(self._chosen))
        detail.agent_asked.connect(self.agent_asked)
        detail.runner.note_clicked.connect(self.note_clicked)
        detail.runner.trail_asked.connect(self.trail_asked)
        self._pages.addWidget(detail)
        return detail


def _find(workspace: Workspace, chosen: str) -> _Found:
    mods = sorted(workspace.mods.list(), key=lambda mod: mod["name"].casefold())
    # The chosen one gets a second try, or an edit that breaks it as it is read would lose the choice.
    for name in [chosen, *sorted((mod["id"] for mod in mods), key=lambda name: name != chosen)]:
        # It may have gone since it was listed.
        with suppress(BadInput):
            return _Found(mods, workspace.mods.details(name))
    return _Found(mods, None)


def _row(mod: Summary) -> Row:
    words, picture, ink = STATUSES[mod["status"]]
    return Row(mod["id"], mod["name"], " · ".join(filter(None, [words, mod["description"]])), picture, ink)
