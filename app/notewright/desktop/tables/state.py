"""One open table: what it shows now, and the changes made to it, which can be undone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from notewright.cancel import Cancel
from notewright.desktop.worker import Latest, background, explain, on_ui
from notewright.errors import BadInput
from notewright.runs.events import Event, Progress
from notewright.tables.base import Base
from notewright.tables.design import Design
from notewright.tables.edits import take_back
from notewright.tables.filling import Filled
from notewright.tables.places import tables_in
from notewright.tables.result import Column, Result
from notewright.tables.table import Table
from notewright.vault.vault import Change
from notewright.workspace import Workspace


@dataclass(frozen=True)
class Shown:
    table: Table
    base: Base
    result: Result
    unfilled: int


class TableState(QObject):
    changed = Signal()
    message = Signal(str)
    # A Progress, or None once filling has ended.
    progressed = Signal(object)

    def __init__(self, workspace: Workspace, path: str, line: int | None, parent: QObject) -> None:
        """With a `line`, it is the table that the note shows there."""
        super().__init__(parent)
        self.workspace = workspace
        self.shown: Shown | None = None
        # Why nothing can be shown.
        self.fault = ""
        self.filling: Cancel | None = None
        self._path, self._line = path, line
        # Which of the note's tables it is.
        self._place: int | None = None
        self._view: str | None = None
        self._table: Table | None = None
        self._undo: list[list[Change]] = []
        self._redo: list[list[Change]] = []
        # Changes are made one at a time, so that an undo follows the edit before it.
        self._queue: list[tuple[Callable[[], Any], Callable[[Any], object]]] = []
        self._latest: Latest[Shown] = Latest(self, self._read)

    def refresh(self) -> None:
        table, tables, path, view = self._table, self.workspace.tables, self._path, self._view

        def read() -> Shown:
            opened = table or tables.open(path, view, line=self._line_now(path))
            result = opened.result()
            return Shown(opened, opened.base, result, len(opened.unfilled()) if opened.base.ai else 0)

        self._latest.run(read)

    def reopen(self, path: str | None = None, view: str | None = None) -> None:
        self._path, self._table = path or self._path, None
        self._view = view or (self.shown.result.view.name if self.shown else None)
        self.refresh()

    def with_fields(self, then: Callable[[list[Column]], object]) -> None:
        """All of them, the hidden ones too."""
        if self.shown:
            background(self, self.shown.table.fields, then, self._failed)

    def change(self, work: Callable[[Table], Change]) -> Change:
        """It blocks, so it is for workers."""
        if self.shown is None:
            raise BadInput("The table is not open.")
        made = work(self.shown.table)
        if made.before != made.after:
            self._undo.append([made])
            self._redo.clear()
        return made

    def redesign(self, change: Callable[[Design], object]) -> Change:
        """As `change`, for the base."""
        return self.change(lambda table: table.change_base(change))

    def design(self, change: Callable[[Design], object]) -> None:
        self._enqueue(partial(self.redesign, change))

    def set_cell(self, path: str, field: str, value: Any) -> None:
        self._enqueue(partial(self.change, lambda table: table.set_cell(path, field, value)))

    def undo(self) -> None:
        self._enqueue(partial(self._take_back, self._undo, self._redo, "undo"), self.message.emit)

    def redo(self) -> None:
        self._enqueue(partial(self._take_back, self._redo, self._undo, "redo"), self.message.emit)

    def fill(self) -> None:
        if self.shown and not self.filling:
            table, cancel, tell = self.shown.table, Cancel(), on_ui(self, self._progress)
            self.filling = cancel
            self.progressed.emit(Progress("Filling", 0, 0))
            background(
                self, lambda: self.workspace.filler.fill(table, tell, cancel), self._filled, self._filled
            )

    def stop(self) -> None:
        if self.filling:
            self.filling.set()

    def _line_now(self, path: str) -> int | None:
        """Typing above a note's table moves it. It blocks."""
        if self._line is None:
            return None
        places = dict(enumerate(tables_in(self.workspace.vault.text_of_listed(path))))
        if self._place is None:
            self._place = next((n for n, x in places.items() if x.line <= self._line <= x.end_line), None)
        if self._place not in places:
            raise BadInput(f"The table is no longer in {path}.")
        return places[self._place].line

    def _take_back(self, source: list[list[Change]], other: list[list[Change]], verb: str) -> str:
        if not source:
            return f"There is nothing to {verb} in this table."
        other.append(take_back(self.workspace.vault, source[-1]))
        return f"The change to {source.pop()[0].path} is {verb}ne."

    def _progress(self, event: Event) -> None:
        self.progressed.emit(event)
        self.refresh()

    def _filled(self, outcome: Filled | Exception) -> None:
        self.filling = None
        self.progressed.emit(None)
        self.refresh()
        if isinstance(outcome, Exception):
            self._failed(outcome)
        else:
            failed = "".join(f" {each.path} failed: {each.message}" for each in outcome.errors[:1])
            self.message.emit(f"Cells filled: {outcome.filled}. Left: {outcome.left}.{failed}")

    def _enqueue(self, work: Callable[[], Any], then: Callable[[Any], object] = lambda _: None) -> None:
        self._queue.append((work, then))
        if len(self._queue) == 1:
            background(self, work, self._worked, self._worked)

    def _worked(self, outcome: Any) -> None:
        _, then = self._queue.pop(0)
        if self._queue:
            background(self, self._queue[0][0], self._worked, self._worked)
        (self._failed if isinstance(outcome, Exception) else then)(outcome)

    def _failed(self, error: Exception) -> None:
        self.message.emit(explain(error))

    def _read(self, outcome: Shown | Exception) -> None:
        if isinstance(outcome, Shown):
            self.shown, self._table, self.fault = outcome, outcome.table, ""
        elif self._view and not self._table:
            # That view has gone.
            self._view = None
            self.refresh()
            return
        else:
            self.shown, self.fault = None, explain(outcome)
        self.changed.emit()
