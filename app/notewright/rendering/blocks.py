"""A note's blocks as HTML. One that cannot be rendered is shown as code, with the cause."""

import posixpath
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

from notewright.errors import BadInput
from notewright.rendering import callouts
from notewright.rendering.charts import draw_chart
from notewright.rendering.code import code_html
from notewright.rendering.inline import Apart, Inline, formula, task_item
from notewright.rendering.page import Page, Place
from notewright.rendering.plugins import Block, Cell, table_html
from notewright.rendering.properties import properties_html
from notewright.rendering.syntax import Node, parse
from notewright.vault import files
from notewright.vault.markdown import front_length
from notewright.vault.sections import lines_of
from notewright.vault.tasks import parse_task
from notewright.vault.text import bare_lines

DEEPEST_EMBED = 4
MOST_EMBEDS = 300
MOST_EMBEDDED = 3_000_000
# A longer list comes in several pieces, so that the window can take it a little at a time.
_ITEMS = 100
_RUNNABLE = {"ask": "robot-outline", "automation": "clock-outline"}
_COMMENT = re.compile(r"<!--(?:-?>|.*?-->)", re.DOTALL)


def render(page: Page, path: str, text: str) -> Iterator[tuple[int, str]]:
    """The first line and the HTML of each top-level block. The text need not be saved."""
    lines = bare_lines(text)
    front = front_length(lines)
    place = Place(path, text, lines, offset=front, trail=((path, ""),))
    if front:
        yield 1, properties_html(page, place, lines[:front])
    yield from _Blocks(page).note(place, "".join(line + "\n" for line in lines[front:]))


class _Blocks:
    def __init__(self, page: Page) -> None:
        self._page, self._medium = page, page.medium
        # Footnotes' definitions: those met, and those elsewhere in a note of which a part is shown.
        self._defined: list[Node] = []
        self._elsewhere: list[Node] = []

    def note(self, place: Place, markdown: str) -> Iterator[tuple[int, str]]:
        if place.trail[-1][1] and "]:" in place.text:
            whole: dict[str, Any] = {}
            self._elsewhere = [each for each in parse(place.text, whole) if each.kind == "footnote_reference"]
            labels = {f":{each.token.meta['label']}": -1 for each in self._elsewhere}
            place.env.update(references=whole.get("references", {}), footnotes={"refs": labels})
        for node in parse(markdown, place.env):
            for piece in _pieces(node):
                yield _line(piece, place), self._block(piece, place)
        if footnotes := self._footnotes(place):
            yield len(place.lines) + 1, footnotes

    def _all(self, nodes: Sequence[Node], place: Place) -> str:
        return "".join(self._block(node, place) for node in nodes)

    def _block(self, node: Node, place: Place) -> str:
        place = replace(place, line=_line(node, place))
        last = place.offset + (node.token.map or [0, 0])[1]
        source = "\n".join(place.lines[place.line - 1 : last])
        return self._page.attempt(partial(self._make, node, place), source, place)

    def _make(self, node: Node, place: Place) -> str:
        token = node.token
        match node.kind:
            case "paragraph":
                return self._paragraph(self._parts(node, place), place)
            case "heading":
                words = Inline(self._page, place).html(node.children[0].token.children or [])
                return f"<{token.tag}>{self._mark(words, place)}</{token.tag}>"
            case "bullet_list" | "ordered_list":
                start = f' start="{token.attrs["start"]}"' if "start" in token.attrs else ""
                items = self._all(node.children, replace(place, depth=place.depth + 1))
                return f"<{token.tag}{start}>{items}</{token.tag}>"
            case "list_item":
                return self._item(node, place)
            case "blockquote":
                return self._quote(node, place)
            case "table":
                head, *rows = (self._cells(row, place) for part in node.children for row in part.children)
                return table_html(head, rows)
            case "fence":
                return self._fence(token.info.strip(), token.content, place)
            case "code_block":
                return self._box("code", code_html(token.content), place)
            case "display_maths":
                return self._mark(formula(self._page, place, token.content, True), place)
            case "html_block":
                html = _COMMENT.sub("", token.content).strip("\n")
                caption = '<p class="caption">HTML is shown, not run.</p>'
                return self._box("code", caption + code_html(html, "html"), place) if html.strip() else ""
            case "hr":
                return "<hr>"
            case "footnote_reference":
                self._defined.append(node)
                return ""
            case "comment":
                return ""
        return self._page.as_code(token.content, "It is nested too deeply to show.", place)

    def _mark(self, html: str, place: Place) -> str:
        return self._medium.mark(f"line-{place.line}", html) if len(place.trail) == 1 else html

    def _box(self, kind: str, html: str, place: Place) -> str:
        return self._medium.box(kind, self._mark(html, place), place.depth)

    def _parts(self, paragraph: Node, place: Place) -> list[str]:
        inline = Inline(self._page, place, partial(self._embed, place))
        return inline.parts(paragraph.children[0].token.children or [])

    def _paragraph(self, parts: Sequence[str], place: Place) -> str:
        html = "".join(each if isinstance(each, Apart) else f"<p>{each}</p>" for each in parts)
        return html and self._mark(html, place)

    def _cells(self, row: Node, place: Place) -> list[Cell]:
        place = replace(place, line=_line(row, place))
        inline = Inline(self._page, place)
        cells = [
            (inline.html(cell.children[0].token.children or []), str(cell.token.attrs.get("style", ""))[11:])
            for cell in row.children
        ]
        return [(self._mark(cells[0][0], place), cells[0][1]), *cells[1:]]

    def _item(self, node: Node, place: Place) -> str:
        words, rest = self._lead(node.children, place)
        words = self._mark(words or "&nbsp;", place)
        if "box" not in node.token.meta:
            return f"<li>{words}{rest}</li>"
        task = None if place.in_reply else parse_task(place.lines[place.line - 1], place.line)
        return f"{task_item(self._page, node.token.meta['box'], words, place.path, task)}{rest}</li>"

    def _lead(self, nodes: Sequence[Node], place: Place) -> tuple[str, str]:
        """The words that stand beside a list's marker, and the blocks after them."""
        if not nodes or nodes[0].kind != "paragraph":
            return "", self._all(nodes, place)
        parts = self._parts(nodes[0], place)
        words = parts.pop(0) if parts and not isinstance(parts[0], Apart) else ""
        return words, self._paragraph(parts, place) + self._all(nodes[1:], place)

    def _quote(self, node: Node, place: Place) -> str:
        meta, medium = node.token.meta, self._medium
        inner = replace(place, depth=place.depth + 1, in_reply=place.in_reply or "reply" in meta)
        if "reply" in meta:
            agent, at = map(escape, meta["reply"])
            icon = medium.icon("robot-outline", "accent")
            title = f'<p class="title">{icon}{agent} <span class="when">· {at}</span></p>'
            return self._box("reply", title + self._all(node.children, inner), place)
        if "callout" not in meta:
            return self._box("quote", self._all(node.children, inner), place)
        kind, fold, title = meta["callout"]
        hue, picture = callouts.look_of(kind.strip())
        title = Inline(self._page, place).of(title) or escape(kind.strip().capitalize())
        key = f"{place.path}:{place.line}"
        folded = bool(fold) and medium.is_folded(key, fold == "-")
        if fold:
            arrow = " " + medium.icon(f"chevron-{'right' if folded else 'down'}", hue)
            # A link in the title keeps its own click.
            kept, clicked = (title, arrow) if "<a " in title else ("", title + arrow)
            title = kept + medium.action("fold", key, clicked, hue)
        title = f'<p class="title">{medium.icon(picture, hue)}<span class="{hue}">{title}</span></p>'
        body = self._all(node.children, inner)
        return self._box(f"callout-{hue}", title if folded else title + body, place)

    def _fence(self, info: str, body: str, place: Place) -> str:
        page, language = self._page, next(iter(info.lower().split()), "")
        if language in ("vega-lite", "vegalite"):
            chart = draw_chart(body, lambda name: page.read(page.find(name, place.path)), self._medium)
            picture = self._medium.picture(chart, "Chart", place.depth)
            return self._mark(f'<p class="figure" align="center">{picture}</p>', place)
        if language == "math":
            return self._mark(formula(page, place, body, True), place)
        if place.in_reply:
            return self._box("code", code_html(body, language), place)
        if language in page.renderers and not language.startswith("."):
            return self._mark(page.renderers[language](Block(body, place.path, "", page, place)), place)
        if language in _RUNNABLE:
            title = f'<p class="title">{self._medium.icon(_RUNNABLE[language], "accent")}{escape(info)}</p>'
            words = escape(body.strip()).replace("\n", "<br>")
            return self._box(
                "ask", title + (code_html(body) if language != "ask" else f"<p>{words}</p>"), place
            )
        if language in ("mermaid", "dataview", "dataviewjs", "query", "base", "tasks"):
            caption = f'<p class="caption">A {language} block cannot be shown here. This is its source.</p>'
            return self._box("code", caption + code_html(body), place)
        return self._box("code", code_html(body, language), place)

    def _embed(self, place: Place, name: str, part: str, source: str) -> str:
        return self._page.attempt(partial(self._embedded, place, name, part), source, place)

    def _embedded(self, place: Place, name: str, part: str) -> str:
        page = self._page
        path = page.find(name, place.path)
        words = escape(" › ".join(filter(None, [files.title_of(path), *part.split("#")])))
        link = self._medium.action("open", path + (part and f"#{part}"), words, "link")
        if not files.is_markdown(path):
            if renderer := page.renderers.get(posixpath.splitext(path)[1].lower()):
                text = files.decode(page.read(path))[0].removeprefix("\ufeff")
                return renderer(Block(text, path, part, page, place))
            return self._medium.box(
                "embed", f"<p>{self._medium.icon('paperclip', 'grey')}{link}</p>", place.depth
            )
        if (path, part) in place.trail:
            raise BadInput("This embed leads back to itself.")
        if len(place.trail) > DEEPEST_EMBED:
            raise BadInput(f"Embeds are shown {DEEPEST_EMBED} deep, and this one lies deeper.")
        if page.embeds >= MOST_EMBEDS or page.embedded > MOST_EMBEDDED:
            raise BadInput("The note embeds too much to show it all.")
        text = place.text if path == place.path else page.vault.read(path).text
        span = lines_of(text, part)
        if span is None:
            raise BadInput(f"{files.title_of(path)} has no {'block' if '^' in part else 'heading'} “{part}”.")
        lines = bare_lines(text)
        markdown = "".join(line + "\n" for line in lines[span[0] - 1 : span[1]])
        page.embeds += 1
        page.embedded += len(markdown)
        inner = replace(
            place, path=path, text=text, lines=lines, offset=span[0] - 1, env={}, serial=page.embeds
        )
        inner = replace(inner, depth=place.depth + 1, trail=(*place.trail, (path, part)))
        # An inner list item would be code by itself.
        shown = _Blocks(page).note(inner, textwrap.dedent(markdown) if "^" in part else markdown)
        body = "".join(html for _, html in shown)
        return self._medium.box("embed", f'<p class="caption">{link}</p>{body}', place.depth)

    def _footnotes(self, place: Place) -> str:
        items, inner = [], replace(place, depth=place.depth + 1)
        for number, cited in list(place.env.get("footnotes", {}).get("list", {}).items()):
            if "tokens" in cited:
                words, rest = Inline(self._page, inner).html(cited["tokens"]), ""
            elif node := _take(self._defined, cited["label"]):
                words, rest = self._lead(node.children, inner)
            else:
                node = _take(self._elsewhere, cited["label"])
                words, rest = self._lead(node.children if node else [], replace(inner, offset=0))
            name = f"{place.serial}-{number + 1}"
            words = self._medium.mark(f"note-{name}", f'{words} <a href="#cite-{name}">↑</a>')
            items.append(f"<li>{words}{rest}</li>")
        # Those that nothing cites are the person's words too.
        while self._defined:
            node = self._defined.pop(0)
            words, rest = self._lead(node.children, inner)
            items.append(
                f'<li><span class="caption">[^{escape(node.token.meta["label"])}]</span> {words}{rest}</li>'
            )
        return f'<hr><ol class="footnotes">{"".join(items)}</ol>' if items else ""


def _line(node: Node, place: Place) -> int:
    return place.offset + node.token.map[0] + 1 if node.token.map else place.line


def _take(definitions: list[Node], label: str) -> Node | None:
    found = (n for n, node in enumerate(definitions) if node.token.meta["label"] == label)
    return None if (number := next(found, None)) is None else definitions.pop(number)


def _pieces(node: Node) -> Iterator[Node]:
    if not node.kind.endswith("_list") or len(node.children) <= _ITEMS:
        yield node
        return
    for first in range(0, len(node.children), _ITEMS):
        items = node.children[first : first + _ITEMS]
        start = {"start": int(node.token.attrs.get("start", 1)) + first} if node.token.tag == "ol" else {}
        span = [(items[0].token.map or [0])[0], (items[-1].token.map or [0, 0])[1]]
        yield Node(node.token.copy(attrs=start, map=span), items)
