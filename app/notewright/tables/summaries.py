"""One value for a whole column. Cells that failed, or are of another type, are left out."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from notewright.errors import unknown
from notewright.expressions.compiler import compiled
from notewright.expressions.dates import Date
from notewright.expressions.evaluate import explain
from notewright.expressions.functions import GLOBALS
from notewright.expressions.syntax import Fault
from notewright.expressions.values import MAX_STEPS, Context, is_empty, operate
from notewright.tables.ordering import identity
from notewright.tables.result import Failed

Summary = Callable[[list[Any], Context], Any]


def _over(sort: type, function: str) -> Summary:
    return lambda values, c: GLOBALS[function].body(c, *[each for each in values if type(each) is sort])


def _range(values: list[Any], context: Context) -> Any:
    sort = Decimal if any(type(each) is Decimal for each in values) else Date
    return operate("-", _over(sort, "max")(values, context), _over(sort, "min")(values, context), context)


BUILT_IN: dict[str, Summary] = {
    "Average": _over(Decimal, "mean"),
    "Min": _over(Decimal, "min"),
    "Max": _over(Decimal, "max"),
    "Sum": _over(Decimal, "sum"),
    "Range": _range,
    "Median": _over(Decimal, "median"),
    "Stddev": _over(Decimal, "stddev"),
    "Earliest": _over(Date, "min"),
    "Latest": _over(Date, "max"),
    "Checked": lambda values, c: Decimal(sum(each is True for each in values)),
    # A box that was never touched is drawn unchecked.
    "Unchecked": lambda values, c: Decimal(sum(each is False or each is None for each in values)),
    "Empty": lambda values, c: Decimal(sum(map(is_empty, values))),
    "Filled": lambda values, c: Decimal(len(values) - sum(map(is_empty, values))),
    "Unique": lambda values, c: Decimal(len(set(map(identity, values)) - {None})),
}


def summarise(name: str, values: list[Any], custom: dict[str, str], context: Context) -> Any:
    """The summary's value, or Failed. It is paid for with the context's steps."""
    values = [each for each in values if type(each) is not Failed]
    if name in custom:
        own = Context(context.now.replace(tzinfo=context.zone), {"values": values}, context.files)
        own.left = allowed = min(context.left, MAX_STEPS)
        try:
            value = compiled(custom[name]).run(own)
            own.step(own.weigh(value))
        except Fault as fault:
            value = Failed(explain(custom[name], fault))
        context.left -= allowed - own.left
        return value
    if name.title() not in BUILT_IN:
        return Failed(unknown("summary", name, [*BUILT_IN, *custom]))
    try:
        return BUILT_IN[name.title()](values, context)
    except ArithmeticError:
        return Failed("The result is out of range.")
