"""Which moves the disk allows, and which names every system and every link can hold."""

import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from notewright.errors import BadInput, explained
from notewright.vault import files
from notewright.vault.links import path_key
from notewright.vault.relinking import after_move

_UNFIT = re.compile(r'[\x00-\x1f\x7f\\*?"<>:|#^\[\]]')
RESERVED = re.compile(r"(?i)^(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


def is_there(root: Path, path: str) -> bool:
    """Spelt so, even on a disk that ignores case."""
    try:
        return any(each.name == posixpath.basename(path) for each in (root / path).parent.iterdir())
    except OSError:
        return False


def missing_folder(root: Path, path: str) -> str:
    """The outermost folder that must be made for the path, or ""."""
    missing = ""
    while (path := posixpath.dirname(path)) and not os.path.lexists(root / path):
        missing = path
    return missing


def respelt(path: str, folders: Iterable[str]) -> str:
    """With the spelling of the folders that exist, so that no twin appears beside one."""
    around = [each for each in folders if path_key(path).startswith(path_key(each) + "/")]
    folder = max(around, key=lambda each: (each.count("/"), path.startswith(each + "/")), default="")
    return posixpath.join(folder, path.split("/", folder.count("/") + 1)[-1]) if folder else path


def without_unfit(words: str) -> str:
    """With a space for what Windows forbids in a name, or what would break a [[link]] to it."""
    return " ".join(_UNFIT.sub(" ", words).replace("/", " ").split())


def title_as_name(title: str) -> str:
    """As `without_unfit`, but a slash, a bar or a colon leaves a dash."""
    return without_unfit(re.sub(r"[/\\|:]", "-", re.sub(r":\s", " - ", title)))


def unreserved(name: str) -> str:
    """Windows keeps names such as "con" for its devices."""
    return RESERVED.sub(r"\g<0>_", name)


def check_name(name: str) -> None:
    if unfit := _UNFIT.search(name):
        raise BadInput(f"A name cannot hold {unfit[0]!r}: it breaks links, or the file on another system.")
    if name != name.strip() or name.endswith(".") or RESERVED.match(name):
        raise BadInput(f"“{name}” is not a name that every system allows. Choose another.")
    if len(name.encode()) > 255:
        raise BadInput("That name is too long. Choose a shorter one.")


def check_inside(root: Path, path: str) -> None:
    parts = path.split("/")
    if not files.is_text(path) or "\0" in path or "" in parts or ".." in parts or Path(path).anchor:
        raise BadInput(f"{path!r} is not a place in the vault. Give a path such as Projects/Plan.md.")
    if any(part.startswith(".") for part in parts):
        raise BadInput(f"{path} is hidden: names that begin with a dot are left alone.")
    folder = (root / path).parent
    if Path(os.path.realpath(folder)) != folder:
        raise BadInput(f"{path} lies in a linked folder. Use the folder that it leads to.")


def check_new(root: Path, path: str, old: str = "") -> None:
    """That a file or folder may be made at the path. `old` is about to give up its own."""
    check_inside(root, path)
    folder, parts = root, path.split("/")
    for depth, name in enumerate(parts, 1):
        with explained(f"look at {path}"):
            names = [each.name for each in folder.iterdir()] if os.path.isdir(folder) else []  # noqa: PTH112
        # A twin in another case would be the same file on the next computer.
        twins = [folder / each for each in names if path_key(each) == path_key(name)]
        twins = [each for each in twins if not (depth == len(parts) and old and each == root / old)]
        folder = folder / name
        if twins and (depth == len(parts) or folder not in twins or not folder.is_dir()):
            raise BadInput(f"{twins[0].relative_to(root).as_posix()} exists already. Choose another name.")
        # A file may keep the name that it has.
        if not twins and not (depth == len(parts) and name == posixpath.basename(old)):
            check_name(name)


def check_places(root: Path, entries: Mapping[str, files.Entry], old: str, new: str, fresh: bool) -> None:
    """`fresh` is false for a name that the file has had before."""
    check_inside(root, old)
    check_inside(root, new)
    if not is_there(root, old):
        raise BadInput(f"{old} is no longer there, so nothing was moved.")
    if new == old:
        raise BadInput(f"{old} has that name and place already.")
    if new.startswith(old + "/"):
        raise BadInput(f"{old} cannot be moved into itself.")
    if not (root / old).is_dir() and files.is_markdown(old) != files.is_markdown(new):
        raise BadInput("The name of a note, and of no other file, ends in .md. Keep the ending.")
    if fresh:
        check_new(root, new, old)
    elif is_there(root, new):
        raise BadInput(f"There is another {new} now, so nothing was moved back.")
    for path in (path for path, entry in entries.items() if entry.real != path):
        leads = (root / path).readlink()
        before, after = (
            os.path.normpath((root / each).parent / leads) for each in (path, after_move(path, old, new))
        )
        if Path(after).as_posix() != after_move(
            Path(before).as_posix(), (root / old).as_posix(), (root / new).as_posix()
        ):
            raise BadInput(f"{path} is a symbolic link, which this move would break. Remove it first.")
