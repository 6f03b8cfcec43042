"""Filters as {field, operator, value}, for controls and agents, and their way to expressions and back."""

import datetime
import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from notewright.errors import BadInput, unknown
from notewright.expressions.compiler import CONSTANTS
from notewright.expressions.dates import Date
from notewright.expressions.files import Link, split_link
from notewright.expressions.syntax import Fault, Node, parse, unquote
from notewright.expressions.values import to_data
from notewright.tables.base import Field, field_of
from notewright.tables.notes import LINK

_SIGNS = {"is": "==", "is not": "!=", ">": ">", ">=": ">=", "<": "<", "<=": "<="}
# A method's operator, and its opposite.
_METHODS = {
    "contains": ("contains", "does not contain"),
    "startsWith": ("starts with", "does not start with"),
    "endsWith": ("ends with", "does not end with"),
    "isEmpty": ("is empty", "is not empty"),
    "hasTag": ("has tag", "does not have tag"),
    "inFolder": ("in folder", "not in folder"),
    "hasLink": ("links to", "does not link to"),
}
_OF_FILE = ("hasTag", "inFolder", "hasLink")
OPPOSITES = {no: yes for yes, no in _METHODS.values()} | {"is not": "is"}
OPERATORS = (*_SIGNS, *(each for pair in _METHODS.values() for each in pair))
_NAME = re.compile(r"[^\W\d]\w*")
_TAKEN = frozenset({"note", "file", "formula", "ai", "this", *CONSTANTS})


class Changing(NamedTuple):
    """A value that depends on where and when the table is opened: `this`, `today()` or `now()`."""

    source: str


class Condition(NamedTuple):
    # "file" for tags, folders and links.
    field: str
    operator: str
    # Text, a number, a bool, a date, a "[[link]]" or Changing.
    value: Any = None


def reference(name: str) -> str:
    """How an expression names the field."""
    group, key = field_of(name)
    if not _NAME.fullmatch(key):
        return f"{group}[{literal(key)}]"
    return key if group == "note" and key not in _TAKEN else f"{group}.{key}"


def literal(value: Any) -> str:
    if isinstance(value, Changing):
        return value.source
    if isinstance(value, Date | datetime.date):
        return f'date("{value}")'
    if isinstance(value, Decimal | float):
        return f"{Decimal(str(value)):f}"
    if isinstance(value, str):
        # The language knows no \b or \f.
        escaped = re.sub(r'["\\]', r"\\\g<0>", value)
        return '"' + re.sub(r"[\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", escaped) + '"'
    if value is None or isinstance(value, int):
        return json.dumps(value)
    raise BadInput("A condition takes one value: text, a number, a date, a link, true or false.")


def expression_of(condition: Condition) -> str:
    name, operator, value = condition
    if operator not in OPERATORS:
        raise BadInput(unknown("operator", operator, OPERATORS))
    is_link = isinstance(value, Link) or (isinstance(value, str) and bool(LINK.fullmatch(value)))
    written = f"link({literal(split_link(str(value))[0])})" if is_link else literal(value)
    if operator in _SIGNS:
        return f"{reference(name)} {_SIGNS[operator]} {written}"
    method = next(method for method, pair in _METHODS.items() if operator in pair)
    owner = "file" if method in _OF_FILE else reference(name)
    if method == "contains" and (is_link or value == Changing("this")):
        owner = f"list({owner})"
    return f"{'!' * (operator in OPPOSITES)}{owner}.{method}({'' if method == 'isEmpty' else written})"


def condition_of(source: Any) -> Condition | None:
    """None if the filter says more than one condition can."""
    with suppress(Fault):
        return _condition(parse(source)) if isinstance(source, str) else None
    return None


def split_filters(filters: Any) -> tuple[str, list[Any]]:
    """ "and", "or" or "not", and the parts that it joins, as they are written."""
    if isinstance(filters, dict) and len(filters) == 1 and filters.keys() <= {"and", "or", "not"}:
        [(word, parts)] = filters.items()
    else:
        word, parts = "and", filters
    return word, parts if isinstance(parts, list) else [parts] if parts else []


def conditions_of(filters: Any) -> tuple[str, list[Any]]:
    """As `split_filters`, with a Condition for each part that is one. The others stay as they are."""
    word, parts = split_filters(filters)
    return word, [condition_of(part) or part for part in parts]


def required(filters: Any) -> list[Condition]:
    """The conditions that a new row should meet. Of alternatives, the first that has any."""
    if isinstance(filters, str):
        with suppress(Fault):
            return _required(parse(filters))
    if not isinstance(filters, dict | list):
        return []
    if isinstance(filters, dict) and len(filters) > 1:
        return required([{key: each} for key, each in filters.items()])
    word, parts = split_filters(filters)
    found = [required(part) for part in parts if part is not filters and word != "not"]
    return next(filter(None, found), []) if word == "or" else [each for part in found for each in part]


def _required(node: Node) -> list[Condition]:
    if node.kind == "logic":
        left, right = map(_required, node.parts)
        return left + right if node.text == "&&" else left or right
    if node.kind == "method" and node.text in ("containsAny", "containsAll", "hasTag") and node.parts[1:]:
        owner, *values = node.parts
        values = [item for each in values for item in (each.parts if each.kind == "list" else [each])]
        method = node.text if node.text == "hasTag" else "contains"
        wanted = values if node.text == "containsAll" else values[:1]
        return list(filter(None, (_condition(Node("method", method, 0, (owner, each))) for each in wanted)))
    if field := _field(node):
        return [Condition(field.id, "is", True)]
    condition = _condition(node)
    return [condition] if condition and condition.operator not in OPPOSITES else []


def _condition(node: Node) -> Condition | None:
    negated = (node.kind, node.text) in (("unary", "!"), ("call", "not")) and len(node.parts) == 1
    node = node.parts[0] if negated else node
    parts = node.parts
    with suppress(ValueError):
        if node.kind == "binary" and not negated and (field := _field(parts[0])):
            operators = [word for word, sign in _SIGNS.items() if sign == node.text[:2]]
            return Condition(field.id, operators[0], _value(parts[1])) if operators else None
        method = {"method": node.text, "call": "isEmpty" * (node.text == "empty")}.get(node.kind, "")
        if method not in _METHODS or len(parts) != (1 if method == "isEmpty" else 2):
            return None
        owner, value = parts[0], _value(parts[1]) if parts[1:] else None
        if method in _OF_FILE:
            is_file = (owner.kind, owner.text) == ("name", "file")
            return Condition("file", _METHODS[method][negated], value) if is_file else None
        if method == "contains" and (owner.kind, owner.text, len(owner.parts)) == ("call", "list", 1):
            owner = owner.parts[0]
        if field := _field(owner):
            return Condition(field.id, _METHODS[method][negated], value)
    return None


def _field(node: Node) -> Field | None:
    if node.kind == "name":
        return None if node.text in _TAKEN else Field("note", node.text)
    if node.kind not in ("field", "index"):
        return None
    owner = node.parts[0]
    if owner.kind != "name" or owner.text not in ("note", "file", "formula", "ai"):
        return None
    if node.kind == "field":
        return Field(owner.text, node.text)
    return Field(owner.text, unquote(node.parts[1].text)) if node.parts[1].kind == "string" else None


def _value(node: Node) -> Any:
    """ValueError unless it is a plain value."""
    match node.kind, node.text, node.parts:
        case "string", text, _:
            return unquote(text)
        case "number", text, _ if len(text) < 30 and "e" not in text.lower():
            return to_data(Decimal(text))
        case "unary", "-", (Node(kind="number") as number,):
            return -_value(number)
        case "name", "true" | "false" | "null" as word, _:
            return CONSTANTS[word]
        case ("name", "this", _) | ("field", "file", (Node(kind="name", text="this"),)):
            return Changing("this")
        case "call", "today" | "now" as word, ():
            return Changing(f"{word}()")
        case "call", "link", (Node(kind="string", text=text),):
            return f"[[{split_link(unquote(text))[0]}]]"
        case "call", "date", (Node(kind="string", text=text),):
            moment = datetime.datetime.fromisoformat(unquote(text))
            return moment if len(unquote(text)) > 10 else moment.date()
    raise ValueError(node.text)
