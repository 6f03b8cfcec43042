"""One filter line of a `tasks` block, in the words of Obsidian's Tasks plugin."""

import calendar
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from notewright.errors import BadInput
from notewright.expressions.patterns import Regex
from notewright.expressions.syntax import Fault
from notewright.vault.dates import parse_period
from notewright.vault.tasks import Task

LEVELS = ("highest", "high", "medium", "none", "low", "lowest")
DATES = ("due", "scheduled", "start", "created", "done", "cancelled", "happens")
# Each status's type and name, in the order that they sort.
STATUSES = {
    "in_progress": ("IN_PROGRESS", "In Progress"),
    "open": ("TODO", "Todo"),
    "done": ("DONE", "Done"),
    "cancelled": ("CANCELLED", "Cancelled"),
}
_PAIRS = {"(": ")", "[": "]", "{": "}", '"': '"'}
_DEEPEST, _MOST_STEPS = 20, 200_000


@dataclass(frozen=True)
class Item:
    path: str
    task: Task
    heading: str = ""
    # Whether it waits for an open task, and whether one waits for it.
    blocked: bool = False
    blocking: bool = False

    @property
    def level(self) -> int:
        return LEVELS.index(self.task.priority or "none")

    def days(self, name: str) -> list[date]:
        names = ("start", "scheduled", "due") if name == "happens" else (name,)
        return sorted(filter(None, map(self.task.day, names)))


Test = Callable[[Item], bool]

TEXTS: dict[str, Callable[[Item], Sequence[str]]] = {
    "description": lambda item: [item.task.text],
    "path": lambda item: [item.path],
    "filename": lambda item: [posixpath.basename(item.path)],
    "folder": lambda item: [posixpath.dirname(item.path) + "/"],
    "root": lambda item: [item.path.partition("/")[0] + "/" if "/" in item.path else "/"],
    "heading": lambda item: [item.heading],
    "status.name": lambda item: [STATUSES[item.task.status][1]],
    "recurrence": lambda item: [item.task.get("recurrence") or ""],
    "id": lambda item: [item.task.get("id") or ""],
    "tags": lambda item: [f"#{tag}" for tag in item.task.tags],
}
# A line, its opposite, and the test of the first.
_PLAIN: list[tuple[str, str, Test]] = [
    ("not done", "done", lambda item: item.task.is_open),
    ("is recurring", "is not recurring", lambda item: bool(item.task.get("recurrence"))),
    ("is blocked", "is not blocked", lambda item: item.blocked),
    ("is blocking", "is not blocking", lambda item: item.blocking),
    ("has tags?", "no tags?", lambda item: bool(item.task.tags)),
    ("has id", "no id", lambda item: bool(item.task.get("id"))),
    ("has depends on", "no depends on", lambda item: bool(item.task.get("depends"))),
    ("exclude sub-items", "", lambda item: not re.sub(r".*> ?", "", item.task.prefix)),
]


def filter_of(line: str, today: date, depth: int = 0) -> Test:
    """BadInput says why the line is no filter."""
    if depth > _DEEPEST:
        raise BadInput("It is nested too deeply.")
    if re.match(r'(?:NOT *)?[(\[{"]', line):
        return _combined(line, today, depth)
    for yes, no, test in _PLAIN:
        if found := re.fullmatch(f"({yes})|{no or '(?!)'}", line, re.I):
            return _either_way(test, found[1] is None)
    if found := re.fullmatch(rf"(?i)(has|no) ({'|'.join(DATES)}) date", line):
        name = found[2].lower()
        return _either_way(
            lambda item: bool(item.days(name) or item.task.get(name)), found[1].lower() == "no"
        )
    if found := re.fullmatch(rf"(?i)({'|'.join(DATES)}) date is invalid", line):
        name = found[1].lower()
        return lambda item: bool(item.task.get(name)) and not item.days(name)
    if found := re.fullmatch(rf"(?i)priority is (?:(above|below|not) )?({'|'.join(LEVELS)}|normal)", line):
        how, level = (found[1] or "").lower(), LEVELS.index(found[2].lower().replace("normal", "none"))
        compare = {"above": level.__gt__, "below": level.__lt__, "not": level.__ne__}.get(how, level.__eq__)
        return lambda item: compare(item.level)
    if found := re.fullmatch(
        r"(?i)status\.type is (not )?(todo|done|in_progress|cancelled|on_hold|non_task)", line
    ):
        kind = found[2].upper()
        return _either_way(lambda item: STATUSES[item.task.status][0] == kind, bool(found[1]))
    verbs = "includes?|do(?:es)? not include|regex matches|regex does not match"
    if found := re.fullmatch(rf"(?i)({'|'.join(TEXTS)}?) ({verbs}) (.+)", line):
        texts, verb = TEXTS.get(found[1].lower(), TEXTS["tags"]), found[2].lower()
        fits = _pattern(found[3]) if "regex" in verb else _words(found[3])
        return _either_way(lambda item: any(map(fits, texts(item))), " not " in verb)
    sides = r"(?:(?:on|in) or )?(?:before|after)|on|in(?! (?:\d{1,3}|an?|\w+) (?:day|week|month|year))"
    if found := re.fullmatch(rf"(?i)({'|'.join(DATES)}|starts) (?:({sides}) )?(.+)", line):
        return _dated(
            found[1].lower().replace("starts", "start"), (found[2] or "").lower(), _period(found[3], today)
        )
    raise BadInput(
        "JavaScript is never run." if " by function" in line else "It is no filter, sort or group."
    )


def _either_way(test: Test, negated: bool) -> Test:
    return (lambda item: not test(item)) if negated else test


def _words(words: str) -> Callable[[str], bool]:
    return lambda text: words.casefold() in text.casefold()


def _pattern(literal: str) -> Callable[[str], bool]:
    if not re.fullmatch(r"/.+/\w*", literal):
        raise BadInput("Write the regular expression between slashes.")
    try:
        regex = Regex(literal)
    except Fault as fault:
        raise BadInput(str(fault)) from None

    def fits(text: str) -> bool:
        steps = iter(range(_MOST_STEPS))

        def step() -> None:
            if next(steps, None) is None:
                raise BadInput(f"The regular expression {literal} takes too many steps. Simplify it.")

        return any(regex.find(text, step))

    return fits


def _period(words: str, today: date) -> tuple[date, date]:
    with suppress(ValueError, OverflowError):
        if found := re.fullmatch(r"(\d{4}-\d\d-\d\d) (\d{4}-\d\d-\d\d)", words):
            start, end = sorted(map(date.fromisoformat, found.groups()))
            return start, end
        if found := re.fullmatch(r"(?i)(\d{4})-W(\d\d)", words):
            monday = date.fromisocalendar(int(found[1]), int(found[2]), 1)
            return monday, monday + timedelta(6)
        if found := re.fullmatch(r"(?i)(\d{4})(?:-(\d\d)|-Q([1-4]))?", words):
            first, count = (
                (int(found[2]), 1) if found[2] else (3 * int(found[3]) - 2, 3) if found[3] else (1, 12)
            )
            year, last = int(found[1]), first + count - 1
            return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])
        if period := parse_period(words, today):
            return period
    raise BadInput(f"“{words}” is not a day or a period.")


def _dated(name: str, side: str, period: tuple[date, date]) -> Test:
    first, last = period

    def fits(day: date) -> bool:
        if side.endswith("before"):
            return day <= last if " or " in side else day < first
        if side.endswith("after"):
            return day >= first if " or " in side else day > last
        return first <= day <= last

    # A task with no start can be started at any time.
    return lambda item: any(map(fits, item.days(name))) or (name == "start" and not item.task.get(name))


def _combined(line: str, today: date, depth: int) -> Test:
    """NOT binds tightest, then XOR, AND and OR."""
    parts: list[Test] = []
    words: list[str] = []
    rest = line
    while found := re.match(r'(NOT *)?([(\[{"])', rest):
        end = _closing(rest, found.start(2))
        parts.append(
            _either_way(filter_of(rest[found.end() : end].strip(), today, depth + 1), bool(found[1]))
        )
        rest = rest[end + 1 :].strip()
        if not rest:
            return _joined(parts, words)
        if not (word := re.match(r"(AND|XOR|OR) *", rest)):
            break
        words.append(word[1])
        rest = rest[word.end() :]
    raise BadInput("Put each filter in brackets, with AND, OR, XOR or NOT in capitals between them.")


def _closing(text: str, start: int) -> int:
    opening, depth = text[start], 1
    for place in range(start + 1, len(text)):
        depth += -1 if text[place] == _PAIRS[opening] else text[place] == opening
        if not depth:
            return place
    raise BadInput(f"A {opening} is never closed.")


def _joined(parts: list[Test], words: list[str]) -> Test:
    if len(words) > 5 * _DEEPEST:
        raise BadInput("It joins too many filters.")
    word = next((each for each in ("OR", "AND", "XOR") if each in words), None)
    if word is None:
        return parts[0]
    at = words.index(word)
    left, right = _joined(parts[: at + 1], words[:at]), _joined(parts[at + 1 :], words[at + 1 :])
    if word == "XOR":
        return lambda item: left(item) != right(item)
    return lambda item: (left(item) or right(item)) if word == "OR" else (left(item) and right(item))
