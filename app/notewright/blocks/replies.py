"""An agent's reply in a note: how it is written, recognised and replaced."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime

from notewright.vault.markdown import fences
from notewright.vault.text import newline_of, split_lines

_HEADER = re.compile(
    r"(?P<lead>[ \t>]*>)(?P<title> ?🤖 \*\*[^*]+\*\* · [\d: -]+) <!--(?P<sum>[0-9a-f]{6})-->"
)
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
_OWN_BLOCK = re.compile(r"(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]|`{3,}[^`]*$|~~~")


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def find_reply(lines: Sequence[str], below: int, prefix: str) -> tuple[int, int] | None:
    """The first and last line of the reply under line `below`, in the list or quote that `prefix` continues."""
    first = below
    while first < len(lines) and not lines[first].strip(" \t>\r\n"):
        first += 1
    header = _HEADER.match(lines[first]) if first < len(lines) else None
    if not header or header["lead"].count(">") != prefix.count(">") + 1:
        return None
    # A quote further left lies outside the list item, so it answers something else.
    if len(header["lead"].expandtabs(4)) <= len(prefix.expandtabs(4)) - prefix.endswith("> "):
        return None
    last = first + 1
    while last < len(lines) and lines[last].startswith(header["lead"]):
        last += 1
    return first + 1, last


def is_untouched(reply: Sequence[str]) -> bool:
    header = _HEADER.fullmatch(bare(reply[0]))
    if not header:
        return False
    body = [bare(line)[len(header["lead"]) :] for line in reply[1:]]
    return _checksum([header["title"], *body]) == header["sum"]


def render(agent: str, when: datetime, answer: str) -> list[str]:
    """The reply's lines, without prefix or line ends."""
    title = f" 🤖 **{agent}** · {when:%Y-%m-%d %H:%M}"
    body = ["", *(f" {line}".rstrip() for line in _defuse(answer))]
    return [f">{title} <!--{_checksum([title, *body])}-->", *(f">{line}" for line in body)]


def put_reply(text: str, below: int, prefix: str, reply: Sequence[str]) -> str:
    """Put a reply under line `below`, in place of the one there unless a person has typed in it."""
    lines = split_lines(text)
    start = stop = below
    old = find_reply(lines, below, prefix)
    if old and is_untouched(lines[old[0] - 1 : old[1]]):
        start, stop = old[0] - 1, old[1]
    new = [prefix + line for line in reply]
    if stop < len(lines) and _would_join(bare(lines[stop]), prefix):
        new.append(prefix.rstrip())
    # Ending as the line before the rest did keeps a missing final newline, and a CR apart from an LF.
    ending = lines[stop - 1][len(bare(lines[stop - 1])) :]
    newline = ending or newline_of(text)
    head = "".join(lines[:start])
    if head == bare(head):
        head += newline
    return head + newline.join(new) + ending + "".join(lines[stop:])


def _checksum(lines: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:6]


def _would_join(line: str, prefix: str) -> bool:
    """Whether Markdown would read this line as more of a quote just above it."""
    words = line.lstrip(" \t>")
    lead = line[: len(line) - len(words)]
    if lead.count(">") > prefix.count(">"):
        return True
    # Counted from the left of the item or quote that the line is in, four columns make it plain text.
    indent, content = (len(part.expandtabs(4)) for part in (lead, prefix))
    near = indent - content < 4 if indent >= content else indent < 4 or words[:1] in "-*+0123456789"
    return bool(words) and not (near and _OWN_BLOCK.match(words))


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
