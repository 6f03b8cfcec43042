"""One tab: a note's text or its reading view, with a banner above it when something needs a decision."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QVBoxLayout, QWidget

from notewright.desktop.editor.banner import Banner, Choice
from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.editor.results import Results
from notewright.desktop.editor.running import BlockRunner
from notewright.desktop.editor.view import NoteView
from notewright.desktop.theme import icon
from notewright.desktop.widgets import icon_button
from notewright.vault.vault import Note
from notewright.workspace import Workspace

if TYPE_CHECKING:
    from notewright.desktop.reading.view import ReadingView


class NotePage(QWidget):
    close_asked = Signal()
    reading_changed = Signal()
    # A note, and the line that it shows a table on.
    table_opened = Signal(str, int)

    def __init__(self, workspace: Workspace, note: Note) -> None:
        super().__init__()
        self._workspace = workspace
        # Made when first shown.
        self.reading: ReadingView | None = None
        self._read_from = 1
        self.path = note.path
        self.title = PurePosixPath(note.path).stem
        self.view = NoteView(self)
        self.view.setAccessibleName(f"Note: {self.title}")
        self.buffer = NoteBuffer(workspace.vault, note, self.view)
        self.view.go_to(1)
        self.blocks = BlockRunner(workspace, self.buffer, self.view)
        self.results = Results(workspace, self.buffer, self.view)
        self.results.made.connect(self._hear)
        self.banner = Banner()
        self._strip = QWidget()
        strip = QVBoxLayout(self._strip)
        strip.setContentsMargins(16, 12, 16, 4)
        strip.addWidget(self.banner)
        column = self._column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._strip)
        column.addWidget(self.view, 1)
        self.setFocusProxy(self.view)
        self.view.run_asked.connect(self.blocks.run_at_cursor)
        self.view.escaped.connect(self._focus_offer)
        self.buffer.changed.connect(self._show_trouble)
        self._switch = icon_button("book-open-outline", "", lambda: self.set_reading(not self.is_reading))
        self._switch.setParent(self)
        self._switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._label_switch()
        self._show_trouble()

    @property
    def is_reading(self) -> bool:
        return self.view.isHidden()

    def set_reading(self, wanted: bool) -> None:
        """Show the reading view or the editor, at the place that the other had."""
        if wanted == self.is_reading:
            return
        reading = self.reading = self.reading or self._make_reading()
        shown, hidden = (reading, self.view) if wanted else (self.view, reading)
        line = self.view.firstVisibleBlock().blockNumber() + 1 if wanted else reading.line_to_edit()
        focused = hidden.hasFocus() or self._switch.underMouse()
        reading.setAccessibleName(f"Reading: {self.title}")
        shown.setGeometry(hidden.geometry())
        shown.show()
        self.setFocusProxy(shown)
        if focused:
            shown.setFocus()
        hidden.hide()
        if wanted:
            self._read_from = line
            reading.show_line(line)
        elif line != self._read_from:
            self.view.go_to(line)
            self.view.verticalScrollBar().setValue(
                self.view.note.findBlockByNumber(line - 1).firstLineNumber()
            )
        self._label_switch()
        self.reading_changed.emit()

    def add_bar(self, bar: QWidget) -> None:
        """Below the text."""
        self._column.addWidget(bar)

    def point_out(self, line: int) -> None:
        """Go to a line, in whichever view is shown."""
        self.view.point_out(line)
        if self.reading and self.is_reading:
            self._read_from = line
            self.reading.show_line(line)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._switch.adjustSize()
        self._switch.move(self.width() - self._switch.width() - 12, 4)

    def _make_reading(self) -> "ReadingView":
        from notewright.desktop.reading.view import ReadingView

        reading = ReadingView(self._workspace, self.buffer, self)
        self._column.insertWidget(2, reading, 1)
        self._hear(reading)
        self.view.note.contentsChanged.connect(reading.refresh)
        # So that a tick can be taken back without leaving the view.
        keys = QKeySequence.StandardKey
        for key, act in ((keys.Undo, self.view.undo), (keys.Redo, self.view.redo)):
            QShortcut(key, reading, act).setContext(Qt.ShortcutContext.WidgetShortcut)
        return reading

    def _hear(self, reading: "ReadingView") -> None:
        reading.link_opened.connect(self.view.link_opened)
        reading.tag_opened.connect(self.view.tag_opened)
        reading.table_opened.connect(self.table_opened)
        reading.message.connect(self.buffer.message)

    def _label_switch(self) -> None:
        name = "Edit (Ctrl+E)" if self.is_reading else "Reading view (Ctrl+E)"
        self._switch.setIcon(icon("pencil-outline" if self.is_reading else "book-open-outline"))
        self._switch.setAccessibleName(name)
        self._switch.setToolTip(name)
        self._switch.raise_()

    def _show_trouble(self) -> None:
        buffer = self.buffer
        copy = self._choice("Save mine as a copy", buffer.save_copy)
        match buffer.trouble:
            case "read_only":
                self.banner.say(buffer.reason)
            case "conflict":
                self.banner.say(
                    "Another program changed the lines that you were editing, so saving is paused. "
                    "Whichever version you choose, Undo brings back the other.",
                    [
                        copy,
                        self._choice("Keep mine", buffer.keep_mine),
                        self._choice("Take theirs", buffer.take_theirs),
                    ],
                )
            case "deleted":
                self.banner.say(
                    "This note was deleted or moved. Its text stays here until you close the tab.",
                    [self._choice("Save it again", buffer.restore), ("Close", self.close_asked.emit)],
                )
            case "failed":
                self.banner.say(
                    f"Your changes are not saved, but they are still here. {buffer.reason}",
                    [self._choice("Try again", buffer.save), copy],
                )
        self._strip.setVisible(bool(buffer.trouble))
        self._switch.setVisible(not buffer.trouble)

    def _choice(self, name: str, action: Callable[[], object]) -> Choice:
        return name, partial(self._choose, action)

    def _choose(self, action: Callable[[], object]) -> None:
        self.setFocus()
        self.buffer.when_idle(action)

    def _focus_offer(self) -> None:
        if self.buffer.trouble and self.banner.choices.buttons:
            self.banner.choices.buttons[0].setFocus()
        else:
            self.blocks.focus_card()
