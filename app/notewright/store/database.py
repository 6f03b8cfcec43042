"""One SQLite file, shared by threads and by processes."""

import json
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from notewright.errors import NotewrightError
from notewright.folders import make_private

BUSY_SECONDS = 15


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._guard():
            make_private(path.parent)
            path.touch(mode=0o600)
            self.connection = apsw.Connection(str(path))
            self.connection.set_busy_timeout(BUSY_SECONDS * 1000)
            self._use_wal()
            self.query("PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")

    def _use_wal(self) -> None:
        """SQLite does not wait here by itself when two processes make the file at once."""
        end = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.connection.pragma("journal_mode", "WAL")
                return
            except apsw.BusyError:
                if time.monotonic() > end:
                    raise
                time.sleep(0.02)

    def query(self, sql: str, *values: Any) -> list[Any]:
        """Run a statement and return its rows as tuples."""
        with self._guard():
            return list(self.connection.execute(sql, values))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guard():
            if self.connection.in_transaction:
                yield
                return
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.connection.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.execute("ROLLBACK")

    def version(self) -> tuple[int, int]:
        """Changes whenever this process or another has written."""
        with self._guard():
            return self.query("PRAGMA data_version")[0][0], self.connection.total_changes()

    def migrate(self, migrations: Sequence[str]) -> None:
        """Apply the numbered scripts that this file has not had yet, after making a copy of it."""
        [(version,)] = self.query("PRAGMA user_version")
        if version == len(migrations):
            return
        if 0 < version < len(migrations):
            self.copy_to(self.path.with_name(f"{self.path.stem}-before-{len(migrations)}.backup"))
        with self.transaction():
            [(version,)] = self.query("PRAGMA user_version")
            if version > len(migrations):
                raise NotewrightError(f"{self.path} was written by a newer Notewright. Upgrade to open it.")
            for script in migrations[version:]:
                self.query(script)
            self.query(f"PRAGMA user_version={len(migrations)}")

    def copy_to(self, file: Path) -> None:
        """The file is whole, or not there."""
        with self._guard(file), tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            (draft := Path(scratch, file.name)).touch(mode=0o600)
            self.connection.execute("VACUUM INTO ?", (str(draft),))
            # Another process may have copied it first, and migrated it since.
            if not file.exists():
                draft.replace(file)

    def fill_from(self, source: "Database") -> None:
        """Become a copy of it in one step, which other processes see as they would any write."""
        with self._guard(), self.connection.backup("main", source.connection, "main") as backup:
            backup.step()

    def drop_copies(self, before: float) -> None:
        """They hold what has been forgotten since, so they do not stay for ever."""
        for file in self.path.parent.glob(f"{self.path.stem}-before-*.backup*"):
            with suppress(OSError):
                if file.stat().st_ctime < before:
                    file.unlink()

    def close(self) -> None:
        with self._lock:
            self.connection.close()

    @contextmanager
    def _guard(self, writing: Path | None = None) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except apsw.FullError as error:
                raise NotewrightError(
                    f"The disk that holds {writing or self.path} is full. Free some space."
                ) from error
            except apsw.BusyError as error:
                raise NotewrightError(f"Another process is holding {self.path}. Try again.") from error
            except (apsw.CorruptError, apsw.NotADBError) as error:
                raise Damaged(f"{self.path} is damaged. Restore a backup, or move it away.") from error
            except (apsw.IOError, apsw.CantOpenError, apsw.ReadOnlyError, OSError) as error:
                raise NotewrightError(
                    f"Cannot use {writing or self.path}: {error}. "
                    "Check the free space and the folder's permissions."
                ) from error


class Damaged(NotewrightError):
    """The file is not a sound database."""


def to_json(value: object) -> str:
    # ASCII only: models can produce lone surrogates, which SQLite refuses.
    return json.dumps(value, separators=(",", ":"))
