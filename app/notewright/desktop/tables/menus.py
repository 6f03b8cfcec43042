"""The menus of a table's page."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.tables.state import Shown
from notewright.desktop.widgets import literal
from notewright.tables.base import VIEW_TYPES, Sort, field_of
from notewright.tables.design import Design
from notewright.tables.result import Column

if TYPE_CHECKING:
    from notewright.desktop.tables.page import TablePage

_SUMMARIES = {
    "number": ("Sum", "Average", "Median", "Min", "Max", "Range", "Stddev"),
    "date": ("Earliest", "Latest", "Range"),
    "checkbox": ("Checked", "Unchecked"),
}


def _menu(page: "TablePage") -> QMenu:
    menu = QMenu(page)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def _add(menu: QMenu, text: str, act: Callable[[], object], checked: bool | None = None) -> None:
    action = menu.addAction(literal(text))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: act())


def row_menu(page: "TablePage", path: str, at: QPoint) -> None:
    menu = _menu(page)
    for text, signal in (
        ("Open the note", page.note_chosen),
        ("Rename the note…", page.rename_asked),
        ("Move the note to trash…", page.trash_asked),
    ):
        _add(menu, text, partial(signal.emit, path))
    menu.popup(at)


def column_menu(page: "TablePage", shown: Shown, column: Column, at: QPoint) -> None:
    menu, view, name = _menu(page), shown.result.view, column.id

    def offer(
        within: QMenu, text: str, change: Callable[[Design], object], checked: bool | None = None
    ) -> None:
        _add(within, text, partial(page.state.design, change), checked)

    def relabel(text: str) -> None:
        page.state.redesign(lambda design: design.set_label(name, text))

    offer(menu, "Sort ascending", lambda design: design.set_sort([Sort(name)]))
    offer(menu, "Sort descending", lambda design: design.set_sort([Sort(name, True)]))
    grouped = bool(view.group_by and field_of(view.group_by.field) == field_of(name))
    offer(menu, "Group by this", lambda design: design.set_group(None if grouped else Sort(name)), grouped)
    totals = menu.addMenu("Summarise")
    for each in (None, *_SUMMARIES.get(column.type, ()), "Filled", "Empty", "Unique", *shown.base.summaries):
        change = partial(Design.set_summary, name=name, summary=each)
        offer(totals, each or "Nothing", change, view.summaries.get(name) == each)
    menu.addSeparator()
    about = "The notes keep their property's name."
    _add(
        menu,
        "Rename the column…",
        lambda: NameDialog(page, "Rename column", about, column.label, relabel).open(),
    )
    if field_of(name).group != "file":
        _add(menu, "Edit the field…", partial(page.edit_field, column))
    if view.order[1:]:
        offer(menu, "Hide the column", lambda design: design.set_order([x for x in view.order if x != name]))
    if field_of(name).group in ("formula", "ai"):
        offer(menu, "Delete the field", lambda design: design.remove_field(name))
    menu.popup(at)


def fields_menu(page: "TablePage", shown: Shown, at: QPoint, fields: list[Column]) -> None:
    menu, order = _menu(page), shown.result.view.order
    _add(menu, "Add a field…", page.edit_field)
    menu.addSeparator()
    for each in fields:
        wanted = [name for name in order if name != each.id] if each.id in order else [*order, each.id]
        _add(
            menu,
            each.label,
            partial(page.state.design, partial(Design.set_order, names=wanted)),
            each.id in order,
        )
    menu.popup(at)


def table_menu(page: "TablePage", shown: Shown, at: QPoint) -> None:
    menu, state, view = _menu(page), page.state, shown.result.view

    def name_view(title: str, old: str, change: Callable[[Design, str], object]) -> None:
        def work(name: str) -> str:
            state.redesign(lambda design: change(design, name))
            return name

        dialog = NameDialog(page, title, "Each view has its own columns, filters and sorts.", old, work)
        dialog.succeeded.connect(lambda name: state.reopen(view=name))
        dialog.open()

    def show_as(design: Design, kind: str) -> None:
        design.set_type(kind)
        selects = [each.id for each in shown.result.columns if each.type in ("select", "checkbox")]
        if kind == "board" and selects and not view.group_by:
            design.set_group(Sort(selects[0]))

    for kind in VIEW_TYPES:
        change = partial(show_as, kind=kind)
        _add(
            menu,
            f"Show as {'' if kind == 'cards' else 'a '}{kind}",
            partial(state.design, change),
            kind == view.type,
        )
    menu.addSeparator()
    _add(menu, "New view…", partial(name_view, "New view", "", Design.add_view))
    _add(menu, "Rename this view…", partial(name_view, "Rename view", view.name, Design.rename_view))
    if shown.base.views[1:]:
        _add(menu, "Delete this view", partial(state.design, Design.remove_view))
    menu.addSeparator()
    allowed = shown.base.agent_writes
    allow = partial(Design.allow_agent_writes, allowed=not allowed)
    _add(menu, "Agents may change rows, with your yes", partial(state.design, allow), allowed)
    _add(menu, "Export as CSV…", partial(page.export, "csv"))
    _add(menu, "Export as XLSX…", partial(page.export, "xlsx"))
    menu.addSeparator()
    _add(menu, "Undo\tCtrl+Z", state.undo)
    _add(menu, "Redo\tCtrl+Shift+Z", state.redo)
    menu.popup(at)
