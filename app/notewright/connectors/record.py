"""What a run's own record says of a call that is about to leave the machine."""

import json
import re
from collections.abc import Iterator
from typing import Any

from notewright.errors import BadInput
from notewright.gate.capability import Caller
from notewright.store.database import Database

# Their results hold other people's words.
UNTRUSTED = ("mail.", "web.", "http.", "calendar.", "mcp.")
_THREAD = "SELECT {} FROM runs WHERE id = ?1 OR thread = (SELECT thread FROM runs WHERE id = ?1)"


class Record:
    def __init__(self, state: Database) -> None:
        self._state = state

    def needs_yes(self, caller: Caller, urls: list[str]) -> bool | None:
        """As in a `Proposal`. An address can carry data out, and text from outside may have chosen it."""
        # A run whose trail has expired has no arguments left.
        starts = self._state.query(_THREAD.format("coalesce(start -> 'args', '{}')"), caller.run)
        words = (word for (args,) in starts for text in _texts(json.loads(args)) for word in text.split())
        given = {_bare(word) for word in words}
        if all(_bare(url) in given for url in urls):
            return False
        sql = f"SELECT DISTINCT name FROM trail WHERE kind = 'call' AND run IN ({_THREAD.format('id')})"
        return any(name.startswith(UNTRUSTED) for (name,) in self._state.query(sql, caller.run)) or None

    def require_first(self, caller: Caller, shown: str) -> None:
        """A run sends the same thing once, even if nobody knows how its first try ended."""
        sql = "SELECT 1 FROM trail WHERE run = ? AND kind = 'applying' AND data ->> 'diff' = ?"
        if self._state.query(sql, caller.run, shown):
            raise BadInput(
                "This run has already begun to send that. See whether it went, and if not, ask anew."
            )


def _texts(args: Any) -> Iterator[str]:
    """What the person typed or approved. A note's text is not that."""
    if isinstance(args, str):
        yield args
    elif isinstance(args, list):
        yield from (text for each in args for text in _texts(each))
    elif isinstance(args, dict):
        yield from _texts([each for key, each in args.items() if key not in ("context", "trigger")])


def _bare(url: str) -> str:
    return re.sub(r"^https?://", "", url.lstrip("(<\"'“")).rstrip("/.,;:!?)>\"'”")


def shown(*lines: str) -> str:
    """As a proposal's diff."""
    return "\n".join(f"+{line}" for each in lines for line in each.splitlines() or [""])
