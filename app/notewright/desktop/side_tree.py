"""A tree as the sidebar draws one."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QTreeWidget

from notewright.desktop.theme import colors, icon


class SideTree(QTreeWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._chevrons = {True: icon("chevron-down"), False: icon("chevron-right")}
        self.setAccessibleName(name)
        self.setProperty("role", "side")
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.setExpandsOnDoubleClick(False)

    def drawBranches(
        self, painter: QPainter, rect: QRect, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        # Otherwise the selection is drawn a second time behind the indent.
        painter.fillRect(rect, QColor(colors().window))
        if self.model().hasChildren(index):
            place = QRect(rect.right() - 15, rect.center().y() - 7, 16, 16)
            self._chevrons[self.isExpanded(index)].paint(painter, place)
