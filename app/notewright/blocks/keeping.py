"""Keeping what was said in the console: an answer in a note, or a whole thread as Markdown.

Both are ordinary text, which search finds. Nothing in them can run, or load anything.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from notewright.blocks.cards import with_receipts
from notewright.blocks.replies import render
from notewright.errors import BadInput
from notewright.gate.approvals import Approval, Approvals
from notewright.runs.run import Run, Step, call_words
from notewright.runs.statuses import UNDOS, ending
from notewright.runs.threads import Threads
from notewright.vault import files
from notewright.vault.markdown import REPLY_HEADER, fences
from notewright.vault.places import without_unfit
from notewright.vault.tasks import parse_task

LIVE = ("ask", "automation", "tasks", "base")
NAME_LENGTH = 60
VERDICTS = {"pending": "Needs your approval", "approved": "Approved", "denied": "Denied"}


def inert(text: str) -> str:
    """Made harmless as a reply is. With no quote around it, its blocks and bindings are spoilt too."""
    lines = [line[2:] for line in render("", datetime.min, text)[2:]]
    code: set[int] = set()
    for fence in fences("\n".join(["Not front matter.", "", *lines, ""])):
        first = fence.line - 3
        code.update(range(first, fence.end_line - 2))
        marks = re.search("`{3,}|~{3,}", lines[first])
        assert marks
        if fence.kind.lower() in LIVE:
            lines[first] = f"{lines[first][: marks.end()]}text {lines[first][marks.end() :].lstrip()}"
        if not fence.closed and not fence.prefix and not lines[first].startswith(" "):
            lines.append(marks[0])
    for number, line in enumerate(lines):
        if number not in code and (parse_task(line) or REPLY_HEADER.match(line)):
            # It reads the same, and binds no agent.
            lines[number] = line.replace("🤖", "&#129302;")
    return "\n".join(lines)


def name_for(words: str) -> str:
    """A note's or a file's name, from a message or a thread's title."""
    plain = without_unfit(words.replace("@", " "))
    cut = plain if len(plain) <= NAME_LENGTH else plain[:NAME_LENGTH].rsplit(" ", 1)[0]
    # An ending such as ".py" would make it another kind of file.
    return re.sub(r"\.(?=[A-Za-z]+$)", " ", cut.strip(". ")) or "Answer"


def save_answer(call: Callable[[str, Any], Any], run: Run, note: str, *, new: bool) -> str:
    """Put it under its question, in a new note or an old one. `call` is the person's. Gives the path."""
    if not (answer := with_receipts(run.answer, run.steps)).strip():
        raise BadInput("That run has no answer to save.")
    # The heading also keeps it from being taken for the reply to a block above.
    text = inert(f"## {_line(run.message)[:200] or 'Answer'}\n\n{answer}")
    return str(call("notes.create" if new else "notes.append", {"path": note, "text": text})["path"])


def transcript(threads: Threads, approvals: Approvals, thread: str) -> str:
    sections = [f"# {_line(threads.get(thread).title)}"]
    replaced = threads.replaced(thread)
    for run in threads.runs(thread):
        remarks = ["You", run.started[:16].replace("T", " "), *["replaced"] * (run.id in replaced)]
        sections += [f"## {' · '.join(remarks)}", run.message, f"## {run.agent}"]
        sections += ["\n".join(_calls(run.steps, "")), *map(approval_text, approvals.of_run(run.id))]
        sections += [with_receipts(run.answer, run.steps), ending(run), UNDOS.get(run.undo, "")]
    # Each by itself, so that a fence left open in one cannot turn the next one's code inside out.
    return "\n\n".join(inert(each) for each in sections if each.strip()) + "\n"


def write_transcript(text: str, file: Path, root: Path) -> None:
    if not file.parent.is_dir():
        raise BadInput(f"There is no folder {file.parent}. Make it first, or choose another.")
    if file.exists() and file.resolve().is_relative_to(root):
        raise BadInput(f"{file.name} is in the vault, where an export replaces nothing. Choose another name.")
    files.write_whole(file, text.encode())


def approval_text(approval: Approval) -> str:
    heading = f"**{VERDICTS[approval.status]}:** {_line(approval.summary)}"
    marks = "`" * max([3, *(len(each) + 1 for each in re.findall("`+", approval.diff))])
    return f"{heading}\n\n{marks}diff\n{approval.diff.rstrip()}\n{marks}" if approval.diff else heading


def _calls(steps: list[Step], indent: str) -> Iterator[str]:
    for step in steps:
        yield f"{indent}- {_line(call_words(step))}" + (
            f": {_line(step['error'])}" if "error" in step else ""
        )
        yield from _calls(step.get("steps", []), indent + "  ")


def _line(text: str) -> str:
    return " ".join(text.split())
