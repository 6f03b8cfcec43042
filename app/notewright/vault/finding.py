"""From the person's words to tasks."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from notewright.errors import BadInput, Conflict, Question
from notewright.gate.capability import Caller
from notewright.strings import fold
from notewright.vault.dates import DAY_NAMES
from notewright.vault.files import title_of
from notewright.vault.markdown import TAG
from notewright.vault.matching import Candidate, leaders, nearest, rank, says_something
from notewright.vault.naming import OPTIONS, find_note, none_fits, unquoted, which
from notewright.vault.shelf import Shelf
from notewright.vault.tasks import Task, parse_task, parse_tasks
from notewright.vault.words import words_of

# Which tasks an action is most likely meant for.
Prefer = Literal["open", "done", "any"]

_PLACE = re.compile(r"(.+?\.md):(\d{1,9})(?:: (.+))?", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    path: str
    task: Task

    def as_json(self) -> dict[str, object]:
        task = self.task
        return {
            "path": self.path,
            "line": task.line,
            "text": task.text,
            "status": task.status,
            "due": task.due.isoformat() if task.due else None,
            "priority": task.priority,
            "note": title_of(self.path),
        }

    def label(self) -> str:
        task = self.task
        details = [self.path[:-3], f"due {task.due}" if task.due else "", "" if task.is_open else task.status]
        return f'"{task.text}" ({", ".join(filter(None, details))})'


def exactly(path: str, line: int, text: str) -> str:
    """Words that mean one task and no other, even after lines have moved."""
    return f"{path}:{line}: {text}"


def all_tasks(shelf: Shelf, caller: Caller) -> list[Found]:
    parsed = shelf.facts(parse_tasks, shelf.visible(caller.grant))
    return [Found(path, task) for path, tasks in parsed.items() for task in tasks if task.text]


def has_tag(tags: list[str] | tuple[str, ...], wanted: str) -> bool:
    """A nested tag counts for its parents."""
    return any((fold(tag) + "/").startswith(fold(wanted).strip("#/") + "/") for tag in tags)


def _candidate(found: Found, today: date) -> Candidate:
    task = found.task
    context = [found.path[:-3], task.priority or ""]
    if task.due:
        ahead = (task.due - today).days
        context += [{-1: "yesterday", 0: "today tonight", 1: "tomorrow"}.get(ahead, "")]
        context += ["overdue" if ahead < 0 else "", DAY_NAMES[task.due.weekday()] if abs(ahead) < 8 else ""]
    return Candidate(re.sub(r"\]\([^)]*\)", "]", task.text), " ".join(context))


def filter_tasks(tasks: list[Found], words: str, today: date) -> list[Found]:
    """The tasks that have all of the words in their text, tags, note title or folder."""
    words = unquoted(words)
    for tag in TAG.findall(words):
        # A tag that no task has may be mistyped, or a note's name, so it stays as a word.
        if tagged := [each for each in tasks if has_tag(each.task.tags, tag)]:
            tasks, words = tagged, words.replace("#" + tag, " ", 1)
    if in_note := [each for each in tasks if fold(words) == fold(each.path)]:
        return in_note
    words = re.sub(r"(?i)\.md\b", "", words)
    if not says_something(words):
        # Even a filler may be the name of a note or folder, such as "Projects".
        named = [each for each in tasks if fold(words) in fold(each.path[:-3]).split("/")]
        # What has no words at all may be a sign, such as ⏫.
        sign = "" if words_of(words) else words.strip(" *")
        return named or [each for each in tasks if sign in each.task.raw]
    fits = rank(words, [_candidate(each, today) for each in tasks])
    places = sorted(fit.place for fit in fits if fit.all_found)
    return [tasks[place] for place in places]


def find_task(
    shelf: Shelf, caller: Caller, text: str, path: str, line: int | None, prefer: Prefer
) -> tuple[Found, str]:
    """The one task meant, and the text of its note, which is about to be changed."""
    if place := _PLACE.fullmatch(text.strip()):
        text, path, line = "", place[1], int(place[2])
        if place[3]:
            return _still_there(shelf, caller, path, line, place[3])
    if not text.strip() and line is None:
        raise Question("Which task do you mean?", (), "text")
    if path or line is not None:
        path = find_note(shelf, caller, path, write=True)
        note = shelf.editable(caller.grant, path)
        tasks = [Found(path, task) for task in parse_tasks(note)]
        at_line = [each for each in tasks if each.task.line == line]
        if not text.strip():
            if not at_line:
                raise BadInput(f"Line {line} of {path} is not a task. List the tasks to find its line.")
            return at_line[0], note
        same = _same_text(tasks, text)
        # The line settles it, unless the task that the words name has moved away from it.
        fitting = same or _fitting(tasks, text, caller)[0]
        if at_line and at_line[0] in fitting and (same or caller.may_guess(at_line[0].task.text)):
            return at_line[0], note
        return _choose(tasks, text, caller, prefer), note
    found = _choose(all_tasks(shelf, caller), text, caller, prefer)
    note = shelf.editable(caller.grant, found.path)
    current = find_again(found, note)
    if current is None:
        raise Conflict(f'"{found.task.text}" has just changed in {found.path}. Try again.')
    return current, note


def _still_there(shelf: Shelf, caller: Caller, path: str, line: int, text: str) -> tuple[Found, str]:
    path = find_note(shelf, caller, path, write=True)
    note = shelf.editable(caller.grant, path)
    same = [task for task in parse_tasks(note) if task.text == text]
    if not same:
        raise BadInput(f'"{text}" is no longer in {path}. List the tasks again.')
    return Found(path, min(same, key=lambda task: abs(task.line - line))), note


def find_again(found: Found, note: str) -> Found | None:
    """The same task in a newer text of its note."""
    same = [task for task in parse_tasks(note) if task.raw == found.task.raw]
    if not same:
        return None
    return Found(found.path, min(same, key=lambda task: abs(task.line - found.task.line)))


def _same_text(tasks: list[Found], text: str) -> list[Found]:
    # The words may be a whole line, with its checkbox and fields.
    said = parse_task(text) or parse_task("- [ ] " + text)
    bare = said.text if said else text
    if same := [each for each in tasks if each.task.text == bare]:
        key = bare.casefold()
        return [each for each in tasks if each.task.text.casefold() == key] if len(same) > 1 else same
    words = words_of(bare)
    return [each for each in tasks if words and words in _spellings(each.task)]


def _spellings(task: Task) -> tuple[tuple[str, ...], ...]:
    return words_of(task.text), words_of(TAG.sub("", task.text))


def _fitting(tasks: list[Found], text: str, caller: Caller) -> tuple[list[Found], bool]:
    """The tasks that fit best, and whether a single one may be taken without asking."""
    best = leaders(rank(text, [_candidate(each, caller.now.date()) for each in tasks]))
    return [tasks[fit.place] for fit in best], all(fit.direct for fit in best)


def _choose(tasks: list[Found], text: str, caller: Caller, prefer: Prefer) -> Found:
    def preferred(each: Found) -> bool:
        return prefer == "any" or each.task.is_open == (prefer == "open")

    # A recurring task leaves done copies behind it, which nobody means.
    if prefer != "done":
        still_open = {(each.path, each.task.text) for each in tasks if each.task.is_open}
        likely = [
            each for each in tasks if each.task.is_open or (each.path, each.task.text) not in still_open
        ]
    else:
        likely = tasks
    same = _same_text(likely, text)
    best, sure = [each for each in same if preferred(each)], True
    if not best:
        best, sure = _fitting([each for each in likely if preferred(each)], text, caller)
        if same:
            # The very words name a task in the other state. That is no reason to change a different one.
            best, sure = best + same if sure else same, True
        elif not (best and sure):
            others, others_sure = _fitting(likely, text, caller)
            best, sure = (others, True) if others and others_sure else (best, sure)
    if not best:
        near = nearest(rank(text, [_candidate(each, caller.now.date()) for each in likely]))
        if near is None:
            raise none_fits("task", text, None, "text")
        guess = likely[near.place]
        question = f'No task matches "{text}". Do you mean {guess.label()}?'
        raise Question(question, (_option(guess),), "text")
    first, *rivals = [each for each in best if each.path == caller.note] or best
    if sure and not rivals and (first in same or caller.may_guess(first.task.text)):
        return first
    options = [_option(each) for each in best[:OPTIONS]]
    raise which("task", text, [each.label() for each in best], options, "text")


def _option(found: Found) -> str:
    return exactly(found.path, found.task.line, found.task.text)
