"""An Excel workbook, sheet by sheet."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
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


class Sheet:
    def __init__(self, values: Any, formulas: Any, source: bytes, stale: bool) -> None:
        self.title: str = values.title
        self.is_hidden = values.sheet_state != "visible"
        self.is_empty = not re.search(rb"</(?:\w+:)?(?:v|is|f)>", source)
        self._values, self._source, self._stale = values, source, stale
        self._formulas = formulas if re.search(rb"<(?:\w+:)?f[ >]", source) else None

    def cells(self) -> Iterator[tuple[int, int, Any, str]]:
        """Each cell's row from 1, its column from 0, itself, and its formula if that was never calculated."""
        slots = 0
        written = self._formulas.iter_rows() if self._formulas else repeat(())
        for number, (cells, sources) in enumerate(zip(self._values.iter_rows(), written, strict=False), 1):
            slots += len(cells) + 10
            if slots > _SLOTS:
                raise limits.too_large(f"{_SLOTS:,} cells in a sheet, empty ones included")
            for column, cell in enumerate(cells):
                if cell is not EMPTY_CELL:
                    yield number, column, cell, self._uncalculated(cell, sources[column]) if sources else ""

    def fill_merged(self, rows: dict[int, dict[int, str]]) -> None:
        """Repeat a cell that is merged downwards in each of its rows. The streaming reader does not."""
        left = limits.CELLS * 10
        for area in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', self._source):
            column, top, _, bottom = (each or 0 for each in range_boundaries(area.decode()))
            if top in rows and (text := rows[top].get(column - 1)):
                below = range(top + 1, bottom + 1)[:left]
                left -= len(below)
                for number in filter(rows.__contains__, below):
                    rows[number] = dict(sorted((rows[number] | {column - 1: text}).items()))

    def _uncalculated(self, cell: Any, source: Any) -> str:
        # A formula whose result is the empty text has the type "str".
        lacking = (cell.value is None and cell.data_type != "str") or (
            self._stale and cell.value in (0, time())
        )
        return str(getattr(source.value, "text", source.value)) if lacking and source.data_type == "f" else ""


def read(data: bytes) -> Places:
    with sheets(data) as found:
        for sheet in found:
            yield f"sheet {sheet.title}", tables.lines(_rows(sheet))


@contextmanager
def sheets(data: bytes) -> Iterator[list[Sheet]]:
    # It warns of each feature that it would lose on saving, and nothing is saved here.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml = {name: archive.read(name) for name in archive.namelist() if name.endswith(".xml")}
    if sum(len(re.findall(rb"</(?:\w+:)?(?:v|is)>", each)) for each in xml.values()) > limits.CELLS:
        raise limits.too_large(f"{limits.CELLS:,} filled cells")
    # Libraries that cannot calculate store 0 for each formula, and ask the spreadsheet to do it on opening.
    stale = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', xml.get("xl/workbook.xml", b"")))
    with closing(_open(data, values=True)) as values, closing(_open(data, values=False)) as formulas:
        pairs = zip(values.worksheets, formulas.worksheets, strict=True)
        yield [Sheet(sheet, twin, xml.get(sheet._worksheet_path, b""), stale) for sheet, twin in pairs]


def _open(data: bytes, *, values: bool) -> Any:
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        # The size that a sheet states can be a million rows too many, or too few.
        sheet.reset_dimensions()
    return book


def _rows(sheet: Sheet) -> list[tables.Row]:
    """The rows, with one empty row for each gap."""
    rows: dict[int, dict[int, str]] = {}
    not_bold = set()
    for number, column, cell, formula in sheet.cells():
        text = (
            f"{formula} (not calculated)"
            if formula
            else unescape(shown(cell.value, cell.number_format or ""))
        )
        if text := tables.one_line(text):
            rows.setdefault(number, {})[column] = text
            if number not in not_bold and not (cell.font and cell.font.b):
                not_bold.add(number)
    sheet.fill_merged(rows)
    ordered = []
    for number, cells in rows.items():
        row = tables.Row(cells, marked=number not in not_bold)
        ordered += [row] if number - 1 in rows else [tables.Row({}), row]
    return ordered
