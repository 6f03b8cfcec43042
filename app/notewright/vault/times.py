"""From English words to a moment: "at 3", "tomorrow 9:30", "in 20 minutes"."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from notewright.vault.dates import date_readings

_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {word: str(n) for n, word in enumerate(_COUNTS, 1)}
_NUMBERS |= {"fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50", "ninety": "90"}
_PARTS = {
    "morning": 9,
    "noon": 12,
    "midday": 12,
    "lunchtime": 12,
    "afternoon": 15,
    "evening": 18,
    "night": 20,
}
_PARTS |= {"tonight": 20, "midnight": 0}
_SPAN = r"(\d{1,6}(?:\.\d+)?) ?(?:(h|hr|hour)|(m|min|minute)|(s|sec|second))s?\b"
_PART = re.compile(rf"\b(?:(?:in the|at|by|around|this) )?({'|'.join(_PARTS)})\b")
_CLOCK = re.compile(
    r"(?<![\d/.:-])\b(?P<led>(?:at|by|around|for) )?(?:(?P<share>half past|quarter past|quarter to) )?"
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap]m|o'?clock)?\b(?![/.:-]\d)"
)
_SHARES = {"half past": 30, "quarter past": 15, "quarter to": -15}
# With no am or pm, an hour below this is in the afternoon.
EARLIEST_HOUR = 7


def parse_time(words: str, now: datetime, *, whole_day: bool = True) -> datetime | None:
    """The next moment that the words can mean. A day alone is 09:00 on it, if `whole_day`."""
    with suppress(ValueError):
        if re.match(r"\s*\d{4}-\d\d-\d\d[T ]\d", words):
            moment = datetime.fromisoformat(words.strip())
            return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
    text = " ".join(re.sub(r"([ap])\.m\.?", r"\1m", words.lower().replace("’", "'")).strip(" .,!?").split())
    text = re.sub(r"[a-z]+", lambda word: _NUMBERS.get(word[0], word[0]), text)
    if (delay := _delay(text)) is not None:
        return (now.astimezone(UTC) + delay).astimezone(now.tzinfo)
    part = _PART.search(text)
    text = _PART.sub(" today " if part and re.match("tonight|this", part[0]) else " ", text, 1).strip()
    named = ("led", "share", "minute", "half")
    clock = next((c for c in _CLOCK.finditer(text) if any(map(c.group, named)) or c[0] == text), None)
    if clock and clock[0] == text and not (whole_day or any(map(clock.group, named))):
        return None
    if not (clock or part or whole_day):
        return None
    times = _times(clock, part[1] if part else "") if clock else [time(_PARTS[part[1]] if part else 9)]
    rest = f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,") if clock else text
    days = date_readings(rest, now.date()) if rest else [now.date(), now.date() + timedelta(1)]
    if not times or not (len(days) == 1 if rest else clock or part):
        return None
    # Midnight ends the day that is named.
    late = timedelta(bool(rest and part and part[1] == "midnight"))
    moments = [_at(day + late, each, now) for day in days for each in times]
    return next((each for each in moments if each.timestamp() > now.timestamp()), moments[-1])


def _delay(text: str) -> timedelta | None:
    text = re.sub(r"\b(\d0) ([1-9]) ", lambda m: f"{int(m[1]) + int(m[2])} ", text)
    text = text.replace("half an hour", "30 min").replace("an hour and a half", "90 min")
    text = re.sub(r"\ban? (?=hour|min)", "1 ", re.sub(r"(?:a )?quarter of an hour", "15 min", text))
    spans = rf"(?:{_SPAN}(?: and)? ?)+"
    if not re.fullmatch(rf"(?:in|after) {spans}(?:'? ?time)?|{spans}from now", text):
        return None
    found = re.findall(_SPAN, text)
    return timedelta(
        seconds=sum(float(n) * (3600 if hour else 60 if minute else 1) for n, hour, minute, _ in found)
    )


def _times(clock: re.Match[str], part: str) -> list[time]:
    """What the clock's words can mean, earliest first."""
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    half = clock["half"] if clock["half"] in ("am", "pm") else part and ("am" if part == "morning" else "pm")
    if hour > 23 or minute > 59 or (hour > 12 and half == "am"):
        return []
    if hour > 12 or (clock["hour"].startswith("0") and not half):
        hours = [hour]
    elif half:
        hours = [hour % 12 + 12 * (half == "pm")]
    else:
        hours = [12] if hour == 12 else [hour + 12] if hour < EARLIEST_HOUR else [hour, hour + 12]
    return [time(*divmod((each * 60 + minute + _SHARES.get(clock["share"], 0)) % 1440, 60)) for each in hours]


def _at(day: date, clock: time, now: datetime) -> datetime:
    return datetime.combine(day, clock, now.tzinfo)
