"""The ▶ at the end of each block. It is painted, not a widget, so a note may hold any number."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QTextCursor

from notewright.automations import parse as automations
from notewright.blocks.parse import Block, find_blocks
from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.editor.hotspots import Spot
from notewright.desktop.editor.view import NoteView
from notewright.desktop.theme import colors
from notewright.desktop.worker import background
from notewright.workspace import Workspace

# The note is parsed after this pause in typing, and a millisecond more for so many of its characters.
_PARSE_MS, _CHARACTERS = 250, 1000
_SIZE = 22


@dataclass(frozen=True)
class Mark:
    block: Block
    # At the start of the block's last line. It follows the typing until the next parse.
    cursor: QTextCursor


@dataclass(frozen=True)
class Scheduled:
    """An automation block, with cursors that follow its first and last lines."""

    block: automations.Block
    start: QTextCursor
    end: QTextCursor


class Marks(QObject):
    clicked = Signal(object)
    parsed = Signal()

    def __init__(
        self, workspace: Workspace, buffer: NoteBuffer, view: NoteView, running: Callable[[Mark], bool]
    ) -> None:
        super().__init__(view)
        self.all: list[Mark] = []
        self.scheduled: list[Scheduled] = []
        self._workspace = workspace
        self._buffer = buffer
        self._view = view
        self._running = running
        self._parsed: str | None = None
        self._parsing = False
        self._waiting: list[Callable[[], object]] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._parse)
        view.note.contentsChanged.connect(self._parse_later)
        view.painted.connect(self._paint)
        view.hotspots.sources.append(self._spots)
        self._parse()

    def find(self, cursor: QTextCursor, found: Callable[[Mark | None], object]) -> None:
        """Call back with the block at the cursor, as the note stands now."""
        cursor = QTextCursor(cursor)
        self._waiting.append(lambda: found(self.at_line(cursor.blockNumber() + 1)))
        self._parse()

    def at_line(self, line: int) -> Mark | None:
        """The block that holds this line, or whose reply does."""
        for mark in self.all:
            if mark.block.line <= line <= (mark.block.reply or (0, mark.block.end_line))[1]:
                return mark
        return None

    def on_screen(self) -> list[tuple[Mark, QRectF]]:
        rows = {row.block.blockNumber(): row for row in self._view.preview.rows()} if self.all else {}
        # Cursors keep their order, and a note may hold thousands.
        first = bisect_left(self.all, min(rows, default=0), key=lambda mark: mark.cursor.blockNumber())
        shown = []
        for mark in self.all[first : first + len(rows)]:
            if row := rows.get(mark.cursor.blockNumber()):
                lines = row.block.layout()
                last = lines.lineAt(lines.lineCount() - 1).naturalTextRect()
                if mark.block.kind == "ask":
                    x = row.rect.right() - row.look.outset * row.column - _SIZE + 10
                else:
                    x = last.left() - 10 - _SIZE if row.look.right_to_left else last.right() + 10
                y = row.rect.top() + last.center().y() - _SIZE / 2 - 2 * (mark.block.kind == "ask")
                shown.append((mark, QRectF(round(x), round(y), _SIZE, _SIZE)))
        return shown

    def _parse_later(self) -> None:
        self._timer.start(_PARSE_MS + self._view.note.characterCount() // _CHARACTERS)

    def _parse(self) -> None:
        if self._parsing:
            return
        text = self._buffer.text()
        if text == self._parsed and not self._waiting:
            return
        self._parsing = True

        def work() -> tuple[list[Block], list[automations.Block]]:
            return find_blocks(text, self._workspace.agent_names()), automations.find_automations(text)

        background(self, work, lambda found: self._take(text, *found), self._failed)

    def _take(self, text: str, blocks: list[Block], scheduled: list[automations.Block]) -> None:
        self._parsing = False
        if text != self._buffer.text():
            if self._waiting:
                self._parse()
            else:
                self._parse_later()
            return

        def at(line: int) -> QTextCursor:
            return QTextCursor(self._view.note.findBlockByNumber(line - 1))

        self.all = [Mark(block, at(block.end_line)) for block in blocks]
        self.scheduled = [Scheduled(block, at(block.line), at(block.end_line)) for block in scheduled]
        self._parsed = text
        self.parsed.emit()
        self._view.viewport().update()
        while self._waiting:
            self._waiting.pop(0)()

    def _failed(self, error: Exception) -> None:
        self._parsing = False
        self._waiting.clear()
        raise error

    def _paint(self, painter: QPainter) -> None:
        c = colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for mark, rect in self.on_screen():
            running = self._running(mark)
            color = QColor(c.danger if running else c.muted if mark.block.fault else c.accent)
            lit = self._view.hotspots.is_lit(rect)
            painter.setPen(QPen(color, 1))
            painter.setBrush(color if lit else QColor(c.base))
            painter.drawEllipse(rect.adjusted(0.5, 0.5, -0.5, -0.5))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(c.base) if lit else color)
            middle = rect.center()
            if running:
                painter.drawRoundedRect(QRectF(middle.x() - 4, middle.y() - 4, 8, 8), 1.5, 1.5)
            else:
                painter.drawPolygon([middle + QPointF(x, y) for x, y in ((-3, -5), (5.5, 0), (-3, 5))])

    def _spots(self) -> Iterator[Spot]:
        for mark, rect in self.on_screen():
            words = (
                "Stop (Ctrl+Enter)" if self._running(mark) else f"Run with {mark.block.agent} (Ctrl+Enter)"
            )
            yield Spot(rect, mark.block.fault or words, partial(self.clicked.emit, mark))
