"""What an automation may do, which is shown before the yes and bound to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from notewright.agents.brain import INTRINSICS
from notewright.automations.parse import Block
from notewright.errors import BadInput, unknown
from notewright.gate.grant import READ, WRITE, Effect
from notewright.scenes.catalog import Catalog
from notewright.scenes.nodes import PLAIN_NODES
from notewright.scenes.scene import Scene, edge
from notewright.settings import describe


@dataclass(frozen=True)
class Permissions:
    # Capabilities that the yes covers.
    agreed: tuple[str, ...] = ()
    # Capabilities that an agent chooses among. It is granted their reads, and its writes wait for a yes.
    chosen: tuple[str, ...] = ()
    effects: frozenset[Effect] = READ
    needs_model: bool = False


def permissions_of(block: Block, catalog: Catalog) -> Permissions:
    """BadInput if what the block runs is unknown, or cannot take its arguments."""
    if block.kind == "tool":
        _check_call(block, catalog)
        nodes = [({"type": "capability", "name": block.name}, False)]
    else:
        scene = catalog.get(block.name, "agent" if block.kind == "ask" else None)
        if block.kind == "scene":
            scene.check_args(block.args)
        # An `ask` agrees to no write, even where the agent's scene calls a capability itself.
        nodes = list(_nodes(scene, block.kind == "ask", catalog, set()))
    calls = {(node["name"], by_agent) for node, by_agent in nodes if node["type"] == "capability"}
    agreed = tuple(sorted(name for name, by_agent in calls if not by_agent))
    chosen = tuple(sorted(name for name, by_agent in calls if by_agent))
    effects = WRITE if block.access == "write" else READ
    effects = effects.union(*(catalog.capabilities[name].effects for name in agreed))
    needs_model = any(node["type"] not in PLAIN_NODES for node, _ in nodes)
    return Permissions(agreed, chosen, effects, needs_model)


def _check_call(block: Block, catalog: Catalog) -> None:
    if block.name not in catalog.capabilities:
        raise BadInput(unknown("capability", block.name, catalog.capabilities))
    try:
        catalog.capabilities[block.name].args.model_validate(block.args)
    except ValidationError as error:
        raise BadInput(f"Bad arguments for {block.name}: {describe(error)}.") from error


def _nodes(
    scene: Scene, by_agent: bool, catalog: Catalog, seen: set[tuple[str, bool]]
) -> Iterator[tuple[dict[str, Any], bool]]:
    """Every node that the scene can reach, with whether an agent chooses to."""
    if (scene.id, by_agent) in seen:
        return
    seen.add((scene.id, by_agent))
    for name, node in scene.nodes.items():
        key = {"capability": "name", "scene": "id", "agent_brain": "tools"}.get(node["type"], "")
        written = node.get(key, [])
        if any(map(edge, written if isinstance(written, list) else [written])):
            raise BadInput(
                f"The scene {scene.id!r} picks what to call as it runs (node {name!r}, field {key!r}), "
                "so its permissions cannot be shown. Name them in the scene."
            )
        yield node, by_agent
        if key == "id":
            yield from _nodes(catalog.get(written), by_agent, catalog, seen)
        elif key == "tools":
            for tool in (*INTRINSICS, *written):
                yield from _nodes(catalog.get(tool, "action"), True, catalog, seen)
