"""A scene, its edges, and what a node type is."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jsonschema import Draft202012Validator, validators
from referencing import Registry

from notewright.errors import BadInput
from notewright.scenes.packs import Pack
from notewright.scenes.patterns import match_pattern

if TYPE_CHECKING:
    from notewright.scenes.catalog import Catalog
    from notewright.scenes.evaluator import Node

# The path inside a value, what is wrong there, and the part at fault.
Misfit = tuple[str, str, Any]

EDGE = re.compile(r"\$([^\W\d]\w*)((?:\.[^.\s]+)*)")

# The default registry would fetch a remote `$ref`.
OFFLINE: Registry[Any] = Registry()
_Validator: Any = validators.extend(Draft202012Validator, {"pattern": match_pattern})  # type: ignore[no-untyped-call]

_PLAIN_TYPES = {"string": str, "object": dict, "array": list, "None": object}

AGENT_INPUT = {
    "type": "object",
    "properties": {
        "message": {"type": "string"},
        "context": {"type": "string"},
        "trigger": {"type": "object"},
    },
    "required": ["message"],
}


@dataclass(frozen=True)
class Scene:
    """A scene that has passed its checks."""

    file: Path
    id: str
    kind: str
    description: str
    args: dict[str, Any]
    examples: list[dict[str, Any]]
    nodes: dict[str, dict[str, Any]]
    output: Any
    reply: str | None
    pack: Pack | None = None

    @classmethod
    def of(cls, file: Path, data: dict[str, Any], pack: Pack | None = None) -> "Scene":
        kind = data.get("kind", "action")
        args = AGENT_INPUT if kind == "agent" else data.get("args", {"type": "object", "properties": {}})
        name = f"{pack.name}/{data['id']}" if pack else data["id"]
        return cls(
            *(file, name, kind, data.get("description", ""), args, data.get("examples", [])),
            *(data["nodes"], data["output"], data.get("reply"), pack),
        )

    @cached_property
    def _validator(self) -> Draft202012Validator:
        return validator(self.args)

    @cached_property
    def is_agent(self) -> bool:
        """Whether calling it hands work on. A tool may hold an agent's brain too."""
        return self.kind == "agent" or any(node["type"] == "agent_brain" for node in self.nodes.values())

    def check_args(self, args: Any) -> None:
        if wrong := _misfits(self._validator, args):
            raise BadInput(f"Bad arguments for {self.id}: {in_a_line(wrong)}.")

    def capabilities(self) -> list[str]:
        """Those that its own nodes name, as written."""
        return [node["name"] for node in self.nodes.values() if node["type"] == "capability"]

    def listed(self, key: str) -> list[Any]:
        """All that the nodes list in a field, such as `tools`."""
        lists = (node.get(key) for node in self.nodes.values())
        return [item for items in lists if isinstance(items, list) for item in items]


# A field's name, and what is wrong with it.
Fault = tuple[str, str]


@dataclass(frozen=True)
class NodeType:
    evaluate: Callable[["Node"], Any]
    # The JSON Schema of each field. The reference is made from their `description`s, and from `about`.
    fields: dict[str, dict[str, Any]]
    required: tuple[str, ...] = ()
    # Fields that are never scanned for edges.
    verbatim: tuple[str, ...] = ()
    # Further checks on load, given the fields that hold no edge at their top.
    check: Callable[[Mapping[str, Any], Scene, "Catalog"], Iterator[Fault]] | None = None
    # Fields that name scenes, each with the kind that those must be, if that matters. Such a field holds
    # a name or `{"id": name}`, or a list of them. Checks and permissions follow these.
    calls: dict[str, str | None] = field(default_factory=dict)
    # What it does and gives, in a sentence.
    about: str = ""


def described(schema: dict[str, Any], words: str) -> dict[str, Any]:
    return {"description": words, **schema}


def defaults(schema: dict[str, Any]) -> dict[str, Any]:
    """Of the properties of an object's schema."""
    properties = schema.get("properties", {})
    return {key: p["default"] for key, p in properties.items() if isinstance(p, dict) and "default" in p}


def edge(value: Any) -> tuple[str, list[str]] | None:
    """The name and the path of `$name.field.0`."""
    found = EDGE.fullmatch(value) if isinstance(value, str) else None
    return (found[1], found[2].split(".")[1:]) if found else None


def edges(value: Any, where: str) -> Iterator[tuple[str, str, list[str]]]:
    """Every edge in a field: where it stands, its name and its path."""
    if found := edge(value):
        yield where, *found
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from edges(item, f"{where}.{key}")


def validator(schema: dict[str, Any]) -> Draft202012Validator:
    checker: Draft202012Validator = _Validator(schema, registry=OFFLINE)
    return checker


def misfits(schema: dict[str, Any], value: Any) -> list[Misfit]:
    """How a value breaks a JSON Schema."""
    # Most fields ask only for a type, and making a validator costs more than the rest of a node.
    only_a_type = schema.keys() <= {"type", "description"}
    if only_a_type and isinstance(value, _PLAIN_TYPES.get(str(schema.get("type")), ())):
        return []
    return _misfits(validator(schema), value)


def _misfits(checker: Draft202012Validator, value: Any) -> list[Misfit]:
    return [
        (".".join(map(str, error.absolute_path)), _worded(error), error.instance)
        for error in checker.iter_errors(value)
    ]


def _worded(error: Any) -> str:
    if error.validator == "not":
        return "it needs a value" if error.instance is None else f"{error.instance!r:.200} is not allowed"
    # Few can read a pattern, so what the field is for is said too.
    about = error.schema.get("description") if error.validator == "pattern" else None
    return f"{error.message[:300]}. {about}" if about else str(error.message[:300])


def in_a_line(wrong: list[Misfit]) -> str:
    return "; ".join(f"{path}: {message}" if path else message for path, message, _ in wrong)
