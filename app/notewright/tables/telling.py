"""A query and its answer in words, so that a person can see how a question was taken."""

import posixpath
from decimal import Decimal
from typing import Any

from notewright.strings import counted
from notewright.tables.result import Column, cell_text
from notewright.tables.table import Table

_TOTALS = {"sum": "Sum of", "average": "Average", "min": "Lowest", "max": "Highest"}
_NUMBERS = {">": "is over", ">=": "is at least", "<": "is under", "<=": "is at most"}
_DATES = {">": "is after", ">=": "is on or after", "<": "is before", "<=": "is on or before"}
LONGEST_TEXT = 120


def title_of_table(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def text(value: Any) -> str:
    """One short line."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Decimal) and abs(value) >= 1:
        # An average's endless decimals are cut, and a value that someone typed is not.
        value = round(value, 2) if len(f"{value:f}".partition(".")[2]) > 8 else value
    line = " ".join(cell_text(value).split())
    return line if len(line) <= LONGEST_TEXT else line[:LONGEST_TEXT] + "…"


def condition(column: Column, operator: str, values: list[str]) -> str:
    verb = (_DATES if column.type == "date" else _NUMBERS).get(operator, operator)
    return f"{column.label} {verb} {' or '.join(values)}".strip()


def measure(total: str, column: Column | None) -> str:
    return f"{_TOTALS[total]} {column.label}" if column and total in _TOTALS else "Rows"


def order(by: Column | str | None, descending: bool) -> str:
    if by is None:
        return ""
    if isinstance(by, str):
        return f"{'highest' if descending else 'lowest'} first"
    ends = ("earliest", "latest") if by.type == "date" else ("lowest", "highest")
    return f"{ends[descending]} {by.label} first"


def reading(table: Table, conditions: list[str], group: Column | None, sorted_by: str) -> str:
    name = title_of_table(table.source.path)
    if table.view.filters or table.view.limit:
        name += f", view {table.view.name}"
    where = "where " + " and ".join(conditions) if conditions else "all rows"
    return ", ".join(filter(None, [name, where, f"by {group.label}" if group else "", sorted_by]))


def headline(count: int, listed: int, what: str, total: Any, of_field: bool) -> str:
    if not count:
        return "No rows"
    rows = counted(count, "row")
    line = f"{what}: {text(total) or 'none'}, from {rows}" if of_field and what != "Rows" else rows
    return f"{line} (showing {listed})" if 0 < listed < count else line
