"""Keeps up with what each line is while a note is edited. Only the pieces that changed are parsed again."""

import re
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QTextCursor, QTextDocument

from notewright.desktop.editor.lines import Kind, Line, after, describe, front_lines, markers
from notewright.desktop.worker import background
from notewright.vault.markdown import front_length, percent_comments
from notewright.vault.pieces import pieces

# How many lines are parsed at once after a change, and in one piece. A worker does the rest in a pause.
_AT_ONCE, _LONGEST_PIECE = 200, 100
_PAUSE_MS = 200
_HASHES = re.compile(r"^#{1,6}(?:[ \t]+|$)|[ \t]+#+[ \t]*$")


class Structure(QObject):
    """Lines count from 0, as Qt's blocks do. The texts are for styling: saving never reads them."""

    # From the first line up to the second, `count` lines took their place.
    replaced = Signal(int, int, int)
    # The lines from the first up to the second were parsed again.
    parsed = Signal(int, int)
    changed = Signal()

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.texts = [""]
        self._document = document
        self._lines = [Line(starts_piece=True)]
        self._front = 0
        # The lines that wait for the parser. From the end on, what is known of any piece still holds.
        self._stale: tuple[int, int] | None = None
        self._edits = 0
        self._working = self._has_percent = False
        self._comments: set[int] = set()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._parse_rest)
        document.contentsChange.connect(self._edited)

    @property
    def settled(self) -> bool:
        return self._stale is None

    def line(self, number: int) -> Line:
        """Until the parser reaches a line, it is what it was before, or else plain text."""
        line = self._lines[number] if 0 <= number < len(self._lines) else Line()
        return Line(Kind.COMMENT) if number + 1 in self._comments and not line.is_code else line

    def headings(self) -> list[tuple[int, int, str]]:
        """Each heading's line (from 1), level and words."""
        found = []
        for number, line in enumerate(self._lines):
            if line.level and not line.above and number + 1 not in self._comments:
                text = self.texts[number]
                words = text[after(text, markers(text, line.quotes, line.items)) :]
                found.append((number + 1, line.level, _HASHES.sub("", words).strip()))
        return found

    def _edited(self, position: int, _removed: int, added: int) -> None:
        document = self._document
        top = document.findBlock(min(position, document.characterCount() - 1))
        bottom = document.findBlock(min(position + added, document.characterCount() - 1))
        cursor = QTextCursor(top)
        cursor.setPosition(bottom.position() + bottom.length() - 1, QTextCursor.MoveMode.KeepAnchor)
        text = cursor.selectedText()
        texts = text.split("\u2029")
        first, grown = top.blockNumber(), document.blockCount() - len(self.texts)
        end = first + len(texts) - grown
        start = next((n for n in range(first - 1, 0, -1) if self._lines[n].starts_piece), 0)
        guess = self._lines[first]._replace(starts_piece=False) if len(texts) < _LONGEST_PIECE else Line()
        self.texts[first:end] = texts
        self._lines[first:end] = [guess] * len(texts)
        self._has_percent = self._has_percent or "%%" in text
        self._edits += 1
        front = front_length(self.texts)
        if front != self._front:
            self._front, start = front, 0
        earlier, later = self._stale or (start, 0)
        self._stale = min(start, earlier), max(first + len(texts), later + grown if later >= end else 0)
        self.replaced.emit(first, end, len(texts))
        self._take(self._edits, _parse(self.texts, self._lines, front, self._stale, hurry=True))

    def _parse_rest(self) -> None:
        if self._stale is None:
            return
        if self._working:
            self._pause.start()
            return
        self._working = True
        work = partial(_parse, list(self.texts), list(self._lines), self._front, self._stale, hurry=False)
        background(self, work, partial(self._arrived, self._edits))

    def _arrived(self, edits: int, parsed: tuple[list[Line], bool]) -> None:
        self._working = False
        self._take(edits, parsed)

    def _take(self, edits: int, parsed: tuple[list[Line], bool]) -> None:
        if edits != self._edits or self._stale is None:
            return
        (lines, finished), (start, end) = parsed, self._stale
        reached = start + len(lines)
        self._lines[start:reached] = lines
        if finished:
            self._stale = None
        else:
            self._stale = reached, max(end, reached + 1)
            self._pause.start()
        if self._has_percent and (comments := percent_comments(self.texts, self._is_inert)) != self._comments:
            self._comments, start, reached = comments, 0, len(self.texts)
        self.parsed.emit(start, max(reached, end))
        self.changed.emit()

    def _is_inert(self, number: int) -> bool:
        line = self._lines[number - 1]
        return line.kind == Kind.FRONT or line.is_code or line.in_reply


def _parse(
    texts: list[str], old: list[Line], front: int, stale: tuple[int, int], *, hurry: bool
) -> tuple[list[Line], bool]:
    """The lines from the first stale one on, and whether the old ones hold for the rest."""
    start, end = stale
    lines = front_lines(front)[start:]
    reached = start + len(lines)
    for piece in pieces(texts, reached, _LONGEST_PIECE if hurry else None, lambda n: old[n].starts_piece):
        lines += describe(piece, texts)
        reached = piece.end
        if end <= reached < len(texts) and old[reached].starts_piece:
            return lines, True
        if hurry and len(lines) > _AT_ONCE:
            break
    return lines, reached == len(texts)
