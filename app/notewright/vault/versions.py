"""A note's earlier versions, and the notes in the trash."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from notewright.errors import BadInput, explained
from notewright.store.database import Database
from notewright.vault import files
from notewright.vault.history import LOG, PERSON, RELINK, UNDO, UNKNOWN
from notewright.vault.text import unified_diff
from notewright.vault.unsaved import RECOVERY
from notewright.vault.vault import Vault

RESTORE = "restoring a version"
_AUTHORS = {
    PERSON: "By you",
    UNKNOWN: "As found on disk",
    LOG: "With a new log entry",
    UNDO: "After undoing a run",
    RELINK: "With links rewritten",
    RESTORE: "Restored",
    RECOVERY: "With recovered typing",
}


@dataclass(frozen=True)
class Version:
    # From its text, so it stays the same while the list grows.
    id: str
    # When it was written, or if `who` is unknown when it was replaced.
    at: str
    who: str
    run: str | None

    @property
    def author(self) -> str:
        return _AUTHORS.get(self.who, f"By {self.who}")


@dataclass(frozen=True)
class Trashed:
    # Inside the trash folder.
    name: str
    # Where it was. For a note that another program put there, its name in the trash.
    path: str
    at: str
    who: str


class Versions:
    def __init__(self, vault: Vault, state: Database) -> None:
        self._vault = vault
        self._state = state

    def of(self, path: str) -> list[Version]:
        """Newest first. Each text is given once, and the present one not at all."""
        found: dict[str, Version] = {}
        for at, who, run, before, after in self._rows(path, "ASC"):
            if before is not None and (key := _id(before)) not in found:
                found[key] = Version(key, at, UNKNOWN, None)
            # An open note saves an agent's change in the person's name. It is the agent's all the same.
            if after is not None and (key := _id(after)) != next(reversed(found), None):
                found.pop(key, None)
                found[key] = Version(key, at, who, run)
        if (now := self._now(path)) is not None:
            found.pop(_id(now.encode(errors="replace")), None)
        return list(reversed(found.values()))

    def has_any(self, path: str) -> bool:
        return bool(self._state.query("SELECT 1 FROM history WHERE path = ? LIMIT 1", path))

    def text(self, path: str, version: str) -> str:
        return files.decode(self._data(path, version))[0]

    def diff(self, path: str, version: str) -> str:
        """What restoring it would change."""
        return unified_diff(path, self._now(path), self.text(path, version))

    def restore(self, path: str, version: str) -> None:
        """The text that it replaces becomes a version too."""
        text, is_utf8 = files.decode(self._data(path, version))
        if not is_utf8:
            raise BadInput(f"That version of {path} is not UTF-8 text. Restore the note from the trash.")
        if self._exists(path):
            self._vault.update(path, lambda _: text, RESTORE)
        else:
            self._vault.write(path, None, text, RESTORE)

    def trash(self) -> list[Trashed]:
        """Newest first."""
        self._vault.history.settle()
        folder, found = self._vault.root / files.TRASH, []
        sql = "SELECT path, at, who FROM history WHERE trash = ? AND length(before) = ? ORDER BY id DESC"
        for name, entry in ({} if folder.is_symlink() else files.scan(folder, wanted=_is_kept)[0]).items():
            with explained("read the trash"):
                rows = self._state.query(sql, name, (folder / name).stat().st_size)
            modified = datetime.fromtimestamp(entry.modified).astimezone().isoformat()
            found.append(Trashed(name, *(rows[0] if rows else (name, modified, UNKNOWN))))
        return sorted(found, key=lambda each: datetime.fromisoformat(each.at), reverse=True)

    def trashed_text(self, name: str) -> str:
        with explained(f"read {name} in the trash"):
            return files.decode((self._vault.root / files.TRASH / self._trashed(name).name).read_bytes())[0]

    def untrash(self, name: str) -> str:
        """Put a note back where it was, or beside the note that has taken its name. Gives its path."""
        trashed = self._trashed(name)
        path = trashed.path
        path = self._vault.free_name(path, "restored") if self._exists(path) else path
        self._vault.untrash(trashed.name, path, RESTORE)
        return path

    def _trashed(self, name: str) -> Trashed:
        listed = self.trash()
        for fits in (lambda each: each.name == name, lambda each: name in (each.path, each.path[:-3])):
            if found := next(filter(fits, listed), None):
                return found
        raise BadInput(f"The trash holds no {name!r}. `notewright trash list` shows what it holds.")

    def _exists(self, path: str) -> bool:
        return (self._vault.root / path).is_file() if files.is_base(path) else self._vault.exists(path)

    def _now(self, path: str) -> str | None:
        return self._vault.read(path).text if self._exists(path) else None

    def _data(self, path: str, version: str) -> bytes:
        for row in self._rows(path, "DESC"):
            for data in row[3:]:
                if data is not None and _id(data) == version:
                    return bytes(data)
        raise BadInput(f"{path} has no version {version!r}. `notewright versions list` shows them.")

    def _rows(self, path: str, order: Literal["ASC", "DESC"]) -> Iterator[Any]:
        """One at a time, since each holds the note twice."""
        self._vault.history.settle()
        sql = f"SELECT id FROM history WHERE path IN (?, ?) ORDER BY id {order}"
        for (row,) in self._state.query(sql, path, self._vault.real_or_base(path)):
            yield from self._state.query("SELECT at, who, run, before, after FROM history WHERE id = ?", row)


def _is_kept(path: str) -> bool:
    return files.is_markdown(path) or files.is_base(path)


def _id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]
