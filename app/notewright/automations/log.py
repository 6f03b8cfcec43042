"""An automation's log: the replies below its block that carry its id, newest first."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from notewright.automations.notes import Held
from notewright.automations.parse import Block
from notewright.blocks.replies import find_reply, put_reply
from notewright.vault.markdown import REPLY_HEADER, outline
from notewright.vault.seals import is_untouched
from notewright.vault.text import bare_lines, end_of, splice, split_lines


def add_entry(
    text: str, held: Held, block: Block, entry: Sequence[str], keep: int | None
) -> tuple[str, Held | None]:
    """The text with the entry on top, and without those beyond `keep`. One that a person typed in stays.

    Also what the new text holds, where that is known without parsing it, which is slow for a long log.
    """
    after = text if keep is None else _pruned(text, block, max(keep - 1, 0))
    lines = split_lines(after)
    if keep == 0:
        return after, None
    if block.prefix or not end_of(lines[block.end_line - 1]):
        return put_reply(after, block.end_line, block.prefix, entry, replace=False), None
    # Outside lists and quotes, only the line that follows a fence bears on a reply under it.
    start, stop = block.line - 1, block.end_line + 1
    near = put_reply("".join(lines[start:stop]), block.end_line - start, "", entry, replace=False)
    after = "".join([*lines[:start], near, *lines[stop:]])
    return after, held.shifted(block.end_line, _line_ends(after) - _line_ends(text))


def count_on_top(text: str, block: Block, entry: Sequence[str]) -> int:
    """How many times in a row the log begins with this very entry."""
    wanted, lines = [block.prefix + line for line in entry], bare_lines(text)
    replies = (lines[first - 1 : last] for _, first, last in _replies(lines, block))
    return sum(1 for _ in takewhile(wanted.__eq__, replies))


def _pruned(text: str, block: Block, kept: int) -> str:
    lines = bare_lines(text)

    def has_text(line: int) -> bool:
        return line <= len(lines) and bool(lines[line - 1].strip(" \t>"))

    def is_own(first: int, last: int) -> bool:
        header = REPLY_HEADER.match(lines[first - 1])
        if not header or header["agent"] != block.id or not is_untouched(lines[first - 1 : last]):
            return False
        # Text straight below a quote can be part of it, and then counts as typing in the entry.
        return not (has_text(last + 1) and last + 1 in outline(text).replies)

    own = ((above, last) for above, first, last in _replies(lines, block) if is_own(first, last))
    spans: list[tuple[int, int]] = []
    for above, last in islice(own, kept, None):
        spans.append((spans.pop()[0] if spans and spans[-1][1] == above else above, last))
    for above, last in reversed(spans):
        # A blank line stays where what follows could join the entry above.
        parts = has_text(last + 1) and not has_text(above + 1)
        text = splice(text, above + parts, last, [])
    return text


def _replies(lines: Sequence[str], block: Block) -> Iterator[tuple[int, int, int]]:
    """For each reply in a row below the block: the last line of what is above it, its first and its last."""
    above = block.end_line
    while found := find_reply(lines, above, block.prefix):
        yield above, *found
        above = found[1]


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
