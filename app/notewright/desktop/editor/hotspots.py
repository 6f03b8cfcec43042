"""Buttons that are painted on the text, not widgets, so that a note may hold any number."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip, QWidget

from notewright.desktop.widgets import tip


class Spot(NamedTuple):
    rect: QRectF
    tip: str
    press: Callable[[], object]


class Hotspots(QObject):
    def __init__(self, viewport: QWidget) -> None:
        super().__init__(viewport)
        # Each gives the spots that it has on screen now.
        self.sources: list[Callable[[], Iterable[Spot]]] = []
        # Of the spot under the pointer.
        self.lit: QRectF | None = None
        self._viewport = viewport
        self._pressed = False
        viewport.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Leave:
            self._light(None)
        elif isinstance(event, QHelpEvent) and (spot := self._under(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tip(spot.tip), self._viewport)
            return True
        if not isinstance(event, QMouseEvent):
            return False
        if kind == QEvent.Type.MouseMove:
            self._light(None if event.buttons() else self._under(event.position()))
            return self.lit is not None or (self._pressed and bool(event.buttons()))
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        if kind == QEvent.Type.MouseButtonPress:
            spot = self._under(event.position())
            self._pressed = spot is not None
            if spot:
                spot.press()
        # A double click's second press is swallowed, or it would undo what the first began.
        return self._pressed

    def _under(self, point: QPointF) -> Spot | None:
        return next((spot for source in self.sources for spot in source() if spot.rect.contains(point)), None)

    def _light(self, spot: Spot | None) -> None:
        rect = spot.rect if spot else None
        if spot:
            self._viewport.setCursor(Qt.CursorShape.PointingHandCursor)
        if (rect is None) != (self.lit is None) or (rect is not None and rect != self.lit):
            self.lit = rect
            self._viewport.update()

    def is_lit(self, rect: QRectF) -> bool:
        return self.lit is not None and self.lit == rect
