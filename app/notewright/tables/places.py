"""Where a base is written: in a `.base` file, or in a note's `base` block. And the tables in a note."""

import re
from dataclasses import dataclass

from notewright.errors import BadInput
from notewright.vault import markdown
from notewright.vault.text import bare_lines, hunks, splice

_EMBED = re.compile(r"!\[\[([^\[\]|#\n]+\.base(?:#[^\[\]|\n]*?)?)(?:\\?\|[^\[\]\n]*)?\]\]", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    """A table in a note."""

    line: int
    end_line: int
    # "Books.base#Author" for an embed.
    embed: str = ""
    # For a block: which of the note's it is, from 1.
    block: int = 0


def tables_in(text: str) -> list[Place]:
    """Those inside an agent's reply are inert."""
    shape = markdown.outline(text)
    found = [Place(fence.line, fence.end_line, block=number) for number, fence in enumerate(_blocks(text), 1)]
    for number, line in enumerate(shape.lines, 1):
        if "![[" in line and shape.is_live(number):
            found += [
                Place(number, number, each) for each in _EMBED.findall(markdown.without_code_spans(line))
            ]
    return sorted(found, key=lambda place: place.line)


def _blocks(text: str) -> list[markdown.Fence]:
    shape = markdown.outline(text)
    inert = shape.replies | shape.comments
    return [fence for fence in shape.fences if fence.kind == "base" and fence.line not in inert]


@dataclass(frozen=True)
class Source:
    path: str
    # 0 is the whole file.
    block: int = 0

    def __str__(self) -> str:
        return f"{self.path}#{self.block}" if self.block else self.path

    def base_in(self, text: str) -> tuple[str, int]:
        """The base's own text within the file's, and the line that it starts on."""
        if not self.block:
            return text, 1
        fence = self._fence(text)
        return fence.body, fence.line + 1

    def with_base(self, text: str, base: str) -> str:
        """The file's text with another base in this place."""
        if not self.block:
            return base
        fence = self._fence(text)
        for start, end, lines in reversed(hunks(bare_lines(fence.body), bare_lines(base))):
            text = splice(text, fence.line + start, fence.line + end, [fence.prefix + line for line in lines])
        if bare_lines(self._fence(text).body) != bare_lines(base):
            raise BadInput(f"That change would break the block in {self.path}. Edit it in the note.")
        return text

    def _fence(self, text: str) -> markdown.Fence:
        blocks = _blocks(text)
        if len(blocks) < self.block:
            raise BadInput(f"The base block is no longer in {self.path}.")
        return blocks[self.block - 1]
