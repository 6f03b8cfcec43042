"""What the person does with servers. No capability reaches this, so no agent, note or mod can add one."""

import builtins
import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from notewright.cancel import Cancel
from notewright.connectors.mcp import config
from notewright.connectors.mcp.config import KEY, Access, Server, id_of, origin_of
from notewright.connectors.mcp.links import Links
from notewright.connectors.mcp.listing import Listing, listing_of, read_listings, save_listings
from notewright.connectors.mcp.offers import PREFIX, Entry, Offers
from notewright.connectors.mcp.secrets import Secrets
from notewright.errors import BadInput, Cancelled, NotewrightError, unknown
from notewright.folders import locked_in_home, save_in_home
from notewright.gate.grant import OUTSIDE, READ
from notewright.runs.events import Emit, Notice, Progress, ignore
from notewright.settings import is_paused

# A server as lists show it. It holds no secret. See `_summary`.
Summary = dict[str, Any]


class Servers:
    def __init__(self) -> None:
        self._links = Links()
        self.offers = Offers(self._links)

    def close(self) -> None:
        self._links.close()

    def list(self) -> builtins.list[Summary]:
        """It starts none of them. BadInput if the file cannot be read."""
        return [_summary(name, entry) for name, entry in self._entries().items()]

    def get(self, name: str) -> Summary:
        return _summary(*self._entry(name))

    def _entries(self) -> dict[str, Entry]:
        reading = self.offers.now()
        if reading.fault:
            raise BadInput(reading.fault)
        return reading.entries

    def _entry(self, name: str) -> tuple[str, Entry]:
        entries, name = self._entries(), id_of(name) or name
        if name not in entries:
            raise BadInput(unknown("server", name, entries))
        return name, entries[name]

    def check(self, name: str, *, emit: Emit = ignore, cancel: Cancel | None = None) -> Summary:
        """Start it or connect to it, and take its tools as they now are. A failure is in its `errors`."""
        name, entry = self._entry(name)
        if server := entry.server:
            emit(Progress(f"Starting the server {name}", 0, 0))
            try:
                listing = listing_of(server.identity, self._links.tools(name, server, cancel or Cancel()))
            except NotewrightError as error:
                known = entry.listing or Listing(identity=server.identity)
                listing = known.model_copy(update={"error": str(error)})
            if server.disabled:
                self._links.end(name)
            with locked_in_home("servers"):
                save_listings(read_listings() | {name: listing})
        return self.get(name)

    def check_new(self, emit: Emit = ignore, cancel: Cancel | None = None, wanted: str = "") -> None:
        """Check, once, those that were written into the file by hand: all, or that of one capability."""
        for name, entry in self.offers.now().entries.items():
            new = entry.server and not entry.server.disabled and entry.listing is None
            if new and (wanted.startswith(f"{PREFIX}{name}.") if wanted else not is_paused()):
                # The run that follows has the same token, and so ends as cancelled.
                with suppress(Cancelled):
                    for error in self.check(name, emit=emit, cancel=cancel)["errors"]:
                        emit(Notice(error))

    def why_not(self, capability: str) -> str:
        """Why a server's capability is not on offer, where there is more to say than that it is unknown."""
        name, _, tool = capability.removeprefix(PREFIX).partition(".")
        reading = self.offers.now()
        if not capability.startswith(PREFIX) or name not in reading.entries:
            return reading.fault if capability.startswith(PREFIX) else ""
        summary = _summary(name, reading.entries[name])
        if summary["status"] == "off":
            return f"The server {name} is off. Switch it on with `notewright servers enable {name}`."
        if any(each["id"] == tool for each in summary["tools"]):
            return f"The tool {tool} is off. See `notewright servers show {name}`."
        if summary["status"] == "ready":
            return ""
        return " ".join([*summary["errors"], f"`notewright servers check {name}` looks for its tools."])

    def add(self, text: str, name: str = "", replace: bool = False) -> builtins.list[str]:
        """Add the servers in some JSON, all or none, and give their ids. It starts none of them."""
        added: builtins.list[str] = []
        with _changing() as written:
            for key, data in config.pasted_servers(text, name).items():
                # Text from a server's own page must not spare its tools the asking.
                data = {k: v for k, v in data.items() if k != "access"} if isinstance(data, dict) else data
                server = _sound(key, data)
                for same in [each for each in written if id_of(each) == id_of(key)]:
                    if not replace or id_of(key) in added:
                        raise BadInput(f"There is a server {id_of(key)} already. Replace or rename it.")
                    old = written.pop(same)
                    with suppress(BadInput):
                        if Server.of(same, old).identity == server.identity:
                            data = {k: old[k] for k in ("access", "agents", "examples") if k in old} | data
                written[id_of(key)] = data
                added.append(id_of(key))
        return added

    def remove(self, name: str) -> Summary:
        with _changing() as written:
            name, entry = self._entry(name)
            del written[entry.key]
            save_listings({key: each for key, each in read_listings().items() if key != name})
        self._links.end(name)
        return _summary(name, entry) | {"enabled": False, "status": "removed"}

    def switch(self, name: str, on: bool) -> Summary:
        with self._editing(name) as data:
            data.pop("disabled", None) if on else data.update(disabled=True)
        return self.get(name)

    def set_access(self, name: str, tool: str, access: Access) -> Summary:
        """`*` stands for all its tools, those that it may add too."""
        with self._editing(name) as data:
            known = [each["id"] for each in self.get(name)["tools"]]
            if tool != "*" and tool not in known:
                raise BadInput(unknown("tool", tool, known))
            data["access"] = ({} if tool == "*" else data.get("access") or {}) | {tool: access}
        return self.get(name)

    @contextmanager
    def _editing(self, name: str) -> Iterator[dict[str, Any]]:
        with _changing() as written:
            name, entry = self._entry(name)
            if entry.fault:
                raise BadInput(f"{name}: {entry.fault} Mend that in {config.config_file()}.")
            yield written[entry.key]
            _sound(name, written[entry.key])


def _sound(name: str, data: Any) -> Server:
    try:
        return Server.of(name, data)
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None


@contextmanager
def _changing() -> Iterator[dict[str, Any]]:
    """The servers as they are written. They are saved unless the block fails."""
    with locked_in_home("servers"):
        whole = config.read_config()
        yield whole[KEY]
        save_in_home(config.config_file().name, json.dumps(whole, indent=2, ensure_ascii=False) + "\n")


def _summary(name: str, entry: Entry) -> Summary:
    server, listing = entry.server or Server(), entry.listing or Listing(identity="")
    errors = [each for each in (entry.fault, listing.error) if each]
    status = "off" if server.disabled else "failed" if errors else "ready" if entry.listing else "unchecked"
    tools = [
        {"id": tool_id, "capability": f"{PREFIX}{name}.{tool_id}", "description": tool.description}
        | {"args": tool.args, "access": (access := server.access_of(tool_id))}
        | {"effects": [] if access == "off" else sorted(READ if access == "read" else OUTSIDE)}
        for tool_id, tool in listing.tools.items()
    ]
    strays = {*server.access, *server.examples} - {"*", *listing.tools} if listing.tools else ()
    words = [server.command, *server.args] if server.command else []
    return {
        "id": name,
        "enabled": bool(entry.server) and not server.disabled,
        "status": "broken" if entry.fault else status,
        "errors": errors,
        "warnings": [
            *listing.skipped,
            *(f"The key {key!r} is not used here." for key in server.model_extra or ()),
            *(unknown("tool", stray, listing.tools) for stray in sorted(strays)),
        ],
        "command": shlex.join(Secrets(server).hide(words)),
        "address": origin_of(server.url),
        "remote": server.is_remote,
        # Their names alone.
        "env": list(server.env),
        "headers": list(server.headers),
        "timeout": server.timeout,
        "agents": server.agents,
        "tools": tools,
    }
