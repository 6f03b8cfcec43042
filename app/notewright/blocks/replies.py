"""An agent's reply in a note: how it is written, recognised and replaced."""

import re
from collections.abc import Sequence
from datetime import datetime

from notewright.errors import BadInput
from notewright.vault.markdown import REPLY_HEADER, fences, reply_lines
from notewright.vault.seals import checksum, is_untouched
from notewright.vault.text import end_of, newline_of, split_lines

# Qt and some editors also break lines at the rarer ones.
_BREAK = re.compile("\r\n|[\r\n\x0b\x0c\x85\u2028\u2029]")
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
# The end of a link label that starts its line, or that began on an earlier one.
_DEFINITION = re.compile(r"^((?:[ >*+\d.)-]*\[)?(?:\\.|[^\[\]\\])*\]):")
_MARKUP = re.compile(
    r"""
      \\.                                            # already escaped
    | !\[\[[^\[\]:<\\%]+\]\](?![(\[])                # an embed from the vault
    | <https?://[\w./?=&\#~+-]+>                     # a plain link
    | (?<=[`a-z])</?(?!style|script)\w+>             # `<div>` or List<int>, which load nothing
    | (?P<live> !(?=\[) | <(?=[a-z/!?]) | %(?=%) )   # an image, HTML, or a comment that hides the note's rest
    """,
    re.VERBOSE | re.IGNORECASE,
)


def find_reply(lines: Sequence[str], below: int, prefix: str) -> tuple[int, int] | None:
    """The first and last line of the reply under line `below`, in the same list item or quote."""
    first = below
    while first < len(lines) and not lines[first].strip(" \t>\r\n"):
        first += 1
    header = REPLY_HEADER.match(lines[first]) if first < len(lines) else None
    if not header or header["prefix"].count(">") != prefix.count(">"):
        return None
    # A quote further left lies outside the list item, so it answers something else.
    if len(header["prefix"].expandtabs(4)) < len(prefix.expandtabs(4)) - prefix.endswith("> "):
        return None
    last = first + 1
    while last < len(lines) and lines[last].startswith(header["prefix"] + ">"):
        last += 1
    return first + 1, last


def render(agent: str, when: datetime, answer: str) -> list[str]:
    """The reply's lines, without prefix or line ends."""
    title = f"> 🤖 **{agent}** · {when:%Y-%m-%d %H:%M}"
    body = [">", *(f"> {line}".rstrip() for line in _defuse(answer))]
    return [f"{title} <!--{checksum([title, *body])}-->", *body]


def put_reply(text: str, below: int, prefix: str, reply: Sequence[str], *, replace: bool = True) -> str:
    """Put a reply under line `below`. With `replace`, the one there goes unless a person has typed in it."""
    lines = split_lines(text)
    start = stop = below
    old = find_reply(lines, below, prefix)
    if replace and old and is_untouched(lines[old[0] - 1 : old[1]]):
        start, stop = old[0] - 1, old[1]
    # Ending as the line before the rest did keeps a missing final newline, and a CR apart from an LF.
    ending = end_of(lines[stop - 1])
    newline = ending or newline_of(text)
    head = "".join(lines[:start]) + ("" if end_of(lines[start - 1]) else newline)
    head += newline.join(prefix + line for line in reply)
    rest = ending + "".join(lines[stop:])
    quoted = reply_lines(head + rest)
    if start + 1 not in quoted:
        raise BadInput(f"A reply under line {below} would not be a quote. Put a blank line above its list.")
    if start + len(reply) + 1 in quoted:
        head += newline + prefix.rstrip()
    return head + rest


def _defuse(answer: str) -> list[str]:
    """The answer's lines, unable to load anything or to change how the rest of the note reads."""
    # A tab's width depends on the prefix, and with it what counts as code.
    text = _UNWRITABLE.sub("", _BREAK.sub("\n", answer)).expandtabs(4)
    lines = [line.rstrip() for line in text.strip().split("\n")]
    while True:
        # Code is left as it is. Escaping can move where code starts, so repeat until nothing changes.
        found = fences("\n".join(["Not front matter.", "", *lines, ""]))
        code = {number - 3 for fence in found for number in range(fence.line, fence.end_line + 1)}
        escaped = [line if index in code else _escape(line) for index, line in enumerate(lines)]
        if escaped == lines:
            return lines
        lines = escaped


def _escape(line: str) -> str:
    line = _DEFINITION.sub(r"\1\\:", line)
    return _MARKUP.sub(lambda match: "\\" + match[0] if match["live"] else match[0], line)
