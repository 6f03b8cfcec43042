import json
import subprocess
import sys

import pytest

from notewright.cli import system
from notewright.settings import Settings
from tests.conftest import NOW

LATE = {
    "format": 1,
    "id": "late",
    "kind": "action",
    "description": "List overdue tasks.",
    "args": {"type": "object", "properties": {"due": {"type": "string"}}, "required": ["due"]},
    "nodes": {"late": {"type": "capability", "name": "tasks.list", "args": {"due": "$input.due"}}},
    "output": "$late",
}


def test_tasks(cli):
    (late,) = cli("tasks", "--due", "overdue", "--json").json
    assert late.items() >= {"path": "Inbox.md", "line": 1, "text": "Pay rent", "due": "2026-03-01"}.items()
    assert [task["status"] for task in cli("tasks", "--all", "--json").json] == ["open", "open", "done"]
    assert cli("tasks").out.splitlines() == [
        "[ ]  2026-03-01  Pay rent          Inbox.md:1",
        "[ ]              Call the plumber  Inbox.md:2",
    ]


def test_search_and_index(cli):
    assert cli("search", "plumber", "-k", 1, "--json").json[0]["path"] == "Inbox.md"
    assert cli("search", "don't AND C++?", "--json").json == []
    assert cli("index", "--keywords-only", "--json").json == {"notes": 1, "chunks": 1, "embedded": 0}


def test_typing_a_tool_is_its_approval(cli, root):
    assert cli("tool", "tasks.complete", '{"text": "rent"}', "--json").json["status"] == "done"
    assert f"✅ {NOW:%Y-%m-%d}" in (root / "Inbox.md").read_text("utf-8")
    assert cli("tool", "math.calculate", '{"expression": "6 * 7"}').out == "42\n"


def test_agents_and_scenes_are_listed(cli):
    assert {"assistant", "chat", "tasks"} <= {agent["id"] for agent in cli("agents", "list", "--json").json}
    assert "list_tasks" in cli("scenes", "list").out and "assistant" in cli("agents", "list").out


def test_scenes_are_checked_and_run(cli, tmp_path):
    file = tmp_path / "late.json"
    file.write_text(json.dumps(LATE))
    assert cli("scenes", "check", file, "--json").json == []
    assert cli("scenes", "run", file, '{"due": "overdue"}', "--json").json[0]["text"] == "Pay rent"
    file.write_text(json.dumps(LATE | {"output": "$missing"}))
    result = cli("scenes", "check", file, "--json")
    assert result.status == 2 and "missing" in " ".join(result.json)


def test_a_scene_that_writes_needs_a_yes(cli, root):
    args = ("scenes", "run", "add_task", '{"text": "Water the fern"}', "--json")
    result = cli(*args)
    assert (result.status, result.json["status"]) == (3, "needs_approval")
    assert cli(*args, "--yes").json["text"] == "Water the fern"
    assert (root / "Inbox.md").read_text("utf-8").count("fern") == 1


@pytest.mark.parametrize(
    "args",
    [
        ["ask"],
        ["ask", " "],
        ["ask", "caf\udce9"],
        ["ask", "Hi", "--agent", "nobody"],
        ["chat", "--agent", "nobody"],
        ["run", "Missing.md"],
        ["run", "../Outside.md"],
        ["run", "Inbox.md", "--line", "1"],
        ["tasks", "--due", "someday"],
        ["search", "x", "-k", "0"],
        ["tool", "no.such"],
        ["tool", "notes.read", "{path}"],
        ["tool", "notes.read", "[]"],
        ["tool", "notes.read", '{"path": "\\ud800"}'],
        ["tool", "notes.append", '{"path": "Inbox", "text": "\\ufeff"}'],
        ["scenes", "run", "missing.json"],
        ["scenes", "run", "add_task", "{}"],
        ["approvals", "approve", "missing"],
        ["runs", "show", "missing"],
        ["runs", "resume", "missing"],
        ["nonsense"],
    ],
    ids=ascii,
)
def test_bad_input_is_status_2_with_one_json_value(cli, args):
    result = cli(*args, "--json")
    assert result.status == 2 and result.json["error"] in result.err


def test_the_vault_defaults_to_the_last_one(command, root):
    result = command("tasks")
    assert result.status == 2 and "--vault" in result.err
    Settings.load().change(last_vault=str(root))
    assert command("tasks", "--json").json == []
    root.rmdir()
    assert "is gone" in command("tasks").err


def test_version(command):
    assert command("--version").out.startswith("notewright ")


def test_the_window_gets_the_vault(command, root):
    opened = []
    assert command(window=lambda *how: opened.append(how) or 0).status == 0
    assert command("open", root, "--hidden", window=lambda *how: opened.append(how) or 7).status == 7
    assert opened == [(None, False), (root.resolve(), True)]
    assert command("open", root / "missing").status == 2


linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can lack a display or Qt's libraries.")


@linux
def test_without_a_display_the_console_opens_on_the_starter_vault(command, model, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    model.replies[:] = ["Hello."]
    result = command(typed="Hi\n")
    assert (result.status, result.out) == (0, "Hello.\n")
    assert "Order the timber" in command("tasks").out


@linux
def test_a_missing_library_is_named_instead_of_starting_qt(command, monkeypatch):
    monkeypatch.setitem(system.BASE, "libabsent.so.1", ("libabsent1", "libabsent"))
    result = command()
    assert result.status == 1 and "libabsent" in result.err


@linux
@pytest.mark.parametrize(
    ("manager", "packages"),
    [
        ("apt-get", "fonts-noto-color-emoji libxcb-cursor0"),
        ("dnf", "google-noto-color-emoji-fonts 'libxcb-cursor.so.0()(64bit)'"),
        ("pacman", "noto-fonts-emoji xcb-util-cursor"),
    ],
)
def test_the_install_command_fits_the_system(tmp_path, monkeypatch, manager, packages):
    (tmp_path / manager).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    mend = system.mend(["libxcb-cursor.so.0", system.EMOJI_FONT])
    assert f"{manager} " in mend and mend.endswith(packages)


def test_no_command_imports_qt(root):
    (root / "Note.md").write_text("```ask\nWhy?\n```\n")
    script = """
import sys
from notewright.__main__ import main
for line in sys.argv[1:]:
    sys.argv[1:] = [*line.split(), "--vault", "."]
    assert main() in (0, 1), line
assert "notewright.workspace" in sys.modules
sys.exit(any(name.startswith(("PySide6", "shiboken6", "qtawesome", "qtpy")) for name in sys.modules))
"""
    lines = ["ask Hi", "chat", "run Note.md", "tool clock.now", "tasks", "search why", "index", "doctor"]
    lines += ["automations list", "automations run-due", "inbox", "reminders list", "pause", "resume"]
    lines += [f"{group} list" for group in ("scenes", "agents", "approvals", "runs", "models")]
    done = subprocess.run([sys.executable, "-c", script, *lines], cwd=root, input=b"", capture_output=True)
    assert done.returncode == 0, done.stderr


def test_tasks_and_search_import_nothing_that_only_scenes_need(root):
    script = """
import sys
from notewright.cli.app import run
assert run(["tasks", "--vault", "."], None) == run(["search", "why", "--vault", "."], None) == 0
sys.exit(" ".join({"numpy", "liquid", "jsonschema"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_a_scene_is_checked_before_any_vault_was_opened(command, install):
    assert command("scenes", "check", install("one", {"a": {"type": "expr", "expr": "1"}}, "$a")).status == 0


def test_run_takes_a_full_path_and_names_the_nearest_note(cli, root):
    assert cli("run", root / "Inbox.md", "--json").json == []
    assert "Did you mean 'Inbox'?" in cli("run", "Inbx").err


def test_a_tilde_that_names_nobody_is_part_of_the_name(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for args in (["tasks", "--vault", "~nwnotes"], ["open", "~nwnotes"], ["servers", "add", "~nwnotes"]):
        result = command(*args)
        assert result.status == 2 and "~nwnotes" in result.err
    assert cli("export", "Inbox", "~nwnotes.html").status == 0 and (tmp_path / "~nwnotes.html").is_file()


def test_a_path_that_loops_is_named(command, cli, tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    for result in (command("open", loop), cli("run", loop / "Plan.md"), cli("mods", "new", loop)):
        assert result.status and "loop" in result.err


@pytest.mark.parametrize("number", ["1e999", "NaN"])
def test_a_number_that_json_cannot_hold_is_refused(cli, install, number):
    result = cli("scenes", "run", install("echo", {}, "$input.n"), f'{{"n": {number}}}', "--json")
    assert result.status == 2 and "not JSON" in result.json["error"]


def test_a_message_that_ends_in_a_file_name_can_be_saved(cli, root):
    run = cli("ask", "Explain setup.py", "--agent", "chat", "--json", replies=["It builds."]).json
    assert cli("runs", "save", run["id"]).status == 0
    assert (root / "Explain setup py.md").read_text() == "## Explain setup.py\n\nIt builds.\n"


def test_a_new_folder_goes_inside_the_existing_one_however_that_is_spelt(cli, root):
    (root / "Work").mkdir()
    made = cli("tool", "notes.create", '{"path": "work/Q1/Plan.md"}', "--json")
    moved = cli("tool", "notes.rename", '{"path": "Inbox.md", "to": "WORK/Q2/Old.md"}', "--json")
    assert (made.json["path"], moved.json["path"]) == ("Work/Q1/Plan.md", "Work/Q2/Old.md")
