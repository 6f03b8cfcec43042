"""Finding words in an open note, and replacing them. What is typed is never a pattern."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from notewright.vault.revisions import Place, Revision, Swap

Found = tuple[Place, Place]


def pattern_for(words: str, *, case: bool, whole: bool) -> re.Pattern[str]:
    # An edge that is no letter, as in "C++", needs no boundary.
    before, after = (whole and re.match(r"\w", edge) for edge in (words[:1], words[-1:]))
    pattern = (r"(?<!\w)" if before else "") + re.escape(words) + (r"(?!\w)" if after else "")
    return re.compile(pattern if words else "(?!)", 0 if case else re.IGNORECASE)


def matches(lines: Sequence[str], pattern: re.Pattern[str], numbers: range | None = None) -> Iterator[Found]:
    for number in range(len(lines)) if numbers is None else numbers:
        for found in pattern.finditer(lines[number]):
            yield Place(number, found.start()), Place(number, found.end())


def next_match(lines: Sequence[str], pattern: re.Pattern[str], here: Place) -> Found | None:
    """The first that starts at the place or after it, round the note's end."""
    ahead = (each for each in matches(lines, pattern, range(here.line, len(lines))) if each[0] >= here)
    return next(chain(ahead, matches(lines, pattern, range(here.line + 1))), None)


def previous_match(lines: Sequence[str], pattern: re.Pattern[str], here: Place) -> Found | None:
    """The last that starts before the place, round the note's start."""
    for step, number in enumerate(chain(range(here.line, -1, -1), range(len(lines) - 1, here.line - 1, -1))):
        found = [
            each for each in matches(lines, pattern, range(number, number + 1)) if step or each[0] < here
        ]
        if found:
            return found[-1]
    return None


def replace_all(lines: Sequence[str], pattern: re.Pattern[str], text: str) -> Revision:
    return Revision([Swap(start, end, text) for start, end in matches(lines, pattern)])
