import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QLabel

from notewright.workspace import Workspace
from tests.desktop.driver import Held
from tests.mods import kit
from tests.mods.kit import capability, scene

AGENT = {"id": "helper", "description": "Helps."}
JOT = scene(
    "jot",
    capability("tasks.add", text="$input.text"),
    args={"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    reply="Jotted {{ args.text }} in {{ result.path }}.",
)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    for module in ("polling", "parts"):
        monkeypatch.setattr(f"notewright.desktop.mods.{module}.LOOK_MS", 300)


@pytest.fixture
def elsewhere(furnished):
    """The mods, as another process has them."""
    with Workspace(furnished) as workspace:
        yield workspace.mods


def show(app, name):
    page = app.window.mods.open_screen().mods
    app.until(lambda: name in [row.key for row in page.listing.rows])
    page.listing.setCurrentRow([row.key for row in page.listing.rows].index(name))
    app.until(lambda: page.detail and page.detail.mod["id"] == name)
    return page.detail


def words(widget):
    QApplication.processEvents()
    return [each.text() for each in widget.findChildren(QLabel) if each.isVisible() and each.text()]


def agents(app):
    picker = app.console.composer.agent
    return [picker.itemData(place) for place in range(picker.count())]


def drop(page, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    event = QDropEvent(QPointF(), actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    page.dropEvent(event)
    assert event.dropAction() == Qt.DropAction.CopyAction


def test_from_a_dropped_zip_to_its_removal(launch, tmp_path, home, handed):
    good = kit.write(tmp_path / "a", JOT, name="<b>A</b>", permissions=["tasks.add"], agents=[AGENT])
    bad = kit.write(tmp_path / "bad", permissions=["tasks.ad"])
    app = launch("Hello there.")
    app.shortcut("Ctrl+7")
    page = app.window.mods.screen.mods
    drop(page, Path(shutil.make_archive(tmp_path / "a", "zip", good)), bad)
    app.until(lambda: page.detail and page.detail.mod["id"] == "a")
    said, detail = page.news.toPlainText(), page.detail
    assert (
        "Installed <b>A</b>. It is off" in said and "bad was not installed" in said and "'tasks.add'?" in said
    )
    app.click(detail.switch)
    consent = app.dialog()
    assert "Add a task (tasks.add). It needs your yes." in words(consent)
    app.qtbot.keyClick(consent, Qt.Key.Key_Return)
    app.settle()
    assert not app.window.workspace.mods.get("a")["enabled"] and "a/helper" not in agents(app)
    app.click(detail.switch)
    app.press("Allow and enable")
    app.until(lambda: "a/helper" in agents(app))
    app.click(detail.folder)
    assert handed == [home / "mods" / "a"]
    app.press("Ask in the console")
    assert app.ask("Hi").run.agent == "a/helper"
    app.click(show(app, "a").switch)
    app.until(lambda: "a/helper" not in agents(app) and detail.mod["status"] == "off")
    app.click(detail.remove)
    app.press("Remove")
    app.until(lambda: "a" not in [row.key for row in page.listing.rows])
    assert not (home / "mods" / "a").exists()


def test_a_search_shows_the_first_mod_that_it_finds(launch, home):
    for name in ("aardvark", "zebra"):
        kit.write(home / "mods" / name, scene("hi"), name=name)
    app = launch()
    show(app, "aardvark")
    page = app.window.mods.screen.mods
    page.query.setText("zeb")
    app.until(lambda: page.detail.mod["id"] == "zebra")


def test_an_empty_thread_suggests_the_chosen_agents_own_requests(launch, home, elsewhere):
    kit.write(home / "mods" / "a", agents=[AGENT | {"examples": [{"say": "Help me <b>pack"}]}])
    elsewhere.enable("a", elsewhere.get("a"))
    app = launch()
    shown = app.console.suggestions
    app.press("Ask in the console", show(app, "a"))
    app.until(lambda: words(shown) == ["Ask a/helper", "Helps."])
    [example] = [each for each in shown.examples if each.isVisible()]
    app.click(example)
    assert app.console.composer.text() == "Help me <b>pack"
    app.console.composer.agent.choose("assistant")
    assert "Ask your notes" in words(shown)


def test_the_screen_follows_a_folder_as_it_widens_and_breaks(launch, home, elsewhere):
    app = launch()
    app.window.mods.open_screen()
    folder = kit.write(home / "mods" / "a", agents=[AGENT])
    detail = show(app, "a")
    elsewhere.enable("a")
    kit.edit(folder, permissions=["notes.trash"])
    app.until(lambda: detail.mod["status"] == "asks_more")
    app.click(detail.switch)
    assert words(app.dialog())[2:4] == [detail.mod["new"][0], "New"] and "notes.trash" in detail.mod["new"][0]
    kit.edit(folder, permissions=["notes.trash", "notes.edit"])
    app.until(lambda: len(detail.mod["new"]) == 2)
    app.press("Allow and enable")
    app.until(lambda: "has changed since it was shown" in detail.problem.text())
    kit.edit(folder, permissions=["notes.trsh"], agnets=[])
    app.until(lambda: detail.mod["errors"])
    faults = [each for each in words(detail) if each.startswith("mod.json: field")]
    assert len(faults) == 2 and detail.switch.text() == "Disable" and "a/helper" not in agents(app)


def test_a_mod_enabled_elsewhere_reaches_the_picker_and_the_open_note(launch, home, furnished, elsewhere):
    (furnished / "Jobs.md").write_text("```ask helper\nHi\n```\n\n- [ ] Greet 🤖 helper\n", encoding="utf-8")
    kit.write(home / "mods" / "a", agents=[AGENT])
    app = launch("Hello there.")
    app.open("Jobs.md")
    marks = app.window.tabs.current_page().blocks.marks
    assert "task" not in [mark.block.kind for mark in marks.all]
    elsewhere.enable("a")
    app.until(lambda: "a/helper" in agents(app) and len(marks.all) == 2)
    app.run_block("Jobs.md", 2)
    app.until(lambda: "> Hello there." in app.window.workspace.vault.read("Jobs.md").text)


def test_an_action_is_filled_approved_and_undone(launch, home, furnished, elsewhere):
    kit.write(home / "mods" / "a", JOT, permissions=["tasks.add"])
    app = launch()
    detail, inbox = show(app, "a"), furnished / "Inbox.md"
    detail.pages.setCurrentIndex(1)
    runner = detail.runner
    assert not runner.go.isEnabled()
    elsewhere.enable("a")
    app.until(runner.go.isEnabled)
    app.click(runner.go)
    assert runner.turn is None and "Fill this in." in words(runner)
    app.qtbot.keyClicks(runner.form.editor("text"), "Oil the gate\r")
    app.until(lambda: runner.turn.cards)
    assert "Oil" not in inbox.read_text("utf-8")
    app.press("Approve", runner)
    app.until(lambda: runner.turn.answer.toPlainText() == "Jotted Oil the gate in Inbox.md.")
    assert "Oil the gate" in inbox.read_text("utf-8")
    app.press("Undo changes", runner)
    app.until(lambda: "Its changes were undone." in words(runner))
    assert "Oil" not in inbox.read_text("utf-8")
    # Decided in another place.
    app.click(runner.go)
    app.until(lambda: runner.turn.cards)
    app.window.workspace.decide(runner.turn.run.approval, False)
    app.until(lambda: "Denied" in words(runner))


@pytest.mark.parametrize("by", ["button", "closing"])
def test_an_action_can_be_stopped(launch, home, elsewhere, furnished, by):
    kit.write(home / "mods" / "a", scene("think", {"type": "agent_brain", "message": "Hi"}))
    elsewhere.enable("a")
    app = launch(held := Held())
    detail = show(app, "a")
    detail.pages.setCurrentIndex(1)
    app.click(detail.runner.go)
    app.until(held.reached.is_set)
    if by == "button":
        app.press("Stop", detail)
        app.until(lambda: "Stopped." in words(detail))
    app.close()
    with Workspace(furnished) as workspace:
        assert [run.status for run in workspace.runs.list()] == ["cancelled"]


def test_settings_from_the_keyboard(launch, home, elsewhere):
    properties = {"cups": {"type": "integer", "minimum": 1, "default": 2}, "bean": {"type": "string"}}
    folder = kit.write(home / "mods" / "a", settings={"type": "object", "properties": properties})
    app = launch()
    detail = show(app, "a")
    detail.pages.setCurrentIndex(2)
    settings = detail.settings
    app.until(detail.isActiveWindow)
    detail.pages.setFocus()
    for expected in (settings.form.editor("cups"), settings.form.editor("bean"), settings.save):
        app.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        assert QApplication.focusWidget() is expected
    app.qtbot.keyClicks(settings.form.editor("bean"), "Kona")
    # What is typed outlives a change to the mod.
    kit.edit(folder, version="2")
    app.until(lambda: detail.mod["version"] == "2")
    app.click(settings.save)
    app.until(lambda: settings.outcome.text() == "Saved.")
    kit.edit(folder, settings={"properties": properties | {"cups": {"type": "integer", "default": 3}}})
    assert elsewhere.settings("a")["values"] == {"cups": 3, "bean": "Kona"}
    app.until(lambda: settings.form.editor("cups").text() == "3")
    app.click(settings.restore)
    app.click(settings.save)
    app.until(lambda: elsewhere.settings("a")["values"] == {"cups": 3})
