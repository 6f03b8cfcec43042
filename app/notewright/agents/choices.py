"""What the guided strategy decides between: an agent's tools, and the ways of using none."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from notewright.agents.decider import Choice
from notewright.gate.grant import READ
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.settings import read_text, shipped

TALK = "talk"
UNABLE = "unable"
FOLLOW_UP = "follow_up"


@cache
def decision(name: str) -> tuple[str, tuple[Choice, ...]]:
    """A built-in decision's question and choices."""
    data: dict[str, Any] = json.loads(read_text(shipped("resources") / "decisions.json"))[name]
    choices = (Choice(c["name"], c.get("description", ""), (*c["examples"],)) for c in data["choices"])
    return data["question"], tuple(choices)


def tool_decision(tools: Sequence[Scene]) -> tuple[str, list[Choice]]:
    question, others = decision("tool")
    names = {tool.id for tool in tools}
    offered = [Choice(tool.id, tool.description, tuple(e["say"] for e in tool.examples)) for tool in tools]
    return question, [*(choice for choice in others if choice.name not in names), *offered]


def changes_things(scene: Scene, catalog: Catalog, seen: tuple[str, ...] = ()) -> bool:
    """Whether the scene may do more than read. What only an edge names is assumed to."""
    for node in scene.nodes.values():
        if node["type"] == "capability":
            capability = catalog.capabilities.get(node["name"])
            if capability is None or capability.effects != READ:
                return True
    sound = {other.id: other for other in catalog.scenes()}
    called = [node["id"] for node in scene.nodes.values() if node["type"] == "scene"] + scene.listed("tools")
    return any(
        name not in sound or changes_things(sound[name], catalog, (*seen, name))
        for name in called
        if name not in seen
    )
