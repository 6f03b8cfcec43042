"""What the servers offer just now, as capabilities. Only two files are read, and only when they change."""

import json
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from notewright.connectors.mcp.config import KEY, Server, config_file, id_of, origin_of, read_config
from notewright.connectors.mcp.links import Links
from notewright.connectors.mcp.listing import Listing, Tool, listings_file, read_listings
from notewright.errors import BadInput
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import OUTSIDE, READ
from notewright.vault.files import stamp_at

PREFIX = "mcp."


@dataclass
class Entry:
    """One server of the file, sound or not."""

    # As it is written there.
    key: str
    server: Server | None = None
    fault: str = ""
    # None until it has been checked with these settings.
    listing: Listing | None = None

    @property
    def tools(self) -> dict[str, Tool]:
        """Those that can be used."""
        if not self.server or self.server.disabled or not self.listing:
            return {}
        return {name: t for name, t in self.listing.tools.items() if self.server.access_of(name) != "off"}


@dataclass
class Reading:
    stamp: object
    entries: dict[str, Entry] = field(default_factory=dict)
    # Of the file as a whole.
    fault: str = ""
    capabilities: dict[str, Capability] = field(default_factory=dict)


class Offers(Mapping[str, Capability]):
    """Each look-up sees the files as they are, so what the person switches off is off at once, everywhere."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._lock = threading.Lock()
        self._reading = Reading(None)

    def __getitem__(self, name: str) -> Capability:
        if not name.startswith(PREFIX):
            raise KeyError(name)
        return self.now().capabilities[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.now().capabilities)

    def __len__(self) -> int:
        return len(self.now().capabilities)

    def now(self) -> Reading:
        """The same object for as long as nothing changes."""
        with self._lock:
            stamp = stamp_at(config_file()), stamp_at(listings_file())
            if stamp != self._reading.stamp:
                self._reading = self._read(stamp)
                servers = {name: each.server for name, each in self._reading.entries.items()}
                self._links.keep({name: s for name, s in servers.items() if s and not s.disabled})
            return self._reading

    def _read(self, stamp: object) -> Reading:
        try:
            written = read_config()[KEY]
        except (BadInput, OSError) as error:
            return Reading(stamp, fault=str(error))
        reading, listings = Reading(stamp), read_listings() if written else {}
        for key, data in written.items():
            name = id_of(key) or key
            if name in reading.entries:
                reading.entries[name] = Entry(key, fault=f"Two servers go by the name {name}. Rename one.")
                continue
            try:
                server = Server.of(key, data)
            except BadInput as error:
                reading.entries[name] = Entry(key, fault=str(error))
                continue
            listing = listings.get(name)
            fits = listing and listing.identity == server.identity
            reading.entries[name] = Entry(key, server, listing=listing if fits else None)
        for name, entry in reading.entries.items():
            for tool_id, tool in entry.tools.items():
                assert entry.server
                capability = self._capability(name, entry.server, tool_id, tool)
                reading.capabilities[capability.name] = capability
        return reading

    def _capability(self, name: str, server: Server, tool_id: str, tool: Tool) -> Capability:
        access = server.access_of(tool_id)

        def send(caller: Caller, args: dict[str, Any]) -> Any:
            return self._links.call(name, server, tool.name, args, caller.cancel)

        def propose(caller: Caller, args: dict[str, Any]) -> Proposal:
            where = f"at {origin}" if (origin := origin_of(server.url)) else "on this machine"
            where = "at its address" if server.url and not origin else where
            shown = json.dumps(args, indent=2, ensure_ascii=False, sort_keys=True)
            return Proposal(
                f"Call {tool_id} on the server {name}, {where}",
                # All that would be sent, as lines that are added.
                "".join(f"+{line}\n" for line in shown.split("\n")) if args else "",
                f"{server.identity} {tool.name} {shown}",
                lambda: send(caller, args),
                always=f"the access of {tool_id} is “allow”" if access == "allow" else "",
            )

        effects, function = (READ, send) if access == "read" else (OUTSIDE, propose)
        # In our words and not the server's, since it is shown among a mod's permissions.
        about = f"Use {tool_id} on your MCP server {name}."
        return Capability(f"{PREFIX}{name}.{tool_id}", about, effects, Args, function, tool.args)
