"""How near a text lies to groups of example texts."""

import hashlib
import json
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from notewright.models.embedder import Embedder
from notewright.settings import cache_dir

Vectors = NDArray[np.float32]


def nearness(embedder: Embedder | None, groups: Sequence[tuple[str, ...]], text: str) -> Vectors:
    """One score from about 0 to 1 for each group. With no embedder, shared words stand in for meaning."""
    if embedder is None:
        return np.array([max(_overlap(text, other) for other in group) for group in groups], np.float32)
    vector = embedder.embed([text])[0]
    return np.array([(_vectors(embedder, group) @ vector).max() for group in groups], np.float32)


def _overlap(one: str, other: str) -> float:
    first, second = _words(one), _words(other)
    return len(first & second) / max(len(first | second), 1)


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.casefold()))


@lru_cache(maxsize=1024)
def _vectors(embedder: Embedder, texts: tuple[str, ...]) -> Vectors:
    """Kept on disk too: embedding every example would cost the first request after a start seconds."""
    key = hashlib.sha256(json.dumps([embedder.name, texts]).encode()).hexdigest()[:32]
    file = cache_dir() / "examples" / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        stored: Vectors = np.load(file)
        return stored
    vectors = embedder.embed(list(texts))
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            np.save(Path(scratch, file.name), vectors)
            Path(scratch, file.name).replace(file)
    return vectors
