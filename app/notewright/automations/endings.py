"""What follows when a fire's run stops: its log entry, its notification and, after a failure, a rest.

The entry is looked for before it is written again, and the rest is one transaction, so that a kill at any
point doubles nothing.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from notewright.automations import wording
from notewright.automations.history import History
from notewright.automations.inbox import Inbox
from notewright.automations.log import add_entry, count_on_top
from notewright.automations.registry import (
    FIRST_REST_SECONDS,
    LONGEST_REST_SECONDS,
    LOOK_SECONDS,
    LOOKS,
    Automation,
    Registry,
)
from notewright.blocks.replies import render
from notewright.errors import Conflict, NotewrightError
from notewright.folders import locked
from notewright.gate.approvals import Approvals
from notewright.runs.run import Run
from notewright.scenes.catalog import Catalog
from notewright.store.database import Database
from notewright.strings import storable
from notewright.vault.history import LOG
from notewright.vault.vault import Vault

# This many failures in a row pause the automation.
MOST_FAILURES = 5
LOCK_SECONDS = 60

# How false, 0, and anything empty are worded.
UNTRUE = ("false", "0", "Done.", "Nothing.")


class Endings:
    def __init__(
        self, state: Database, vault: Vault, registry: Registry, catalog: Catalog, inbox: Inbox
    ) -> None:
        self._state = state
        self._vault = vault
        self._registry = registry
        self._catalog = catalog
        self._inbox = inbox
        self._history = History(state)
        self._ending = threading.Lock()

    def finish(self, run: Run) -> bool:
        """Log and announce a fire's run that has stopped. False if that has been done, or cannot be yet."""
        if "automation" not in run.trigger or run.status in ("running", "interrupted"):
            return False
        if run.status == "needs_approval":
            return self._ask(run)
        with self._locked():
            sql = "SELECT at, late, twins FROM fires WHERE run = ? AND status IS NULL"
            rows = self._state.query(sql, run.id)
            automation = self._registry.fresh(run.trigger["automation"]) if rows else None
            if automation:
                self._close(automation, run, *rows[0])
            return automation is not None

    def _ask(self, run: Run) -> bool:
        assert run.approval
        approval = Approvals(self._state, self._inbox.clock).get(run.approval)
        text = f"{approval.summary} (approval {approval.id})"
        with self._state.transaction():
            sql = "UPDATE fires SET text = ?1 WHERE run = ?2 AND status IS NULL AND text != ?1 RETURNING id"
            if news := bool(self._state.query(sql, text, run.id)):
                title = f"{run.trigger['id']} needs your yes"
                self._inbox.add(title, text, run.trigger["note"], run.id, approval.id)
        return news

    def _close(self, automation: Automation, run: Run, at: str, late: int, twins: int | None) -> None:
        text = wording.outcome(run, self._history.runs.trail(run.id), self._catalog)
        if run.status == "cancelled":
            self._history.end(run.id, run.status, text)
            return
        status, problem = run.status, "" if run.status == "done" else run.error or text
        if automation.block.id:
            entry = render(automation.id, datetime.fromisoformat(at), "*Late.*\n\n" * late + text)
            try:
                self._log(automation, run, entry, twins)
            except NotewrightError as error:
                unlogged = f"The log entry was not written. {error}"
                status, problem, text = "error", problem or unlogged, f"{text}\n\n{unlogged}"
        with self._state.transaction():
            if self._is_news(automation, run, text):
                self._inbox.add(automation.id + " (late)" * late, text, automation.path, run.id)
            self._history.end(run.id, status, text)
            self._count(automation, problem)

    def _is_news(self, automation: Automation, run: Run, text: str) -> bool:
        notify = run.trigger["notify"]
        if notify == "true" and run.status != "done":
            # Silence would say "not yet". Once is enough, until it works again.
            sql = "SELECT 1 FROM automations WHERE key = ? AND failures = 0"
            return bool(self._state.query(sql, automation.key))
        if notify == "true":
            before = self._history.last_text(automation.key, done=True)
            return text not in UNTRUE and (before is None or before in UNTRUE)
        return bool(
            notify == "always" or (notify == "change" and text != self._history.last_text(automation.key))
        )

    def _log(self, automation: Automation, run: Run, entry: list[str], twins: int | None) -> None:
        """`twins` is how often the log began with this entry when an earlier process was about to add it."""
        path, notes = automation.path, self._registry.notes

        def write(text: str) -> str:
            held = notes.parse(path, text)
            blocks = [block for block in held.blocks if block.id == automation.id]
            if len(blocks) != 1 or not blocks[0].closed:
                raise Conflict(f"Its block in {path} is being changed.")
            on_top = count_on_top(text, blocks[0], entry)
            if twins is not None and on_top > twins:
                return text
            self._state.query("UPDATE fires SET twins = ? WHERE run = ?", on_top, run.id)
            # The `keep` that was approved, whatever the block says by now.
            after, known = add_entry(text, held, blocks[0], entry, run.trigger["keep"])
            if known:
                notes.remember(path, after, known)
            return after

        if twins is not None:
            self._vault.settle()
        for looks_left in reversed(range(LOOKS)):
            try:
                self._vault.update(path, write, LOG)
                return
            except Conflict:
                if not looks_left:
                    raise
                time.sleep(LOOK_SECONDS)

    def _count(self, automation: Automation, problem: str) -> None:
        key = automation.key
        if not problem:
            self._state.query("UPDATE automations SET failures = 0, rests_until = 0 WHERE key = ?", key)
            return
        sql = "UPDATE automations SET failures = failures + 1 WHERE key = ? RETURNING failures"
        for (failures,) in self._state.query(sql, key):
            rest = min(FIRST_REST_SECONDS * 2 ** (failures - 1), LONGEST_REST_SECONDS)
            sql = "UPDATE automations SET rests_until = ? WHERE key = ?"
            self._state.query(sql, self._inbox.clock().timestamp() + rest, key)
            if failures >= MOST_FAILURES and automation.status == "active":
                why = storable(f"It failed {failures} times in a row. {problem}")
                self._state.query("UPDATE automations SET paused = ? WHERE key = ?", why, key)
                self._inbox.add(f"{automation.id} is paused", why, automation.path)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        busy = NotewrightError("Another Notewright process is stuck on a log entry. End it.")
        with self._ending, locked(self._state.path.with_name("fires.lock"), LOCK_SECONDS, busy):
            yield
