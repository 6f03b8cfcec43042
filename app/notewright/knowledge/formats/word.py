"""A Word document in reading order. Word lays out its pages on opening, so the file has none."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.parser import parse_xml

from notewright.knowledge.formats import tables
from notewright.knowledge.formats.limits import Places

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, the second copy of a text box, formatting, and the readings above ruby text.
_SKIPPED = {"del", "moveFrom", "Fallback", "pPr", "sdtPr", "rt"}


def read(data: bytes) -> Places:
    document = docx.Document(io.BytesIO(data))
    styles = {
        style.get(_W + "styleId"): _value(style, "name") or ""
        for style in _find(document.styles.element, "style")
    }
    lines = list(_blocks(document.element.body, styles))
    margins: list[str] = []
    for link in document.part.rels.values():
        if link.reltype.endswith(("/footnotes", "/endnotes", "/header", "/footer")) and not link.is_external:
            margins += _blocks(parse_xml(link.target_part.blob), styles)
    yield "", [*lines, "", *dict.fromkeys(margins)]


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Any, path: str) -> str | None:
    """The setting at the path: None if it is absent, and "" if it is present with no value."""
    found = element.find("/".join(_W + step for step in path.split("/")))
    return None if found is None else str(found.get(_W + "val", ""))


def _find(parent: Any, *names: str) -> Iterator[Any]:
    """The outermost elements of these names. python-docx misses those in tracked changes and form fields."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) not in _SKIPPED:
            yield from _find(child, *names)


def _blocks(parent: Any, styles: dict[str, str]) -> Iterator[str]:
    for block in _find(parent, "p", "tbl"):
        if _name(block) == "tbl":
            yield from ("", *tables.lines(_rows(block, styles)), "")
            continue
        pieces = list(_find(block, "t", "txbxContent", *_SIGNS))
        text = "".join(_SIGNS.get(_name(each)) or each.text or "" for each in pieces).strip()
        # Word stores the names of its own styles in English, whatever the language that it shows.
        style = styles.get(_value(block, "pPr/pStyle") or "", "").lower()
        if text and (heading := re.fullmatch(r"title|heading ([1-9])", style)):
            yield from ("", "#" * min(int(heading[1] or 1), 6) + " " + tables.one_line(text), "")
        elif text and (style.startswith(("list bullet", "list number")) or _value(block, "pPr/numPr") == ""):
            yield f"- {text}"
        elif text:
            yield from (text, "")
        for box in (each for each in pieces if _name(each) == "txbxContent"):
            yield from _blocks(box, styles)


def _rows(table: Any, styles: dict[str, str]) -> list[tables.Row]:
    rows: list[tables.Row] = []
    for element in _find(table, "tr"):
        runs = [run for run in _find(element, "r") if run.find(_W + "t") is not None]
        bold = all(_value(run, "rPr/b") in ("", "1", "true") for run in runs)
        row = tables.Row({}, bold or _value(element, "trPr/tblHeader") is not None)
        column = int(_value(element, "trPr/gridBefore") or 0)
        for cell in _find(element, "tc"):
            text = tables.one_line(" ".join(_blocks(cell, styles)))
            if rows and _value(cell, "tcPr/vMerge") in ("", "continue"):
                text = rows[-1].cells.get(column, "")
            if text:
                row.cells[column] = text
            column += int(_value(cell, "tcPr/gridSpan") or 1)
        rows.append(row)
    return rows
