"""Peers: agents that another agent has as tools."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count, zip_longest
from typing import Any

from notewright.agents.citations import without_sources
from notewright.errors import BadInput, unknown
from notewright.gate.grant import Grant
from notewright.runs.run import Step, Stopped
from notewright.scenes.catalog import Catalog, is_pattern
from notewright.scenes.check import NAMES, TEXT
from notewright.scenes.evaluator import Evaluation
from notewright.scenes.scene import Fault, Scene, described, edge

# Servers take tool names of up to 64 characters, which leaves room for a number.
LONGEST_NAME = 60
MOST_EXAMPLES = 40
ARGS = {
    "type": "object",
    "properties": {"message": {"type": "string", "description": "The whole request. It sees nothing else."}},
    "required": ["message"],
}
FIELD = described(
    {
        "type": "array",
        "items": {
            "type": ["string", "object"],
            "properties": {"id": TEXT, "deny": NAMES},
            "required": ["id"],
            "additionalProperties": False,
        },
    },
    'Agents that it may ask, each an id or `{"id", "deny": [capabilities]}`. `mod/*` is all of a mod\'s, '
    "and `*/*` those of every mod that is on.",
)
Listed = Sequence[str | dict[str, Any]]


@dataclass(frozen=True)
class Peer:
    agent: Scene
    deny: frozenset[str]
    # False if only a pattern brought it in.
    named: bool

    def ask(self, evaluation: Evaluation, message: str) -> Step:
        """Its `result`, and whether that is a question or says that the work was not done."""
        agent, run = self.agent, evaluation.run
        key = agent.pack.key if agent.pack else ""

        def begin() -> str:
            evaluation.require_depth(agent)
            return key

        if (
            evaluation.trail.step("peer", agent.id, {"message": message, "deny": sorted(self.deny)}, begin)
            != key
        ):
            raise Stopped(
                "error", f"The mod of {agent.id} has been replaced since this run began. Ask again."
            )
        before, run.question, run.undone = (run.question, run.undone), False, False
        try:
            with evaluation.narrowed(Grant(denied=self.deny)):
                caller = evaluation.caller
                # The person's rules for a mod's agent hold when their own agent asks, not when a mod's does.
                as_itself = key and caller.agent and "/" not in caller.agent
                evaluation.caller = replace(caller, library=(), agent=agent.id if as_itself else caller.agent)
                trigger = {"kind": "peer", "note": caller.note}
                answer = evaluation.evaluate(agent, {"message": message, "context": "", "trigger": trigger})
            # Its sources stay the run's, and are listed once, under the last answer.
            outcome: Step = {"result": without_sources(answer) if isinstance(answer, str) else answer}
            if run.question:
                outcome["question"] = {"argument": "message", "options": []}
            return outcome | ({"undone": True} if run.undone else {})
        finally:
            run.question, run.undone = before

    def as_tool(self, name: str, beside: Sequence[Scene], catalog: Catalog) -> Scene:
        """What a strategy chooses it by. It has no nodes: a peer is run only through `ask`."""
        about = self.agent.description or f"Ask the agent {self.agent.id}."
        # A choice with no example gets no seat in the decider's prompt.
        says = self._requests(beside, catalog) or [about]
        examples = [{"say": say, "args": {"message": say}} for say in says]
        return Scene(self.agent.file, name, "action", about, ARGS, examples, {}, None, None)

    def _requests(self, beside: Sequence[Scene], catalog: Catalog) -> list[str]:
        """Its own examples, then those of the tools that it has and its caller lacks."""
        theirs, tools = {tool.file for tool in beside}, []
        for name in self.agent.listed("tools"):
            with suppress(BadInput):
                tools.append(catalog.get(name, "action", self.agent.pack))
        rounds = zip_longest(*(tool.examples for tool in tools if tool.file not in theirs))
        examples = filter(None, chain(self.agent.examples, *rounds))
        return list(dict.fromkeys(example["say"] for example in examples))[:MOST_EXAMPLES]


def find_peers(
    listed: Listed, caller: Scene, catalog: Catalog, *, patterns: bool = True, busy: Sequence[str] = ()
) -> tuple[list[Peer], list[str]]:
    """Each once, and why some cannot be had. A pattern passes over the agents that are `busy` above."""
    found: dict[str, Peer] = {}
    absent = []
    for item in listed:
        name, deny = (item, []) if isinstance(item, str) else (item["id"], item.get("deny", []))
        agents = []
        if is_pattern(name):
            matching = catalog.matching(name, "agent", caller.pack) if patterns else []
            agents = [agent for agent in matching if agent.id not in (caller.id, *busy)]
        else:
            try:
                agents = [catalog.get(name, "agent", caller.pack)]
            except BadInput as error:
                absent.append(f"{caller.id} goes on without its peer {name}. {error}")
        for agent in agents:
            # Listed twice, it is denied all that either entry denies.
            twin = found.get(agent.id, Peer(agent, frozenset(), False))
            found[agent.id] = Peer(agent, twin.deny.union(deny), twin.named or not is_pattern(name))
    return list(found.values()), absent


def by_tool_name(peers: Sequence[Peer], tools: Sequence[Scene]) -> dict[str, Peer]:
    """`ask_<id>`, or `ask_<mod>_<id>` where that is taken."""
    taken, named = {tool.id for tool in tools}, {}
    for peer in sorted(peers, key=lambda peer: "/" in peer.agent.id):
        full = peer.agent.id
        short, long = (
            f"ask_{each}"[:LONGEST_NAME] for each in (full.rpartition("/")[2], full.replace("/", "_"))
        )
        name = next(n for n in chain([short, long], (f"{long}_{n}" for n in count(2))) if n not in taken)
        taken.add(name)
        named[name] = peer
    return named


def deny_faults(listed: Listed, catalog: Catalog) -> Iterator[Fault]:
    """A misspelt capability would be denied nothing, without a word."""
    for number, item in enumerate(listed):
        deny = item.get("deny", []) if isinstance(item, dict) else []
        for name in [] if edge(deny) else deny:
            if not edge(name) and name not in catalog.capabilities:
                yield f"peers.{number}.deny", unknown("capability", name, catalog.capabilities)
