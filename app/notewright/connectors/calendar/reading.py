"""The calendar.* capabilities that only read."""

from collections.abc import Callable
from datetime import datetime, time, timedelta
from itertools import combinations
from typing import TYPE_CHECKING, Any

from notewright.cancel import Cancel
from notewright.connectors import net
from notewright.connectors.accounts import Accounts, Calendar, Mail
from notewright.connectors.calendar import events
from notewright.connectors.calendar.dav import Dav, Stored
from notewright.connectors.calendar.events import Event, Span
from notewright.errors import BadInput, Question, explained
from notewright.folders import expanded
from notewright.gate.capability import Caller
from notewright.vault.dates import parse_period
from notewright.vault.words import stems

if TYPE_CHECKING:
    from notewright.connectors.offered import FreeArgs, PeriodArgs, ReadEventsArgs

# How far ahead an event is looked for by its words.
AHEAD = timedelta(90)
QUARTER = timedelta(minutes=15)


class CalendarReading:
    def __init__(self, accounts: Accounts, clock: Callable[[], datetime]) -> None:
        self._accounts, self._clock = accounts, clock

    @property
    def account(self) -> Calendar:
        return self._accounts.get(Calendar)

    @property
    def me(self) -> str:
        mail = self._accounts.find(Mail)
        return (mail.address if mail else self.account.user).lower()

    def now(self, caller: Caller) -> datetime:
        """A run's own time has a fixed offset, which would be an hour out beyond a change of the clocks."""
        return caller.now.astimezone(self._clock().tzinfo)

    def test(self, cancel: Cancel) -> str:
        now = self._clock()
        count, names = (
            len(self.between((now, now + timedelta(7)), cancel)),
            Dav(self.account, cancel).calendars,
        )
        return f"Calendars: {len(names) + len(self.account.feeds)}. Events in the next seven days: {count}."

    def read(self, caller: Caller, args: "ReadEventsArgs") -> list[dict[str, Any]]:
        found = self.between(self.period(caller, args.when or "today"), caller.cancel)
        return [each.to_json() for each in found if stems(args.matching) <= stems(each.title)]

    def free(self, caller: Caller, args: "FreeArgs") -> list[dict[str, Any]]:
        account, now, (first, last) = (
            self.account,
            self.now(caller),
            self.period(caller, args.when or "next 7 days"),
        )
        busy, length = self.busy((first, last), caller.cancel), events.length_of(args.length, 30)
        days = [first.date() + timedelta(n) for n in range((last.date() - first.date()).days)]
        soonest = now + (now.replace(minute=0, second=0, microsecond=0) - now) % QUARTER
        slots: list[Span] = []
        # A weekend counts only if nothing else was asked for.
        for day in [each for each in days if each.weekday() < 5] or days:
            start, end = (
                datetime.combine(day, each, now.tzinfo) for each in (account.day_starts, account.day_ends)
            )
            slots += events.free(busy, (max(start, soonest), end), length)
        return list(map(events.span_json, slots))

    def conflicts(self, caller: Caller, args: "PeriodArgs") -> list[dict[str, Any]]:
        busy = self.busy(self.period(caller, args.when or "next 7 days"), caller.cancel)
        pairs = ((one, other) for one, other in combinations(busy, 2) if other.start < one.end)
        return [
            {"first": one.to_json(), "second": other.to_json()}
            for (one, other), _ in zip(pairs, range(100), strict=False)
        ]

    def period(self, caller: Caller, words: str) -> Span:
        now = self.now(caller)
        ends = [parse_period(words, now.date())]
        ends = ends if ends[0] else [parse_period(each, now.date()) for each in words.split(" to ", 1)]
        if (
            not (ends[0] and ends[-1])
            or not 0 <= (ends[-1][1] - ends[0][0]).days <= 366
            or ends[0][0].year not in events.YEARS
        ):
            raise Question(f'When is "{words}"? Give a day, or up to a year such as "next week".', (), "when")
        first, last = ends[0][0], ends[-1][1] + timedelta(1)
        return datetime.combine(first, time(), now.tzinfo), datetime.combine(last, time(), now.tzinfo)

    def between(self, span: Span, cancel: Cancel) -> list[Event]:
        account, day = self.account, timedelta(1)
        # Wider, since a server takes all-day events to be in UTC.
        stored = [
            *Dav(account, cancel).between(span[0] - day, span[1] + day),
            *(_feed(each, cancel) for each in account.feeds),
        ]
        found = {
            event.id + event.title: event
            for each in reversed(stored)
            for event in events.occurrences(each, span)
        }
        return sorted(found.values(), key=lambda each: (each.start, each.end))

    def busy(self, span: Span, cancel: Cancel) -> list[Event]:
        me = self.me
        return [each for each in self.between(span, cancel) if each.is_busy(me)]

    def find(self, caller: Caller, words: str, when: str) -> Event:
        """By its id, or the words of its title. Of an event that repeats, the next time."""
        now, (day, _, uid) = self.now(caller), words.partition("/")
        if uid and day[:4].isdecimal() and day[10:11] == "T":
            found = [
                each
                for each in self.between(self.period(caller, day[:10]), caller.cancel)
                if each.id == words
            ]
        else:
            wanted = stems(words)
            wanted = wanted - stems("meeting event appointment invitation invite") or wanted
            near = self.between(self.period(caller, when) if when else (now, now + AHEAD), caller.cancel)
            firsts = {each.uid: each for each in reversed(near) if wanted and wanted <= stems(each.title)}
            found = list(firsts.values())[::-1][:8]
        if not found:
            raise Question(f"I found no coming event for “{words}”. What is its title?", (), "event")
        if found[1:]:
            listed = "\n".join(
                f"{n}. {each.title}, {each.to_json()['when']}" for n, each in enumerate(found, 1)
            )
            raise Question(f"Which event do you mean?\n\n{listed}", tuple(each.id for each in found), "event")
        if not found[0].stored.url:
            raise BadInput(f"“{found[0].title}” is in a feed or a file, which can only be read.")
        return found[0]


def _feed(place: str, cancel: Cancel) -> Stored:
    """It goes by its host or its file's name, since a feed's address is often its secret."""
    if "://" in place:
        got = net.fetch(place.replace("webcal://", "https://", 1), cancel).sound()
        return Stored(got.host, got.body)
    file = expanded(place)
    with explained(f"read {file}"), file.open("rb") as stream:
        if len(data := stream.read(net.MOST_BYTES + 1)) > net.MOST_BYTES:
            raise BadInput(f"{file.name} is over {net.MOST_BYTES // 10**6} MB, which is the limit.")
    return Stored(file.stem, data)
