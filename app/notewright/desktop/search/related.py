"""The notes nearest to the open one."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from notewright.desktop.search.hits import HitList, Result, results
from notewright.desktop.search.index_state import IndexState
from notewright.desktop.theme import icon
from notewright.desktop.widgets import button, column, label, say
from notewright.desktop.worker import Latest, explain
from notewright.workspace import Workspace

COUNT = 8
ROWS_IN_VIEW = 4


class RelatedPane(QWidget):
    chosen = Signal(str, object)

    def __init__(self, workspace: Workspace, index: IndexState) -> None:
        super().__init__()
        self._workspace = workspace
        self._path: str | None = None
        self._unfolded = True
        self._latest: Latest[list[Result]] = Latest(self, self._found)
        self.header = button(" Related notes", lambda: self._unfold(not self._unfolded), "section")
        self.hint = label(role="muted")
        self.hint.setContentsMargins(8, 6, 8, 6)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hits = HitList("Related notes", lines=1)
        self.hits.chosen.connect(self.chosen)
        self._body = QWidget()
        self._body.setLayout(column(self.hint, self.hits, spacing=0))
        # One height whatever it holds, so that the files above never move under the pointer.
        self._body.setFixedHeight(ROWS_IN_VIEW * self.hits.row_height(1) + 4)
        self.setLayout(column(self.header, self._body, spacing=2))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        # Typing saves the note again and again, so changes are gathered.
        self._timer = QTimer(self, singleShot=True, interval=2000)
        self._timer.timeout.connect(self._look)
        index.advanced.connect(self._look)
        self._unfold(True)
        self.follow(None)

    def follow(self, path: str | None) -> None:
        self._path = path
        self._latest.drop()
        self._show([], "Looking…" if path else "Open a note to see others like it.")
        self._look()

    def notes_changed(self) -> None:
        self._timer.start()

    def enter(self) -> None:
        self._unfold(True)
        if self.hits.count():
            self.hits.enter()
        else:
            self.header.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._look()

    def _unfold(self, unfolded: bool) -> None:
        self._unfolded = unfolded
        self._body.setVisible(unfolded)
        self.header.setIcon(icon("chevron-down" if unfolded else "chevron-right"))
        self.header.setAccessibleName(f"{'Hide' if unfolded else 'Show'} related notes")
        self._look()

    def _look(self) -> None:
        if (path := self._path) and self._body.isVisible():
            self._latest.run(lambda: results(self._workspace.index.related(path, COUNT)))

    def _found(self, outcome: list[Result] | Exception) -> None:
        if isinstance(outcome, Exception):
            self._show([], explain(outcome))
            return
        self._show(outcome, "" if outcome else "No other note is like this one yet.")

    def _show(self, found: list[Result], hint: str) -> None:
        say(self.hint, hint)
        self.hits.show_results(found)
        self.hits.setVisible(bool(found))
