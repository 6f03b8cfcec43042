"""The settings' page of connectors. Its buttons act at once."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from notewright.cancel import Cancel
from notewright.connectors.offered import Connectors
from notewright.desktop.forms import line_field
from notewright.desktop.schema_form import SchemaForm
from notewright.desktop.screens import scrolling
from notewright.desktop.widgets import Choice, button, column, discard, label, row, say, set_role
from notewright.desktop.worker import background, explain
from notewright.errors import NotewrightError


class ConnectorSettings(QWidget):
    def __init__(self, connectors: Connectors) -> None:
        super().__init__()
        self._connectors = connectors
        # Whether something is typed here that has not been connected.
        self.is_edited = False
        self._known: dict[str, dict[str, Any]] = {}
        self.which = Choice("Connector")
        self.about, self.outcome, self._caption = label(role="muted"), label(), label()
        self.secret = line_field("Secret", "", "Kept in the system's keyring. Empty keeps the saved one")
        self.secret.textEdited.connect(self._touch)
        self.secret.setEchoMode(QLineEdit.EchoMode.Password)
        self.form = SchemaForm({})
        self._forms = column(self.form)
        fields = column(self.about, self._forms, None, spacing=12)
        self.on, self.test, self.off = (
            button("Connect", self._connect),
            button("Test", self._test),
            button("Disconnect", self._disconnect),
        )
        layout = column(
            row(self.which, None, self.on, self.test, self.off),
            self.outcome,
            area := scrolling(fields),
            row(self._caption, self.secret),
            spacing=10,
        )
        layout.setStretchFactor(area, 1)
        layout.setContentsMargins(0, 18, 0, 0)
        self.setLayout(layout)
        self.which.currentIndexChanged.connect(self._show)
        self._do(lambda: "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # The dialog would take Enter for Save, and close without what was typed here.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif isinstance(focused := self.focusWidget(), QPushButton):
            focused.click()
        elif focused is not self.which:
            self.on.click()

    def _touch(self) -> None:
        self.is_edited = True

    def _show(self) -> None:
        self.is_edited = False
        connector = self._known[self.which.currentData()]
        discard(self.form)
        self.form = SchemaForm(connector["schema"], connector["settings"])
        self.form.edited.connect(self._touch)
        self._forms.addWidget(self.form)
        say(self.about, connector["description"])
        say(self._caption, connector["secret"])
        self.secret.clear()
        self.secret.setVisible(bool(connector["secret"]))
        self._tell("")

    def _tell(self, text: str, role: str = "muted") -> None:
        is_on = bool(self._known) and self._known[self.which.currentData()]["connected"]
        say(
            self.outcome,
            text or ("Connected." if is_on else "Off. Fill this in, and press Connect."),
        )
        set_role(self.outcome, role)
        self.on.setText("Update" if is_on else "Connect")
        for each in (self.on, self.which):
            each.setEnabled(bool(self._known))
        for each in (self.test, self.off):
            each.setEnabled(is_on)

    def _connect(self) -> None:
        name, values, secret = self.which.currentData(), self.form.values(), self.secret.text()

        def work() -> str:
            self._connectors.accounts.connect(name, values or {}, secret)
            try:
                return f"Connected. {self._connectors.test(name, Cancel())}"
            except NotewrightError as error:
                raise NotewrightError(f"It is saved and on, but its test failed. {error}") from None

        if values is not None:
            self.is_edited = False
            self._do(work)

    def _test(self) -> None:
        name = self.which.currentData()
        self._do(lambda: self._connectors.test(name, Cancel()))

    def _disconnect(self) -> None:
        name = self.which.currentData()
        self._do(lambda: self._connectors.accounts.disconnect(name))

    def _do(self, work: Callable[[], str | None]) -> None:
        def both() -> tuple[str | Exception, list[dict[str, Any]]]:
            try:
                outcome: str | Exception = work() or ""
            except NotewrightError as error:
                outcome = error
            return outcome, self._connectors.describe()

        def done(found: tuple[str | Exception, list[dict[str, Any]]]) -> None:
            outcome, self._known = found[0], {each["id"]: each for each in found[1]}
            for each in [] if self.which.count() else found[1]:
                self.which.addItem(each["name"], each["id"])
            self._tell(*((outcome,) if isinstance(outcome, str) else (explain(outcome), "danger")))

        say(self.outcome, "One moment…")
        for each in (self.on, self.test, self.off, self.which):
            each.setEnabled(False)
        background(self, both, done, lambda error: self._tell(explain(error), "danger"))
