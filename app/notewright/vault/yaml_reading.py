"""YAML 1.2 as JSON data. Dates stay text, and so do a bare [[link]] and a template's {{placeholder}}."""

import re
import warnings
from functools import lru_cache
from typing import Any

# Aliases can make a few lines stand for millions of values.
MAX_VALUES = 100_000
MAX_CHARACTERS = 200_000
MAX_DEPTH = 50
_TOO_DEEP = f"it is nested too deeply, over {MAX_DEPTH} levels"

_WORDS: dict[str, Any] = {"": None, "~": None}
_WORDS |= {
    spelt: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelt in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"([-+]?[0-9]{1,30})|(0x[0-9a-fA-F]{1,24}|0o[0-7]{1,24})"
    r"|[-+]?(?:[0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
)
_AS_TEXT = re.compile(r"\{\{[^{}].*|\[\[(?![\d\s.]*,[\d\s.,]*\]\]|[\"'])[^\[\]]+\]\]")
_ENTRY = re.compile(r"(\w(?:[\w ./()-]{0,200}[\w)])?):(?: +|$)")
_ITEM = re.compile(r"( *)-(?: +|$)")
_SIMPLE = r""""[^"\\]*"|'[^']*'|\w(?:[\w ./-]*\w)?"""
_FLOW = re.compile(rf"\[ *(?:(?:{_SIMPLE}) *(?:, *(?:{_SIMPLE}) *)*)?\]")
_HARD = object()
# Text copied from a web page has these in its indentation, or after a key or a dash.
_NO_BREAK = re.compile(r"^ *(?:- +)?(?:[\w.-]+:|-)?\xa0", re.MULTILINE)
_NO_BREAK_CAUSE = "it has a no-break space where YAML needs a plain one"


class Broken(Exception):
    """The text is not YAML. `line` counts from 1."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


class PastLimit(Broken):
    """It may be sound YAML, but there is too much of it."""


def load(text: str, most: int = MAX_CHARACTERS) -> Any:
    return data_of(compose(text, most), text)


def require_length(characters: int, most: int = MAX_CHARACTERS) -> None:
    if characters > most:
        raise PastLimit(f"it is over {most:,} characters long")


def compose(text: str, most: int = MAX_CHARACTERS) -> Any:
    """ruamel's tree of nodes, which know where they stand in the text. None if there is nothing."""
    from ruamel.yaml import YAML
    from ruamel.yaml.composer import MaxDepthExceededError
    from ruamel.yaml.error import YAMLError

    require_length(len(text), most)
    # The parser takes seconds to find this out.
    if re.search(r"(?:[\[{]\s*+){100}", text):
        raise PastLimit(_TOO_DEEP)
    reader = YAML(typ="safe", pure=True)
    # It counts the top as a level.
    reader.max_depth = MAX_DEPTH + 1
    try:
        with warnings.catch_warnings(action="ignore"):
            return reader.compose(text)
    except MaxDepthExceededError:
        raise PastLimit(_TOO_DEEP) from None
    except YAMLError as error:
        if found := _NO_BREAK.search(text):
            raise Broken(_NO_BREAK_CAUSE, text.count("\n", 0, found.start()) + 1) from None
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        cause = "it has a tab where YAML needs spaces" if "character '\\t'" in cause else cause
        line = min(mark.line + 1, len(text.splitlines())) if mark else 1
        raise Broken(cause.replace("'<stream end>'", "the end"), line) from None
    except (ValueError, OverflowError, AssertionError):
        raise Broken("it has a bad escape or directive") from None


def data_of(root: Any, text: str, *, most: int = MAX_VALUES, typed: bool = True) -> Any:
    """Unless `typed`, a number, a truth or a null stays as it was written."""
    left = most

    def visit(node: Any, depth: int) -> Any:
        nonlocal left
        left -= 1 + (len(node.value) // 100 if node.id == "scalar" else 0)
        if depth > MAX_DEPTH:
            raise PastLimit(_TOO_DEEP, node.start_mark.line + 1)
        if left < 0:
            cause = f"it is too large, over {most:,} values with its aliases written out"
            raise PastLimit(cause, node.start_mark.line + 1)
        if node.id == "scalar":
            _require_plain_spaces(node, text)
            value = text_of(node)
            is_text = not typed or node.style or text.startswith("!!str", node.start_mark.index)
            return value if is_text else _plain(value)
        if node.flow_style and _AS_TEXT.fullmatch(
            source := text[node.start_mark.index : node.end_mark.index]
        ):
            return source
        if node.id == "sequence":
            return [visit(item, depth + 1) for item in node.value]
        found: dict[str, Any] = {}
        for key, item in node.value:
            if key.id != "scalar":
                raise Broken("a key is not plain text", key.start_mark.line + 1)
            _require_plain_spaces(key, text)
            found.setdefault(text_of(key), visit(item, depth + 1))
        return found

    return None if root is None else visit(root, 0)


def text_of(scalar: Any) -> str:
    """Two escapes may be the halves of one character."""
    return str(scalar.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _require_plain_spaces(scalar: Any, text: str) -> None:
    """With such a space, a key and its value would be read as one piece of text."""
    if not scalar.style and "\xa0" in scalar.value:
        start = scalar.start_mark.index
        found = _NO_BREAK.search(text, start - scalar.start_mark.column, scalar.end_mark.index)
        if found and found.end() > start:
            raise Broken(_NO_BREAK_CAUSE, text.count("\n", 0, found.start()) + 1)


def load_simple(lines: list[str]) -> dict[str, Any] | None:
    """Keys with one-line values or lists of them, a hundred times as fast as ruamel. None for all else."""
    found: dict[str, Any] = {}
    # The key that may yet get a list, and the indentation of its items.
    waiting, indent = "", -1
    for line in lines:
        key, depth, value = _line(line)
        if value is _HARD:
            return None
        if key:
            if key in found:
                return None
            found[key] = value
            waiting, indent = key if depth else "", -1
        elif depth >= 0:
            if not waiting or indent not in (-1, depth):
                return None
            if indent < 0:
                found[waiting], indent = [], depth
            found[waiting].append(value)
    return found


@lru_cache(maxsize=2048)
def _line(line: str) -> tuple[str, int, Any]:
    """(key, whether its value is left out, value), ("", indentation, item), or ("", -1, None) if blank."""
    if line.isprintable():
        if entry := _ENTRY.match(line):
            rest = line[entry.end() :].rstrip(" ")
            return entry[1], not rest, _inline(rest)
        if item := _ITEM.match(line):
            return "", len(item[1]), _inline(line[item.end() :].rstrip(" "))
        if line.lstrip(" ")[:1] in ("", "#"):
            return "", -1, None
    return "", -1, _HARD


def _inline(text: str) -> Any:
    first = text[:1]
    if first.isalnum() or first in ("", "+", ".", "/", "(", "$") or (first == "-" and text[1:2].isdigit()):
        text = text.partition(" #")[0].rstrip(" ")
        return _HARD if ": " in text or text[-1:] == ":" else _plain(text)
    if first in "\"'":
        inner = text[1:-1]
        whole = len(text) > 1 and text[-1] == first and first not in inner
        return inner if whole and (first == "'" or "\\" not in inner) else _HARD
    if _AS_TEXT.fullmatch(text):
        return text.partition(" #")[0].rstrip(" ") if first == "{" else text
    if _FLOW.fullmatch(text):
        return [_inline(item) for item in re.findall(_SIMPLE, text)]
    return _HARD


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text) if text[0] in "0123456789+-." else None
    if not number:
        return text
    if number.lastindex:
        return int(text, 10 if number[1] else 0)
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
