"""The visible text of a saved web page. Nothing that it refers to is fetched."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString

from notewright.knowledge.formats import plain, tables
from notewright.knowledge.formats.limits import Places

_UNSEEN = "script, style, template, noscript, svg, iframe, object, select, nav, [hidden]"
_BLOCKS = re.compile(
    r"p|div|h[1-6]|[uod]l|li|d[td]|section|article|aside|header|footer|main|blockquote|pre|figure|figcaption"
    r"|form|fieldset|address|details|summary|hr|br|center|table|caption|t[rdh]"
)


def read(data: bytes) -> Places:
    warnings.filterwarnings("ignore", category=UnusualUsageWarning)
    soup = BeautifulSoup(plain.decode(data, html=True), "lxml")
    for tag in [*soup.select(_UNSEEN), *soup.find_all(style=re.compile(r"display\s*:\s*none"))]:
        tag.extract()
    title = tables.one_line(soup.title.extract().get_text()) if soup.title else ""
    yield "", [f"# {title}" if title and not soup.h1 else "", *_lines(soup)]


def _lines(parent: Tag) -> Iterator[str]:
    """A loop with its own stack, because unclosed tags nest deeper than Python recurses."""
    waiting: list[object] = [None, *reversed(parent.contents)]
    words: list[str] = []
    mark = ""
    while waiting:
        node = waiting.pop()
        if type(node) is NavigableString:
            words.append(node)
        elif isinstance(node, Tag) and not _BLOCKS.fullmatch(node.name):
            waiting += reversed(node.contents)
        elif node is None or isinstance(node, Tag):
            if text := tables.one_line("".join(words)):
                yield mark + text
            words, mark = [], "" if text or node is None else mark
            if node is None:
                continue
            if node.name == "pre":
                yield from ("", node.get_text(), "")
            elif node.name == "table" and not node.find(["table", "h1", "h2", "h3"]):
                yield from (
                    "",
                    *(_lines(node.caption) if node.caption else ()),
                    *tables.lines(_rows(node)),
                    "",
                )
            else:
                if re.fullmatch(r"p|h\d", node.name) and not mark:
                    yield ""
                level = int(node.name[1]) if re.fullmatch(r"h\d", node.name) else 0
                mark = "#" * level + " " if level else "- " if node.name == "li" else mark
                waiting += [None, *reversed(node.contents)]


def _rows(table: Tag) -> list[tables.Row]:
    rows: list[tables.Row] = []
    # The cells that reach down into later rows: their text, and the row where each ends.
    hanging: dict[int, tuple[str, int]] = {}
    for number, element in enumerate(table.find_all("tr")):
        hanging = {column: each for column, each in hanging.items() if number < each[1]}
        texts = {column: text for column, (text, _) in hanging.items()}
        cells, column = element.find_all(["td", "th"]), 0
        for cell in cells:
            while column in texts:
                column += 1
            texts[column] = tables.one_line(" ".join(_lines(cell)))
            hanging[column] = (texts[column], number + _span(cell, "rowspan"))
            column += _span(cell, "colspan")
        marked = all(cell.name == "th" for cell in cells)
        rows.append(tables.Row({column: text for column, text in sorted(texts.items()) if text}, marked))
    return rows


def _span(cell: Tag, name: str) -> int:
    digits = re.match(r"[1-9]\d{0,3}", str(cell.get(name, "")))
    return int(digits[0]) if digits else 1
