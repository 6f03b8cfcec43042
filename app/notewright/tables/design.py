"""Changes to a base itself. They are made on its data, and `text` splices them into what was written."""

import copy
from collections.abc import Sequence
from typing import Any

from notewright.errors import BadInput, unknown
from notewright.expressions.evaluate import check
from notewright.tables.base import TYPES, VIEW_TYPES, Field, Sort, field_of, parse_base
from notewright.tables.conditions import (
    Condition,
    condition_of,
    expression_of,
    literal,
    reference,
    split_filters,
)
from notewright.tables.summaries import BUILT_IN
from notewright.tables.yaml_writing import rewrite
from notewright.vault.yaml_reading import Broken

_NUMBERS = '.filter(value.isType("number"))'
# What follows the list of the related notes' values.
ROLLUPS = {
    "list": ".flat().unique()",
    "count": ".length",
    "sum": f"{_NUMBERS}.reduce(acc + value, 0)",
    "average": f"{_NUMBERS}.mean()",
    "min": ".filter(!value.isEmpty()).sort()[0]",
    "max": ".filter(!value.isEmpty()).sort().reverse()[0]",
}


class Design:
    """What concerns a view is done to the one at the index given, or to the one last added."""

    def __init__(self, text: str, name: str, view: int = 0) -> None:
        self._text, self._name = text, name
        self._base = parse_base(text, name)
        self._index = view
        self._data = copy.deepcopy(self._base.data)

    def text(self) -> str:
        try:
            return self._text if self._data == self._base.data else rewrite(self._text, self._data)
        except Broken as error:
            raise BadInput(f"{self._name} was not changed: {error}. Edit it as text.") from None

    def add_field(
        self,
        name: str,
        type: str = "text",
        *,
        choices: Sequence[str] = (),
        target: str = "",
        multiple: bool | None = None,
    ) -> None:
        """Declare a property, or declare it anew, and show it."""
        if type not in TYPES:
            raise BadInput(unknown("field type", type, TYPES))
        field = Field("note", _named(name))
        _set(self._settings(field), type=type, choices=list(choices), target=target, multiple=multiple)
        self._show(field)

    def set_label(self, name: str, label: str) -> None:
        _set(self._settings(field_of(name)), displayName=label)

    def add_formula(self, name: str, source: str) -> None:
        """A formula of that name is replaced."""
        check(source, row=True)
        self._section("formulas", self._data)[_named(name)] = source
        self._show(Field("formula", _named(name)))

    def add_reverse(self, name: str, relation: str) -> None:
        """The other side of a relation: the notes whose property `relation` links to the row."""
        theirs = _of_linked(field_of(relation))
        self.add_formula(name, f"file.backlinks.filter(list({theirs}).contains(file))")

    def add_rollup(self, name: str, relation: str, field: str, how: str) -> None:
        """One of ROLLUPS over a field of the notes that a relation, or its reverse side, leads to."""
        if how not in ROLLUPS:
            raise BadInput(unknown("rollup", how, ROLLUPS))
        values = "" if how == "count" else f".map({_of_linked(field_of(field))})"
        self.add_formula(name, f"list({reference(relation)}){values}{ROLLUPS[how]}")

    def add_ai(
        self,
        name: str,
        prompt: str,
        type: str = "text",
        *,
        choices: Sequence[str] = (),
        inputs: Sequence[str] = (),
        agent: str = "",
    ) -> None:
        name, declared = _named(name), {"prompt": prompt}
        _set(declared, agent=agent, type=type, choices=list(choices), inputs=list(inputs))
        self._section("ai", self._data)[name] = declared
        if fault := parse_base(self.text(), self._name).bad_ai.get(name):
            raise BadInput(fault)
        self._show(Field("ai", name))

    def remove_field(self, name: str) -> None:
        """Take it out of the base and of every view. The notes keep their values."""
        field = field_of(name)
        if field.group in ("formula", "ai"):
            self._drop("formulas" if field.group == "formula" else "ai", self._data, field.key)
        for view in (each for each in self._views() if isinstance(each, dict)):
            for key in ("order", "sort"):
                if isinstance(view.get(key), list):
                    view[key] = [each for each in view[key] if _field_in(each) != field]
            if _field_in(view.get("groupBy")) == field:
                del view["groupBy"]
            self._drop("summaries", view, field)
        self._drop("properties", self._data, field)

    def allow_agent_writes(self, allowed: bool) -> None:
        _set(self._data, agentWrites=None if allowed else False)

    def add_view(self, name: str, type: str = "table") -> None:
        """It begins with the columns of the view before."""
        order = self._order()
        self._views().append({})
        self._index = len(self._views()) - 1
        self.set_type(type)
        self.rename_view(name)
        self.set_order(order)

    def rename_view(self, name: str) -> None:
        others = (each for each in self._views() if isinstance(each, dict) and each is not self._view())
        if any(str(each.get("name")).casefold() == _named(name).casefold() for each in others):
            raise BadInput(f"There is a view “{name}” already. Choose another name.")
        self._view()["name"] = _named(name)

    def remove_view(self) -> None:
        if len(self._views()) == 1:
            raise BadInput("A table needs one view. Add another first.")
        del self._views()[self._index]
        self._index = 0

    def set_type(self, type: str) -> None:
        if type not in VIEW_TYPES:
            raise BadInput(unknown("view type", type, VIEW_TYPES))
        self._view()["type"] = type

    def set_order(self, names: Sequence[str]) -> None:
        self._view()["order"] = list(names)

    def set_sort(self, sorts: Sequence[Sort]) -> None:
        written = self._view().get("sort")
        old = {_field_in(each): each for each in written} if isinstance(written, list) else {}
        _set(self._view(), sort=[_sorted(each, old.get(field_of(each.field))) for each in sorts])

    def set_group(self, group: Sort | None) -> None:
        _set(self._view(), groupBy=group and _sorted(group, self._view().get("groupBy")))

    def set_limit(self, limit: int | None) -> None:
        if limit is not None and limit < 0:
            raise BadInput("A limit cannot be below zero.")
        _set(self._view(), limit=limit or None)

    def set_summary(self, name: str, summary: str | None) -> None:
        known = [*BUILT_IN, *self._base.summaries]
        if summary and summary not in known:
            raise BadInput(unknown("summary", summary, known))
        self._drop("summaries", self._view(), field_of(name))
        if summary:
            self._section("summaries", self._view())[name] = summary

    def set_filters(self, parts: Sequence[Any], word: str = "and", *, all_views: bool = False) -> None:
        """The reverse of `conditions_of`: each part is a Condition, an expression or a nested group."""
        if word not in ("and", "or", "not"):
            raise BadInput("Filters are joined by and, or or not.")
        owner = self._data if all_views else self._view()
        old_word, old = split_filters(owner.get("filters"))
        # A condition that stays keeps its own spelling.
        spelt = {repr(condition_of(each)): each for each in old}
        new = [spelt.get(repr(p)) or expression_of(p) if isinstance(p, Condition) else p for p in parts]
        for each in new:
            if isinstance(each, str) and each not in old:
                check(each, row=True)
        if (word, new) != (old_word, old):
            _set(owner, filters={word: new} if new else None)

    def _section(self, key: str, owner: dict[str, Any]) -> dict[str, Any]:
        section = owner[key] = owner.get(key) or {}
        if not isinstance(section, dict):
            raise BadInput(
                f"“{key}” in {self._name} must hold lines of the form “name: value”. Mend it first."
            )
        return section

    def _settings(self, field: Field) -> dict[str, Any]:
        section = self._section("properties", self._data)
        key = next((key for key in reversed(section) if field_of(key) == field), str(field))
        if not isinstance(section.get(key), dict):
            section[key] = {}
        settings: dict[str, Any] = section[key]
        return settings

    def _drop(self, section: str, owner: dict[str, Any], name: str | Field) -> None:
        if isinstance(held := owner.get(section), dict) and held:
            _set(owner, **{section: {k: each for k, each in held.items() if name not in (k, field_of(k))}})

    def _views(self) -> list[Any]:
        views = self._data.get("views") or [{"type": "table", "name": "Table"}]
        listed = self._data["views"] = views if isinstance(views, list) else [views]
        return listed

    def _view(self) -> dict[str, Any]:
        view = self._views()[self._index]
        if not isinstance(view, dict):
            raise BadInput(f"The view in {self._name} must hold keys, such as “name:”. Mend it first.")
        return view

    def _order(self) -> list[Any]:
        order = self._view().get("order") or ["file.name"]
        return list(order) if isinstance(order, list) else [order]

    def _show(self, field: Field) -> None:
        if field not in map(_field_in, self._order()):
            self.set_order([*self._order(), field.id])


def new_design(name: str, folder: str) -> Design:
    """A base whose rows are the notes in a folder."""
    design = Design("", name)
    conditions = [Condition("file", "in folder", folder), Condition("file.ext", "is", "md")]
    design.set_filters(conditions, all_views=True)
    return design


def _named(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise BadInput("Give a name, on one line.")
    return name.strip()


def _set(data: dict[str, Any], **values: Any) -> None:
    """A value that says nothing takes its key away."""
    for key, value in values.items():
        if value not in (None, "", [], {}):
            data[key] = value
        elif data.get(key) != value:
            data.pop(key, None)


def _field_in(entry: Any) -> Field | None:
    name = entry.get("property") or entry.get("column") if isinstance(entry, dict) else entry
    return None if name is None else field_of(str(name))


def _sorted(sort: Sort, old: Any) -> dict[str, Any]:
    kept = (
        old if isinstance(old, dict) and _field_in(old) == field_of(sort.field) else {"property": sort.field}
    )
    return kept | {"direction": "DESC" if sort.descending else "ASC"}


def _of_linked(field: Field) -> str:
    """The field of the note that a loop's `value` links to. Properties are spelt as Obsidian needs."""
    group = {"note": "properties"}.get(field.group, field.group)
    return f"value.asFile().{group}" + (
        f".{field.key}" if field.key.isidentifier() else f"[{literal(field.key)}]"
    )
