"""Plain text, in the encodings that editors and spreadsheets save."""

import re

from bs4.dammit import EncodingDetector, UnicodeDammit

from notewright.knowledge.formats.limits import Places, Unreadable


def read(data: bytes) -> Places:
    yield "", [decode(data)]


def decode(data: bytes, *, html: bool = False) -> str:
    """By its BOM, else as UTF-8, else as it declares, else as Windows-1252 or charset-normalizer's guess."""
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) if html else None
    # Browsers read Latin-1 as Windows-1252 too.
    if declared and not re.match(r"utf|iso-8859-1$|latin-?1$|us-ascii", declared):
        likely = [declared]
    else:
        # The guess is often wrong for Western text, which has no long runs of bytes beyond ASCII.
        likely = [] if re.search(rb"[\x80-\xff]{4}", data) else ["cp1252"]
    text = UnicodeDammit(data, user_encodings=["utf-8", *likely]).unicode_markup
    start = (text or "")[:10_000].rstrip("\0")
    # Exports hold a stray control character, and binary files are full of them.
    if text is None or len(re.findall(r"[\x00-\x08\x0e-\x1a]", start)) > 2 + len(start) / 50:
        raise Unreadable("is misnamed or broken: it is not text. Check its ending, or save it as UTF-8.")
    return text.removeprefix("\ufeff")
