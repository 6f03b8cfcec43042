"""A list whose rows have an icon, a title and a line below it."""

from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from notewright.desktop.theme import colors, icon
from notewright.desktop.wording import brief

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Row:
    key: str
    title: str
    remark: str
    picture: str
    color: str = "muted"


class Listing(QListWidget):
    # The key of the row that is now the current one.
    picked = Signal(str)
    # Its key, on Enter or a double click.
    opened = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.setAccessibleName(name)
        self.setProperty("role", "side")
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_TwoLines(self))
        self.currentRowChanged.connect(
            lambda place: self.picked.emit(self.rows[place].key) if place >= 0 else None
        )
        self.itemDoubleClicked.connect(lambda: self.opened.emit(self.key))

    @property
    def key(self) -> str | None:
        return self.rows[self.currentRow()].key if self.currentRow() >= 0 else None

    def show_rows(self, rows: list[Row], current: str | None) -> None:
        """Without a signal, and without scrolling unless another row becomes the current one."""
        was, scrolled = self.key, self.verticalScrollBar().value()
        if rows == self.rows and was == current:
            return
        with QSignalBlocker(self):
            self.clear()
            self.rows = rows
            for row in rows:
                self.addItem(QListWidgetItem(f"{brief(row.title)}, {brief(row.remark)}"))
            self.setCurrentRow(next((n for n, row in enumerate(rows) if row.key == current), -1))
        if was == current:
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)

    def keep_rows(self, rows: list[Row], wanted: str | None = None) -> None:
        """The current row is the wanted one, else the one that it was, else the first."""
        keys = [row.key for row in rows]
        self.show_rows(rows, next((key for key in (wanted, self.key, *keys) if key in keys), None))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.key is not None:
            self.opened.emit(self.key)
            event.ignore()
        else:
            super().keyPressEvent(event)


class _TwoLines(QStyledItemDelegate):
    def __init__(self, listing: Listing) -> None:
        super().__init__(listing)
        self._listing = listing

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, 2 * self._listing.fontMetrics().height() + 22)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        listing, row, area = self._listing, self._listing.rows[index.row()], option.rect
        listing.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, listing)
        metrics = listing.fontMetrics()
        line = QRect(area.left() + 38, area.top() + 10, area.width() - 48, metrics.height())
        icon(row.picture, row.color).paint(painter, QRect(area.left() + 10, line.center().y() - 8, 18, 18))
        painter.save()
        for text, ink in ((row.title, colors().text), (row.remark, colors().muted)):
            painter.setPen(QColor(ink))
            fitted = metrics.elidedText(brief(text, 300), Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, fitted)
            line.translate(0, metrics.height() + 2)
        painter.restore()
