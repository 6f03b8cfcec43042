import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from notewright.studio.graph.editing import OUTPUT

LEFT = Qt.MouseButton.LeftButton
NODES = {
    "words": {"type": "template", "text": "Buy 🥕\u00a0{{ n }}", "with": {"n": "$input.what"}},
    "add": {"type": "capability", "name": "tasks.add", "args": {"text": "$words"}},
}
ARGS = {"type": "object", "properties": {"what": {"type": "string"}}}


class Studio:
    def __init__(self, app):
        self.app, self.qtbot = app, app.qtbot
        app.shortcut("Ctrl+Shift+D")
        self.screen = app.window.studio.screen
        self.page = self.screen.scenes
        self.editor, self.canvas = self.page.editor, self.page.editor.canvas
        self.settle()

    def settle(self):
        self.app.settle()
        self.app.until(lambda: self.editor.draft.text == self.editor.source.text())
        self.app.settle()

    @property
    def nodes(self):
        return json.loads(self.editor.source.text())["nodes"]

    def pick(self, name):
        self.page.listing.setCurrentRow([each.title for each in self.page.listing.rows].index(name))
        self.settle()

    def at(self, name):
        return self.canvas.mapFromScene(self.canvas.boxes[name].sceneBoundingRect().center())

    def click(self, name):
        self.qtbot.mouseClick(self.canvas.viewport(), LEFT, pos=self.at(name))

    def drag(self, start, end):
        self.qtbot.mousePress(self.canvas.viewport(), LEFT, pos=start)
        self.qtbot.mouseMove(self.canvas.viewport(), end)
        self.qtbot.mouseRelease(self.canvas.viewport(), LEFT, pos=end)

    def join(self, source, target):
        self.drag(self.canvas.mapFromScene(self.canvas.boxes[source].handle), self.at(target))

    def choose(self, text):
        [menu] = [each for each in self.canvas.findChildren(QMenu) if each.isVisible()]
        next(each for each in menu.actions() if each.text().split("\t")[0] == text).trigger()
        menu.close()
        self.settle()

    def key(self, keys):
        self.screen.activateWindow()
        self.app.until(self.screen.isActiveWindow)
        self.canvas.setFocus()
        self.qtbot.keySequence(self.canvas, keys)
        self.settle()

    def type(self, field, text):
        self.qtbot.keyClicks(self.editor.inspector.form.editor(field), text)
        self.settle()


@pytest.fixture
def own(install):
    examples = [{"say": "glue", "args": {"what": "glue"}}]
    return install("own", NODES, "$add", args=ARGS, examples=examples, mine={"b": 1, "a": 2})


@pytest.fixture
def studio(own, launch):
    made = Studio(launch())
    yield made
    made.editor.source.change_to(made.editor.opened.text)


def test_nodes_are_added_connected_edited_and_saved_and_each_step_is_undone(studio, own):
    editor, before = studio.editor, own.read_text()
    studio.app.click(studio.page.add)
    studio.choose("if")
    assert studio.canvas.chosen == "if" and editor.draft.faulty == {"if"}
    assert editor.inspector.form.problems["when"].text() == "This field is required."
    studio.join("add", "if")
    studio.choose("when")
    studio.join("if", OUTPUT)
    studio.type("then", "Added")
    assert studio.nodes["if"] == {"type": "if", "when": "$add", "then": "Added"} and not editor.draft.faults
    studio.key("Ctrl+S")
    assert own.read_text() == editor.source.text() and own.read_text().endswith('{"b": 1, "a": 2}}')
    assert not studio.page.dirty
    for _ in range(4):
        studio.key("Ctrl+Z")
    assert editor.source.text() == before and "if" not in studio.canvas.boxes
    studio.key("Ctrl+Shift+Z")
    assert studio.nodes["if"] == {"type": "if"}


def test_the_keyboard_chooses_renames_and_removes(studio):
    studio.key("Down")
    studio.key("Down")
    studio.key("F2")
    dialog = studio.app.dialog()
    dialog.field.setText("add")
    studio.app.press("Rename", dialog)
    studio.settle()
    assert "taken" in dialog.fault.text()
    dialog.field.setText("line")
    studio.app.press("Rename", dialog)
    studio.settle()
    assert studio.nodes["add"]["args"] == {"text": "$line"} and studio.canvas.chosen == "line"
    assert studio.nodes["line"] == NODES["words"]
    studio.key("Del")
    assert studio.nodes == {"add": NODES["add"] | {"args": {}}}


def test_an_edge_is_clicked_and_removed_and_a_cycle_is_refused(studio):
    studio.join("add", "words")
    studio.choose("with.add")
    assert "cycle" in studio.editor.message.text() and not studio.page.dirty
    between = (studio.at("words") + studio.at("add")) / 2
    studio.qtbot.mouseClick(studio.canvas.viewport(), LEFT, pos=between)
    studio.key("Del")
    assert studio.nodes["add"]["args"] == {}


def test_a_drag_from_anywhere_on_a_node_connects_it_and_moves_nothing(studio):
    before = studio.at("add")
    studio.drag(studio.at("words"), QPoint(30, 30))
    assert studio.at("add") == before and not studio.page.dirty
    studio.drag(studio.at("words"), studio.at(OUTPUT))
    studio.settle()
    assert json.loads(studio.editor.source.text())["output"] == "$words"


def test_a_fields_help_shows_no_markdown(studio):
    about = studio.editor.inspector.form.editor("args").accessibleDescription()
    assert about == "The JSON Schema of $input."


def test_dragging_pans_and_zooming_keeps_its_point(studio):
    before, zoom = studio.at("add"), studio.canvas.zoom
    studio.drag(QPoint(5, 5), QPoint(45, 35))
    assert studio.at("add") == before + QPoint(40, 30)
    studio.canvas.zoom_by(2, spot := studio.at("add"))
    assert studio.canvas.zoom == 2 * zoom and (studio.at("add") - spot).manhattanLength() <= 3


def test_faults_in_the_json_are_marked_as_it_is_typed(studio):
    source = studio.editor.source
    studio.click("add")
    source.change_to(source.text().replace("$words", "$wrds"))
    studio.settle()
    assert source.extraSelections()[0].cursor.selectedText() == '"text": "$wrds"'
    assert "Did you mean 'words'" in studio.editor.inspector.form.problems["args.text"].text()
    assert studio.editor.inspector.form.editor("args.text").text() == "$wrds"
    studio.qtbot.keyClicks(source, "}")
    studio.settle()
    assert "not JSON" in studio.editor.faults.item(0).text() and "add" in studio.canvas.boxes
    assert not studio.editor.inspector.isEnabled() and not studio.page.trial.go.isEnabled()


def test_a_run_shows_values_waits_for_a_yes_and_opens_again_from_the_runs_screen(studio, root, tmp_path):
    app, editor = studio.app, studio.editor
    editor.pages.setCurrentIndex(1)
    app.click(editor.trial.go)
    studio.settle()
    assert editor.states["add"].status == "waiting" and "glue" not in (root / "Inbox.md").read_text()
    app.press("Approve", editor.trial)
    studio.settle()
    assert editor.message.text() == "" and editor.states[OUTPUT].status == "done"
    studio.click("words")
    assert editor.value.toPlainText() == "Buy 🥕 glue" and "glue" in (root / "Inbox.md").read_text()
    studio.pick("chat")
    assert not editor.states
    app.window.records.show_run(None)
    app.settle()
    app.press("Show on graph", app.window.records.screen)
    studio.settle()
    assert editor.opened.id == "own" and editor.states["add"].status == "done"
    assert "changed since" not in editor.message.text()
    studio.page.export(tmp_path / "run.svg")
    studio.settle()
    assert "Buy 🥕 glue" in (tmp_path / "run.svg").read_text(encoding="utf-8")


def test_a_changed_built_in_runs_only_once_its_copy_is_enabled(studio):
    studio.pick("list_tasks")
    studio.type("description", " Mine.")
    studio.app.press("Save a copy")
    studio.settle()
    assert studio.page.title.text() == "my-list_tasks/list_tasks" and not studio.page.trial.go.isEnabled()
    studio.app.press("Enable…")
    studio.app.press("Allow and enable")
    studio.settle()
    studio.editor.pages.setCurrentIndex(1)
    studio.app.click(studio.page.trial.go)
    studio.settle()
    assert studio.page.trial.turn.run.status == "done" and OUTPUT in studio.editor.states


def test_unsaved_changes_are_asked_about_and_outlive_a_refused_save(studio, own):
    app = studio.app
    studio.type("description", "Mine")
    studio.pick("chat")
    app.press("Cancel", app.dialog())
    assert studio.editor.opened.id == "own" and studio.page.listing.currentRow() == 0
    own.write_text(theirs := own.read_text() + "\n")
    studio.screen.close()
    app.press("Save", app.dialog())
    studio.settle()
    assert "outside the Studio" in studio.editor.message.text() and own.read_text() == theirs
    assert studio.screen.isVisible() and studio.page.dirty
    app.window.quit()
    app.press("Cancel", app.dialog())
    QApplication.processEvents()
    assert app.window.isVisible() and not app.finished and studio.page.dirty
    studio.pick("chat")
    app.press("Discard", app.dialog())
    studio.settle()
    assert studio.editor.opened.id == "chat" and own.read_text() == theirs


def test_quitting_can_save_first(own, launch):
    studio = Studio(launch())
    studio.type("description", "Mine")
    studio.app.window.quit()
    studio.app.press("Save", studio.app.dialog())
    studio.app.until(lambda: studio.app.finished)
    assert json.loads(own.read_text())["description"] == "Mine"


def test_a_reload_after_a_conflict_loses_neither_version(studio, own):
    studio.type("description", "Mine")
    own.write_text(theirs := own.read_text().replace("Buy", "Get"))
    studio.key("Ctrl+S")
    studio.app.press("Reload")
    studio.settle()
    assert studio.editor.source.text() == theirs and not studio.page.dirty
    studio.key("Ctrl+Z")
    studio.key("Ctrl+S")
    assert json.loads(own.read_text())["description"] == "Mine"


def test_a_field_that_is_emptied_and_typed_again_keeps_its_place(studio):
    studio.click("words")
    studio.editor.inspector.form.editor("text").clear()
    studio.settle()
    assert "text" not in studio.nodes["words"]
    studio.type("text", "Get")
    assert list(studio.nodes["words"].items())[1] == ("text", "Get")


def test_a_new_scene_opens_sound_and_cannot_take_a_built_ins_name(studio, home):
    [new] = [each for each in studio.page.findChildren(QToolButton) if each.accessibleName() == "New scene"]
    studio.app.click(new)
    dialog = studio.app.dialog()
    for name in ("chat", "../up", "fresh"):
        dialog.field.setText(name)
        studio.app.press("Create", dialog)
        studio.settle()
    assert studio.editor.opened.id == "fresh" and studio.page.trial.go.isEnabled()
    assert sorted(each.name for each in home.glob("scenes/*")) == ["fresh.json", "own.json"]


def test_a_long_field_shows_its_start(studio):
    studio.pick("assistant")
    field = studio.editor.inspector.form.editor("description")
    assert field.text() and field.cursorPosition() == 0


def test_removing_the_node_that_feeds_the_output_says_what_to_do(studio):
    studio.click("add")
    studio.key("Del")
    assert any("output: nothing is connected to it" in str(each) for each in studio.editor.draft.faults)


def test_the_builders_own_scenes_are_listed_last(studio):
    titles = [each.title for each in studio.page.listing.rows]
    inner = [each for each in titles if each.startswith("build_")]
    assert inner and titles[-len(inner) :] == inner
