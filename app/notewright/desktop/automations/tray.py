"""The icon in the system's tray, which also shows notifications."""

import sys
from collections.abc import Callable, Mapping

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMenu, QSystemTrayIcon, QWidget

from notewright.desktop.automations.bars import counts
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.theme import icon

LOOK_MS = 5000


def is_available() -> bool:
    return QSystemTrayIcon.isSystemTrayAvailable()


class Tray(QObject):
    window_asked = Signal()
    inbox_asked = Signal()

    def __init__(
        self, state: AutomationState, window: QWidget, entries: Mapping[str, Callable[[], object]]
    ) -> None:
        """`entries` go in its menu, above the pause switch."""
        super().__init__(window)
        self._state = state
        self._window = window
        self._shown: object = None
        self.menu = QMenu(window)
        for name, action in entries.items():
            self.menu.addAction(name).triggered.connect(lambda _checked=False, act=action: act())
        self.icon = QSystemTrayIcon(self)
        self.icon.setContextMenu(self.menu)
        self.icon.activated.connect(self._activated)
        self.icon.messageClicked.connect(self.inbox_asked)
        self._timer = QTimer(self, interval=LOOK_MS)
        self._timer.timeout.connect(self._look)
        state.news.connect(self._notify)
        state.changed.connect(self._show)
        self._show()

    def hold(self) -> bool:
        """Whether the window may hide. If the tray then goes, the window is asked back."""
        self._show()
        if is_available():
            self._timer.start()
        return is_available()

    def close(self) -> None:
        self._timer.stop()
        self.icon.hide()

    def _look(self) -> None:
        if self._window.isVisible():
            self._timer.stop()
        elif not is_available():
            self.window_asked.emit()

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self.window_asked.emit()

    def _show(self) -> None:
        now = self._state.now
        words = " · ".join(filter(None, ["Notewright", "Paused" * now.paused, counts(now)]))
        if words != self._shown:
            self._shown = words
            picture = "pause-circle" if now.paused else "bell-badge" if counts(now) else "notebook-edit"
            self.icon.setIcon(icon(picture, "accent"))
            self.icon.setToolTip(words)
        if not self.icon.isVisible() and is_available():
            self.icon.show()

    def _notify(self, title: str, text: str) -> None:
        if not (self.icon.isVisible() and is_available() and QSystemTrayIcon.supportsMessages()):
            self._state.notify(title, text)
            return
        if sys.platform not in ("win32", "darwin"):
            # Some desktops read markup here and some do not, so an escape could show.
            text = text.replace("<", "＜")
        self.icon.showMessage(title, text)
