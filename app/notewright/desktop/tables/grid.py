"""A view as a grid. Only the rows on screen are ever drawn."""

from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractItemModel, QAbstractTableModel, QModelIndex, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from notewright.desktop.links.picker import Index
from notewright.desktop.tables.editors import ValueEdit, as_typed, is_plain, items_in, pick_relation
from notewright.desktop.tables.painting import is_editable, one_line, paint_value, picture_of, write
from notewright.desktop.tables.state import TableState
from notewright.desktop.theme import colors, icon
from notewright.desktop.widgets import tip
from notewright.desktop.worker import background, explain
from notewright.expressions.files import File, Link
from notewright.tables.base import field_of
from notewright.tables.result import Column, Failed, Result, Row, cell_text

Role = Qt.ItemDataRole
_NOWHERE = QModelIndex()
_AI_TIPS = {
    "own": "Your own value. Clear it to use the agent's.",
    "stale": "The row, the prompt or the model has changed since. Fill works it out again.",
    "missing": "Fill works it out.",
}


class Band(NamedTuple):
    """A line that heads a group, or gives the totals."""

    title: str
    summaries: dict[str, Any]


class GridModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.result: Result | None = None
        self.columns: list[Column] = []
        self.lines: list[Row | Band] = []

    def show(self, result: Result) -> None:
        lines: list[Row | Band] = [] if result.groups else list(result.rows)
        for group in result.groups:
            lines += (
                Band(f"{one_line(group.value) or 'None'}  ·  {len(group.rows)}", group.summaries),
                *group.rows,
            )
        lines += [Band("All rows", result.summaries)] if result.summaries and result.rows else []
        self.beginResetModel()
        self.result, self.columns, self.lines = result, result.columns, lines
        self.endResetModel()

    def show_cells(self, result: Result) -> None:
        """Its values, with every row left where it is."""
        if [each.id for each in result.columns] == [each.id for each in self.columns]:
            fresh = {row.path: row for row in result.rows}
            self.lines = [
                fresh.get(line.path, line) if isinstance(line, Row) else line for line in self.lines
            ]
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.lines) - 1, len(self.columns) - 1))

    def row_at(self, index: Index) -> Row | None:
        line = self.lines[index.row()] if index.isValid() else None
        return line if isinstance(line, Row) else None

    def rowCount(self, parent: Index = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if (row := self.row_at(index)) and is_editable(column := self.columns[index.column()]):
            typed = column.type not in ("checkbox", "relation") and is_plain(row.cells[column.id])
            return flags | Qt.ItemFlag.ItemIsEditable if typed else flags
        return flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole) or self.result is None:
            return None
        line, name = self.lines[index.row()], self.columns[index.column()].id
        if isinstance(line, Band):
            parts = [] if index.column() else [line.title]
            if name in line.summaries:
                parts.append(f"{self.result.view.summaries[name]}: {one_line(line.summaries[name])}")
            text = "  ·  ".join(parts)
        elif role == Role.DisplayRole:
            text = one_line(line.cells[name])
        else:
            text = "\n".join(
                filter(None, [cell_text(line.cells[name])[:1000], _AI_TIPS.get(line.ai.get(name, ""))])
            )
        return text if role == Role.DisplayRole else tip(text)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or self.result is None or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Role.DisplayRole:
            sorts = (each for each in self.result.view.sort if field_of(each.field) == field_of(column.id))
            return column.label + "".join(" ↓" if each.descending else " ↑" for each in sorts)
        return icon(picture_of(column)) if role == Role.DecorationRole else None


class _Cells(QStyledItemDelegate):
    def __init__(self, grid: "Grid", state: TableState) -> None:
        super().__init__(grid)
        self._lines = grid.lines
        self._state = state

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, column = self._lines.row_at(index), self._lines.columns[index.column()]
        box, c = option.rect.adjusted(10, 0, -10, 0), colors()
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected or not row:
            painter.fillRect(
                option.rect, QColor(c.tint if option.state & QStyle.StateFlag.State_Selected else c.window)
            )
        if not row or column.id == "file.name":
            font = painter.font()
            font.setWeight(font.Weight.Medium)
            painter.setFont(font)
        if row:
            paint_value(painter, box, column, row.cells[column.id], row.ai.get(column.id, ""), lined_up=True)
        else:
            write(painter, box, index.data(), "text", column.type == "number" and index.column() > 0)
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QColor(c.accent))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.drawRect(option.rect.adjusted(0, 0, -1, -1))
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        row, column = self._lines.row_at(index), self._lines.columns[index.column()]
        assert row
        editor = ValueEdit(column, row.cells[column.id], self._state.workspace.clock().date(), parent)
        editor.setStyleSheet("border-radius: 0; padding: 0 7px;")
        editor.picked.connect(partial(self._finish, editor))
        QTimer.singleShot(0, editor, editor.offer_choices)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """It was given its value when it was made."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, ValueEdit) and editor.is_changed and (row := self._lines.row_at(index)):
            self._state.set_cell(row.path, self._lines.columns[index.column()].id, editor.value())

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        editor.setGeometry(option.rect)

    def _finish(self, editor: QWidget) -> None:
        self.commitData.emit(editor)
        self.closeEditor.emit(editor)


class Grid(QTableView):
    note_chosen = Signal(str)
    # A row's path or a column, and where on the screen.
    row_menu_asked = Signal(str, QPoint)
    column_menu_asked = Signal(object, QPoint)

    def __init__(self, state: TableState) -> None:
        super().__init__()
        self._state = state
        self._widths: dict[str, int] = {}
        # What came while a cell was being typed in.
        self._waiting: Result | None = None
        self.lines = GridModel(self)
        self.setModel(self.lines)
        self.setItemDelegate(_Cells(self, state))
        self.setAccessibleName("Rows")
        self.setAccessibleDescription("Enter edits a cell or opens the note. Delete clears a cell.")
        self.setProperty("role", "grid")
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setEditTriggers(self.EditTrigger.AnyKeyPressed)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 16)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setSectionsMovable(True)
        header.sectionMoved.connect(self._column_moved)
        header.sectionClicked.connect(self.ask_column_menu)
        for widget, show in ((self, self._row_menu), (header, self._header_menu)):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(show)
        self.doubleClicked.connect(partial(self._activate, toggles=False))

    def show_result(self, result: Result) -> None:
        if self.state() == self.State.EditingState:
            # Tab has led here from a cell, whose new value must not seem lost.
            self.lines.show_cells(result)
            self._waiting = result
            return
        at, row, column = self.currentIndex(), self.current_row(), self.current_column()
        scrolled = [(bar, bar.value()) for bar in (self.verticalScrollBar(), self.horizontalScrollBar())]
        self._widths |= {each.id: self.columnWidth(n) for n, each in enumerate(self.lines.columns)}
        self._waiting = None
        self.lines.show(result)
        for number, each in enumerate(result.columns):
            self.setColumnWidth(number, self._widths.get(each.id) or self._fitting(each, result))
        if at.isValid() and not (row and column and self.go_to(row.path, column.id)):
            self.setCurrentIndex(self.lines.index(min(at.row(), self.lines.rowCount() - 1), at.column()))
        self.updateGeometries()
        for bar, value in scrolled:
            bar.setValue(value)

    def current_row(self) -> Row | None:
        return self.lines.row_at(self.currentIndex())

    def current_column(self) -> Column | None:
        return self.lines.columns[self.currentIndex().column()] if self.currentIndex().isValid() else None

    def go_to(self, path: str, field: str = "") -> bool:
        ids = [each.id for each in self.lines.columns]
        for number, line in enumerate(self.lines.lines):
            if isinstance(line, Row) and line.path == path:
                self.setCurrentIndex(self.lines.index(number, ids.index(field) if field in ids else 0))
                return True
        return False

    def ask_column_menu(self, number: int) -> None:
        header = self.horizontalHeader()
        if number >= 0:
            at = QPoint(max(header.sectionViewportPosition(number), 0), header.height())
            self.column_menu_asked.emit(self.lines.columns[number], header.mapToGlobal(at))

    def closeEditor(self, editor: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        if self._waiting:
            self.show_result(self._waiting)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, column, keys = self.current_row(), self.current_column(), QKeySequence.StandardKey
        if not (row and column) or self.state() == self.State.EditingState:
            super().keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Down and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.ask_column_menu(self.currentIndex().column())
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._activate(self.currentIndex())
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._state.set_cell(row.path, column.id, None)
        elif event.matches(keys.Copy):
            value = row.cells[column.id]
            written = not column.computed and not isinstance(value, Failed)
            QApplication.clipboard().setText(as_typed(value) if written else cell_text(value))
        elif event.matches(keys.Paste):
            if text := QApplication.clipboard().text().strip():
                self._state.set_cell(row.path, column.id, text)
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(event.position().toPoint())
        if not (row := self.lines.row_at(index)) or event.button() != Qt.MouseButton.LeftButton:
            return
        column = self.lines.columns[index.column()]
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._open(row, column)
        elif column.type == "checkbox" and event.position().x() < self.visualRect(index).x() + 36:
            self._activate(index)

    def _activate(self, index: Index, toggles: bool = True) -> None:
        row, state = self.lines.row_at(index), self._state
        if row is None or state.shown is None:
            return
        column = self.lines.columns[index.column()]
        value, put = row.cells[column.id], partial(state.set_cell, row.path, column.id)
        if not is_editable(column) or not is_plain(value):
            self._open(row, column)
        elif column.type == "relation":
            paths = partial(state.workspace.tables.candidates, state.shown.table, column.id)
            pick = partial(pick_relation, self.window(), column, value, chosen=put)
            background(self, paths, pick, lambda error: state.message.emit(explain(error)))
        elif column.type != "checkbox":
            self.edit(index)
        elif toggles:
            put(value is not True)

    def _open(self, row: Row, column: Column) -> None:
        """The note that the cell links to, or else the row's."""
        links = (each.path for each in items_in(row.cells[column.id]) if isinstance(each, Link | File))
        self.note_chosen.emit(next(filter(None, links), row.path))

    def _fitting(self, column: Column, result: Result) -> int:
        sizes = result.view.settings.get("columnSize")
        given = sizes.get(str(field_of(column.id))) if isinstance(sizes, dict) else None
        measure = self.fontMetrics().horizontalAdvance
        widths = [measure(one_line(row.cells[column.id])) + 42 for row in result.rows[:60]]
        widths += (
            [measure(f"Average: {one_line(result.summaries[column.id])}") + 20]
            if column.id in result.summaries
            else []
        )
        fitting = min(max(measure(column.label) + 62, 90, *widths), 280)
        return min(max(given, 50), 900) if isinstance(given, int) else fitting

    def _row_menu(self, at: QPoint) -> None:
        if row := self.current_row():
            self.row_menu_asked.emit(row.path, self.viewport().mapToGlobal(at))

    def _header_menu(self, at: QPoint) -> None:
        self.ask_column_menu(self.horizontalHeader().logicalIndexAt(at))

    def _column_moved(self, _logical: int, old: int, new: int) -> None:
        """The columns follow the base, so Qt's own move is taken back."""
        header, order = self.horizontalHeader(), [each.id for each in self.lines.columns]
        header.blockSignals(True)
        header.moveSection(new, old)
        header.blockSignals(False)
        order.insert(new, order.pop(old))
        self._state.design(lambda design: design.set_order(order))
