"""The days that a question's words cover."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from notewright.errors import BadInput, Question, unknown
from notewright.vault.dates import MONTHS, parse_date, recent_readings

Period = tuple[date, date]

UNITS = ("day", "week", "month", "year")


def readings(words: str, today: date) -> list[Period]:
    """What the words can name: looking back first, and then ahead."""
    words = words.strip().lower()
    if (found := re.fullmatch(r"([a-z]+),? (\d{4})", words)) and found[1] in MONTHS:
        words = f"{found[2]}-{MONTHS[found[1]]:02}"
    with suppress(ValueError):
        if found := re.fullmatch(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[t ].*)?)?)?", words):
            year, month, day = (int(each or 0) for each in found.groups())
            end = date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
            return [(date(year, month or 1, day or 1), end)]
    if found := re.fullmatch(r"(?:the )?(?:(?:last|past) (\w+ \w+s)|past (\w+))", words):
        start = parse_date(f"{found[1] or 'a ' + found[2]} ago", today)
        return [(start, today)] if start else []
    return recent_readings(words, today)


def likeliest(words: str, today: date, days: Sequence[date], label: str, argument: str) -> Period:
    """Of last June and next June, the one that a column with these `days` reaches."""
    found = readings(words, today)
    # 03/04 has two readings, and neither is the likelier.
    if not found or (len(found) > 1 and re.fullmatch(r"[\d\W]+", words)):
        raise Question(f"Which {label} do you mean by “{words}”? Give a day such as {today}.", (), argument)
    if not days or (found[0][1] >= min(days) and found[0][0] <= max(days)) or max(days) <= today:
        return found[0]
    return found[-1]


def in_words(first: date, last: date) -> str:
    if first == last:
        return str(first)
    if (
        first.day == 1
        and first.year == last.year
        and last.day == calendar.monthrange(last.year, last.month)[1]
    ):
        if first.month == last.month:
            return f"in {first:%B} {first.year}"
        if (first.month, last.month) == (1, 12):
            return f"in {first.year}"
    return f"from {first} to {last}"


def holding(day: date, unit: str) -> str:
    """The name of the day's month, week or year. The names sort by time."""
    if unit not in UNITS:
        raise BadInput(unknown("period", unit, UNITS))
    if unit == "week":
        return f"Week of {day - timedelta(day.weekday())}"
    return str(day)[: {"day": 10, "month": 7, "year": 4}[unit]]
