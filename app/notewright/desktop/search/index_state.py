"""What the window knows about the index. The status bar and the search panes all show it."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from notewright.desktop.worker import on_ui
from notewright.knowledge.index import Index, IndexStatus
from notewright.runs.events import Progress


class IndexState(QObject):
    """The calls that it makes only signal the index's own thread, so none of them waits."""

    changed = Signal()
    # A stage of indexing has ended, so a search may now find more.
    advanced = Signal()
    message = Signal(str)

    def __init__(self, index: Index, parent: QObject) -> None:
        super().__init__(parent)
        self._index = index
        self.status = IndexStatus()
        self._stage: object = None
        self._closed = False
        self._unsubscribe = index.subscribe(on_ui(self, self._heard))

    def start(self) -> None:
        """Begin indexing, or take up new settings or a new embedder."""
        if not self._closed:
            self._index.start()

    def toggle_pause(self) -> None:
        (self._index.resume if self.status.paused else self._index.pause)()
        # The index says so only when its present step ends, and a long document takes a while.
        self.status = replace(self.status, paused=not self.status.paused)
        self.changed.emit()

    def progress(self) -> Progress | None:
        what = {"reading": "Reading files", "embedding": "Indexing by meaning"}.get(self.status.working)
        return Progress(what, self.status.done, self.status.total) if what else None

    def close(self) -> None:
        self._closed = True
        self._unsubscribe()

    def _heard(self, status: IndexStatus) -> None:
        if self._closed:
            return
        if status.error and status.error != self.status.error:
            self.message.emit(f"Indexing has stopped. {status.error}")
        self.status = replace(status, paused=self.status.paused)
        self.changed.emit()
        if status.working != "reading":
            stage = status.chunks, status.keywords_only, None if status.working else status.embedded
            if stage != self._stage:
                self._stage = stage
                self.advanced.emit()
