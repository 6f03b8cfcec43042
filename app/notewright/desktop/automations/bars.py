"""The strip that shows while everything is paused, and the status bar's way to the inbox."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QPushButton

from notewright.desktop.automations.state import AutomationState, Snapshot
from notewright.desktop.theme import icon
from notewright.desktop.widgets import button, label, row, set_role


class PauseStrip(QFrame):
    def __init__(self, state: AutomationState) -> None:
        super().__init__()
        self._state = state
        self.setProperty("role", "strip")
        self.resume = button("Resume all", partial(state.set_paused, False), "primary")
        words = label("All agents and automations are paused.", "heading")
        words.setWordWrap(False)
        layout = row(words, None, self.resume)
        layout.setContentsMargins(18, 6, 12, 6)
        self.setLayout(layout)
        state.changed.connect(self._show)
        if not state.now.paused:
            self.hide()

    def _show(self) -> None:
        self.setVisible(self._state.now.paused)


class InboxButton(QPushButton):
    def __init__(self, state: AutomationState, open_inbox: Callable[[], object]) -> None:
        super().__init__()
        self._state = state
        self.setToolTip("Inbox (Ctrl+Shift+I)")
        self.clicked.connect(lambda: open_inbox())
        state.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        words = counts(self._state.now)
        if self.text() != f" {words or 'Inbox'}":
            self.setText(f" {words or 'Inbox'}")
            self.setAccessibleName(f"Inbox: {words or 'nothing new'}")
            self.setIcon(icon("inbox-arrow-down", "accent") if words else icon("inbox-outline"))
            set_role(self, "news" if words else "quiet")


def counts(now: Snapshot) -> str:
    parts = ((now.waiting, "to approve"), (now.unread, "unread"))
    return " · ".join(f"{count:,} {what}" for count, what in parts if count)
