"""Finding the lines that bear an answer out. The model never names its own sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from notewright.agents.passages import THOUSANDS, Sentence, shared, terms
from notewright.vault.files import is_markdown

MOST_SOURCES = 3
# The share of an answer's own words that its sources must hold.
BORNE_OUT = 0.5

_SOURCES = re.compile(r"(?im)^[*_ ]*sources?[*_]*:[*_ ]*\[\[.*\]\]\W*?$")
_VERDICT = re.compile(r"(?i)\W*(?:yes|no)\b[,.!]")
# Words with which an answer points at its source. They say nothing of the subject.
_FRAMING = {
    "note",
    "notes",
    "say",
    "says",
    "according",
    "based",
    "mention",
    "mentions",
    "mentioned",
    "yes",
    "no",
}


@dataclass(frozen=True)
class Support:
    # Best first.
    sentences: list[Sentence]
    # The sentences hold every number of the answer, and most of the words that it adds to the question.
    holds: bool


def support(answer: str, question: str, seen: Sequence[Sentence]) -> Support:
    asked = terms(question)
    added = terms(answer) - _FRAMING
    added -= shared(added, question)
    held = [shared(added, each.text) for each in seen]
    topic = [len(shared(asked, each.in_full)) for each in seen]
    left, chosen = set(added), list[Sentence]()
    while seen and len(chosen) < MOST_SOURCES:
        best = max(range(len(seen)), key=lambda i: (_weight(held[i] & left), topic[i]))
        # One common word in common is chance, unless it is all that there is to find.
        if _weight(held[best] & left) < (2 if chosen else 1):
            break
        chosen.append(seen[best])
        left -= held[best]
    everything = " ".join(each.in_full for each in seen)
    left -= shared(left, everything)
    if not chosen and seen and (_VERDICT.match(answer) or (added and not left)):
        # A yes or no, or a title or heading, rests on the sentence that speaks of the question.
        chosen = [seen[max(range(len(seen)), key=lambda i: (len(shared(added, seen[i].in_full)), topic[i]))]]
    known = _numbers(f"{everything} {question}")
    holds = bool(chosen) and _numbers(answer) <= known and len(left) <= len(added) * (1 - BORNE_OUT)
    return Support(chosen, holds)


def _weight(words: set[str]) -> int:
    return sum(2 if any(map(str.isdigit, word)) else 1 for word in words)


def _numbers(text: str) -> set[str]:
    """Each number by its parts, so that 18,500 is 18500 and 7:00 is 7."""
    return {part.lstrip("0") for part in re.findall(r"\d+", THOUSANDS.sub("", text))} - {""}


def source(sentence: Sentence) -> dict[str, Any]:
    """The label carries the line, since a wikilink cannot and the answer may be copied into a note."""
    if is_markdown(sentence.path):
        link = f"{sentence.path[:-3]}|{sentence.title}:{sentence.line}"
    else:
        page = re.fullmatch(r"page (\d+)", sentence.place)
        label = ", ".join(filter(None, (sentence.title, re.sub(r"[\[\]|]", " ", sentence.place))))
        link = f"{sentence.path}{f'#page={page[1]}' if page else ''}|{label}"
    return {key: getattr(sentence, key) for key in ("path", "line", "place", "title")} | {"link": link}


def with_sources(answer: str, sources: Sequence[dict[str, Any]]) -> str:
    links = ", ".join(f"[[{each['link']}]]" for each in sources)
    return f"{answer}\n\nSources: {links}" if sources else answer


def without_sources(text: str) -> str:
    """A model that sees such a line writes one of its own."""
    return _SOURCES.sub("", text).strip()
