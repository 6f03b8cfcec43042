"""What a view shows, as CSV or XLSX. Text never becomes a formula."""

import csv
import io
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from notewright.errors import BadInput
from notewright.expressions.dates import Date
from notewright.expressions.values import to_data, to_text
from notewright.strings import storable
from notewright.tables.result import Failed, Result, cell_text
from notewright.vault import files

_RUNS = re.compile(r"'*\s*[=+\-@]")
# What XML cannot hold, and text that reads as the escape for it.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_LONGEST = 32_767


def export(result: Result, file: Path) -> None:
    """Write it in the form that the file's name says. A file of that name is replaced."""
    suffix = file.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise BadInput(f"Cannot export to {file.name}. End the name in .csv or .xlsx.")
    # Without the BOM, Excel takes UTF-8 for Windows-1252.
    data = to_xlsx(result) if suffix == ".xlsx" else to_csv(result).encode("utf-8-sig")
    files.write_whole(file, data)


def to_csv(result: Result, newline: str = "\r\n") -> str:
    """Text that a spreadsheet would run gets a ' in front, which an import takes off again."""

    def written(value: Any) -> str:
        if isinstance(value, Decimal):
            return f"{Decimal(str(to_data(value))):f}"
        text = _text(value)
        return "'" + text if _RUNS.match(text) else text

    lines = []
    for row in _grid(result):
        # With any other line end, the writer would not put a cell that holds a CR in quotes.
        csv.writer(stream := io.StringIO()).writerow(map(written, row))
        lines.append(stream.getvalue().removesuffix("\r\n") + newline)
    return "".join(lines)


def to_xlsx(result: Result) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = re.sub(r"[\\/*?:\[\]'\x00-\x1f]", " ", result.view.name)[:31].strip() or "Table"
    sheet.freeze_panes = "A2"
    grid = _grid(result)
    for number, row in enumerate(grid, 1):
        for column, value in enumerate(row, 1):
            _fill(sheet.cell(number, column), value)
    for head, values in zip(sheet[1], zip(*grid[:200], strict=True), strict=False):
        head.font = Font(bold=True)
        longest = max(len(_text(value)) for value in values)
        sheet.column_dimensions[get_column_letter(head.column or 1)].width = min(max(longest + 2, 10), 60)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def _fill(cell: Any, value: Any) -> None:
    # A spreadsheet keeps 15 digits, and has no dates before 1900.
    if isinstance(value, bool) or (isinstance(value, Decimal) and value.adjusted() < 15):
        cell.value = to_data(value)
    elif isinstance(value, Date) and value.at.year >= 1900:
        cell.value = value.at if value.timed else value.at.date()
    elif text := _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", _text(value)):
        if len(text) > _LONGEST:
            raise BadInput(f"Cell {cell.coordinate} is longer than XLSX allows. Export as CSV instead.")
        cell.value, cell.number_format = text, "@"
        # Setting the value took "=…" for a formula.
        cell.data_type = "s"


def _grid(result: Result) -> list[list[Any]]:
    rows = [[row.cells[column.id] for column in result.columns] for row in result.rows]
    return [[column.label for column in result.columns], *rows]


def _text(value: Any) -> str:
    return storable(cell_text(value) if isinstance(value, Failed) else to_text(value))
