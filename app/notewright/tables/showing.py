"""A view's rows, kept in order. After a change only the rows that rest on it are worked out again."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput
from notewright.expressions.values import Context
from notewright.tables.base import Field, Sort, View, field_of
from notewright.tables.fields import column_of
from notewright.tables.filters import Test, as_test
from notewright.tables.ordering import identity, natural, sort_key
from notewright.tables.result import Column, Failed, Group, Problem, Result, Row
from notewright.tables.sheet import STEPS_AT_LEAST, Sheet
from notewright.tables.summaries import summarise
from notewright.vault.files import title_of


def _mark(cell: Any) -> object:
    """All that a column's type and choices can take from the cell."""
    return repr(cell) if isinstance(cell, str | list) else type(cell)


class Showing:
    def __init__(self, path: str, view: View, sheet: Sheet) -> None:
        self.view = view
        self.sheet = sheet
        self._path = path
        self._problems = [*sheet.base.problems, *view.problems]
        self._sorts = [self._ordered(each) for each in view.sort]
        ordered_by = [field_of(each.field) for each in (*view.sort, view.group_by) if each]
        self._problems += filter(None, map(sheet.base.fault_of, ordered_by))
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
        self._columns: dict[str, Column] = {}
        # The rows that were dropped since the last result.
        self._dropped: dict[str, Row] = {}

    def update(self, paths: Collection[str], cancel: Cancel) -> None:
        if not paths:
            return
        self._dropped |= {path: self._rows.pop(path) for path in self._rows.keys() & paths}
        for kept in (self._undecided, self._faults):
            for path in kept.keys() & paths:
                del kept[path]
        passing, visible = [], self.sheet.notes.visible
        for path in paths:
            cancel.check()
            passes = path in visible and self._test(path)
            if passes is True:
                passing.append(path)
            elif isinstance(passes, Failed):
                cause = f"It is left out, as a filter failed. {passes.cause}"
                self._undecided[path] = Problem(path, "", cause)
        parts: list[Sequence[Any]] = []
        for field, descending, choices in self._sorts:
            cells = self.sheet.cells(passing, field)
            parts += zip(*[sort_key(cell, descending, choices) for cell in cells], strict=True)
        self._keys = [key for key in self._keys if key[-1] not in paths]
        self._keys += zip(*parts, map(natural, map(title_of, passing)), passing, strict=True)
        # After an edit they are all but sorted, which takes one pass.
        self._keys.sort()

    def paths(self, *, limited: bool = True) -> list[str]:
        return [key[-1] for key in self._keys[: self.view.limit if limited else None]]

    def column(self, name: str) -> Column:
        """A property's type goes by all the rows that pass, so that a limit does not change it."""
        field, sheet = field_of(name), self.sheet
        paths = self.paths(limited=field.group != "note")
        hinted = sheet.declared(field.key) if field.group == "note" else ""
        return column_of(name, field, sheet.base.setting(field), hinted, sheet.cells(paths, field))

    def result(self, order: Sequence[str] | None = None) -> Result:
        """With `order`, those columns are shown in place of the view's."""
        paths = self.paths()
        if order is None:
            faults = self._faults
            fresh = self._rows_of([path for path in paths if path not in self._rows], self.view.order, faults)
            self._rows |= fresh
            rows, columns = [self._rows[path] for path in paths], self._own_columns(fresh)
        else:
            faults = {}
            rows, columns = list(self._rows_of(paths, order, faults).values()), list(map(self.column, order))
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

    def _own_columns(self, fresh: dict[str, Row]) -> list[Column]:
        """A column is looked through again only if its type or its choices may have changed."""
        old, self._dropped = self._dropped, {}
        same_rows = fresh.keys() == old.keys() and not self.view.limit
        for name in self.view.order:
            changed = (_mark(row.cells[name]) != _mark(old[path].cells[name]) for path, row in fresh.items())
            if name not in self._columns or not same_rows or any(changed):
                self._columns[name] = self.column(name)
        return list(self._columns.values())

    def _rows_of(
        self, paths: list[str], order: Sequence[str], faults: dict[str, list[Problem]]
    ) -> dict[str, Row]:
        """What is wrong with them is put in `faults`."""
        sheet, fields = self.sheet, {name: field_of(name) for name in order}
        columns = [sheet.cells(paths, field) for field in fields.values()]
        rows = {
            path: Row(path, dict(zip(fields, cells, strict=False)), {})
            for *cells, path in zip(*columns, paths, strict=True)
        }
        for name, cells in zip(fields, columns, strict=True):
            for path, cell in zip(paths, cells, strict=True) if Failed in map(type, cells) else ():
                if type(cell) is Failed:
                    faults.setdefault(path, []).append(Problem(path, name, cell.cause))
        for path in paths:
            for cause in sheet.notes.visible[path].front().broken.values():
                if all(problem.message != cause for problem in faults.setdefault(path, [])):
                    faults[path].append(Problem(path, "", cause))
        for name, field in fields.items():
            for path in paths if field.group == "ai" else ():
                if state := sheet.ai_states.get(path, {}).get(field.key):
                    rows[path].ai[name] = state
        return rows

    def _summaries(self, paths: list[str], context: Context) -> dict[str, Any]:
        return {
            name: summarise(
                summary, self.sheet.cells(paths, field_of(name)), self.sheet.base.summaries, context
            )
            for name, summary in self.view.summaries.items()
        }

    def _groups(self, rows: list[Row], context: Context) -> list[Group]:
        if self.view.group_by is None:
            return []
        field, descending, choices = self._ordered(self.view.group_by)
        found: dict[Hashable, tuple[Any, list[Row]]] = {}
        for row, value in zip(rows, self.sheet.cells([row.path for row in rows], field), strict=True):
            if (key := identity(value)) not in found:
                found[key] = None if key is None else value, []
            found[key][1].append(row)
        return [
            Group(value, members, self._summaries([row.path for row in members], context))
            for value, members in sorted(found.values(), key=lambda x: sort_key(x[0], descending, choices))
        ]

    def _ordered(self, sort: Sort) -> tuple[Field, bool, tuple[str, ...]]:
        field = field_of(sort.field)
        return field, sort.descending, self.sheet.base.setting(field).choices
