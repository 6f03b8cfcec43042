"""What the person is told while they are away. Each entry is also announced once, on the desktop."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from notewright.store.database import Database
from notewright.strings import storable

KEPT = 1000


@dataclass(frozen=True)
class Entry:
    id: int
    at: str
    title: str
    text: str
    # The note and the run that it is about, if any.
    path: str | None
    run: str | None
    read: bool
    # The approval that it announces, if any.
    approval: str | None = None


class Inbox:
    def __init__(self, state: Database, clock: Callable[[], datetime]) -> None:
        self._state = state
        self.clock = clock

    def add(
        self,
        title: str,
        text: str,
        path: str | None = None,
        run: str | None = None,
        approval: str | None = None,
    ) -> None:
        """A run says one thing once, even if it is continued after a crash.

        An approval is counted among those that wait, and so its entry is not counted as unread too.
        """
        title, text = (storable(each) for each in (title, text))
        with self._state.transaction():
            if run and self._state.query("SELECT 1 FROM inbox WHERE run = ? AND text = ?", run, text):
                return
            [(newest,)] = self._state.query(
                "INSERT INTO inbox (at, title, text, path, run, approval, read)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(self.clock().isoformat(), title, text, path, run, approval, approval is not None),
            )
            # An unread reminder outlasts any flood of fires.
            self._state.query("DELETE FROM inbox WHERE id <= ? AND (read OR run NOT NULL)", newest - KEPT)

    def entries(self, limit: int = 200) -> list[Entry]:
        """Newest first."""
        return self._select("ORDER BY id DESC LIMIT ?", limit)

    def unread(self) -> int:
        return int(self._state.query("SELECT count(*) FROM inbox WHERE NOT read")[0][0])

    def mark_read(self, up_to: int) -> None:
        self._state.query("UPDATE inbox SET read = 1 WHERE id <= ? AND NOT read", up_to)

    def clear(self, up_to: int) -> None:
        self._state.query("DELETE FROM inbox WHERE id <= ?", up_to)

    def take_news(self) -> list[Entry]:
        """The entries that no process has announced yet, oldest first."""
        if not self._select("WHERE NOT announced LIMIT 1"):
            return []
        with self._state.transaction():
            news = self._select("WHERE NOT announced ORDER BY id")
            self._state.query("UPDATE inbox SET announced = 1 WHERE NOT announced")
        return news

    def _select(self, rest: str, *values: int) -> list[Entry]:
        sql = f"SELECT id, at, title, text, path, run, read, approval FROM inbox {rest}"
        return [
            Entry(id_, at, title, text, path, run, bool(read), approval)
            for id_, at, title, text, path, run, read, approval in self._state.query(sql, *values)
        ]
