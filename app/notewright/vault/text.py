"""Lines, differences and merges of exact text."""

import difflib
import re
from collections import Counter

BOM = "\ufeff"

# str.splitlines() also breaks at form feeds and U+2028, which Markdown does not.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_END = re.compile(r"\r\n|\r|\n")

# The base's lines from `start` up to `end` become these lines.
Hunk = tuple[int, int, tuple[str, ...]]


def split_lines(text: str) -> list[str]:
    """The lines with their ends, so that joining them gives the text back."""
    return _LINE.findall(text)


def end_of(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def newline_of(text: str) -> str:
    """The line end that the text uses most."""
    ends: Counter[str] = Counter(_END.findall(text))
    return ends.most_common(1)[0][0] if ends else "\n"


def with_newline(text: str, newline: str) -> str:
    return _END.sub(newline, text)


def splice(text: str, start: int, end: int, new: list[str]) -> str:
    """Put `new` (lines without ends) in place of lines[start:end], keeping the BOM and the final newline."""
    bom = BOM if text.startswith(BOM) else ""
    lines = split_lines(text.removeprefix(BOM))
    # The neighbour's end: where ends are mixed, another could join a CR and an LF into one.
    newline = end_of("".join(lines[: max(start + (end > start), 1)][-1:])) or newline_of(text)
    unended = bool(lines) and not end_of(lines[-1])
    if unended:
        lines[-1] += newline
    ends = [end_of(line) for line in lines[start:end]]
    ends = [newline] * (len(new) - len(ends)) + ends
    lines[start:end] = [line.removeprefix(BOM) + ending for line, ending in zip(new, ends, strict=False)]
    if unended and lines:
        lines[-1] = lines[-1].rstrip("\r\n")
    return bom + "".join(lines)


def hunks(base: list[str], other: list[str]) -> list[Hunk]:
    from rapidfuzz.distance import Indel

    found: list[Hunk] = []
    for tag, start, end, other_start, other_end in Indel.opcodes(base, other).as_list():
        if tag == "equal":
            continue
        lines = tuple(other[other_start:other_end])
        if found and found[-1][1] == start:
            start, _, earlier = found.pop()
            lines = earlier + lines
        found.append((start, end, lines))
    return found


def merge(base: str, mine: str, theirs: str) -> str | None:
    """Both sides' changes to `base`, or None if they changed the same lines differently."""
    if theirs in (base, mine):
        return mine
    if mine == base:
        return theirs
    lines = split_lines(base)
    merged: list[str] = []
    last = (-1, 0)
    for start, end, new in sorted({*hunks(lines, split_lines(mine)), *hunks(lines, split_lines(theirs))}):
        if start < last[1] or (start, end) == last:
            return None
        merged += [*lines[last[1] : start], *new]
        last = (start, end)
    merged += lines[last[1] :]
    # A line that lost its end would swallow the one that the other side put after it.
    if not all(end_of(line) for line in merged[:-1]):
        return None
    return "".join(merged)


def unified_diff(path: str, before: str | None, after: str | None) -> str:
    """The change as a person reads it, without BOM or line ends. None is an absent note."""
    names = ("/dev/null" if before is None else path, "/dev/null" if after is None else path)
    return "\n".join(difflib.unified_diff(bare_lines(before), bare_lines(after), *names, n=2, lineterm=""))


def bare_lines(text: str | None) -> list[str]:
    """The lines without their ends, and without the BOM."""
    lines = (text or "").removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]
