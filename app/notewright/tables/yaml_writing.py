"""Writing YAML, and changing it in place: only the values that differ are touched."""

import json
import re
from decimal import Decimal
from typing import Any

from notewright.vault.text import BOM, end_of, newline_of
from notewright.vault.yaml_reading import Broken, compose, data_of, load, text_of

# What YAML 1.1 or 1.2 would read as something other than text.
_MISREAD = re.compile(
    r"(?i)y|n|yes|no|on|off|true|false|null|~|=|<<|[-+]?\.(?:inf|nan)|[-+]?0[xob][\da-f_]+"
    r"|[-+]?[\d._][\d._:,]*(?:e[-+]?\d+)?|\d{4}-\d\d?-\d\d?(?:[t ].*)?"
)
_UNSAFE = re.compile(r"""^(?:$|[-?:,\[\]{}#&*!|>'"%@` ]|\.\.\.)|: | #|[: ]$""")
_UNSEEN = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_DASH = re.compile(r"(?:\s|#[^\r\n]*+|[&!]\S*+)*+-")
_COLON = re.compile(r"\s*:?")
_ALIAS = re.compile(r"(?:\s*\*[^\s,\]}]+)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)?")
_OPENING_COMMENT = re.compile(r"(?:[ \t]*[|>][-+0-9]*)?([ \t]+#[^\r\n]*)")

# The text from the first place up to the second becomes this.
Splice = tuple[int, int, str]


class Bare(str):
    """Text that is written without quotes: a date."""

    __slots__ = ()


def same(one: Any, other: Any) -> bool:
    """Unlike ==, this tells true from 1."""
    return _spelt(one) == _spelt(other)


def _spelt(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def lines_of(data: dict[str, Any] | list[Any], indent: str = "") -> list[str]:
    lines = []
    if isinstance(data, dict):
        for key, value in data.items():
            # Front matter is told from prose by its first key, which a colon would cut short.
            head = indent + _inline(key, '"' if ":" in key else None) + ":"
            lines += [head, *lines_of(value, indent + "  ")] if _is_nested(value) else [head + _tail(value)]
        return lines
    for item in data:
        if _is_nested(item):
            first, *rest = lines_of(item, indent + "  ")
            lines += [f"{indent}- {first.lstrip(' ')}", *rest]
        else:
            lines.append(f"{indent}-{_tail(item)}")
    return lines


def rewrite(text: str, data: dict[str, Any]) -> str:
    """The text changed so that it holds `data`. Broken if it is no mapping, or the result would not."""
    body = text.removeprefix(BOM)
    newline = newline_of(body)
    ending = "" if end_of(body) or not body else newline
    body += ending
    root = compose(body)
    old = data_of(root, body)
    if old is None:
        after = body + "".join(line + newline for line in lines_of(data))
    elif isinstance(old, dict):
        after = _spliced(body, _Patch(body).mapping(root, old, data))
    else:
        raise Broken("it is not a list of keys and values")
    if ending and same(load(after.removesuffix(ending)), data):
        after = after.removesuffix(ending)
    elif not same(load(after) or {}, data):
        raise Broken("the change would alter other values too, as through an anchor")
    return BOM * text.startswith(BOM) + after


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _tail(value: Any) -> str:
    return "" if value is None else " " + _inline(value)


def _inline(value: Any, style: str | None = None, flow: bool = False) -> str:
    if isinstance(value, dict):
        pairs = (f"{_inline(key, flow=True)}: {_inline(item, flow=True)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_inline(item, flow=True) for item in value) + "]"
    if isinstance(value, float):
        # YAML 1.1 reads 1e-07 as text.
        return f"{Decimal(repr(value)):f}"
    if not isinstance(value, str):
        return json.dumps(value)
    printable = value.isprintable()
    if style not in ("'", '"'):
        risky = (
            _MISREAD.fullmatch(value) or _UNSAFE.search(value) or (flow and re.search(r"[,\[\]{}:?]", value))
        )
        if isinstance(value, Bare) or (printable and not risky):
            return value
        style = "'" if '"' in value else '"'
    if style == "'" and printable:
        return "'" + value.replace("'", "''") + "'"
    return _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _spliced(text: str, splices: list[Splice], start: int = 0, end: int | None = None) -> str:
    pieces = []
    for first, last, new in sorted(splices, key=lambda each: each[:2]):
        pieces += [text[start:first], new]
        start = last
    return "".join(pieces) + text[start:end]


class _Patch:
    """`after` is always the place just behind the colon or dash that a value follows."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = newline_of(text)

    def mapping(self, node: Any, old: dict[str, Any], new: dict[str, Any]) -> list[Splice]:
        flow, start = bool(node.flow_style), node.start_mark.index
        if flow and not (old and old.keys() <= new.keys()):
            return [(start, node.end_mark.index, _inline(new))]
        splices: list[Splice] = []
        indent, end, seen = " " * node.value[0][0].start_mark.column, start, set()
        for place, (key, value) in enumerate(node.value):
            name, after = text_of(key), self._past(_COLON, key.end_mark.index)
            end = self._end(value, after)
            if name not in new:
                first = self._line_start(key.start_mark.index)
                if self._text[first : key.start_mark.index].strip() and node.value[place + 1 :]:
                    # It shares its line with a list's dash, which the next key takes over.
                    splices.append((key.start_mark.index, node.value[place + 1][0].start_mark.index, ""))
                else:
                    splices.append((first, self._past(_REST_OF_LINE, end), ""))
            elif name not in seen:
                splices += self._value(value, after, old[name], new[name], indent, flow)
            seen.add(name)
        if added := {key: value for key, value in new.items() if key not in old}:
            at = end if flow else self._past(_REST_OF_LINE, end)
            splices.append((at, at, ", " + _inline(added)[1:-1] if flow else self._block(added, indent)))
        return splices

    def _value(self, node: Any, after: int, old: Any, new: Any, indent: str, flow: bool) -> list[Splice]:
        if same(old, new):
            return []
        start, end = node.start_mark.index, self._end(node, after)
        # An alias gives the node of its anchor, which stands further up.
        if start >= after and old and type(old) is type(new):
            if isinstance(old, dict) and new:
                return self.mapping(node, old, new)
            if isinstance(old, list) and node.flow_style:
                return self._flow_list(node, old, new)
            if isinstance(old, list) and new:
                return self._list(node, after, old, new)
        opening = _OPENING_COMMENT.match(self._text, after)
        comment = opening[1] if opening and opening.end() < end else ""
        if _is_nested(new) and not flow:
            below = self._past(_REST_OF_LINE, end)
            return [(after, end, comment), (below, below, self._block(new, indent + "  "))]
        if new is None and not flow:
            return [(after, end, comment)]
        gap = self._text[after:start] if start < end else ""
        style = node.style if node.id == "scalar" else None
        return [
            (after, end, (gap if gap and not gap.strip(" \t") else " ") + _inline(new, style, flow) + comment)
        ]

    def _flow_list(self, node: Any, old: list[Any], new: list[Any]) -> list[Splice]:
        spans = [(item.start_mark.index, item.end_mark.index) for item in node.value]
        written = [
            _inline(item, flow=True) if index is None else self._text[slice(*spans[index])]
            for item, index in zip(new, _kept(old, new), strict=True)
        ]
        start, end = node.start_mark.index, node.end_mark.index
        if not new or spans[0][0] < start:
            return [(start, end, _inline(new))]
        # The items change within their places, so what stands between them stays.
        splices = [(*span, text) for span, text in zip(spans, written, strict=False)]
        last = spans[min(len(old), len(new)) - 1][1]
        return [*splices, (last, spans[-1][1], "".join(", " + text for text in written[len(old) :]))]

    def _list(self, node: Any, after: int, old: list[Any], new: list[Any]) -> list[Splice]:
        """An item keeps its own lines, and the comments above it, wherever it moves."""
        dashes = self._dashes(node, after)
        first = self._line_start(dashes[0] - 1)
        indent = self._text[first : dashes[0] - 1]
        ends = [self._past(_REST_OF_LINE, self._end(*each)) for each in zip(node.value, dashes, strict=True)]
        starts = [first, *ends]
        kept = _kept(old, new)
        gone = set(range(len(old))) - set(kept)
        pieces = []
        for place, (item, index) in enumerate(zip(new, kept, strict=True)):
            if index is None and place in gone and _alike(old[place], item):
                index = place
                gone.remove(place)
            if index is None:
                pieces.append(self._block([item], indent))
                continue
            splices = self._value(node.value[index], dashes[index], old[index], item, indent, False)
            pieces.append(_spliced(self._text, splices, starts[index], ends[index]))
        pieces += [self._text[starts[index] : self._line_start(dashes[index] - 1)] for index in sorted(gone)]
        return [(first, ends[-1], "".join(pieces))]

    def _dashes(self, node: Any, after: int) -> list[int]:
        dashes = []
        for item in node.value:
            dashes.append(self._past(_DASH, after))
            after = self._end(item, dashes[-1])
        return dashes

    def _end(self, node: Any, after: int) -> int:
        """Where the value's last character ends. ruamel's own marks often reach to the next key."""
        if node.id == "scalar" and not node.value and not node.style:
            return after
        if node.start_mark.index < after:
            return self._past(_ALIAS, after)
        if node.id == "scalar" or node.flow_style:
            return after + len(self._text[after : node.end_mark.index].rstrip(" \t\r\n"))
        if node.id == "mapping":
            key, value = node.value[-1]
            return self._end(value, self._past(_COLON, key.end_mark.index))
        for item in node.value:
            after = self._end(item, self._past(_DASH, after))
        return after

    def _past(self, pattern: re.Pattern[str], at: int) -> int:
        found = pattern.match(self._text, at)
        return found.end() if found else at

    def _line_start(self, at: int) -> int:
        return max(self._text.rfind("\n", 0, at), self._text.rfind("\r", 0, at)) + 1

    def _block(self, data: Any, indent: str) -> str:
        return "".join(line + self._newline for line in lines_of(data, indent))


def _kept(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new item, which old one it is."""
    places: dict[str, list[int]] = {}
    for index in reversed(range(len(old))):
        places.setdefault(_spelt(old[index]), []).append(index)
    return [found.pop() if (found := places.get(_spelt(item))) else None for item in new]


def _alike(old: Any, new: Any) -> bool:
    """Whether one item can be changed into the other where it stands."""
    if isinstance(old, dict) and isinstance(new, dict):
        return bool(old.keys() & new.keys())
    return not _is_nested(old) and not _is_nested(new)
