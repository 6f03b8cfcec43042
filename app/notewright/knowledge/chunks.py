"""Cuts a note into passages short enough for a slow model to read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from notewright.vault.markdown import Outline, outline

WORDS = 80
# Text without spaces, such as Chinese or a pasted image, is measured in characters.
CHARACTERS_PER_WORD = 8

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_RUN = re.compile(rf"\S{{1,{WORDS * CHARACTERS_PER_WORD // 2}}}\s*")


@dataclass(frozen=True)
class Chunk:
    line: int
    # The headings that the passage is under, outermost first.
    headings: tuple[str, ...]
    text: str


def chunks(text: str) -> list[Chunk]:
    """The note's passages. None crosses a heading, and a note without any gives one that is empty."""
    found: list[Chunk] = []
    for headings, lines in _sections(outline(text)):
        for group in _pack(lines):
            found.append(Chunk(group[0][0], headings, "".join(piece for _, piece in group).strip()))
    return found or [Chunk(1, (), "")]


def _size(text: str) -> int:
    return max(len(text.split()), len(text) // CHARACTERS_PER_WORD)


def _sections(shape: Outline) -> Iterator[tuple[tuple[str, ...], list[tuple[int, str]]]]:
    # An agent's words, and questions put to it, are not knowledge.
    skipped = set(shape.replies)
    for fence in shape.fences:
        if fence.info.split()[:1] == ["ask"]:
            skipped.update(range(fence.line, fence.end_line + 1))
    if shape.front:
        skipped |= {1, shape.front}
    starts = {heading.line: heading for heading in shape.headings}
    above: dict[int, str] = {}
    lines: list[tuple[int, str]] = []
    has_body = False
    for number, line in enumerate(shape.lines, 1):
        if number in skipped:
            continue
        heading = starts.get(number)
        # A heading with nothing under it goes with the next section.
        if has_body and (heading or number == shape.front + 1):
            yield tuple(above.values()), lines
            lines, has_body = [], False
        if heading:
            above = {level: text for level, text in above.items() if level < heading.level}
            above[heading.level] = heading.text
        has_body |= not heading and bool(line.strip())
        if line.strip() or (lines and lines[-1][1]):
            lines.append((number, line.rstrip()))
    yield tuple(above.values()), lines


def _pack(lines: list[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    """Fill passages with lines, or a long line's sentences. A fairly full one ends with its paragraph."""
    group: list[tuple[int, str]] = []
    size = 0
    for number, line in lines:
        for piece in _pieces(line):
            blank = not piece.strip()
            if group and (size + _size(piece) > WORDS or (blank and size > WORDS * 0.6)):
                yield group
                group, size = [], 0
            if group or not blank:
                group.append((number, piece))
                size += _size(piece)
    if group:
        yield group


def _pieces(line: str) -> list[str]:
    if _size(line) <= WORDS // 2:
        return [line + "\n"]
    pieces: list[str] = []
    for sentence in filter(None, _SENTENCE_END.split(line)):
        pieces += [sentence + " "] if _size(sentence) <= WORDS else _RUN.findall(sentence + " ")
    return [*pieces[:-1], pieces[-1].rstrip() + "\n"]
