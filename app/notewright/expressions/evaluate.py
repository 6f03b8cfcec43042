"""Check and evaluate expressions."""

import decimal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from typing import Any

from notewright.errors import BadInput
from notewright.expressions.dates import Duration
from notewright.expressions.functions import GLOBALS, METHOD_NAMES, call, call_method, field
from notewright.expressions.patterns import Regex
from notewright.expressions.syntax import Fault, Node, parse, unknown, unquote
from notewright.expressions.values import DIGITS, Context, from_data, kind, operate, to_data, truthy

_CONSTANTS = {"true": True, "false": False, "null": None}
_LOOPS = {"filter": "filter(test)", "map": "map(expression)", "reduce": "reduce(expression, start)"}


def check(source: str) -> None:
    """Raise BadInput for the faults that show without any data."""
    with _explained(source):
        _check(parse(source))


def evaluate(source: str, names: Mapping[str, Any], now: datetime) -> Any:
    """The expression's value as JSON data. Dates and durations come out as text."""
    with _explained(source), decimal.localcontext(decimal.Context(prec=DIGITS, Emin=-307, Emax=307)):
        tree = parse(source)
        _check(tree)
        evaluation = _Evaluation(names, Context(now))
        value = evaluation.value(tree, {})
        evaluation.context.weigh(value)
        return to_data(value)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        shown = source if len(source) <= 80 else source[:79] + "…"
        place = "" if fault.at is None else f" at character {fault.at + 1}"
        raise BadInput(f"In the expression “{shown}”{place}: {fault}") from None


@contextmanager
def _at(node: Node) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        fault.at = node.at if fault.at is None else fault.at
        raise
    except (ArithmeticError, ValueError):
        # Decimal and datetime report their range this way.
        raise Fault("The result is out of range, or is not a real number.", node.at) from None


def _check(node: Node) -> None:
    name, count = node.text, len(node.parts)
    with _at(node):
        if node.kind == "regex":
            Regex(name)
        elif node.kind == "call" and name == "if":
            if count not in (2, 3):
                raise Fault("Wrong number of arguments. Write if(test, then, otherwise?).")
        elif node.kind == "call":
            if name not in GLOBALS:
                raise Fault(unknown("function", name, [*GLOBALS, "if"]))
            GLOBALS[name].check_count(name, count)
        elif node.kind == "method" and name in _LOOPS:
            if count != (3 if name == "reduce" else 2):
                raise Fault(f"Wrong number of arguments. Write {_LOOPS[name]}.")
        elif node.kind == "method" and name not in METHOD_NAMES:
            raise Fault(unknown("method", name, [*METHOD_NAMES, *_LOOPS]))
    for part in node.parts:
        _check(part)


class _Evaluation:
    def __init__(self, names: Mapping[str, Any], context: Context) -> None:
        self.context = context
        self._names = names
        self._read: dict[str, Any] = dict(_CONSTANTS)
        self._regexes: dict[str, Regex] = {}

    def value(self, node: Node, local: dict[str, Any]) -> Any:
        with _at(node):
            self.context.step(3)
            return self._value(node, local)

    def _value(self, node: Node, local: dict[str, Any]) -> Any:
        text, parts = node.text, node.parts
        match node.kind:
            case "number":
                return +Decimal(text)
            case "string":
                return unquote(text)
            case "regex":
                if text not in self._regexes:
                    self._regexes[text] = Regex(text)
                return self._regexes[text]
            case "name":
                return local[text] if text in local else self._name(text, local)
            case "field":
                return field(self.value(parts[0], local), text)
            case "logic":
                left = self.value(parts[0], local)
                return left if truthy(left) == (text == "||") else self.value(parts[1], local)
            case "unary":
                return self._unary(text, self.value(parts[0], local))
            case "call" if text == "if":
                branch = 1 if truthy(self.value(parts[0], local)) else 2
                return self.value(parts[branch], local) if branch < len(parts) else None
            case "method" if text in _LOOPS:
                return self._loop(node, local)
            case "pair":
                return self.value(parts[0], local)
        values = [self.value(part, local) for part in parts]
        # Taking one item costs the same however large the list is.
        for value in values[1:] if node.kind == "index" else values:
            self.context.weigh(value)
        match node.kind:
            case "index":
                return field(values[0], values[1])
            case "binary":
                return operate(text, values[0], values[1], self.context)
            case "call":
                return call(text, values, self.context)
            case "method":
                result = call_method(values[0], text, values[1:], self.context)
                self.context.weigh(result)
                return result
            case "object":
                keys = [unquote(part.text) if part.text[0] in "\"'" else part.text for part in parts]
                return dict(zip(keys, values, strict=True))
        return values

    def _name(self, name: str, local: dict[str, Any]) -> Any:
        if name not in self._read:
            if name not in self._names:
                raise Fault(unknown("name", name, [*self._names, *local, *_CONSTANTS]))
            self._read[name] = from_data(self._names[name], self.context)
        return self._read[name]

    def _unary(self, sign: str, value: Any) -> Any:
        if sign == "!":
            return not truthy(value)
        if not isinstance(value, Decimal | Duration | None):
            raise Fault(f"Cannot put {sign} before a value of type {kind(value)}.")
        return operate("*", value, Decimal(sign + "1"), self.context)

    def _loop(self, node: Node, local: dict[str, Any]) -> Any:
        items = self.value(node.parts[0], local)
        if items is None:
            return None
        if not isinstance(items, list):
            raise Fault(f"{node.text}() needs a list, not a value of type {kind(items)}. Wrap it in list().")
        result = self.value(node.parts[2], local) if node.text == "reduce" else []
        for index, item in enumerate(items):
            inner = local | {"value": item, "index": Decimal(index)}
            if node.text == "reduce":
                result = self.value(node.parts[1], inner | {"acc": result})
            elif node.text == "map":
                result.append(self.value(node.parts[1], inner))
                self.context.weigh(result[-1])
            elif truthy(self.value(node.parts[1], inner)):
                result.append(item)
        return result
