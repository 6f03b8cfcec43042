"""The index's database, which can be deleted at any time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from notewright.errors import NotewrightError, explained
from notewright.store.database import Damaged, Database

# Raise it when the tables, the chunks or the tokens change: an index of another version is rebuilt.
VERSION = 6
# A chunk's id is its file's id shifted by this much, plus its place in the file. Scope needs no join.
FILE_SHIFT = 20
SCHEMA = """
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL,
    digest TEXT NOT NULL, folded_path TEXT NOT NULL, tags TEXT NOT NULL, chunks INTEGER NOT NULL,
    skipped TEXT NOT NULL
);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, span INTEGER NOT NULL, place TEXT NOT NULL, line INTEGER NOT NULL,
    hash BLOB, headings TEXT NOT NULL, text TEXT NOT NULL
);
-- A row is a span: neighbouring chunks, under the id of the first. BM25 ranks a page's worth of text
-- better than it ranks a few sentences, and faster.
CREATE VIRTUAL TABLE words USING fts5(title, context, body, tokenize='porter ascii');
-- The words as they are spelt: a mistyped word is often far from the stem of the one meant.
CREATE TABLE spellings (word TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE embedder (name TEXT NOT NULL);
CREATE TABLE vectors (hash BLOB NOT NULL UNIQUE, vector BLOB NOT NULL, bits BLOB NOT NULL);
-- A chunk with a hash is in one of these two. `bits` are its vector's signs, a 32nd of the size to scan.
CREATE TABLE signs (id INTEGER PRIMARY KEY, bits BLOB NOT NULL);
CREATE TABLE waiting (id INTEGER PRIMARY KEY);
"""


def ids_of(file: int) -> tuple[int, int]:
    """The first and last id that a file's chunks can have."""
    return file << FILE_SHIFT, ((file + 1) << FILE_SHIFT) - 1


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Counts the connections. A new one may be to a new, empty file.
        self.generation = 0
        self._path = folder / "index.sqlite"
        self._lock = threading.RLock()
        self._database: Database | None = None
        self._file = 0
        self._closed = self._has_distances = False

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """Everything read inside is from one moment."""
        with self._using() as database:
            database.query("BEGIN")
            try:
                yield database
            finally:
                if database.connection.in_transaction:
                    database.query("ROLLBACK")

    @contextmanager
    def writing(self) -> Iterator[Database]:
        with self._using() as database, database.transaction():
            yield database

    def load_distances(self) -> None:
        """Add sqlite-vec's functions. Only on demand, since its import brings numpy."""
        import sqlite_vec

        with self._using() as database:
            if not self._has_distances:
                database.connection.enable_load_extension(True)
                database.connection.load_extension(sqlite_vec.loadable_path())
                database.connection.enable_load_extension(False)
                self._has_distances = True

    def discard(self, generation: int) -> None:
        """Delete the file that proved damaged, unless another thread or process has replaced it."""
        with self._lock, explained(f"rebuild {self._path}"):
            if generation == self.generation and self._file == self._file_now():
                self._disconnect()
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._disconnect()

    @contextmanager
    def _using(self) -> Iterator[Database]:
        with self._lock:
            try:
                yield self._connect()
            except (Damaged, apsw.SQLError, apsw.ConstraintError, UnicodeDecodeError) as error:
                raise Broken(f"{self._path} is damaged. Delete it.", self.generation) from error

    def _file_now(self) -> int:
        try:
            return self._path.stat().st_ino
        except OSError:
            return -1

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database, self._has_distances = None, False

    def _connect(self) -> Database:
        if self._closed:
            raise NotewrightError("The vault was closed.")
        if self._database and self._file == self._file_now():
            return self._database
        self._disconnect()
        self.generation += 1
        try:
            database = Database(self._path)
        finally:
            self._file = self._file_now()
        try:
            _prepare(database)
        except BaseException:
            database.close()
            raise
        self._database = database
        return database


class Broken(Damaged):
    def __init__(self, message: str, generation: int) -> None:
        super().__init__(message)
        self.generation = generation


def _prepare(database: Database) -> None:
    database.query("PRAGMA cache_size=-32000; PRAGMA wal_autocheckpoint=8000; PRAGMA journal_size_limit=0")
    if database.query("PRAGMA user_version") != [(VERSION,)]:
        with database.transaction():
            [(version,)] = database.query("PRAGMA user_version")
            if version == 0:
                database.query(f"{SCHEMA} PRAGMA user_version={VERSION}")
            elif version != VERSION:
                raise Damaged(f"{database.path} was made by another version.")
