"""Each MCP server's tools as scenes, in a pack of their own: `mcp.weather/forecast`."""

import re
from collections.abc import Collection
from pathlib import Path

from notewright.connectors.mcp.config import config_file
from notewright.connectors.mcp.offers import PREFIX, Entry, Offers, Reading
from notewright.gate.grant import Grant
from notewright.scenes.packs import Pack
from notewright.scenes.scene import Scene

_LOOKS = re.compile(
    r"(?i)(?:get|find|search|look|list|read|fetch|retrieve|return|show|query)(?:e?s)?(?![a-z])"
)
# As in `find_and_replace`, or "Get a list, or create it".
_AND_DOES = re.compile(
    r"(?i)(?<![a-z])(?:and|or|then)[\W_]+(?:add|clear|create|delete|mark|move|post|remove|replace|save|send"
    r"|set|store|update|write)(?:e?s)?(?![a-z])"
)


def is_served(tool: Scene | None) -> bool:
    return bool(tool and tool.pack and tool.pack.name.startswith(PREFIX))


def is_look_up(tool: Scene) -> bool:
    """Whether it is a server's tool that only finds out, going by its words. The gate never asks this."""
    words = tool.id, tool.description
    return is_served(tool) and any(map(_LOOKS.match, words)) and not any(map(_AND_DOES.search, words))


class ServerTools:
    """A source for the catalog. No mod's id holds a dot, so none can pass for a server."""

    def __init__(self, offers: Offers) -> None:
        self._offers = offers
        # As of the last refresh. The gate looks anew at each call.
        self._reading = Reading(None)
        self._packs: dict[str, Pack] = {}

    def refresh(self) -> object:
        reading = self._offers.now()
        if reading is not self._reading:
            packs = {PREFIX + name: _pack(name, each) for name, each in reading.entries.items() if each.tools}
            self._packs, self._reading = packs, reading
        return reading.stamp

    def names(self) -> Collection[str]:
        return self._packs

    def ids(self, name: str) -> Collection[str]:
        return self.pack(name).scenes

    def pack(self, name: str) -> Pack:
        # It may have gone since it was named.
        return self._packs.get(name) or Pack(name, config_file(), Grant())

    def around(self, file: Path, to_run: bool) -> Pack | None:
        return None

    def lent(self, agent: str) -> list[Scene]:
        """The tools of those servers whose `agents` name it."""
        entries = self._reading.entries.items()
        names = [name for name, each in entries if each.server and agent in each.server.agents]
        return [tool for name in names for tool in self.pack(PREFIX + name).scenes.values()]


def _pack(name: str, entry: Entry) -> Pack:
    assert entry.server
    # It has no folder: nothing can lie inside a file.
    pack = Pack(PREFIX + name, config_file(), Grant(), entry.server.identity)
    for tool_id, tool in entry.tools.items():
        data = {
            "id": tool_id,
            "description": tool.description,
            "args": tool.args,
            "examples": [{"say": say} for say in entry.server.examples.get(tool_id, []) if say.strip()],
            "nodes": {"call": {"type": "capability", "name": f"{pack.name}.{tool_id}", "args": "$input"}},
            "output": "$call.text",
        }
        pack.scenes[tool_id] = Scene.of(config_file(), data, pack)
    return pack
