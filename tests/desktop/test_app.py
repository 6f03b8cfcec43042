import os
import signal
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QWidget

from notewright.desktop.theme import DARK, LIGHT, colors
from notewright.desktop.worker import background
from notewright.errors import BadInput
from notewright.knowledge.index import Index
from notewright.models.registry import Models
from notewright.settings import Settings
from notewright.store.database import Database
from notewright.vault.vault import Vault
from notewright.workspace import Workspace
from tests.desktop.driver import Held
from tests.scripted import Scripted, call


def type_in_note(app, text):
    app.qtbot.keyClicks(app.window.tabs.current_page().view, text)


def test_the_first_start_opens_the_starter_and_later_ones_the_last_vault(launch, furnished):
    app = launch(vault=None)
    assert app.window.workspace.vault.root.name == "Starter vault"
    assert app.window.tabs.current_path() == "Welcome.md"
    app.close()
    (furnished / "Welcome.md").unlink()
    launch().close()
    app = launch(vault=None)
    assert app.window.workspace.vault.root == furnished
    assert app.window.tabs.current_path() == "Inbox.md"


def test_a_last_vault_that_is_gone_is_named(launch, tmp_path):
    Settings().change(last_vault=str(tmp_path / "gone"))
    assert "gone, so this is the starter" in launch(vault=None).window.status.currentMessage()


def test_a_vault_that_cannot_open_ends_with_the_reason(launch, tmp_path):
    assert isinstance(launch(vault=tmp_path / "missing").desktop.failure, BadInput)


def test_opening_another_vault_saves_this_one_first(launch, furnished, tmp_path):
    app = launch()
    first = app.window
    first.vault_chosen.emit(tmp_path / "missing")
    assert "is not a folder" in app.dialog().text()
    app.dialog().close()
    (tmp_path / "empty").mkdir()
    type_in_note(app, "Typed")
    first.vault_chosen.emit(tmp_path / "empty")
    app.until(lambda: app.window is not first)
    app.settle()
    assert (furnished / "Welcome.md").read_text().startswith("Typed")
    assert Settings.load().last_vault == str(tmp_path / "empty")
    assert app.window.sidebar.hint.text().startswith("No notes yet")


def test_closing_stops_the_run_and_saves_while_a_worker_waits_for_the_note(launch, furnished):
    held = Held()
    app = launch(held)
    app.start("Take your time")
    app.until(held.reached.is_set)
    type_in_note(app, "Typed")
    vault = app.window.workspace.vault
    background(app.window, lambda: vault.read("Welcome.md"))
    app.close()
    assert (furnished / "Welcome.md").read_text().startswith("Typed")
    with Workspace(furnished) as workspace:
        assert [run.status for run in workspace.runs.list()] == ["cancelled"]


def test_the_end_of_the_session_stops_the_run_and_saves(launch, furnished):
    held = Held()
    app = launch(held)
    app.start("Take your time")
    app.until(held.reached.is_set)
    type_in_note(app, "Typed")
    app.desktop.abandon()
    assert (furnished / "Welcome.md").read_text().startswith("Typed")
    with Workspace(furnished) as workspace:
        assert [run.status for run in workspace.runs.list()] == ["cancelled"]


def test_the_window_stays_if_a_note_cannot_be_saved_and_the_person_says_so(launch, furnished, tmp_path):
    app = launch("Still here.")
    type_in_note(app, "Mine")
    (furnished / "Welcome.md").write_text("Theirs\n")
    (tmp_path / "other").mkdir()
    app.window.vault_chosen.emit(tmp_path / "other")
    app.press("Keep editing", app.dialog())
    app.settle()
    assert Settings.load().last_vault == str(furnished)
    assert app.ask("Hello?").answer.toPlainText() == "Still here."
    app.window.close()
    app.press("Discard my changes", app.dialog())
    app.until(lambda: app.finished)
    assert (furnished / "Welcome.md").read_text() == "Theirs\n"


def test_the_theme_follows_the_system(launch, monkeypatch):
    launch()
    assert colors() is LIGHT
    hints = QApplication.styleHints()
    monkeypatch.setattr(type(hints), "colorScheme", lambda self: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert colors() is DARK


def test_the_model_is_warmed_while_the_window_is_already_usable(launch):
    model, warming = Scripted(), []
    model.warm = lambda *_: warming.append(threading.current_thread())
    launch(model=model)
    assert warming
    assert threading.main_thread() not in warming


def test_a_bug_is_logged_and_shown(launch, monkeypatch, caplog):
    app = launch()
    monkeypatch.setattr(sys, "excepthook", app.desktop.report)
    background(app.window, lambda: 1 / 0)
    app.settle()
    assert "ZeroDivisionError" in app.window.status.currentMessage()
    assert "Traceback" in caplog.text


def test_the_ui_thread_never_touches_the_database_the_disk_or_the_model(launch, monkeypatch, qtbot):
    seen, on_ui_thread = set(), set()

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*args, **kwargs):
            is_ui = threading.current_thread() is threading.main_thread()
            (on_ui_thread if is_ui else seen).add((owner, name))
            return original(*args, **kwargs)

        monkeypatch.setattr(owner, name, watched)
        return owner, name

    watched = {
        watch(owner, name)
        for owner, names in {
            Workspace: "__init__ agents search warm close",
            Database: "query close",
            Vault: "real read read_disk write save watch",
            Models: "status list embedders get reload",
            Settings: "change",
            Index: "search related status close",
            os: "scandir",
            Scripted: "chat",
        }.items()
        for name in names.split()
    }
    app = launch("Thursday.", call("append_note", title="Welcome", text="Bring tea"), "Added.")
    app.run_block("Welcome.md", 6)
    type_in_note(app, "Typed")
    app.ask("Note that down")
    app.press("Approve")
    app.settle()
    qtbot.keyClick(app.window.sidebar.tree, Qt.Key.Key_Delete)
    app.press("Move to trash", app.dialog())
    qtbot.keyClicks(app.window.sidebar.search.query, "seeds")
    app.until(app.window.sidebar.search.results.count)
    app.click_item(app.window.sidebar.search.results, app.window.sidebar.search.results.item(0))
    dialog = app.window.open_settings()
    app.settle()
    dialog.idle_minutes.setValue(3)
    app.click(dialog.save)
    app.settle()
    app.close()
    assert on_ui_thread == set()
    assert seen == watched


def test_everything_that_takes_focus_has_a_name(launch):
    app = launch(call("read_note", title="Plan"), call("append_note", title="Inbox", text="Sow"))
    app.ask("Copy the plan")
    app.window.open_settings()
    app.settle()
    controls = [
        widget
        for widget in app.window.findChildren(QWidget)
        if widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
        and not widget.focusProxy()
        and widget.window().windowType() != Qt.WindowType.Popup
        and not isinstance(widget.parent(), QAbstractSpinBox | QComboBox)
    ]
    assert len(controls) > 25
    name = QAccessible.Text.Name
    assert [each for each in controls if not QAccessible.queryAccessibleInterface(each).text(name)] == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch.")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_the_real_program_starts_and_closes_cleanly_on_a_signal(qtbot, furnished, name):
    if signal.getsignal(signal.Signals[name]) == signal.SIG_IGN:
        pytest.skip(f"{name} is ignored here, and the program would inherit that.")
    command = [sys.executable, "-m", "notewright", "open", str(furnished)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ) as process:
        try:
            qtbot.waitUntil(lambda: bool(Settings.load().last_vault), timeout=120_000)
            process.send_signal(signal.Signals[name])
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Traceback" not in errors
