"""What a view shows. A result never changes, so any thread may keep it.

A cell is None, a bool, a Decimal, a str, a Date, a Duration, a Link, a File, a Display, a list or dict of
those, or Failed.
"""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from notewright.expressions.files import File, Link
from notewright.expressions.values import to_data, to_text
from notewright.tables.base import View


@dataclass(frozen=True, slots=True)
class Failed:
    """In place of a value that could not be worked out."""

    cause: str


class Problem(NamedTuple):
    # The row's note, or the base itself.
    path: str
    # The column, or "".
    field: str
    message: str


@dataclass(frozen=True)
class Column:
    # As in the view's `order`.
    id: str
    label: str
    type: str
    # Whether a cell holds several values.
    multiple: bool = False
    choices: tuple[str, ...] = ()
    target: str = ""
    # Worked out, and so read-only. A person may still give an `ai` field a value of their own.
    computed: bool = False
    # What the type rests on: "declared", "values", or "" while the field has none.
    source: str = ""


class Row(NamedTuple):
    path: str
    cells: dict[str, Any]
    # For each `ai` column: "own", "fresh", "stale" or "missing".
    ai: dict[str, str]


class Group(NamedTuple):
    value: Any
    rows: list[Row]
    summaries: dict[str, Any]


@dataclass(frozen=True)
class Result:
    view: View
    columns: list[Column]
    # Group by group, if the view has groups.
    rows: list[Row]
    groups: list[Group]
    summaries: dict[str, Any]
    errors: list[Problem]
    # How many rows pass the filters. More than `rows`, if the view's limit cuts them off.
    matched: int

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": [column.id for column in self.columns],
            "rows": [row_json(row) for row in self.rows],
            "errors": [problem._asdict() for problem in self.errors],
            "view": self.view.name,
            "fields": [asdict(column) | {"choices": list(column.choices)} for column in self.columns],
            "groups": [
                {
                    "value": cell_json(group.value),
                    "paths": [row.path for row in group.rows],
                    "summaries": _cells_json(group.summaries),
                }
                for group in self.groups
            ],
            "summaries": _cells_json(self.summaries),
            "matched": self.matched,
        }


def row_json(row: Row) -> dict[str, Any]:
    return {"path": row.path, "cells": _cells_json(row.cells)} | ({"ai": row.ai} if row.ai else {})


def _cells_json(cells: dict[str, Any]) -> dict[str, Any]:
    return {key: cell_json(value) for key, value in cells.items()}


def cell_json(value: Any) -> Any:
    return {"error": value.cause} if isinstance(value, Failed) else to_data(value)


def cell_text(value: Any) -> str:
    """As a reader sees it: a link is its name."""
    if isinstance(value, Link | File):
        return value.name
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    return f"Error: {value.cause}" if isinstance(value, Failed) else to_text(value)
