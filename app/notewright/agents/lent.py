"""The tools that an agent has without listing them: those of the person's MCP servers."""

from notewright.agents.passages import shared, terms
from notewright.agents.turn import as_text
from notewright.gate.grant import Grant
from notewright.models.base import Model
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.settings import Strategy

# How much of the window their schemas may take, where a prompt holds them all.
SHARE = 0.2


def lent_tools(
    agent: Scene, catalog: Catalog, grant: Grant, strategy: Strategy, model: Model, message: str
) -> list[Scene]:
    """Those that the grant would let it call."""

    def allows(name: str) -> bool:
        capability = catalog.capabilities.get(name)
        return bool(capability and grant.can_use(name) and capability.effects <= grant.effects)

    tools = [tool for tool in catalog.lent(agent.id) if all(map(allows, tool.capabilities()))]
    return _fitting(tools, message, model) if strategy == "direct" else tools


def _fitting(tools: list[Scene], message: str, model: Model) -> list[Scene]:
    """As many as fit, by the words that they share with the message. They keep their order."""
    wanted, room, kept = terms(message), model.info.window * SHARE, set()

    def fit(tool: Scene) -> int:
        words = [tool.id.replace("_", " "), tool.description, *(each["say"] for each in tool.examples)]
        return len(shared(wanted, " ".join(words)))

    for tool in sorted(tools, key=fit, reverse=True):
        if (cost := model.count(as_text([tool.id, tool.description, tool.args]))) <= room:
            room -= cost
            kept.add(tool.id)
    return [tool for tool in tools if tool.id in kept]
