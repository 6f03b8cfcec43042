"""Finding all the faults of a scene at once, each with its node and field."""

import graphlib
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from jsonschema import Draft202012Validator, SchemaError

from notewright.errors import BadInput, json_fault, unknown
from notewright.folders import read_text
from notewright.scenes.packs import Pack
from notewright.scenes.patterns import pattern_fault
from notewright.scenes.scene import Fault, NodeType, Scene, described, edge, edges, misfits
from notewright.scenes.templates import parse_template
from notewright.vault.files import is_text

if TYPE_CHECKING:
    from notewright.scenes.catalog import Catalog

FORMAT = 1
MOST_CHARACTERS = 2_000_000
TEXT = {"type": "string"}
OBJECT = {"type": "object"}
NAMES = {"type": "array", "items": TEXT}
# In Python, `$` alone would let a final line break through.
ID = TEXT | {"pattern": r"^[A-Za-z][A-Za-z0-9_-]*$(?!\n)", "maxLength": 60}
EXAMPLES = {
    "type": "array",
    "items": {
        "type": "object",
        "required": ["say"],
        "properties": {
            "say": described(TEXT | {"minLength": 1}, "A request that calls for it."),
            "args": described(OBJECT, "The arguments for that request."),
        },
    },
}
# The outer shape. Each node type says what its own fields are.
SHAPE: dict[str, Any] = {
    "type": "object",
    "required": ["format", "id", "nodes", "output"],
    "properties": {
        "format": {"const": FORMAT},
        "id": described(ID, "Its name: a letter, then letters, digits, `_` and `-`."),
        "kind": described({"enum": ["action", "agent"]}, "A tool is an action, which is the default."),
        "description": described(TEXT, "One short sentence, by which a model chooses it."),
        "args": described(
            OBJECT | {"properties": {"type": {"const": "object"}}}, "The JSON Schema of `$input`."
        ),
        "examples": described(EXAMPLES, "Requests that call for it, the most typical first."),
        "nodes": {
            "type": "object",
            "additionalProperties": {"type": "object", "required": ["type"], "properties": {"type": TEXT}},
        },
        "output": described({"not": {"type": "null"}}, "What it gives. Evaluation pulls from here."),
        "reply": described(TEXT, "Liquid over `args` and `result`: what the person is shown."),
    },
}


def read_json(file: Path) -> Any:
    return parse_json(read_text(file), file)


def parse_json(text: str, file: Path) -> Any:
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"{file}: the file may hold at most {MOST_CHARACTERS:,} characters.")
    try:
        data = json.loads(
            text, object_pairs_hook=_without_repeats, parse_constant=_no_constant, parse_float=_finite
        )
        if "\\u" in text and not is_text(json.dumps(data, ensure_ascii=False)):
            raise ValueError("a \\u escape is only half of a character. Write the character itself")
    except json.JSONDecodeError as error:
        raise BadInput(
            f"{file}: line {error.lineno}, column {error.colno}: not JSON. {json_fault(error)}."
        ) from error
    except RecursionError as error:
        raise BadInput(f"{file}: it is nested too deeply.") from error
    except ValueError as error:
        raise BadInput(f"{file}: {error}.") from error
    return data


def _finite(written: str) -> float:
    if math.isinf(number := float(written)):
        raise ValueError(f"the number {written[:40]} is too large")
    return number


def _no_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON. Write a number or null")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} stands twice in one object")
        found[key] = value
    return found


def find_faults(file: Path, data: Any, catalog: "Catalog", pack: Pack | None = None) -> list[str]:
    try:
        return [f"{file}: {fault}" for fault in _faults(file, data, catalog, pack)]
    except RecursionError:
        return [f"{file}: it is nested too deeply."]


def _faults(file: Path, data: Any, catalog: "Catalog", pack: Pack | None) -> Iterator[str]:
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
        yield f"field 'format': format {data['format']} needs a newer Notewright."
        return
    unfed = 'nothing is connected to it. Connect the node that gives the result, as in "$text".'
    shape = [(path, unfed if path == "output" else why, part) for path, why, part in misfits(SHAPE, data)]
    yield from (f"field {path!r}: {message}" if path else message for path, message, _ in shape)
    if not isinstance(data, dict) or not isinstance(data.get("nodes"), dict):
        return
    spoilt = {path.split(".")[0] for path, _, _ in shape}
    sound = {key: value for key, value in data.items() if key not in spoilt - {"nodes"}}
    scene = Scene.of(file, {"id": "", "output": None} | sound, pack)
    yield from _tool_faults(scene)
    needs: dict[str, set[str]] = {}
    for name, node in scene.nodes.items():
        needs[name] = set()
        if not isinstance(node, dict) or not isinstance(node.get("type"), str):
            continue
        if name in _given(scene):
            whose = "the scene's arguments" if name == "input" else "the mod's settings"
            yield f"node {name!r}: that name is taken by {whose}."
        for where, message in _node_faults(scene, node, catalog, needs[name]):
            yield f"node {name!r}, field {where!r}: {message}"
    yield from _call_faults(scene, catalog)
    wanted: set[str] = set()
    for where, message in _edge_faults(scene, scene.output, "output", wanted):
        yield f"field {where!r}: {message}"
    yield from _graph_faults(scene, needs, wanted, catalog)


def _tool_faults(scene: Scene) -> Iterator[str]:
    try:
        parse_template(scene.reply or "")
    except BadInput as error:
        yield f"field 'reply': {error}"
    if scene.kind == "action" and (fault := schema_fault(scene.args, "args")):
        yield f"field {fault[0]!r}: {fault[1]}"
        return
    for number, example in enumerate(scene.examples if scene.kind == "action" else []):
        # An example may leave out a required argument, to show a request that does not give it.
        for _, message, _ in misfits(scene.args | {"required": []}, example.get("args", {})):
            yield f"field 'examples.{number}.args': {message}"


def schema_fault(schema: dict[str, Any], field: str) -> Fault | None:
    """What is wrong with a JSON Schema that an author wrote."""
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return ".".join([field, *map(str, error.absolute_path)]), error.message
    if any(key in json.dumps(schema) for key in ('"$ref"', '"$dynamicRef"')):
        return field, "write the schema out in place; models and forms cannot follow $ref."
    return (field, fault) if (fault := pattern_fault(schema)) else None


def _call_faults(scene: Scene, catalog: "Catalog") -> Iterator[str]:
    pack = scene.pack
    for call in catalog.calls(scene):
        # Another mod may be off just now, which is no fault of this one.
        if edge(call.name) or (pack and call.name.rpartition("/")[0] not in ("", pack.name)):
            continue
        where = f"node {call.node!r}, field {call.field!r}"
        try:
            packed = catalog.find(call.name, call.kind, pack)
        except BadInput as error:
            yield f"{where}: {error}"
            continue
        needed = needs_of(catalog.built_in[call.name], catalog) if pack and not packed else []
        if lacking := [name for name in needed if pack and not pack.grant.can_use(name)]:
            yield f"{where}: {call.name} needs {', '.join(lacking)}. Add that to the mod's 'permissions'."


def needs_of(scene: Scene, catalog: "Catalog") -> list[str]:
    """The capabilities that a built-in scene cannot do without. An agent can do without its tools."""
    calls = catalog.calls(scene) if scene.kind == "action" else ()
    inner = (needs_of(catalog.built_in[call.name], catalog) for call in calls)
    return sorted(set(scene.capabilities()).union(*inner))


def _node_faults(
    scene: Scene, node: dict[str, Any], catalog: "Catalog", needs: set[str]
) -> Iterator[tuple[str, str]]:
    kind = catalog.node_types.get(node["type"])
    for key, value in _scanned(node, kind):
        yield from _edge_faults(scene, value, key, needs)
    if misfits(NAMES, node.get("after", [])):
        yield "after", "This must be a list of node names."
    else:
        needs.update(name for name in node.get("after", []) if name in scene.nodes)
        yield from (
            ("after", unknown("node", n, scene.nodes)) for n in node.get("after", []) if n not in needs
        )
    if kind is None:
        yield "type", unknown("node type", node["type"], catalog.node_types)
        return
    yield from ((key, "This field is required.") for key in kind.required if key not in node)
    sound = {}
    for key, value in node.items():
        if key in ("type", "after"):
            continue
        if key not in kind.fields:
            yield key, unknown("field", key, kind.fields)
            continue
        scanned = key not in kind.verbatim
        # What an edge carries is checked when it arrives.
        wrong = [m for m in misfits(kind.fields[key], value) if not (scanned and edge(m[2]))]
        yield from ((f"{key}.{path}".rstrip("."), message) for path, message, _ in wrong)
        if not wrong and not (scanned and edge(value)):
            sound[key] = value
    if kind.check:
        yield from kind.check(sound, scene, catalog)


def _scanned(node: dict[str, Any], kind: NodeType | None) -> Iterator[tuple[str, Any]]:
    skipped = ("type", "after", *(kind.verbatim if kind else ()))
    return ((key, value) for key, value in node.items() if key not in skipped)


def _given(scene: Scene) -> tuple[str, ...]:
    """What an edge can name besides nodes."""
    return ("input", "settings") if scene.pack else ("input",)


def _edge_faults(scene: Scene, value: Any, field: str, needs: set[str]) -> Iterator[tuple[str, str]]:
    arguments = scene.args.get("properties")
    for where, name, path in edges(value, field):
        if name in scene.nodes:
            needs.add(name)
        elif name not in _given(scene):
            yield where, unknown("node", name, [*scene.nodes, *_given(scene)])
        elif scene.pack and name == "settings":
            if path and path[0] not in scene.pack.setting_names:
                yield where, unknown("setting", path[0], scene.pack.setting_names)
        elif path and arguments and isinstance(arguments, dict) and path[0] not in arguments:
            yield where, unknown("argument", path[0], arguments)


def _graph_faults(
    scene: Scene, needs: dict[str, set[str]], wanted: set[str], catalog: "Catalog"
) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        node = scene.nodes[cycle[0]]
        fields = _scanned(node, catalog.node_types.get(node["type"]))
        where = next((w for k, v in fields for w, name, _ in edges(v, k) if name == cycle[1]), "after")
        yield f"node {cycle[0]!r}, field {where!r}: This edge makes a cycle: {' -> '.join(cycle)}."
    reached: set[str] = set()
    while wanted:
        reached |= wanted
        wanted = set().union(*(needs[name] for name in wanted)) - reached
    for name in scene.nodes:
        if name not in reached and scene.output is not None:
            yield f"node {name!r}: nothing reaches it. Use its value, or name it in another node's 'after'."
