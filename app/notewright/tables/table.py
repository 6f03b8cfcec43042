"""One view of one base, opened for one reader."""

import gc
import posixpath
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput, Refused, unknown
from notewright.expressions.files import FILE_FIELDS
from notewright.expressions.values import decimals
from notewright.gate.grant import Grant
from notewright.strings import fold
from notewright.tables.adding import needs_of
from notewright.tables.answers import AiTask, Answers
from notewright.tables.base import Base, Field, View, field_of, parse_base
from notewright.tables.design import Design
from notewright.tables.edits import Edit, Names
from notewright.tables.facts import Facts, Store
from notewright.tables.fields import Held, held_in, label_of, obsidian_types, stored
from notewright.tables.filters import as_test
from notewright.tables.front import note_with, set_property
from notewright.tables.notes import Notes
from notewright.tables.places import Source
from notewright.tables.result import Column, Failed, Result
from notewright.tables.sheet import Sheet
from notewright.tables.showing import Showing
from notewright.vault.files import is_markdown, title_of
from notewright.vault.history import PERSON
from notewright.vault.shelf import out_of_scope
from notewright.vault.vault import Change, Vault


@dataclass
class Shared:
    """What all the tables of a vault have in common."""

    vault: Vault
    store: Store
    clock: Callable[[], datetime]
    answers: Answers
    lock: threading.RLock


class Table:
    """It follows the vault, its own base included, and sees only what its grant may read.

    Its methods block, and may wait for the text of an open note. So the window calls them on workers.
    """

    def __init__(self, shared: Shared, source: Source, view: str | None, this: str, grant: Grant) -> None:
        self._shared = shared
        self.source = source
        self.this = this
        self.grant = grant
        self._showing: Showing | None = None
        # The model and the answers that the `ai` cells were last looked up for.
        self._model, self._answered = "", 0
        self._text, line = source.base_in(shared.vault.text_of_listed(source.path))
        self.base: Base = parse_base(self._text, source.path, line)
        self._index = self.base.view_index(view)

    @property
    def view(self) -> View:
        return self.base.views[self._index]

    def result(
        self,
        changed: Iterable[str] = (),
        *,
        fields: Sequence[str] | None = None,
        cancel: Cancel | None = None,
    ) -> Result:
        """What the view shows now, or the same rows with other `fields`.

        What the vault announced is taken in. `changed` names more: files, or "" to look at everything anew.
        """
        with self._current(changed, cancel) as showing:
            return showing.result(fields)

    def fields(self) -> list[Column]:
        """The view's columns, and then every other field that its rows have."""
        with self._current() as showing:
            return [showing.column(name) for name in self._names(showing)]

    def field(self, name: str) -> str:
        """The id of the field that an id, a name or a label means, whatever the case."""
        if name in self.view.order:
            return name
        with self._current() as showing:
            names = {field_of(each): each for each in self._names(showing)}
        wanted = field_of(name)
        if wanted in names:
            return names[wanted]
        names |= {each: str(each) for key in FILE_FIELDS if (each := Field("file", key)) not in names}
        for words_of in (str, lambda each: label_of(each, self.base.setting(each)), lambda each: each.key):
            if fitting := [names[each] for each in names if _loose(words_of(each)) == _loose(name)]:
                return fitting[0]
        raise BadInput(unknown("field", name, [names[each] for each in names if each.group != "file"]))

    def paths(self) -> list[str]:
        """The rows, with those that the view's limit hides."""
        with self._current() as showing:
            return showing.paths(limited=False)

    def claimed(self, texts: Mapping[str, str | None]) -> dict[str, bool | Failed]:
        """Of these files, the ones that no filter keeps out of all the views: now, or with these texts.

        None is a file that goes. BadInput if a filter is wrong.
        """
        shared, views = self._shared, [[view.filters] for view in self.base.views]
        filters = [self.base.data.get("filters"), None if [None] in views else {"or": views}]
        root, rows = str(shared.vault.root), dict[str, bool | Failed]()
        with shared.lock, decimals():
            now = shared.store.current()
            kept = {path: each for path, each in now.items() if path not in texts}
            new = {path: Facts(root, path, buffered=text) for path, text in texts.items() if text is not None}
            for facts in (now, kept | new):
                sheet = self._sheet(facts, shared.clock(), Cancel())
                test = as_test(filters, sheet)
                rows |= {
                    path: passes for path in texts if path in sheet.notes.visible and (passes := test(path))
                }
        return rows

    def unfilled(self, cancel: Cancel | None = None) -> list[AiTask]:
        """The `ai` cells that the view shows, sorts or filters by, and that are missing or stale."""
        with self._current((), cancel) as showing:
            places = {row.path: place for place, row in enumerate(showing.result().rows)}
            tasks = showing.sheet.unfilled
            paths = sorted(filter(is_markdown, tasks), key=lambda path: (places.get(path, len(places)), path))
            return [task for path in paths for task in tasks[path].values()]

    def keep(self, task: AiTask, model: str, value: Any) -> None:
        self._shared.answers.put(task, model, value)

    def cell_edit(self, path: str, field: str, value: Any, *, agent: bool = False) -> Edit:
        """Work out the change that sets a cell. None or "" empties it."""
        if not self.grant.can_write(path):
            raise out_of_scope(path, self.grant)
        name = self.field(field)
        with self._current() as showing:
            self._check_writer(agent)
            is_row = path in showing.sheet.notes.visible and (
                not agent or path in showing.paths(limited=False)
            )
            if not is_row:
                raise BadInput(f"{path} is not a row of {self.source.path}. Check the name, or add the row.")
            if not is_markdown(path):
                raise BadInput(f"{path} is not a note, so it has no properties to set.")
            key, data = self._stored(showing, path, name, value, agent)
        note = self._shared.vault.read(path)
        if note.read_only:
            raise BadInput(note.read_only)
        try:
            return Edit(path, note.text, set_property(note.text, key, data), f"Set {key} of {path}")
        except BadInput as error:
            raise BadInput(f"{path} was not changed. {error}") from None

    def row_edit(
        self,
        title: str = "",
        cells: Mapping[str, Any] | None = None,
        *,
        agent: bool = False,
    ) -> Edit:
        """Work out a new note that passes the view's simple filters. A title in use gets a number."""
        given = {self.field(name): value for name, value in (cells or {}).items()}
        named = given.pop("file.name", "")
        with self._current() as showing:
            self._check_writer(agent)
            needs = needs_of(showing, self.grant.folder or posixpath.dirname(self.this))
            path = Names(showing.sheet.notes.visible).free(needs.folder, title or str(named or ""))
            if not self.grant.can_write(path):
                raise out_of_scope(needs.folder or path, self.grant)
            properties = needs.properties
            if agent and (computed := properties.keys() & self.base.ai.keys()):
                properties = {key: each for key, each in properties.items() if key not in computed}
            for name, value in given.items():
                key, data = self._stored(showing, path, name, value, agent)
                if isinstance(held := properties.get(key), list):
                    listed = data if isinstance(data, list) else [data]
                    data = held + [each for each in listed if each is not None and each not in held]
                if data is not None:
                    properties[key] = data
        self._shared.vault.real(path)
        text = note_with(properties, "".join(link + "\n" for link in needs.links))
        return Edit(path, None, text, f"Add the row {title_of(path)} to {self.source.path}")

    def base_edit(self, change: Callable[[Design], object]) -> Edit:
        """Work out a change to the base, such as `lambda design: design.add_field("due", "date")`."""
        path = self.source.path
        with self._current():
            before = self._shared.vault.text_of_listed(path)
            design = Design(self.source.base_in(before)[0], path, self._index)
        change(design)
        return Edit(path, before, self.source.with_base(before, design.text()), f"Change the table in {path}")

    def set_cell(self, path: str, field: str, value: Any) -> Change:
        """As the person. `edits.take_back` undoes this and the next two."""
        return self._write(self.cell_edit(path, field, value))

    def add_row(self, title: str = "", cells: Mapping[str, Any] | None = None) -> Change:
        return self._write(self.row_edit(title, cells))

    def change_base(self, change: Callable[[Design], object]) -> Change:
        return self._write(self.base_edit(change))

    def _write(self, edit: Edit) -> Change:
        return self._shared.vault.write(edit.path, edit.before, edit.after, PERSON)

    def _check_writer(self, agent: bool) -> None:
        if agent and not self.base.agent_writes:
            raise Refused(f"{self.source.path} does not let agents change its rows (agentWrites: false).")

    def _stored(self, showing: Showing, path: str, name: str, value: Any, agent: bool) -> tuple[str, Any]:
        field, notes = field_of(name), showing.sheet.notes
        # The property of an `ai` field's name is the person's own value, which no agent may pose as.
        is_ai = field.group in ("ai", "note") and field.key in self.base.ai
        if (is_ai and agent) or (not is_ai and field.group != "note"):
            mend = "Rename the note instead." if name == "file.name" else "Change what it is worked out from."
            raise BadInput(f"{name} is worked out, so it is read-only. {mend}")
        setting = self.base.setting(field)

        def link_to(words: str) -> str:
            if re.search(r"[\[\]|\n]", words):
                raise BadInput(f"“{words[:40]}” cannot be linked to: a link cannot hold [, ] or |.")
            found = words if words in notes.visible else None
            if not found and setting.target:
                found = notes.link(f"{setting.target.strip('/')}/{words}", path).path
            found = found or notes.link(words, path).path
            return notes.link_to(found, path) if found else f"[[{words}]]"

        column = showing.column(name)
        held: Held = ()
        if column.multiple and path in notes.visible:
            [cell] = showing.sheet.cells([path], Field("note", field.key))
            held = held_in(cell, notes.visible[path].front().properties.get(field.key))
        return field.key, stored(column, value, setting.choices, link_to, held)

    def _names(self, showing: Showing) -> list[str]:
        base, visible = self.base, showing.sheet.notes.visible
        keys = set().union(*(visible[path].front().properties for path in showing.paths(limited=False)))
        names = {field_of(name): name for name in self.view.order}
        others = [
            Field("file", "name"),
            *(field_of(name) for view in base.views for name in view.order),
            *base.settings,
            *(Field("formula", name) for name in base.formulas),
            *(Field("ai", name) for name in base.ai),
            *(Field("note", key) for key in sorted(keys)),
        ]
        return list((names | {each: each.id for each in others if each not in names}).values())

    @contextmanager
    def _current(self, changed: Iterable[str] = (), cancel: Cancel | None = None) -> Iterator[Showing]:
        with self._shared.lock, decimals(), _uncollected():
            # Work that is broken off leaves it half done, so it is put back only at the end.
            showing, self._showing = self._showing, None
            showing = self._updated(showing, set(changed), cancel or Cancel())
            try:
                yield showing
            except (BadInput, Refused):
                self._showing = showing
                raise
            self._showing = showing

    def _updated(self, showing: Showing | None, changed: set[str], cancel: Cancel) -> Showing:
        shared = self._shared
        facts, now = shared.store.current(changed), shared.clock()
        for path in (self.source.path, self.this):
            if path not in facts:
                raise BadInput(f"{path} has been moved or deleted. Open the table again.")
        rewritten, answered = self._read_base(), set()
        if self.base.ai:
            model, mark = shared.answers.model(), shared.answers.latest()
            answered = shared.answers.since(self._answered) if showing else set()
            rewritten |= model != self._model
            self._model, self._answered = model, mark
        if showing and not rewritten and "" not in changed and showing.sheet.now.date() == now.date():
            touched = showing.sheet.notes.update(facts)
            if touched is not None:
                showing.sheet.begin(now, cancel)
                showing.update(showing.sheet.forget(touched | answered), cancel)
                return showing
        showing = Showing(self.source.path, self.view, self._sheet(facts, now, cancel))
        showing.update(showing.sheet.notes.visible, cancel)
        return showing

    def _sheet(self, facts: dict[str, Facts], now: datetime, cancel: Cancel) -> Sheet:
        notes = Notes(facts, self.grant.can_read, now.tzinfo)
        types = obsidian_types(self._shared.vault.root)
        look_up = partial(self._shared.answers.get, model=self._model)
        sheet = Sheet(str(self.source), self.base, notes, types, self.this, look_up)
        sheet.begin(now, cancel)
        return sheet

    def _read_base(self) -> bool:
        """Whether it has changed."""
        text, line = self.source.base_in(self._shared.vault.text_of_listed(self.source.path))
        if text == self._text:
            return False
        base, name = parse_base(text, self.source.path, line), self.view.name
        names = [view.name for view in base.views]
        # A view that is renamed is still in its place.
        if name in names and names[self._index : self._index + 1] != [name]:
            self._index = names.index(name)
        self._index = min(self._index, len(names) - 1)
        self.base, self._text = base, text
        return True


@contextmanager
def _uncollected() -> Iterator[None]:
    """Rows are many small objects without cycles. Searching them for garbage took a tenth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _loose(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", fold(name)).strip()
