"""Searching the web, and reading a page's main text."""

import html
import json
import re
import warnings
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import httpx

from notewright.cancel import Cancel
from notewright.connectors import net
from notewright.connectors.accounts import BRAVE, Accounts, Web
from notewright.connectors.record import Record, shown
from notewright.errors import NotewrightError, Question
from notewright.gate.capability import Caller, Proposal
from notewright.strings import storable

if TYPE_CHECKING:
    from notewright.connectors.offered import PageArgs, WebSearchArgs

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


def _main_text(got: net.Fetched) -> dict[str, str]:
    kind = got.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    if "html" in kind:
        # urllib3 warns of an extra for proxies, but trafilatura fetches nothing here.
        with warnings.catch_warnings(action="ignore"):
            import trafilatura

        # With no charset in the header, the page's own is used.
        page = got.text if got.charset else got.body
        tree = trafilatura.load_html(page)
        title = "" if tree is None else tree.findtext(".//title") or ""
        text = (
            ""
            if tree is None
            else trafilatura.extract(tree, include_comments=False, prune_xpath="//nav") or ""
        )
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        title, text = "", got.text
    else:
        raise NotewrightError(f"{got.host} sent {kind[:40]}, not a page. Save it in the vault to read it.")
    if not text.strip():
        raise NotewrightError(f"The page at {got.host} has no text. It may need a browser.")
    return {"title": " ".join(title.split())[:200] or got.host, "text": text[:MOST_CHARACTERS]}
