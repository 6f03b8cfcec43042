"""A line on screen, and where its parts are."""

from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QTextBlock

from notewright.desktop.editor.highlighter import place_in
from notewright.desktop.editor.inline import Span
from notewright.desktop.editor.layout import MARGIN
from notewright.desktop.editor.look import Look

_SLIVER = 6


class Row(NamedTuple):
    block: QTextBlock
    # Its text column in the viewport, without the room reserved below it.
    rect: QRectF
    look: Look
    # Pixels to a column of the grid, and down to the next row.
    column: int
    height: float

    def cell(self, column: float, width: float, height: float) -> QRectF:
        """Level with the first line's words, from this column on in the line's direction."""
        before = column * self.column
        x = self.rect.right() - before - width if self.look.right_to_left else self.rect.left() + before
        line = self.block.layout().lineAt(0)
        return QRectF(round(x), round(self.rect.top() + line.rect().center().y() - height / 2), width, height)

    def rects(self, span: Span) -> list[QRectF]:
        """What the span covers. It may wrap, and where directions mix it may lie in several parts."""
        first = place_in(self.block, self.look, span.start)
        last = place_in(self.block, self.look, span.end, end=True)
        lines, found = self.block.layout(), []
        for number in range(lines.lineCount()):
            line = lines.lineAt(number)
            start, end = max(first, line.textStart()), min(last, line.textStart() + line.textLength())
            if start >= end:
                continue
            if self.look.text.isascii():
                parts = [(line.cursorToX(start)[0], line.cursorToX(end)[0])]  # type: ignore[index]
            else:
                bounds = [run.boundingRect() for run in line.glyphRuns(start, end - start)]
                parts = sorted((each.left(), each.right()) for each in bounds)
            joined: list[QRectF] = []
            for left, right in parts:
                rect = QRectF(left, line.y(), right - left, line.height())
                joined.append(joined.pop().united(rect) if joined and left < joined[-1].right() + 2 else rect)
            # A hidden marker may take the other direction, and so lie apart from its words.
            found += [rect for rect in joined if rect.width() > _SLIVER] or joined[:1]
        return [rect.translated(self.rect.left() - MARGIN, self.rect.top()) for rect in found]
