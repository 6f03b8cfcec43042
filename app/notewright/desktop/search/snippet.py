"""A passage as one line of plain text, with the places where a query's words stand in it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from notewright.desktop.plain import plain, unmarked
from notewright.knowledge.query import parse
from notewright.vault.matching import SLIP, slip
from notewright.vault.text import split_lines
from notewright.vault.words import STOP_WORDS, UNSPACED, stem, words_of

Span = tuple[int, int]

# Accents and vowel signs that are stored apart from their letters.
_SIGNS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0670\u0900-\u0963"
_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{_SIGNS}]|(?<=\w)['’](?=\w))+")
# A fence, a rule, or the line below a table's head.
_WORDLESS = re.compile(r"\s*(?:```.*|[-|: ]{3,})")
_MARKER = re.compile(r"\s*(?:#{1,6}|[-*+])\s")
_WIKILINK = re.compile(r"!?\[\[([^\[\]]+)\]\]")
# Matches count as one group if they begin within this many characters.
NEAR = 60


@dataclass(frozen=True)
class Snippet:
    text: str
    marks: list[Span]
    # The group of marks to keep in view, and the line of the file on which it begins.
    focus: Span
    line: int


def snippet(hit: dict[str, Any], query: str) -> Snippet:
    lines: list[tuple[int, str]] = []
    after_heading = False
    for number, raw in enumerate(split_lines(hit["text"]), hit["line"]):
        shown = _shown(raw, query)
        # The row has the title already. A top heading says the same, unless the query's words are in it.
        if not lines and (shown == hit["title"] or (raw.startswith("# ") and not _matches(shown, query))):
            continue
        if shown:
            # Headings, items and paragraphs would otherwise run together.
            new = lines and (after_heading or _MARKER.match(raw) or number > lines[-1][0] + 1)
            lines.append((number, f"· {shown}" if new and lines[-1][1][-1].isalnum() else shown))
            after_heading = raw.startswith("#")
    text = " ".join(line for _, line in lines)
    found = _matches(text, query)
    if not found:
        return Snippet(text, [], (0, 0), lines[0][0] if lines else hit["line"])
    groups = (
        [each for each in found[place : place + NEAR] if each[0] < first[0] + NEAR]
        for place, first in enumerate(found)
    )
    best = max(groups, key=lambda group: len({term for _, _, term in group}))
    ends = list(accumulate(len(line) + 1 for _, line in lines))
    line = lines[bisect_right(ends, best[0][0])][0]
    return Snippet(text, _joined(text, found), (best[0][0], best[-1][1]), line)


def marks(text: str, query: str) -> list[Span]:
    return _joined(text, _matches(text, query))


def _shown(raw: str, query: str) -> str:
    line = raw.strip("\ufeff\r\n")
    if _WORDLESS.fullmatch(line):
        return ""
    text, whole = plain(line), _WIKILINK.sub(r"\1", unmarked(line))
    # The query's words may be in a link's target, which its label hides.
    hidden = text != whole and len(_matches(whole, query)) > len(_matches(text, query))
    return " ".join((whole if hidden else text).split())


def _matches(text: str, query: str) -> list[tuple[int, int, str]]:
    """The start, end and term of each match, in order."""
    tokens = list(_WORD.finditer(text))
    words = ["".join(words_of(token[0])) for token in tokens]
    stems = list(map(stem, words))
    asked = parse(query)
    tags = [value for kind, value, wanted in asked.filters if kind == "tag" and wanted]
    found = []
    for phrase in asked.phrases + tags:
        if wanted := list(map(stem, words_of(phrase))):
            starts = (n for n in range(len(stems)) if stems[n : n + len(wanted)] == wanted)
            found += [(tokens[n].start(), tokens[n + len(wanted) - 1].end(), phrase) for n in starts]
    quoted = set(words_of(" ".join(asked.phrases)))
    loose = [word for word in words_of(asked.text) if word not in quoted]
    for term in {word for word in loose if word not in STOP_WORDS} or set(loose):
        places = (
            [n for n, each in enumerate(stems) if each == stem(term)]
            or [n for n, word in enumerate(words) if len(term) > 2 and word.startswith(term)]
            or [n for n, word in enumerate(words) if word[:1] == term[0] and slip(term, word) == SLIP]
        )
        found += [(*tokens[n].span(), term) for n in places]
    return sorted(found)


def _joined(text: str, found: list[tuple[int, int, str]]) -> list[Span]:
    spans: list[Span] = []
    for start, end, _ in found:
        if spans and not text[spans[-1][1] : start].strip():
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans
