"""How often each plan has worked: in the vault, for one agent, and for one kind of request."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from notewright.runs.run import Step
from notewright.store.database import Database, to_json

DECAY = 90 * 86_400
# A level with fewer outcomes than this borrows from its parent.
ENOUGH = 10

# A failure that weighs less than this is past.
FADED = 0.1


class Score(NamedTuple):
    plan: str
    tools: tuple[str, ...]
    # The chance that it works, at each of the levels asked for, and the evidence at the last.
    chances: tuple[float, ...]
    outcomes: float
    failed: bool


def plan_of(steps: Sequence[Step]) -> str:
    """The same for the same tools in the same order, with arguments of the same shapes."""

    def shape(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: shape(value[key]) for key in sorted(value) if value[key] not in (None, "")}
        return "list" if isinstance(value, list) else type(value).__name__

    called = [[step["name"], shape(step.get("args"))] for step in steps]
    return hashlib.sha256(to_json(called).encode()).hexdigest()[:12] if called else ""


def levels_of(agent: str, kind: int | None) -> list[str]:
    """From the widest."""
    return ["", agent, *([f"{agent} {kind}"] if kind else [])]


class Plans:
    def __init__(self, state: Database) -> None:
        self._state = state

    def count(self, levels: Sequence[str], plan: str, tools: str, at: float, good: int, bad: int) -> None:
        """Add an outcome of that time. Late feedback takes one away as it adds the other."""
        for level in levels:
            sql = "SELECT good, bad, at FROM plans WHERE level = ? AND plan = ?"
            [(was_good, was_bad, then)] = self._state.query(sql, level, plan) or [(0, 0, at)]
            now = max(at, then)
            old, new = math.exp((then - now) / DECAY), math.exp((at - now) / DECAY)
            counts = max(was_good * old + good * new, 0), max(was_bad * old + bad * new, 0)
            self._state.query(
                "INSERT OR REPLACE INTO plans VALUES (?, ?, ?, ?, ?, ?)", level, plan, tools, *counts, now
            )

    def scores(self, levels: Sequence[str], now: float) -> list[Score]:
        """Of the plans that the last level has seen: the means of Beta posteriors from Beta(1, 1)."""
        sql = (
            "SELECT level, plan, tools, good, bad, at FROM plans"
            f" WHERE level IN ({', '.join('?' * len(levels))})"
            " AND plan IN (SELECT plan FROM plans WHERE level = ?)"
        )
        rows = {(level, plan): rest for level, plan, *rest in self._state.query(sql, *levels, levels[-1])}
        found = []
        for plan in (plan for level, plan in rows if level == levels[-1]):
            chances: list[float] = []
            for level in levels:
                tools, good, bad, then = rows[level, plan]
                weight = math.exp(min(then - now, 0) / DECAY)
                outcomes = (good + bad) * weight
                own = (1 + good * weight) / (2 + outcomes)
                borrowed = max(1 - outcomes / ENOUGH, 0) if chances else 0
                chances.append((1 - borrowed) * own + borrowed * (chances or [0])[-1])
            found.append(Score(plan, tuple(tools.split()), tuple(chances), outcomes, bad * weight > FADED))
        return sorted(found, key=lambda score: -score.chances[-1])
