"""The aliases, tags and links of all notes, kept up by reading only what has changed."""

import posixpath
import re
import threading
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from notewright.errors import NotewrightError
from notewright.vault import markdown
from notewright.vault.files import is_markdown, title_of
from notewright.vault.links import Links, path_key
from notewright.vault.text import bare_lines
from notewright.vault.vault import Vault
from notewright.vault.written import Written, possible_links, written_links

# An open note above this size is not read again at each autosave, since parsing it would slow the typing.
LARGE = 100_000

_PROPERTY = re.compile(r"""(?im)^["']?(?:tags?|alias(?:es)?)["']? *:.*(?:\n(?:[ \t-].*)?$)*""")
_SIMPLE = re.compile(r"(?i)(\w+): *(?:\[([\w /,-]*)\]|((?:\n *- +[\w /-]+)*))\s*")


class Backlink(NamedTuple):
    path: str
    link: Written
    # The line that holds it, and the property that it is a value of, if any.
    text: str
    key: str


@dataclass
class _Facts:
    aliases: list[str]
    tags: list[str]
    size: int
    # The titles that it may link to, and once those have been asked for, its links.
    titles: frozenset[str]
    links: list[Backlink] | None = None


class Overview:
    """Its methods read the disk."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._lock = threading.Lock()
        self._facts: dict[str, _Facts] = {}
        self._stale: set[str] = set()
        self._paths: Collection[str] = ()
        self._links = Links(())

    def refresh(self, paths: Collection[str], changed: Collection[str]) -> None:
        """`paths` are all the files, and `changed` the files and folders that have changed."""
        with self._lock:
            if paths is not self._paths:
                self._paths, self._links = paths, Links(paths)
            folders = tuple(path and f"{path}/" for path in changed if not is_markdown(path))
            self._stale.update(changed, (path for path in self._facts if path.startswith(folders)))
            known, self._facts = self._facts, {}
            for path in filter(is_markdown, paths):
                facts = known.get(path)
                if not facts or (
                    path in self._stale and not (facts.size > LARGE and self._vault.is_open(path))
                ):
                    self._stale.discard(path)
                    with suppress(NotewrightError):
                        facts = _facts_of(self._vault.text_on_disk(path))
                if facts:
                    self._facts[path] = facts
            self._stale &= self._facts.keys()

    def aliases(self) -> dict[str, list[str]]:
        with self._lock:
            return {path: facts.aliases for path, facts in self._facts.items() if facts.aliases}

    def tags(self) -> dict[str, int]:
        """How many notes have each, in the order of a tree. `a/b` counts for `a`, and case does not count."""
        spelling: dict[str, str] = {}
        counts: Counter[str] = Counter()
        with self._lock:
            for facts in self._facts.values():
                nested = ([part for part in tag.split("/") if part] for tag in facts.tags)
                tags = ["/".join(parts[: n + 1]) for parts in nested for n in range(len(parts))]
                counts.update({spelling.setdefault(tag.casefold(), tag) for tag in tags})
        return dict(sorted(counts.items(), key=lambda pair: pair[0].casefold().split("/")))

    def backlinks(self, path: str) -> list[Backlink]:
        """The lines of other notes that link to the file."""
        title, found = path_key(title_of(path)), dict[tuple[str, int], Backlink]()
        with self._lock:
            for source, facts in self._facts.items():
                if title in facts.titles and source != path:
                    for each in self._links_in(source, facts):
                        if self._links.find(each.link.name, source) == path:
                            found.setdefault((source, each.link.line), each)
        return list(found.values())

    def _links_in(self, path: str, facts: _Facts) -> list[Backlink]:
        if facts.links is None:
            with suppress(NotewrightError):
                lines = bare_lines(text := self._vault.text_on_disk(path))
                front = markdown.front_length(lines)
                facts.links = [
                    Backlink(
                        path,
                        link,
                        lines[link.line - 1],
                        _key(lines[: link.line]) if link.line < front else "",
                    )
                    for link in written_links(text)
                ]
        return facts.links or []


def _key(lines: list[str]) -> str:
    """The property that the last of these lines belongs to."""
    return next((line.partition(":")[0] for line in reversed(lines) if re.match(r"[^\s#-].*:", line)), "")


def _facts_of(text: str) -> _Facts:
    """Most notes need neither the Markdown parser nor YAML, which would take minutes over a large vault."""
    lines = bare_lines(text)
    front = markdown.front_length(lines)
    listed = [_listed(each) for each in _PROPERTY.findall("\n".join(lines[1 : max(front - 1, 0)]))]
    body = "\n" + "\n".join(lines[front:])
    inline = markdown.TAG.findall(body)
    if inline and re.search(r"`|~~~|\t| {4}", body):
        inline = markdown.tags(body)
    titles = frozenset(path_key(title_of(posixpath.basename(link.name))) for link in possible_links(text))
    tags = [tag for _, tags in listed for tag in tags] + inline
    return _Facts([name for names, _ in listed for name in names], tags, len(text), titles)


@lru_cache(maxsize=1024)
def _listed(entry: str) -> tuple[list[str], list[str]]:
    """The aliases and the tags in one property."""
    if simple := _SIMPLE.fullmatch(entry):
        values = simple[2].split(",") if simple[2] else re.split(r"\n *- +", simple[3] or "")
        values = [each.strip() for each in values if each.strip()]
        return ([], " ".join(values).split()) if simple[1].lower().startswith("tag") else (values, [])
    text = f"---\n{entry}\n---\n"
    return markdown.aliases(text), markdown.tags(text)
