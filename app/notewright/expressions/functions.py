"""The functions, methods and fields that an expression can use."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from itertools import islice
from typing import Any

from notewright.expressions.dates import (
    SECONDS,
    Date,
    Duration,
    format_date,
    read_date,
    read_duration,
    relative,
)
from notewright.expressions.patterns import Marks, Regex
from notewright.expressions.syntax import Fault, unknown
from notewright.expressions.values import (
    Context,
    equal,
    fits,
    kind,
    milliseconds,
    operate,
    to_text,
    truthy,
)


@dataclass(frozen=True)
class Function:
    # The kinds of its arguments. "?" marks an optional one, and "*" any number of them or lists of them.
    takes: str
    # Called with the context, then a method's own value, then the arguments.
    body: Callable[..., Any]

    def check_count(self, name: str, count: int) -> None:
        kinds = self.takes.split()
        least = sum(each[-1] not in "?*" for each in kinds)
        if count < least or (count > len(kinds) and "*" not in self.takes):
            raise Fault(f"Wrong number of arguments. Write {name}({', '.join(kinds)}).")

    def arguments(self, name: str, values: list[Any]) -> list[Any]:
        self.check_count(name, len(values))
        kinds = self.takes.split()
        if "*" in self.takes:
            values = _flat(values)
            kinds *= len(values)
        for value, wanted in zip(values, kinds, strict=False):
            options = wanted.rstrip("?*").split("|")
            if options != ["any"] and kind(value) not in options:
                raise Fault(f"{name}() takes a value of type {' or '.join(options)}, not {kind(value)}.")
        return values


def _flat(values: list[Any]) -> list[Any]:
    return [leaf for value in values for leaf in (_flat(value) if isinstance(value, list) else [value])]


def _number(context: Context, value: Any) -> Decimal | None:
    if isinstance(value, Date):
        return Decimal(round(value.at.replace(tzinfo=context.zone).timestamp() * 1000))
    if isinstance(value, Duration):
        return milliseconds(value)
    if isinstance(value, str) and not re.fullmatch(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", value.strip()):
        raise Fault(f"“{value[:40]}” is not a number.")
    return None if value is None else +Decimal(value)


def _round(context: Context, number: Decimal, digits: Decimal | int = 0) -> Decimal:
    if abs(int(digits)) > 100:
        raise Fault("Give at most 100 digits.")
    return number.scaleb(int(digits)).to_integral_value(ROUND_HALF_UP).scaleb(-int(digits))


def _mean(context: Context, *numbers: Decimal) -> Decimal | None:
    return sum(numbers, Decimal(0)) / len(numbers) if numbers else None


def _repeat(context: Context, text: str, count: Decimal) -> str:
    times = max(int(count), 0) if text else 0
    fits(len(text) * times)
    return text * times


def _replace(context: Context, text: str, old: str | Regex, new: str) -> str:
    if isinstance(old, str):
        fits(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)

    def expand(piece: str, marks: Marks) -> str:
        if not re.fullmatch(r"\$[$&1-9]", piece):
            return piece
        if piece == "$$":
            return "$"
        slot = 0 if piece == "$&" else 2 * int(piece[1])
        return text[marks[slot] : marks[slot + 1]] if slot < len(marks) else piece

    template = re.split(r"(\$[$&1-9])", new)
    pieces, at, size = [], 0, 0
    for marks in islice(old.find(text, context.step), None if old.everywhere else 1):
        pieces.append(text[at : marks[0]])
        for piece in template:
            context.step()
            pieces.append(expand(piece, marks))
            size = fits(size + len(pieces[-1]))
        at = marks[1]
    return "".join(pieces) + text[at:]


def _split(context: Context, text: str, separator: str | Regex, most: Decimal | None = None) -> list[str]:
    if isinstance(separator, str):
        pieces = text.split(separator) if separator else list(text)
    else:
        pieces, at = [], 0
        for start, end, *_ in separator.find(text, context.step):
            if end > at and start < len(text):
                pieces.append(text[at:start])
                at = end
        pieces.append(text[at:])
    return pieces if most is None else pieces[: int(most)]


def _has(context: Context, whole: str | list[Any], part: Any) -> bool:
    if isinstance(whole, list):
        return any(equal(item, part, context) for item in whole)
    context.weigh(whole)
    return part is not None and to_text(part) in whole


def _join(context: Context, items: list[Any], separator: str = ",") -> str:
    fits(len(separator) * len(items))
    return separator.join(map(to_text, items))


def _sort(context: Context, items: list[Any]) -> list[Any]:
    def key(item: Any) -> tuple[bool, str, Any]:
        if isinstance(item, Decimal | Date | Duration):
            return False, kind(item), item.total if isinstance(item, Duration) else item
        return item is None, kind(item), to_text(item).casefold()

    return sorted(items, key=key)


def _unique(context: Context, items: list[Any]) -> list[Any]:
    kept: list[Any] = []
    alike: dict[str, list[Any]] = {}
    for item in items:
        seen = alike.setdefault("" if isinstance(item, dict) else to_text(item), [])
        if not _has(context, seen, item):
            seen.append(item)
            kept.append(item)
    return kept


def _day(at: datetime) -> Date:
    return Date(datetime.combine(at.date(), time.min), timed=False)


_NUMBER = {
    "abs": Function("", lambda c, n: abs(n)),
    "ceil": Function("", lambda c, n: n.to_integral_value(ROUND_CEILING)),
    "floor": Function("", lambda c, n: n.to_integral_value(ROUND_FLOOR)),
    "round": Function("number?", _round),
    "sqrt": Function("", lambda c, n: n.sqrt()),
}

# `if`, `filter`, `map` and `reduce` are the evaluator's, as they choose which arguments to evaluate.
GLOBALS = {
    "date": Function("string|date|null", lambda c, x: read_date(x, c.zone) if isinstance(x, str) else x),
    "duration": Function("string|duration|null", lambda c, x: read_duration(x) if isinstance(x, str) else x),
    "now": Function("", lambda c: Date(c.now, timed=True)),
    "today": Function("", lambda c: _day(c.now)),
    "number": Function("string|number|boolean|date|duration|null", _number),
    "list": Function("any", lambda c, x: x if isinstance(x, list) else [] if x is None else [x]),
    "min": Function("number*", lambda c, *numbers: min(numbers, default=None)),
    "max": Function("number*", lambda c, *numbers: max(numbers, default=None)),
    "sum": Function("number*", lambda c, *numbers: sum(numbers, Decimal(0))),
    "mean": Function("number*", _mean),
    "pow": Function("number number", lambda c, base, power: operate("**", base, power, c)),
    "random": Function("", lambda c: Decimal(repr(random.random()))),
} | {name: Function(f"number {each.takes}", each.body) for name, each in _NUMBER.items()}

_ANY = {
    "isEmpty": Function("", lambda c, x: x in (None, "", [], {})),
    "isTruthy": Function("", lambda c, x: truthy(x)),
    "isType": Function("string", lambda c, x, name: kind(x) == name.lower()),
    "toString": Function("", lambda c, x: to_text(x)),
}
_SEQUENCE = {
    "contains": Function("any", _has),
    "containsAll": Function("any*", lambda c, x, *parts: all(_has(c, x, part) for part in parts)),
    "containsAny": Function("any*", lambda c, x, *parts: any(_has(c, x, part) for part in parts)),
    "reverse": Function("", lambda c, x: x[::-1]),
    "slice": Function("number number?", lambda c, x, a, b=None: x[int(a) : None if b is None else int(b)]),
}
_METHODS = {
    "string": _SEQUENCE
    | {
        "startsWith": Function("string", lambda c, text, start: text.startswith(start)),
        "endsWith": Function("string", lambda c, text, end: text.endswith(end)),
        "lower": Function("", lambda c, text: text.lower()),
        "upper": Function("", lambda c, text: text.upper()),
        "title": Function("", lambda c, text: re.sub(r"\S+", lambda word: word[0].capitalize(), text)),
        "trim": Function("", lambda c, text: text.strip()),
        "replace": Function("string|regex string", _replace),
        "repeat": Function("number", _repeat),
        "split": Function("string|regex number?", _split),
    },
    "number": _NUMBER
    | {"toFixed": Function("number?", lambda c, n, d=0: f"{_round(c, n, d):.{max(int(d), 0)}f}")},
    "date": {
        "date": Function("", lambda c, date: _day(date.at)),
        "time": Function("", lambda c, date: format_date(date, "HH:mm:ss")),
        "format": Function("string", lambda c, date, pattern: format_date(date, pattern)),
        "relative": Function("", lambda c, date: relative(date, c.now)),
    },
    "list": _SEQUENCE
    | {
        "flat": Function("", lambda c, items: _flat(items)),
        "join": Function("string?", _join),
        "sort": Function("", _sort),
        "unique": Function("", _unique),
    }
    | {
        name: Function("", lambda c, items, name=name: call(name, items, c))
        for name in ("min", "max", "sum", "mean")
    },
    "object": {
        "keys": Function("", lambda c, mapping: list(mapping)),
        "values": Function("", lambda c, mapping: list(mapping.values())),
    },
    "regex": {"matches": Function("string|null", lambda c, r, text: any(r.find(text or "", c.step)))},
}
METHOD_NAMES = frozenset(_ANY).union(*_METHODS.values())


def call(name: str, values: list[Any], context: Context) -> Any:
    function = GLOBALS[name]
    return function.body(context, *function.arguments(name, values))


def call_method(owner: Any, name: str, values: list[Any], context: Context) -> Any:
    methods = _ANY | _METHODS.get(kind(owner), {})
    if name in methods:
        return methods[name].body(context, owner, *methods[name].arguments(name, values))
    # A property that a note lacks must not stop a filter.
    if owner is None:
        return None
    raise Fault(unknown(f"{kind(owner)} method", name, methods))


def field(owner: Any, key: Any) -> Any:
    fields: dict[str, float] = {}
    match owner, key:
        case None, _:
            return None
        case dict(), _:
            return owner.get(to_text(key))
        case list() | str(), Decimal():
            return owner[int(key)] if -len(owner) <= key < len(owner) and key == int(key) else None
        case list() | str(), _:
            fields = {"length": len(owner)}
        case Date(), _:
            names = ("year", "month", "day", "hour", "minute", "second")
            fields = dict(zip(names, owner.at.timetuple(), strict=False))
            fields["millisecond"] = owner.at.microsecond // 1000
        case Duration(), _:
            fields = {unit: owner.total / size for unit, size in SECONDS.items()}
            fields["milliseconds"] = round(owner.total * 1000)
    if to_text(key) not in fields:
        raise Fault(unknown(f"{kind(owner)} field", to_text(key)[:40], fields))
    return Decimal(repr(fields[to_text(key)]))
