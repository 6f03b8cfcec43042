"""Events as they fall in the person's own zone, and the time between them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import takewhile
from typing import Any

import icalendar
import recurring_ical_events
from dateutil.rrule import rrulestr

from notewright.connectors.calendar.dav import Stored
from notewright.connectors.mail.messages import one_line
from notewright.errors import NotewrightError

MOST_EVENTS = 2000
# A rule's times are found by counting from its first one.
MOST_REPEATS = 500_000
# Well inside what a date can hold, so that no sum overflows.
YEARS = range(1901, 3000)
# One with the same calendar as 2000, and at least 56 years before the last that a date can hold.
_LATE_YEAR = 9916
Span = tuple[datetime, datetime]
_WORDS = dict(
    zip(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
        range(1, 11),
        strict=True,
    ),
    **{"a": 1, "an": 1, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "ninety": 90},
)
_COUNT = rf"\d{{1,3}}(?:\.\d+)?|{'|'.join(_WORDS)}"
_LENGTH = re.compile(
    rf"(?P<delay>\bin )?\b(?:(?P<hours>{_COUNT})(?P<half> and a half)?[ -]?(?:hours?|hrs?|h)"
    rf"(?:(?P<joined>\d\d)(?:m|min)?|(?:,| and)? (?P<more>{_COUNT}) ?(?:minutes?|mins?|m))?"
    rf"|(?P<minutes>{_COUNT})[ -]?(?:minutes?|mins?))\b"
)


@dataclass(frozen=True)
class Event:
    """One occurrence."""

    stored: Stored
    part: Any
    start: datetime
    end: datetime
    repeats: bool

    @property
    def uid(self) -> str:
        return str(self.part.get("UID", ""))

    @property
    def id(self) -> str:
        """With its day, so that it can be found again."""
        return f"{self.start:%Y-%m-%dT%H:%M}/{self.uid}"

    @property
    def title(self) -> str:
        return one_line(str(self.part.get("SUMMARY", ""))) or "(no title)"

    @property
    def all_day(self) -> bool:
        return not isinstance(self.part["DTSTART"].dt, datetime)

    def is_busy(self, me: str) -> bool:
        """An all-day event takes the day only if it says so, since most are birthdays and the like."""
        declined = any(
            address(each) == me and each.params.get("PARTSTAT") == "DECLINED" for each in attendees(self.part)
        )
        return (
            not declined
            and str(self.part.get("TRANSP", "TRANSPARENT" if self.all_day else "OPAQUE")) == "OPAQUE"
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            **span_json((self.start, self.end), self.all_day),
            "all_day": self.all_day,
            "repeats": self.repeats,
            "location": one_line(str(self.part.get("LOCATION", ""))),
            "description": str(self.part.get("DESCRIPTION", ""))[:2000],
            "organiser": address(self.part.get("ORGANIZER", "")),
            "attendees": [
                {"address": address(each), "reply": str(each.params.get("PARTSTAT", "NEEDS-ACTION")).lower()}
                for each in attendees(self.part)
            ],
            "calendar": self.stored.calendar,
        }


def _all(part: Any, name: str) -> list[Any]:
    found = part.get(name, [])
    return found if isinstance(found, list) else [found]


def attendees(part: Any) -> list[Any]:
    return _all(part, "ATTENDEE")


def stands_still(rule: Any) -> bool:
    """Listing the times of such a rule would never end."""
    return isinstance(rule, icalendar.vRecur) and any(step < 1 for step in rule.get("INTERVAL", ()))


def _may_spin(rule: Any) -> bool:
    """If its filters leave no time, dateutil tries each second, minute or hour up to the year 9999."""
    if not isinstance(rule, icalendar.vRecur):
        return False
    often, filters = set(rule.get("FREQ", ())), {key for key in rule if key.startswith("BY")}
    return bool(filters and often & {"SECONDLY", "MINUTELY"}) or ("BYSETPOS" in filters and "HOURLY" in often)


def _is_barren(rule: Any, start: date) -> bool:
    """Whether its filters leave no day, as with 30 February. dateutil would look up to the year 9999."""
    if not isinstance(rule, icalendar.vRecur) or not any(key.startswith("BY") for key in rule):
        return False
    endless: Any = icalendar.vRecur({key: rule[key] for key in rule if key not in ("UNTIL", "COUNT")})
    # The calendar repeats every 28 years, so the same search can begin where it soon has to end.
    late = _LATE_YEAR + (start.year - 2000) % 28
    begun = start if isinstance(start, datetime) else datetime.combine(start, time())
    with suppress(ValueError):
        return not any(rrulestr(endless.to_ical().decode(), dtstart=begun.replace(late, tzinfo=None)))
    return False


def address(person: Any) -> str:
    return one_line(str(person)).lower().removeprefix("mailto:")


def moment(value: date, zone: tzinfo | None) -> datetime:
    """A day, or a time with no zone, is the person's own."""
    if not isinstance(value, datetime):
        return datetime.combine(value, time(), zone)
    return value.astimezone(zone) if value.tzinfo else value.replace(tzinfo=zone)


def span_json(span: Span, all_day: bool = False) -> dict[str, str]:
    start, end = span
    last = max(end - timedelta(seconds=1), start)
    until = "" if last.date() == start.date() else f"{last if all_day else end:%a %Y-%m-%d} "
    when = (
        f"{f' to {until}'.rstrip() if until else ''}, all day"
        if all_day
        else f" {start:%H:%M}–{until}{end:%H:%M}"
    )
    return {"start": start.isoformat(), "end": end.isoformat(), "when": f"{start:%a %Y-%m-%d}{when}"}


def parse(stored: Stored) -> Any:
    text = stored.text if isinstance(stored.text, str) else stored.text.decode("utf-8-sig", errors="replace")
    # As bytes, since the library may take a text for a file's name.
    return icalendar.Calendar.from_ical(text.encode())


def _require_few(query: Any, first: date, end: date, name: str) -> None:
    """Count the times one by one, since the library writes them all out before it gives any."""
    # The first of a series' rules holds only the dates that are written out.
    rules = (rule for each in query.series if each.recurrence.has_core for rule in each.recurrence.rrules[1:])
    within = 0
    for number, at in enumerate(at for rule in rules for at in takewhile(lambda at: at.date() < end, rule)):
        within += at.date() >= first
        if within > MOST_EVENTS:
            raise _too_many(name)
        if number >= MOST_REPEATS:
            raise NotewrightError(
                f"The events of the calendar {name} repeat over {MOST_REPEATS:,} times before then. "
                "Remove the one that repeats most often."
            )


def _too_many(name: str) -> NotewrightError:
    return NotewrightError(f"The calendar {name} has over {MOST_EVENTS:,} events then. Ask for fewer days.")


def occurrences(stored: Stored, span: Span) -> list[Event]:
    zone, day, found = span[0].tzinfo, timedelta(1), []
    try:
        calendar = parse(stored)
        series = {
            str(each.get("UID")) for each in calendar.walk("VEVENT") if "RRULE" in each or "RDATE" in each
        }
        for each in calendar.walk("VEVENT"):
            if any(map(stands_still, _all(each, "RRULE"))):
                raise ValueError
            if any(map(_may_spin, _all(each, "RRULE"))):
                title = one_line(str(each.get("SUMMARY", "")))[:80]
                raise NotewrightError(
                    f"“{title}” in the calendar {stored.calendar} repeats by a rule that picks among "
                    "seconds, minutes or hours, which cannot be listed. Simplify it."
                )
            if rules := _all(each, "RRULE"):
                del each["RRULE"]
                for rule in rules:
                    if not _is_barren(rule, each["DTSTART"].dt):
                        each.add("RRULE", rule)
        query = recurring_ical_events.of(calendar, skip_bad_series=True)
        # Wider, since the library knows nothing of the person's zone.
        first, end_day = span[0].date() - day, span[1].date() + 2 * day
        _require_few(query, first, end_day, stored.calendar)
        if len(parts := query.between(first, end_day)) > MOST_EVENTS:
            raise _too_many(stored.calendar)
        for part in parts:
            start, end = (moment(part[key].dt, zone) for key in ("DTSTART", "DTEND"))
            if start < span[1] and (end > span[0] or start >= span[0]) and part.get("STATUS") != "CANCELLED":
                found.append(Event(stored, part, start, end, str(part.get("UID")) in series))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        # To leave it out would show busy time as free.
        raise NotewrightError(
            f"The calendar {stored.calendar} holds something that is not iCalendar."
        ) from None
    return found


def free(busy: Sequence[Event], day: Span, length: timedelta) -> Iterator[Span]:
    start, end = day
    for event in sorted(busy, key=lambda each: each.start):
        if min(event.start, end) - start >= length:
            yield start, min(event.start, end)
        start = max(start, event.end)
    if end - start >= length:
        yield start, end


def length_of(words: str, usual: int) -> timedelta:
    """Minutes, or the length that the words name somewhere."""
    if words.isdecimal():
        return timedelta(minutes=min(float(words), 10**6) or usual)
    text = re.sub(r"(hours?) and a half", r"\1 30 min", re.sub(r"forty[ -]five", "45", words.lower()))
    text = re.sub(
        r"(?:a )?quarter of an hour", "15 min", re.sub(r"(?<!and a )half(?: an|-)? ?hour", "30 min", text)
    )
    count = 0.0
    if found := next((each for each in _LENGTH.finditer(text) if not each["delay"]), None):
        hours, *minutes = (
            float(_WORDS.get(each) or each or 0) for each in found.group("hours", "joined", "more", "minutes")
        )
        count = 60 * hours + 30 * bool(found["half"]) + sum(minutes)
    return timedelta(minutes=count or usual)
