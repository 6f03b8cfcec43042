"""The inbox: changes that wait for a yes, then what fires and reminders have said."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QDialog, QFrame, QStackedWidget, QWidget

from notewright.automations.inbox import KEPT, Entry
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.console.cards import ApprovalCard
from notewright.desktop.console.markup import answer_html, plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.screens import scrolling
from notewright.desktop.widgets import (
    button,
    column,
    confirm,
    discard,
    empty_page,
    icon_button,
    label,
    row,
    say,
)
from notewright.desktop.wording import brief, moment
from notewright.desktop.worker import Latest, background, explain
from notewright.gate.approvals import Approval
from notewright.runs.run import Run

PAGE = 30
LONGEST_TEXT = 5000
# Each approval with the run that asks for it, and the entries.
Loaded = tuple[list[tuple[Approval, Run]], list[Entry]]


class EntryCard(QFrame):
    def __init__(self, entry: Entry, inbox: "InboxScreen") -> None:
        super().__init__()
        title, text = brief(entry.title), entry.text[:LONGEST_TEXT] + "…" * (len(entry.text) > LONGEST_TEXT)
        self.setProperty("role", "card")
        self.setAccessibleName(title)
        self.new = label("New", "tag")
        when = label(moment(entry.at), "muted")
        for each in (self.new, when):
            each.setWordWrap(False)
            each.setMinimumWidth(0)
        self.new.setFixedHeight(self.new.fontMetrics().height() + 4)
        self.text = TextView(f"{title}, {when.text()}", tallest=240)
        # A run writes Markdown. A reminder is the person's own words.
        self.text.show_html(answer_html(text) if entry.run else plain_html(text))
        self.text.note_clicked.connect(inbox.link_clicked)
        head = row(label(title, "heading"), self.new, when, spacing=8)
        head.setStretch(0, 1)
        if entry.path:
            open_note = partial(inbox.note_asked.emit, entry.path)
            head.addWidget(icon_button("file-document-outline", "Open its note", open_note))
        if entry.run:
            head.addWidget(icon_button("file-tree", "Show its run", partial(inbox.run_asked.emit, entry.run)))
        self.setLayout(column(head, self.text, spacing=4, margin=12))
        self.new.setVisible(not entry.read)


class InboxScreen(QDialog):
    note_asked = Signal(str)
    link_clicked = Signal(str)
    run_asked = Signal(str)

    def __init__(self, state: AutomationState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self.approvals: dict[str, ApprovalCard] = {}
        self.entries: dict[Entry, EntryCard] = {}
        self._deciding: set[str] = set()
        self._limit, self._newest = PAGE, 0
        self._loads: Latest[Loaded] = Latest(self, self._loaded)
        self.setWindowTitle("Inbox")
        self._waiting, self._told = column(spacing=10), column(spacing=10)
        self.earlier = button("Show earlier entries", self._show_earlier, "quiet")
        self._area = scrolling(column(self._waiting, self._told, self.earlier, None, spacing=10))
        self._area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._area.setAccessibleName("Inbox")
        words = "Fires, reminders and changes that need your yes arrive here."
        self.empty = empty_page("inbox-outline", "Nothing in the inbox", words)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self._area)
        self.problem = label(role="danger")
        self.clear = button("Clear…", self._clear)
        self._close = button("Close", self.reject)
        parts = (label("Inbox", "title"), self._pages, self.problem, row(self.clear, None, self._close))
        self.setLayout(column(*parts, spacing=12, margin=22))
        self.resize(620, 680)
        state.changed.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            # What was decided or new stays in view only until the inbox is opened again.
            for approval in self.approvals.keys() - self._deciding:
                discard(self.approvals.pop(approval))
            while self.entries:
                discard(self.entries.popitem()[1])
            self._limit = PAGE
            say(self.problem, "")
            self._close.setFocus()
        self._load()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._load()

    def _load(self) -> None:
        if not self.isVisible():
            return
        workspace, shown = self._state.workspace, list(self.approvals)

        def work() -> Loaded:
            approvals = [each for each in workspace.approvals.pending() if each.id not in shown]
            approvals += map(workspace.approvals.get, shown)
            # An approval's card stands for its entry.
            entries = [each for each in workspace.inbox.entries(KEPT * 2) if not each.approval]
            return [(each, workspace.runs.get(each.run)) for each in approvals], entries

        self._loads.run(work)

    def _loaded(self, outcome: Loaded | Exception) -> None:
        if isinstance(outcome, Exception):
            say(self.problem, explain(outcome))
        else:
            for approval, run in outcome[0]:
                self._show_approval(approval, run)
            self._show_entries(outcome[1])
            self._pages.setCurrentIndex(bool(self.approvals or self.entries))
            self._order_tabs()

    def _show_approval(self, approval: Approval, run: Run) -> None:
        if approval.id not in self.approvals:
            card = self.approvals[approval.id] = ApprovalCard(approval)
            card.decided.connect(partial(self._decide, approval.id))
            card.always_asked.connect(partial(self._decide, approval.id, True, always=True))
            who = " in ".join(filter(None, [run.trigger.get("id") or run.agent, run.trigger.get("note")]))
            if isinstance(layout := card.layout(), QBoxLayout):
                layout.insertWidget(2, label(brief(f"From {who}: {run.message}"), "muted"))
            # Last, so that no button moves under the pointer.
            self._waiting.addWidget(card)
        elif approval.id not in self._deciding:
            self.approvals[approval.id].show_status(approval.status)

    def _show_entries(self, entries: list[Entry]) -> None:
        wanted = {}
        for place, entry in enumerate(entries):
            key = replace(entry, read=False)
            # An unread reminder is shown however many fires came after it.
            if place < self._limit or (entry.run is None and (not entry.read or key in self.entries)):
                wanted[key] = entry
        for key in self.entries.keys() - wanted.keys():
            discard(self.entries.pop(key))
        for key, entry in wanted.items():
            if key not in self.entries:
                self.entries[key] = EntryCard(entry, self)
                later = [card for other, card in self.entries.items() if other.id > key.id]
                self._told.insertWidget(
                    max(map(self._told.indexOf, later), default=-1) + 1, self.entries[key]
                )
        self.earlier.setVisible(len(entries) > len(wanted))
        self.clear.setEnabled(bool(entries))
        self._newest = entries[0].id if entries else 0
        if self.isActiveWindow() and not all(entry.read for entry in entries):
            read = partial(self._state.workspace.inbox.mark_read, self._newest)
            background(self, read, lambda _: self._state.refresh())

    def _order_tabs(self) -> None:
        """Qt puts new widgets last."""
        told = sorted(self.entries.values(), key=self._told.indexOf)
        stops = [
            each
            for card in (*self.approvals.values(), *told)
            for each in card.findChildren(QWidget)
            if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
        ]
        for first, second in pairwise([self._area, *stops, self.earlier, self.clear, self._close]):
            self.setTabOrder(first, second)

    def _decide(self, approval: str, yes: bool, always: bool = False) -> None:
        card, workspace = self.approvals[approval], self._state.workspace
        if not card.pending:
            return

        def ended(run: Run | None, problem: str) -> None:
            self._deciding.discard(approval)
            problem = run.error if run else problem
            say(self.problem, problem) if self.isVisible() else self._state.message.emit(problem)
            self._load()

        # Otherwise the keyboard would land on the next card's buttons.
        self._area.setFocus()
        say(self.problem, "")
        card.show_status("approved" if yes else "denied")
        self._deciding.add(approval)
        self._state.carry(lambda cancel: workspace.decide(approval, yes, always=always, cancel=cancel), ended)

    def _show_earlier(self) -> None:
        self._limit += PAGE
        self._load()

    def _clear(self) -> None:
        clear = partial(self._state.workspace.inbox.clear, self._newest)
        act = partial(self._state.act, clear, partial(say, self.problem))
        confirm(self, "Clear the inbox?", "Changes that wait for your yes stay.", "Clear", act)
