"""Tab and Enter in a Markdown table, where a typed tab or line break would spoil the row."""

import re
from collections.abc import Sequence
from itertools import pairwise

from notewright.vault.revisions import Place, Revision, lead_of, swap

_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"(?:\|\s*:?-+:?\s*)+\|?\s*")


def table_at(lines: Sequence[str], number: int) -> range | None:
    """The lines of the table that this one is a row of. Each begins with a bar."""

    def is_row(n: int) -> bool:
        return 0 <= n < len(lines) and lines[n].startswith("|", len(_before(lines[n])))

    if not is_row(number):
        return None
    first, end = number, number + 1
    while is_row(first - 1):
        first -= 1
    while is_row(end):
        end += 1
    ruled = end - first > 1 and _RULE.fullmatch(lines[first + 1], len(_before(lines[first + 1])))
    return range(first, end) if ruled else None


def next_cell(lines: Sequence[str], table: range, here: Place) -> Revision:
    """After the last comes a new row."""
    text = lines[here.line]
    cells = _cells(text)
    later = [cell for cell in cells if cell[0] > here.column]
    if later and here.line != table[1]:
        return _select(lines, here.line, later[0])
    if here.line != table[1] and len(cells) < len(_cells(lines[table[0]])):
        # A row that is being typed by hand gets the cell that it lacks.
        end = len(text.rstrip())
        more = " |" * bool(cells and cells[-1][1] == len(text)) + "  |"
        return Revision([swap(here.line, end, len(text), more)], (Place(here.line, end + len(more) - 2),) * 2)
    return _row_below(lines, table, here.line)


def previous_cell(lines: Sequence[str], table: range, here: Place) -> Revision:
    for number in range(here.line, table[0] - 1, -1):
        earlier = [cell for cell in _cells(lines[number]) if Place(number, cell[1]) < here]
        if earlier and number != table[1]:
            return _select(lines, number, earlier[-1])
    return Revision([])


def next_row(lines: Sequence[str], table: range, here: Place) -> Revision | None:
    """An empty last row is taken out, to leave the table. None outside the bars, where Enter is Enter."""
    text = lines[here.line]
    before = _before(text)
    if here.column <= len(before) or not _BAR.search(text, here.column):
        return None
    if here.line == table[-1] > table[1] and not text[len(before) :].strip("| \t"):
        # Words right below a table would be read as its row.
        gap = f"{before.rstrip()}\n{before}"
        return Revision([swap(here.line, 0, len(text), gap)], (Place(here.line + 1, len(before)),) * 2)
    return _row_below(lines, table, here.line)


def _before(text: str) -> str:
    lead = lead_of(text)
    return lead.quotes + lead.indent


def _cells(text: str) -> list[tuple[int, int]]:
    """The columns between each bar and the next. The last cell needs no bar after it."""
    bars = [bar.start() for bar in _BAR.finditer(text)]
    if text[bars[-1] + 1 :].strip():
        bars.append(len(text))
    return [(left + 1, right) for left, right in pairwise(bars)]


def _select(lines: Sequence[str], number: int, cell: tuple[int, int]) -> Revision:
    inside = lines[number][cell[0] : cell[1]]
    words = inside.strip()
    start = cell[0] + (inside.index(words) if words else min(len(inside), 1))
    return Revision([], (Place(number, start), Place(number, start + len(words))))


def _row_below(lines: Sequence[str], table: range, number: int) -> Revision:
    for below in range(max(number, table[1]) + 1, table.stop):
        if cells := _cells(lines[below]):
            return _select(lines, below, cells[0])
    last = lines[table[-1]]
    row = _before(last) + "|" + "  |" * len(_cells(lines[table[0]]))
    inside = Place(table.stop, len(_before(last)) + 2)
    return Revision([swap(table[-1], len(last), len(last), f"\n{row}")], (inside, inside))
