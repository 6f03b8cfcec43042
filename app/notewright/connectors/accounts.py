"""What the person has connected. It is in `<home>/connectors.json`, and its secrets are in the keyring."""

import json
import os
import re
from contextlib import suppress
from datetime import time
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from notewright.errors import BadInput, NotewrightError, unknown
from notewright.folders import home_dir, read_text, save_in_home
from notewright.models.keys import load_secret, save_secret
from notewright.settings import describe

FILE = "connectors.json"
BRAVE = "https://api.search.brave.com"


def _address(url: str) -> str:
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.username):
        raise ValueError("give an address that starts with https://, with no user or password in it")
    return url


Url = Annotated[str, AfterValidator(_address)]
Security = Literal["tls", "starttls"]


class Account(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, defer_build=True)
    NAME: ClassVar[str]
    TITLE: ClassVar[str]
    # What its secret is called, if it has one, and the variable that stands in for the keyring.
    SECRET: ClassVar[str] = ""
    VARIABLE: ClassVar[str] = ""

    @property
    def place(self) -> str:
        """Where its secret goes. With another server, the saved one is not found."""
        return ""

    def secret(self) -> str:
        return os.environ.get(self.VARIABLE) or load_secret(f"{self.NAME} {self.place}")


class Mail(Account):
    """Search, read, draft, send and file mail, over IMAP and SMTP."""

    NAME, TITLE, SECRET, VARIABLE = "mail", "Mail", "Password", "NOTEWRIGHT_MAIL_PASSWORD"
    address: str = Field(title="Your address", pattern=r"^[^\s@]+@[^\s@]+$")
    imap_host: str = Field(title="IMAP server", min_length=1)
    smtp_host: str = Field(title="SMTP server", min_length=1)
    name: str = Field("", title="Your name")
    user: str = Field("", title="User name", description="If it is not your address.")
    imap_port: int = Field(993, title="IMAP port", ge=1, le=65535)
    imap_security: Security = Field("tls", title="IMAP security")
    smtp_port: int = Field(587, title="SMTP port", ge=1, le=65535)
    smtp_security: Security = Field("starttls", title="SMTP security")
    certificate: str = Field("", title="Certificate file", description="To trust a server of your own.")

    @property
    def place(self) -> str:
        return f"{self.user or self.address} {self.imap_host} {self.smtp_host}"


class Calendar(Account):
    """Read calendars, find free time, book and invite, over CalDAV. Feeds and files are only read."""

    NAME, TITLE, SECRET, VARIABLE = "calendar", "Calendar", "Password", "NOTEWRIGHT_CALENDAR_PASSWORD"
    url: Url = Field("", title="CalDAV address", description="Of the server, or of one calendar.")
    user: str = Field("", title="User name")
    feeds: list[str] = Field([], title="Feeds and files", description="Addresses or paths of .ics files.")
    day_starts: time = Field(time(9), title="Working day starts")
    day_ends: time = Field(time(17), title="Working day ends")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.url or self.feeds):
            raise ValueError("give a CalDAV address or a feed")
        if self.day_starts.tzinfo or self.day_ends.tzinfo or self.day_starts >= self.day_ends:
            raise ValueError("give the working day as two times such as 09:00 and 17:00")
        return self

    @property
    def place(self) -> str:
        return f"{self.user} {urlsplit(self.url).netloc}"


class Web(Account):
    """Search the web and read pages. What agents search for goes to the search service."""

    NAME, TITLE, SECRET, VARIABLE = "web", "Web", "Brave key", "NOTEWRIGHT_SEARCH_KEY"
    engine: Literal["searxng", "brave", "none"] = Field("searxng", title="Search service")
    url: Url = Field("", title="Its address", description="Needed for SearXNG.")
    allow_private: bool = Field(False, title="Let agents read pages on this machine and its network")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.engine == "searxng" and not self.url:
            raise ValueError("give the address of a SearXNG server")
        return self

    @property
    def place(self) -> str:
        return urlsplit(self.url or BRAVE).netloc


Scheme = Literal["none", "header", "bearer", "basic", "query"]
HOST = r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?(?::[0-9]{1,5})?"
KEY_NAME = r"[A-Za-z0-9_.-]+"


class Host(BaseModel):
    """How one host's secret is sent, and whether a GET to it waits for a yes."""

    model_config = ConfigDict(extra="forbid", defer_build=True)
    scheme: Scheme = "header"
    name: str = Field("Authorization", pattern=f"^{KEY_NAME}$")
    gets: Literal["ask", "allow"] = "ask"


def host_variable(host: str) -> str:
    """Stands in for the keyring. One for all hosts would give each the others' secret."""
    return "NOTEWRIGHT_HTTP_SECRET_" + re.sub(r"\W", "_", host.replace("-", "__")).upper()


def host_secret(host: str) -> str:
    return os.environ.get(host_variable(host)) or load_secret(f"http {host}")


class Http(Account):
    """Let mods make requests to the hosts that they name, and to no others."""

    NAME, TITLE, SECRET = "http", "Requests by mods", "The host's secret"
    # These four set up one of the `hosts`. What is left empty stays as it was.
    host: str = Field(
        "", title="Host to set up", description="Each has its own secret.", pattern=f"^(?:{HOST})?$"
    )
    scheme: Literal["", Scheme] = Field("", title="How its secret is sent")
    name: str = Field(
        "",
        title="Name of the header or the query key",
        pattern=f"^(?:{KEY_NAME})?$",
        validation_alias=AliasChoices("name", "header"),
    )
    gets: Literal["", "ask", "allow"] = Field("", title="GET requests to it", description="All others ask.")
    allow_private: bool = Field(False, title="Allow hosts on this machine and its network")
    hosts: SkipJsonSchema[dict[str, Host]] = {}

    @field_validator("host", mode="before")
    @classmethod
    def _lower(cls, host: Any) -> Any:
        return host.lower() if isinstance(host, str) else host

    @model_validator(mode="after")
    def _set_up(self) -> Self:
        given = self.model_dump(include={"scheme", "name", "gets"}, exclude_defaults=True)
        if self.host:
            self.hosts = self.hosts | {self.host: self.hosts.get(self.host, Host()).model_copy(update=given)}
        elif given:
            raise ValueError("give the host that this is for")
        return self


class Contacts(Account):
    """Look people up in a table of notes, and log what passed between you."""

    NAME, TITLE = "contacts", "Contacts"
    table: str = Field("People", title="Table", min_length=1)


KINDS: dict[str, type[Account]] = {each.NAME: each for each in (Mail, Calendar, Web, Http, Contacts)}
A = TypeVar("A", bound=Account)


def kind_of(name: str) -> type[Account]:
    if name not in KINDS:
        raise BadInput(unknown("connector", name, KINDS))
    return KINDS[name]


def how_to_connect(name: str) -> str:
    return (
        f"The connector “{KINDS[name].TITLE}” is off. Connect it in Settings › Connectors, "
        f"or with `notewright connectors connect {name}`."
    )


def how_to_set_up(host: str, how: Host) -> str:
    name = f" name={how.name}" * (how.scheme in ("header", "query"))
    return (
        f"{host} needs a secret. Save it in Settings › Connectors, or with "
        f"`notewright connectors connect http host={host} scheme={how.scheme}{name} --secret`."
    )


class Accounts:
    def __init__(self, fixed: dict[str, Any] | None = None) -> None:
        """A throwaway vault has `fixed` ones, and never the person's."""
        self._fixed = fixed

    def stored(self) -> dict[str, Any]:
        file = home_dir() / FILE
        if self._fixed is not None or not file.exists():
            return self._fixed or {}
        with suppress(ValueError):
            if isinstance(found := json.loads(read_text(file)), dict):
                return found
        raise BadInput(f"{file} is not a JSON object. Mend the file, or delete it and connect again.")

    def find(self, kind: type[A]) -> A | None:
        values = self.stored().get(kind.NAME)
        return None if values is None else _checked(kind, values)

    def get(self, kind: type[A]) -> A:
        if (account := self.find(kind)) is None:
            raise NotewrightError(how_to_connect(kind.NAME))
        return account

    def connect(self, name: str, values: dict[str, Any], secret: str = "") -> None:
        """With no `secret`, one that is saved for the same server stays. That for a former server goes."""
        account = _checked(kind_of(name), values)
        if not (secret.isprintable() and (secret.isascii() or name in ("mail", "calendar"))):
            raise BadInput("The secret holds a line break or a character that cannot be sent. Copy it again.")
        if isinstance(account, Http):
            account = self._with_host(account, secret)
        elif secret:
            save_secret(f"{name} {account.place}", secret, account.VARIABLE)
        before = self.stored()
        self._save(before | {name: account.model_dump(mode="json", exclude_defaults=True)})
        # The former settings may be unreadable, or there may be no keyring.
        with suppress(NotewrightError):
            if (former := Accounts(before).find(type(account))) and former.place != account.place:
                save_secret(f"{name} {former.place}", "", account.VARIABLE)

    def hosts(self) -> dict[str, Host]:
        """Those that are set up for mods' requests."""
        return account.hosts if (account := self.find(Http)) else {}

    def _with_host(self, given: Http, secret: str) -> Http:
        """Setting one host up leaves the others as they are."""
        before: dict[str, Host] = {}
        # Connecting anew is the way to mend settings that cannot be read.
        with suppress(BadInput):
            before = self.hosts()
        hosts = _checked(Http, given.model_dump() | {"hosts": before}).hosts
        if secret:
            if not given.host or hosts[given.host].scheme == "none":
                raise BadInput("Give the host that the secret is for, and a way to send it other than none.")
            if hosts[given.host].scheme == "basic" and ":" not in secret:
                raise BadInput("For basic, give the secret as user:password.")
            save_secret(f"http {given.host}", secret.strip(), host_variable(given.host))
        return _checked(Http, {"allow_private": given.allow_private, "hosts": hosts})

    def forget_host(self, host: str) -> None:
        account = self.get(Http)
        if account.hosts.pop(host, None) is None:
            raise BadInput(unknown("host", host, account.hosts))
        # With no keyring there is nothing in it to remove.
        with suppress(NotewrightError):
            save_secret(f"http {host}", "", host_variable(host))
        kept = account.model_dump(mode="json", include={"allow_private", "hosts"}, exclude_defaults=True)
        self._save(self.stored() | {Http.NAME: kept})

    def secrets(self) -> list[str]:
        """All that are saved, so that none is passed on by mistake."""
        accounts = [self.find(kind) for kind in KINDS.values() if kind.VARIABLE]
        found = [*(each.secret() for each in accounts if each), *map(host_secret, self.hosts())]
        return list(filter(None, found))

    def disconnect(self, name: str) -> None:
        """Its secrets go too."""
        kind = kind_of(name)
        with suppress(NotewrightError):
            for host in self.hosts() if kind is Http else ():
                self.forget_host(host)
            if kind.VARIABLE and (account := self.find(kind)):
                save_secret(f"{name} {account.place}", "", kind.VARIABLE)
        self._save({key: values for key, values in self.stored().items() if key != name})

    def _save(self, accounts: dict[str, Any]) -> None:
        save_in_home(FILE, json.dumps(accounts, indent=2))


def _checked(kind: type[A], values: Any) -> A:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise BadInput(f"{kind.TITLE}: {describe(error).replace('Value error, ', '')}.") from None
