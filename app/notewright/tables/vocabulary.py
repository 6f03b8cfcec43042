"""Where a text names a table, its fields, its values or its rows, despite inflections and slips."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from notewright.strings import fold
from notewright.vault.matching import SLIP, slip
from notewright.vault.words import STOP_WORDS, WORD, stem

# A longer value is prose, which nobody names.
MOST_WORDS = 12
MOST_VALUES = 6


class Term(NamedTuple):
    # "table", "view", "field", "value" or "row".
    kind: str
    field: str
    # What a query would give for it. A row's is its path.
    value: str
    text: str


class Word(NamedTuple):
    start: int
    end: int
    text: str
    root: str


def words_in(text: str) -> list[Word]:
    found = ((each, fold(each[0])) for each in WORD.finditer(text))
    return [Word(each.start(), each.end(), word, stem(word)) for each, word in found]


def spaced(name: str) -> str:
    """`paidWith` and `paid_with` as words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)


def _tells(word: Word) -> bool:
    return word.text not in STOP_WORDS and not (len(word.text) == 1 and word.text.isascii())


class Vocabulary:
    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms: dict[str, list[tuple[Term, list[Word]]]] = defaultdict(list)
        self._spellings: dict[str, set[str]] = defaultdict(set)
        # Such as "US" or "To do", which only their exact spelling tells from ordinary words.
        self._plain: list[Term] = []
        for term in dict.fromkeys(terms):
            words = words_in(term.text)
            if not 0 < len(words) <= MOST_WORDS:
                continue
            telling = {word.root: word.text for word in words if _tells(word)}
            self._plain += [] if telling else [term]
            for root, text in telling.items():
                self._terms[root].append((term, words))
                self._spellings[text[0]].add(text)

    def mentions(self, text: str) -> list[dict[str, Any]]:
        """{start, end, kind, field, values, word, share, exact}. Mentions may overlap.

        `share` is how much of the name was said. `word` is that part, as the table spells it.
        """
        said = [word._replace(root=self._meant(word)) for word in words_in(text)]
        near = {
            term: words for word in said if _tells(word) for term, words in self._terms.get(word.root, ())
        }
        found: dict[tuple[Any, ...], dict[str, Any]] = {}
        runs = [(term, run) for term, words in near.items() for run in _runs(said, words)]
        for term in self._plain:
            spelt = re.escape(term.text) if " " not in term.text else f"(?i:{re.escape(term.text)})"
            places = re.finditer(rf"(?<=\s){spelt}(?![\w'’])", text)
            runs += [(term, (*each.span(), term.text, 1.0, True)) for each in places if each[0] != "I"]
        for term, (start, end, word, share, exact) in runs:
            mention = found.setdefault(
                (start, end, term.kind, term.field, share == 1, exact),
                {"start": start, "end": end, "kind": term.kind, "field": term.field, "values": []}
                | {"word": word, "share": share, "exact": exact},
            )
            if len(mention["values"]) < MOST_VALUES and term.value not in mention["values"]:
                mention["values"].append(term.value)
        return list(found.values())

    def _meant(self, word: Word) -> str:
        if word.root in self._terms or not _tells(word) or len(word.text) < 5:
            return word.root
        # "Unpaid" names the field `paid`. Whoever reads the mention sees to the negation.
        if (bare := stem(re.sub(r"^(?:un|non|in(?=act|compl|valid))", "", word.text))) in self._terms:
            return bare
        # A slip may be in the singular of a word that the table has in the plural.
        forms = (word.text, word.text + "s", word.text.removesuffix("s"))
        known = self._spellings.get(word.text[0], ())
        near = (each for each in known if abs(len(each) - len(word.text)) < 3)
        fitting = sorted(each for each in near if any(slip(form, each) >= SLIP for form in forms))
        return stem(fitting[0]) if fitting else word.root


def _runs(said: list[Word], name: list[Word]) -> Iterator[tuple[int, int, str, float, bool]]:
    """Each stretch of the text that holds only words of the name."""
    telling, at = {word.root: word.text for word in name if _tells(word)}, 0
    while at < len(said):
        left, end = [word.root for word in name], at
        while end < len(said) and said[end].root in left:
            left.remove(said[end].root)
            end += 1
        run, at = said[at:end], max(end, at + 1)
        exact = [word.text for word in run] == [word.text for word in name]
        inner = [word for word in run if word.root in telling and _tells(word)]
        if not inner or (all(word.text.isdecimal() for word in inner) and not exact):
            continue
        first, last = (run[0], run[-1]) if exact else (inner[0], inner[-1])
        share = len({word.root for word in inner}) / len(telling)
        yield first.start, last.end, telling[inner[0].root], share, exact
