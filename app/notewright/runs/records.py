"""Runs as they are stored."""

import json
import os
from dataclasses import asdict
from typing import Any

import psutil

from notewright.errors import BadInput
from notewright.runs.run import Run, Status
from notewright.runs.trail import read_trail
from notewright.store.database import Database, to_json


class Runs:
    def __init__(self, state: Database) -> None:
        self._state = state

    def add(self, run: Run, start: dict[str, Any]) -> None:
        """`start` is all that is needed to evaluate the run again."""
        row = (run.id, run.thread, run.status, _owner(os.getpid()), to_json(start), to_json(asdict(run)))
        self._state.query("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", *row)

    def save(self, run: Run) -> None:
        sql = "UPDATE runs SET status = ?, outcome = ? WHERE id = ?"
        self._state.query(sql, run.status, to_json(asdict(run)), run.id)

    def claim(self, run_id: str, expected: Status) -> tuple[Run, dict[str, Any]]:
        """Take a stopped run to continue it, so that no other process can. Gives it and its start."""
        with self._state.transaction():
            run = self.get(run_id)
            if run.status != expected:
                raise BadInput(f"Run {run_id} is {run.status}, not {expected}, so it cannot be continued.")
            sql = "UPDATE runs SET status = 'running', owner = ? WHERE id = ? RETURNING start"
            [(start,)] = self._state.query(sql, _owner(os.getpid()), run_id)
        return run, json.loads(start)

    def get(self, run_id: str) -> Run:
        rows = self._state.query("SELECT status, owner, outcome FROM runs WHERE id = ?", run_id)
        if not rows:
            raise BadInput(f"There is no run {run_id!r}. `notewright runs list` shows them.")
        return _run(*rows[0])

    def trail(self, run_id: str) -> list[dict[str, Any]]:
        return read_trail(self._state, self.get(run_id).id)

    def list(self, limit: int = 50, thread: str | None = None) -> list[Run]:
        """Newest first."""
        sql = (
            "SELECT status, owner, outcome FROM runs WHERE ?1 IS NULL OR thread = ?1"
            " ORDER BY rowid DESC LIMIT ?2"
        )
        return [_run(*row) for row in self._state.query(sql, thread, limit)]


def _run(status: Status, owner: str, outcome: str) -> Run:
    run = Run(**json.loads(outcome))
    run.status = status
    if status == "running" and _owner(int(owner.split()[0])) != owner:
        run.status = "interrupted"
        run.error = f"The process ended during this run. `notewright runs resume {run.id}` continues it."
    return run


def _owner(pid: int) -> str:
    # With the start time, since process ids are used again.
    try:
        return f"{pid} {psutil.Process(pid).create_time():.0f}"
    except psutil.Error:
        return ""
