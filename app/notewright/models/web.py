"""HTTP that a cancel token can break, even while it waits for the first byte."""

import ipaddress
import socket
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx

from notewright.cancel import Cancel
from notewright.errors import ModelError

MOST_REPLY_BYTES = 20_000_000
CONNECT_SECONDS = 5.0


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def certificates() -> ssl.SSLContext:
    """Honours SSL_CERT_FILE and SSL_CERT_DIR. Slow to make, so it is made once."""
    return httpx.create_ssl_context()


def retry_after(headers: httpx.Headers, usual: float) -> float:
    """The seconds that a busy server asks us to wait."""
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return usual


def _client(url: str, patience: float, redirects: bool) -> httpx.Client:
    plain = url.startswith("http://") and not redirects
    try:
        return httpx.Client(
            # An empty context is quick to make and trusts nobody.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else certificates(),
            # A proxy from the environment would carry a local request off the machine.
            trust_env=not is_loopback(url),
            timeout=httpx.Timeout(patience, connect=min(patience, CONNECT_SECONDS)),
            follow_redirects=redirects,
        )
    except (OSError, ValueError, ImportError) as error:
        raise httpx.ConnectError(f"the proxy variables or SSL_CERT_FILE cannot be used ({error})") from error


@contextmanager
def hanging_up(cancel: Cancel) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """Gives a request's `trace`, through which cancelling breaks its connection."""
    sockets: list[socket.socket] = []

    def hang_up() -> None:
        for held in sockets:
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)

    def trace(event: str, info: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # A duplicate, since TLS takes the original over.
            sockets.append(info["return_value"].get_extra_info("socket").dup())
            if cancel.is_set():
                hang_up()

    try:
        with cancel.calling(hang_up):
            yield trace
    except httpx.HTTPError:
        cancel.check()
        raise
    finally:
        for held in sockets:
            held.close()
    cancel.check()


@contextmanager
def stream(
    url: str,
    cancel: Cancel,
    *,
    patience: float,
    body: object = None,
    headers: Mapping[str, str] | None = None,
    download: bool = False,
) -> Iterator[httpx.Response]:
    """GET, or POST `body` as JSON. `patience` is the longest silence in seconds. Raises httpx's errors.

    A download follows redirects, and may be of any size.
    """
    method = "GET" if body is None else "POST"
    # Bytes are counted as they arrive, and a few packed ones can stand for gigabytes.
    headers = {"Accept-Encoding": "identity", **(headers or {})}
    with (
        hanging_up(cancel) as trace,
        _client(url, patience, download) as client,
        client.stream(method, url, json=body, headers=headers, extensions={"trace": trace}) as response,
    ):
        if not download:
            if response.headers.get("content-encoding", "").lower() not in ("", "identity"):
                raise ModelError(f"{urlsplit(url).hostname} compressed its reply, though asked not to.")
            response.stream = _Bounded(response.stream, url)
        yield response


class _Bounded(httpx.SyncByteStream):
    def __init__(self, inner: Any, url: str) -> None:
        self._inner, self._host = inner, urlsplit(url).hostname

    def __iter__(self) -> Iterator[bytes]:
        left = MOST_REPLY_BYTES
        for block in self._inner:
            if (left := left - len(block)) < 0:
                raise ModelError(f"The reply from {self._host} is over {MOST_REPLY_BYTES // 10**6} MB.")
            yield block

    def close(self) -> None:
        self._inner.close()
