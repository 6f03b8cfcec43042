"""A scene, its edges, and what a node type is."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jsonschema import Draft202012Validator
from referencing import Registry

from notewright.errors import BadInput

if TYPE_CHECKING:
    from notewright.scenes.catalog import Catalog
    from notewright.scenes.evaluator import Node

EDGE = re.compile(r"\$([^\W\d]\w*)((?:\.[^.\s]+)*)")

# The default registry would fetch a remote `$ref`.
OFFLINE: Registry[Any] = Registry()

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

    @classmethod
    def of(cls, file: Path, data: dict[str, Any]) -> "Scene":
        kind = data.get("kind", "action")
        args = AGENT_INPUT if kind == "agent" else data.get("args", {"type": "object", "properties": {}})
        return cls(
            *(file, data["id"], kind, data.get("description", ""), args, data.get("examples", [])),
            *(data["nodes"], data["output"], data.get("reply")),
        )

    def check_args(self, args: Any) -> None:
        if wrong := misfits(self.args, args):
            faults = "; ".join(f"{path}: {message}" if path else message for path, message, _ in wrong)
            raise BadInput(f"Bad arguments for {self.id}: {faults}.")

    def listed(self, key: str) -> list[Any]:
        """All that the nodes list in a field, such as `tools`."""
        lists = (node.get(key) for node in self.nodes.values())
        return [item for items in lists if isinstance(items, list) for item in items]


# A field's name, and what is wrong with it.
Fault = tuple[str, str]


@dataclass(frozen=True)
class NodeType:
    evaluate: Callable[["Node"], Any]
    # The JSON Schema of each field.
    fields: dict[str, dict[str, Any]]
    required: tuple[str, ...] = ()
    # Fields that are never scanned for edges.
    verbatim: tuple[str, ...] = ()
    # Further checks on load, given the fields that hold no edge at their top.
    check: Callable[[Mapping[str, Any], Path, "Catalog"], Iterator[Fault]] | None = None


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


def misfits(schema: dict[str, Any], value: Any) -> list[tuple[str, str, Any]]:
    """How a value breaks a JSON Schema: the path inside it, the message and the part at fault."""
    return [
        (".".join(map(str, error.absolute_path)), error.message[:300], error.instance)
        for error in Draft202012Validator(schema, registry=OFFLINE).iter_errors(value)
    ]
