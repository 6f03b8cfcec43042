"""Changing JSON text so that all which keeps its value also keeps its spelling and its layout."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    # An item's key is its number.
    key: str
    # Where the space before it, its key and its value begin, and where it ends.
    lead: int
    start: int
    value: int
    end: int


def rewritten(text: str, data: Any) -> str:
    """`text`, which is JSON, changed to hold `data`."""
    start = _skip(text, 0)
    end = _DECODER.raw_decode(text, start)[1]
    return text[:start] + _written(text, start, end, data) + text[end:]


def locate(text: str, path: Sequence[str]) -> tuple[int, int]:
    """The span of the deepest part of the path that the JSON holds. Of an object or list, only its start."""
    start = _skip(text, 0)
    span, at = (start, start + 1), start
    for key in path:
        members = _members(text, at) if text[at] in "{[" else []
        if not (found := next((each for each in members if each.key == key), None)):
            break
        at = found.value
        span = found.start, at + 1 if text[at] in "{[" else found.end
    return span


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _members(text: str, opening: int) -> list[_Member]:
    found: list[_Member] = []
    at = opening
    while text[at] not in "}]" and text[start := _skip(text, at + 1)] not in "}]":
        key, value = str(len(found)), start
        if text[opening] == "{":
            key, after = _DECODER.raw_decode(text, start)
            value = _skip(text, _skip(text, after) + 1)
        end = _DECODER.raw_decode(text, value)[1]
        found.append(_Member(key, at + 1, start, value, end))
        at = _skip(text, end)
    return found


def _plain(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def _written(text: str, start: int, end: int, data: Any) -> str:
    old = json.loads(text[start:end])
    # As text, since to Python 1 is true and the order of keys is nothing.
    if _plain(old) == _plain(data):
        return text[start:end]
    if not (old and data and type(old) is type(data) and isinstance(data, dict | list)):
        return _plain(data)
    members = _members(text, start)
    by_key = {each.key: each for each in members}
    first = text[members[0].lead : members[0].start]
    later = text[members[-1].lead : members[-1].start] if members[1:] else first or " "
    items = data if isinstance(data, dict) else {str(number): item for number, item in enumerate(data)}
    parts = []
    for number, (key, value) in enumerate(items.items()):
        was = by_key.get(key)
        head = text[was.start : was.value] if was else f"{_plain(key)}: " * isinstance(data, dict)
        if not was and len(items) == len(members) and members[number].key not in items:
            # It has been renamed.
            was = members[number]
        lead = first if not number else text[was.lead : was.start] if was and was != members[0] else later
        parts.append(lead + head + (_written(text, was.value, was.end, value) if was else _plain(value)))
    return text[start] + ",".join(parts) + text[members[-1].end : end]
