"""Dialogs that stay open until their work is done, so that what is refused can be mended."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from notewright.desktop.widgets import Part, button, column, label, row, say
from notewright.desktop.worker import background, explain
from notewright.errors import BadInput

Work = Callable[[], object]


class WorkDialog(QDialog):
    succeeded = Signal(object)

    def __init__(
        self, parent: QWidget, title: str, action: str, prepare: Callable[[], Work | None], *parts: Part
    ) -> None:
        """`prepare` reads the widgets, and gives what a worker is to do."""
        super().__init__(parent)
        self._prepare, self.busy = prepare, False
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.fault = label(role="danger")
        self.fault.hide()
        self.go = button(action, self._try, "primary")
        self.go.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.go)
        self.setLayout(column(label(title, "title"), *parts, self.fault, buttons, spacing=12, margin=20))
        self.setMinimumWidth(440)

    def reject(self) -> None:
        if not self.busy:
            super().reject()

    def failed(self, error: Exception) -> None:
        self.busy = False
        self.go.setEnabled(True)
        say(self.fault, explain(error))
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _try(self) -> None:
        try:
            work = None if self.busy else self._prepare()
        except BadInput as error:
            self.failed(error)
            return
        if work:
            self.busy = True
            self.go.setEnabled(False)
            background(self, work, self._done, self.failed)

    def _done(self, result: object) -> None:
        self.accept()
        self.succeeded.emit(result)


class NameDialog(WorkDialog):
    def __init__(
        self, parent: QWidget, title: str, about: str, name: str, work: Callable[[str], object]
    ) -> None:
        field = QLineEdit(name)
        field.setAccessibleName("Name")
        field.selectAll()

        def prepare() -> Work | None:
            typed = field.text().strip()
            if typed == name:
                self.reject()
            return partial(work, typed) if typed not in ("", name) else None

        super().__init__(parent, title, "Rename" if name else "Create", prepare, field, label(about, "muted"))
        self.field = field

    def failed(self, error: Exception) -> None:
        super().failed(error)
        self.field.setFocus()
