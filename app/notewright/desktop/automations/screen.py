"""The Automations screen: every block, the waiting reminders, and what keeps them running."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QLayout, QSizePolicy, QStackedWidget, QWidget

from notewright.automations.history import Fire
from notewright.automations.reminders import Reminder
from notewright.desktop.automations import login, tray
from notewright.desktop.automations.bars import PauseStrip
from notewright.desktop.automations.detail import Detail, Listed
from notewright.desktop.automations.facts import look_of
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.console.markup import plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.listing import Listing, Row
from notewright.desktop.screens import tabbed
from notewright.desktop.theme import icon
from notewright.desktop.widgets import button, column, empty_page, label, row, say
from notewright.desktop.wording import moment
from notewright.desktop.worker import Latest, background, explain

EXAMPLE = '```automation\nid: overdue\nevery: day 09:00\ndo: tool tasks.list{"due": "overdue"}\n```'


@dataclass(frozen=True)
class _Loaded:
    listed: dict[str, Listed]
    reminders: list[Reminder]


class AutomationsScreen(QDialog):
    def __init__(self, state: AutomationState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self._listed: dict[str, Listed] = {}
        self._wanted = ""
        self._loads: Latest[_Loaded] = Latest(self, self._loaded)
        self._history: Latest[tuple[str, list[Fire]]] = Latest(self, self._show_history)
        self.setWindowTitle("Automations")
        self.pause_all = button("Pause all", partial(state.set_paused, True))
        self.pause_all.setIcon(icon("pause", "text"))
        self.pause_all.setToolTip("Pause all agents and automations")
        self.pause_all.setAccessibleName(self.pause_all.toolTip())
        self._blocks, self._reminders = self._make_blocks(), self._make_reminders()
        self.tabs = tabbed("Pages", {"Automations": self._blocks, "Reminders": self._reminders})
        self.stay = QCheckBox("Stay in the tray when closed")
        self.stay.clicked.connect(partial(self._switch, self.stay, self._set_stay))
        self.at_login = QCheckBox("Start at login")
        self.at_login.clicked.connect(partial(self._switch, self.at_login, login.set_starting))
        self.hint = label(role="muted")
        self.problem = label(role="danger")
        self.problem.hide()
        heading = row(label("Automations", "title"), None, self.pause_all)
        switches = row(self.stay, self.at_login, None, button("Close", self.reject), spacing=20)
        parts = (heading, PauseStrip(state), self.tabs, self.problem, self.hint, switches)
        layout = column(*parts, spacing=10, margin=22)
        layout.setStretchFactor(self.tabs, 1)
        self.setLayout(layout)
        self.resize(920, 660)
        state.changed.connect(self._load)

    def choose(self, key: str) -> None:
        self._wanted = key
        self.tabs.setCurrentIndex(0)
        self._load()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Not the first button, which is the pause switch.
        self.tabs.setFocus()
        there = tray.is_available()
        self.stay.setEnabled(there)
        self.stay.setChecked(there and self._state.workspace.settings.stay_in_tray)
        always = "They fire while Notewright is open, or while “notewright serve” runs."
        self.hint.setText(always + " This desktop has no tray." * (not there))
        background(self, login.is_starting, self.at_login.setChecked, self._failed)
        self._load()

    def _make_blocks(self) -> QStackedWidget:
        self.list = Listing("Automations")
        self.list.setFixedWidth(290)
        self.list.picked.connect(self._show_chosen)
        self.detail = Detail(self._state)
        self.list.opened.connect(lambda key: self.detail.review_asked.emit(self._listed[key].automation))
        self.example = example = TextView("An example block", "code", margin=12)
        example.show_html(plain_html(EXAMPLE, "mono"))
        example.setFixedWidth(380)
        example.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        words = "Write a block like this in any note. It fires only once you have approved it."
        self.empty = empty_page("clock-outline", "No automations yet", words, example)
        return _either(self.empty, row(self.list, self.detail, spacing=22))

    def _make_reminders(self) -> QStackedWidget:
        self.reminders = Listing("Waiting reminders")
        self.cancel = button("Cancel reminder", self._cancel_reminder, "danger")
        QShortcut(Qt.Key.Key_Delete, self.reminders, self._cancel_reminder).setContext(
            Qt.ShortcutContext.WidgetShortcut
        )
        words = "In the console, say “Remind me at 3 to call Sam”."
        empty = empty_page("bell-outline", "No reminder is waiting", words)
        return _either(empty, column(self.reminders, row(self.cancel, None)))

    def _load(self) -> None:
        if not self.isVisible():
            return
        workspace, automations = self._state.workspace, self._state.now.automations

        def work() -> _Loaded:
            listed = {each.key: Listed(each, workspace.automations.record(each)) for each in automations}
            return _Loaded(listed, workspace.reminders.waiting(workspace.clock().tzinfo))

        self._loads.run(work)

    def _loaded(self, outcome: _Loaded | Exception) -> None:
        if isinstance(outcome, Exception):
            self._failed(outcome)
        else:
            self._show(outcome)

    def _show(self, loaded: _Loaded) -> None:
        self._listed, paused = loaded.listed, self._state.now.paused
        self.pause_all.setVisible(not paused)
        rows = []
        for key, each in self._listed.items():
            name, picture, ink = look_of(each.automation.status, paused)
            coming = each.automation.status == "active" and not paused
            after = f"next {moment(each.record['next'][0])}" if coming else each.automation.path
            rows.append(Row(key, each.automation.id, f"{name} · {after}", picture, ink))
        self.list.keep_rows(rows, self._wanted)
        if self._wanted in self._listed:
            self._wanted = ""
        self.reminders.keep_rows(
            [
                Row(str(r.id), r.text, moment(r.at.isoformat()), "bell-outline", "accent")
                for r in loaded.reminders
            ]
        )
        for pages, listing in ((self._blocks, self.list), (self._reminders, self.reminders)):
            pages.setCurrentIndex(bool(listing.rows))
        self.tabs.setTabText(1, f"Reminders ({len(loaded.reminders)})" if loaded.reminders else "Reminders")
        self._show_chosen()

    def _show_chosen(self) -> None:
        if listed := self._listed.get(self.list.key or ""):
            workspace, automation = self._state.workspace, listed.automation
            self.detail.show_automation(listed)
            self._history.run(lambda: (automation.key, workspace.automations.history(automation)))

    def _show_history(self, outcome: tuple[str, list[Fire]] | Exception) -> None:
        if isinstance(outcome, Exception):
            self._failed(outcome)
        else:
            self.detail.show_history(*outcome)

    def _cancel_reminder(self) -> None:
        if (reminder := self.reminders.key) is not None:
            say(self.problem, "")
            cancel = partial(self._state.workspace.reminders.cancel, int(reminder))
            self._state.act(cancel, partial(say, self.problem))

    def _set_stay(self, stay: bool) -> None:
        self._state.workspace.settings.change(stay_in_tray=stay)

    def _switch(self, box: QCheckBox, change: Callable[[bool], None], *_: object) -> None:
        wanted = box.isChecked()

        def failed(problem: str) -> None:
            box.setChecked(not wanted)
            say(self.problem, problem)

        say(self.problem, "")
        self._state.act(partial(change, wanted), failed)

    def _failed(self, error: Exception) -> None:
        say(self.problem, explain(error))


def _either(empty: QWidget, content: QLayout) -> QStackedWidget:
    pages, full = QStackedWidget(), QWidget()
    content.setContentsMargins(0, 16, 0, 0)
    full.setLayout(content)
    pages.addWidget(empty)
    pages.addWidget(full)
    return pages
