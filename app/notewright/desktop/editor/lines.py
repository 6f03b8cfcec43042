"""What each line of a note is, from the backend parser's blocks."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from notewright.vault.markdown import REPLY_HEADER
from notewright.vault.pieces import Piece, Span

CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]]*)?\][+-]?[ \t]*")
LIVE = ("ask", "automation")
_MARKER = re.compile(r"[ \t]*(?:(>)|([-*+]|\d{1,9}[.)])(?=[ \t]|$))")


class Kind(Enum):
    TEXT = auto()
    HEADING = auto()
    # The "===" or "---" below a heading.
    UNDERLINE = auto()
    RULE = auto()
    HTML = auto()
    COMMENT = auto()
    FRONT = auto()
    # The line that opens or closes a fence, and a line of code.
    FENCE = auto()
    CODE = auto()


class Box(NamedTuple):
    """A line's share of something that is drawn around several lines."""

    # "quote", "callout", "reply", "front", "code" or "live".
    kind: str
    # A callout's type, or a fence's language.
    name: str
    column: int
    first: bool
    last: bool


class Line(NamedTuple):
    kind: Kind = Kind.TEXT
    # How many lines of its paragraph, or of its code, lie above and below it.
    above: int = 0
    below: int = 0
    level: int = 0
    # How many list items begin on it.
    items: int = 0
    # From the outside in.
    boxes: tuple[Box, ...] = ()
    starts_piece: bool = False

    @property
    def is_code(self) -> bool:
        return self.kind in (Kind.FENCE, Kind.CODE)

    @property
    def in_reply(self) -> bool:
        return any(box.kind == "reply" for box in self.boxes)

    @property
    def quotes(self) -> int:
        return sum(box.kind in ("quote", "callout", "reply") for box in self.boxes)


def markers(text: str, quotes: int, items: int) -> list[tuple[int, int]]:
    """Where the line's quote and list markers are. It takes at most so many of each."""
    found: list[tuple[int, int]] = []
    while (match := _MARKER.match(text, found[-1][1] if found else 0)) and (quotes if match[1] else items):
        found.append(match.span(1 if match[1] else 2))
        quotes, items = quotes - bool(match[1]), items - (not match[1])
    return found


def after(text: str, found: Sequence[tuple[int, int]]) -> int:
    """Where the words begin after these markers."""
    return len(text) - len(text[found[-1][1] if found else 0 :].lstrip(" \t"))


def column_of(text: str, index: int) -> int:
    return len(text[:index].expandtabs(4))


def front_lines(length: int) -> list[Line]:
    return [
        Line(Kind.FRONT, n, boxes=(Box("front", "", 0, n == 0, n == length - 1),), starts_piece=n == 0)
        for n in range(length)
    ]


def describe(piece: Piece, texts: Sequence[str]) -> list[Line]:
    """One for each line of the piece. `texts` are all the note's lines."""
    count = piece.end - piece.start
    leaves = [(Kind.TEXT, 0, 0, 0)] * count
    items = [0] * count
    boxes: list[tuple[Box, ...]] = [()] * count
    for span in piece.spans:
        first, end = span.first, min(span.end, count)
        if span.type == "item":
            items[first] += 1
            continue
        if span.type != "quote":
            leaves[first:end] = _leaves(span, texts[piece.start + end - 1], end - first)
        if span.type in ("quote", "fence", "indented"):
            kind, name, column = _box(
                span, texts[piece.start + first], Line(items=items[first], boxes=boxes[first])
            )
            for number in range(first, end):
                boxes[number] += (Box(kind, name, column, number == first, number == end - 1),)
    return [Line(*leaves[n], items[n], boxes[n], n == 0) for n in range(count)]


def _leaves(span: Span, last_text: str, count: int) -> list[tuple[Kind, int, int, int]]:
    def run(kind: Kind, length: int, level: int = 0) -> list[tuple[Kind, int, int, int]]:
        return [(kind, n, length - 1 - n, level) for n in range(length)]

    match span.type:
        case "fence":
            fence = run(Kind.FENCE, 1)
            return fence + run(Kind.CODE, count - 1 - span.is_closed) + fence * span.is_closed
        case "indented":
            return run(Kind.CODE, count)
        case "heading" if span.markup[0] == "#":
            return run(Kind.HEADING, 1, span.level)
        case "heading" if last_text.strip(" \t>") == "-":
            # A list that is being begun below a paragraph. The paragraph must not flash into a heading.
            return run(Kind.TEXT, count - 1) + run(Kind.TEXT, 1)
        case "heading":
            return run(Kind.HEADING, count - 1, span.level) + run(Kind.UNDERLINE, 1)
        case "paragraph":
            return run(Kind.TEXT, count)
    return run({"rule": Kind.RULE, "html": Kind.HTML, "comment": Kind.COMMENT}[span.type], 1) * count


def _box(span: Span, text: str, outer: Line) -> tuple[str, str, int]:
    found = markers(text, outer.quotes, outer.items)
    start = after(text, found)
    column = column_of(text, start)
    if span.type == "indented":
        return "code", "", max(column - 4, column_of(text, found[-1][1]) if found else 0)
    if span.type == "fence":
        name = next(iter(span.info.split()), "")
        return "live" if name in LIVE and not outer.in_reply else "code", name, column
    if REPLY_HEADER.match(text) and not text[start + 1 :].lstrip().startswith(">"):
        return "reply", "", column
    if callout := CALLOUT.match(text[start + 1 :].lstrip(" \t")):
        return "callout", callout[1].lower(), column
    return "quote", "", column
