"""Runs as they are stored."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from notewright.errors import BadInput
from notewright.runs.owner import is_alive, this_process
from notewright.runs.run import Run, Status
from notewright.runs.trail import read_trail
from notewright.store.database import Database, to_json

Only = Literal["all", "asked", "fires", "waiting"]

_UNFINISHED = "status IN ('running', 'needs_approval', 'interrupted')"
_ONLY = {"all": "1", "asked": "automation IS NULL", "fires": "automation NOT NULL", "waiting": _UNFINISHED}
# Trails expire in short transactions, and a large backlog over several calls.
BATCH, BATCHES = 250, 20


class Runs:
    def __init__(self, state: Database) -> None:
        self._state = state

    def add(self, run: Run, start: dict[str, Any]) -> None:
        """`start` is all that is needed to evaluate the run again."""
        self._state.query(
            "INSERT INTO runs (id, thread, status, owner, start, outcome, started, automation)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(run.id, run.thread, run.status, this_process(), to_json(start), to_json(asdict(run))),
            *(datetime.fromisoformat(run.started).timestamp(), run.trigger.get("automation")),
        )

    def save(self, run: Run) -> None:
        sql = "UPDATE runs SET status = ?, outcome = ? WHERE id = ?"
        self._state.query(sql, run.status, to_json(asdict(run)), run.id)

    def claim(self, run_id: str, expected: Status) -> tuple[Run, dict[str, Any]]:
        """Take a stopped run to continue it, so that no other process can. Gives it and its start."""
        with self._state.transaction():
            run = self.get(run_id)
            # One that was killed just as it asked for approval is waiting all the same.
            if run.status not in (expected, "interrupted"):
                raise BadInput(f"Run {run_id} is {run.status}, not {expected}, so it cannot be continued.")
            sql = "UPDATE runs SET status = 'running', owner = ? WHERE id = ? RETURNING start"
            [(start,)] = self._state.query(sql, this_process(), run_id)
        return run, json.loads(start)

    def release(self, run_id: str) -> None:
        """Let go of a run that this process could not finish, so that it can be resumed."""
        sql = "UPDATE runs SET status = 'interrupted' WHERE id = ? AND status = 'running' AND owner = ?"
        self._state.query(sql, run_id, this_process())

    def get(self, run_id: str) -> Run:
        rows = self._state.query("SELECT status, owner, outcome FROM runs WHERE id = ?", run_id)
        if not rows:
            raise BadInput(
                f"There is no run {run_id!r}, or it has expired. `notewright runs list` shows the others."
            )
        return _run(*rows[0])

    def trail(self, run_id: str) -> list[dict[str, Any]]:
        return read_trail(self._state, self.get(run_id).id)

    def has_expired(self, run_id: str) -> bool:
        return not self._state.query("SELECT 1 FROM runs WHERE id = ? AND NOT expired", run_id)

    def send_to_background(self, run_id: str) -> None:
        self._state.query("INSERT OR IGNORE INTO background SELECT id FROM runs WHERE id = ?", run_id)

    def in_background(self, run_id: str) -> bool:
        return bool(self._state.query("SELECT 1 FROM background WHERE run = ?", run_id))

    def since(self, moment: float) -> list[tuple[str, int]]:
        """Ids, newest first, each with how many runs it stands for: an automation's fires are one."""
        sql = (
            "SELECT id, times FROM runs JOIN (SELECT max(rowid) AS newest, count(*) AS times FROM runs"
            " WHERE started >= ? AND NOT expired GROUP BY coalesce(automation, rowid))"
            " ON runs.rowid = newest ORDER BY newest DESC"
        )
        return self._state.query(sql, moment)

    def start(self, run_id: str) -> dict[str, Any]:
        """Empty once its trail has expired."""
        [(start,)] = self._state.query("SELECT start FROM runs WHERE id = ?", run_id)
        return dict(json.loads(start))

    def grant(self, run_id: str) -> dict[str, Any]:
        return dict(self.start(run_id)["grant"])

    def expire(self, cutoff: float) -> None:
        """Drop the trails that ended before `cutoff`. A run in a thread stays, to be read there."""
        sql = f"""
            SELECT id, thread FROM runs WHERE started < ?1 AND NOT expired AND NOT {_UNFINISHED}
            AND outcome ->> 'undo' IS NOT 'begun'
            AND NOT EXISTS (SELECT 1 FROM trail WHERE run = runs.id AND unixepoch(at) >= ?1)
            AND NOT EXISTS (SELECT 1 FROM fires WHERE run = runs.id AND fires.status IS NULL) LIMIT ?2
        """
        for _ in range(BATCHES):
            with self._state.transaction():
                old = self._state.query(sql, cutoff, BATCH)
                for run_id, thread in old:
                    if thread is None:
                        self._state.query("DELETE FROM runs WHERE id = ?", run_id)
                        continue
                    for table in ("trail", "excerpts", "background"):
                        self._state.query(f"DELETE FROM {table} WHERE run = ?", run_id)
                    self._state.query("UPDATE runs SET expired = 1, start = '{}' WHERE id = ?", run_id)
            if len(old) < BATCH:
                return

    def list(self, limit: int = 50, thread: str | None = None, only: Only = "all") -> list[Run]:
        """Newest first."""
        where = _ONLY[only] if thread is None else f"{_ONLY[only]} AND thread = ?1"
        sql = f"SELECT status, owner, outcome FROM runs WHERE {where} ORDER BY rowid DESC LIMIT ?2"
        return [_run(*row) for row in self._state.query(sql, thread, limit)]


def _run(status: Status, owner: str, outcome: str) -> Run:
    run = Run(**json.loads(outcome))
    run.status = status
    if status == "running" and not is_alive(owner):
        run.status = "interrupted"
        run.error = f"The process ended during this run. `notewright runs resume {run.id}` continues it."
    return run
