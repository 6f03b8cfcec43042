"""The values that stand for things in a vault, and the one door through which an expression reads it."""

from dataclasses import dataclass
from typing import Any

FILE_FIELDS = (
    *("name", "basename", "path", "folder", "ext", "size", "ctime", "mtime"),
    *("tags", "links", "embeds", "backlinks", "properties", "file"),
)


@dataclass(frozen=True, slots=True)
class Link:
    # As it was written, with any "#heading".
    target: str
    label: str = ""
    # None if it leads nowhere, or to a file that may not be read.
    path: str | None = None

    def __str__(self) -> str:
        if "://" in self.target:
            return f"[{self.label}]({self.target})" if self.label else self.target
        return f"[[{self.target}|{self.label}]]" if self.label else f"[[{self.target}]]"

    @property
    def name(self) -> str:
        """What a reader sees."""
        if self.label or "://" in self.target:
            return self.label or self.target
        return self.target.partition("#")[0].rpartition("/")[2].removesuffix(".md") or self.target

    @property
    def key(self) -> str:
        """The same for links to one file, and for loose links of the same text."""
        return self.path or "[[" + self.target.partition("#")[0].strip().casefold().removesuffix(".md")


@dataclass(frozen=True, slots=True)
class File:
    path: str

    def __str__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        name = self.path.rpartition("/")[2]
        return name[:-3] if name[-3:].lower() == ".md" else name

    @property
    def key(self) -> str:
        return self.path

    def link(self, label: str = "") -> Link:
        return Link(self.path.removesuffix(".md"), label, self.path)


@dataclass(frozen=True, slots=True)
class Display:
    """Something for a view to draw. `source` comes from notes, so it is not to be trusted."""

    # "image", "icon" or "html".
    kind: str
    source: str

    def __str__(self) -> str:
        return self.source


class Tag(str):
    """Text that equals the same tag in any case, with or without "#"."""

    __slots__ = ()


class Files:
    """Outside a table there are none."""

    def link(self, text: str, source: str) -> Link:
        """The link that the text makes when it stands in the file `source`."""
        return Link(*split_link(text))

    def read(self, path: str, group: str, key: str) -> Any:
        """One value of a file. The groups are `note`, `file`, `formula` and `ai`."""
        return None


def split_link(text: str) -> tuple[str, str]:
    """The target and the label, whether or not the text has its brackets."""
    text = text.strip()
    if text.endswith("]]") and text.startswith(("[[", "![[")):
        text = text[text.index("[") + 2 : -2]
    target, _, label = text.partition("|")
    # In a Markdown table the bar is written "\|".
    return target.rstrip("\\").strip(), label.strip()


def tag_key(text: str) -> str:
    return text.strip().strip("#/").casefold()
