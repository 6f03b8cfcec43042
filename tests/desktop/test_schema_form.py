import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit

from notewright.desktop.schema_form import SchemaForm

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
PLACE = {"type": "object", "properties": {"town": TEXT, "zip": WHOLE}, "required": ["town"]}


@pytest.fixture
def make(qtbot):
    def make(properties, values=None, required=(), notes=(), **more):
        schema = {"type": "object", "properties": properties, "required": list(required), **more}
        qtbot.addWidget(form := SchemaForm(schema, values, notes))
        return form

    return make


def put(editor, text):
    editor.setText(text) if isinstance(editor, QLineEdit) else editor.setPlainText(text)


@pytest.mark.parametrize(
    ("schema", "typed", "value"),
    [
        (TEXT, " Zoë 🙂 ", " Zoë 🙂 "),
        (TEXT | {"default": "a"}, "", ""),
        (TEXT | {"format": "markdown"}, "a\xa0b\n\nc", "a\xa0b\n\nc"),
        (WHOLE, " -12345678901234567890 ", -12345678901234567890),
        (WHOLE, "0", 0),
        ({"type": ["number", "null"]}, "2.5", 2.5),
        ({"type": "array", "items": TEXT}, "a, b\n\n c \n", ["a, b", "c"]),
        ({"type": "array", "items": WHOLE, "default": [1]}, "", []),
        ({"type": "array"}, '[1, {"a": null}]', [1, {"a": None}]),
        (True, "false", False),
    ],
)
def test_what_is_typed(make, schema, typed, value):
    form = make({"x": schema})
    put(form.editor("x"), typed)
    assert form.values() == {"x": value} and type(form.values()["x"]) is type(value)


@pytest.mark.parametrize(
    ("schema", "typed", "problem"),
    [
        (TEXT, "", "Fill this in."),
        (TEXT | {"maxLength": 2}, "abc", "too long"),
        (WHOLE, "2.5", "not of type 'integer'"),
        (WHOLE | {"minimum": 1}, "0", "0 is less than the minimum of 1."),
        *(
            ({"type": "number"}, text, "is not a number")
            for text in ("1,5", "nan", "1e999", "1_0", "9" * 5000)
        ),
        ({"type": "array", "items": WHOLE}, "1\nx", "“x” is not a number"),
        ({}, "NaN", "not JSON"),
        ({}, "words", "double quotes"),
        (False, "1", "does not allow"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_what_does_not_fit_is_marked_at_its_field(make, schema, typed, problem):
    form = make({"fine": TEXT, "x": schema}, required=["x"])
    put(form.editor("x"), typed)
    assert form.values() is None and problem in form.problems["x"].text()
    assert form.problems["fine"].isHidden() and form.focusWidget() is form.editor("x")


def test_values_that_are_left_alone_come_back_as_they_were(make):
    pairs = {
        "text": (TEXT, "a\r\nb\u2029"),
        "long": (TEXT, "x" * 40_000),
        "list": ({"type": "array", "items": TEXT}, [" a", "", "b\nc"]),
        "choice": ({"enum": ["1", 1, [2]]}, [2]),
        "switch": ({"type": "boolean"}, False),
        "place": (PLACE, {"town": "Ely", "more": 1}),
    }
    values = {name: value for name, (_, value) in pairs.items()}
    properties = {name: schema for name, (schema, _) in pairs.items()}
    assert make(properties, values).values() == values
    assert make(properties).values() == {}


def test_choices_switches_groups_and_rules_over_several(make):
    properties = {"size": {"enum": [1, 2], "default": 2}, "hot": {"type": "boolean", "default": True}}
    form = make(properties | {"place": PLACE, "tip": WHOLE}, dependentRequired={"place": ["tip"]})
    assert form.values() == {"size": 2, "hot": True}
    form.editor("size").setCurrentIndex(0)
    form.editor("hot").click()
    place = form.editor("place").findChild(SchemaForm)
    put(place.editor("zip"), "7")
    assert form.values() is None and place.problems["town"].text() == "Fill this in."
    put(place.editor("town"), "Ely")
    assert form.values() is None and "'tip' is a dependency" in form.problems[""].text()
    put(form.editor("tip"), "3")
    assert form.values() == {"size": 1, "hot": False, "place": {"town": "Ely", "zip": 7}, "tip": 3}


def test_an_authors_words_stay_text_and_notes_are_offered(make):
    note = TEXT | {"format": "note", "title": "<b>R&D</b>", "description": "<img src=x>"}
    form = make({"x": note, "due_day": TEXT}, notes=["Work/Plan.md", "Other.md"])
    assert {each.textFormat() for each in form.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert [form.editor(name).accessibleName() for name in ("x", "due_day")] == ["<b>R&D</b>", "Due day"]
    (completer := form.editor("x").completer()).setCompletionPrefix("pla")
    assert (completer.completionCount(), completer.currentCompletion()) == (1, "Work/Plan")
