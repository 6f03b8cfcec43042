"""Undoing all that a run changed, as one action.

Every note is checked before any is changed. The run is then marked, and each note takes one write that
history records under the run. Those rows are the journal: a second attempt skips the notes that have one.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from notewright.errors import BadInput, Conflict, NotewrightError, explained
from notewright.gate.approvals import Approvals
from notewright.runs.records import Runs
from notewright.runs.run import Run
from notewright.store.database import Database
from notewright.strings import clipped
from notewright.vault import files
from notewright.vault.history import UNDO
from notewright.vault.moves import Move
from notewright.vault.places import is_there
from notewright.vault.reverting import Place, diff_of, revert, revert_places
from notewright.vault.text import unified_diff
from notewright.vault.vault import Vault


@dataclass(frozen=True)
class Write:
    path: str
    # None is an absent note.
    before: str | None = None
    after: str | None = None
    # The note's name in the trash, if this put it there.
    trash: str | None = None
    # In place of the texts, once history has been thinned.
    places: list[Place] | None = None
    # Where it was, if this moved it.
    origin: str = ""

    @property
    def verb(self) -> str:
        if self.origin:
            return f"Moved {self.origin} to"
        if self.places is not None or None not in (self.before, self.after):
            return "Changed"
        return "Created" if self.before is None else "Trashed"

    @property
    def diff(self) -> str:
        return (
            unified_diff(self.path, self.before, self.after) if self.places is None else diff_of(self.places)
        )


@dataclass(frozen=True)
class Undone:
    run: Run
    # What was done, a sentence for each note and reminder.
    said: list[str] = field(default_factory=list)


class Undo:
    def __init__(self, state: Database, vault: Vault, runs: Runs, approvals: Approvals) -> None:
        self._state = state
        self._vault = vault
        self._runs = runs
        self._approvals = approvals

    def writes(self, run_id: str) -> list[Write]:
        """What the run moved, and then what it wrote, oldest first."""
        self._vault.history.settle()
        sql = """
            SELECT id, path, before, after, trash, NULL FROM history WHERE run = ?1 AND who != ?2
            UNION ALL SELECT id, path, NULL, NULL, NULL, places FROM excerpts WHERE run = ?1 ORDER BY 1
        """
        found: list[Write] = []
        for _, path, before, after, trash, places in self._state.query(sql, run_id, UNDO):
            write = Write(path, _text(before), _text(after), trash, places and json.loads(places))
            if found and found[-1].path == path and found[-1].verb == write.verb == "Trashed":
                # An open note: its file, and then its unsaved typing.
                write = replace(write, trash=found.pop().trash)
            found.append(write)
        sql = (
            "SELECT new, old FROM moves WHERE run = ? AND undoes IS NULL AND status != 'planned' ORDER BY id"
        )
        return [Write(new, origin=old) for new, old in self._state.query(sql, run_id)] + found

    def is_possible(self, run: Run) -> bool:
        if run.status == "running" or run.undo == "done" or self._runs.has_expired(run.id):
            return False
        drafts = self._state.query("SELECT 1 FROM skill_drafts WHERE run = ?", run.id)
        return bool(run.undo or self._vault.history.writes(run.id) or self._reminders(run.id) or drafts)

    def undo(self, run_id: str) -> Undone:
        """Conflict, with nothing changed, if a later edit stands in the way."""
        from filelock import FileLock

        with FileLock(self._state.path.with_name("undo.lock"), mode=0o600):
            run = self._undoable(run_id)
            steps = self._plan(run)
            run = self._begin(run)
            said = []
            for path, step in steps:
                try:
                    said.append(step())
                except NotewrightError as error:
                    rest = f"The undo stopped at {path}. {error} Undo the run again to finish."
                    raise NotewrightError(" ".join([*said, rest])) from error
            with self._state.transaction():
                said += [f"Cancelled the reminder “{text}”." for text in self._reminders(run_id)]
                self._state.query("DELETE FROM reminders WHERE run = ?", run_id)
                drafts = self._state.query("DELETE FROM skill_drafts WHERE run = ? RETURNING name", run_id)
                said += [f"Discarded the draft of the skill {name}." for (name,) in drafts]
                run = replace(run, undo="done")
                self._runs.save(run)
        return Undone(run, said)

    def _undoable(self, run_id: str) -> Run:
        run = self._runs.get(run_id)
        if run.undo == "done":
            raise BadInput(f"Run {run_id} has already been undone, so nothing was changed.")
        if run.status == "running":
            raise BadInput(f"Run {run_id} is still running. Stop it, or let it end, and then undo it.")
        if self._runs.has_expired(run_id):
            raise BadInput(f"Run {run_id} is too old to undo. Its notes may still have earlier versions.")
        if not self.is_possible(run):
            raise BadInput(
                f"Run {run_id} changed no note and has no reminder waiting: there is nothing to undo."
            )
        return run

    def _begin(self, run: Run) -> Run:
        """A run that has not ended does so now: continued, it would build on changes that are gone."""
        with self._state.transaction():
            if self._runs.get(run.id) != run:
                raise Conflict(f"Run {run.id} was continued meanwhile, so nothing was undone. Try again.")
            if run.status in ("needs_approval", "interrupted"):
                for each in self._approvals.of_run(run.id):
                    if each.status == "pending":
                        self._approvals.decide(each.id, False)
                run = replace(run, status="cancelled", approval=None, error="")
            run = replace(run, undo="begun")
            self._runs.save(run)
        return run

    def _plan(self, run: Run) -> list[tuple[str, Callable[[], str]]]:
        notes: dict[str, list[Write]] = {}
        for write in (each for each in self.writes(run.id) if not each.origin):
            # A link and the note that it leads to are one note.
            path = self._vault.real(write.path) if self._vault.exists(write.path) else write.path
            notes.setdefault(path, []).append(write)
        # Whether each will be there once its writes are taken back.
        there = {path: each[0].verb != "Created" for path, each in notes.items()}
        for (path,) in self._state.query("SELECT path FROM history WHERE run = ? AND who = ?", run.id, UNDO):
            notes.pop(path, None)
        steps, conflicts = [], []
        for path, writes in notes.items():
            try:
                steps.append((path, self._step(path, writes, run.id)))
            except NotewrightError as error:
                conflicts.append(str(error))
        # Moves come last, since history knows each note by its present path.
        for move in self._vault.moves.of_run(run.id):
            old, new = (there.get(path, is_there(self._vault.root, path)) for path in (move.old, move.new))
            if there.get(move.new) is False:
                # The run made it, so it goes to the trash from where it is.
                there.setdefault(move.old, False)
            elif old == new:
                conflicts.append(
                    f"There is another {move.old} now."
                    if old
                    else f"{move.new} has been moved or deleted since."
                )
            elif new:
                steps.append((move.new, partial(self._move_back, move, run.id)))
                there |= {move.old: True, move.new: False}
        if conflicts:
            mend = "Mend that and undo again, or restore an earlier version of the note."
            raise Conflict(" ".join(["Nothing was undone.", *conflicts, mend]))
        return steps

    def _move_back(self, move: Move, run: str) -> str:
        self._vault.moves.undo(move, run)
        return f"Moved {move.new} back to {move.old}."

    def _step(self, path: str, writes: list[Write], run: str) -> Callable[[], str]:
        """What takes the writes back, in a single write of its own."""
        vault, last = self._vault, writes[-1]
        now = vault.read(path).text if vault.exists(path) else None
        in_trash = last.trash is not None and os.path.lexists(vault.root / files.TRASH / last.trash)
        if last.verb == "Trashed" and now is not None and not in_trash:
            # It has been restored already.
            writes = writes[:-1]
        wanted = _without(writes, now)

        def step() -> str:
            if wanted == now:
                return f"{path} needed no change."
            if wanted is None:
                vault.write(path, now, None, UNDO, run)
                return f"Moved {path} to the trash."
            if now is not None:
                vault.update(path, partial(_edited, writes), UNDO, run)
                return f"Took the changes out of {path}."
            if last.trash and in_trash and self._trashed_text(last.trash) in (wanted, None):
                vault.untrash(last.trash, path, UNDO, run)
            else:
                vault.write(path, None, wanted, UNDO, run)
            return f"Restored {path}."

        if now is not None and wanted != now:
            vault.require_changeable(path)
        return step

    def _trashed_text(self, name: str) -> str | None:
        """None for a link, which has no text of its own."""
        file = self._vault.root / files.TRASH / name
        with explained(f"read {name} in the trash"):
            return None if file.is_symlink() else _text(files.read_bytes(file))

    def _reminders(self, run_id: str) -> list[str]:
        return [text for (text,) in self._state.query("SELECT text FROM reminders WHERE run = ?", run_id)]


def _text(data: bytes | None) -> str | None:
    return None if data is None else files.decode(data)[0]


def _edited(writes: list[Write], text: str) -> str:
    return _without(writes, text) or ""


def _without(writes: list[Write], text: str | None) -> str | None:
    """The note as it would be had the writes not been made."""
    if text is None and writes and writes[0].verb == "Created":
        return None
    for write in reversed(writes):
        if write.verb == "Trashed":
            if text is not None:
                raise Conflict(f"There is another note at {write.path} now.")
            text = write.before
            continue
        if text is None:
            raise Conflict(f"{write.path} has been moved or deleted since.")
        if write.places is not None:
            reverted = revert_places(write.places, text)
        else:
            reverted = revert(write.before or "", write.after or "", text)
        if reverted is None:
            raise Conflict(f"{write.path} has been edited since, where the run changed it{_where(write)}.")
        # A note that the run made goes, unless it has gained text of the person's.
        text = None if write.verb == "Created" and not reverted.strip() else reverted
    return text


def _where(write: Write) -> str:
    lines = write.diff.split("\n")[2 * (write.places is None) :]
    changed = (line[1:].strip() for mark in "+-" for line in lines if line.startswith(mark))
    first = next(filter(None, changed), "")
    return first and f" (“{clipped(first, 60)}”)"
