"""What changed between two states of a vault. It reads tasks by itself, so it shares no bug with the app."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

_TASK = re.compile(r"\s*[-*+] \[(.)\] (.*)")
_DUE = re.compile(r"📅 ?(\S+)")
_STAMPS = re.compile(r"[📅✅❌➕] ?\S+")


@dataclass(frozen=True)
class Change:
    # Of a task: add, complete, reschedule, delete or alter. Of a note: create, trash, append or edit.
    do: str
    path: str
    # What is there now, and what was there.
    text: str = ""
    old: str = ""

    @property
    def due(self):
        return _due(self.text)

    @property
    def title(self):
        return self.path.rpartition("/")[2].removesuffix(".md")

    def __str__(self):
        return f"{self.do} in {self.path}: {(self.text or self.old).strip()[:100]!r}"


def find_changes(before, after):
    changes = [Change("trash", path, old=text) for path, text in before.items() if path not in after]
    for path, text in after.items():
        if path not in before:
            changes.append(Change("create", path, text))
        elif text != before[path]:
            changes += _in_note(path, before[path], text)
    return changes


def tasks_of_new_note(change):
    """A new note that holds only tasks and headings, seen as those tasks being added."""
    lines = [line for line in _lines(change.text) if not line.startswith("#")]
    if change.do == "create" and lines and all(map(_TASK.match, lines)):
        return [Change("add", change.path, line) for line in lines]
    return [change]


def _in_note(path, before, after):
    old, new = _lines(before), _lines(after)
    gone, come = [], []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            gone += old[start:end]
            come += new[new_start:new_end]
    changes = []
    for line in filter(_TASK.match, gone):
        twin = next((each for each in come if _TASK.match(each) and _words(each) == _words(line)), None)
        if twin is None:
            changes.append(Change("delete", path, old=line))
        else:
            come.remove(twin)
            changes += [Change(do, path, twin, line) for do in _what_became_of(line, twin)]
    changes += [Change("add", path, line) for line in come if _TASK.match(line)]
    lost = [line for line in gone if not _TASK.match(line)]
    written = "\n".join(line for line in come if not _TASK.match(line))
    if lost and not all(line in written for line in lost):
        changes.append(Change("edit", path, written, "\n".join(lost)))
    elif written:
        changes.append(Change("append", path, written))
    return changes or [Change("edit", path)]


def _what_became_of(line, twin):
    was, now = _TASK.match(line)[1], _TASK.match(twin)[1]
    kinds = []
    if was != now:
        kinds.append({"x": "complete", "-": "delete"}.get(now.lower(), "alter"))
    if _due(line) != _due(twin):
        kinds.append("reschedule")
    if not kinds or sorted(_rest(line)) != sorted(_rest(twin)):
        kinds.append("alter")
    return kinds


def _lines(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _rest(line):
    return _STAMPS.sub("", _TASK.match(line)[2]).split()


def _words(line):
    return [word for word in _rest(line) if word[0].isalnum()]


def _due(line):
    return match[1] if (match := _DUE.search(line)) else None
