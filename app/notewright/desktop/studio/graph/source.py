"""A scene's JSON. Every change to the scene is made to this text, so its undo is the page's."""

import re

from PySide6.QtCore import QEvent
from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from notewright.desktop.editor.offsets import to_qt
from notewright.desktop.studio.graph.items import ink
from notewright.desktop.theme import mono_font
from notewright.scenes.scene import edge
from notewright.studio.graph.opening import editable
from notewright.studio.graph.reading import Fault

_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"(\s*:)?')
LONGEST_COLOURED = 5000


def _shared(one: str, other: str) -> int:
    """The length of the start that they have in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


class _Colours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for found in _STRING.finditer(text[:LONGEST_COLOURED]):
            if found[2] or edge(found[1]):
                start = to_qt(text, found.start())
                self.setFormat(
                    start, to_qt(text, found.end()) - start, ink("muted" if found[2] else "accent")
                )


class Source(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setAccessibleName("The scene as JSON")
        self.setProperty("role", "field")
        self.setFont(mono_font())
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setCornerWidget(QWidget())
        self._colours = _Colours(self.document())

    def text(self) -> str:
        # `toPlainText` would turn a no-break space into a plain one.
        return self.document().toRawText().replace("\u2029", "\n")

    def change_to(self, text: str, *, join: bool = False) -> None:
        """As one step of undo, or with `join` as a part of the last."""
        old, text = self.text(), editable(text)
        if old == text:
            return
        head = _shared(old, text)
        tail = _shared(old[head:][::-1], text[head:][::-1])
        cursor = self._cursor(old, head, len(old) - tail)
        cursor.joinPreviousEditBlock() if join else cursor.beginEditBlock()
        cursor.insertText(text[head : len(text) - tail])
        cursor.endEditBlock()

    def mark(self, faults: list[Fault]) -> None:
        look, text, marks = QTextCharFormat(), self.text(), []
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        look.setUnderlineColor(ink("danger"))
        look.setBackground(ink("danger", 0.15))
        for fault in faults:
            if fault.span[1]:
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor, mark.format = self._cursor(text, *fault.span), look
        self.setExtraSelections(marks)

    def go_to(self, index: int) -> None:
        self.setTextCursor(self._cursor(self.text(), index, index))
        self.verticalScrollBar().setValue(max(self.textCursor().blockNumber() - 1, 0))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and (colours := self.findChild(_Colours)):
            colours.rehighlight()

    def _cursor(self, text: str, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(to_qt(text, start))
        cursor.setPosition(to_qt(text, end), QTextCursor.MoveMode.KeepAnchor)
        return cursor
