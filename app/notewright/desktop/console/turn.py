"""One run in a thread: the message, the tool calls, the approvals, the answer and how it ended."""

import time

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from notewright.blocks.cards import Card, parts, with_receipts
from notewright.desktop.console.calls import ToolRows
from notewright.desktop.console.cards import ApprovalCard, TableCard
from notewright.desktop.console.context import Given, began_in, origin
from notewright.desktop.console.markup import answer_html, plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.theme import icon
from notewright.desktop.widgets import (
    Bar,
    button,
    column,
    discard,
    icon_button,
    label,
    progress_text,
    row,
    say,
    set_role,
)
from notewright.gate.approvals import Approval
from notewright.runs import statuses
from notewright.runs.events import Event, Notice, Progress, Started, Text, ToolFinished, ToolStarted
from notewright.runs.run import Run
from notewright.runs.tree import duration

CUT_SHORT = ("cancelled", "error")
UNDOS = {"begun": "Its changes are only partly undone.", "done": "Its changes were undone."}
FRAME_MS = 60


class Turn(QWidget):
    # An approval's id, the answer, and whether it is for always.
    decided = Signal(str, bool, bool)
    undo_asked = Signal()
    trail_asked = Signal()
    background_asked = Signal()
    resume_asked = Signal()
    again_asked = Signal()
    save_asked = Signal()
    case_asked = Signal()
    # 1, -1, or 0 to take it back.
    rated = Signal(int)
    # What is to be sent in the message's place.
    edited = Signal(str)
    note_clicked = Signal(str)

    def __init__(self, message: str) -> None:
        super().__init__()
        self.run: Run | None = None
        self.given = Given()
        self._rows = ToolRows()
        self._rows.note_clicked.connect(self.note_clicked)
        self.rows = self._rows.rows
        self.cards: dict[str, ApprovalCard] = {}
        self._text = ""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._draw)
        self.message = TextView("Your message", "bubble", margin=9)
        self.message.show_html(plain_html(message))
        self.origin = label(role="muted")
        self.notices = label(role="muted")
        self.answer = TextView("Answer")
        self.answer.note_clicked.connect(self.note_clicked)
        self.activity = label(role="muted")
        self.bar = Bar("Progress of the run")
        self.ending = label()
        self.ending.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.resume = button("Resume", self.resume_asked.emit)
        self.again = button("Try again", self.again_asked.emit)
        self._footer = QWidget()
        self._byline = label(role="muted")
        self._byline.setWordWrap(False)
        self.copy = icon_button("content-copy", "Copy the answer", self._copy)
        self.trail = icon_button("file-tree-outline", "Show the trail", self.trail_asked.emit)
        self.save = icon_button("note-plus-outline", "Save the answer to a note", self.save_asked.emit)
        self.edit = icon_button("pencil-outline", "Edit the message and send it again", self._start_editing)
        self.retry = icon_button("refresh", "Ask again", self.again_asked.emit)
        self._feedback = 0
        self.up = icon_button(
            "thumb-up-outline", "Good answer", lambda: self.rated.emit(int(self._feedback < 1))
        )
        self.down = icon_button(
            "thumb-down-outline", "Bad answer", lambda: self.rated.emit(-(self._feedback > -1))
        )
        self.case = button("Save as a test case…", self.case_asked.emit, "quiet")
        self.case.hide()
        smalls = self.up, self.down, self.copy, self.save, self.edit, self.retry, self.trail
        for small in smalls:
            small.setIconSize(QSize(14, 14))
            small.setFixedSize(24, 24)
        self.undo = button("Undo changes", self.undo_asked.emit, "quiet")
        self.undo.setIcon(icon("undo"))
        self.undone = label(role="muted")
        self.background = button("Continue in the background", self.background_asked.emit, "quiet")
        self._footer.setLayout(
            column(row(self._byline, *smalls, None, spacing=2), row(self.undo, self.case, None), spacing=0)
        )
        self._cards, self._rest, self._editing = column(), column(), column()
        # What follows `answer`: table cards, and the words between them.
        self.further: list[QWidget] = []
        self._parts: list[str | Card] = []
        self.editor: QPlainTextEdit | None = None
        self.replaced = label("Replaced by a later message. The agent no longer sees it.", "muted")
        self.setLayout(
            column(
                *(self.origin, self.replaced, self.message, self._editing, self.notices, self._rows),
                *(self._cards, self.answer, self._rest),
                *(self.activity, self.bar, row(self.background, None), self.ending),
                *(row(self.resume, self.again, None), self.undone, self._footer),
            )
        )
        for widget in (self.origin, self.notices, self.answer, self.undo, self.undone, self.background):
            widget.hide()
        self.replaced.hide()

    def show_given(self, given: Given) -> None:
        self.given = given
        say(self.origin, origin(None, given))

    def start(self) -> None:
        """The run is about to begin or go on in this window."""
        for widget in (self.ending, self.resume, self.again, self._footer):
            widget.hide()
        self._set_text("")
        self._show_parts([])
        self._show_progress(Progress("Thinking"))

    def show_event(self, event: Event) -> None:
        match event:
            case Started():
                self.background.show()
            case Text(text):
                self._text += text
                self._show_progress(None)
                if not self._timer.isActive():
                    self._draw()
            case Progress():
                self._show_progress(event)
            case Notice(text):
                self.add_notice(text)
            case ToolStarted(name, args, depth):
                self._set_text("")
                self._rows.follow({"name": name, "args": args}, depth)
                self._show_progress(Progress(f"Running {name}"))
            case ToolFinished(step, depth):
                self._rows.follow(step, depth)
                self._show_progress(Progress("Thinking"))

    def add_notice(self, text: str) -> None:
        if text not in self.notices.text():
            say(self.notices, f"{self.notices.text()}\n{text}".strip())

    def show_run(self, run: Run, approvals: list[Approval]) -> None:
        self.run = run
        self._show_progress(None)
        say(self.origin, origin(run, self.given))
        self._rows.show_steps([step for step in run.steps if step.get("kind") == "tool"])
        # What had been streamed is not stored, but the person may be reading it.
        self._set_text(run.answer or (self._text if run.status in CUT_SHORT else ""))
        self._show_parts(parts(self._text, run.steps, finished=run.status == "done"))
        for approval in approvals:
            self._show_approval(approval)
        self._show_ending(run)

    def show_undo(self, run: Run, possible: bool) -> None:
        self.undo.setVisible(possible)
        self.undo.setText("Finish undoing" if run.undo else "Undo changes")
        if run.undo == "done" or self.undone.isHidden():
            self.tell_undone(UNDOS.get(run.undo, ""))

    def show_replaced(self, replaced: bool) -> None:
        self.replaced.setVisible(replaced)
        self.message.setEnabled(not replaced)
        for widget in (self.edit, self.retry, *[self.again] * replaced):
            widget.setVisible(not replaced)

    def show_feedback(self, feedback: int) -> None:
        self._feedback = feedback
        for thumb, picture, chosen in (
            (self.up, "thumb-up", feedback > 0),
            (self.down, "thumb-down", feedback < 0),
        ):
            thumb.setIcon(icon(picture, "accent") if chosen else icon(f"{picture}-outline"))
            thumb.setAccessibleDescription("Chosen" * chosen)
        self.case.setVisible(feedback < 0)

    def stop_editing(self) -> None:
        if self.editor:
            discard(self.editor.parentWidget() or self.editor)
            self.editor = None
            self.message.show()

    def tell_undone(self, text: str, role: str = "muted") -> None:
        say(self.undone, text)
        set_role(self.undone, role)

    def allow_actions(self, allowed: bool) -> None:
        for widget in (self.resume, self.again, self.undo, self.edit, self.retry):
            widget.setEnabled(allowed)
        for card in self.cards.values():
            card.allow_actions(allowed)
        if allowed:
            self.background.hide()

    def _show_ending(self, run: Run) -> None:
        held_back = bool(began_in(run)) and bool({"scope", "access"} & set(run.refused))
        ending = {"running": "Still running elsewhere.", "needs_approval": ""}.get(
            run.status, statuses.ending(run)
        )
        if held_back and run.status == "done":
            ending = "Inside a note the agent is limited. From here it can read the vault and ask to write."
        say(self.ending, ending)
        calm = run.status in ("running", "done", "cancelled", "interrupted")
        set_role(self.ending, "muted" if calm else "danger")
        self.resume.setVisible(run.status == "interrupted")
        self.again.setText("Send again from the console" if held_back else "Try again")
        self.again.setVisible(held_back or run.status == "error")
        self._byline.setText(" · ".join(filter(None, [run.agent, duration(run.usage.get("seconds", 0))])))
        self.copy.setVisible(bool(self._text))
        self.save.setVisible(bool(run.answer))
        self._footer.setVisible(run.status != "needs_approval")

    def _show_parts(self, found: list[str | Card]) -> None:
        """Words alone stay in `answer` as they were streamed."""
        found = found if any(isinstance(each, Card) for each in found) else []
        lead = found[0] if found and isinstance(found[0], str) else ""
        if found:
            self.answer.show_html(answer_html(lead))
            self.answer.setVisible(bool(lead))
        if found == self._parts:
            return
        for old in self.further:
            discard(old)
        self._parts, self.further = found, []
        for each in found[bool(lead) :]:
            view = TableCard(each) if isinstance(each, Card) else TextView("Answer")
            if isinstance(each, str):
                view.show_html(answer_html(each))
            view.note_clicked.connect(self.note_clicked)
            self.further.append(view)
            self._rest.addWidget(view)

    def _start_editing(self) -> None:
        if self.editor or not self.run:
            return
        editor = self.editor = QPlainTextEdit(tabChangesFocus=True)
        editor.setPlainText(self.run.message)
        editor.setAccessibleName("Your message")
        editor.setProperty("role", "field")
        editor.setFixedHeight(84)
        send = button("Send", lambda: self.edited.emit(editor.toPlainText().strip()), "primary")
        holder = QWidget()
        holder.setLayout(column(editor, row(None, button("Cancel", self.stop_editing), send)))
        self._editing.addWidget(holder)
        self.message.hide()
        editor.selectAll()
        editor.setFocus()

    def _show_approval(self, approval: Approval) -> None:
        if approval.id not in self.cards:
            card = self.cards[approval.id] = ApprovalCard(approval)
            card.decided.connect(lambda yes: self.decided.emit(approval.id, yes, False))
            card.always_asked.connect(lambda: self.decided.emit(approval.id, True, True))
            self._cards.addWidget(card)
        self.cards[approval.id].show_status(approval.status)

    def _show_progress(self, progress: Progress | None) -> None:
        say(self.activity, progress_text(progress) if progress else "")
        self.bar.show_progress(progress if progress and progress.total else None)

    def _set_text(self, text: str) -> None:
        self._text = text
        self._draw()
        self._timer.stop()

    def _draw(self) -> None:
        """Draw the text so far, then rest. A long answer rests longer, so that typing stays smooth."""
        began = time.monotonic()
        self.answer.setVisible(bool(self._text))
        self._rows.show_receipts(self._text)
        if self.answer.show_html(answer_html(self._text)):
            self._timer.start(max(FRAME_MS, int(4000 * (time.monotonic() - began))))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(with_receipts(self._text, self.run.steps if self.run else []))
