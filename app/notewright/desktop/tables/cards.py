"""A view as cards: side by side, or on a board with a lane for each group."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QMimeData, QModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDrag, QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListView,
    QScrollArea,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from notewright.desktop.links.picker import Index
from notewright.desktop.tables.painting import one_line, paint_value, write
from notewright.desktop.tables.state import Shown, TableState
from notewright.desktop.theme import colors
from notewright.desktop.widgets import column, discard, icon_button, label, row
from notewright.tables.base import field_of
from notewright.tables.ordering import identity
from notewright.tables.result import Column, Row
from notewright.vault.files import title_of

WIDTH, MOST_FIELDS, MOST_LANES = 236, 5, 40
CARD = "application/x-notewright-row"
_NOWHERE = QModelIndex()


class _Rows(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.columns: list[Column] = []

    def rowCount(self, parent: Index = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        shown = self.rows[index.row()]
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return ", ".join(f"{each.label}: {one_line(shown.cells[each.id])}" for each in self.columns)
        return title_of(shown.path) if role == Qt.ItemDataRole.DisplayRole else None


class _Card(QStyledItemDelegate):
    def __init__(self, rows: _Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(WIDTH, (option.fontMetrics.height() + 8) * (len(self._rows.columns) + 1) + 26)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        shown, card = self._rows.rows[index.row()], option.rect.adjusted(4, 4, -4, -4)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(
            QColor(colors().accent if option.state & QStyle.StateFlag.State_HasFocus else colors().border)
        )
        painter.setBrush(QColor(colors().card))
        painter.drawRoundedRect(card.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 9, 9)
        line = QRect(card.x() + 12, card.y() + 9, card.width() - 24, option.fontMetrics.height() + 8)
        font = painter.font()
        font.setWeight(font.Weight.DemiBold)
        painter.setFont(font)
        write(painter, line, index.data(), "text")
        painter.setFont(option.font)
        for each in self._rows.columns:
            line.translate(0, line.height())
            write(painter, QRect(line.x(), line.y(), 76, line.height()), each.label, "muted")
            paint_value(
                painter, line.adjusted(82, 0, 0, 0), each, shown.cells[each.id], shown.ai.get(each.id, "")
            )
        painter.restore()


class Cards(QListView):
    note_chosen = Signal(str)
    row_menu_asked = Signal(str, QPoint)

    def __init__(self, name: str = "Cards", *, wraps: bool = True) -> None:
        super().__init__()
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Card(self._rows))
        self.setAccessibleName(name)
        self.setProperty("role", "side")
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if wraps:
            self.setFlow(self.Flow.LeftToRight)
            self.setWrapping(True)
            self.setResizeMode(self.ResizeMode.Adjust)
            self.setViewportMargins(10, 8, 0, 0)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._menu)
        self.activated.connect(lambda index: self.note_chosen.emit(self._rows.rows[index.row()].path))

    def show_rows(self, rows: list[Row], columns: list[Column]) -> None:
        current, scrolled = self.current_path(), self.verticalScrollBar().value()
        self._rows.beginResetModel()
        self._rows.rows = rows
        self._rows.columns = [each for each in columns if each.id != "file.name"][:MOST_FIELDS]
        self._rows.endResetModel()
        self.go_to(current)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def current_path(self) -> str:
        return self._rows.rows[self.currentIndex().row()].path if self.currentIndex().isValid() else ""

    def go_to(self, path: str) -> bool:
        for number, each in enumerate(self._rows.rows if path else ()):
            if each.path == path:
                self.setCurrentIndex(self._rows.index(number))
                return True
        return False

    def _menu(self, at: QPoint) -> None:
        if path := self.current_path():
            self.row_menu_asked.emit(path, self.viewport().mapToGlobal(at))


class Lane(Cards):
    dropped = Signal(str)
    # A card's path, and -1 or 1.
    pushed = Signal(str, int)

    def __init__(self) -> None:
        super().__init__("", wraps=False)
        self.value: Any = None
        self.heading = label(role="heading")
        self.heading.setWordWrap(False)
        self.setDragEnabled(True)
        self.setAcceptDrops(True)
        self.setAccessibleDescription("Ctrl+Left and Ctrl+Right move the card to the next group.")

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag, data = QDrag(self), QMimeData()
        data.setData(CARD, self.current_path().encode())
        drag.setMimeData(data)
        drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
        drag.setHotSpot(QPoint(30, 20))
        drag.exec(Qt.DropAction.MoveAction)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(CARD))

    def dropEvent(self, event: QDropEvent) -> None:
        event.accept()
        if event.source() is not self:
            self.dropped.emit(bytes(event.mimeData().data(CARD).data()).decode())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() not in steps:
            super().keyPressEvent(event)
        else:
            moves = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            self.pushed.emit(self.current_path() if moves else "", steps[event.key()])


class Board(QScrollArea):
    note_chosen = Signal(str)
    row_menu_asked = Signal(str, QPoint)
    # The cells that the new row begins with.
    row_asked = Signal(object)

    def __init__(self, state: TableState) -> None:
        super().__init__(widgetResizable=True)
        self._state = state
        self._field = self._following = ""
        self.lanes: list[Lane] = []
        self.setProperty("role", "bare")
        self.setAccessibleName("Board")
        self._rest = label(role="muted")
        self._row = row(self._rest, None, spacing=10)
        self._row.setContentsMargins(14, 12, 14, 12)
        inner = QWidget()
        inner.setObjectName("page")
        inner.setLayout(self._row)
        self.setWidget(inner)

    def show_groups(self, shown: Shown) -> None:
        result = shown.result
        assert result.view.group_by
        self._field = result.view.group_by.field
        field = field_of(self._field)
        # A choice that no row has yet needs its lane too.
        choices = shown.base.setting(field).choices
        lanes: dict[object, tuple[Any, list[Row]]] = {identity(each): (each, []) for each in choices}
        if any(isinstance(group.value, bool) for group in result.groups):
            lanes = {identity(each): (each, []) for each in (False, True)}
        lanes |= {identity(group.value): (group.value, group.rows) for group in result.groups}
        listed = list(lanes.values())[:MOST_LANES]
        self._rest.setText(f"And {len(lanes) - len(listed)} more groups." * (len(lanes) > len(listed)))
        while len(self.lanes) > len(listed):
            discard(self.lanes.pop().parentWidget() or self)
        while len(self.lanes) < len(listed):
            self._add_lane()
        columns = [each for each in result.columns if field_of(each.id) != field]
        for lane, (value, rows) in zip(self.lanes, listed, strict=True):
            name = {True: "Yes", False: "No"}[value] if isinstance(value, bool) else one_line(value) or "None"
            lane.value = value
            lane.heading.setText(f"{name[:24]}  ·  {len(rows)}")
            lane.setAccessibleName(f"Group {name}")
            lane.show_rows(rows, columns)
        if self._following and self.go_to(self._following):
            self._following = ""

    def go_to(self, path: str) -> bool:
        for lane in self.lanes:
            if lane.go_to(path):
                lane.setFocus()
                self.ensureWidgetVisible(lane)
                return True
        return False

    def _add_lane(self) -> None:
        lane, frame = Lane(), QFrame()
        lane.note_chosen.connect(self.note_chosen)
        lane.row_menu_asked.connect(self.row_menu_asked)
        lane.dropped.connect(lambda path: self._move(path, lane))
        lane.pushed.connect(lambda path, step: self._push(path, self.lanes.index(lane) + step))
        add = icon_button(
            "plus", "Add a row to this group", lambda: self.row_asked.emit({self._field: lane.value})
        )
        lane.heading.setIndent(6)
        frame.setProperty("role", "lane")
        frame.setFixedWidth(WIDTH + 26)
        frame.setLayout(column(row(lane.heading, None, add), lane, spacing=2, margin=6))
        self._row.insertWidget(len(self.lanes), frame)
        self.lanes.append(lane)
        self.setFocusProxy(self.lanes[0])

    def _push(self, path: str, place: int) -> None:
        if 0 <= place < len(self.lanes) and path:
            self._move(path, self.lanes[place])
        elif 0 <= place < len(self.lanes):
            self.lanes[place].setFocus()
            self.ensureWidgetVisible(self.lanes[place])

    def _move(self, path: str, lane: Lane) -> None:
        self._following = path
        self._state.set_cell(path, self._field, lane.value)
