"""The record of each automation's fires. A fire is open until its end has been logged and announced."""

from dataclasses import dataclass
from datetime import datetime

from notewright.errors import BadInput
from notewright.runs.records import Runs
from notewright.runs.run import Run
from notewright.store.database import Database

KEPT = 100


@dataclass(frozen=True)
class Fire:
    at: str
    late: bool
    # A run's status, or `skipped`.
    status: str
    run: str | None
    text: str


class History:
    def __init__(self, state: Database) -> None:
        self._state = state
        self.runs = Runs(state)

    def of(self, key: str, limit: int = KEPT) -> list[Fire]:
        """Newest first."""
        sql = "SELECT at, late, status, run, text FROM fires WHERE automation = ? ORDER BY id DESC LIMIT ?"
        return [
            Fire(at, bool(late), status or self._while_open(run), run, text)
            for at, late, status, run, text in self._state.query(sql, key, limit)
        ]

    def _while_open(self, run: str) -> str:
        status = getattr(self.run(run), "status", "cancelled")
        # The fire is not done until its result is logged.
        return "running" if status == "done" else status

    def open(self) -> dict[str, tuple[str, str]]:
        """By automation, the run of its open fire and what has been announced of it."""
        rows = self._state.query("SELECT automation, run, text FROM fires WHERE status IS NULL")
        return {key: (run, text) for key, run, text in rows}

    def run(self, run_id: str) -> Run | None:
        try:
            return self.runs.get(run_id)
        except BadInput:
            return None

    def failure(self, run: str) -> str:
        """The text of its fire, if that failed. A run can be done and its log entry still fail."""
        rows = self._state.query("SELECT text FROM fires WHERE run = ? AND status = 'error'", run)
        return rows[0][0] if rows else ""

    def begin(self, key: str, now: datetime, late: bool, run: str) -> None:
        self._add(key, now, late, run, None, "")

    def skip(self, key: str, now: datetime) -> None:
        """Several in a row are one entry."""
        if self.of(key, 1)[0].status != "skipped":
            self._add(key, now, False, None, "skipped", "The fire before it had not ended.")

    def end(self, run: str, status: str, text: str) -> None:
        sql = "UPDATE fires SET status = ?, text = ? WHERE run = ? AND status IS NULL"
        self._state.query(sql, status, text, run)

    def last_text(self, key: str, *, done: bool = False) -> str | None:
        """Of the last fire that came to a result, or with `done` of the last that did not fail."""
        rows = self._state.query(
            "SELECT text FROM fires WHERE automation = ? AND status NOT IN ('skipped', 'cancelled')"
            " AND (status = 'done' OR NOT ?) ORDER BY id DESC LIMIT 1",
            key,
            done,
        )
        return rows[0][0] if rows else None

    def _add(
        self, key: str, now: datetime, late: bool, run: str | None, status: str | None, text: str
    ) -> None:
        sql = "INSERT INTO fires (automation, at, late, run, status, text) VALUES (?, ?, ?, ?, ?, ?)"
        self._state.query(sql, key, now.isoformat(timespec="seconds"), late, run, status, text)
        self._state.query(
            "DELETE FROM fires WHERE automation = ?1 AND status NOT NULL AND id <="
            " (SELECT id FROM fires WHERE automation = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
            *(key, KEPT),
        )
