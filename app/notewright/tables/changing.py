"""An agent's change to a table, from loose words to an edit and its receipt."""

from collections.abc import Mapping
from typing import Any

from notewright.errors import BadInput, Question
from notewright.expressions.dates import Date
from notewright.expressions.files import Link, split_link
from notewright.gate.capability import Caller
from notewright.strings import fold
from notewright.tables import periods, telling
from notewright.tables.asking import items_of
from notewright.tables.edits import Edit
from notewright.tables.fields import items_given
from notewright.tables.notes import DATE
from notewright.tables.result import Failed, cell_text
from notewright.tables.table import Table
from notewright.vault.files import title_of
from notewright.vault.naming import none_fits, unquoted, which
from notewright.vault.words import words_of

Worked = tuple[Edit, dict[str, Any]]


def add_row(table: Table, caller: Caller, title: str, cells: Mapping[str, Any]) -> Worked:
    given = {table.field(name): value for name, value in cells.items()}
    title = title.strip() or str(given.get("file.name") or "").strip()
    given.pop("file.name", None)
    if not title:
        raise Question("What should the new row be called?", (), "title")
    values = {name: _meant(table, caller, name, value) for name, value in given.items()}
    edit = table.row_edit(title, values, agent=True)
    labels = {column.id: column.label for column in table.result(fields=list(values)).columns}
    shown = [{"field": labels[name], "value": telling.text(value)} for name, value in values.items()]
    return edit, _named(table, edit) | {"cells": shown}


def set_cell(table: Table, caller: Caller, row: str, field: str, value: Any, mode: str) -> Worked:
    """The modes "add" and "remove" change one item of a list, and keep the others."""
    name = table.field(field)
    result = table.result(fields=[name])
    cells, [column] = {each.path: each.cells[name] for each in result.rows}, result.columns
    path = _row(list(cells), row, caller)
    value = _meant(table, caller, name, value)
    if mode == "remove" or (mode == "add" and column.multiple):
        if isinstance(cells[path], Failed):
            raise BadInput(f"{path} was not changed. {cells[path].cause}")
        held = items_of(cells[path])
        # An item may itself have a comma in it.
        is_one = isinstance(value, str) and _key(value) in map(_key, held)
        given = [value] if is_one else items_given(column, value)
        kept = [each for each in held if _key(each) not in map(_key, given)]
        fresh = [each for each in given if _key(each) not in map(_key, held)]
        value = kept if mode == "remove" else held + fresh
    edit = table.cell_edit(path, name, value, agent=True)
    was, now = telling.text(cells[path]), telling.text(value)
    if edit.after == edit.before:
        raise BadInput(f"The {column.label} of {title_of(path)} is already {was or 'empty'}.")
    return edit, _named(table, edit) | {"field": column.label, "was": was, "value": now}


def _named(table: Table, edit: Edit) -> dict[str, Any]:
    return {
        "table": telling.title_of_table(table.source.path),
        "path": edit.path,
        "title": title_of(edit.path),
    }


def _key(item: Any) -> str:
    name = Link(item.target).name if isinstance(item, Link) else cell_text(item)
    return fold(split_link(name)[0] if name.endswith("]]") else name).lstrip("#")


def _holding(words: str, names: Mapping[str, str]) -> list[str]:
    """The keys of the names that are these words, or else of those that hold them all."""
    said = words_of(words)
    same = [key for key, name in names.items() if words_of(name) == said]
    return (same or [key for key, name in names.items() if {*said} <= {*words_of(name)}]) if said else []


def _row(paths: list[str], words: str, caller: Caller) -> str:
    words = unquoted(split_link(words)[0] if words.endswith("]]") else words)
    if exact := next((path for path in paths if words in (path, path.removesuffix(".md"))), None):
        return exact
    fitting = _holding(words, {path: title_of(path) for path in paths})
    if not fitting:
        raise none_fits("row", words, None, "row")
    sure = words_of(title_of(fitting[0])) == words_of(words)
    if fitting[1:] or not (sure or caller.may_guess(fitting[0])):
        raise which("row", words, [title_of(path) for path in fitting], fitting, "row")
    return fitting[0]


def _meant(table: Table, caller: Caller, name: str, value: Any) -> Any:
    """Words for a day become its date, and part of a name that the relation links to becomes that name."""
    if not isinstance(value, str) or not value.strip():
        return value
    result = table.result(fields=[name])
    [column], items = result.columns, [item for row in result.rows for item in items_of(row.cells[name])]
    if column.type == "date" and not DATE.fullmatch(value.strip()):
        days = [item.at.date() for item in items if isinstance(item, Date)]
        first, last = periods.likeliest(value, caller.now.date(), days, column.label, "value")
        if first != last:
            raise Question(f"Which day do you mean by “{value}”?", (), "value")
        return first.isoformat()
    if column.type == "relation" and "[[" not in value:
        links = {item.target: Link(item.target).name for item in items if isinstance(item, Link)}
        fitting = _holding(value, links)
        if len({links[each] for each in fitting}) > 1:
            raise which(column.label, value, fitting, fitting, "value")
        if fitting and (links[fitting[0]] == value or caller.may_guess(fitting[0])):
            return fitting[0]
    return value
