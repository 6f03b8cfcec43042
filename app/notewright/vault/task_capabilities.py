"""The tasks.* capabilities."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from typing import Literal

from pydantic import Field

from notewright.errors import BadInput, Question
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import READ, WRITE
from notewright.vault import edits
from notewright.vault.dates import date_readings, parse_period
from notewright.vault.finding import Found, Prefer, all_tasks, filter_tasks, find_again, find_task
from notewright.vault.links import path_key
from notewright.vault.naming import find_note
from notewright.vault.shelf import Shelf
from notewright.vault.tasks import PRIORITIES, mark_done, mark_open, parse_task, set_field, set_text
from notewright.vault.text import bare_lines, splice
from notewright.vault.vault import Change

INBOX = "Inbox.md"

_NO_DATE = ("none", "null", "never", "no date", "no due date")


class ListArgs(Args):
    due: str | None = None
    status: Literal["open", "done", "all"] | None = None
    matching: str | None = None


class AddArgs(Args):
    text: str
    due: str | None = None
    note: str | None = None
    priority: str | None = None


class TaskArgs(Args):
    text: str | None = None
    path: str | None = None
    line: int | None = Field(None, ge=1)


class UpdateArgs(TaskArgs):
    new_text: str | None = None
    due: str | None = None
    priority: str | None = None


def _not_a_day(words: str, today: date) -> Question:
    if days := date_readings(words, today):
        spelt = " or ".join(f"{day.day} {day:%B %Y}" for day in days)
        return Question(f'Does "{words}" mean {spelt}?', tuple(day.isoformat() for day in days), "due")
    return Question(f'Which day is "{words}"? Give one such as "Friday" or "{today}".', (), "due")


def _due_test(words: str, today: date) -> Callable[[date | None], bool]:
    key = words.strip().lower()
    if key in ("", "any", "all"):
        return lambda due: True
    if key in _NO_DATE:
        return lambda due: due is None
    named = {"overdue": (date.min, today - timedelta(1)), "week": (today, today + timedelta(6))}
    period = named.get(key) or parse_period("this " + key if key in ("month", "year") else key, today)
    if not period:
        raise _not_a_day(words, today)
    first, last = period
    if limit := re.match(r"(?:due )?(by|until|till|before) ", key):
        first, last = date.min, first - timedelta(first > date.min) if limit[1] == "before" else last
    return lambda due: due is not None and first <= due <= last


def _with_fields(line: str, due: str | None, priority: str | None, today: date) -> str:
    if due and due.strip().lower() in _NO_DATE:
        line = set_field(line, "due", None)
    elif due and due.strip():
        days = date_readings(due, today)
        if len(days) != 1:
            raise _not_a_day(due, today)
        line = set_field(line, "due", days[0].isoformat())
    if level := (priority or "").strip().lower():
        if level not in (*PRIORITIES, "normal", "none"):
            levels = (*PRIORITIES, "normal")
            raise Question(f'Which priority is "{priority}": {", ".join(levels)}?', levels, "priority")
        line = set_field(line, "priority", PRIORITIES.get(level))
    return line


def _one_line(text: str) -> str:
    """A description that cannot start another line, without a checkbox of its own."""
    text = re.sub(r"\s*[\x00-\x1f\x7f\x85\u2028\u2029]\s*", " ", text).strip()
    return re.sub(r"^(?:[-*+] +)?\[[ xX]\](?: +|$)|^[-*+] +", "", text)


class Tasks:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def capabilities(self) -> list[Capability]:
        return [
            Capability(
                "tasks.list", "List tasks by due date, status or words.", READ, ListArgs, self.listing
            ),
            Capability("tasks.add", "Add a task.", WRITE, AddArgs, self.add),
            Capability("tasks.complete", "Mark a task done.", WRITE, TaskArgs, self.complete),
            Capability("tasks.reopen", "Mark a done task open again.", WRITE, TaskArgs, self.reopen),
            Capability("tasks.toggle", "Tick or untick a task.", WRITE, TaskArgs, self.toggle),
            Capability(
                "tasks.update", "Change a task's text, date or priority.", WRITE, UpdateArgs, self.update
            ),
            Capability("tasks.delete", "Delete a task.", WRITE, TaskArgs, self.delete),
        ]

    def listing(self, caller: Caller, args: ListArgs) -> list[dict[str, object]]:
        is_due = _due_test(args.due or "", caller.now.date())
        # Words are matched against every task, so that a done task's word is not taken for a typo.
        tasks = filter_tasks(all_tasks(self._shelf, caller), args.matching or "", caller.now.date())
        if args.status != "all":
            tasks = [each for each in tasks if each.task.is_open == (args.status != "done")]
        tasks = [each for each in tasks if is_due(each.task.due)]
        tasks.sort(key=lambda each: (each.task.due or date.max, each.path, each.task.line))
        return [each.as_json() for each in tasks]

    def add(self, caller: Caller, args: AddArgs) -> Proposal:
        line = f"- [ ] {_one_line(args.text)}"
        described = parse_task(line)
        if not described or not described.text:
            raise Question("What is the task?", (), "text")
        line = _with_fields(line, args.due, args.priority, caller.now.date())
        path = self._home_of_new(caller, (args.note or "").strip())
        exists = self._shelf.vault.exists(path)
        before = self._shelf.editable(caller.grant, path) if exists else None
        after, task = edits.add_task(before or "", line.removeprefix("- [ ] "))
        summary = f'Add the task "{task.text}" to {path}' + (f", due {_spelt(task.due)}" if task.due else "")
        return self._propose(caller, Found(path, task), before, after, summary)

    def _home_of_new(self, caller: Caller, words: str) -> str:
        inbox = posixpath.join(caller.grant.folder, INBOX)
        # A mod may run inside a note that lies outside its folders.
        in_a_note = caller.note and caller.grant.can_write(caller.note)
        to_inbox = re.fullmatch(r"(?i)(?:my |the )?inbox(?:\.md)?", words) or not (words or in_a_note)
        if not to_inbox:
            return find_note(self._shelf, caller, words, write=True, argument="note")
        notes = self._shelf.vault.notes(caller.grant.folder)
        found = [path for path in notes if path_key(path) == path_key(inbox)]
        if not found and words and any(path_key(path).endswith("/inbox.md") for path in notes):
            return find_note(self._shelf, caller, words, write=True, argument="note")
        return self._shelf.check(caller.grant, found[0] if found else inbox, write=True)

    def complete(self, caller: Caller, args: TaskArgs) -> Proposal:
        found, note = self._find(caller, args, "open")
        if found.task.status == "done":
            raise BadInput(f'"{found.task.text}" in {found.path} is done already.')
        return self._tick(caller, found, note)

    def reopen(self, caller: Caller, args: TaskArgs) -> Proposal:
        found, note = self._find(caller, args, "done")
        if found.task.is_open:
            raise BadInput(f'"{found.task.text}" in {found.path} is open already.')
        return self._untick(caller, found, note)

    def toggle(self, caller: Caller, args: TaskArgs) -> Proposal:
        found, note = self._find(caller, args, "any")
        return (self._tick if found.task.is_open else self._untick)(caller, found, note)

    def update(self, caller: Caller, args: UpdateArgs) -> Proposal | dict[str, object]:
        found, note = self._find(caller, args, "open")
        old, new_text = found.task, _one_line(args.new_text or "")
        if not (new_text or (args.due or "").strip() or (args.priority or "").strip()):
            raise Question(f'What should change in "{old.text}": its date, text or priority?', (), "due")
        line = set_text(old.raw, new_text) if new_text else old.raw
        line = _with_fields(line, args.due, args.priority, caller.now.date())
        new = parse_task(line)
        if new is None or line == old.raw:
            return found.as_json()
        changes = [
            f'the text to "{new.text}"' if new.text != old.text else "",
            f"the due date to {_spelt(new.due)}" if new.get("due") != old.get("due") else "",
            f"the priority to {new.priority or 'normal'}" if new.priority != old.priority else "",
        ]
        summary = f'Change "{old.text}" in {found.path}: {", ".join(filter(None, changes)) or "its fields"}'
        return self._rewrite(caller, found, note, [line], summary)

    def delete(self, caller: Caller, args: TaskArgs) -> Proposal:
        found, note = self._find(caller, args, "open")
        summary = f'Delete the task "{found.task.text}" from {found.path}'
        after = edits.remove_task(note, found.task)
        return edits.propose(
            self._shelf.vault, caller, found.path, note, after, summary, lambda _: found.as_json()
        )

    def _find(self, caller: Caller, args: TaskArgs, prefer: Prefer) -> tuple[Found, str]:
        return find_task(self._shelf, caller, args.text or "", args.path or "", args.line, prefer)

    def _tick(self, caller: Caller, found: Found, note: str) -> Proposal:
        lines = bare_lines(mark_done(found.task.raw, caller.now.date()))
        summary = f'Mark "{found.task.text}" done in {found.path}'
        if len(lines) > 1 and (following := parse_task(lines[0])):
            summary += ", and add the next one" + (f", due {_spelt(following.due)}" if following.due else "")
        return self._rewrite(caller, found, note, lines, summary)

    def _untick(self, caller: Caller, found: Found, note: str) -> Proposal:
        summary = f'Reopen "{found.task.text}" in {found.path}'
        return self._rewrite(caller, found, note, [mark_open(found.task.raw)], summary)

    def _rewrite(self, caller: Caller, found: Found, note: str, lines: list[str], summary: str) -> Proposal:
        """Put `lines` in place of the task. The last of them is the task as it will be."""
        number = found.task.line
        task = parse_task(lines[-1], number + len(lines) - 1)
        assert task
        return self._propose(
            caller, replace(found, task=task), note, splice(note, number - 1, number, lines), summary
        )

    def _propose(
        self, caller: Caller, found: Found, before: str | None, after: str, summary: str
    ) -> Proposal:
        def result(change: Change) -> dict[str, object]:
            # A merge with other typing may have moved the line.
            return (find_again(found, change.after or "") or found).as_json()

        return edits.propose(self._shelf.vault, caller, found.path, before, after, summary, result)


def _spelt(day: date | None) -> str:
    return f"{day:%A} {day.isoformat()}" if day else "none"
