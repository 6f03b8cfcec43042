"""What a graph looks like. The window paints these same words and curves, in the theme's colours."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from notewright.errors import BadInput
from notewright.runs.events import NodeState
from notewright.runs.tree import duration
from notewright.studio.graph.editing import OUTPUT, Link
from notewright.studio.graph.layout import GAP_DOWN, HEIGHT, Box, Graph, Point
from notewright.vault.files import write_whole

RADIUS, PADDING = 9, 12
MOST_PIXELS = 40_000_000
# By their names in the window's theme.
INKS = {
    "base": "#ffffff",
    "card": "#ffffff",
    "text": "#1f2128",
    "muted": "#666a76",
    "accent": "#5851d8",
    "danger": "#c2352b",
    "tint": "#e6e5fa",
    "removed": "#fde3e1",
}
_FONTS = "Inter, 'Segoe UI', Helvetica, Arial, 'Liberation Sans', sans-serif"
_UNFINISHED = {"running": "Running…", "waiting": "Not finished"}

States = Mapping[str, NodeState]


class Words(NamedTuple):
    text: str
    # From the box's corner to the baseline.
    x: float
    y: float
    size: int
    ink: str
    anchor: Literal["start", "middle", "end"] = "start"
    bold: bool = False


class Look(NamedTuple):
    fill: str
    # None is a faint line.
    line: str | None
    words: list[Words]


def title_of(name: str) -> str:
    return "output" if name == OUTPUT else name


def look_of(box: Box, faulty: bool, state: NodeState | None) -> Look:
    room, right = box.width - 2 * PADDING, box.width - PADDING
    failed = bool(state and state.status == "failed")
    kind = _fitted(box.kind, 11, room / 2)
    took = duration(state.seconds) if state else ""
    detail = _UNFINISHED.get(state.status, state.text) if state else box.detail
    ink = "danger" if failed else "text" if state and state.status == "done" else "muted"
    top = 35 if box.ports else 28
    title = _fitted("⚠ " * faulty + title_of(box.name), 14.5, room - _width(kind, 11) - 6)
    words = [
        Words(title, PADDING, top, 13, "danger" if faulty else "text", bold=True),
        Words(kind, right, top, 11, "accent", "end"),
        Words(_fitted(detail, 11, room - _width(took, 11) - 4), PADDING, top + 18, 11, ink),
        Words(took, right, top + 18, 11, "muted", "end"),
    ]
    for number, link in enumerate(box.ports):
        name = _fitted(_port_name(link), 10, box.width / len(box.ports) - 4)
        words.append(Words(name, box.port_x(number), 15, 10, "muted", "middle"))
    fill = "removed" if failed else "card" if box.kind else "tint"
    line = "danger" if faulty or failed else "accent" if state and box.kind else None
    return Look(fill, line, [each for each in words if each.text])


def _port_name(link: Link) -> str:
    return next((key for key in reversed(link.field) if isinstance(key, str)), "")


def _width(text: str, size: float) -> float:
    """A guess, since the font is not known."""
    wide = sum(unicodedata.east_asian_width(each) in "WF" or each in "mwMW@%" for each in text)
    return size * (0.56 * len(text) + 0.44 * wide)


def _fitted(text: str, size: float, room: float) -> str:
    """On one line, and with nothing that XML cannot hold."""
    whole = text = "".join(each for each in " ".join(text[:200].split()) if each.isprintable())
    text = text[: max(int(room / size / 0.56), 0)]
    while text and _width(text + "…" * (text != whole), size) > room:
        text = text[:-1]
    return text + "…" * (text != whole)


def curves(points: list[Point]) -> Iterator[tuple[Point, Point, Point]]:
    """From each point to the next: two control points, and the end."""
    for (x, y), end in pairwise(points):
        bend = GAP_DOWN * (0.6 if end[1] > y else 2)
        yield (x, y + bend), (end[0], end[1] - bend), end


def arrow(points: list[Point]) -> list[Point]:
    x, y = points[-1]
    return [(x - 3.5, y - 6), (x + 3.5, y - 6), (x, y)]


def to_svg(graph: Graph, title: str, faulty: Collection[str], states: States) -> str:
    size = f'width="{graph.width:g}" height="{graph.height:g}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {graph.width:g} {graph.height:g}" '
        f'font-family="{_FONTS}" role="img">',
        f"<title>{escape(_fitted(title, 1, 200))}</title>",
        f'<rect {size} fill="{INKS["base"]}"/>',
    ]
    for link, points in graph.routes.items():
        path = f"M{_points(points[:1])}" + "".join(f" C{_points(each)}" for each in curves(points))
        dashes = ' stroke-dasharray="4 4"' * link.is_after
        parts.append(f'<path d="{path}" fill="none" stroke="{INKS["muted"]}"{dashes}/>')
        parts.append(f'<polygon points="{_points(arrow(points))}" fill="{INKS["muted"]}"/>')
    for name, box in graph.boxes.items():
        look = look_of(box, name in faulty, states.get(name))
        parts += [
            f'<g transform="translate({box.x:g} {box.y:g})">',
            f'<rect width="{box.width:g}" height="{HEIGHT}" rx="{RADIUS}" fill="{INKS[look.fill]}" '
            f'stroke="{INKS[look.line or "muted"]}" stroke-opacity="{1 if look.line else 0.45}"/>',
            *(
                f'<text x="{w.x:g}" y="{w.y:g}" font-size="{w.size}" font-weight="{700 if w.bold else 400}" '
                f'fill="{INKS[w.ink]}" text-anchor="{w.anchor}">{escape(w.text)}</text>'
                for w in look.words
            ),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def _points(points: Collection[Point]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points)


def export(graph: Graph, title: str, faulty: Collection[str], states: States, file: Path) -> None:
    """As SVG or PNG, by the file's suffix."""
    if file.suffix.lower() not in (".svg", ".png"):
        raise BadInput(f"Cannot tell the format of {file.name}. End its name with .svg or .png.")
    svg = to_svg(graph, title, faulty, states)
    data = svg.encode()
    if file.suffix.lower() == ".png":
        import vl_convert

        scale = min(2, (MOST_PIXELS / (graph.width * graph.height)) ** 0.5)
        if scale < 0.5:
            raise BadInput("The graph is too large for a PNG that could be read. Export it as SVG.")
        data = vl_convert.svg_to_png(svg, scale=scale)
    write_whole(file, data)
