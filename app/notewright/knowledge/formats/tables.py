"""A table as lines that each make sense alone: "Header: value; Header: value"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)[\W\d]*\d[\W\d]*")


@dataclass
class Row:
    # The cells that hold something, by column.
    cells: dict[int, str]
    # The file sets it apart as a header would be: by a tag, or in bold.
    marked: bool = False


def row(cells: Sequence[str], marked: bool = False) -> Row:
    return Row({column: text for column, cell in enumerate(cells) if (text := one_line(cell))}, marked)


def one_line(text: str) -> str:
    return " ".join(text.split())


def lines(rows: Sequence[Row]) -> Iterator[str]:
    """Titles may stand above the header, and after an empty row another table may begin."""
    header: dict[int, str] = {}
    last: dict[int, str] = {}
    groups: dict[int, str] = {}
    gap = seeking = True
    for number, each in enumerate(rows):
        cells = each.cells
        if not cells:
            gap = True
            continue
        if cells == header:
            continue
        if len(cells) == 1 and (gap or not header):
            yield from cells.values()
            continue
        if seeking or gap:
            below = [other for other in rows[number + 1 : number + 30] if other.cells]
            if seeking and _spans(cells, below):
                groups = cells
                yield "; ".join(cells.values())
                continue
            if (seeking or _breaks_off(each, last, below)) and _is_header(each, below):
                header, last, gap, seeking = _grouped(cells, groups), {}, False, False
                yield from _unused(cells, below)
                continue
            seeking = seeking and any(len(other.cells) > len(cells) for other in below)
        yield _line(cells, header)
        last, gap = cells, False


def figures(cells: dict[int, str]) -> set[int]:
    return {column for column, text in cells.items() if len(text) < 40 and _FIGURE.fullmatch(text)}


def _is_header(first: Row, below: list[Row]) -> bool:
    cells = first.cells
    if not below or next(iter(cells.values())).endswith(":"):
        return False
    widths = sorted(len(each.cells) for each in below[:5])
    width = widths[len(widths) // 2]
    if len(cells) * 2 <= width:
        return False
    if first.marked and not below[0].marked and len(figures(cells)) != 1:
        return True
    if figures(cells):
        return False
    # Two columns of words are as often a form, "Tenant | Ann Lee", as a table.
    return first.marked or max(width, len(cells)) > 2 or all(figures(each.cells) for each in below[:3])


def _spans(cells: dict[int, str], below: list[Row]) -> bool:
    """Whether this is the upper row of a header of two: the next has more words, and figures follow that."""
    if len(below) < 2 or len(below[0].cells) <= len(cells):
        return False
    if next(iter(cells.values())).endswith(":"):
        return False
    return not figures(cells) and not figures(below[0].cells) and bool(figures(below[1].cells))


def _grouped(header: dict[int, str], groups: dict[int, str]) -> dict[int, str]:
    """Columns of one name are told apart by the heading that spans them: "2025 Cost", "2026 Cost"."""
    uses, group, names = Counter(header.values()), "", {}
    for column, name in header.items():
        group = groups.get(column, group)
        names[column] = f"{group} {name}".strip() if uses[name] > 1 else name
    return names


def _breaks_off(first: Row, last: dict[int, str], below: list[Row]) -> bool:
    """Whether a row after a gap heads a new table: it is marked, or has words where figures were."""
    if first.marked and not figures(first.cells):
        return True
    return bool(below and figures(below[0].cells) and figures(last) and not figures(first.cells))


def _unused(header: dict[int, str], below: list[Row]) -> Iterator[str]:
    """The headers of empty columns, whose words would otherwise be lost."""
    if names := [name for column, name in header.items() if not any(column in each.cells for each in below)]:
        yield "; ".join(names)


def _line(cells: dict[int, str], header: dict[int, str]) -> str:
    if not header and len(cells) == 2:
        name, value = cells.values()
        return f"{name.removesuffix(':')}: {value}"
    return "; ".join(f"{header[at]}: {text}" if at in header else text for at, text in cells.items())
