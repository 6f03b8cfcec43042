"""A graph's boxes and edges, as Qt paints them."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QStyleOptionGraphicsItem, QWidget

from notewright.desktop.theme import colors
from notewright.studio.graph.drawing import RADIUS, Look, arrow, curves
from notewright.studio.graph.editing import OUTPUT, Link
from notewright.studio.graph.layout import HEIGHT, Box, Point

# How near to a handle or an edge the pointer must be.
REACH = 12
_SHIFT = {"start": 0, "middle": 0.5, "end": 1}


def ink(name: str, alpha: float = 1) -> QColor:
    color = QColor(getattr(colors(), name))
    color.setAlphaF(alpha)
    return color


def path_of(points: list[Point]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for first, second, end in curves(points):
        path.cubicTo(QPointF(*first), QPointF(*second), QPointF(*end))
    left, right, tip = (QPointF(*each) for each in arrow(points))
    path.moveTo(left)
    path.lineTo(tip)
    path.lineTo(right)
    return path


class BoxItem(QGraphicsItem):
    def __init__(self, box: Box, look: Look) -> None:
        super().__init__()
        self.box, self.look, self.chosen = box, look, False
        self.rect = QRectF(0, 0, box.width, HEIGHT)
        self._bounds = self.rect.adjusted(-2, -2, 2, REACH)
        self.setPos(box.x, box.y)
        self.setZValue(2)
        # Panning then copies pixels, and runs no Python.
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    @property
    def handle(self) -> QPointF:
        """Where an edge is dragged from."""
        return self.pos() + QPointF(self.rect.center().x(), HEIGHT)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        line = self.look.line or ("accent" if self.chosen else None)
        painter.setPen(QPen(ink(line) if line else ink("muted", 0.45), 2.5 if self.chosen else 1))
        painter.setBrush(ink(self.look.fill))
        painter.drawRoundedRect(self.rect, RADIUS, RADIUS)
        if self.box.name != OUTPUT:
            painter.setPen(QPen(ink("accent" if self.chosen else "muted"), 1.2))
            painter.drawEllipse(self.handle - self.pos(), 4, 4)
        font = QFont()
        # Hinted letters would be spaced unevenly at most zooms.
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        for words in self.look.words:
            font.setPixelSize(words.size)
            font.setBold(words.bold)
            painter.setFont(font)
            painter.setPen(ink(words.ink))
            shift = QFontMetricsF(font).horizontalAdvance(words.text) * _SHIFT[words.anchor]
            painter.drawText(QPointF(words.x - shift, words.y), words.text)


class LinkItem(QGraphicsPathItem):
    def __init__(self, link: Link, points: list[Point]) -> None:
        super().__init__(path_of(points))
        self.link = link
        self.light(0)

    def light(self, level: int) -> None:
        """1 if it touches the chosen box, and 2 if it is itself chosen."""
        # Qt draws a line of one pixel, whatever the zoom, far faster than any other.
        pen = QPen(ink("accent"), 0.6 + level) if level else QPen(ink("muted"), 0)
        pen.setStyle(Qt.PenStyle.DashLine if self.link.is_after else Qt.PenStyle.SolidLine)
        self.setPen(pen)
        self.setZValue(level / 2)

    def is_near(self, point: QPointF) -> bool:
        stroker = QPainterPathStroker()
        stroker.setWidth(REACH)
        return stroker.createStroke(self.path()).contains(point)
