import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication

from notewright.blocks.parse import find_blocks
from notewright.desktop.links.completion import Completion
from notewright.desktop.links.picker import Picker
from notewright.desktop.writing.finding import FindBar
from notewright.desktop.writing.inserting import choose_template
from notewright.vault.revisions import Place


@pytest.fixture
def write(launch, furnished):
    """Opens a note with this text. « and » mark the selection, or ¦ the cursor."""

    def write(text, *replies):
        plain = text.replace("«", "").replace("»", "").replace("¦", "")
        (furnished / "Note.md").write_bytes(plain.encode())
        app = launch(*replies)
        view = app.open("Note.md")
        marked = text.replace("¦", "«»").replace("\r\n", "\n")
        ends = marked.partition("«")[0], marked.replace("«", "").partition("»")[0]
        view.setTextCursor(view.cursor_for(*(Place(x.count("\n"), len(x.rpartition("\n")[2])) for x in ends)))
        return app, view

    return write


def settings(root, name, **values):
    (root / ".obsidian").mkdir(exist_ok=True)
    (root / ".obsidian" / f"{name}.json").write_text(json.dumps(values))


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("- [x] 🙂 a¦\r\nb\n", "Return", "- [x] 🙂 a\r\n- [ ] \r\nb\n"),
        ("1. a¦\n2. b\n", "Return", "1. a\n2. \n3. b\n"),
        ("> - a\n> - ¦\n", "Return", "> - a\n> \n"),
        ("* * *¦", "Return", "* * *\n"),
        ("¦---\na: 1\n---\n", "Ctrl+K", "---\na: 1\n---\n"),
        ("- a¦\n", "Shift+Return", "- a\n  \n"),
        ("```\n  - a¦\n```\n", "Return", "```\n  - a\n  \n```\n"),
        ("1. a\n2. b¦\n   more\n3. c\n", "Tab", "1. a\n\t1. b\n\t   more\n2. c\n"),
        ("- a\n  - b¦\n", "Shift+Tab", "- a\n- b\n"),
        ("🙂 «two words» here", "Ctrl+B", "🙂 **two words** here"),
        ("a ***wo¦rd*** b", "Ctrl+I", "a **word** b"),
        ("«- [ ] one 📅 2026-03-03\n- two»\n", "Ctrl+B", "- [ ] **one** 📅 2026-03-03\n- **two**\n"),
        ("see «this»", "Ctrl+K", "see [this]()"),
        ("# Ti¦tle", "Ctrl+Alt+2", "## Title"),
        ("|a|b|\r\n|-|-|\r\n|1|2¦|\r\n", "Tab", "|a|b|\r\n|-|-|\r\n|1|2|\r\n|  |  |\r\n"),
        ("«a\n- b»\n", "Ctrl+Shift+C", "- [ ] a\n- [ ] b\n"),
    ],
)
def test_a_key_makes_its_change_in_one_undo_step(write, before, keys, after):
    app, view = write(before)
    was = view.note.text()
    app.shortcut(keys)
    assert view.note.text() == after
    view.undo()
    assert view.note.text() == was


@pytest.mark.parametrize("away", ["Ctrl+3", "Ctrl+Shift+F", "Ctrl+F", "Ctrl+1", "Ctrl+E"])
def test_formatting_keys_elsewhere_leave_the_note_alone(write, away):
    app, view = write("«word»")
    app.shortcut(away)
    app.settle()
    app.shortcut("Ctrl+B")
    assert view.note.text() == "word"


def test_the_palette_formats_the_note_that_it_was_opened_from(write):
    app, view = write("«word»")
    app.shortcut("Ctrl+P")
    app.qtbot.keyClicks(app.window.findChild(Picker).query, "bold\r")
    app.settle()
    assert view.note.text() == "**word**"


def test_find_and_replace_take_text_as_text(write):
    app, view = write("¦a.c 🙂 A.C\r\nabc a.c\n")
    app.shortcut("Ctrl+H")
    bar = app.window.findChild(FindBar)
    app.qtbot.keyClicks(bar.words, "a.c\r")
    assert (bar.count.text(), view.selected()) == ("2 of 3", "A.C")
    bar.instead.setFocus()
    app.qtbot.keyClicks(bar.instead, r"\1" + "\r")
    app.press("All", bar)
    assert view.note.text() == "\\1 🙂 \\1\r\nabc \\1\n"
    view.undo()
    assert view.note.text() == "a.c 🙂 \\1\r\nabc a.c\n"


def test_images_and_files_go_to_obsidians_folder_and_replace_nothing(write, furnished, tmp_path):
    settings(furnished, "app", attachmentFolderPath="Files")
    app, view = write("¦")
    image = QImage(4, 4, QImage.Format.Format_RGB32)
    (tmp_path / "a [1].pdf").write_bytes(b"%PDF")
    pasted, dropped = QMimeData(), QMimeData()
    pasted.setImageData(image)
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "a [1].pdf")])
    for data in (pasted, pasted, dropped):
        view.insertFromMimeData(data)
        app.settle()
    name = "Pasted image 20260302091400"
    assert view.note.text() == f"![[{name}.png]] ![[{name} 1.png]] [[a 1.pdf]]"
    assert len(list((furnished / "Files").iterdir())) == 3


def test_the_slash_menu_inserts_a_block_that_runs(write):
    app, view = write("Words.\n\n¦")
    app.qtbot.keyClicks(view, "/as")
    menu = app.window.tabs.current_page().findChild(Completion)
    app.until(menu.isVisible)
    app.qtbot.keyClicks(view, "\rWhy?")
    assert view.note.text() == "Words.\n\n```ask\nWhy?\n```\n"
    assert [each.prompt for each in find_blocks(view.note.text(), ["assistant"])] == ["Why?"]


def test_the_properties_form_writes_only_what_was_changed(write):
    front = "---\r\na:   'x'  # why\r\nold: 1\r\nn: 007\r\nday: 2026-01-01\r\n---\r\nBody¦"
    app, view = write(front)
    app.shortcut("Ctrl+;")
    dialog = app.dialog()
    dialog.properties["day"].editor.setText("tomorrow")
    dialog.properties["old"].removed = True
    dialog.name.setText("tags")
    dialog.add()
    dialog.properties["tags"].editor.setText("p, q")
    app.press("Save", dialog)
    app.settle()
    assert (
        view.note.text()
        == "---\r\na:   'x'  # why\r\nn: 007\r\nday: 2026-03-03\r\ntags:\r\n  - p\r\n  - q\r\n---\r\nBody"
    )
    view.undo()
    assert view.note.text() == front[:-1]


def test_daily_notes_and_templates_follow_obsidians_settings(write, furnished):
    settings(furnished, "daily-notes", folder="Log", format="YYYY/MMM Do", template="T/Day")
    settings(furnished, "templates", folder="T")
    (furnished / "T").mkdir()
    (furnished / "T/Day.md").write_text("---\nkind: day\nmood: ok\n---\n{{title}} {{date:dddd}} {{odd}}\n")
    app, view = write("---\nmood: bad\n---\n¦")
    app.qtbot.keyClicks(view, "/templ")
    app.until(app.window.tabs.current_page().findChild(Completion).isVisible)
    app.qtbot.keyClick(view, Qt.Key.Key_Return)
    app.settle()
    app.qtbot.keyClick(app.window.findChild(Picker).query, Qt.Key.Key_Return)
    app.settle()
    assert view.note.text() == "---\nmood: bad\nkind: day\n---\nNote Monday {{odd}}\n"
    app.shortcut("Ctrl+D")
    app.until(lambda: app.window.tabs.current_path() == "Log/2026/Mar 2nd.md")
    assert (furnished / "Log/2026/Mar 2nd.md").read_text().endswith("Mar 2nd Monday {{odd}}\n")


@pytest.mark.parametrize(
    ("choice", "after"), [("Accept", "We have\u00a0it"), ("Reject", "We has\u00a0[[it]]")]
)
def test_a_rewrite_is_a_diff_that_lands_only_when_accepted(write, choice, after):
    app, view = write("Top\r\n\r\n- We ¦has\u00a0[[it]]\r\n", "Here is the text:\nWe have it")
    app.shortcut("Ctrl+R")
    dialog = app.dialog()
    app.press("Fix mistakes", dialog)
    app.until(dialog.take.isEnabled)
    assert dialog.remark.text() == "It leaves out [[it]]."
    assert "We has" in view.note.text()
    app.press(choice, dialog)
    QApplication.processEvents()
    assert view.note.text() == f"Top\r\n\r\n- {after}\r\n"


def test_no_two_commands_share_a_key(write):
    app, _ = write("¦")
    keys = [key.toString() for each in app.window.findChildren(QAction) for key in each.shortcuts()]
    assert sorted(keys) == sorted(set(keys))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("¦---\r\na: 1\r\n---\r\nOld\n", "---\r\na: 1\r\nday: 2026-03-02\r\n---\r\nNew\r\n!Old\n"),
        ("---\na: ¦1\n---", "---\na: 1\nday: 2026-03-02\n---\nNew\n!"),
        ("🙂 «gone» stays\n", "---\nday: 2026-03-02\n---\n🙂 New\n! stays\n"),
        ("¦", "---\nday: 2026-03-02\n---\nNew\n!"),
    ],
)
def test_a_template_goes_below_the_properties_in_one_undo_step(write, furnished, before, after):
    (furnished / "Templates").mkdir()
    (furnished / "Templates/Day.md").write_text("---\nday: {{date}}\n---\nNew\n")
    app, view = write(before)
    was = view.note.text()
    choose_template(app.window.workspace, app.window.tabs.current_page())
    app.settle()
    app.qtbot.keyClick(app.window.findChild(Picker).query, Qt.Key.Key_Return)
    app.settle()
    app.qtbot.keyClicks(view, "!")
    assert view.note.text() == after
    view.undo()
    view.undo()
    assert view.note.text() == was


def test_a_pasted_file_does_not_break_the_properties(write, tmp_path):
    app, view = write("¦---\na: 1\n---\n# Title\n")
    (tmp_path / "a.pdf").write_bytes(b"%PDF")
    view.attached.emit([tmp_path / "a.pdf"])
    app.settle()
    assert view.note.text() == "---\na: 1\n---\n[[a.pdf]]\n# Title\n"


def test_enter_in_the_instruction_asks_again_and_accepts_nothing(write):
    app, view = write("We ¦has it\n", "We have it", "We got it")
    app.shortcut("Ctrl+R")
    dialog = app.dialog()
    for words in ("have", "got"):
        dialog.instruction.setFocus()
        app.qtbot.keyClicks(dialog.instruction, f"{words}\r")
        app.until(lambda words=words: words in dialog.diff.toPlainText())
    assert dialog.isVisible() and view.note.text() == "We has it\n"


def test_a_note_opens_at_its_top(write):
    app, _ = write("¦")
    app.window.workspace.vault.write("Long.md", None, "# A long heading\n\n" + "Words.\n\n" * 80, "person")
    assert app.open("Long.md").verticalScrollBar().value() == 0


HEAD = "| a | b |\n| - | :-: |\n"


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        (
            "| «a» | b |\n|-|-|\n|  |  |",
            "Who\tWhat\tSam\t2\tJo",
            "| Who | What |\n|-|-|\n| Sam | 2 |\n| Jo |  |",
        ),
        (HEAD + "| 1¦ | 2 |\n", "\rx", HEAD + "| 1 | 2 |\n| x |  |\n"),
        (HEAD + "| 1¦ | 2 |\n", "\r\rDone", HEAD + "| 1 | 2 |\n\nDone\n"),
        (HEAD + "| 🙂¦ [[n\\|m]] | 2 |\n", "\tx", HEAD + "| 🙂 [[n\\|m]] | x |\n"),
        (HEAD + "| 1 | 2 |¦", "\r| 3\t4", HEAD + "| 1 | 2 |\n| 3 | 4 |"),
        ("> | a¦ |\n> |---|\n", "\tx\r\ry", "> | a |\n> |---|\n> | x |\n>\n> y\n"),
        ("| no¦ | table |\n", "\t", "| no\t | table |\n"),
        ("```\n" + HEAD + "| 1¦ | 2 |\n```", "\t", "```\n" + HEAD + "| 1\t | 2 |\n```"),
    ],
)
def test_tab_and_enter_fill_in_a_markdown_table(write, before, keys, after):
    app, view = write(before)
    app.qtbot.keyClicks(view, keys)
    assert view.note.text() == after


def test_shift_tab_goes_back_through_a_table_and_stops_at_its_first_cell(write):
    app, view = write(HEAD + "| 1 | 2¦ |\n")
    visited = []
    for _ in range(4):
        app.shortcut("Shift+Tab")
        visited.append(view.selected())
    assert visited == ["1", "b", "a", "a"]


@pytest.mark.parametrize(
    ("before", "after"),
    [("---\na: 1\n---\nBody", "---\na: 1\n---\n\nxBody"), ("---\na: 1\n---", "---\na: 1\n---\nx")],
)
def test_typing_in_a_note_just_opened_keeps_its_properties(launch, furnished, before, after):
    (furnished / "Note.md").write_text(before)
    app = launch()
    view = app.open("Note.md")
    assert view.firstVisibleBlock().blockNumber() == 0
    app.qtbot.keyClicks(view, "\rx")
    assert view.note.text() == after


def test_a_property_is_added_by_keys_alone(write):
    app, view = write("Body¦")
    app.shortcut("Ctrl+;")
    dialog = app.dialog()
    app.qtbot.keyClicks(dialog.focusWidget(), "status\r")
    app.qtbot.keyClicks(dialog.focusWidget(), "draft\r")
    app.settle()
    assert view.note.text() == "---\nstatus: draft\n---\nBody"


def test_tab_leads_from_find_to_replace_and_escape_closes_from_a_button(write):
    app, view = write("¦a cat")
    app.shortcut("Ctrl+H")
    for keys in ("cat\t", "dog\r"):
        app.qtbot.keyClicks(QApplication.focusWidget(), keys)
    assert view.note.text() == "a dog"
    bar = app.window.findChild(FindBar)
    bar.case.setFocus()
    app.shortcut("Esc")
    assert bar.isHidden() and view.hasFocus()


def drop(view, data, place=None):
    moving, buttons = Qt.DropAction.MoveAction, Qt.MouseButton.LeftButton
    facts = moving | Qt.DropAction.CopyAction, data, buttons, Qt.KeyboardModifier.ShiftModifier
    at = QPointF((place or view.cursorRect()).center())
    for event in (QDragEnterEvent(at, *facts), QDragMoveEvent(at, *facts), QDropEvent(at, *facts)):
        assert event.proposedAction() == moving
        QApplication.sendEvent(view.viewport(), event)
    return event


def test_a_dropped_file_is_copied_even_if_its_source_offers_to_move_it(write, furnished, tmp_path):
    app, view = write("See ¦")
    (tmp_path / "plan.pdf").write_bytes(b"%PDF")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "plan.pdf")])
    event = drop(view, data)
    assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    app.settle()
    assert view.note.text() == "See [[plan.pdf]]" and (furnished / "plan.pdf").read_bytes() == b"%PDF"


def test_a_note_dragged_from_the_files_is_linked_and_not_copied(write, furnished):
    app, view = write("See ¦")
    tree = app.window.sidebar.tree
    tree.reveal("Garden/Plan.md")
    drop(view, tree.mimeData(tree.selectedItems()))
    app.settle()
    assert view.note.text() == "See [[Plan]]" and not (furnished / "Plan.md").exists()
    assert tree.model().supportedDragActions() == Qt.DropAction.CopyAction


def test_a_property_that_is_removed_added_and_removed_again_goes(write):
    app, view = write("---\na: 1\nb: 2\n---\n¦")
    app.shortcut("Ctrl+;")
    dialog = app.dialog()
    dialog.properties["a"].removed = True
    dialog.name.setText("a")
    dialog.add()
    dialog.properties["a"].removed = True
    app.press("Save", dialog)
    app.settle()
    assert view.note.text() == "---\nb: 2\n---\n"


@pytest.mark.parametrize(
    ("key", "items"),
    [
        ("files", ['"![[a.png]]"', '"[[a.png]]"', '"[[b#c|d]]"', "plain"]),
        ("times", ["2026-03-02T10:00+05:00", "2026-03-02 09:00", "2026-03-04"]),
        ("tags", ['"#x"', "007", "1.50", "true", '" padded "', '"a, b"', '"two\\nlines"']),
    ],
)
def test_changing_one_item_of_a_list_leaves_the_others_as_written(write, key, items):
    front = f"---\n{key}:\n" + "".join(f"  - {item}\n" for item in items)
    app, view = write(f"{front}  - 2026-01-01\n---\n¦")
    app.shortcut("Ctrl+;")
    dialog = app.dialog()
    editor = dialog.properties[key].editor
    editor.setText(editor.text().removesuffix(", 2026-01-01"))
    app.press("Save", dialog)
    app.settle()
    assert view.note.text() == f"{front}---\n"


@pytest.mark.parametrize(
    ("note", "front", "after", "told"),
    [
        ("Old ¦", "a: 1\nb: [", "---\na: 1\n---\nOld New", "T.md"),
        ("---\na: [\n---\n¦", "a: 1", "---\na: [\n---\nNew", ""),
        ("---\na: [\n---\n¦", "b: 1", "---\na: [\n---\nNew", "“b”"),
    ],
)
def test_a_templates_properties_are_not_dropped_in_silence(write, furnished, note, front, after, told):
    (furnished / "Templates").mkdir()
    (furnished / "Templates/T.md").write_text(f"---\n{front}\n---\nNew")
    app, view = write(note)
    page, said = app.window.tabs.current_page(), []
    page.buffer.message.connect(said.append)
    choose_template(app.window.workspace, page)
    app.settle()
    app.qtbot.keyClick(app.window.findChild(Picker).query, Qt.Key.Key_Return)
    app.settle()
    assert view.note.text() == after
    assert [told in each for each in said] == [True] * bool(told)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("¦Top", "[[a.pdf]] Top"),
        ("Look!¦", "Look! [[a.pdf]]"),
        ("🙂¦here", "🙂 [[a.pdf]] here"),
        ("a\n(«this»).", "a\n([[a.pdf]])."),
        ("a\n¦\nb", "a\n[[a.pdf]]\nb"),
    ],
)
def test_an_attachment_stands_apart_from_the_words_beside_it(write, tmp_path, before, after):
    app, view = write(before)
    (tmp_path / "a.pdf").write_bytes(b"%PDF")
    view.attached.emit([tmp_path / "a.pdf"])
    app.settle()
    assert view.note.text() == after


def test_files_dropped_on_the_tree_are_copied_there_and_replace_nothing(write, furnished, tmp_path):
    app, _ = write("¦")
    tree, said, plan = app.window.sidebar.tree, [], (furnished / "Garden/Plan.md").read_text()
    tree.message.connect(said.append)
    (tmp_path / "Album").mkdir()
    (tmp_path / "plan.md").write_text("Another.")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / name) for name in ("Album", "plan.md")])
    event = drop(tree, data, tree.visualItemRect(tree.topLevelItem(0)))
    assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    app.until(lambda: "Garden/plan 1.md" in tree.paths() and said)
    assert (furnished / "Garden/plan 1.md").read_text() == (tmp_path / "plan.md").read_text()
    assert (furnished / "Garden/Plan.md").read_text() == plan and (furnished / "Note.md").exists()
    assert "Album is a folder" in said[0] and "Garden/plan 1.md" in said[0]
