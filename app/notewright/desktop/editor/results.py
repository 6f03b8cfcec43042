"""What a `tasks` block or a table finds, shown live below it in the editor."""

import re
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QTextCursor

from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.editor.lines import Kind
from notewright.desktop.editor.view import NoteView
from notewright.desktop.widgets import discard
from notewright.vault.markdown import without_code_spans
from notewright.workspace import Workspace

if TYPE_CHECKING:
    from notewright.desktop.reading.inset import Inset

_EMBED = re.compile(r"!\[\[[^\[\]|#]+\.base(?:[#|][^\[\]]*)?\]\]", re.IGNORECASE)
_PAUSE_MS, _LONGEST = 150, 300


class Results(QObject):
    """An inset is made when its block first comes on screen."""

    made = Signal(object)

    def __init__(self, workspace: Workspace, buffer: NoteBuffer, view: NoteView) -> None:
        super().__init__(view)
        self._workspace, self._buffer, self._view = workspace, buffer, view
        # Each with a cursor on its block's last line.
        self.insets: list[tuple[QTextCursor, Inset]] = []
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._look)
        view.updateRequest.connect(self._place)
        for signal in (view.structure.changed, view.verticalScrollBar().valueChanged, view.reshaped):
            signal.connect(lambda: self._pause.start())

    def source_at(self, number: int) -> tuple[int, str] | None:
        """The first line and the Markdown of what ends on this line, if that has results."""
        structure = self._view.structure
        line, texts = structure.line(number), structure.texts
        if line.in_reply or self._view.preview.highlighter.source_mode:
            return None
        if line.kind == Kind.TEXT and "![[" in texts[number]:
            found = _EMBED.search(without_code_spans(texts[number]))
            return (number, found[0]) if found else None
        box = line.boxes[-1] if line.kind == Kind.FENCE and line.boxes else None
        if not box or box.first or box.name not in ("tasks", "base"):
            return None
        for first in range(number - 1, max(number - _LONGEST, -1), -1):
            if structure.line(first).kind == Kind.FENCE:
                return first, "\n".join(
                    each.lstrip(" \t>") for each in [f"````{box.name}", *texts[first + 1 : number], "````"]
                )
        return None

    def _look(self) -> None:
        view, kept = self._view, {}
        for cursor, inset in self.insets:
            if cursor.blockNumber() not in kept and self.source_at(cursor.blockNumber()):
                kept[cursor.blockNumber()] = cursor, inset
            else:
                discard(inset)
        for block, _ in list(view.visible_blocks()) if view.isVisible() else ():
            if block.blockNumber() not in kept and self.source_at(block.blockNumber()):
                kept[block.blockNumber()] = QTextCursor(block), self._make()
        self.insets = list(kept.values())
        for cursor, inset in self.insets:
            inset.follow(*self.source_at(cursor.blockNumber()) or (0, ""))
        self._fit()

    def _make(self) -> "Inset":
        from notewright.desktop.reading.inset import Inset

        inset = Inset(self._workspace, self._buffer, self._view.viewport())
        inset.grew.connect(self._fit)
        self.made.emit(inset)
        return inset

    def _fit(self) -> None:
        self._view.spacing.reserve([(cursor, inset.height()) for cursor, inset in self.insets], "results")
        self._place()

    def _place(self) -> None:
        if self.insets:
            bottoms = {block.blockNumber(): int(rect.bottom()) for block, rect in self._view.visible_blocks()}
            for cursor, inset in self.insets:
                if (top := bottoms.get(cursor.blockNumber())) is not None:
                    inset.setGeometry(0, top + 2, self._view.viewport().width(), inset.height())
                inset.setVisible(top is not None)
