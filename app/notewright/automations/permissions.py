"""What an automation may do, which is shown before the yes and bound to it."""

from dataclasses import dataclass

from pydantic import ValidationError

from notewright.agents.brain import INTRINSICS
from notewright.automations.parse import Block
from notewright.errors import BadInput, unknown
from notewright.gate.grant import READ, WRITE, Effect
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene, edge
from notewright.settings import describe


@dataclass(frozen=True)
class Permissions:
    # Capabilities that the yes covers.
    agreed: tuple[str, ...] = ()
    # Capabilities that an agent chooses among. It is granted their reads, and its writes wait for a yes.
    chosen: tuple[str, ...] = ()
    effects: frozenset[Effect] = READ


def permissions_of(block: Block, catalog: Catalog) -> Permissions:
    """BadInput if what the block runs is unknown, or cannot take its arguments."""
    own: set[str] = set()
    chosen: set[str] = set()
    if block.kind == "tool":
        _check_call(block, catalog)
        own.add(block.name)
    else:
        scene = catalog.get(block.name, "agent" if block.kind == "ask" else None)
        if block.kind == "scene":
            scene.check_args(block.args)
        # An agent is read-only even where its scene calls a capability itself.
        _gather(scene, catalog, own if block.kind == "scene" else chosen, chosen, set())
    effects = WRITE if block.access == "write" else READ
    effects = effects.union(*(catalog.capabilities[name].effects for name in own))
    return Permissions(tuple(sorted(own)), tuple(sorted(chosen)), effects)


def _check_call(block: Block, catalog: Catalog) -> None:
    if block.name not in catalog.capabilities:
        raise BadInput(unknown("capability", block.name, catalog.capabilities))
    try:
        catalog.capabilities[block.name].args.model_validate(block.args)
    except ValidationError as error:
        raise BadInput(f"Bad arguments for {block.name}: {describe(error)}.") from error


def _gather(
    scene: Scene, catalog: Catalog, found: set[str], chosen: set[str], seen: set[tuple[str, bool]]
) -> None:
    if (scene.id, found is chosen) in seen:
        return
    seen.add((scene.id, found is chosen))
    for name, node in scene.nodes.items():
        key = {"capability": "name", "scene": "id", "agent_brain": "tools"}.get(node["type"], "")
        written = node.get(key, [])
        if any(map(edge, written if isinstance(written, list) else [written])):
            raise BadInput(
                f"The scene {scene.id!r} picks what to call as it runs (node {name!r}, field {key!r}), "
                "so its permissions cannot be shown. Name them in the scene."
            )
        if key == "name":
            found.add(written)
        elif key == "id":
            _gather(catalog.get(written), catalog, found, chosen, seen)
        elif key == "tools":
            for tool in (*INTRINSICS, *written):
                _gather(catalog.get(tool, "action"), catalog, chosen, chosen, seen)
