"""The reading view's widget: a centred column, rounded boxes, and scrolling by a note's lines."""

from bisect import bisect_left

from PySide6.QtCore import QEvent, QMimeData, QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFontInfo,
    QFontMetricsF,
    QPainter,
    QPaintEvent,
    QTextFormat,
    QTextFrame,
    QTextOption,
    QWheelEvent,
)
from PySide6.QtWidgets import QTextBrowser, QWidget

from notewright.desktop.reading.sheet import PADDING
from notewright.desktop.reading.text import UNSEEN, ReadingText
from notewright.desktop.theme import colors
from notewright.desktop.zoom import zoom

_MARGIN = 36
_COLUMNS = 74
_RESIZE_MS = 150


class Browser(QTextBrowser):
    # The colours, the zoom, the column's width or the screen's scale changed, so all must be made again.
    reshaped = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.text = ReadingText(self)
        self.text.setDocumentMargin(_MARGIN)
        self.setDocument(self.text)
        self.setOpenLinks(False)
        # A wide table scrolls, where Qt would break its words and numbers in two.
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self._resized = QTimer(self, singleShot=True, interval=_RESIZE_MS)
        self._resized.timeout.connect(self.reshaped)
        self._column = 0
        self._restyle()
        zoom.changed.connect(self._zoomed)

    @property
    def text_size(self) -> int:
        return QFontInfo(self.font()).pixelSize()

    @property
    def column(self) -> int:
        """How wide the text is, with room left for a scroll bar."""
        widest = QFontMetricsF(self.font()).horizontalAdvance("x") * _COLUMNS
        return int(min(widest, self.width() - self.verticalScrollBar().sizeHint().width() - 2 * _MARGIN))

    def top_line(self) -> int:
        if not self.verticalScrollBar().value():
            return 1
        return self.text.line_at(
            self.cursorForPosition(QPoint(self.viewport().width(), _MARGIN // 2)).position()
        )

    def scroll_to(self, position: int) -> None:
        layout, bar = self.text.documentLayout(), self.verticalScrollBar()
        top = layout.blockBoundingRect(self.text.findBlock(position)).top()
        # Qt lays a long text out bit by bit, and may not have come this far.
        bar.setMaximum(max(bar.maximum(), int(layout.documentSize().height()) - self.viewport().height()))
        bar.setValue(0 if position <= 1 else int(top) - _MARGIN // 3)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._centre_column()
            if self._column not in (0, self.column):
                self._resized.start()
            self._column = self.column
        elif event.type() == QEvent.Type.DevicePixelRatioChange:
            self._resized.start()
        elif isinstance(event, QWheelEvent):
            # Qt ignores the wheel over the margins beside the column.
            self.wheelEvent(event)
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # With Ctrl, Qt would zoom only the text that has no size of its own.
        event.setModifiers(event.modifiers() & ~Qt.KeyboardModifier.ControlModifier)
        super().wheelEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self._colors != colors():
            self._restyle()
            self.reshaped.emit()

    def createMimeDataFromSelection(self) -> QMimeData:
        # Qt's HTML would carry the theme's colours, and addresses that mean something only here.
        data = super().createMimeDataFromSelection()
        text = data.text().replace("\ufffc", "").replace(UNSEEN, "")
        data.clear()
        data.setText(text)
        return data

    def paintEvent(self, event: QPaintEvent) -> None:
        first = self.cursorForPosition(QPoint(0, 0)).position()
        last = self.cursorForPosition(self.viewport().rect().bottomRight()).position()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(-self.horizontalScrollBar().value(), -self.verticalScrollBar().value())
            self._paint_boxes(painter, self.text.rootFrame(), first - 2, last + 2)
        super().paintEvent(event)

    def _paint_boxes(self, painter: QPainter, outer: QTextFrame, first: int, last: int) -> None:
        frames = outer.childFrames()
        start = bisect_left(frames, first, key=QTextFrame.lastPosition)
        for frame in frames[max(start - 1, 0) :]:
            look = frame.frameFormat()
            fill = look.background().color()
            if look.hasProperty(QTextFormat.Property.BackgroundBrush) and not fill.alpha():
                ruled = look.borderBrush().color() == QColor(self._colors.border)
                painter.setPen(QColor(self._colors.border if ruled else Qt.GlobalColor.transparent))
                painter.setBrush(QColor(fill.rgb()))
                painter.drawRoundedRect(self._box_of(frame), 8, 8)
            self._paint_boxes(painter, frame, first, last)
            if frame.firstPosition() > last:
                break

    def _box_of(self, frame: QTextFrame) -> QRectF:
        look, area = frame.frameFormat(), self.text.documentLayout().frameBoundingRect(frame)
        # Qt gives a table's size, but the corner of its first cell's text.
        area.translate(-look.leftMargin() - PADDING[0], -look.topMargin() - PADDING[1])
        area.adjust(look.leftMargin(), look.topMargin(), -look.rightMargin(), -look.bottomMargin())
        return QRectF(area.toRect()).adjusted(0.5, 0.5, -0.5, -0.5)

    def _zoomed(self) -> None:
        self._restyle()
        self._centre_column()
        self.reshaped.emit()

    def _centre_column(self) -> None:
        side = (self.width() - self.verticalScrollBar().sizeHint().width() - self.column) // 2 - _MARGIN
        self.setViewportMargins(side, 0, side, 0)

    def _restyle(self) -> None:
        self._colors = colors()
        self.setStyleSheet(
            f"QTextBrowser {{ background: {self._colors.base}; border: none; border-radius: 0; padding: 0;"
            f" font-size: {zoom.points:.1f}pt; }}"
        )
        self.ensurePolished()
        self.setTabStopDistance(QFontMetricsF(self.font()).horizontalAdvance("0" * 3))
