"""From a spreadsheet to a folder of notes and a base. What could be read two ways is asked about."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from notewright.errors import BadInput, Question, unknown
from notewright.expressions.values import to_data
from notewright.strings import storable
from notewright.tables.base import TYPES, Field
from notewright.tables.design import new_design
from notewright.tables.edits import Edit, Names
from notewright.tables.front import note_with
from notewright.tables.grids import Grid, read_grid
from notewright.tables.notes import LINK
from notewright.tables.result import Column
from notewright.tables.spellings import MARKS, ORDERS, read_day, read_number, read_serial
from notewright.tables.yaml_writing import Bare
from notewright.vault.files import title_of

_NOTHING = frozenset({"n/a", "#n/a", "na", "null", "nan", "none", "-", "–", "—", "--", "\\n"})
_NOTHING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!"}
_OF_DATES = re.compile(r"(?i)\b(?:date|day|datum)\b")
_TRUE, _FALSE = ("true", "wahr", "vrai", "yes"), ("false", "falsch", "faux", "no")
_TOTAL = re.compile(r"(?i)(?:grand |sub)?totals?:?|sum:?|summe:?|gesamt:?")


@dataclass(frozen=True)
class Options:
    """The answers to what `plan` may ask. A Question's `argument` names the one that it wants."""

    sheet: str = ""
    # The row of the column names, from 1. 0 says that there is none.
    header: int | str | None = None
    # "dmy", "mdy" or "ymd".
    date_order: str = ""
    # "." or ",".
    decimal: str = ""
    # The column that names the notes.
    title: str = ""
    # Field types by column, in place of those that the values suggest.
    types: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    base: str
    columns: list[Column]
    # Each note's properties, by its path.
    rows: dict[str, dict[str, Any]]
    # What was left out or assumed. Show them before applying.
    remarks: list[str]
    edits: list[Edit]
    # Whether the notes' names are a column of the file, rather than made from one.
    named: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "base": self.base,
            "fields": [{"id": each.id, "label": each.label, "type": each.type} for each in self.columns],
            "rows": [{"path": path, "cells": cells} for path, cells in self.rows.items()],
            "remarks": self.remarks,
        }


@dataclass
class _Column:
    name: str
    # By row.
    texts: dict[int, str]
    type: str = "text"
    unit: str = ""
    values: dict[int, Any] = field(default_factory=dict)

    @property
    def meant(self) -> dict[int, str]:
        """Without the words for "nothing"."""
        return {row: text for row, text in self.texts.items() if text.lower() not in _NOTHING}


def plan(file: Path, folder: str, options: Options) -> Plan:
    for what, given, known in (
        ("date order", options.date_order, ORDERS),
        ("decimal mark", options.decimal, MARKS),
    ):
        if given and given not in known:
            raise BadInput(unknown(what, given, known))
    grid = read_grid(file, options.sheet)
    columns, numbers = _columns(grid, options, file.name)
    names = [column.name for column in columns]
    for name, kind in [*options.types.items(), *([(options.title, "text")] if options.title else [])]:
        if name not in names or kind not in TYPES:
            raise BadInput(
                unknown("column", name, names) if kind in TYPES else unknown("field type", kind, TYPES)
            )
    _read_values(columns, grid, options, file.name)
    title = _title_column(columns, options.title)
    free = Names([])
    paths = {row: free.free(folder, storable(str(title.values.get(row, "")))) for row in numbers}
    # A title that the file's name holds exactly is not stored twice.
    is_name = title.type == "text" and all(title_of(paths[row]) == title.values.get(row) for row in numbers)
    kept = [column for column in columns if not (is_name and column is title)]
    design = new_design(f"{folder}.base", folder)
    taken = {name.casefold() for name in names}
    heading = next((each for each in ("Name", "File name") if each.casefold() not in taken), "Note's file")
    shown = [Column("file.name", title.name if is_name else heading, "text", computed=True)]
    if is_name or heading != "Name":
        design.set_label("file.name", shown[0].label)
    for column in kept:
        name, label = Field("note", column.name).id, f"{column.name} ({column.unit})" if column.unit else ""
        multiple = any(isinstance(value, list) for value in column.values.values())
        design.add_field(column.name, column.type, multiple=(multiple and column.type == "relation") or None)
        design.set_label(name, label)
        shown.append(Column(name, label or column.name, column.type, multiple, source="declared"))
    design.set_order([column.id for column in shown])
    rows = {
        paths[row]: {each.name: each.values[row] for each in kept if row in each.values} for row in numbers
    }
    edits = [Edit(path, None, note_with(cells), f"Create the note {path}") for path, cells in rows.items()]
    # Last, so that an import that died half way never looks like a whole table.
    edits.append(Edit(f"{folder}.base", None, design.text(), f"Create the table {folder}.base"))
    return Plan(f"{folder}.base", shown, rows, grid.remarks, edits, is_name)


def _is_figure(text: str) -> bool:
    """Whether it is a number or a date. A year may well name a column."""
    if re.fullmatch(r"(?:19|20)\d\d", text):
        return False
    return any(read_number(text, mark) for mark in MARKS) or any(read_day(text, order) for order in ORDERS)


def _header_row(grid: Grid, name: str) -> int:
    top = list(grid.rows)[:40]
    width = max(len(grid.rows[number]) for number in top)
    for number in top[:-1]:
        cells = grid.rows[number]
        texts = list(cells.values())
        is_label = texts[0].startswith("# ") or (texts[0].endswith(":") and not texts[-1].endswith(":"))
        # A header may leave a column or two unnamed.
        is_short = len(cells) * 2 <= width and (width > 2 or min(cells) == min(grid.rows[top[-1]]))
        stands_apart = len(cells) < width and (number + 1 not in grid.rows or any(map(_is_figure, texts)))
        is_widest = grid.lengths and len(cells) > 1 and grid.lengths[number] == len(cells)
        if not is_label and is_widest and grid.lengths[number] == grid.lengths[top[-1]]:
            break
        if not (is_label or is_short or stands_apart):
            break
    else:
        number = top[-1] if len(grid.rows[top[-1]]) == width else top[0]
    if figures := [text for text in grid.rows[number].values() if _is_figure(text)]:
        raise Question(
            f"Row {number} of {name} holds “{figures[0]}”, which is odd for a column's name. "
            "Which row has the names? Say 0 if none has.",
            ("0", str(number)),
            "header",
        )
    return number


def _holds_units(rows: list[dict[int, str]]) -> bool:
    """Whether the first row has nothing but a short word, such as "kg", above columns of figures."""
    return len(rows) > 2 and all(
        len(text) < 12 and not _is_figure(text) and all(_is_figure(row.get(column, "")) for row in rows[1:20])
        for column, text in rows[0].items()
    )


def _columns(grid: Grid, options: Options, name: str) -> tuple[list[_Column], list[int]]:
    """The columns, and the numbers of the rows that hold data."""
    if options.header is not None and str(options.header) not in map(str, (0, *grid.rows)):
        raise BadInput(
            f"Row {options.header} of {name} is empty or missing. Give the row of the column names."
        )
    at = _header_row(grid, name) if options.header is None else int(options.header)
    header = grid.rows.get(at, {})
    rows = {number: cells for number, cells in grid.rows.items() if number > at and cells != header}
    left_out = [number for number in grid.rows if number < at]
    for number in reversed(list(rows)[1:]):
        first, *others = rows[number].values()
        is_total = _TOTAL.fullmatch(first) and others and all(map(_is_figure, others))
        is_footer = len(header) > 1 and grid.lengths.get(number) == 1 and number - 1 not in grid.rows
        if not (is_total or is_footer or (first == "```" and not others)):
            break
        left_out.append(number)
        del rows[number]
    if at and _holds_units(list(rows.values())):
        left_out.append(number := min(rows))
        del rows[number]
    for number in sorted(left_out):
        grid.remarks.append(f"Row {number} is left out: “{' '.join(grid.rows[number].values())[:60]}”.")
    for number, cells in rows.items():
        if at in grid.lengths and max(cells) >= grid.lengths[at]:
            raise BadInput(
                f"Row {number} of {name} has more cells than there are columns. "
                f"Put quotes around a cell that holds “{grid.separator}”, or name the extra column."
            )
    columns, taken = [], set()
    for place, index in enumerate(sorted(set(header).union(*rows.values())), 1):
        words = "".join(filter(str.isprintable, " ".join(header.get(index, "").split())))[:100].strip()
        key = stem = words or f"Column {place}"
        number = 1
        while key.casefold() in taken:
            number += 1
            key = f"{stem} {number}"
        taken.add(key.casefold())
        columns.append(_Column(key, {row: cells[index] for row, cells in rows.items() if index in cells}))
    return columns, list(rows)


def _readings(
    column: _Column, ways: tuple[str, ...], read: Callable[[str, str], Any]
) -> dict[str, dict[int, Any]]:
    """The column's values, for each way in which all of them can be read."""
    found, meant = {}, column.meant
    for way in ways if meant else ():
        values = {}
        for row, text in meant.items():
            values[row] = read(text, way)
            if values[row] is None:
                break
        else:
            found[way] = values
    return found


def _chosen(readings: dict[str, dict[int, Any]], *hints: str) -> dict[int, Any] | None:
    """None if the readings differ, and no hint settles it."""
    first, *others = readings.values()
    if all(other == first for other in others):
        return first
    return next((readings[hint] for hint in hints if hint in readings), None)


def _proven(readings: list[dict[str, dict[int, Any]]]) -> str:
    """The way that other columns of the file can only be read in, if they agree."""
    ways = {next(iter(each)) for each in readings if len(each) == 1}
    return ways.pop() if len(ways) == 1 else ""


def _question(column: _Column, readings: dict[str, dict[int, Any]], name: str, argument: str) -> Question:
    row = next(row for row in column.meant if len({each[row] for each in readings.values()}) > 1)
    shown = [
        f"{each[row][0] if argument == 'decimal' else each[row]} (“{way}”)" for way, each in readings.items()
    ]
    place = f"“{column.texts[row]}” in row {row} of {name}, under {column.name},"
    what = "decimal mark" if argument == "decimal" else "order of day, month and year"
    return Question(f"{place} may be {' or '.join(shown)}. Which is the {what}?", tuple(readings), argument)


def _read_values(columns: list[_Column], grid: Grid, options: Options, name: str) -> None:
    def may_be(column: _Column, kind: str) -> bool:
        return options.types.get(column.name, kind) == kind

    days = [_readings(each, ORDERS, read_day) if may_be(each, "date") else {} for each in columns]
    numbers = [_readings(each, MARKS, read_number) if may_be(each, "number") else {} for each in columns]
    for column, readings in zip(columns, numbers, strict=True):
        # 192.168.100.200 is a number only in a file that has decimal commas.
        only_dots = list(readings) == [","] and not any("," in text for text in column.texts.values())
        units = {unit for each in readings.values() for _, unit in each.values()} - {""}
        if (only_dots and grid.separator != ";" and options.decimal != ",") or len(units) > 1:
            readings.clear()
        column.unit = units.pop() if readings and units else ""
    for column, as_days, as_numbers in zip(columns, days, numbers, strict=True):
        means_date = options.types.get(column.name, "date" * bool(_OF_DATES.search(column.name))) == "date"
        if means_date and not as_days and (as_days := _readings(column, ("",), lambda x, _: read_serial(x))):
            grid.remarks.append(f"{column.name}: its numbers are taken as a spreadsheet's count of days.")
        if as_days:
            values = _chosen(as_days, options.date_order, _proven(days))
            if values is None:
                raise _question(column, as_days, name, "date_order")
            midnight = all(value[10:] in ("", "T00:00:00") for value in values.values())
            column.type = "date"
            column.values = {row: Bare(value[:10] if midnight else value) for row, value in values.items()}
        elif as_numbers:
            # Where commas part the cells, 1.234 is written as programs write it.
            is_usual = grid.separator != ";" and not any("," in text for text in column.texts.values())
            values = _chosen(as_numbers, options.decimal, _proven(numbers), "." * is_usual)
            if values is None:
                raise _question(column, as_numbers, name, "decimal")
            column.type, column.values = "number", {row: to_data(each[0]) for row, each in values.items()}
        else:
            _read_words(column, options.types.get(column.name, ""), grid.remarks)
        if dropped := [text for row, text in column.texts.items() if row not in column.values]:
            grid.remarks.append(f"{column.name}: “{dropped[0]}” is taken as empty.")


def _read_words(column: _Column, wanted: str, remarks: list[str]) -> None:
    words = {text.lower() for text in column.meant.values()}
    # A column that only ever says "NO" may mean Norway.
    is_yes_no = words <= {*_TRUE, *_FALSE} and (words - {"no"} or wanted)
    links = [LINK.findall(text) for text in column.texts.values() if not LINK.sub("", text).strip(" ,;")]
    if wanted in ("", "checkbox") and is_yes_no:
        column.type, column.values = "checkbox", {row: t.lower() in _TRUE for row, t in column.meant.items()}
    elif wanted in ("number", "date", "checkbox") and words:
        raise BadInput(
            f"Not all of {column.name} can be read as a {wanted}. Mend the cells, or import it as text."
        )
    elif wanted == "relation" or (not wanted and links and len(links) == len(column.texts)):
        multiple = any(len(each) > 1 for each in links)
        found = {row: LINK.findall(text) or [f"[[{text}]]"] for row, text in column.texts.items()}
        column.type, column.values = (
            "relation",
            {r: each if multiple else each[0] for r, each in found.items()},
        )
    elif wanted == "list" or (not wanted and column.name in ("tags", "aliases")):
        items = {row: map(str.strip, re.split("[,;\n]", text)) for row, text in column.texts.items()}
        column.type, column.values = "list", {row: list(filter(None, each)) for row, each in items.items()}
    else:
        column.type, column.values = wanted or "text", {row: str(text) for row, text in column.texts.items()}
        odd = [row for row, text in column.meant.items() if not _is_figure(text)]
        if not wanted and len(odd) * 4 <= len(column.meant) and not any(re.match(r"0\d+$", t) for t in words):
            cause = (
                f"row {odd[0]} has “{column.texts[odd[0]][:40]}”" if odd else "its values are spelt unalike"
            )
            remarks += [f"{column.name} is kept as text, since {cause}."] if words else []


def _title_column(columns: list[_Column], wanted: str) -> _Column:
    if wanted:
        return next(column for column in columns if column.name == wanted)
    texts = [column for column in columns if column.type == "text" and column.values]
    named = [
        column for column in texts if column.name.casefold() in ("name", "title", "file name", "file.name")
    ]
    most = max(len(column.texts) for column in columns)
    varied = [column for column in texts if len(set(column.values.values())) * 2 > most]
    worded = [column for column in varied if not any(text.isdigit() for text in column.texts.values())]
    return (named or sorted(worded, key=lambda each: -len(each.values)) or varied or texts or columns)[0]
