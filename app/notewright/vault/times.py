"""The person's clock, and from English words to a moment: "at 3", "tomorrow 9:30", "in 20 minutes"."""

import re
import time as system
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from notewright.vault.dates import WEEKDAYS, date_readings

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split(), 1)}
_NUMBERS |= {word: n * 10 for n, word in enumerate(_TENS.split(), 2)}
_NUMBER = re.compile(rf"\b({'|'.join(_TENS.split())})[ -]({'|'.join(_ONES.split())})\b|[a-z]+")
# "three thirty"
_SPOKEN = re.compile(
    rf"\b({'|'.join(list(_NUMBERS)[:12])})[ -](?=(?:ten|fifteen|twenty|thirty|forty|fifty)\b)"
)
# The hour that each means alone. The first that the words hold decides.
_PARTS = {"midnight": 0, "noon": 12, "midday": 12, "lunchtime": 12}
_PARTS |= {"morning": 9, "afternoon": 15, "evening": 18, "night": 20, "tonight": 20}
_PART = re.compile(rf"\b(?:(?:in the|at|by|around|for|this) )?({'|'.join(_PARTS)})\b")
_SPAN = r"(\d{1,6}(?:\.\d+)?) ?(?:(h|hr|hour)|(m|min|minute)|(s|sec|second))s?(?![a-z])"
_CLOCK = re.compile(
    r"(?<![\d/.:-])\b(?P<led>(?:at|by|around|for) )?"
    r"(?:(?:a )?(?P<share>half|quarter|[1-5]?\d)(?: min(?:ute)?s?)? (?P<way>past|to) )?"
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap]m|o'?clock)?\b(?![/.:-]\d)"
)
_SHARES = {"half": 30, "quarter": 15}
# With no am or pm, an hour below this is in the afternoon.
EARLIEST_HOUR = 7
# At night, an hour below this is after midnight.
SMALL_HOURS = 5


class _SystemZone(tzinfo):
    """Asks the system about each moment. dateutil's tzlocal is an hour out in Ireland and Morocco."""

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        # The system knows no offset at the calendar's ends, and Windows none before 1970.
        wall = min(
            max(moment.replace(tzinfo=None, microsecond=0), datetime(1970, 1, 3)), datetime(3000, 1, 1)
        )
        return timedelta(seconds=wall.replace(tzinfo=UTC).timestamp() - wall.timestamp())

    def fromutc(self, moment: datetime) -> datetime:
        wall = datetime.fromtimestamp(moment.replace(tzinfo=UTC, microsecond=0).timestamp())
        return wall.replace(tzinfo=self, microsecond=moment.microsecond)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> str | None:
        return moment.replace(tzinfo=None).astimezone().tzname() if moment else None


def local_time() -> datetime:
    """In the system's zone as it is now, with its rules for other dates."""
    if hasattr(system, "tzset"):
        system.tzset()
    return datetime.now(_SystemZone())


def parse_time(words: str, now: datetime, *, whole_day: bool = True) -> datetime | None:
    """The next moment that the words can mean. A day alone is 09:00 on it, if `whole_day`."""
    with suppress(ValueError, OverflowError, OSError):
        if re.match(r"\s*\d{4}-\d\d-\d\d[T ]\d", words):
            with suppress(ValueError):
                moment = datetime.fromisoformat(words.strip())
                return _real(moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo), now)
        text = _in_digits(words)
        if (delay := _delay(text)) is not None:
            return (now.astimezone(UTC) + delay).astimezone(now.tzinfo)
        if moments := _moments(text, now, whole_day):
            return next((each for each in moments if each.timestamp() > now.timestamp()), moments[-1])
    return None


def _in_digits(words: str) -> str:
    text = " ".join(re.sub(r"([ap])\.m\.?", r"\1m", words.lower().replace("’", "'")).strip(" .,!?").split())
    return _NUMBER.sub(
        lambda m: str(_NUMBERS[m[1]] + _NUMBERS[m[2]] if m[1] else _NUMBERS.get(m[0], m[0])),
        _SPOKEN.sub(r"\1:", text),
    )


def _delay(text: str) -> timedelta | None:
    text = text.replace("half an hour", "30 min").replace("an hour and a half", "90 min")
    text = re.sub(r"(?:a )?quarter of an hour", "15 min", text.replace(" and a half", ".5"))
    text = re.sub(r"\ban? (?=hour|min)", "1 ", re.sub(r"a couple(?: of)?", "2", text))
    spans = rf"(?:{_SPAN}(?: and)? ?)+"
    if not re.fullmatch(rf"(?:in|after) {spans}(?:'? ?time)?|{spans}from now", text):
        return None
    found = re.findall(_SPAN, text)
    return timedelta(
        seconds=sum(float(n) * (3600 if hour else 60 if minute else 1) for n, hour, minute, _ in found)
    )


def _moments(text: str, now: datetime, whole_day: bool) -> list[datetime]:
    """All that the words can mean, earliest first."""
    said = _PART.findall(text)
    part = next((each for each in _PARTS if each in said), "")
    # "8 tonight" names an hour as surely as "at 8" does.
    text = "at " * bool(re.match(rf"\d\d? {_PART.pattern}", text)) + text
    text = " ".join(_PART.sub(lambda m: " today " * m[0].startswith(("tonight", "this")), text).split())
    readings = [
        (_times(clock, part), f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,"))
        for clock in _CLOCK.finditer(text)
        if any(map(clock.group, ("led", "share", "minute", "half"))) or (whole_day and clock[0] == text)
    ]
    # The days' own parser passes over a time, so one that cannot be must not reach it.
    if all(times for times, _ in readings) and (part or (whole_day and text)):
        readings.append(([timedelta(hours=_PARTS.get(part, 9) or 24)], text))
    for times, rest in readings:
        # Beside a time, "sat" and "sun" are days.
        days = date_readings(f"on {rest}" if rest in WEEKDAYS else rest, now.date())
        if times and (len(days) == 1 or not rest):
            days = days or [now.date() + timedelta(ahead) for ahead in (-1, 0, 1)]
            found = (moment for day in days for each in times for moment in _on(day, each, now))
            return sorted(found, key=datetime.timestamp)
    return []


def _times(clock: re.Match[str], part: str) -> list[timedelta]:
    """What the clock's words can mean, from the start of the day that is named."""
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    half = clock["half"] if clock["half"] in ("am", "pm") else ""
    if hour > 23 or minute > 59 or (hour > 12 and half == "am"):
        return []
    if hour > 12:
        hours = [hour]
    elif part.endswith("night") and hour % 12 < SMALL_HOURS and half != "pm":
        hours = [24 + hour % 12]
    elif half or (part and _PARTS[part] != 12):
        hours = [hour % 12 + 12 * (half == "pm" if half else part != "morning")]
    elif clock["hour"].startswith("0") or hour == 12:
        hours = [hour]
    else:
        hours = [hour + 12] if hour < EARLIEST_HOUR else [hour, hour + 12]
    share = _SHARES.get(clock["share"]) or int(clock["share"] or 0)
    return [
        timedelta(hours=each, minutes=minute + (-share if clock["way"] == "to" else share)) for each in hours
    ]


def _on(day: date, clock: timedelta, now: datetime) -> list[datetime]:
    """Two moments, in the hour that the autumn change repeats."""
    wall = datetime.combine(day, time(), now.tzinfo) + clock
    first, second = (_real(wall.replace(fold=fold), now) for fold in (0, 1))
    return [first, second] if second.timestamp() > first.timestamp() else [first]


def _real(moment: datetime, now: datetime) -> datetime:
    """In the person's zone. A time that the spring change skips moves on with the clocks."""
    return moment.astimezone(UTC).astimezone(now.tzinfo)
