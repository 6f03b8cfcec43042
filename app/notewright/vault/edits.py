"""Where new text goes in a note, and how a computed change is put to the person."""

import json
import re
from collections.abc import Callable
from typing import Any

from notewright.errors import BadInput, Question
from notewright.gate.capability import Caller, Proposal
from notewright.vault.markdown import Outline, outline
from notewright.vault.tasks import Task, parse_task, parse_tasks
from notewright.vault.text import (
    BOM,
    bare_lines,
    end_of,
    hunks,
    newline_of,
    splice,
    split_lines,
    unified_diff,
)
from notewright.vault.vault import Change, Vault

_ITEM = re.compile(r"( {0,3})([-*+]|\d{1,8}[.)])(?:[ \t]|$)")
_NOT_PLAIN = re.compile(r"\s*(?:[-*+]\s|\d+[.)]\s|#{1,6}\s|>|\||```|~~~|---)")


def propose(
    vault: Vault,
    caller: Caller,
    path: str,
    before: str | None,
    after: str | None,
    summary: str,
    result: Callable[[Change], Any],
) -> Proposal:
    old = bare_lines(before)
    changed = [(old[start:end], new) for start, end, new in hunks(old, bare_lines(after))]
    removed = [line for lines, _ in changed for line in lines]
    added = [line for _, lines in changed for line in lines]
    return Proposal(
        summary,
        unified_diff(path, before, after),
        json.dumps([path, after is None, removed, added]),
        lambda: result(vault.write(path, before, after, caller.who, caller.run)),
        (path, vault.real(path)),
        result(Change(path, before, after, caller.who, caller.run)),
        lambda: {vault.real(path): after},
    )


def _next_marker(marker: str) -> str:
    return f"{int(marker[:-1]) + 1}{marker[-1]}" if marker[0].isdigit() else marker


def _end(shape: Outline) -> int:
    """How many lines come before added text: all, unless an unclosed fence would swallow it."""
    last = shape.fences[-1] if shape.fences else None
    swallows = last and not last.closed and last.end_line == len(shape.lines)
    if last and swallows and not any(first <= last.line <= end for first, end in shape.items.items()):
        return len(shape.lines) if ">" in last.prefix else last.line - 1
    return len(shape.lines)


def _trailing_item(shape: Outline) -> tuple[re.Match[str], int] | None:
    """The marker and last line of the top-level list item that ends the note, if one does."""
    last = next((n for n in range(_end(shape), 0, -1) if shape.lines[n - 1].strip()), 0)
    first = min((first for first, end in shape.items.items() if end == last), default=0)
    item = _ITEM.match(shape.lines[first - 1]) if first else None
    # Unindented text straight after an item belongs to it in Markdown, but nobody sees it as a list.
    return (item, last) if item and (last == first or shape.lines[last - 1][0] in " \t") else None


def _add_at_end(text: str, lines: list[str]) -> tuple[str, int]:
    """The new text, and the number of the first added line."""
    shape = outline(text)
    trailing = _trailing_item(shape)
    if trailing and _ITEM.match(lines[0]):
        return splice(text, trailing[1], trailing[1], lines), trailing[1] + 1
    end = _end(shape)
    above = [""] if end and shape.lines[end - 1].strip() else []
    below = [""] if end < len(shape.lines) else []
    return splice(text, end, end, above + lines + below), end + len(above) + 1


def append(text: str, addition: str) -> str:
    """Add a paragraph, or one more item if the note ends in a list and the addition is one plain line."""
    lines = bare_lines(addition.strip("\r\n"))
    trailing = _trailing_item(outline(text))
    if trailing and len(lines) == 1 and not _NOT_PLAIN.match(lines[0]):
        item = trailing[0]
        box = "[ ] " if parse_task(item.string) and not parse_task("- " + lines[0]) else ""
        lines = [f"{item[1]}{_next_marker(item[2])} {box}{lines[0].strip()}"]
    return _add_at_end(text, lines)[0]


def add_task(text: str, body: str) -> tuple[str, Task]:
    """Add "[ ] body" after the last task and all that hangs under it, else at the end."""
    shape = outline(text)
    tasks = parse_tasks(text)
    tries = [_add_at_end(text, [f"- [ ] {body}"])]
    if tasks:
        outer = next(task for task in tasks if shape.items.get(task.line, task.line) >= tasks[-1].line)
        end = max(_last_under(shape, outer), _last_under(shape, tasks[-1]))
        line = f"{outer.prefix}{_next_marker(outer.marker)} [ ] {body}"
        tries.insert(0, (splice(text, end, end, [line]), end + 1))
    for after, number in tries:
        added = [task for task in parse_tasks(after) if task.line == number]
        if added and len(outline(after).replies) == len(shape.replies):
            return after, added[0]
    raise BadInput("The note ends inside a comment, where a task would be hidden. Close the comment first.")


def _last_under(shape: Outline, task: Task) -> int:
    """The last line that is indented under the task, or is its reply."""
    last = task.line
    for number in range(task.line + 1, len(shape.lines) + 1):
        line = shape.lines[number - 1]
        rest = line.removeprefix(task.prefix)
        if not line.strip(" \t>") and number not in shape.replies:
            continue
        indented = rest[:1] in (" ", "\t") and number <= shape.items.get(task.line, 0)
        if not (indented or number in shape.replies):
            break
        last = number
    return last


def remove_task(text: str, task: Task) -> str:
    """Remove the task's line. What hangs under it stays, moved left if it would turn into code."""
    after = splice(text, task.line - 1, task.line, [])
    shape = outline(text)
    if len(outline(after).code) <= len(shape.code):
        return after
    last = _last_under(shape, task)
    under = shape.lines[task.line : last]
    first = next((line for line in under if line.strip(" \t>")), "").removeprefix(task.prefix)
    indent = task.prefix + first[: len(first) - len(first.lstrip())]
    moved = [task.prefix + line.removeprefix(indent) if line.startswith(indent) else line for line in under]
    return splice(after, task.line - 1, last - 1, moved)


def replace_once(text: str, old: str, new: str, path: str) -> str:
    """Replace the one place that holds `old`: exactly, else whatever the case and the kind of space."""
    if not old.strip():
        raise BadInput("Say which text to replace. To add text, append it.")
    parts = [re.escape(part) for part in re.split(r"\r\n|\r|\n", old.removeprefix(BOM))]
    exact = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(parts)
    loose = "(?i:" + exact.replace("\\ ", "[ \u00a0\u202f]") + ")"
    # A lookahead finds places that overlap too.
    places = [*re.finditer(f"(?=({exact}))", text)] or [*re.finditer(f"(?=({loose}))", text)]
    if not places:
        raise Question(f'{path} does not contain "{old}". Which text should be replaced?', (), "old")
    if len(places) > 1:
        numbers = dict.fromkeys(str(len(split_lines(text[: place.start() + 1]))) for place in places[:8])
        raise Question(
            f'"{old}" occurs {len(places)} times in {path} (line {", ".join(numbers)}). '
            "Which one do you mean? Quote more of the text around it.",
            argument="old",
        )
    ends = iter([end_of(line) for line in split_lines(places[0][1])])
    newline = newline_of(text)
    new = re.sub(r"\r\n|\r|\n", lambda _: next(ends, "") or newline, new.removeprefix(BOM))
    return text[: places[0].start(1)] + new + text[places[0].end(1) :]
