import zipfile

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from notewright.desktop.studio.agent_form import AgentPage
from notewright.desktop.studio.importing import ImportPage
from notewright.desktop.widgets import column
from tests import lending
from tests.connectors.accounts.conftest import secrets  # noqa: F401
from tests.desktop.test_mods import show
from tests.mods import kit


def opened(app, kind):
    dialog, page = QDialog(app.window), kind(app.window.workspace)
    page.changes = []
    page.changed.connect(lambda: page.changes.append(True))
    dialog.setLayout(column(page, margin=22))
    dialog.resize(1100, 660)
    dialog.show()
    app.settle()
    return page


def press(app, text):
    app.press(text)
    app.settle()


def test_an_agent_is_made_enabled_and_changed(launch):
    app = launch()
    page, mods = opened(app, AgentPage), app.window.workspace.mods
    page.name.setText("Planner")
    press(app, "Save")
    assert "what it is for" in page.outcome.text() and page.name.text() == "Planner"
    page.description.setText("Plans <b>the garden</b>.")
    page.tools.query.setText("list_tasks")
    (item,) = page.tools.items.findItems("list_tasks", Qt.MatchFlag.MatchStartsWith)
    app.click_item(page.tools.items, item)
    for ticked in ([], ["list_tasks"]):
        app.qtbot.keyClick(page.tools.items, Qt.Key.Key_Space)
        assert page.tools.ticked == ticked
    page.peers.tick(["tasks"])
    page.denied.tick(["tasks.delete"])
    page.library.tick(["Garden"])
    press(app, "Save")
    mod = mods.get("planner")
    assert (
        not mod["enabled"] and "tasks.add" in mod["permissions"] and "tasks.delete" not in mod["permissions"]
    )
    assert page.changes and not page.is_edited and page.denied.ticked == ["tasks.delete"]
    press(app, "Review and enable…")
    press(app, "Allow and enable")
    assert mods.get("planner")["enabled"] and not page.enable.isVisible()
    page.tools.tick(["read_note"])
    press(app, "New agent")
    press(app, "Cancel")
    press(app, "Save")
    assert "asks for more" in page.outcome.text() and page.enable.isVisible()


def test_an_api_is_imported_tried_and_fixed(launch, tmp_path):
    (spec := tmp_path / "library.yaml").write_text(lending.SPEC)
    app = launch()
    page = opened(app, ImportPage)
    trying = page.trying
    with lending.service() as service:
        service.refuse = lambda asked: None if asked.query else (400, {}, "Missing query parameter: branch")
        page.open_spec(spec)
        app.settle()
        assert "image/png" in page.unsupported.toPlainText()
        page.url.setText(service.url)
        press(app, "None")
        page.operations.tick(["list_loans"])
        press(app, "Import 1 tool")
        assert page.isAncestorOf(page.window().focusWidget())
        assert page.changes and not trying.runner.go.isEnabled()
        press(app, "Review and enable…")
        press(app, "Allow and enable")
        trying.secret.setText(lending.KEY)
        trying.gets.setChecked(True)
        press(app, "Connect")
        trying.private.click()
        assert trying.state.text() == "Press Update to keep this."
        press(app, "Update")
        assert (trying.state.text(), trying.runner.hint.text()) == ("Connected.", "It changes nothing.")
        press(app, "Run")
        assert not trying.runner.turn.again.isVisible()
        assert "$input.branch" in trying.diff.toPlainText()
        trying.apply.click()
        app.settle()
        trying.runner.form.editor("branch").setText("east")
        trying.runner.go.click()
        app.settle()
        assert "member: Ines" in trying.runner.turn.run.answer and not trying.proposal.isVisible()


def test_a_mod_is_exported_from_the_mods_screen(launch, home, tmp_path):
    kit.write(home / "mods" / "a", kit.scene("hi"), files={"stray.txt": "Mine."})
    app = launch()
    detail = show(app, "a")
    app.click(detail.export)
    app.dialog().target.setText(str(tmp_path / "a.zip"))
    app.press("Export")
    app.until(lambda: "Left out: stray.txt" in detail.news.text())
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.namelist() == ["mod.json", "scenes/hi.json"]
