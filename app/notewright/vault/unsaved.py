"""Typing that has not reached its note, kept in `state` so that it survives a crash."""

import posixpath
import threading
from typing import TYPE_CHECKING

from notewright.errors import NotewrightError
from notewright.runs.owner import is_alive, this_process
from notewright.store.database import Database
from notewright.vault.files import title_of
from notewright.vault.text import merge

if TYPE_CHECKING:
    from notewright.vault.vault import Vault

RECOVERY = "recovered typing"


class Unsaved:
    def __init__(self, vault: "Vault", state: Database) -> None:
        self._vault = vault
        self._state = state
        self._held: dict[str, tuple[str, str]] = {}
        self._storing = threading.Lock()

    def hold(self, path: str, base: str, text: str) -> None:
        """`text` was typed over `base`. This never waits: `store` does, on a worker."""
        self._held[path] = base, text

    def store(self) -> None:
        """Write what was last held for each note, so the order in which workers call does not matter."""
        with self._storing:
            while self._held:
                path, (base, text) = self._held.popitem()
                if text == base:
                    self._forget(path, this_process())
                else:
                    data = (each.encode(errors="replace") for each in (base, text))
                    sql = "INSERT OR REPLACE INTO unsaved VALUES (?, ?, ?, ?)"
                    self._state.query(sql, path, this_process(), *data)

    def recover(self) -> list[tuple[str, str]]:
        """Bring back what ended processes left. Gives each note concerned, with what to tell the person."""
        from filelock import FileLock

        told = []
        with FileLock(self._state.path.with_name("unsaved.lock"), mode=0o600):
            for path, owner, base, text in self._state.query("SELECT path, owner, base, text FROM unsaved"):
                if is_alive(owner):
                    continue
                try:
                    outcome = self._bring_back(path, base.decode(), text.decode())
                    self._forget(path, owner)
                except NotewrightError as error:
                    outcome = path, f"Unsaved typing for {path} is kept until the next start. {error}"
                told += [outcome] if outcome else []
        return told

    def _bring_back(self, path: str, base: str, text: str) -> tuple[str, str] | None:
        def merged(now: str) -> str:
            if (both := merge(base, text, now)) is None:
                raise NotewrightError("The same lines have changed since.")
            return both

        try:
            change = self._vault.update(path, merged, RECOVERY)
        except NotewrightError:
            # Changed in the same place, gone or locked. Whichever it is, the file stays as it is.
            copy = self._copy(path, text)
            return copy, f"Unsaved typing no longer fits {path}, so it was recovered as {copy}."
        return None if change.before == change.after else (path, f"Recovered unsaved typing in {path}.")

    def _copy(self, path: str, text: str) -> str:
        beside = (self._vault.root / posixpath.dirname(path)).is_dir()
        copy = self._vault.free_name(path if beside else f"{title_of(path)}.md", "recovered")
        self._vault.write(copy, None, text, RECOVERY)
        return copy

    def _forget(self, path: str, owner: str) -> None:
        self._state.query("DELETE FROM unsaved WHERE path = ? AND owner = ?", path, owner)
