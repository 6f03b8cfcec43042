"""A mod's files: listing them within limits, and copying them from a folder or a zip."""

import os
import re
import stat
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from notewright.errors import BadInput, explained
from notewright.vault.files import is_text, stamp_of

MANIFEST = "mod.json"
MOST_FILES = 1000
MOST_BYTES = 20_000_000
MOST_DEPTH = 8
_TOO_MUCH = f"a mod holds at most {MOST_FILES:,} files and folders, and {MOST_BYTES // 1_000_000} MB."
_LINK = "a mod holds only plain files and folders, since a link could point outside it. Put the file here."


class Listing(NamedTuple):
    # Each file's path in the mod, with what changes when the file does.
    stamps: dict[str, str]
    faults: list[str]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _is_folder(facts: os.stat_result) -> bool:
    # On Windows a junction passes for one.
    junction: int = getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", -1)
    return stat.S_ISDIR(facts.st_mode) and getattr(facts, "st_reparse_tag", None) != junction


def is_plain_path(path: str) -> bool:
    """Whether it stays below a folder, on any system, and is not hidden."""
    parts = path.split("/")
    odd = re.search(r"[\\:\x00-\x1f]", path) or not is_text(path)
    return not odd and all(part.strip() and not _is_hidden(part) for part in parts)


def scan(folder: Path) -> Listing:
    """Hidden files, such as a `.git` folder, are no part of the mod."""
    stamps: dict[str, str] = {}
    faults: list[str] = []
    waiting, entries, size = [""], 0, 0
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(f"{folder}/{prefix}") as listing:
                found = [(e.name, e.stat(follow_symlinks=False)) for e in listing if not _is_hidden(e.name)]
        except OSError as error:
            faults.append(f"Cannot read {folder / prefix}: {error.strerror}.")
            continue
        for name, facts in sorted(found):
            path, entries = prefix + name, entries + 1
            if stat.S_ISREG(facts.st_mode):
                stamps[path], size = stamp_of(facts), size + facts.st_size
            elif not _is_folder(facts):
                faults.append(f"{folder / path}: {_LINK}")
            elif path.count("/") >= MOST_DEPTH:
                faults.append(f"{folder / path}: a mod's folders go at most {MOST_DEPTH} deep.")
            else:
                waiting.append(path + "/")
        if entries > MOST_FILES or size > MOST_BYTES:
            return Listing({}, [f"{folder}: {_TOO_MUCH}"])
    return Listing(dict(sorted(stamps.items())), faults)


def copy(source: Path, target: Path) -> None:
    """Make the new folder `target` from a mod's folder or zip."""
    with explained(f"copy {source}"):
        target.mkdir()
        if source.is_dir():
            if not os.path.lexists(source / MANIFEST):
                raise BadInput(f"{source} has no {MANIFEST} at its top.")
            listing = scan(source)
            if listing.faults:
                raise BadInput("\n".join(listing.faults))
            for path in listing.stamps:
                put(target / path, (source / path).read_bytes())
        else:
            _unzip(source, target)


def put(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as stream:
        stream.write(data)


def _unzip(source: Path, target: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            left = MOST_BYTES
            for path, member in _members(source, archive).items():
                with archive.open(member) as stream:
                    # The size that a zip states is not to be trusted.
                    data = stream.read(left + 1)
                if (left := left - len(data)) < 0:
                    raise BadInput(f"{source}: {_TOO_MUCH}")
                try:
                    put(target / path, data)
                except (FileExistsError, NotADirectoryError) as error:
                    raise BadInput(f"{source}: it holds {path!r} twice.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise BadInput(f"{source} is neither a mod's folder nor a zip that can be read: {error}.") from error


def _members(source: Path, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The files, by their paths in the mod."""
    found: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        # Some tools on Windows write backslashes.
        path = member.filename.replace("\\", "/").removeprefix("./")
        parts = path.split("/")
        if ".." not in parts and (not parts[-1] or any(map(_is_hidden, parts))):
            continue
        if not is_plain_path(path):
            raise BadInput(f"{source}: its entry {member.filename!r} points outside the mod's folder.")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            raise BadInput(f"{source}: {path}: {_LINK}")
        # Other methods unpack a whole chunk at once, however large it comes out.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput(f"{source}: {path} is locked, or packed in an unusual way. Make a plain zip.")
        if found.setdefault(path, member) is not member:
            raise BadInput(f"{source}: it holds {path!r} twice.")
        if len(found) > MOST_FILES or len(parts) > MOST_DEPTH + 2:
            raise BadInput(f"{source}: {_TOO_MUCH} Its folders go at most {MOST_DEPTH} deep.")
    # A zip of a folder has that folder at its top.
    top = "" if MANIFEST in found else next(iter(found), "").partition("/")[0] + "/"
    if top + MANIFEST not in found or not all(path.startswith(top) for path in found):
        raise BadInput(f"{source} has no {MANIFEST} at its top, or in its one folder.")
    return {path.removeprefix(top): member for path, member in found.items()}
