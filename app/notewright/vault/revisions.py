"""A change made while writing, as swaps between places. What lies outside them is never read back."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# What stands before a line's words.
_LEAD = re.compile(
    r"(?P<quotes>(?:[ \t]*> ?)*)(?P<indent>[ \t]*)"
    r"(?:(?P<marker>[-*+]|[0-9]{1,9}[.)])(?P<gap>[ \t]+)(?P<box>\[.\](?:[ \t]+|$))?)?"
    r"(?P<hashes>#{1,6}[ \t]+)?"
)


class Place(NamedTuple):
    """Both count from 0, the column in characters."""

    line: int
    column: int


class Swap(NamedTuple):
    start: Place
    end: Place
    text: str


class Revision(NamedTuple):
    # In the order of the note, and none inside another.
    swaps: Sequence[Swap]
    # What is selected afterwards. With None the selection stays with its words.
    selection: tuple[Place, Place] | None = None


class Lead(NamedTuple):
    """The parts that stand before a line's words, each as written."""

    quotes: str
    indent: str
    marker: str
    gap: str
    box: str
    hashes: str

    @property
    def length(self) -> int:
        return sum(map(len, self))

    @property
    def depth(self) -> int:
        return len(self.indent.expandtabs(4))

    @property
    def number(self) -> int | None:
        return int(self.marker[:-1]) if self.marker[1:] else None

    @property
    def below(self) -> str:
        """What a further line needs in front to stay in the same item and quote."""
        return self.quotes + self.indent + " " * len(self.marker) + self.gap


def lead_of(text: str) -> Lead:
    found = _LEAD.match(text)
    assert found
    return Lead(**found.groupdict(""))


def swap(line: int, start: int, end: int, text: str = "") -> Swap:
    return Swap(Place(line, start), Place(line, end), text)


def past(place: Place, text: str) -> Place:
    """Where text that begins at the place ends."""
    before, newline, last = text.rpartition("\n")
    if not newline:
        return Place(place.line, place.column + len(text))
    return Place(place.line + before.count("\n") + 1, len(last))


def typed(start: Place, end: Place, text: str, more: Iterable[Swap] = ()) -> Revision:
    """Put text in place of a selection, and the cursor behind it. `more` are swaps further down."""
    return Revision([Swap(start, end, text), *more], (past(start, text),) * 2)


def between(lines: Sequence[str], start: Place, end: Place) -> str:
    text = "\n".join(lines[start.line : end.line + 1])
    return text[start.column : len(text) - len(lines[end.line]) + end.column]


def touched(start: Place, end: Place) -> range:
    """The selection's lines. One that it ends at the very start of is not among them."""
    return range(start.line, end.line + (end.column > 0 or end.line == start.line))
