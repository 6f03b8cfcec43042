"""Cuts a note into passages short enough for a slow model to read.

No passage crosses a paragraph, so an edit changes the passages of its own paragraph and no others.
Lines are told apart by pattern, since parsing every note would take longer than indexing it.
"""

import re
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from notewright.vault.markdown import TAG, front_length, outline, without_code_spans
from notewright.vault.text import bare_lines

WORDS = 80
# Text without spaces, such as Chinese or a pasted image, is measured in bytes.
BYTES_PER_WORD = 8

_SENTENCE_END = re.compile(r"(?<=[.!?]) +|(?<=[。！？])")
_RUN = re.compile(rf"\s*\S{{1,{WORDS * BYTES_PER_WORD // 4}}} *")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_RULE = re.compile(r" {0,3}(?:=+|-{3,}|\*{3,}|_{3,})")
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_ASK = re.compile(r"(?:```|~~~)[ \t]*(?:ask|automation)")
_TAGS = re.compile(r"""(?im)^["']?tags?["']?[ \t]*:(.*(?:\n(?:[ \t]+|-[ \t]).*)*)""")
_LISTED_TAG = re.compile(r"\w[\w/-]*")


class Chunk(NamedTuple):
    line: int
    # The headings that the passage is under, outermost first.
    headings: tuple[str, ...]
    text: str


class Cut(NamedTuple):
    chunks: list[Chunk]
    tags: list[str]


def size_of(text: str) -> int:
    """About how many words."""
    return max(text.count(" ") + 1, len(text.encode()) // BYTES_PER_WORD)


def cut(text: str, markdown: bool = True) -> Cut:
    """A note's passages and tags. Other text has headings, but no code, front matter or replies."""
    lines = [line.rstrip() for line in bare_lines(text)]
    front = front_length(lines) if markdown else 0
    tags = [tag for value in _TAGS.findall("\n".join(lines[:front])) for tag in _LISTED_TAG.findall(value)]
    left_out = _not_knowledge(text) if markdown else set()
    for number in left_out | ({1, front} if front else set()):
        lines[number - 1] = ""

    found: list[Chunk] = []
    above: dict[int, str] = {}
    # The paragraph so far: its first line, and its last one that is not blank. 0 is none.
    first = last = 0
    has_body, fence = False, ""

    def end_paragraph() -> None:
        nonlocal first, has_body
        if first:
            headings = tuple(above.values())
            found.extend(Chunk(first + at, headings, part) for at, part in _parts(lines[first - 1 : last]))
        first, has_body = 0, False

    for number, line in enumerate(lines, 1):
        if not line:
            # A heading goes with what follows it.
            if (has_body and not fence) or number in left_out:
                end_paragraph()
            continue
        level, title = 0, ""
        if markdown and ("```" in line or "~~~" in line) and (match := _FENCE.match(line)):
            fence = match[1] if not fence else "" if match[1].startswith(fence) and not match[2] else fence
        elif not fence and number > front:
            if "#" in line:
                if match := _HEADING.match(line):
                    level, title = len(match[1]), match[2]
                if markdown:
                    tags += TAG.findall(without_code_spans(line))
            if line[-1] in "=-*_" and _RULE.fullmatch(line):
                if first == last == number - 1 and has_body and line[-1] in "=-":
                    above = _under(above, 1 if line[-1] == "=" else 2, lines[last - 1])
                    last, has_body = number, False
                elif has_body:
                    end_paragraph()
                continue
        if level:
            if has_body:
                end_paragraph()
            above = _under(above, level, title)
        first, last, has_body = first or number, number, not level
    end_paragraph()
    return Cut(found, list(dict.fromkeys(tags)))


def _under(above: dict[int, str], level: int, title: str) -> dict[int, str]:
    return {outer: text for outer, text in above.items() if outer < level} | {level: title[:200]}


def _not_knowledge(text: str) -> set[int]:
    """The lines of an agent's words, and of questions put to it."""
    if "🤖 **" not in text and not (("ask" in text or "automation" in text) and _ASK.search(text)):
        return set()
    shape = outline(text)
    asks = (fence for fence in shape.fences if fence.kind in ("ask", "automation"))
    return {*shape.replies, *(line for fence in asks for line in range(fence.line, fence.end_line + 1))}


def _parts(lines: list[str]) -> Iterator[tuple[int, str]]:
    """A paragraph in passages of whole lines or sentences, each with the offset of its first line."""
    whole = "\n".join(lines)
    total = size_of(whole) + len(lines) - 1
    if total <= WORDS:
        yield 0, whole
        return
    start, text, size = 0, "", 0
    for offset, line in enumerate(lines):
        for piece, words in _pieces(line):
            # A very long list also breaks before lines picked by their own text, so that its
            # passages are the same again soon after an edit.
            anchor = total > WORDS * 5 and size > WORDS / 3 and zlib.crc32(piece.encode()) % 8 == 0
            if text and (size + words > WORDS or anchor):
                yield start, text.rstrip()
                text, size = "", 0
            if text or piece.strip():
                start, text, size = start if text else offset, text + piece, size + words
    if text:
        yield start, text.rstrip()


def _pieces(line: str) -> list[tuple[str, int]]:
    if (size := size_of(line)) <= WORDS // 2:
        return [(line + "\n", size)]
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(line)), len(line)]
    pieces: list[str] = []
    for sentence in (line[start:end] for start, end in pairwise(ends) if end > start):
        pieces += [sentence] if size_of(sentence) <= WORDS else _RUN.findall(sentence)
    pieces[-1] += "\n"
    return [(piece, size_of(piece.rstrip())) for piece in pieces]


def meaning_of(title: str, headings: str, text: str) -> str:
    """What is embedded for a passage."""
    body = "\n".join(line for line in text.split("\n") if not _HEADING.match(line))
    # A name without letters, such as a date or an id, says nothing of the subject.
    named = any(map(str.isalpha, title)) and title.casefold() not in headings.casefold()
    return "\n".join(filter(None, (title if named else "", headings, body.strip()))) or text
