"""One automation on the Automations screen: what it does, what can be done with it, and its fires."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from notewright.automations.announce import without_links
from notewright.automations.automations import Automations
from notewright.automations.history import Fire
from notewright.automations.registry import Automation
from notewright.desktop.automations.facts import Facts, look_of
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.listing import Listing, Row
from notewright.desktop.widgets import button, column, label, row, say, set_role
from notewright.desktop.wording import brief, moment
from notewright.runs.run import Run

_FIRES = {
    "done": ("Done", "check", "accent"),
    "running": ("Running", "dots-horizontal", "muted"),
    "needs_approval": ("Waiting in the inbox", "shield-alert-outline", "text"),
    "interrupted": ("Interrupted", "pause", "muted"),
    "skipped": ("Skipped", "debug-step-over", "muted"),
    "cancelled": ("Stopped", "stop", "muted"),
}
_FAILED = ("Failed", "alert-circle-outline", "danger")


@dataclass(frozen=True)
class Listed:
    automation: Automation
    record: dict[str, Any]


class Detail(QWidget):
    review_asked = Signal(object)
    # A path and a line.
    block_asked = Signal(str, int)
    run_asked = Signal(str)

    def __init__(self, state: AutomationState) -> None:
        super().__init__()
        self._state = state
        self._listed: Listed | None = None
        # The keys of those that were started here and have not ended.
        self._running: set[str] = set()
        self._fires: dict[str, Fire] = {}
        self.title = label(role="title")
        self.status = label(role="muted")
        self.problem = label(role="danger")
        self.facts = Facts("What it does", tallest=190)
        self.approve = button("Review and approve…", lambda: self.review_asked.emit(self._shown), "primary")
        self.run = button("Run now", self._run)
        self.pause = button("Pause", self._toggle_pause)
        self.revoke = button("Revoke", lambda: self._act(Automations.revoke), "danger")
        self.go = button(
            "Go to block", lambda: self.block_asked.emit(self._shown.path, self._shown.block.line)
        )
        self.history = Listing("History. Enter opens a fire's run")
        self.history.opened.connect(self._open_fire)
        self._history_title = label(role="heading")
        self._history_title.setContentsMargins(0, 8, 0, 0)
        buttons = row(self.approve, self.run, self.pause, self.revoke, self.go, None)
        head = column(self.title, self.status, spacing=2)
        # The facts come and go with what the buttons do, and must not move them under the pointer.
        parts = (head, buttons, self.problem, self.facts, self._history_title, self.history)
        self.setLayout(column(*parts, spacing=10))

    @property
    def _shown(self) -> Automation:
        assert self._listed
        return self._listed.automation

    def show_automation(self, listed: Listed) -> None:
        if not self._listed or self._shown.key != listed.automation.key:
            say(self.problem, "")
            self.history.keep_rows([])
            self._history_title.setText("History")
        self._listed, shown, record = listed, listed.automation, listed.record
        paused, last = self._state.now.paused, record["last"]
        self.title.setText(shown.id)
        self.status.setText(
            " · ".join(filter(None, [look_of(shown.status, paused)[0], brief(shown.error, 400)]))
        )
        set_role(self.status, "danger" if shown.status == "invalid" else "muted")
        facts = {
            "Note": f"{shown.path}, line {shown.block.line}",
            "Schedule": record["schedule"],
            "Action": record["action"],
            "Next fire": shown.status == "active" and not paused and moment(record["next"][0]),
            "Last fire": last and _headline(Fire(**last)),
        }
        self.facts.show_facts({caption: text for caption, text in facts.items() if text})
        focused = self.focusWidget()
        had_focus = focused is not None and focused.hasFocus()
        self.approve.setVisible(shown.status == "unapproved")
        self.run.setVisible(shown.approved)
        self.pause.setVisible(shown.approved)
        self.revoke.setVisible(shown.approved)
        self.run.setText("Running…" if shown.key in self._running else "Run now")
        self.pause.setText("Resume" if shown.status == "paused" else "Pause")
        if had_focus and focused.isHidden():
            self.go.setFocus(Qt.FocusReason.OtherFocusReason)

    def show_history(self, key: str, fires: list[Fire]) -> None:
        if self._listed and self._shown.key == key:
            self._history_title.setText("History" if fires else "It has not fired yet")
            self._fires = {f"{fire.at} {fire.run}": fire for fire in fires}
            rows = [
                Row(each, _headline(fire), without_links(fire.text), *_FIRES.get(fire.status, _FAILED)[1:])
                for each, fire in self._fires.items()
            ]
            self.history.show_rows(rows, self.history.key)

    def _open_fire(self, key: str) -> None:
        if run := self._fires[key].run:
            self.run_asked.emit(run)

    def _toggle_pause(self) -> None:
        self._act(Automations.resume if self._shown.status == "paused" else Automations.pause)

    def _act(self, change: Callable[[Automations, Automation], None]) -> None:
        workspace, shown = self._state.workspace, self._shown
        say(self.problem, "")
        self._state.act(lambda: change(workspace.automations, shown), lambda text: say(self.problem, text))

    def _run(self) -> None:
        workspace, shown = self._state.workspace, self._shown

        def ended(run: Run | None, problem: str) -> None:
            self._running.discard(shown.key)
            if self._shown.key == shown.key:
                self.run.setText("Run now")
                say(self.problem, problem)
            elif problem:
                self._state.message.emit(problem)

        if shown.key not in self._running:
            self._running.add(shown.key)
            self.run.setText("Running…")
            say(self.problem, "")
            self._state.carry(lambda cancel: workspace.automations.run_now(shown, cancel), ended)


def _headline(fire: Fire) -> str:
    return f"{moment(fire.at)} · {_FIRES.get(fire.status, _FAILED)[0]}" + ", late" * fire.late
