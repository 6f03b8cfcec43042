"""An agent's question as a query over the rows that a view shows. Code does the matching and the sums.

People's words are looser than filters: case and accents do not count, part of a linked note's name will do,
and a date may be a month or "last week".
"""

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from notewright.errors import BadInput, Question, unknown
from notewright.expressions.dates import Date
from notewright.expressions.files import File, Link, split_link, tag_key
from notewright.expressions.values import ORDER, decimals, is_empty
from notewright.strings import counted, fold
from notewright.tables import periods, telling
from notewright.tables.base import Sort, field_of
from notewright.tables.conditions import OPERATORS, OPPOSITES, Condition
from notewright.tables.fields import YES_NO, number_of
from notewright.tables.ordering import identity, sort_key
from notewright.tables.result import Column, Failed, Result, Row, cell_json, cell_text, row_json
from notewright.tables.table import Table
from notewright.tables.telling import title_of_table

TOTALS = ("count", "sum", "average", "min", "max")
MOST_LISTED = 50

# The table whose rows a relation links to, by the relation's id.
Related = Callable[[str], Table | None]
Test = Callable[[Any], bool]

_SPELLINGS = {"=": "is", "==": "is", "!=": "is not", "before": "<", "after": ">", "in": "is"}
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
    """A field may be one of a related table, as in `author.country`."""

    # All must hold. A list of values means any of them.
    where: Sequence[Condition] = ()
    # One of TOTALS, and the field that it is of. `count` needs none.
    total: str = "count"
    of: str = ""
    # A row with a list counts in the group of each item. Dates are grouped `per` one of periods.UNITS.
    group_by: str = ""
    per: str = "month"
    # Which cells the rows are given with. By default, the view's. Those that the query uses are added.
    fields: Sequence[str] = ()
    # With groups, "total" sorts those.
    sort: Sort | None = None
    # How many rows or groups are listed. The count and the totals are of all that match.
    limit: int | None = None


def ask(table: Table, query: Query, today: date, related: Related = lambda field: None) -> dict[str, Any]:
    """The answer as JSON data. `reading` says how the query was taken, and `remarks` what was left out."""
    if query.total not in TOTALS:
        raise BadInput(unknown("total", query.total, TOTALS))
    if query.total != "count" and not query.of:
        raise Question(f"The {query.total} of which field?", (), "of")
    fields = _Fields(table, related)
    where = [_understood(fields, each) for each in query.where]
    shown = [fields.id(name) for name in query.fields] or list(table.view.order)
    by_total = bool(query.group_by and query.sort and query.sort.field in ("total", *TOTALS, query.of))
    named = (query.of, query.group_by, query.sort.field if query.sort and not by_total else "")
    of, group_by, sort_by = (name and fields.id(name) for name in named)
    used = list(dict.fromkeys(filter(None, [*(each.field for each in where), of, group_by, sort_by])))
    shown = list(dict.fromkeys(["file.name", *shown, *used]))
    result = fields.result(shown)
    columns = {column.id: column for column in result.columns}
    rows, remarks, reading = result.rows, _gaps(table, result, used), []
    descending = bool(query.sort and query.sort.descending)
    with decimals():
        for name, operator, value in where:
            items = [item for row in result.rows for item in items_of(row.cells[name])]
            values = value if isinstance(value, list) and value else [value]
            plain = OPPOSITES.get(operator, operator)
            tests = [_test(columns[name], plain, each, items, today, remarks) for each in values]
            reading.append(telling.condition(columns[name], operator, [words for _, words in tests]))
            rows = [
                row
                for row in _sound(rows, name, remarks)
                if any(test(row.cells[name]) for test, _ in tests) != (operator in OPPOSITES)
            ]
        total = _total(query.total, columns.get(of), _sound(rows, of, remarks) if of else rows, remarks)
        groups = [
            (value, len(members), _total(query.total, columns.get(of), members, []))
            for value, members in (_groups(rows, group_by, query.per, remarks) if group_by else [])
        ]
    if by_total:
        groups.sort(key=lambda group: sort_key(group[2], descending))
    elif sort_by:
        choices = table.base.setting(field_of(sort_by)).choices
        rows = sorted(rows, key=lambda row: sort_key(row.cells[sort_by], descending, choices))
    listed = _first([] if group_by else rows, query.limit, sort_by and (lambda row: row.cells[sort_by]))
    all_groups, groups = len(groups), _first(groups, query.limit, by_total and (lambda group: group[2]))
    if len(groups) < all_groups and query.limit is None:
        remarks.append(f"These are the first {len(groups)} of {all_groups} groups.")
    measure = telling.measure(query.total, columns.get(of))
    order = telling.order(measure if by_total else columns.get(sort_by), descending)
    return {
        "table": title_of_table(table.source.path),
        "path": table.source.path,
        "view": table.view.name,
        "reading": telling.reading(table, reading, columns.get(group_by), order),
        "headline": telling.headline(len(rows), len(listed), measure, total if of else len(rows), bool(of)),
        "count": len(rows),
        "total": cell_json(total),
        "measure": measure,
        "grouped_by": columns[group_by].label if group_by else None,
        "groups": [
            {"value": cell_json(value), "text": telling.text(value) or "(empty)", "count": count}
            | {"total": cell_json(figure), "total_text": telling.text(figure)}
            for value, count, figure in groups
        ],
        "columns": shown,
        "labels": [columns[name].label for name in shown],
        "rows": [
            row_json(row._replace(cells={name: row.cells[name] for name in shown}))
            | {"texts": [telling.text(row.cells[name]) for name in shown]}
            for row in listed
        ],
        "remarks": list(dict.fromkeys(remarks)),
    }


class _Fields:
    """A table's own fields, and those of related tables."""

    def __init__(self, table: Table, related: Related) -> None:
        self._table = table
        self._related = related
        self._far: dict[str, tuple[str, Table, str]] = {}

    def id(self, name: str) -> str:
        try:
            return self._table.field(name)
        except BadInput:
            for dot in re.finditer(r"\.", name):
                with suppress(BadInput):
                    relation = self._table.field(name[: dot.start()])
                    if other := self._related(relation):
                        field = other.field(name[dot.end() :])
                        self._far[f"{relation}.{field}"] = relation, other, field
                        return f"{relation}.{field}"
            raise

    def result(self, names: list[str]) -> Result:
        own = dict.fromkeys(self._far[name][0] if name in self._far else name for name in names)
        result = self._table.result(fields=list(own))
        labels = {column.id: column.label for column in result.columns}
        for name, (relation, other, field) in self._far.items():
            theirs = other.result(fields=[field])
            cells = {row.path: row.cells[field] for row in theirs.rows}
            [column] = theirs.columns
            result.columns.append(replace(column, id=name, label=f"{labels[relation]}'s {column.label}"))
            for row in result.rows:
                found = [item for path in linked(row.cells[relation]) for item in items_of(cells.get(path))]
                row.cells[name] = found if found[1:] else next(iter(found), None)
        return result


def linked(cell: Any) -> list[str]:
    """The notes that a cell's links lead to."""
    return [item.path for item in items_of(cell) if isinstance(item, Link | File) and item.path]


def _gaps(table: Table, result: Result, used: list[str]) -> list[str]:
    """What the answer cannot account for."""
    base = table.source.path
    remarks = [each.message for each in result.errors if each.path == base]
    if unsure := {each.path for each in result.errors} - {row.path for row in result.rows} - {base}:
        remarks.append(f"{counted(len(unsure), 'note')} could not be checked against the view's filters.")
    if result.matched > len(result.rows):
        remarks.append(f"The view shows only {len(result.rows)} of {result.matched} rows.")
    for name in used:
        if waiting := sum(row.ai.get(name) in ("missing", "stale") for row in result.rows):
            remarks.append(f"{name} is missing or stale in {counted(waiting, 'row')}.")
    return remarks


def _first(items: list[Any], limit: int | None, key: Any) -> list[Any]:
    """Asked for the one at the top, it gives all that share the place."""
    if limit == 1 and key and items:
        return [item for item in items if key(item) == key(items[0])][:MOST_LISTED]
    return items[: MOST_LISTED if limit is None else max(limit, 0)]


def _understood(fields: _Fields, condition: Condition) -> Condition:
    operator = condition.operator.strip().lower().replace("_", " ")
    operator = _SPELLINGS.get(operator, operator)
    if operator not in OPERATORS:
        raise BadInput(unknown("operator", operator, OPERATORS))
    name = _OF_FILE.get(OPPOSITES.get(operator, operator)) or fields.id(condition.field)
    if condition.value in (None, "") and operator in ("is", "is not"):
        operator += " empty"
    return Condition(name, operator, condition.value)


def items_of(cell: Any) -> list[Any]:
    return [item for item in (cell if isinstance(cell, list) else [cell]) if not is_empty(item)]


def _sound(rows: list[Row], name: str, remarks: list[str]) -> list[Row]:
    if failed := [row.cells[name] for row in rows if isinstance(row.cells[name], Failed)]:
        remarks.append(f"Left out {counted(len(failed), 'row')} where {name} failed. {failed[0].cause}")
    return [row for row in rows if not isinstance(row.cells[name], Failed)]


def _test(
    column: Column, operator: str, value: Any, items: list[Any], today: date, remarks: list[str]
) -> tuple[Test, str]:
    """A test of a cell, and the value as it was taken. `items` are all the values that the column has."""
    if operator == "is empty":
        return is_empty, ""
    if value is None or isinstance(value, list | dict):
        raise BadInput(f"The condition on {column.label} needs a value, or a list of plain values.")
    word = str(value).strip()
    if column.type == "checkbox":
        if operator not in ("is", "contains") or word.lower() not in YES_NO:
            raise BadInput(f"{column.label} is a checkbox. Ask whether it is true or false.")
        checked = YES_NO[word.lower()]
        return (lambda cell: (cell is True) == checked), telling.text(checked)
    test: Test
    if column.type == "date" and operator in ("is", "contains", *ORDER):
        test, word = _in_period(column, operator, word, items, today)
    elif column.type == "number" and operator in ("is", *ORDER):
        number, compare = number_of(word, column.label), ORDER.get(operator, Decimal.__eq__)
        test = lambda item: type(item) is Decimal and compare(item, number)  # noqa: E731
    elif operator in ORDER:
        key = sort_key(word)
        test = lambda item: ORDER[operator](sort_key(cell_text(item)), key)  # noqa: E731
    else:
        test, word = _by_words(column, "is" if operator == "links to" else operator, word, items, remarks)
    return (lambda cell: any(map(test, items_of(cell)))), word


def _in_period(column: Column, operator: str, word: str, items: list[Any], today: date) -> tuple[Test, str]:
    days = [item.at.date() for item in items if isinstance(item, Date)]
    first, last = periods.likeliest(word, today, days, column.label, "where")
    edge = first if operator in ("<", ">=") else last

    def test(item: Any) -> bool:
        if not isinstance(item, Date):
            return False
        day = item.at.date()
        return bool(ORDER[operator](day, edge)) if operator in ORDER else first <= day <= last

    return test, str(edge) if operator in ORDER else periods.in_words(first, last)


def _names(item: Any) -> set[str]:
    if isinstance(item, Link):
        return {
            fold(each) for each in (item.name, item.target, Link(item.target).name, item.path or "") if each
        }
    return {fold(cell_text(item)).strip()}


def _by_words(
    column: Column, operator: str, word: str, items: list[Any], remarks: list[str]
) -> tuple[Test, str]:
    wanted = fold(split_link(word)[0] if word.endswith("]]") else word)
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
        fits = {key for key, item in distinct.items() if part.search(fold(cell_text(item)))}
        names = sorted(cell_text(distinct[key]) for key in fits)
        if len(names) > 1:
            message = f"Which {column.label} do you mean by “{word}”: {', '.join(names[:6])}?"
            raise Question(message, tuple(names[:6]), "where")
        word = next(iter(names), word)
    # A select's choice that no row has just now is no slip.
    if not fits and distinct and word not in column.choices:
        known = sorted({cell_text(item)[:40] for item in distinct.values()})
        examples = ", ".join(known[:12]) + ", …" * (len(known) > 12)
        remarks.append(f"No row's {column.label} matches “{word}”. It has: {examples}.")
    return (lambda item: identity(item) in fits), word


def _total(total: str, column: Column | None, rows: list[Row], remarks: list[str]) -> Any:
    if total == "count" or column is None:
        return Decimal(len(rows))
    sort = Date if column.type == "date" and total in ("min", "max") else Decimal
    items = [item for row in rows for item in items_of(row.cells[column.id]) if not isinstance(item, Failed)]
    values: list[Any] = [item for item in items if type(item) is sort]
    if column.type not in ("number", "list") and sort is Decimal and column.source and not values:
        raise BadInput(f"{column.label} holds no numbers, so it has no {total}. Choose another field.")
    if others := len(items) - len(values):
        remarks.append(f"Left out {counted(others, 'value')} of {column.label} of another type.")
    if total in ("min", "max"):
        return (min if total == "min" else max)(values, default=None)
    try:
        added = sum(values, Decimal(0))
    except ArithmeticError:
        return Failed("The result is out of range.")
    return added if total == "sum" else added / len(values) if values else None


def _groups(rows: list[Row], name: str, per: str, remarks: list[str]) -> list[tuple[Any, list[Row]]]:
    found: dict[Hashable, tuple[Any, list[Row]]] = {}
    for row in _sound(rows, name, remarks):
        cells = items_of(row.cells[name]) or [None]
        items = [periods.holding(each.at.date(), per) if isinstance(each, Date) else each for each in cells]
        for key, item in {identity(item): item for item in items}.items():
            found.setdefault(key, (item.link() if isinstance(item, File) else item, []))[1].append(row)
    return sorted(found.values(), key=lambda group: sort_key(group[0]))
