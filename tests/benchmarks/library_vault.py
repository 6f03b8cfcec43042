"""Builds the question benchmark's vault: the notes as they are, and each document from its text source.

In a source, `---` ends a page, sheet or slide, `# ` begins a heading, and ` | ` divides a table's cells.
"""

import csv
import re
import shutil
from datetime import date
from html import escape
from itertools import groupby
from pathlib import Path

LIBRARY = Path(__file__).parent / "library"


def build(root):
    shutil.copytree(LIBRARY / "notes", root, dirs_exist_ok=True)
    for source in sorted((LIBRARY / "documents").rglob("*.txt")):
        file = root / source.relative_to(LIBRARY / "documents").with_suffix("")
        file.parent.mkdir(parents=True, exist_ok=True)
        parts = [part.splitlines() for part in source.read_text(encoding="utf-8").split("\n---\n")]
        _WRITERS[file.suffix](file, parts)


def _blocks(lines):
    """Each line as a text, and each table as a list of rows."""
    for is_table, group in groupby(lines, lambda line: " | " in line):
        run = list(group)
        yield from [[line.split(" | ") for line in run]] if is_table else run


def _fill(table, rows):
    for down, row in enumerate(rows):
        for across, text in enumerate(row):
            table.cell(down, across).text = text


def _pdf(file, parts):
    from reportlab.lib.styles import getSampleStyleSheet
    from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

    styles, story = getSampleStyleSheet(), []
    for lines in parts:
        for line in lines:
            style = styles["Heading1" if line.startswith("# ") else "BodyText"]
            story.append(Paragraph(escape(line.removeprefix("# ")), style))
        story.append(PageBreak())
    SimpleDocTemplate(str(file)).build(story[:-1])


def _docx(file, parts):
    import docx

    document = docx.Document()
    for block in _blocks(parts[0]):
        if isinstance(block, list):
            _fill(document.add_table(len(block), len(block[0])), block)
        else:
            document.add_paragraph(block.removeprefix("# "), "Heading 1" if block.startswith("# ") else None)
    document.save(file)


def _xlsx(file, parts):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, *lines in parts:
        sheet = book.create_sheet(title.removeprefix("# "))
        for down, line in enumerate(lines, 1):
            for across, text in enumerate(line.split(" | "), 1):
                cell = sheet.cell(down, across, text or None)
                if re.fullmatch(r"£[\d,]+", text):
                    cell.value, cell.number_format = int(re.sub(r"\D", "", text)), '"£"#,##0'
                elif re.fullmatch(r"\d{4}-\d\d-\d\d", text):
                    cell.value = date.fromisoformat(text)
    book.save(file)


def _pptx(file, parts):
    import pptx
    from pptx.util import Inches

    deck = pptx.Presentation()
    for title, *lines in parts:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title.removeprefix("# ")
        for block in _blocks(lines):
            if isinstance(block, list):
                box = map(Inches, (1, 2, 8, 3))
                _fill(slide.shapes.add_table(len(block), len(block[0]), *box).table, block)
            elif block.startswith("Notes: "):
                slide.notes_slide.notes_text_frame.text = block.removeprefix("Notes: ")
            else:
                body = slide.placeholders[1]
                body.text = f"{body.text}\n{block}".strip()
    deck.save(file)


def _csv(file, parts):
    with file.open("w", encoding="utf-8-sig", newline="") as out:
        csv.writer(out).writerows(line.split(" | ") for line in parts[0])


def _html(file, parts):
    page = ['<!DOCTYPE html><meta charset="utf-8"><style>p { margin: 1em }</style>']
    for block in _blocks(parts[0]):
        if isinstance(block, list):
            rows = ("<tr>" + "".join(f"<td>{escape(text)}</td>" for text in row) + "</tr>" for row in block)
            page += ["<table>", *rows, "</table>"]
        else:
            tag = "h1" if block.startswith("# ") else "p"
            page.append(f"<{tag}>{escape(block.removeprefix('# '))}</{tag}>")
    file.write_text("\n".join(page), encoding="utf-8")


_WRITERS = {".pdf": _pdf, ".docx": _docx, ".xlsx": _xlsx, ".pptx": _pptx, ".csv": _csv, ".html": _html}
