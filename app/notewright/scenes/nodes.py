"""The nodes that need no model."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from notewright.errors import BadInput, unknown
from notewright.expressions import evaluate as expressions
from notewright.scenes.catalog import Catalog
from notewright.scenes.evaluator import Node
from notewright.scenes.scene import Fault, NodeType
from notewright.scenes.templates import parse_template, render

TEXT = {"type": "string"}
OBJECT = {"type": "object"}


def _given(node: Node) -> dict[str, Any]:
    # An edge to an optional argument that was left out carries null.
    return {key: value for key, value in node.get("args", {}).items() if value is not None}


def _capability(node: Node) -> Any:
    return node.evaluation.call(node.get("name"), _given(node))


def _check_capability(fields: Mapping[str, Any], file: Path, catalog: Catalog) -> Iterator[Fault]:
    if "name" not in fields:
        return
    if fields["name"] not in catalog.capabilities:
        yield "name", unknown("capability", fields["name"], catalog.capabilities)
        return
    takes = catalog.capabilities[fields["name"]].args.model_fields
    yield from (
        (f"args.{k}", unknown("argument", k, takes)) for k in fields.get("args", {}) if k not in takes
    )


def _scene(node: Node) -> Any:
    return node.evaluation.evaluate(node.evaluation.catalog.get(node.get("id")), _given(node))


def _check_scene(fields: Mapping[str, Any], file: Path, catalog: Catalog) -> Iterator[Fault]:
    if "id" in fields and fields["id"] not in catalog.ids():
        yield "id", unknown("scene", fields["id"], catalog.ids())


def _if(node: Node) -> Any:
    return node.get("then" if node.get("when") else "else")


def _expr(node: Node, source: str, names: dict[str, Any]) -> Any:
    def work() -> Any:
        return expressions.evaluate(source, names, node.evaluation.caller.now)

    # Nothing else in an expression can come out differently when a run is continued.
    return node.evaluation.trail.step("expr", node.name, source, work) if "random" in source else work()


def _language(
    key: str, run: Callable[[Node, str, dict[str, Any]], Any], parse: Callable[[str], object]
) -> NodeType:
    """A node that runs the source in one field over the names in `with`."""

    def evaluate(node: Node) -> Any:
        names = node.get("with", {})
        try:
            return run(node, node.get(key), names)
        except BadInput as error:
            raise BadInput(f"{node.where(key)}: {error}") from error

    def check(fields: Mapping[str, Any], file: Path, catalog: Catalog) -> Iterator[Fault]:
        try:
            if key in fields:
                parse(fields[key])
        except BadInput as error:
            yield key, str(error)

    return NodeType(evaluate, {key: TEXT, "with": OBJECT}, required=(key,), verbatim=(key,), check=check)


PLAIN_NODES = {
    "capability": NodeType(_capability, {"name": TEXT, "args": OBJECT}, ("name",), check=_check_capability),
    "scene": NodeType(_scene, {"id": TEXT, "args": OBJECT}, ("id",), check=_check_scene),
    "if": NodeType(_if, {"when": {}, "then": {}, "else": {}}, ("when",)),
    "template": _language("text", lambda node, text, names: render(text, names), parse_template),
    "expr": _language("expr", _expr, expressions.check),
}
