"""The Memory screen: everything, the core, recent changes, and the weekly review's suggestions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QTabBar, QWidget

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.editor.banner import Choice, Choices
from notewright.desktop.file_dialogs import save_as
from notewright.desktop.forms import line_field
from notewright.desktop.listing import Listing, Row
from notewright.desktop.screens import Nothing
from notewright.desktop.widgets import button, column, label, row, say, set_role
from notewright.desktop.wording import when
from notewright.desktop.worker import Latest, background, explain
from notewright.memory.items import CORE, Item
from notewright.review import Suggestion
from notewright.vault import files
from notewright.workspace import Workspace

# Each page, and what it says when it is empty.
PAGES = {
    "Everything": "Tell the assistant something about yourself, or add it below.",
    "Core": f"Up to {CORE} preferences and facts go into every answer. Try “I prefer short answers”.",
    "Recent changes": "What is added, replaced or forgotten can be undone here for 30 days.",
    "Suggestions": "Once a week, what you did three times or more may give a suggestion.",
}
_ORIGINS = {
    "person": "From you",
    "agent": "Noted by an agent",
    "untrusted": "From outside, unchecked",
    "system": "By Notewright",
}
_PICTURES = {
    "working": "message-outline",
    "episodic": "history",
    "semantic": "lightbulb-outline",
    "procedural": "routes",
}


class Found(NamedTuple):
    items: list[Item]
    suggestions: list[Suggestion]


class MemoryScreen(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace, self._memory = workspace, workspace.memory
        self._found, self._chosen = Found([], []), ""
        self._switches: dict[str, QCheckBox] = {}
        self._loads: Latest[Found] = Latest(self, self._loaded)
        self.setWindowTitle("Memory")
        self.pages = QTabBar(expanding=False)
        self.pages.setProperty("role", "pages")
        self.pages.setAccessibleName("Pages of memory")
        for name in PAGES:
            self.pages.addTab(name)
        self.pages.currentChanged.connect(self.refresh)
        self.query = line_field("Search memory", "", "Search")
        self.query.setMaximumWidth(200)
        self.query.textChanged.connect(self.refresh)
        self.listing, self._nothing = Listing("Items"), Nothing()
        self.listing.picked.connect(self._pick)
        self.detail, self.remark, self.choices = label(), label(role="muted"), Choices()
        self.new = line_field("Something to remember", "", "Something to remember")
        self.new.returnPressed.connect(self._add)
        switches = self._switch("memory", "Remember what I say"), self._switch("learning", "Learn from runs")
        layout = column(
            *(label("Memory", "title"), row(self.pages, None, self.query), self.listing, self._nothing),
            *(self.detail, self.choices, self.remark, row(self.new, button("Add", self._add))),
            row(*switches, None, button("Export…", self._export), button("Close", self.close), spacing=14),
            spacing=10,
            margin=20,
        )
        layout.setStretchFactor(self.listing, 1)
        layout.setStretchFactor(self._nothing, 1)
        self.setLayout(layout)
        self.remark.hide()
        self.resize(760, 580)

    @property
    def _page(self) -> str:
        return list(PAGES)[self.pages.currentIndex()]

    def refresh(self) -> None:
        self._loads.run(partial(_find, self._workspace, self._page, self.query.text().strip()))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def _switch(self, key: str, words: str) -> QCheckBox:
        box, settings = QCheckBox(words), self._workspace.settings
        self._switches[key] = box
        box.setChecked(getattr(settings, key))
        box.clicked.connect(lambda: self._do(partial(settings.change, **{key: box.isChecked()})))
        return box

    def _loaded(self, found: Found | Exception) -> None:
        if isinstance(found, Exception):
            self._failed(found)
            return
        self._found = found
        rows = [*map(self._row, found.items)]
        rows += [
            Row(each.id, each.title, f"It happened {len(each.evidence)} times", "creation")
            for each in found.suggestions
        ]
        keys = [each.key for each in rows]
        self.listing.show_rows(rows, chosen := self._chosen if self._chosen in keys else next(iter(keys), ""))
        self.listing.setVisible(bool(rows))
        self._nothing.setVisible(not rows)
        if self.query.text().strip() and self._page != "Suggestions":
            self._nothing.say("Nothing matches", "Try other words, or another page.")
        else:
            self._nothing.say("Nothing here yet", PAGES[self._page])
        self._pick(chosen)

    def _row(self, item: Item) -> Row:
        changes, times = self._page == "Recent changes", item.to_json()
        lead = {"active": "Added"}.get(item.status, item.status.capitalize()) if changes else item.subject
        parts = ["Still correct?"] * item.doubted + [lead, _ORIGINS[item.origin]]
        parts.append(when(times["changed" if changes else "at"], self._workspace.clock()))
        picture = (
            "help-circle-outline" if item.doubted else "pin-outline" if item.core else _PICTURES[item.layer]
        )
        return Row(
            item.id, item.text, " · ".join(parts), picture, "accent" if item.core or item.doubted else "muted"
        )

    def _pick(self, key: str) -> None:
        self._chosen, memory, review = key, self._memory, self._workspace.review
        item = next((each for each in self._found.items if each.id == key), None)
        suggestion = next((each for each in self._found.suggestions if each.id == key), None)
        acts: list[tuple[str, Callable[[str], object]]] = []
        if suggestion:
            acts = [("Accept", review.accept), ("Reject", review.reject)]
        elif item and self._page == "Recent changes":
            acts = [("Undo" if item.status == "active" else "Bring it back", memory.undo)]
        elif item:
            acts = [("Still correct", memory.confirm)] if item.doubted else []
            pin = "Take out of the core" if item.core else "Put in the core"
            acts += [(pin, partial(memory.pin, wanted=not item.core))] * (item.origin == "person") + [
                ("Forget", memory.forget)
            ]
        choices: list[Choice] = [(words, partial(self._do, partial(act, key))) for words, act in acts]
        if item and self._page in ("Everything", "Core"):
            choices.insert(item.doubted, ("Edit…", partial(self._edit, item)))
        self.choices.offer(choices)
        shown = [*suggestion.evidence[-5:], suggestion.action.get("text", "")] if suggestion else []
        say(self.detail, "\n".join(shown).strip() or (item.text if item and len(item.text) > 80 else ""))

    def _edit(self, item: Item) -> None:
        about = "Your words take its place, and no agent can change them."
        dialog = NameDialog(self, "Edit", about, item.text, partial(self._memory.edit, item.id))
        dialog.go.setText("Save")
        dialog.succeeded.connect(self.refresh)
        dialog.open()

    def _add(self) -> None:
        if text := self.new.text().strip():
            core = self._page == "Core"
            self._do(partial(self._memory.add, text, core=core or None), self.new.clear)

    def _export(self) -> None:
        def write(file: Path) -> str:
            files.write_whole(file, self._memory.export().encode())
            return f"Exported to {file}"

        offered = Path.home() / "Memory.md"
        save_as(self, "Export memory", offered, lambda file: self._do(partial(write, file)))

    def _do(self, work: Callable[[], Any], then: Callable[[], object] = lambda: None) -> None:
        def done(outcome: object) -> None:
            forgot = isinstance(outcome, Item) and outcome.status == "forgotten"
            say(
                self.remark,
                outcome if isinstance(outcome, str) else "Recent changes can bring it back." * forgot,
            )
            set_role(self.remark, "muted")
            then()
            self.refresh()

        background(self, work, done, self._failed)

    def _failed(self, error: Exception) -> None:
        say(self.remark, explain(error))
        set_role(self.remark, "danger")
        for key, box in self._switches.items():
            box.setChecked(getattr(self._workspace.settings, key))


def _find(workspace: Workspace, page: str, query: str) -> Found:
    memory = workspace.memory
    if page == "Suggestions":
        return Found([], workspace.review.open())
    if page == "Recent changes":
        return Found([each for each in memory.changes() if query.casefold() in each.text.casefold()], [])
    items = memory.core() if page == "Core" else sorted(memory.active(), key=_place)
    return Found([item for item, _ in memory.search(query, items)] if query else items, [])


def _place(item: Item) -> tuple[bool, bool, str]:
    return not item.doubted, item.layer in ("episodic", "procedural"), item.subject
