"""From an expression to nested closures, so that a table's rows do not each walk its tree."""

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from notewright.expressions.dates import Duration
from notewright.expressions.fields import field
from notewright.expressions.files import FILE_FIELDS, File, Link
from notewright.expressions.functions import GLOBALS, METHOD_NAMES, call, method_for
from notewright.expressions.patterns import Regex
from notewright.expressions.syntax import Fault, Node, parse, unknown, unquote
from notewright.expressions.values import LIGHT, ORDER, Context, decimals, kind, operate, to_text, truthy

Code = Callable[[Context], Any]

CONSTANTS = {"true": True, "false": False, "null": None}
_LOOPS = {"filter": "filter(test)", "map": "map(expression)", "reduce": "reduce(expression, start)"}
_GROUPS = {"note": "note", "properties": "note", "formula": "formula", "ai": "ai"}
_QUICK = ORDER | {"+": operator.add, "-": operator.sub, "*": operator.mul}
# Decimal and datetime report their range with the last two.
_FAULTS = (Fault, ArithmeticError, ValueError)


@dataclass(frozen=True)
class Compiled:
    run: Code
    # How many operations it holds.
    size: int


@functools.lru_cache(maxsize=512)
def compiled(source: str, *, row: bool = False) -> Compiled:
    """Raises the faults that show without any data. With `row`, names are those of a table's row."""
    tree = parse(source)
    with decimals():
        return Compiled(_Compiler(row, frozenset()).code(tree), _size(tree))


def _size(node: Node) -> int:
    return 1 + sum(map(_size, node.parts))


def _placed(error: Exception, at: int) -> Fault:
    if not isinstance(error, Fault):
        return Fault("The result is out of range, or is not a real number.", at)
    error.at = at if error.at is None else error.at
    return error


def _constant(value: Any) -> Code:
    return lambda c: value


class _Compiler:
    def __init__(self, row: bool, local: frozenset[str]) -> None:
        self._row = row
        # The names that the loops around this place give.
        self._local = local

    def code(self, node: Node) -> Code:
        try:
            return self._code(node)
        except _FAULTS as error:
            raise _placed(error, node.at) from None

    def _code(self, node: Node) -> Code:
        match node.kind:
            case "number":
                return _constant(+Decimal(node.text))
            case "string":
                return _constant(unquote(node.text))
            case "regex":
                return _constant(Regex(node.text))
            case "name":
                return self._name(node)
            case "field" | "index":
                return self._field(node)
            case "logic":
                left, right = map(self.code, node.parts)
                settles = node.text == "||"
                return lambda c: value if truthy(value := left(c)) == settles else right(c)
            case "unary":
                return self._unary(node)
            case "binary":
                return self._binary(node)
            case "call":
                return self._if(node) if node.text == "if" else self._call(node)
            case "method":
                return self._loop(node) if node.text in _LOOPS else self._method(node)
            case "object":
                keys = [unquote(pair.text) if pair.text[0] in "\"'" else pair.text for pair in node.parts]
                values = tuple(pair.parts[0] for pair in node.parts)
                return self._applied(node, values, lambda found, c: dict(zip(keys, found, strict=True)))
        return self._applied(node, node.parts, lambda found, c: found)

    def _applied(
        self, node: Node, parts: tuple[Node, ...], body: Callable[[list[Any], Context], Any]
    ) -> Code:
        """`body` of the parts' values. They are paid for first, and so is the result."""
        codes, at = [self.code(part) for part in parts], node.at

        def run(c: Context) -> Any:
            try:
                values = [code(c) for code in codes]
                for value in values:
                    c.weigh(value)
                result = body(values, c)
                c.weigh(result)
            except _FAULTS as error:
                raise _placed(error, at) from None
            return result

        return run

    def _name(self, node: Node) -> Code:
        name, at, local = node.text, node.at, self._local
        if name in local:
            if name == "index":
                return lambda c: Decimal(c.loop[1])
            place = 0 if name == "value" else 2
            return lambda c: c.loop[place]
        if name in CONSTANTS:
            return _constant(CONSTANTS[name])
        if self._row:
            if name == "this":
                return lambda c: c.this
            if name == "file":
                return lambda c: File(c.path)
            group, key = ("file", "properties") if name == "note" else ("note", name)
            return lambda c: c.files.read(c.path, group, key)

        def run(c: Context) -> Any:
            try:
                if name not in c.names:
                    raise Fault(unknown("name", name, [*c.names, *local, *CONSTANTS]))
                return c.named(name)
            except _FAULTS as error:
                raise _placed(error, at) from None

        return run

    def _field(self, node: Node) -> Code:
        owner, name, at = node.parts[0], node.text if node.kind == "field" else "", node.at
        key = _constant(name) if node.kind == "field" else self.code(node.parts[1])
        if self._is_group(owner):
            group = owner.text
            if node.kind == "field" and group == "file" and name not in FILE_FIELDS:
                raise Fault(unknown("file field", name, FILE_FIELDS))
            if node.kind == "field":
                return lambda c: c.files.read(c.path, group, name)
            return lambda c: c.files.read(c.path, group, to_text(key(c)))
        # `x.formula.y` reads that one value of x, and not all of its formulas.
        is_through = owner.kind == "field" and owner.text in _GROUPS
        # In `formula.note.length`, "note" is a formula's name.
        is_own = is_through and self._is_group(owner.parts[0]) and owner.parts[0].text != "file"
        through = owner.text if is_through and not is_own else ""
        first = self.code(owner.parts[0] if through else owner)

        def run(c: Context) -> Any:
            try:
                # Taking one item costs the same however large the list is.
                value, wanted = first(c), name or key(c)
                if not name:
                    c.weigh(wanted)
                if through:
                    if type(value) is File or type(value) is Link:
                        return value.path and c.files.read(
                            value.path, _GROUPS[through], name or to_text(wanted)
                        )
                    value = field(value, through, c)
                return field(value, wanted, c)
            except _FAULTS as error:
                raise _placed(error, at) from None

        return run

    def _is_group(self, node: Node) -> bool:
        return self._row and node.kind == "name" and node.text in ("note", "formula", "ai", "file")

    def _unary(self, node: Node) -> Code:
        sign = node.text
        if sign == "!":
            inner = self.code(node.parts[0])
            return lambda c: not truthy(inner(c))

        def signed(values: list[Any], c: Context) -> Any:
            if not isinstance(values[0], Decimal | Duration | None):
                raise Fault(f"Cannot put {sign} before a value of type {kind(values[0])}.")
            return operate("*", values[0], Decimal(sign + "1"), c)

        return self._applied(node, node.parts, signed)

    def _binary(self, node: Node) -> Code:
        first, second = map(self.code, node.parts)
        sign, at, quick = node.text, node.at, _QUICK.get(node.text)

        def run(c: Context) -> Any:
            try:
                left, right = first(c), second(c)
                if quick and type(left) is Decimal and type(right) is Decimal:
                    return quick(left, right)
                c.weigh(left)
                c.weigh(right)
                return operate(sign, left, right, c)
            except _FAULTS as error:
                raise _placed(error, at) from None

        return run

    def _if(self, node: Node) -> Code:
        if len(node.parts) not in (2, 3):
            raise Fault("Wrong number of arguments. Write if(test, then, otherwise?).")
        test, then, otherwise, *_ = [*map(self.code, node.parts), _constant(None)]
        return lambda c: then(c) if truthy(test(c)) else otherwise(c)

    def _call(self, node: Node) -> Code:
        name = node.text
        if name not in GLOBALS:
            raise Fault(unknown("function", name, [*GLOBALS, "if"]))
        GLOBALS[name].check_count(name, len(node.parts))
        return self._applied(node, node.parts, functools.partial(call, name))

    def _method(self, node: Node) -> Code:
        name = node.text
        if name not in METHOD_NAMES:
            raise Fault(unknown("method", name, [*METHOD_NAMES, *_LOOPS]))
        codes, at = [self.code(part) for part in node.parts], node.at
        # A table's rows mostly bring the same types, which are then checked once.
        by_types: dict[tuple[type, ...], Callable[..., Any]] = {}

        def run(c: Context) -> Any:
            try:
                values = [code(c) for code in codes]
                types = tuple(map(type, values))
                for value in values:
                    if type(value) not in LIGHT:
                        c.weigh(value)
                body = by_types.get(types) or by_types.setdefault(types, method_for(name, types))
                result = body(c, *values)
                if type(result) not in LIGHT:
                    c.weigh(result)
            except _FAULTS as error:
                raise _placed(error, at) from None
            return result

        return run

    def _loop(self, node: Node) -> Code:
        name, at = node.text, node.at
        reduces = name == "reduce"
        if len(node.parts) != 2 + reduces:
            raise Fault(f"Wrong number of arguments. Write {_LOOPS[name]}.")
        source = self.code(node.parts[0])
        local = self._local | {"value", "index", *(["acc"] if reduces else [])}
        body, cost = _Compiler(self._row, local).code(node.parts[1]), 3 * _size(node.parts[1])
        start = self.code(node.parts[2]) if reduces else None

        def each(items: list[Any], c: Context) -> Any:
            outer, result = c.loop, start(c) if start else []
            for index, item in enumerate(items):
                c.step(cost)
                c.loop = item, index, result if reduces else outer[2]
                value = body(c)
                if reduces:
                    result = value
                elif name == "map":
                    c.weigh(value)
                    result.append(value)
                elif truthy(value):
                    result.append(item)
            c.loop = outer
            return result

        def run(c: Context) -> Any:
            try:
                items = source(c)
                if items is not None and not isinstance(items, list):
                    raise Fault(
                        f"{name}() needs a list, not a value of type {kind(items)}. Wrap it in list()."
                    )
                return None if items is None else each(items, c)
            except _FAULTS as error:
                raise _placed(error, at) from None

        return run
