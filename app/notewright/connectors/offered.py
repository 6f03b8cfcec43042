"""The capabilities that reach mail, calendars and the web. The code behind them loads on first use."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ConfigDict, Field

from notewright.cancel import Cancel
from notewright.connectors.accounts import (
    KINDS,
    Accounts,
    Contacts,
    Http,
    host_secret,
    how_to_connect,
    kind_of,
)
from notewright.connectors.record import Record
from notewright.errors import NotewrightError
from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import LOOK_UP, OUTSIDE, READ
from notewright.store.database import Database

if TYPE_CHECKING:
    from notewright.connectors.calendar.changing import CalendarChanging
    from notewright.connectors.calendar.reading import CalendarReading
    from notewright.connectors.mail.calls import MailCalls
    from notewright.connectors.requests import Requests
    from notewright.connectors.web import WebCalls


class Later(Args):
    """Most starts use none of these."""

    model_config = ConfigDict(defer_build=True)


class MailSearchArgs(Later):
    query: str = ""
    sender: str = ""
    unread: bool = False
    flagged: bool = False
    since: str = ""
    folder: str = "INBOX"
    limit: int = Field(10, ge=1, le=100)


class MessageArgs(Later):
    message: str


class SendArgs(Later):
    to: str | list[str] = ""
    cc: str | list[str] = ""
    subject: str = ""
    text: str = Field(max_length=100_000)


class DraftArgs(SendArgs):
    # The one that it answers.
    message: str = ""


class ReplyArgs(MessageArgs):
    text: str = Field(max_length=100_000)
    all: bool = False


class FlagArgs(MessageArgs):
    on: bool = True


class LabelArgs(FlagArgs):
    label: str


class PeriodArgs(Later):
    when: str = ""


class ReadEventsArgs(PeriodArgs):
    matching: str = ""


class FreeArgs(PeriodArgs):
    length: str = ""


class CreateArgs(Later):
    title: str
    start: str
    length: str = ""
    # Any makes it an all-day event.
    days: int = Field(0, ge=0, le=366)
    location: str = ""
    description: str = ""
    repeat: str = ""
    zone: str = ""
    calendar: str = ""


class EventArgs(PeriodArgs):
    event: str


class CancelArgs(EventArgs):
    series: bool = False


class UpdateArgs(CancelArgs):
    title: str = ""
    start: str = ""
    length: str = ""
    location: str = ""


class InviteArgs(EventArgs):
    to: str | list[str]


class RsvpArgs(EventArgs):
    reply: Literal["accept", "decline", "tentative"]


class WebSearchArgs(Later):
    query: str
    limit: int = Field(5, ge=1, le=50)


class PageArgs(Later):
    url: str | Annotated[list[str], Field(min_length=1, max_length=10)]


class RequestArgs(Later):
    url: str
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    # In these four a null is left out. `path` fills each {name} in the address's path.
    path: dict[str, Any] = Field(default_factory=dict)
    query: dict[str, Any] = Field(default_factory=dict)
    headers: dict[str, Any] = Field(default_factory=dict)
    fields: dict[str, Any] | None = None
    body: Any = None
    must_succeed: bool = False


# The person's own servers are no third party, so reading from them is plain reading.
_OFFERED = {
    "_mail": (
        ("mail.search", "List mail, the newest first.", READ, MailSearchArgs),
        ("mail.read", "Read a mail.", READ, MessageArgs),
        ("mail.draft", "Save a mail or a reply as a draft.", OUTSIDE, DraftArgs),
        ("mail.send", "Send a mail.", OUTSIDE, SendArgs),
        ("mail.reply", "Send a reply to a mail.", OUTSIDE, ReplyArgs),
        ("mail.label", "Put a label on a mail, or take it off.", OUTSIDE, LabelArgs),
        ("mail.flag", "Flag or unflag a mail.", OUTSIDE, FlagArgs),
        ("mail.archive", "Move a mail to the archive.", OUTSIDE, MessageArgs),
    ),
    "_reading": (
        ("calendar.read", "List events.", READ, ReadEventsArgs),
        ("calendar.free", "Find free time in working hours.", READ, FreeArgs),
        ("calendar.conflicts", "List events that overlap.", READ, PeriodArgs),
    ),
    "_changing": (
        ("calendar.create", "Add an event.", OUTSIDE, CreateArgs),
        ("calendar.update", "Move or change an event, and tell its guests.", OUTSIDE, UpdateArgs),
        ("calendar.cancel", "Cancel an event, and tell its guests.", OUTSIDE, CancelArgs),
        ("calendar.invite", "Invite people to an event.", OUTSIDE, InviteArgs),
        ("calendar.rsvp", "Answer an invitation.", OUTSIDE, RsvpArgs),
    ),
    "_web": (
        ("web.search", "Search the web.", LOOK_UP, WebSearchArgs),
        ("web.read", "Read the main text of a page, or of several.", LOOK_UP, PageArgs),
    ),
    "_http": (("http.request", "Make a request to one of a mod's hosts.", OUTSIDE, RequestArgs),),
}
ALWAYS_ASK = ("mail.send", "mail.reply", "calendar.cancel", "calendar.invite", "calendar.rsvp")
LOOKS_UP_WITH = {"http.request": ("method", "GET")}


class Connectors:
    def __init__(
        self,
        accounts: Accounts,
        state: Database,
        clock: Callable[[], datetime],
        address_of: Callable[[Caller, str], str],
        test_contacts: Callable[[], str],
    ) -> None:
        self.accounts, self._record, self._clock = accounts, Record(state), clock
        self._address_of, self._test_contacts = address_of, test_contacts

    def capabilities(self) -> list[Capability]:
        def function(part: str, name: str) -> Callable[[Caller, Any], Any]:
            connector, _, method = name.partition(".")

            def call(caller: Caller, args: Any) -> Any:
                if connector not in self.accounts.stored():
                    raise NotewrightError(how_to_connect(connector))
                return getattr(getattr(self, part), method)(caller, args)

            return call

        def status(caller: Caller, args: Args) -> dict[str, bool]:
            return {name: name in self.accounts.stored() for name in KINDS}

        return [
            Capability("connectors.status", "See which connectors are on.", READ, Args, status),
            *(
                Capability(
                    name,
                    about,
                    effects,
                    args,
                    function(part, name),
                    always_asks=name in ALWAYS_ASK,
                    looks_up_with=LOOKS_UP_WITH.get(name),
                )
                for part, offered in _OFFERED.items()
                for name, about, effects, args in offered
            ),
        ]

    def describe(self) -> list[dict[str, Any]]:
        """Each with the JSON Schema of its settings."""
        stored = self.accounts.stored()
        return [
            {"id": name, "name": kind.TITLE, "description": kind.__doc__, "connected": name in stored}
            | {"settings": stored.get(name, {}), "secret": kind.SECRET, "schema": kind.model_json_schema()}
            for name, kind in KINDS.items()
        ]

    def test(self, name: str, cancel: Cancel) -> str:
        """Says what was found, or raises what is wrong. It changes nothing and sends no mail."""
        account = self.accounts.get(kind_of(name))
        if isinstance(account, Contacts):
            return self._test_contacts()
        if isinstance(account, Http):
            for host, how in account.hosts.items():
                if how.scheme != "none" and not host_secret(host):
                    raise NotewrightError(f"No secret is saved for {host}.")
            hosts = f" Set up: {', '.join(account.hosts)}." * bool(account.hosts)
            return f"Mods may make requests to their own hosts. None was made just now.{hosts}"
        return (self._mail if name == "mail" else self._web if name == "web" else self._reading).test(cancel)

    @cached_property
    def _mail(self) -> "MailCalls":
        from notewright.connectors.mail.calls import MailCalls

        return MailCalls(self.accounts, self._record, self._address_of)

    @cached_property
    def _reading(self) -> "CalendarReading":
        from notewright.connectors.calendar.reading import CalendarReading

        return CalendarReading(self.accounts, self._clock)

    @cached_property
    def _changing(self) -> "CalendarChanging":
        from notewright.connectors.calendar.changing import CalendarChanging

        return CalendarChanging(self.accounts, self._record, self._reading, self._mail)

    @cached_property
    def _web(self) -> "WebCalls":
        from notewright.connectors.web import WebCalls

        return WebCalls(self.accounts, self._record)

    @cached_property
    def _http(self) -> "Requests":
        from notewright.connectors.requests import Requests

        return Requests(self.accounts, self._record)
