"""Embeds the chunks that wait for it. A vector belongs to a text, wherever that text moves."""

from typing import TYPE_CHECKING

from notewright.knowledge.chunks import meaning_of
from notewright.knowledge.tables import FILE_SHIFT, Tables
from notewright.store.database import Damaged, Database
from notewright.vault.files import title_of

if TYPE_CHECKING:
    from notewright.models.embedder import Embeds

# Vectors of texts that are gone are kept, for an undo or a checkout, until they outnumber the rest by this.
SPARE = 5000

Vector = tuple[bytes, bytes]


def packed(embedder: "Embeds", texts: list[str]) -> list[Vector]:
    """Each text's vector, and its signs."""
    import numpy as np

    return [(row.tobytes(), np.packbits(row > 0).tobytes()) for row in embedder.embed(texts)] if texts else []


def made_by(database: Database) -> str:
    return "".join(name for (name,) in database.query("SELECT name FROM embedder"))


def adopt(tables: Tables, name: str) -> None:
    """Start over if the vectors are another embedder's."""
    with tables.reading() as database:
        if made_by(database) == name:
            return
    with tables.writing() as database:
        if made_by(database) != name:
            database.query(
                "INSERT INTO waiting SELECT id FROM signs; DELETE FROM signs; DELETE FROM vectors; "
                "DELETE FROM embedder; INSERT INTO embedder VALUES (?)",
                name,
            )


def embed_some(tables: Tables, embedder: "Embeds", most: int) -> int:
    """Deal with up to `most` waiting chunks, the latest first. Returns how many texts were embedded."""
    with tables.reading() as database:
        rows = database.query(
            "SELECT chunks.id, hash, path, headings, text, hash IN (SELECT hash FROM vectors) FROM waiting "
            f"CROSS JOIN chunks USING (id) CROSS JOIN files ON files.id = chunks.id >> {FILE_SHIFT} "
            "ORDER BY waiting.id DESC LIMIT ?",
            most,
        )
        if not rows and database.query("SELECT 1 FROM waiting LIMIT 1"):
            raise Damaged("A chunk that waits for its vector is missing.")
    texts = {key: meaning_of(title_of(path), *text) for _, key, path, *text, known in rows if not known}
    vectors = packed(embedder, list(texts.values()))
    with tables.writing() as database:
        if made_by(database) != embedder.name:
            return 0
        for key, vector in zip(texts, vectors, strict=True):
            database.query("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", key, *vector)
        for chunk, *_ in rows:
            database.query(
                "INSERT OR IGNORE INTO signs SELECT id, bits FROM chunks JOIN vectors USING (hash) "
                "WHERE id = ?1; "
                "DELETE FROM waiting WHERE id = ?1 AND id IN (SELECT id FROM signs)",
                chunk,
                chunk,
            )
        if texts and not database.query("SELECT 1 FROM waiting LIMIT 1"):
            _tidy(database)
    return len(texts)


def _tidy(database: Database) -> None:
    [(kept, used)] = database.query("SELECT (SELECT count(*) FROM vectors), count(*) FROM signs")
    if kept > 2 * used + SPARE:
        database.query("DELETE FROM vectors WHERE hash NOT IN (SELECT hash FROM chunks WHERE hash NOTNULL)")
