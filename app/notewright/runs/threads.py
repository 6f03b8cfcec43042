"""Conversations. They are kept apart from trails, and hold what a later turn needs of earlier ones."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from notewright.runs.run import Run
from notewright.store.database import Database, to_json

TITLE_LENGTH = 60
RECENT_TURNS = 200


@dataclass(frozen=True)
class Thread:
    id: str
    title: str
    agent: str
    updated: str


class Threads:
    def __init__(self, state: Database) -> None:
        self._state = state

    def touch(self, thread: str, agent: str, message: str, now: datetime) -> None:
        """Create the thread, or move it to the top of the list."""
        title = " ".join(message.split())[:TITLE_LENGTH]
        sql = "INSERT INTO threads VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET agent = ?3, updated = ?4"
        self._state.query(sql, thread, title, agent, now.astimezone(UTC).isoformat())

    def add_turn(self, run: Run, focus: dict[str, Any]) -> None:
        """`focus` is what "it" or "the second one" would mean next."""
        sql = "INSERT OR REPLACE INTO turns SELECT id, ?, ?, ?, ? FROM threads WHERE id = ?"
        self._state.query(sql, run.id, to_json(run.message), to_json(run.answer), to_json(focus), run.thread)

    def turns(self, thread: str | None) -> list[dict[str, Any]]:
        """The latest turns, oldest first. Only the last carries its focus."""
        sql = "SELECT message, answer, focus FROM turns WHERE thread = ? ORDER BY rowid DESC LIMIT ?"
        rows = self._state.query(sql, thread, RECENT_TURNS)[::-1]
        turns = [
            {"message": json.loads(message), "answer": json.loads(answer)} for message, answer, _ in rows
        ]
        if turns:
            turns[-1]["focus"] = json.loads(rows[-1][2])
        return turns

    def delete(self, thread: str) -> None:
        """Remove the thread with its runs and trails. What it was waiting for can no longer be approved."""
        with self._state.transaction():
            self._state.query(
                "DELETE FROM approvals WHERE status = 'pending'"
                " AND run IN (SELECT id FROM runs WHERE thread = ?)",
                thread,
            )
            self._state.query("DELETE FROM runs WHERE thread = ? AND status != 'running'", thread)
            self._state.query("DELETE FROM threads WHERE id = ?", thread)

    def list(self) -> list[Thread]:
        rows = self._state.query("SELECT * FROM threads ORDER BY updated DESC, rowid DESC")
        return [Thread(*row) for row in rows]
