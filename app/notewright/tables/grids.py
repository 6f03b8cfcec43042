"""The cells of a CSV or XLSX file, as they stand in it."""

import re
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from notewright.errors import BadInput, Question, unknown
from notewright.knowledge.documents import opened
from notewright.knowledge.formats import cells, delimited, limits

# What an export puts before text that a spreadsheet would run, and Excel's own way to keep text as it is.
_GUARDED = re.compile(r"""'('*\s*[=+\-@].*)|="([^"]*)\"""", re.DOTALL)


class Exact(str):
    """A workbook's number, written with a point. How the file spells numbers has no bearing on it."""

    __slots__ = ()


@dataclass
class Grid:
    # The cells that hold something, by row from 1 and by column from 0.
    rows: dict[int, dict[int, str]]
    separator: str = ""
    # For CSV: how many cells each row has, the empty ones included.
    lengths: dict[int, int] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def read_grid(file: Path, sheet: str = "") -> Grid:
    suffix = file.suffix.lower()
    if suffix not in (".csv", ".tsv", ".txt", ".xlsx"):
        raise BadInput(f"{file.name} cannot be imported. Save it as .csv or .xlsx.")
    with opened(file) as data:
        grid = _workbook(data, sheet, file.name) if suffix == ".xlsx" else _delimited(data)
        if sum(map(len, grid.rows.values())) > limits.CELLS:
            raise limits.too_large(f"{limits.CELLS:,} filled cells")
    if not grid.rows:
        raise BadInput(f"{file.name} is empty: it holds no rows.")
    return grid


def _tidy(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).replace("\xa0", " ").strip("\0\ufeff\u200b").strip()


def _delimited(data: bytes) -> Grid:
    separator, records = delimited.split(data)
    grid = Grid({}, separator)
    for number, record in enumerate(records, 1):
        texts = (
            _tidy(found[1] or found[2] if (found := _GUARDED.fullmatch(each)) else each) for each in record
        )
        if row := {column: each for column, each in enumerate(texts) if each}:
            grid.rows[number], grid.lengths[number] = row, len(record)
    return grid


def _workbook(data: bytes, name: str, file: str) -> Grid:
    from notewright.knowledge.formats import workbook

    grid, lacking = Grid({}), []
    with workbook.sheets(data) as sheets:
        named = {sheet.title: sheet for sheet in sheets}
        if name and name not in named:
            raise BadInput(unknown("sheet", name, named))
        names = [name] if name else [each.title for each in sheets if not (each.is_hidden or each.is_empty)]
        if len(names) > 1:
            raise Question(
                f"Which sheet of {file} is to be imported: {', '.join(names)}?", tuple(names), "sheet"
            )
        if not names:
            return grid
        for number, column, cell, formula in named[names[0]].cells():
            if formula:
                lacking.append(cell.coordinate)
            elif cell.value is not None and (text := _text(cell.value, cell.number_format or "")):
                grid.rows.setdefault(number, {})[column] = text
        named[names[0]].fill_merged(grid.rows)
    if lacking:
        grid.remarks.append(
            f"Formulas that were never calculated are left empty ({', '.join(lacking[:3])}"
            f"{', …' * (len(lacking) > 3)}). Open and save the file in a spreadsheet to get their values."
        )
    return grid


def _text(value: Any, pattern: str) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(timespec="seconds")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _tidy(unescape(cells.shown(value, pattern)))
    # A format such as 00000 is how a spreadsheet keeps a leading zero.
    if pattern.startswith("00") and re.match(r"0\d", shown := cells.shown(value, pattern)):
        return shown
    number = Decimal(cells.shown(value, "General"))
    is_share = "%" in re.sub(r'"[^"]*"|\\.', "", pattern)
    return Exact(f"{(number * 100).normalize():f}%" if is_share else f"{number:f}")
