"""Renaming or moving a note, attachment or folder together with the links to it, as one step.

A row in `moves` is the journal. It is `planned` before the file moves, `moved` while `relinks` lists notes
that are still to be rewritten, and then `done`. Whoever next takes the lock finishes an unfinished row.
"""

import json
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from notewright.errors import BadInput, NotewrightError
from notewright.folders import locked
from notewright.store.database import Database, to_json
from notewright.vault import files
from notewright.vault.history import PERSON, RELINK, UNDO
from notewright.vault.links import path_key
from notewright.vault.places import check_places, is_there, missing_folder
from notewright.vault.relinking import Relinker, Swap, after_move

if TYPE_CHECKING:
    from notewright.vault.vault import Vault

# They name files in forms of their own, and only notes are ever rewritten.
_NAMING = (".base", ".canvas")


class Move(NamedTuple):
    id: int
    old: str
    new: str


@dataclass
class Plan:
    old: str
    new: str
    relinker: Relinker
    # The move that this takes back, and the lines which that one changed.
    undoes: int | None = None
    swaps: Mapping[str, Sequence[Swap]] = field(default_factory=dict)
    # Each note that changes, by its path before the move, with its text before and after.
    edits: dict[str, tuple[str, str]] = field(default_factory=dict)
    links: int = 0
    back: dict[str, Sequence[Swap]] = field(default_factory=dict)
    # Files that may still hold the old name, by their paths after the move.
    left: list[str] = field(default_factory=list)


class Moves:
    def __init__(self, vault: "Vault", state: Database, clock: Callable[[], datetime]) -> None:
        self._vault = vault
        self._state = state
        self._clock = clock

    def rename(self, old: str, new: str) -> Plan:
        """The person's own move."""
        with self._locked():
            return self._make(self.plan(old, new), PERSON, None)

    def plan(self, old: str, new: str, undoes: int | None = None) -> Plan:
        """Work the move out, from open notes as they stand. Nothing changes."""
        entries = files.scan(self._vault.root, wanted=lambda _: True)[0]
        check_places(self._vault.root, entries, old, new, fresh=undoes is None)
        plan = Plan(old, new, Relinker(entries, old, new), undoes, self._swaps(undoes))
        for path, entry in entries.items():
            if entry.real != path or not path.lower().endswith((".md", *_NAMING)):
                continue
            try:
                text = self._vault.text_of_listed(path)
            except NotewrightError:
                plan.left.append(plan.relinker.moved(path))
            else:
                _consider(plan, path, text)
        return plan

    def apply(self, plan: Plan, who: str, run: str | None) -> None:
        with self._locked():
            self._make(plan, who, run)

    def last(self) -> Move | None:
        """The person's latest move that has not been taken back."""
        return next(iter(self._select("run IS NULL")), None)

    def of_run(self, run: str) -> list[Move]:
        """Newest first, without those that have been taken back."""
        return self._select("run = ?", run)

    def undo(self, move: Move, run: str | None = None) -> Plan:
        """Move it back. Lines that are as the move left them become what they were. Newer links follow."""
        with self._locked():
            try:
                plan = self.plan(move.new, move.old, move.id)
            except BadInput:
                if run is None and not is_there(self._vault.root, move.new):
                    # It must not stand in the way of undoing the moves before it.
                    self._state.query("UPDATE moves SET undone = 1 WHERE id = ?", move.id)
                raise
            return self._make(plan, UNDO if run else PERSON, run)

    def finish(self) -> None:
        """Complete what a process died in, unless another is at it."""
        unfinished = self._state.query("SELECT 1 FROM moves WHERE status != 'done'")
        if unfinished and self._vault.root.is_dir():
            with suppress(NotewrightError), self._locked(seconds=0):
                pass

    def forget(self, cutoff: float) -> None:
        sql = "DELETE FROM moves WHERE status = 'done' AND unixepoch(at) < ?"
        self._state.query(sql + " AND NOT EXISTS (SELECT 1 FROM runs WHERE id = run AND NOT expired)", cutoff)

    def _select(self, where: str, *values: str) -> list[Move]:
        sql = "SELECT id, old, new FROM moves WHERE status != 'planned' AND undoes IS NULL AND NOT undone"
        return [Move(*row) for row in self._state.query(f"{sql} AND {where} ORDER BY id DESC", *values)]

    def _swaps(self, undoes: int | None) -> dict[str, list[Swap]]:
        for run, back in self._state.query("SELECT run, back FROM moves WHERE id = ?", undoes):
            # Undoing a run has given the lines their old text already, which must now stay.
            return {
                path: [(was if run else now, was) for now, was in pairs]
                for path, pairs in json.loads(back).items()
            }
        return {}

    @contextmanager
    def _locked(self, seconds: float = 60) -> Iterator[None]:
        busy = NotewrightError("Another rename is still under way in this vault. Try again.")
        with locked(self._state.path.with_name("move.lock"), seconds, busy):
            self._recover()
            yield

    def _make(self, plan: Plan, who: str, run: str | None) -> Plan:
        for path in plan.edits:
            try:
                self._vault.require_changeable(path)
            except NotewrightError as error:
                raise BadInput(f"Nothing was moved, since a link in {path} would break. {error}") from error
        with self._state.transaction():
            # What an earlier move still could not rewrite has been reported, and would now go astray.
            self._state.query("DELETE FROM relinks; UPDATE moves SET status = 'done' WHERE status = 'moved'")
            [(row,)] = self._state.query(
                "INSERT INTO moves (at, who, run, old, new, made, back, undoes)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(self._clock().isoformat(), who, run, plan.old, plan.new),
                *(missing_folder(self._vault.root, plan.new), to_json(plan.back), plan.undoes),
            )
            for path, (_, after) in plan.edits.items():
                self._state.query("INSERT INTO relinks VALUES (?, ?, ?)", row, path, files.digest(after))
        try:
            self._vault.move(plan.old, plan.new, lambda: self._landed(row))
        except NotewrightError:
            self._recover()
            raise
        if faults := self._relink(row, plan.relinker):
            raise NotewrightError(
                f"{plan.old} is now {plan.new}, but some links were not rewritten. {' '.join(faults[:3])} "
                "Mend that and open the vault again to finish, or undo the rename."
            )
        return plan

    def _landed(self, row: int) -> None:
        with self._state.transaction():
            sql = "UPDATE moves SET status = 'moved' WHERE id = ? RETURNING old, new, undoes"
            [(old, new, undoes)] = self._state.query(sql, row)
            self._vault.history.follow(old, new)
            made = self._state.query("UPDATE moves SET undone = 1 WHERE id = ? RETURNING made", undoes)
        # The folders that the move had made go with it, if they are empty.
        folder = posixpath.dirname(old)
        with suppress(OSError):
            while made and made[0][0] and f"{folder}/".startswith(f"{made[0][0]}/"):
                (self._vault.root / folder).rmdir()
                folder = posixpath.dirname(folder)

    def _relink(self, row: int, relinker: Relinker) -> list[str]:
        """Rewrite the notes that wait. Gives what went wrong."""
        [(who, run, undoes)] = self._state.query("SELECT who, run, undoes FROM moves WHERE id = ?", row)
        swaps, faults = self._swaps(undoes), []
        for source, digest in self._state.query("SELECT path, digest FROM relinks WHERE move = ?", row):

            def change(text: str, source: str = source, digest: str = digest) -> str:
                # Twice would be wrong, and a process can die between the write and its record.
                done = files.digest(text) == digest
                return text if done else relinker.relink(text, source, swaps.get(source, ())).text

            try:
                if self._vault.exists(path := relinker.moved(source)):
                    self._vault.update(path, change, RELINK if who == PERSON else who, run)
                self._state.query("DELETE FROM relinks WHERE move = ? AND path = ?", row, source)
            except NotewrightError as error:
                faults.append(str(error))
        if not faults:
            self._state.query("UPDATE moves SET status = 'done' WHERE id = ?", row)
        return faults

    def _recover(self) -> None:
        root = self._vault.root
        for row, status, old, new in self._state.query(
            "SELECT id, status, old, new FROM moves WHERE status != 'done'"
        ):
            if status == "planned":
                if is_there(root, old) or not is_there(root, new):
                    self._state.query("DELETE FROM moves WHERE id = ?", row)
                    continue
                self._landed(row)
            paths = [after_move(path, new, old) for path in files.scan(root, wanted=lambda _: True)[0]]
            self._relink(row, Relinker(paths, old, new))


def _consider(plan: Plan, path: str, text: str) -> None:
    relinker = plan.relinker
    if files.is_markdown(path):
        made = relinker.relink(text, path, plan.swaps.get(path, ()))
        if made.back:
            plan.back[relinker.moved(path)] = made.back
        if made.text != text:
            plan.edits[path] = text, made.text
            plan.links += made.links
        stale = ("ask" in text or "automation" in text) and relinker.leaves_behind(text, path)
    else:
        title = files.title_of(plan.old)
        names = [f'"{plan.old}"', f'"{plan.old}/']
        names += [f'"{title}"', f"[[{title}]]"] if title != files.title_of(plan.new) else []
        stale = any(path_key(name) in path_key(text) for name in names)
    if stale:
        plan.left.append(relinker.moved(path))
