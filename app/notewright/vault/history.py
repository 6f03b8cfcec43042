"""The bytes that each write displaced, kept in the `state` database."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from notewright.store.database import Database

PERSON = "person"
LOG = "automation log"
# Autosaves within this time of the first share one row.
SITTING = timedelta(minutes=5)


@contextmanager
def recorded(
    state: Database,
    path: str,
    before: bytes | None,
    after: bytes | None,
    who: str,
    run: str | None,
    at: datetime,
) -> Iterator[None]:
    """Keep the bytes before the block displaces them, and forget them if it fails."""
    [(row,)] = state.query(
        "INSERT INTO history (path, at, who, run, before, after) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
        *(path, at.isoformat(), who, run, before, after),
    )
    try:
        yield
    except Exception:
        state.query("DELETE FROM history WHERE id = ?", row)
        raise


def fold_log(state: Database, path: str) -> None:
    """Join log entries that follow each other. A row for each would hold the whole log, over and over."""
    with state.transaction():
        sql = "SELECT id, who, before, after FROM history WHERE path = ? ORDER BY id DESC LIMIT 2"
        rows = state.query(sql, path)
        if [row[1] for row in rows] == [LOG, LOG] and rows[0][2] == rows[1][3]:
            state.query("UPDATE history SET before = ? WHERE id = ?", rows[1][2], rows[0][0])
            state.query("DELETE FROM history WHERE id = ?", rows[1][0])


def fold_autosave(state: Database, path: str) -> None:
    """Join the autosave just recorded to the row before it, where that loses nothing worth keeping."""
    with state.transaction():
        rows = state.query(
            "SELECT id, at, who, run, before, after FROM history WHERE path = ? ORDER BY id DESC LIMIT 2",
            path,
        )
        if len(rows) < 2:
            return
        (row, at, saver, _, before, after), (last_row, last_at, who, run, last_before, last_after) = rows
        if saver != PERSON or before is None or after is None:
            return
        # An open note saving the change that was just made in it.
        repeated = (before, after) == (last_before, last_after)
        same_sitting = (
            (who, run, last_after) == (PERSON, None, before)
            and datetime.fromisoformat(at) - datetime.fromisoformat(last_at) < SITTING
            # Text that was typed and then wiped in one sitting stays recoverable.
            and len(after) * 2 >= len(before)
        )
        if repeated or same_sitting:
            state.query("UPDATE history SET after = ? WHERE id = ?", after, last_row)
            state.query("DELETE FROM history WHERE id = ?", row)
