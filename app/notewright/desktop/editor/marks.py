"""The ▶ at the end of each block. It is painted, not a widget, so a note may hold any number."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPen, QTextCursor
from PySide6.QtWidgets import QToolTip

from notewright.automations import parse as automations
from notewright.blocks.parse import Block, find_blocks
from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.editor.view import NoteView
from notewright.desktop.theme import colors
from notewright.desktop.widgets import tip
from notewright.desktop.worker import background
from notewright.workspace import Workspace

_PARSE_MS = 250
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
        self._hovered: Mark | None = None
        self._timer = QTimer(self, singleShot=True, interval=_PARSE_MS)
        self._timer.timeout.connect(self._parse)
        view.note.contentsChanged.connect(self._timer.start)
        view.painted.connect(self._paint)
        view.viewport().installEventFilter(self)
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
        by_line = {mark.cursor.blockNumber(): mark for mark in self.all}
        shown = []
        for block, rect in self._view.visible_blocks() if by_line else ():
            if mark := by_line.get(block.blockNumber()):
                last = block.layout().lineAt(block.layout().lineCount() - 1).naturalTextRect()
                x = last.right() + 10 if mark.block.kind == "task" else rect.right() - _SIZE + 8
                y = rect.top() + last.center().y() - _SIZE / 2 - 2 * (mark.block.kind == "ask")
                shown.append((mark, QRectF(x, y, _SIZE, _SIZE)))
        return shown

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
                self._timer.start()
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
            lit = mark is self._hovered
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (mark := self._under(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tip(self._purpose(mark)), self._view)
            return True
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        if not isinstance(event, QMouseEvent):
            return False
        mark = self._under(event.position())
        if event.type() == QEvent.Type.MouseMove:
            self._hover(None if event.buttons() else mark)
            return self._hovered is not None
        if not mark or event.button() != Qt.MouseButton.LeftButton:
            return False
        # A double click's second press is swallowed, or it would stop what the first began.
        if event.type() == QEvent.Type.MouseButtonPress:
            self.clicked.emit(mark)
        return event.type() != QEvent.Type.MouseButtonRelease

    def _purpose(self, mark: Mark) -> str:
        words = "Stop (Ctrl+Enter)" if self._running(mark) else f"Run with {mark.block.agent} (Ctrl+Enter)"
        return mark.block.fault or words

    def _under(self, point: QPointF) -> Mark | None:
        return next((mark for mark, rect in self.on_screen() if rect.contains(point)), None)

    def _hover(self, mark: Mark | None) -> None:
        if mark is not self._hovered:
            self._hovered = mark
            self._view.viewport().update()
            if mark:
                self._view.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
