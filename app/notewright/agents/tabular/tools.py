"""The built-in table tools, which are on offer only where there is a table."""

from contextlib import suppress

from notewright.errors import Forbidden
from notewright.scenes.evaluator import Evaluation
from notewright.scenes.scene import Scene

QUERY, ADD, SET = "query_table", "add_row", "set_cell"
TOOLS = ("list_tables", QUERY, ADD, SET)


def offered(tools: list[Scene], evaluation: Evaluation) -> list[Scene]:
    with suppress(Forbidden):
        if all(tool.id not in TOOLS for tool in tools) or evaluation.call("tables.list", {}):
            return tools
    return without(tools)


def without(tools: list[Scene]) -> list[Scene]:
    return [tool for tool in tools if tool.id not in TOOLS]
