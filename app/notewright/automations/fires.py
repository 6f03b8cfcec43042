"""One fire of an automation, from its claim to its log entry.

A kill at any point loses and doubles nothing. The claim, the cursor and the run are stored in one
transaction. The run continues from its trail. The entry is looked for before it is written again.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from filelock import FileLock

from notewright.agents.context import without_blocks
from notewright.agents.runner import Begun, Runner
from notewright.automations.inbox import Inbox
from notewright.automations.log import add_entry, count_entry
from notewright.automations.parse import find_automations
from notewright.automations.registry import Automation, Registry
from notewright.automations.wording import as_markdown
from notewright.blocks.replies import render
from notewright.blocks.running import linked_notes
from notewright.cancel import Cancel
from notewright.errors import BadInput, Conflict, NotewrightError
from notewright.gate.approvals import Approvals
from notewright.gate.grant import Grant
from notewright.runs.events import ignore
from notewright.runs.records import Runs
from notewright.runs.run import Run
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.scenes.templates import render as render_template
from notewright.settings import shipped
from notewright.store.database import Database
from notewright.vault.history import LOG
from notewright.vault.vault import Vault

KEPT_FIRES = 100
# The rest after a failure doubles each time, and this many in a row pause the automation.
FIRST_REST_SECONDS, MOST_FAILURES = 60, 5
# A run that kills its process each time is not continued for ever.
MOST_RESUMES = 5
UNFINISHED = ("running", "needs_approval", "interrupted")
_LIMITS = {
    "scope": "To allow the whole vault, add `scope: vault` to the block.",
    "access": "To let it ask for changes, add `access: write` to the block.",
}


@dataclass(frozen=True)
class Fire:
    at: str
    late: bool
    # A run's status, or `skipped`.
    status: str
    run: str | None
    text: str


@dataclass
class Fires:
    state: Database
    vault: Vault
    registry: Registry
    catalog: Catalog
    runner: Runner
    inbox: Inbox
    clock: Callable[[], datetime]

    @cached_property
    def _runs(self) -> Runs:
        return Runs(self.state)

    @cached_property
    def _call(self) -> Scene:
        return self.catalog.load(shipped("resources") / "call.json")

    def history(self, key: str, limit: int = KEPT_FIRES) -> list[Fire]:
        """Newest first."""
        sql = "SELECT at, late, status, run, text FROM fires WHERE automation = ? ORDER BY id DESC LIMIT ?"
        return [
            Fire(at, bool(late), status or self._status(run), run, text)
            for at, late, status, run, text in self.state.query(sql, key, limit)
        ]

    def open(self) -> dict[str, str]:
        """The run of each automation whose last fire has not ended."""
        return dict(self.state.query("SELECT automation, run FROM fires WHERE status IS NULL"))

    def fire(self, key: str, cancel: Cancel, *, by_hand: bool = False) -> Run | None:
        """Fire it if it is due, or at once if `by_hand`. None if there was nothing to do."""
        automation = self.registry.fresh(key)
        if not automation or not automation.approved:
            return None
        begun = self._prepare(automation)
        with self.state.transaction():
            late = False if by_hand else self._claim(automation, may_fire=True)
            if by_hand and key in self.open():
                raise BadInput(
                    f"The last fire of {automation.id} is still running, or waits for an approval."
                )
            if late is None:
                return None
            self.runner.register(begun)
            self._add(key, late, begun.run.id, None)
        return self._ended(self.runner.evaluate(begun, ignore, cancel)[0], cancel)

    def skip(self, automation: Automation) -> None:
        """Move its cursor without firing: its last fire has not ended, or the clock was set back."""
        with self.state.transaction():
            self._claim(automation, may_fire=False)

    def _claim(self, automation: Automation, *, may_fire: bool) -> bool | None:
        """Move its cursor. Whether the fire that is due is late; None if none is, or it is skipped."""
        schedule, key = automation.block.schedule, automation.key
        sql = "SELECT cursor FROM automations WHERE key = ? AND meaning = ? AND paused = ''"
        rows = self.state.query(sql, key, automation.meaning)
        if not rows or not schedule:
            return None
        cursor, due, late = schedule.check(datetime.fromisoformat(rows[0][0]), self.clock())
        busy = key in self.open()
        if due and not busy and not may_fire:
            return None
        self.state.query("UPDATE automations SET cursor = ? WHERE key = ?", cursor.isoformat(), key)
        if due and busy and self.history(key, 1)[0].status != "skipped":
            self._add(key, False, None, "skipped", "The fire before it had not ended.")
        return late if due and not busy else None

    def recover(self, key: str, run_id: str, cancel: Cancel) -> Run | None:
        """Carry on with a fire whose process ended."""
        if self._status(run_id) == "gone":
            self.state.query("UPDATE fires SET status = 'cancelled' WHERE run = ? AND status IS NULL", run_id)
            return None
        run = self._runs.get(run_id)
        if run.status != "interrupted":
            return self.finish(run)
        automation = self.registry.fresh(key)
        sql = "UPDATE fires SET resumes = resumes + 1 WHERE run = ? RETURNING resumes"
        resumes = max((row[0] for row in self.state.query(sql, run_id)), default=0)
        same = automation and automation.approved and automation.meaning == run.trigger["meaning"]
        if same and resumes <= MOST_RESUMES:
            return self._ended(self.runner.resume(run_id, ignore, cancel), cancel)
        run.status = "error"
        run.error = (
            "It was interrupted again and again."
            if same
            else "It was interrupted, and its block has changed."
        )
        self._runs.save(run)
        return self.finish(run)

    def is_abandoned(self, run_id: str) -> bool:
        """Whether nothing will end this fire but `recover`. One that is just ending does no harm there."""
        return self._status(run_id) not in ("running", "needs_approval")

    def finish(self, run: Run) -> Run:
        """Log and announce a fire's run that has stopped. Doing so twice does nothing."""
        key = run.trigger.get("automation")
        if key and run.status == "needs_approval" and run.approval:
            summary = Approvals(self.state, self.clock).get(run.approval).summary
            self.inbox.add(f"{run.trigger['id']} needs your yes", summary, run.trigger["note"], run.id)
        if not key or run.status in UNFINISHED:
            return run
        with FileLock(self.state.path.with_name("fires.lock")):
            sql = "SELECT id, at, late, twins FROM fires WHERE run = ? AND status IS NULL"
            rows = self.state.query(sql, run.id)
            automation = self.registry.fresh(key) if rows else None
            if automation:
                self._close(automation, run, *rows[0])
        return run

    def _close(
        self, automation: Automation, run: Run, fire: int, at: str, late: int, twins: int | None
    ) -> None:
        text, status = self._text(run), run.status
        problem = run.error if status not in ("done", "cancelled") else ""
        if automation.block.id and status != "cancelled":
            entry = render(automation.id, datetime.fromisoformat(at), "*Late.*\n\n" * late + text)
            try:
                self._log(automation, entry, fire, twins)
            except NotewrightError as error:
                status, problem = "error", problem or f"The log entry was not written. {error}"
                text = text if run.error else f"{text}\n\n{problem}"
        with self.state.transaction():
            sql = "SELECT text FROM fires WHERE automation = ? AND run NOT NULL AND id < ? ORDER BY id DESC"
            changed = self.state.query(sql, automation.key, fire)[:1] != [(text,)]
            self.state.query("UPDATE fires SET status = ?, text = ? WHERE id = ?", status, text, fire)
            if status == "cancelled":
                return
            if automation.block.notify == "always" or (automation.block.notify == "change" and changed):
                self.inbox.add(automation.id + " (late)" * late, text, automation.path, run.id)
            self._count(automation, problem)

    def _log(self, automation: Automation, entry: list[str], fire: int, twins: int | None) -> None:
        """`twins` is how often the log held this entry when an earlier process was about to add it."""

        def write(text: str) -> str:
            blocks = [block for block in find_automations(text) if block.id == automation.id]
            if len(blocks) != 1 or blocks[0].fault:
                raise Conflict(f"Its block in {automation.path} is being changed.")
            held = count_entry(text, blocks[0], entry)
            if twins is not None and held > twins:
                return text
            self.state.query("UPDATE fires SET twins = ? WHERE id = ?", held, fire)
            return add_entry(text, blocks[0], entry)

        self.vault.update(automation.path, write, LOG)

    def _count(self, automation: Automation, problem: str) -> None:
        sql = "UPDATE automations SET failures = (failures + 1) * ? WHERE key = ? RETURNING failures"
        failures = max((row[0] for row in self.state.query(sql, bool(problem), automation.key)), default=0)
        rests_until = failures and self.clock().timestamp() + FIRST_REST_SECONDS * 2 ** min(failures - 1, 10)
        self.state.query("UPDATE automations SET rests_until = ? WHERE key = ?", rests_until, automation.key)
        if failures >= MOST_FAILURES and automation.status == "active":
            why = f"It failed {failures} times in a row. {problem}"
            self.state.query("UPDATE automations SET paused = ? WHERE key = ?", why, automation.key)
            self.inbox.add(f"{automation.id} is paused", why, automation.path)

    def _prepare(self, automation: Automation) -> Begun:
        block, path, linked = automation.block, automation.path, {}
        trigger: dict[str, Any] = {"kind": "schedule", "note": path}
        if block.kind == "ask":
            linked = linked_notes(self.vault, path, block.prompt, ignore)
            context = "\n\n".join(
                filter(None, [without_blocks(self.vault.read(path).text), *linked.values()])
            )
            scene, args = self.catalog.get(block.name), {"message": block.prompt, "context": context}
            args |= {"trigger": dict(trigger)}
        elif block.kind == "tool":
            scene, args = self._call, {"name": block.name, "args": block.args}
        else:
            scene, args = self.catalog.get(block.name), block.args
        trigger |= {"automation": automation.key, "id": automation.id, "meaning": automation.meaning}
        trigger |= {"do": block.kind, "args": block.args, "given": list(linked)}
        grant = Grant(automation.permissions.effects, automation.folder, frozenset(linked))
        who = automation.id if block.kind == "tool" else block.name
        begun = self.runner.begin(scene, args, who, trigger, grant, agreed=automation.permissions.agreed)
        begun.run.message = block.prompt or f"{block.kind} {block.name}"
        return begun

    def _ended(self, run: Run, cancel: Cancel) -> Run:
        if run.status == "cancelled" and cancel.is_set():
            # The app is closing. Its next start carries on.
            run.status = "interrupted"
            self._runs.save(run)
        return self.finish(run)

    def _text(self, run: Run) -> str:
        limits = [text for reason, text in _LIMITS.items() if reason in run.refused]
        if run.status != "done":
            said = [f"Failed: {run.error}" if run.error else "Stopped.", run.answer]
        elif run.trigger["do"] == "ask":
            said = [run.answer]
        else:
            said = [self._result(run)]
        return "\n\n".join(filter(None, [*said, *limits])).encode(errors="replace").decode() or "Done."

    def _result(self, run: Run) -> str:
        trail = self._runs.trail(run.id)
        result = json.loads(run.answer) if trail[-1]["data"].get("json") else run.answer
        try:
            if run.trigger["do"] == "scene" and (reply := self.catalog.get(run.agent).reply) is not None:
                return render_template(reply, {"args": run.trigger["args"], "result": result}).strip()
        except BadInput:
            # The scene has run. Its plain result is better than none.
            pass
        done = list(
            {e["data"]["step"]: e["data"]["summary"] for e in trail if e["kind"] == "applying"}.values()
        )
        if done and (run.trigger["do"] == "tool" or not isinstance(result, str)):
            return "\n\n".join(f"Done: {summary}." for summary in done)
        return as_markdown(result)

    def _status(self, run_id: str) -> str:
        try:
            return self._runs.get(run_id).status
        except BadInput:
            return "gone"

    def _add(self, key: str, late: bool, run: str | None, status: str | None, text: str = "") -> None:
        sql = "INSERT INTO fires (automation, at, late, run, status, text) VALUES (?, ?, ?, ?, ?, ?)"
        self.state.query(sql, key, self.clock().isoformat(timespec="seconds"), late, run, status, text)
        self.state.query(
            "DELETE FROM fires WHERE automation = ?1 AND status NOT NULL AND id <="
            " (SELECT id FROM fires WHERE automation = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
            *(key, KEPT_FIRES),
        )
