from PySide6.QtCore import Qt

from notewright.desktop.mods.terms import Consent
from notewright.desktop.studio.builder import BuilderPage
from notewright.desktop.worker import idle
from tests.desktop.driver import Held
from tests.studio.test_builder import CASE, LISTS, NAME, PROMPT, SAYS


def test_the_person_mends_a_plan_builds_it_and_enables_it(qtbot, open_with):
    workspace, _ = open_with(NAME, "delete_task", PROMPT, SAYS, CASE, *LISTS)
    qtbot.addWidget(page := BuilderPage(workspace))
    page.show()
    qtbot.keyClicks(page.description, "List late tasks")
    qtbot.keyClick(page.description, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: bool(page.form) and idle(), timeout=30_000)

    page.form.rows[0].tool.choose("list_tasks")
    page.form.every.setText("sometimes")
    page.go.click()
    qtbot.waitUntil(idle)
    assert "not a schedule" in page.trouble.text()
    assert page.form.rows[0].job().tool == "list_tasks"

    page.form.every.clear()
    page.go.click()
    qtbot.waitUntil(lambda: page.go.text() == "Enable…" and idle(), timeout=30_000)
    assert workspace.mods.get("late_list")["status"] == "off"
    page.go.click()
    page.findChild(Consent).agree.click()
    qtbot.waitUntil(idle)
    mod = workspace.mods.get("late_list")
    assert (mod["status"], mod["permissions"]) == ("on", ["tasks.list"])


def describe(app, text):
    screen = app.window.studio.open_screen()
    screen.tabs.setCurrentWidget(page := screen.builder)
    page.description.setText(text)
    app.click(page.start)
    return page


def answer(app, text):
    app.press(text, app.dialog())
    app.settle()


def test_changes_to_a_plan_are_not_lost_without_a_yes(launch):
    app = launch(NAME, "list_tasks", NAME, "add_task")
    page = describe(app, "List late tasks")
    app.settle()
    page.form.name.setText("Mine")
    describe(app, "Add tasks")
    app.settle()
    page.list.setCurrentRow(1)
    assert page.form.name.text() == "Mine"

    app.click(page.discard)
    answer(app, "Cancel")
    app.window.quit()
    answer(app, "Cancel")
    assert not app.finished and len(app.window.workspace.builder.all()) == 2
    app.click(page.discard)
    answer(app, "Discard")
    assert [each.description for each in app.window.workspace.builder.all()] == ["Add tasks"]


def test_quitting_stops_a_build_and_it_goes_on_at_the_next_start(launch):
    app = launch(NAME, "list_tasks", PROMPT, SAYS, CASE, held := Held())
    page = describe(app, "List late tasks")
    app.settle()
    app.click(page.go)
    app.until(held.reached.is_set)
    app.close()

    app = launch(*LISTS)
    screen = app.window.studio.open_screen()
    screen.tabs.setCurrentWidget(page := screen.builder)
    app.press("Continue")
    app.settle()
    assert page.status.text() == "Installed, and off until you enable it"
    app.window.workspace.mods.remove("late_list")
    page.reload()
    app.settle()
    assert page.status.text() == "Installed, and since removed"


def test_a_build_that_could_not_be_planned_can_be_planned_by_hand(launch):
    app = launch("no JSON", "still none")
    page = describe(app, "List late tasks")
    app.settle()
    assert (page.shown.status, page.form.rows) == ("failed", [])


def test_giving_up_an_agent_counts_for_one_quit_and_keeps_a_change_of_vault(launch, tmp_path):
    app = launch(NAME, "list_tasks")
    page = describe(app, "List late tasks")
    app.settle()
    page.form.name.setText("Mine")
    app.window.studio.screen.agent.name.setText("Planner")
    app.window.quit()
    answer(app, "Discard")
    answer(app, "Cancel")

    (other := tmp_path / "other").mkdir()
    app.desktop.open(other)
    app.settle()
    assert "this agent" in app.dialog().text()
    answer(app, "Discard")
    answer(app, "Discard")
    app.until(lambda: app.window and app.window.workspace.vault.root == other.resolve())
