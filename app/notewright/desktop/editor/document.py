"""A Qt document that gives back a note's exact text.

Qt turns every line end into one separator, and splits or drops a few other characters. What it would
lose is kept in the format of the character concerned, so that Qt's own undo brings it back.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from PySide6.QtCore import QObject
from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat

from notewright.desktop.editor.offsets import to_qt
from notewright.vault.text import BOM, newline_of, split_lines, with_newline

# On a separator: its line end, where that is not the note's usual one.
_ENDING = QTextFormat.Property.UserProperty.value + 1
# On a stand-in: the code point that it stands for.
_ORIGINAL = _ENDING + 1
_STAND_IN = "\ufffd"
_FRAGILE = "\x00\u2028\u2029\ufdd0\ufdd1\ufeff\ufffe"
# For each usual line end, what Qt would not give back.
_SPECIAL = {
    newline: re.compile(f"({others}|[{_FRAGILE}])")
    for newline, others in {"\n": "\r\n?", "\r\n": "\r(?!\n)|(?<!\r)\n", "\r": "\r?\n"}.items()
}
_WORD = re.compile(r"\r\n|\w+|.", re.DOTALL)
# Comparing word by word is quadratic, so a larger change is replaced whole.
_MOST_WORDS = 2000


class NoteDocument(QTextDocument):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._bom = ""
        self._newline = "\n"
        # Whether a format has ever held something. Until then the text can be read in one call.
        self._irregular = False

    def load(self, text: str) -> None:
        """Start again from `text`, with nothing to undo."""
        self.setUndoRedoEnabled(False)
        body = self._take_bom(text)
        self._newline = newline_of(body)
        cursor = QTextCursor(self)
        cursor.select(QTextCursor.SelectionType.Document)
        self._irregular = False
        self._insert(cursor, body)
        self.setUndoRedoEnabled(True)
        self.setModified(False)

    def text(self) -> str:
        if not self._irregular:
            return self._bom + self.toRawText().replace("\u2029", self._newline)
        lines = self._lines()
        for number in range(1, len(lines)):
            # An empty LF line that came to follow a CR would be read back as a single CRLF.
            if lines[number] == "\n" and lines[number - 1].endswith("\r"):
                lines[number] = "\r"
        return self._bom + "".join(lines)

    def splice(self, text: str) -> None:
        """Become `text` in one undo step, touching only what differs."""
        edits = list(_edits(self._lines(), split_lines(self._take_bom(text))))
        if not edits:
            return
        cursor = QTextCursor(self)
        cursor.setPosition(edits[0][0])
        cursor.beginEditBlock()
        # Qt merges an insertion with adjacent typing, even across an edit block. These no-ops part them.
        cursor.setBlockFormat(cursor.blockFormat())
        for start, end, new in reversed(edits):
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            self._insert(cursor, new)
        cursor.setBlockFormat(cursor.blockFormat())
        cursor.endEditBlock()

    def insert(self, cursor: QTextCursor, text: str) -> None:
        """Type or paste `text`. New lines get the note's usual ending."""
        self._insert(cursor, with_newline(text, self._newline))

    def selected(self, cursor: QTextCursor) -> str:
        """The selection for the clipboard: exact, but with LF line ends."""
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        lines = []
        block = self.findBlock(start)
        while block.isValid() and block.position() <= end:
            units = _exact(block).encode("utf-16-le", "surrogatepass")
            part = units[max(start - block.position(), 0) * 2 : (end - block.position()) * 2]
            lines.append(part.decode("utf-16-le", "surrogatepass"))
            block = block.next()
        return "\n".join(lines)

    def _take_bom(self, text: str) -> str:
        self._bom = BOM if text.startswith(BOM) else ""
        return text.removeprefix(BOM)

    def _lines(self) -> list[str]:
        """Each block with its ending."""
        if not self._irregular:
            return split_lines(self.text().removeprefix(self._bom))
        lines = []
        block = self.begin()
        while block.isValid():
            line = _exact(block)
            block = block.next()
            if block.isValid():
                # A block's character format is that of the separator before it.
                line += block.charFormat().stringProperty(_ENDING) or self._newline
            if line:
                lines.append(line)
        return lines

    def _insert(self, cursor: QTextCursor, text: str) -> None:
        plain = QTextCharFormat()
        cursor.beginEditBlock()
        cursor.removeSelectedText()
        for number, piece in enumerate(_SPECIAL[self._newline].split(text)):
            if number % 2 == 0:
                if piece:
                    cursor.insertText(piece, plain)
                continue
            self._irregular = True
            marked = QTextCharFormat()
            if piece[0] in "\r\n":
                marked.setProperty(_ENDING, piece)
                cursor.insertText("\n", marked)
            else:
                marked.setProperty(_ORIGINAL, str(ord(piece)))
                cursor.insertText(_STAND_IN, marked)
        cursor.endEditBlock()


def _exact(block: QTextBlock) -> str:
    text = block.text()
    if _STAND_IN not in text:
        return text
    pieces = []
    fragments = block.begin()
    while not fragments.atEnd():
        fragment = fragments.fragment()
        original = fragment.charFormat().stringProperty(_ORIGINAL)
        pieces.append(fragment.text().replace(_STAND_IN, chr(int(original)) if original else _STAND_IN))
        fragments += 1
    return "".join(pieces)


def _edits(old: list[str], new: list[str]) -> Iterator[tuple[int, int, str]]:
    """What turns the old lines into the new: Qt's start and end positions, and the text to put there."""
    starts = [0, *accumulate(map(_width, old))]
    for first, last, lines in _differences(old, new):
        old_words = [word for line in old[first:last] for word in _WORD.findall(line)]
        new_words = _WORD.findall("".join(lines))
        if not old_words or max(len(old_words), len(new_words)) > _MOST_WORDS:
            yield starts[first], starts[last], "".join(lines)
            continue
        positions = list(accumulate(map(_width, old_words), initial=starts[first]))
        for start, end, words in _differences(old_words, new_words):
            yield positions[start], positions[end], "".join(words)


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, Sequence[str]]]:
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield head + start, head + end, new[first:last]


def _width(text: str) -> int:
    return to_qt(text) - text.endswith("\r\n")
