"""Line spacing, and room below a line for a card. Qt's plain text layout offers neither."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetricsF, QTextBlock, QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

LINE_HEIGHT = 1.6


class SpacedLayout(QPlainTextDocumentLayout):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.gap = 0
        self._rooms: dict[str, list[tuple[QTextCursor, int]]] = {}

    def fit_font(self) -> None:
        metrics = QFontMetricsF(self.document().defaultFont())
        em = metrics.horizontalAdvance("\u2003")
        self.gap = 2 * max(round((em * LINE_HEIGHT - metrics.height()) / 2), 1)

    def reserve(self, rooms: list[tuple[QTextCursor, int]], purpose: str) -> None:
        """Leave so many pixels free below each cursor's line, in place of the last for this purpose."""
        if rooms != self._rooms.get(purpose, []):
            self._rooms[purpose] = rooms
            self.documentSizeChanged.emit(self.documentSize())
            self.requestUpdate()

    def text_height(self, block: QTextBlock) -> float:
        """The height of a laid-out block without the room below it."""
        return block.layout().boundingRect().bottom() + self.gap / 2

    def blockBoundingRect(self, block: QTextBlock) -> QRectF:
        # Qt asks this before it paints or hit-tests a block, so the lines are always spaced in time.
        rect = super().blockBoundingRect(block)
        if not block.isValid():
            return rect
        lines = block.layout()
        if lines.lineCount() and lines.lineAt(0).y() != self.gap / 2:
            y = self.gap / 2
            for number in range(lines.lineCount()):
                line = lines.lineAt(number)
                line.setPosition(QPointF(line.x(), y))
                y += line.height() + self.gap
            rect = super().blockBoundingRect(block)
        room = sum(height for each in self._rooms.values() for at, height in each if at.block() == block)
        return rect.adjusted(0, 0, 0, self.gap / 2 + room)
