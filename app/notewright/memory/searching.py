"""Finding items by their words and by their meaning."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from notewright.memory.items import DAY, Item, Items
from notewright.models.embedder import Embedder
from notewright.vault.words import stems

# The part of a fit that comes from shared words.
WORDING = 0.25
# An episode's strength halves in this time, and each use adds to it.
HALF_LIFE = 30 * DAY
# What a fit is multiplied by, so that the person's own word comes first.
TRUST = {"person": 1.0, "system": 0.95, "agent": 0.9, "untrusted": 0.8}


@lru_cache(maxsize=8192)
def _stems(text: str) -> set[str]:
    """Cut short, since the stemmer leaves "allergy" and "allergic" apart."""
    return {each[:6] for each in stems(text)}


def strength(item: Item, now: float) -> float:
    if item.layer != "episodic":
        return 1
    return float(0.5 ** (max(now - item.used, 0) / (HALF_LIFE * (1 + math.log1p(item.uses)))))


def search(
    items: Items, embedder: Callable[[], Embedder | None], query: str, among: list[Item]
) -> list[tuple[Item, float]]:
    """Each with its fit, from about 0 to 1, best first. Of equals, the newer."""
    if not among:
        return []
    wanted, now = _stems(query), items.now()
    fits = np.array([len(wanted & _stems(each.text)) / max(len(wanted), 1) for each in among])
    if model := embedder():
        meaning = np.einsum("if,f->i", _vectors(items, model, among), model.embed([query])[0])
        fits = WORDING * fits + (1 - WORDING) * meaning
    weighed = [
        (each, float(fit) * TRUST[each.origin] * (0.7 + 0.3 * strength(each, now)))
        for each, fit in zip(among, fits, strict=True)
    ]
    return sorted(weighed, key=lambda pair: pair[1])[::-1]


def _vectors(items: Items, embedder: Embedder, among: list[Item]) -> np.ndarray:
    kept = dict(items.state.query("SELECT id, vector FROM memory WHERE vector NOT NULL"))
    if lacking := [each for each in among if each.id not in kept]:
        for each, vector in zip(lacking, embedder.embed([each.text for each in lacking]), strict=True):
            kept[each.id] = vector.astype(np.float32).tobytes()
            # It may have been forgotten meanwhile.
            sql = "UPDATE memory SET vector = ? WHERE id = ? AND status = 'active'"
            items.state.query(sql, kept[each.id], each.id)
    return np.frombuffer(b"".join(kept[each.id] for each in among), np.float32).reshape(len(among), -1)
