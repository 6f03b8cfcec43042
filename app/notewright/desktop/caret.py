"""The text cursor stops blinking while it is left alone. Its repaints are most of an idle window's work."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

REST_MS = 5000
_STEADY, _THE_SYSTEM_S = 0, -1


class Caret(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer = QTimer(self, singleShot=True, interval=REST_MS)
        self._timer.timeout.connect(self._rest)
        # Any field that gains the keyboard, or whose cursor moves, says so here.
        QApplication.inputMethod().cursorRectangleChanged.connect(self._wake)
        self._wake()

    def _wake(self) -> None:
        if not self._timer.isActive():
            QApplication.setCursorFlashTime(_THE_SYSTEM_S)
        self._timer.start()

    def _rest(self) -> None:
        QApplication.setCursorFlashTime(_STEADY)
