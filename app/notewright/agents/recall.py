"""What a turn remembers of the person, and what it takes from their message."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any

from notewright.agents.calls import Calls
from notewright.agents.decider import matter
from notewright.memory.capabilities import is_whole
from notewright.memory.items import Item
from notewright.memory.memory import Memory
from notewright.memory.statements import is_preference, sentences, statements
from notewright.models.base import Message
from notewright.scenes.evaluator import Evaluation
from notewright.vault.words import stems

CORE_HEADING = "What the user has told you about themselves. Follow their preferences:"
# For the core and all that is recalled. A laptop reads the smaller number in a few seconds.
LOCAL_TOKENS, REMOTE_TOKENS = 500, 2000
RECALLED_SHARE, WINDOW_SHARE = 0.3, 0.2
# The fit at which an item goes into a prompt, and that at which two items may be about the same thing.
RELEVANT, NEIGHBOURS, SURE_TO_REPLACE = 0.33, 0.42, 0.6
# A statement that is this likely to be about the moment is not kept.
PASSING = 0.8
MOST_LISTED = 20
_FORBIDS = re.compile(r"(?i)\b(?:never|not|no|only|avoid|always|rather)\b|n['’]t\b")
_SAID_BY = {"person": "The user said", "agent": "You noted", "untrusted": "An outside source claimed"}


def system_message(prompt: str, core: str) -> Message:
    return Message("system", f"{prompt}\n\n{core}" if core else prompt, personal=bool(core))


def core_text(memory: Memory, room: int, count: Callable[[str], int]) -> str:
    """Preferences first, and then the newest, as far as there is room. They keep their order."""
    items, kept = memory.core(), set()
    for item in sorted(items, key=lambda each: (not is_preference(each.text), -each.at)):
        if (room := room - count(item.text) - 2) >= 0:
            kept.add(item.id)
    return "\n- ".join([CORE_HEADING, *(each.text for each in items if each.id in kept)]) if kept else ""


def room_for(local: bool, window: int) -> int:
    return min(LOCAL_TOKENS if local else REMOTE_TOKENS, int(window * WINDOW_SHARE))


def replacing(memory: Memory, new: Item, judge: Callable[[str], float]) -> list[Item]:
    """Have the new item replace those that it contradicts. `judge` gives the chance that a pair conflicts."""
    older = [each for each in memory.facts() if each.id != new.id and each.at <= new.at]
    near = [item for item, fit in memory.search(new.text, older)[:2] if fit >= NEIGHBOURS]
    gone = [old for old in near if judge(f"Before: {old.text}\nNow: {new.text}") >= SURE_TO_REPLACE]
    for old in gone:
        new = memory.supersede(old, new)
    memory.set(new, checked=True)
    return gone


class Recall:
    def __init__(self, evaluation: Evaluation, calls: Calls, wanted: bool) -> None:
        self._evaluation, self._calls, self._memory = evaluation, calls, evaluation.memory
        grant, kind = evaluation.caller.grant, evaluation.run.trigger["kind"]
        # A mod that is kept from the notes is kept from this too. A cell rests on its row alone.
        self.is_on = (
            wanted and evaluation.settings.memory and grant.can_use("knowledge.search") and kind != "cell"
        )
        self._listens = self.is_on and kind == "console" and is_whole(grant)
        if kind == "console" and not (self.is_on or evaluation.errand):
            self._memory.pass_over(evaluation.run.thread)
        self._room = room_for(calls.model.info.local, calls.model.info.window)
        self._found: dict[str, list[dict[str, Any]]] = {}

    @cached_property
    def core(self) -> str:
        room = int(self._room * (1 - RECALLED_SHARE))
        return core_text(self._memory, room, self._calls.model.count) if self.is_on else ""

    def find(self, query: str) -> list[dict[str, Any]]:
        """Items with their `fit`, best first."""

        def work() -> list[dict[str, Any]]:
            among = None if is_whole(self._evaluation.caller.grant) else self._memory.core()
            found = self._memory.search(query, among)[:5] if self.is_on else []
            return [item.to_json() | {"fit": round(fit, 3)} for item, fit in found if fit >= RELEVANT]

        if query not in self._found:
            self._found[query] = self._evaluation.trail.step_if_any("memory", "recall", work, query)
        return self._found[query]

    def newest(self) -> list[str]:
        def work() -> list[dict[str, Any]]:
            known = self._memory.facts() if is_whole(self._evaluation.caller.grant) else self._memory.core()
            own = (each for each in known if each.origin != "untrusted")
            return [each.to_json() for each in sorted(own, key=lambda each: -each.at)[:MOST_LISTED]]

        found = self._evaluation.trail.step_if_any("memory", "recall", work)
        self._use(found)
        return [each["text"] for each in found]

    def text(self, query: str) -> str:
        """For a prompt: the best that fit the budget, the oldest first."""
        room, kept = self._room - self._calls.model.count(self.core), []
        for item in self.find(query):
            if not item["core"] and (room := room - self._calls.model.count(item["text"]) - 12) >= 0:
                kept.append(item)
        self._use([*kept, *(item for item in self.find(query) if item["core"])])
        lines = (
            f"{_SAID_BY.get(each['origin'], 'It happened')} on {each['at'][:10]}: {each['text']}"
            for each in sorted(kept, key=lambda each: each["at"])
        )
        return "\n".join(lines)

    def quote(self, item: dict[str, Any]) -> str:
        """An answer that needs no model, and says where it is from."""
        self._use([item])
        day = datetime.fromisoformat(item["at"])
        lead = {"person": "You told me", "agent": "I noted", "untrusted": "An outside source said"}
        return f"{lead.get(item['origin'], 'In a thread')} on {day.day} {day:%B %Y}: “{item['text']}”"

    def against(self, message: str) -> str:
        """A preference that the message goes against, if there is one."""

        def work() -> list[str]:
            own = self._memory.core() if self.is_on and not is_preference(message) else []
            binding = (each.text for each in own if is_preference(each.text) and _FORBIDS.search(each.text))
            return [text for text in binding if stems(text) & stems(message)][:2]

        for text in self._evaluation.trail.step_if_any("memory", "preferences", work):
            if (
                self._calls.decide(
                    "against", matter("against"), f"Preference: {text}\nRequest: {message[:300]}"
                ).choice
                == "yes"
            ):
                return str(text)
        return ""

    def only_tells(self, message: str, surely: bool) -> bool:
        """Whether all of the message is something lasting, or `surely` no request, which `take` will keep."""
        if not self._listens or len(statements(message)) != len(sentences(message)):
            return False
        if surely or is_preference(message):
            return True
        return self._calls.decide("lasting", matter("lasting"), message).chances["passing"] < PASSING

    def take(self, message: str, changed: bool) -> None:
        """Keep what the person has just told, and settle what it contradicts. This ends a turn."""
        run, memory = self._evaluation.run, self._memory
        if not self._listens:
            return
        # A remark that led to a change has had its use.
        for text in () if changed else statements(message):
            memory.add(text, "person", run.id, layer="working", thread=run.thread)
        for item in memory.where("source = ? AND status = 'active' AND NOT checked", run.id):
            replacing(
                memory,
                item,
                lambda pair: self._calls.decide("conflict", matter("conflict"), pair).chances["replaces"],
            )

    def _use(self, items: list[dict[str, Any]]) -> None:
        if items and not self._evaluation.trail.replaying:
            self._memory.note_use([each["id"] for each in items], self._evaluation.run.id)
