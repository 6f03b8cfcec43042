import json
from datetime import timedelta
from functools import partial

import pytest

from notewright import workspace
from notewright.folders import shipped
from notewright.settings import is_paused
from tests.conftest import NOW
from tests.scripted import call

OVERDUE = 'tool tasks.list{"due": "overdue"}'


def block(do=OVERDUE, name="late", every="10 min", more=""):
    return f"```automation\nid: {name}\nevery: {every}\ndo: {do}\n{more}```\n"


@pytest.fixture
def later(monkeypatch, model):
    def later(**span):
        now = NOW + timedelta(**span)
        monkeypatch.setattr(workspace, "Workspace", partial(workspace.Workspace, clock=lambda: now))

    return later


@pytest.fixture
def note(root):
    (root / "Jobs.md").write_text(block())
    return root / "Jobs.md"


def statuses(cli):
    return [each["status"] for each in cli("automations", "list", "--json").json]


def test_the_list_gives_five_times_and_each_fault(cli, note):
    note.write_text(block() + "\n" + block(name="bad", every="now and then"))
    good, bad = cli("automations", "list", "--json").json
    assert (good["id"], good["path"], good["line"], good["error"]) == ("late", "Jobs.md", 1, None)
    assert good["next"] == [(NOW + timedelta(minutes=10 * n)).isoformat() for n in range(1, 6)]
    assert (bad["status"], bad["next"]) == ("invalid", [])
    assert "is not a schedule" in cli("automations", "list").out
    assert "bad (Jobs.md:7) is invalid" in cli("doctor").out
    assert cli("automations", "approve", "bad").status == 2
    assert "Did you mean 'late'" in cli("automations", "approve", "lat").err


@pytest.mark.parametrize(("typed", "status"), [("y\n", "active"), ("\n", "unapproved"), ("", "unapproved")])
def test_at_a_terminal_approving_shows_the_terms_and_asks(cli, note, typed, status):
    result = cli("automations", "approve", "late", terminal=True, typed=typed)
    for words in ("Every 10 minutes", "2026-03-02 09:24", "Call tasks.list", "whole vault", "change nothing"):
        assert words in result.out
    assert (result.status, statuses(cli)) == (int(status != "active"), [status])


def test_with_json_typing_the_command_is_the_yes(cli, note):
    result = cli("automations", "approve", "late", "--json", terminal=True)
    assert result.json["status"] == "active" and "Every 10 minutes" in result.err


def test_the_terms_cannot_drive_the_terminal(cli, note):
    note.write_text(block("ask Hi\x1b[2Jthere"))
    assert "Hi\\x1b[2Jthere" in cli("automations", "approve", "late").out


def test_run_due_fires_once_logs_and_announces(cli, note, later, notified):
    later(minutes=10)
    assert cli("automations", "run-due", "--json").json == []
    cli("automations", "approve", "late")
    later(minutes=20)
    result = cli("automations", "run-due", "--json")
    assert (result.status, [run["status"] for run in result.json]) == (0, ["done"])
    assert cli("automations", "run-due", "--json").json == []
    assert note.read_text(encoding="utf-8").count("Pay rent") == 1
    [(*_, title, text)] = notified()
    assert title == "late" and "Pay rent" in text
    assert [fire["run"] for fire in cli("automations", "history", "late", "--json").json] == [
        result.json[0]["id"]
    ]
    assert "2026-03-02 09:34  done" in cli("automations", "history", "late").out


def test_run_due_exits_with_3_for_a_waiting_write_and_1_for_a_failure(cli, note, root, later):
    note.write_text(block("ask Add a task to sow beans", more="access: write\n"))
    cli("automations", "approve", "late")
    later(minutes=10)
    result = cli(
        "automations", "run-due", replies=[call("add_task", text="Sow beans")], terminal=True, typed="y\n"
    )
    assert result.status == 3 and "approvals approve" in result.err
    assert "Waiting for your yes: 1" in cli("inbox").err
    assert not any("[ ] Sow beans" in each.read_text(encoding="utf-8") for each in root.iterdir())
    note.write_text(block("toggle Polish the telescope", name="other"))
    cli("automations", "approve", "other")
    later(minutes=20)
    assert cli("automations", "run-due").status == 1


def test_pause_resume_run_and_revoke(cli, note, later):
    assert cli("automations", "run", "late").status == 2
    cli("automations", "approve", "late")
    assert cli("automations", "pause", "late", "--json").json["status"] == "paused"
    assert "automations resume late" in cli("doctor").out
    later(minutes=10)
    assert cli("automations", "run-due", "--json").json == []
    assert cli("automations", "resume", "late", "--json").json["status"] == "active"
    assert cli("automations", "run", "late", "--json").json["status"] == "done"
    assert cli("automations", "revoke", "late", "--json").json["status"] == "unapproved"


def test_the_one_switch_needs_no_vault_and_holds_every_fire(cli, command, note, later):
    cli("automations", "approve", "late")
    assert command("pause", "--json").json == {"paused": True}
    later(minutes=10)
    held = cli("automations", "run-due", "--json")
    assert held.json == [] and "notewright resume" in held.err
    assert "All agents and automations are paused" in cli("doctor").out
    assert command("resume").status == 0 and not is_paused()
    assert len(cli("automations", "run-due", "--json").json) == 1


def test_reminders_are_listed_cancelled_and_delivered_to_the_inbox(cli, later):
    for text, at in (("Call Sam", "in 21 minutes"), ("Tea", "in 20 minutes")):
        cli("tool", "reminders.add", json.dumps({"text": text, "at": at}))
    tea = cli("reminders", "list", "--json").json[0]
    assert (tea["text"], tea["at"]) == ("Tea", (NOW + timedelta(minutes=20)).isoformat())
    assert [cli("reminders", "cancel", each).status for each in (tea["id"], tea["id"], 10**30)] == [0, 2, 2]
    later(minutes=21)
    assert "Call Sam" in cli("automations", "run-due").out
    assert cli("inbox", "--read").out == "* 2026-03-02 09:35  Reminder\n    Call Sam\n"
    assert [entry["read"] for entry in cli("inbox", "--clear", "--json").json] == [True]
    assert cli("inbox", "--json").json == []


def test_the_starter_vault_s_example_waits_for_a_yes_and_then_runs(cli, root):
    (root / "Daily.md").write_bytes((shipped("resources") / "starter" / "Daily check.md").read_bytes())
    assert statuses(cli) == ["unapproved"]
    cli("automations", "approve", "daily-overdue")
    assert cli("automations", "run", "daily-overdue").status == 0


def test_a_fire_s_result_is_worded_as_in_its_log(cli, note):
    cli("automations", "approve", "late")
    worded = "- Pay rent, due 2026-03-01 ([[Inbox]])\n"
    assert cli("automations", "run", "late").out == worded
    [run] = cli("runs", "list", "--json").json
    assert worded in cli("runs", "show", run["id"]).out and json.loads(run["answer"])[0]["line"] == 1


@pytest.mark.parametrize("words", [("run", "late"), ("run-due",)])
def test_a_log_entry_that_cannot_be_written_fails_the_command(cli, note, later, words):
    cli("automations", "approve", "late")
    note.chmod(0o444)
    later(minutes=10)
    result = cli("automations", *words)
    assert result.status == 1 and "The log entry was not written. Jobs.md is read-only" in result.err
