"""Starting an automation's fire, and carrying on with one whose process ended.

The claim, the cursor and the run are stored in one transaction, so a fire starts once however many
processes try. After a kill the run continues from its trail.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from notewright.agents.context import without_blocks
from notewright.agents.runner import Begun, Runner
from notewright.automations import wording
from notewright.automations.endings import Endings
from notewright.automations.history import History
from notewright.automations.inbox import Inbox
from notewright.automations.registry import Automation, Registry
from notewright.blocks.running import linked_notes
from notewright.cancel import Cancel
from notewright.errors import BadInput, NotewrightError
from notewright.folders import shipped
from notewright.gate.grant import Grant
from notewright.runs.events import ignore
from notewright.runs.run import Run
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.store.database import Database
from notewright.vault.vault import Vault

# A run that kills its process each time is not continued for ever. Each finished call earns more tries.
MOST_RESUMES = 10


class Fires:
    def __init__(
        self,
        state: Database,
        vault: Vault,
        registry: Registry,
        catalog: Catalog,
        runner: Runner,
        inbox: Inbox,
        clock: Callable[[], datetime],
    ) -> None:
        self.state = state
        self.vault = vault
        self.registry = registry
        self.catalog = catalog
        self.inbox = inbox
        self.clock = clock
        self.history = History(state)
        self._runner = runner
        self._endings = Endings(state, vault, registry, catalog, inbox)
        self._dropped: set[str] = set()

    def fire(self, key: str, cancel: Cancel) -> Run | None:
        """Fire it if it is due. If it is cancelled, the app is closing, and its next start carries on."""
        automation = self.registry.fresh(key)
        if not automation or automation.status != "active":
            return None
        begun, fault = self._prepare(automation)
        with self.state.transaction():
            late = self._claim(automation, may_fire=True)
            if late is None:
                return None
            self._register(key, begun, late, fault)
        return self._finish_or_suspend(self._evaluate(begun, cancel), cancel)

    def fire_now(self, automation: Automation, cancel: Cancel) -> Run:
        begun, fault = self._prepare(automation)
        with self.state.transaction():
            if automation.key in self.history.open():
                raise BadInput(f"The last fire of {automation.id} has not ended, or waits for an approval.")
            self._register(automation.key, begun, False, fault)
        return self.finish(self._evaluate(begun, cancel))

    def skip(self, automation: Automation) -> None:
        """Move its cursor without firing: its last fire has not ended, or the clock was set back."""
        with self.state.transaction():
            self._claim(automation, may_fire=False)

    def finish(self, run: Run) -> Run:
        """Log and announce any run that has stopped, if it is a fire's. Doing so twice does nothing."""
        self._endings.finish(run)
        return run

    def answer(self, run: Run) -> str:
        """Any run's answer for a person. A fire's call or scene gives JSON, which is worded as in its log."""
        if run.status != "done" or run.trigger.get("do", "ask") == "ask":
            return run.answer
        return wording.outcome(run, self.history.runs.trail(run.id), self.catalog)

    @contextmanager
    def carrying(self, run_id: str) -> Iterator[None]:
        """A run whose end cannot be stored, as on a full disk, must not go on passing for running."""
        try:
            yield
        except BadInput:
            # The run was not ours to continue.
            raise
        except Exception:
            self._dropped.add(run_id)
            raise

    def release_dropped(self) -> None:
        for run_id in self._dropped.copy():
            self.history.runs.release(run_id)
            self._dropped.discard(run_id)

    def is_abandoned(self, run_id: str, announced: str) -> bool:
        """Whether an open fire needs `recover`. One that is just ending comes to no harm there."""
        run = self.history.run(run_id)
        if run and run.status == "needs_approval":
            return str(run.approval) not in announced
        return not run or run.status != "running"

    def recover(self, run_id: str, cancel: Cancel) -> Run | None:
        """Carry on with a fire whose process ended. None if another process does."""
        run = self.history.run(run_id)
        if run is None:
            self.history.end(run_id, "cancelled", "Its run is gone.")
            return None
        if run.status != "interrupted":
            return run if self._endings.finish(run) else None
        automation = self.registry.fresh(run.trigger["automation"])
        same = automation and automation.approved and automation.meaning == run.trigger["meaning"]
        sql = "UPDATE fires SET resumes = resumes + 1 WHERE run = ? RETURNING resumes"
        finished = sum(entry["kind"] == "call" for entry in self.history.runs.trail(run_id))
        again = any(resumes <= MOST_RESUMES * (1 + finished) for (resumes,) in self.state.query(sql, run_id))
        try:
            if same and again:
                with self.carrying(run_id):
                    run = self._runner.resume(run_id, ignore, cancel)
            else:
                with self.state.transaction():
                    run = self.history.runs.claim(run_id, "interrupted")[0]
                    why = " again and again" if same else ", and is no longer approved as it was"
                    self._fail(run, f"It was interrupted{why}.")
        except BadInput:
            # Another process claimed the run first.
            return None
        return self._finish_or_suspend(run, cancel)

    def _claim(self, seen: Automation, *, may_fire: bool) -> bool | None:
        """Move its cursor. Whether the fire that is due is late; None if none is, or it is skipped."""
        schedule, key = seen.block.schedule, seen.key
        # Another process may have fired, paused or revoked it since it was seen.
        same = "key = ? AND meaning = ? AND paused = '' AND rests_until = ?"
        rows = self.state.query(
            f"SELECT cursor FROM automations WHERE {same}", key, seen.meaning, seen.rests_until
        )
        now = self.clock()
        if not rows or not schedule or seen.is_resting(now):
            return None
        cursor, due, late = schedule.check(datetime.fromisoformat(rows[0][0]), now)
        busy = key in self.history.open()
        if due and not busy and not may_fire:
            return None
        self.state.query("UPDATE automations SET cursor = ? WHERE key = ?", cursor.isoformat(), key)
        if due and busy:
            self.history.skip(key, now)
        return late if due and not busy else None

    def _prepare(self, automation: Automation) -> tuple[Begun, str]:
        """The run, and why it cannot start if it cannot."""
        block, path = automation.block, automation.path
        trigger: dict[str, Any] = {"kind": "schedule", "note": path}
        linked: dict[str, str] = {}
        scene = self._call if block.kind == "tool" else self.catalog.get(automation.permissions.scene)
        args, fault = {"name": block.name, "args": block.args} if block.kind == "tool" else block.args, ""
        if block.kind == "ask":
            try:
                linked = linked_notes(self.vault, path, block.prompt, ignore)
                context = "\n\n".join(
                    filter(None, [without_blocks(self.vault.read(path).text), *linked.values()])
                )
                args = {"message": block.prompt, "context": context, "trigger": dict(trigger)}
            except NotewrightError as error:
                fault = str(error)
        trigger |= {"automation": automation.key, "id": automation.id, "meaning": automation.meaning}
        trigger |= {"do": block.kind, "args": block.args, "given": list(linked)}
        trigger |= {"access": block.access, "notify": block.notify, "keep": block.keep}
        for (guessed,) in self.state.query("SELECT guessed FROM automations WHERE key = ?", automation.key):
            trigger["guessed"] = json.loads(guessed)
        grant = Grant(automation.permissions.effects, automation.folder, frozenset(linked))
        who = automation.id if block.kind == "tool" else scene.id
        begun = self._runner.begin(scene, args, who, trigger, grant, agreed=automation.permissions.agreed)
        begun.run.message = block.prompt or f"{block.kind} {block.name}"
        return begun, fault

    @cached_property
    def _call(self) -> Scene:
        return self.catalog.load(shipped("resources") / "call.json")

    def _register(self, key: str, begun: Begun, late: bool, fault: str) -> None:
        self._runner.register(begun)
        self.history.begin(key, self.clock(), late, begun.run.id)
        if fault:
            self._fail(begun.run, fault)

    def _evaluate(self, begun: Begun, cancel: Cancel) -> Run:
        with self.carrying(begun.run.id):
            return begun.run if begun.run.error else self._runner.evaluate(begun, ignore, cancel)[0]

    def _fail(self, run: Run, why: str) -> None:
        run.status, run.error = "error", why
        self.history.runs.save(run)

    def _finish_or_suspend(self, run: Run, cancel: Cancel) -> Run:
        if run.status == "cancelled" and cancel.is_set():
            run.status = "interrupted"
            self.history.runs.save(run)
        return self.finish(run)
