"""How near a text lies to each of several groups of examples.

An embedding mostly tells the topic, and "add the milk" has the topic of "tick off the milk". So a ridge
regression is fitted to the examples, over their embeddings and their wording, to learn what tells the
groups apart. The plain cosine is kept beside it, for groups with too few examples to learn from.
"""

import hashlib
import json
import re
import tempfile
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from notewright.folders import cache_dir, make_private
from notewright.models.embedder import Embedder

Vectors = NDArray[np.float32]
Groups = tuple[tuple[str, ...], ...]

SLOTS = 4096
RIDGE = 1.0
COSINE_SHARE = 0.3
# A group of so few texts is measured by its cosine, stretched to the scale of the others' scores.
FEW, UNRELATED, STRETCH = 2, 0.15, 1.6
# The cosine at which a description covers a text.
DESCRIBED = 0.45


def nearness(embedder: Embedder | None, groups: Groups, text: str) -> Vectors:
    """One score from about 0 to 1 for each group. With no embedder, only the wording counts."""
    meanings, weights = _fit(embedder, groups)
    meaning = embedder.embed([text]) if embedder else np.zeros((1, 0), np.float32)
    # einsum stays on this thread. BLAS would leave others spinning beside the model.
    fitted = np.einsum("f,fg->g", _features(meaning, [text])[0], weights)
    starts = np.cumsum([0, *map(len, groups[:-1])])
    cosine = np.maximum.reduceat(np.einsum("ef,f->e", meanings, meaning[0]), starts)
    scores: Vectors = (1 - COSINE_SHARE) * fitted + COSINE_SHARE * cosine
    return np.where(thin(groups), np.maximum(scores, (cosine - UNRELATED) * STRETCH), scores)


def thin(groups: Groups) -> NDArray[np.bool_]:
    """The groups that have too few texts to compete on equal terms."""
    sizes = np.array([len(group) for group in groups])
    return (sizes <= FEW) & bool(sizes.max() > 2 * FEW)


def covered(embedder: Embedder, texts: tuple[str, ...], others: Groups) -> list[bool]:
    """Whether each text is like the description of another group, which is its last text."""
    own = embedded(embedder, texts)
    cosines = [np.einsum("tf,f->t", own, embedded(embedder, group)[-1]) for group in others]
    return list(np.max([np.zeros(len(texts)), *cosines], axis=0) > DESCRIBED)


@lru_cache(maxsize=16)
def _fit(embedder: Embedder | None, groups: Groups) -> tuple[Vectors, Vectors]:
    texts = [text for group in groups for text in group]
    meanings = np.zeros((len(texts), 0), np.float32)
    if embedder:
        meanings = np.vstack([embedded(embedder, group) for group in groups])
    features = _features(meanings, texts)
    targets = np.repeat(np.eye(len(groups), dtype=np.float32), [len(group) for group in groups], axis=0)
    gram = features @ features.T + RIDGE * np.eye(len(texts), dtype=np.float32)
    return meanings, (features.T @ np.linalg.solve(gram, targets)).astype(np.float32)


def _features(meanings: Vectors, texts: Sequence[str]) -> Vectors:
    rows = np.zeros((len(texts), SLOTS), np.float32)
    for row, text in zip(rows, texts, strict=True):
        words = ["^", *re.findall(r"\w+|[?|]", text.casefold())]
        _add(row, {*words[1:], *map(" ".join, pairwise(words))}, 1.2)
        # Pieces of words still match when one is mistyped or inflected.
        _add(row, {f"#{word}#"[i : i + 4] + "~" for word in words[1:] for i in range(len(word) - 1)}, 1.0)
    return np.hstack([meanings, rows])


def _add(row: Vectors, marks: Iterable[str], length: float) -> None:
    hashes = [zlib.crc32(mark.encode(errors="replace")) for mark in marks]
    for code in hashes:
        # The sign makes marks that share a slot cancel out on average.
        row[code % SLOTS] += (length if code >> 31 else -length) / len(hashes) ** 0.5


def embedded(embedder: Embedder, texts: tuple[str, ...]) -> Vectors:
    """Kept on disk: embedding every example would cost the first request after a start a second."""
    key = hashlib.sha256(json.dumps([embedder.name, texts]).encode()).hexdigest()[:32]
    file = cache_dir() / "examples" / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        stored: Vectors = np.load(file)
        return stored
    vectors = embedder.embed(list(texts))
    with suppress(OSError):
        make_private(file.parent)
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            Path(scratch, file.name).touch(0o600)
            np.save(Path(scratch, file.name), vectors)
            Path(scratch, file.name).replace(file)
    return vectors
