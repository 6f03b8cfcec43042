"""Changes that wait for a yes. Each can be decided once."""

import json
import posixpath
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from notewright.errors import BadInput
from notewright.gate.capability import Proposal
from notewright.gate.rules import Rule
from notewright.store.database import Database, to_json

Verdict = Literal["pending", "approved", "denied"]


@dataclass(frozen=True)
class Approval:
    id: str
    run: str
    capability: str
    args: dict[str, Any]
    summary: str
    diff: str
    status: Verdict
    # Whom an "always" would allow, and where. None if this can only be allowed once.
    agent: str | None = None
    folder: str = ""

    @property
    def as_rule(self) -> Rule | None:
        """What allowing it always would mean."""
        return Rule("", self.agent, self.capability, self.folder) if self.agent else None


class Approvals:
    def __init__(self, state: Database, clock: Callable[[], datetime]) -> None:
        self._state = state
        self._clock = clock

    def pending(self) -> list[Approval]:
        return self._select("status = 'pending'")

    def of_run(self, run: str) -> list[Approval]:
        return self._select("run = ?", run)

    def get(self, approval: str) -> Approval:
        found = self._select("id = ?", approval)
        if not found:
            raise BadInput(f"There is no approval {approval!r}. `notewright approvals list` shows them.")
        return found[0]

    def ask(
        self,
        run: str,
        step: int,
        capability: str,
        args: dict[str, Any],
        proposal: Proposal,
        agent: str | None,
    ) -> str:
        approval = secrets.token_hex(4)
        folder = posixpath.commonpath([posixpath.dirname(path) for path in proposal.paths] or [""])
        self._state.query(
            "INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'pending', ?, NULL, ?, ?)",
            *(approval, run, step, capability, to_json(args)),
            *(proposal.summary, proposal.diff, proposal.meaning, self._clock().isoformat(), agent, folder),
        )
        return approval

    def decide(self, approval: str, yes: bool) -> Approval:
        with self._state.transaction():
            if (status := self.get(approval).status) != "pending":
                raise BadInput(f"Approval {approval} was already {status}.")
            sql = "UPDATE approvals SET status = ?, decided = ? WHERE id = ?"
            self._state.query(sql, "approved" if yes else "denied", self._clock().isoformat(), approval)
            return self.get(approval)

    def latest(self, run: str, step: int) -> tuple[str, Verdict, str] | None:
        """The id, status and meaning of what was last asked at this step of the run."""
        sql = "SELECT id, status, meaning FROM approvals WHERE run = ? AND step = ? ORDER BY rowid DESC"
        rows = self._state.query(sql, run, step)
        return rows[0] if rows else None

    def _select(self, where: str, *values: str) -> list[Approval]:
        columns = "id, run, capability, args, summary, diff, status, agent, folder"
        rows = self._state.query(f"SELECT {columns} FROM approvals WHERE {where} ORDER BY rowid", *values)
        return [Approval(id_, run, name, json.loads(args), *rest) for id_, run, name, args, *rest in rows]
