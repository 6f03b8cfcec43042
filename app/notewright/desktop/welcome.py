"""The first run: which notes to open, and which model will answer."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel

from notewright.desktop.console.offer import Offer
from notewright.desktop.theme import icon
from notewright.desktop.widgets import button, column, label, row, say

if TYPE_CHECKING:
    from notewright.desktop.window import MainWindow


class Welcome(QDialog):
    """It lies over the starter vault, so closing it is a choice too."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Welcome to Notewright")
        picture = QLabel()
        picture.setPixmap(icon("notebook-edit", "accent").pixmap(40, 40))
        about = label(
            "Your notes are Markdown files in a folder, such as an Obsidian vault. "
            "Agents read them, and change nothing without your yes."
        )
        self.model, self.why = label("Looking for a model…", "heading"), label(role="muted")
        starter = button("Try the starter vault", self.accept, "primary")
        starter.setDefault(True)
        buttons = row(None, button("Open my folder…", self._choose), starter)
        heading = row(picture, label("Welcome to Notewright", "title"), spacing=12)
        heading.setStretch(1, 1)
        offer = Offer(window.model, window.open_settings)
        parts = heading, about, column(self.model, self.why, spacing=4), offer, None, buttons
        self.setLayout(column(*parts, spacing=16, margin=28))
        self.setMinimumWidth(500)
        starter.setFocus()
        window.model.changed.connect(self._show)

    def _choose(self) -> None:
        self.accept()
        self._window.choose_vault()

    def _show(self) -> None:
        if status := self._window.model.status:
            where = "on this machine" if status.local else "on another machine"
            say(self.model, f"Answers come from {status.name}, {where}." if status.ready else "")
            say(self.why, f"{status.reason} You can choose another in the settings." if status.ready else "")
            self.resize(self.width(), max(self.heightForWidth(self.width()), self.height()))
