"""The search box and its results."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from notewright.desktop.model_state import ModelState
from notewright.desktop.search.hits import HitList, Result, results
from notewright.desktop.search.index_state import IndexState
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Bar, button, column, label, progress_text, say
from notewright.desktop.worker import Latest, explain
from notewright.models.catalogue import size_text
from notewright.workspace import Workspace

COUNT = 30
SYNTAX = 'Narrow it with tag:name, path:folder or "exact words".'


class SearchPane(QWidget):
    chosen = Signal(str, object)
    # Whether there is a query, so that results need the room.
    active_changed = Signal(bool)
    # Escape, or Down with nothing typed.
    left = Signal()

    def __init__(self, workspace: Workspace, index: IndexState, model: ModelState) -> None:
        super().__init__()
        self._workspace = workspace
        self._latest: Latest[list[Result]] = Latest(self, self._found)
        # The results on show are for an earlier query; Enter was pressed meanwhile.
        self.stale = self._entered = False
        self.query = QLineEdit()
        self.query.setPlaceholderText("Search notes")
        self.query.setAccessibleName("Search notes")
        self.query.setAccessibleDescription(SYNTAX)
        self.query.addAction(icon("magnify"), QLineEdit.ActionPosition.LeadingPosition).setText("Search")
        self._clear = self.query.addAction(icon("close"), QLineEdit.ActionPosition.TrailingPosition)
        self._clear.setText("Clear the search")
        self._clear.triggered.connect(self.query.clear)
        self.query.textChanged.connect(self._typed)
        self.hint = label(role="muted")
        self.syntax = label(SYNTAX, "muted")
        for words in (self.hint, self.syntax):
            words.setContentsMargins(8, 0, 8, 0)
        self.results = HitList("Search results", lines=3)
        self.results.chosen.connect(self.chosen)
        self.notice = Notice(index, model)
        self._body = QWidget()
        self._body.setLayout(column(self.hint, self.results, self.syntax, self.notice))
        self.setLayout(column(self.query, self._body, spacing=10))
        self._timer = QTimer(self, singleShot=True, interval=150)
        self._timer.timeout.connect(self._search)
        index.advanced.connect(self.refresh)
        self._typed()

    def enter(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def refresh(self) -> None:
        if self._text() and not self.stale:
            self._timer.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the search box and the results pass on."""
        key, in_box = event.key(), self.query.hasFocus()
        if key == Qt.Key.Key_Escape or (key == Qt.Key.Key_Down and not self._text()):
            self.left.emit()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.stale:
            self._entered = True
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.results.open(max(self.results.currentRow(), 0))
        elif key == Qt.Key.Key_Down and in_box and self.results.count():
            self.results.enter()
        elif key == Qt.Key.Key_Up and self.results.hasFocus():
            self.results.setCurrentRow(-1)
            self.query.setFocus()
        else:
            super().keyPressEvent(event)

    def _text(self) -> str:
        return self.query.text().strip()

    def _typed(self) -> None:
        active = bool(self._text())
        self._latest.drop()
        self.stale, self._entered = active, False
        self._clear.setVisible(bool(self.query.text()))
        self._body.setVisible(active)
        self.results.setCurrentRow(-1)
        if active:
            say(self.hint, "" if self.results.count() else "Searching…")
            self._timer.start()
        else:
            self.results.show_results([])
        self.active_changed.emit(active)

    def _search(self) -> None:
        if query := self._text():
            self._latest.run(lambda: results(self._workspace.search(query, k=COUNT), query))

    def _found(self, outcome: list[Result] | Exception) -> None:
        entered, self.stale, self._entered = self._entered, False, False
        if isinstance(outcome, Exception):
            self.results.show_results([])
            say(self.hint, explain(outcome))
            return
        self.results.show_results(outcome)
        say(self.hint, "" if outcome else f"No note mentions “{self._text()}”. Try other words.")
        if entered:
            self.results.open(0)


class Notice(QFrame):
    """Says when a search cannot yet find all that it should, and offers the embedder."""

    def __init__(self, index: IndexState, model: ModelState) -> None:
        super().__init__()
        self._index = index
        self._model = model
        self.setProperty("role", "card")
        self.heading = label(role="heading")
        self.body = label(role="muted")
        self.error = label(role="danger")
        self.bar = Bar("Download progress")
        self.download = button("Download", self._download, "primary")
        self.cancel = button("Cancel", model.pause_download)
        parts = self.heading, self.body, self.error, self.bar, self.download, self.cancel
        self.setLayout(column(*parts, spacing=6, margin=10))
        index.changed.connect(self._show)
        model.changed.connect(self._show)
        self.hide()

    def _download(self) -> None:
        if offer := self._model.search_offer:
            self._model.download(offer.name)

    def _show(self) -> None:
        status, model = self._index.status, self._model
        offer = model.search_offer if status.keywords_only else None
        mine = offer is not None and offer.name == model.download_name
        progress = model.download_progress if mine else None
        heading = body = ""
        halt = "Indexing is paused" if status.paused else "Still indexing"
        if status.error:
            heading, body = "Indexing has stopped", status.error
        elif status.working == "reading" and (status.total > 1 or status.paused):
            heading, body = halt, f"Files that are not in the results yet: {status.unread:,}."
        elif offer:
            heading, body = "Keywords only", "A model on this machine can find notes by meaning too."
        elif status.working == "embedding":
            heading = halt
            body = (
                f"{status.done:,} of {status.total:,} passages can be found by meaning, and all by keyword."
            )
        elif status.keywords_only:
            heading, body = "Keywords only", status.keywords_only
        self.heading.setText(heading)
        self.body.setText(progress_text(progress) if progress else body)
        say(self.error, model.download_error if mine else "")
        self.bar.show_progress(progress)
        self.download.setText(f"Download {size_text(offer.size)}" if offer else "Download")
        self.download.setEnabled(not model.download_progress)
        self.download.setVisible(bool(offer) and not progress)
        self.cancel.setVisible(bool(progress))
        self.setVisible(bool(heading))
