"""Block structure from markdown-it, a piece at a time, so that a change to a long note is parsed alone.

A piece begins where a top-level block or list item does. Nothing above it changes how the rest reads.
"""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_WARMING = threading.Lock()
_TYPES = {
    "fence": "fence",
    "code_block": "indented",
    "html_block": "html",
    "blockquote_open": "quote",
    "list_item_open": "item",
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "hr": "rule",
}
_INTERRUPTS = re.compile(r"(?:[-*+]|\d{1,9}[.)]|#{1,6}) ")
# A line's own length decides whether a piece may begin there, so a change moves no piece but its own.
_ONE_IN, _ENOUGH_LINES = 4, 32
# Characters, since each key typed in a long paragraph leaves another copy of it.
_MOST_CACHED = 2_500_000


class Span(NamedTuple):
    """A block. Lines count from 0 within the piece, and `end` is the first one after it."""

    # A value of _TYPES, or "comment".
    type: str
    first: int
    end: int
    markup: str
    info: str
    # The body of a fence, or the words of a heading.
    content: str

    @property
    def is_closed(self) -> bool:
        # The parser does not say whether a fence met a closer; a closer is the one line not in the body.
        return self.content.count("\n") == self.end - self.first - 2

    @property
    def level(self) -> int:
        return {"=": 1, "-": 2}.get(self.markup, len(self.markup))


class Piece(NamedTuple):
    start: int
    end: int
    spans: tuple[Span, ...]


def whole(lines: Sequence[str], start: int) -> Piece:
    """All the lines from `start` on as one piece, which is quicker for a short note that is read once."""
    return Piece(start, len(lines), _parse(_joined(lines[start:]))[0])


def pieces(
    lines: Sequence[str],
    start: int,
    longest: int | None = None,
    began: Callable[[int], bool] = lambda _: False,
) -> Iterator[Piece]:
    """The pieces from `start` on. It stops short of one that has more lines than `longest`.

    Where a piece `began` before a change, one begins again if it can.
    """
    end = start + 1
    while start < len(lines):
        end = _next_start(lines, start, end, began)
        if longest and end - start > longest:
            return
        # The next piece's first line goes along, to see whether it does begin a block.
        text = _joined(lines[start : end + 1])
        spans, last_start = _cached(text)
        if end == len(lines) or last_start == end - start:
            yield Piece(start, end, tuple(span for span in spans if span.first < end - start))
            start, end = end, end + 1
        else:
            end += end - start


def _next_start(lines: Sequence[str], start: int, earliest: int, began: Callable[[int], bool]) -> int:
    for number in range(earliest, len(lines)):
        line = lines[number]
        chosen = line and (len(line) % _ONE_IN == 0 or number - start >= _ENOUGH_LINES or began(number))
        if (
            chosen
            and line[0] not in " \t"
            and (not lines[number - 1].strip(" \t") or _INTERRUPTS.match(line))
        ):
            return number
    return len(lines)


def _joined(lines: Sequence[str]) -> str:
    return "\n".join([*lines, ""])


def _parse(text: str) -> tuple[tuple[Span, ...], int]:
    """The blocks, and the line where the last top-level block or list item starts."""
    spans, last_start = [], 0
    tokens = _parser().parse(text)
    for place, token in enumerate(tokens):
        if not token.map or not (kind := _TYPES.get(token.type)):
            continue
        if token.level == (kind == "item"):
            last_start = token.map[0]
        if kind == "html" and token.content.lstrip().startswith("<!--"):
            kind = "comment"
        content = tokens[place + 1].content if kind == "heading" else token.content if kind == "fence" else ""
        spans.append(Span(kind, token.map[0], token.map[1], token.markup, token.info.strip(), content))
    return tuple(spans), last_start


class _Cache:
    def __init__(self) -> None:
        self._parsed: dict[str, tuple[tuple[Span, ...], int]] = {}
        self._size = 0

    def __call__(self, text: str) -> tuple[tuple[Span, ...], int]:
        if (found := self._parsed.get(text)) is None:
            if self._size > _MOST_CACHED:
                self._parsed, self._size = {}, 0
            found = self._parsed[text] = _parse(text)
            self._size += len(text)
        return found


_cached = _Cache()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return warmed(MarkdownIt("commonmark", {"maxNesting": 100}).disable(["inline", "text_join"]))


def warmed(parser: "MarkdownIt") -> "MarkdownIt":
    """Fit for threads to share. Its rules, and the URL tables of all parsers, are made on first use."""
    with _WARMING:
        parser.parse("- *a*\n> b\n\n[c]: d\ne\nf")
        parser.normalizeLink("a")
        parser.normalizeLinkText("a")
    return parser
