"""The cells of a CSV or XLSX file, as they stand in it."""

import io
import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from itertools import repeat
from pathlib import Path
from typing import Any

from notewright.errors import BadInput, NotewrightError, Question, unknown
from notewright.knowledge.documents import _check_kind, _load
from notewright.knowledge.formats import cells, delimited, limits, plain, tables
from notewright.knowledge.formats.limits import Unreadable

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
    try:
        if suffix not in (".csv", ".tsv", ".txt", ".xlsx"):
            raise Unreadable("cannot be imported. Save it as .csv or .xlsx.")
        data = _load(file, limits.FILE_BYTES if suffix == ".xlsx" else limits.TEXT_BYTES)
        _check_kind(data, suffix)
        grid = _workbook(data, sheet, file.name) if suffix == ".xlsx" else _delimited(data)
        if sum(map(len, grid.rows.values())) > limits.CELLS:
            raise limits.too_large(f"{limits.CELLS:,} filled cells")
        if not grid.rows:
            raise Unreadable("is empty: it holds no rows.")
    except Unreadable as error:
        raise BadInput(f"{file.name} {error}") from error
    except NotewrightError:
        raise
    except Exception as error:
        # The parsers raise every kind of exception at damaged input.
        raise BadInput(f"{file.name} {limits.BROKEN}") from error
    return grid


def _tidy(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip().strip("\ufeff\u200b")


def _delimited(data: bytes) -> Grid:
    text = plain.decode(data).rstrip("\0\x1a")
    # Excel's way to name the separator.
    if named := re.match(r'"?sep=(.)"?(?:\r\n|[\r\n])', text):
        separator, text = named[1], text[named.end() :]
    else:
        start = text[:100_000]
        separator = max("\t;,|", key=lambda each: delimited._evenness(start, each))
        # In a file of one column, a stray comma or bar is part of its cell.
        first, *others = [line for line in start.splitlines()[:200] if line.strip()] or [""]
        if separator not in first and sum(separator in line for line in others) * 3 < len(others):
            separator = "\x1f"
    grid = Grid({}, separator)
    for number, record in enumerate(delimited._records(text, separator), 1):
        texts = (
            _tidy(found[1] or found[2] if (found := _GUARDED.fullmatch(each)) else each) for each in record
        )
        if row := {column: each for column, each in enumerate(texts) if each}:
            grid.rows[number], grid.lengths[number] = row, len(record)
    return grid


def _workbook(data: bytes, name: str, file: str) -> Grid:
    from notewright.knowledge.formats import workbook

    # It warns of each feature that it would lose on saving, and nothing is saved here.
    with (
        warnings.catch_warnings(action="ignore"),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
        closing(workbook._open(data, values=True)) as values,
        closing(workbook._open(data, values=False)) as formulas,
    ):
        sources = {each.title: archive.read(each._worksheet_path) for each in values.worksheets}
        filled = [
            each.title
            for each in values.worksheets
            if each.sheet_state == "visible" and re.search(rb"</(?:\w+:)?(?:v|is|f)>", sources[each.title])
        ]
        if name and name not in sources:
            raise BadInput(unknown("sheet", name, sources))
        if not name and len(filled) > 1:
            raise Question(
                f"Which sheet of {file} is to be imported: {', '.join(filled)}?", tuple(filled), "sheet"
            )
        if not name and not filled:
            return Grid({})
        name = name or filled[0]
        twin = formulas[name] if re.search(rb"<(?:\w+:)?f[ >]", sources[name]) else None
        # Libraries that cannot calculate store 0 for each formula, and ask the spreadsheet to do it.
        stale = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', archive.read("xl/workbook.xml")))
        grid = _sheet(values[name], twin, stale)
        rows = {number: tables.Row(each) for number, each in grid.rows.items()}
        workbook._fill_merged(rows, sources[name])
        grid.rows = {number: row.cells for number, row in rows.items()}
        return grid


def _sheet(sheet: Any, twin: Any, stale: bool) -> Grid:
    from notewright.knowledge.formats import workbook

    grid, slots, lacking = Grid({}), 0, []
    pairs = zip(sheet.iter_rows(), twin.iter_rows() if twin else repeat(()), strict=False)
    for number, (row, sources) in enumerate(pairs, 1):
        slots += len(row) + 10
        if slots > workbook._SLOTS:
            raise limits.too_large(f"{workbook._SLOTS:,} cells in a sheet, empty ones included")
        for column, cell in enumerate(row):
            source = sources[column] if sources and sources[column].data_type == "f" else None
            if source and workbook._text(cell, source, stale).endswith("(not calculated)"):
                lacking.append(source.coordinate)
            elif cell.value is not None and (text := _text(cell.value, cell.number_format or "")):
                grid.rows.setdefault(number, {})[column] = text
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
