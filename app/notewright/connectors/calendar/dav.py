"""A CalDAV server: finding its calendars, and reading and writing their events."""

from base64 import b64encode
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, ParseError

import httpx
from defusedxml.ElementTree import fromstring

from notewright.cancel import Cancel
from notewright.connectors import net
from notewright.connectors.accounts import Calendar
from notewright.errors import NotewrightError

_NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav"}
_SPACES = " ".join(f'xmlns:{key}="{name}"' for key, name in _NAMES.items())
_FIND = (
    f"<d:propfind {_SPACES}><d:prop><d:resourcetype/><d:displayname/><d:current-user-principal/>"
    "<c:calendar-home-set/><c:supported-calendar-component-set/></d:prop></d:propfind>"
)
_QUERY = (
    f"<c:calendar-query {_SPACES}><d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter>"
    '<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"><c:time-range start="{:%Y%m%dT%H%M%SZ}"'
    ' end="{:%Y%m%dT%H%M%SZ}"/></c:comp-filter></c:comp-filter></c:filter></c:calendar-query>'
)


class Stored(NamedTuple):
    """The text of one event with its repeats, or of a whole feed, which has no `url`."""

    calendar: str
    text: str | bytes
    url: str = ""
    etag: str = ""


class Dav:
    def __init__(self, account: Calendar, cancel: Cancel) -> None:
        self._account, self._cancel = account, cancel

    @cached_property
    def calendars(self) -> dict[str, str]:
        """Each one's name, by its address."""
        url = self._account.url
        if not url:
            return {}
        if (
            net.parsed(url).path == "/"
            and (got := self._send("PROPFIND", urljoin(url, "/.well-known/caldav"), _FIND, Depth="0")).status
            == 207
        ):
            url = got.url
        for leads_on in ("d:current-user-principal", "c:calendar-home-set"):
            found = self._list("PROPFIND", url, _FIND, "0")
            if calendars := _calendars(found):
                return calendars
            hrefs = (
                urljoin(at, href)
                for at, each in found
                if (href := each.findtext(f".//{leads_on}/d:href", "", _NAMES))
            )
            url = next(hrefs, url)
        if not (calendars := _calendars(self._list("PROPFIND", url, _FIND, "1"))):
            raise NotewrightError(f"{net.parsed(url).host} has no calendar for you. Make one there first.")
        return calendars

    def between(self, start: datetime, end: datetime) -> list[Stored]:
        query = _QUERY.format(start.astimezone(UTC), end.astimezone(UTC))
        return [
            Stored(name, text, url, each.findtext(".//d:getetag", "", _NAMES))
            for calendar, name in self.calendars.items()
            for url, each in self._list("REPORT", calendar, query, "1")
            if (text := each.findtext(".//c:calendar-data", "", _NAMES))
        ]

    def write(self, url: str, data: bytes | None, etag: str | None) -> None:
        """No `data` deletes it, and no `etag` makes it. What has changed meanwhile is never overwritten."""
        guard = {"If-None-Match": "*"} if etag is None else {"If-Match": etag or "*"}
        kind = {"Content-Type": "text/calendar; charset=utf-8"}
        got = self._send("PUT" if data else "DELETE", url, data, **kind, **guard)
        if got.status == 412:
            raise NotewrightError(
                "That event is there already."
                if etag is None
                else "The event has just been changed elsewhere. Ask again."
            )
        got.sound()

    def _list(self, method: str, url: str, body: str, depth: str) -> list[tuple[str, Element]]:
        got = self._send(method, url, body, Depth=depth).sound()
        try:
            found = fromstring(got.body).findall("d:response", _NAMES)
        except (ParseError, ValueError):
            raise NotewrightError(
                f"{got.host} does not answer as a CalDAV server. Check its address."
            ) from None
        return [(urljoin(got.url, each.findtext("d:href", "", _NAMES).strip()), each) for each in found]

    @cached_property
    def _login(self) -> dict[str, str]:
        pair = f"{self._account.user}:{self._account.secret()}"
        return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"} if self._account.user else {}

    def _send(self, method: str, url: str, body: str | bytes | None, **own: str) -> net.Fetched:
        def headers(hop: httpx.URL) -> dict[str, str]:
            # Large services keep calendars on other hosts than their first, which has the password anyway.
            if self._login:
                net.require_safe_for_secrets(hop)
            return {"Content-Type": "application/xml; charset=utf-8", **own, **self._login}

        data = body.encode() if isinstance(body, str) else body
        return net.fetch(url, self._cancel, method=method, body=data, headers=headers)


def _calendars(found: list[tuple[str, Element]]) -> dict[str, str]:
    def holds_events(each: Element) -> bool:
        kinds = [part.get("name") for part in each.findall(".//c:comp", _NAMES)]
        return each.find(".//d:resourcetype/c:calendar", _NAMES) is not None and (
            not kinds or "VEVENT" in kinds
        )

    return {
        url: each.findtext(".//d:displayname", "", _NAMES) or "Calendar"
        for url, each in found
        if holds_events(each)
    }
