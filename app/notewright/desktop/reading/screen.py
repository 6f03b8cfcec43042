"""The renderer's output in the part of HTML that Qt draws. It runs on a worker, so it touches no widget."""

import hashlib
import math
import re
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote

from PySide6.QtCore import QBuffer, QByteArray, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QImageIOHandler, QImageReader, QPainter
from PySide6.QtSvg import QSvgRenderer

from notewright.errors import BadInput
from notewright.rendering.medium import Medium
from notewright.rendering.pictures import SVG, Picture

# Qt lays a table out several times for each table around it, so deeper boxes are only indented.
_DEEPEST_BOX = 5
# The most that a box or a list takes from the width.
_INSET = 40
_TALLEST = 8000
_BOXES = {
    " ": ("checkbox-blank-outline", "grey"),
    "x": ("checkbox-marked", "accent"),
    "/": ("checkbox-intermediate", "accent"),
    "-": ("minus-box-outline", "grey"),
}
_OPENING_TAGS = re.compile(r"(?:<(?!img|/)[^>]*>)*")


@dataclass
class Screen(Medium):
    width: int = 600
    x_height: float = 8
    # Callouts that the person has folded or unfolded.
    flipped: frozenset[str] = frozenset()
    # Images by their name in the HTML: this rendering's, and the last one's, which are used again.
    images: dict[str, QImage] = field(default_factory=dict)
    earlier: dict[str, QImage] = field(default_factory=dict)

    def box(self, kind: str, html: str, depth: int) -> str:
        if depth > _DEEPEST_BOX:
            return f'<div class="deep">{html}</div>'
        # A table cell is the only box that Qt pads.
        return (
            f'<table class="box {kind}" width="100%" cellspacing="0">'
            f'<tr><td class="box {kind}-cell">{html}</td></tr></table>'
        )

    def picture(self, picture: Picture, alt: str, depth: int) -> str:
        room = max(self.width - depth * _INSET, 80)
        facts = picture.width, picture.height, room, self.scale
        name = f"picture:{hashlib.sha256(picture.data + repr(facts).encode()).hexdigest()[:24]}"
        image = self.images.get(name) or self.earlier.get(name) or self._drawn(picture, room)
        self.images[name] = image
        size = image.deviceIndependentSize()
        style = "" if picture.drop is None else ' style="vertical-align: middle"'
        sides = f'width="{size.width():g}" height="{size.height():g}"'
        return f'<img src="{name}" alt="{escape(alt)}" {sides}{style}>'

    def action(self, verb: str, value: str, html: str, style: str = "") -> str:
        return f'<a class="{style}" href="{verb}:{quote(value, safe="", errors="replace")}">{html}</a>'

    def checkbox(self, status: str) -> str:
        return self.icon(*_BOXES.get(status.lower(), _BOXES[" "]))

    def icon(self, name: str, hue: str) -> str:
        # The picture holds the gap after it.
        size = f'width="{round(self.size * 1.6)}" height="{round(self.size * 1.2)}"'
        words = name.replace("-", " ")
        return f'<img src="icon:{name}/{hue}" alt="{words}" {size} style="vertical-align: middle">'

    def remote(self, url: str, html: str) -> str:
        return self.action("fetch", url, f"{self.icon('image-outline', 'accent')}Load {html}")

    def is_folded(self, key: str, at_first: bool) -> bool:
        return at_first != (key in self.flipped)

    def mark(self, name: str, html: str) -> str:
        # Qt gives a name to the next letter, or to an image that bears it.
        at = found.end() if (found := _OPENING_TAGS.match(html)) else 0
        if html.startswith("<img src", at):
            return f'{html[:at]}<img id="{name}"{html[at + 4 :]}'
        return f'{html[:at]}<a name="{name}"></a>{html[at:]}'

    def _drawn(self, picture: Picture, room: int) -> QImage:
        """At exactly the size that it is shown in, since Qt's text scales images coarsely."""
        image = self._vector(picture, room) if picture.mime == SVG else self._raster(picture, room)
        image.setDevicePixelRatio(self.scale)
        return image

    def _vector(self, picture: Picture, room: int) -> QImage:
        renderer = QSvgRenderer(QByteArray(picture.data))
        if not renderer.isValid() or renderer.defaultSize().isEmpty():
            raise BadInput("The SVG cannot be drawn.")
        size = _fitted(picture, QSizeF(renderer.defaultSize()), room)
        top, height = 0.0, size.height()
        if picture.drop is not None:
            # Qt can only centre an image on a line, so pad it until that puts its baseline on the text's.
            drop = picture.drop * size.height() / picture.height + self.x_height / 4
            half = math.ceil(max(drop, size.height() - drop))
            top, height = half + drop - size.height(), 2 * half
        whole = QSize(math.ceil(size.width()), math.ceil(height))
        image = QImage(whole * self.scale, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            painter.scale(self.scale, self.scale)
            renderer.render(painter, QRectF(0, top, size.width(), size.height()))
        return image

    def _raster(self, picture: Picture, room: int) -> QImage:
        source = QBuffer()
        source.setData(picture.data)
        reader = QImageReader(source)
        reader.setAutoTransform(True)
        turned = bool(reader.transformation() & QImageIOHandler.Transformation.TransformationRotate90)
        own = reader.size().transposed() if turned else reader.size()
        if not own.isEmpty():
            size = (_fitted(picture, QSizeF(own), room).toSize() * self.scale).expandedTo(QSize(1, 1))
            reader.setScaledSize(size.transposed() if turned else size)
        image = reader.read()
        if image.isNull():
            raise BadInput(f"The image cannot be read: {reader.errorString()}.")
        return image


def _fitted(picture: Picture, own: QSizeF, room: int) -> QSizeF:
    width = picture.width or own.width()
    height = picture.height or own.height() * width / own.width()
    return QSizeF(width, height) * min(1, room / width, _TALLEST / height)
