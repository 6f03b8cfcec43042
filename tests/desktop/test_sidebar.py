import shutil

import pytest
from PySide6.QtCore import Qt


def item(app, text):
    [found] = app.window.sidebar.tree.findItems(text, Qt.MatchFlag.MatchRecursive)
    return found


def new_note(app, name):
    app.shortcut("Ctrl+N")
    dialog = app.dialog()
    dialog.field.setText(name)
    app.press("Create", dialog)
    app.settle()


def test_the_tree_follows_outside_changes_and_keeps_its_folders_open(launch, furnished):
    app = launch()
    tree, garden = app.window.sidebar.tree, item(app, "Garden")
    app.click_item(tree, garden)
    for name in ("Week 10", "Week 2"):
        (furnished / "Garden" / f"{name}.md").write_text("")
    (furnished / "Inbox.md").unlink()
    app.until(lambda: garden.childCount() == 3 and "Inbox.md" not in tree.paths())
    assert [garden.child(n).text(0) for n in range(3)] == ["Plan", "Week 2", "Week 10"]
    assert garden.isExpanded()
    shutil.rmtree(furnished / "Garden")
    app.until(lambda: tree.topLevelItemCount() == 1)


def test_notes_open_by_click_and_by_keyboard(launch, qtbot):
    app = launch()
    tree, tabs = app.window.sidebar.tree, app.window.tabs
    app.click_item(tree, item(app, "Inbox"))
    app.until(lambda: tabs.current_path() == "Inbox.md")
    app.shortcut("Ctrl+1")
    assert tree.hasFocus()
    qtbot.keyClick(tree, Qt.Key.Key_Down)
    qtbot.keyClick(tree, Qt.Key.Key_Return)
    app.until(lambda: tabs.current_path() == "Welcome.md")


def test_a_new_note_goes_in_the_selected_folder_and_opens(launch, furnished):
    app = launch()
    app.click_item(app.window.sidebar.tree, item(app, "Garden"))
    new_note(app, "Seeds & soil")
    assert (furnished / "Garden" / "Seeds & soil.md").exists()
    assert app.window.tabs.current_path() == "Garden/Seeds & soil.md"


@pytest.mark.parametrize("name", ["Inbox", "../Outside"])
def test_a_bad_name_is_explained_and_changes_nothing(launch, furnished, name):
    before = {path: path.read_bytes() for path in furnished.parent.rglob("*.md")}
    app = launch()
    new_note(app, name)
    assert name in app.dialog().fault.text()
    assert app.dialog().field.text() == name
    app.dialog().close()
    assert {path: path.read_bytes() for path in furnished.parent.rglob("*.md")} == before


def test_a_note_goes_to_the_trash_only_after_a_yes(launch, furnished, qtbot):
    app = launch()
    for answer, remains in (("Cancel", True), ("Move to trash", False)):
        qtbot.keyClick(app.window.sidebar.tree, Qt.Key.Key_Delete)
        app.press(answer, app.dialog())
        app.settle()
        assert (furnished / "Welcome.md").exists() is remains
    assert (furnished / ".trash" / "Welcome.md").exists()
    assert app.window.tabs.open_paths() == []
