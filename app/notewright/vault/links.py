"""Which note a link means, as Obsidian decides it."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from notewright.vault.files import is_markdown, scan, title_of


def path_key(path: str) -> str:
    """The same for paths that differ only in case, or in how accents are stored."""
    return unicodedata.normalize("NFC", path).casefold()


def link_to(path: str, label: str = "", part: str = "") -> str:
    """A link that means this file and no namesake. `part` is what follows a "#"."""
    target, part = path[:-3] if is_markdown(path) else path, part and f"#{part}"
    label = re.sub(r"[\[\]|]", " ", label or title_of(path))
    if re.search(r"[\[\]|]", path):
        # A wikilink cannot hold these.
        return f"[{label}]({quote(path, errors='replace')}{part})"
    return f"[[{target}{part}]]" if label == target else f"[[{target}{part}|{label}]]"


def by_label(text: str) -> str:
    """The text with each wikilink as a reader sees it."""
    return re.sub(r"\[\[[^\[\]|\n]*\|", "[[", text)


def split_link(link: str) -> tuple[str, str, str]:
    """The name, part and label of `name#part|label`, with or without its brackets."""
    target, _, label = link.strip().removeprefix("![[").removeprefix("[[").removesuffix("]]").partition("|")
    # In a table the label's bar is written "\|".
    name, _, part = target.removesuffix("\\").partition("#")
    return name.strip(), part.strip(), label.strip()


def relative(path: str, source_path: str) -> str:
    """The way to `path` from the folder of the linking note."""
    return posixpath.relpath("/" + path, "/" + posixpath.dirname(source_path))


class Links:
    """Resolves many links among the same paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(path_key(posixpath.basename(path)), []).append(path)

    @classmethod
    def of(cls, root: Path) -> "Links":
        """Among all the vault's files, attachments included. It reads the disk."""
        return cls(scan(root, wanted=lambda _: True)[0])

    def resolve(self, target: str, source_path: str) -> str | None:
        """The file that a wikilink means. An alias is only ever a label, so it names none."""
        return self.find(split_link(target)[0], source_path)

    def find(self, name: str, source_path: str) -> str | None:
        """As `resolve`, for a bare name, in which "#" and "|" are letters."""
        if not name:
            return source_path or None
        # A file with no ending does not stand in the way of the note of that name.
        whole = self._find(name, source_path) if "." in posixpath.basename(name) else None
        return whole or self._find(name + ".md", source_path)

    def shortest(self, path: str, source_path: str = "") -> str:
        """What to write for `path`: its name if no other file has it, else its path."""
        name = posixpath.basename(path)
        alone = len(self._by_name.get(path_key(name), ())) < 2
        return self.spelt(name if alone else path, path, source_path)

    def spelt(self, name: str, path: str, source_path: str) -> str:
        """`name` without ".md", unless that would mean another file than `path`."""
        return name[:-3] if is_markdown(name) and self.find(name[:-3], source_path) == path else name

    def _find(self, target: str, source_path: str) -> str | None:
        folder = posixpath.dirname(source_path)
        named = self._by_name.get(path_key(posixpath.basename(target)), [])
        if len(named) == 1 and "/" not in target:
            return named[0]
        # Where only case tells two files apart, the one spelt as in the link wins.
        named = sorted(named, key=lambda path: (not path.endswith(target), len(path), path))
        beside = posixpath.normpath(posixpath.join(folder, target))
        places = [beside] if target.startswith(("./", "../")) else [target.lstrip("/"), beside]
        for place in places:
            for path in named:
                if path_key(path) == path_key(place):
                    return path
        ending = [path for path in named if path_key(path).endswith("/" + path_key(target))]
        below = [path for path in ending if path.startswith(folder + "/")]
        return next(iter(below + ending), None)


def resolve_link(target: str, source_path: str, paths: Iterable[str]) -> str | None:
    """From the root, else beside the linking note, else the shortest path that ends so."""
    return Links(paths).resolve(target, source_path)
