"""Files that are pasted or dropped into the vault. None ever takes the place of another."""

import os
import posixpath
import shutil
from itertools import count
from pathlib import Path

from notewright.errors import BadInput, explained
from notewright.strings import storable
from notewright.vault import files
from notewright.vault.links import path_key
from notewright.vault.obsidian import obsidian_settings
from notewright.vault.places import RESERVED, check_inside, without_unfit

_LONGEST_STEM = 180


def attachment_folder(root: Path, note: str) -> str:
    """Obsidian's setting names a folder of the vault, or with "./" one beside the note."""
    setting = obsidian_settings(root).get("attachmentFolderPath")
    chosen = setting.replace("\\", "/").strip() if isinstance(setting, str) else ""
    beside = posixpath.dirname(note) if chosen == "." or chosen.startswith("./") else ""
    folder = posixpath.normpath(posixpath.join(beside, chosen.lstrip("/")))
    return "" if folder == "." else folder


def attach_file(root: Path, note: str, source: Path) -> str:
    """The path of a copy in the vault, or of the file itself if it is there already."""
    real = _real_file(source)
    path = real.relative_to(root).as_posix() if real.is_relative_to(root) else ""
    if path and "/." not in "/" + path and files.is_text(path):
        return path
    return attach(root, note, source.name, source)


def copy_into(root: Path, folder: str, source: Path) -> str:
    """The path of the copy."""
    check_inside(root, posixpath.join(folder, "".join(_fit(source.name))))
    return _store(root, folder, source.name, _real_file(source))


def attach(root: Path, note: str, name: str, content: bytes | Path) -> str:
    folder = attachment_folder(root, note)
    try:
        check_inside(root, posixpath.join(folder, "".join(_fit(name))))
    except BadInput as error:
        raise BadInput(f"The attachment folder that is set in Obsidian cannot be used. {error}") from None
    return _store(root, folder, name, content)


def _real_file(source: Path) -> Path:
    with explained(f"read {source.name}"):
        if source.is_dir():
            raise BadInput(f"{source.name} is a folder. Choose the files that are in it.")
        if not source.is_file():
            raise BadInput(f"{source} is not a file that can be copied.")
        return source.resolve()


def _store(root: Path, folder: str, name: str, content: bytes | Path) -> str:
    """Under the name, or with a number if that is taken. Gives its path."""
    stem, suffix = _fit(name)
    # The draft would take the permissions of a file with its target's name.
    with explained(f"copy {name}"), files.drafted(root / folder / ".new", b"") as draft:
        with draft.open("wb") as stream:
            if isinstance(content, bytes):
                stream.write(content)
            else:
                with content.open("rb") as source:
                    shutil.copyfileobj(source, stream)
            stream.flush()
            os.fsync(stream.fileno())
        # A twin in another case would be the same file on the next computer.
        taken = {path_key(each.name) for each in draft.parent.iterdir()}
        names = (f"{stem}{f' {number}' if number else ''}{suffix}" for number in count())
        while True:
            file = draft.with_name(next(each for each in names if path_key(each) not in taken))
            try:
                files.put_new(draft, file)
            except FileExistsError:
                continue
            files.sync_name(file)
            return posixpath.join(folder, file.name)


def _fit(name: str) -> tuple[str, str]:
    """The stem and ending of a name that every system and every link can hold."""
    name = without_unfit(storable(name)).strip(". ")
    stem, suffix = posixpath.splitext(name)
    stem = stem.encode()[:_LONGEST_STEM].decode(errors="ignore").strip() or "Attachment"
    return f"_{stem}" if RESERVED.match(stem) else stem, suffix
