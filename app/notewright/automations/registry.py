"""The vault's automation blocks, and which of them the person has approved.

Every block that is seen gets a row. That tells a move, where one goes as another comes, from a copy.
"""

import hashlib
import json
import threading
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Literal

from notewright.automations.parse import Block, find_automations
from notewright.automations.permissions import Permissions, permissions_of
from notewright.errors import BadInput, NotewrightError
from notewright.scenes.catalog import Catalog
from notewright.store.database import Database
from notewright.vault.files import is_markdown
from notewright.vault.vault import Vault

Status = Literal["unapproved", "active", "paused", "invalid"]
Pairs = dict[str, tuple[str, Block]]


@dataclass(frozen=True)
class Automation:
    # Its row, which lasts through edits and moves.
    key: str
    path: str
    block: Block
    permissions: Permissions
    # What a yes is bound to.
    meaning: str
    status: Status
    # The fault, why it is paused, or why it needs another yes.
    error: str
    cursor: datetime | None
    # After a failure, no fire starts before this timestamp.
    rests_until: float

    @property
    def id(self) -> str:
        return self.block.id or f"auto-{self.key[:6]}"

    @property
    def folder(self) -> str:
        return _folder(self.path, self.block)

    @property
    def approved(self) -> bool:
        return self.status in ("active", "paused")


class Registry:
    def __init__(self, vault: Vault, state: Database, catalog: Catalog) -> None:
        self._vault = vault
        self._state = state
        self._catalog = catalog
        self._lock = threading.RLock()
        # Each note's stamp and blocks.
        self._notes: dict[str, tuple[str, list[Block]]] = {}
        self._pairs: Pairs | None = None
        self._rows = 0
        self._twins: Counter[str] = Counter()
        self._permissions: dict[str, tuple[Permissions, str]] = {}
        self._scenes: object = None
        # Counts the refreshes that may have changed something.
        self.version = 0

    def refresh(self, paths: Collection[str] | None = None) -> None:
        """Read these notes again, or all that have changed, and register what they hold."""
        with self._lock:
            if not self._vault.root.is_dir():
                raise NotewrightError(f"The vault's folder {self._vault.root} is gone. Bring it back.")
            self._catalog.refresh()
            if self._scenes != self._catalog.version:
                self._scenes, self._permissions = self._catalog.version, {}
            self.version += 1
            notes_only = self._pairs is not None and paths is not None and all(map(is_markdown, paths))
            if notes_only and self._only_moved_lines(paths or ()):
                return
            # Rows first: one that another process adds during the walk must not be taken for a deleted one.
            rows = self._state.query("SELECT key, path, identity FROM automations ORDER BY rowid")
            self._register(rows, self._walk())

    def is_behind(self) -> bool:
        """Whether another process has registered or removed a block, or the scenes have changed."""
        self._catalog.refresh()
        [(rows,)] = self._state.query("SELECT count(*) FROM automations")
        return rows != self._rows or self._scenes != self._catalog.version

    def all(self) -> list[Automation]:
        """As of the last refresh, with their present state."""
        with self._lock:
            rows = {row[0]: row for row in self._state.query(_STATE)}
            return [self._automation(*rows[key]) for key in self._pairs or {} if key in rows]

    def get(self, key: str) -> Automation | None:
        with self._lock:
            rows = self._state.query(_STATE + " WHERE key = ?", key)
            return self._automation(*rows[0]) if rows and key in (self._pairs or {}) else None

    def fresh(self, key: str) -> Automation | None:
        """As its note and its scenes are at this moment."""
        with self._lock:
            known = self._pairs and key in self._pairs and not self.is_behind()
            self.refresh([self._pairs[key][0]] if self._pairs and known else None)
            return self.get(key)

    def _only_moved_lines(self, paths: Collection[str]) -> bool:
        """Take in the notes, unless a block came or went: only a walk can tell that from a move."""
        assert self._pairs is not None
        for path in paths:
            try:
                is_note = self._vault.exists(path) and self._vault.real(path) == path
                blocks = self._read(path) if is_note else []
            except NotewrightError:
                return False
            keys = [key for key, pair in self._pairs.items() if pair[0] == path]
            if [b.identity for b in blocks] != [self._pairs[key][1].identity for key in keys]:
                return False
            self._notes[path] = "", blocks
            self._pairs.update((key, (path, block)) for key, block in zip(keys, blocks, strict=True))
        return True

    def _read(self, path: str) -> list[Block]:
        # The file, not the buffer: every process must see the same blocks.
        return find_automations(self._vault.text_on_disk(path))

    def _walk(self) -> set[str]:
        """Gives the notes that are there but cannot be read."""
        notes, unreadable = {}, set()
        for path, entry in self._vault.entries().items():
            if entry.stamp and self._notes.get(path, ("",))[0] == entry.stamp:
                notes[path] = self._notes[path]
            elif entry.real == path:
                try:
                    notes[path] = entry.stamp, self._read(path)
                except NotewrightError:
                    unreadable.add(path)
        self._notes = notes
        return unreadable

    def _register(self, rows: list[tuple[str, str, str]], unreadable: set[str]) -> None:
        found = [(path, block) for path, (_, blocks) in self._notes.items() for block in blocks]
        free: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key, path, identity in rows:
            free[path, identity].append(key)
        keys = [(free[path, block.identity] or [""]).pop(0) for path, block in found]
        gone: dict[str, list[str]] = defaultdict(list)
        for (path, identity), left in free.items():
            gone[identity] += [] if path in unreadable else left
        if not all(keys) or any(gone.values()):
            taken = {row[0] for row in rows}
            with self._state.transaction():
                for number, (path, block) in enumerate(found):
                    keys[number] = keys[number] or self._place(path, block, gone[block.identity], taken)
                for key in (key for left in gone.values() for key in left):
                    self._state.query("DELETE FROM automations WHERE key = ?", key)
        self._pairs = dict(zip(keys, found, strict=True))
        self._rows = len(keys) + sum(path in unreadable for _, path, _ in rows)
        self._twins = Counter(block.id for _, block in found if block.id)

    def _place(self, path: str, block: Block, gone: list[str], taken: set[str]) -> str:
        """The row for a block that is new to its note: that of one which went, or a new one."""
        if gone:
            key, folder = gone.pop(0), _folder(path, block)
            [(approved,)] = self._state.query("SELECT folder FROM automations WHERE key = ?", key) or [("",)]
            # A yes narrows with a move, and never widens.
            folder = folder if _within(folder, approved) else approved
            self._state.query("UPDATE automations SET path = ?, folder = ? WHERE key = ?", path, folder, key)
            return key
        # Derived, so that two processes which meet the block at once give it one row.
        key = next(k for n in count() if (k := _digest([path, block.identity, n])) not in taken)
        taken.add(key)
        sql = "INSERT OR IGNORE INTO automations (key, path, identity) VALUES (?, ?, ?)"
        self._state.query(sql, key, path, block.identity)
        return key

    def _automation(
        self, key: str, agreed: str, folder: str, paused: str, cursor: str | None, rests_until: float
    ) -> Automation:
        assert self._pairs is not None
        path, block = self._pairs[key]
        permissions, meaning, error = Permissions(), "", block.fault
        if not error and self._twins[block.id] > 1:
            other = next(p for k, p in self._pairs.items() if p[1].id == block.id and k != key)
            error = (
                f"The id “{block.id}” is also used in {other[0]}, line {other[1].line}. Change one of them."
            )
        if not error:
            try:
                permissions, meaning = self._permitted(block)
            except BadInput as fault:
                error = str(fault)
        status: Status = "unapproved"
        if error:
            status = "invalid"
        elif agreed and agreed != meaning:
            error = "Its keys or its permissions have changed since it was approved."
        elif agreed and not _within(_folder(path, block), folder):
            error = f"It has moved out of {folder} since it was approved."
        elif agreed:
            status, error = "paused" if paused else "active", paused
        since = datetime.fromisoformat(cursor) if cursor and status in ("active", "paused") else None
        return Automation(key, path, block, permissions, meaning, status, error, since, rests_until)

    def _permitted(self, block: Block) -> tuple[Permissions, str]:
        if block.keys not in self._permissions:
            found = permissions_of(block, self._catalog)
            meaning = _digest([block.keys, found.agreed, found.chosen, sorted(found.effects)])
            self._permissions[block.keys] = found, meaning
        return self._permissions[block.keys]


_STATE = "SELECT key, meaning, folder, paused, cursor, rests_until FROM automations"


def _folder(path: str, block: Block) -> str:
    return "" if block.scope == "vault" else path.rpartition("/")[0]


def _within(folder: str, outer: str) -> bool:
    return not outer or f"{folder}/".startswith(f"{outer}/")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
