"""What the person does with automations. No capability reaches this, so no agent can approve one."""

from typing import Any

from notewright.automations import wording
from notewright.automations.fires import Fire, Fires
from notewright.automations.registry import Automation
from notewright.cancel import Cancel
from notewright.errors import BadInput, unknown
from notewright.runs.run import Run
from notewright.settings import require_unpaused


class Automations:
    def __init__(self, fires: Fires) -> None:
        self.fires = fires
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
        schedule, last = automation.block.schedule, self.fires.history(automation.key, 1)
        coming = schedule.coming(automation.cursor, self._clock()) if schedule else []
        return {
            "id": automation.id,
            "path": automation.path,
            "line": automation.block.line,
            "status": automation.status,
            "next": [at.isoformat(timespec="seconds") for at in coming if automation.status != "invalid"],
            "error": automation.error or None,
            "schedule": schedule.words if schedule else None,
            "action": wording.action(automation) or None,
            "last": vars(last[0]) if last else None,
        }

    def confirmation(self, automation: Automation) -> dict[str, str]:
        """What to show before asking for the yes."""
        return wording.confirmation(_valid(automation), self._clock(), self.fires.catalog.capabilities)

    def approve(self, shown: Automation) -> None:
        """Say yes to the automation as it was shown."""
        now = self._registry.fresh(_valid(shown).key)
        if not now or (now.meaning, now.folder) != (shown.meaning, shown.folder):
            raise BadInput(f"{shown.id} has changed since it was shown. Look at it again.")
        if now.status != "active":
            self._restart(now, "meaning = ?, folder = ?, told = 0,", now.meaning, now.folder)

    def revoke(self, automation: Automation) -> None:
        sql = "UPDATE automations SET meaning = '', folder = '', paused = '', cursor = NULL WHERE key = ?"
        self._state.query(sql, automation.key)

    def pause(self, automation: Automation) -> None:
        self._state.query(
            "UPDATE automations SET paused = 'You paused it.' WHERE key = ?", self._approved(automation).key
        )

    def resume(self, automation: Automation) -> None:
        """What it missed while paused is not made up."""
        if (now := self._approved(automation)).status == "paused":
            self._restart(now, "")

    def run_now(self, automation: Automation, cancel: Cancel | None = None) -> Run:
        """An extra fire, which leaves the schedule as it is."""
        require_unpaused()
        run = self.fires.fire(self._approved(automation).key, cancel or Cancel(), by_hand=True)
        if run is None:
            raise BadInput(f"{automation.id} has just changed. Approve it again.")
        return run

    def history(self, automation: Automation) -> list[Fire]:
        return self.fires.history(automation.key)

    def _approved(self, automation: Automation) -> Automation:
        now = self._registry.fresh(automation.key)
        if not now or not _valid(now).approved:
            raise BadInput(f"{automation.id} is not approved. Approve it first.")
        return now

    def _restart(self, automation: Automation, also: str, *values: str) -> None:
        assert automation.block.schedule
        cursor = automation.block.schedule.cursor(self._clock()).isoformat()
        fresh = "paused = '', failures = 0, rests_until = 0, cursor = ?"
        sql = f"UPDATE automations SET {also} {fresh} WHERE key = ?"
        self._state.query(sql, *values, cursor, automation.key)


def _valid(automation: Automation) -> Automation:
    if automation.status == "invalid":
        raise BadInput(f"{automation.path}, line {automation.block.line}: {automation.error}")
    return automation
