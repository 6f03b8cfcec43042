"""The nodes that need no model."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from notewright.errors import BadInput, Question, unknown
from notewright.expressions import evaluate as expressions
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import OBJECT, TEXT
from notewright.scenes.evaluator import Node, require_size
from notewright.scenes.scene import Fault, NodeType, Scene, described
from notewright.scenes.sizes import size_of
from notewright.scenes.templates import parse_template, render

MOST_ITEMS = 1000
ARGS = described(OBJECT, "Its arguments. A null is left out.")


def _given(node: Node) -> dict[str, Any]:
    # An edge to an optional argument that was left out carries null.
    return {key: value for key, value in node.get("args", {}).items() if value is not None}


def _capability(node: Node) -> Any:
    return node.evaluation.call(node.get("name"), _given(node), by_node=True)


def _check_capability(fields: Mapping[str, Any], scene: Scene, catalog: Catalog) -> Iterator[Fault]:
    if "name" not in fields:
        return
    if fields["name"] not in catalog.capabilities:
        yield "name", unknown("capability", fields["name"], catalog.capabilities)
        return
    if scene.pack and not scene.pack.grant.can_use(fields["name"]):
        yield "name", f"The mod does not declare {fields['name']}. Add it to the mod's 'permissions'."
    capability = catalog.capabilities[fields["name"]]
    for key in fields.get("args", {}):
        if not capability.accepts(key):
            yield f"args.{key}", unknown("argument", key, capability.takes)


def _scene(node: Node) -> Any:
    return node.evaluation.evaluate(node.find(node.get("id")), _given(node))


def _for_each(node: Node) -> list[Any]:
    items, scene = node.get("items") or [], node.find(node.get("scene"))
    name, shared, where = node.get("as", "item"), _given(node), node.where("items")
    if len(items) > MOST_ITEMS:
        raise BadInput(f"{where}: a loop takes at most {MOST_ITEMS:,} items, and there are {len(items):,}.")
    outputs, size = [], 0
    for number, item in enumerate(items, 1):
        try:
            outputs.append(node.evaluation.evaluate(scene, shared | {name: item}))
        except Question:
            raise
        except BadInput as error:
            raise BadInput(f"{where}, item {number} of {len(items)}: {error}") from error
        require_size(size := size + size_of(outputs[-1]), where)
    return outputs


def _if(node: Node) -> Any:
    return node.get("then" if node.get("when") else "else")


def _template(node: Node, text: str, names: dict[str, Any]) -> str:
    return render(text, names, node.evaluation.caller.now)


def _expr(node: Node, source: str, names: dict[str, Any]) -> Any:
    def work() -> Any:
        return expressions.evaluate(source, names, node.evaluation.caller.now)

    # Nothing else in an expression can come out differently when a run is continued.
    return node.evaluation.trail.step("expr", node.name, source, work) if "random" in source else work()


def _language(
    key: str,
    run: Callable[[Node, str, dict[str, Any]], Any],
    parse: Callable[[str], object],
    source: str,
    about: str,
) -> NodeType:
    """A node that runs the source in one field over the names in `with`."""

    def evaluate(node: Node) -> Any:
        names = node.get("with", {})
        try:
            text = node.get(key)
            return node.evaluation.compute(lambda: run(node, text, names))
        except BadInput as error:
            raise BadInput(f"{node.where(key)}: {error}") from error

    def check(fields: Mapping[str, Any], scene: Scene, catalog: Catalog) -> Iterator[Fault]:
        try:
            if key in fields:
                parse(fields[key])
        except BadInput as error:
            yield key, str(error)

    fields = {key: described(TEXT, source), "with": described(OBJECT, "The names that it can use.")}
    return NodeType(evaluate, fields, required=(key,), verbatim=(key,), check=check, about=about)


PLAIN_NODES = {
    "capability": NodeType(
        _capability,
        {"name": described(TEXT, "The capability."), "args": ARGS},
        ("name",),
        check=_check_capability,
        about="Calls a capability through the gate, and gives its result.",
    ),
    "scene": NodeType(
        _scene,
        {"id": described(TEXT, "The scene."), "args": ARGS},
        ("id",),
        calls={"id": None},
        about="Evaluates another scene, and gives its output.",
    ),
    "for_each": NodeType(
        _for_each,
        {
            "items": described({"type": ["array", "null"]}, f"A list of up to {MOST_ITEMS:,}. Null is none."),
            "scene": described(TEXT, "The scene, which is called with `item`."),
            "as": described(TEXT, "Another name for that argument, such as `text` for `add_task`."),
            "args": described(OBJECT, "Further arguments, the same for every item."),
        },
        ("items", "scene"),
        calls={"scene": None},
        about="Evaluates a scene for each item in turn, and gives the list of its outputs.",
    ),
    "if": NodeType(
        _if,
        {
            "when": described({}, "It is false if null, false, 0 or empty."),
            "then": described({}, "What to give if it is true."),
            "else": described({}, "What to give if it is false."),
        },
        ("when",),
        about="Gives one of two values. The branch that is not taken does not run.",
    ),
    "template": _language("text", _template, parse_template, "Liquid.", "Gives text."),
    "expr": _language(
        "expr", _expr, expressions.check, "In the language of table formulas.", "Gives an expression's value."
    ),
}
