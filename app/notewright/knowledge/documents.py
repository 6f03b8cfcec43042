"""The text of a document: a PDF, an Office file, a table, a web page or plain text."""

import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from notewright.errors import BadInput, NotewrightError
from notewright.knowledge.formats import limits
from notewright.knowledge.formats.limits import Unreadable

# Each kind's module in formats/, which is imported when first needed, and what people call it.
_KINDS = {
    ".pdf": ("pdf", "a PDF"),
    ".docx": ("word", "a Word document"),
    ".xlsx": ("workbook", "an Excel workbook"),
    ".pptx": ("slides", "a PowerPoint presentation"),
    ".csv": ("delimited", "a table"),
    ".tsv": ("delimited", "a table"),
    ".html": ("page", "a web page"),
    ".htm": ("page", "a web page"),
    ".txt": ("plain", "text"),
}

_OFFICE = {".docx": "word/", ".xlsx": "xl/", ".pptx": "ppt/"}
# Begins both the Office files of before 2007 and today's encrypted ones.
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_BREAK = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
# A terminal's colour codes, and characters that show nothing.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Part:
    # "page 3", "sheet Budget", "slide 2", or "" for the whole.
    place: str
    text: str


def extract(file: Path) -> list[Part]:
    """The parts that hold text. BadInput, naming the file and the cause, if there are none to be had."""
    with opened(file) as data:
        return _parts(data, file.suffix.lower())


@contextmanager
def opened(file: Path) -> Iterator[bytes]:
    """The bytes of a file that is what its name says. A fault in parsing them becomes BadInput."""
    try:
        suffix = file.suffix.lower()
        if suffix not in _KINDS:
            raise Unreadable(f"is not a document. The name of one ends in {', '.join(_KINDS)}.")
        data = _load(file, limits.FILE_BYTES if suffix in (".pdf", *_OFFICE) else limits.TEXT_BYTES)
        _check_kind(data, suffix)
        yield data
    except Unreadable as error:
        raise BadInput(f"{file.name} {error}") from error
    except NotewrightError:
        raise
    except Exception as error:
        # The parsers raise every kind of exception at damaged input.
        raise BadInput(f"{file.name} {limits.BROKEN}") from error


def _parts(data: bytes, suffix: str) -> list[Part]:
    reader = importlib.import_module(f"notewright.knowledge.formats.{_KINDS[suffix][0]}")
    parts, size = [], 0
    for place, lines in reader.read(data):
        kept = []
        for line in lines:
            size += len(line)
            if size > limits.CHARACTERS:
                raise limits.too_large(f"{limits.CHARACTERS:,} characters of text")
            kept.append(line)
        if text := _tidy("\n".join(kept)):
            parts.append(Part(place, text))
    if not parts:
        raise Unreadable("is empty: it holds no text.")
    return parts


def _load(file: Path, most: int) -> bytes:
    try:
        # Reading a pipe would wait for ever.
        if not file.is_file():
            raise Unreadable("is missing, or is not a file. Check the name.")
        if file.stat().st_size > most:
            raise limits.too_large(f"{most // limits.MB} MB")
        data = file.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}. Check the file and its folder.") from error
    if not data:
        raise Unreadable("is empty: it holds no text.")
    return data


def _check_kind(data: bytes, suffix: str) -> None:
    """Refuse a file that is not what its name says, or that would unpack to too much."""
    if data.startswith(_COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(limits.ENCRYPTED)
        raise Unreadable("is misnamed: it is in an old Office format. Save it as .docx, .xlsx or .pptx.")
    found = ""
    if data.startswith(b"PK\x03\x04"):
        names = limits.packed_names(data)
        found = next((kind for kind, start in _OFFICE.items() if any(n.startswith(start) for n in names)), "")
    elif data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        found = ".pdf"
    elif suffix not in (".pdf", *_OFFICE):
        return
    if found != suffix:
        truth = f"{_KINDS[found][1]}. End its name in {found}." if found else ""
        doubt = f"is misnamed or broken: it is not {_KINDS[suffix][1]}. Check its ending, or save it again."
        raise Unreadable(f"is misnamed: it is {truth}" if found else doubt)


def _tidy(text: str) -> str:
    lines = _UNSEEN.sub("", _BREAK.sub("\n", text)).replace("\xa0", " ").split("\n")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip("\n")
