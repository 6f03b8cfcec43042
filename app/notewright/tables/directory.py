"""The tables that a grant may see, kept open: their fields, their words and how they are related."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from operator import is_
from typing import Any

from notewright.errors import NotewrightError
from notewright.expressions.dates import Date
from notewright.expressions.files import File, Link
from notewright.gate.grant import Grant
from notewright.tables.asking import items_of, linked
from notewright.tables.base import Base
from notewright.tables.result import Column, Row, cell_json
from notewright.tables.table import Table
from notewright.tables.tables import Tables
from notewright.tables.telling import title_of_table
from notewright.tables.vocabulary import Term, Vocabulary, spaced
from notewright.vault.files import title_of

# How many scopes' tables stay open, and how many of a field's values are given.
MOST_SCOPES, MOST_CHOICES = 4, 30


@dataclass
class Entry:
    table: Table
    # What the rest was made from.
    base: Base | None = None
    shown: list[Row] = field(default_factory=list)
    fields: list[dict[str, Any]] = field(default_factory=list)
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary(()))
    paths: set[str] = field(default_factory=set)
    # By relation: the notes that it links to.
    links: dict[str, set[str]] = field(default_factory=dict)


def open_widest(tables: Tables, name: str, view: str | None, grant: Grant) -> Table:
    """With no view named, the first that leaves no row out, if there is one."""
    table = tables.open(name, view, grant=grant)
    whole = next((each for each in table.base.views if not (each.filters or each.limit)), table.view)
    if view or "#" in name or table.source.block or table.this != table.source.path:
        return table
    return table if whole is table.view else tables.open(name, whole.name, grant=grant)


class Directory:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._lock = threading.RLock()
        self._scopes: dict[Grant, dict[str, Entry]] = {}

    def describe(self, grant: Grant, text: str | None) -> list[dict[str, Any]]:
        """Each table that can be opened. With a text, also where that mentions it."""
        with self._lock:
            entries = self._current(grant)
            mentions = {path: each.vocabulary.mentions(text or "") for path, each in entries.items()}
            found = []
            for path, entry in entries.items():
                fields, named = list(entry.fields), list(mentions[path])
                for relation in (each for each in entry.fields if each["id"] in entry.links):
                    if other := _holder(entries, entry.links[relation["id"]]):
                        own = f"{relation['id']}."
                        fields += [
                            each | {"id": own + each["id"], "computed": True, "through": relation["id"]}
                            for each in other.fields
                        ]
                        theirs = mentions[other.table.source.path]
                        named += [m | {"field": own + m["field"]} for m in theirs if m["field"]]
                views = [view.name for view in entry.table.base.views]
                found.append(
                    {"table": title_of_table(path), "path": path, "views": views, "rows": len(entry.paths)}
                    | {"shown": list(entry.table.view.order), "fields": fields}
                    | ({} if text is None else {"mentions": named})
                )
            return found

    def related(self, table: Table, relation: str) -> Table | None:
        """The table whose rows the relation links to."""
        paths = {path for row in table.result(fields=[relation]).rows for path in linked(row.cells[relation])}
        with self._lock:
            other = _holder(self._current(table.grant), paths)
        return other.table if other else None

    def _current(self, grant: Grant) -> dict[str, Entry]:
        scope = Grant(folder=grant.folder, notes=grant.notes, folders=grant.folders)
        old, entries = self._scopes.pop(scope, {}), {}
        for listed in self._tables.listing(scope):
            # One broken base must not hide the rest. Asking for it by name gives the cause.
            with suppress(NotewrightError):
                entries[listed["path"]] = self._updated(old.get(listed["path"]), listed["path"], scope)
        self._scopes = dict([*self._scopes.items(), (scope, entries)][-MOST_SCOPES:])
        return entries

    def _updated(self, entry: Entry | None, path: str, scope: Grant) -> Entry:
        if entry:
            # A row that has not changed is the same object.
            rows = entry.table.result().rows
            if entry.table.base is entry.base:
                same = len(rows) == len(entry.shown) and all(map(is_, rows, entry.shown))
                return entry if same else _entry(entry.table)
        return _entry(open_widest(self._tables, path, None, scope))


def _holder(entries: dict[str, Entry], paths: set[str]) -> Entry | None:
    """Of the tables that have at least half of these notes as rows, the smallest."""
    holding = (each for each in entries.values() if paths and 2 * len(paths & each.paths) >= len(paths))
    return min(holding, key=lambda each: len(each.paths), default=None)


def _entry(table: Table) -> Entry:
    shown = table.result().rows
    columns = [column for column in table.fields() if column.id != "file.name"]
    rows, path = table.result(fields=[column.id for column in columns]).rows, table.source.path
    entry = Entry(table, table.base, shown, paths={row.path for row in rows})
    terms = [Term("table", "", path, spaced(title_of_table(path)))]
    terms += [Term("view", "", view.name, view.name) for view in table.base.views if view.filters]
    terms += [Term("row", "", row.path, title_of(row.path)) for row in rows]
    for column in columns:
        items = [item for row in rows for item in items_of(row.cells[column.id])]
        names = (column.label, column.id.rpartition(".")[2])
        values = list(dict.fromkeys([*column.choices, *filter(None, map(_name, items))]))
        terms += [Term("field", column.id, column.id, spaced(name)) for name in names]
        if column.type not in ("number", "date", "checkbox"):
            terms += [Term("value", column.id, value, value) for value in values]
        if column.type == "relation":
            entry.links[column.id] = set(linked(items))
        summed = {"summed": True} if table.view.summaries.get(column.id) == "Sum" else {}
        entry.fields.append(_described(replace(column, choices=tuple(values)), items) | summed)
    entry.vocabulary = Vocabulary(terms)
    return entry


def _name(item: Any) -> str:
    if isinstance(item, Link):
        return Link(item.target).name
    return item.name if isinstance(item, File) else str(item) if isinstance(item, str) else ""


def _described(column: Column, items: list[Any]) -> dict[str, Any]:
    found = {"id": column.id, "label": column.label, "type": column.type, "computed": column.computed}
    if column.multiple:
        found["multiple"] = True
    if column.type in ("number", "date"):
        ordered = [item for item in items if type(item) is (Decimal if column.type == "number" else Date)]
        found["range"] = [cell_json(min(ordered)), cell_json(max(ordered))] if ordered else []
    elif column.type in ("select", "list", "text") and len(column.choices) <= MOST_CHOICES:
        found["values"] = [value for value in column.choices if len(value) <= 30]
    return found
