"""The functions and methods that an expression can use."""

import html
import random
import re
import statistics
from collections.abc import Callable
from datetime import datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from itertools import islice
from typing import Any

from notewright.expressions.dates import (
    Date,
    Duration,
    format_date,
    read_duration,
    relative,
)
from notewright.expressions.files import Display, File, Link, tag_key
from notewright.expressions.patterns import Marks, Regex
from notewright.expressions.syntax import Fault, unknown
from notewright.expressions.values import (
    KINDS,
    NUMBER,
    Context,
    as_date,
    as_link,
    equal,
    fits,
    is_empty,
    kind,
    milliseconds,
    operate,
    to_text,
    truthy,
)


class Function:
    def __init__(self, takes: str, body: Callable[..., Any]) -> None:
        # The kinds of its arguments. "?" marks an optional one, and "*" any number of them or lists of them.
        self.takes = takes
        # Called with the context, then a method's own value, then the arguments.
        self.body = body
        self._options = [each.rstrip("?*").split("|") for each in takes.split()]
        self._least = sum(each[-1] not in "?*" for each in takes.split())
        self._many = "*" in takes

    def check_count(self, name: str, count: int) -> None:
        if count < self._least or (count > len(self._options) and not self._many):
            raise Fault(f"Wrong number of arguments. Write {name}({', '.join(self.takes.split())}).")

    def takes_as_they_are(self, types: tuple[type, ...]) -> bool:
        """Whether `call` would pass arguments of these types straight to the body."""
        fitting = (
            each[0] == "any" or KINDS[sort] in each for sort, each in zip(types, self._options, strict=False)
        )
        return not self._many and self._least <= len(types) <= len(self._options) and all(fitting)

    def call(self, name: str, context: Context, own: list[Any], values: list[Any]) -> Any:
        self.check_count(name, len(values))
        if self._many:
            values = [value for value in _flat(values) if value is not None]
        for place, value in enumerate(values):
            options = self._options[0 if self._many else place]
            if options[0] != "any" and kind(value) not in options:
                # A property that a note lacks must not stop a filter.
                if value is None:
                    return None
                raise Fault(f"{name}() takes a value of type {' or '.join(options)}, not {kind(value)}.")
        return self.body(context, *own, *values)


def _flat(values: list[Any]) -> list[Any]:
    return [leaf for value in values for leaf in (_flat(value) if isinstance(value, list) else [value])]


def _number(context: Context, value: Any) -> Decimal | None:
    if isinstance(value, Date):
        return Decimal(round(value.at.replace(tzinfo=context.zone).timestamp() * 1000))
    if isinstance(value, Duration):
        return milliseconds(value)
    if isinstance(value, str) and not NUMBER.fullmatch(value.strip()):
        raise Fault(f"“{value[:40]}” is not a number.")
    return None if value is None else +Decimal(value)


def _round(context: Context, number: Decimal, digits: Decimal | int = 0) -> Decimal:
    places = int(digits)
    if abs(places) > 100:
        raise Fault("Give at most 100 digits.")
    return number.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)


def _statistic(of: Callable[[tuple[Decimal, ...]], Decimal]) -> Function:
    return Function("number*", lambda c, *numbers: of(numbers) if numbers else None)


def _extreme(pick: Callable[..., Any]) -> Function:
    def body(context: Context, *values: Decimal | Date) -> Any:
        if len(set(map(type, values))) > 1:
            raise Fault("Cannot compare a value of type number with one of type date.")
        return pick(values, default=None)

    return Function("number|date*", body)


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


def _has(context: Context, whole: str | list[Any] | Link, part: Any) -> bool:
    if isinstance(whole, list):
        return any(equal(item, part, context) for item in whole)
    # One link where a list of them is usual.
    if isinstance(whole, Link) and isinstance(part, Link | File):
        return whole.key == part.key
    context.weigh(whole)
    return part is not None and to_text(part) in str(whole)


def _join(context: Context, items: list[Any], separator: str = ",") -> str:
    fits(len(separator) * len(items))
    return separator.join(map(to_text, items))


def _sort(context: Context, items: list[Any]) -> list[Any]:
    def key(item: Any) -> tuple[bool, str, Any]:
        if isinstance(item, Decimal | Date | Duration):
            return False, kind(item), item.total if isinstance(item, Duration) else item
        text = item.name if isinstance(item, Link | File) else to_text(item)
        return item is None, kind(item), text.casefold()

    return sorted(items, key=key)


def _unique(context: Context, items: list[Any]) -> list[Any]:
    kept: list[Any] = []
    alike: dict[str, list[Any]] = {}
    for item in items:
        text = item.key if isinstance(item, Link | File) else "" if isinstance(item, dict) else to_text(item)
        seen = alike.setdefault(tag_key(text), [])
        if not _has(context, seen, item):
            seen.append(item)
            kept.append(item)
    return kept


def _day(at: datetime) -> Date:
    return Date(datetime.combine(at.date(), time.min), timed=False)


def _link(context: Context, to: str | Link | File, label: Any = None) -> Link:
    link = as_link(to, context)
    link = link.link() if isinstance(link, File) else link
    return link if label is None else Link(link.target, to_text(label), link.path)


def _file(context: Context, to: str | Link | File) -> File | None:
    path = as_link(to, context).path
    return File(path) if path else None


def _image(context: Context, source: str | Link | File) -> Display:
    link = as_link(source, context)
    return Display("image", link.path or (link.target if isinstance(link, Link) else ""))


def _read(context: Context, owner: Link | File, name: str) -> Any:
    """A field of the file. A link that leads nowhere has nothing in it."""
    found = context.files.read(owner.path, "file", name) if owner.path else []
    context.step(len(found))
    return found


def _links_to(context: Context, owner: Link | File, other: str | Link | File) -> bool:
    key = as_link(other, context).key
    return any(link.key == key for link in _read(context, owner, "links"))


def _has_tag(context: Context, owner: Link | File, *wanted: str) -> bool:
    starts = tuple(tag_key(tag) + "/" for tag in wanted)
    tags = _read(context, owner, "tags")
    context.step(len(tags) * len(starts) / 50)
    return any((tag_key(tag) + "/").startswith(starts) for tag in tags)


def _in_folder(context: Context, owner: Link | File, folder: str) -> bool:
    folder = folder.strip("/").casefold()
    return owner.path is not None and (not folder or owner.path.casefold().startswith(folder + "/"))


_LINKISH = "string|link|file"
_NUMBER = {
    "abs": Function("", lambda c, n: abs(n)),
    "ceil": Function("", lambda c, n: n.to_integral_value(ROUND_CEILING)),
    "floor": Function("", lambda c, n: n.to_integral_value(ROUND_FLOOR)),
    "round": Function("number?", _round),
    "sqrt": Function("", lambda c, n: n.sqrt()),
}

# `if`, `filter`, `map` and `reduce` are the compiler's, as they choose which arguments to evaluate.
GLOBALS = {
    "date": Function("string|date|link|file", lambda c, x: x if isinstance(x, Date) else as_date(x, c)),
    "duration": Function("string|duration|null", lambda c, x: read_duration(x) if isinstance(x, str) else x),
    "now": Function("", lambda c: Date(c.now, timed=True)),
    "today": Function("", lambda c: _day(c.now)),
    "number": Function("string|number|boolean|date|duration|null", _number),
    "list": Function("any", lambda c, x: x if isinstance(x, list) else [] if x is None else [x]),
    "min": _extreme(min),
    "max": _extreme(max),
    "sum": Function("number*", lambda c, *numbers: sum(numbers, Decimal(0))),
    "mean": _statistic(statistics.mean),
    "median": _statistic(statistics.median),
    "stddev": _statistic(statistics.pstdev),
    "pow": Function("number number", lambda c, base, power: operate("**", base, power, c)),
    "random": Function("", lambda c: Decimal(repr(random.random()))),
    "link": Function(f"{_LINKISH} any?", _link),
    "file": Function(_LINKISH, _file),
    "image": Function(_LINKISH, _image),
    "icon": Function("string", lambda c, name: Display("icon", name)),
    "html": Function("string", lambda c, text: Display("html", text)),
    "escapeHTML": Function("any", lambda c, x: html.escape(to_text(x))),
    # Early versions of Bases wrote these two.
    "not": Function("any", lambda c, x: not truthy(x)),
    "empty": Function("any", lambda c, x: is_empty(x)),
} | {name: Function(f"number {each.takes}", each.body) for name, each in _NUMBER.items()}

_ANY = {
    "isEmpty": Function("", lambda c, x: is_empty(x)),
    "isTruthy": Function("", lambda c, x: truthy(x)),
    "isType": Function(
        "string", lambda c, x, name: (x.kind if isinstance(x, Display) else kind(x)) == name.lower()
    ),
    "toString": Function("", lambda c, x: to_text(x)),
}
_CONTAINS = {
    "contains": Function("any", _has),
    "containsAll": Function("any*", lambda c, x, *parts: all(_has(c, x, part) for part in parts)),
    "containsAny": Function("any*", lambda c, x, *parts: any(_has(c, x, part) for part in parts)),
}
_FILE = {
    "asFile": Function("", _file),
    "asLink": Function("any?", _link),
    "hasLink": Function(_LINKISH, _links_to),
    "linksTo": Function(_LINKISH, _links_to),
    "hasProperty": Function("string", lambda c, x, name: name in _read(c, x, "properties")),
    "hasTag": Function("string*", _has_tag),
    "inFolder": Function("string", _in_folder),
}
_SEQUENCE = _CONTAINS | {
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
        for name in ("min", "max", "sum", "mean", "median", "stddev")
    },
    "object": {
        "keys": Function("", lambda c, mapping: list(mapping)),
        "values": Function("", lambda c, mapping: list(mapping.values())),
    },
    "regex": {"matches": Function("string|null", lambda c, r, text: any(r.find(text or "", c.step)))},
    "link": _FILE | _CONTAINS,
    "file": _FILE,
}
METHOD_NAMES = frozenset(_ANY).union(*_METHODS.values())
_BY_TYPE = {sort: _ANY | _METHODS.get(name, {}) for sort, name in KINDS.items()}


def call(name: str, values: list[Any], context: Context) -> Any:
    return GLOBALS[name].call(name, context, [], values)


def method_for(name: str, types: tuple[type, ...]) -> Callable[..., Any]:
    """What to call with the context, the method's own value and its arguments, when they have these types."""
    method = _BY_TYPE[types[0]].get(name)
    if method and method.takes_as_they_are(types[1:]):
        return method.body
    return lambda context, *values: _call_method(name, list(values), context)


def _call_method(name: str, values: list[Any], context: Context) -> Any:
    """The first value is the method's own."""
    owner = values[0]
    methods = _BY_TYPE[type(owner)]
    if name in methods:
        return methods[name].call(name, context, values[:1], values[1:])
    if owner is None:
        return None
    # In a note these are text, and may be meant as such.
    if isinstance(owner, Link | Date) and name in _METHODS["string"]:
        text = owner.target if isinstance(owner, Link) else str(owner)
        return _call_method(name, [text, *values[1:]], context)
    raise Fault(unknown(f"{kind(owner)} method", name, methods))
