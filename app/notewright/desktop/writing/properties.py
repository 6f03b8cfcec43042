"""A note's properties as a form. Only those that the person changes are written."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QScrollArea, QWidget

from notewright.desktop.dialogs import Work, WorkDialog
from notewright.desktop.forms import line_field
from notewright.desktop.tables.editors import ValueEdit, is_plain
from notewright.desktop.tables.painting import ICONS
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Choice, button, column, icon_button, label, row, say
from notewright.expressions.values import to_text
from notewright.tables.base import Field, Setting
from notewright.tables.fields import column_of, held_in, obsidian_types, stored
from notewright.tables.front import front_of, remove_property, set_property
from notewright.tables.notes import Notes
from notewright.tables.result import Column
from notewright.vault.files import title_of
from notewright.vault.history import PERSON
from notewright.workspace import Workspace


@dataclass
class Property:
    column: Column
    editor: QWidget
    is_new: bool
    was: Any
    removed: bool = False


class PropertiesDialog(WorkDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, path: str, text: str) -> None:
        self._workspace, self._path = workspace, path
        self.properties: dict[str, Property] = {}
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnMinimumWidth(0, 120)
        front = front_of(text)
        self._before = front.properties
        self._hint = label(" ".join(front.broken.values()) or "This note has no properties yet.", "muted")
        inner, area = QWidget(), QScrollArea(widgetResizable=True)
        inner.setLayout(column(self._hint, self._grid, None))
        area.setProperty("role", "bare")
        area.setWidget(inner)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area = area
        self.name, self.kind = line_field("New property", "", "New property"), Choice("Type")
        for kind in ("text", "number", "checkbox", "date", "list"):
            self.kind.addItem(icon(ICONS[kind]), kind.title(), kind)
        self.kind.setMinimumWidth(130)
        adding = row(self.name, self.kind, button("Add", self.add))
        super().__init__(parent, f"Properties of {title_of(path)}", "Save", self._work, area, adding)
        self.resize(560, 420)
        self._types, notes = obsidian_types(workspace.vault.root), Notes({}, bool, workspace.clock().tzinfo)
        for key, data in front.properties.items():
            hinted = self._types.get(key.casefold(), "")
            value = notes.value(data, path, hinted)
            self._show(column_of(key, Field("note", key), Setting(), hinted, [value]), value, is_new=False)
        self._hint.setVisible(bool(front.broken or not front.properties))
        self.name.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entering = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        # Saving now would write the new property before it has a value.
        if entering and self.name.text().strip():
            self.add()
        else:
            super().keyPressEvent(event)

    def add(self) -> None:
        key = self.name.text().strip()
        if key in self.properties and not self.properties[key].removed:
            say(self.fault, f"The note has a property “{key}” already.")
        elif key:
            kind = self._types.get(key.casefold(), self.kind.currentData())
            self._show(Column(key, key, kind, kind == "list", source="declared"), None, is_new=True)
            editor = self.properties[key].editor
            editor.setFocus()
            # Once its row has a place.
            QTimer.singleShot(0, editor, partial(self._area.ensureWidgetVisible, editor))
            self.name.clear()
            self._hint.hide()

    def _show(self, field: Column, value: Any, is_new: bool) -> None:
        editor: QWidget
        if not is_plain(value):
            editor = label(f"{to_text(value)[:80]} (edit it in the note)", "muted")
        elif field.type == "checkbox" and isinstance(value, bool | None):
            editor = QCheckBox()
            editor.setChecked(bool(value))
            editor.setAccessibleName(field.label)
        else:
            editor = ValueEdit(field, value, self._workspace.clock().date())
            editor.setCursorPosition(0)
        entry = self.properties[field.id] = Property(field, editor, is_new, value)

        def remove() -> None:
            entry.removed = True
            for each in widgets:
                each.hide()

        widgets, place = (
            (label(field.label), editor, icon_button("close", f"Remove {field.label}", remove)),
            self._grid.rowCount(),
        )
        for side, each in enumerate(widgets):
            self._grid.addWidget(each, place, side)
            each.show()

    def _work(self) -> Work:
        self.add()
        changes: list[Callable[[str], str]] = []
        for key, each in self.properties.items():
            editor = each.editor
            if each.removed:
                changes += [partial(remove_property, key=key)] if key in self._before else []
            elif isinstance(editor, QCheckBox) and (each.is_new or editor.isChecked() != bool(each.was)):
                changes.append(partial(set_property, key=key, value=editor.isChecked()))
            elif isinstance(editor, ValueEdit) and editor.is_changed:
                held = held_in(each.was, self._before.get(key)) if each.column.multiple else ()
                data = stored(each.column, editor.value(), (), lambda name: f"[[{name}]]", held)
                changes.append(partial(set_property, key=key, value=data))
            elif each.is_new:
                changes.append(partial(set_property, key=key, value=[] if each.column.multiple else ""))

        def changed(text: str) -> str:
            for change in changes:
                text = change(text)
            return text

        return partial(self._workspace.vault.update, self._path, changed, PERSON)
