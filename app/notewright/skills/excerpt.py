"""The part of a skill that a prompt has room for."""

import re
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress

from notewright.errors import BadInput
from notewright.skills.matching import stems
from notewright.skills.skill import Skill, read_inside

# No token is this long on average, so a huge text need not be counted.
MOST_TOKEN_CHARACTERS = 12

_FILE = re.compile(r"(?<![\w/.:-])(?:\./)?((?:\w[\w.-]*/)*\w[\w.-]*\.(?:md|txt))\b")
# Where a text may be cut: after a line or a sentence, but not after a list's "1.".
_END = re.compile(r"(?<=\S)[ \t]*\n|(?<=\D[.!?]) |(?<=[。！？])")
_LOOSE_END = re.compile(r"(?:\n+(?:#{1,6} .*|.*:\**|---))+\Z")


def full_text(skill: Skill, request: str) -> str:
    """The body, and then the one of the files that it names that the request is most about, if any is."""
    words, shared = stems(request), dict[str, frozenset[str]]()
    for line in skill.body.split("\n"):
        for name in _FILE.findall(line):
            shared[name] = shared.get(name, frozenset()) | (words & stems(line))
    texts = {}
    for name in filter(shared.get, shared):
        with suppress(BadInput):
            if (file := skill.file.parent / name) != skill.file:
                texts[name] = read_inside(skill.file.parent, file).strip()
    ranked = sorted(texts, key=lambda name: -len(shared[name]))
    if not ranked or (ranked[1:] and len(shared[ranked[0]]) == len(shared[ranked[1]])):
        return skill.body
    return f"{skill.body}\n\n{ranked[0]}:\n{texts[ranked[0]]}"


def opening(text: str, room: int, count: Callable[[str], int]) -> str:
    """As many whole lines and sentences as fit, without a heading whose section does not."""
    most = max(room, 0) * MOST_TOKEN_CHARACTERS
    if len(text) <= most and count(text) <= room:
        return text
    for pattern in (_END, re.compile(r"\s")):
        ends = [found.start() for found in pattern.finditer(text, 0, most)]
        if fitting := bisect_right(ends, room, key=lambda end: count(text[:end])):
            return _LOOSE_END.sub("", text[: ends[fitting - 1]])
    return ""
