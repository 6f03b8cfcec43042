"""What an automation may do, which is shown before the yes and bound to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from notewright.agents.brain import INTRINSICS
from notewright.automations.parse import Block
from notewright.errors import BadInput, unknown
from notewright.gate.grant import READ, WRITE, Effect, Grant
from notewright.scenes.catalog import Catalog
from notewright.scenes.nodes import PLAIN_NODES
from notewright.scenes.packs import Pack
from notewright.scenes.scene import Scene, edge


@dataclass(frozen=True)
class Permissions:
    # Capabilities that the yes covers.
    agreed: tuple[str, ...] = ()
    # Capabilities that an agent chooses among. It is granted their reads, and its writes wait for a yes.
    chosen: tuple[str, ...] = ()
    effects: frozenset[Effect] = READ
    needs_model: bool = False
    # The full id of its agent or scene.
    scene: str = ""
    # The mods that it reaches, and what of them the yes is bound to.
    packs: tuple[Pack, ...] = ()
    terms: tuple[Any, ...] = ()


class _Reached(NamedTuple):
    scene: Scene
    # Whether an agent chooses to go there.
    by_agent: bool
    grant: Grant


def permissions_of(block: Block, catalog: Catalog) -> Permissions:
    """BadInput if what the block runs is unknown, or cannot take its arguments."""
    if block.kind == "tool":
        _check_call(block, catalog)
        calls, reached = {(block.name, False)}, []
    else:
        scene = catalog.get(block.name, "agent" if block.kind == "ask" else None)
        if block.kind == "scene":
            scene.check_args(block.args)
        # An `ask` agrees to no write, even where the agent's scene calls a capability itself.
        reached = list(_reach(scene, block.kind == "ask", Grant(), catalog, set()))
        calls = {(n, r.by_agent) for r in reached for n in r.scene.capabilities() if r.grant.can_use(n)}
    agreed = tuple(sorted(name for name, by_agent in calls if not by_agent))
    chosen = tuple(sorted(name for name, by_agent in calls if by_agent))
    unasked = READ.union(*(catalog.capabilities[name].effects for name in agreed))
    packs = tuple(dict.fromkeys(each.scene.pack for each in reached if each.scene.pack))
    terms: list[Any] = [(p.name, p.key, sorted(p.grant.scope), sorted(p.grant.hosts or ())) for p in packs]
    if unasked != READ:
        # The person's own scenes change by their hand. A mod's change by an upgrade that they cannot read.
        scenes = (each.scene for each in reached if each.scene.pack and not each.by_agent)
        terms += [(scene.id, scene.args, scene.nodes, scene.output) for scene in scenes]
    return Permissions(
        agreed,
        chosen,
        effects=unasked | (WRITE if block.access == "write" else READ),
        needs_model=any(n["type"] not in PLAIN_NODES for each in reached for n in each.scene.nodes.values()),
        scene=reached[0].scene.id if reached else "",
        packs=packs,
        terms=tuple(terms),
    )


def _check_call(block: Block, catalog: Catalog) -> None:
    if block.name not in catalog.capabilities:
        raise BadInput(unknown("capability", block.name, catalog.capabilities))
    catalog.capabilities[block.name].checked(block.args)


def _reach(
    scene: Scene, by_agent: bool, grant: Grant, catalog: Catalog, seen: set[tuple[str, bool, Grant]]
) -> Iterator[_Reached]:
    """This scene and every one that it can reach."""
    grant = grant.narrowed(scene.pack.grant) if scene.pack else grant
    if (scene.id, by_agent, grant) in seen:
        return
    seen.add((scene.id, by_agent, grant))
    yield _Reached(scene, by_agent, grant)
    for name, node in scene.nodes.items():
        if node["type"] == "capability":
            _require_named(scene, name, "name", node["name"])
        for tool in INTRINSICS if node["type"] == "agent_brain" else ():
            yield from _reach(catalog.get(tool, "action"), True, grant, catalog, seen)
    for call in catalog.calls(scene):
        _require_named(scene, call.node, call.field, call.name)
        chosen = by_agent or scene.nodes[call.node]["type"] == "agent_brain"
        yield from _reach(catalog.get(call.name, call.kind, scene.pack), chosen, grant, catalog, seen)


def _require_named(scene: Scene, node: str, field: str, written: str) -> None:
    if edge(written):
        raise BadInput(
            f"The scene {scene.id!r} picks what to call as it runs (node {node!r}, field {field!r}), "
            "so its permissions cannot be shown. Name them in the scene."
        )
