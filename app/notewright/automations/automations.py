"""What the person does with automations. No capability reaches this, so no agent can approve one."""

from datetime import datetime
from typing import Any

from notewright.automations import wording
from notewright.automations.fires import Fires
from notewright.automations.history import Fire
from notewright.automations.registry import Automation
from notewright.cancel import Cancel
from notewright.errors import BadInput, NotewrightError, unknown
from notewright.gate.capability import Caller
from notewright.gate.gate import Gate
from notewright.gate.grant import READ, Grant
from notewright.runs.run import Run
from notewright.settings import require_unpaused
from notewright.store.database import to_json
from notewright.strings import storable


class Automations:
    def __init__(self, fires: Fires, gate: Gate) -> None:
        self.fires = fires
        self._gate = gate
        self._registry = fires.registry
        self._state = fires.state
        self._clock = fires.clock

    def current(self, paths: list[str] | None = None) -> list[Automation]:
        """By note and line. With `paths`, only those notes are read again, which is quicker."""
        self._registry.refresh(paths)
        return self._registry.all()

    def get(self, name: str) -> Automation:
        found = self.current()
        if not (automation := next((each for each in found if each.id == name), None)):
            raise BadInput(unknown("automation", name, {each.id for each in found}))
        return automation

    def record(self, automation: Automation) -> dict[str, Any]:
        """As lists show it."""
        schedule, last = automation.block.schedule, self.fires.history.of(automation.key, 1)
        return {
            "id": automation.id,
            "path": automation.path,
            "line": automation.block.line,
            "status": automation.status,
            "next": [at.isoformat(timespec="seconds") for at in self._coming(automation)],
            "error": automation.error or None,
            "schedule": schedule.words if schedule else None,
            "action": wording.action(automation) or None,
            "last": vars(last[0]) if last else None,
        }

    def confirmation(self, automation: Automation) -> dict[str, str]:
        """What to show before asking for the yes."""
        terms = wording.confirmation(_valid(automation), self._clock(), self.fires.catalog.capabilities)
        outcome = "" if automation.approved else self._rehearse(automation)[0]
        return terms | {"If it fired now": outcome} if outcome else terms

    def approve(self, shown: Automation) -> None:
        """Say yes to the automation as it was shown."""
        now = self._registry.fresh(_valid(shown).key)
        if not now or (now.meaning, now.folder) != (shown.meaning, shown.folder):
            raise BadInput(f"{shown.id} has changed since it was shown. Look at it again.")
        if now.status != "active":
            guessed = None if now.approved else to_json(self._rehearse(now)[1])
            with self._state.transaction():
                self._state.query(
                    "UPDATE automations SET meaning = ?, folder = ?, told = 0, guessed = coalesce(?, guessed)"
                    " WHERE key = ?",
                    *(now.meaning, now.folder, guessed, now.key),
                )
                self._restart(now)

    def revoke(self, automation: Automation) -> None:
        """Of blocks that share an id, any may be the one that holds the yes."""
        self._state.query(
            "UPDATE automations SET meaning = '', folder = '', paused = '', cursor = NULL"
            " WHERE key = ? OR identity = ?",
            *(automation.key, automation.block.id),
        )

    def pause(self, automation: Automation) -> None:
        self._state.query(
            "UPDATE automations SET paused = 'You paused it.' WHERE key = ?", self._approved(automation).key
        )

    def resume(self, automation: Automation) -> None:
        """What it missed while paused is not made up."""
        if (now := self._approved(automation)).status == "paused":
            self._restart(now)

    def run_now(self, automation: Automation, cancel: Cancel | None = None) -> Run:
        """An extra fire, which leaves the schedule as it is."""
        require_unpaused()
        return self.fires.fire_now(self._approved(automation), cancel or Cancel())

    def history(self, automation: Automation) -> list[Fire]:
        return self.fires.history.of(automation.key)

    def _approved(self, automation: Automation) -> Automation:
        now = self._registry.fresh(automation.key)
        if not now or not _valid(now).approved:
            raise BadInput(f"{automation.id} is not approved. Approve it first.")
        return now

    def _rehearse(self, automation: Automation) -> tuple[str, list[str]]:
        """The change that a `tool` block would make now, and what its loose words are taken for."""
        block = automation.block
        if block.kind != "tool" or self._gate.capabilities[block.name].effects == READ:
            return "", []
        grant = Grant(automation.permissions.effects, automation.folder)
        try:
            return self._gate.rehearse(
                block.name, block.args, Caller(grant, self._clock(), note=automation.path)
            )
        except NotewrightError as error:
            return storable(f"It would fail. {error}"), []

    def _restart(self, automation: Automation) -> None:
        assert automation.block.schedule
        sql = "UPDATE automations SET paused = '', failures = 0, rests_until = 0, cursor = ? WHERE key = ?"
        self._state.query(sql, automation.block.schedule.cursor(self._clock()).isoformat(), automation.key)

    def _coming(self, automation: Automation) -> list[datetime]:
        schedule, cursor, now = automation.block.schedule, automation.cursor, self._clock()
        if not schedule or automation.status == "invalid":
            return []
        if cursor and automation.is_resting(now) and schedule.due_at(cursor, now) <= automation.rests_until:
            rested = datetime.fromtimestamp(automation.rests_until, now.tzinfo)
            return [rested, *schedule.coming(cursor, rested)[:-1]]
        return schedule.coming(cursor, now)


def _valid(automation: Automation) -> Automation:
    if automation.status == "invalid":
        raise BadInput(f"{automation.path}, line {automation.block.line}: {automation.error}")
    return automation
