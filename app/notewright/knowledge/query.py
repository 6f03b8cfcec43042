"""What a typed query asks for, and where to look."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from notewright.gate.grant import Grant
from notewright.knowledge.tables import FILE_SHIFT
from notewright.knowledge.tokens import HAN, HANGUL, UNSPACED, spaced
from notewright.store.database import to_json
from notewright.strings import fold, storable
from notewright.vault.words import STOP_WORDS

MOST_TERMS = 64
MOST_FILTERS = 16
MOST_CHARACTERS = 10_000

_FILTER = re.compile(r"""(?i)(?<!\S)(-?)(tag|path):(?:["“]([^"“”]+)["”]|([^\s"“”]+))""")
# A quotation mark that touches a Latin word on its outer side opens nothing: 27" screen.
_PHRASE = re.compile(r"""(?<![A-Za-z0-9])["“„«]([^"“”„«»]+)["”“»](?![A-Za-z0-9])""")
# One character of these can be a word: a Chinese character anywhere, a Korean syllable at a word's start.
_ALONE = re.compile(f"[{HAN}]|(?<![{HANGUL}])[{HANGUL}]")
_PUNCTUATION = re.compile(r"[\s，。、！？；：]+")


@dataclass(frozen=True)
class Query:
    # Without filters. This is what is embedded.
    text: str
    # Any of these may match. Terms and phrases hold only letters, digits and spaces, so quoting them is safe.
    terms: list[str]
    # All of these must.
    phrases: list[str] = field(default_factory=list)
    # "tag" or "path", the value, and whether files that fit are wanted or left out.
    filters: list[tuple[str, str, bool]] = field(default_factory=list)


def parse(typed: str) -> Query:
    typed = storable(typed[:MOST_CHARACTERS]).replace("\0", " ")
    filters = [(kind.lower(), a or b, not minus) for minus, kind, a, b in _FILTER.findall(typed)]
    text = " ".join(_FILTER.sub(" ", typed).split())
    phrases = [phrase for each in _PHRASE.findall(text) if (phrase := " ".join(spaced(each).split()))]
    # A phrase of common words alone must still be enough to match.
    common = [word for phrase in phrases if STOP_WORDS.issuperset(phrase.split()) for word in phrase.split()]
    terms = list(dict.fromkeys(common + terms_of(text)))
    return Query(text, terms[:MOST_TERMS], phrases[:MOST_FILTERS], filters[:MOST_FILTERS])


def terms_of(text: str) -> list[str]:
    terms: list[str] = []
    for piece in _PUNCTUATION.split(text):
        words = spaced(piece).split()
        alone = set(_ALONE.findall(piece))
        pairs = [
            (first, second)
            for first, second in pairwise(words)
            # Neighbours count as a phrase where they make up one word or number: "会议", "555-0134".
            if (first + second).isdigit() or (UNSPACED.match(first) and UNSPACED.match(second))
        ]
        paired = {word for pair in pairs for word in pair if UNSPACED.match(word)} - alone
        terms += [*map(" ".join, pairs), *(word for word in words if word not in paired)]
    return list(dict.fromkeys([term for term in terms if term not in STOP_WORDS] or terms))


def folder_key(folder: str) -> str:
    """A folder as the index spells it. The vault itself is ""."""
    return "/".join(part for part in re.split(r"[/\\]", fold(folder)) if part not in ("", "."))


class Scope:
    """The files to search, as SQL. It is applied before the best are chosen."""

    def __init__(self, query: Query, grant: Grant, folders: Sequence[str] = (), but: str = "") -> None:
        tests: list[str] = []
        self.values: list[str] = []

        def need(test: str, *values: str) -> None:
            tests.append(test)
            self.values += (storable(value) for value in values)

        if "" not in grant.scope:
            inside = "instr(path, ?) = 1 OR " * len(grant.scope) + "path IN (SELECT value FROM json_each(?))"
            need(inside, *(folder + "/" for folder in grant.scope), to_json(sorted(grant.notes)))
        starts = [folder_key(folder) for folder in folders]
        if starts and all(starts):
            within = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(folded_path || '/', value || '/') = 1)"
            need(within, to_json(starts))
        for kind, value, wanted in query.filters:
            if kind == "tag":
                column, part = "tags", f" {fold(value).strip('#/,')}/"
            else:
                column, part = "'/' || folded_path", fold(value).replace("\\", "/")
            need(f"instr({column}, ?) {'>' if wanted else '='} 0", part)
        if but:
            need("path != ?", but)
        self.files = " AND ".join(f"({test})" for test in tests) or "1"
        # For a table whose rowid is a chunk's id.
        self.chunks = f"rowid >> {FILE_SHIFT} IN (SELECT id FROM files WHERE {self.files})" if tests else "1"
