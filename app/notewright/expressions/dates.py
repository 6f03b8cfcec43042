"""Dates and durations. Dates are local wall-clock times, so a day later is the same time of day."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from notewright.expressions.syntax import Fault

# The mean month of the Gregorian calendar.
MONTH = 2_629_746
SECONDS = {
    "years": 12 * MONTH,
    "months": MONTH,
    "weeks": 604_800,
    "days": 86_400,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
}
_UNITS = dict(zip("yMwdhms", SECONDS, strict=True)) | {n: u for u in SECONDS for n in (u, u[:-1])}
_PART = re.compile(r" *([+-]?[0-9]{1,15}(?:\.[0-9]+)?) *([a-zA-Z]+)[ ,]*")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday"


@dataclass(frozen=True, order=True)
class Date:
    at: datetime
    timed: bool = field(compare=False)

    def __str__(self) -> str:
        return self.at.isoformat(timespec="seconds") if self.timed else self.at.date().isoformat()

    def plus(self, span: "Duration") -> "Date":
        months = int(span.months)
        rest = timedelta(seconds=span.seconds + (span.months - months) * MONTH)
        at = self.at + relativedelta(months=months) if months else self.at
        return Date(at + rest, self.timed or bool(rest.seconds))


@dataclass(frozen=True)
class Duration:
    # Kept apart because months differ in length.
    months: float = 0
    seconds: float = 0

    @property
    def total(self) -> float:
        return self.months * MONTH + self.seconds

    def times(self, factor: float) -> "Duration":
        return Duration(self.months * factor, self.seconds * factor)

    def __str__(self) -> str:
        parts = []
        for amount, units in (
            (self.months * MONTH, ("years", "months")),
            (self.seconds, ("days", "hours", "minutes", "seconds")),
        ):
            left = abs(amount)
            for unit in units:
                count = left / SECONDS[unit] if unit == units[-1] else left // SECONDS[unit]
                left -= count * SECONDS[unit]
                if count:
                    parts.append("-" * (amount < 0) + _counted(count, unit))
        return " ".join(parts) or "0 seconds"


def read_date(text: str, zone: tzinfo | None) -> Date:
    try:
        at = datetime.fromisoformat(text.strip())
    except ValueError:
        raise Fault(f"“{text[:40]}” is not a date. Write YYYY-MM-DD or YYYY-MM-DD HH:mm:ss.") from None
    return Date(at.astimezone(zone).replace(tzinfo=None) if at.tzinfo else at, len(text.strip()) > 10)


def read_duration(text: str) -> Duration:
    months = seconds = 0.0
    at = 0
    while at < len(text) or not at:
        part = _PART.match(text, at)
        unit = part and _UNITS.get(part[2] if len(part[2]) == 1 else part[2].lower())
        if not part or not unit:
            raise Fault(f"“{text[:40]}” is not a duration. Write one such as “2 weeks”, “1M” or “3h 20m”.")
        if unit in ("years", "months"):
            months += float(part[1]) * SECONDS[unit] / MONTH
        else:
            seconds += float(part[1]) * SECONDS[unit]
        at = part.end()
    return Duration(months, seconds)


def relative(date: Date, now: datetime) -> str:
    if not date.timed:
        now = datetime.combine(now.date(), datetime.min.time())
    gap = (date.at - now).total_seconds()
    for unit, size in SECONDS.items():
        if abs(gap) >= size and unit != "weeks":
            words = _counted(round(abs(gap) / size), unit)
            return f"in {words}" if gap > 0 else f"{words} ago"
    return "now" if date.timed else "today"


def format_date(date: Date, pattern: str) -> str:
    """Moment.js patterns, in English."""
    at = date.at
    month, day = _MONTHS.split()[at.month - 1], _DAYS.split()[at.isoweekday() % 7]
    tokens = {
        "YYYY": f"{at.year:04}",
        "GGGG": f"{at.isocalendar().year:04}",
        "YY": f"{at.year % 100:02}",
        "Q": str((at.month + 2) // 3),
        "MMMM": month,
        "MMM": month[:3],
        "DDDD": f"{at.timetuple().tm_yday:03}",
        "DDD": str(at.timetuple().tm_yday),
        "Do": ordinal(at.day),
        "dddd": day,
        "ddd": day[:3],
        "dd": day[:2],
        "d": str(at.isoweekday() % 7),
        "E": str(at.isoweekday()),
        "SSS": f"{at.microsecond // 1000:03}",
        "A": "AM" if at.hour < 12 else "PM",
        "a": "am" if at.hour < 12 else "pm",
    }
    numbers = (at.month, at.day, at.isocalendar().week, at.hour, at.hour % 12 or 12, at.minute, at.second)
    for letter, number in zip("MDWHhms", numbers, strict=True):
        tokens |= {letter * 2: f"{number:02}", letter: str(number)}
    names = "|".join(sorted(tokens, key=len, reverse=True))
    return re.sub(rf"\[([^\[\]]*)\]|{names}", lambda m: tokens[m[0]] if m[1] is None else m[1], pattern)


def ordinal(number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _counted(count: float, unit: str) -> str:
    return f"{count:.12g} {unit[:-1] if count == 1 else unit}"
