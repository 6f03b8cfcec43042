import re

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent, QTextCursor
from PySide6.QtWidgets import QApplication

from notewright.desktop.links.completion import Completion
from notewright.desktop.links.offers import link_for, typed_at
from notewright.desktop.links.picker import Picker

NOTES = {
    "People/Ada.md": "---\naliases: [Countess]\ntags: [people/maths]\n---\n# Life\n\nBorn 1815.\n\n## Work\n",
    "Diary.md": "😀 Met [[Ada#Work|her]] #people\n\n`[[Ada]]` #not-code `#code`\n\nlast\n",
}
Key = Qt.Key


@pytest.fixture
def app(launch, furnished):
    for path, text in NOTES.items():
        (furnished / path).parent.mkdir(exist_ok=True)
        (furnished / path).write_bytes(text.encode())
    app = launch()
    app.until(app.window.tabs.current_path)
    return app


def keys(app, text="", *more):
    for letter in text:
        app.qtbot.keyClicks(QApplication.focusWidget(), letter)
    app.settle()
    app.settle()
    for key in more:
        app.qtbot.keyClick(QApplication.focusWidget(), key)
    app.settle()


def picker(app):
    return next(each for each in app.window.findChildren(Picker) if each.isVisible())


def read(root, path):
    return (root / path).read_bytes().decode()


def test_the_switcher_opens_by_alias_goes_back_and_creates(app, root):
    app.shortcut("Ctrl+O")
    keys(app, "countes", Key.Key_Return)
    assert app.window.tabs.current_path() == "People/Ada.md"
    app.shortcut("Ctrl+O")
    keys(app, "", Key.Key_Return)
    assert app.window.tabs.current_path() == "Welcome.md"
    app.shortcut("Ctrl+O")
    keys(app, "Ideas/Zebra", Key.Key_Return)
    assert app.window.tabs.current_path() == "Ideas/Zebra.md" and read(root, "Ideas/Zebra.md") == ""
    app.shortcut("Ctrl+O")
    keys(app, "", Key.Key_Escape)
    assert app.window.tabs.current_page().view.hasFocus()


def test_the_palette_runs_a_command_and_no_two_share_keys(app):
    app.shortcut("Ctrl+P")
    shortcuts = [each.detail for each in picker(app).rows.options if each.detail]
    assert "Ctrl+Shift+H" in shortcuts and len(set(shortcuts)) == len(shortcuts)
    keys(app, "hide cons", Key.Key_Return)
    assert app.window.console.isHidden()
    app.shortcut("Ctrl+P")
    assert picker(app).rows.current.name == "Show or hide console"


def test_completion_of_links_tags_and_agents(app, root):
    view = app.open("Diary.md")
    app.shortcut("Ctrl+2")
    for typed, line in [
        ("[[count", "[[Ada|Countess]]"),
        ("![[ad#wo", "![[Ada#Work]]"),
        ("see #mat", "see #people/maths "),
        ("- [ ] Sum up @ass", "- [ ] Sum up 🤖 assistant "),
        ("[[Ada^born", r"[[Ada#^ID]]"),
        ("```ask ta", "```ask tasks "),
    ]:
        view.moveCursor(QTextCursor.MoveOperation.End)
        view.note.insert(view.textCursor(), "\n\n")
        keys(app, typed, Key.Key_Return)
        assert re.sub(r"\^\w{6}", "^ID", view.textCursor().block().text()) == line
    [block_id] = re.findall(r"#(\^\w+)", view.toPlainText())
    assert read(root, "People/Ada.md") == NOTES["People/Ada.md"].replace("1815.", f"1815. {block_id}")


def test_completion_gives_way(app):
    view = app.open("Diary.md", 5)
    app.shortcut("Ctrl+2")
    popup = app.window.tabs.current_page().findChild(Completion)
    keys(app, "x #people", Key.Key_Return)
    assert view.toPlainText().endswith("x #people\nlast\n")
    keys(app, "[[a")
    assert popup.isVisible()
    keys(app, "", Key.Key_Escape)
    keys(app, "d")
    assert popup.isHidden()


@pytest.mark.parametrize(
    "before", ["#", "## ", "a#b", "`[[a", "`x #a", "[[a|b", "[[a]] ", "me @a", "agent: a"]
)
def test_nothing_is_offered(before):
    assert typed_at(before, in_code=False) is None


def test_a_link_is_written_to_suit_its_place():
    assert link_for("Ada", "Ada.md", "", "", "", "da#Work|her]] x", {}) == ("[[Ada#Work|her]]", 13)
    assert link_for("A/Ada", "A/Ada.md", "", "", "| ", " |", {}) == (r"[[A/Ada\|Ada]]", 0)
    assert link_for("A b", "A b.md", "", "", "", "]]", {"useMarkdownLinks": True}) == ("[A b](A%20b.md)", 2)


def test_the_panes_list_and_lead(app, root):
    links = app.window.links
    app.open("People/Ada.md")
    app.shortcut("Ctrl+Shift+L")
    assert [item.text(0) for item in links.outline.rows.items] == ["Life", "Work"]
    app.click_item(links.outline.rows, links.outline.rows.items[1])
    assert app.at() == ("People/Ada.md", 9)
    app.shortcut("Ctrl+Shift+B")
    app.until(lambda: links.backlinks.hits.results)
    [found] = links.backlinks.hits.results
    assert (found.path, found.snippet.text) == ("Diary.md", "😀 Met her #people")
    (root / "New.md").write_text("[x](People/Ada.md)")
    app.until(lambda: len(links.backlinks.hits.results) == 2)
    app.shortcut("Ctrl+Shift+G")
    rows = links.tags.rows
    assert [(each.text(0), each.text(1)) for each in rows.items] == [
        ("#not-code", "1"),
        ("#people", "2"),
        ("maths", "1"),
    ]
    app.click_item(rows, rows.items[2])
    app.until(lambda: [hit.path for hit in app.window.sidebar.search.results.results] == ["People/Ada.md"])


def test_back_and_forward(app):
    tabs = app.window.tabs
    app.open("Diary.md", 3)
    for target in ("Ada#Work", "Ada#Life"):
        tabs.follow_link("Diary.md", target)
        app.settle()
    app.shortcut("Alt+Left")
    assert app.at() == ("People/Ada.md", 9)
    app.qtbot.mouseClick(tabs.current_page().view.viewport(), Qt.MouseButton.BackButton)
    assert app.at() == ("Diary.md", 3)
    app.shortcut("Alt+Right")
    assert app.at() == ("People/Ada.md", 9)
    app.shortcut("Ctrl+W")
    app.shortcut("Ctrl+Shift+T")
    app.settle()
    assert app.at() == ("People/Ada.md", 9)


def test_a_link_makes_its_note_where_obsidian_would_and_nowhere_else(app, root):
    (root / ".obsidian").mkdir()
    (root / ".obsidian/app.json").write_text('{"newFileLocation": "current"}')
    before = set(root.parent.glob("vault/**/*.md")) | set(root.parent.glob("*.md"))
    for target in ("Bob#Phone", "../../Out", ".obsidian/x", "gone.png", "Gone#line=3", "What?"):
        app.window.tabs.follow_link("People/Ada.md", target)
        app.settle()
    after = set(root.parent.glob("vault/**/*.md")) | set(root.parent.glob("*.md"))
    assert after - before == {root / "People/Bob.md"}


def test_renaming_an_open_note_keeps_all_typing_and_is_undone(app, root):
    tabs = app.window.tabs
    diary, ada = app.open("Diary.md", 5), app.open("People/Ada.md", 7)
    app.shortcut("F2")
    dialog = app.dialog()
    for name in ("a|b", "Lovelace"):
        assert dialog.fault.isVisible() == (name == "Lovelace")
        if name == "Lovelace":
            diary.insertPlainText("[[ada]] ")
            ada.insertPlainText("[[Ada#Life]] ")
        dialog.field.setText(name)
        app.qtbot.keyClick(dialog.field, Key.Key_Return)
        app.settle()
    assert tabs.open_paths()[1:] == ["Diary.md", "People/Lovelace.md"] and tabs.current_page().view is ada
    assert (
        "[[Lovelace#Life]] Born" in read(root, "People/Lovelace.md") and not (root / "People/Ada.md").exists()
    )
    typed = NOTES["Diary.md"].replace("last", "[[ada]] last")
    assert read(root, "Diary.md") == typed.replace("Ada#", "Lovelace#").replace("[[ada", "[[Lovelace")
    app.window.links.renaming.undo()
    app.press("Move back")
    app.settle()
    assert read(root, "Diary.md") == typed and tabs.current_path() == "People/Ada.md"
    assert not any(page.buffer.trouble for page in tabs.pages())


def test_a_folder_is_dropped_and_an_attachment_moved(app, root):
    tree = app.window.sidebar.tree
    (root / "pic.png").write_bytes(b"x")
    (root / "Pics.md").write_text("![](pic.png)")
    app.until(lambda: "pic.png" in tree.files())
    app.window.links.renaming.choose_folder("pic.png")
    keys(app, "peop", Key.Key_Return)
    assert read(root, "Pics.md") == "![](People/pic.png)"
    tree.reveal("People/")
    at, data = QPointF(tree.visualItemRect(tree.topLevelItem(0)).center()), QMimeData()
    tree.dropEvent(
        QDropEvent(
            at, Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        )
    )
    app.until(lambda: read(root, "Pics.md") == "![](Garden/People/pic.png)")


def test_an_outside_rename_is_followed(app, root):
    view, tabs = app.open("People/Ada.md", 7), app.window.tabs
    view.insertPlainText("Typed. ")
    (root / "People/Ada.md").rename(root / "People/Byron.md")
    app.until(lambda: tabs.current_path() == "People/Byron.md")
    (root / "People").rename(root / "Folk")
    app.until(lambda: tabs.current_path() == "Folk/Byron.md")
    app.until(lambda: "Typed. Born" in read(root, "Folk/Byron.md"))
    assert not tabs.current_page().buffer.trouble and not (root / "People").exists()


def test_tabs_layout_and_recent_vaults_come_back(app, launch, root, tmp_path):
    for path, line in (("Inbox.md", 1), ("People/Ada.md", 7), ("Diary.md", 3), ("People/Ada.md", None)):
        app.open(path, line)
    app.window.console.hide()
    app.window.sidebar.show_page("Tags")
    app.close()
    (root / "Inbox.md").unlink()
    (tmp_path / "other").mkdir()
    app = launch(vault=tmp_path / "other")
    app.shortcut("Ctrl+P")
    keys(app, "recent vaults: vault", Key.Key_Return)
    app.until(lambda: app.window.workspace.vault.root == root and len(app.window.tabs.pages()) == 3)
    assert app.window.tabs.places() == [("Welcome.md", 1), ("People/Ada.md", 7), ("Diary.md", 3)]
    assert app.at() == ("People/Ada.md", 7) and app.window.console.isHidden()
    assert app.window.links.tags.isVisible() and app.window.sidebar.tree.unfolded() == ["People/"]
