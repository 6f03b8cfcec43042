"""The order of cells, and which of them are the same."""

import re
from collections.abc import Hashable
from datetime import datetime
from decimal import Decimal
from typing import Any

from notewright.expressions.dates import Date, Duration
from notewright.expressions.files import File, Link, Tag, tag_key
from notewright.expressions.values import is_empty, kind, to_text
from notewright.strings import fold
from notewright.tables.result import Failed, cell_text

_DIGITS = re.compile("([0-9]+)")
_BACKWARDS = bytes(range(255, -1, -1))


def natural(text: str) -> bytes:
    """Puts "Part 2" before "part 10"."""
    parts = _DIGITS.split(fold(text))
    for place in range(1, len(parts), 2):
        parts[place] = parts[place].zfill(20)
    return "".join(parts).encode(errors="replace")


def sort_key(value: Any, descending: bool = False, choices: tuple[str, ...] = ()) -> tuple[int, Any]:
    """Empty and failed cells come last in both directions. Keys of either direction sort upwards.

    A select's values stand in the order of its choices.
    """
    while type(value) is list and len(value) == 1:
        value = value[0]
    sort = type(value)
    if sort is str and value in choices:
        rank, number = -1, float(choices.index(value))
    elif sort is Decimal or sort is bool:
        rank, number = 0, float(value)
    elif sort is Date:
        rank, number = 1, (value.at - datetime.min).total_seconds()
    elif sort is Duration:
        rank, number = 2, value.total
    elif sort is Failed or is_empty(value):
        return 4 + (sort is Failed), 0
    else:
        text = natural(cell_text(value))
        return 3, text.translate(_BACKWARDS) + b"\xff" if descending else text
    return rank, -number if descending else number


def identity(value: Any) -> Hashable:
    """Equal for cells that belong in one group."""
    if type(value) is str:
        return value or None
    if is_empty(value):
        return None
    if isinstance(value, list):
        return identity(value[0]) if len(value) == 1 else frozenset(map(identity, value))
    if isinstance(value, Link | File):
        return Link, value.key
    if isinstance(value, Tag):
        return tag_key(value)
    return ("failed", "") if isinstance(value, Failed) else (kind(value), to_text(value))
