"""Searching the web, reading a page's main text, and a mod's own requests."""

import html
import json
import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

import httpx

from notewright.cancel import Cancel
from notewright.connectors import net
from notewright.connectors.accounts import BRAVE, Accounts, Http, Web
from notewright.connectors.record import Record, shown
from notewright.errors import BadInput, Forbidden, NotewrightError, Question
from notewright.gate.capability import Caller, Proposal
from notewright.vault.files import storable

if TYPE_CHECKING:
    from notewright.connectors.offered import PageArgs, RequestArgs, WebSearchArgs

MOST_PAGES, MOST_CHARACTERS = 4, 50_000


class WebCalls:
    def __init__(self, accounts: Accounts, record: Record) -> None:
        self._accounts, self._record = accounts, record

    def test(self, cancel: Cancel) -> str:
        if (account := self._accounts.get(Web)).engine == "none":
            return "Pages can be read. No search service is chosen."
        return f"A search for “weather” gave {len(_search(account, 'weather', 3, cancel))} results."

    def search(self, caller: Caller, args: "WebSearchArgs") -> Proposal:
        account, query = self._accounts.get(Web), " ".join(storable(args.query).split())[:400]
        if account.engine == "none":
            raise NotewrightError("No search service is chosen. Choose one in Settings › Connectors.")
        if not query:
            raise Question("What should I search for?", (), "query")
        work = partial(_search, account, query, args.limit, caller.cancel)
        return Proposal(f"Search {account.place}", shown(query), query, work, needs_yes=False)

    def read(self, caller: Caller, args: "PageArgs") -> Proposal:
        account, many = self._accounts.get(Web), isinstance(args.url, list)
        urls = [each.strip() for each in (args.url if isinstance(args.url, list) else [args.url])]
        urls = [each if "://" in each else f"https://{each}" for each in urls]
        hosts = ", ".join(dict.fromkeys(net.parsed(each).host for each in urls))

        def page(url: str) -> dict[str, str]:
            try:
                got = net.fetch(url, caller.cancel, private=account.allow_private).sound()
                return {"url": got.url, **_main_text(got), "error": ""}
            except NotewrightError as error:
                if not many:
                    raise
                return {"url": url, "title": "", "text": "", "error": str(error)}

        return Proposal(
            f"Read from {hosts}",
            shown(*urls),
            " ".join(urls),
            lambda: list(map(page, urls)) if many else page(urls[0]),
            needs_yes=self._record.needs_yes(caller, urls),
        )

    def request(self, caller: Caller, args: "RequestArgs") -> Proposal:
        account, url = self._accounts.get(Http), net.parsed(args.url)
        if caller.grant.hosts is None:
            raise Forbidden("Only a mod can use http.request, for the hosts that its manifest names.")
        url = url.copy_merge_params(args.query) if args.query else url
        body = args.body if isinstance(args.body, str | None) else json.dumps(args.body)
        own = ({} if body is args.body else {"content-type": "application/json"}) | {
            name.lower(): value for name, value in args.headers.items()
        }
        if (
            not all(re.fullmatch(r"[a-z0-9-]+", k) and re.fullmatch(r"[ -~]*", v) for k, v in own.items())
            or "host" in own
        ):
            raise BadInput("A header's name and value must be one line of ASCII, and Host cannot be set.")
        secret = account.secret() if account.host else ""

        def headers(hop: httpx.URL) -> dict[str, str]:
            if not caller.grant.can_reach(host := hop.netloc.decode()):
                raise Forbidden(f"{host} is not among the hosts of {caller.grant.whose}.")
            if not (secret and host == account.place):
                return own
            net.require_safe_for_secrets(hop)
            return own | {account.header.lower(): secret}

        def send() -> dict[str, Any]:
            data = None if body is None else storable(body).encode()
            got = net.fetch(
                str(url),
                caller.cancel,
                method=args.method,
                body=data,
                headers=headers,
                private=account.allow_private,
            )
            text, links, value = _decoded(got), got.headers.get("link", ""), None
            # A server may echo what it was sent.
            for part in (secret, secret.rpartition(" ")[2]) if secret else ():
                for form in (part, part.replace("/", "\\/"), quote(part, safe="")):
                    text, links = text.replace(form, "[secret]"), links.replace(form, "[secret]")
            with suppress(ValueError, RecursionError):
                value = json.loads(text, parse_constant=lambda _: None)
            link = re.search(r'<([^>]+)>[^,]*rel="?next', links)
            return {
                "status": got.status,
                "text": text[:MOST_CHARACTERS],
                "json": value,
                "next": link and link[1],
            }

        lines = shown(
            f"{args.method} {url}", *(f"{k}: {v}" for k, v in own.items()), *(["", body] if body else [])
        )
        plain = args.method == "GET" and not body and not args.headers
        if args.method != "GET":
            self._record.require_first(caller, lines)
        # An address that the person gave vouches for nothing else in the request.
        needs_yes = self._record.needs_yes(caller, [str(url) if plain else lines])
        return Proposal(
            f"Send a request to {url.host}",
            lines,
            lines,
            send,
            hosts=(url.netloc.decode(),),
            needs_yes=needs_yes,
        )


def _search(account: Web, query: str, limit: int, cancel: Cancel) -> list[dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for number in range(MOST_PAGES):
        before = len(found)
        try:
            results, more = (_brave if account.engine == "brave" else _searxng)(
                account, query, number, cancel
            )
            for url, title, text in results:
                if re.fullmatch(r"https?://\S+", url):
                    found.setdefault(url, {"url": url, "title": _plain(title) or url, "text": _plain(text)})
        except (ValueError, LookupError, TypeError, AttributeError):
            raise NotewrightError(
                f"{account.place} did not answer as {account.engine} does. Check its address."
            ) from None
        if len(found) >= limit or len(found) == before or not more:
            break
    return list(found.values())[:limit]


Results = tuple[list[tuple[str, str, str]], bool]


def _searxng(account: Web, query: str, page: int, cancel: Cancel) -> Results:
    words = urlencode({"q": query, "format": "json", "pageno": page + 1})
    got = net.fetch(f"{account.url.rstrip('/').removesuffix('/search')}/search?{words}", cancel)
    if got.status == 403:
        raise NotewrightError(f"{got.host} gives no JSON. Add json to search.formats in its settings.yml.")
    results = json.loads(got.sound().body)["results"]
    return [(each["url"], each.get("title"), each.get("content")) for each in results], True


def _brave(account: Web, query: str, page: int, cancel: Cancel) -> Results:
    def headers(hop: httpx.URL) -> dict[str, str]:
        net.require_safe_for_secrets(hop)
        key = account.secret() if hop.netloc.decode() == account.place else ""
        return {"Accept": "application/json", "X-Subscription-Token": key}

    words = urlencode({"q": query, "count": 20, "offset": page})
    got = net.fetch(
        f"{(account.url or BRAVE).rstrip('/')}/res/v1/web/search?{words}", cancel, headers=headers
    )
    # That is its answer to a missing or wrong key.
    data = json.loads(got._replace(status=401 if got.status == 422 else got.status).sound().body)
    results = [
        (each["url"], each.get("title"), each.get("description"))
        for each in data.get("web", {}).get("results", [])
    ]
    return results, bool(data["query"].get("more_results_available"))


def _plain(markup: str | None) -> str:
    return " ".join(storable(html.unescape(re.sub(r"</?\w[^<>]*>", "", (markup or "")[:2000]))).split())


def _decoded(got: net.Fetched) -> str:
    with suppress(LookupError):
        return storable(got.body.decode(got.charset or "utf-8-sig", errors="replace"))
    return got.body.decode(errors="replace")


def _main_text(got: net.Fetched) -> dict[str, str]:
    kind = got.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    if "html" in kind:
        import trafilatura

        # With no charset in the header, the page's own is used.
        page = _decoded(got) if got.charset else got.body
        tree = trafilatura.load_html(page)
        title = "" if tree is None else tree.findtext(".//title") or ""
        text = (
            ""
            if tree is None
            else trafilatura.extract(tree, include_comments=False, prune_xpath="//nav") or ""
        )
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        title, text = "", _decoded(got)
    else:
        raise NotewrightError(f"{got.host} sent {kind[:40]}, not a page. Save it in the vault to read it.")
    if not text.strip():
        raise NotewrightError(f"The page at {got.host} has no text. It may need a browser.")
    return {"title": " ".join(title.split())[:200] or got.host, "text": text[:MOST_CHARACTERS]}
