"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from notewright.knowledge.formats import limits, plain, tables
from notewright.knowledge.formats.limits import Places, Unreadable


def records(data: bytes) -> tuple[list[list[str]], str]:
    """The rows as written, and their separator."""
    text = plain.decode(data).rstrip("\0\x1a")
    # Excel's way to name the separator.
    if named := re.match(r'"?sep=(.)"?[\r\n]', text):
        separator, text = named[1], text[named.end() :]
    else:
        separator = max("\t;,|", key=lambda each: _evenness(text[:100_000], each))
    return _records(text, separator), separator


def read(data: bytes) -> Places:
    rows, cells = [], 0
    for record in records(data)[0]:
        rows.append(tables.row([re.sub(r'^="(.*)"$', r"\1", cell) for cell in record]))
        cells += len(rows[-1].cells)
        if cells > limits.CELLS:
            raise limits.too_large(f"{limits.CELLS:,} filled cells")
    # By custom the first row is the header.
    for first in islice((row for row in rows if len(row.cells) > 1), 1):
        first.marked = not tables.figures(first.cells)
    yield "", tables.lines(rows)


def _evenness(text: str, separator: str) -> int:
    """How many rows split into the same number of cells. csv.Sniffer fails at titles and decimal commas."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        widths.update(len(record) for record in islice(reader, 200) if len(record) > 1)
    return max(widths.values(), default=0)


def _records(text: str, separator: str) -> list[list[str]]:
    # The reader hands over the last line alone, unless a quote that was never closed swallows it.
    end = "\uffff"
    reader = csv.reader(io.StringIO(f"{text}\n{end}", newline=""), delimiter=separator, skipinitialspace=True)
    records: list[list[str]] = []
    line = 1
    with suppress(csv.Error):
        for record in reader:
            if record == [end]:
                return records
            if record and record[-1].endswith(end):
                break
            if len(records) > 2 * limits.CELLS:
                raise limits.too_large(f"{limits.CELLS:,} filled cells")
            records.append(record)
            line = reader.line_num + 1
    raise Unreadable(f"is broken: a cell on line {line} does not end. Close its quote, or shorten it.")
