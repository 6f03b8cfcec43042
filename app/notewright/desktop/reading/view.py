"""The reading view: keeps the rendered note in step with its text, and acts on clicks.

It does nothing while it is hidden.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote

from PySide6.QtCore import QEvent, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QCursor, QDesktopServices, QFontMetricsF, QKeyEvent, QShowEvent, QTextCursor
from PySide6.QtWidgets import QToolTip, QWidget

from notewright.cancel import Cancel
from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.reading.browser import Browser
from notewright.desktop.reading.screen import Screen
from notewright.desktop.reading.text import Chunk, chunks_of
from notewright.desktop.theme import colors
from notewright.desktop.widgets import tip
from notewright.desktop.worker import Latest, background, explain, on_ui
from notewright.rendering import pictures
from notewright.rendering.blocks import render
from notewright.rendering.page import Page
from notewright.vault.history import PERSON
from notewright.vault.tasks import toggled, with_task
from notewright.vault.text import split_lines
from notewright.workspace import Workspace

# Changes that come this close together are rendered once.
_GATHER_MS = 60
# The longest that putting text in may keep the window from answering.
_SLICE_SECONDS = 0.012
# A long note is first shown only this far past the place where it opens.
_FIRST_LINES = 400
_EMPTY = Chunk(1, '<p class="caption">There is nothing to read here yet. Press Ctrl+E to write.</p>')


@dataclass(frozen=True)
class _Rendered:
    chunks: list[Chunk]
    screen: Screen
    # Whether formulas or charts are yet to be drawn, and whether the text was cut short.
    unfinished: bool
    cut: bool


class ReadingView(Browser):
    link_opened = Signal(str)
    tag_opened = Signal(str)
    table_opened = Signal(str, int)
    message = Signal(str)

    def __init__(self, workspace: Workspace, buffer: NoteBuffer, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleDescription(
            "Tab moves between links and checkboxes, and Enter follows or ticks one. Ctrl+E edits the note."
        )
        self.setPlaceholderText("Preparing the note…")
        self._workspace, self._buffer = workspace, buffer
        # The remote images that the person has asked for.
        self.fetched: dict[str, bytes] = {}
        self._flipped: frozenset[str] = frozenset()
        self._stale, self._rendering, self._unfinished = True, False, False
        # The colours and sizes that the text was put in with.
        self._style: object = None
        # What is still being put in, and how far that has come.
        self._coming: _Rendered | None = None
        self._next = 0
        # The line to hold at the top until the person scrolls.
        self._held: int | None = None
        # Waiting for a slow chart has a thread of its own, so that it cannot hold up a tick.
        self._finishing: Latest[_Rendered] = Latest(self, self._show)
        self._gathering = QTimer(self, singleShot=True, interval=_GATHER_MS)
        self._gathering.timeout.connect(self._render)
        self._filling = QTimer(self, singleShot=True, interval=0)
        self._filling.timeout.connect(self._fill)
        self.reshaped.connect(self.refresh)
        self.anchorClicked.connect(self._clicked)
        self.highlighted.connect(self._hovered)
        self.verticalScrollBar().actionTriggered.connect(self._let_go)
        self.copyAvailable.connect(lambda selected: self._let_go() if selected else None)
        self._cancel = cancel = Cancel()
        # Any file may be embedded, or be what a link or a query was missing.
        unsubscribe = workspace.vault.subscribe(on_ui(self, lambda _paths: self.refresh()))
        self.destroyed.connect(lambda: unsubscribe())
        self.destroyed.connect(lambda: cancel.set())

    @property
    def busy(self) -> bool:
        return self._stale or self._rendering or self._unfinished or self._coming is not None

    def refresh(self) -> None:
        self._stale = True
        if self.isVisible() and not self._gathering.isActive():
            self._gathering.start()

    def show_line(self, line: int) -> None:
        """Bring a line of the note to the top, now or as soon as it is rendered."""
        self._held = line
        self._hold()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self._render()

    def event(self, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride
        # Ctrl+Enter would run the block at a cursor that cannot be seen.
        if asked and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Return:
            event.accept()
            return True
        return super().event(event)

    def _zoomed(self) -> None:
        # Qt lays the text out anew at once, which loses the place.
        if self._held is None and self.text.chunks:
            self._held = self.top_line()
        super()._zoomed()

    def _source(self) -> str:
        return self._buffer.text()

    def _work(self, patient: bool) -> Callable[[], _Rendered]:
        c, workspace = colors(), self._workspace
        screen = Screen(
            ink=c.text,
            muted=c.muted,
            rule=c.border,
            accent=c.accent,
            size=self.text_size,
            scale=self.devicePixelRatioF(),
            patient=patient,
            fetched=dict(self.fetched),
            width=self.column,
            x_height=QFontMetricsF(self.font()).xHeight(),
            flipped=self._flipped,
            earlier=dict(self.text.images),
        )
        page = Page(workspace.vault, workspace.renderers, screen)
        path, text = self._buffer.path, self._source()
        enough = None if patient or self.text.chunks else (self._held or 0) + _FIRST_LINES

        def work() -> _Rendered:
            shown = "".join(split_lines(text)[:enough])
            chunks = chunks_of(render(page, path, shown)) or [_EMPTY]
            return _Rendered(chunks, screen, page.unfinished, shown != text)

        return work

    def _render(self) -> None:
        """Without the formulas and charts that are not drawn yet, so that the words come at once."""
        # Starting over at each change would show nothing while files keep changing.
        if not self._rendering and self.isVisible():
            self._stale, self._rendering = False, True
            self._finishing.drop()
            background(self, self._work(patient=False), self._rendered, self._rendered)

    def _rendered(self, outcome: _Rendered | Exception) -> None:
        self._rendering = False
        self._show(outcome)
        if self._stale or (isinstance(outcome, _Rendered) and outcome.cut):
            self.refresh()
        elif self._unfinished:
            self._finishing.run(self._work(patient=True))

    def _show(self, outcome: _Rendered | Exception) -> None:
        self._unfinished = isinstance(outcome, _Rendered) and outcome.unfinished
        if isinstance(outcome, Exception):
            self.message.emit(explain(outcome))
            return
        style = colors(), self.text_size, self.devicePixelRatioF()
        if style != self._style:
            if self._held is None and self.text.chunks:
                self._held = self.top_line()
            self._style = style
            self.text.restyle(*style[1:])
        self.text.images.update(outcome.screen.images)
        self._coming, self._next = outcome, 0
        self._fill()

    def _fill(self) -> None:
        if (coming := self._coming) is None:
            return
        deadline = time.monotonic() + _SLICE_SECONDS
        cursor = self.textCursor()
        ends, scrolled = (cursor.anchor(), cursor.position()), self.verticalScrollBar().value()
        while self._next < len(coming.chunks) and time.monotonic() < deadline:
            self.text.put(self._next, coming.chunks[self._next])
            self._next += 1
        if self._next < len(coming.chunks):
            self._filling.start()
        else:
            self.text.cut(self._next)
            self.text.images, self._coming = coming.screen.images, None
        self._select(*ends)
        self.verticalScrollBar().setValue(scrolled)
        self._hold()

    def _select(self, anchor: int, position: int) -> None:
        """So that the keyboard stays on the box that it ticked."""
        cursor, end = self.textCursor(), self.text.characterCount() - 1
        if anchor != position and (cursor.anchor(), cursor.position()) != (anchor, position):
            cursor.setPosition(min(anchor, end))
            cursor.setPosition(min(position, end), QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)

    def _hold(self) -> None:
        if self._held is None:
            return
        coming = self._coming.chunks[self._next :] if self._coming else []
        # One chunk more, so that there is enough below the line to scroll it to the top.
        if not coming or (self._next and self.text.chunks[self._next - 1].line > self._held):
            self.scroll_to(self.text.position_of_line(self._held))

    def _let_go(self) -> None:
        self._held = None

    def line_to_edit(self) -> int:
        return self.top_line() if self._held is None else self._held

    def _hovered(self, url: QUrl) -> None:
        verb, value = _read(url)
        shown = url.toDisplayString() if verb in ("http", "https", "mailto") else value
        QToolTip.showText(
            QCursor.pos(), tip(shown) if verb not in ("tick", "fold", "table", "") else "", self
        )

    def _clicked(self, url: QUrl) -> None:
        verb, value = _read(url)
        self._let_go()
        match verb:
            case "open":
                self.link_opened.emit(value)
            case "tag":
                self.tag_opened.emit(value)
            case "table":
                self.table_opened.emit(*json.loads(value))
            case "tick":
                self._change(partial(self._tick, *json.loads(value)))
            case "fetch":
                self.message.emit(f"Loading an image from {QUrl(value).host()}…")
                self._change(lambda: self.fetched.update({value: pictures.fetch(value, self._cancel)}))
            case "fold":
                self._flipped ^= {value}
                self.refresh()
            case "http" | "https" | "mailto":
                if not QDesktopServices.openUrl(url):
                    self.message.emit(f"No program is set to open {url.toDisplayString()}")
            case "" if url.fragment().startswith("line-"):
                self.show_line(int(url.fragment()[5:]))
            case "" if (position := self.text.position_of(url.fragment())) is not None:
                self.scroll_to(position)

    def _change(self, work: Callable[[], object]) -> None:
        background(self, work, lambda _: self.refresh(), lambda error: self.message.emit(explain(error)))

    def _tick(self, path: str, line: int, raw: str) -> None:
        new = toggled(raw, self._workspace.clock().date())
        self._workspace.vault.update(path, lambda text: with_task(text, line, raw, new), PERSON)


def _read(url: QUrl) -> tuple[str, str]:
    """A link's verb and value."""
    return url.scheme(), unquote(url.toEncoded().toStdString().partition(":")[2])
