"""Values and operators.

A value is null, a boolean, a Decimal (so that 0.1 + 0.2 is 0.3), a string, a list, a dict, a Date, a Duration
or a Regex. Nothing else gets in, so an expression can reach no Python object.
"""

import datetime
import json
import operator
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from notewright.expressions.dates import Date, Duration, read_date, read_duration
from notewright.expressions.patterns import Regex
from notewright.expressions.syntax import MAX_DEPTH, Fault

MAX_STEPS = 1_000_000
MAX_SIZE = 1_000_000
DIGITS = 34

KINDS = {
    type(None): "null",
    bool: "boolean",
    Decimal: "number",
    str: "string",
    list: "list",
    dict: "object",
    Date: "date",
    Duration: "duration",
    Regex: "regex",
}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "**": operator.pow,
}


class Context:
    """One evaluation's clock, and the work that it has left."""

    def __init__(self, now: datetime.datetime) -> None:
        self.now = now.replace(tzinfo=None)
        self.zone = now.tzinfo
        self._steps = 0.0

    def step(self, count: float = 1) -> None:
        self._steps += count
        if self._steps > MAX_STEPS:
            raise Fault("It takes too many steps. Simplify it, or give it less data.")

    def weigh(self, value: Any, depth: int = 0) -> int:
        """Count a value's characters and items, and charge for them, since work on it grows with them."""
        if depth > MAX_DEPTH:
            raise Fault("A value is nested too deeply.")
        if isinstance(value, str):
            self.step(len(value) / 50)
            return fits(len(value))
        if not isinstance(value, list | dict):
            return 1
        items = [*value, *value.values()] if isinstance(value, dict) else value
        self.step(len(items))
        return fits(len(items) + sum(self.weigh(item, depth + 1) for item in items))


def fits(size: int) -> int:
    if size > MAX_SIZE:
        raise Fault(f"A value would hold more than {MAX_SIZE:,} characters or items.")
    return size


def kind(value: Any) -> str:
    return KINDS[type(value)]


def from_data(data: Any, context: Context, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise Fault("A value is nested too deeply.")
    if data is None or isinstance(data, bool):
        return data
    if isinstance(data, str):
        return str(data)
    if isinstance(data, int | float):
        number = Decimal(repr(float(data)) if isinstance(data, float) else data)
        return number if number.is_finite() else None
    if isinstance(data, datetime.date):
        return read_date(data.isoformat(), context.zone)
    if isinstance(data, list | tuple):
        context.step(len(data))
        return [from_data(item, context, depth + 1) for item in data]
    if isinstance(data, Mapping):
        context.step(len(data))
        return {str(key): from_data(item, context, depth + 1) for key, item in data.items()}
    raise Fault("Its value is not text, a number, a date, a list or an object.")


def to_data(value: Any) -> Any:
    if isinstance(value, Decimal):
        if value == value.to_integral_value() and value.adjusted() < DIGITS:
            return int(value)
        # 1 / 3 * 3 is whole only once it is rounded.
        number = float(value)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    if isinstance(value, list):
        return [to_data(item) for item in value]
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    if isinstance(value, Regex):
        return value.literal
    return str(value) if isinstance(value, Date | Duration) else value


def to_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(to_text, value))
    data = to_data(value)
    return "" if data is None else data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def truthy(value: Any) -> bool:
    """As in a scene's `if`: null, false, 0 and anything empty are false."""
    return bool(value.total if isinstance(value, Duration) else value)


def equal(left: Any, right: Any, context: Context) -> bool:
    context.step()
    try:
        left, right = _alike(left, right, context)
    except Fault:
        return False
    if type(left) is not type(right):
        return False
    if isinstance(left, list):
        return len(left) == len(right) and all(equal(a, b, context) for a, b in zip(left, right, strict=True))
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(equal(left[key], right[key], context) for key in left)
    return bool(left == right)


def operate(sign: str, left: Any, right: Any, context: Context) -> Any:
    if sign[0] in "=!":
        return equal(left, right, context) == (sign[0] == "=")
    if sign in _ORDER:
        if left is None or right is None:
            return False
        first, second = _alike(left, right, context)
        if type(first) is type(second) and isinstance(first, Decimal | str | Date | bool):
            return _ORDER[sign](first, second)
        raise Fault(f"Cannot compare a value of type {kind(left)} with one of type {kind(right)}.")
    match left, sign, right:
        case Decimal(), _, Decimal():
            if (sign in ("/", "%") and not right) or (sign == "**" and not left and right < 0):
                raise Fault("Cannot divide by zero.")
            return Decimal(1) if sign == "**" and not right else _ARITHMETIC[sign](left, right)
        case Date(), "+" | "-", str() | Duration():
            span = read_duration(right) if isinstance(right, str) else right
            return left.plus(span.times(1 if sign == "+" else -1))
        case Date(), "-", Date():
            return Duration(seconds=(left.at - right.at).total_seconds())
        case Duration(), "+" | "-", Duration():
            combine = _ARITHMETIC[sign]
            return Duration(combine(left.months, right.months), combine(left.seconds, right.seconds))
        case Duration(), "*", Decimal():
            return left.times(float(right))
        case Duration(), "/", Decimal() | Duration():
            return operate(sign, milliseconds(left), _plain(right), context)
        case list(), "+", list():
            return left + right
        case (str(), "+", _) | (_, "+", str()):
            return to_text(left) + to_text(right)
        case (None, _, _) | (_, _, None):
            return None
    raise Fault(f"Cannot use {sign} between a value of type {kind(left)} and one of type {kind(right)}.")


def milliseconds(span: Duration) -> Decimal:
    return Decimal(round(span.total * 1000))


def _plain(value: Any) -> Any:
    return milliseconds(value) if isinstance(value, Duration) else value


def _alike(left: Any, right: Any, context: Context) -> tuple[Any, Any]:
    """JSON has no dates, so text beside a date or a duration is read as one."""

    def like(value: Any, other: Any) -> Any:
        if isinstance(value, str) and isinstance(other, Date):
            return read_date(value, context.zone)
        return _plain(read_duration(value) if isinstance(value, str) and type(other) is Duration else value)

    return like(left, right), like(right, left)
