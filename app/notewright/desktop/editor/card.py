"""The card below a running block: progress, the reply as it streams, and then whatever is left to decide."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QHBoxLayout, QTextEdit, QVBoxLayout, QWidget

from notewright.desktop.editor.banner import Choice, Choices
from notewright.desktop.widgets import Bar, icon_button, label, progress_text, say, set_role
from notewright.runs.events import Event, Notice, Progress, Text, ToolFinished, ToolStarted

_TALLEST_ANSWER = 220
_FLUSH_MS = 60


class Card(QFrame):
    closed = Signal()
    escaped = Signal()
    # Its height may have changed.
    grew = Signal()

    def __init__(self, agent: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName(f"Reply from {agent}")
        self.setProperty("role", "card")
        self.setCursor(Qt.CursorShape.ArrowCursor)
        # Otherwise a click on the card would move the text cursor behind it.
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.status = label("Starting…", "muted")
        self._notices = label(role="muted")
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.answer = QTextEdit(readOnly=True, undoRedoEnabled=False)
        self.answer.setAccessibleName("The reply so far")
        self.answer.setProperty("role", "bare")
        self.answer.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.answer.document().setDocumentMargin(0)
        self.choices = Choices()
        self.close_button = icon_button("close", "Stop", self.closed.emit)
        self._progress = Bar("Progress")
        self._pending = ""
        self._flusher = QTimer(self, singleShot=True, interval=_FLUSH_MS)
        self._flusher.timeout.connect(self._flush)

        name = label(agent, "heading")
        name.setWordWrap(False)
        name.setMinimumWidth(0)
        head = QHBoxLayout()
        head.setSpacing(10)
        head.addWidget(name)
        head.addWidget(self.status, 1)
        head.addWidget(self.close_button)
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 8, 10, 12)
        column.setSpacing(8)
        column.addLayout(head)
        for part in (self._progress, self._notices, self.answer, self.message, self.choices):
            column.addWidget(part)
            part.hide()

    def height_at(self, width: int) -> int:
        text = self.answer.document()
        self.answer.setFixedHeight(min(int(text.size().height()) + 2, _TALLEST_ANSWER))
        return self.heightForWidth(width)

    def streamed(self) -> str:
        return self.answer.toPlainText() + self._pending

    def follow(self, event: Event) -> None:
        match event:
            case Text(text):
                self._pending += text
                if not self._flusher.isActive():
                    self._flush()
                return
            case Progress():
                self.status.setText(progress_text(event))
                self._progress.show_progress(event if event.done < event.total else None)
            case ToolStarted(name):
                self._set_answer("")
                self._progress.hide()
                self.status.setText(f"Using {name}…")
            case ToolFinished(step):
                self.status.setText(f"Used {step['name']}")
            case Notice(text):
                say(self._notices, f"{self._notices.text()}\n{text}".strip())
        self.grew.emit()

    def conclude(self, status: str, message: str, choices: Sequence[Choice] = (), answer: str = "") -> None:
        self.status.setText(status)
        self._progress.hide()
        self._set_answer(answer)
        say(self.message, message)
        # It must not read as more of the answer.
        set_role(self.message, "muted" if answer else "")
        self.choices.offer(choices)
        self.close_button.setAccessibleName("Dismiss")
        self.close_button.setToolTip("Dismiss")
        self.setAccessibleDescription(message)
        self.grew.emit()

    def take_focus(self) -> None:
        [*self.choices.buttons, self.close_button][0].setFocus(Qt.FocusReason.TabFocusReason)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # No key may travel on to the editor, which would type it.
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()

    def focusNextPrevChild(self, forward: bool) -> bool:
        # The editor keeps Tab for itself, so the card moves between its own buttons.
        buttons: list[QWidget] = [*self.choices.buttons, self.close_button]
        here = next((n for n, button in enumerate(buttons) if button.hasFocus()), -1)
        buttons[(here + (1 if forward else -1)) % len(buttons)].setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def _set_answer(self, text: str) -> None:
        self._pending = ""
        self.answer.setPlainText(text)
        self.answer.setVisible(bool(text))

    def _flush(self) -> None:
        if not self._pending:
            return
        bar = self.answer.verticalScrollBar()
        following = bar.value() == bar.maximum()
        end = QTextCursor(self.answer.document())
        end.movePosition(QTextCursor.MoveOperation.End)
        end.insertText(self._pending)
        self._pending = ""
        self.status.setText("Writing…")
        self._progress.hide()
        self.answer.show()
        self.grew.emit()
        if following:
            bar.setValue(bar.maximum())
        self._flusher.start()
