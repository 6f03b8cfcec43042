from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from notewright.desktop.menus import menu_named


def test_ctrl_tab_turns_to_another_tab_and_types_nothing(launch):
    app = launch()
    app.open("Garden/Plan.md")
    view = app.open("Inbox.md", 3)
    before = view.note.text()
    app.shortcut("Ctrl+Tab")
    assert app.window.tabs.current_path() == "Welcome.md"
    app.shortcut("Ctrl+Shift+Tab")
    assert (app.window.tabs.current_path(), view.note.text()) == ("Inbox.md", before)


def test_a_click_on_a_tab_puts_the_keyboard_in_its_note(launch):
    app = launch()
    app.open("Inbox.md")
    app.shortcut("Ctrl+3")
    bar = app.window.tabs.strip.tabBar()
    app.qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(0).center())
    page = app.window.tabs.current_page()
    assert page.path == "Welcome.md" and page.view.hasFocus()


def test_a_narrow_window_takes_from_every_pane_and_a_wide_one_gives_to_the_note(launch):
    app = launch()

    def sizes(width):
        app.window.resize(width, 700)
        app.settle()
        return app.window.panes.sizes()

    usual, narrow, wide = sizes(1280), sizes(1000), sizes(1900)
    assert narrow[1] > 440 and narrow[0] < usual[0] and narrow[2] < usual[2]
    assert wide[::2] == usual[::2]


def test_the_file_menu_keeps_like_with_like(launch):
    app = launch()
    entries = menu_named(app.window, "&File").actions()
    groups = [
        [each.iconText() for each in group]
        for parts, group in groupby(entries, QAction.isSeparator)
        if not parts
    ]
    assert groups[0] == ["New note", "New folder", "New table", "Import a table"]
    assert ["Export as PDF", "Export as HTML"] in groups


def test_a_note_opened_while_tabs_are_restored_does_not_make_closed_ones_come_back(launch):
    app = launch()
    tabs = app.window.tabs
    tabs.restore([("Inbox.md", 1), ("Garden/Plan.md", 1)], "Inbox.md")
    # As the window that takes the first typing does.
    app.open("Inbox.md")
    tabs.close_path("Garden/Plan.md")
    app.settle()
    assert sorted(dict(tabs.places())) == ["Inbox.md", "Welcome.md"]
