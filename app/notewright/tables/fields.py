"""A field's type, and from what someone gives to what is stored under that type."""

import datetime
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from notewright.errors import BadInput
from notewright.expressions.dates import Date
from notewright.expressions.files import File, Link, Tag
from notewright.expressions.values import NUMBER, to_data, to_text
from notewright.folders import read_text
from notewright.tables.base import Field, Setting
from notewright.tables.notes import DATE, LINK
from notewright.tables.ordering import natural
from notewright.tables.result import Column, Failed
from notewright.tables.yaml_writing import Bare

# Text counts as a select while it has at most this many short values, each used twice on average.
MOST_CHOICES = 12
YES_NO = dict.fromkeys(("true", "yes", "checked", "on", "1"), True)
YES_NO |= dict.fromkeys(("false", "no", "unchecked", "off", "0"), False)

_OBSIDIAN = {"text": "text", "number": "number", "checkbox": "checkbox", "date": "date", "datetime": "date"}
_OBSIDIAN |= dict.fromkeys(("multitext", "tags", "aliases"), "list")
_BY_VALUE = {Decimal: "number", bool: "checkbox", Date: "date", Link: "relation", File: "relation"}
_FILE_LABELS = {"name": "Name", "ext": "Extension", "ctime": "Created", "mtime": "Modified"}

# A list's items, each as the cell has it and as the front matter does.
Held = Sequence[tuple[Any, Any]]


def obsidian_types(root: Path) -> dict[str, str]:
    """The types that Obsidian has been told, by the property's name in lower case."""
    found = {"tags": "list", "aliases": "list"}
    file = root / ".obsidian" / "types.json"
    # It is another program's file, and only a hint.
    with suppress(BadInput, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        types = json.loads(read_text(file))["types"] if file.is_file() else {}
        found |= {key.casefold(): _OBSIDIAN[kind] for key, kind in types.items() if kind in _OBSIDIAN}
    return found


def label_of(field: Field, setting: Setting) -> str:
    return setting.label or (
        _FILE_LABELS.get(field.key, field.key.title()) if field.group == "file" else field.key
    )


def column_of(name: str, field: Field, setting: Setting, hinted: str, values: list[Any]) -> Column:
    """`hinted` is the type that Obsidian has. Its text and lists may yet turn out to be relations."""
    sorts = set(map(type, values))
    lists = list in sorts
    if lists:
        values = [item for value in values for item in (value if type(value) is list else (value,))]
        sorts = set(map(type, values))
    sorts -= {type(None), Failed}
    if str in sorts and len(sorts) > 1:
        values = [value for value in values if value != ""]
        sorts = set(map(type, values)) - {type(None), Failed}
    if len(sorts) > 1:
        # One stray word does not make a column of numbers text.
        kinds = [type(value) for value in values if type(value) in sorts]
        commonest = max(sorts, key=lambda sort: (kinds.count(sort), sort.__name__))
        sorts = {commonest if kinds.count(commonest) * 2 > len(kinds) else str}
    found = _BY_VALUE.get(next(iter(sorts), str), "text")
    choices = setting.choices
    if setting.type:
        kind = setting.type
    elif found == "relation" and hinted in ("", "text", "list"):
        kind = found
    elif hinted not in ("", "text"):
        kind = hinted
    else:
        kind = "list" if lists else hinted or found
    if not choices and field.group in ("note", "ai") and kind in ("text", "select", "list"):
        texts = [value for value in values if type(value) in (str, Tag) and value]
        distinct = set(texts)
        few = 1 < len(distinct) <= min(MOST_CHOICES, len(texts) // 2) and max(map(len, distinct)) <= 30
        if kind == "text" and few and not setting.type:
            kind = "select"
        if kind != "text" and len(distinct) <= 200:
            choices = tuple(sorted(map(str, distinct), key=lambda text: (natural(text), text)))
    multiple = (lists or "list" in (kind, hinted)) if setting.multiple is None else setting.multiple
    source = "declared" if setting.type or hinted else "values" if sorts or lists else ""
    computed = field.group != "note"
    return Column(name, label_of(field, setting), kind, multiple, choices, setting.target, computed, source)


def stored(
    column: Column, value: Any, allowed: tuple[str, ...], link_to: Callable[[str], str], held: Held = ()
) -> Any:
    """The front matter's data for a value, given as text, as JSON data or as a cell holds it.

    `allowed` are the declared choices. `link_to` makes a link of a note's name or path. An item that
    is `held` already stays as it was written, since a cell has lost such things as an embed's "!".
    """
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, Failed):
        raise BadInput(f"A fault cannot be a value of {column.label}. Choose another.")
    if not column.source:
        return _as_it_is(value)
    items, left = [], list(held)
    for item in items_given(column, value):
        same = (n for n, (cell, _) in enumerate(left) if cell == item and isinstance(cell, type(item)))
        place = next(same, None)
        items.append(_one(column, item, allowed, link_to) if place is None else left.pop(place)[1])
    if column.multiple or (len(items) > 1 and column.type == "relation" and column.source == "values"):
        return items
    if len(items) > 1:
        raise BadInput(f"{column.label} holds one value, not {len(items)}. Give just one.")
    return items[0] if items else None


def held_in(cell: Any, data: Any) -> Held:
    cells, items = (each if isinstance(each, list) else [each] for each in (cell, data))
    return [(a, Bare(b) if isinstance(a, Date) else b) for a, b in zip(cells, items, strict=False)]


def items_given(column: Column, value: Any) -> list[Any]:
    """Text may list several."""
    if isinstance(value, str) and column.type == "relation":
        # A name may hold a comma, so only links in brackets are told apart.
        value = LINK.findall(value) if not LINK.sub("", value).strip(" ,;") else [value]
    elif isinstance(value, str) and column.multiple:
        value = [item.strip() for item in re.findall(r"(?:\[\[.*?\]\]|[^,\n])+", value)]
    return [
        each for each in (value if isinstance(value, list | tuple) else [value]) if each not in (None, "")
    ]


def _one(column: Column, value: Any, allowed: tuple[str, ...], link_to: Callable[[str], str]) -> Any:
    data = _as_it_is(value)
    if isinstance(data, dict | list):
        raise BadInput(f"{column.label} holds plain values, not lists or objects inside them.")
    text = data if isinstance(data, str) else json.dumps(data)
    word = text.strip()
    match column.type:
        case "number":
            return to_data(number_of(word, column.label))
        case "checkbox":
            if word.lower() not in YES_NO:
                raise BadInput(f"{column.label} is a checkbox, and “{word[:40]}” is neither yes nor no.")
            return YES_NO[word.lower()]
        case "date":
            with suppress(ValueError):
                if DATE.fullmatch(word) and datetime.datetime.fromisoformat(word):
                    return Bare(word.replace(" ", "T"))
            raise BadInput(f"{column.label} is a date, and “{word[:40]}” is not. Write it as 2026-03-02.")
        case "relation":
            return word if LINK.fullmatch(word) else link_to(value.path if isinstance(value, File) else word)
    if not allowed:
        return data if column.type == "list" else str(text)
    fitting = [choice for choice in allowed if choice.casefold() == word.casefold()]
    if not fitting:
        raise BadInput(
            f"“{word[:40]}” is not a choice for {column.label}. Choose from: {', '.join(allowed)}."
        )
    return word if word in fitting else fitting[0]


def number_of(word: str, label: str) -> Decimal:
    if (
        not NUMBER.fullmatch(word)
        or len(word.lower().partition("e")[2]) > 3
        or abs(Decimal(word).adjusted()) > 28
    ):
        raise BadInput(f"{label} is a number, and “{word[:40]}” is not. Write one such as 1200.5.")
    return Decimal(word)


def _as_it_is(value: Any) -> Any:
    if isinstance(value, Date | datetime.date):
        return Bare(str(value) if isinstance(value, Date) else value.isoformat())
    if isinstance(value, list | tuple):
        return [_as_it_is(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _as_it_is(item) for key, item in value.items()}
    if isinstance(value, float | Decimal):
        return to_data(number_of(str(value), "The value"))
    if isinstance(value, File):
        return str(value.link())
    return value if value is None or isinstance(value, bool | int) else str(to_text(value))
