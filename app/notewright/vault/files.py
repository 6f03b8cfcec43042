"""The disk: which paths are notes, how they are listed and read, and the atomic write."""

import errno
import hashlib
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePath
from typing import NamedTuple

from notewright.errors import BadInput, explained
from notewright.folders import read_whole
from notewright.strings import numbered

TRASH = ".trash"
DOCUMENT_SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx", ".csv", ".tsv", ".html", ".htm", ".txt")
ATTACHMENT_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg", ".canvas", ".base"),
    *(".mp3", ".m4a", ".wav", ".ogg", ".flac", ".3gp", ".mp4", ".mov", ".mkv", ".ogv", ".webm"),
)


class Entry(NamedTuple):
    """A note or document as a listing finds it."""

    # The path itself, or where it leads if it is a symlink.
    real: str
    modified: float
    # Changes when the file does. Empty while the file is so new that its time could hide a second change.
    stamp: str


def title_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[:-3] if is_markdown(name) else name


def is_markdown(path: str) -> bool:
    return path.lower().endswith(".md")


def is_base(path: str) -> bool:
    return path.lower().endswith(".base")


def is_document(path: str) -> bool:
    # Office keeps a lock file named "~$..." beside an open document.
    return path.lower().endswith(DOCUMENT_SUFFIXES) and not path.rpartition("/")[2].startswith("~$")


def is_note_or_document(path: str) -> bool:
    return is_markdown(path) or is_document(path)


def is_attachment(path: str) -> bool:
    return path.lower().endswith(ATTACHMENT_SUFFIXES)


def is_listed(path: str) -> bool:
    """Whether it is of a kind that the window shows."""
    return is_note_or_document(path) or is_attachment(path) or is_base(path)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def is_text(text: str) -> bool:
    """False if it holds surrogates, as an undecodable file name does."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def real_path(root: Path, path: str, is_kind: Callable[[str], bool] = is_markdown) -> str:
    """Where a note's path leads, symlinks followed. BadInput unless both are notes in the vault."""
    if not is_text(path) or "\0" in path:
        raise BadInput(f"{path!a} holds characters that a note's path cannot.")
    parts = PurePath(path).parts
    if PurePath(path).anchor or ".." in parts:
        raise BadInput(f'{path} leaves the vault. Give a path inside it, such as "Projects/Plan.md".')
    if any(part.startswith(".") for part in parts):
        raise BadInput(f"{path} is hidden: names that begin with a dot are not notes.")
    if not is_kind(path):
        raise BadInput(f'"{path}" is not a note. The name of a note ends in .md.')
    target = Path(os.path.realpath(root / path))
    if not target.is_relative_to(root):
        raise BadInput(f"{path} is a link that leaves the vault. Move the note itself into the vault.")
    real = target.relative_to(root).as_posix()
    if "/." in "/" + real or not is_kind(real) or not is_text(real):
        raise BadInput(f"{path} is a link to something that is not a note.")
    return real


def _linked(root: Path, path: str, wanted: Callable[[str], bool]) -> str:
    """Where a symlink leads, or "" unless that is a wanted file in the vault."""
    target = Path(os.path.realpath(root / path))
    real = target.relative_to(root).as_posix() if target.is_relative_to(root) else ""
    return real if "/." not in "/" + real and wanted(real) and is_text(real) else ""


def stamp_of(stat: os.stat_result) -> str:
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}"


def stamp_at(path: Path | str) -> tuple[int, str] | None:
    """What changes when the file is changed or replaced. None if it is not there."""
    try:
        seen = os.stat(path)  # noqa: PTH116 - asked each second for each mod, and a Path is slow to make
    except OSError:
        return None
    return seen.st_ino, stamp_of(seen)


def is_settled(stat: os.stat_result) -> bool:
    """Whether the file is old enough that a second change would alter its stamp."""
    return abs(time.time() - stat.st_mtime) > 2


def scan(
    root: Path, folder: str = "", wanted: Callable[[str], bool] = is_markdown
) -> tuple[dict[str, Entry], list[str]]:
    """The wanted files and the folders below a folder. Linked folders, which can loop, are not entered."""
    notes: dict[str, Entry] = {}
    folders: list[str] = []
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(root / prefix) as listing:
                found = [each for each in listing if not each.name.startswith(".") and is_text(each.name)]
        except OSError:
            continue
        for each in found:
            path = prefix + each.name
            inside = not folder or path.startswith(folder + "/")
            try:
                if each.is_dir(follow_symlinks=False):
                    if inside:
                        folders.append(path)
                    if inside or (folder + "/").startswith(path + "/"):
                        waiting.append(path + "/")
                elif inside and wanted(path) and each.is_file():
                    stat = each.stat()
                    if real := _linked(root, path, wanted) if each.is_symlink() else path:
                        notes[path] = Entry(real, stat.st_mtime, stamp_of(stat) if is_settled(stat) else "")
            except OSError:
                continue
    return dict(sorted(notes.items())), sorted(folders)


def read_bytes(file: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return read_whole(file)
    except (FileNotFoundError, NotADirectoryError):
        return None


def decode(data: bytes) -> tuple[str, bool]:
    """The text, and whether it was UTF-8."""
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return data.decode("utf-16", "replace"), False
    try:
        # UTF-16 without a BOM can pass for UTF-8 that is half zeros.
        return data.decode(), data.count(0) * 3 <= len(data)
    except UnicodeDecodeError:
        return data.decode(errors="replace"), False


def is_writable(file: Path) -> bool:
    # The mode counts even for a user whom the system would let through.
    return os.access(file, os.W_OK) and bool(file.stat().st_mode & 0o222)


@contextmanager
def drafted(file: Path, data: bytes) -> Iterator[Path]:
    """A hidden sibling that holds `data` safely on disk, with the file's permissions. Gone afterwards."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".notewright-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            if file.exists():
                _copy_permissions(file, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_whole(file: Path, data: bytes) -> None:
    """Make or replace a file in one step. A note is written by `Vault.write` instead."""
    with explained(f"write {file}"), drafted(file, data) as draft:
        draft.replace(file)


def is_draft(name: str) -> bool:
    return bool(re.fullmatch(r"\.notewright-[0-9a-f]+\.tmp", name))


def drafts(root: Path) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if name.startswith(".") and is_draft(name)]
    return found


def _copy_permissions(file: Path, draft: Path) -> None:
    # Some file systems have no owners or modes.
    if hasattr(os, "chown"):
        with suppress(OSError):
            stat = file.stat()
            os.chown(draft, stat.st_uid if os.geteuid() == 0 else -1, stat.st_gid)
    with suppress(OSError):
        shutil.copystat(file, draft)
        os.utime(draft)


def swap(draft: Path, file: Path) -> bool:
    """Exchange the two in one step, which keeps what was displaced. False if the system cannot."""
    call = _rename_call(exchange=True)
    return call is not None and call(os.fsencode(draft), os.fsencode(file)) == 0


def move(source: Path, target: Path) -> None:
    """Rename a file or folder. It never takes the place of another."""
    target.parent.mkdir(parents=True, exist_ok=True)
    call = _rename_call(exchange=False)
    if call is None or call(os.fsencode(source), os.fsencode(target)) != 0:
        # On a disk that ignores case, a new spelling seems to be taken by the file itself.
        if os.path.lexists(target) and not os.path.samestat(source.lstat(), target.lstat()):
            raise FileExistsError(errno.EEXIST, "The new name has been taken")
        source.rename(target)
    sync_name(target)
    sync_name(source)


@cache
def _rename_call(exchange: bool) -> Callable[[bytes, bytes], int] | None:
    """The system's rename that exchanges two files, or else the one that refuses to replace."""
    if sys.platform not in ("linux", "darwin"):
        return None
    import ctypes

    library, here = ctypes.CDLL(None), -100
    if hasattr(library, "renameat2"):
        return lambda one, other: library.renameat2(here, one, here, other, 2 if exchange else 1)
    if hasattr(library, "renamex_np"):
        return lambda one, other: library.renamex_np(one, other, 2 if exchange else 4)
    return None


def put_new(draft: Path, file: Path) -> None:
    """Make the draft a new file in one step. It never takes the place of another."""
    try:
        os.link(draft, file)
    except OSError:
        # FAT and some shares have no hard links.
        if os.path.lexists(file):
            raise FileExistsError(errno.EEXIST, "It exists already") from None
        draft.rename(file)


def sync_name(file: Path) -> None:
    # Makes the new name last through a power cut. Windows cannot open a folder.
    with suppress(OSError):
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def trash_folder(root: Path) -> Path:
    trash = root / TRASH
    if trash.is_symlink():
        raise BadInput(f"{trash} is a link, which may leave the vault. Make it an ordinary folder.")
    trash.mkdir(exist_ok=True)
    return trash


def place_in_trash(root: Path, path: str) -> Path:
    """A name for the note that is free in the vault's trash."""
    trash, file = trash_folder(root), root / path
    targets = (trash / f"{stem}{file.suffix}" for stem in numbered(file.stem, " "))
    return next(each for each in targets if not os.path.lexists(each))
