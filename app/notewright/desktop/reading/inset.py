"""The reading view of one block, for the editor to show below it."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.reading.view import ReadingView
from notewright.workspace import Workspace

_TALLEST = 380


class Inset(ReadingView):
    grew = Signal()

    def __init__(self, workspace: Workspace, buffer: NoteBuffer, parent: QWidget) -> None:
        super().__init__(workspace, buffer, parent)
        self._markdown = ""
        self.setAccessibleName("What the block finds")
        self.setPlaceholderText("")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setFixedHeight(30)
        self.text.documentLayout().documentSizeChanged.connect(self._fit)

    @property
    def column(self) -> int:
        return max(
            self.width() - self.verticalScrollBar().sizeHint().width() - 2 * int(self.text.documentMargin()),
            1,
        )

    def follow(self, line: int, markdown: str) -> None:
        """`line` counts from 0. A table is found by it, so the text is put as far down."""
        self._markdown = "\n" * line + markdown
        self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """No key may travel on to the editor, which would type it."""
        super().keyPressEvent(event)
        event.accept()

    def _source(self) -> str:
        return self._markdown

    def _fit(self) -> None:
        frame = self.text.rootFrame()
        look = frame.frameFormat()
        if look.topMargin() > 4:
            look.setTopMargin(4)
            look.setBottomMargin(4)
            frame.setFrameFormat(look)
        size = self.text.size()
        bar = self.horizontalScrollBar().sizeHint().height() * (size.width() > self.viewport().width() + 1)
        if (height := min(math.ceil(size.height()) + bar + 2, _TALLEST)) != self.height():
            self.setFixedHeight(height)
            self.grew.emit()
