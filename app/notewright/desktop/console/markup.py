"""Answers and diffs as the HTML that Qt draws. Nothing in it can load a resource."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from notewright.desktop.opening import link_target
from notewright.vault.pieces import warmed

WEB_SCHEMES = ("http", "https", "mailto")
WIKILINK = re.compile(r"!?\[\[([^\[\]|\n]+?)(?:\\?\|([^\[\]\n]+))?\]\]")
CHECKBOX = re.compile(r"\[([ xX/-])\] ")


def answer_html(text: str) -> str:
    return str(_parser().render(text)).rstrip()


def plain_html(text: str, style: str = "plain") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def boxed(html: str) -> str:
    # A table cell is the only box that Qt pads.
    return f'<table class="code" width="100%"><tr><td class="code">{html}</td></tr></table>'


def diff_html(diff: str) -> str:
    lines = diff.removesuffix("\n").split("\n")
    # Only a header at the very top is dropped: further down, "--- " may be a removed line.
    if len(lines) > 2 and lines[0].startswith("--- ") and lines[1].startswith("+++ "):
        lines = lines[3:] if lines[2].startswith("@@") else lines[2:]
    styles = {"+": "added", "-": "removed"}
    shown = [
        "⋯" if line.startswith("@@") else re.sub(r"^[-+ ]|^$", r"\g<0> ", line.rstrip("\r")) for line in lines
    ]
    return "".join(plain_html(line, styles.get(line[0], "same")) for line in shown)


def note_target(url: str) -> str | None:
    """The note that a link names, or None if it leads elsewhere."""
    if url.startswith("note:"):
        return unquote(url.removeprefix("note:"))
    return unquote(url) if re.fullmatch(r"[^:/\\][^:\\]*\.md(#.*)?", url) else None


def is_web_link(url: str) -> bool:
    try:
        return urlsplit(url).scheme in WEB_SCHEMES
    except ValueError:
        return False


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_link(url) or note_target(url) is not None


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    parser.core.ruler.before("inline", "checkboxes", _checkboxes)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("code_block", _code)
    return warmed(parser)


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = WIKILINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        target = link_target(found[0])
        state.push("link_open", "a", 1).attrSet("href", f"note:{quote(target, errors='replace')}")
        state.push("text", "", 0).content = found[2] or found[1]
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


def _checkboxes(state: StateCore) -> None:
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and (found := CHECKBOX.match(inline.content)):
            # Qt draws a box in place of the bullet for these two classes.
            item.attrSet("class", "unchecked" if found[1] in " /" else "checked")
            inline.content = inline.content[found.end() :]


def _image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    return f'<a href="{escape(str(token.attrs["src"]))}">{escape(token.content or "Image")}</a>'


def _code(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return boxed(plain_html(tokens[index].content.removesuffix("\n"), "mono"))
