"""Each run's outcome, the person's feedback on it, and the advice that follows from them."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from notewright.errors import BadInput
from notewright.learning.plans import DECAY, Plans, levels_of, plan_of
from notewright.runs.run import Run, every_step
from notewright.store.database import Database
from notewright.strings import storable

if TYPE_CHECKING:
    from notewright.learning.likeness import Request, Stored
    from notewright.models.embedder import Embedder

# How alike two requests are to be of one kind, and for one to be the other's example.
SAME_KIND, LIKE_AN_EXAMPLE = 0.7, 0.5
# Leans, in log-probability. A plan counts by how its kind of request differs from the agent's other work.
BY_KIND, BY_AGENT, BY_EXAMPLE = 30.0, 6.0, 30.0
# An answer that nobody rated may be wrong all the same, so success earns little.
LEAST_LEAN, MOST_LEAN = -8.0, 0.5
MOST_KINDS, KEPT_OF_MESSAGE = 2000, 400
NO_TOOL = "talk"
# In place of an example's tool, after a thumb down.
WRONG = ""


class Learning:
    def __init__(
        self, state: Database, clock: Callable[[], datetime], embedder: Callable[[], "Embedder | None"]
    ) -> None:
        self._state = state
        self._clock = clock
        self._embedder = embedder
        self.plans = Plans(state)

    def record(self, run: Run) -> None:
        """For a run that has ended."""
        steps = list(every_step(run.steps))
        asked = run.trigger["kind"] == "console" and run.thread is not None
        # A question, a refusal and a stop say nothing of whether the plan was right.
        judged = not (run.question or run.refused or run.status == "cancelled")
        kind = self._kind(run.message, make=True) if asked else None
        plan, tools = plan_of(run.steps) if judged else "", " ".join(step["name"] for step in run.steps)
        failed = run.status != "done" or run.undone
        at = datetime.fromisoformat(run.started).timestamp()
        searches = [step for step in steps if step["name"] == "search_knowledge"]
        row = (
            *(run.id, at, run.agent, run.model, run.trigger["kind"], run.thread),
            *(storable(run.message[:KEPT_OF_MESSAGE]) * asked, kind, plan, tools, failed),
            *(any(step.get("changed") for step in steps), 0),
            *(run.usage.get(key, 0) for key in ("seconds", "prompt_tokens", "reply_tokens")),
            *(len(steps), sum("error" in step and "question" not in step for step in steps)),
            *(len(searches), len(searches) * bool(run.sources)),
        )
        with self._state.transaction():
            sql = f"INSERT OR IGNORE INTO outcomes VALUES ({', '.join('?' * len(row))}) RETURNING 1"
            if self._state.query(sql, *row) and plan:
                self.plans.count(levels_of(run.agent, kind), plan, tools, at, not failed, failed)

    def rate(self, run: str, feedback: int) -> None:
        """1 is thumbs up, -1 thumbs down, and 0 takes either back."""
        sql = "SELECT at, agent, message, kind, plan, tools, failed, feedback FROM outcomes WHERE run = ?"
        with self._state.transaction():
            if not (rows := self._state.query(sql, run)):
                raise BadInput(f"There is no finished run {run!r}. `notewright runs list` shows them.")
            [(at, agent, message, kind, plan, tools, failed, before)] = rows
            self._state.query("UPDATE outcomes SET feedback = ? WHERE run = ?", feedback, run)
            if plan and not failed and (worse := (feedback < 0) - (before < 0)):
                self.plans.count(levels_of(agent, kind), plan, tools, at, -worse, worse)
            if feedback < 0 or before:
                self._state.query("DELETE FROM examples WHERE run = ?", run)
        if feedback < 0 and message:
            self.confirm(run, agent, message, WRONG)
        # Of several steps, nobody can tell which words called for which.
        elif feedback > 0 and message and " " not in tools and (plan or not tools):
            self.confirm(run, agent, message, tools or NO_TOOL)

    def feedback(self, run: str) -> int:
        return next(
            (each for (each,) in self._state.query("SELECT feedback FROM outcomes WHERE run = ?", run)), 0
        )

    def confirm(self, run: str, agent: str, request: str, tool: str) -> None:
        """The person has said that this request calls for this tool."""
        sql = "INSERT OR IGNORE INTO examples SELECT NULL, id, ?, ?, ?, ? FROM runs WHERE id = ?"
        self._state.query(sql, agent, tool, storable(request), self._request(request).vector, run)

    def advice(self, agent: str, request: str) -> list[dict[str, Any]]:
        """Each has {tools, lean}, with {chance, outcomes} for a plan or {like} for an example."""
        kind, found = self._kind(request, make=False), []
        for score in self.plans.scores(levels_of(agent, kind), self._clock().timestamp()) if kind else ():
            _, usual, here = score.chances
            lean = min(max(BY_KIND * (here - usual) + BY_AGENT * min(usual - 0.5, 0), LEAST_LEAN), MOST_LEAN)
            # Few successes give a lower chance than many, and are still nothing against it.
            figures = {
                "lean": lean if score.failed else max(lean, 0),
                "chance": here,
                "outcomes": score.outcomes,
            }
            found.append(
                {"tools": list(score.tools)} | {key: round(each, 2) for key, each in figures.items()}
            )
        seen = {WRONG}
        for (whose, tool, _, _), like in self._examples.like(self._request(request), LIKE_AN_EXAMPLE):
            if whose == agent and tool not in seen:
                seen.add(tool)
                found.append(
                    {
                        "tools": [tool],
                        "lean": round(BY_EXAMPLE * (like - LIKE_AN_EXAMPLE), 2),
                        "like": round(like, 2),
                    }
                )
        return found

    def went_wrong(self, agent: str, request: str) -> bool:
        """Whether one of this kind got a thumb down, and the person has not said since what it calls for."""
        alike = self._examples.like(self._request(request), SAME_KIND)
        return {tool for (whose, tool, _, _), _ in alike if whose == agent} == {WRONG}

    def tidy(self) -> None:
        """Evidence this old weighs under a fiftieth."""
        old = self._clock().timestamp() - 4 * DECAY
        with self._state.transaction():
            for table in ("plans", "outcomes"):
                self._state.query(f"DELETE FROM {table} WHERE at < ?", old)
            self._state.query(
                "DELETE FROM kinds WHERE id IN (SELECT id FROM kinds ORDER BY at DESC LIMIT -1 OFFSET ?)",
                MOST_KINDS,
            )

    def _request(self, text: str) -> "Request":
        from notewright.learning.likeness import request_of

        return request_of(self._embedder(), text)

    @cached_property
    def _kinds(self) -> "Stored":
        from notewright.learning.likeness import Stored

        return Stored(self._state, "kinds", "id, words", str)

    @cached_property
    def _examples(self) -> "Stored":
        from notewright.learning.likeness import Stored, request_of

        return Stored(self._state, "examples", "agent, tool, say", lambda say: request_of(None, say).words)

    def _kind(self, text: str, *, make: bool) -> int | None:
        """A kind is known by the first request of it."""
        request, now = self._request(text), self._clock().timestamp()
        for (kind, _, _), _ in self._kinds.like(request, SAME_KIND)[:1]:
            if make:
                self._state.query("UPDATE kinds SET at = ? WHERE id = ?", now, kind)
            return int(kind)
        sql = "INSERT INTO kinds VALUES (NULL, ?, ?, ?) RETURNING id"
        return int(self._state.query(sql, *request, now)[0][0]) if make else None
