"""Joins the help with writing to the main window: its Edit, Format and Insert menus."""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from notewright.desktop.editor.lines import Kind
from notewright.desktop.editor.page import NotePage
from notewright.desktop.file_dialogs import file_dialog
from notewright.desktop.menus import action, add_to_menu, menu_named, separator
from notewright.desktop.worker import background, explain
from notewright.desktop.writing.finding import FindBar
from notewright.desktop.writing.inserting import add_attachment, choose_template
from notewright.errors import BadInput
from notewright.vault import snippets
from notewright.vault.choosing import Option
from notewright.vault.daily import neighbouring_daily, open_daily
from notewright.vault.formatting import toggle_lead, toggle_link, toggle_mark
from notewright.vault.obsidian import obsidian_settings

if TYPE_CHECKING:
    from notewright.desktop.window import MainWindow

Act = Callable[[NotePage], object]

_MARKS = (
    ("&Bold", "Ctrl+B", "**"),
    ("&Italic", "Ctrl+I", "*"),
    ("&Strikethrough", "Ctrl+Shift+X", "~~"),
    ("&Highlight", "", "=="),
    ("&Code", "Ctrl+`", "`"),
    ("Co&mment", "Ctrl+/", "%%"),
    ("Link to a &note", "", "[["),
)
_LEADS = (
    *((f"Heading &{level}", f"Ctrl+Alt+{level}", "#" * level) for level in (1, 2, 3)),
    ("B&ulleted list", "", "-"),
    ("Numbe&red list", "", "1."),
    ("&Task", "Ctrl+Shift+C", "- [ ]"),
    ("&Quote", "", ">"),
)
_BLOCKS = (
    ("Ask block", "A question for an agent", snippets.ASK),
    ("Automation", "A job on a schedule", snippets.AUTOMATION),
    ("Table of notes", "A base block", snippets.BASE),
    ("Tasks query", "Tasks from the whole vault", snippets.TASKS),
    ("Markdown table", "Rows of text", snippets.TABLE),
    ("Callout", "", snippets.CALLOUT),
    ("Code block", "", snippets.CODE),
    ("Maths", "LaTeX", snippets.MATHS),
    ("Divider", "", snippets.RULE),
)


class WritingParts(QObject):
    """Make it once the window has its menus."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._actions: list[QAction] = []
        blocks: list[tuple[str, str, Act]] = [
            (name, about, partial(_insert, snippet)) for name, about, snippet in _BLOCKS
        ]
        blocks += [
            ("Template…", "", partial(choose_template, self._workspace)),
            ("Image or file…", "", self._choose_file),
        ]
        # For the menu that "/" opens. Each value takes the page.
        self.blocks = [Option(*each) for each in blocks]
        edit = self._menu(
            "&Edit",
            ("&Find…", "Ctrl+F", partial(self.find, replacing=False)),
            ("Find and r&eplace…", "Ctrl+H", partial(self.find, replacing=True)),
            ("&Properties…", "Ctrl+;", self._properties),
            ("&Rewrite with the model…", "Ctrl+R", self._rewrite),
        )
        edit.addSeparator()
        formats: list[tuple[str, str, Act]] = [
            (name, keys, partial(_toggle, mark, False)) for name, keys, mark in _MARKS
        ]
        formats.append(("Lin&k", "Ctrl+K", _link))
        formats += [(name, keys, partial(_toggle, mark, True)) for name, keys, mark in _LEADS]
        edit.addMenu(self._menu("F&ormat", *formats, ("Code b&lock", "", _fence)))
        edit.addMenu(self._menu("&Insert", *((name, "", act) for name, _, act in blocks)))
        window.menuBar().insertMenu(menu_named(window, "&View").menuAction(), edit)
        days = (("Toda&y's note", "Ctrl+D", 0), ("Previous daily note", "", -1), ("Next daily note", "", 1))
        add_to_menu(
            window,
            "&File",
            "&Close note",
            separator(window),
            *(action(window, *day[:2], partial(self.daily, day[2])) for day in days),
            separator(window),
        )
        window.tabs.page_added.connect(self._attach)
        window.tabs.current_changed.connect(self._enable)
        self._enable(None)

    def find(self, page: NotePage, replacing: bool) -> FindBar:
        bar = page.findChild(FindBar)
        if bar is None:
            page.add_bar(bar := FindBar(page.view))
            page.reading_changed.connect(bar.leave)
        bar.enter(replacing)
        return bar

    def daily(self, step: int) -> None:
        vault, now, tabs = self._workspace.vault, self._workspace.clock(), self._window.tabs
        current = tabs.current_path()

        def work() -> tuple[str, str]:
            return (neighbouring_daily(vault, current, now, step), "") if step else open_daily(vault, now)

        def found(outcome: tuple[str, str]) -> None:
            tabs.open(outcome[0])
            self._window.status.tell(outcome[1])

        background(self, work, found, lambda error: self._window.status.tell(explain(error)))

    def _menu(self, title: str, *entries: tuple[str, str, Act]) -> QMenu:
        menu = QMenu(title, self._window.menuBar())
        for text, keys, act in entries:
            self._actions.append(action(menu, text, keys, partial(self._on_page, act, title == "F&ormat")))
            menu.addAction(self._actions[-1])
        return menu

    def _on_page(self, act: Act, formats: bool) -> None:
        page, focused = self._window.tabs.current_page(), QApplication.focusWidget()
        if page is None:
            return
        # Ctrl+B in a message, a search or any other field must not change the note.
        if formats and focused not in (None, page.view):
            self._window.status.tell("Put the cursor in the note to format it.")
            return
        page.set_reading(False)
        page.view.setFocus()
        try:
            act(page)
        except BadInput as error:
            self._window.status.tell(str(error))

    def _enable(self, path: str | None) -> None:
        for each in self._actions:
            each.setEnabled(path is not None)

    def _attach(self, page: NotePage) -> None:
        settings = obsidian_settings(self._workspace.vault.root)
        size = settings.get("tabSize")
        if settings.get("useTab") is False:
            page.view.unit = " " * (size if size in range(2, 9) and isinstance(size, int) else 4)
        page.view.attached.connect(partial(add_attachment, self._workspace, page))

    def _choose_file(self, page: NotePage) -> None:
        dialog = file_dialog(page, "Attach files", Path.home(), QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: page.view.attached.emit(list(map(Path, names))))
        dialog.open()

    def _properties(self, page: NotePage) -> None:
        from notewright.desktop.writing.properties import PropertiesDialog

        PropertiesDialog(page, self._workspace, page.path, page.buffer.text()).open()

    def _rewrite(self, page: NotePage) -> None:
        from notewright.desktop.writing.rewriting import RewriteDialog
        from notewright.vault.rewriting import passage_at

        if page.view.isReadOnly():
            raise BadInput("This note is read-only.")
        RewriteDialog(
            page.view, self._workspace, *passage_at(page.view.structure.texts, *page.view.selection())
        ).open()


def _toggle(mark: str, leads: bool, page: NotePage) -> None:
    view = page.view
    view.revise(
        (toggle_lead if leads else toggle_mark)(view.structure.texts, *view.selection(), mark, view.is_prose)
    )


def _link(page: NotePage) -> None:
    start, end = page.view.selection()
    if page.view.is_prose(start.line):
        page.view.revise(toggle_link(page.view.structure.texts, start, end))


def _insert(snippet: str, page: NotePage) -> None:
    view = page.view
    if not view.is_prose((here := view.selection()[1]).line):
        raise BadInput("A block cannot go inside code or properties. Move the cursor out first.")
    view.revise(
        snippets.insert_block(view.structure.texts, here, snippet.replace("{id}", secrets.token_hex(2)))
    )


def _fence(page: NotePage) -> None:
    view, structure = page.view, page.view.structure
    start, end = view.selection()
    box = structure.line(start.line).boxes[-1:]
    if not structure.line(start.line).is_code:
        view.revise(snippets.fence_lines(structure.texts, start, end))
    elif box:
        first = next(n for n in range(start.line, -1, -1) if structure.line(n).boxes[-1].first)
        last = next(n for n in range(start.line, len(structure.texts)) if structure.line(n).boxes[-1].last)
        closed = last > first and structure.line(last).kind == Kind.FENCE
        if structure.line(first).kind == Kind.FENCE:
            view.revise(snippets.unfence_lines(structure.texts, first, last if closed else None))
