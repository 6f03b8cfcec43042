"""The one Markdown parser. It finds where things are; edits are made on the original lines."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from notewright.vault.pieces import pieces, whole
from notewright.vault.text import bare_lines
from notewright.vault.yaml_reading import MAX_CHARACTERS, Broken, PastLimit, load, load_simple

# Matches from the start of a line. `prefix` is what stands before the reply's own ">".
REPLY_HEADER = re.compile(
    r"(?P<prefix>[ \t>]*)> ?🤖 \*\*(?P<agent>[^*\r\n]+)\*\* · (?P<at>\d{4}-\d\d-\d\d \d\d:\d\d)"
    r"(?: <!--(?P<checksum>[0-9a-f]+)-->)?"
)
TAG = re.compile(r"(?<!\S)#(?!\d+(?![\w/-]))([\w/-]+)")

_KEY = re.compile(r"""\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^\s>`*-][^:]*)\s*:(?:\s|$)""")
_TAGS, _ALIASES = ("tags", "tag"), ("aliases", "alias")
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")
# A note of up to so many lines is parsed in one go.
_SHORT = 300


@dataclass(frozen=True)
class Fence:
    line: int
    # The closing fence, or the last line of one that is not closed.
    end_line: int
    info: str
    body: str
    closed: bool
    # What a further line needs in front to stay in the same list item or quote.
    prefix: str

    @property
    def kind(self) -> str:
        """The first word after the opening fence, such as `ask`."""
        return next(iter(self.info.split()), "")


@dataclass(frozen=True)
class Heading:
    line: int
    end_line: int
    level: int
    text: str


@dataclass(frozen=True)
class Outline:
    lines: tuple[str, ...]
    # How many lines the front matter takes, with its two rules.
    front: int
    fences: tuple[Fence, ...]
    headings: tuple[Heading, ...]
    # The first line of each list item, and its last one that is not blank.
    items: dict[int, int]
    code: frozenset[int]
    comments: frozenset[int]
    replies: frozenset[int]

    def is_live(self, line: int) -> bool:
        """Whether the line is the note's own prose, where a task counts."""
        return line > self.front and not (line in self.code or line in self.comments or line in self.replies)


# Few, since each holds a whole version of a note.
@lru_cache(maxsize=4)
def outline(text: str) -> Outline:
    lines = bare_lines(text)
    front = front_length(lines)
    found: list[Fence] = []
    headings: list[Heading] = []
    items: dict[int, int] = {}
    code: set[int] = set()
    comments: set[int] = set()
    replies: set[int] = set()
    for start, _, spans in pieces(lines, front) if len(lines) > _SHORT else [whole(lines, front)]:
        for span in spans:
            if span.type == "paragraph":
                continue
            first, last = start + span.first + 1, min(start + span.end, len(lines))
            numbers = range(first, last + 1)
            if span.type == "item":
                while last > first and not lines[last - 1].strip(" \t>"):
                    last -= 1
                items[first] = last
            elif span.type == "fence":
                prefix = re.sub(r"[^>\s]", " ", lines[first - 1].partition(span.markup)[0])
                found.append(Fence(first, last, span.info, span.content, span.is_closed, prefix))
                code.update(numbers)
            elif span.type == "indented":
                code.update(numbers)
            elif span.type == "comment":
                comments.update(numbers)
            elif span.type == "quote" and REPLY_HEADER.match(lines[first - 1]):
                replies.update(numbers)
            elif span.type == "heading":
                headings.append(Heading(first, last, span.level, span.content))
    comments |= percent_comments(lines, lambda line: line <= front or line in code or line in replies)
    sets = frozenset(code), frozenset(comments), frozenset(replies)
    return Outline(tuple(lines), front, tuple(found), tuple(headings), items, *sets)


def front_length(lines: list[str]) -> int:
    """How many lines the front matter takes, with its two rules."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    first = ""
    for number in range(1, len(lines)):
        line = lines[number].rstrip()
        if line in ("---", "..."):
            # Two rules around prose are not front matter.
            return number + 1 if not first or first[0] == "{" or _KEY.match(first) else 0
        if not first and line[:1] != "#":
            first = line
    return 0


def percent_comments(lines: list[str], skipped: Callable[[int], bool]) -> set[int]:
    """The lines of Obsidian's %% comments that span several lines."""
    inside: set[int] = set()
    start = 0
    for number, line in enumerate(lines, 1):
        if "%%" not in line or line.count("%%") % 2 == 0 or skipped(number):
            continue
        if start:
            inside.update(range(start, number + 1))
            start = 0
        elif line.lstrip().startswith("%%"):
            start = number
    return inside


def fences(text: str) -> list[Fence]:
    """Every fenced block, those inside replies included."""
    return list(outline(text).fences)


def reply_lines(text: str) -> set[int]:
    return set(outline(text).replies)


def front_matter(text: str) -> dict[str, Any]:
    """The note's properties; none if they are not valid YAML, or are past its limits."""
    try:
        return read_front_matter(text)
    except Broken:
        return {}


def read_front_matter(text: str) -> dict[str, Any]:
    """The same, but raises Broken."""
    lines = bare_lines(text)
    length = front_length(lines)
    data = load("\n".join(lines[1 : length - 1])) if length else None
    return data if isinstance(data, dict) else {}


def passed_limit(text: str) -> str:
    """The limit for which the note's tags and aliases are not read, if there is one."""
    lines = bare_lines(text)
    inside = lines[1 : max(front_length(lines) - 1, 1)]
    front = "\n".join(inside)
    # YAML is slow to load, and simple lines can pass no limit but the length.
    if _may_have(front, *_TAGS, *_ALIASES) and (len(front) > MAX_CHARACTERS or load_simple(inside) is None):
        try:
            load(front)
        except Broken as error:
            return str(error) if isinstance(error, PastLimit) else ""
    return ""


def _may_have(text: str, *keys: str) -> bool:
    return bool(re.search(rf"(?i)(?:{'|'.join(keys)})[\"' ]*:", text))


def _listed(text: str, *keys: str) -> list[str]:
    """The values of properties that hold a list, or text with commas."""
    # YAML is slow to load, and most notes have none of the keys.
    if not _may_have(text, *keys):
        return []
    values: list[object] = []
    for key, value in front_matter(text).items():
        if key.lower() in keys and value is not None:
            values += value if isinstance(value, list) else str(value).split(",")
    return [str(value).strip() for value in values if isinstance(value, str | int) and str(value).strip()]


def aliases(text: str) -> list[str]:
    return _listed(text, *_ALIASES)


def names(text: str) -> list[str]:
    """What else the note is called: its aliases, and a heading that opens it."""
    lines = bare_lines(text)
    first = next((line for line in lines[front_length(lines) :] if line.strip()), "")
    return aliases(text) + ([first[2:].strip()] if first.startswith("# ") else [])


def tags(text: str) -> list[str]:
    """The tags in the front matter and the prose, without "#"."""
    listed = [tag.lstrip("#") for value in _listed(text, *_TAGS) for tag in value.split()]
    inline = TAG.findall(_prose(text)) if "#" in text else []
    return list(dict.fromkeys(listed + inline))


def _prose(text: str) -> str:
    shape = outline(text)
    lines = (line for n, line in enumerate(shape.lines, 1) if n > shape.front and n not in shape.code)
    return without_code_spans("\n".join(lines))


def without_code_spans(text: str) -> str:
    return _CODE_SPAN.sub(" ", text)
