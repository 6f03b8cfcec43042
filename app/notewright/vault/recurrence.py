"""The 🔁 rules of tasks, such as "every 2 weeks on Monday"."""

import re
from datetime import date, datetime, time

from notewright.errors import BadInput
from notewright.vault.dates import MONTHS, WEEKDAYS

_UNITS = ("year", "month", "week", "day")
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}


def next_date(rule: str, after: date) -> date:
    """The first day after `after` that the rule names."""
    try:
        return _next_date(re.findall(r"\w+", rule.lower()), after)
    except (ValueError, OverflowError) as error:
        raise BadInput(
            f'Cannot work out the next date of "🔁 {rule}", so the task was left as it is. '
            'Write the rule like "every week on Friday" or "every 3 months".'
        ) from error


def _next_date(words: list[str], after: date) -> date:
    from dateutil import rrule
    from dateutil.relativedelta import relativedelta

    if words[:1] != ["every"]:
        raise ValueError("a rule begins with 'every'")
    words = [word for word in words[1:] if word not in ("on", "the", "and", "in", "of")]
    interval = 1
    if words and (words[0].isdecimal() or words[0] == "other"):
        interval = 2 if words[0] == "other" else int(words[0])
        words = words[1:]
    if not words or not interval:
        raise ValueError("no period")
    unit = words.pop(0).removesuffix("s") if words[0].removesuffix("s") in _UNITS else ""
    if not words:
        # Unlike a rule with a day, a plain month or year clamps to a shorter month.
        years, months, weeks, days = (interval * (unit == each) for each in _UNITS)
        return after + relativedelta(years=years, months=months, weeks=weeks, days=days)

    in_months, month_days, weekdays = _read_days(words)
    counted = any(nth for _, nth in weekdays)
    unit = unit or ("year" if in_months else "month" if month_days or counted else "week")
    if unit in ("week", "day") and (month_days or counted):
        raise ValueError("a week has no such day")
    start = datetime.combine(after, time())
    found = rrule.rrule(
        (rrule.YEARLY, rrule.MONTHLY, rrule.WEEKLY, rrule.DAILY)[_UNITS.index(unit)],
        dtstart=start,
        interval=interval,
        wkst=rrule.MO,
        bymonth=in_months or None,
        bymonthday=month_days or None,
        byweekday=[rrule.weekday(day, nth) for day, nth in weekdays] or None,
    ).after(start)
    if found is None:
        raise ValueError("that day never comes")
    return found.date()


def _read_days(words: list[str]) -> tuple[list[int], list[int], list[tuple[int, int | None]]]:
    """The months, days of the month and weekdays (each perhaps the nth) that the words list."""
    months: list[int] = []
    numbers: list[int] = []
    weekdays: list[tuple[int, int | None]] = []
    for place, word in enumerate(words):
        if match := re.fullmatch(r"([1-9]|[12]\d|3[01])(?:st|nd|rd|th)?", word):
            numbers.append(int(match[1]))
        elif word in _ORDINALS:
            numbers.append(_ORDINALS[word])
        elif word == "last":
            # "2nd last" counts from the end, but "1st and last" are two days.
            numbers.append(-numbers.pop() if numbers and 1 < numbers[-1] < 6 else -1)
        elif word in MONTHS:
            months.append(MONTHS[word])
        elif (day := WEEKDAYS.get(word, WEEKDAYS.get(word.removesuffix("s")))) is not None:
            if any(abs(nth) > 5 for nth in numbers):
                raise ValueError("a month has at most five of a weekday")
            weekdays += [(day, nth) for nth in numbers] or [(day, None)]
            numbers = []
        elif word in ("weekday", "weekdays") and not numbers:
            weekdays += [(day, None) for day in range(5)]
        elif not (word == "day" and place and numbers):
            raise ValueError(f"unknown word {word}")
    return months, numbers, weekdays
