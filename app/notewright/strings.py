"""Small things that every layer does with a piece of text."""

import json
import unicodedata
from collections.abc import Container, Iterator
from itertools import count


def clipped(text: str, most: int) -> str:
    """At most that long, the "…" included."""
    return text if len(text) <= most else text[: most - 1] + "…"


def brief(text: str, most: int = 100) -> str:
    """On one line, and clipped."""
    return clipped(" ".join(text.split()), most)


def as_text(value: object, indent: int | None = None) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, indent=indent, ensure_ascii=False)


def numbered(name: str, joiner: str) -> Iterator[str]:
    """Names to try in turn: plan, plan-2, plan-3 and so on."""
    yield name
    yield from (f"{name}{joiner}{number}" for number in count(2))


def unused(name: str, taken: Container[str]) -> str:
    return next(each for each in numbered(name, "_") if each not in taken)


def storable(text: str) -> str:
    """Without lone surrogates, which SQLite refuses. Command lines and models can produce them."""
    return text.encode(errors="replace").decode()


def fold(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    # Case goes last, since such signs as "№" and "℃" come apart into capitals.
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(each for each in letters if not unicodedata.combining(each))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
