"""A form made from the JSON Schema of an object. Whatever the schema says is shown as plain text."""

import json
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QCompleter, QFrame, QLineEdit, QPlainTextEdit, QWidget

from notewright.desktop.widgets import Choice, column, label, literal, say
from notewright.errors import BadInput
from notewright.scenes.scene import misfits

Schema = dict[str, Any]

_PLAIN = ("string", "integer", "number")
_HINTS = {"date": "Such as Friday or 2026-03-06", "time": "Such as 15:30", "note": "A note's title"}


def title_of(name: str, schema: Schema) -> str:
    words = name.replace("_", " ").replace("-", " ")
    return str(schema.get("title") or words[:1].upper() + words[1:])


class _Field(NamedTuple):
    editor: QWidget
    # None if it is blank. BadInput if what was typed cannot be read.
    read: Callable[[], Any]


class SchemaForm(QWidget):
    """A field that is left alone gives back the very value that it was given."""

    edited = Signal()
    # Enter was pressed in a field of one line.
    submitted = Signal()

    def __init__(
        self, schema: Schema, values: dict[str, Any] | None = None, notes: Sequence[str] = ()
    ) -> None:
        """`notes` are offered in the fields whose `format` is `note`."""
        super().__init__()
        self._schema = schema
        self._notes = notes
        self._fields: dict[str, _Field] = {}
        self.problems = {"": label(role="danger")}
        layout = column(spacing=14)
        for name, written in schema.get("properties", {}).items():
            part = written if isinstance(written, dict) else {}
            title, required = title_of(name, part), name in schema.get("required", ())
            value = (values or {}).get(name, part.get("default"))
            field = self._fields[name] = self._field(title, part, value, required)
            field.editor.setAccessibleName(title)
            field.editor.setAccessibleDescription(about := part.get("description", ""))
            optional = not required and "default" not in part
            caption = [] if isinstance(field.editor, QCheckBox) else [label(title + " (optional)" * optional)]
            problem = self.problems[name] = label(role="danger")
            remark = [label(about, "muted")] if about else []
            layout.addLayout(column(*caption, field.editor, problem, *remark, spacing=4))
        layout.addWidget(self.problems[""])
        self.setLayout(layout)
        for each in self.problems.values():
            each.hide()

    def editor(self, name: str) -> QWidget:
        return self._fields[name].editor

    def values(self) -> dict[str, Any] | None:
        """Without the blank ones. If any does not fit, it is marked and takes the focus, and this is None."""
        found, wrong = self._read()
        for name, problem in self.problems.items():
            say(problem, wrong.get(name, ""))
        if first := next((name for name in self._fields if name in wrong), None):
            self.editor(first).setFocus()
        return None if wrong else found

    def _read(self) -> tuple[dict[str, Any], dict[str, str]]:
        found, wrong = {}, {}
        for name, field in self._fields.items():
            try:
                if (value := field.read()) is not None:
                    found[name] = value
                    for path, message, _ in misfits(_object(self._schema["properties"][name]), {"": value}):
                        raise BadInput(f"{path[1:]}: {message}." if path else f"{message}.")
                elif name in self._schema.get("required", ()):
                    raise BadInput("Fill this in.")
            except BadInput as error:
                wrong[name] = str(error)
        for _, message, _ in [] if wrong else misfits(self._schema, found):
            wrong[""] = f"{message}."
        return found, wrong

    def _field(self, title: str, schema: Schema, value: Any, required: bool) -> _Field:
        kind, items = _kind(schema), schema.get("items")
        if "enum" in schema:
            return self._choice(schema, value, required)
        if kind == "boolean":
            box = QCheckBox(literal(title))
            box.setChecked(value is True)
            box.toggled.connect(self.edited)
            unset = value is None and not required
            return _Field(box, lambda: box.isChecked() or (None if unset else False))
        if kind == "string":
            tall = schema.get("format") == "markdown" or "\n" in _written(value)
            # Left out, it would go back to its default.
            blank = "" if schema.get("default") else None
            hint = _HINTS.get(schema.get("format", ""), "")
            field = self._typed(value, _written(value), tall, hint, lambda text: text or blank)
            if schema.get("format") == "note" and isinstance(field.editor, QLineEdit):
                self._offer_notes(field.editor)
            return field
        if kind in _PLAIN:
            return self._typed(value, _written(value), False, _written(schema.get("default")), _number)
        if kind == "array" and isinstance(items, dict) and _kind(items) in _PLAIN:
            each = str if _kind(items) == "string" else _number
            none: list[Any] | None = [] if required or "default" in schema else None
            shown = "\n".join(map(_written, value)) if isinstance(value, list) else _written(value)

            def listed(text: str) -> Any:
                return [each(line.strip()) for line in text.splitlines() if line.strip()] or none

            return self._typed(value, shown, True, "One on each line", listed)
        if kind == "object" and schema.get("properties"):
            return self._nested(schema, value, required)
        shown = "" if value is None else json.dumps(value, indent=2, ensure_ascii=False)
        return self._typed(value, shown, True, "As JSON", _json)

    def _choice(self, schema: Schema, value: Any, required: bool) -> _Field:
        # By place, since Qt would turn the values into its own types.
        options = [each for each in schema["enum"] if each is not None]
        if value not in options or not (required or "default" in schema):
            options.insert(0, None)
        box = Choice("")
        box.addItems([_written(each) for each in options])
        box.setCurrentIndex(options.index(value) if value in options else 0)
        box.currentIndexChanged.connect(self.edited)
        return _Field(box, lambda: options[box.currentIndex()])

    def _typed(self, value: Any, shown: str, tall: bool, hint: str, parse: Callable[[str], Any]) -> _Field:
        editor: QLineEdit | QPlainTextEdit
        if tall:
            editor = QPlainTextEdit(shown, tabChangesFocus=True)
            editor.setProperty("role", "field")
            editor.setFixedHeight(5 * editor.fontMetrics().lineSpacing() + 20)
            text = editor.document().toRawText
        else:
            editor = QLineEdit(shown)
            editor.setCursorPosition(0)
            editor.returnPressed.connect(self.submitted)
            text = editor.text
        editor.setPlaceholderText(hint)
        editor.textChanged.connect(self.edited)
        before = text()
        return _Field(editor, lambda: value if text() == before else parse(text().replace("\u2029", "\n")))

    def _offer_notes(self, line: QLineEdit) -> None:
        completer = QCompleter([path.removesuffix(".md") for path in self._notes], line)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        line.setCompleter(completer)

    def _nested(self, schema: Schema, value: Any, required: bool) -> _Field:
        given = value if isinstance(value, dict) else {}
        form = SchemaForm(schema, given, self._notes)
        form.edited.connect(self.edited)
        form.submitted.connect(self.submitted)
        card = QFrame()
        card.setProperty("role", "card")
        card.setLayout(column(form, margin=12))
        before = form._read()

        def read() -> Any:
            if form._read() == before and (value is not None or not required):
                return value
            if (found := form.values()) is None:
                raise BadInput("Mend what is marked.")
            return {key: each for key, each in given.items() if key not in schema["properties"]} | found

        return _Field(card, read)


def _object(part: Any) -> Schema:
    """A property's schema may be a bare `true` or `false`, which `misfits` takes only inside another."""
    return {"properties": {"": part}}


def _kind(schema: Schema) -> str:
    """Its one type, apart from null."""
    kinds = schema.get("type", [])
    kinds = [each for each in ([kinds] if isinstance(kinds, str) else kinds) if each != "null"]
    return kinds[0] if len(kinds) == 1 else ""


def _written(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _number(text: str) -> float | None:
    if not (text := text.strip()):
        return None
    if re.fullmatch(r"[-+]?\d{1,30}", text):
        return int(text)
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or math.isinf(float(text)):
        raise BadInput(f"“{text}” is not a number such as 1200 or 2.5.")
    return int(number) if (number := float(text)).is_integer() else number


def _json(text: str) -> Any:
    try:
        value = json.loads(text) if text.strip() else None
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"This is not JSON: {error}. Text goes in double quotes.") from error
    return value
