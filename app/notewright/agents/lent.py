"""The tools that an agent has without listing them: those of the person's MCP servers."""

from notewright.agents import wording
from notewright.agents.direct import fitting
from notewright.gate.grant import Grant
from notewright.models.base import Model
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.scenes.servers import is_look_up
from notewright.scenes.servers import is_served as is_served
from notewright.settings import Strategy


def answers_questions(tool: Scene | None, request: str) -> bool:
    return bool(tool and is_look_up(tool)) and not wording.NEGATION.search(request)


def lent_tools(
    agent: Scene, catalog: Catalog, grant: Grant, strategy: Strategy, model: Model, message: str
) -> list[Scene]:
    """Those that the grant would let it call."""

    def allows(name: str) -> bool:
        capability = catalog.capabilities.get(name)
        return bool(capability and grant.can_use(name) and capability.effects <= grant.effects)

    tools = [tool for tool in catalog.lent(agent.id) if all(map(allows, tool.capabilities()))]
    return fitting(tools, message, model) if strategy == "direct" else tools
