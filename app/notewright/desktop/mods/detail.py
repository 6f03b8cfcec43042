"""One mod on the Mods screen: what it is and may do, its faults, its actions and its settings."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from notewright.desktop.mods.actions import Actions
from notewright.desktop.mods.exporting import ExportDialog, exported
from notewright.desktop.mods.settings import ModSettings
from notewright.desktop.mods.terms import Consent, card, marked, terms_card
from notewright.desktop.screens import reveal, scrolling, tabbed
from notewright.desktop.widgets import (
    button,
    column,
    confirm,
    discard,
    label,
    row,
    say,
    set_role,
    show_folder,
)
from notewright.desktop.wording import brief
from notewright.desktop.worker import background, explain
from notewright.mods.mods import Summary
from notewright.workspace import Workspace

# For each status: its words, its icon and the icon's colour.
STATUSES = {
    "on": ("On", "puzzle", "accent"),
    "off": ("Off", "puzzle-outline", "muted"),
    "asks_more": ("Off: it asks for more", "shield-alert-outline", "text"),
    "broken": ("Off: it has faults", "alert-circle-outline", "danger"),
}
MOST_LINES = 100


class Detail(QWidget):
    changed = Signal()
    # An agent's id.
    agent_asked = Signal(str)

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__()
        self._workspace = workspace
        self.mod: Summary = {}
        self.title, self.status, self.problem = label(role="title"), label(role="muted"), label(role="danger")
        self.switch = button("", self._switch)
        self.folder = button("Open folder", lambda: say(self.problem, show_folder(self.mod["path"])), "quiet")
        self.export = button("Export…", self._export, "quiet")
        self.news = label(role="muted")
        self.remove = button("Remove…", self._remove, "danger")
        self.about = QWidget()
        self.runner = Actions(workspace)
        self.settings = ModSettings(workspace, name)
        self.settings.saved.connect(self.changed)
        self._abouts = column(self.about)
        area = _page(self.runner)
        pages = {"About": _page(self._abouts), "Actions": area, "Settings": _page(self.settings)}
        self.pages = tabbed("Pages of the mod", pages)
        self.runner.grew.connect(partial(reveal, area))
        head = row(self.title, self.switch, self.remove)
        facts = row(self.status, self.folder, self.export, spacing=2)
        for line in (head, facts):
            line.setStretch(0, 1)
        layout = column(column(head, facts, spacing=2), self.problem, self.news, self.pages, spacing=10)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)
        self.problem.hide()
        self.news.hide()

    def show_mod(self, mod: Summary, notes: Sequence[str]) -> None:
        """As `Mods.details` gives it."""
        self.runner.follow()
        self.runner.show_actions(mod["actions"], mod["enabled"], notes)
        if mod == self.mod:
            return
        self.mod = mod
        self.title.setText(brief(mod["name"], 80))
        whose = "ships with Notewright" if mod["bundled"] else mod["author"] and f"by {mod['author']}"
        facts = [STATUSES[mod["status"]][0], mod["id"], mod["version"], whose]
        self.status.setText(" · ".join(brief(each, 60) for each in facts if each))
        self.switch.setText("Disable" if _can_disable(mod) else "Review and enable…")
        self.switch.setEnabled(mod["switched_on"] or not mod["errors"])
        set_role(self.switch, "" if _can_disable(mod) else "primary")
        self.remove.setVisible(not mod["bundled"])
        self.export.setEnabled(not mod["errors"])
        discard(self.about)
        self.about = self._make_about()
        self._abouts.addWidget(self.about)
        if has_settings := bool(mod["settings"] and mod["settings"]["schema"]["properties"]):
            self.settings.show_settings(mod["settings"])
        self.pages.setTabVisible(1, bool(mod["actions"]) or self.runner.busy)
        self.pages.setTabVisible(2, has_settings)

    def _make_about(self) -> QWidget:
        mod = self.mod
        sections: dict[str, QWidget] = {}
        if mod["needs"]:
            sections["To connect"] = self._messages(mod["needs"], "power-plug-outline", "accent")
        if mod["errors"]:
            heading = "Its faults. It is off until they are mended"
            sections[heading] = self._messages(mod["errors"], "alert-circle-outline", "danger")
        else:
            sections["It may" if mod["enabled"] else "When it is on, it may"] = terms_card(mod)
        if mod["agents"]:
            sections["Its agents"] = card([self._agent(name) for name in mod["agents"][:MOST_LINES]])
        if mod["warnings"]:
            sections["Warnings"] = self._messages(mod["warnings"], "information-outline", "muted")
        intro = [label(brief(mod["description"], 600))] if mod["description"] else []
        about = QWidget()
        parts = (column(label(heading, "heading"), part, spacing=6) for heading, part in sections.items())
        about.setLayout(column(*intro, *parts, spacing=16))
        return about

    def _agent(self, name: str) -> QLayout:
        words = column(label(name), label(brief(self.mod["descriptions"][name], 300), "muted"), spacing=2)
        line = marked("robot-outline", "muted", words)
        if self.mod["enabled"]:
            line.addWidget(ask := button("Ask in the console", partial(self.agent_asked.emit, name)))
            ask.setAccessibleName(f"Ask {name} in the console")
        return line

    def _messages(self, messages: list[str], picture: str, ink: str) -> QWidget:
        shown = [
            label(brief(each.replace(self.mod["path"] + os.sep, ""), 600)) for each in messages[:MOST_LINES]
        ]
        if messages[MOST_LINES:]:
            shown.append(label(f"`notewright mods check {self.mod['id']}` lists all {len(messages)}."))
        for each in shown:
            each.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return card([marked(picture, ink, each) for each in shown])

    def _switch(self) -> None:
        mods, shown = self._workspace.mods, self.mod
        if _can_disable(shown):
            self._change(partial(mods.disable, shown["id"]))
        else:
            consent = Consent(shown, self)
            consent.accepted.connect(lambda: self._change(partial(mods.enable, shown["id"], shown)))
            consent.open()

    def _export(self) -> None:
        dialog = ExportDialog(self, self._workspace.mods, self.mod)
        dialog.succeeded.connect(lambda made: say(self.news, exported(made)))
        dialog.open()

    def _remove(self) -> None:
        work = partial(self._workspace.mods.remove, self.mod["id"])
        text = (
            "Its agents, tools and settings go. Your notes do not change, and its folder is kept in mods-old."
        )
        confirm(self, f"Remove {brief(self.mod['name'], 60)}?", text, "Remove", lambda: self._change(work))

    def _change(self, work: Callable[[], object]) -> None:
        def ended(outcome: object) -> None:
            say(self.problem, explain(outcome) if isinstance(outcome, Exception) else "")
            self.changed.emit()

        background(self, work, ended, ended)


def _can_disable(mod: Summary) -> bool:
    return bool(mod["switched_on"]) and mod["status"] != "asks_more"


def _page(content: QWidget | QLayout) -> QScrollArea:
    layout = column(content, None)
    layout.setContentsMargins(0, 16, 6, 0)
    return scrolling(layout)
