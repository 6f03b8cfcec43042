"""The calendar.* capabilities that change an event, and tell its people by mail."""

import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Any
from uuid import NAMESPACE_URL, uuid4, uuid5
from zoneinfo import ZoneInfo

import icalendar
from tzlocal import get_localzone

from notewright.connectors.accounts import Accounts, Mail
from notewright.connectors.calendar import events
from notewright.connectors.calendar.dav import Dav
from notewright.connectors.calendar.events import Event, address, attendees
from notewright.connectors.calendar.reading import CalendarReading
from notewright.connectors.mail import messages, servers
from notewright.connectors.mail.calls import MailCalls
from notewright.connectors.record import Record, shown
from notewright.errors import BadInput, NotewrightError, Question, unknown
from notewright.gate.capability import Caller, Proposal
from notewright.strings import storable
from notewright.vault.dates import parse_date
from notewright.vault.times import parse_time

if TYPE_CHECKING:
    from notewright.connectors.offered import CancelArgs, CreateArgs, InviteArgs, RsvpArgs, UpdateArgs

_RULES = {each: f"FREQ={each.upper()}" for each in ("daily", "weekly", "monthly", "yearly")}
_RULES["weekdays"] = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
_REPLIES = {"accept": "ACCEPTED", "decline": "DECLINED", "tentative": "TENTATIVE"}
# So that a server which sends invitations itself does not send them too.
_BY_US = {"SCHEDULE-AGENT": "CLIENT"}
_TIME_ALONE = re.compile(
    r"(?i)(?:at )?(?:half past |quarter (?:past|to) )?"
    r"(?:\d{1,2}(?:[:.]\d\d){0,2}|noon|midday|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
    r"(?: thirty| o['’]clock)? ?(?:[ap]\.?m\.?|in the (?:morning|afternoon|evening))?"
)


class CalendarChanging:
    def __init__(self, accounts: Accounts, record: Record, reading: CalendarReading, mail: MailCalls) -> None:
        self._accounts, self._record, self._reading, self._mail = accounts, record, reading, mail

    def create(self, caller: Caller, args: "CreateArgs") -> Proposal:
        dav, now = Dav(self._reading.account, caller.cancel), self._reading.now(caller)
        places = [url for url, name in dav.calendars.items() if args.calendar.lower() in ("", name.lower())]
        if not places:
            raise BadInput(
                unknown("calendar", args.calendar, dav.calendars.values())
                if dav.calendars
                else "Feeds and files can only be read. Connect a CalDAV server."
            )
        if not (title := messages.one_line(args.title)):
            raise Question("What is the event called?", (), "title")
        zone = _zone(args.zone, now)
        start = _start(args.start, now.astimezone(zone), bool(args.days))
        part: Any = icalendar.Event()
        _put(
            part,
            SUMMARY=title,
            LOCATION=messages.one_line(args.location),
            DESCRIPTION=storable(args.description),
        )
        _put(
            part,
            DTSTART=start,
            DTEND=_after(start, timedelta(args.days) or events.length_of(args.length, 60)),
            RRULE=_rule(args.repeat),
        )
        lines = shown(*_lines(part, now.tzinfo), f"Calendar: {dav.calendars[places[0]]}")
        # The same for a run's second try, which then finds the first.
        uid = str(uuid5(NAMESPACE_URL, caller.run + lines) if caller.run else uuid4())
        _put(part, UID=uid, DTSTAMP=now.astimezone(UTC))
        span = _span(part, now.tzinfo)
        clashes = [] if args.days else [each.title for each in self._reading.busy(span, caller.cancel)]

        def apply() -> dict[str, Any]:
            dav.write(f"{places[0].rstrip('/')}/{uid}.ics", _whole([part]), None)
            named = {"id": f"{span[0]:%Y-%m-%dT%H:%M}/{uid}", "title": title, "clashes": clashes}
            return named | events.span_json(span, bool(args.days))

        summary = f"Add “{title}” to the calendar" + (
            f". It clashes with {', '.join(clashes)}" if clashes else ""
        )
        return Proposal(summary, lines, lines, apply)

    def update(self, caller: Caller, args: "UpdateArgs") -> Proposal:
        event, calendar, part = self._open(caller, args.event, args.when, args.series, own=True)
        now, before = self._reading.now(caller), _lines(part, event.start.tzinfo)
        # The part's own, since a series' next time may differ from it. In UTC, since the clocks may change.
        first, last = (each.astimezone(UTC) for each in _span(part, now.tzinfo))
        all_day = not isinstance(part.start, datetime)
        start, length = part.start, part.end - part.start if all_day else last - first
        if args.start and args.series and event.repeats:
            raise BadInput(
                "A whole series cannot be moved. Move one time of it, or cancel it and book it anew."
            )
        if args.start:
            start = _moved(event, args.start, now.astimezone(_zone("", now)))
        if args.length and not all_day:
            length = events.length_of(args.length, int(length.total_seconds() // 60))
        if args.start or args.length:
            part.pop("DURATION", None)
            _put(part, DTSTART=start, DTEND=_after(start, length))
        _put(part, SUMMARY=messages.one_line(args.title), LOCATION=messages.one_line(args.location))
        if _lines(part, now.tzinfo) == before:
            raise BadInput("That would change nothing. Give a new title, start, length or location.")
        return self._propose(caller, event, calendar, part, "Change", "REQUEST", self._guests(part), before)

    def cancel(self, caller: Caller, args: "CancelArgs") -> Proposal:
        event, calendar, part = self._open(caller, args.event, args.when, args.series, own=False)
        guests = self._guests(part) if self._is_mine(part) else []
        _put(part, STATUS="CANCELLED")
        if "RECURRENCE-ID" in part and event.repeats:
            calendar.subcomponents = [each for each in calendar.subcomponents if each is not part]
            _master(calendar).add("EXDATE", part["RECURRENCE-ID"].dt)
        elif "RECURRENCE-ID" in part and not args.series and calendar.walk("VEVENT")[1:]:
            calendar.subcomponents = [each for each in calendar.subcomponents if each is not part]
        else:
            calendar = None
        return self._propose(caller, event, calendar, part, "Cancel", "CANCEL", guests)

    def invite(self, caller: Caller, args: "InviteArgs") -> Proposal:
        me = self._accounts.get(Mail).address
        event, calendar, part = self._open(caller, args.event, args.when, True, own=True)
        if not (given := self._mail.addresses(caller, args.to, "to")):
            raise Question("Whom should I invite?", (), "to")
        if not (guests := [each for each in given if each.lower() not in self._guests(part)]):
            raise BadInput(f"{', '.join(given)}: invited already.")
        for each in calendar.walk("VEVENT"):
            if "ORGANIZER" not in each:
                each.add("ORGANIZER", f"mailto:{me}")
            for guest in guests:
                each.add(
                    "ATTENDEE", f"mailto:{guest}", parameters={"PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"}
                )
        return self._propose(caller, event, calendar, part, "Invite people to", "REQUEST", guests)

    def rsvp(self, caller: Caller, args: "RsvpArgs") -> Proposal:
        me = self._accounts.get(Mail).address.lower()
        event, calendar, part = self._open(caller, args.event, args.when, True, own=False)
        if self._is_mine(part) or me not in map(address, attendees(part)):
            raise BadInput(f"“{event.title}” is no invitation to {me}.")
        for person in (
            one for each in calendar.walk("VEVENT") for one in attendees(each) if address(one) == me
        ):
            person.params["PARTSTAT"] = _REPLIES[args.reply]
            person.params.pop("RSVP", None)
        deed = {"tentative": "Tentatively accept"}.get(args.reply, args.reply.capitalize())
        return self._propose(caller, event, calendar, part, deed, "REPLY", [address(part["ORGANIZER"])])

    def _is_mine(self, part: Any) -> bool:
        return "ORGANIZER" not in part or address(part["ORGANIZER"]) == self._reading.me

    def _guests(self, part: Any) -> list[str]:
        return [each for each in map(address, attendees(part)) if each != self._reading.me]

    def _open(
        self, caller: Caller, words: str, when: str, series: bool, *, own: bool
    ) -> tuple[Event, Any, Any]:
        """The occurrence, all that is stored with it, and the part of that to change."""
        event = self._reading.find(caller, words, when)
        if own and not self._is_mine(event.part):
            raise BadInput(
                f"Only its organiser, {address(event.part['ORGANIZER'])}, can change “{event.title}”."
            )
        calendar = events.parse(event.stored)
        # A guest of only some times has those, and no series.
        has_master = "RECURRENCE-ID" not in _master(calendar)
        if has_master and (series or not event.repeats):
            return event, calendar, _master(calendar)
        which = event.part["RECURRENCE-ID"].dt
        for each in calendar.walk("VEVENT"):
            if "RECURRENCE-ID" in each and each["RECURRENCE-ID"].dt == which:
                return event, calendar, each
        calendar.add_component(part := deepcopy(event.part))
        return event, calendar, part

    def _propose(
        self,
        caller: Caller,
        event: Event,
        calendar: Any,
        part: Any,
        deed: str,
        method: str,
        to: list[str],
        before: Sequence[str] = (),
    ) -> Proposal:
        dav, now = Dav(self._reading.account, caller.cancel), self._reading.now(caller)
        to = [each for each in to if messages.ADDRESS.fullmatch(each)]
        _put(part, DTSTAMP=now.astimezone(UTC), SEQUENCE=int(part.get("SEQUENCE", 0)) + (method != "REPLY"))
        after = _lines(part, now.tzinfo)
        account, letter, lines = self._accounts.get(Mail) if to else None, None, after
        if account:
            heading = {"Change": "Changed", "Cancel": "Cancelled", "Invite people to": "Invitation"}.get(
                deed, deed
            )
            letter = messages.compose(
                account, to, f"{heading}: {part.get('SUMMARY', '')}", "\n".join(after), now
            )
            lines = messages.lines_of(letter, "\n".join(after))
            # A whole series goes with the times that differ from it.
            parts = deepcopy(
                calendar.walk("VEVENT") if method == "REQUEST" and "RECURRENCE-ID" not in part else [part]
            )
            for each in parts:
                each.subcomponents = []
                if method == "REPLY":
                    each["ATTENDEE"] = [
                        one for one in attendees(each) if address(one) == account.address.lower()
                    ]
                for person in _people(each):
                    person.params.pop("SCHEDULE-AGENT", None)
            letter.add_alternative(
                _whole(parts, method).decode(), subtype="calendar", params={"method": method}
            )
        diff = "\n".join([*(f"-{each}" for each in before if each not in after), shown(*lines)])
        self._record.require_first(caller, diff)

        def apply() -> dict[str, Any]:
            if calendar is not None:
                for person in (one for each in calendar.walk("VEVENT") for one in _people(each)):
                    person.params.update(_BY_US)
                calendar.add_missing_timezones()
            if account:
                # A wrong password must not leave the event changed and its people untold.
                with servers.outbox(account, caller.cancel):
                    pass
            dav.write(event.stored.url, None if calendar is None else calendar.to_ical(), event.stored.etag)
            try:
                refused = servers.send(account, letter, caller.cancel) if account and letter else []
            except NotewrightError as error:
                raise NotewrightError(
                    f"The calendar was changed, but the mail about it failed. {error}"
                ) from None
            told = {"told": [each for each in to if each not in refused], "refused": refused}
            return {
                "title": str(part.get("SUMMARY", "")),
                **events.span_json(_span(part, now.tzinfo), event.all_day),
                **told,
            }

        several = (
            "RECURRENCE-ID" in part and calendar is None and events.parse(event.stored).walk("VEVENT")[1:]
        )
        whole = "every time of " * bool(several or (event.repeats and "RECURRENCE-ID" not in part))
        summary = f"{deed} {whole}“{event.title}”" + (f", and send this to {', '.join(to)}" if to else "")
        return Proposal(summary, diff, f"{summary} {event.id} {diff}", apply, needs_yes=bool(to) or None)


def _people(part: Any) -> list[Any]:
    return [*attendees(part), *([part["ORGANIZER"]] if "ORGANIZER" in part else [])]


def _master(calendar: Any) -> Any:
    return min(calendar.walk("VEVENT"), key=lambda each: "RECURRENCE-ID" in each)


def _put(part: Any, **values: Any) -> None:
    for name, value in values.items():
        if value not in (None, ""):
            part.pop(name, None)
            part.add(name, value)


def _whole(parts: Sequence[Any], method: str = "") -> bytes:
    calendar: Any = icalendar.Calendar()
    _put(calendar, VERSION="2.0", PRODID="-//Notewright//EN", METHOD=method)
    for part in parts:
        calendar.add_component(part)
    calendar.add_missing_timezones()
    return bytes(calendar.to_ical())


def _span(part: Any, zone: tzinfo | None) -> events.Span:
    return events.moment(part.start, zone), events.moment(part.end, zone)


def _lines(part: Any, zone: tzinfo | None) -> list[str]:
    span, all_day = _span(part, zone), not isinstance(part.start, datetime)
    said = {
        "Event": part.get("SUMMARY"),
        "When": events.span_json(span, all_day)["when"] + f" (UTC{span[0]:%z})" * (not all_day),
    }
    said |= {
        "Repeats": part["RRULE"].to_ical().decode() if "RRULE" in part else "",
        "Where": part.get("LOCATION"),
    }
    said |= {"With": ", ".join(map(address, attendees(part))), "Notes": part.get("DESCRIPTION")}
    return [f"{name}: {value}" for name, value in said.items() if value]


def _zone(name: str, now: datetime) -> tzinfo:
    """One with a name, so that a repeat keeps its time when the clocks change."""
    try:
        if name or isinstance(now.tzinfo, ZoneInfo):
            return ZoneInfo(name or str(now.tzinfo))
        return get_localzone()
    except (LookupError, ValueError, OSError):
        if name:
            raise BadInput(f"There is no time zone “{name}”. Give one such as Europe/Lisbon.") from None
        return UTC


def _start(words: str, now: datetime, all_day: bool) -> date:
    found = parse_date(words, now.date()) if all_day else parse_time(words, now, whole_day=False)
    if found and found.year in events.YEARS:
        return found
    raise Question(f'When is "{words}"? Give a {"day" if all_day else "day and a time"}.', (), "start")


def _moved(event: Event, words: str, now: datetime) -> date:
    """A time alone keeps the event's day, and a day alone its time."""
    if event.all_day:
        return _start(words, now, True)
    if not (found := parse_time(words, now, whole_day=False)):
        return datetime.combine(_start(words, now, True), event.start.time(), now.tzinfo)
    if _TIME_ALONE.fullmatch(words.strip()):
        return datetime.combine(event.start.date(), found.time(), now.tzinfo)
    return _start(words, now, False)


def _after(start: date, length: timedelta) -> date:
    if isinstance(start, datetime) and start.tzinfo:
        return (start.astimezone(UTC) + length).astimezone(start.tzinfo)
    return start + length


def _rule(words: str) -> Any:
    if not (text := _RULES.get(words.lower(), words.upper().removeprefix("RRULE:"))):
        return None
    if re.fullmatch(r"FREQ=(?:DAILY|WEEKLY|MONTHLY|YEARLY)(?:;[A-Z]+=[A-Z0-9,+-]+)*", text):
        with suppress(ValueError):
            rule = icalendar.vRecur.from_ical(text)
            if not events.stands_still(rule) and min(rule.get("COUNT", [1])) > 0:
                return rule
    raise BadInput(f"An event repeats {', '.join(_RULES)}, or by a rule such as FREQ=WEEKLY;COUNT=6.")
