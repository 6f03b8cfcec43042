"""A message with buttons: the strip above a note, and the foot of a block's card."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from notewright.desktop.widgets import button, discard, label

Choice = tuple[str, Callable[[], object]]


class Choices(QWidget):
    """A row of buttons. The first is the suggested one."""

    def __init__(self) -> None:
        super().__init__()
        self.buttons: list[QPushButton] = []
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(8)
        self._row.addStretch()

    def offer(self, choices: Sequence[Choice]) -> None:
        for old in self.buttons:
            discard(old)
        self.buttons = []
        for name, action in choices:
            new = button(name, action, "" if self.buttons else "primary")
            new.setAccessibleName(name)
            # Enter presses it, as well as Space.
            new.setAutoDefault(True)
            self._row.insertWidget(len(self.buttons), new)
            new.show()
            self.buttons.append(new)
        self.setVisible(bool(choices))


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("About this note")
        self.setProperty("role", "attention")
        self.label = label()
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.choices = Choices()
        column = QVBoxLayout(self)
        column.setContentsMargins(16, 12, 16, 12)
        column.setSpacing(10)
        column.addWidget(self.label)
        column.addWidget(self.choices)

    def say(self, text: str, choices: Sequence[Choice] = ()) -> None:
        if text != self.label.text():
            self.label.setText(text)
            self.setAccessibleDescription(text)
            self.choices.offer(choices)
