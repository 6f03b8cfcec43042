"""The vault's automation blocks, and which of them the person has approved.

Every block that is seen gets a row. That tells a move, where one goes as another comes, from a copy.
"""

import hashlib
import json
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime
from itertools import count
from typing import Literal, NamedTuple

from notewright.automations.inbox import Inbox
from notewright.automations.notes import NOTHING, Held, Notes
from notewright.automations.parse import Block
from notewright.automations.permissions import Permissions, permissions_of
from notewright.errors import BadInput, NotewrightError
from notewright.scenes.catalog import Catalog
from notewright.store.database import Database
from notewright.vault.files import is_markdown
from notewright.vault.vault import Vault

Status = Literal["unapproved", "active", "paused", "invalid"]

# Many editors empty or remove a note for a moment as they save it. So a block that is missed is looked
# for this many times, this many seconds apart.
LOOKS, LOOK_SECONDS = 5, 0.05
# The rest after a failure doubles each time, up to this.
FIRST_REST_SECONDS, LONGEST_REST_SECONDS = 60, 960

_NONE = Permissions()
_STATE = "SELECT key, meaning, folder, paused, cursor, rests_until FROM automations"


class Automation(NamedTuple):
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
        return id_of(self.key, self.block.identity)

    @property
    def folder(self) -> str:
        return _folder(self.path, self.block)

    @property
    def approved(self) -> bool:
        return self.status in ("active", "paused")

    def is_resting(self, now: datetime) -> bool:
        # A rest further off than any can be comes from a clock that was wrong.
        return 0 < self.rests_until - now.timestamp() <= LONGEST_REST_SECONDS


class _Row(NamedTuple):
    key: str
    path: str
    identity: str
    meaning: str


class Registry:
    def __init__(self, vault: Vault, state: Database, catalog: Catalog, inbox: Inbox) -> None:
        self.notes = Notes(vault)
        # Counts the refreshes that changed something.
        self.version = 0
        self._vault = vault
        self._state = state
        self._catalog = catalog
        self._inbox = inbox
        self._lock = threading.RLock()
        self._held: dict[str, Held] = {}
        # Each key's note, and its place among that note's blocks.
        self._places: dict[str, tuple[str, int]] = {}
        self._keys_by_id: dict[str, list[str]] = {}
        self._rows: int | None = None
        self._permissions: dict[str, tuple[Permissions, str]] = {}
        self._scenes: object = None

    def refresh(self, paths: Collection[str] | None = None) -> None:
        """Read these notes again, or all that have changed, and register what they hold."""
        with self._lock:
            if not self._vault.root.is_dir():
                raise NotewrightError(f"The vault's folder {self._vault.root} is gone. Bring it back.")
            self._catalog.refresh()
            if self._scenes != self._catalog.version or self._mods_have_changed():
                self._scenes, self._permissions = self._catalog.version, {}
                self.version += 1
            # Another process may have registered or removed a block.
            behind = self._state.query("SELECT count(*) FROM automations") != [(self._rows,)]
            if paths is None or behind or not all(map(self._reread, paths)):
                self._walk()

    def all(self) -> list[Automation]:
        """As of the last refresh, with their present state."""
        with self._lock:
            rows = {row[0]: row for row in self._state.query(_STATE)}
            return [self._automation(*rows[key]) for key in self._places if key in rows]

    def get(self, key: str) -> Automation | None:
        with self._lock:
            rows = self._state.query(_STATE + " WHERE key = ?", key)
            return self._automation(*rows[0]) if rows and key in self._places else None

    def fresh(self, key: str) -> Automation | None:
        """As its note and its scenes are at this moment."""
        with self._lock:
            self.refresh([self._places[key][0]] if key in self._places else None)
            return self.get(key)

    def _mods_have_changed(self) -> bool:
        """Only those in use are looked at, since this is asked each second."""
        packs = {pack for permissions, _ in self._permissions.values() for pack in permissions.packs}
        try:
            return any(self._catalog.pack(pack.name) is not pack for pack in packs)
        except BadInput:
            return True

    def _reread(self, path: str) -> bool:
        """Take in the note, unless a block came or went: only a walk can tell that from a move."""
        if not is_markdown(path):
            return False
        old, new = self._held.get(path, NOTHING), self.notes.read(path)
        if new is old:
            return True
        if _outline(old) != _outline(new):
            return False
        self._held[path] = new
        self.version += 1
        return True

    def _walk(self) -> None:
        for looks_left in reversed(range(LOOKS)):
            # Rows first: one that another process adds during the walk must not be taken for a deleted one.
            sql = "SELECT key, path, identity, meaning FROM automations ORDER BY rowid"
            rows = [_Row(*row) for row in self._state.query(sql)]
            held = self.notes.walk()
            places = [(path, number) for path in held for number in range(len(held[path].blocks))]
            found = [(path, held[path].blocks[number]) for path, number in places]
            keys, left = _match(rows, found)
            gone = [row for row in left if not held.get(row.path, NOTHING).may_hide(row.identity)]
            new = Counter(block.identity for key, (_, block) in zip(keys, found, strict=True) if not key)
            if not (looks_left and Counter(row.identity for row in gone if row.meaning) - new):
                break
            time.sleep(LOOK_SECONDS)
        self._rows = len(keys) + len(left) - len(gone)
        if new or gone:
            taken = {row.key for row in rows}
            gained = {path for key, (path, _) in zip(keys, found, strict=True) if not key}
            with self._state.transaction():
                keys = [key or self._place(*each, gone, taken) for key, each in zip(keys, found, strict=True)]
                for row in gone:
                    self._remove(row, row.path in gained)
        self._held, self._places = held, dict(zip(keys, places, strict=True))
        self._keys_by_id = defaultdict(list)
        for key, (_, block) in zip(keys, found, strict=True):
            self._keys_by_id[block.id].append(key)
        self.version += 1

    def _place(self, path: str, block: Block, gone: list[_Row], taken: set[str]) -> str:
        """The row for a block that is new to its note: one taken from those that went, or a new one."""
        if moved := next((row for row in gone if row.identity == block.identity), None):
            gone.remove(moved)
            key, folder = moved.key, _folder(path, block)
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

    def _remove(self, row: _Row, replaced: bool) -> None:
        """Only a block that was plainly deleted from its note goes without a word."""
        sql = "DELETE FROM automations WHERE key = ? RETURNING meaning != '' AND NOT told"
        if self._state.query(sql, row.key) != [(1,)]:
            return
        title = f"{id_of(row.key, row.identity)} has stopped"
        if replaced:
            self._inbox.add(title, f"Its block in {row.path} has changed. Approve it again.", row.path)
        elif not self._vault.exists(row.path):
            self._inbox.add(title, f"Its note {row.path} is gone. If it comes back, approve it again.")

    def _block(self, key: str) -> tuple[str, Block]:
        path, number = self._places[key]
        return path, self._held[path].blocks[number]

    def _automation(
        self, key: str, agreed: str, folder: str, paused: str, cursor: str | None, rests_until: float
    ) -> Automation:
        path, block = self._block(key)
        permissions, meaning, error = _NONE, "", block.fault
        if not error and block.id and len(twins := self._keys_by_id[block.id]) > 1:
            where, twin = self._block(next(each for each in twins if each != key))
            error = f"The id “{block.id}” is also used in {where}, line {twin.line}. Change one of them."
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
            meaning = _digest([block.keys, found.agreed, found.chosen, sorted(found.effects), *found.terms])
            self._permissions[block.keys] = found, meaning
        return self._permissions[block.keys]


def id_of(key: str, identity: str) -> str:
    """The identity of a block with no id is its keys, as JSON."""
    return f"auto-{key[:8]}" if identity.startswith(("[", "{")) else identity


def _match(rows: list[_Row], found: list[tuple[str, Block]]) -> tuple[list[str], list[_Row]]:
    """The key of each block that its note had before, else "", and the rows that are left over."""
    free: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        free[row.path, row.identity].append(row.key)
    keys = [(free[path, block.identity] or [""]).pop(0) for path, block in found]
    used = set(keys)
    return keys, [row for row in rows if row.key not in used]


def _outline(held: Held) -> object:
    return [block.identity for block in held.blocks], held.hidden, held.readable


def _folder(path: str, block: Block) -> str:
    return "" if block.scope == "vault" else path.rpartition("/")[0]


def _within(folder: str, outer: str) -> bool:
    return not outer or f"{folder}/".startswith(f"{outer}/")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
