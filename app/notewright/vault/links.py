"""Which note a link means, as Obsidian decides it."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import quote

from notewright.vault.files import is_markdown, title_of
from notewright.vault.markdown import link_target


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


class Links:
    """Resolves many links among the same paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(path_key(posixpath.basename(path)), []).append(path)

    def resolve(self, target: str, source_path: str) -> str | None:
        target = link_target(target.strip().removeprefix("!").removeprefix("[[").removesuffix("]]"))
        if not target:
            return source_path or None
        return self._find(target, source_path) or self._find(target + ".md", source_path)

    def _find(self, target: str, source_path: str) -> str | None:
        folder = posixpath.dirname(source_path)
        named = self._by_name.get(path_key(posixpath.basename(target)), [])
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
