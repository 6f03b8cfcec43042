"""The inside of a paragraph. Text is escaped, and only the tags written here reach the page."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from urllib.parse import unquote

from markdown_it.token import Token

from notewright.errors import BadInput
from notewright.rendering import pictures
from notewright.rendering.medium import web_link
from notewright.rendering.page import Page, Place
from notewright.rendering.painter import paint
from notewright.rendering.pictures import Picture
from notewright.rendering.syntax import parse_inline
from notewright.vault.files import is_markdown
from notewright.vault.links import split_link
from notewright.vault.sections import lines_of
from notewright.vault.tasks import Task

WEB = re.compile(r"(?i)https?://|mailto:")
_HTTP = re.compile(r"(?i)https?://")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:|//")
_ADDRESS = re.compile(r"(\bhttps?://(?:[^\s<>()]|\([^\s<>()]*\))+(?<![.,;:!?'\"]))")
# Bare formatting tags mean what they say. Any other HTML is shown as written.
_FORMATTING = re.compile(r"<(/?)(b|strong|i|em|u|s|del|sub|sup|mark|kbd|small)>", re.IGNORECASE)
_SIZED = re.compile(r"(?:(.*)\|)?\s*(\d{1,4})(?:x(\d{1,4}))?\s*", re.DOTALL)

# Renders an embed that is no image: its name, part and source.
Embed = Callable[[str, str, str], str]


class Apart(str):
    """HTML that cannot stand inside a paragraph."""


class Inline:
    def __init__(self, page: Page, place: Place, embed: Embed | None = None) -> None:
        self._page, self._medium, self._place, self._embed = page, page.medium, place, embed

    def of(self, text: str) -> str:
        return self.html(parse_inline(text, self._place.env))

    def html(self, tokens: Sequence[Token]) -> str:
        return "".join(self.parts(tokens))

    def parts(self, tokens: Sequence[Token]) -> list[str]:
        """Runs of text, and between them what stands apart. Without `embed`, nothing does."""
        # The tokens that are open, each with the HTML before it.
        waiting: list[tuple[Token, list[str]]] = []
        done: list[str] = []
        parts: list[str] = []
        for token in _paired(tokens):
            if token.nesting > 0:
                waiting.append((token, done))
                done = []
            elif token.nesting < 0:
                (opener, done), inner = waiting.pop(), "".join(done)
                done.append(self._wrapped(opener, inner))
            else:
                in_link = any(opener.type == "link_open" for opener, _ in waiting)
                html = self._leaf(token, self._embed is not None and not waiting, in_link)
                if isinstance(html, Apart):
                    parts += ["".join(done), html]
                    done = []
                else:
                    done.append(html)
        parts.append("".join(done))
        trimmed = (each if isinstance(each, Apart) else _trimmed(each) for each in parts)
        return [each for each in trimmed if each]

    def _wrapped(self, opener: Token, inner: str) -> str:
        if opener.type != "link_open":
            return f"<{opener.tag}>{inner}</{opener.tag}>" if opener.tag != "mark" else _marked(inner)
        address = str(opener.attrs["href"])
        if WEB.match(address):
            return web_link(address, inner or escape(address))
        if _SCHEME.match(address):
            return f'{inner} <span class="caption">({escape(unquote(address))})</span>'
        name, _, part = address.partition("#")
        return self._link(unquote(name), unquote(part), inner or escape(unquote(address)))

    def _leaf(self, token: Token, apart: bool, in_link: bool) -> str:
        text = token.content
        match token.type:
            case "softbreak" | "hardbreak":
                return "<br>"
            case "comment":
                return ""
            case "code_inline":
                return f"<code>{escape(text)}</code>"
            case "html_inline" if re.fullmatch(r"(?i)<br\s*/?>", text):
                return "<br>"
            case "html_inline":
                return "" if text.startswith("<!--") else f"<code>{escape(text)}</code>"
            case "maths" | "display_maths":
                apart = apart and token.type == "display_maths"
                return self._attempt(
                    partial(formula, self._page, self._place, text, apart), token.markup, apart
                )
            case "image":
                address = str(token.attrs["src"])
                name, _, part = address.partition("#")
                remote, source = bool(_SCHEME.match(address)), f"![{text}]({unquote(address)})"
                name, part = (address, "") if remote else (unquote(name), unquote(part))
                return self._embedded(name, part, text, source, remote, apart, in_link)
            case "embed":
                # A file's name may hold a colon, so here only the web's addresses count as such.
                name, part, label = split_link(text)
                remote = bool(_HTTP.match(name))
                return self._embedded(name, part, label, token.markup, remote, apart, in_link)
            case "footnote_ref":
                number = token.meta["id"] + 1
                name = f"{self._place.serial}-{number}"
                link = f'<sup><a href="#note-{name}">[{number}]</a></sup>'
                return link if token.meta.get("subId") else self._medium.mark(f"cite-{name}", link)
            case _ if in_link:
                return escape(token.markup if token.type in ("tag", "wikilink") else text)
            case "tag":
                return self._medium.action("tag", text, escape(token.markup), "tag")
            case "wikilink":
                return self.wikilink(*split_link(text))
        pieces = enumerate(_ADDRESS.split(text))
        return "".join(web_link(each, escape(each)) if n % 2 else escape(each) for n, each in pieces)

    def wikilink(self, name: str, part: str, label: str) -> str:
        # A citation gives its line in its label: `[[Home/Car|Car:7]]`.
        cited = re.fullmatch(rf"{re.escape(name.rpartition('/')[2])}:(\d{{1,9}})", label)
        words = label or " › ".join(filter(None, [name, *part.split("#")]))
        return self._link(name, f"line={cited[1]}" if cited else part, escape(words))

    def _link(self, name: str, part: str, html: str) -> str:
        place = self._place
        path = self._page.links.find(name, place.path) if name else place.path
        if (
            len(place.trail) == 1
            and path == place.trail[0][0]
            and part
            and (span := lines_of(place.text, part))
        ):
            return f'<a href="#line-{span[0]}">{html}</a>'
        target = (path or name) + (f"#{part}" if part else "")
        return self._medium.action("open", target, html, "link" if path else "missing")

    def _embedded(
        self, name: str, part: str, label: str, source: str, remote: bool, apart: bool, in_link: bool
    ) -> str:
        if not remote and not name.lower().endswith(pictures.SUFFIXES):
            if apart and self._embed:
                return Apart(self._embed(name, part, source))
            return escape(label or name) if in_link else self.wikilink(name, part, label)
        sized = _SIZED.fullmatch(label)
        alt = (sized[1] or "") if sized else label
        if _HTTP.match(name) and name not in self._medium.fetched:
            words = escape(f"{alt or 'Image'} ({name.split('/')[2].rpartition('@')[2]})")
            return words if in_link else self._medium.remote(name, words)

        def shown() -> str:
            picture = pictures.picture_of(self._remote_image(name) if remote else self._image(name))
            if sized:
                picture = replace(picture, width=int(sized[2]), height=int(sized[3] or 0))
            return self._medium.picture(picture, alt or ("" if remote else name), self._place.depth)

        return self._attempt(shown, source, False)

    def _remote_image(self, name: str) -> bytes:
        if name in self._medium.fetched:
            return self._medium.fetched[name]
        if written := re.fullmatch(r"data:image/[\w+.-]+;base64,([\w+/]*={0,2})", name):
            try:
                return base64.b64decode(written[1])
            except ValueError as error:
                raise BadInput("The image's data is broken.") from error
        raise BadInput("Only images in the vault or on the web are shown.")

    def _image(self, name: str) -> bytes:
        path = self._page.find(name, self._place.path)
        if is_markdown(path):
            raise BadInput(f"{path} is a note, not an image.")
        return self._page.read(path)

    def _attempt(self, make: Callable[[], str], source: str, apart: bool) -> str:
        html = self._page.attempt(make, source, self._place, inline=not apart)
        return Apart(html) if apart else html


def formula(page: Page, place: Place, latex: str, display: bool) -> str:
    medium = page.medium
    size = medium.size * (1.2 if display else 1.1)
    drawn = paint("maths", patient=medium.patient, latex=latex, size=size, color=medium.ink, display=display)
    drop = None if display else drawn["drop"]
    picture = Picture(drawn["svg"].encode(), pictures.SVG, drawn["width"], drawn["height"], drop)
    html = medium.picture(picture, latex.strip(), place.depth)
    return f'<p class="figure" align="center">{html}</p>' if display else html


def task_item(page: Page, status: str, html: str, path: str, task: Task | None) -> str:
    """The start of a task's `<li>`. Without a `task`, its box cannot be ticked."""
    box = page.medium.checkbox(status)
    if task:
        box = page.medium.action("tick", json.dumps([path, task.line, task.raw]), box)
    words = f'<span class="done">{html}</span>' if status in "xX-" else html
    return f'<li class="task">{box}{words}'


def _marked(html: str) -> str:
    # Qt does not know <mark>.
    return f'<span class="mark">{html}</span>'


def _trimmed(html: str) -> str:
    html = html.strip(" ")
    while html.startswith("<br>") or html.endswith("<br>"):
        html = html.removeprefix("<br>").removesuffix("<br>").strip(" ")
    return html


def _paired(tokens: Sequence[Token]) -> list[Token]:
    """The tokens, with formatting tags that open and close within the same emphasis turned into a pair."""
    paired = list(tokens)
    # For each emphasis that is open: the tags opened in it, with their places.
    opened: list[list[tuple[str, int]]] = [[]]
    for number, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append([])
        elif token.nesting < 0:
            opened.pop()
        elif token.type == "html_inline" and (tag := _FORMATTING.fullmatch(token.content)):
            name = tag[2].lower().replace("del", "s").replace("kbd", "code")
            if not tag[1]:
                opened[-1].append((name, number))
            elif opened[-1] and opened[-1][-1][0] == name:
                paired[opened[-1].pop()[1]], paired[number] = Token("tag", name, 1), Token("tag", name, -1)
    return paired
