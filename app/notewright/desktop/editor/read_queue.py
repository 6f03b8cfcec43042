"""Reads notes off the UI thread, one at a time, so that their tabs open in the order asked."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from notewright.desktop.worker import background
from notewright.vault.vault import Note, Vault

Then = Callable[[Note | Exception], None]


class ReadQueue(QObject):
    def __init__(self, vault: Vault, parent: QObject) -> None:
        super().__init__(parent)
        self._vault = vault
        self._waiting: deque[tuple[str, Then]] = deque()
        self._closed = False

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def read(self, path: str, then: Then) -> None:
        self._waiting.append((path, then))
        if len(self._waiting) == 1:
            self._read_next()

    def close(self) -> None:
        """Nothing more is handed on."""
        self._closed = True

    def _read_next(self) -> None:
        background(self, partial(self._vault.read_disk, self._waiting[0][0]), self._ended, self._ended)

    def _ended(self, outcome: Note | Exception) -> None:
        _, then = self._waiting.popleft()
        if self._waiting:
            self._read_next()
        if not self._closed:
            then(outcome)
