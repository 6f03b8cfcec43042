import os
import subprocess
import sys
from datetime import datetime

import psutil
import pytest

from notewright.errors import BadInput, NotewrightError
from notewright.gate.capability import Args, Capability, Proposal
from notewright.gate.grant import Grant
from notewright.runs.owner import is_alive, name_of, this_process
from notewright.settings import set_paused
from tests.dying import killed
from tests.scripted import call

APPEND = "call('append_note', title='Log', text='tick')"


@pytest.fixture(autouse=True)
def log(root):
    (root / "Log.md").write_bytes(b"- start\n")
    return root / "Log.md"


def interrupted(open_with, root, tool, death):
    killed(root, f"{death}\nopened({tool}).ask('Go', approve=True)")
    workspace, _ = open_with("Finished.")
    [run] = workspace.runs.list()
    assert run.status == "interrupted"
    return workspace, run


@pytest.mark.parametrize(
    ("death", "landed"),
    [
        ("die(os, 'fsync', False)", False),
        ("die(files, 'swap', False)", False),
        ("die(files, 'swap', True)", True),
        ("files.swap = lambda *_: False; die(files, 'sync_name', False)", True),
        (
            "die(Trail, 'append', False, lambda _, kind, name, *a: (kind, name) == ('call', 'notes.append'))",
            True,
        ),
    ],
)
def test_a_write_is_neither_lost_nor_repeated_though_the_note_moves_on(open_with, root, log, death, landed):
    workspace, run = interrupted(open_with, root, APPEND, death)
    log.write_bytes(b"# Edited elsewhere\n\n" + log.read_bytes())
    assert len(workspace.changes.writes(run.id)) == landed
    assert len(workspace.versions.of("Log.md")) == 2 * landed
    run = workspace.resume(run.id)
    assert (run.status, run.steps[0]["result"]["path"]) == ("done", "Log.md")
    assert log.read_bytes() == b"# Edited elsewhere\n\n- start\n- tick\n"
    workspace.tidy()
    assert list(root.iterdir()) == [log]


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize(
    ("tool", "death", "notes"),
    [
        ("call('create_note', title='New', text='x')", "files, 'put_new'", ["Log.md", "New.md"]),
        ("call('trash_note', title='Log')", "pathlib.Path, 'rename'", []),
    ],
)
def test_creating_and_trashing_happen_once(open_with, root, tool, death, notes, after):
    workspace, run = interrupted(open_with, root, tool, f"die({death}, {after})")
    assert "result" in workspace.resume(run.id).steps[0]
    assert (workspace.vault.notes(), len(workspace.changes.writes(run.id))) == (notes, 1)


def test_a_save_displaced_by_a_dying_writer_is_put_back(open_with, root, log):
    death = """
real = files.swap
def swap(draft, file):
    file.write_bytes(b'- start\\n- theirs\\n')
    real(draft, file)
    os._exit(9)
files.swap = swap"""
    workspace, run = interrupted(open_with, root, APPEND, death)
    workspace.resume(run.id)
    assert log.read_bytes() == b"- start\n- theirs\n- tick\n"


@pytest.mark.parametrize("kind", ["applying", "call"])
def test_a_reminder_comes_once_even_if_it_is_due_before_the_run_resumes(open_with, root, kind):
    death = (
        f"die(Trail, 'append', False, lambda _, kind, name, *a: (kind, name) == ('{kind}', 'reminders.add'))"
    )
    workspace, run = interrupted(
        open_with, root, "call('set_reminder', text='tea', at='in 5 minutes')", death
    )
    later = datetime(2999, 1, 1).astimezone()
    workspace.reminders.deliver(later)
    assert workspace.resume(run.id).steps[0]["result"]["text"] == "tea"
    workspace.reminders.deliver(later)
    assert [entry.text for entry in workspace.inbox.entries()] == ["tea"]


def test_an_interrupted_run_shows_its_steps_and_can_be_undone(open_with, root, log):
    workspace, run = interrupted(open_with, root, f"{APPEND}, lambda *_: os._exit(9)", "")
    assert [step["name"] for step in run.steps] == ["append_note"]
    assert workspace.undo(run.id).run.status == "cancelled"
    assert log.read_bytes() == b"- start\n"
    with pytest.raises(BadInput, match="cannot be continued"):
        workspace.resume(run.id)


class Death(BaseException):
    pass


@pytest.mark.parametrize("effect", ["outbound", "irreversible"])
def test_a_call_of_unknown_outcome_is_put_to_the_person_each_time(open_with, install, effect):
    workspace, sent = open_with()[0], []

    def send():
        sent.append(1)
        raise Death

    proposal = Proposal("Send the letter", "", "letter", send)
    workspace._gate.capabilities["mail.send"] = Capability(
        "mail.send", "", {effect}, Args, lambda *_: proposal
    )
    install("post", {"send": {"type": "capability", "name": "mail.send"}}, "$send", kind="agent")
    workspace.rules.add("post", "mail.send", "")
    runner, scene = workspace._parts.runner, workspace.catalog.get("post")
    trigger = {"kind": "schedule", "note": None}
    begun = runner.begin(scene, {"message": ""}, "post", trigger, Grant(), approve=True, agreed=["mail.send"])
    runner.register(begun)

    def dies(work, *args):
        with pytest.raises(Death):
            work(*args)
        workspace.state.query("UPDATE runs SET owner = '0 0'")
        return workspace.approvals.get(workspace.resume(begun.run.id).approval)

    asked = dies(runner.evaluate, begun, lambda event: None, None)
    assert asked.summary.startswith("Do it again? Send the letter.") and sent == [1]
    with pytest.raises(BadInput, match="by itself"):
        workspace.decide(asked.id, True, always=True)
    again = dies(workspace.decide, asked.id, True)
    assert again.id != asked.id and sent == [1, 1]
    assert "may have been done already" in workspace.decide(again.id, False).error and sent == [1, 1]


def test_a_zombie_is_dead():
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as child:
        owner = name_of(child.pid)
        assert is_alive(owner)
        child.kill()
        if hasattr(os, "waitid"):
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            assert not is_alive(owner)
    assert not is_alive(owner)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the start time is the system's own record")
def test_setting_the_clock_does_not_change_who_a_process_is(monkeypatch):
    owner, started = this_process(), psutil.Process().create_time()
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: started + 3600)
    assert is_alive(owner)


def test_the_pause_switch_refuses_new_runs_and_keeps_waiting_ones(open_with, log):
    workspace, _ = open_with(call("append_note", title="Log", text="tick"), "Added.")
    waiting = workspace.ask("Add")
    set_paused(True)
    for start in (
        lambda: workspace.ask("Hi"),
        lambda: workspace.run_scene("clock"),
        lambda: workspace.decide(waiting.approval, True),
    ):
        with pytest.raises(NotewrightError, match="paused"):
            start()
    assert workspace.runs.list() == [waiting]
    set_paused(False)
    assert workspace.decide(waiting.approval, True).status == "done"


def test_the_pause_switch_stops_a_run_at_its_next_step(open_with, log):
    second = call("append_note", title="Log", text="two")
    workspace, _ = open_with(
        call("append_note", title="Log", text="one"), lambda *_: set_paused(True) or second
    )
    run = workspace.ask("Add both", approve=True)
    assert run.status == "cancelled" and "paused" in run.error and "Log" in run.answer
    assert log.read_bytes() == b"- start\n- one\n"


def test_a_run_killed_just_as_it_asked_can_be_approved(open_with, root, log):
    death = "die(Trail, 'append', True, lambda _, kind, *a: kind == 'approval')"
    killed(root, f"{death}\nopened({APPEND}).ask('Go')")
    workspace, _ = open_with("Finished.")
    [approval] = workspace.approvals.pending()
    assert workspace.decide(approval.id, True).status == "done"
    assert log.read_text().count("tick") == 1
