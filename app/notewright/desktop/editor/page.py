"""One tab: a note's text, with a banner above it when something needs a decision."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from notewright.desktop.editor.banner import Banner, Choice
from notewright.desktop.editor.buffer import NoteBuffer
from notewright.desktop.editor.running import BlockRunner
from notewright.desktop.editor.view import NoteView
from notewright.vault.vault import Note
from notewright.workspace import Workspace


class NotePage(QWidget):
    close_asked = Signal()

    def __init__(self, workspace: Workspace, note: Note) -> None:
        super().__init__()
        self.path = note.path
        self.title = PurePosixPath(note.path).stem
        self.view = NoteView(self)
        self.view.setAccessibleName(f"Note: {self.title}")
        self.buffer = NoteBuffer(workspace.vault, note, self.view)
        self.view.go_to(1)
        self.blocks = BlockRunner(workspace, self.buffer, self.view)
        self.banner = Banner()
        self._strip = QWidget()
        strip = QVBoxLayout(self._strip)
        strip.setContentsMargins(16, 12, 16, 4)
        strip.addWidget(self.banner)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._strip)
        column.addWidget(self.view, 1)
        self.setFocusProxy(self.view)
        self.view.run_asked.connect(self.blocks.run_at_cursor)
        self.view.escaped.connect(self._focus_offer)
        self.buffer.changed.connect(self._show_trouble)
        self._show_trouble()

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

    def _choice(self, name: str, action: Callable[[], object]) -> Choice:
        return name, partial(self._choose, action)

    def _choose(self, action: Callable[[], object]) -> None:
        self.view.setFocus()
        self.buffer.when_idle(action)

    def _focus_offer(self) -> None:
        if self.buffer.trouble and self.banner.choices.buttons:
            self.banner.choices.buttons[0].setFocus()
        else:
            self.blocks.focus_card()
