"""The window's three panes, side by side."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

_SIZES = [270, 620, 390]


class Splitter(QSplitter):
    def __init__(self, left: QWidget, middle: QWidget, right: QWidget) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        for pane in (left, middle, right):
            self.addWidget(pane)
        middle.setMinimumWidth(280)
        self.setSizes(_SIZES)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # The note takes all that a wide window gains, but must not bear all that a narrow one loses.
        self.setStretchFactor(1, int(self.width() >= sum(_SIZES)))
        super().resizeEvent(event)
