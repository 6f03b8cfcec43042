"""Keyword search over the vault, in a database that can be deleted at any time."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import apsw

from notewright.errors import BadInput, NotewrightError
from notewright.gate.grant import Grant
from notewright.knowledge.chunks import chunks
from notewright.models.registry import Models
from notewright.settings import Settings
from notewright.store.database import Damaged, Database, to_json
from notewright.vault.files import explained, title_of
from notewright.vault.matching import SLIP, slip
from notewright.vault.vault import Vault
from notewright.vault.words import STOP_WORDS, UNSPACED, words_of

T = TypeVar("T")

# Raise it when the tables, the chunks or the tokens change: an index of another version is rebuilt.
VERSION = 2
SCHEMA = """
CREATE TABLE notes (path TEXT PRIMARY KEY, stamp TEXT NOT NULL);
CREATE TABLE chunks (id INTEGER PRIMARY KEY, path TEXT NOT NULL, line INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX chunks_by_path ON chunks (path);
CREATE VIRTUAL TABLE words USING fts5(
    title, place, body, tokenize='porter simplify casefold true strip true unicodewords'
);
-- The words as they are spelt: a mistyped word is often far from the stem of the one meant.
CREATE VIRTUAL TABLE spellings USING fts5(
    body, tokenize='ascii', content='', contentless_delete=1, detail=none
);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(spellings, row);
"""
# Notes per transaction, so that another process never waits long.
BATCH = 100
MOST_TERMS = 64
MOST_CORRECTIONS = 3
EVERYWHERE = Grant()


class Index:
    def __init__(self, vault: Vault, folder: Path, models: Models, settings: Settings) -> None:
        self._vault = vault
        self._path = folder / "index.sqlite"
        self._lock = threading.RLock()
        self._database: Database | None = None
        self._closed = False

    def refresh(self) -> dict[str, int]:
        """Index the notes that changed, and count what the index holds."""

        def count(database: Database) -> dict[str, int]:
            [(notes, passages)] = database.query("SELECT (SELECT count(*) FROM notes), count(*) FROM chunks")
            return {"notes": notes, "chunks": passages}

        return self._when_fresh(count)

    def search(self, query: str, k: int = 5, grant: Grant = EVERYWHERE) -> list[dict[str, Any]]:
        """The best passages for any typed text, best first, from the notes as they are on disk now."""
        if k < 1:
            raise BadInput("Ask for at least one result.")
        terms = _terms(query)
        if not terms:
            return []

        def best(database: Database) -> list[Any]:
            paths = database.query("SELECT path FROM notes") if grant.folder else []
            meant = [word for term in terms for word in _corrections(database, term)]
            return database.query(
                # BM25 favours short passages, but an empty note answers nothing.
                "SELECT path, line, text, -bm25(words, 2, 1, 1) / iif(text = '', 4, 1) AS score "
                "FROM words CROSS JOIN chunks ON chunks.id = words.rowid "
                "WHERE words MATCH ? AND (? OR path IN (SELECT value FROM json_each(?))) "
                "ORDER BY score DESC, path, line LIMIT ?",
                " OR ".join(f'"{term}"' for term in dict.fromkeys(terms + meant)),
                not grant.folder,
                to_json([path for (path,) in paths if grant.can_read(path)]),
                min(k, 100_000),
            )

        return [
            {"path": path, "line": line, "text": text, "score": score, "title": title_of(path)}
            for path, line, text, score in self._when_fresh(best)
        ]

    def close(self) -> None:
        # Set first: a refresh on another thread stops at its next batch.
        self._closed = True
        with self._lock:
            self._disconnect()

    def _when_fresh(self, work: Callable[[Database], T]) -> T:
        with self._lock:
            with suppress(Damaged, apsw.SQLError):
                return work(self._update())
            self._disconnect()
            with explained(f"rebuild {self._path}"):
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            return work(self._update())

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _connect(self) -> Database:
        if self._closed:
            raise NotewrightError("The vault was closed.")
        if self._database is None:
            from apsw import fts5

            database = self._database = Database(self._path)
            tokenizers: dict[str, Any] = fts5.map_tokenizers
            fts5.register_tokenizers(database.connection, tokenizers)
            if database.query("PRAGMA user_version") != [(VERSION,)]:
                with database.transaction():
                    [(version,)] = database.query("PRAGMA user_version")
                    if version == 0:
                        database.query(f"{SCHEMA} PRAGMA user_version={VERSION}")
                    elif version != VERSION:
                        raise Damaged(f"{self._path} was made by another version.")
        return self._database

    def _update(self) -> Database:
        database = self._connect()
        indexed = dict(database.query("SELECT path, stamp FROM notes"))
        # A symlink's target is indexed under its own name, where scope can see it.
        stamps = {path: each.stamp for path, each in self._vault.entries().items() if each.real == path}
        stale = [
            path for path in indexed | stamps if not stamps.get(path) or stamps[path] != indexed.get(path)
        ]
        for start in range(0, len(stale), BATCH):
            with self._connect().transaction():
                for path in stale[start : start + BATCH]:
                    self._index(database, path, stamps.get(path))
        return database

    def _index(self, database: Database, path: str, stamp: str | None) -> None:
        for table in ("words", "spellings"):
            database.query(f"DELETE FROM {table} WHERE rowid IN (SELECT id FROM chunks WHERE path = ?)", path)
        database.query("DELETE FROM chunks WHERE path = ?", path)
        database.query("DELETE FROM notes WHERE path = ?", path)
        text = None
        # One unreadable note must not stop the search of the rest.
        with suppress(NotewrightError):
            text = None if stamp is None else self._vault.read_disk(path).text
        if text is None:
            return
        database.query("INSERT INTO notes VALUES (?, ?)", path, stamp)
        for chunk in chunks(text):
            [(row,)] = database.query(
                "INSERT INTO chunks (path, line, text) VALUES (?, ?, ?) RETURNING id",
                path,
                chunk.line,
                chunk.text,
            )
            place = " ".join([*path.split("/")[:-1], *chunk.headings])
            texts = [_spaced(each) for each in (title_of(path), place, chunk.text)]
            database.query("INSERT INTO words (rowid, title, place, body) VALUES (?, ?, ?, ?)", row, *texts)
            database.query("INSERT INTO spellings (rowid, body) VALUES (?, ?)", row, " ".join(texts))


def _spaced(text: str) -> str:
    """Split as a query is: the tokenizer alone would keep "ann.lee" or "snake_case" in one piece."""
    return " ".join(words_of(text))


def _corrections(database: Database, term: str) -> list[str]:
    """The notes' words that a term which no note holds may be a slip for, the commonest first."""
    if not term.isalpha() or database.query("SELECT 1 FROM words WHERE words MATCH ? LIMIT 1", f'"{term}"'):
        return []
    alike = database.query(
        "SELECT term FROM vocabulary WHERE term >= ?1 AND term < char(unicode(?1) + 1) "
        "AND abs(length(term) - ?2) <= 2 ORDER BY doc DESC, term",
        term[0],
        len(term),
    )
    return [word for (word,) in alike if slip(term, word) == SLIP][:MOST_CORRECTIONS]


def _terms(query: str) -> list[str]:
    """What to look for. Terms hold only letters, digits and spaces, so quoting them is safe."""
    words = words_of(query)
    terms = [word for word in words if word not in STOP_WORDS] or list(words)
    # Neighbours count again as a phrase, where they make up one word or number: "会议", "555-0134".
    for first, second in pairwise(words):
        if re.fullmatch(rf"[{UNSPACED}]{{2}}|\d+", first + second):
            terms.append(f"{first} {second}")
    return list(dict.fromkeys(terms))[:MOST_TERMS]
