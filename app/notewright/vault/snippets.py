"""Blocks that can be inserted, and where their lines go."""

import re
from collections.abc import Sequence

from notewright.vault.revisions import Place, Revision, Swap, lead_of, past, swap, touched

# What stands between « and » is selected, ready to be typed over.
ASK = "```ask\n«»\n```"
AUTOMATION = "```automation\nid: daily-{id}\nevery: day 09:00\ndo: ask «What is overdue today?»\n```"
BASE = """```base
filters: «file.folder == this.file.folder»
views:
  - type: table
    name: Notes
    order: [file.name, file.mtime]
```"""
TASKS = "```tasks\nnot done\n«due before next week»\nsort by due\n```"
TABLE = "| «Name» | Notes |\n| --- | --- |\n|  |  |"
CALLOUT = "> [!«note»]\n> "
MATHS = "$$\n«»\n$$"
RULE = "---\n\n«»"
CODE = "```\n«»\n```"


def insert_block(lines: Sequence[str], here: Place, snippet: str) -> Revision:
    """On the line if it has no words, else below it, inside the same item or quote."""
    text = lines[here.line]
    lead = lead_of(text)
    blank = f"\n{lead.quotes.rstrip()}"

    def has_words(number: int) -> bool:
        return 0 <= number < len(lines) and bool(lines[number].strip(" \t>"))

    # Blank lines part it from its neighbours, which a table or a rule would otherwise take in.
    start, end = Place(here.line, len(text)), Place(here.line, len(text))
    if text[lead.length :].strip() or lead.box or lead.hashes:
        before = f"{blank}\n{lead.below}"
    elif has_words(here.line - 1) and not lead.marker:
        start, before = Place(here.line, len(blank) - 1), f"\n{lead.below}"
    else:
        before = ""
    if snippet == RULE and not here.line and not before:
        # There it could open front matter.
        snippet = snippet.replace("---", "***")
    head, chosen, tail = re.split("[«»]", snippet.replace("\n", f"\n{lead.below}"))
    after = blank if has_words(here.line + 1) else "\n" if here.line + 1 == len(lines) and tail else ""
    first = past(start, before + head)
    return Revision([Swap(start, end, before + head + chosen + tail + after)], (first, past(first, chosen)))


def fence_lines(lines: Sequence[str], start: Place, end: Place) -> Revision:
    """Make the selected lines a block of code."""
    if start == end:
        return insert_block(lines, start, CODE)
    numbers = touched(start, end)
    first, last, lead = numbers[0], numbers[-1], lead_of(lines[start.line])
    longest = max((len(run) for number in numbers for run in re.findall("`+", lines[number])), default=0)
    fence = lead.quotes + lead.indent + "`" * max(longest + 1, 3)
    size = len(lines[last])
    swaps = [swap(first, 0, 0, f"{fence}\n"), swap(last, size, size, f"\n{fence}")]
    return Revision(swaps, (Place(first + 1, 0), Place(last + 1, size)))


def unfence_lines(lines: Sequence[str], opening: int, closing: int | None) -> Revision:
    """Take away the lines that open and close a block of code."""
    if closing == opening + 1 or opening + 1 == len(lines):
        last = closing or opening
        return Revision([Swap(Place(opening, 0), Place(last, len(lines[last])), "")])
    swaps = [Swap(Place(opening, 0), Place(opening + 1, 0), "")]
    if closing is not None and closing + 1 < len(lines):
        swaps.append(Swap(Place(closing, 0), Place(closing + 1, 0), ""))
    elif closing is not None:
        swaps.append(
            Swap(Place(closing - 1, len(lines[closing - 1])), Place(closing, len(lines[closing])), "")
        )
    return Revision(swaps)
