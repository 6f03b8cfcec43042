"""Changes that wait for a yes. Each can be decided once."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from notewright.errors import BadInput
from notewright.gate.capability import Proposal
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

    def ask(self, run: str, step: int, capability: str, args: dict[str, Any], proposal: Proposal) -> str:
        approval = secrets.token_hex(4)
        self._state.query(
            "INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'pending', ?, NULL)",
            *(approval, run, step, capability, to_json(args)),
            *(proposal.summary, proposal.diff, proposal.meaning, self._clock().isoformat()),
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
        sql = f"SELECT id, run, capability, args, summary, diff, status FROM approvals WHERE {where}"
        return [
            Approval(id_, run, capability, json.loads(args), summary, diff, status)
            for id_, run, capability, args, summary, diff, status in self._state.query(
                sql + " ORDER BY rowid", *values
            )
        ]
