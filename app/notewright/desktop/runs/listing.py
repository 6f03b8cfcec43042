"""A list whose rows have an icon, a title and a line below it; and the frame that the screens share."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSplitter,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from notewright.desktop.theme import colors, icon
from notewright.desktop.widgets import column, label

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

    def show_rows(self, rows: list[Row], current: str | None) -> None:
        """Without a signal, and without scrolling unless another row becomes the current one."""
        was = self.rows[self.currentRow()].key if self.currentRow() >= 0 else None
        scrolled = self.verticalScrollBar().value()
        if rows == self.rows and was == current:
            return
        with QSignalBlocker(self):
            self.clear()
            self.rows = rows
            for row in rows:
                self.addItem(QListWidgetItem(f"{row.title}, {row.remark}"))
            self.setCurrentRow(next((n for n, row in enumerate(rows) if row.key == current), -1))
        if was == current:
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)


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
            fitted = metrics.elidedText(
                " ".join(text[:300].split()), Qt.TextElideMode.ElideRight, line.width()
            )
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, fitted)
            line.translate(0, metrics.height() + 2)
        painter.restore()


class Nothing(QWidget):
    """What a screen shows when it has nothing to."""

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.text = label(role="title"), label(role="muted")
        for each in (self.heading, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(None, self.heading, self.text, None, margin=40))

    def say(self, heading: str, text: str) -> None:
        self.heading.setText(heading)
        self.text.setText(text)


def side_by_side(left: QLayout, right: QWidget, width: int) -> QSplitter:
    side = QWidget()
    side.setLayout(left)
    side.setMinimumWidth(220)
    panes = QSplitter(childrenCollapsible=False, handleWidth=1)
    panes.addWidget(side)
    panes.addWidget(right)
    panes.setStretchFactor(1, 1)
    panes.setSizes([width, 1])
    return panes


def scrolling(content: QLayout) -> QScrollArea:
    page = QWidget()
    page.setLayout(content)
    area = QScrollArea(widgetResizable=True)
    area.setProperty("role", "bare")
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area


def when(at: str, now: datetime) -> str:
    moment = datetime.fromisoformat(at).astimezone(now.tzinfo)
    days = {now.date(): "Today", now.date() - timedelta(1): "Yesterday"}
    day = f"{moment.day} {moment:%b}" + (f" {moment.year}" if moment.year != now.year else "")
    return f"{days.get(moment.date(), day)} {moment:%H:%M}"
