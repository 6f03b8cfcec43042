"""An automation's log: the replies below its block that carry its id, newest first."""

from collections.abc import Iterator, Sequence

from notewright.automations.parse import Block
from notewright.blocks.replies import find_reply, is_untouched, put_reply
from notewright.vault.markdown import REPLY_HEADER
from notewright.vault.text import bare_lines, splice


def add_entry(text: str, block: Block, entry: Sequence[str]) -> str:
    """With the oldest entries beyond `keep` removed. One that a person has typed in is theirs, and stays."""
    if block.keep is not None:
        for above, last, _ in reversed(list(_entries(text, block))[max(block.keep - 1, 0) :]):
            text = splice(text, above, last, [])
    return text if block.keep == 0 else put_reply(text, block.end_line, block.prefix, entry, replace=False)


def count_entry(text: str, block: Block, entry: Sequence[str]) -> int:
    """How often the log holds this very entry."""
    wanted = [block.prefix + line for line in entry]
    return sum(lines == wanted for _, _, lines in _entries(text, block))


def _entries(text: str, block: Block) -> Iterator[tuple[int, int, list[str]]]:
    """Each entry that is still the block's own: the last line of what is above it, its own, and its lines."""
    lines, above = bare_lines(text), block.end_line
    while found := find_reply(lines, above, block.prefix):
        first, last = found
        header = REPLY_HEADER.match(lines[first - 1])
        # A line straight below a quote is part of it, so it counts as typing in the entry.
        joined = last < len(lines) and lines[last].strip(" \t>") and not _opens_block(lines[last])
        if header and header["agent"] == block.id and is_untouched(lines[first - 1 : last]) and not joined:
            yield above, last, lines[first - 1 : last]
        above = last


def _opens_block(line: str) -> bool:
    return line.lstrip(" \t>").startswith(("```", "~~~", "#", "- ", "* ", "+ "))
