"""An Excel workbook, sheet by sheet."""

import io
import re
import warnings
import zipfile
from contextlib import closing
from datetime import time
from itertools import repeat
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from notewright.knowledge.formats import limits, tables
from notewright.knowledge.formats.cells import shown
from notewright.knowledge.formats.limits import Places

# The reader pads each row up to its last cell, and each sheet up to its last row.
_SLOTS = 20_000_000


def read(data: bytes) -> Places:
    # It warns of each feature that it would lose on saving, and nothing is saved here.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml = {name: archive.read(name) for name in archive.namelist() if name.endswith(".xml")}
    if sum(len(re.findall(rb"</(?:\w+:)?(?:v|is)>", each)) for each in xml.values()) > limits.CELLS:
        raise limits.too_large(f"{limits.CELLS:,} filled cells")
    # Libraries that cannot calculate store 0 for each formula, and ask the spreadsheet to do it on opening.
    stale = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', xml.get("xl/workbook.xml", b"")))
    with closing(_open(data, values=True)) as values, closing(_open(data, values=False)) as formulas:
        for sheet, twin in zip(values.worksheets, formulas.worksheets, strict=True):
            source = xml.get(sheet._worksheet_path, b"")
            rows = _rows(sheet, twin if re.search(rb"<(?:\w+:)?f[ >]", source) else None, stale)
            _fill_merged(rows, source)
            yield f"sheet {sheet.title}", tables.lines(_in_order(rows))


def _open(data: bytes, *, values: bool) -> Any:
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        # The size that a sheet states can be a million rows too many, or too few.
        sheet.reset_dimensions()
    return book


def _rows(sheet: Any, twin: Any, stale: bool) -> dict[int, tables.Row]:
    rows, slots = {}, 0
    written = twin.iter_rows() if twin else repeat(())
    for number, (cells, sources) in enumerate(zip(sheet.iter_rows(), written, strict=False), 1):
        slots += len(cells) + 10
        if slots > _SLOTS:
            raise limits.too_large(f"{_SLOTS:,} cells in a sheet, empty ones included")
        if not cells:
            continue
        row = tables.Row({}, marked=True)
        for column, cell in enumerate(cells):
            if cell is not EMPTY_CELL and (text := _text(cell, sources[column] if sources else None, stale)):
                row.cells[column] = text
                row.marked = row.marked and bool(cell.font and cell.font.b)
        if row.cells:
            rows[number] = row
    return rows


def _text(cell: Any, source: Any, stale: bool) -> str:
    # A formula whose result is the empty text has the type "str".
    lacking = (cell.value is None and cell.data_type != "str") or (stale and cell.value in (0, time()))
    if lacking and source is not None and source.data_type == "f":
        return tables.one_line(f"{getattr(source.value, 'text', source.value)} (not calculated)")
    return tables.one_line(unescape(shown(cell.value, cell.number_format or "")))


def _fill_merged(rows: dict[int, tables.Row], source: bytes) -> None:
    """Repeat a cell that is merged downwards in each of its rows. The streaming reader gives no merges."""
    left = limits.CELLS * 10
    for area in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source):
        column, top, _, bottom = (each or 0 for each in range_boundaries(area.decode()))
        if top in rows and (text := rows[top].cells.get(column - 1)):
            below = range(top + 1, bottom + 1)[:left]
            left -= len(below)
            for row in (rows[number] for number in below if number in rows):
                row.cells = dict(sorted((row.cells | {column - 1: text}).items()))


def _in_order(rows: dict[int, tables.Row]) -> list[tables.Row]:
    """The rows, with one empty row for each gap."""
    ordered = []
    for number, row in rows.items():
        ordered += [row] if number - 1 in rows else [tables.Row({}), row]
    return ordered
