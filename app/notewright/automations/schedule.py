"""When an automation fires.

A schedule moves a cursor, the moment up to which its fires are dealt with. One that names hours of the day
keeps it in wall-clock time, so that "09:00" comes once on each date, whatever the zone or the clocks do.
Any other keeps it in UTC, and goes by the time that has passed.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

from cronsim import CronSim, CronSimError

from notewright.errors import BadInput

FORMS = "Write `day 09:00`, `hourly`, `10 min` (or sec, hour) or five cron fields such as `0 9 * * 1-5`."
UNITS = {"hour": 3600, "minute": 60, "second": 1}
LONGEST = timedelta(366)
# No change of zone sets a wall clock back this far, so a cursor further ahead came from a wrong clock.
WIDEST_ZONE_CHANGE = timedelta(hours=27)
LATE_SECONDS = 60

_MACROS = {
    "hourly": "0 * * * *",
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_INTERVAL = re.compile(r"([0-9]{1,9})? ?(?:(hour|hr)|(min|minute)|(sec|second))s?")


@dataclass(frozen=True)
class Schedule:
    """Either a cron expression or an interval. Every `now` is in the person's zone."""

    cron: str = ""
    seconds: int = 0

    @property
    def by_wall_clock(self) -> bool:
        return bool(self.cron) and self.cron.split()[1] not in ("*", "*/1")

    @property
    def words(self) -> str:
        if daily := re.fullmatch(r"(\d+) (\d+) \* \* \*", self.cron):
            return f"Every day at {int(daily[2]):02}:{int(daily[1]):02}"
        if self.cron:
            return CronSim(self.cron, datetime(2000, 1, 1)).explain()
        unit = next(unit for unit, size in UNITS.items() if self.seconds % size == 0)
        count = self.seconds // UNITS[unit]
        return f"Every {unit}" if count == 1 else f"Every {count} {unit}s"

    def cursor(self, now: datetime) -> datetime:
        """The cursor that leaves nothing due."""
        return now.replace(tzinfo=None, fold=0) if self.by_wall_clock else now.astimezone(UTC)

    def check(self, cursor: datetime, now: datetime) -> tuple[datetime, bool, bool]:
        """The cursor as it should be now, whether a fire is due, and whether it is late."""
        here = self.cursor(now)
        slot = self._after(cursor, now)
        if slot > here:
            set_back = cursor - here > (WIDEST_ZONE_CHANGE if self.by_wall_clock else slot - cursor)
            return here if set_back else cursor, False, False
        due_at = self.due_at(cursor, now)
        # Times that the spring change skips all fall due at one moment, and none of them was missed.
        missed_more = due_at < self.due_at(slot, now) <= now.timestamp()
        late = missed_more or now.timestamp() - due_at > LATE_SECONDS
        if self.seconds:
            # Whole intervals, so that the fires do not drift.
            here -= (here - cursor) % timedelta(seconds=self.seconds)
        return here, True, late

    def due_at(self, cursor: datetime, now: datetime) -> float:
        """The timestamp of the first fire after the cursor, in the zone of `now`."""
        return _instant(self._after(cursor, now), now).timestamp()

    def coming(self, cursor: datetime | None, now: datetime, count: int = 5) -> list[datetime]:
        """The next times after now, in its zone."""
        slot = self.cursor(now) if cursor is None else self.check(cursor, now)[0]
        times: dict[float, datetime] = {}
        while len(times) < count:
            slot = self._after(slot, now)
            times[_instant(slot, now).timestamp()] = _instant(slot, now)
        return list(times.values())

    def _after(self, cursor: datetime, now: datetime) -> datetime:
        if self.seconds:
            return cursor + timedelta(seconds=self.seconds)
        if self.by_wall_clock:
            return next(CronSim(self.cron, cursor))
        start = cursor.astimezone(now.tzinfo)
        slot = next(CronSim(self.cron, start))
        if (offset := slot.utcoffset() or timedelta()) != start.utcoffset():
            # cronsim steps by whole hours, and so over the first time after a change of half an hour.
            times = CronSim(self.cron, cursor.astimezone(timezone(offset)))
            slot = next(each for each in times if each.astimezone(now.tzinfo).utcoffset() == offset)
        return slot.astimezone(UTC)


def _instant(slot: datetime, now: datetime) -> datetime:
    """In the present zone. A time that the spring change skips is the moment of the change."""
    if slot.tzinfo:
        return slot.astimezone(now.tzinfo)
    while True:
        real = slot.replace(tzinfo=now.tzinfo).astimezone(UTC).astimezone(now.tzinfo)
        if real.replace(tzinfo=None) == slot:
            return real
        slot += timedelta(minutes=1)


def parse_schedule(text: str) -> Schedule:
    words = " ".join(text.lower().split())
    if daily := re.fullmatch(r"(?:days?|daily) (?:at )?([0-9]{1,2}):([0-9]{2})", words):
        if int(daily[1]) > 23 or int(daily[2]) > 59:
            raise BadInput(f"“{daily[1]}:{daily[2]}” is not a time of day. Write 00:00 to 23:59.")
        return Schedule(f"{int(daily[2])} {int(daily[1])} * * *")
    if interval := _INTERVAL.fullmatch(words):
        seconds = int(interval[1] or 1) * (3600 if interval[2] else 60 if interval[3] else 1)
        if not 0 < seconds <= LONGEST.total_seconds():
            raise BadInput(f"“{text}” is not between a second and a year.")
        return Schedule(seconds=seconds)
    fields = _MACROS.get(words, words).split()
    if len(fields) != 5 or not words.isascii():
        raise BadInput(f"“{text}” is not a schedule. {FORMS}")
    cron = " ".join([fields[0], "*" if fields[1] == "0-23" else fields[1], *fields[2:]])
    try:
        next(CronSim(cron, datetime(2000, 1, 1)))
    except (CronSimError, ValueError) as error:
        raise BadInput(f"“{text}” is not valid cron: {str(error).lower()}. {FORMS}") from error
    except StopIteration:
        raise BadInput(f"“{text}” names a day that never comes.") from None
    return Schedule(cron)
