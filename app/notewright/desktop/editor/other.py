"""A tab that is not a note's text."""

from pathlib import PurePosixPath

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget


class OtherPage(QWidget):
    message = Signal(str)

    def __init__(self, path: str, line: int | None, picture: str) -> None:
        """It shows a file, or with a `line` what a note has there."""
        super().__init__()
        self.path, self.line, self.picture = path, line, picture

    @property
    def title(self) -> str:
        return PurePosixPath(self.path).stem

    def move_to(self, path: str) -> None:
        self.path = path

    def show_view(self, name: str) -> None:
        """Turn to what follows the "#" of a link."""

    def release(self) -> None:
        """Its tab is closing."""
