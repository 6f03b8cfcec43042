"""An answer as words and table cards, and the text form of both. The terminal, copy and export share it."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

from notewright.runs.run import Step, every_step, receipts
from notewright.vault.files import title_of
from notewright.vault.links import link_to

MOST_ROWS = 100
_LISTING = re.compile(r"(?:^(?:\d+\. |- ).*\n?)+|(?:^\|.*\n?)+", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*|<\[\]~$]|(?<!\w)_|_(?!\w)|=(?==)|%(?=%)|&(?=#?\w+;)")


class Row(NamedTuple):
    # Plain text. The first names the row.
    cells: tuple[str, ...]
    # Its note, if it has one, and for a task its line.
    path: str = ""
    line: int = 0


@dataclass(frozen=True)
class Card:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    # The column that names each row's note.
    linked: int = 0
    # How many more rows there are.
    more: int = 0

    def text(self) -> str:
        """A Markdown table, lined up for a terminal. Rows are numbered, since "the second one" means one."""
        table = [["#", *map(_escaped, self.columns)]]
        for number, row in enumerate(self.rows, 1):
            cells = list(map(_escaped, row.cells))
            if row.path:
                name = row.cells[self.linked]
                label = re.sub(r"\.md$", "", row.path) if name in ("", title_of(row.path)) else name
                cells[self.linked] = link_to(row.path, label).replace("|", "\\|")
            table.append([str(number), *cells])
        widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
        table.insert(1, ["-" * width for width in widths])
        padded = ([c + " " * (w - _width(c)) for c, w in zip(each, widths, strict=True)] for each in table)
        lines = "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
        return f"{lines}\n\nAnd {self.more:,} more." if self.more else lines


def card_of(result: Any) -> Card | None:
    """By a result's shape, so a mod's tool gets one too. That may give anything, and then gets none."""
    try:
        card = _table(result) if isinstance(result, dict) else _list(result)
    except (KeyError, TypeError, ValueError, AttributeError):
        return None
    if not card or not card.rows or not card.columns:
        return None
    if any(len(row.cells) != len(card.columns) or not isinstance(row.path, str) for row in card.rows):
        return None
    return replace(card, rows=card.rows[:MOST_ROWS], more=card.more + len(card.rows[MOST_ROWS:]))


def parts(answer: str, steps: list[Step], *, finished: bool = True) -> list[str | Card]:
    """A card takes the place of the list that a tool's reply put in the answer.

    An answer in the model's own words is followed by the rows that it was last given.
    """
    found: list[str | Card] = []
    rest, calls = answer, list(every_step(steps))
    for step in calls:
        reply = step.get("reply", "")
        if (
            reply
            and reply in rest
            and (card := card_of(step.get("result")))
            and (place := _place(card, reply))
        ):
            listing, shown = place
            start = rest.index(reply)
            found += [rest[: start + listing.start()], shown]
            rest = rest[start + listing.end() :]
    found.append(rest)
    last = calls[-1] if calls else {}
    retold = finished and answer and not ("reply" in last and last["reply"] in answer)
    if retold and (card := card_of(last.get("result"))):
        found.append(card)
    return [each.strip("\n") if isinstance(each, str) else each for each in found if str(each).strip()]


def text_form(answer: str, steps: list[Step], *, finished: bool = True) -> str:
    found = parts(answer, steps, finished=finished)
    if not any(isinstance(each, Card) for each in found):
        return answer
    return "\n\n".join(each if isinstance(each, str) else each.text() for each in found)


def with_receipts(answer: str, steps: list[Step]) -> str:
    """The text form, after what was changed: code wrote that, and the model may have left it out."""
    unsaid = [each for each in receipts(steps) if each not in answer]
    return "\n\n".join(filter(None, [*unsaid, text_form(answer, steps)]))


def _place(card: Card, reply: str) -> tuple[re.Match[str], Card] | None:
    """The reply's listing of the card's first rows. A reply that lists something else is left as it is."""
    for listing in _LISTING.finditer(reply):
        lines = listing[0].splitlines()[2 if listing[0].startswith("|") else 0 :]
        rows = card.rows[: len(lines)]
        same = (_letters(row.cells[0]) in _letters(line) for row, line in zip(rows, lines, strict=False))
        if rows and len(rows) == len(lines) and all(same):
            return listing, replace(card, rows=rows, more=0)
    return None


def _list(items: Any) -> Card | None:
    if not isinstance(items, list) or not items:
        return None
    if all(each.keys() == {"path", "title"} for each in items):
        rows = [Row(_plain(each["title"], each["path"].rpartition("/")[0]), each["path"]) for each in items]
        return _trimmed(("Note", "Folder"), rows, "Note")
    rows = [Row(_task(each), each["path"], int(each["line"])) for each in items]
    return _trimmed(("Task", "Due", "Status", "Note"), rows, "Note")


def _task(task: dict[str, Any]) -> tuple[str, ...]:
    due = f"{date.fromisoformat(task['due']):%a} {task['due']}" if task["due"] else ""
    status = "" if task["status"] == "open" else task["status"].replace("_", " ")
    return _plain(task["text"], due, status, title_of(task["path"]))


def _trimmed(columns: tuple[str, ...], rows: list[Row], linked: str) -> Card:
    """Without the columns that are empty throughout."""
    kept = [n for n, name in enumerate(columns) if name == linked or any(row.cells[n] for row in rows)]
    names = tuple(columns[n] for n in kept)
    trimmed = tuple(row._replace(cells=tuple(row.cells[n] for n in kept)) for row in rows)
    return Card(names, trimmed, names.index(linked))


def _table(result: dict[str, Any]) -> Card:
    if groups := result.get("groups"):
        keys = ["text", "count", *["total"] * any(each["total"] != each["count"] for each in groups)]
        grouped = tuple(Row(_plain(*(each[key] for key in keys))) for each in groups)
        return Card(("Group", "Rows", "Total")[: len(keys)], grouped)
    rows = tuple(Row(_plain(*each["texts"]), each["path"]) for each in result["rows"])
    linked = result["columns"].index("file.name") if "file.name" in result["columns"] else 0
    return Card(_plain(*result["labels"]), rows, linked, max(result["count"] - len(rows), 0))


def _plain(*values: object) -> tuple[str, ...]:
    return tuple(" ".join(("" if value is None else str(value)).split()) for value in values)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _width(text: str) -> int:
    """In a terminal's cells."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
