import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QMenu

from notewright.desktop.links.picker import Picker
from notewright.desktop.tables.cards import CARD
from notewright.desktop.tables.page import TablePage
from notewright.tables.front import front_of
from tests.desktop.driver import Held
from tests.tables.conftest import LIBRARY

BASE = """# Mine
filters: file.inFolder("Books")
properties:
  shelf: {type: select, choices: [hall, study, attic]}
  author: {type: relation, target: People}
views:
  - type: table
    name: All
    unknown: kept
    order: [file.name, pages, done, author, bought, tags]
  - type: board
    name: Shelves
    groupBy: {property: shelf, direction: ASC}
"""
SOLARIS = "Books/Solaris.md"


@pytest.fixture
def start(launch, furnished):
    def start(*replies, base=BASE):
        for path, text in (LIBRARY | {"Books.base": base}).items():
            (furnished / path).parent.mkdir(exist_ok=True)
            (furnished / path).write_text(text, encoding="utf-8")
        app = launch(*replies)
        app.window.tabs.open("Books.base")
        page = app.window.findChild(TablePage)
        app.until(lambda: page.state.shown or page.state.fault)
        app.window.activateWindow()
        app.settle()
        return app, page

    return start


def text(app, path=SOLARIS):
    app.settle()
    return (app.window.workspace.vault.root / path).read_text(encoding="utf-8")


def titles(page):
    return [row.path[6:-3] for row in page.state.shown.result.rows]


def choose(app, words):
    [menu] = [each for each in app.window.findChildren(QMenu) if each.isVisible()]
    next(each for each in menu.actions() if each.text() == words).trigger()
    menu.close()
    app.settle()


def type_in(app, page, field, words, path=SOLARIS):
    page.grid.go_to(path, field)
    app.qtbot.keyClick(page.grid, Qt.Key.Key_Return)
    editor = page.grid.indexWidget(page.grid.currentIndex())
    editor.setText(words)
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    app.until(lambda: page.grid.state() != page.grid.State.EditingState)
    app.settle()


def test_typed_editors_change_one_key_and_each_can_be_undone(start):
    app, page = start()
    type_in(app, page, "pages", "210")
    type_in(app, page, "bought", "tomorrow")
    page.grid.go_to(SOLARIS, "done")
    app.qtbot.keyClick(page.grid, Qt.Key.Key_Space)
    wanted = LIBRARY[SOLARIS].replace("204", "210").replace("2025-02-11", "2026-03-03")
    assert text(app) == wanted.replace("hall\n", "hall\ndone: true\n")
    for _ in range(3):
        app.shortcut("Ctrl+Z")
    assert text(app) == LIBRARY[SOLARIS]
    app.shortcut("Ctrl+Shift+Z")
    assert "pages: 210" in text(app)


def test_a_value_of_the_wrong_type_is_refused_with_the_cause(start):
    app, page = start()
    type_in(app, page, "pages", "many")
    assert "“many” is not" in app.window.status.currentMessage()
    assert text(app) == LIBRARY[SOLARIS]


def test_a_list_item_with_a_comma_stays_one_item(start):
    app, page = start()
    page.state.set_cell(SOLARIS, "tags", ["a, b"])
    app.until(lambda: page.state.shown.result.rows[1].cells["tags"])
    type_in(app, page, "tags", "a, b, c")
    app.until(lambda: page.state.shown.result.rows[1].cells["tags"] == ["a, b", "c"])


def test_a_relation_is_picked_from_its_target(start):
    app, page = start()
    page.grid.go_to(SOLARIS, "author")
    app.qtbot.keyClick(page.grid, Qt.Key.Key_Return)
    app.settle()
    picker = app.window.findChild(Picker)
    assert [each.name for each in picker.rows.options] == ["Stanisław Lem", "Ursula Le Guin"]
    app.qtbot.keyClicks(picker.query, "urs\r")
    assert 'author: "[[Ursula Le Guin]]"' in text(app)


def test_filters_sorts_fields_and_rows_need_no_yaml(start):
    app, page = start()
    app.click(page.filter)
    dialog = app.dialog()
    field, operator, value = dialog.add_filter().parts
    field.choose("pages")
    operator.setCurrentText(">")
    value.setText("204")
    field, direction = dialog.add_sort().parts
    field.choose("pages")
    direction.setCurrentIndex(1)
    app.press("Apply")
    app.until(lambda: titles(page) == ["The Dispossessed", "Earthsea"])

    page.edit_field()
    dialog = app.dialog()
    dialog.name.setText("twice")
    dialog.kind.choose("formula")
    dialog.formula.setText("pages *")
    app.press("Add", dialog)
    app.until(dialog.fault.isVisible)
    dialog.formula.setText("pages * 2")
    app.press("Add", dialog)
    app.until(lambda: page.state.shown.result.rows[0].cells.get("formula.twice") == 774)
    assert text(app, "Books.base").startswith("# Mine") and "unknown: kept" in text(app, "Books.base")

    app.press("Add row")
    app.qtbot.keyClicks(app.dialog().field, "Kindred\r")
    app.until(lambda: "filters leave it out" in app.window.status.currentMessage())


def test_applying_the_dialog_unchanged_leaves_the_base_alone(start):
    filters = """    filters:
      or: ['pages>1', 'file.hasTag("a")', {not: [done]}, "pages + 1 > 2", bought < today()]
    sort: [{column: note.pages, direction: DESC}]
"""
    base = BASE.replace("    unknown: kept\n", filters)
    app, page = start(base=base)
    page.edit_view()
    app.press("Apply", app.dialog())
    assert text(app, "Books.base") == base


def test_a_columns_menu_sorts_groups_and_hides(start):
    app, page = start()
    for number, words in ((1, "Sort descending"), (2, "Group by this"), (5, "Hide the column")):
        page.grid.ask_column_menu(number)
        choose(app, words)
    app.until(lambda: len(page.grid.lines.columns) == 5)
    assert page.grid.lines.index(0, 0).data() == "false  ·  1"
    assert page.grid.lines.headerData(1, Qt.Orientation.Horizontal) == "pages ↓"


def test_a_card_is_dragged_or_pushed_to_another_group(start):
    app, page = start()
    page.views.setCurrentIndex(1)
    app.until(lambda: page.board.lanes)
    assert [lane.heading.text() for lane in page.board.lanes] == ["hall  ·  2", "study  ·  1", "attic  ·  0"]
    data = QMimeData()
    data.setData(CARD, SOLARIS.encode())
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    page.board.lanes[2].dropEvent(QDropEvent(QPointF(), Qt.DropAction.MoveAction, data, *keys))
    assert "shelf: attic" in text(app)
    app.until(page.board.lanes[2].hasFocus)
    app.shortcut("Ctrl+Left")
    assert "shelf: study" in text(app)


def test_filling_is_asked_for_shows_progress_and_can_be_stopped(start):
    held = Held()
    base = BASE.replace("views:", "ai: {topic: {prompt: About}}\nviews:").replace("tags]", "ai.topic]")
    app, page = start("sea", held, base=base)
    assert not held.reached.is_set()
    app.press("Fill")
    app.until(lambda: held.reached.is_set() and page.state.shown.unfilled == 2)
    app.press("Stop", page)
    app.until(lambda: not page.state.filling)
    assert page.grid.lines.index(0, 5).data() == "sea"


def test_an_import_asks_about_its_dates_and_opens_the_table(start, tmp_path):
    app, _ = start()
    (tmp_path / "Costs.csv").write_text("Name;Day;Sum\nTea;03/04/2026;1,5\n")
    app.window.tables.import_file(tmp_path / "Costs.csv")
    dialog = app.dialog()
    app.press("Day first", dialog)
    app.until(dialog.go.isEnabled)
    app.press("Import", dialog)
    app.until(lambda: "Costs.base" in app.window.tabs.open_paths())
    assert text(app, "Costs/Tea.md") == "---\nDay: 2026-04-03\nSum: 1.5\n---\n"


def test_a_broken_base_says_why_and_comes_back(start, furnished):
    app, page = start(base="views: [")
    assert "not valid YAML" in page.state.fault
    (furnished / "Books.base").write_text(BASE)
    app.until(lambda: page.grid.isVisible())


def test_a_tables_tab_follows_a_rename_and_is_restored(start, launch):
    app, page = start()
    app.window.links.renaming.move("Books.base", "People")
    app.until(lambda: page.state.shown and page.state.shown.table.source.path == "People/Books.base")
    app.close()
    app = launch()
    app.until(
        lambda: app.window.tabs.place() == ("People/Books.base", 1) and not app.window.tabs.is_opening()
    )


def test_a_trashed_base_can_be_brought_back(start):
    app, _ = start()
    workspace = app.window.workspace
    app.window.sidebar.tree.trash_note("Books.base")
    app.press("Move to trash")
    app.until(lambda: "Books.base" not in app.window.tabs.open_paths())
    assert text(app, workspace.versions.untrash("Books.base")) == BASE


def test_a_note_shows_its_table_below_the_block_and_opens_it(start, furnished):
    app, _ = start()
    block = "> ```base\n> filters: list(author).contains(this)\n> ```\n"
    (furnished / "People/Stanisław Lem.md").write_text(f"Books:\n\n{block}", encoding="utf-8")
    app.open("People/Stanisław Lem.md")
    results = app.window.tabs.current_page().results
    app.until(lambda: results.insets and "Solaris" in results.insets[0][1].toPlainText())
    assert "Earthsea" not in results.insets[0][1].toPlainText()
    results.insets[0][1].table_opened.emit("People/Stanisław Lem.md", 3)
    QApplication.processEvents()
    page = next(each for each in app.window.findChildren(TablePage) if each.line)
    app.until(lambda: page.state.shown and titles(page) == ["Solaris"])


def test_a_notes_table_stays_itself_when_lines_are_typed_above_it(start):
    app, _ = start()
    vault, block = app.window.workspace.vault, "```base\nviews: [{name: %s}, {name: Other}]\n```\n"
    vault.write("Two.md", None, block % "First" + block % "Second", "person")
    app.window.tabs.open_table("Two.md", 4)
    page = next(each for each in app.window.findChildren(TablePage) if each.line)
    app.until(lambda: page.state.shown)
    vault.update("Two.md", lambda text: "a\nb\nc\n" + text, "person")
    page.views.setCurrentIndex(1)
    app.until(lambda: page.state.shown.result.view.name == "Other")
    assert page.views.tabText(0) == "Second"


def test_a_copied_cell_pastes_whole_and_an_empty_clipboard_clears_nothing(start):
    app, page = start()
    page.state.set_cell(SOLARIS, "author", "[[Stanisław Lem|Lem]]")
    app.until(lambda: page.state.shown.result.rows[1].cells["author"].name == "Lem")
    page.grid.go_to(SOLARIS, "author")
    page.grid.setFocus()
    app.shortcut("Ctrl+C")
    page.grid.go_to("Books/Earthsea.md", "author")
    app.shortcut("Ctrl+V")
    QApplication.clipboard().clear()
    app.shortcut("Ctrl+V")
    assert "[[Stanisław Lem|Lem]]" in text(app, "Books/Earthsea.md")


def test_opening_a_cell_of_several_lines_changes_nothing(start):
    app, page = start(base=BASE.replace("tags]", "blurb]"))
    page.state.set_cell(SOLARIS, "blurb", "one\ntwo\tthree\n")
    before = text(app)
    page.grid.go_to(SOLARIS, "blurb")
    app.qtbot.keyClick(page.grid, Qt.Key.Key_Return)
    app.qtbot.keyClick(page.grid.indexWidget(page.grid.currentIndex()), Qt.Key.Key_Return)
    app.until(lambda: page.grid.state() != page.grid.State.EditingState)
    assert "two" in before and text(app) == before


def test_a_card_cannot_be_moved_into_a_group_of_faults(start, furnished):
    app, page = start(base=BASE.replace("shelf: {type: select, choices: [hall, study, attic]}", ""))
    (furnished / "Books/Torn.md").write_text("---\nshelf: [a\n---\n")
    page.views.setCurrentIndex(1)
    app.until(lambda: any("Error" in lane.heading.text() for lane in page.board.lanes))
    next(lane for lane in page.board.lanes if "Error" in lane.heading.text()).dropped.emit(SOLARIS)
    assert text(app) == LIBRARY[SOLARIS]
    assert "cannot be a value" in app.window.status.currentMessage()


def test_a_table_that_came_while_its_note_was_behind_shows_on_return(start):
    app, _ = start()
    vault, tabs = app.window.workspace.vault, app.window.tabs
    vault.write("Host.md", None, "Words\n", "person")
    app.open("Host.md")
    results = tabs.current_page().results
    tabs.open("Books.base")
    vault.write("Host.md", "Words\n", "![[Books.base]]\n", "person")
    app.qtbot.wait(300)
    tabs.open("Host.md")
    app.until(lambda: results.insets and "Solaris" in results.insets[0][1].toPlainText())


def test_a_cell_left_by_tab_shows_its_value_while_the_next_is_typed_in(start):
    app, page = start(base=BASE.replace("pages, done, author, bought", "pages, bought"))
    grid = page.grid
    grid.go_to(SOLARIS, "pages")
    left = grid.currentIndex()
    app.qtbot.keyClick(grid, Qt.Key.Key_Return)
    app.qtbot.keyClicks(QApplication.focusWidget(), "999\t")
    typing = QApplication.focusWidget()
    app.qtbot.keyClicks(typing, "tomo")
    app.until(lambda: left.data() == "999")
    app.qtbot.keyClicks(typing, "rrow\r")
    app.until(lambda: "bought: 2026-03-03" in text(app))


def test_the_open_table_is_renamed_as_a_note_is(start):
    app, page = start()
    app.shortcut("F2")
    app.qtbot.keyClicks(app.dialog().field, "Shelf\r")
    app.until(lambda: page.path == "Shelf.base")


def test_a_wide_table_in_a_note_scrolls_and_keeps_its_words_whole(start, furnished):
    app, _ = start()
    (furnished / "Shelf.md").write_text("![[Books.base]]\n")
    app.window.resize(800, 700)
    app.open("Shelf.md")
    results = app.window.tabs.current_page().results
    app.until(lambda: results.insets and "Solaris" in results.insets[0][1].toPlainText())
    inset = results.insets[0][1]
    app.until(inset.horizontalScrollBar().isVisible)
    assert inset.text.find("Solaris").block().layout().lineCount() == 1


def test_a_narrow_cell_offers_its_choices_whole(start):
    app, page = start(base=BASE.replace("attic", "the top of the attic stairs").replace("pages,", "shelf,"))
    page.grid.go_to(SOLARIS, "shelf")
    app.qtbot.keyClick(page.grid, Qt.Key.Key_Return)
    editor = page.grid.indexWidget(page.grid.currentIndex())
    popup = editor.completer().popup()
    app.until(popup.isVisible)
    assert popup.viewport().width() >= popup.sizeHintForColumn(0) > editor.width()
    popup.hide()


@pytest.mark.parametrize(
    ("keys", "shelf"),
    [("at", "attic"), ("Study", "study"), ("stu", "study room"), ("", None), ("zz", "hall")],
)
def test_one_enter_settles_what_is_typed_in_a_choice_cell(start, keys, shelf):
    app, page = start(base=BASE.replace("study,", "study room, study,").replace("pages,", "shelf,"))
    page.grid.go_to(SOLARIS, "shelf")
    app.qtbot.keyClick(page.grid, Qt.Key.Key_Return)
    popup = page.grid.indexWidget(page.grid.currentIndex()).completer().popup()
    app.until(popup.isVisible)
    app.qtbot.keyClick(popup, Qt.Key.Key_Backspace)
    app.qtbot.keyClicks(popup, keys)
    app.qtbot.keyClick(popup, Qt.Key.Key_Return)
    assert page.grid.state() != page.grid.State.EditingState
    assert (front_of(text(app)).properties.get("shelf") or None) == shelf
    assert ("zz" in app.window.status.currentMessage()) == (keys == "zz")
