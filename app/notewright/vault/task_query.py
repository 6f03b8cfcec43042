"""A `tasks` block: which tasks it shows, in what order and under which headings."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from notewright.errors import BadInput
from notewright.gate.grant import Grant
from notewright.strings import fold
from notewright.vault.files import title_of
from notewright.vault.markdown import outline
from notewright.vault.shelf import Shelf
from notewright.vault.task_filters import DATES, LEVELS, STATUSES, TEXTS, Item, Test, filter_of
from notewright.vault.tasks import parse_tasks

# What can be hidden. The plugin's other parts are never shown here.
PARTS = (
    "priority",
    "recurrence rule",
    "backlink",
    "task count",
    "tags",
    *(f"{each} date" for each in DATES[:-1]),
)
_ABSENT = (
    "edit button",
    "postpone button",
    "toolbar",
    "urgency",
    "id",
    "depends on",
    "on completion",
    "tree",
    "nested backlink",
)
_USUAL_ORDER = ("status.type", "urgency", "due", "priority", "path")

# A key to sort by, and a heading. A task with several, as of tags, stands under each.
Label = tuple[Any, str]
Labels = Callable[[Item], list[Label]]


@dataclass
class Query:
    filters: list[Test] = field(default_factory=list)
    # Each with whether it is reversed.
    sorts: list[tuple[Labels, bool]] = field(default_factory=list)
    groups: list[tuple[Labels, bool]] = field(default_factory=list)
    limit: int | None = None
    group_limit: int | None = None
    hidden: set[str] = field(default_factory=set)
    short: bool = False
    explains: bool = False
    # The lines that count, with their placeholders filled in, and the others with the cause.
    understood: list[str] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)
    needs_headings: bool = False


@dataclass(frozen=True)
class Results:
    # Under their headings, the outermost first.
    groups: list[tuple[tuple[str, ...], list[Item]]]
    shown: int
    matched: int


def parse_query(text: str, path: str, today: date) -> Query:
    """`path` is the note that the block stands in."""
    query = Query()
    for written in re.sub(r"[ \t]*(?<!\\)\\\r?\n[ \t]*", " ", text).splitlines():
        line = re.sub(r"\{\{!.*?\}\}", "", written).strip()
        if line and not line.startswith("#"):
            try:
                line = re.sub(r"\{\{(.*?)\}\}", lambda found: _placeholder(found[1].strip(), path), line)
                _take(query, line, today)
                query.understood.append(line)
            except BadInput as error:
                query.left_out.append((written.strip(), str(error)))
    query.sorts += [(_labels(name, today), False) for name in _USUAL_ORDER]
    query.needs_headings = bool(re.search(r"(?i)heading|by backlink", " ".join(query.understood)))
    return query


def _placeholder(name: str, path: str) -> str:
    values = {"path": path, "pathWithoutExtension": path[:-3], "filename": posixpath.basename(path)}
    values |= {"filenameWithoutExtension": title_of(path), "folder": posixpath.dirname(path) + "/"}
    values["root"] = path.partition("/")[0] + "/" if "/" in path else "/"
    if not name.startswith("query.file.") or name.removeprefix("query.file.") not in values:
        raise BadInput(f"A placeholder can be query.file and one of: {', '.join(values)}.")
    return values[name.removeprefix("query.file.")]


def _take(query: Query, line: str, today: date) -> None:
    plain = " ".join(line.lower().split())
    if (found := re.fullmatch(r"(sort|group) by (\S+?)( reverse)?", plain)) and found[2] != "function":
        (query.sorts if found[1] == "sort" else query.groups).append(
            (_labels(found[2], today), bool(found[3]))
        )
    elif found := re.fullmatch(r"limit (groups )?(?:to )?(\d{1,9})(?: tasks?)?", plain):
        setattr(query, "group_limit" if found[1] else "limit", int(found[2]))
    elif found := re.fullmatch(r"(hide|show) (.+?)", plain.replace("backlinks", "backlink")):
        if found[2] in PARTS:
            (query.hidden.add if found[1] == "hide" else query.hidden.discard)(found[2])
        elif found[1] == "show" or found[2] not in _ABSENT:
            raise BadInput("That part is not shown here.")
    elif re.fullmatch(r"(?:short|full)(?: \w+)?", plain):
        query.short = plain.startswith("short")
    elif plain == "explain":
        query.explains = True
    elif plain.startswith("preset "):
        raise BadInput("Presets are in the plugin's settings, which are not read. Write its lines out.")
    elif plain != "ignore global query":
        query.filters.append(filter_of(line, today))


def _labels(name: str, today: date) -> Labels:
    def by_day(item: Item) -> list[Label]:
        days = item.days(name)
        return [(days[0], f"{days[0]} {days[0]:%A}")] if days else [(date.max, f"No {name} date")]

    def by_text(item: Item) -> list[Label]:
        texts = TEXTS.get(name, TEXTS["tags"])(item)
        shown = [each.removesuffix(".md") if name in ("path", "filename") else each for each in texts if each]
        return [((False, fold(each)), each) for each in shown] or [((True, ""), f"(No {name})")]

    one: dict[str, Callable[[Item], Label]] = {
        "status": lambda item: (not item.task.is_open, "Todo" if item.task.is_open else "Done"),
        "status.type": lambda item: (list(STATUSES).index(item.task.status), STATUSES[item.task.status][0]),
        "priority": lambda item: (item.level, f"{(item.task.priority or 'normal').title()} priority"),
        "urgency": lambda item: (-(score := _urgency(item, today)), f"{score:.2f}"),
        "recurring": lambda item: (0, "Recurring") if item.task.get("recurrence") else (1, "Not Recurring"),
        "backlink": lambda item: (
            text := " > ".join(filter(None, [title_of(item.path), item.heading])),
            text,
        ),
    }
    if name in one:
        return lambda item: [one[name](item)]
    if name not in (*DATES, *TEXTS, "tag"):
        raise BadInput(f"Tasks can be sorted and grouped by: {', '.join([*one, *DATES, *TEXTS])}.")
    return by_day if name in DATES else by_text


def _urgency(item: Item, today: date) -> float:
    """The plugin's score, which orders tasks unless the block says otherwise."""
    task, score = (
        item.task,
        dict(zip(LEVELS, (9.0, 6.0, 3.9, 1.95, 0.0, -1.8), strict=True))[LEVELS[item.level]],
    )
    if task.due:
        score += 12 * (0.2 + 0.8 * (min(max((today - task.due).days, -14), 7) + 14) / 21)
    return round(
        score
        + 5 * ((task.day("scheduled") or date.max) <= today)
        - 3 * ((task.day("start") or today) > today),
        2,
    )


def _headings(text: str) -> list[tuple[int, str]]:
    return [(each.line, each.text) for each in outline(text).headings]


def _items(shelf: Shelf, with_headings: bool) -> Iterator[Item]:
    entries = shelf.visible(Grant())
    tasks = {path: found for path, found in shelf.facts(parse_tasks, entries).items() if found}
    headings = shelf.facts(_headings, {path: entries[path] for path in tasks}) if with_headings else {}
    pending = [task for found in tasks.values() for task in found if task.is_open]
    ids = {task.get("id") for task in pending}
    awaited = {each.strip() for task in pending for each in (task.get("depends") or "").split(",")}
    for path, found in tasks.items():
        own = headings.get(path, [])
        for task in found:
            above = bisect_left(own, (task.line, ""))
            item = Item(path, task, own[above - 1][1] if above else "")
            if task.is_open and (task.fields or task.inline):
                waits = any(each.strip() in ids for each in (task.get("depends") or "").split(","))
                item = replace(item, blocked=waits, blocking=task.get("id") in awaited)
            yield item


def run_query(query: Query, shelf: Shelf) -> Results:
    items = [
        each for each in _items(shelf, query.needs_headings) if all(test(each) for test in query.filters)
    ]
    for labels, backwards in reversed(query.sorts):
        items.sort(key=lambda item: labels(item)[0][0], reverse=backwards)
    groups: list[tuple[tuple[str, ...], list[Item]]] = [((), items[: query.limit])]
    for labels, backwards in query.groups:
        groups = [
            ((*above, name), inner)
            for above, members in groups
            for name, inner in _split(members, labels, backwards)
        ]
    groups = [(above, members[: query.group_limit if query.groups else None]) for above, members in groups]
    shown = {(each.path, each.task.line) for _, members in groups for each in members}
    return Results([group for group in groups if group[1]], len(shown), len(items))


def _split(items: list[Item], labels: Labels, backwards: bool) -> list[tuple[str, list[Item]]]:
    found: dict[Label, list[Item]] = {}
    for item in items:
        for label in dict.fromkeys(labels(item)):
            found.setdefault(label, []).append(item)
    return [(label[1], found[label]) for label in sorted(found, reverse=backwards)]
