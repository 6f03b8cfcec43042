import os
import plistlib
import shlex
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from notewright.desktop import door
from notewright.desktop.automations import login
from notewright.desktop.automations import tray as tray_module
from notewright.desktop.worker import background
from notewright.folders import vault_dir
from notewright.settings import Settings

linux = pytest.mark.skipif(sys.platform != "linux", reason="It checks the XDG entry.")


def open_screen(app):
    screen = app.window.automations.open_screen()
    app.settle()
    return screen


def from_the_tray(app, name):
    next(each for each in app.window.tray.menu.actions() if each.text() == name).trigger()


def test_the_window_stays_in_the_tray_only_if_asked_and_quits_from_it(launch, tray, furnished, qtbot):
    app = launch()
    app.window.close()
    app.until(lambda: app.finished)
    app = launch()
    screen = open_screen(app)
    screen.stay.click()
    app.settle()
    assert Settings.load().stay_in_tray
    qtbot.keyClicks(app.window.tabs.current_page().view, "Typed")
    app.window.close()
    app.settle()
    assert app.window.isHidden() and screen.isHidden() and not app.finished
    assert (furnished / "Welcome.md").read_text().startswith("Typed")
    app.window.workspace.inbox.add("Reminder", "Call Sam")
    app.until(lambda: tray == [("Reminder", "Call Sam")] and "1 unread" in app.window.tray.icon.toolTip())
    app.window.tray.icon.messageClicked.emit()
    assert app.window.isVisible() and app.dialog().windowTitle() == "Inbox"
    app.window.close()
    from_the_tray(app, "Quit")
    app.until(lambda: app.finished)


def test_with_no_tray_it_never_hides(launch):
    Settings().change(stay_in_tray=True)
    app = launch(hidden=True)
    assert app.window.isVisible() and not open_screen(app).stay.isEnabled()
    app.window.close()
    app.until(lambda: app.finished)


def test_a_hidden_window_schedules_and_comes_back_if_the_tray_goes(launch, tray, monkeypatch):
    monkeypatch.setattr(tray_module, "LOOK_MS", 20)
    app = launch(hidden=True)
    app.until(lambda: app.window.workspace.scheduler.has_lease)
    assert app.window.isHidden()
    tray.there = False
    app.until(app.window.isVisible)


def test_starting_again_brings_the_window_back_from_the_tray(launch, tray, furnished, tmp_path, monkeypatch):
    monkeypatch.setattr(door, "ANSWER_SECONDS", 60)
    app, answers = launch(hidden=True), []
    assert door.knock(None, hidden=True) and not door.knock(tmp_path, hidden=False)
    for vault in (None, furnished):
        app.window.hide()
        background(app.window, lambda vault=vault: door.knock(vault, hidden=False), answers.append)
        app.settle()
        assert answers.pop() and app.window.isVisible()
    app.close()
    assert not door.knock(furnished, hidden=True)


@pytest.mark.parametrize("owner", ["0 0", "nonsense", "", door.this_process()])
def test_a_window_that_is_dead_or_stuck_does_not_keep_a_new_one_from_opening(furnished, monkeypatch, owner):
    monkeypatch.setattr(door, "ANSWER_SECONDS", 0.1)
    vault_dir(furnished).mkdir(parents=True)
    (vault_dir(furnished) / "window").write_text(owner)
    assert not door.knock(furnished, hidden=False)


@linux
def test_no_markup_reaches_the_tray(launch, tray, notified):
    app = launch()
    app.window.workspace.inbox.add("Reminder", '<img src="x">')
    app.until(lambda: tray)
    assert "<" not in tray[0][1] and notified() == []


@linux
def test_start_at_login_is_switched_on_the_screen_and_a_failure_is_told(launch):
    app, entry = launch(), Path(os.environ["XDG_CONFIG_HOME"], "autostart", "notewright.desktop")
    screen = open_screen(app)
    for wanted in (True, False):
        screen.at_login.click()
        app.settle()
        assert entry.exists() == login.is_starting() == wanted
    entry.mkdir()
    screen.at_login.click()
    app.settle()
    assert "Cannot change what starts" in screen.problem.text() and not screen.at_login.isChecked()


@linux
def test_the_desktop_entry_quotes_any_path(monkeypatch):
    monkeypatch.setattr(sys, "executable", '/my apps/100% "$x`\\/python')
    monkeypatch.delenv("NOTEWRIGHT_HOME")
    login.set_starting(True)
    entry = Path(os.environ["XDG_CONFIG_HOME"], "autostart", "notewright.desktop")
    wanted = r'Exec="/my apps/100%% \\"\\$x\\`\\\\/python" "-P" "-m" "notewright" "open" "--hidden"'
    assert wanted in entry.read_text().splitlines()
    entry.write_text(entry.read_text() + "Hidden=true\n")
    assert not login.is_starting()


@linux
def test_the_command_is_one_that_the_program_takes(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    ended = subprocess.run(login.command(), capture_output=True, text=True)
    assert "There is no display. `notewright serve`" in ended.stderr


def test_macos_gets_a_launch_agent(monkeypatch, tmp_path, home):
    monkeypatch.setattr(login, "sys", SimpleNamespace(platform="darwin", executable="/A & <B>/python"))
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    login.set_starting(True)
    [file] = (tmp_path / "Library" / "LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert agent["RunAtLoad"] and login.is_starting()
    assert agent["ProgramArguments"][1:3] == [f"NOTEWRIGHT_HOME={home}", str(Path("/A & <B>/python"))]
    login.set_starting(False)
    assert not file.exists()


def test_windows_gets_a_run_key_that_opens_no_console(monkeypatch, tmp_path):
    values, folder = {}, tmp_path / "Program Files"
    folder.mkdir()
    (folder / "pythonw.exe").touch()
    registry = SimpleNamespace(
        HKEY_CURRENT_USER=0,
        REG_SZ=1,
        OpenKey=lambda *_: nullcontext(),
        CreateKey=lambda *_: nullcontext(),
        SetValueEx=lambda key, name, _, kind, value: values.update({name: value}),
        QueryValueEx=lambda key, name: (values.get(name), 1),
        DeleteValue=lambda key, name: values.pop(name),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(
        login, "sys", SimpleNamespace(platform="win32", executable=str(folder / "python.exe"))
    )
    login.set_starting(True)
    assert login.is_starting()
    assert shlex.split(values["Notewright"], posix=False)[0] == f'"{folder / "pythonw.exe"}"'
    login.set_starting(False)
    assert not login.is_starting()
