"""A list of passages. They are painted as plain text with ranges of colour, so nothing in them is markup."""

import posixpath
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from notewright.desktop.editor.offsets import from_qt, to_qt
from notewright.desktop.links.picker import Index
from notewright.desktop.search.snippet import Snippet, Span, marks, snippet
from notewright.desktop.theme import colors, file_icon
from notewright.desktop.widgets import tip
from notewright.vault.files import is_markdown

# More characters than any row can show.
MOST = 600
LONGEST_WORD = 10


@dataclass(frozen=True)
class Result:
    path: str
    title: str
    title_marks: list[Span]
    # A document's page, sheet or slide.
    place: str
    snippet: Snippet


def results(hits: list[dict[str, Any]], query: str = "") -> list[Result]:
    return [
        Result(hit["path"], hit["title"], marks(hit["title"], query), hit["place"], snippet(hit, query))
        for hit in hits
    ]


class HitList(QListWidget):
    # A path and a line.
    chosen = Signal(str, object)

    def __init__(self, name: str, lines: int) -> None:
        super().__init__()
        self.results: list[Result] = []
        self.setAccessibleName(name)
        self.setProperty("role", "side")
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setItemDelegate(_Painter(self, lines))
        self.itemClicked.connect(lambda item: self.open(self.row(item)))

    def show_results(self, found: list[Result]) -> None:
        """The chosen row stays chosen, if it is still there."""
        if found == self.results:
            return
        current = self.results[self.currentRow()] if self.selectedItems() else None
        self.clear()
        self.results = found
        for result in found:
            where = f"line {result.snippet.line}" if is_markdown(result.path) else result.place
            where = ", ".join(filter(None, (result.path, where)))
            # The text is for screen readers.
            item = QListWidgetItem(f"{where}: {result.snippet.text[:MOST]}", self)
            item.setToolTip(tip(where if is_markdown(result.path) else f"{where}\nOpens in another program"))
            if result == current:
                self.setCurrentItem(item)

    def row_height(self, lines: int) -> int:
        return (lines + 1) * self.fontMetrics().height() + 15

    def open(self, row: int) -> None:
        if 0 <= row < len(self.results):
            self.chosen.emit(self.results[row].path, self.results[row].snippet.line)

    def enter(self) -> None:
        self.setCurrentRow(0)
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.open(self.currentRow())
        elif event.key() == Qt.Key.Key_Up and self.currentRow() <= 0:
            # The pane may have a box above the list.
            event.ignore()
        else:
            super().keyPressEvent(event)


class _Painter(QStyledItemDelegate):
    def __init__(self, hits: HitList, lines: int) -> None:
        super().__init__(hits)
        self._hits = hits
        self._lines = lines

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self._hits.row_height(self._excerpt(option, index).lineCount()))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        self._hits.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, self._hits
        )
        result, metrics = self._hits.results[index.row()], option.fontMetrics
        box = option.rect.adjusted(8, 6, -8, -6)
        painter.save()
        painter.setClipRect(option.rect)
        self._heading(
            painter, result, option.font, QRect(box.topLeft(), QSize(box.width(), metrics.height()))
        )
        painter.setPen(QColor(colors().muted))
        self._excerpt(option, index).draw(painter, box.topLeft() + QPoint(0, metrics.height() + 3))
        painter.restore()

    def _excerpt(self, option: QStyleOptionViewItem, index: Index) -> QTextLayout:
        # Room is always left for a scroll bar, so that its coming changes no row's height.
        width = self._hits.width() - self._hits.verticalScrollBar().sizeHint().width() - 16
        text, spans = centred(
            self._hits.results[index.row()].snippet, option.fontMetrics, width * self._lines
        )
        return fitted(text, spans, option.font, width, self._lines)

    def _heading(self, painter: QPainter, result: Result, font: QFont, line: QRect) -> None:
        """The title, and at the right its page or else its folder."""
        metrics, bold = QFontMetrics(font), QFont(font)
        bold.setWeight(QFont.Weight.DemiBold)
        if not is_markdown(result.path):
            file_icon(result.path).paint(painter, line.x(), line.center().y() - 7, 16, 16)
            line = line.adjusted(20, 0, 0, 0)
        spare = line.width() - QFontMetrics(bold).horizontalAdvance(result.title) - 12
        room = max(spare, line.width() * 2 // 5) if result.place else spare
        aside = result.place or posixpath.basename(posixpath.dirname(result.path))
        aside = metrics.elidedText(aside, Qt.TextElideMode.ElideRight, room) if room > 40 else ""
        painter.setFont(font)
        painter.setPen(QColor(colors().muted))
        painter.drawText(line, Qt.AlignmentFlag.AlignRight, aside)
        painter.setPen(QColor(colors().text))
        width = line.width() - (metrics.horizontalAdvance(aside) + 8 if aside else 0)
        fitted(result.title, result.title_marks, bold, width, 1).draw(painter, line.topLeft())


def centred(shown: Snippet, metrics: QFontMetrics, room: int) -> tuple[str, list[Span]]:
    """The text from where its focus falls near the middle of `room` pixels, and its marks."""
    text, (first, last) = shown.text, shown.focus
    # Wrapping leaves part of each line empty.
    spare = room * 3 // 4 - metrics.horizontalAdvance(text[first:last])
    lead = max(spare // 2, spare - metrics.horizontalAdvance(text[last : last + MOST]), 0)
    kept = metrics.elidedText(text[max(first - MOST, 0) : first], Qt.TextElideMode.ElideLeft, lead)
    if kept == text[:first]:
        return text[:MOST], shown.marks
    start = first - len(kept.removeprefix("…"))
    start = text.find(" ", start - 1, min(first, start + LONGEST_WORD)) + 1 or start
    spans = [(max(begin - start, 0) + 1, end - start + 1) for begin, end in shown.marks if end > start]
    return f"…{text[start : start + MOST]}", spans


def fitted(text: str, spans: list[Span], font: QFont, width: int, lines: int) -> QTextLayout:
    """The text laid out in so many lines, with an ellipsis if there is more."""
    layout = _wrapped(text, spans, font, width, lines)
    last = layout.lineAt(layout.lineCount() - 1)
    if last.textStart() + last.textLength() >= to_qt(text):
        return layout
    start = from_qt(text, last.textStart())
    ending = QFontMetrics(font).elidedText(text[start:], Qt.TextElideMode.ElideRight, width - 2)
    return _wrapped(text[:start] + ending, spans, font, width, lines)


def _wrapped(text: str, spans: list[Span], font: QFont, width: int, lines: int) -> QTextLayout:
    layout, option = QTextLayout(text, font), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.setFormats([_marked(text, *span) for span in spans if span[0] < len(text)])
    layout.beginLayout()
    for number in range(lines):
        if (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            line.setPosition(QPoint(0, number * QFontMetrics(font).height()))
    layout.endLayout()
    return layout


def _marked(text: str, start: int, end: int) -> QTextLayout.FormatRange:
    span = QTextLayout.FormatRange()
    span.start, span.length = to_qt(text, start), to_qt(text[start:end])
    span.format.setForeground(QColor(colors().text))
    span.format.setBackground(QColor(colors().found))
    return span
