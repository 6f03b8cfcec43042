"""The memory.* capabilities. Code sets an item's origin, from what its run was told and has read."""

import json
from collections.abc import Callable
from typing import Any

from notewright.errors import BadInput, Question, Refused
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import READ, WRITE, Grant
from notewright.memory.items import Origin, alike, one_line
from notewright.memory.memory import Memory
from notewright.memory.statements import LONGEST_MESSAGE, TO_FORGET, TO_REMEMBER, own_sentences
from notewright.settings import Settings
from notewright.vault.words import stems

MOST_FOUND = 8
# To be forgotten unasked which, an item must fit this well and lead by this much.
FITS, LEADS = 0.45, 0.1


class TextArgs(Args):
    text: str


class SearchArgs(Args):
    query: str


def is_whole(grant: Grant) -> bool:
    """A run that is kept to some folders gets the core only."""
    return "" in grant.scope


class MemoryCapabilities:
    def __init__(self, memory: Memory, settings: Settings, is_local: Callable[[str], bool]) -> None:
        """`is_local` says whether a capability's results come from the vault or the app itself."""
        self._memory = memory
        self._settings = settings
        self._is_local = is_local

    def capabilities(self) -> list[Capability]:
        return [
            Capability("memory.search", "Find what is remembered about you.", READ, SearchArgs, self.search),
            Capability("memory.add", "Remember something.", WRITE, TextArgs, self.add),
            Capability("memory.forget", "Forget something that is remembered.", WRITE, TextArgs, self.forget),
        ]

    def search(self, caller: Caller, args: SearchArgs) -> list[dict[str, Any]]:
        among = None if is_whole(caller.grant) else self._memory.core()
        found = self._memory.search(args.query, among)[:MOST_FOUND] if self._settings.memory else []
        if caller.run:
            # So that forgetting finds the answer that came of it.
            self._memory.note_use([item.id for item, _ in found], caller.run)
        return [item.to_json() | {"fit": round(fit, 3)} for item, fit in found]

    def add(self, caller: Caller, args: TextArgs) -> Proposal:
        self._require_use(caller)
        text, (said, thread) = one_line(TO_REMEMBER.sub("", args.text)), self._said(caller)
        # The person's own words, and not a choice among them that could turn their sense.
        own = own_sentences(said) + [said] * bool(TO_REMEMBER.match(said))
        is_quoted = any(alike(text, " ".join(TO_REMEMBER.sub("", each).split())) for each in own)
        origin: Origin = "person" if is_quoted or not caller.run else self._agents_origin(caller.run)

        def keep() -> dict[str, Any]:
            item = self._memory.add(text, origin, caller.run or "typed", thread=thread)
            return item.to_json() | {
                "replaces": [old.text for old in self._memory.where("successor = ?", item.id)]
            }

        always = "you asked for it to be remembered" * is_quoted
        return Proposal(f"Remember: {text}", f"+{text}", f"{origin} {text}", keep, always=always)

    def forget(self, caller: Caller, args: TextArgs) -> Proposal:
        self._require_use(caller)
        words = TO_FORGET.sub("", args.text).strip(" .?")
        found = [
            (item, 1.0)
            for item in self._memory.facts()
            if item.id == words or stems(item.text) == stems(words)
        ]
        found = found or [
            pair for pair in self._memory.search(words, self._memory.facts()) if pair[1] >= FITS
        ]
        if not found:
            raise BadInput(f"I remember nothing about “{words}”. The Memory screen shows all that I do.")
        close = tuple(item.text for item, fit in found[:5] if fit > found[0][1] - LEADS)
        if close[1:]:
            listed = "\n".join(f"{number}. {text}" for number, text in enumerate(close, 1))
            raise Question(f"Which should I forget?\n\n{listed}", close, "text")
        item = found[0][0]
        if caller.run and item.origin == "person" and "forget" not in self._asked_lately(caller).lower():
            raise Refused("That is the person's own word, so only they can have it forgotten.")

        def drop() -> dict[str, str]:
            return {"id": self._memory.forget(item.id).id}

        return Proposal("Forget this, in past threads too", f"-{item.text}", item.id, drop)

    def _require_use(self, caller: Caller) -> None:
        if not self._settings.memory:
            raise Refused("Memory is switched off. The Memory screen switches it on.")
        if not is_whole(caller.grant):
            raise Refused("A run that is kept to a folder cannot change memory. Ask in the console.")

    def _said(self, caller: Caller) -> tuple[str, str | None]:
        """What the person typed to start the run, and its thread."""
        sql = "SELECT outcome -> 'message', thread FROM runs WHERE id = ?"
        sql += " AND outcome ->> '$.trigger.kind' = 'console' AND thread NOT NULL"
        for message, thread in self._memory.state.query(sql, caller.run):
            said = json.loads(message)
            return said if len(said) <= LONGEST_MESSAGE else "", thread
        return "", None

    def _asked_lately(self, caller: Caller) -> str:
        """With the turn before, which a reply such as "the second" goes on from."""
        said, thread = self._said(caller)
        sql = "SELECT message FROM turns WHERE thread = ? ORDER BY rowid DESC LIMIT 1"
        return " ".join([said, *(each for (each,) in self._memory.state.query(sql, thread))])

    def _agents_origin(self, run: str) -> Origin:
        """Text from outside may have come in an earlier turn of the thread."""
        sql = (
            "SELECT DISTINCT name FROM trail WHERE kind = 'call' AND run IN (SELECT id FROM runs"
            " WHERE id = ?1 OR thread = (SELECT thread FROM runs WHERE id = ?1))"
        )
        return (
            "agent"
            if all(self._is_local(name) for (name,) in self._memory.state.query(sql, run))
            else "untrusted"
        )
