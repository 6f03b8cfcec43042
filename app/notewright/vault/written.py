"""Where the links stand in a note's text, to the character."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote, unquote

from notewright.vault.markdown import Outline, front_length, outline
from notewright.vault.text import bare_lines

_WIKILINK = re.compile(
    r"(?<!\\)\[\[\s*(?P<name>[^\[\]|#]*?)\s*(?:#[^\[\]|]*)?(?:\\?\|(?P<label>[^\[\]]*))?\]\]"
)
_PLAIN = r"(?:\\.|[^\s()\\]|\((?:\\.|[^\s()\\])*\))+"
_ADDRESS = (
    rf"""[ \t]*(?:<(?P<angled>[^<>]*)>|(?P<plain>{_PLAIN}))(?:[ \t]+(?:"[^"]*"|'[^']*'|\([^()]*\)))?[ \t]*"""
)
_INLINE = re.compile(rf"(?<!\\)\](?=\({_ADDRESS}\))")
_DEFINITION = re.compile(rf"^[ \t>]*\[(?!\^)[^\[\]]+\]:{_ADDRESS}$")
_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_QUOTED = re.compile(r"""(?:^|[:\[,{-])\s*("(?:\\.|[^"\\])*"|'(?:''|[^'])*')""")
_BACKTICKS = re.compile(r"\\.|`+")


@dataclass(frozen=True)
class Written:
    # From 1. `start` and `end` bound the file's name in that line, which has no BOM.
    line: int
    start: int
    end: int
    # Decoded, and without the part after "#".
    name: str
    form: Literal["wiki", "plain", "angled"]
    # Where a wikilink's label stands.
    label: tuple[int, int] | None = None
    # The quote that is around it in the front matter.
    quote: str = ""

    def encoded(self, name: str) -> str:
        """Another name, as it must be written in this one's place."""
        if self.form != "wiki":
            name = address(name, spaces=self.form == "angled")
        if self.quote == '"':
            return name.replace("\\", "\\\\").replace('"', '\\"')
        return name.replace("'", "''") if self.quote else name


def address(name: str, spaces: bool = False) -> str:
    """A file's name inside a Markdown link. Letters of any script stay readable."""
    unsafe = r"[<>%#\\|`]" if spaces else r'[<>%#\\|`\s()"\[\]]'
    return re.sub(unsafe, lambda found: quote(found[0]), name)


def possible_links(text: str) -> list[Written]:
    """Those in code too. It needs no parse, so it can sift a whole vault."""
    if not ("[[" in text or "](" in text or "]:" in text):
        return []
    lines = bare_lines(text)
    front = front_length(lines)
    return [
        link
        for number, line in enumerate(lines, 1)
        if "]" in line
        for link in sorted(_in_line(line, number, number <= front), key=lambda link: link.start)
        if link.name
    ]


def written_links(text: str) -> list[Written]:
    """Wikilinks, embeds and Markdown links to files, in the front matter too, but never in code."""
    found = possible_links(text)
    if not found:
        return []
    shape = outline(text)
    spans = _code_spans(shape) if "`" in text else {}
    return [
        link
        for link in found
        if link.line not in shape.code
        and not any(start <= link.start < end for start, end in spans.get(link.line, ()))
    ]


def linked_names(text: str) -> list[str]:
    return list(dict.fromkeys(link.name for link in written_links(text)))


def _in_line(line: str, number: int, in_front: bool) -> Iterator[Written]:
    quoted = [each.span(1) for each in _QUOTED.finditer(line)] if in_front else []

    def unquoted(start: int, end: int) -> tuple[str, str]:
        mark = next((line[first] for first, last in quoted if first < start < last), "")
        name = line[start:end]
        return re.sub(r'\\([\\"])', r"\1", name) if mark == '"' else name.replace(mark * 2, mark), mark

    taken = set()
    for found in _WIKILINK.finditer(line):
        taken.add(found.end() - 1)
        name, mark = unquoted(*found.span("name"))
        label = found.span("label") if found["label"] else None
        yield Written(number, found.start("name"), found.end("name"), name, "wiki", label, mark)
    for found in (*_INLINE.finditer(line), *_DEFINITION.finditer(line)):
        form: Literal["plain", "angled"] = "plain" if found["plain"] else "angled"
        if found.start() not in taken and not _ELSEWHERE.match(found[form]):
            start = found.start(form)
            end = start + len(found[form].partition("#")[0])
            name, mark = unquoted(start, end)
            name = unquote(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", name))
            yield Written(number, start, end, name, form, None, mark)


def _code_spans(shape: Outline) -> dict[int, list[tuple[int, int]]]:
    """For each line, the columns that are inline code. A span may run on to its paragraph's next line."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for first, lines in _paragraphs(shape):
        text, at = "\n".join(lines), 0
        while opener := _BACKTICKS.search(text, at):
            at = opener.end()
            if opener[0][0] == "`" and (closer := re.compile(f"(?<!`){opener[0]}(?!`)").search(text, at)):
                start, at = opener.start(), closer.end()
                number, column = first + text.count("\n", 0, start), start - text.rfind("\n", 0, start) - 1
                for piece in text[start:at].split("\n"):
                    spans.setdefault(number, []).append((column, column + len(piece)))
                    number, column = number + 1, 0
    return spans


def _paragraphs(shape: Outline) -> Iterator[tuple[int, list[str]]]:
    starts = {*shape.items, *(n for each in shape.headings for n in (each.line, each.end_line + 1))}
    first, lines = 0, list[str]()
    for number, line in enumerate(shape.lines[shape.front :], shape.front + 1):
        words = "" if number in shape.code else line.strip(" \t>")
        quotes = line.lstrip().startswith(">") and bool(lines) and not lines[0].lstrip().startswith(">")
        if lines and (not words or number in starts or words.startswith("|") or quotes):
            yield first, lines
            lines = []
        if words:
            first = first if lines else number
            lines.append(line)
    yield first, lines
