"""One run on the Runs screen: what it was asked, what it changed, its approvals and its trail."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from notewright.desktop.console.cards import ApprovalCard
from notewright.desktop.console.markup import answer_html, diff_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.listing import Row
from notewright.desktop.runs.trail import TrailView
from notewright.desktop.screens import scrolling, tabbed
from notewright.desktop.widgets import button, column, discard, label, row, say, set_role
from notewright.desktop.wording import when
from notewright.gate.approvals import Approval
from notewright.runs.run import Run
from notewright.runs.statuses import ending, status_words
from notewright.runs.tree import Branch, duration, tree
from notewright.workspace import Workspace

# Each status's icon and its colour. Any other is a failure.
PICTURES = {
    "running": ("progress-clock", "accent"),
    "done": ("check", "muted"),
    "needs_approval": ("shield-alert-outline", "accent"),
    "interrupted": ("pause-circle-outline", "accent"),
    "cancelled": ("stop-circle-outline", "muted"),
}
UNDO_PICTURES = {"begun": ("undo", "danger"), "done": ("undo", "muted")}
MOST_CHANGES, LONGEST_DIFF, LONGEST_TITLE = 50, 20_000, 200


@dataclass(frozen=True)
class Record:
    run: Run
    answer: str
    approvals: list[Approval]
    # Each write's heading and diff.
    changes: list[tuple[str, str]]
    trail: list[Branch]
    can_undo: bool
    expired: bool


def read_record(workspace: Workspace, run_id: str) -> Record:
    run, writes = workspace.runs.get(run_id), workspace.changes.writes(run_id)
    return Record(
        run,
        workspace.answer_of(run),
        [each for each in workspace.approvals.of_run(run_id) if each.status == "pending"],
        [(f"{w.verb} {w.path}", w.diff if n < MOST_CHANGES else "") for n, w in enumerate(writes)],
        tree(workspace.runs.trail(run_id)),
        workspace.changes.is_possible(run),
        workspace.runs.has_expired(run_id),
    )


def row_of(run: Run, now: datetime) -> Row:
    words = status_words(run)
    picture, color = UNDO_PICTURES.get(run.undo) or PICTURES.get(
        run.status, ("alert-circle-outline", "danger")
    )
    fire = "automation" in run.trigger
    title = f"{run.trigger['id']}: {run.message}" if fire else run.message or f"The scene {run.agent}"
    about = [words * (words != "Done"), when(run.started, now), "automation" if fire else run.agent]
    return Row(run.id, title, " · ".join(filter(None, about)), picture, color)


class Detail(QWidget):
    # An approval's id, the answer, and whether it is for always.
    decided = Signal(str, bool, bool)
    resume_asked = Signal()
    undo_asked = Signal()
    stop_asked = Signal()
    thread_asked = Signal()
    graph_asked = Signal()
    note_clicked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.record: Record | None = None
        self.cards: list[ApprovalCard] = []
        self.changes: list[QFrame] = []
        self.title, self.about, self.outcome = label(role="title"), label(role="muted"), label()
        self.resume = button("Resume", self.resume_asked.emit, "primary")
        self.undo = button("Undo changes", self.undo_asked.emit)
        self.stop = button("Stop", self.stop_asked.emit)
        self.open_thread = button("Open thread", self.thread_asked.emit)
        self.graph = button("Show on graph", self.graph_asked.emit)
        self.answer = TextView("Answer")
        self.answer.note_clicked.connect(self.note_clicked)
        self.error, self.remark = label(role="danger"), label(role="muted")
        self._cards, self._changes = column(), column()
        summary = column(self._cards, self.error, self.answer, self._changes, self.remark, None, spacing=12)
        summary.setContentsMargins(0, 16, 4, 0)
        self.trail = TrailView()
        self.pages = tabbed("About the run", {"Summary": scrolling(summary), "Trail": self.trail})
        heading = column(self.title, self.about, spacing=4)
        actions = row(self.resume, self.stop, self.undo, self.open_thread, self.graph, None)
        layout = column(heading, actions, self.outcome, self.pages, spacing=12, margin=20)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)
        self.outcome.hide()

    def tell(self, text: str, role: str = "") -> None:
        """What came of the last action."""
        say(self.outcome, text)
        set_role(self.outcome, role)

    def show_record(self, record: Record, now: datetime, *, busy: bool) -> None:
        """`busy` says that this screen is continuing or undoing the run."""
        old, self.record, run = self.record, record, record.run
        if old and old.run.id != run.id:
            self.tell("")
        title = " ".join(row_of(run, now).title.split())
        self.title.setText(title[:LONGEST_TITLE] + "…" * (len(title) > LONGEST_TITLE))
        status = status_words(run)
        place = "over MCP" if run.trigger["kind"] == "mcp" else f"in {run.trigger['note']}"
        where = run.trigger["kind"] != "console" and place
        took = duration(run.usage.get("seconds", 0))
        about = [status, when(run.started, now), run.agent, where or "", run.model, took, f"run {run.id}"]
        self.about.setText(" · ".join(filter(None, about)))
        self.resume.setVisible(run.status == "interrupted" and not busy)
        self.undo.setVisible(record.can_undo and not busy)
        self.undo.setText("Finish undoing" if run.undo else "Undo changes")
        self.stop.setVisible(busy and run.status == "running")
        self.open_thread.setVisible(run.thread is not None)
        self.graph.setVisible(not record.expired)
        interrupted = run.status == "interrupted"
        say(self.error, ending(run) if interrupted else run.error)
        set_role(self.error, "muted" if interrupted else "danger")
        self.answer.show_html(answer_html(record.answer[:LONGEST_DIFF]))
        self.answer.setVisible(bool(record.answer))
        unchanged = "" if record.changes or record.approvals else "No note was changed."
        say(
            self.remark,
            "Its trail has expired, so it can no longer be undone." if record.expired else unchanged,
        )
        if not old or old.approvals != record.approvals:
            self._show_approvals(record.approvals)
        for card in self.cards:
            card.allow_actions(not busy)
        if not old or old.changes != record.changes:
            self._show_changes(record.changes)
        self.trail.show_trail(run.id, record.trail)

    def _show_approvals(self, approvals: list[Approval]) -> None:
        while self.cards:
            discard(self.cards.pop())
        for approval in approvals:
            self.cards.append(card := ApprovalCard(approval))
            card.decided.connect(partial(self._decide, approval.id, False))
            card.always_asked.connect(partial(self._decide, approval.id, True, True))
            self._cards.addWidget(card)
            self.pages.setCurrentIndex(0)

    def _decide(self, approval: str, always: bool, yes: bool) -> None:
        self.decided.emit(approval, yes, always)

    def _show_changes(self, changes: list[tuple[str, str]]) -> None:
        while self.changes:
            discard(self.changes.pop())
        for heading, diff in changes:
            self.changes.append(card := QFrame())
            card.setProperty("role", "card")
            card.setAccessibleName(heading)
            card.setLayout(layout := column(label(heading, "heading"), margin=12))
            if diff:
                layout.addWidget(view := TextView("The change", "code", margin=6, tallest=240))
                view.show_html(diff_html(diff[:LONGEST_DIFF]))
            self._changes.addWidget(card)
