"""The Runs screen: what agents and automations did, with the means to continue or undo it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from notewright.cancel import Cancel
from notewright.desktop.listing import Listing, Row
from notewright.desktop.runs.detail import Detail, Record, read_record, row_of
from notewright.desktop.screens import Nothing, side_by_side
from notewright.desktop.widgets import Choice, button, column, label, row
from notewright.desktop.worker import Latest, background, explain
from notewright.errors import BadInput
from notewright.runs.records import Only
from notewright.runs.run import Run
from notewright.undo import Undone
from notewright.workspace import Workspace

PAGE = 100
# For each filter: its name, and what to say when it finds nothing.
FILTERS: dict[Only, tuple[str, str]] = {
    "all": ("All runs", "Ask something in the console, or approve an automation."),
    "asked": ("Asked by you", "Ask something in the console, or run a block in a note."),
    "fires": ("Automations", "No automation has fired yet."),
    "waiting": ("Not ended", "Nothing is running, interrupted or waiting for you."),
}


@dataclass(frozen=True)
class Found:
    rows: list[Row]
    more: bool
    # None if no run is chosen, or the chosen one is gone.
    record: Record | None
    now: datetime
    # The database's, or None while a run is under way, whose process may end without a word.
    version: object


class RunsScreen(QDialog):
    # A run was continued or undone here.
    changed = Signal(object)
    thread_asked = Signal(object)
    graph_asked = Signal(str)
    note_clicked = Signal(str)

    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._chosen: str | None = None
        self._limit = PAGE
        self._version: object = None
        self._working: dict[str, Cancel] = {}
        self._loads: Latest[Found | None] = Latest(self, self._loaded)
        self._poll = QTimer(self, interval=1000)
        self._poll.timeout.connect(self._look)
        self.setWindowTitle("Runs")
        self.filter = Choice("Which runs")
        for only, (words, _) in FILTERS.items():
            self.filter.addItem(words, only)
        self.filter.setMinimumContentsLength(10)
        self.filter.activated.connect(lambda: self.show_run(None))
        self.listing = Listing("Runs")
        self.listing.picked.connect(self._pick)
        self.older = button("Show older runs", self._show_older, "quiet")
        self.nothing, self.detail = Nothing(), Detail()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.nothing)
        self._pages.addWidget(self.detail)
        header = row(label("Runs", "title"), None, self.filter)
        header.setContentsMargins(8, 4, 0, 4)
        self.setLayout(
            column(side_by_side(column(header, self.listing, self.older, margin=12), self._pages, 320))
        )
        self.older.hide()
        self.resize(QSize(1120, 720).boundedTo(self.screen().availableSize()))
        self._connect()

    def show_run(self, run: str | None) -> None:
        """None is the newest."""
        if run:
            self.filter.choose("all")
        self._chosen, self._limit = run, PAGE
        self.load()

    def load(self) -> None:
        self._version = None
        self._look()

    def stop_all(self) -> None:
        for cancel in self._working.values():
            cancel.set()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._poll.start()
        self.listing.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._poll.stop()

    def _connect(self) -> None:
        detail, workspace = self.detail, self._workspace

        def decide(approval: str, yes: bool, always: bool) -> None:
            self._act(lambda _, cancel: workspace.decide(approval, yes, always=always, cancel=cancel))

        detail.decided.connect(decide)
        detail.resume_asked.connect(
            lambda: self._act(lambda run, cancel: workspace.resume(run, cancel=cancel))
        )
        detail.undo_asked.connect(lambda: self._act(lambda run, _: workspace.undo(run)))
        detail.stop_asked.connect(self._stop)
        detail.thread_asked.connect(
            lambda: self.thread_asked.emit(detail.record.run) if detail.record else None
        )
        detail.graph_asked.connect(lambda: self.graph_asked.emit(self._chosen))
        detail.note_clicked.connect(self.note_clicked)

    def _pick(self, run: str) -> None:
        self._chosen = run
        self.load()

    def _show_older(self) -> None:
        self._limit += PAGE
        self.load()

    def _stop(self) -> None:
        if self.detail.record and (cancel := self._working.get(self.detail.record.run.id)):
            cancel.set()

    def _act(self, work: Callable[[str, Cancel], Run | Undone]) -> None:
        record = self.detail.record
        if not record or (run := record.run.id) in self._working:
            return

        def ended(outcome: Run | Undone | Exception) -> None:
            del self._working[run]
            if self._chosen == run and isinstance(outcome, Exception):
                self.detail.tell(explain(outcome), "danger")
            elif self._chosen == run:
                self.detail.tell(" ".join(outcome.said) if isinstance(outcome, Undone) else "")
            if not isinstance(outcome, Exception):
                self.changed.emit(outcome.run if isinstance(outcome, Undone) else outcome)
            self.load()

        cancel = self._working[run] = Cancel()
        self.listing.setFocus()
        self.detail.tell("Working…", "muted")
        background(self, partial(work, run, cancel), ended, ended)
        self.load()

    def _look(self) -> None:
        if self.isVisible():
            only = self.filter.currentData()
            self._loads.run(partial(_find, self._workspace, only, self._limit, self._chosen, self._version))

    def _loaded(self, found: Found | Exception | None) -> None:
        if isinstance(found, Exception):
            self.nothing.say("The runs cannot be shown", explain(found))
            self._pages.setCurrentWidget(self.nothing)
        elif found:
            self._version, record = found.version, found.record
            if record:
                self._chosen = record.run.id
                self.detail.show_record(record, found.now, busy=record.run.id in self._working)
            elif self._chosen:
                days = self._workspace.settings.keep_days
                self.nothing.say(
                    "That run is gone", f"Its thread was deleted, or it is over {days} days old."
                )
            else:
                self.nothing.say("No runs to show", FILTERS[self.filter.currentData()][1])
            self._pages.setCurrentWidget(self.detail if record else self.nothing)
            self.listing.show_rows(found.rows, self._chosen)
            self.older.setVisible(found.more)


def _find(workspace: Workspace, only: Only, limit: int, chosen: str | None, known: object) -> Found | None:
    """None if nothing has been written since `known`."""
    if (version := workspace.state.version()) == known:
        return None
    runs, now = workspace.runs.list(limit + 1, only=only), workspace.clock()
    chosen = chosen or next((run.id for run in runs), None)
    try:
        record = read_record(workspace, chosen) if chosen else None
    except BadInput:
        record = None
    live = any(run.status == "running" for run in runs)
    return Found(
        [row_of(run, now) for run in runs[:limit]], len(runs) > limit, record, now, None if live else version
    )
