"""One tab: a table's views, with what acts on them."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.editor.other import OtherPage
from notewright.desktop.file_dialogs import save_as
from notewright.desktop.tables import menus
from notewright.desktop.tables.cards import Board, Cards
from notewright.desktop.tables.field_dialog import FieldDialog
from notewright.desktop.tables.grid import Grid
from notewright.desktop.tables.state import Shown, TableState
from notewright.desktop.tables.view_dialog import ViewDialog
from notewright.desktop.theme import icon
from notewright.desktop.widgets import (
    Bar,
    button,
    column,
    discard,
    empty_page,
    icon_button,
    label,
    literal,
    message_box,
    row,
)
from notewright.desktop.worker import background, explain, on_ui
from notewright.runs.events import Progress
from notewright.strings import counted
from notewright.tables import exporting
from notewright.tables.conditions import split_filters
from notewright.tables.result import Column
from notewright.workspace import Workspace

MOST_PROBLEMS = 15


class TablePage(OtherPage):
    note_chosen = Signal(str)
    rename_asked = Signal(str)
    trash_asked = Signal(str)

    def __init__(self, workspace: Workspace, path: str, line: int | None) -> None:
        """With a `line`, it is the table that the note shows there."""
        super().__init__(path, line, "table")
        self.setObjectName("page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.state = state = TableState(workspace, path, line, self)
        self._added = ""
        self.views = QTabBar(expanding=False, usesScrollButtons=True, elideMode=Qt.TextElideMode.ElideNone)
        self.views.setProperty("role", "pages")
        self.views.setAccessibleName("Views")
        self.views.currentChanged.connect(lambda index: state.reopen(view=self.views.tabData(index)))
        self.grid, self.cards, self.board = Grid(state), Cards(), Board(state)
        self._stack, self._notice = QStackedWidget(), QWidget()
        for each in (self._notice, self.grid, self.cards, self.board):
            self._stack.addWidget(each)
        self.count = label("Opening…", "muted")
        self.count.setWordWrap(False)
        self.problems = button("", self._show_problems, "quiet")
        self.problems.setIcon(icon("alert-circle-outline", "danger"))
        self.problems.hide()
        self._tools = self._make_tools()
        foot = row(self.count, None, self.problems)
        foot.setContentsMargins(16, 4, 12, 4)
        self.setLayout(column(self._tools, self._make_strip(), self._stack, foot, spacing=0))
        self._connect()

    def release(self) -> None:
        self._unsubscribe()
        self.state.stop()

    def move_to(self, path: str) -> None:
        super().move_to(path)
        self.state.reopen(path)

    def show_view(self, name: str) -> None:
        self.state.reopen(view=name)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.state.refresh()

    def add_row(self, cells: Mapping[str, Any] | None = None) -> None:
        def work(name: str) -> str:
            return self.state.change(lambda table: table.add_row(name, cells)).path

        dialog = NameDialog(self, "Add a row", "Each row is a note. This is its name.", "", work)
        dialog.succeeded.connect(self._row_added)
        dialog.open()

    def edit_field(self, old: Column | None = None) -> None:
        self.state.with_fields(lambda fields: FieldDialog(self, self.state, fields, old).open())

    def edit_view(self) -> None:
        if shown := self.state.shown:
            self.state.with_fields(lambda fields: ViewDialog(self, self.state, shown, fields).open())

    def export(self, kind: str) -> None:
        def save(file: Path) -> None:
            if shown := self.state.shown:
                work, tell = partial(exporting.export, shown.result, file), self.message.emit
                background(
                    self, work, lambda _: tell(f"Exported to {file}"), lambda error: tell(explain(error))
                )

        save_as(self, "Export the view", Path.home() / f"{self.title}.{kind}", save)

    def _make_tools(self) -> QWidget:
        self.filter = icon_button("filter-variant", "Filter and sort", self.edit_view)
        self.fields = icon_button("view-column-outline", "Fields", self._fields_menu)
        self.more = icon_button("dots-horizontal", "Views, export and more", self._table_menu)
        layout = row(
            self.views, None, self.filter, self.fields, self.more, button("Add row", self.add_row), spacing=4
        )
        layout.setContentsMargins(16, 8, 12, 6)
        tools = QWidget()
        tools.setLayout(layout)
        tools.setEnabled(False)
        return tools

    def _make_strip(self) -> QWidget:
        self._waiting, self._bar = label(), Bar("Filling")
        self._fill, self._stop = button("Fill", self.state.fill, "primary"), button("Stop", self.state.stop)
        layout = row(self._waiting, self._bar, self._fill, self._stop, spacing=12)
        layout.setStretch(0, 1)
        layout.setContentsMargins(16, 6, 12, 6)
        self.strip = QFrame()
        self.strip.setProperty("role", "strip")
        self.strip.setLayout(layout)
        self.strip.hide()
        return self.strip

    def _connect(self) -> None:
        state = self.state
        state.changed.connect(self._show)
        state.message.connect(self.message)
        state.progressed.connect(self._show_filling)
        self.grid.column_menu_asked.connect(self._column_menu)
        self.board.row_asked.connect(self.add_row)
        for each in (self.grid, self.cards, self.board):
            each.note_chosen.connect(self.note_chosen)
            each.row_menu_asked.connect(partial(menus.row_menu, self))
        for text, keys, act in (
            ("Table: undo", ["Ctrl+Z"], state.undo),
            ("Table: redo", ["Ctrl+Shift+Z", "Ctrl+Y"], state.redo),
            ("Table: add a row…", ["Ctrl+Shift+N"], self.add_row),
            ("Table: add a field…", [], self.edit_field),
            ("Table: filter and sort…", [], self.edit_view),
        ):
            action = QAction(text, self, shortcutContext=Qt.ShortcutContext.WidgetWithChildrenShortcut)
            action.setShortcuts([QKeySequence(each) for each in keys])
            action.triggered.connect(lambda _checked=False, act=act: act())
            self.addAction(action)
        changed = on_ui(self, lambda _paths: state.refresh() if self.isVisible() else None)
        self._unsubscribe = state.workspace.vault.subscribe(changed)

    def _below(self, widget: QWidget) -> QPoint:
        return widget.mapToGlobal(widget.rect().bottomLeft())

    def _column_menu(self, chosen: Column, at: QPoint) -> None:
        if shown := self.state.shown:
            menus.column_menu(self, shown, chosen, at)

    def _fields_menu(self) -> None:
        if shown := self.state.shown:
            self.state.with_fields(partial(menus.fields_menu, self, shown, self._below(self.fields)))

    def _table_menu(self) -> None:
        if shown := self.state.shown:
            menus.table_menu(self, shown, self._below(self.more))

    def _row_added(self, path: str) -> None:
        self._added = path
        self.state.refresh()

    def _show(self) -> None:
        shown = self.state.shown
        self._tools.setEnabled(bool(shown))
        self._show_filling(None)
        if shown is None:
            self.count.setText("")
            self._turn_to(self._say("alert-circle-outline", "This table cannot be shown", self.state.fault))
            return
        result = shown.result
        self._show_views(shown)
        rows = counted(len(result.rows), "row")
        self.count.setText(f"{rows} of {result.matched:,}" if result.matched > len(result.rows) else rows)
        self.problems.setText(counted(len(result.errors), "problem"))
        self.problems.setVisible(bool(result.errors))
        self.filter.setIcon(
            icon("filter-variant", "accent" if split_filters(result.view.filters)[1] else "muted")
        )
        body = self._body(shown)
        self._turn_to(body)
        added, self._added = self._added, ""
        if added and not (isinstance(body, Grid | Cards | Board) and body.go_to(added)):
            self.message.emit(f"{added} was made, but this view's filters leave it out.")

    def _body(self, shown: Shown) -> QWidget:
        result = shown.result
        if result.view.type == "board" and result.view.group_by:
            self.board.show_groups(shown)
            return self.board
        if result.view.type == "board":
            choose = button("Choose a field…", self.edit_view, "primary")
            return self._say(
                "view-column-outline", "A board needs groups", "Group the rows by a field.", choose
            )
        if not result.rows:
            own = (each.message for each in result.errors if each.path == shown.table.source.path)
            hint = next(own, "Add a row, or loosen the view's filters. Add fields with the button above.")
            return self._say("table", "No rows", hint)
        if result.view.type == "cards":
            self.cards.show_rows(result.rows, result.columns)
            return self.cards
        self.grid.show_result(result)
        return self.grid

    def _say(self, picture: str, title: str, text: str, *more: QWidget) -> QWidget:
        old, self._notice = self._notice, empty_page(picture, title, text, *more)
        self._notice.setContentsMargins(40, 0, 40, 0)
        self._stack.addWidget(self._notice)
        discard(old)
        return self._notice

    def _turn_to(self, body: QWidget) -> None:
        focused = self.hasFocus() or self._stack.isAncestorOf(self.window().focusWidget() or self)
        if body is not self._stack.currentWidget():
            self._stack.setCurrentWidget(body)
            self.setFocusProxy(body)
            if focused:
                body.setFocus()

    def _show_views(self, shown: Shown) -> None:
        names = [each.name for each in shown.base.views]
        self.views.blockSignals(True)
        if names != [self.views.tabData(number) for number in range(self.views.count())]:
            while self.views.count():
                self.views.removeTab(0)
            for name in names:
                self.views.setTabData(self.views.addTab(literal(name)), name)
        self.views.setCurrentIndex(names.index(shown.result.view.name))
        self.views.blockSignals(False)

    def _show_filling(self, progress: Progress | None) -> None:
        filling, left = bool(self.state.filling), self.state.shown.unfilled if self.state.shown else 0
        if progress or not filling:
            self._bar.show_progress(progress)
        cells = counted(left, "AI cell")
        self._waiting.setText(f"Filling. {cells} to go." if filling else f"{cells} missing or stale.")
        self._fill.setVisible(not filling)
        self._stop.setVisible(filling)
        self.strip.setVisible(filling or bool(left))

    def _show_problems(self) -> None:
        errors = self.state.shown.result.errors if self.state.shown else []
        lines = [
            f"{', '.join(filter(None, (path, field)))}: {text}"
            for path, field, text in errors[:MOST_PROBLEMS]
        ]
        more = f"\n\nAnd {len(errors) - len(lines):,} more." * (len(errors) > len(lines))
        message_box(self, "The rest of the table is not affected.", "\n\n".join(lines) + more).open()
