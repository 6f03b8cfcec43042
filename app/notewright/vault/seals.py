"""The checksum in a reply's header, which tells whether a person has typed in it."""

import hashlib
from collections.abc import Sequence

from notewright.vault.markdown import REPLY_HEADER


def checksum(lines: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:6]


def _due(reply: Sequence[str], prefix: str) -> str:
    lines = [line.rstrip("\r\n").removeprefix(prefix) for line in reply]
    return checksum([lines[0].partition(" <!--")[0], *lines[1:]])


def is_untouched(reply: Sequence[str]) -> bool:
    header = REPLY_HEADER.fullmatch(reply[0].rstrip("\r\n"))
    return header is not None and header["checksum"] == _due(reply, header["prefix"])


def resealed(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """`after`, the same lines with links rewritten. A reply that was the agent's alone stays so."""
    lines = list(after)
    for first, line in enumerate(before):
        if "🤖" in line and (header := REPLY_HEADER.match(line)):
            end = first + 1
            while end < len(before) and before[end].startswith(header["prefix"] + ">"):
                end += 1
            if is_untouched(before[first:end]):
                start, stop = header.span("checksum")
                lines[first] = line[:start] + _due(after[first:end], header["prefix"]) + line[stop:]
    return lines
