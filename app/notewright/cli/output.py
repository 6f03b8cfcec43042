"""Results go to standard output and everything else to standard error. Neither gets control characters."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from getpass import getpass
from typing import TYPE_CHECKING, Any

from notewright.strings import as_text

if TYPE_CHECKING:
    from rich.console import Console

FAILED, BAD_INPUT, WAITING = 1, 2, 3

# With the marks that reverse text, which could make a diff read as something else.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """The text with each control character spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def minute(at: str) -> str:
    """An ISO time, for a person."""
    return at[:16].replace("T", " ")


def location(found: dict[str, Any]) -> str:
    """Where a hit or a source is: a note's line, or a document's page, sheet or slide."""
    if found["path"].lower().endswith(".md"):
        return f"{found['path']}:{found['line']}"
    return ", ".join(filter(None, (found["path"], found["place"])))


@cache
def console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str) -> None:
    print(safe(text), flush=True)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2), flush=True)


def say_value(value: Any) -> None:
    """Any JSON value, for a person to read."""
    say(as_text(value, indent=2))


def say_rows(rows: Iterable[Sequence[str]], empty: str) -> None:
    table = [[safe(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    if not table:
        tell(empty)


def tell(text: str, style: str | None = None) -> None:
    if sys.stderr.isatty():
        console().print(safe(text), style=style)
    else:
        print(safe(text), file=sys.stderr, flush=True)


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def read_line(prompt: str) -> str | None:
    """None at the end of input."""
    try:
        if at_terminal() and sys.stdout.isatty():
            return input(safe(prompt))
        print(safe(prompt), end="", file=sys.stderr, flush=True)
        return input()
    except EOFError:
        tell("")
        return None
    except UnicodeDecodeError:
        tell("That line is not valid UTF-8. Check the terminal's encoding.", "red")
        return ""


def confirm(question: str) -> bool | None:
    """None if the input ends unanswered."""
    while (answer := read_line(f"{question} [y/N] ")) is not None:
        if (word := answer.strip().lower()) in ("y", "yes", "n", "no", ""):
            return word.startswith("y")
    return None


def read_secret(prompt: str) -> str:
    """Never an argument, which would stay in the shell's history."""
    return getpass(prompt) if at_terminal() else sys.stdin.readline().rstrip("\r\n")
