"""Which field or value some words mean, where the table's own names do not say."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from notewright.agents.nearness import Vectors
from notewright.agents.tabular.reading import Piece, Reading
from notewright.agents.turn import Turn
from notewright.folders import read_text, shipped
from notewright.models.base import Message, Request
from notewright.models.embedder import Embedder
from notewright.tables.vocabulary import spaced

# The cosine at which one word stands for another: "food" for "Meals".
SYNONYM = {"table": 0.5, "field": 0.55, "value": 0.62}
MOST_WORDS = 12


def _asked(options: Sequence[str], request: str, words: str) -> Message:
    return Message("user", f"Request: {request}\nOptions: {', '.join(options)}\nWhich fits “{words}”?")


@cache
def opening() -> tuple[Message, ...]:
    shots = json.loads(read_text(shipped("resources") / "picks.json"))
    system = "The user asks about a table. Reply with the option that fits their words, and nothing else."
    turns = ((_asked(s["options"], s["say"], s["words"]), Message("assistant", s["pick"])) for s in shots)
    return Message("system", system), *(message for pair in turns for message in pair)


def pick(turn: Turn, request: str, words: str, options: dict[str, Any]) -> Any:
    """`options` maps what the model is shown to what it stands for."""
    if len(options) < 2:
        return next(iter(options.values()), None)
    asked = Request([*opening(), _asked(list(options), request, words)], len(opening()))
    return options[turn.calls.pick("field", asked, list(options))]


def labelled(reading: Reading, names: Sequence[str]) -> dict[str, str]:
    return {spaced(reading.fields[name]["label"]).lower(): name for name in names}


def synonyms(turn: Turn, readings: Sequence[Reading]) -> list[list[Piece]]:
    """For each table, the request's other words that stand for one of its names."""
    embedder = turn.calls.embedder

    def work() -> list[list[dict[str, Any]]]:
        words = [each.unexplained()[:MOST_WORDS] for each in readings]
        texts = sorted({readings[0].text(word).lower() for each in words for word in each})
        if not (embedder and texts):
            return [[] for _ in readings]
        meanings = dict(zip(texts, embedder.embed(texts), strict=True))
        return [_nearest(embedder, *pair, meanings) for pair in zip(readings, words, strict=True)]

    # On record, since the embedder may come or go before the run is continued.
    found = turn.evaluation.trail.step("passages", "synonyms", readings[0].request, work)
    return [[Piece(**piece) for piece in each] for each in found]


def _nearest(
    embedder: Embedder, reading: Reading, words: list[Piece], meanings: dict[str, Vectors]
) -> list[dict[str, Any]]:
    terms = [("table", "", reading.table["table"])]
    for name, each in reading.fields.items():
        if "through" not in each:
            terms += [("field", name, each["label"]), *(("value", name, v) for v in each.get("values", ()))]
    known = _embedded(embedder, tuple(spaced(text).lower() for _, _, text in terms))
    found = []
    for word in words:
        leads = np.einsum("tf,f->t", known, meanings[reading.text(word).lower()])
        leads -= [SYNONYM[kind] for kind, _, _ in terms]
        if leads.max() > 0:
            kind, name, text = terms[int(leads.argmax())]
            place = {"start": word.start, "end": word.end}
            found.append(place | {"kind": kind, "field": name, "values": [text], "share": 0, "exact": False})
    return found


@lru_cache(maxsize=64)
def _embedded(embedder: Embedder, texts: tuple[str, ...]) -> Vectors:
    return embedder.embed(list(texts))
