"""A list whose rows have a title and a quieter second line."""

from typing import Any, NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from notewright.desktop.automations.facts import brief
from notewright.desktop.theme import colors, icon

Index = QModelIndex | QPersistentModelIndex
_PAD = 7


class Row(NamedTuple):
    key: Any
    title: str
    text: str
    picture: str
    ink: str


class Rows(QListWidget):
    # A row's key, on Enter or a double click.
    opened = Signal(object)
    # The person moved to another row.
    moved = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._filling = False
        self.setAccessibleName(name)
        self.setProperty("role", "side")
        self.setIconSize(QSize(20, 20))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_TwoLines(self))
        self.itemDoubleClicked.connect(lambda: self.opened.emit(self.key()))
        self.currentRowChanged.connect(lambda: None if self._filling else self.moved.emit())

    def key(self) -> Any:
        return self.rows[self.currentRow()].key if self.currentRow() >= 0 else None

    def choose(self, key: Any) -> None:
        self.setCurrentRow(
            next((n for n, each in enumerate(self.rows) if each.key == key), self.currentRow())
        )

    def show_rows(self, rows: list[Row]) -> None:
        """The chosen row stays chosen."""
        if rows == self.rows:
            return
        key, self._filling = self.key(), True
        while self.count() > len(rows):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(rows) - self.count()))
        self.rows = rows
        for place, each in enumerate(rows):
            # What a screen reader says, and what is painted.
            self.item(place).setText(f"{brief(each.title)}\n{brief(each.text)}")
        self.choose(key)
        self._filling = False
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.currentRow() >= 0:
            self.opened.emit(self.key())


class _TwoLines(QStyledItemDelegate):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, 2 * self._rows.fontMetrics().height() + 2 * _PAD + 2)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rows, metrics = self._rows, self._rows.fontMetrics()
        rows.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, rows)
        shown, size = rows.rows[index.row()], rows.iconSize().width()
        area = option.rect.adjusted(_PAD + 1, _PAD, -_PAD, -_PAD)
        icon(shown.picture, shown.ink).paint(painter, area.x(), area.center().y() - size // 2 + 1, size, size)
        lines = index.data().strip().split("\n")
        line = QRect(area.x() + size + 10, area.y(), area.width() - size - 10, area.height() // len(lines))
        painter.save()
        for text, ink in zip(lines, (colors().text, colors().muted), strict=False):
            painter.setPen(QColor(ink))
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, elided)
            line.translate(0, line.height())
        painter.restore()
