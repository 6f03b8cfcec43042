"""The items and their changes. An earlier version stays for a while, so that a change can be undone."""

import secrets
from collections.abc import Callable
from dataclasses import astuple, dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal

from notewright.errors import BadInput, Refused
from notewright.memory.statements import frame, is_preference, subject_of
from notewright.store.database import Database
from notewright.strings import storable

Layer = Literal["working", "episodic", "semantic", "procedural"]
Origin = Literal["person", "agent", "untrusted", "system"]

CORE, LONGEST, UNDO_DAYS = 20, 500, 30
DAY = 86_400


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    layer: Layer
    origin: Origin
    # The run that it came from, or "typed".
    source: str
    at: float
    subject: str
    core: bool
    thread: str | None
    status: Literal["active", "replaced", "forgotten"]
    # When it was last added, replaced, forgotten or brought back; and what replaced it.
    changed: float
    successor: str | None
    used: float
    uses: int
    # The person has yet to say whether it is still correct.
    doubted: bool
    # Whether a model has compared it with the others.
    checked: bool

    def to_json(self) -> dict[str, Any]:
        keys = ("id", "text", "layer", "origin", "source", "subject", "status")
        times = {key: datetime.fromtimestamp(getattr(self, key)).astimezone() for key in ("at", "changed")}
        return (
            {key: getattr(self, key) for key in keys}
            | {key: at.isoformat(timespec="seconds") for key, at in times.items()}
            | {"core": bool(self.core), "doubted": bool(self.doubted)}
        )


_COLUMNS = ", ".join(each.name for each in fields(Item))


class Items:
    def __init__(self, state: Database, clock: Callable[[], datetime]) -> None:
        self.state = state
        self._clock = clock

    def now(self) -> float:
        return self._clock().timestamp()

    def where(self, condition: str, *values: Any) -> list[Item]:
        """Oldest first."""
        sql = f"SELECT {_COLUMNS} FROM memory WHERE {condition} ORDER BY at, rowid"
        return [Item(*row) for row in self.state.query(sql, *values)]

    def active(self) -> list[Item]:
        return self.where("status = 'active'")

    def facts(self) -> list[Item]:
        return self.where("status = 'active' AND layer IN ('working', 'semantic')")

    def core(self) -> list[Item]:
        return self.where("status = 'active' AND core")

    def changes(self) -> list[Item]:
        """Those that `undo` can take back, the latest first."""
        found = self.where("changed > ? AND layer IN ('working', 'semantic')", self.now() - UNDO_DAYS * DAY)
        return sorted(found, key=lambda each: each.changed)[::-1]

    def get(self, item: str) -> Item:
        if not (found := self.where("id = ?", item)):
            raise BadInput(f"Memory has no item {item!r}. `notewright memory list` shows them.")
        return found[0]

    def set(self, item: Item, **values: Any) -> Item:
        self.state.query(
            f"UPDATE memory SET {', '.join(f'{key} = ?' for key in values)} WHERE id = ?",
            *values.values(),
            item.id,
        )
        return replace(item, **{key: value for key, value in values.items() if key != "vector"})

    def add(
        self,
        text: str,
        origin: Origin = "person",
        source: str = "typed",
        *,
        layer: Layer = "semantic",
        thread: str | None = None,
        core: bool | None = None,
    ) -> Item:
        """It replaces an item that gives the same thing another value. A preference joins the core."""
        text, now = one_line(text), self.now()
        is_fact = layer in ("working", "semantic")
        with self.state.transaction():
            others = self.facts() if is_fact else []
            same = next((each for each in others if alike(each.text, text)), None)
            if same and may_replace(same.origin, origin) and layer in (same.layer, "working"):
                same = self.set(same, used=now, doubted=False) if origin == "person" else same
                return self.pin(same.id, True) if core else same
            subject = (
                subject_of(text) if is_fact else {"episodic": "Past threads"}.get(layer, "Ways that worked")
            )
            item = Item(
                *(secrets.token_hex(4), text, layer, origin, source, now, subject, False, thread),
                *("active", now, None, now, 0, False, not is_fact),
            )
            self.state.query(
                f"INSERT INTO memory ({_COLUMNS}) VALUES ({', '.join('?' * len(astuple(item)))})",
                *astuple(item),
            )
            for old in others:
                if old is same or (frame(text) and frame(old.text) == frame(text)):
                    item = self.supersede(old, item)
            wanted = is_fact and origin == "person" and is_preference(text) and len(self.core()) < CORE
            return self.pin(item.id, True) if core or (core is None and wanted) else item

    def supersede(self, old: Item, new: Item) -> Item:
        """Gives `new`, which takes the old one's place in the core. Only the person overrules the person."""
        if not may_replace(new.origin, old.origin):
            return new
        self.set(old, status="replaced", successor=new.id, changed=self.now(), vector=None)
        lasting = new.layer == "working" and old.layer == "semantic"
        return self.set(new, core=new.core or old.core, layer="semantic" if lasting else new.layer)

    def edit(self, item: str, text: str) -> Item:
        with self.state.transaction():
            old = self._active(item)
            if one_line(text) == old.text and old.origin == "person":
                return old
            self.set(old, status="replaced")
            new = self.add(text, core=False)
            return self.supersede(old, new)

    def pin(self, item: str, wanted: bool) -> Item:
        with self.state.transaction():
            found = self._active(item)
            if wanted and found.origin != "person":
                raise Refused("Only your own words go in the core. Edit the item to make them yours.")
            if wanted and not found.core and len(self.core()) >= CORE:
                raise BadInput(f"The core holds {CORE} items at most. Take one out first.")
            return self.set(found, core=wanted, layer="semantic" if wanted else found.layer)

    def confirm(self, item: str) -> Item:
        """The answer to "still correct?"."""
        return self.set(self._active(item), doubted=False, used=self.now())

    def bring_back(self, item: Item) -> Item:
        return self.set(
            item,
            status="active",
            successor=None,
            changed=self.now(),
            checked=True,
            core=bool(item.core) and len(self.core()) < CORE,
        )

    def _active(self, item: str) -> Item:
        if (found := self.get(item)).status != "active":
            raise BadInput(f"That item was {found.status}. Undo that first.")
        return found


def may_replace(new: Origin, old: Origin) -> bool:
    ranks = ("untrusted", "system", "agent", "person")
    return ranks.index(new) >= ranks.index(old)


def one_line(text: str) -> str:
    line = " ".join(storable(text).split())
    if not 0 < len(line) <= LONGEST:
        raise BadInput(f"An item of memory has 1 to {LONGEST} characters. Put anything longer in a note.")
    return line[0].upper() + line[1:] if line.split()[0].isalpha() and line.split()[0].islower() else line


def alike(one: str, other: str) -> bool:
    return one.casefold().strip(" .!") == other.casefold().strip(" .!")
