"""Choosing the passages of the vault that are worth a place in a prompt."""

import re
from collections.abc import Sequence
from typing import Any

from notewright.models.embedder import Embedder
from notewright.vault.tasks import parse_task
from notewright.vault.words import STOP_WORDS, words_of

MOST_PASSAGES = 3
# The least that a passage must have in common with a query: when a search was asked for, and when not.
SOUGHT, UNASKED = 0.3, 0.5
# How far behind the best passage another may be.
BEHIND = 0.1


def relevant(
    query: str, hits: Sequence[dict[str, Any]], embedder: Embedder | None, least: float
) -> list[dict[str, Any]]:
    """The best hits: by the cosine of a hit's nearest line, or with no embedder by the words it shares."""
    if not hits:
        return []
    if embedder:
        meaning = embedder.embed([query])[0]
        fits = [float((embedder.embed(_parts(hit)) * meaning).sum(axis=1).max()) for hit in hits]
    else:
        starts = {word[:4] for word in words_of(query) if word not in STOP_WORDS}
        fits = [len(starts & {w[:4] for w in words_of(quote([hit]))}) / max(len(starts), 1) for hit in hits]
    ranked = sorted(zip(fits, hits, strict=True), key=lambda pair: -pair[0])[:MOST_PASSAGES]
    return [hit for fit, hit in ranked if fit >= max(least, ranked[0][0] - BEHIND)]


def quote(passages: Sequence[dict[str, Any]]) -> str:
    return "\n\n".join("\n".join([f"[[{each['title']}]]", *_lines(each)]) for each in passages)


def _parts(hit: dict[str, Any]) -> list[str]:
    return [
        f"{hit['title']}: {part}" for line in _lines(hit) or [""] for part in re.split(r"(?<=[.!?]) ", line)
    ]


def _lines(passage: dict[str, Any]) -> list[str]:
    """Without the title again, and with tasks in words: a small model misreads their signs."""
    lines = []
    for line in passage["text"].splitlines():
        if task := parse_task(line):
            due = f", due {task.due}" if task.due else ""
            lines.append(f"{'To do' if task.is_open else task.status.capitalize()}: {task.text}{due}")
        elif line.strip("# ") not in ("", passage["title"]):
            lines.append(line)
    return lines
