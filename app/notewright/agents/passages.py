"""Choosing the passages of the vault that are worth a place in a prompt."""

import re
from collections.abc import Sequence
from typing import Any

from notewright.models.embedder import Embedder

MOST_PASSAGES = 3
# Cosines between a message and a passage: the least that is relevant, and how far behind the best.
RELEVANT = 0.35
BEHIND = 0.12


def relevant(message: str, hits: Sequence[dict[str, Any]], embedder: Embedder | None) -> list[dict[str, Any]]:
    if not hits:
        return []
    if embedder is None:
        words = set(re.findall(r"\w{4,}", message.casefold()))
        shared = [[word for word in words if word[:5] in _titled(hit).casefold()] for hit in hits]
        return [hit for hit, s in zip(hits, shared, strict=True) if len(s) * 2 >= len(words) > 0][
            :MOST_PASSAGES
        ]
    vectors = embedder.embed([message, *map(_titled, hits)])
    cosines = vectors[1:] @ vectors[0]
    least = max(RELEVANT, cosines.max() - BEHIND)
    return [hits[i] for i in (-cosines).argsort()[:MOST_PASSAGES] if cosines[i] >= least]


def quote(passages: Sequence[dict[str, Any]]) -> str:
    return "\n\n".join(map(_titled, passages))


def _titled(passage: dict[str, Any]) -> str:
    return f"[[{passage['title']}]]\n{passage['text']}"
