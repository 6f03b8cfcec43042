"""What a base says: its filters, formulas, fields and views. Only YAML that cannot be read is fatal."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from notewright.errors import BadInput, unknown
from notewright.expressions.files import FILE_FIELDS
from notewright.vault.text import BOM
from notewright.vault.yaml_reading import Broken, PastLimit, load

TYPES = ("text", "number", "checkbox", "date", "select", "list", "relation")
AI_TYPES = ("text", "number", "checkbox", "select")
VIEW_TYPES = ("table", "cards", "board")
# Among an `ai` field's inputs: the note's text below its front matter.
BODY = "file.body"

_AI_KEYS = ("prompt", "agent", "type", "choices", "inputs")
_ID = re.compile(r"""(note|property|file|formula|ai)(?:\.(.+)|\[(["'])(.+)\3\])""", re.DOTALL)


class Field(NamedTuple):
    # "note", "file", "formula" or "ai".
    group: str
    key: str

    def __str__(self) -> str:
        return f"{self.group}.{self.key}"

    @property
    def id(self) -> str:
        """As a view's `order` has it."""
        return self.key if self.group == "note" and not _ID.fullmatch(self.key) else str(self)


def field_of(name: str) -> Field:
    found = _ID.fullmatch(name)
    if not found:
        return Field("note", name)
    return Field("note" if found[1] == "property" else found[1], found[2] or found[4])


class Sort(NamedTuple):
    field: str
    descending: bool = False


@dataclass(frozen=True)
class Setting:
    """What `properties` declares of a field."""

    label: str = ""
    type: str = ""
    choices: tuple[str, ...] = ()
    # Where a relation's notes are: a base, with or without "#View", or a folder.
    target: str = ""
    multiple: bool | None = None


@dataclass(frozen=True)
class AiField:
    name: str
    prompt: str
    agent: str = "chat"
    type: str = "text"
    choices: tuple[str, ...] = ()
    # Fields, or BODY. With none, it is given the row's properties and its text.
    inputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class View:
    name: str
    # One of VIEW_TYPES. `settings` has the type as it was written, and every other key.
    type: str
    filters: Any
    order: tuple[str, ...]
    sort: tuple[Sort, ...]
    group_by: Sort | None
    limit: int | None
    # Keyed as in `order`, however the field is spelt.
    summaries: dict[str, str]
    settings: dict[str, Any]
    problems: tuple[str, ...]


@dataclass
class Base:
    data: dict[str, Any]
    formulas: dict[str, str] = field(default_factory=dict)
    summaries: dict[str, str] = field(default_factory=dict)
    settings: dict[Field, Setting] = field(default_factory=dict)
    ai: dict[str, AiField] = field(default_factory=dict)
    # Why an `ai` field is not among them, by its name.
    bad_ai: dict[str, str] = field(default_factory=dict)
    views: list[View] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def agent_writes(self) -> bool:
        # "no", "deny" and slips of the pen all deny.
        return self.data.get("agentWrites", True) is True

    def view_index(self, name: str | None) -> int:
        names = [view.name for view in self.views]
        if not name or name in names:
            return names.index(name) if name else 0
        folded = [each.casefold() for each in names]
        if name.strip().casefold() not in folded:
            raise BadInput(unknown("view", name, names))
        return folded.index(name.strip().casefold())

    def setting(self, field: Field) -> Setting:
        declared = self.settings.get(field, Setting())
        if field.group in ("ai", "note") and not declared.type and (ai := self.ai.get(field.key)):
            return Setting(declared.label, ai.type, ai.choices)
        return declared

    def fault_of(self, field: Field) -> str:
        """Why no row can have this field, or ""."""
        if field.group == "ai" and field.key in self.bad_ai:
            return self.bad_ai[field.key]
        known = {"file": FILE_FIELDS, "formula": self.formulas, "ai": self.ai}.get(field.group)
        if known is None or field.key in known:
            return ""
        return unknown("formula" if field.group == "formula" else f"{field.group} field", field.key, known)


def parse_base(text: str, name: str, first_line: int = 1) -> Base:
    try:
        data = load(text.removeprefix(BOM))
    except PastLimit as error:
        raise BadInput(f"{name} is not read: {error}. Shorten it.") from None
    except Broken as error:
        line = first_line + error.line - 1
        raise BadInput(f"{name} is not valid YAML on line {line}: {error}. Mend that line.") from None
    if data is not None and not isinstance(data, dict):
        raise BadInput(f"{name} is not a base. It needs keys such as “filters:” and “views:”.")
    base = Base(data or {})
    base.formulas = {key: _text(each) for key, each in _section(base, "formulas").items()}
    base.summaries = {key: _text(each) for key, each in _section(base, "summaries").items()}
    # Early versions of Bases kept the labels under `display`.
    base.settings = {field_of(key): Setting(_text(each)) for key, each in _section(base, "display").items()}
    for key, each in _section(base, "properties").items():
        if isinstance(each, dict):
            base.settings[field_of(key)] = _setting(key, each, base.problems)
    declared = _section(base, "ai")
    for key, each in declared.items():
        try:
            base.ai[key] = _ai_field(key, each, base, list(declared))
        except BadInput as error:
            base.bad_ai[key] = f"ai.{key}: {error}"
    base.problems += base.bad_ai.values()
    views = _listed(base.data.get("views")) or [{}]
    base.views = [_view(each, number) for number, each in enumerate(views, 1)]
    return base


def _text(value: Any) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_text(each) for each in _listed(value) if each is not None))


def _section(base: Base, key: str) -> dict[str, Any]:
    section = base.data.get(key) or {}
    if isinstance(section, dict):
        return section
    base.problems.append(f"“{key}” is left out: it must hold lines of the form “name: value”.")
    return {}


def _setting(name: str, data: dict[str, Any], problems: list[str]) -> Setting:
    choices, target = _texts(data.get("choices")), _text(data.get("target"))
    kind = _text(data.get("type")) or ("select" if choices else "relation" if target else "")
    if kind and kind not in TYPES:
        problems.append(f"{name}: {unknown('field type', kind, TYPES)}")
        kind = ""
    multiple = data["multiple"] if isinstance(data.get("multiple"), bool) else None
    return Setting(_text(data.get("displayName")), kind, choices, target, multiple)


def _ai_field(name: str, data: Any, base: Base, others: list[str]) -> AiField:
    if not isinstance(data, dict):
        raise BadInput("It must hold keys, such as “prompt: What is this about?”.")
    if stray := [key for key in data if key not in _AI_KEYS]:
        raise BadInput(unknown("key", stray[0], _AI_KEYS))
    if not isinstance(data.get("prompt"), str) or not data["prompt"].strip():
        raise BadInput("It has no prompt. Say what the agent is to work out.")
    choices, inputs = _texts(data.get("choices")), _texts(data.get("inputs"))
    kind = _text(data.get("type")) or ("select" if choices else "text")
    if kind not in AI_TYPES:
        raise BadInput(unknown("type", kind, AI_TYPES))
    if (kind == "select") != bool(choices):
        raise BadInput("A select needs choices, and no other type has them.")
    for each in map(field_of, inputs):
        if each.key == name and each.group in ("ai", "note"):
            raise BadInput("It cannot be its own input.")
        is_known = str(each) == BODY or (each.group == "ai" and each.key in others)
        if not is_known and (fault := base.fault_of(each)):
            raise BadInput(fault)
    return AiField(name, data["prompt"].strip(), _text(data.get("agent")) or "chat", kind, choices, inputs)


def _view(data: Any, number: int) -> View:
    problems = []
    if not isinstance(data, dict):
        problems.append(f"View {number} must hold keys, such as “name:” and “order:”.")
        data = {}
    sorts = [_sort(each, problems) for each in _listed(data.get("sort"))]
    group = data.get("groupBy") or data.get("group_by")
    limit = data.get("limit")
    if limit not in (None, "") and not re.fullmatch("[0-9]{1,9}", str(limit)):
        problems.append(f"The limit “{limit}” is left out: it must be a whole number.")
        limit = None
    summaries = data.get("summaries") or {}
    if not isinstance(summaries, dict):
        problems.append("The view's summaries are left out: each must be of the form “field: Sum”.")
        summaries = {}
    order = _texts(data.get("order")) or ("file.name",)
    shown = {field_of(name): name for name in order}
    return View(
        name=_text(data.get("name")) or ("Table" if number == 1 else f"View {number}"),
        type=data["type"] if data.get("type") in VIEW_TYPES else "table",
        filters=data.get("filters"),
        order=order,
        sort=tuple(filter(None, sorts)),
        group_by=_sort(group, problems) if group else None,
        limit=int(limit or 0) or None,
        summaries={shown.get(field_of(key), key): _text(each) for key, each in summaries.items() if each},
        settings=data,
        problems=tuple(problems),
    )


def _sort(data: Any, problems: list[str]) -> Sort | None:
    if not isinstance(data, dict):
        data = {"property": data}
    # Early versions of Bases wrote `column`.
    name = data.get("property") or data.get("column")
    direction = _text(data.get("direction")).upper() or "ASC"
    if name and not isinstance(name, dict | list) and direction in ("ASC", "DESC"):
        return Sort(_text(name), direction == "DESC")
    problems.append("A sort or group is left out: it needs a “property”, and a “direction” of ASC or DESC.")
    return None
