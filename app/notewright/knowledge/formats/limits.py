"""How much of a document is read, and the reasons for reading none of it."""

import io
from collections.abc import Iterable, Iterator

Places = Iterator[tuple[str, Iterable[str]]]

MB = 1_000_000
FILE_BYTES = 100 * MB
TEXT_BYTES = 10 * MB
UNPACKED_BYTES = 200 * MB
# Parsed XML takes many times its size in memory.
XML_BYTES = 40 * MB
PAGES = 3_000
CELLS = 300_000
CHARACTERS = 5_000_000

BROKEN = "is broken. Open it in the program that made it, and save it again."
ENCRYPTED = "is encrypted. Save a copy without the password."


class Unreadable(Exception):
    """Its message goes on from the file's name."""


def too_large(limit: str) -> Unreadable:
    return Unreadable(f"is too large: the limit is {limit}. Split it into smaller files.")


def packed_names(data: bytes) -> list[str]:
    """What a zip file holds. Its stated sizes can be trusted, for zipfile unpacks no more than those."""
    import zipfile

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable(ENCRYPTED)
    if sum(member.file_size for member in members) > UNPACKED_BYTES:
        raise too_large(f"{UNPACKED_BYTES // MB} MB when unpacked")
    if sum(member.file_size for member in members if member.filename.endswith((".xml", ".rels"))) > XML_BYTES:
        raise too_large(f"{XML_BYTES // MB} MB of XML when unpacked")
    return [member.filename for member in members]
