"""Running a mod's actions: a form for the arguments, and the run with its approvals and its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from notewright.cancel import Cancel
from notewright.desktop.console.turn import Turn
from notewright.desktop.schema_form import SchemaForm, title_of
from notewright.desktop.widgets import Choice, button, column, discard, label, row, say
from notewright.desktop.worker import background, explain, on_ui
from notewright.errors import Cancelled
from notewright.gate.approvals import Approval
from notewright.runs.events import Emit, Event, Started
from notewright.runs.run import Run
from notewright.workspace import Workspace

Work = Callable[[Emit, Cancel], Run]


class _Record(NamedTuple):
    run: Run
    approvals: list[Approval]
    can_undo: bool


class Actions(QWidget):
    note_clicked = Signal(str)
    trail_asked = Signal(str)
    # A part that the person should see has appeared.
    grew = Signal(QWidget)
    # A run has ended, or waits for an approval.
    ended = Signal(Run)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._actions: list[dict[str, Any]] = []
        self._notes: Sequence[str] = ()
        # Those of the run on show.
        self._args: dict[str, Any] = {}
        self._cancel: Cancel | None = None
        self._enabled = False
        self.form = SchemaForm({})
        self.turn: Turn | None = None
        self.picker = Choice("Action")
        self.picker.activated.connect(self._show_form)
        self.about = label(role="muted")
        self.go = button("Run", lambda: self.stop() if self.busy else self._run(), "primary")
        self.hint = label(role="muted")
        self.problem = label(role="danger")
        self._forms, self._turns = column(self.form), column()
        controls = row(self.go, self.hint, spacing=12)
        controls.setStretch(1, 1)
        head = column(self.picker, self.about, spacing=6)
        self.setLayout(column(head, self._forms, controls, self.problem, self._turns, spacing=16))
        self.problem.hide()

    @property
    def busy(self) -> bool:
        return self._cancel is not None

    def stop(self) -> None:
        if self._cancel:
            self._cancel.set()

    def show_actions(self, actions: list[dict[str, Any]], enabled: bool, notes: Sequence[str]) -> None:
        """What is typed in the form stays, unless its action has changed."""
        self._enabled, self._notes = enabled, notes
        if actions and actions != self._actions:
            chosen = self._chosen() if self._actions else None
            self._actions = actions
            self.picker.clear()
            for each in actions:
                self.picker.addItem(title_of(each["id"].rpartition("/")[2], each["args"]), each["id"])
            self.picker.choose(chosen and chosen["id"])
            if self._chosen() != chosen:
                self._show_form()
        self._show_state()

    def follow(self) -> None:
        """A waiting run may have been decided in the inbox, or by a command."""
        turn = self.turn
        if turn and (run := turn.run) and run.status in ("needs_approval", "running") and not self.busy:

            def loaded(record: _Record) -> None:
                if turn is self.turn and turn.run is run and record.run != run and not self.busy:
                    self._show_record(turn, record)

            args, runs = self._args, self._workspace.runs
            background(self, lambda: self._record(runs.get(run.id), args), loaded, self._failed)

    def _chosen(self) -> dict[str, Any]:
        return self._actions[self.picker.currentIndex()]

    def _show_form(self) -> None:
        action = self._chosen()
        say(self.about, action["description"])
        discard(self.form)
        self.form = SchemaForm(action["args"], notes=self._notes)
        self.form.submitted.connect(self._run)
        self._forms.addWidget(self.form)
        self.form.setVisible(bool(action["args"].get("properties")))
        self._show_state()

    def _show_state(self) -> None:
        self.go.setText("Stop" if self.busy else "Run")
        self.go.setEnabled(self._enabled or self.busy)
        if not self._enabled:
            self.hint.setText("Enable the mod to run this.")
        elif self._actions:
            changes = self._chosen()["changes"]
            self.hint.setText(
                "You are asked before it changes anything." if changes else "It changes nothing."
            )
        if self.turn:
            self.turn.allow_actions(not self.busy)

    def _run(self) -> None:
        if self._enabled and not self.busy and (args := self.form.values()) is not None:
            self._start(self._chosen()["id"], args)

    def _start(self, name: Path | str, args: dict[str, Any]) -> None:
        workspace, self._args = self._workspace, args
        if self.turn:
            discard(self.turn)
        turn = self.turn = Turn("")
        turn.message.hide()
        turn.decided.connect(partial(self._decide, turn))
        turn.resume_asked.connect(partial(self._continue, turn, workspace.resume))
        turn.undo_asked.connect(partial(self._continue, turn, lambda run, **_: workspace.undo(run).run))
        turn.trail_asked.connect(lambda: self.trail_asked.emit(turn.run.id) if turn.run else None)
        turn.note_clicked.connect(self.note_clicked)
        self._turns.addWidget(turn)
        self._drive(turn, lambda emit, cancel: workspace.run_scene(name, args, emit=emit, cancel=cancel)[0])

    def _decide(self, turn: Turn, approval: str, yes: bool, always: bool) -> None:
        decide = partial(self._workspace.decide, approval, yes, always=always)
        self._drive(turn, lambda emit, cancel: decide(emit=emit, cancel=cancel))

    def _continue(self, turn: Turn, act: Callable[..., Run]) -> None:
        if run := turn.run:
            self._drive(turn, lambda emit, cancel: act(run.id, emit=emit, cancel=cancel))

    def _drive(self, turn: Turn, work: Work) -> None:
        def show(event: Event) -> None:
            # That one offers to send the run to the background, which a run with no thread has no use for.
            if not isinstance(event, Started):
                turn.show_event(event)

        def ended(outcome: _Record | Exception) -> None:
            self._cancel = None
            if not isinstance(outcome, Exception):
                self._show_record(turn, outcome)
            else:
                self._failed(outcome)
                if turn.run:
                    turn.show_run(turn.run, [])
                    turn.again.hide()
                else:
                    discard(turn)
                    self.turn = None
            self._show_state()

        if not self.busy:
            cancel = self._cancel = Cancel()
            emit, args = on_ui(self, show), self._args
            say(self.problem, "")
            turn.start()
            self.go.setFocus()
            self._show_state()
            background(self, lambda: self._record(work(emit, cancel), args), ended, ended)

    def _record(self, run: Run, args: dict[str, Any]) -> _Record:
        workspace = self._workspace
        worded = replace(run, answer=workspace.reply_of(run, args))
        return _Record(worded, workspace.approvals.of_run(run.id), workspace.changes.is_possible(run))

    def _show_record(self, turn: Turn, record: _Record) -> None:
        turn.show_run(record.run, record.approvals)
        turn.show_undo(record.run, record.can_undo)
        # These are for a thread's turns. Here Run tries again, with the form as it is now.
        for each in (turn.up, turn.down, turn.save, turn.edit, turn.retry, turn.again):
            each.hide()
        self.grew.emit(
            next(
                (card for card in turn.cards.values() if card.pending),
                turn.answer if record.run.answer else turn.ending,
            )
        )
        self.ended.emit(record.run)

    def _failed(self, error: Exception) -> None:
        say(self.problem, "" if isinstance(error, Cancelled) else explain(error))
