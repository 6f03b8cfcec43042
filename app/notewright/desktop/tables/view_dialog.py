"""A view's filters, sorts, group and limit, without YAML."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from notewright.desktop.dialogs import Work, WorkDialog
from notewright.desktop.forms import line_field, number_field
from notewright.desktop.tables.painting import picture_of
from notewright.desktop.tables.state import Shown, TableState
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Choice, button, column, discard, icon_button, label, row
from notewright.errors import BadInput
from notewright.expressions.values import to_data
from notewright.tables.base import Sort, field_of
from notewright.tables.conditions import Changing, Condition, conditions_of
from notewright.tables.design import Design
from notewright.tables.fields import YES_NO, number_of
from notewright.tables.result import Column
from notewright.vault.dates import parse_date

_EMPTY = ("is empty", "is not empty")
_ORDERED = ("is", "is not", ">", ">=", "<", "<=", *_EMPTY)
_WORDED = ("is", "is not", "contains", "does not contain", "starts with", "ends with", *_EMPTY)
_LISTED = ("contains", "does not contain", *_EMPTY)
_OF_FILE = ("has tag", "does not have tag", "in folder", "not in folder", "links to", "does not link to")
_OPERATORS = {"number": _ORDERED, "date": _ORDERED, "checkbox": ("is", "is not"), "list": _LISTED}
_OPERATORS |= {"relation": _LISTED, "select": ("is", "is not", *_EMPTY)}
_HINTS = {"date": "2026-03-02, or today", "checkbox": "yes or no", "relation": "A note, or this"}
_FILE = Column("file", "The note", "text", computed=True)


def _field_choice(name: str, fields: list[Column], chosen: str, nothing: str = "") -> Choice:
    choice = Choice(name)
    if nothing:
        choice.addItem(nothing, "")
    for each in fields:
        choice.addItem(icon(picture_of(each)), each.label, each.id)
    same = next((each.id for each in fields if field_of(each.id) == field_of(chosen)), chosen)
    if same and choice.findData(same) < 0:
        choice.addItem(same, same)
    choice.choose(same)
    choice.setMinimumWidth(150)
    return choice


def _direction(descending: bool) -> Choice:
    choice = Choice("Direction")
    choice.addItems(["Ascending", "Descending"])
    choice.setCurrentIndex(descending)
    choice.setMinimumWidth(130)
    return choice


class Line(QWidget):
    """One filter or sort. `read` gives it as it stands now."""

    def __init__(self, read: Callable[[], Any], *parts: QWidget) -> None:
        super().__init__()
        self.read, self.parts = read, parts
        self.setLayout(row(*parts, icon_button("close", "Remove", partial(discard, self)), spacing=6))


def _condition_line(fields: list[Column], given: Condition | None, today: date) -> Line:
    field = _field_choice("Field", [*fields, _FILE], given.field if given else "")
    operator, value = Choice("Condition"), line_field("Value", "", "")
    operator.setMinimumWidth(150)

    def column_now() -> Column:
        name = field.currentData()
        return next((each for each in (*fields, _FILE) if each.id == name), Column(name, name, "text"))

    def arrange() -> None:
        chosen = column_now()
        operator.clear()
        operator.addItems(_OF_FILE if chosen is _FILE else _OPERATORS.get(chosen.type, _WORDED))
        value.setPlaceholderText(", ".join(chosen.choices[:4]) or _HINTS.get(chosen.type, ""))

    def entered() -> tuple[str, str, str]:
        return field.currentData(), operator.currentText(), value.text()

    def read() -> Condition:
        if given and entered() == untouched:
            return given
        name, how, text = entered()
        return Condition(name, how, None if how in _EMPTY else _value(column_now(), how, text.strip(), today))

    arrange()
    field.currentIndexChanged.connect(arrange)
    operator.currentTextChanged.connect(lambda how: value.setEnabled(how not in _EMPTY))
    if given:
        operator.addItems([given.operator] if operator.findText(given.operator) < 0 else [])
        operator.setCurrentText(given.operator)
        held = given.value.source.removesuffix("()") if isinstance(given.value, Changing) else given.value
        value.setText("" if held is None else str(held).lower() if isinstance(held, bool) else str(held))
    untouched = entered()
    return Line(read, field, operator, value)


def _value(field: Column, operator: str, text: str, today: date) -> Any:
    if field.type == "number":
        return to_data(number_of(text, field.label))
    if field.type == "checkbox":
        if text.lower() not in YES_NO:
            raise BadInput(f"{field.label} is a checkbox. Write yes or no.")
        return YES_NO[text.lower()]
    if field.type == "date":
        if (
            day := Changing(f"{text.lower()}()")
            if text.lower() in ("today", "now")
            else parse_date(text, today)
        ):
            return day
        raise BadInput(f"“{text}” is not a day. Write one as 2026-03-02.")
    if field.type == "relation" or "link" in operator:
        return Changing("this") if text == "this" else text if text.startswith("[[") else f"[[{text}]]"
    return text


def _written_line(part: Any) -> Line:
    """What the controls cannot show stays as it is written."""
    if not isinstance(part, str):
        return Line(
            lambda: part, label("A group of filters, which only the base's text can change.", "muted")
        )
    text: QLineEdit = line_field("Expression", part, "")
    return Line(lambda: part if text.text() == " ".join(part.split("\n")) else text.text(), text)


class ViewDialog(WorkDialog):
    def __init__(self, parent: QWidget, state: TableState, shown: Shown, fields: list[Column]) -> None:
        view = shown.result.view
        word, parts = conditions_of(view.filters)
        self._state, self._fields, self._view = state, fields, view
        self.word = Choice("Rows must match")
        for words, key in (("all of these", "and"), ("any of these", "or"), ("none of these", "not")):
            self.word.addItem(words, key)
        self.word.choose(word)
        self.word.setMinimumWidth(140)
        self.filters, self.sorts = column(spacing=6), column(spacing=6)
        self.group = _field_choice(
            "Group by", fields, view.group_by.field if view.group_by else "", "Nothing"
        )
        self._group_direction = _direction(bool(view.group_by and view.group_by.descending))
        self.limit = number_field("Limit", 0, view.limit or 0, " rows")
        self.limit.setSpecialValueText("All rows")
        headings = [label(text, "heading") for text in ("Show rows that match", "Sort", "Group by", "Limit")]
        for each in headings:
            each.setWordWrap(False)
        super().__init__(
            *(parent, f"Filter and sort: {view.name}", "Apply", self._work),
            *(
                row(headings[0], self.word, None),
                self.filters,
                row(button("Add a filter", self.add_filter), None),
            ),
            *(headings[1], self.sorts, row(button("Add a sort", self.add_sort), None)),
            row(headings[2], self.group, self._group_direction, None, headings[3], self.limit),
            None,
        )
        self.setMinimumWidth(620)
        for part in parts:
            self.add_filter(part)
        for sort in view.sort:
            self.add_sort(sort)

    def add_filter(self, part: Any = None) -> Line:
        today, plain = self._state.workspace.clock().date(), part is None or isinstance(part, Condition)
        return self._add(
            self.filters, _condition_line(self._fields, part, today) if plain else _written_line(part)
        )

    def add_sort(self, sort: Sort | None = None) -> Line:
        field = _field_choice("Sort by", self._fields, sort.field if sort else "")
        direction = _direction(bool(sort and sort.descending))
        line = Line(lambda: Sort(field.currentData(), bool(direction.currentIndex())), field, direction)
        return self._add(self.sorts, line)

    def _add(self, layout: QLayout, line: Line) -> Line:
        layout.addWidget(line)
        line.show()
        line.parts[0].setFocus()
        self.adjustSize()
        return line

    def _work(self) -> Work:
        def read(layout: QLayout) -> list[Any]:
            items = (layout.itemAt(number) for number in range(layout.count()))
            lines = (item.widget() for item in items if item)
            return [line.read() for line in lines if isinstance(line, Line) and not line.isHidden()]

        filters, sorts, word = read(self.filters), read(self.sorts), self.word.currentData()
        by, limit, view = self.group.currentData(), self.limit.value() or None, self._view
        group = Sort(by, bool(self._group_direction.currentIndex())) if by else None

        def change(design: Design) -> None:
            # What the person left alone keeps its spelling.
            design.set_filters(filters, word)
            if tuple(sorts) != view.sort:
                design.set_sort(sorts)
            if group != view.group_by:
                design.set_group(group)
            if limit != view.limit:
                design.set_limit(limit)

        return partial(self._state.redesign, change)
