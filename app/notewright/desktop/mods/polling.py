"""Following folders that other programs may change."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from notewright.desktop.worker import Latest

T = TypeVar("T")
LOOK_MS = 1500


class Polled(Latest[T]):
    """A moment after each load has ended it calls `again`, if the page is still on show."""

    def __init__(
        self, page: QWidget, again: Callable[[], object], ended: Callable[[T | Exception], object]
    ) -> None:
        def rest(outcome: T | Exception) -> None:
            self._timer.start()
            ended(outcome)

        super().__init__(page, rest)
        self._timer = QTimer(page, singleShot=True, interval=LOOK_MS)
        self._timer.timeout.connect(lambda: again() if page.isVisible() else None)

    def run(self, work: Callable[[], T]) -> None:
        self._timer.stop()
        super().run(work)
