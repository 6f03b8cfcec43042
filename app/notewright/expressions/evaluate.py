"""Check and evaluate expressions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from notewright.errors import BadInput
from notewright.expressions.compiler import compiled
from notewright.expressions.syntax import Fault
from notewright.expressions.values import Context, decimals, to_data
from notewright.strings import clipped


def check(source: str, *, row: bool = False) -> None:
    """Raise BadInput for the faults that show without any data."""
    with _explained(source):
        compiled(source, row=row)


def evaluate(source: str, names: Mapping[str, Any], now: datetime) -> Any:
    """The expression's value as JSON data. Dates, durations and links come out as text."""
    with _explained(source), decimals():
        context = Context(now, names)
        value = compiled(source).run(context)
        context.weigh(value)
        return to_data(value)


def explain(source: str, fault: Fault) -> str:
    shown = clipped(source, 80)
    place = "" if fault.at is None else f" at character {fault.at + 1}"
    return f"In the expression “{shown}”{place}: {fault}"


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise BadInput(explain(source, fault)) from None
