"""Line spacing, hanging indents, right-to-left lines and room below a line. Qt's plain layout has none."""

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QTextBlock, QTextCursor, QTextDocument, QTextLayout, QTextLine, QTextOption
from PySide6.QtWidgets import QPlainTextDocumentLayout

from notewright.desktop.editor.highlighter import Highlighter
from notewright.desktop.editor.images import Images
from notewright.desktop.editor.look import Look

# Pixels between the column's edge and its text.
MARGIN = 36
_STRIP = 28


class SpacedLayout(QPlainTextDocumentLayout):
    def __init__(self, document: QTextDocument, highlighter: Highlighter, images: Images) -> None:
        super().__init__(document)
        # Of the column of text.
        self.width = 0.0
        self._highlighter = highlighter
        self._images = images
        self._rooms: dict[str, list[tuple[QTextCursor, int]]] = {}
        # The scroll bar asks for heights when it hears, so it must not hear while one is being given.
        self._resized = QTimer(self, singleShot=True, interval=0)
        self._resized.timeout.connect(self.announce)

    def announce(self) -> None:
        self._resized.stop()
        self.documentSizeChanged.emit(self.documentSize())

    def reserve(self, rooms: list[tuple[QTextCursor, int]], purpose: str) -> None:
        """Leave so many pixels free below each cursor's line, in place of the last for this purpose."""
        if rooms != self._rooms.get(purpose, []):
            self._rooms[purpose] = rooms
            self.announce()
            self.requestUpdate()

    def text_height(self, block: QTextBlock) -> float:
        """The height of a laid-out block with its images, but without the room reserved below it."""
        return block.layout().boundingRect().bottom() + self._below(self._highlighter.look(block))

    def image_places(self, block: QTextBlock) -> list[QRectF]:
        """From the column's left edge and the block's top."""
        look = self._highlighter.look(block)
        gap = self._highlighter.styles.gap
        top = self._above(look) if look.only_images else block.layout().boundingRect().bottom() + gap
        left = look.hang * self._highlighter.styles.column * (not look.right_to_left)
        return [place.translated(left, top) for place in self._flow(look)]

    def blockBoundingRect(self, block: QTextBlock) -> QRectF:
        # Qt asks this before it paints or hit-tests a block, so the lines are always placed in time.
        rect = super().blockBoundingRect(block)
        if not block.isValid():
            return rect
        lines, look = block.layout(), self._highlighter.look(block)
        # Qt puts the first line at the very top, and we never do.
        if lines.lineCount() and lines.lineAt(0).y() == 0:
            self._arrange(block, look)
            rect = super().blockBoundingRect(block)
        room = sum(height for each in self._rooms.values() for at, height in each if at.block() == block)
        return rect.adjusted(0, 0, 0, self._below(look) + room)

    def _above(self, look: Look) -> int:
        return max(round(self._highlighter.styles.gap * (0.5 + look.above)), 1)

    def _below(self, look: Look) -> float:
        gap = self._highlighter.styles.gap
        images = self._images_height(look) + gap if look.images and not look.only_images else 0
        return round(gap * (0.5 + look.below)) + images

    def _flow(self, look: Look) -> list[QRectF]:
        room = self.width - (look.hang + look.outset) * self._highlighter.styles.column
        return self._images.flow(look.images, max(room, 40))

    def _images_height(self, look: Look) -> float:
        return max(place.bottom() for place in self._flow(look))

    def _arrange(self, block: QTextBlock, look: Look) -> None:
        lines, styles = block.layout(), self._highlighter.styles
        self.width = lines.lineAt(0).width()
        if look.only_images:
            self._cut_into_strips(lines, look)
        else:
            if look.inset or look.outset or look.right_to_left or (look.hang and lines.lineCount() > 1):
                self._wrap(lines, look)
            y = self._above(look)
            for number in range(lines.lineCount()):
                line = lines.lineAt(number)
                line.setPosition(QPointF(line.x(), y))
                y += round(line.height() + styles.gap * (1 + look.scale) / 2)
        if block.lineCount() != lines.lineCount():
            block.setLineCount(lines.lineCount())
            self._resized.start()

    def _wrap(self, lines: QTextLayout, look: Look) -> None:
        option, column = lines.textOption(), self._highlighter.styles.column
        backwards = look.right_to_left
        option.setTextDirection(
            Qt.LayoutDirection.RightToLeft if backwards else Qt.LayoutDirection.LeftToRight
        )
        option.setAlignment(Qt.AlignmentFlag.AlignRight if backwards else Qt.AlignmentFlag.AlignLeft)
        lines.setTextOption(option)
        lines.beginLayout()
        before, behind = look.inset * column, look.outset * column
        while (line := lines.createLine()).isValid():
            # However deep the list, some words must fit.
            before = min(before, self.width * 0.7)
            line.setLeadingIncluded(True)
            line.setLineWidth(max(self.width - before - behind, column))
            line.setPosition(QPointF(MARGIN + (behind if backwards else before), 0))
            before = look.hang * column
        lines.endLayout()

    def _cut_into_strips(self, lines: QTextLayout, look: Look) -> None:
        """Qt scrolls by lines. An image's hidden link is spread over many, or one step would skip it all."""
        option = lines.textOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAnywhere)
        lines.setTextOption(option)
        height = self._images_height(look)
        lines.beginLayout()
        made: list[QTextLine] = []
        while (line := lines.createLine()).isValid():
            line.setNumColumns(1 if len(made) < height // _STRIP else 2 * len(look.text))
            made.append(line)
        for number, line in enumerate(made):
            share = number / (len(made) - 1) if len(made) > 1 else 1
            line.setPosition(QPointF(MARGIN, self._above(look) + round(share * (height - line.height()))))
        lines.endLayout()
