"""Values and operators.

A value is null, a boolean, a Decimal (so that 0.1 + 0.2 is 0.3), a string, a list, a dict, a Date, a
Duration, a Regex, a Link, a File or a Display. Nothing else gets in, so an expression can reach no Python
object.
"""

import datetime
import decimal
import operator
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import Any

from notewright.expressions.dates import Date, Duration, read_date, read_duration
from notewright.expressions.files import Display, File, Files, Link, Tag, tag_key
from notewright.expressions.patterns import Regex
from notewright.expressions.syntax import MAX_DEPTH, Fault
from notewright.strings import as_text

MAX_STEPS = 1_000_000
MAX_SIZE = 1_000_000
DIGITS = 34
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")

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
    Tag: "string",
    Link: "link",
    File: "file",
    Display: "display",
}
# Values of these types have one size.
LIGHT = frozenset({type(None), bool, Decimal, Date, Duration, File})
_LINKISH = (Link, File, str)
ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "**": operator.pow,
}


class Context:
    """What one evaluation can see, and the work that it has left."""

    def __init__(
        self, now: datetime.datetime, names: Mapping[str, Any] | None = None, files: Files | None = None
    ) -> None:
        self.now = now.replace(tzinfo=None)
        self.zone = now.tzinfo
        self.left: float = MAX_STEPS
        self.names = names or {}
        self._named: dict[str, Any] = {}
        # The innermost loop's `value`, `index` and `acc`.
        self.loop: tuple[Any, int, Any] = None, 0, None
        self.files = files or Files()
        # In a table: the row's path, and `this`.
        self.path = ""
        self.this: Link | None = None

    def named(self, name: str) -> Any:
        if name not in self._named:
            self._named[name] = from_data(self.names[name], self)
        return self._named[name]

    def step(self, count: float = 1) -> None:
        self.left -= count
        if self.left < 0:
            raise Fault("It takes too many steps. Simplify it, or give it less data.")

    def weigh(self, value: Any, depth: int = 0) -> int:
        """Count a value's characters and items, and charge for them, since work on it grows with them."""
        sort = type(value)
        if sort in LIGHT:
            return 1
        if sort is list or sort is dict:
            if depth >= MAX_DEPTH:
                raise Fault("A value is nested too deeply.")
            items = [*value, *value.values()] if sort is dict else value
            size = len(items)
            self.step(size)
            for item in items:
                size += self.weigh(item, depth + 1)
            return fits(size)
        if sort is Link:
            size = len(value.target) + len(value.label)
        else:
            size = len(value if sort is str else to_text(value))
        if size > 50:
            self.step(size / 50)
            fits(size)
        return size


def decimals() -> AbstractContextManager[decimal.Context]:
    """The precision and range within which expressions are run."""
    return decimal.localcontext(decimal.Context(prec=DIGITS, Emin=-307, Emax=307))


def fits(size: int) -> int:
    if size > MAX_SIZE:
        raise Fault(f"A value would hold more than {MAX_SIZE:,} characters or items.")
    return size


def kind(value: Any) -> str:
    return KINDS[type(value)]


def from_data(data: Any, context: Context, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise Fault("A value is nested too deeply.")
    if data is None or isinstance(data, bool | Tag | Date | Duration | Link | File | Display):
        return data
    if isinstance(data, str):
        return str(data)
    if isinstance(data, int | float | Decimal):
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
    return str(value) if isinstance(value, Date | Duration | Link | File | Display | Tag) else value


def to_text(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, list):
        return ", ".join(map(to_text, value))
    data = to_data(value)
    return "" if data is None else as_text(data)


def truthy(value: Any) -> bool:
    """As in a scene's `if`: null, false, 0 and anything empty are false."""
    return bool(value.total if isinstance(value, Duration) else value)


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def as_link(value: Link | File | str, context: Context) -> Link | File:
    return context.files.link(value, context.path) if isinstance(value, str) else value


def as_date(value: Link | File | str, context: Context) -> Date:
    """A link to a daily note stands for its day."""
    text = value if isinstance(value, str) else File(value.path).name if value.path else value.name
    return read_date(text, context.zone)


def equal(left: Any, right: Any, context: Context) -> bool:
    context.step()
    if type(left) is str and type(right) is str:
        return left == right
    if isinstance(left, str) and isinstance(right, str):
        return tag_key(left) == tag_key(right)
    if isinstance(left, _LINKISH) and isinstance(right, _LINKISH):
        return as_link(left, context).key == as_link(right, context).key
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
    if sign in ORDER:
        return _in_order(sign, left, right, context)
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
        case Decimal(), "*", Duration():
            return right.times(float(left))
        case Duration(), "/", Decimal() | Duration():
            return operate(sign, milliseconds(left), _plain(right), context)
        case list(), "+", list():
            return left + right
        case (str(), "+", _) | (_, "+", str()):
            return to_text(left) + to_text(right)
        case (None, _, _) | (_, _, None):
            return None
    raise Fault(f"Cannot use {sign} between a value of type {kind(left)} and one of type {kind(right)}.")


def _in_order(sign: str, left: Any, right: Any, context: Context) -> bool:
    if left is None or right is None:
        return False
    try:
        first, second = _alike(left, right, context)
        if context.path and {type(first), type(second)} == {str, Decimal}:
            first, second = (Decimal(x) if NUMBER.fullmatch(str(x)) else x for x in (first, second))
        if kind(first) == kind(second) and isinstance(first, Decimal | str | Date | bool):
            return bool(ORDER[sign](first, second))
        raise Fault(f"Cannot compare a value of type {kind(left)} with one of type {kind(right)}.")
    except Fault:
        # Notes differ in what they keep under one key, and a table's filter is put to all of them.
        if context.path:
            return False
        raise


def milliseconds(span: Duration) -> Decimal:
    return Decimal(round(span.total * 1000))


def _plain(value: Any) -> Any:
    return milliseconds(value) if isinstance(value, Duration) else value


def _alike(left: Any, right: Any, context: Context) -> tuple[Any, Any]:
    """JSON has no dates, so text beside a date or a duration is read as one."""

    def like(value: Any, other: Any) -> Any:
        if isinstance(value, _LINKISH) and isinstance(other, Date):
            return as_date(value, context)
        return _plain(read_duration(value) if isinstance(value, str) and type(other) is Duration else value)

    return like(left, right), like(right, left)
