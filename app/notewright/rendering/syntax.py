"""Markdown with Obsidian's additions, parsed into a tree of blocks."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from notewright.vault.markdown import REPLY_HEADER, TAG
from notewright.vault.pieces import warmed
from notewright.vault.sections import BLOCK_ID

# The parser silently drops what lies deeper than its own limit, so ours comes first.
DEEPEST = 60

_CHECKBOX = re.compile(r"\[([^\n\]])\](?:\s+|$)")
_CALLOUT = re.compile(r"\[!([^\]|\n]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)")
# A token's type, and what it looks like. "$5 and $10" is no formula.
_SPANS = {
    "embed": re.compile(r"!\[\[([^\[\]\n]+)\]\]"),
    "wikilink": re.compile(r"\[\[([^\[\]\n]+)\]\]"),
    "display_maths": re.compile(r"\$\$((?:\\.|[^\\$`])+)\$\$", re.DOTALL),
    "maths": re.compile(r"\$(?!\s)((?:\\.|[^\\$`\n])+)(?<!\s)\$(?!\d)"),
    "comment": re.compile(r"%%(.*?)%%", re.DOTALL),
    "tag": TAG,
}
_HIGHLIGHT = re.compile(r"==(?=[^\s=])((?:`[^`]*`|[^`]){1,2000}?)(?<!\s)==")


@dataclass
class Node:
    token: Token
    children: list["Node"] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.token.type.removesuffix("_open")


def parse(text: str, env: dict[str, Any]) -> list[Node]:
    """`env` gathers the link references and footnotes."""
    open_nodes = [Node(Token("root", "", 1))]
    for token in _parser().parse(text, env):
        if token.nesting < 0:
            open_nodes.pop()
            continue
        open_nodes[-1].children.append(node := Node(token))
        if token.nesting > 0:
            open_nodes.append(node)
    return open_nodes[0].children


def parse_inline(text: str, env: dict[str, Any]) -> list[Token]:
    return _parser().parseInline(text, env)[0].children or []


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        # Which addresses become links is decided when they are rendered.
        return True


@cache
def _parser() -> MarkdownIt:
    # HTML is recognised so that this parser and the editor's agree on what is code. It is never passed on.
    parser = _Parser("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, move_to_end=False)
    parser.block.ruler.before("table", "too_deep", _too_deep)
    parser.block.ruler.before("table", "marked", _marked, {"alt": ["paragraph", "blockquote", "list"]})
    parser.core.ruler.before("inline", "leads", _leads)
    parser.inline.ruler.before("link", "spans", _span)
    parser.inline.ruler.before("link", "highlight", _highlight)
    return warmed(parser)


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level < DEEPEST:
        return False
    token = state.push("too_deep", "", 0)
    token.content, token.map = _line(state, start), [start, start + 1]
    state.line = start + 1
    return True


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _marked(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`$$` maths or a `%%` comment over several lines, which may hold blank ones."""
    first = _line(state, start)
    mark = first[:2]
    if mark not in ("$$", "%%") or first.count(mark) > 1 or state.is_code_block(start):
        return False
    for last in range(start + 1, end):
        line = _line(state, last)
        if line and state.sCount[last] < state.blkIndent:
            return False
        if mark in line:
            break
    else:
        return False
    if not silent:
        inside, _, after = "\n".join(_line(state, n) for n in range(start, last + 1))[2:].partition(mark)
        token = state.push("display_maths" if mark == "$$" else "comment", "", 0)
        token.content, token.map = inside, [start, last + 1]
        if after.strip():
            state.push("paragraph_open", "p", 1).map = [last, last + 1]
            state.push("inline", "", 0).content = after.strip()
            state.push("paragraph_close", "p", -1)
        state.line = last + 1
    return True


def _leads(state: StateCore) -> None:
    """Take checkboxes, callout and reply headers and block ids out of the text."""
    for outer, paragraph, inline in zip(state.tokens, state.tokens[1:], state.tokens[2:], strict=False):
        if inline.type != "inline" or paragraph.type != "paragraph_open":
            continue
        first, _, rest = inline.content.partition("\n")
        if outer.type == "list_item_open" and (box := _CHECKBOX.match(inline.content)):
            outer.meta["box"], inline.content = box[1], inline.content[box.end() :]
        elif outer.type == "blockquote_open" and (callout := _CALLOUT.match(first)):
            outer.meta["callout"], inline.content = callout.groups(), rest
        elif outer.type == "blockquote_open" and (reply := REPLY_HEADER.match(f"> {first}")):
            outer.meta["reply"] = reply["agent"], reply["at"]
            inline.content = f"> {inline.content}"[reply.end() :].strip()
    for token in state.tokens:
        if token.type == "inline" and "^" in token.content:
            token.content = BLOCK_ID.sub("", token.content).rstrip()


def _span(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "![$%#":
        return False
    for kind, pattern in _SPANS.items():
        if found := pattern.match(state.src, state.pos, state.posMax):
            # `[[1]](address)` is a Markdown link whose label is in brackets.
            if kind == "wikilink" and state.src.startswith("(", found.end()):
                return False
            if not silent:
                token = state.push(kind, "", 0)
                token.content, token.markup = found[1], found[0]
            state.pos = found.end()
            return True
    return False


def _highlight(state: StateInline, silent: bool) -> bool:
    found = None if silent else _HIGHLIGHT.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    limit = state.posMax
    state.push("mark_open", "mark", 1)
    state.pos, state.posMax = found.span(1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = found.end(), limit
    return True
