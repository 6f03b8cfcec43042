"""A mod's settings, as a form."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from notewright.desktop.schema_form import SchemaForm
from notewright.desktop.widgets import button, column, discard, label, row, set_role
from notewright.desktop.worker import background, explain
from notewright.scenes.scene import defaults
from notewright.workspace import Workspace


class ModSettings(QWidget):
    saved = Signal()

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__()
        self._workspace = workspace
        self._name = name
        self._shown: dict[str, Any] = {}
        self._edited = False
        self.form = SchemaForm({})
        self._forms = column(self.form)
        self.save = button("Save", self._save, "primary")
        self.restore = button("Restore defaults", self._restore)
        self.outcome = label(role="muted")
        controls = row(self.save, self.restore, self.outcome)
        controls.setStretch(2, 1)
        self.setLayout(column(self._forms, controls, spacing=16))

    def show_settings(self, settings: dict[str, Any]) -> None:
        """What is typed and not yet saved stays, unless the mod now has other settings."""
        if settings != self._shown and not (self._edited and settings["schema"] == self._shown["schema"]):
            self._shown, self._edited = settings, False
            self._show_form(settings["values"])

    def _show_form(self, values: dict[str, Any]) -> None:
        discard(self.form)
        self.form = SchemaForm(self._shown["schema"], values)
        self.form.edited.connect(self._touched)
        self.form.submitted.connect(self._save)
        self._forms.addWidget(self.form)

    def _touched(self) -> None:
        self._edited = True
        self._tell("Not saved yet.")

    def _restore(self) -> None:
        self._show_form({})
        self._touched()

    def _save(self) -> None:
        def saved(settings: dict[str, Any]) -> None:
            self._shown, self._edited = settings, False
            self._tell("Saved.")
            self.saved.emit()

        if (values := self.form.values()) is not None:
            schema = self._shown["schema"]
            # A default is not stored, so that it can change with the mod.
            usual = defaults(schema)
            chosen = {name: value for name, value in values.items() if value != usual.get(name)}
            work = partial(
                self._workspace.mods.configure, self._name, dict.fromkeys(schema["properties"]) | chosen
            )
            background(self, work, saved, lambda error: self._tell(explain(error), "danger"))

    def _tell(self, text: str, role: str = "muted") -> None:
        self.outcome.setText(text)
        set_role(self.outcome, role)
