"""An agent's account of what agents did. Code gives it from the trails, since a model would make up reasons.

The tool for it is known by an argument with `"format": "why"`.
"""

import re
from datetime import date
from typing import Any

from notewright.agents import wording
from notewright.agents.turn import Turn
from notewright.scenes.scene import Scene

FORMATS = ("since", "why")
_WHO = r"(?:you|u|(?:the|my|any) (?:agents?|assistant|automations?))"
_DEEDS = (
    r"(?:do|did|done|doing|up to|work(?:ed|ing)|r[au]n|fired?|ma[dk]e|wr[io]te|written|put|set|touch(?:ed)?"
    r"|(?:add|append|edit|tick|mark|trash|reopen)(?:ed)?"
    r"|(?:chang|creat|delet|remov|mov|complet|reschedul)ed?)"
)
# "What did you do", "have you changed" or "everything you did", unlike "can you add" and "what did I do".
ASKS = re.compile(
    rf"(?i)(?:\b(?:did|have|has|were)|['’]d|['’]ve) {_WHO} (?:(?:just|been|get|already|actually) )*{_DEEDS}\b"
    rf"|\b(?:what|everything|all|why) {_WHO}(?:['’]ve| have| has)? (?:been )?"
    r"(?:did|done|doing|changed|added)\b"
)
MAY_ASK = re.compile(r"(?i)\b(?:agents?|automations?|runs|your (?:\w+ )?(?:activity|actions|changes|work))\b")
_WHY = re.compile(r"(?i)\b(?:why|how come|reasons?|explain)\b")
_ONLY_WHY = re.compile(
    r"(?i)\W*(?:(?:and|but|ok|okay|so)\W+)*(?:why|how come)"
    r"(?:(?: did|['’]d) (?:you|u) do (?:that|this|it|those|all that)"
    r"|(?: is| was|['’]s)? that|\W+though| so)?\W*"
)


def _argument(tool: Scene, kind: str) -> str | None:
    fields = tool.args.get("properties", {}).items()
    return next((name for name, p in fields if isinstance(p, dict) and p.get("format") == kind), None)


def gives_one(tool: Scene) -> bool:
    return _argument(tool, "why") is not None and tool.reply is not None


def arguments(tool: Scene, request: str, today: date) -> dict[str, Any]:
    """Those that code can read off the request."""
    days = [request[start:end] for start, end in wording.date_spans(request, today)]
    return _named(tool, since=days[0] if days else None, why=bool(_WHY.search(request)))


def explain(turn: Turn) -> str | None:
    """The answer to a bare "why?" that follows an account or a change."""
    focus = turn.history[-1]["focus"] if turn.history else {}
    tool = next(filter(gives_one, turn.tools.values()), None)
    if not tool or not focus.get("accounted") or not _ONLY_WHY.fullmatch(turn.message):
        return None
    step = turn.fire(tool.id, _named(tool, since=focus["accounted"], why=True))
    turn.evaluation.focus = dict(focus)
    turn.show(answer := str(step.get("reply") or step.get("error", "")))
    return answer


def remember(turn: Turn) -> None:
    """Note since when a "why?" in the next turn would ask."""
    since = turn.evaluation.run.started if any(step.get("changed") for step in turn.steps) else ""
    if given(turn):
        step = turn.steps[-1]
        since = step["args"].get(_argument(turn.tools[step["name"]], "since")) or "today"
    turn.evaluation.focus["accounted"] = since


def given(turn: Turn) -> bool:
    """Whether the last step gave an account."""
    return bool(turn.steps) and "reply" in turn.steps[-1] and gives_one(turn.tools[turn.steps[-1]["name"]])


def _named(tool: Scene, **values: Any) -> dict[str, Any]:
    return {name: value for kind, value in values.items() if value and (name := _argument(tool, kind))}
