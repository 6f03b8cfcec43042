"""The form for the chosen node, or for the scene itself."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QApplication, QComboBox, QWidget

from notewright.desktop.schema_form import SchemaForm
from notewright.desktop.widgets import column, discard, label, say
from notewright.errors import BadInput
from notewright.studio.graph.drawing import title_of
from notewright.studio.graph.editing import Data, dotted, value_at
from notewright.studio.graph.fields import Field, Known, fields_of
from notewright.studio.graph.reading import Fault

HOW = "Click a node to edit its fields. Drag from one node to another to connect them."


class _Form(SchemaForm):
    """It hands on each field as it is typed, right or wrong."""

    def __init__(self, fields: list[Field]) -> None:
        required = [each.name for each in fields if each.required]
        schema = {"properties": {each.name: _plain(each.schema) for each in fields}, "required": required}
        super().__init__(schema, {each.name: each.shown for each in fields})
        self.fields = fields
        for each in self.findChildren(QComboBox):
            each.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Scrolling past a choice must not change the scene.
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
        return event.type() == QEvent.Type.Wheel

    def typed(self, field: Field) -> Any:
        typed = self._fields[field.name].read()
        # A form gives an empty list for a blank one that is required.
        return None if typed == [] != field.shown else typed


class Inspector(QWidget):
    # A field's place, and its value.
    edited = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.title, self.about = label(role="heading"), label(role="muted")
        self.form = _Form([])
        self._typed: dict[str, Any] = {}
        # What the scene holds in each field, as far as the form knows.
        self._values: dict[str, Any] = {}
        # What is typed and cannot be read, and so is not in the scene.
        self._unread: dict[str, str] = {}
        self._forms = column(self.form)
        self.setLayout(column(column(self.title, self.about, spacing=4), self._forms, spacing=14))

    def show_fields(self, data: Data, name: str | None, known: Known, faults: list[Fault]) -> None:
        """The form stays as it is typed for as long as it agrees with the scene."""
        node = value_at(data, ("nodes", name or "", "type"))
        kind = known.types.get(str(node))
        self.title.setText(f"{name} · {node}" if node else title_of(name) if name else "The scene")
        say(self.about, kind.about.replace("`", "") if kind else "" if name else HOW)
        fields = fields_of(data, name, known)
        values = {each.name: value_at(data, each.place) for each in fields}
        if values != self._values or [each.place for each in fields] != [e.place for e in self.form.fields]:
            self._make(fields)
            self._values = values
        for field in fields:
            inside = f"{dotted(field.place)}."
            found = [each.message for each in faults if f"{dotted(each.path)}.".startswith(inside)]
            say(self.form.problems[field.name], self._unread.get(field.name) or "\n".join(found))

    def _make(self, fields: list[Field]) -> None:
        old, focus = self.form, QApplication.focusWidget()
        at = next((each.place for each in old.fields if old.editor(each.name) is focus), None)
        self.form, self._unread = _Form(fields), {}
        self._typed = {each.name: self.form.typed(each) for each in fields}
        self.form.edited.connect(self._edited)
        self._forms.addWidget(self.form)
        self.form.show()
        before: QWidget = self
        for field in fields:
            QWidget.setTabOrder(before, before := self.form.editor(field.name))
            if field.place == at:
                before.setFocus()
        discard(old)

    def _edited(self) -> None:
        for field in self.form.fields:
            if (typed := self.form.typed(field)) == self._typed[field.name]:
                continue
            self._typed[field.name] = typed
            self._unread.pop(field.name, None)
            try:
                self._values[field.name] = field.value(typed)
                self.edited.emit(field.place, self._values[field.name])
            except BadInput as error:
                self._unread[field.name] = f"{error} Until it is mended, the scene keeps its last value."
            say(self.form.problems[field.name], self._unread.get(field.name, ""))


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Descriptions are Markdown, for the reference. A label would show their backticks."""
    return schema | {"description": schema.get("description", "").replace("`", "")}
