"""What differs between a page in a file and a page in the window. This one is for a file."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

from notewright.rendering.pictures import Picture


@dataclass
class Medium:
    # Colours and the size of text, for formulas and charts.
    ink: str = "#1f2128"
    muted: str = "#666a76"
    rule: str = "#dfe0e6"
    accent: str = "#5851d8"
    size: float = 16
    # Pixels of a chart to one CSS pixel. With 0, charts are SVG.
    scale: float = 0
    # Whether to wait for formulas and charts that have not been drawn before.
    patient: bool = True
    # The remote images that the person has asked for, by address.
    fetched: Mapping[str, bytes] = field(default_factory=dict)

    def box(self, kind: str, html: str, depth: int) -> str:
        """A shaded or ruled box. `depth` counts the boxes and lists around it."""
        return f'<div class="box {kind}">{html}</div>'

    def picture(self, picture: Picture, alt: str, depth: int) -> str:
        size = "".join(
            f' {side}="{value:g}"'
            for side, value in (("width", picture.width), ("height", picture.height))
            if value
        )
        style = "" if picture.drop is None else f' style="vertical-align: {-picture.drop:.2f}px"'
        data = base64.b64encode(picture.data).decode()
        return f'<img src="data:{picture.mime};base64,{data}" alt="{escape(alt)}"{size}{style}>'

    def action(self, verb: str, value: str, html: str, style: str = "") -> str:
        """Something to click in the window: `open` a note, find a `tag`, `tick` a task, `fold` a callout."""
        return f'<span class="{style}">{html}</span>' if style else html

    def checkbox(self, status: str) -> str:
        return f'<input type="checkbox" disabled{" checked" if status in "xX" else ""}> '

    def icon(self, name: str, hue: str) -> str:
        return ""

    def remote(self, url: str, html: str) -> str:
        """What stands for an image that has not been fetched."""
        return web_link(url, html)

    def is_folded(self, key: str, at_first: bool) -> bool:
        return False

    def mark(self, name: str, html: str) -> str:
        """Make the start of a line's content a place that `#name` leads to."""
        return f'<a id="{name}"></a>{html}'


def web_link(address: str, html: str) -> str:
    return f'<a href="{escape(address)}" rel="noreferrer">{html}</a>'
