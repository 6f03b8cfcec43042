"""The tables.* capabilities. What they need is imported on first use, since it is slow to load."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from notewright.errors import NotewrightError
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import READ, WRITE
from notewright.tables.locks import bases
from notewright.vault.vault import Vault

if TYPE_CHECKING:
    from notewright.tables.directory import Directory
    from notewright.tables.filling import Filler
    from notewright.tables.table import Table
    from notewright.tables.tables import Tables


class ListArgs(Args):
    matching: str | None = None


class TableArgs(Args):
    table: str
    view: str | None = None


class Where(Args):
    field: str = "file"
    operator: str = "is"
    value: Any = None


class QueryArgs(TableArgs):
    where: list[Where] = Field(default_factory=list)
    total: Literal["count", "sum", "average", "min", "max"] = "count"
    of: str = ""
    group_by: str = ""
    per: Literal["day", "week", "month", "year"] = "month"
    fields: list[str] = Field(default_factory=list)
    sort: str = ""
    descending: bool = False
    limit: int | None = Field(None, ge=0)


class AnalyseArgs(Args):
    request: str = ""
    # By default, the one that the request names.
    source: str = ""


class RowArgs(TableArgs):
    title: str = ""
    cells: dict[str, Any] = Field(default_factory=dict)


class CellArgs(TableArgs):
    row: str
    field: str
    value: Any = None
    mode: Literal["set", "add", "remove"] = "set"


class TableCapabilities:
    def __init__(self, vault: Vault, tables: Callable[[], "Tables"], filler: Callable[[], "Filler"]) -> None:
        self._vault = vault
        self._tables = tables
        self._filler = filler

    def capabilities(self) -> list[Capability]:
        return [
            Capability("tables.list", "List the tables and their fields.", READ, ListArgs, self.listing),
            Capability(
                "tables.query", "Filter, count, total or group a table's rows.", READ, QueryArgs, self.query
            ),
            Capability(
                "tables.analyse",
                "Work out totals, trends and outliers in a table or spreadsheet.",
                READ,
                AnalyseArgs,
                self.analyse,
            ),
            Capability("tables.add_row", "Add a row to a table.", WRITE, RowArgs, self.add_row),
            Capability("tables.set_cell", "Set one cell of a table's row.", WRITE, CellArgs, self.set_cell),
            # It changes no note: answers are kept in `state`.
            Capability(
                "tables.fill", "Work out a view's missing and stale `ai` cells.", READ, TableArgs, self.fill
            ),
        ]

    @cached_property
    def _directory(self) -> "Directory":
        from notewright.tables.directory import Directory

        return Directory(self._tables())

    def listing(self, caller: Caller, args: ListArgs) -> list[dict[str, Any]]:
        if not any(map(caller.grant.can_read, bases(self._vault))):
            return []
        return self._directory.describe(caller.grant, args.matching)

    def query(self, caller: Caller, args: QueryArgs) -> dict[str, Any]:
        from notewright.tables.asking import Query, ask
        from notewright.tables.base import Sort
        from notewright.tables.conditions import Condition

        table = self._open(caller, args)
        where = [Condition(each.field, each.operator, each.value) for each in args.where]
        sort = Sort(args.sort, args.descending) if args.sort else None
        query = Query(where, args.total, args.of, args.group_by, args.per, args.fields, sort, args.limit)
        return ask(table, query, caller.now.date(), lambda field: self._directory.related(table, field))

    def analyse(self, caller: Caller, args: AnalyseArgs) -> dict[str, Any]:
        from notewright.tables.analysis import analyse

        return analyse(
            self._vault, self._tables(), caller.grant, args.request, args.source, caller.now.date()
        )

    def add_row(self, caller: Caller, args: RowArgs) -> Proposal:
        from notewright.tables.changing import add_row

        edit, result = add_row(self._open(caller, args), caller, args.title, args.cells)
        return edit.proposal(self._vault, caller, result)

    def set_cell(self, caller: Caller, args: CellArgs) -> Proposal:
        from notewright.tables.changing import set_cell

        edit, result = set_cell(self._open(caller, args), caller, args.row, args.field, args.value, args.mode)
        return edit.proposal(self._vault, caller, result)

    def fill(self, caller: Caller, args: TableArgs) -> dict[str, Any]:
        table = self._tables().open(args.table, args.view, grant=caller.grant)
        outcome = self._filler().fill(table, cancel=caller.cancel)
        if outcome.errors and not outcome.filled:
            raise NotewrightError(
                f"No cell was filled. {outcome.errors[0].path}: {outcome.errors[0].message}"
            )
        return outcome.to_json()

    def _open(self, caller: Caller, args: TableArgs) -> "Table":
        from notewright.tables.directory import open_widest

        return open_widest(self._tables(), args.table, args.view, caller.grant)
