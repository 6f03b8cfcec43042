"""How much a value holds. A few nodes or filters that each double a list would otherwise fill the memory."""

from typing import Any


def size_of(value: Any, known: dict[int, int] | None = None) -> int:
    """Its characters and items, as if written out. A part that stands in it many times is walked once."""
    if isinstance(value, str | range):
        return len(value) + 1
    if not isinstance(value, list | tuple | dict):
        return 1
    known = {} if known is None else known
    if id(value) not in known:
        items = (*value, *value.values()) if isinstance(value, dict) else value
        known[id(value)] = 1 + sum([len(i) + 1 if type(i) is str else size_of(i, known) for i in items])
    return known[id(value)]
