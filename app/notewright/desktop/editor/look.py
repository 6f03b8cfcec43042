"""How one line is shown: its styles, what is hidden, and what is drawn beside it. The text never changes.

Indents and list and quote markers stand on a grid of columns, so that what is drawn there needs no measuring.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from enum import IntEnum
from urllib.parse import unquote

from notewright.desktop.editor import inline
from notewright.desktop.editor.inline import Span
from notewright.desktop.editor.lines import CALLOUT, Box, Kind, Line, after, column_of, markers
from notewright.rendering.pictures import SUFFIXES
from notewright.vault.links import split_link
from notewright.vault.tasks import parse_task

# In columns: the padding of code, a quote's, and the room that a checkbox or a callout's icon takes.
PADDING, _QUOTE_PADDING, ICON = 2, 0.4, 2.7
# A longer line is data, such as an embedded image, and styling it would slow typing.
LONGEST = 5000
_SCALES = (1.75, 1.42, 1.22, 1.08, 1.0, 1.0)
_HASHES = re.compile(r"#{1,6}(?:[ \t]+|$)")
_CLOSING_HASHES = re.compile(r"[ \t]#+[ \t]*$")
_KEY = re.compile(r"[^\s:#-][^:]*:(?= |$)")
_SETTING = re.compile(r"[ \t]*(\w+:)?")
_COMMENT = re.compile(r"(?<!\S)#.*")
_LETTER = re.compile(r"[^\W\d_]")
_WIDTH = re.compile(r"(?:^|\|)\s*(\d{1,4})(?:x\d+)?\s*$")
_LINKS = ("link", "wikilink", "embed", "image", "tag")
_PILLS = ("code", "tag", "marked")


class Shown(IntEnum):
    """How much of a line's source is in view."""

    PREVIEW = 0
    # The cursor is among its words. A bullet or a checkbox stays drawn, so that typing a list is calm.
    WORDS = 1
    ALL = 2
    # As ALL, and without images.
    SOURCE = 3


@dataclass(frozen=True)
class Image:
    # A web address, or a link's target in the vault.
    target: str
    width: int = 0


@dataclass
class Look:
    """Places are indices into `text`. Later styles lie over earlier ones."""

    text: str = ""
    line: Line = field(default_factory=Line)
    shown: Shown = Shown.ALL
    styles: list[tuple[int, int, str]] = field(default_factory=list)
    scale: float = 1.0
    # In columns: the room before the line, before its words where they wrap, and after it.
    inset: float = 0
    hang: float = 0
    outset: float = 0
    # In line gaps: more or less room above and below.
    above: float = 0
    below: float = 0
    right_to_left: bool = False
    # What is drawn: each with its column, and a checkbox with the task's status.
    bullets: list[float] = field(default_factory=list)
    checkbox: tuple[float, str] | None = None
    icon: tuple[float, str] | None = None
    rule: bool = False
    label: str = ""
    pills: list[Span] = field(default_factory=list)
    links: list[Span] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    only_images: bool = False

    def style(self, start: int, end: int, *names: str) -> None:
        if start < end:
            self.styles += [(start, end, name) for name in names]

    def mark(self, start: int, end: int) -> None:
        self.style(start, end, "marker" if self.shown else "hidden")

    def mark_line(self, start: int) -> None:
        """As `mark` to the end, where one unseen character must keep the line's height."""
        self.style(start, start + 1, "marker" if self.shown else "unseen")
        self.mark(start + 1, len(self.text))


def words_start(text: str, line: Line) -> int:
    """Where a line's words begin, after its indent, its markers and any checkbox."""
    start = after(text, _markers(text, line))
    task = parse_task(text) if line.kind in (Kind.TEXT, Kind.HTML) and text.startswith("[", start) else None
    return min(task.box + 3, len(text)) if task else start


def look_of(text: str, line: Line, shown: Shown, spans: list[Span]) -> Look:
    """`spans` are the line's inline markup, or the colours of its code."""
    look = Look(text, line, shown)
    _pad(look)
    if line.kind == Kind.COMMENT:
        look.style(0, len(text), "faint")
    elif line.kind == Kind.FRONT:
        _front_matter(look)
    elif line.is_code:
        _code(look, _lead(look), spans)
    elif line.kind in (Kind.RULE, Kind.UNDERLINE):
        look.mark_line(_lead(look))
        look.rule = not shown and line.kind == Kind.RULE
    else:
        _prose(look, _lead(look), spans)
    return look


def shift_inside(boxes: tuple[Box, ...]) -> float:
    """In columns. What is inside a quote stands clear of its bar."""
    return _QUOTE_PADDING * any(box.kind == "quote" for box in boxes)


def _markers(text: str, line: Line) -> list[tuple[int, int]]:
    # What looks like an item is shown as one, as the task list does, even where it continues a paragraph.
    return markers(text, line.quotes, line.items or line.kind in (Kind.TEXT, Kind.HTML))


def _pad(look: Look) -> None:
    look.inset = shift_inside(look.line.boxes)
    for box in look.line.boxes:
        if box.kind != "quote":
            # A fence line is padding enough.
            roomy = look.line.kind not in (Kind.FENCE, Kind.FRONT) or box is not look.line.boxes[-1]
            look.above += box.first * (2 if roomy else 1.4)
            look.below += box.last * (2 if roomy else 0.5)
            look.outset += PADDING
            look.inset += PADDING * (box.kind in ("code", "live", "front"))
    look.hang = look.inset


def _lead(look: Look) -> int:
    """Style the indent and the markers. Gives where the rest begins."""
    text, line = look.text, look.line
    found = _markers(text, line)
    start = after(text, found)
    if line.is_code:
        # Any further indent is the code's own.
        while start > (found[-1][1] if found else 0) and column_of(text, start) > line.boxes[-1].column:
            start -= 1
    elif line.quotes and not found:
        # A quote's paragraph may go on without its marker.
        look.inset += max(line.boxes[-1].column + 2 - column_of(text, start), 0)
    for run in re.finditer(r"([ >*+-])\1*", text[: min(start, 200)]):
        look.style(*run.span(), f"cell {run[1]}")
    for first, end in found:
        if text[first] == ">":
            look.style(first, end, "marker" if look.shown else "unseen")
        elif text[first] in "-*+" and look.shown < Shown.ALL:
            look.style(first, end, "unseen")
            look.bullets.append(look.inset + column_of(text, first))
        else:
            look.style(first, end, "muted")
            look.style(end - 1, end, f"cell {text[first:end]}")
    look.hang = look.inset + column_of(text, start)
    if start == len(text) and line.quotes and not (line.items or line.is_code):
        look.above, look.below = look.above - 0.4, look.below - 0.4
        look.style(0, start * (line.in_reply and not look.shown), "low")
    return start


def _front_matter(look: Look) -> None:
    text, box = look.text, look.line.boxes[0]
    look.style(0, len(text), "mono")
    if box.first or box.last:
        look.mark_line(0)
        look.label = "Properties" * (box.first and not look.shown)
        return
    if key := _KEY.match(text):
        look.style(0, key.end(), "muted")
    spans = [span for link in inline.WIKILINK.finditer(text[:LONGEST]) for span in inline.wikilink(link)]
    if key and key[0].lower() in ("tags:", "tag:"):
        tags = re.compile(r"#?([\w/-]+)").finditer(text, key.end(), LONGEST)
        spans = [Span(*tag.span(), "tag", tag[1]) for tag in tags]
    _inline(look, [span._replace(style="wikilink") if span.style == "embed" else span for span in spans])


def _code(look: Look, start: int, spans: list[Span]) -> None:
    text, box, end = look.text, look.line.boxes[-1], len(look.text)
    if box.column > column_of(text, start):
        look.inset += box.column - column_of(text, start)
        look.hang = look.inset + column_of(text, start)
    if look.line.kind == Kind.FENCE:
        _fence(look, start, box)
    elif box.kind == "live" and box.name == "ask":
        _inline(look, [span for span in spans if span.style not in ("image", "embed", "marker")])
    else:
        look.above, look.below = look.above - 0.1, look.below - 0.1
        look.style(start, end, "mono")
        look.styles += [(max(span.start, start), span.end, span.style) for span in spans if span.end > start]
        if box.kind == "live" and (setting := _SETTING.match(text, start)):
            look.style(*setting.span(1), "wikilink")
            if (setting[1] or "").lower() != "do:" and (comment := _COMMENT.search(text, start)):
                look.style(*comment.span(), "muted")


def _fence(look: Look, start: int, box: Box) -> None:
    text = look.text
    look.style(start, len(text), "mono")
    if box.kind == "live" and box.first:
        # Its agent and its options stay in view: they say what a run may do.
        info = len(text) - len(text[start:].lstrip(" \t`~"))
        look.mark(start, info)
        look.style(info, len(text), "accent")
    else:
        look.mark_line(start)
        look.label = (box.name or "Copy") * (box.first and not look.shown)


def _prose(look: Look, start: int, spans: list[Span]) -> None:
    text, line = look.text, look.line
    box = line.boxes[-1] if line.boxes else None
    callout = CALLOUT.match(text, start) if box and box.kind == "callout" and box.first else None
    if line.kind == Kind.HEADING:
        start = _heading(look, start)
    elif box and callout:
        start = _callout(look, callout, box)
    elif box and box.kind == "reply" and box.first:
        look.style(start, len(text), "small", "muted")
        spans = [span._replace(style="marker") if span.style == "faint" else span for span in spans]
        spans = [span._replace(style="accent") if span.style == "bold" else span for span in spans]
    elif text.startswith("[", start) and (task := parse_task(text)):
        start = _task(look, task.box, len(task.prefix), task.status)
    elif text.startswith("|", start):
        # Hiding anything would put a table's columns out of line.
        look.style(start, len(text), "mono")
        spans = [span._replace(style="syntax") if span.style == "marker" else span for span in spans]
        rules = re.finditer(r"(?<!\\)\||(?<=[| :])-{2,}(?=[| :])", text[:LONGEST])
        spans += [Span(*rule.span(), "syntax") for rule in rules]
    letter = _LETTER.search(text, start)
    look.right_to_left = bool(letter and unicodedata.bidirectional(letter[0]) in ("R", "AL"))
    _inline(look, spans)
    _images(look, start, spans)


def _heading(look: Look, start: int) -> int:
    text, level = look.text, look.line.level
    look.scale = _SCALES[level - 1]
    look.above += (max(4 - level, 1) * 0.5) * (not look.line.above)
    look.style(start, len(text), "heading", *["muted"] * (level == 6))
    hashes = _HASHES.match(text, start)
    if not hashes or hashes.end() == len(text):
        return start
    look.mark(*hashes.span())
    if closing := _CLOSING_HASHES.search(text, hashes.end()):
        look.mark(*closing.span())
    return hashes.end()


def _callout(look: Look, callout: re.Match[str], box: Box) -> int:
    start, end = callout.span()
    titled = end < len(look.text)
    look.style(start, len(look.text), "bold", f"callout {box.name}")
    if not look.shown:
        look.icon = look.hang, box.name
        look.hang += ICON
        look.style(start, start + 1, f"room {ICON}")
        look.mark(start + 1, end if titled else callout.start(1))
        if not titled:
            look.style(*callout.span(1), "capital")
            look.mark(callout.end(1), end)
    return end


def _task(look: Look, box: int, marker: int, status: str) -> int:
    text = look.text
    start = min(box + 3, len(text))
    if look.shown < Shown.ALL:
        # A number stays, and a bullet gives way to the checkbox.
        first = box - 1 if text[marker].isdigit() else marker
        column = look.inset + column_of(text, first)
        look.styles = [style for style in look.styles if style[0] < first]
        look.bullets, look.checkbox, look.hang = [], (column, status), column + ICON
        look.style(first, box + 1, "hidden")
        look.style(box + 1, box + 2, f"room {ICON - 1}")
        look.style(box + 2, start, "cell  ")
    else:
        look.style(box - 1, box + 2, "mono", "muted")
    if status in ("done", "cancelled"):
        look.style(start, len(text), "muted", "struck")
    return start


def _inline(look: Look, spans: list[Span]) -> None:
    for span in spans:
        if span.style == "marker":
            look.mark(span.start, span.end)
        else:
            look.style(span.start, span.end, span.style)
        if span.style in _LINKS and span.target:
            look.links.append(span)
        if span.style in _PILLS:
            look.pills.append(span)
    if not look.shown and not look.text.startswith("|"):
        # The hidden backticks become the padding of their pill.
        for pill in look.pills:
            for edge in (pill.start, pill.end - 1) if pill.style == "code" else ():
                look.style(edge, edge + (look.text[edge] == "`"), "room 0.45")


def _images(look: Look, start: int, spans: list[Span]) -> None:
    rest = look.text[start:]
    for span in spans if look.shown < Shown.SOURCE else ():
        if image := image_of(span):
            look.images.append(image)
            rest = rest.replace(look.text[span.start : span.end], "", 1)
    if look.images and not look.shown and not (rest.strip() or look.bullets or look.checkbox or look.icon):
        look.only_images = not any(letter.isdigit() for letter in look.text[:start])
    if look.only_images:
        look.styles, look.pills, look.links = [(0, len(look.text), "hidden")], [], []


def image_of(span: Span) -> Image | None:
    if span.style == "embed":
        target = split_link(span.target)[0]
    elif span.style == "image" and span.target.lower().startswith(("http://", "https://")):
        return Image(span.target, _width(span.label))
    elif span.style == "image" and ":" not in span.target:
        target = unquote(span.target.partition("#")[0])
    else:
        return None
    return Image(target, _width(span.label)) if target.lower().endswith(SUFFIXES) else None


def _width(label: str) -> int:
    width = _WIDTH.search(label)
    return int(width[1]) if width else 0
