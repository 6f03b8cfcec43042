from PySide6.QtCore import Qt

from notewright.desktop.mods.terms import Consent
from notewright.desktop.studio.builder import BuilderPage
from notewright.desktop.worker import idle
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
