import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from notewright.errors import BadInput, Conflict, ModelError
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.gate import Gate, NeedsApproval
from notewright.gate.grant import Grant
from notewright.runs.trail import Trail
from notewright.workspace import Workspace
from tests.conftest import NOW
from tests.scripted import call

ADD = call("add_task", text="Buy glue", due="Friday")
ADDED = "- [ ] Buy glue 📅 2026-03-06\n"


@pytest.fixture(autouse=True)
def inbox(root):
    (root / "Inbox.md").write_text("- [ ] Essay\n", encoding="utf-8")
    return root / "Inbox.md"


def test_a_write_waits_and_goes_on_after_a_restart(open_with, inbox):
    first, _ = open_with(call("list_tasks"), ADD)
    waiting = first.ask("Add glue")
    [approval] = first.approvals.pending()
    assert (waiting.status, waiting.approval) == ("needs_approval", approval.id)
    assert approval.capability == "tasks.add" and f"+{ADDED.strip()}" in approval.diff
    assert inbox.read_text(encoding="utf-8") == "- [ ] Essay\n"

    second, model = open_with("Added it.")
    run = second.decide(approval.id, True)
    assert (run.id, run.status, run.answer) == (waiting.id, "done", "Added it.")
    assert inbox.read_text(encoding="utf-8") == "- [ ] Essay\n" + ADDED
    assert [step["name"] for step in run.steps] == ["list_tasks", "add_task"]
    assert len(model.requests) == 1 and run.usage["model_calls"] == 3
    kinds = [entry["kind"] for entry in second.runs.trail(run.id)]
    assert kinds[-7:] == ["approval", "end", "approval", "applying", "call", "model", "end"]


def test_a_no_goes_back_to_the_model(open_with, inbox):
    workspace, model = open_with(ADD, "All right.")
    run = workspace.decide(workspace.ask("Add glue").approval, False)
    assert (run.status, run.refused) == ("done", ["denied"])
    assert "declined" in model.requests[1].messages[-1].text
    assert inbox.read_text(encoding="utf-8") == "- [ ] Essay\n"


def test_an_approval_is_decided_once(open_with, inbox):
    workspaces = [open_with(ADD, "Added.")[0], open_with("Added.")[0]]
    approval = workspaces[0].ask("Add glue").approval
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(workspace.decide, approval, True) for workspace in workspaces]
    [error] = [each.exception() for each in tries if each.exception()]
    assert isinstance(error, BadInput) and "already approved" in str(error)
    assert inbox.read_text(encoding="utf-8").count(ADDED) == 1


def test_each_write_needs_its_own_yes(open_with, inbox):
    workspace, _ = open_with(ADD, call("complete_task", text="essay"), "Both.")
    second = workspace.decide(workspace.ask("Two things").approval, True)
    assert second.status == "needs_approval" and "[x]" not in inbox.read_text(encoding="utf-8")
    assert workspace.decide(second.approval, True).status == "done"
    assert inbox.read_text(encoding="utf-8") == "- [x] Essay ✅ 2026-03-02\n" + ADDED


def test_a_yes_outlasts_other_edits_but_not_a_change_of_meaning(open_with, inbox):
    workspace, _ = open_with(call("complete_task", text="essay"), "Done.")
    waiting = workspace.ask("Tick the essay")
    inbox.write_text("- [ ] Essay on owls\n")
    again = workspace.decide(waiting.approval, True)
    assert again.status == "needs_approval" and again.approval != waiting.approval
    assert inbox.read_text() == "- [ ] Essay on owls\n"
    inbox.write_text("# Top\n\n- [ ] Essay on owls\n")
    assert workspace.decide(again.approval, True).status == "done"
    assert inbox.read_text(encoding="utf-8") == "# Top\n\n- [x] Essay on owls ✅ 2026-03-02\n"


def test_deleting_a_thread_withdraws_its_approvals(open_with):
    workspace, _ = open_with(ADD)
    workspace.threads.delete(workspace.ask("Add glue").thread)
    assert workspace.approvals.pending() == workspace.runs.list() == workspace.threads.list() == []


def test_a_yes_beforehand_covers_vault_writes_only(open_with):
    workspace, _ = open_with("Hi.")
    run, sent = workspace.ask("Hi"), []
    proposal = Proposal("Send", "", "send", lambda: sent.append(1))
    send = Capability("mail.send", "", frozenset({"outbound"}), Args, lambda *_: proposal)
    gate = Gate([send], workspace.approvals, workspace.rules, workspace.vault.history.writes)
    trail = Trail(workspace.state, run.id, workspace.clock)
    trail.position = 99
    with pytest.raises(NeedsApproval):
        gate.call("mail.send", {}, Caller(Grant(), NOW, run=run.id), trail, approve=True)
    assert not sent


def test_a_killed_run_resumes_without_repeating_its_write(open_with, root, inbox):
    script = f"""
        import os
        from notewright.workspace import Workspace
        from tests.scripted import Scripted, call
        model = Scripted(call("add_task", text="Buy glue"), lambda *_: os._exit(9))
        Workspace({str(root)!r}, model=model).ask("Add glue", approve=True)
    """
    assert subprocess.run([sys.executable, "-c", textwrap.dedent(script)]).returncode == 9
    workspace, _ = open_with("Added it.")
    [run] = workspace.runs.list()
    assert run.status == "interrupted"
    assert workspace.resume(run.id).answer == "Added it."
    assert inbox.read_text(encoding="utf-8").count("Buy glue") == 1
    with pytest.raises(BadInput, match="cannot be continued"):
        workspace.resume(run.id)


def test_a_yes_is_not_used_up_while_the_model_is_out_of_reach(open_with, root, inbox, monkeypatch):
    workspace, _ = open_with(ADD, "Added it.")
    waiting = workspace.ask("Add glue")
    monkeypatch.setenv("NOTEWRIGHT_MODEL", "ollama:down")
    with Workspace(root) as later, pytest.raises(ModelError):
        later.decide(waiting.approval, True)
    assert workspace.decide(waiting.approval, True).status == "done"
    assert inbox.read_text(encoding="utf-8").endswith(ADDED)


def come_first(workspace, monkeypatch, file, text):
    """Another writer gets in between working a change out and making it."""
    write = workspace.vault.write

    def late(*args):
        monkeypatch.setattr(workspace.vault, "write", write)
        file.write_text(text, encoding="utf-8")
        return write(*args)

    monkeypatch.setattr(workspace.vault, "write", late)


def test_two_writers_that_add_at_one_place_both_land(open_with, inbox, monkeypatch):
    workspace, _ = open_with()
    come_first(workspace, monkeypatch, inbox, "- [ ] Essay\n- [ ] Theirs\n")
    assert workspace.call("tasks.add", {"text": "Mine"})["line"] == 3
    assert inbox.read_text(encoding="utf-8") == "- [ ] Essay\n- [ ] Theirs\n- [ ] Mine\n"


def test_a_change_that_another_writer_altered_is_not_made(open_with, inbox, monkeypatch):
    workspace, _ = open_with()
    come_first(workspace, monkeypatch, inbox, "- [ ] Theirs\n")
    with pytest.raises(Conflict):
        workspace.call("tasks.delete", {"path": "Inbox.md", "line": 1})
    assert inbox.read_text(encoding="utf-8") == "- [ ] Theirs\n"
