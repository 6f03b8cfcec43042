"""The graph on screen: pan, zoom, choosing a box or an edge, and dragging a new edge."""

from collections.abc import Collection

from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsPathItem, QGraphicsScene, QGraphicsView

from notewright.desktop.studio.graph.items import REACH, BoxItem, LinkItem, ink, path_of
from notewright.studio.graph.drawing import States, look_of, title_of
from notewright.studio.graph.editing import OUTPUT, Link
from notewright.studio.graph.layout import Graph

LEAST_ZOOM, MOST_ZOOM, ZOOM_STEP = 0.03, 3, 1.2
# A graph opens no smaller than this, so that it can be read.
READABLE = 0.7
# How far the view may be moved past the graph.
SURROUND = 20_000
KEYS = "The arrows choose a node, and the menu key lists what can be done with it. +, - and 0 zoom."
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class Canvas(QGraphicsView):
    chosen_changed = Signal()
    # The source, the target, and where on the screen.
    dragged = Signal(str, str, QPoint)
    menu_asked = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self._scene = QGraphicsScene(self)
        self.setScene(self._scene)
        self.graph: Graph | None = None
        self.boxes: dict[str, BoxItem] = {}
        self._links: list[LinkItem] = []
        self.chosen: str | Link | None = None
        self._held: QPoint | None = None
        self._pressed = QPoint()
        self._drag: tuple[BoxItem, QGraphicsPathItem] | None = None
        # Until the person moves the view, it follows the graph's size and its own.
        self._follows = True
        self.setAccessibleName("Graph")
        self.setAccessibleDescription(KEYS)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.viewport().setMouseTracking(True)

    def clear(self) -> None:
        """For another scene."""
        self.graph, self.chosen, self._follows = None, None, True
        self._empty()

    def _empty(self) -> None:
        self.boxes, self._links, self._drag = {}, [], None
        self._scene.clear()

    def show_graph(self, graph: Graph, faulty: Collection[str], states: States) -> None:
        looks = {name: look_of(box, name in faulty, states.get(name)) for name, box in graph.boxes.items()}
        if graph == self.graph:
            for name, item in self.boxes.items():
                if item.look != looks[name]:
                    item.look = looks[name]
                    item.update()
            return
        self._empty()
        self.graph = graph
        self.boxes = {name: BoxItem(box, looks[name]) for name, box in graph.boxes.items()}
        self._links = [LinkItem(link, points) for link, points in graph.routes.items()]
        for each in (*self.boxes.values(), *self._links):
            self._scene.addItem(each)
        self.setSceneRect(-SURROUND, -SURROUND, graph.width + 2 * SURROUND, graph.height + 2 * SURROUND)
        if self.chosen not in graph.boxes and self.chosen not in graph.routes:
            self.chosen = None
        self._light()
        if self._follows:
            self._fit(READABLE)
        self._reveal()

    def choose(self, chosen: str | Link | None, *, reveal: bool = True) -> None:
        if chosen != self.chosen:
            self.chosen = chosen
            self._light()
            self.chosen_changed.emit()
        if reveal:
            self._reveal()

    def _reveal(self) -> None:
        if isinstance(self.chosen, str) and self.chosen in self.boxes:
            self.ensureVisible(self.boxes[self.chosen], 20, 20)

    def _light(self) -> None:
        for name, item in self.boxes.items():
            if item.chosen != (name == self.chosen):
                item.chosen = not item.chosen
                item.update()
        for each in self._links:
            each.light(2 if each.link == self.chosen else self.chosen in (each.link.source, each.link.target))
        self.setAccessibleName(
            f"Graph, at {title_of(self.chosen)}" if isinstance(self.chosen, str) else "Graph"
        )

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def zoom_by(self, factor: float, about: QPoint | None = None) -> None:
        about = self.viewport().rect().center() if about is None else about
        spot, zoom = self.mapToScene(about), min(max(self.zoom * factor, LEAST_ZOOM), MOST_ZOOM)
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.pan(about - self.mapFromScene(spot))

    def pan(self, by: QPoint) -> None:
        self._follows = False
        for bar, step in ((self.horizontalScrollBar(), by.x()), (self.verticalScrollBar(), by.y())):
            bar.setValue(bar.value() - step)

    def fit(self) -> None:
        self._follows = False
        self._fit(LEAST_ZOOM)

    def _fit(self, least: float) -> None:
        if graph := self.graph:
            room = self.viewport().size()
            zoom = max(min(room.width() / graph.width, room.height() / graph.height, 1), least)
            self.setTransform(QTransform.fromScale(zoom, zoom))
            # What does not fit is shown from its input.
            x = graph.width / 2 if graph.width * zoom <= room.width() + 1 else self.boxes["input"].handle.x()
            self.centerOn(x, min(graph.height, room.height() / zoom) / 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._follows:
            self._fit(READABLE)
            self._reveal()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._light()
            for item in self.boxes.values():
                item.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position().toPoint())
        else:
            by = event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta()
            sideways = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not by.x()
            self.pan(by.transposed() if sideways else by)

    def _box_at(self, at: QPoint) -> BoxItem | None:
        return next((each for each in self.items(at) if isinstance(each, BoxItem)), None)

    def _source_at(self, at: QPoint) -> BoxItem | None:
        """Boxes are placed by the layout, so a drag from anywhere on one draws an edge."""
        item = self._box_at(at)
        return item if item and item.box.name != OUTPUT else None

    def _thing_at(self, at: QPoint) -> str | Link | None:
        if item := self._box_at(at):
            return item.box.name
        spot = self.mapToScene(at)
        around = QRectF(spot, spot).adjusted(-REACH, -REACH, REACH, REACH)
        near = (each for each in self._links if each.boundingRect().intersects(around))
        return next((each.link for each in near if each.is_near(spot)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = self._pressed = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and (source := self._source_at(at)):
            line = self._scene.addPath(QPainterPath(), QPen(ink("accent"), 2))
            line.setZValue(3)
            self._drag = source, line
        elif event.button() != Qt.MouseButton.RightButton:
            self._held = at

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        if self._drag:
            start, end = self._drag[0].handle, self.mapToScene(at)
            self._drag[1].setVisible(self._box_at(at) is not self._drag[0])
            self._drag[1].setPath(path_of([(start.x(), start.y()), (end.x(), end.y())]))
            self.ensureVisible(QRectF(end, end), 8, 8)
        elif self._held is not None:
            self.pan(at - self._held)
            self._held = at
        else:
            shape = Qt.CursorShape.PointingHandCursor if self._box_at(at) else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(shape)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        at, drag, held = event.position().toPoint(), self._drag, self._held
        self._drag = self._held = None
        if drag:
            self._scene.removeItem(drag[1])
            if target := self._box_at(at):
                self._dropped(drag[0].box.name, target.box.name, event.globalPosition().toPoint())
        elif held is not None and (at - self._pressed).manhattanLength() < 5:
            self.choose(self._thing_at(at), reveal=False)

    def _dropped(self, source: str, target: str, at: QPoint) -> None:
        if source == target:
            self.choose(source, reveal=False)
        else:
            self.dragged.emit(source, target, at)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self.choose(self._thing_at(event.pos()), reveal=False)
            self.menu_asked.emit(event.globalPos())
        else:
            self.menu_asked.emit(self.place_of_chosen())

    def place_of_chosen(self) -> QPoint:
        """On the screen, for a menu."""
        item = self.boxes.get(self.chosen) if isinstance(self.chosen, str) else None
        return self.viewport().mapToGlobal(self.mapFromScene(item.handle) if item else self.rect().center())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(QPoint(*_ARROWS[key]) * -80)
        elif key in _ARROWS:
            self._step(*_ARROWS[key])
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom_by(1 / ZOOM_STEP if key == Qt.Key.Key_Minus else ZOOM_STEP)
        elif key == Qt.Key.Key_0:
            self.fit()
        elif key == Qt.Key.Key_Escape and self.chosen is not None:
            self.choose(None)
        else:
            event.ignore()

    def _step(self, across: int, down: int) -> None:
        """To the nearest box in that direction: in the same layer, or in the next."""
        if not isinstance(self.chosen, str) or self.chosen not in self.boxes:
            self.choose(next(iter(self.boxes), None))
            return
        here = self.boxes[self.chosen].handle
        ways = {name: item.handle - here for name, item in self.boxes.items()}
        ahead = {n: w for n, w in ways.items() if w.y() * down > 0 or (not w.y() and w.x() * across > 0)}
        if ahead:
            self.choose(min(ahead, key=lambda name: (abs(ahead[name].y()), abs(ahead[name].x()))))
