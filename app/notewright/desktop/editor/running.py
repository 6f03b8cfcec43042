"""Running a note's blocks, each with its card."""

from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextCursor

from notewright.blocks.parse import Access, Scope
from notewright.cancel import Cancel
from notewright.desktop.editor.banner import Choice
from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.editor.card import Card
from notewright.desktop.editor.layout import MARGIN
from notewright.desktop.editor.marks import Mark, Marks
from notewright.desktop.editor.ticking import Ticking
from notewright.desktop.editor.view import NoteView
from notewright.desktop.worker import background, explain, on_ui
from notewright.errors import Cancelled, NoModel
from notewright.runs.events import Event, Notice
from notewright.runs.run import Run
from notewright.workspace import Workspace

# Pixels above and below a card.
_SPACE = 8
_NO_MODEL = "There is no model yet. The console shows how to get one."


@dataclass(eq=False)
class Job:
    """One run of a block, for as long as its card shows."""

    mark: Mark
    card: Card
    scope: Scope
    access: Access
    cancel: Cancel = field(default_factory=Cancel)
    running: bool = True
    run: Run | None = None


class BlockRunner(QObject):
    continue_in_console = Signal(object)
    model_needed = Signal()
    message = Signal(str)
    automation_asked = Signal(object)

    def __init__(self, workspace: Workspace, buffer: NoteBuffer, view: NoteView) -> None:
        super().__init__(view)
        self.jobs: list[Job] = []
        self._workspace = workspace
        self._buffer = buffer
        self._view = view
        self.marks = Marks(workspace, buffer, view, self._is_running)
        self.marks.clicked.connect(self._clicked)
        self.marks.parsed.connect(self._find_jobs_again)
        self.ticking = Ticking(view, workspace.clock)
        self.ticking.message.connect(self.message)
        view.updateRequest.connect(self._place_cards)

    def run_at_cursor(self) -> None:
        self.run_at(self._view.textCursor())

    def run_at(self, cursor: QTextCursor) -> None:
        """Run the block at the cursor, or stop it. An automation is only offered for approval."""
        cursor = QTextCursor(cursor)

        def found(mark: Mark | None) -> None:
            line = cursor.blockNumber() + 1
            here = [each for each in self.marks.scheduled if each.block.line <= line <= each.block.end_line]
            if here:
                self.automation_asked.emit(here[0])
            else:
                self._toggle(mark)

        self.marks.find(cursor, found)

    def stop_all(self) -> None:
        for job in self.jobs:
            job.cancel.set()

    def run_ended(self, run: Run) -> None:
        for job in self.jobs:
            if job.run and job.run.id == run.id:
                self._ended(job, run, announce=False)
                return

    def focus_card(self) -> None:
        """Move the keyboard to the card nearest the cursor."""
        line = self._view.textCursor().blockNumber()
        if shown := [job for job in self.jobs if job.card.isVisible()]:
            min(shown, key=lambda job: abs(job.mark.cursor.blockNumber() - line)).card.take_focus()

    def _job_of(self, mark: Mark) -> Job | None:
        return next((job for job in self.jobs if job.mark.cursor.block() == mark.cursor.block()), None)

    def _is_running(self, mark: Mark) -> bool:
        job = self._job_of(mark)
        return bool(job and job.running)

    def _clicked(self, mark: Mark) -> None:
        if self._is_running(mark):
            self._toggle(mark)
        else:
            self.marks.find(mark.cursor, self._start)

    def _toggle(self, mark: Mark | None) -> None:
        job = mark and self._job_of(mark)
        if job and job.running:
            self._close(job)
        else:
            self._start(mark)

    def _start(self, mark: Mark | None, scope: Scope | None = None, access: Access | None = None) -> None:
        if mark is None:
            self.message.emit("Nothing to run here. Put the cursor in an ask block, or on a task with 🤖.")
            return
        if earlier := self._job_of(mark):
            if earlier.running:
                return
            self._remove(earlier)
        block = mark.block
        job = Job(
            mark, Card(block.agent, self._view.viewport()), scope or block.scope, access or block.access
        )
        job.card.closed.connect(partial(self._close, job))
        job.card.escaped.connect(self._view.setFocus)
        job.card.grew.connect(self._fit_cards)
        self.jobs.append(job)
        if block.fault:
            job.running = False
            job.card.conclude("Cannot run", block.fault)
        else:
            work = partial(
                self._workspace.blocks.run,
                self._buffer.path,
                block,
                scope=scope,
                access=access,
                emit=on_ui(job.card, partial(self._follow, job)),
                cancel=job.cancel,
            )
            background(job.card, work, partial(self._ended, job), partial(self._failed, job))
        self._fit_cards()
        self._reveal(job)

    def _follow(self, job: Job, event: Event) -> None:
        job.card.follow(event)
        # The card goes when the reply lands, which may be too soon to have read this.
        if isinstance(event, Notice):
            self.message.emit(event.text)

    def _ended(self, job: Job, run: Run, announce: bool = True) -> None:
        job.running, job.run = False, run
        console: Choice = ("Continue in console", partial(self.continue_in_console.emit, run))
        retry: Choice = ("Try again", partial(self._again, job, job.scope, job.access))
        wider: list[Choice] = []
        reasons = ["You denied the change."] if "denied" in run.refused else []
        # What the agent could not find may lie outside the folder.
        missed = run.undone and not run.refused and "/" in self._buffer.path
        if (missed or "scope" in run.refused) and job.scope != "vault":
            reasons.append("The agent may see only this note's folder.")
            wider.append(("Run on the whole vault", partial(self._again, job, "vault", job.access)))
        if "access" in run.refused and job.access != "write":
            reasons.append("The agent may only read. If you allow changes, each still waits for your yes.")
            wider.append(("Allow changes", partial(self._again, job, job.scope, "write")))
        if run.status == "needs_approval":
            job.card.conclude("Waiting for approval", "The agent wants to change your notes.", [console])
            if announce:
                self.continue_in_console.emit(run)
        elif run.status == "cancelled" and (words := job.card.streamed()):
            job.card.conclude("Stopped", "The reply was not written to the note.", [retry], words)
        elif run.status not in ("done", "cancelled"):
            words = run.answer or job.card.streamed()
            job.card.conclude("Did not finish", run.error, [*(wider or [retry]), console], words)
        elif run.status == "done" and (run.refused or run.question or run.undone):
            status = "Was stopped" if run.refused else "Has a question" if run.question else "Not completed"
            job.card.conclude(
                "Declined" if run.refused == ["denied"] else status, " ".join(reasons), [*wider, console]
            )
        else:
            self._remove(job)
        self._view.viewport().update()

    def _failed(self, job: Job, error: Exception) -> None:
        job.running = False
        if isinstance(error, Cancelled):
            self._remove(job)
            return
        retry: Choice = ("Try again", partial(self._again, job, job.scope, job.access))
        # The error's own mend is a command, and here there is a button for it.
        reason = _NO_MODEL if isinstance(error, NoModel) else explain(error)
        job.card.conclude("Did not start", reason, [retry])
        self._view.viewport().update()
        if isinstance(error, NoModel):
            self.model_needed.emit()

    def _again(self, job: Job, scope: Scope, access: Access) -> None:
        self._view.setFocus()
        self.marks.find(job.mark.cursor, lambda mark: self._start(mark, scope, access))

    def _close(self, job: Job) -> None:
        if job.running:
            job.cancel.set()
            job.card.status.setText("Stopping…")
        else:
            self._remove(job)

    def _remove(self, job: Job) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            if job.card.isAncestorOf(self._view.window().focusWidget()):
                self._view.setFocus()
            job.card.hide()
            job.card.deleteLater()
            self._fit_cards()

    def _find_jobs_again(self) -> None:
        """A cursor loses its line when the block is cut and pasted, or replaced and restored."""
        for job in self.jobs:
            twins = [mark for mark in self.marks.all if mark.block.prompt == job.mark.block.prompt]
            line = job.mark.cursor.blockNumber()
            if twins:
                job.mark = min(twins, key=lambda mark: abs(mark.cursor.blockNumber() - line))
        self._fit_cards()

    def _card_width(self) -> int:
        return max(self._view.viewport().width() - 2 * MARGIN, 1)

    def _fit_cards(self) -> None:
        width = self._card_width()
        rooms: list[tuple[QTextCursor, int]] = []
        for job in self.jobs:
            job.card.resize(width, job.card.height_at(width))
            rooms.append((job.mark.cursor, job.card.height() + 2 * _SPACE))
        self._view.spacing.reserve(rooms, "cards")
        self._place_cards()

    def _place_cards(self) -> None:
        if not self.jobs:
            return
        if self.jobs[0].card.width() != self._card_width():
            self._fit_cards()
            return
        bottoms = {block.blockNumber(): int(rect.bottom()) for block, rect in self._view.visible_blocks()}
        for job in self.jobs:
            line = job.mark.cursor.blockNumber()
            if line in bottoms:
                job.card.move(MARGIN, bottoms[line] + _SPACE)
                bottoms[line] += job.card.height() + 2 * _SPACE
            job.card.setVisible(line in bottoms)

    def _reveal(self, job: Job) -> None:
        """Scroll a little if the new card would start below the window's edge."""
        bar, card = self._view.verticalScrollBar(), job.card
        while card.isVisible() and card.geometry().bottom() > self._view.viewport().height():
            if bar.value() == bar.maximum():
                break
            bar.setValue(bar.value() + 1)
