"""Adding a field, or declaring one anew."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QPlainTextEdit, QWidget

from notewright.desktop.dialogs import Work, WorkDialog
from notewright.desktop.forms import form, line_field
from notewright.desktop.tables.painting import ICONS
from notewright.desktop.tables.state import TableState
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Choice, label
from notewright.errors import BadInput
from notewright.tables.base import AI_TYPES, Base, field_of
from notewright.tables.design import ROLLUPS, Design
from notewright.tables.result import Column

# Each kind's name, and what it is for.
KINDS = {
    "text": ("Text", "A line of text."),
    "number": ("Number", "It can be summed and compared."),
    "checkbox": ("Checkbox", "Yes or no."),
    "date": ("Date", "A day, with or without a time."),
    "select": ("Select", "One of a few choices. A board can have a lane for each."),
    "list": ("List", "Several values."),
    "relation": ("Relation", "Links to other notes."),
    "reverse": ("Reverse relation", "The notes whose property links to the row."),
    "rollup": ("Rollup", "A count, total or list over the notes that a relation leads to."),
    "formula": ("Formula", "Worked out from the row's other fields."),
    "ai": ("AI", "An agent works it out from the row and its note, when you press Fill."),
}
_ICONS = ICONS | {
    "reverse": "arrow-u-left-top",
    "rollup": "sigma",
    "formula": "function-variant",
    "ai": "creation",
}


class FieldDialog(WorkDialog):
    def __init__(self, parent: QWidget, state: TableState, fields: list[Column], old: Column | None) -> None:
        self.name = line_field("Name", "", "")
        self.kind = Choice("Type")
        for kind, (words, _) in KINDS.items():
            self.kind.addItem(icon(_ICONS[kind]), words, kind)
        self.kind.setMaxVisibleItems(len(KINDS))
        self.choices = line_field("Choices", "", "To do, Doing, Done")
        self.target = line_field("Pick from", "", "A folder or a table. Empty for any note")
        self.multiple = QCheckBox("A row may link to several")
        self.formula = line_field("Formula", "", "price * quantity")
        self.theirs = line_field("Their property", "", "author")
        self.through, self.how, self.answer = Choice("Relation"), Choice("Roll up"), Choice("Answer")
        for each in fields:
            if each.type == "relation" or (each.computed and each.multiple):
                self.through.addItem(each.label, each.id)
        self.how.addItems(list(ROLLUPS))
        self.answer.addItems(list(AI_TYPES))
        self.prompt = QPlainTextEdit(
            placeholderText="What is this about, in two words?", tabChangesFocus=True
        )
        self.prompt.setAccessibleName("Prompt")
        self.prompt.setProperty("role", "field")
        self.prompt.setFixedHeight(76)
        self.agent = line_field("Agent", "", "chat")
        self._about = label(role="muted")
        self._further = (
            *(self.formula, self.through, self.how, self.theirs, self.target, self.multiple),
            *(self.prompt, self.answer, self.choices, self.agent),
        )
        self._form = form(self.name, self.kind, self._about, *self._further)
        super().__init__(
            parent, "Edit field" if old else "Add a field", "Save" if old else "Add", self._work, self._form
        )
        self._state, self._old = state, old
        self._taken = {field_of(each.id) for each in fields if each.computed}
        self._inputs: tuple[str, ...] = ()
        if old and state.shown:
            self._show_old(old, state.shown.base)
        self.kind.currentIndexChanged.connect(self._arrange)
        self.answer.currentIndexChanged.connect(self._arrange)
        self.setMinimumWidth(520)
        self._arrange()

    def _show_old(self, old: Column, base: Base) -> None:
        field = field_of(old.id)
        # The name is a key in every note, which only they can change.
        self.name.setText(field.key)
        self.name.setEnabled(False)
        self.kind.choose(old.type if field.group == "note" else field.group)
        for number in reversed(range(self.kind.count())):
            stored = self.kind.itemData(number) in ICONS
            if number != self.kind.currentIndex() and not (stored and field.group == "note"):
                self.kind.removeItem(number)
        self.choices.setText(", ".join(old.choices))
        self.target.setText(old.target)
        self.multiple.setChecked(old.multiple)
        self.formula.setText(base.formulas.get(field.key, ""))
        if asked := base.ai.get(field.key):
            self.prompt.setPlainText(asked.prompt)
            self.answer.setCurrentText(asked.type)
            self.agent.setText(asked.agent)
            self._inputs = asked.inputs

    def _arrange(self) -> None:
        kind, grid = self.kind.currentData(), self._form.layout()
        assert isinstance(grid, QGridLayout)
        wanted: dict[str, list[QWidget]] = {
            "select": [self.choices],
            "relation": [self.target, self.multiple],
            "reverse": [self.theirs],
            "rollup": [self.through, self.how, self.theirs],
            "formula": [self.formula],
            "ai": [self.prompt, self.answer, self.agent]
            + [self.choices] * (self.answer.currentText() == "select"),
        }
        self._about.setText(KINDS[kind][1])
        for place, field in enumerate(self._further, 3):
            for item in filter(None, (grid.itemAtPosition(place, side) for side in (0, 1))):
                (item.widget() or field).setVisible(field in wanted.get(kind, ()))
        grid.activate()
        self.adjustSize()

    def _work(self) -> Work:
        name, kind, theirs = self.name.text().strip(), self.kind.currentData(), self.theirs.text().strip()
        answer, how, through = self.answer.currentText(), self.how.currentText(), self.through.currentData()
        is_select = kind == "select" or (kind, answer) == ("ai", "select")
        choices = [each.strip() for each in self.choices.text().split(",") if each.strip() and is_select]
        if not self._old and kind not in ICONS and ("ai" if kind == "ai" else "formula", name) in self._taken:
            raise BadInput(f"There is a field “{name}” already. Choose another name.")
        if kind == "rollup" and not through:
            raise BadInput("A rollup needs a relation. Add one first.")
        if not theirs and (kind == "reverse" or (kind == "rollup" and how != "count")):
            raise BadInput("Name the property of the other notes.")
        changes: dict[str, Callable[[Design], None]] = {
            "formula": partial(Design.add_formula, name=name, source=self.formula.text()),
            "reverse": partial(Design.add_reverse, name=name, relation=theirs),
            "rollup": partial(Design.add_rollup, name=name, relation=through, field=theirs, how=how),
            "relation": partial(
                Design.add_field,
                name=name,
                type=kind,
                target=self.target.text().strip(),
                multiple=self.multiple.isChecked() or None,
            ),
            "ai": partial(
                Design.add_ai,
                name=name,
                prompt=self.prompt.toPlainText().strip(),
                type=answer,
                choices=choices,
                inputs=self._inputs,
                agent=self.agent.text().strip(),
            ),
        }
        plain = partial(Design.add_field, name=name, type=kind, choices=choices)
        return partial(self._state.redesign, changes.get(kind, plain))
