"""One thread on screen, and the run that it has under way."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from notewright.cancel import Cancel
from notewright.desktop.console.context import Given, began_in
from notewright.desktop.console.turn import Turn
from notewright.desktop.widgets import button, column, confirm, discard
from notewright.desktop.worker import background, explain, on_ui
from notewright.errors import Cancelled, Question
from notewright.gate.approvals import Approval
from notewright.runs.events import Emit, Event, Started, ignore
from notewright.runs.run import Run
from notewright.undo import Undone
from notewright.workspace import Workspace

PAGE = 30
UNSETTLED = ("running", "needs_approval", "interrupted")
# With whether it can be undone, and the person's feedback.
Record = tuple[Run, list[Approval], bool, int]


class Conversation(QScrollArea):
    # It gained a thread or turns, or began or ended a run.
    changed = Signal()
    ended = Signal(object)
    # A button in a turn was pressed, and is about to vanish with the keyboard's focus.
    acted = Signal()
    # A message that never became a run, what was given with it, and the error.
    unsent = Signal(str, object, object)
    note_clicked = Signal(str)
    trail_asked = Signal(str)
    background_asked = Signal()
    save_asked = Signal(object)
    case_asked = Signal(str)

    def __init__(self, workspace: Workspace, thread_id: str | None) -> None:
        super().__init__()
        self._workspace = workspace
        self.thread_id = thread_id
        self.turns: list[Turn] = []
        self._cancel: Cancel | None = None
        # The run under way, once it has begun.
        self.running: str | None = None
        self._limit = PAGE
        # Rises whenever what a load would bring has gone stale.
        self._version = 0
        self._following = True
        self._poll = QTimer(self, singleShot=True, interval=1000)
        self._poll.timeout.connect(self.load)
        self.earlier = button("Show earlier messages", self._show_earlier, "quiet")
        self._turns = column(spacing=18)
        page = QWidget()
        page.setLayout(column(self.earlier, self._turns, None, margin=14))
        self.earlier.hide()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setProperty("role", "bare")
        self.setAccessibleName("Conversation")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.verticalScrollBar().rangeChanged.connect(self._follow)
        self.load()

    @property
    def busy(self) -> bool:
        return self._cancel is not None

    def load(self) -> None:
        """Show the thread as it is stored, which another process may have changed."""
        if self.thread_id is None or self.busy:
            return
        self._version += 1
        version, thread, limit = self._version, self.thread_id, self._limit

        def work() -> tuple[list[Record], set[str]]:
            runs = self._workspace.runs.list(limit=limit + 1, thread=thread)
            return list(map(self._record, runs)), self._workspace.threads.replaced(thread)

        def done(found: tuple[list[Record], set[str]]) -> None:
            if version == self._version:
                self.earlier.setVisible(len(found[0]) > limit)
                self._show(found[0][:limit])
                for turn in self.turns:
                    turn.show_replaced(bool(turn.run and turn.run.id in found[1]))

        background(self, work, done)

    def send(self, text: str, agent: str, given: Given, instead_of: str = "") -> None:
        """`instead_of` is the run that it replaces, with all after it."""
        workspace, thread = self._workspace, self.thread_id

        def ask(emit: Emit, cancel: Cancel) -> Run:
            emit = workspace.threads.resending(instead_of, emit, agreed=True) if instead_of else emit
            # A thread that began in a note goes on with that note in view.
            runs = workspace.runs.list(limit=1000, thread=thread) if thread else []
            note = next(filter(None, map(began_in, runs)), None)
            context = workspace.blocks.context(note) if note and workspace.vault.exists(note) else ""
            return workspace.ask(
                text,
                agent=agent,
                thread=thread,
                context=context,
                notes=given.notes,
                selection=given.selection,
                open_note=given.open_note or None,
                emit=emit,
                cancel=cancel,
            )

        if not self.busy:
            self._following = True
            turn = self._add_turn(text, len(self.turns))
            turn.show_given(given)
            self._drive(turn, ask, text)

    def stop(self) -> None:
        if self._cancel:
            self._cancel.set()

    def _decide(self, turn: Turn, approval: str, yes: bool, always: bool) -> None:
        if self.busy or not turn.cards[approval].pending:
            return
        turn.cards[approval].show_status("approved" if yes else "denied")
        self._drive(
            turn,
            lambda emit, cancel: self._workspace.decide(
                approval, yes, always=always, emit=emit, cancel=cancel
            ),
        )

    def _resume(self, turn: Turn) -> None:
        if (run := turn.run) and not self.busy:
            self._drive(turn, lambda emit, cancel: self._workspace.resume(run.id, emit=emit, cancel=cancel))

    def _undo(self, turn: Turn) -> None:
        def ended(outcome: Undone | Exception) -> None:
            if isinstance(outcome, Exception):
                turn.tell_undone(explain(outcome), "danger")
            else:
                turn.show_undo(outcome.run, False)
            turn.undo.setEnabled(not self.busy)
            self.load()

        if (run := turn.run) and not self.busy:
            turn.undo.setEnabled(False)
            background(self, lambda: self._workspace.undo(run.id), ended, ended)

    def _rate(self, turn: Turn, feedback: int) -> None:
        if run := turn.run:
            work = partial(self._workspace.learning.rate, run.id, feedback)
            background(
                self, work, lambda _: turn.show_feedback(feedback), lambda e: turn.add_notice(explain(e))
            )

    def _again(self, turn: Turn, text: str = "") -> None:
        """With a `text`, that is sent in the message's place."""
        if not (run := turn.run) or self.busy:
            return
        # In a reopened thread, only the run knows which notes went with it.
        given = replace(turn.given, notes=tuple(run.trigger.get("given", ())))
        # A block's run stays, since the thread takes its note from there.
        send = partial(self.send, text or run.message, run.agent, given, "" if began_in(run) else run.id)

        def go(_: object = None) -> None:
            turn.stop_editing()
            send()

        def refused(error: Exception) -> None:
            if isinstance(error, Question):
                confirm(self, "Send it again?", str(error), "Send", go)
            else:
                turn.add_notice(explain(error))

        check = partial(
            self._workspace.threads.resending, run.id, ignore, agreed=False, keep=bool(began_in(run))
        )
        background(self, check, go, refused)

    def _drive(self, turn: Turn, work: Callable[[Emit, Cancel], Run], message: str = "") -> None:
        cancel = Cancel()

        def show(event: Event) -> None:
            if isinstance(event, Started):
                self.running, self.thread_id = event.run, self.thread_id or event.thread
                self.changed.emit()
            turn.show_event(event)

        def done(record: Record) -> None:
            turn.show_run(*record[:2])
            turn.show_undo(record[0], record[2])
            self._set_cancel(None)
            self.ended.emit(record[0])
            self.load()

        def failed(error: Exception) -> None:
            if turn.run is None:
                self.turns.remove(turn)
                discard(turn)
                self.unsent.emit(message, turn.given, error)
            elif not isinstance(error, Cancelled):
                # Most often another process decided first. Loading shows what became of the run.
                turn.add_notice(explain(error))
            self._set_cancel(None)
            self.load()

        emit = on_ui(self, show)
        turn.start()
        self._set_cancel(cancel)
        background(self, lambda: self._record(work(emit, cancel)), done, failed)

    def _record(self, run: Run) -> Record:
        workspace = self._workspace
        return (
            run,
            workspace.approvals.of_run(run.id),
            workspace.changes.is_possible(run),
            workspace.learning.feedback(run.id),
        )

    def _set_cancel(self, cancel: Cancel | None) -> None:
        self._cancel, self.running = cancel, None
        self._version += 1
        for turn in self.turns:
            turn.allow_actions(cancel is None)
        self.changed.emit()

    def _show(self, records: list[Record]) -> None:
        """Bring the turns up to date with these runs, which are newest first."""
        known = {turn.run.id: turn for turn in self.turns if turn.run}
        place = len(self.turns)
        for run, approvals, can_undo, feedback in records:
            turn = known.get(run.id) or self._add_turn(run.message, place)
            place = self.turns.index(turn)
            turn.show_undo(run, can_undo)
            turn.show_feedback(feedback)
            before = turn.run
            if before and before.status not in UNSETTLED:
                # The run that was handed back may know more than the stored one, such as a reply not written.
                continue
            turn.show_run(run, approvals)
            if before and before.status != run.status:
                self.ended.emit(run)
            if run.status == "running":
                self._poll.start()
        self.changed.emit()

    def _add_turn(self, message: str, place: int) -> Turn:
        turn = Turn(message)
        for signal in (turn.decided, turn.resume_asked, turn.again_asked, turn.undo_asked):
            signal.connect(lambda *_: self.acted.emit())
        turn.decided.connect(lambda approval, yes, always: self._decide(turn, approval, yes, always))
        turn.undo_asked.connect(lambda: self._undo(turn))
        turn.trail_asked.connect(lambda: self.trail_asked.emit(turn.run.id) if turn.run else None)
        turn.background_asked.connect(self.background_asked)
        turn.resume_asked.connect(lambda: self._resume(turn))
        turn.again_asked.connect(lambda: self._again(turn))
        turn.rated.connect(partial(self._rate, turn))
        turn.case_asked.connect(lambda: self.case_asked.emit(turn.run.id) if turn.run else None)
        turn.edited.connect(lambda text: self._again(turn, text))
        turn.save_asked.connect(lambda: self.save_asked.emit(turn.run))
        turn.note_clicked.connect(self.note_clicked)
        self.turns.insert(place, turn)
        self._turns.insertWidget(place, turn)
        return turn

    def _show_earlier(self) -> None:
        self._limit = len(self.turns) + PAGE
        self._following = False
        self.load()

    def _scrolled(self, value: int) -> None:
        self._following = value >= self.verticalScrollBar().maximum() - 4

    def _follow(self) -> None:
        if self._following:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())
