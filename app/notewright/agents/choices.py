"""What the guided strategy decides: where a message divides, and which tool, if any, each part calls for."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from notewright.agents import wording
from notewright.agents.decider import Choice, Decision
from notewright.agents.turn import Turn
from notewright.gate.grant import READ
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.settings import read_text, shipped

TALK = "talk"
UNABLE = "unable"
FOLLOW_UP = "follow_up"
SEARCH = "search_knowledge"

# Leans, in log-probability.
NEVER = -30.0
LIKELY = 3.0
# Only the start of a long message is decided on; the rest is its material.
DECIDING_CHARACTERS = 400
JOINER = re.compile(r"(?:[,;.!?]+ +(?:and +)?| +and +| +(?=then ))(?:(?:then|also|after that,?) +)*", re.I)
MOST_JOINERS = 4


@cache
def decision(name: str) -> tuple[str, tuple[Choice, ...]]:
    """A built-in decision's question and choices."""
    data: dict[str, Any] = json.loads(read_text(shipped("resources") / "decisions.json"))[name]
    choices = (Choice(c["name"], c.get("description", ""), (*c["examples"],)) for c in data["choices"])
    return data["question"], tuple(choices)


def tool_decision(tools: Sequence[Scene]) -> tuple[str, list[Choice]]:
    question, others = decision("tool")
    names = {tool.id for tool in tools}
    offered = [Choice(tool.id, tool.description, tuple(e["say"] for e in tool.examples)) for tool in tools]
    return question, [*(choice for choice in others if choice.name not in names), *offered]


class Chooser:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._question, self._choices = tool_decision(list(turn.tools.values()))
        self._decided: dict[tuple[str, bool], Decision] = {}

    def tool(self, request: str, may_follow: bool, leans: Mapping[str, float] | None = None) -> Decision:
        if leans or (request, may_follow) not in self._decided:
            known = {FOLLOW_UP: 0 if may_follow else NEVER, TALK: LIKELY if self._turn.context else 0}
            choices = [replace(c, lean={**known, **(leans or {})}.get(c.name, 0)) for c in self._choices]
            text = request[:DECIDING_CHARACTERS]
            self._decided[request, may_follow] = self._turn.calls.decide(
                "tool", self._question, choices, text
            )
        return self._decided[request, may_follow]

    def kind_of_reply(self, reply: str) -> str:
        return self._turn.calls.decide("reply", *decision("reply"), reply[:DECIDING_CHARACTERS]).choice

    def split(self, message: str, may_follow: bool) -> list[str]:
        """The message's separate requests, in order."""
        if len(message) > DECIDING_CHARACTERS or "\n" in message.strip():
            return [message]
        for joiner in list(JOINER.finditer(message))[:MOST_JOINERS]:
            first, second = message[: joiner.start()], message[joiner.end() :]
            if wording.is_quoting(first) or min(len(first.split()), len(second.split())) < 2:
                continue
            marked = f"{first} | {joiner[0].lstrip(',;.!? ')}{second}"
            if self._turn.calls.decide("split", *decision("split"), marked).choice != "two":
                continue
            one, other = self.tool(first, may_follow).choice, self.tool(second, True).choice
            # A remark is no request, and "I sent the forms, tick it off" asks for one thing twice.
            if TALK not in (one, other) and not (one == other != SEARCH and wording.refers_back(second)):
                return [first, *self.split(second, True)]
        return [message]


def changes_things(scene: Scene, catalog: Catalog, seen: tuple[str, ...] = ()) -> bool:
    """Whether the scene may do more than read. What only an edge names is assumed to."""
    for node in scene.nodes.values():
        if node["type"] == "capability":
            capability = catalog.capabilities.get(node["name"])
            if capability is None or capability.effects != READ:
                return True
    sound = {other.id: other for other in catalog.scenes()}
    called = [node["id"] for node in scene.nodes.values() if node["type"] == "scene"] + scene.listed("tools")
    return any(
        name not in sound or changes_things(sound[name], catalog, (*seen, name))
        for name in called
        if name not in seen
    )
