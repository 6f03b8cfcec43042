"""Each MCP server's tools as scenes, in a pack of their own: `mcp.weather/forecast`."""

from collections.abc import Collection
from pathlib import Path

from notewright.connectors.mcp.config import config_file
from notewright.connectors.mcp.offers import PREFIX, Entry, Offers, Reading
from notewright.gate.grant import Grant
from notewright.scenes.packs import Pack
from notewright.scenes.scene import Scene


class ServerTools:
    """A source for the catalog. No mod's id holds a dot, so none can pass for a server."""

    def __init__(self, offers: Offers) -> None:
        self._offers = offers
        self._made: tuple[Reading | None, dict[str, Pack]] = None, {}

    def _now(self) -> tuple[Reading, dict[str, Pack]]:
        reading, (made_from, packs) = self._offers.now(), self._made
        if reading is not made_from:
            packs = {PREFIX + name: _pack(name, each) for name, each in reading.entries.items() if each.tools}
            self._made = reading, packs
        return reading, packs

    def refresh(self) -> object:
        return self._offers.now().stamp

    def names(self) -> Collection[str]:
        return self._now()[1]

    def ids(self, name: str) -> Collection[str]:
        return self.pack(name).scenes

    def pack(self, name: str) -> Pack:
        # It may have gone since it was named.
        return self._now()[1].get(name) or Pack(name, config_file(), Grant())

    def around(self, file: Path, to_run: bool) -> Pack | None:
        return None

    def lent(self, agent: str) -> list[Scene]:
        """The tools of those servers whose `agents` name it."""
        reading, packs = self._now()
        names = [
            name for name, each in reading.entries.items() if each.server and agent in each.server.agents
        ]
        return [
            tool for name in names if PREFIX + name in packs for tool in packs[PREFIX + name].scenes.values()
        ]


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
