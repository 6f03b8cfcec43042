"""The dialog that shows what an automation will do, and takes the yes."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFrame, QLayout, QWidget
from shiboken6 import isValid

from notewright.automations.registry import Automation
from notewright.desktop.automations.facts import LOOKS, Facts
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.widgets import button, column, label, row, say


class Confirmation(QDialog):
    # The person wants this automation on the Automations screen.
    manage_asked = Signal(str)

    def __init__(
        self, state: AutomationState, shown: Automation, terms: dict[str, str], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._state = state
        self._shown = shown
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Automation")
        if shown.approved:
            title, intro = shown.id, f"{LOOKS[shown.status][0]}. This is what you approved."
            self.action = button("Show in Automations", self._manage)
        else:
            title = f"Approve {shown.id}?"
            intro = "It will run by itself, as shown here. If the block changes, you are asked again."
            self.action = button("Approve", self._approve, "primary")
        self.intro = label(f"{shown.error} {intro}".strip(), "muted")
        self.terms = Facts("What it does", tallest=min(460, self.screen().availableSize().height() - 240))
        self.terms.setFixedWidth(520)
        self.terms.show_facts(terms)
        # Its height must be known before the dialog is placed on the screen.
        self.terms.document().setTextWidth(520)
        card = QFrame()
        card.setProperty("role", "card")
        card.setLayout(column(self.terms, margin=14))
        self.problem = label(role="danger")
        self.problem.hide()
        self.cancel = button("Close" if shown.approved else "Cancel", self.reject)
        self.cancel.setDefault(True)
        buttons = row(None, self.cancel, self.action)
        layout = column(label(title, "title"), self.intro, card, self.problem, buttons, spacing=12, margin=22)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.cancel.setFocus()

    def _approve(self) -> None:
        self.cancel.setFocus()
        self.action.setEnabled(False)
        state, shown = self._state, self._shown

        # The dialog may have been closed by the time that these are called.
        def approved(_: None) -> None:
            state.message.emit(f"Approved {shown.id}.")
            if isValid(self):
                self.accept()

        def refused(problem: str) -> None:
            say(self.problem, problem) if isValid(self) else state.message.emit(problem)

        state.act(lambda: state.workspace.automations.approve(shown), refused, approved)

    def _manage(self) -> None:
        self.reject()
        self.manage_asked.emit(self._shown.key)
