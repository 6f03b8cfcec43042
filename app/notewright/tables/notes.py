"""The files that one table may see, with their properties and links as values. Scope is enforced here."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import Any

from notewright.expressions.dates import Date, read_date
from notewright.expressions.files import File, Link, Tag, split_link, tag_key
from notewright.expressions.syntax import Fault
from notewright.expressions.values import to_text
from notewright.tables.facts import Facts
from notewright.vault.links import Links, path_key

LINK = re.compile(r"!?\[\[[^\[\]\n]+\]\]")
DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}[0-9:.]*(?:Z|[+-][0-9:]+)?)?")
_CHECKED = {"true": True, "yes": True, "false": False, "no": False}
_DECIMAL = re.compile(r"[+-]?[0-9]{1,30}(?:\.[0-9]+)?")


class Notes:
    def __init__(self, facts: dict[str, Facts], can_read: Callable[[str], bool], zone: tzinfo | None) -> None:
        self._all = facts
        self._can_read = can_read
        self._zone = zone
        self.visible = {path: each for path, each in facts.items() if can_read(path)}
        self._resolver: Links | None = None
        self._links: dict[tuple[str, str], Link] = {}
        # The file names that links have been resolved by.
        self._names: set[str] = set()
        self._dates: dict[str, Date | str] = {}
        # Where each file's links lead, and the other way round. Made when a backlink is first asked for.
        self._leads: dict[str, set[str]] = {}
        self._sources: dict[str, set[str]] | None = None

    @property
    def is_scoped(self) -> bool:
        return len(self.visible) < len(self._all)

    def update(self, facts: dict[str, Facts]) -> set[str] | None:
        """The paths whose values may have changed. None if links now lead elsewhere: start afresh."""
        old = self._all
        if facts is old:
            return set()
        changed = {path for path, each in facts.items() if old.get(path) is not each}
        added = changed - old.keys()
        gone = old.keys() - facts.keys() if len(old) + len(added) > len(facts) else set()
        if added or gone:
            if any(_name_of(path) in self._names for path in added | gone):
                return None
            self._resolver = None
        self._all = facts
        changed = set(filter(self._can_read, changed | gone))
        for path in changed:
            if path in gone:
                self.visible.pop(path, None)
            else:
                self.visible[path] = facts[path]
        if self._sources is not None:
            changed |= self._index(changed, self._sources)
        return changed

    def link(self, text: str, source: str) -> Link:
        folder = source.rpartition("/")[0]
        link = self._links.get((text, folder))
        if link is None:
            target, label = split_link(text)
            if target.startswith("#"):
                return Link(target, label, source or None)
            path = self._resolve(target, folder) if target and "://" not in target else None
            link = self._links[text, folder] = Link(target, label, path if path in self.visible else None)
        return link

    def link_to(self, path: str, source: str) -> str:
        """The shortest wikilink that leads from `source` to the file."""
        name = File(path).name
        return f"[[{name if self.link(name, source).path == path else path.removesuffix('.md')}]]"

    def _resolve(self, target: str, folder: str) -> str | None:
        # Among all files, so that a link out of scope is not taken for a namesake inside it.
        self._resolver = self._resolver or Links(self._all)
        self._names.add(_name_of(target.partition("#")[0].strip()))
        return self._resolver.resolve(target, f"{folder}/note" if folder else "note")

    def value(self, data: Any, source: str, kind: str = "") -> Any:
        """A property as expressions see it. `kind` is its declared type, if it has one."""
        sort = type(data)
        if kind == "list" and data is not None:
            return [self.value(item, source) for item in (data if sort is list else [data])]
        if sort is str:
            if data[-2:] == "]]" and LINK.fullmatch(data):
                return self.link(data, source)
            if data[4:5] == "-" and kind not in ("text", "select"):
                return self._dates.get(data) or self._date(data)
            if kind == "number" and _DECIMAL.fullmatch(data.strip()):
                return Decimal(data)
            return _CHECKED.get(data.lower(), data) if kind == "checkbox" else data
        if sort is int or sort is float:
            number = Decimal(data if sort is int else repr(data))
            return to_text(number) if kind in ("text", "select") else number
        if sort is list:
            return [self.value(item, source, kind) for item in data]
        return {key: self.value(item, source) for key, item in data.items()} if sort is dict else data

    def _date(self, text: str) -> Date | str:
        self._dates[text] = text
        if DATE.fullmatch(text):
            with suppress(Fault, OverflowError, ValueError, OSError):
                self._dates[text] = read_date(text, self._zone)
        return self._dates[text]

    def file_field(self, path: str, key: str) -> Any:
        """Any but `properties`."""
        facts = self.visible[path]
        folder, _, name = path.rpartition("/")
        stem, dot, ext = name.rpartition(".")
        match key:
            case "name":
                return stem if dot and ext.lower() == "md" else name
            case "basename":
                return stem or name
            case "path":
                return path
            case "folder":
                return folder or "/"
            case "ext":
                return ext.lower() if dot else ""
            case "file":
                return File(path)
            case "tags":
                inline = facts.body().tags
                listed = [
                    each for key, each in facts.front().properties.items() if key.lower() in ("tags", "tag")
                ]
                return tags_of([listed, inline])
            case "links":
                return self._links_of(path)
            case "embeds":
                return _distinct(self.link(text, path) for text in facts.body().embeds)
            case "backlinks":
                if self._sources is None:
                    self._sources = {}
                    self._index(self.visible, self._sources)
                return [File(source).link() for source in sorted(self._sources.get(path, ()))]
        return self._of_stat(facts, key)

    def _of_stat(self, facts: Facts, key: str) -> Any:
        stat = facts.stat()
        if stat is None or key == "size":
            return stat and Decimal(stat.st_size)
        # Where the system does not tell when a file was made, this is the earliest time that it does tell.
        made = getattr(stat, "st_birthtime", min(stat.st_ctime, stat.st_mtime))
        with suppress(OverflowError, ValueError, OSError):
            at = datetime.fromtimestamp(stat.st_mtime if key == "mtime" else made, self._zone)
            return Date(at.replace(tzinfo=None), timed=True)
        return None

    def _links_of(self, path: str) -> list[Link]:
        facts = self.visible[path]
        written = facts.body().links
        above = [
            text for text in _texts(facts.front().properties) if text[-2:] == "]]" and LINK.fullmatch(text)
        ]
        return _distinct(self.link(text, path) for text in above + written)

    def _index(self, paths: Iterable[str], sources: dict[str, set[str]]) -> set[str]:
        """Note where these files' links lead. Gives the files whose backlinks that changes."""
        touched: set[str] = set()
        for path in paths:
            links = self._links_of(path) if path in self.visible else []
            leads = {link.path for link in links if link.path and link.path != path}
            for target in leads ^ self._leads.get(path, set()):
                sources.setdefault(target, set()).symmetric_difference_update((path,))
                touched.add(target)
            self._leads[path] = leads
        return touched


def tags_of(data: Any) -> list[Tag]:
    words = (word.lstrip("#") for text in _texts(data) for word in text.replace(",", " ").split())
    found: dict[str, Tag] = {}
    for word in filter(None, words):
        found.setdefault(tag_key(word), Tag(word))
    return list(found.values())


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)


def _distinct(links: Iterable[Link]) -> list[Link]:
    found: dict[str, Link] = {}
    for link in links:
        found.setdefault(link.key, link)
    return list(found.values())


def _name_of(path: str) -> str:
    return path_key(path.rpartition("/")[2]).removesuffix(".md")
