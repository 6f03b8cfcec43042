"""Finding all the faults of a scene at once, each with its node and field."""

import graphlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from jsonschema import Draft202012Validator, SchemaError

from notewright.errors import BadInput, unknown
from notewright.scenes.scene import NodeType, Scene, edge, edges, misfits
from notewright.scenes.templates import parse_template
from notewright.settings import read_text, shipped

if TYPE_CHECKING:
    from notewright.scenes.catalog import Catalog

FORMAT = 1
MOST_CHARACTERS = 2_000_000
NAMES = {"type": "array", "items": {"type": "string"}}


def read_scene(file: Path) -> Any:
    text = read_text(file)
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"{file}: a scene may hold at most {MOST_CHARACTERS:,} characters.")
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_no_constant)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"{file}: line {error.lineno}, column {error.colno}: not JSON. {error.msg}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file}: {error}.") from error


def _no_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON. Write a number or null")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} stands twice in one object")
        found[key] = value
    return found


def find_faults(file: Path, data: Any, catalog: "Catalog") -> list[str]:
    try:
        return [f"{file}: {fault}" for fault in _faults(file, data, catalog)]
    except RecursionError:
        return [f"{file}: it is nested too deeply."]


def _faults(file: Path, data: Any, catalog: "Catalog") -> Iterator[str]:
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
        yield f"field 'format': format {data['format']} needs a newer Notewright."
        return
    schema = json.loads(read_text(shipped("resources") / "scene.schema.json"))
    shape = misfits(schema, data)
    yield from (f"field {path!r}: {message}" if path else message for path, message, _ in shape)
    if not isinstance(data, dict) or not isinstance(data.get("nodes"), dict):
        return
    spoilt = {path.split(".")[0] for path, _, _ in shape}
    scene = Scene.of(
        file, {"id": "", "output": None} | {k: v for k, v in data.items() if k not in spoilt - {"nodes"}}
    )
    yield from _tool_faults(scene)
    needs: dict[str, set[str]] = {}
    for name, node in scene.nodes.items():
        needs[name] = set()
        if not isinstance(node, dict) or not isinstance(node.get("type"), str):
            continue
        if name == "input":
            yield "node 'input': that name is taken by the scene's arguments."
        for where, message in _node_faults(scene, node, catalog, needs[name]):
            yield f"node {name!r}, field {where!r}: {message}"
    wanted: set[str] = set()
    for where, message in _edge_faults(scene, scene.output, "output", wanted):
        yield f"field {where!r}: {message}"
    yield from _graph_faults(scene, needs, wanted, catalog)


def _tool_faults(scene: Scene) -> Iterator[str]:
    try:
        parse_template(scene.reply or "")
    except BadInput as error:
        yield f"field 'reply': {error}"
    try:
        Draft202012Validator.check_schema(scene.args)
    except SchemaError as error:
        yield f"field 'args.{'.'.join(map(str, error.absolute_path))}': {error.message}"
        return
    if '"$ref"' in json.dumps(scene.args):
        yield "field 'args': write the schema out in place; models cannot follow $ref."
        return
    for number, example in enumerate(scene.examples if scene.kind == "action" else []):
        # An example may leave out a required argument, to show a request that does not give it.
        for _, message, _ in misfits(scene.args | {"required": []}, example.get("args", {})):
            yield f"field 'examples.{number}.args': {message}"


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
        yield from kind.check(sound, scene.file, catalog)


def _scanned(node: dict[str, Any], kind: NodeType | None) -> Iterator[tuple[str, Any]]:
    skipped = ("type", "after", *(kind.verbatim if kind else ()))
    return ((key, value) for key, value in node.items() if key not in skipped)


def _edge_faults(scene: Scene, value: Any, field: str, needs: set[str]) -> Iterator[tuple[str, str]]:
    arguments = scene.args.get("properties")
    for where, name, path in edges(value, field):
        if name in scene.nodes:
            needs.add(name)
        elif name != "input":
            yield where, unknown("node", name, [*scene.nodes, "input"])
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
