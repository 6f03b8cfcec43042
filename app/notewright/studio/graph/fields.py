"""The fields of a node's form, made from the schemas of its type and of what it calls."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from notewright.errors import BadInput
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import NAMES, SHAPE, parse_json
from notewright.scenes.packs import Pack
from notewright.scenes.scene import described, edge, misfits
from notewright.studio.graph.editing import GIVEN, OUTPUT, Data, Place, Types, dotted, value_at

Schema = dict[str, Any]

_AFTER = described(NAMES, "Nodes to evaluate first, for their side effects.")
_LONG = ("text", "expr", "prompt", "system", "reply")
_OUTER = ("id", "kind", "description", "args", "examples", "output", "reply")


@dataclass(frozen=True)
class Known:
    """All that the forms need of the catalog, so that making one reads no file."""

    types: Types
    # The schemas of their arguments, by the names that the scene would use.
    capabilities: dict[str, Schema]
    scenes: dict[str, Schema]

    @classmethod
    def of(cls, catalog: Catalog, pack: Pack | None) -> "Known":
        capabilities = {n: c.schema or c.args.model_json_schema() for n, c in catalog.capabilities.items()}
        scenes = catalog.built_in | {s.id: s for s in catalog.scenes() if s.pack or not pack}
        scenes |= pack.scenes if pack else {}
        return cls(catalog.node_types, capabilities, {name: scene.args for name, scene in scenes.items()})


class Field(NamedTuple):
    place: Place
    required: bool
    # Of what the form holds, which for a `loose` field is text.
    schema: Schema
    shown: Any
    # It takes an edge, plain text or any JSON.
    loose: bool

    @property
    def name(self) -> str:
        return dotted(self.place[2:] or self.place)

    def value(self, typed: Any) -> Any:
        return _parsed(typed) if self.loose and typed is not None else typed


def _parsed(text: str) -> Any:
    try:
        return parse_json(text, Path("field"))
    except BadInput as error:
        # Liquid starts with a brace too.
        if text.lstrip().startswith(("{", "[", '"')) and not text.lstrip().startswith(("{{", "{%", "[[")):
            raise BadInput(str(error).removeprefix("field: ")) from error
        return text


def fields_of(data: Data, name: str | None, known: Known) -> list[Field]:
    """Of a node. For any other name, those of the scene itself."""
    if name is None or name not in data["nodes"]:
        keys = {OUTPUT: ("output", "reply"), "input": ("args", "examples")}.get(name or "", _OUTER)
        return [_field(data, (key,), SHAPE["properties"][key], key in SHAPE["required"]) for key in keys]
    node, found = data["nodes"][name], []
    kind = known.types.get(str(value_at(node, ("type",))))
    if kind is None:
        return [_field(data, ("nodes", name, "type"), {"enum": list(known.types)}, True)]
    takes: Any = None
    for key, schema in (kind.fields | {"after": _AFTER}).items():
        place = ("nodes", name, key)
        if key in kind.calls and schema.get("type") == "string":
            schema, takes = schema | {"enum": sorted(known.scenes)}, known.scenes.get(str(node.get(key)))
        elif (node["type"], key) == ("capability", "name"):
            names = known.capabilities
            schema, takes = schema | {"enum": sorted(names)}, names.get(str(node.get(key)))
        parts, given = value_at(takes, ("properties",)), node.get(key, {})
        if key == "args" and isinstance(parts, dict) and isinstance(given, dict):
            wanted = takes.get("required")
            for each in {**parts, **given}:
                part = parts[each] if isinstance(parts.get(each), dict) else {}
                # A loop gives this one itself.
                if each in given or node["type"] != "for_each" or each != node.get("as", "item"):
                    found.append(
                        _field(data, (*place, each), part, isinstance(wanted, list) and each in wanted)
                    )
        else:
            found.append(_field(data, place, schema, key in kind.required))
    return found


def _field(data: Data, place: Place, schema: Schema, required: bool) -> Field:
    """Only the shape of a value is the form's business. The scene's checks judge the rest."""
    # A capability's optional argument is written as its type or null.
    choices = schema["anyOf"] if isinstance(schema.get("anyOf"), list) else []
    if len(kinds := [each for each in choices if each != {"type": "null"}]) == 1:
        schema = schema | kinds[0] if isinstance(kinds[0], dict) else schema
    value, kind = value_at(data, place), schema.get("type")
    about = {"title": dotted(place[2:] or place), "description": str(schema.get("description", ""))}
    tall = {"format": "markdown"} if place[-1] in _LONG and len(place) < 4 and not edge(value) else {}
    plain: Schema | None = None
    if isinstance(options := [True, False] if kind == "boolean" else schema.get("enum"), list):
        plain = {"enum": options if value is None or value in options else [value, *options]}
    elif kind == "string":
        plain = {"type": "string", **tall}
    elif kind == "array" and value_at(schema, ("items", "type")) == "string":
        plain = NAMES
    if plain and (value is None or not misfits(plain, value)):
        return Field(place, required, plain | about, value, False)
    shown = None if value is None else json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict | list) and len(shown or "") > 40:
        shown = json.dumps(value, indent=2, ensure_ascii=False)
    with suppress(BadInput):
        shown = value if isinstance(value, str) and value and _parsed(value) == value else shown
    return Field(place, required, {"type": "string", **tall} | about, shown, True)


def sockets(data: Data, source: str, target: str, known: Known) -> list[Place]:
    """The fields of `target` that an edge from `source` could go to."""
    if target == OUTPUT:
        return [("output",)]
    kind = known.types.get(str(value_at(data, ("nodes", target, "type"))))
    found = []
    for field in fields_of(data, target, known) if kind else []:
        key, held = field.place[2], value_at(data, field.place)
        if key == "with" and isinstance(held, dict | None):
            names = dict.fromkeys([source.rpartition(".")[2], *(held or ())])
            found += [(*field.place, each) for each in names]
        elif kind and key not in kind.verbatim and (key != "after" or source.partition(".")[0] not in GIVEN):
            found.append(field.place)
    return found
