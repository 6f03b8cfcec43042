import _thread
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from notewright.errors import ModelError
from notewright.models.base import Reply
from notewright.runs.events import Progress, Text
from notewright.settings import Settings
from tests.scripted import Scripted, call

ADD = call("add_task", text="Water the fern")
ASK = "```ask\nWhy?\n```\n"


def inbox(root):
    return (root / "Inbox.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def ctrl_c():
    """A shell's background job ignores it, and then so would `interrupt`."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt(request, cancel, listen):
    _thread.interrupt_main()
    cancel.sleep(60)


def test_a_pipe_gets_the_answer_and_nothing_else(cli):
    result = cli("ask", "What is late?", replies=[call("list_tasks", due="overdue"), "The rent is late."])
    assert (result.status, result.out) == (0, "The rent is late.\n")
    assert '→ list_tasks {"due": "overdue"}' in result.err


def test_json_is_the_run(cli):
    run = cli("ask", "What is late?", "--json", replies=[call("list_tasks", due="overdue"), "Rent."]).json
    assert (run["agent"], run["status"], run["answer"]) == ("assistant", "done", "Rent.")
    assert run["steps"][0]["result"][0]["text"] == "Pay rent" and run["usage"]["model_calls"] == 2


def test_a_terminal_gets_the_answer_again_only_if_it_differs_from_the_preview(cli):
    def changing(request, cancel, listen):
        listen(Progress("Reading [bold]", 1, 2))
        listen(Text("A draft.\nOf"))
        return Reply("Final")

    assert cli("ask", "Hi", replies=["Hello there."], terminal=True).out == "Hello there.\n"
    result = cli("ask", "Hi", replies=[changing], terminal=True)
    assert result.out.startswith("A draft.") and result.out.endswith("\nFinal\n")
    assert "Reading [bold]" in result.err


@pytest.mark.parametrize("terminal", [True, False])
def test_control_characters_never_reach_the_terminal(cli, root, terminal):
    nasty = "a\x1b]0;title\x07\x9b\u202e[red]z"
    (root / "Odd.md").write_text(f"- [ ] plumber {nasty}\n", "utf-8")
    for args in (["ask", "Hi"], ["ask", "Hi", "--json"], ["tasks"], ["search", "plumber"]):
        result = cli(*args, replies=[nasty], terminal=terminal)
        assert "[red]z" in result.out and not set(result.out) & set("\x1b\x07\x9b\u202e")


def test_a_named_thread_continues(cli, model):
    cli("ask", "I am Ada.", "--thread", "me", replies=["Hello."])
    cli("ask", "Who am I?", "--thread", "me", replies=["Ada."])
    assert any("I am Ada." in message.text for message in model.requests[1].messages)


def test_a_write_waits_and_the_printed_command_approves_it_once(cli, command, model, root):
    result = cli("ask", "Add it", replies=[ADD])
    assert result.status == 3 and "+- [ ] Water the fern" in result.err and "fern" not in inbox(root)
    (waiting,) = cli("approvals", "list", "--json").json
    assert (waiting["capability"], waiting["args"]["text"]) == ("tasks.add", "Water the fern")
    assert "+- [ ] Water the fern" in cli("approvals", "list").out
    printed = shlex.split(result.err.splitlines()[-1])[1:]
    model.replies[:] = ["Added."]
    assert command(*printed).status == 0
    assert command(*printed).status == 2
    assert inbox(root).count("fern") == 1


def test_deny(cli, root):
    waiting = cli("ask", "Add it", "--json", replies=[ADD], terminal=True).json
    run = cli("approvals", "deny", waiting["approval"], "--json", replies=["All right."]).json
    assert (run["id"], run["refused"]) == (waiting["id"], ["denied"]) and "fern" not in inbox(root)


@pytest.mark.parametrize(
    ("typed", "status", "written"), [("y\n", 0, True), ("what\n\n", 0, False), ("", 3, False)]
)
def test_a_terminal_is_asked(cli, root, typed, status, written):
    result = cli("ask", "Add it", replies=[ADD, "So."], typed=typed, terminal=True)
    assert (result.status, "fern" in inbox(root)) == (status, written)
    assert "+- [ ] Water the fern" in result.err


def test_yes_approves(cli, root):
    assert cli("ask", "Add it", "--yes", replies=[ADD, "Added."]).status == 0
    assert "fern" in inbox(root)


def test_a_failure_is_status_1(cli):
    result = cli("ask", "Hi", replies=[ModelError("The server is down.")])
    assert (result.status, result.out, result.err) == (1, "", "The server is down.\n")


def test_ctrl_c_cancels_the_run_and_those_after_it(cli, root):
    (root / "Note.md").write_text(ASK + ASK)
    result = cli("run", "Note.md", "--json", replies=[interrupt])
    assert (result.status, [run["status"] for run in result.json]) == (1, ["cancelled"])
    assert (root / "Note.md").read_text() == ASK + ASK


def test_a_remote_model_is_marked(cli, model):
    Settings.load().change(allow_remote=True)
    assert "REMOTE" not in cli("ask", "Hi", replies=["Hello."]).err
    model.info = Scripted(local=False).info
    assert "REMOTE: scripted" in cli("ask", "Hi", replies=["Hello."]).err


def test_chat_keeps_its_thread_and_survives_trouble(cli, root):
    typed = "One\n\nAdd it\ny\nFail\nStop\n/agent nobody\n/help\n/new\n/agent chat\nTwo\n/quit\nUnread\n"
    replies = ["First.", ADD, "Added.", ModelError("Down."), interrupt, "Second."]
    result = cli("chat", "--json", typed=typed, replies=replies)
    runs = result.json
    assert [run["status"] for run in runs] == ["done", "done", "error", "cancelled", "done"]
    assert len({run["thread"] for run in runs[:4]}) == 1 and runs[4]["thread"] != runs[0]["thread"]
    assert runs[4]["agent"] == "chat" and "nobody" in result.err and "fern" in inbox(root)


def test_run_answers_each_block_in_turn(cli, root):
    (root / "Work").mkdir()
    note = root / "Work" / "Note.md"
    note.write_text(f"{ASK}\n{ASK}\n" + "- [ ] Go 🤖 chat\n" * 2, "utf-8")
    result = cli("run", "./Work/Note.md", "--json", replies=["One.", "Two.", "Three.", "Four."])
    assert result.status == 0
    assert [run["trigger"]["note"] for run in result.json] == ["Work/Note.md"] * 4
    text = note.read_text("utf-8")
    assert [line.strip(" >") for line in text.split("\n") if line.endswith(".")] == [
        "One.",
        "Two.",
        "Three.",
        "Four.",
    ]
    assert text.count("[x]") == 2
    assert cli("run", "Note", "--line", 9, replies=["Again."]).out == "Again.\n"
    assert "One." in note.read_text("utf-8") and "Two." not in note.read_text("utf-8")


def test_run_reports_every_fault_before_it_changes_anything(cli, root):
    text = f"{ASK}```ask nobody\nWhy?\n```\n```ask\nWhy?\n"
    (root / "Note.md").write_text(text)
    result = cli("run", "Note.md")
    assert (
        result.status == 2 and "line 4: There is no agent" in result.err and "line 7: This ask" in result.err
    )
    assert (root / "Note.md").read_text() == text
    assert cli("run", "Note.md", "--line", 2, replies=["So."]).status == 0


def test_run_with_nothing_to_run(cli):
    result = cli("run", "Inbox.md", "--json")
    assert (result.status, result.json) == (0, [])


def test_runs_are_listed_and_shown(cli):
    run = cli("ask", "What is late?", "--json", replies=[call("list_tasks", due="overdue"), "Rent."]).json
    assert cli("runs", "list", "--json").json == [run]
    assert run["id"] in cli("runs", "list").out
    assert "model" in {
        entry["kind"] for entry in cli("runs", "show", run["id"], "--trail", "--json").json["trail"]
    }
    shown = cli("runs", "show", run["id"], "--trail").out
    assert "> What is late?" in shown and "Pay rent" in shown and "\nRent.\n" in shown
    assert cli("runs", "resume", run["id"]).status == 2


def test_a_block_whose_process_died_is_resumed_and_gets_its_reply(cli, root):
    (root / "Note.md").write_text(ASK)
    script = """
import os, sys
from notewright.blocks.parse import find_blocks
from notewright.workspace import Workspace
from tests.scripted import Scripted
workspace = Workspace(sys.argv[1], model=Scripted(lambda *_: os._exit(9)))
workspace.blocks.run("Note.md", find_blocks(workspace.vault.read("Note.md").text, ["assistant"])[0])
"""
    assert subprocess.run([sys.executable, "-c", script, root], cwd=Path(__file__).parents[2]).returncode == 9
    (run,) = cli("runs", "list", "--json").json
    assert run["status"] == "interrupted"
    assert cli("runs", "resume", run["id"], replies=["So."]).status == 0
    assert (root / "Note.md").read_text("utf-8").endswith("> So.\n")
