"""One HTTP request, bounded in time and size, with its failures in plain words."""

import ipaddress
import socket
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import httpx

from notewright.cancel import Cancel
from notewright.errors import BadInput, NotewrightError, Refused
from notewright.models.web import certificates, hanging_up, is_loopback, retry_after
from notewright.settings import app_version
from notewright.strings import storable

SECONDS, MOST_BYTES = 30.0, 10_000_000
MOST_REDIRECTS, MOST_RETRIES, LONGEST_WAIT = 5, 2, 20


class Fetched(NamedTuple):
    url: str
    status: int
    headers: httpx.Headers
    body: bytes
    charset: str | None

    @property
    def host(self) -> str:
        return httpx.URL(self.url).host

    @property
    def text(self) -> str:
        with suppress(LookupError, ValueError):
            return storable(self.body.decode(self.charset or "utf-8-sig", errors="replace"))
        return self.body.decode(errors="replace")

    def sound(self) -> "Fetched":
        if self.status in (401, 403):
            raise NotewrightError(
                f"{self.host} refused access ({self.status}). Check the password or key, if it needs one."
            )
        if self.status == 429:
            raise NotewrightError(f"{self.host} has had too many requests. Try again later.")
        if self.status >= 300:
            reason = httpx.codes.get_reason_phrase(self.status)
            raise NotewrightError(f"{self.host} answered {self.status} {reason}".strip() + ".")
        return self


def resolve(host: str) -> list[str]:
    return [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        # These forms carry an IPv4 address.
        carried = (
            ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if int(ip) >> 32 in (0, 0x64FF9B << 64) else None
        )
        ip = ip.ipv4_mapped or ip.sixtofour or carried or ip
    return ip.is_global and not ip.is_multicast


def parsed(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        found = httpx.URL(url)
        if found.scheme in ("http", "https") and found.host and not found.userinfo:
            return found
    raise BadInput("That is not a web address. Give one that starts with https://, with no password in it.")


def require_safe_for_secrets(url: httpx.URL) -> None:
    if url.scheme != "https" and not is_loopback(str(url)):
        raise Refused(f"A secret would go to {url.host} unencrypted. Use an https:// address.")


def fetch(
    url: str,
    cancel: Cancel,
    *,
    method: str = "GET",
    body: bytes | None = None,
    headers: Callable[[httpx.URL], Mapping[str, str]] = lambda url: {},
    signed: Callable[[httpx.URL], httpx.URL] = lambda url: url,
    private: bool = True,
) -> Fetched:
    """`headers` and `signed` are asked at each hop, and may refuse it.

    Without `private`, addresses must be public.
    """
    target, redirects, retries = parsed(url), 0, 0
    # Anything else may have had its effect already.
    repeatable = method in ("GET", "HEAD", "PROPFIND", "REPORT")
    while True:
        got = _once(signed(target), cancel, method, body, headers(target), private)
        if got.status in (301, 302, 303, 307, 308) and "location" in got.headers and repeatable:
            if (redirects := redirects + 1) > MOST_REDIRECTS:
                raise NotewrightError(f"{target.host} redirects more than {MOST_REDIRECTS} times.")
            try:
                target = parsed(str(target.join(got.headers["location"])))
            except (httpx.InvalidURL, BadInput):
                raise NotewrightError(
                    f"{target.host} redirects to something that is no web address."
                ) from None
        elif (got.status == 429 or (got.status == 503 and repeatable)) and retries < MOST_RETRIES:
            if (wait := retry_after(got.headers, 1)) > LONGEST_WAIT:
                raise NotewrightError(f"{target.host} is busy, and asks for a wait of {wait:.0f} seconds.")
            retries += 1
            cancel.sleep(wait)
        else:
            return got


def _once(
    url: httpx.URL, cancel: Cancel, method: str, body: bytes | None, headers: Mapping[str, str], private: bool
) -> Fetched:
    name, target = url.raw_host.decode(), url
    sent = {"User-Agent": f"Notewright/{app_version()}", **headers, "Host": url.netloc.decode()}
    try:
        if not private:
            addresses = resolve(name)
            if not all(map(is_public, addresses)):
                raise Refused(
                    f"{url.host} is on this machine or a private network. The settings can allow that."
                )
            # The address that was checked is the one that is used, whatever the name gives next.
            target = url.copy_with(host=min(addresses, key=lambda each: ":" in each))
        trust = certificates() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        began, data = time.monotonic(), bytearray()
        with (
            hanging_up(cancel) as trace,
            httpx.Client(verify=trust, trust_env=False, timeout=SECONDS) as client,
            client.stream(
                method, target, content=body, headers=sent, extensions={"trace": trace, "sni_hostname": name}
            ) as response,
        ):
            # A piece is unpacked whole, and each layer can make it a thousand times larger.
            if "," in response.headers.get("content-encoding", ""):
                raise NotewrightError(f"{url.host} compressed its reply more than once, so it was not read.")
            for piece in response.iter_bytes():
                data += piece
                if len(data) > MOST_BYTES:
                    raise NotewrightError(
                        f"{url.host} sent more than {MOST_BYTES // 10**6} MB, which is the limit."
                    )
                if time.monotonic() - began > SECONDS:
                    raise httpx.ReadTimeout("")
        return Fetched(
            str(url), response.status_code, response.headers, bytes(data), response.charset_encoding
        )
    # The library's own words may hold the whole address, or a header.
    except httpx.TimeoutException:
        raise NotewrightError(f"{url.host} did not answer within {SECONDS:g} seconds.") from None
    except (httpx.HTTPError, OSError, UnicodeError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise NotewrightError(
                f"The certificate of {url.host} is not trusted, so nothing was sent."
            ) from None
        raise NotewrightError(f"{url.host} cannot be reached. Check its address and the network.") from None
