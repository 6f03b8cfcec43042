"""The rendered note as a Qt document. It comes in chunks, and only those that changed are replaced."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import qtawesome
from PySide6.QtCore import QObject, QRect, Qt, QUrl
from PySide6.QtGui import QImage, QPainter, QTextBlockFormat, QTextCursor, QTextDocument

from notewright.desktop.reading.sheet import INDENT, hue_of, sheet
from notewright.desktop.theme import colors

# A chunk ends after this many blocks or characters, which Qt takes in a few milliseconds.
_BLOCKS = 25
_CHARACTERS = 12_000
# Qt merges the first paragraph of what is inserted with the one at the cursor. This one takes that part.
_SEAM = '<p style="-qt-paragraph-type: empty"></p>'
_HEADING = re.compile(r"<(h[1-6])>(.*?)</\1>", re.DOTALL)
_CELL_ANCHOR = re.compile(r'<t[hd] class="grid"[^>]*>(?:<[^/>][^>]*>)*?<a name="[^"]*"></a>')
UNSEEN = "\u2060"


@dataclass(frozen=True)
class Chunk:
    line: int
    html: str


def chunks_of(blocks: Iterable[tuple[int, str]]) -> list[Chunk]:
    chunks: list[Chunk] = []
    count = 0
    for line, html in blocks:
        # Qt sizes a heading by its own scale, unless the size is on something inside it.
        html = _HEADING.sub(r'<\1><span class="\1">\2</span></\1>', html)
        # It leaves the letter that bears an anchor out of a column's least width.
        html = _CELL_ANCHOR.sub(rf"\g<0>{UNSEEN}", html)
        if chunks and count < _BLOCKS and len(chunks[-1].html) < _CHARACTERS:
            chunks[-1], count = Chunk(chunks[-1].line, chunks[-1].html + html), count + 1
        elif html:
            chunks.append(Chunk(line, html))
            count = 1
    return chunks


class ReadingText(QTextDocument):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setUndoRedoEnabled(False)
        self.setIndentWidth(INDENT)
        self.images: dict[str, QImage] = {}
        self.chunks: list[Chunk] = []
        # Where each chunk starts, and where the last ends.
        self._starts = [0]
        self._size = self._ratio = 1.0

    def restyle(self, size: float, ratio: float) -> None:
        """It empties the document, since Qt reads the sheet as text is put in."""
        self._size, self._ratio = size, ratio
        margin = self.documentMargin()
        self.clear()
        self.setDocumentMargin(margin)
        self.setDefaultStyleSheet(sheet(colors(), size))
        self.chunks, self._starts = [], [0]

    def put(self, number: int, chunk: Chunk) -> None:
        """Make it the chunk of that number, which may be one past the last."""
        if number == len(self.chunks):
            self.chunks.append(Chunk(chunk.line, ""))
            self._starts.append(self._starts[-1])
        old, self.chunks[number] = self.chunks[number], chunk
        if old.html != chunk.html:
            self._replace(number, number + 1, f"{_SEAM}{chunk.html}{_SEAM}")

    def cut(self, count: int) -> None:
        """Keep only so many chunks."""
        if count < len(self.chunks):
            self._replace(count, len(self.chunks), "")
            del self.chunks[count:], self._starts[count + 1 :]

    def position_of(self, name: str) -> int | None:
        """Where an anchor is."""
        holding = (n for n, chunk in enumerate(self.chunks) if f'="{name}"' in chunk.html)
        return next((at for number in holding for each, at in self._anchors(number) if each == name), None)

    def position_of_line(self, line: int) -> int:
        """The start of the last block that begins at or before this line of the note."""
        number = bisect_right(self.chunks, line, key=lambda chunk: chunk.line) - 1
        if number < 0:
            return 0
        before = [(each, at) for each, at in self._lines(number) if each <= line]
        return max(before)[1] if before else self._starts[number]

    def line_at(self, position: int) -> int:
        if not self.chunks:
            return 1
        number = min(bisect_right(self._starts, position), len(self.chunks)) - 1
        return max(
            (line for line, at in self._lines(number) if at <= position), default=self.chunks[number].line
        )

    def loadResource(self, kind: int, url: QUrl | str) -> QImage:
        """Only what the renderer made. Given nothing, Qt would look on the disk."""
        name = QUrl(url).toString()
        if name in self.images:
            return self.images[name]
        side = round(self._size * 1.2 * self._ratio)
        image = QImage(round(round(self._size * 1.6) * self._ratio), side, QImage.Format.Format_ARGB32)
        image.fill(Qt.GlobalColor.transparent)
        if name.startswith("icon:"):
            picture, _, hue = name.removeprefix("icon:").partition("/")
            with QPainter(image) as painter:
                drawn = qtawesome.icon(f"mdi6.{picture}", color=hue_of(hue, colors()))
                drawn.paint(painter, QRect(0, 0, side, side))
        image.setDevicePixelRatio(self._ratio)
        return image

    def _replace(self, first: int, last: int, html: str) -> None:
        length = self.characterCount()
        cursor = QTextCursor(self)
        cursor.setPosition(self._starts[first])
        cursor.setPosition(self._starts[last], QTextCursor.MoveMode.KeepAnchor)
        cursor.beginEditBlock()
        cursor.removeSelectedText()
        if html:
            cursor.insertHtml(html)
        # An empty paragraph stands between two chunks. It takes no room.
        seam = QTextBlockFormat()
        seam.setLineHeight(0, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        for position in (cursor.position(), self._starts[first]):
            cursor.setPosition(position)
            cursor.setBlockFormat(seam)
        cursor.endEditBlock()
        grown = self.characterCount() - length
        self._starts[last:] = [start + grown for start in self._starts[last:]]

    def _lines(self, number: int) -> Iterator[tuple[int, int]]:
        return ((int(name[5:]), at) for name, at in self._anchors(number) if name.startswith("line-"))

    def _anchors(self, number: int) -> Iterator[tuple[str, int]]:
        block = self.findBlock(self._starts[number])
        while block.isValid() and block.position() < self._starts[number + 1]:
            fragments = block.begin()
            while not fragments.atEnd():
                fragment = fragments.fragment()
                for name in fragment.charFormat().anchorNames():
                    yield name, fragment.position()
                fragments += 1
            block = block.next()
