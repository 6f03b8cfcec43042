"""The tools that an agent has without listing them: those of the person's MCP servers."""

import re

from notewright.agents import wording
from notewright.agents.direct import fitting
from notewright.connectors.mcp.offers import PREFIX
from notewright.gate.grant import Grant
from notewright.models.base import Model
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.settings import Strategy

_LOOKS = re.compile(
    r"(?i)(?:get|find|search|look|list|read|fetch|retrieve|return|show|query)(?:e?s)?(?![a-z])"
)


def is_served(tool: Scene | None) -> bool:
    return bool(tool and tool.pack and tool.pack.name.startswith(PREFIX))


def answers_questions(tool: Scene | None, request: str) -> bool:
    """Whether it is a server's look-up, going by its words. That bears on choosing it, never on the gate."""
    if not tool or not is_served(tool) or wording.NEGATION.search(request):
        return False
    return bool(_LOOKS.match(tool.id) or _LOOKS.match(tool.description))


def lent_tools(
    agent: Scene, catalog: Catalog, grant: Grant, strategy: Strategy, model: Model, message: str
) -> list[Scene]:
    """Those that the grant would let it call."""

    def allows(name: str) -> bool:
        capability = catalog.capabilities.get(name)
        return bool(capability and grant.can_use(name) and capability.effects <= grant.effects)

    tools = [tool for tool in catalog.lent(agent.id) if all(map(allows, tool.capabilities()))]
    return fitting(tools, message, model) if strategy == "direct" else tools
