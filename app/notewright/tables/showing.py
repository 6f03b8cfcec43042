"""A view's rows, kept in order. After a change only the rows that rest on it are worked out again."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput
from notewright.expressions.files import File
from notewright.expressions.values import Context
from notewright.tables.base import Field, Sort, View, field_of
from notewright.tables.fields import column_of
from notewright.tables.filters import Test, as_test
from notewright.tables.ordering import identity, natural, sort_key
from notewright.tables.result import Column, Failed, Group, Problem, Result, Row
from notewright.tables.sheet import STEPS_AT_LEAST, Sheet
from notewright.tables.summaries import summarise


class Showing:
    def __init__(self, path: str, view: View, sheet: Sheet) -> None:
        self.view = view
        self.sheet = sheet
        self._path = path
        self._problems = [*sheet.base.problems, *view.problems]
        self._sorts = [self._ordered(each) for each in view.sort]
        self._problems += filter(None, (sheet.base.fault_of(field) for field, *_ in self._sorts))
        try:
            self._test: Test = as_test([sheet.base.data.get("filters"), view.filters], sheet)
        except BadInput as error:
            self._problems.append(f"No rows are shown, since a filter is wrong. {error}")
            self._test = lambda path: False
        # The sort keys of the rows that pass. Each ends in the row's path.
        self._keys: list[tuple[Any, ...]] = []
        self._undecided: dict[str, Problem] = {}
        self._rows: dict[str, Row] = {}
        self._faults: dict[str, list[Problem]] = {}
        self._grouped: dict[str, tuple[Hashable, Any]] = {}

    def update(self, paths: Collection[str], cancel: Cancel) -> None:
        if not paths:
            return
        value, visible = self.sheet.value, self.sheet.notes.visible
        keys = [key for key in self._keys if key[-1] not in paths]
        for kept in (self._undecided, self._rows, self._faults, self._grouped):
            for path in paths if kept else ():
                kept.pop(path, None)
        for path in paths:
            cancel.check()
            passes = path in visible and self._test(path)
            if passes is True:
                key: tuple[Any, ...] = ()
                for field, descending, choices in self._sorts:
                    key += sort_key(value(path, field), descending, choices)
                keys.append((*key, natural(File(path).name), path))
            elif isinstance(passes, Failed):
                self._undecided[path] = Problem(
                    path, "", f"It is left out, as a filter failed. {passes.cause}"
                )
        # After an edit they are all but sorted, which takes one pass.
        keys.sort()
        self._keys = keys

    def paths(self, *, limited: bool = True) -> list[str]:
        return [key[-1] for key in self._keys[: self.view.limit if limited else None]]

    def column(self, name: str, values: list[Any] | None = None) -> Column:
        field, sheet = field_of(name), self.sheet
        if values is None:
            values = self._values(self.paths(limited=False), name)
        hinted = sheet.declared(field.key) if field.group == "note" else ""
        return column_of(name, field, sheet.base.setting(field), hinted, values)

    def result(self, cancel: Cancel, order: Sequence[str] | None = None) -> Result:
        """With `order`, those columns are shown in place of the view's."""
        own = order is None
        fields = [(name, field_of(name)) for name in (self.view.order if order is None else order)]
        kept, faults = (self._rows, self._faults) if own else ({}, {})
        paths = self.paths()
        for path in paths:
            if path not in kept:
                cancel.check()
                kept[path] = self._row(path, fields, faults)
        rows = [kept[path] for path in paths]
        columns = [self.column(name, [row.cells[name] for row in rows]) for name, _ in fields]
        context = Context(self.sheet.now, files=self.sheet)
        context.left = 5 * STEPS_AT_LEAST
        summaries = self._summaries(paths, context)
        groups = self._groups(rows, context)
        errors = [Problem(self._path, "", message) for message in self._problems]
        errors += [Problem(self._path, key, x.cause) for key, x in summaries.items() if isinstance(x, Failed)]
        errors += sorted(self._undecided.values())
        if faults:
            errors += [problem for path in paths if path in faults for problem in faults[path]]
        if groups:
            rows = [row for group in groups for row in group.rows]
        return Result(self.view, columns, rows, groups, summaries, errors, len(self._keys))

    def _row(self, path: str, fields: list[tuple[str, Field]], faults: dict[str, list[Problem]]) -> Row:
        sheet = self.sheet
        cells = {name: sheet.value(path, field) for name, field in fields}
        broken = sheet.notes.visible[path].front().broken
        if broken or Failed in map(type, cells.values()):
            found = [Problem(path, name, cell.cause) for name, cell in cells.items() if type(cell) is Failed]
            told = {problem.message for problem in found}
            faults[path] = found + [
                Problem(path, "", cause) for cause in broken.values() if cause not in told
            ]
        states = sheet.ai_states.get(path)
        if not states:
            return Row(path, cells, {})
        return Row(path, cells, {n: states[f.key] for n, f in fields if f.group == "ai" and f.key in states})

    def _values(self, paths: list[str], name: str) -> list[Any]:
        field, rows, value = field_of(name), self._rows if name in self.view.order else {}, self.sheet.value
        return [rows[path].cells[name] if path in rows else value(path, field) for path in paths]

    def _summaries(self, paths: list[str], context: Context) -> dict[str, Any]:
        return {
            name: summarise(summary, self._values(paths, name), self.sheet.base.summaries, context)
            for name, summary in self.view.summaries.items()
        }

    def _groups(self, rows: list[Row], context: Context) -> list[Group]:
        if self.view.group_by is None:
            return []
        field, descending, choices = self._ordered(self.view.group_by)
        found: dict[Hashable, tuple[Any, list[Row]]] = {}
        for row in rows:
            if row.path not in self._grouped:
                value = self.sheet.value(row.path, field)
                key = identity(value)
                self._grouped[row.path] = key, None if key is None else value
            key, value = self._grouped[row.path]
            if key not in found:
                found[key] = value, []
            found[key][1].append(row)
        return [
            Group(value, members, self._summaries([row.path for row in members], context))
            for value, members in sorted(
                found.values(), key=lambda each: sort_key(each[0], descending, choices)
            )
        ]

    def _ordered(self, sort: Sort) -> tuple[Field, bool, tuple[str, ...]]:
        field = field_of(sort.field)
        return field, sort.descending, self.sheet.base.setting(field).choices
