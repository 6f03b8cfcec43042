"""How large notes are shown, in the editor and the reading view alike."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

_LEAST, _MOST = 50, 300


class _Zoom(QObject):
    changed = Signal()
    percent = 100

    @property
    def points(self) -> float:
        """The size of a note's text."""
        return QApplication.font().pointSizeF() * 1.12 * self.percent / 100

    def set(self, percent: int) -> None:
        percent = min(max(percent, _LEAST), _MOST)
        if percent != self.percent:
            self.percent = percent
            self.changed.emit()


zoom = _Zoom()
