"""Where a paragraph's emphasis, code, links and tags are. markdown-it gives no places for these."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from notewright.vault.links import split_link
from notewright.vault.markdown import TAG

_ATTRIBUTE = r"""\s+[A-Za-z_:][\w:.-]*(?:\s*=\s*(?:[^\s"'=<>`]+|'[^']*'|"[^"]*"))?"""
HTML = re.compile(
    rf"<!--.*?-->|<[A-Za-z][A-Za-z0-9-]*(?:{_ATTRIBUTE})*\s*/?>|</[A-Za-z][\w-]*\s*>", re.DOTALL
)
WIKILINK = re.compile(r"!?\[\[[^\[\]\n`]+\]\]")
# Whatever comes first wins, so nothing inside code or an address is taken for more markup.
_NEXT = re.compile(
    r"(?P<escape>\\[!-/:-@\[-`{-~])"
    r"|(?P<ticks>`+)"
    r"|(?P<autolink><[A-Za-z][\w+.-]{1,31}:[^\s<>]*>|<[^\s<>@]+@[\w.-]+>)"
    rf"|(?P<faint>{HTML.pattern}|%%[^`]*?%%|(?<=\s)\^[A-Za-z0-9-]+(?=\n|$))"
    rf"|(?P<wikilink>{WIKILINK.pattern})"
    r"|(?P<footnote>\[\^[^\]\s`]+\])"
    r"|(?P<opening>!?\[)|(?P<closing>\])"
    r"|(?P<url>\bhttps?://(?:[^\s<>`()\[\]]|\([^\s<>`()]*\))+(?<![.,;:!?*_~='\"]))"
    r"|(?P<math>\$\$[^`]+?\$\$|\$[^\s$`][^$\n`]*(?<!\s)\$(?!\d))"
    rf"|(?P<tag>{TAG.pattern})"
    r"|(?P<run>\*+|_+|~~+|==+)",
    re.DOTALL,
)
_DESTINATION = re.compile(
    r"""\(\s*(?:<([^<>\n]*)>|((?:\\.|[^\s()\\]|\([^\s()]*\))*))(?:\s+(?:"[^"]*"|'[^']*'))?\s*\)"""
)
SCHEME = re.compile(r"[A-Za-z][\w+.-]*:|//|\\\\")
_ESCAPE = re.compile(r"\\(?=[^\w\s])")
_TICKS = re.compile(r"`+")
_PAIRS = {"~": "struck", "=": "marked"}


class Span(NamedTuple):
    start: int
    end: int
    # A "marker" is syntax that is hidden off the cursor's line. Markers come last, and lie over the rest.
    style: str
    # For a link, an image or a tag: the address, the whole wikilink, or the tag's name.
    target: str = ""
    # An image's description, which may give its width.
    label: str = ""

    @property
    def address(self) -> str:
        return _ESCAPE.sub("", self.target).strip()

    @property
    def name(self) -> str:
        """What a link calls the vault's file that it leads to. "" for any other span."""
        if self.style in ("wikilink", "embed"):
            return split_link(self.target)[0]
        is_local = self.style == "link" and not SCHEME.match(self.address)
        return unquote(self.address.partition("#")[0]) if is_local else ""


@dataclass
class _Run:
    """What is left unmatched of a run of "*" or the like."""

    sign: str
    start: int
    end: int
    length: int
    two_sided: bool


@lru_cache(maxsize=512)
def spans(text: str) -> tuple[Span, ...]:
    found: list[Span] = []
    brackets: list[re.Match[str]] = []
    runs: list[_Run] = []
    position = 0
    while match := _NEXT.search(text, position):
        start, position = match.span()
        match match.lastgroup:
            case "escape":
                found.append(Span(start, start + 1, "marker"))
            case "ticks":
                if end := next((m.end() for m in _TICKS.finditer(text, position) if m[0] == match[0]), 0):
                    found += _marked(Span(start, end, "code"), position, end - len(match[0]))
                    position = end
            case "autolink":
                address = match[0][1:-1] if ":" in match[0] else f"mailto:{match[0][1:-1]}"
                found += _marked(Span(start, position, "link", address), start + 1, position - 1)
            case "wikilink":
                found += wikilink(match)
            case "footnote":
                found += _marked(Span(start, position, "footnote"), start + 2, position - 1)
            case "url":
                found.append(Span(start, position, "link", match[0]))
            case "tag":
                found.append(Span(start, position, "tag", match[0][1:]))
            case "opening":
                brackets.append(match)
            case "closing":
                opening = brackets.pop() if brackets else None
                if opening and (place := _DESTINATION.match(text, position)):
                    position = place.end()
                    style, label = "image" if opening[0] == "![" else "link", text[opening.end() : start]
                    link = Span(opening.start(), position, style, place[1] or place[2] or "", label)
                    # With no label, the address is all that there is to see.
                    found += _marked(link, opening.end(), start) if label.strip() else [link]
                    runs = [run for run in runs if run.start < opening.start()]
            case "run":
                found += _emphasis(match, runs)
            case style:
                found.append(Span(start, position, str(style)))
    return tuple(sorted(found, key=lambda span: (span.style == "marker", span.start, -span.end)))


def wikilink(match: re.Match[str]) -> list[Span]:
    link, (start, end) = match[0], match.span()
    label = link[:-2].partition("|")[2]
    if link.startswith("!"):
        # After the bar of an embed comes a size, so its name is what shows.
        name_end = end - 2 - len(label) - ("|" in link)
        return _marked(Span(start, end, "embed", link, label), start + 3, name_end)
    return _marked(Span(start, end, "wikilink", link), end - 2 - len(label) if label else start + 2, end - 2)


def _marked(span: Span, start: int, end: int) -> list[Span]:
    """The span, with all of it that lies outside `start` and `end` as markers."""
    return [span, Span(span.start, start, "marker"), Span(end, span.end, "marker")]


def _emphasis(match: re.Match[str], runs: list[_Run]) -> list[Span]:
    """Close what this run closes, as CommonMark does, and leave the rest of it open."""
    (start, end), sign, text = match.span(), match[0][0], match.string
    before, behind = text[start - 1 : start] or " ", text[end : end + 1] or " "
    opens = not behind.isspace() and (behind.isalnum() or not before.isalnum())
    closes = not before.isspace() and (before.isalnum() or not behind.isalnum())
    if sign == "_":
        opens, closes = opens and not before.isalnum(), closes and not behind.isalnum()
    run, found = _Run(sign, start, end, end - start, opens and closes), []
    least = 2 if sign in _PAIRS else 1
    for place in reversed(range(len(runs))) if closes else ():
        opener = runs[place]
        # In "*a**b*" the middle run closes nothing.
        odd = (opener.two_sided or run.two_sided) and (opener.length + run.length) % 3 == 0 and run.length % 3
        while (
            opener.sign == sign and not odd and (left := min(r.end - r.start for r in (opener, run))) >= least
        ):
            taken = min(left, 2)
            style = _PAIRS.get(sign) or ("italic", "bold")[taken - 1]
            found += _marked(Span(opener.end - taken, run.start + taken, style), opener.end, run.start)
            opener.end, run.start = opener.end - taken, run.start + taken
            del runs[place + 1 :]
        if run.start == run.end:
            break
    if opens and run.start < run.end:
        runs.append(run)
    return found
