"""Changes to a scene's data, made in place. Unknown keys and the order of keys are kept."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from notewright.errors import BadInput, unknown
from notewright.scenes.scene import EDGE, NodeType, edge
from notewright.strings import unused

Data = dict[str, Any]
Types = Mapping[str, NodeType]
# The keys that lead from the top of a scene to a value.
Place = tuple[str | int, ...]

# What an edge can name besides nodes.
GIVEN = ("input", "settings")
# Stands where a node's name would. No edge can name it.
OUTPUT = "$output"


class Link(NamedTuple):
    source: str
    target: str
    place: Place

    @property
    def field(self) -> Place:
        """Its place inside the target."""
        return self.place[1 if self.target == OUTPUT else 2 :]

    @property
    def is_after(self) -> bool:
        return self.target != OUTPUT and self.field[0] == "after"


def dotted(place: Place) -> str:
    return ".".join(map(str, place))


def links(data: Data, types: Types) -> list[Link]:
    """Every edge, even those that name no node. The scene need not be sound."""
    found = []
    for name, node in data["nodes"].items():
        fields = node if isinstance(node, dict) else {}
        kind = types.get(str(fields.get("type")))
        for key, value in fields.items():
            place = ("nodes", name, key)
            if key == "after":
                listed = enumerate(value if isinstance(value, list) else [])
                found += [Link(each, name, (*place, n)) for n, each in listed if isinstance(each, str)]
            elif key != "type" and not (kind and key in kind.verbatim):
                found += _links_in(value, name, place)
    return [*found, *_links_in(data.get("output"), OUTPUT, ("output",))]


def _links_in(value: Any, target: str, place: Place) -> Iterator[Link]:
    if found := edge(value):
        yield Link(found[0], target, place)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _links_in(item, target, (*place, key))


def value_at(data: Any, place: Place) -> Any:
    for key in place:
        if isinstance(data, list) and isinstance(key, int):
            data = data[key]
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def set_field(data: Data, place: Place, value: Any) -> None:
    """None takes the field away."""
    holder = value_at(data, place[:-1])
    if isinstance(holder, list) and isinstance(place[-1], int):
        holder[place[-1] : place[-1] + 1] = [] if value is None else [value]
    elif not isinstance(holder, dict | None):
        raise BadInput(f"{dotted(place[:-1])} is not an object, so it cannot hold {place[-1]!r}.")
    elif holder is None:
        if value is not None:
            set_field(data, place[:-1], {place[-1]: value})
    # The output is about to be given again, and should then stand where it did.
    elif value is not None or place == ("output",):
        holder[place[-1]] = value
    else:
        holder.pop(place[-1], None)


def add_node(data: Data, kind: str, types: Types) -> str:
    """Gives its name."""
    if kind not in types:
        raise BadInput(unknown("node type", kind, types))
    name = unused(kind, data["nodes"])
    data["nodes"][name] = {"type": kind}
    return name


def connect(data: Data, source: str, place: Place, types: Types) -> None:
    """`source` is an edge without its `$`. It takes the place of what the field held, or joins an `after`."""
    name = source.partition(".")[0]
    if name not in GIVEN:
        _require_node(data, name)
    if place[0] == "nodes":
        _require_node(data, target := str(place[1]))
        if target in _upstream(name, links(data, types)):
            raise BadInput(f"That would make a cycle: {name!r} already depends on {target!r}.")
    if place[0] == "nodes" and place[2:] == ("after",):
        before = value_at(data, place) or []
        if name in GIVEN or not isinstance(before, list):
            raise BadInput("'after' is a list of the names of nodes.")
        set_field(data, place, before if name in before else [*before, name])
    elif EDGE.fullmatch(f"${source}"):
        set_field(data, place, f"${source}")
    else:
        raise BadInput(f"An edge cannot name {source!r}. Rename it, with letters, digits and _ only.")


def _upstream(name: str, every: list[Link]) -> set[str]:
    reached, new = {name}, {name}
    while new := {link.source for link in every if link.target in new} - reached:
        reached |= new
    return reached


def disconnect(data: Data, link: Link) -> None:
    set_field(data, link.place, None)
    if link.is_after and not value_at(data, link.place[:-1]):
        set_field(data, link.place[:-1], None)


def remove_node(data: Data, name: str, types: Types) -> None:
    """With the edges that come from it."""
    _require_node(data, name)
    # From the last, so that the places in a list hold.
    for link in reversed(links(data, types)):
        if link.source == name:
            disconnect(data, link)
    del data["nodes"][name]


def rename_node(data: Data, name: str, new: str, types: Types) -> None:
    _require_node(data, name)
    if not re.fullmatch(r"[^\W\d]\w*", new):
        raise BadInput("A node's name is letters, digits and _, and does not start with a digit.")
    if new != name and (new in data["nodes"] or new in GIVEN):
        raise BadInput(f"The name {new!r} is taken. Choose another.")
    for link in links(data, types):
        if link.source == name:
            written = value_at(data, link.place)
            set_field(data, link.place, new if link.is_after else f"${new}{written[len(name) + 1 :]}")
    data["nodes"] = {new if key == name else key: node for key, node in data["nodes"].items()}


def _require_node(data: Data, name: str) -> None:
    if name not in data["nodes"]:
        raise BadInput(unknown("node", name, data["nodes"]))
