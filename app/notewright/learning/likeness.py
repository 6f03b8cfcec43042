"""Which earlier requests a new one is like: by meaning, or with no embedder by its words."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

import numpy as np

from notewright.store.database import Database
from notewright.vault.words import stems

if TYPE_CHECKING:
    from notewright.models.embedder import Embedder

LONGEST = 400


class Request(NamedTuple):
    # Hashes of its stems, so that a kind holds none of the person's words.
    words: str
    vector: bytes | None


@lru_cache(maxsize=16)
def request_of(embedder: "Embedder | None", text: str) -> Request:
    words = " ".join(sorted(f"{crc32(each.encode(errors='replace')):x}" for each in stems(text[:LONGEST])))
    return Request(
        words, embedder.embed([text[:LONGEST]])[0].astype(np.float32).tobytes() if embedder else None
    )


class Stored:
    """A table's rows, whose last column gives their words. They are held until one comes or goes."""

    def __init__(self, state: Database, table: str, columns: str, words_in: Callable[[str], str]) -> None:
        self._state, self._table, self._columns, self._words_in = state, table, columns, words_in
        self._held: tuple[object, list[Any], np.ndarray] = None, [], np.zeros((0, 0), np.float32)

    def like(self, request: Request, least: float) -> list[tuple[Any, float]]:
        """Rows with their likeness, the most alike first."""
        version, rows, vectors = self._held
        if version != (now := self._state.query(f"SELECT count(*), max(id) FROM {self._table}")):
            rows = self._state.query(f"SELECT {self._columns}, vector FROM {self._table}")
            blank = bytes(max((len(row[-1] or b"") for row in rows), default=0))
            vectors = np.frombuffer(b"".join(row[-1] or blank for row in rows), np.float32).reshape(
                len(rows), len(blank) // 4
            )
            self._held = now, rows, vectors
        if request.vector and vectors.size:
            likeness = np.einsum("rf,f->r", vectors, np.frombuffer(request.vector, np.float32))
        else:
            own, others = set(request.words.split()), (set(self._words_in(row[-2]).split()) for row in rows)
            likeness = np.array([len(own & each) / max(len(own | each), 1) for each in others])
        return sorted(
            ((rows[at], float(likeness[at])) for at in np.flatnonzero(likeness >= least)), key=lambda x: -x[1]
        )
