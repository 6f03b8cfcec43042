"""An agent's question as a query over the rows that a view shows. Code does the matching and the sums.

People's words are looser than filters: case and accents do not count, part of a linked note's name will do,
and a date may be a month or "last week".
"""

import calendar
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from notewright.errors import BadInput, Question, unknown
from notewright.expressions.dates import Date
from notewright.expressions.files import File, Link, split_link, tag_key
from notewright.expressions.values import ORDER, decimals, is_empty
from notewright.tables.base import Sort
from notewright.tables.conditions import OPERATORS, OPPOSITES, Condition
from notewright.tables.fields import YES_NO, number_of
from notewright.tables.ordering import folded, identity, sort_key
from notewright.tables.result import Column, Failed, Row, cell_json, cell_text, row_json
from notewright.tables.table import Table
from notewright.vault.dates import recent_readings

TOTALS = ("count", "sum", "average", "min", "max")

_SPELLINGS = {"=": "is", "==": "is", "!=": "is not", "before": "<", "after": ">"}
_OF_FILE = {"has tag": "file.tags", "in folder": "file.folder", "links to": "file.links"}
_TEXT: dict[str, Callable[[str, str], bool]] = {
    "is": str.__eq__,
    "contains": str.__contains__,
    "starts with": str.startswith,
    "ends with": str.endswith,
    "has tag": lambda text, wanted: (tag_key(text) + "/").startswith(tag_key(wanted) + "/"),
    "in folder": lambda text, wanted: (text + "/").startswith(wanted.strip("/") + "/"),
}


@dataclass(frozen=True)
class Query:
    # All must hold.
    where: Sequence[Condition] = ()
    # One of TOTALS, and the field that it is of. `count` needs none.
    total: str = "count"
    of: str = ""
    # A row with a list counts in the group of each item.
    group_by: str = ""
    # Which cells the rows are given with. By default, the view's.
    fields: Sequence[str] = ()
    sort: Sort | None = None
    # How many rows are listed. The count, the total and the groups are of all that match.
    limit: int | None = None


def ask(table: Table, query: Query, today: date) -> dict[str, Any]:
    """{count, total, groups, rows, remarks} as JSON data. The remarks say what was assumed or left out."""
    if query.total not in TOTALS:
        raise BadInput(unknown("total", query.total, TOTALS))
    if query.total != "count" and not query.of:
        raise Question(f"The {query.total} of which field?", (), "of")
    where = [_understood(table, each) for each in query.where]
    shown = [table.field(name) for name in query.fields] or list(table.view.order)
    named = (query.of, query.group_by, query.sort.field if query.sort else "")
    of, group_by, sort_by = (name and table.field(name) for name in named)
    used = list(dict.fromkeys(filter(None, [*(each.field for each in where), of, group_by, sort_by])))
    result = table.result(fields=list(dict.fromkeys(shown + used)))
    columns = {column.id: column for column in result.columns}
    remarks = [each.message for each in result.errors if each.path == table.source.path]
    if (
        unsure := {each.path for each in result.errors}
        - {row.path for row in result.rows}
        - {table.source.path}
    ):
        remarks.append(f"{_count(len(unsure), 'note')} could not be checked against the view's filters.")
    if result.matched > len(result.rows):
        remarks.append(f"The view shows only {len(result.rows)} of {result.matched} rows.")
    rows = result.rows
    for name in used:
        if waiting := sum(row.ai.get(name) in ("missing", "stale") for row in rows):
            remarks.append(f"{name} is missing or stale in {_count(waiting, 'row')}.")
    with decimals():
        for name, operator, value in where:
            items = [item for row in result.rows for item in _items(row.cells[name])]
            test = _test(columns[name], OPPOSITES.get(operator, operator), value, items, today, remarks)
            rows = _sound(rows, name, remarks)
            rows = [row for row in rows if test(row.cells[name]) != (operator in OPPOSITES)]
        counted = _sound(rows, of, remarks) if of else rows
        total = _total(query.total, columns.get(of), counted, remarks)
        groups = [
            {"value": cell_json(value), "count": len(members)}
            | {"total": cell_json(_total(query.total, columns.get(of), members, []))}
            for value, members in (_groups(rows, group_by) if group_by else [])
        ]
    if query.sort:
        descending = query.sort.descending
        rows = sorted(rows, key=lambda row: sort_key(row.cells[sort_by], descending))
    listed = rows if query.limit is None else rows[: max(query.limit, 0)]
    return {
        "count": len(rows),
        "total": cell_json(total),
        "groups": groups,
        "rows": [row_json(row._replace(cells={name: row.cells[name] for name in shown})) for row in listed],
        "remarks": list(dict.fromkeys(remarks)),
    }


def _understood(table: Table, condition: Condition) -> Condition:
    operator = condition.operator.strip().lower().replace("_", " ")
    operator = _SPELLINGS.get(operator, operator)
    if operator not in OPERATORS:
        raise BadInput(unknown("operator", operator, OPERATORS))
    name = _OF_FILE.get(OPPOSITES.get(operator, operator)) or table.field(condition.field)
    if condition.value in (None, "") and operator in ("is", "is not"):
        operator += " empty"
    return Condition(name, operator, condition.value)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _items(cell: Any) -> list[Any]:
    return [item for item in (cell if isinstance(cell, list) else [cell]) if not is_empty(item)]


def _sound(rows: list[Row], name: str, remarks: list[str]) -> list[Row]:
    if failed := [row.cells[name] for row in rows if isinstance(row.cells[name], Failed)]:
        remarks.append(f"Left out {_count(len(failed), 'row')} where {name} failed. {failed[0].cause}")
    return [row for row in rows if not isinstance(row.cells[name], Failed)]


def _test(
    column: Column, operator: str, value: Any, items: list[Any], today: date, remarks: list[str]
) -> Callable[[Any], bool]:
    """A test of a cell. `items` are all the values that the column has."""
    if operator == "is empty":
        return is_empty
    if value is None or isinstance(value, list | dict):
        raise BadInput(f"The condition on {column.label} needs one value.")
    word = str(value).strip()
    if column.type == "checkbox":
        if operator not in ("is", "contains") or word.lower() not in YES_NO:
            raise BadInput(f"{column.label} is a checkbox. Ask whether it is true or false.")
        return lambda cell: (cell is True) == YES_NO[word.lower()]
    test: Callable[[Any], bool]
    if column.type == "date" and operator in ("is", "contains", *ORDER):
        test = _in_period(column, operator, word, today, remarks)
    elif column.type == "number" and operator in ("is", *ORDER):
        number, compare = number_of(word, column.label), ORDER.get(operator, Decimal.__eq__)
        return lambda cell: any(type(item) is Decimal and compare(item, number) for item in _items(cell))
    elif operator in ORDER:
        key = sort_key(word)
        return lambda cell: any(ORDER[operator](sort_key(cell_text(item)), key) for item in _items(cell))
    else:
        test = _by_words(column, "is" if operator == "links to" else operator, word, items, remarks)
    return lambda cell: any(map(test, _items(cell)))


def _in_period(
    column: Column, operator: str, word: str, today: date, remarks: list[str]
) -> Callable[[Any], bool]:
    first, last = _period(word, today, column.label)
    if word != first.isoformat():
        remarks.append(f"“{word}” is taken as {first}" + (f" to {last}." if last != first else "."))

    def test(item: Any) -> bool:
        if not isinstance(item, Date):
            return False
        day = item.at.date()
        if operator in ORDER:
            return bool(ORDER[operator](day, first if operator in ("<", ">=") else last))
        return first <= day <= last

    return test


def _period(word: str, today: date, label: str) -> tuple[date, date]:
    with suppress(ValueError):
        if found := re.fullmatch(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ].*)?)?)?", word):
            year, month, day = (int(each or 0) for each in found.groups())
            end = date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
            return date(year, month or 1, day or 1), end
    # 03/04 has two readings, and neither is the likelier.
    periods = recent_readings(word.lower(), today)
    if not periods or (len(periods) > 1 and re.fullmatch(r"[\d\W]+", word)):
        raise Question(f"Which {label} do you mean by “{word}”? Give a day such as {today}.", (), "where")
    return periods[0]


def _names(item: Any) -> set[str]:
    if isinstance(item, Link):
        return {
            folded(each) for each in (item.name, item.target, Link(item.target).name, item.path or "") if each
        }
    return {folded(cell_text(item)).strip()}


def _by_words(
    column: Column, operator: str, word: str, items: list[Any], remarks: list[str]
) -> Callable[[Any], bool]:
    wanted = folded(split_link(word)[0] if word.endswith("]]") else word)
    if column.id in ("tags", "file.tags"):
        wanted = wanted.lstrip("#")
    # Links to one note may differ in their labels, and any of those will do.
    spelt: dict[Hashable, set[str]] = {}
    distinct = {}
    for item in (item for item in items if not isinstance(item, Failed)):
        distinct[identity(item)] = Link(item.target) if isinstance(item, Link) else item
        spelt.setdefault(identity(item), set()).update(_names(item))
    fits = {key for key, names in spelt.items() if any(_TEXT[operator](name, wanted) for name in names)}
    if not fits and operator == "is" and (column.type == "relation" or column.id == "file.name"):
        part = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
        fits = {key for key, item in distinct.items() if part.search(folded(cell_text(item)))}
        names = sorted(cell_text(distinct[key]) for key in fits)
        if len(names) > 1:
            message = f"Which {column.label} do you mean by “{word}”: {', '.join(names[:6])}?"
            raise Question(message, tuple(names[:6]), "where")
        remarks += [f"“{word}” is taken as {name}." for name in names]
    if not fits and distinct:
        known = sorted({cell_text(item)[:40] for item in distinct.values()})
        examples = ", ".join(known[:12]) + ", …" * (len(known) > 12)
        remarks.append(f"No row's {column.label} matches “{word}”. It has: {examples}.")
    return lambda item: identity(item) in fits


def _total(total: str, column: Column | None, rows: list[Row], remarks: list[str]) -> Any:
    if total == "count" or column is None:
        return Decimal(len(rows))
    sort = Date if column.type == "date" and total in ("min", "max") else Decimal
    items = [item for row in rows for item in _items(row.cells[column.id]) if not isinstance(item, Failed)]
    values: list[Any] = [item for item in items if type(item) is sort]
    if column.type not in ("number", "list") and sort is Decimal and column.source and not values:
        raise BadInput(f"{column.label} holds no numbers, so it has no {total}. Choose another field.")
    if others := len(items) - len(values):
        remarks.append(f"Left out {_count(others, 'value')} of {column.label} of another type.")
    if total in ("min", "max"):
        return (min if total == "min" else max)(values, default=None)
    try:
        added = sum(values, Decimal(0))
    except ArithmeticError:
        return Failed("The result is out of range.")
    return added if total == "sum" else added / len(values) if values else None


def _groups(rows: list[Row], name: str) -> list[tuple[Any, list[Row]]]:
    found: dict[Hashable, tuple[Any, list[Row]]] = {}
    for row in rows:
        for key, item in {identity(item): item for item in _items(row.cells[name]) or [None]}.items():
            found.setdefault(key, (item.link() if isinstance(item, File) else item, []))[1].append(row)
    return sorted(found.values(), key=lambda group: sort_key(group[0]))
