"""The tables of a vault: the one way in for views, the command line and agents."""

import posixpath
import threading
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from notewright.errors import BadInput, NotewrightError, Question, unknown
from notewright.expressions.files import File, split_link
from notewright.gate.grant import Grant
from notewright.tables.answers import Answers
from notewright.tables.base import parse_base
from notewright.tables.design import new_design
from notewright.tables.edits import Edit, file_name
from notewright.tables.facts import Store
from notewright.tables.ordering import natural
from notewright.tables.places import Source, tables_in
from notewright.tables.table import Shared, Table
from notewright.vault.files import is_base, is_markdown
from notewright.vault.links import Links, path_key
from notewright.vault.shelf import out_of_scope
from notewright.vault.vault import Vault

if TYPE_CHECKING:
    from notewright.tables.importing import Options, Plan

EVERYWHERE = Grant()


class Tables:
    def __init__(
        self,
        vault: Vault,
        clock: Callable[[], datetime],
        answers: Answers,
        folder: Path | None = None,
    ) -> None:
        """`folder` keeps what was read for the next process."""
        store = Store(vault, folder / "tables.cache" if folder else None)
        self._shared = Shared(vault, store, clock, answers, threading.RLock())

    def close(self) -> None:
        # Without the lock, whose holder may be waiting for the thread that closes.
        self._shared.store.close()

    def listing(self, grant: Grant = EVERYWHERE) -> list[dict[str, Any]]:
        """{path, views, error} of each `.base` file."""
        found: list[dict[str, Any]] = []
        for path in sorted(filter(grant.can_read, filter(is_base, self._paths()))):
            try:
                views = parse_base(self._shared.vault.text_of_listed(path), path).views
                found.append({"path": path, "views": [view.name for view in views], "error": None})
            except NotewrightError as error:
                found.append({"path": path, "views": [], "error": str(error)})
        return found

    def open(
        self,
        name: str,
        view: str | None = None,
        *,
        this: str | None = None,
        line: int | None = None,
        grant: Grant = EVERYWHERE,
    ) -> Table:
        """`name` is a base's path or name, an embed, or a note: its first table, or the one on `line`.

        `this` is by default the note that shows the table, or else the base. Both must be readable.
        """
        paths = self._paths()
        this = _find(this, paths, grant, "", "this") if this else None
        target, named = (name, "") if name in paths else _split(name)
        path = _find(target, paths, grant, this or "", "table")
        source = Source(path)
        if is_markdown(path):
            places = tables_in(self._shared.vault.text_of_listed(path))
            places = [each for each in places if line is None or each.line <= line <= each.end_line]
            if not places:
                where = f" on line {line}" if line else ""
                raise BadInput(f"{path} has no table{where}. Name a .base file, or a note that shows one.")
            this, source = this or path, Source(path, places[0].block)
            if places[0].embed:
                target, embedded = _split(places[0].embed)
                source, named = Source(_find(target, paths, grant, path, "table")), named or embedded
        elif not is_base(path):
            raise BadInput(f"{path} is not a table. The name of one ends in .base.")
        return Table(self._shared, source, view or named, this or source.path, grant)

    def candidates(self, table: Table, field: str) -> list[str]:
        """The notes that a relation may link to: those of its target, or all."""
        [column] = table.result(fields=[table.field(field)]).columns
        if is_base(_split(column.target)[0]):
            target = self.open(column.target, this=table.this, grant=table.grant)
            return [row.path for row in target.result(fields=[]).rows]
        start = path_key(column.target.strip("/") + "/").lstrip("/")
        found = (
            p
            for p in self._paths()
            if is_markdown(p) and table.grant.can_read(p) and path_key(p).startswith(start)
        )
        return sorted(found, key=lambda path: (natural(File(path).name), path))

    def table_edit(self, name: str, folder: str = "") -> Edit:
        """Work out a new table in `folder`: NAME.base, whose rows are the notes in the folder NAME."""
        home = self._home(
            posixpath.join(folder.strip("/"), file_name(name.removesuffix(".base"))), empty=False
        )
        design = new_design(f"{home}.base", home)
        design.set_order(["file.name"])
        return Edit(f"{home}.base", None, design.text(), f"Create the table {home}.base")

    def plan_import(self, file: Path, folder: str = "", options: "Options | None" = None) -> "Plan":
        """What a CSV or XLSX file would become, in a new folder. `edits.apply` of its `edits` makes it."""
        from notewright.tables.importing import Options, plan

        home = self._home(folder.strip("/") or file_name(file.stem), empty=True)
        return plan(file, home, options or Options())

    def _home(self, folder: str, *, empty: bool) -> str:
        """The folder for a new table's rows, if its base can stand beside it."""
        self._shared.vault.real(f"{folder}/row.md")
        folder = posixpath.normpath(folder)
        for path in self._paths():
            if path_key(path) == path_key(f"{folder}.base"):
                raise BadInput(f"{path} exists already. Choose another name.")
            if empty and is_markdown(path) and path_key(path).startswith(path_key(folder) + "/"):
                raise BadInput(
                    f"{folder} has notes already, which would join the table. Choose another folder."
                )
        return folder

    def _paths(self) -> Iterable[str]:
        with self._shared.lock:
            return self._shared.store.current([""]).keys()


def _split(name: str) -> tuple[str, str]:
    target, _, view = split_link(name)[0].partition("#")
    return target.strip(), view.strip()


def _find(name: str, paths: Iterable[str], grant: Grant, source: str, argument: str) -> str:
    can_read = grant.can_read
    name = name if name in paths else split_link(name)[0].replace("\\", "/").removeprefix("./")
    found = name if name in paths else None
    if not found and name:
        stem = path_key(posixpath.basename(name))
        near = [path for path in paths if path_key(path.rpartition("/")[2]).startswith(stem)]
        spellings = [f"{name}.base", name] if argument == "table" else [name]
        # A link means one file, in scope or not. A name that was typed means what the reader can see.
        for links in [Links(near)] if source else [Links(filter(can_read, near)), Links(near)]:
            found = found or next(filter(None, (links.resolve(each, source) for each in spellings)), None)
        if found and not source and "/" not in name and can_read(found) and "/" in found:
            same = [p for p in near if can_read(p) and posixpath.basename(p) == posixpath.basename(found)]
            if len(same) > 1:
                raise Question(f"Which do you mean by “{name}”: {' or '.join(same)}?", tuple(same), argument)
    if found and not can_read(found):
        raise out_of_scope(name, grant)
    if found:
        return found
    if argument == "this":
        raise BadInput(f"There is no note {name} to stand for `this`. Check the name.")
    raise BadInput(unknown("table", name, [path for path in paths if is_base(path) and can_read(path)][:30]))
