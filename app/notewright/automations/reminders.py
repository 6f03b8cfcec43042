"""One-off reminders, and the capabilities that reach the inbox."""

import json
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from notewright.automations.inbox import Inbox
from notewright.errors import BadInput, Question
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import READ, WRITE
from notewright.store.database import Database
from notewright.strings import storable
from notewright.vault.times import parse_time

LATE_SECONDS = 60


class ReminderArgs(Args):
    text: str
    at: str


class NotifyArgs(Args):
    text: str


@dataclass(frozen=True)
class Reminder:
    id: int
    text: str
    at: datetime


class Reminders:
    def __init__(self, state: Database, inbox: Inbox) -> None:
        self._state = state
        self._inbox = inbox

    def capabilities(self) -> list[Capability]:
        return [
            Capability("reminders.add", "Set a reminder for a time.", WRITE, ReminderArgs, self._propose),
            # It changes nothing and reaches only the person, so a read-only run may use it.
            Capability("notify.send", "Show a notification.", READ, NotifyArgs, self._notify),
        ]

    def waiting(self, zone: tzinfo | None) -> list[Reminder]:
        rows = self._state.query("SELECT id, text, at FROM reminders ORDER BY at")
        return [Reminder(id_, text, datetime.fromtimestamp(at, zone)) for id_, text, at in rows]

    def cancel(self, reminder: int) -> None:
        if not self._state.query("DELETE FROM reminders WHERE id = ? RETURNING id", reminder):
            raise BadInput(f"There is no waiting reminder {reminder}.")

    def deliver(self, now: datetime) -> None:
        if not self._state.query("SELECT 1 FROM reminders WHERE at <= ?", now.timestamp()):
            return
        with self._state.transaction():
            sql = "DELETE FROM reminders WHERE at <= ? RETURNING at, text"
            for at, text in sorted(self._state.query(sql, now.timestamp())):
                late = f" (late: it was for {_spelt(datetime.fromtimestamp(at, now.tzinfo))})"
                self._inbox.add("Reminder" + late * (now.timestamp() - at > LATE_SECONDS), text)

    def _propose(self, caller: Caller, args: ReminderArgs) -> Proposal:
        text = " ".join(storable(args.text).split())
        # A run's own time has a fixed offset, which would be an hour out beyond a change of the clocks.
        at = parse_time(args.at, caller.now.astimezone(self._inbox.clock().tzinfo))
        if not text:
            raise Question("What should the reminder say?", (), "text")
        if at is None:
            raise Question(f'When is "{args.at}"? Give a time such as "3pm" or "in 20 minutes".', (), "at")
        if at.timestamp() < caller.now.timestamp():
            raise Question(f"{_spelt(at)} has passed. When should the reminder come?", (), "at")

        def add() -> dict[str, Any]:
            sql = "INSERT OR IGNORE INTO reminders (text, at, run) VALUES (?, ?, ?)"
            self._state.query(sql, text, at.timestamp(), caller.run)
            return {"text": text, "at": at.isoformat(timespec="seconds"), "when": _spelt(at)}

        return Proposal(f'Remind you on {_spelt(at)}: "{text}"', "", json.dumps([text, at.timestamp()]), add)

    def _notify(self, caller: Caller, args: NotifyArgs) -> dict[str, Any]:
        if not args.text.strip():
            raise BadInput("The notification has no text.")
        self._inbox.add(
            "Notewright" if caller.run is None else caller.who, args.text, caller.note, caller.run
        )
        return {"text": args.text}


def _spelt(at: datetime) -> str:
    return f"{at:%A %Y-%m-%d at %H:%M}"
