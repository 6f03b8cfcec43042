"""The text layer of a PDF, page by page."""

import re
import threading
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from notewright.knowledge.formats import limits
from notewright.knowledge.formats.limits import Places, Unreadable

# PDFium may be in one thread at a time, even for different files.
_PDFIUM = threading.Lock()
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read(data: bytes) -> Places:
    with _PDFIUM:
        pages = _pages(data)
    for number, text in enumerate(pages, 1):
        yield f"page {number}", _unwrapped(text.translate(_LIGATURES))


def _pages(data: bytes) -> list[str]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable(limits.ENCRYPTED if locked else limits.BROKEN) from error
    pages, size, drawn = [], 0, False
    with closing(document):
        if len(document) > limits.PAGES:
            raise limits.too_large(f"{limits.PAGES:,} pages")
        for number in range(len(document)):
            with closing(document[number]) as page, closing(page.get_textpage()) as layer:
                size += layer.count_chars()
                if size > limits.CHARACTERS:
                    raise limits.too_large(f"{limits.CHARACTERS:,} characters of text")
                pages.append(layer.get_text_range())
                drawn = drawn or raw.FPDFPage_CountObjects(page) > 0
    if drawn and not any(text.strip() for text in pages):
        raise Unreadable("is scanned: its pages are pictures with no text. Run it through an OCR program.")
    return pages


def _unwrapped(text: str) -> list[str]:
    """The lines, joined where only the page's edge broke a sentence."""
    lines = [line.strip() for line in text.splitlines()]
    width = max([60, *map(len, lines)])
    joined: list[str] = []
    before = ""
    for line in lines:
        full = len(before) > 0.8 * width and re.search(r"[^\W\d],?$|\d,$", before[-2:])
        if line and len(before) > 30 and (full or (line[0].islower() and before[-1] not in ".!?")):
            joined[-1] += " " + line
        else:
            joined.append(line)
        before = line
    return joined
