"""A mod's own requests. The values that it is given stay data, and it never sees a secret."""

import base64
import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, quote_plus, urlencode

import httpx

from notewright.connectors import net
from notewright.connectors.accounts import Accounts, Host, Http, host_secret
from notewright.connectors.record import Record, shown
from notewright.errors import BadInput, Forbidden, NotewrightError
from notewright.gate.capability import Caller, Proposal
from notewright.strings import as_text, storable

if TYPE_CHECKING:
    from notewright.connectors.offered import RequestArgs

MOST_CHARACTERS, MOST_OF_A_FAILURE = 50_000, 1000
FORM = "application/x-www-form-urlencoded"


class Requests:
    def __init__(self, accounts: Accounts, record: Record) -> None:
        self._accounts, self._record = accounts, record

    def request(self, caller: Caller, args: "RequestArgs") -> Proposal:
        account, url = self._accounts.get(Http), _address(args)
        if caller.grant.hosts is None:
            raise Forbidden("Only a mod can use http.request, for the hosts that its manifest names.")
        own, body = _headers_and_body(args)
        lines = shown(
            f"{args.method} {url}", *(f"{k}: {v}" for k, v in own.items()), *(["", body] if body else [])
        )

        def send() -> dict[str, Any]:
            keys = _Keys(account.hosts)

            def headers(hop: httpx.URL) -> dict[str, str]:
                if not caller.grant.can_reach(host := hop.netloc.decode()):
                    raise Forbidden(f"{host} is not among the hosts of {caller.grant.whose}.")
                return own | keys.header(hop)

            got = net.fetch(
                str(url),
                caller.cancel,
                method=args.method,
                body=None if body is None else storable(body).encode(),
                headers=headers,
                signed=keys.signed,
                private=account.allow_private,
            )
            if args.must_succeed and got.status >= 300:
                raise NotewrightError(_failure(got, keys))
            return _result(got, keys)

        if args.method != "GET":
            self._record.require_first(caller, lines)
        # An address that the person gave vouches for nothing else in the request.
        plain, host = args.method == "GET" and not body and not own, url.netloc.decode()
        allowed = plain and account.hosts.get(host, Host()).gets == "allow"
        needs_yes = False if allowed else self._record.needs_yes(caller, [str(url) if plain else lines])
        return Proposal(
            f"Send a request to {url.host}", lines, lines, send, hosts=(host,), needs_yes=needs_yes
        )


class _Keys:
    """Adds each host's secret to the hops that go to it, and takes those out of what comes back."""

    def __init__(self, hosts: dict[str, Host]) -> None:
        self._hosts = hosts
        self._sent: set[str] = set()

    def _secret(self, hop: httpx.URL, *schemes: str) -> tuple[Host, str]:
        how = self._hosts.get(host := hop.netloc.decode(), Host(scheme="none"))
        if secret := host_secret(host).strip() if how.scheme in schemes else "":
            net.require_safe_for_secrets(hop)
            self._sent |= {secret, secret.rpartition(":" if how.scheme == "basic" else " ")[2]} - {""}
        return how, secret

    def header(self, hop: httpx.URL) -> dict[str, str]:
        how, secret = self._secret(hop, "header", "bearer", "basic")
        if not secret:
            return {}
        if how.scheme == "basic":
            self._sent.add(coded := base64.b64encode(secret.encode()).decode())
            return {"authorization": f"Basic {coded}"}
        if how.scheme == "bearer":
            return {"authorization": f"Bearer {secret.removeprefix('Bearer ')}"}
        return {how.name.lower(): secret}

    def signed(self, hop: httpx.URL) -> httpx.URL:
        how, secret = self._secret(hop, "query")
        return hop.copy_set_param(how.name, secret) if secret else hop

    def hidden(self, text: str) -> str:
        """A server may echo what it was sent."""
        for part in sorted(self._sent, key=len, reverse=True):
            written = json.dumps(part)[1:-1]
            for form in (part, written, written.replace("/", "\\/"), quote(part, safe=""), quote_plus(part)):
                text = text.replace(form, "[secret]")
        return text


def _text(value: Any) -> str:
    return storable(as_text(value))


def _items(value: Any) -> list[str]:
    return [_text(each) for each in (value if isinstance(value, list) else [value]) if each is not None]


def _pairs(values: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, each) for name, value in values.items() for each in _items(value)]


def _address(args: "RequestArgs") -> httpx.URL:
    def segment(found: re.Match[str]) -> str:
        if found[1] not in args.path:
            return found[0]
        # These would lead to another path, and servers read them so even when they are escaped.
        if (value := ",".join(_items(args.path[found[1]]))) == "" or {".", ".."} & {
            *re.split(r"[/\\]", value)
        }:
            raise BadInput(f"{found[1]} goes into the address, so it cannot be empty, “.” or “..”.")
        return quote(value, safe=",")

    # Only what follows the host is filled in.
    host = re.match(r"[^/]*//[^/]*|", args.url)
    start = host.end() if host else 0
    url = net.parsed(args.url[:start] + re.sub(r"\{([^{}]+)\}", segment, args.url[start:]))
    return url.copy_merge_params(tuple(pairs)) if (pairs := _pairs(args.query)) else url


def _headers_and_body(args: "RequestArgs") -> tuple[dict[str, str], str | None]:
    own = {name.lower(): ",".join(_items(value)) for name, value in args.headers.items() if value is not None}
    if "host" in own or not all(
        re.fullmatch(r"[a-z0-9_.-]+", name) and re.fullmatch(r"[ -~]*", value) for name, value in own.items()
    ):
        raise BadInput("A header's name and value must be one line of ASCII, and Host cannot be set.")
    body = args.body
    if args.fields is not None:
        if body is not None:
            raise BadInput("Give a request either 'fields' or a 'body'.")
        body = {name: value for name, value in args.fields.items() if value is not None}
        body = urlencode(_pairs(body)) if own.get("content-type") == FORM else body
    if isinstance(body, str | None):
        return own, body
    return {"content-type": "application/json"} | own, json.dumps(body)


def _result(got: net.Fetched, keys: _Keys) -> dict[str, Any]:
    text, value = keys.hidden(got.text), None
    with suppress(ValueError, RecursionError):
        value = json.loads(text, parse_constant=lambda _: None)
    link = re.search(r'<([^>]+)>[^,]*rel="?next', keys.hidden(got.headers.get("link", "")))
    return {"status": got.status, "text": text[:MOST_CHARACTERS], "json": value, "next": link and link[1]}


def _failure(got: net.Fetched, keys: _Keys) -> str:
    """A line for the status, one for each header that says what to do otherwise, and one for the reply."""
    status = f"{got.host} answered {got.status} {httpx.codes.get_reason_phrase(got.status)}".strip()
    parts = {name: got.headers.get(name, "") for name in ("Location", "Allow")} | {"Reply": got.text}
    lines = {name: " ".join(keys.hidden(text).split())[:MOST_OF_A_FAILURE] for name, text in parts.items()}
    return "\n".join([f"{status}.", *(f"{name}: {text}" for name, text in lines.items() if text)])
