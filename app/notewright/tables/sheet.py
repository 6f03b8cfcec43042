"""Works out the values of one table's rows, and remembers which other files each of them rests on."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Any

from notewright.cancel import Cancel
from notewright.expressions.compiler import Compiled, compiled
from notewright.expressions.evaluate import explain
from notewright.expressions.files import File, Files, Link, Tag
from notewright.expressions.syntax import MAX_DEPTH, Fault
from notewright.expressions.values import LIGHT, MAX_STEPS, Context, from_data, is_empty, to_data
from notewright.tables.answers import AiTask, Answer
from notewright.tables.base import BODY, AiField, Base, Field, field_of
from notewright.tables.notes import Notes
from notewright.tables.result import Failed

# What one expression may take over all rows, beside its limit for each.
STEPS_AT_LEAST, STEPS_PER_FILE = 2 * MAX_STEPS, 5000
# How many operations may wait on Python's stack for the formulas that they use.
_STACK = 120
_UNSET = object()

_Cell = tuple[str, str, str]
# It must be quick, and never starts an agent.
LookUp = Callable[[AiTask], Answer | None]


class _Passed(Fault):
    """Another value's fault, which already says where it is."""


class _TooDeep(Exception):
    """Unwinds the stack, so that a long chain of formulas is worked out from its far end."""


class Sheet(Files):
    def __init__(
        self, name: str, base: Base, notes: Notes, types: dict[str, str], this: str, look_up: LookUp
    ) -> None:
        self.name = name
        self.base = base
        self.notes = notes
        self._types = types
        self._this = File(this).link()
        self._look_up = look_up
        self._declared: dict[str, str] = {}
        self._formulas = {name: _formula(source) for name, source in base.formulas.items()}
        # By field, then by path.
        self._kept: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        # By path: the rows that read that file, and those that read what was worked out for it.
        self._readers: dict[str, set[str]] = defaultdict(set)
        self._followers: dict[str, set[str]] = defaultdict(set)
        self._working: dict[_Cell, None] = {}
        self._stack = 0
        self._spent: dict[str, float] = {}
        self.ai_states: dict[str, dict[str, str]] = {}
        self.unfilled: dict[str, dict[str, AiTask]] = {}
        self.begin(datetime.min, Cancel())

    def begin(self, now: datetime, cancel: Cancel) -> None:
        """Set the clock, and give each expression its steps anew."""
        self.now, self._cancel = now, cancel
        self._context = Context(now, files=self)
        self._context.this = self._this
        self._allowed = STEPS_AT_LEAST + STEPS_PER_FILE * len(self.notes.visible)
        self._spent.clear()

    def forget(self, changed: set[str]) -> set[str]:
        """Drop all that rests on these files. Gives the rows concerned."""
        dirty = changed.union(*(self._readers.pop(path, ()) for path in changed))
        waiting = list(dirty)
        while waiting:
            path = waiting.pop()
            for kept in (*self._kept.values(), self.ai_states, self.unfilled):
                kept.pop(path, None)
            more = self._followers.pop(path, set()) - dirty
            dirty |= more
            waiting += more
        return dirty

    def declared(self, key: str) -> str:
        """A property's type by the base, else by Obsidian's own list, else ""."""
        if key not in self._declared:
            own = self.base.setting(Field("note", key)).type
            self._declared[key] = own or self._types.get(key.casefold(), "")
        return self._declared[key]

    def cells(self, paths: list[str], field: Field) -> list[Any]:
        """The field's value in each of these rows, or Failed."""
        if fault := self.base.fault_of(field):
            return [Failed(fault)] * len(paths)
        kept, (group, key) = self._kept[field], field
        missing = [path for path in paths if path not in kept]
        if group == "note":
            kind = self.declared(key)
            kept |= {path: self._property(path, key, kind) for path in missing}
        elif group == "file":
            kept |= {path: self._file_field(path, key) for path in missing}
        else:
            for path in missing:
                self._cancel.check()
                # An earlier row may have needed it.
                if path not in kept:
                    self._computed((path, group, key))
        return [kept[path] for path in paths]

    def run(self, path: str, source: str, code: Compiled) -> Any:
        """The value of an expression for this row, or Failed."""
        context = self._context
        outer = context.path, context.left
        spent = self._spent.get(source, 0)
        context.path, context.left = path, MAX_STEPS
        try:
            if spent > self._allowed:
                raise Fault("It takes too many steps over all the rows. Simplify it.")
            value = code.run(context)
            # The result stays in memory, so all of it counts.
            spent += 1 if type(value) in LIGHT else context.weigh(value)
        except Fault as fault:
            value = Failed(str(fault) if isinstance(fault, _Passed) else explain(source, fault))
        finally:
            self._spent[source] = spent + MAX_STEPS - context.left
            context.path, context.left = outer
        return value

    def link(self, text: str, source: str) -> Link:
        return self.notes.link(text, source)

    def read(self, path: str, group: str, key: str) -> Any:
        reader = self._context.path
        if path != reader:
            (self._readers if group in ("note", "file") else self._followers)[path].add(reader)
        kept = self._kept[group, key]
        value = kept.get(path, _UNSET)
        if value is _UNSET:
            if path not in self.notes.visible:
                return None
            if group == "note":
                value = self._property(path, key, self.declared(key))
            elif not (group == "formula" and key in self._formulas) and (
                fault := self.base.fault_of(Field(group, key))
            ):
                raise _Passed(fault)
            else:
                value = self._file_field(path, key) if group == "file" else self._computed((path, group, key))
            kept[path] = value
        if type(value) is Failed:
            raise _passed(value.cause, path, reader)
        return value

    def _property(self, path: str, key: str, kind: str) -> Any:
        properties, broken, past_limit = self.notes.visible[path].front()
        if past_limit or key in broken:
            return Failed(broken["" if past_limit else key])
        value = self.notes.value(properties.get(key), path, kind)
        if key == "tags" and type(value) is list:
            return [Tag(item.lstrip("#")) if type(item) is str else item for item in value]
        return value

    def _file_field(self, path: str, key: str) -> Any:
        if key not in ("properties", "tags"):
            return self.notes.file_field(path, key)
        properties, broken, past_limit = self.notes.visible[path].front()
        if past_limit:
            return Failed(broken[""])
        if key == "tags":
            return self.notes.file_field(path, key)
        return {
            name: self._property(path, name, self.declared(name)) for name in properties if name not in broken
        }

    def _computed(self, cell: _Cell) -> Any:
        working = self._working
        if cell in working:
            raise _Passed(_cycle(list(working), cell))
        working[cell] = None
        if len(working) > 1:
            if self._stack > _STACK:
                raise _TooDeep
            return self._work_out(cell)
        value, loop = None, self._context.loop
        while working:
            try:
                value = self._work_out(next(reversed(working)))
            except _TooDeep:
                self._stack, self._context.loop = 0, loop
        self._context.loop = loop
        return value

    def _work_out(self, cell: _Cell) -> Any:
        path, group, key = cell
        stack = self._stack
        if group == "ai":
            self._stack += 10
            value = self._ai(path, self.base.ai[key])
        elif isinstance(code := self._formulas[key], Compiled):
            self._stack += 3 + min(code.size, MAX_DEPTH)
            value = self.run(path, self.base.formulas[key], code)
        else:
            value = code
        self._stack = stack
        del self._working[cell]
        self._kept[group, key][path] = value
        return value

    def _ai(self, path: str, field: AiField) -> Any:
        context = self._context
        outer = context.path, context.left
        context.path, context.left = path, MAX_STEPS
        try:
            state, value = self._answer(path, field)
            self.ai_states.setdefault(path, {})[field.name] = state
        except Fault as fault:
            value = Failed(str(fault))
        finally:
            context.path, context.left = outer
        return value

    def _answer(self, path: str, field: AiField) -> tuple[str, Any]:
        own = self.read(path, "note", field.name)
        if not is_empty(own):
            return "own", own
        task = AiTask(self.name, path, field, self._inputs(path, field))
        answer = self._look_up(task)
        reaches_out = any(
            each.group in ("formula", "ai") or each.key == "backlinks" for each in map(field_of, field.inputs)
        )
        # Its inputs may differ just because it was worked out from notes that this reader cannot see.
        if answer and answer.stale and reaches_out and self.notes.is_scoped:
            answer = None
        if answer is None or answer.stale:
            self.unfilled.setdefault(path, {})[field.name] = task
        if answer is None:
            return "missing", None
        return "stale" if answer.stale else "fresh", from_data(answer.value, self._context)

    def _inputs(self, path: str, field: AiField) -> dict[str, Any]:
        facts = self.notes.visible[path]
        names = field.inputs or [
            *(Field("note", key).id for key in facts.front().properties if key not in self.base.ai),
            BODY,
        ]
        return {
            name: facts.prose() if name == BODY else to_data(self.read(path, *field_of(name)))
            for name in ("file.name", *names)
        }


def _formula(source: str) -> Compiled | Failed | None:
    try:
        return compiled(source, row=True) if source.strip() else None
    except Fault as fault:
        return Failed(explain(source, fault))


def _passed(cause: str, path: str, reader: str) -> _Passed:
    return _Passed(
        cause if path == reader or cause.startswith(("From ", "A cycle")) else f"From {path}: {cause}"
    )


def _cycle(working: list[_Cell], cell: _Cell) -> str:
    cells = working[working.index(cell) :]
    # The same words, whichever of them was asked for first.
    first = cells.index(min(cells))
    cells = cells[first:] + cells[: first + 1]
    across = len({path for path, _, _ in cells}) > 1
    names = [f"{group}.{key}" + (f" of {File(path).name}" if across else "") for path, group, key in cells]
    shown = names if len(names) <= 6 else [*names[:4], "…", names[-1]]
    return f"A cycle: {' → '.join(shown)}. Change one of them so that it does not need the next."
