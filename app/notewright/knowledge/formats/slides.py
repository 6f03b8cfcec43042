"""A PowerPoint presentation, slide by slide, with the speaker's notes."""

import io
from collections.abc import Iterator
from typing import Any

import pptx
from pptx.shapes.group import GroupShape

from notewright.knowledge.formats import limits, tables
from notewright.knowledge.formats.limits import Places


def read(data: bytes) -> Places:
    slides = pptx.Presentation(io.BytesIO(data)).slides
    if len(slides) > limits.PAGES:
        raise limits.too_large(f"{limits.PAGES:,} slides")
    for number, slide in enumerate(slides, 1):
        yield f"slide {number}", _slide(slide)


def _slide(slide: Any) -> Iterator[str]:
    title = slide.shapes.title
    if title is not None and title.has_text_frame and title.text.strip():
        yield f"# {tables.one_line(title.text)}"
    yield from _shapes([shape for shape in slide.shapes if shape != title])
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        yield from ("", f"Notes: {notes.text}")


def _shapes(shapes: Any) -> Iterator[str]:
    # The file lists them from back to front, and people read from the top.
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield from tables.lines(_rows(shape.table))
        elif shape.has_text_frame and shape.text_frame.text.strip():
            yield shape.text_frame.text


def _rows(table: Any) -> list[tables.Row]:
    rows: list[tables.Row] = []
    merged: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(table.rows):
        texts = []
        for column, cell in enumerate(row.cells):
            if cell.is_merge_origin:
                merged[column] = (cell.text, number + cell.span_height)
            above, until = merged.get(column, ("", 0))
            texts.append(above if number < until else "" if cell.is_spanned else cell.text)
        rows.append(tables.row(texts, number == 0 and table.first_row))
    return rows
