from PySide6.QtWidgets import QCheckBox

from notewright.folders import home_dir
from tests.desktop.test_mods import words


def test_the_memory_screen_adds_forgets_and_brings_back(launch):
    app = launch()
    screen = app.window.memory.show_memory()
    screen.pages.setCurrentIndex(1)
    app.qtbot.keyClicks(screen.new, "<b>My locker is 12\r")
    app.until(lambda: [row.title for row in screen.listing.rows] == ["<b>My locker is 12"])
    app.press("Forget", screen)
    app.until(lambda: not screen.listing.rows)
    screen.pages.setCurrentIndex(2)
    app.press("Bring it back", screen)
    app.until(app.window.workspace.memory.core)
    screen.close()


def test_the_memory_screen_opens_on_what_is_outside_the_core_too(launch):
    app = launch()
    app.window.workspace.memory.add("I live in Leeds", core=False)
    screen = app.window.memory.show_memory()
    app.until(lambda: [row.title for row in screen.listing.rows] == ["I live in Leeds"])
    screen.query.setText("zebra")
    app.until(lambda: "Nothing matches" in words(screen))
    screen.close()


def test_a_thumb_is_kept_and_counted_on_the_usage_screen(launch):
    app = launch("Hello.")
    turn = app.ask("Hi")
    app.click(turn.down)
    app.until(turn.case.isVisible)
    screen = app.window.memory.show_usage()
    app.until(screen.table.rowCount)
    assert (screen.table.item(0, 8).text(), screen.charts[0].accessibleName()) == ("1", "Runs: 1")
    screen.close()


def test_a_switch_that_cannot_be_saved_shows_what_still_holds(launch):
    app = launch()
    screen, settings = app.window.memory.show_memory(), app.window.workspace.settings
    remember, learn = screen.findChildren(QCheckBox)
    learn.click()
    app.settle()
    (home_dir() / "settings.json").write_text("{")
    remember.click()
    app.settle()
    assert "settings.json" in screen.remark.text()
    assert (remember.isChecked(), learn.isChecked()) == (settings.memory, settings.learning) == (True, False)
    screen.close()
