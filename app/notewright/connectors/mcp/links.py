"""The open connections. A server starts at its first call, and stays until its settings change."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from notewright.cancel import Cancel
from notewright.connectors.mcp.config import Server
from notewright.connectors.mcp.listing import Tool
from notewright.errors import Cancelled

if TYPE_CHECKING:
    from notewright.connectors.mcp.link import Link


class Links:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # With those that are still closing.
        self._links: list[Link] = []
        self._closed = False

    def call(self, name: str, server: Server, tool: str, args: dict[str, Any], cancel: Cancel) -> Any:
        from notewright.connectors.mcp.link import SessionLost

        with suppress(SessionLost):
            return self._link(name, server).call(tool, args, server.timeout, cancel)
        return self._link(name, server).call(tool, args, server.timeout, cancel)

    def tools(self, name: str, server: Server, cancel: Cancel) -> list[Tool]:
        """Over a new connection, which shows whether the server starts, and which later calls use."""
        self.end(name)
        link = self._link(name, server)
        try:
            return link.tools(cancel)
        except Cancelled:
            link.close()
            raise

    def _link(self, name: str, server: Server) -> "Link":
        # The SDK takes seconds to import.
        from notewright.connectors.mcp.link import Link

        with self._lock:
            if self._closed:
                raise Cancelled
            self._links = [link for link in self._links if not link.has_ended()]
            for link in self._links:
                if link.name == name and not link.closed and link.server.connects_as(server):
                    return link
            self._links.append(Link(name, server))
            return self._links[-1]

    def end(self, name: str) -> None:
        for link in self._links:
            if link.name == name:
                link.close()

    def keep(self, servers: Mapping[str, Server]) -> None:
        """End the others, and those that were started with other settings."""
        for link in self._links:
            if link.name not in servers or not link.server.connects_as(servers[link.name]):
                link.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.keep({})
        for link in self._links:
            link.has_ended(wait=True)
