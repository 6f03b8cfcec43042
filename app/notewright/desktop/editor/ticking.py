"""Ticking a task in the editor. As everywhere, it is dated, and comes back if it recurs."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextBlock

from notewright.desktop.editor.backdrop import checkbox_rect
from notewright.desktop.editor.hotspots import Spot
from notewright.desktop.editor.lines import Kind
from notewright.desktop.editor.view import NoteView
from notewright.errors import BadInput
from notewright.vault.tasks import parse_task, toggled
from notewright.vault.text import bare_lines, splice


class Ticking(QObject):
    message = Signal(str)

    def __init__(self, view: NoteView, clock: Callable[[], datetime]) -> None:
        super().__init__(view)
        self._view = view
        self._clock = clock
        view.hotspots.sources.append(self.spots)

    def spots(self) -> Iterator[Spot]:
        for row in self._view.preview.rows() if not self._view.isReadOnly() else ():
            if row.look.checkbox and not row.look.line.in_reply:
                verb = "Untick" if row.look.checkbox[1] in ("done", "cancelled") else "Tick"
                yield Spot(checkbox_rect(row), f"{verb} (Ctrl+Shift+Enter)", partial(self.toggle, row.block))

    def toggle(self, block: QTextBlock) -> None:
        """It is one undo step, and the cursor stays where it is."""
        view, number = self._view, block.blockNumber()
        text, line = view.note.text(), view.structure.line(number)
        lines = bare_lines(text)
        live = number < len(lines) and line.kind in (Kind.TEXT, Kind.HTML) and not line.in_reply
        task = parse_task(lines[number]) if live else None
        if task is None or view.isReadOnly():
            self.message.emit("This note is read-only." if task else "There is no task on this line.")
            return
        try:
            new = toggled(task.raw, self._clock().date())
        except BadInput as error:
            self.message.emit(str(error))
        else:
            view.splice(splice(text, number, number + 1, bare_lines(new)))
