"""The bytes that each write displaced, kept in the `state` database.

A row is stored before its write, and is listed in `writing` until after it. If the process dies between
the two, `settle` works out whether the write landed, and forgets the row if it did not.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from notewright.errors import NotewrightError
from notewright.runs.owner import is_alive, this_process
from notewright.store.database import Database, to_json
from notewright.vault import files
from notewright.vault.reverting import places_of
from notewright.vault.text import merge

PERSON = "person"
LOG = "automation log"
UNDO = "undoing a run"
RELINK = "renaming"
# Of a text that no write of ours left behind.
UNKNOWN = ""
# Autosaves within this time of the first share one row.
SITTING = timedelta(minutes=5)
# Of each note's rows, this many stay whatever their age, and this many by runs and logs stay whole.
ALWAYS_KEPT, KEPT_WHOLE = 20, 50


class History:
    def __init__(self, root: Path, state: Database, clock: Callable[[], datetime]) -> None:
        self._root = root
        self._state = state
        self._clock = clock

    @contextmanager
    def recorded(
        self,
        path: str,
        before: bytes | None,
        after: bytes | None,
        who: str,
        run: str | None,
        *,
        draft: Path | None = None,
        trash: str | None = None,
    ) -> Iterator[None]:
        """Keep the bytes before the block displaces them, and forget them if it fails.

        `draft` is the file that is about to become the note, and `trash` the note's name in the trash.
        """
        with self._state.transaction():
            [(row,)] = self._state.query(
                "INSERT INTO history (path, at, who, run, before, after, trash)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(path, self._clock().isoformat(), who, run, before, after, trash),
            )
            name = draft and draft.relative_to(self._root).as_posix()
            self._state.query("INSERT INTO writing VALUES (?, ?, ?)", row, this_process(), name)
        try:
            yield
        except Exception:
            self._state.query("DELETE FROM history WHERE id = ?", row)
            raise
        except BaseException:
            # Ctrl+C can come on either side of the rename.
            self._conclude(row)
            raise
        # The note is written. Failing to say so here must not say otherwise to the caller.
        with suppress(NotewrightError):
            self._state.query("DELETE FROM writing WHERE row = ?", row)

    def keep(self, path: str, data: bytes) -> None:
        """Keep another program's text that a write displaced by accident."""
        sql = "INSERT INTO history (path, at, who, before, after) VALUES (?1, ?2, ?3, ?4, ?4)"
        self._state.query(sql, path, self._clock().isoformat(), UNKNOWN, data)

    def settle(self) -> None:
        """Decide the writes that a process died in."""
        for row, owner in self._state.query("SELECT row, owner FROM writing"):
            if not is_alive(owner) and self._root.is_dir():
                # A note that cannot be read now is decided later.
                with suppress(OSError):
                    self._conclude(row)

    def writes(self, run: str) -> int:
        """How many of the run's writes have landed."""
        self.settle()
        sql = "SELECT count(*) FROM (SELECT id FROM history WHERE run = ?1"
        sql += " UNION SELECT id FROM excerpts WHERE run = ?1"
        sql += " UNION SELECT -id FROM moves WHERE run = ?1 AND status != 'planned')"
        return int(self._state.query(sql, run)[0][0])

    def follow(self, old: str, new: str) -> None:
        """Versions go with a note or folder that moves. Those of a trashed namesake stay."""
        [(since,)] = self._state.query("SELECT max(id) FROM history WHERE path = ? AND after IS NULL", old)
        for table in ("history", "excerpts"):
            self._state.query(
                f"UPDATE {table} SET path = ?2 || substr(path, length(?1) + 1)"
                " WHERE (path = ?1 AND id > ?3) OR (path > ?1 || '/' AND path < ?1 || '0')",
                *(old, new, since or 0),
            )

    def undecided_drafts(self) -> set[Path]:
        rows = self._state.query("SELECT draft FROM writing WHERE draft NOT NULL")
        return {self._root / draft for (draft,) in rows}

    def _is_undecided(self, row: int) -> bool:
        """Such a row must stay as it is: its bytes are what tells whether its write landed."""
        return bool(self._state.query("SELECT 1 FROM writing WHERE row = ?", row))

    def _conclude(self, row: int) -> None:
        sql = "SELECT path, before, after, draft, trash FROM history JOIN writing ON row = id WHERE id = ?"
        for path, before, after, name, trash in self._state.query(sql, row):
            draft = name and self._root / name
            if after is None:
                landed = trash is None or os.path.lexists(self._root / files.TRASH / trash)
            else:
                landed = self._landed(path, before, after, draft)
            # Another process may have decided meanwhile, and the row's number be in use again.
            with self._state.transaction():
                sql = "DELETE FROM writing WHERE row = ? AND draft IS ? RETURNING row"
                if self._state.query(sql, row, name) and not landed:
                    self._state.query("DELETE FROM history WHERE id = ?", row)
            if draft and files.is_draft(draft.name):
                draft.unlink(missing_ok=True)

    def _landed(self, path: str, before: bytes | None, after: bytes, draft: Path | None) -> bool:
        """The draft tells, whatever other programs have done to the note since."""
        file = (self._root / path).resolve()
        now = files.read_bytes(file)
        if draft is None:
            # It went to an open note, which may not have saved it.
            old, new, text = (files.decode(each or b"")[0] for each in (before, after, now))
            return merge(old, new, text) == text
        if not os.path.lexists(draft):
            return before is None or now != before
        if before is None:
            # A new note is a second name for its draft.
            return draft.lstat().st_nlink > 1 or (now is not None and after in now)
        # A swap leaves the displaced text in the draft.
        displaced = draft.read_bytes()
        if displaced not in (before, after):
            # Another editor's save, which the writer did not live to put back.
            if now == after:
                draft.replace(file)
                return False
            self.keep(path, displaced)
        return displaced != after

    def fold_log(self, path: str) -> None:
        """Join log entries that follow each other. A row for each would hold the whole log, over and over."""
        with self._state.transaction():
            sql = "SELECT id, who, before, after FROM history WHERE path = ? ORDER BY id DESC LIMIT 2"
            rows = self._state.query(sql, path)
            adjoin = [row[1] for row in rows] == [LOG, LOG] and rows[0][2] == rows[1][3]
            if adjoin and not any(self._is_undecided(row[0]) for row in rows):
                self._state.query("UPDATE history SET before = ? WHERE id = ?", rows[1][2], rows[0][0])
                self._state.query("DELETE FROM history WHERE id = ?", rows[1][0])

    def fold_autosave(self, path: str) -> None:
        """Join the autosave just recorded to the row before it, where that loses nothing worth keeping."""
        with self._state.transaction():
            rows = self._state.query(
                "SELECT id, at, who, run, before, after FROM history WHERE path = ? ORDER BY id DESC LIMIT 2",
                path,
            )
            if len(rows) < 2:
                return
            (row, at, saver, _, before, after), (last_row, last_at, who, run, last_before, last_after) = rows
            if saver != PERSON or before is None or after is None or self._is_undecided(row):
                return
            # An open note saving the change that was just made in it.
            repeated = (before, after) == (last_before, last_after)
            same_sitting = (
                (who, run, last_after) == (PERSON, None, before)
                and not self._is_undecided(last_row)
                and datetime.fromisoformat(at) - datetime.fromisoformat(last_at) < SITTING
                # Text that was typed and then wiped in one sitting stays recoverable.
                and len(after) * 2 >= len(before)
            )
            if repeated or same_sitting:
                self._state.query("UPDATE history SET after = ? WHERE id = ?", after, last_row)
                self._state.query("DELETE FROM history WHERE id = ?", row)

    def thin(self, cutoff: float) -> None:
        """Drop rows from before `cutoff`, and cut a flood of rows down to what undoing their runs needs."""
        self.settle()
        crowded = self._state.query("SELECT path FROM history GROUP BY path HAVING count(*) > ?", ALWAYS_KEPT)
        sql = """
            SELECT id, who, run, unixepoch(at) < ?,
                EXISTS (SELECT 1 FROM runs WHERE runs.id = history.run AND NOT expired)
            FROM history WHERE path = ? AND id NOT IN (SELECT row FROM writing) ORDER BY id DESC
        """
        for (path,) in crowded:
            automatic = 0
            for place, (row, who, run, old, undoable) in enumerate(self._state.query(sql, cutoff, path)):
                is_automatic = who == LOG or (run is not None and who != UNDO)
                automatic += is_automatic
                surplus = is_automatic and automatic > KEPT_WHOLE
                if undoable and surplus:
                    self._cut_down(row)
                elif not undoable and (surplus or (old and place >= ALWAYS_KEPT)):
                    self._state.query("DELETE FROM history WHERE id = ?", row)

    def _cut_down(self, row: int) -> None:
        sql = (
            "SELECT run, path, before, after FROM history WHERE id = ? AND before NOT NULL AND after NOT NULL"
        )
        for run, path, before, after in self._state.query(sql, row):
            places = to_json(places_of(files.decode(before)[0], files.decode(after)[0]))
            with self._state.transaction():
                sql = "INSERT OR IGNORE INTO excerpts SELECT ?, id, ?, ? FROM runs WHERE id = ?"
                self._state.query(sql, row, path, places, run)
                self._state.query("DELETE FROM history WHERE id = ?", row)
