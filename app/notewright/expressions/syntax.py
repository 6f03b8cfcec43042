"""The grammar: JavaScript-like, as in Obsidian Bases, with `**` added."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lark import Lark

MAX_LENGTH = 4000
MAX_DEPTH = 120

GRAMMAR = r"""
?start: either
?either: both | either OR both -> logic
?both: equality | both AND equality -> logic
?equality: order | equality EQUALITY order -> binary
?order: sum | order ORDER sum -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: signed | product (TIMES | DIVIDE | MODULO) signed -> binary
?signed: power | (NOT | PLUS | MINUS) signed -> unary
?power: chain | chain POWER signed -> binary
?chain: atom
    | chain "." NAME -> field
    | chain "." NAME "(" _values? ")" -> method
    | chain OPEN either "]" -> index
?atom: NUMBER -> number
    | STRING -> string
    | REGEX -> regex
    | NAME -> name
    | NAME "(" _values? ")" -> call
    | OPEN _values? "]" -> list
    | BRACE (pair ("," pair)*)? "}" -> object
    | "(" either ")"
_values: either ("," either)*
pair: (NAME | STRING) ":" either

OR: "||"
AND: "&&"
EQUALITY: /[=!]==?/
ORDER: /[<>]=?/
PLUS: "+"
MINUS: "-"
POWER: "**"
TIMES: "*"
DIVIDE: "/"
MODULO: "%"
NOT: "!"
OPEN: "["
BRACE: "{"
NAME: /[^\W\d]\w*/
NUMBER: /([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?/
STRING: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/s
REGEX: /\/(\\.|\[(\\.|[^\]\\\n])*\]|[^\/\\\[\n])+\/[a-z]*/
%ignore /\s+/
"""


class Fault(Exception):
    """What is wrong with an expression, and at which character, where that is known."""

    def __init__(self, message: str, at: int | None = None) -> None:
        super().__init__(message)
        self.at = at


@dataclass(frozen=True)
class Node:
    kind: str
    # The name, operator or literal as it was written, and where.
    text: str
    at: int
    parts: tuple["Node", ...]


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(name, sorted(known), n=1)
    return f"There is no {what} “{name}”." + (f" Did you mean “{nearest[0]}”?" if nearest else "")


def unquote(literal: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)

    text = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescape, literal[1:-1], flags=re.DOTALL)
    # Two escapes may be the halves of one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@functools.lru_cache(maxsize=256)
def parse(source: str) -> Node:
    from lark import UnexpectedInput, UnexpectedToken

    if not source.strip():
        raise Fault("It is empty.")
    if len(source) > MAX_LENGTH:
        raise Fault(f"It is longer than {MAX_LENGTH} characters. Split it up.")
    try:
        return _node(_parser().parse(source), 0)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise Fault("It ends too soon. Is a bracket or a value missing?", len(source)) from None
        at = error.pos_in_stream or 0
        found = source[at:].split()[0][:20]
        hint = " Compare with ==." if found[0] == "=" else " Is a quote missing?" if found[0] in "\"'" else ""
        raise Fault(f"“{found}” was not expected.{hint}", at) from None


@functools.cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(GRAMMAR, parser="lalr")


def _node(tree: Any, depth: int) -> Node:
    # Every rule keeps exactly one token, and tokens are strings.
    token: Any = next(child for child in tree.children if isinstance(child, str))
    if depth > MAX_DEPTH:
        raise Fault(f"It is more than {MAX_DEPTH} operations deep. Split it up.", token.start_pos)
    parts = tuple(_node(child, depth + 1) for child in tree.children if child is not token)
    return Node(str(tree.data), str(token), token.start_pos, parts)
