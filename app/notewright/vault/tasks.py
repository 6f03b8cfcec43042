"""Task lines with the Tasks emoji fields. Each edit takes a line and changes only the field concerned."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from notewright.errors import BadInput, Conflict
from notewright.vault.markdown import TAG, front_length, outline
from notewright.vault.recurrence import next_date
from notewright.vault.text import BOM, bare_lines, end_of, splice

Status = Literal["open", "in_progress", "done", "cancelled"]

PRIORITIES = {"highest": "🔺", "high": "⏫", "medium": "🔼", "low": "🔽", "lowest": "⏬"}

_STATUSES: dict[str, Status] = {"x": "done", "X": "done", "/": "in_progress", "-": "cancelled"}
_DATE = r"\d{4}-\d\d-\d\d"
# In the order written: the signs (we write the first) and the form of the value.
_FIELDS = {
    "id": ("🆔", r"[\w-]+"),
    "depends": ("⛔", r"[\w-]+(?: *, *[\w-]+)*"),
    "priority": ("".join(PRIORITIES.values()), ""),
    "recurrence": ("🔁", r"[a-zA-Z0-9, !]+"),
    "on_completion": ("🏁", r"[a-zA-Z]+"),
    "created": ("➕", _DATE),
    "start": ("🛫", _DATE),
    "scheduled": ("⏳⌛", _DATE),
    "due": ("📅📆🗓", _DATE),
    "cancelled": ("❌", _DATE),
    "done": ("✅", _DATE),
}
_LAST_FIELD = {
    name: re.compile(rf"[{signs}]\ufe0f? *({value})$" if value else rf"([{signs}])\ufe0f?$")
    for name, (signs, value) in _FIELDS.items()
}
_ANY_SIGN = re.compile(f"[{''.join(signs for signs, _ in _FIELDS.values())}]|::")
# Dataview's spelling, as in `[due:: 2026-03-02]`.
_KEYS = {
    "dependsOn": "depends",
    "repeat": "recurrence",
    "onCompletion": "on_completion",
    "completion": "done",
}
_KEYS |= {name: name for name in _FIELDS if name not in _KEYS.values()}
_KEYED = re.compile(rf"(?<!\[)[\[(] *({'|'.join(_KEYS)}):: *([^\[\]()]*?) *[\])],?")
_LAST_KEYED = re.compile(_KEYED.pattern + "$")
# A tag or an agent binding may sit between fields. It stays in the description.
_LAST_MARK = re.compile(r"(?:(?<!\S)#[^\s#]+|🤖\ufe0f?\s*[\w./-]+(?:\s+\w+=\w+)*)$")
_BLOCK_ID = re.compile(r"\s\^[a-zA-Z0-9-]+$")
_CHECKBOX = re.compile(r"\ufeff?([ \t>]*)([-*+]|\d{1,9}[.)])[ \t]+\[([^\r\n\]])\](?!\S)")
_PLAIN_FENCE = re.compile("```[^`]*")
_ANY_CHECKBOX = re.compile(r"[-*+.)][ \t]+\[.\]")


@dataclass(frozen=True)
class Field:
    name: str
    value: str
    # Places in the line: of the sign, of the value, and after both.
    start: int
    value_start: int
    end: int
    # It is spelt as Dataview's are.
    keyed: bool = False


@dataclass(frozen=True)
class Task:
    line: int
    # The description: without fields and block id, with tags and any agent binding.
    text: str
    status: Status
    due: date | None
    priority: str | None
    tags: tuple[str, ...]
    # The line without its end.
    raw: str
    # The indentation and quote marks, and the list marker.
    prefix: str
    marker: str
    # Places in the line: of the status character, and after the last field.
    box: int = field(repr=False)
    end: int = field(repr=False)
    fields: tuple[Field, ...] = field(repr=False)
    # Dataview's may also stand among the words, and then stay in the description.
    inline: tuple[Field, ...] = field(default=(), repr=False)

    @property
    def is_open(self) -> bool:
        return self.status in ("open", "in_progress")

    def get(self, name: str) -> str | None:
        return next((each.value for each in (*self.fields, *self.inline) if each.name == name), None)

    def day(self, name: str) -> date | None:
        return _date(self.get(name))


def parse_tasks(text: str) -> list[Task]:
    """The note's tasks: not those in code, comments, front matter or replies."""
    if not _ANY_CHECKBOX.search(text):
        return []
    lines = bare_lines(text)
    front = front_length(lines)
    found = (parse_task(line, number) for number, line in enumerate(lines, 1) if "[" in line)
    tasks = [task for task in found if task and task.line > front]
    if not tasks:
        return []
    if _plainly_live(tasks, lines[front : tasks[-1].line], front):
        return tasks
    shape = outline(text)
    return [task for task in tasks if shape.is_live(task.line)]


def _plainly_live(tasks: list[Task], lines: list[str], front: int) -> bool:
    """Whether nothing can make a task code, a comment or a reply. It spares most notes the slow parser."""
    text, by_line = "\n".join(lines), {task.line: task for task in tasks}
    if any(mark in text for mark in ("~~~", "<!--", "%%", "🤖 **", "]:")):
        return False
    for task in tasks:
        above = by_line.get(task.line - 1)
        # Indented code cannot begin beside or inside a task, unless that is quoted or ends a block of HTML.
        nested = above and ">" not in above.raw + task.prefix and task.prefix.startswith(above.prefix)
        lead = task.raw[len(task.prefix) if nested else 0 : task.box]
        if "\t" in lead or "    " in lead:
            return False
    fenced = False
    for number, line in enumerate(lines if "```" in text else (), front + 1):
        if line == "```" or (not fenced and _PLAIN_FENCE.fullmatch(line)):
            fenced = not fenced
        elif "```" in line or line.lstrip().startswith("<") or (fenced and number in by_line):
            return False
    return True


def parse_task(line_text: str, line: int = 1) -> Task | None:
    raw = line_text.rstrip("\r\n")
    box = _CHECKBOX.match(raw)
    if not box:
        return None
    rest = _BLOCK_ID.sub("", raw.rstrip()).rstrip()
    end = len(rest)
    fields: list[Field] = []
    marks: list[str] = []
    while _ANY_SIGN.search(rest, box.end()):
        if match := _LAST_MARK.search(rest, box.end()):
            marks.insert(0, match[0])
        elif match := _LAST_KEYED.search(rest, box.end()):
            fields.insert(0, _keyed(match))
        else:
            for name, pattern in _LAST_FIELD.items():
                if match := pattern.search(rest, box.end()):
                    fields.insert(0, Field(name, match[1], match.start(), match.start(1), match.end()))
                    break
        if not match:
            break
        rest = rest[: match.start()].rstrip()
    text = " ".join([rest[box.end() :].strip(), *marks]).strip()
    among = _KEYED.finditer(rest, box.end()) if "::" in rest else ()
    inline = tuple(_keyed(each) for each in among if not rest.count("`", 0, each.start()) % 2)
    values = {each.name: each.value for each in reversed([*fields, *inline])}
    level = values.get("priority", "").lower()
    return Task(
        line=line,
        text=text,
        status=_STATUSES.get(box[3], "open"),
        due=_date(values.get("due")),
        priority=next((name for name, sign in PRIORITIES.items() if level in (name, sign)), None),
        tags=tuple(TAG.findall(text)),
        raw=raw,
        prefix=box[1],
        marker=box[2],
        box=box.start(3),
        end=end,
        fields=tuple(fields),
        inline=inline,
    )


def _keyed(found: re.Match[str]) -> Field:
    return Field(_KEYS[found[1]], found[2], found.start(), found.start(2), found.end(), keyed=True)


def _date(value: str | None) -> date | None:
    try:
        return date.fromisoformat((value or "")[:10])
    except ValueError:
        return None


def _task(line: str) -> Task:
    task = parse_task(line)
    if task is None:
        raise BadInput(f'"{line.strip()}" is not a task. A task begins with "- [ ]".')
    return task


def set_field(line: str, name: str, value: str | None) -> str:
    """Set a field, or remove it with None. A priority's value is its sign."""
    task = _task(line)
    present = [each for each in (*task.inline, *task.fields) if each.name == name]
    word = next((level for level, sign in PRIORITIES.items() if sign == value), value)
    for each in reversed(present):
        if value is None:
            # Take the space before it too, unless the next field needs that one.
            alone = line[each.start - 1] == " " and not line[each.end : each.end + 1].strip()
            line = line[: each.start - alone] + line[each.end :]
        else:
            new = word if each.keyed else value
            line = f"{line[: each.value_start]}{new}{line[each.value_start + len(each.value) :]}"
    if present or value is None:
        return line
    written = value if name == "priority" else f"{_FIELDS[name][0][0]} {value}"
    # Obsidian's Tasks reads one spelling at a time, so a task keeps to its own.
    if task.fields and all(each.keyed for each in task.fields):
        written = f"[{next(key for key in _KEYS if _KEYS[key] == name)}:: {word}]"
    order = list(_FIELDS)
    for each in task.fields:
        if order.index(each.name) > order.index(name):
            return f"{line[: each.start]}{written} {line[each.start :]}"
    return f"{line[: task.end]} {written}{line[task.end :]}"


def set_text(line: str, text: str) -> str:
    """Replace the description. Tags and a binding that stand among the fields stay there."""
    task = _task(line)
    start, end = task.box + 2, task.fields[0].start if task.fields else task.end
    for mark in reversed(task.text.removeprefix(line[start:end].strip()).split()):
        text = text.removesuffix(" " + mark)
    old = line[start:end]
    if not old.strip():
        return f"{line[:start]} {text}{line[start:]}"
    return line[:start] + old.replace(old.strip(), text, 1) + line[end:]


def _set_box(line: str, character: str) -> str:
    box = _task(line).box
    return line[:box] + character + line[box + 1 :]


def mark_open(line_text: str) -> str:
    return _set_box(set_field(set_field(line_text, "done", None), "cancelled", None), " ")


def mark_done(line_text: str, today: date) -> str:
    """Tick and date the task. A recurring one comes back as two lines, its next occurrence first."""
    if _task(line_text).status == "done":
        return line_text
    done = _set_box(set_field(mark_open(line_text), "done", today.isoformat()), "x")
    following = next_occurrence(line_text, today)
    if following is None:
        return done
    return following + (end_of(line_text) or "\n") + done.removeprefix(BOM)


def toggled(line_text: str, today: date) -> str:
    return mark_done(line_text, today) if _task(line_text).is_open else mark_open(line_text)


def with_task(text: str, line: int, raw: str, new: str) -> str:
    """The note with `new` in place of the task that was seen on that line."""
    if bare_lines(text)[line - 1 : line] != [raw]:
        raise Conflict("That task has just changed, so it was left as it is. Try again.")
    return splice(text, line - 1, line, bare_lines(new))


def next_occurrence(line_text: str, today: date) -> str | None:
    task = _task(line_text)
    rule = task.get("recurrence")
    if rule is None:
        if re.search(r"🔁\ufe0f?\s*every", task.text, re.IGNORECASE):
            raise BadInput(
                f'The 🔁 rule of "{task.text}" cannot be read, so the task was left as it is. '
                "Put the rule and the dates at the end of the line, with ordinary spaces."
            )
        return None
    line = mark_open(task.raw[: task.end])
    for name in ("id", "depends", "created"):
        line = set_field(line, name, None)
    dates: dict[str, date] = {}
    for name in ("due", "scheduled", "start"):
        if value := task.get(name):
            if not (day := _date(value)):
                raise BadInput(f'"{task.text}" repeats from {value}, which is not a date. Correct it first.')
            dates[name] = day
    reference = next(iter(dates.values()), today)
    rule, when_done = re.subn(r"(?i)\s+when done$", "", rule)
    shift = next_date(rule, today if when_done else reference) - reference
    for name, day in dates.items():
        if not date.min - day <= shift <= date.max - day:
            raise BadInput(f'"{task.text}" cannot repeat, since {day} would leave the calendar. Remove it.')
        line = set_field(line, name, (day + shift).isoformat())
    return line
