"""Where a message is written: the text, what goes with it, the agent, and Send or Stop."""

import math

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QComboBox, QFrame, QTextEdit

from notewright.desktop.console.context import ContextChips
from notewright.desktop.console.mentions import Mentions
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Choice, column, icon_button, row, set_role


class Composer(QFrame):
    submitted = Signal()
    stopped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.input = QTextEdit()
        self.input.setAcceptRichText(False)
        self.input.setTabChangesFocus(True)
        self.input.setProperty("role", "bare")
        self.input.setAccessibleName("Message")
        self.input.setAccessibleDescription("Enter sends. Shift+Enter starts a new line. @ names a note.")
        self.input.setPlaceholderText("Ask about your notes. Type @ to name one")
        self.mentions = Mentions(self.input)
        self.chips = ContextChips()
        self.input.installEventFilter(self)
        self.input.textChanged.connect(self._fit)
        self.input.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.agent = Choice("Agent", "quiet")
        self.agent.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.agent.addItem(icon("robot-outline"), "assistant", "assistant")
        self.send = icon_button("arrow-up", "Send (Enter)", self.submitted.emit)
        self.stop = icon_button("stop", "Stop (Esc)", self.stopped.emit)
        for control, picture in ((self.send, "arrow-up"), (self.stop, "stop")):
            control.setIcon(icon(picture, "on_accent"))
            control.setProperty("role", "primary")
        controls = row(self.agent, None, self.send, self.stop)
        self.setLayout(column(self.mentions, self.chips, self.input, controls, spacing=2, margin=8))
        self.setFocusProxy(self.input)
        self.show_busy(False)
        self._fit()

    def text(self) -> str:
        return self.input.toPlainText().strip()

    def put(self, text: str) -> None:
        """Put text in the box, ahead of anything typed since."""
        self.input.setPlainText("\n".join(filter(None, (text, self.input.toPlainText()))))
        self.input.moveCursor(QTextCursor.MoveOperation.End)
        self.mentions.dismiss()

    def show_busy(self, busy: bool) -> None:
        if (self.send if busy else self.stop).hasFocus():
            self.input.setFocus()
        self.send.setVisible(not busy)
        self.stop.setVisible(busy)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            set_role(self, "attention" if event.type() == QEvent.Type.FocusIn else "card")
        elif isinstance(event, QKeyEvent) and self._completes(event):
            return True
        elif isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if event.type() == QEvent.Type.ShortcutOverride:
                # Here Ctrl+Enter sends too. It must not run a block in the note.
                event.accept()
                return True
            if event.type() == QEvent.Type.KeyPress:
                if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                    self.input.insertPlainText("\n")
                else:
                    self.submitted.emit()
                return True
        return False

    def _completes(self, event: QKeyEvent) -> bool:
        plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        return event.type() == QEvent.Type.KeyPress and plain and self.mentions.take_key(event.key())

    def _fit(self) -> None:
        line = self.input.fontMetrics().lineSpacing()
        self.input.setFixedHeight(
            min(max(math.ceil(self.input.document().size().height()), 2 * line), 9 * line)
        )
        self.send.setEnabled(bool(self.text()))
