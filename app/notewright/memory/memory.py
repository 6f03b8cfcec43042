"""A vault's memory: the one way in for agents, commands and the window."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from notewright.errors import BadInput
from notewright.memory.items import DAY, UNDO_DAYS, Item, Items, alike
from notewright.memory.scrubbing import drop_saved_prompts, scrub
from notewright.store.database import Database

if TYPE_CHECKING:
    from notewright.models.embedder import Embedder

LEAST_FIT = 0.25
# In place of when a thread was promoted: it is to have no episode.
NEVER = "never"


class Memory(Items):
    def __init__(
        self, state: Database, clock: Callable[[], datetime], embedder: Callable[[], "Embedder | None"]
    ) -> None:
        super().__init__(state, clock)
        self._embedder = embedder

    def search(self, query: str, among: list[Item] | None = None) -> list[tuple[Item, float]]:
        """Best first, each with its fit."""
        among = self.where("status = 'active' AND layer != 'procedural'") if among is None else among
        if not among:
            return []
        from notewright.memory.searching import search

        return [pair for pair in search(self, self._embedder, query, among) if pair[1] >= LEAST_FIT]

    def note_use(self, items: list[str], run: str) -> None:
        with self.state.transaction():
            for item in items:
                self.state.query("UPDATE memory SET uses = uses + 1 WHERE id = ?", item)
                self.state.query(
                    "UPDATE memory SET used = ? WHERE id = ? AND layer = 'episodic'", self.now(), item
                )
                sql = "INSERT OR IGNORE INTO recalled SELECT id, ? FROM memory WHERE id = ?"
                self.state.query(sql, run, item)

    def pass_over(self, thread: str | None) -> None:
        """Make no episode of this thread."""
        self.state.query("UPDATE threads SET promoted = ? WHERE id = ?", NEVER, thread)

    def forget(self, item: str) -> Item:
        """With its earlier versions. For 30 days it is kept where only `undo` and the person reach it."""
        with self._overwriting():
            found = self._active(item)
            # An agent may have noted the same words.
            for twin in self.facts():
                if twin.id != found.id and alike(twin.text, found.text):
                    self.set(twin, status="replaced", successor=found.id, changed=self.now(), vector=None)
            gone = self.set(found, status="forgotten", changed=self.now(), vector=None)
            if found.layer == "episodic":
                self.pass_over(found.thread)
            for version in self._versions(found):
                scrub(self.state, version, self.facts())
            return gone

    def scrub_again(self, since: float) -> None:
        """A run that was under way may since have recorded what was forgotten."""
        for item in self.where("status = 'forgotten' AND changed >= ?", since):
            with self._overwriting():
                scrub(self.state, item, self.facts())

    def undo(self, item: str) -> Item:
        """Take back the last change to it. Gives what is now in its place, or itself if it had been added."""
        with self.state.transaction():
            found = self.get(item)
            if found.changed < self.now() - UNDO_DAYS * DAY:
                raise BadInput(
                    f"That change is more than {UNDO_DAYS} days old. Edit or forget the item instead."
                )
            if found.status != "active":
                # What replaced it stays, since both may hold after all.
                return self.bring_back(found)
            earlier = self.where("successor = ? AND status = 'replaced'", found.id)
            gone = self.set(found, status="forgotten", changed=self.now(), vector=None)
            drop_saved_prompts()
            return [gone, *map(self.bring_back, earlier)][-1]

    def purge(self) -> None:
        """What can no longer be undone goes for good."""
        with self._overwriting():
            self.state.query(
                "DELETE FROM memory WHERE status != 'active' AND changed < ?", self.now() - UNDO_DAYS * DAY
            )

    def export(self) -> str:
        """As Markdown."""
        groups: dict[str, list[Item]] = {"Core": self.core()}
        for item in sorted(
            self.active(), key=lambda each: (each.layer in ("episodic", "procedural"), each.subject)
        ):
            groups.setdefault(item.subject, []).extend([] if item.core else [item])
        lines = ["# Memory"]
        for subject, items in groups.items():
            lines += ["", f"## {subject}", ""] if items else []
            # A leading box would make a task of it.
            lines += [
                f"- {each.text.replace('[', chr(92) + '[')} *({each.origin}, {each.to_json()['at'][:10]})*"
                for each in items
            ]
        return "\n".join(lines) + "\n"

    @contextmanager
    def _overwriting(self) -> Iterator[None]:
        """A transaction that leaves nothing of what it removes in the file's free pages."""
        with self.state.transaction():
            self.state.query("PRAGMA secure_delete=ON")
            try:
                yield
            finally:
                self.state.query("PRAGMA secure_delete=OFF")

    def _versions(self, item: Item) -> list[Item]:
        found = [item]
        for each in found:
            found += [old for old in self.where("successor = ?", each.id) if old not in found]
        return found
