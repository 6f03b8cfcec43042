"""Finding the lines that bear an answer out. The model never names its own sources."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

from notewright.agents.wording import COUNTS, ISO_DAY, TEENS
from notewright.knowledge.passages import THOUSANDS, Sentence, shared, terms
from notewright.models.embedder import Embedder
from notewright.vault.files import is_markdown
from notewright.vault.links import link_to
from notewright.vault.words import words_of

MOST_SOURCES = 3
# The share of an answer's own words that its sources must hold.
BORNE_OUT = 0.5
# The cosine at which one word can stand for another.
ALIKE = 0.5

_SOURCES = re.compile(r"(?im)^[*_ ]*sources?[*_]*:[*_ ]*\[.*[\])]\W*?$")
_DECLINES = re.compile(
    r"(?i)\bnotes? (?:do|does)(?:n['’]t| not)\b|\bno (?:information|mention)\b|\bnot stated\b"
)
_AFTERNOON = re.compile(r"\b(1[3-9]|2[0-3]):([0-5]\d)\b")
_NAME = re.compile(r"(?<=[^.!?:\s\"“*-] )[A-Z]\w+")
# "One" is mostly no number.
_SPELT = {word: str(i) for i, word in enumerate((*COUNTS[1:], *TEENS.split()), 2)}
# Words with which an answer points at its source, or gives a verdict. They say nothing of the subject.
_FRAMING = terms("note notes say says according based mention mentions mentioned yes no not")


@dataclass(frozen=True)
class Support:
    # Best first.
    sentences: list[Sentence]
    # They hold every number and name of the answer, and most of the words that it adds to the question.
    holds: bool


def support(answer: str, question: str, seen: Sequence[Sentence]) -> Support:
    if not seen or _DECLINES.search(answer):
        return Support([], False)
    asked, said = terms(question), terms(_in_figures(answer)) - _FRAMING
    added = said - shared(said, question)
    held = [shared(added, _spelt_out(each.text)) for each in seen]
    topic = [len(shared(asked, each.in_full)) for each in seen]
    left, chosen = set(added), list[Sentence]()
    while len(chosen) < MOST_SOURCES:
        best = max(range(len(seen)), key=lambda i: (_weight(held[i] & left), topic[i]))
        # One common word in common is chance, unless it is all that there is to find.
        if _weight(held[best] & left) < (2 if chosen else 1):
            break
        chosen.append(seen[best])
        left -= held[best]
    if not chosen:
        # What rests on a title, or on the question's own words, needs one sentence that holds all of it.
        needed = said or asked
        whole = [i for i, each in enumerate(seen) if shared(needed, each.in_full) == needed]
        chosen = [seen[max(whole, key=topic.__getitem__)]] if whole else []
    everything = " ".join(each.in_full for each in seen)
    left -= shared(left, _spelt_out(everything))
    unknown_name = left & terms(" ".join(_NAME.findall(answer)))
    false = unknown_name or invents(answer, f"{everything} {question}")
    return Support(chosen, bool(chosen) and not false and len(left) <= len(added) * (1 - BORNE_OUT))


def overreach(answer: str, question: str, seen: Sequence[Sentence], embedder: Embedder | None) -> str:
    """Two words of the question that the answer repeats, where the sentences hold only the second.

    Asked for the head teacher, a small model gives the teacher, and calls them the head teacher.
    """
    text = " ".join(f"{each.path} {each.in_full}" for each in seen)
    asked, repeated = terms(question), set(pairwise(words_of(answer)))
    found, held = shared(asked, text), sorted(terms(text))
    for pair in pairwise(words_of(question)):
        if pair in repeated and pair[0] in asked - found and pair[1] in found:
            vectors = embedder.embed([pair[0], *held]) if embedder else None
            if vectors is None or (vectors[1:] * vectors[0]).sum(axis=1).max() < ALIKE:
                return " ".join(pair)
    return ""


def invents(answer: str, given: str) -> bool:
    """Whether the answer has a number or a date that the given text lacks."""
    dates = set(ISO_DAY.findall(answer)) - set(ISO_DAY.findall(given)) if ISO_DAY.search(given) else set()
    return bool(dates or _numbers(_in_figures(answer)) - _numbers(_spelt_out(given)))


def _in_figures(text: str) -> str:
    return re.sub(r"\w+", lambda word: _SPELT.get(word[0].lower(), word[0]), text)


def _spelt_out(text: str) -> str:
    """With the other ways in which an answer may put its numbers and dates."""
    more = [f"{int(hour) - 12}:{minute}pm" for hour, minute in _AFTERNOON.findall(text)]
    for day in ISO_DAY.findall(text):
        with suppress(ValueError):
            more.append(f"{date.fromisoformat(day):%A %B} {int(day[-2:])}")
    return " ".join([_in_figures(text), *more])


def _weight(words: set[str]) -> int:
    return sum(2 if any(map(str.isdigit, word)) else 1 for word in words)


def _numbers(text: str) -> set[str]:
    """Each number by its parts, so that 18,500 is 18500 and 7:00 is 7."""
    return {part.lstrip("0") for part in re.findall(r"\d+", THOUSANDS.sub("", text))} - {""}


def source(sentence: Sentence) -> dict[str, Any]:
    """The label carries the line, since a wikilink cannot and the answer may be copied into a note."""
    if is_markdown(sentence.path):
        link = link_to(sentence.path, f"{sentence.title}:{sentence.line}")
    else:
        page = re.fullmatch(r"page (\d+)", sentence.place)
        label = ", ".join(filter(None, (sentence.title, sentence.place)))
        link = link_to(sentence.path, label, f"page={page[1]}" if page else "")
    return {key: getattr(sentence, key) for key in ("path", "line", "place", "title")} | {"link": link}


def with_sources(answer: str, sources: Sequence[dict[str, Any]]) -> str:
    return f"{answer}\n\nSources: {', '.join(each['link'] for each in sources)}" if sources else answer


def without_sources(text: str) -> str:
    """A model that sees such a line writes one of its own."""
    return _SOURCES.sub("", text).strip()
