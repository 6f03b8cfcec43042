"""A note's front matter: reading it, broken or not, and setting one property."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from notewright.errors import BadInput
from notewright.tables.yaml_writing import lines_of, rewrite, same
from notewright.vault.markdown import front_length
from notewright.vault.text import BOM, bare_lines, splice, split_lines
from notewright.vault.yaml_reading import (
    MAX_CHARACTERS,
    MAX_VALUES,
    Broken,
    PastLimit,
    compose,
    data_of,
    load_simple,
    require_length,
)

_USUAL = re.compile(r"---\n(\w.*?)\n---\n", re.DOTALL)
_KEY = re.compile(r"""(["']?)(.+?)\1[ \t]*:(?:\s|$)""")
_GOES_ON = re.compile(r"$|[\s#\]}]|-(?:\s|$)")


class Front(NamedTuple):
    properties: dict[str, Any]
    # The cause, by the key that cannot be read. The empty key stands for lines that have none.
    broken: dict[str, str]
    # Then none of it is read, and the empty key names the limit.
    past_limit: bool = False


def front_of(text: str) -> Front:
    """A fault costs only the key that it is in."""
    try:
        return _read(text)
    except PastLimit as error:
        return Front({}, {"": f"The front matter is not read: {error}. Shorten it in the note."}, True)


def _read(text: str) -> Front:
    usual = _USUAL.match(text, endpos=MAX_CHARACTERS)
    if usual and (simple := load_simple(usual[1].split("\n"))):
        return Front(simple, {})
    lines = bare_lines(text)
    length = front_length(lines)
    if not length:
        unclosed = len(lines) > 1 and lines[0].rstrip() == "---" and load_simple(lines[1:2])
        return Front(
            {}, {"": "The front matter does not end. Close it with a line of ---."} if unclosed else {}
        )
    inside = lines[1 : length - 1]
    require_length(len("\n".join(inside)))
    if (simple := load_simple(inside)) is not None:
        return Front(simple, {})
    front = Front({}, {})
    for start, end in _entries(inside):
        try:
            for key, value in _entry(tuple(inside[start:end])).items():
                front.properties.setdefault(key, value)
        except Broken as error:
            cause = (
                f"The front matter is broken on line {start + 1 + error.line}: {error}. Mend it in the note."
            )
            front.broken.setdefault(_key_of(inside[start]), cause)
    if front.broken:
        # An anchor or an open quote may reach from one key to the next.
        try:
            return Front(_mapping(inside, MAX_VALUES), {})
        except PastLimit:
            raise
        except Broken:
            pass
    return front


def _editable(text: str) -> Front:
    if (front := front_of(text)).past_limit:
        raise BadInput(front.broken[""])
    return front


def note_with(properties: dict[str, Any], body: str = "") -> str:
    lines = ["---", *lines_of(properties), "---"] if properties else []
    return "".join(line + "\n" for line in lines) + body


def set_property(text: str, key: str, value: Any) -> str:
    """The note with only that key's value changed. `value` is JSON data, and None empties the key."""
    before = _editable(text)
    if key not in before.broken and same(before.properties.get(key), value):
        return text
    if others := [cause for name, cause in before.broken.items() if name != key]:
        raise BadInput(others[0])
    wanted = before.properties | {key: value}
    for after in _tries(text, key, wanted):
        # Whatever the layout, nothing is written that does not read back as meant.
        try:
            front = _read(after)
        except PastLimit as error:
            raise BadInput(
                f"“{key}” is not set. With it the front matter could not be read: {error}."
            ) from None
        if not front.broken and same(front.properties, wanted):
            return after
    raise BadInput(f"“{key}” cannot be set without changing other properties too. Edit it in the note.")


def remove_property(text: str, key: str) -> str:
    """The comments below it stay."""
    before, lines = _editable(text), bare_lines(text)
    wanted = {name: value for name, value in before.properties.items() if name != key}
    for start, end in _entries(lines[1 : max(front_length(lines) - 1, 1)]):
        if _key_of(lines[start + 1]) == key:
            while lines[end].strip()[:1] in ("", "#"):
                end -= 1
            after = splice(text, start + 1, end + 1, [])
            if (
                same(front_of(after).properties, wanted)
                and front_of(after).broken.keys() <= before.broken.keys()
            ):
                return after
    raise BadInput(f"“{key}” cannot be removed without changing other properties too. Edit it in the note.")


def _tries(text: str, key: str, wanted: dict[str, Any]) -> Iterator[str]:
    lines = bare_lines(text)
    length, fresh = front_length(lines), lines_of({key: wanted[key]})
    if not length:
        yield splice(text, 0, 0, ["---", *fresh, "---"])
        return
    exact = split_lines(text.removeprefix(BOM))

    def rewritten(start: int, end: int, data: dict[str, Any]) -> Iterator[str]:
        with suppress(Broken):
            middle = rewrite("".join(exact[start:end]), data)
            yield BOM * text.startswith(BOM) + "".join([*exact[:start], middle, *exact[end:]])

    spans = ((start + 1, end + 1) for start, end in _entries(lines[1 : length - 1]))
    own = next((span for span in spans if _key_of(lines[span[0]]) == key), None)
    if own:
        yield from rewritten(*own, {key: wanted[key]})
    elif lines[1][:1] not in (" ", "{"):
        yield splice(text, length - 1, length - 1, fresh)
    yield from rewritten(1, length - 1, wanted)
    if own:
        # The old value is not YAML. The comments below it stay.
        start, end = own
        while lines[end - 1].strip()[:1] in ("", "#"):
            end -= 1
        yield splice(text, start, end, fresh)


def _entries(lines: list[str]) -> list[tuple[int, int]]:
    """Where each key's lines start and end."""
    starts = [number for number, line in enumerate(lines) if not number or not _GOES_ON.match(line)]
    return list(zip(starts, [*starts[1:], len(lines)], strict=False))


def _key_of(line: str) -> str:
    found = None if _GOES_ON.match(line) else _KEY.match(line)
    return found[2] if found else ""


@lru_cache(maxsize=512)
def _entry(lines: tuple[str, ...]) -> dict[str, Any]:
    simple = load_simple(list(lines))
    # Only aliases make more values than this. Those are counted over the whole, not for each key anew.
    most = 2 * len("\n".join(lines)) + 2
    return _mapping(list(lines), min(most, MAX_VALUES)) if simple is None else simple


def _mapping(lines: list[str], most: int) -> dict[str, Any]:
    text = "".join(line + "\n" for line in lines)
    data = data_of(compose(text), text, most=most)
    if data is not None and not isinstance(data, dict):
        raise Broken("it is not of the form “key: value”")
    return data or {}
