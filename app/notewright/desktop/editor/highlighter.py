"""Gives the lines near the screen their looks, so that a long note opens and edits as fast as a short one.

QSyntaxHighlighter would style every line, and could not see the lines below the one that it is at.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor, QTextDocument, QTextLayout

from notewright.desktop.editor import inline
from notewright.desktop.editor.colouring import Code, Colouring
from notewright.desktop.editor.inline import Span
from notewright.desktop.editor.lines import Kind, Line, after, markers
from notewright.desktop.editor.look import LONGEST, Look, Shown, look_of, words_start
from notewright.desktop.editor.offsets import to_qt
from notewright.desktop.editor.structure import Structure
from notewright.desktop.editor.styles import OURS, Styles

# Markup may run over a paragraph's lines, up to so many. Longer code is lexed in parts.
_MOST_JOINED, _MOST_LEXED = 30, 400
_PLAIN = Look()


class Highlighter(QObject):
    # Some line needs `dress` again.
    outdated = Signal()

    def __init__(self, document: QTextDocument, structure: Structure) -> None:
        super().__init__(document)
        self.styles = Styles(document.defaultFont())
        self.source_mode = False
        self._is_missing: Callable[[Span], bool] = lambda link: False
        self._document = document
        self._structure = structure
        self._colouring = Colouring(self)
        # The look that each line's formats were made from, and the lines whose look is known to hold.
        self._looks: list[Look] = [_PLAIN]
        self._fresh: set[int] = set()
        # The first and last line of the selection, and the cursor's place in its line; -1 with a selection.
        self._revealed = (0, 0, 0)
        structure.replaced.connect(self._replaced)
        structure.parsed.connect(self._outdate)
        self._colouring.changed.connect(self._outdate_all)

    def look(self, block: QTextBlock) -> Look:
        number = block.blockNumber()
        return self._looks[number] if 0 <= number < len(self._looks) else _PLAIN

    def restyle(self) -> None:
        self.styles = Styles(self._document.defaultFont())
        self.redo(range(len(self._looks)))

    def check_links(self, is_missing: Callable[[str], bool]) -> None:
        """`is_missing` takes a link's name. Its answers are kept, so call this when they may have changed."""
        self._is_missing = lru_cache(1024)(lambda link: bool(link.name) and is_missing(link.name))
        self._outdate_all()

    def redo(self, numbers: Iterable[int]) -> None:
        """Have these lines formatted and laid out again, even if their looks come out the same."""
        for number in numbers:
            self._looks[number] = _PLAIN
            self._fresh.discard(number)
        self.outdated.emit()

    def redo_images(self) -> None:
        self.redo([number for number, look in enumerate(self._looks) if look.images])

    def reveal(self, cursor: QTextCursor) -> None:
        ends = (self._document.findBlock(at).blockNumber() for at in (cursor.anchor(), cursor.position()))
        first, last = sorted(ends)
        revealed = first, last, -1 if cursor.hasSelection() else cursor.positionInBlock()
        if revealed != self._revealed:
            old_first, old_last, _ = self._revealed
            self._fresh = {n for n in self._fresh if not (first <= n <= last or old_first <= n <= old_last)}
            self._revealed = revealed

    def changes(self, numbers: Iterable[int]) -> list[tuple[QTextBlock, Look]]:
        """Those of these lines that should look different now."""
        changed = []
        memo: dict[tuple[int, int], Code] = {}
        for number in numbers:
            if number not in self._fresh and 0 <= number < len(self._looks):
                self._fresh.add(number)
                if (look := self._look_of(number, memo)) != self._looks[number]:
                    changed.append((self._document.findBlockByNumber(number), look))
        return changed

    def dress(self, block: QTextBlock, look: Look) -> None:
        """Never inside an edit: Qt would take the edit for announced along with the formats."""
        old, self._looks[block.blockNumber()] = self.look(block), look
        if old is not _PLAIN and _shape(old) == _shape(look):
            return
        layout = block.layout()
        # What an input method is composing sits in the layout, with formats of its own, and not in the text.
        ranges = (
            [each for each in layout.formats() if not each.format.hasProperty(OURS)]
            if layout.preeditAreaText()
            else []
        )
        for start, end, name in look.styles:
            first, last = (place_in(block, look, start), place_in(block, look, end, end=True))
            ranges.append(_range(first, last - first, self.styles.format(name, look.scale)))
        layout.setFormats(ranges)
        self._document.markContentsDirty(block.position(), block.length())

    def _replaced(self, first: int, end: int, count: int) -> None:
        self._colouring.forget_wanted()
        if count == end - first == 1:
            self._fresh.discard(first)
        else:
            # Which of the lines kept its old formats is Qt's affair.
            self._looks[first:end] = [_PLAIN] * count
            self._fresh.clear()
        self._fresh = {number for number in self._fresh if self._looks[number].line.kind != Kind.CODE}

    def _outdate(self, first: int, end: int) -> None:
        self._fresh = {number for number in self._fresh if not first <= number < end}
        self.outdated.emit()

    def _outdate_all(self) -> None:
        self._outdate(0, len(self._looks))

    def _look_of(self, number: int, memo: dict[tuple[int, int], Code]) -> Look:
        text, line = self._structure.texts[number], self._structure.line(number)
        first, last, place = self._revealed
        if self.source_mode:
            shown = Shown.SOURCE
        elif not first <= number <= last:
            shown = Shown.PREVIEW
        elif place < 0:
            shown = Shown.WORDS if first == last else Shown.ALL
        else:
            shown = Shown.WORDS if place >= words_start(text, line) else Shown.ALL
        box = line.boxes[-1] if line.is_code else None
        if len(text) > LONGEST or line.kind in (Kind.FENCE, Kind.FRONT, Kind.COMMENT):
            spans = []
        elif line.kind == Kind.HTML:
            spans = [Span(*tag.span(), "faint") for tag in inline.HTML.finditer(text)]
        elif box is None:
            spans = self._markup(number, line)
        elif box.kind == "code" and box.name:
            spans = self._colours(number, line, memo)
        else:
            spans = list(inline.spans(text)) if box.kind == "live" and box.name == "ask" else []
        look = look_of(text, line._replace(starts_piece=False), shown, spans)
        if missing := {link[:3] for link in look.links if self._is_missing(link)}:
            look.styles = [(*each[:2], "missing") if each in missing else each for each in look.styles]
        return look

    def _markup(self, number: int, line: Line) -> list[Span]:
        structure, first, end = self._structure, number, number + 1
        texts = structure.texts
        if line.above + line.below < _MOST_JOINED and not texts[number].lstrip(" \t>").startswith("|"):
            first, end = max(number - line.above, 0), min(end + line.below, len(texts))
        if sum(map(len, texts[first:end])) > LONGEST:
            first, end = number, number + 1
        words = []
        for each in range(first, end):
            start = words_start(texts[each], structure.line(each))
            words.append(" " * start + texts[each][start:])
        offset, length = sum(len(each) + 1 for each in words[: number - first]), len(texts[number])
        least = words_start(texts[number], line)
        return [
            span._replace(start=max(span.start - offset, least), end=min(span.end - offset, length))
            for span in inline.spans("\n".join(words))
            if max(span.start - offset, least) < min(span.end - offset, length)
        ]

    def _colours(self, number: int, line: Line, memo: dict[tuple[int, int], Code]) -> list[Span]:
        texts = self._structure.texts
        first = max(number - line.above % _MOST_LEXED, 0)
        end = min(number + line.below + 1, first + _MOST_LEXED, len(texts))
        if (first, end) not in memo:
            body = texts[first:end]
            if line.quotes:
                starts = (after(text, markers(text, line.quotes, 0)) for text in body)
                body = [" " * start + text[start:] for start, text in zip(starts, body, strict=True)]
            memo[first, end] = line.boxes[-1].name, tuple(body)
        return self._colouring.spans(memo[first, end], number - first, typing=number == self._revealed[0])


def place_in(block: QTextBlock, look: Look, index: int, *, end: bool = False) -> int:
    """Where `look.text[index]` is in the block's layout."""
    place, layout = to_qt(look.text, index), block.layout()
    at = layout.preeditAreaPosition()
    return place + to_qt(layout.preeditAreaText()) if 0 <= at < place + (not end) else place


def _shape(look: Look) -> tuple[object, ...]:
    """What the formats and the layout depend on. Typing at the end of a line mostly leaves it alone."""
    styles = [(to_qt(look.text, start), to_qt(look.text, end), name) for start, end, name in look.styles]
    room = look.inset, look.hang, look.outset, look.above, look.below
    return styles, look.scale, room, look.right_to_left, look.images


def _range(start: int, length: int, style: QTextCharFormat) -> QTextLayout.FormatRange:
    made = QTextLayout.FormatRange()
    made.start, made.length, made.format = start, length, style
    return made
