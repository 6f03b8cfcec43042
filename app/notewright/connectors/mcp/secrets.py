"""Keeping a server's secrets out of all that it says, and of all that is said about it."""

import json
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

from notewright.connectors.mcp.config import VARIABLE, Server, origin_of

HIDDEN = "[hidden]"
# Hiding "1" or "true" would garble every result, so a short value must be named like a secret.
SHORTEST, SHORTEST_IF_NAMED = 8, 3
_NAMED = re.compile(r"(?i)key|token|secret|pass|pwd|auth|cred|cookie|(?<![a-z])(?:pat|pin|pw)(?![a-z])")
_PLAIN = re.compile(r"(?i)lang|tz|accept|content-type|\w*(?:timezone|locale|region|node_env|log_level)")
_SWITCHES = ("true", "false", "yes", "off", "none")
# Each has a name and a value: a password in an address, a word after "Bearer", and `name=value`.
_INSIDE = (
    re.compile(r"(://)[^/\s:@]*:([^/\s]+)@"),
    re.compile(r"(?i)\b(bearer|basic|token)\s+([\w.~+/=:|-]+)"),
    re.compile(r"""([\w-]+)["']?(?:=|:(?!//))\s*["']?([^\s"'&;,]+)"""),
)


class Secrets:
    def __init__(self, *servers: Server) -> None:
        values = {value.strip() for server in servers for value in _values(server)}
        forms = {
            form
            for value in values
            if len(value) >= SHORTEST_IF_NAMED and value.lower() not in _SWITCHES
            for form in (value, unquote(value), quote(os.fsencode(value), safe=""), json.dumps(value)[1:-1])
        }
        longest_first = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def hide(self, value: Any) -> Any:
        """Text or JSON data, without them."""
        if isinstance(value, dict):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide(item) for item in value]
        if type(value) is int and self._pattern.fullmatch(str(value)):
            return HIDDEN
        return self._pattern.sub(HIDDEN, value) if isinstance(value, str) else value


def _values(server: Server) -> Iterator[str]:
    texts = [server.url, *server.args, *server.env.values(), *server.headers.values()]
    variables = [(m[1], os.environ.get(m[1], "")) for text in texts for m in VARIABLE.finditer(text)]
    for name, value in [*server.env.items(), *server.headers.items(), *variables]:
        if not (_is_place(value) or _PLAIN.fullmatch(name)) and (
            len(value) >= SHORTEST or _NAMED.search(name)
        ):
            yield value
    for flag, value in pairwise(server.args):
        if flag.startswith("-") and "=" not in flag and _NAMED.search(flag) and not value.startswith("-"):
            yield value
    for text in texts:
        for pattern in _INSIDE:
            found = pattern.findall(text)
            yield from (value for name, value in found if pattern is not _INSIDE[-1] or _NAMED.search(name))
    # Some services put the key in the address's path.
    yield from (part for part in re.split("[/?&=]", server.url)[3:] if len(part) >= 2 * SHORTEST)


def _is_place(value: str) -> bool:
    """A folder or a site is a setting, and results must be able to name what lies in it."""
    return (os.path.isabs(value) and os.path.exists(value)) or origin_of(value) == value.rstrip("/")  # noqa: PTH110, PTH117
