from datetime import timedelta

import pytest

from notewright.blocks.parse import find_blocks
from notewright.errors import BadInput, Conflict
from notewright.vault import history
from notewright.workspace import Workspace
from tests.conftest import NOW
from tests.dying import killed
from tests.scripted import Scripted, call

NOTES = {
    "Plan.md": "\ufeff# Plan\r\n\r\nDig the beds.\r\n\r\n- one".encode(),
    "Inbox.md": b"- [ ] Essay\n- [ ] Rent\n",
    "Old/Latin.md": b"caf\xe9\n",
}
CALLS = (
    call("append_note", title="Plan", text="two"),
    call("edit_note", title="Plan", old="Dig", new="Weed"),
    call("complete_task", text="essay"),
    call("create_note", title="New", text="Hello"),
    call("trash_note", title="Latin"),
    call("set_reminder", text="tea", at="at 3"),
)


def notes(root):
    found = {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*.md")}
    return {path: data for path, data in found.items() if not path.startswith(".")}


@pytest.fixture(autouse=True)
def furnished(root):
    (root / "Old").mkdir()
    for path, data in NOTES.items():
        (root / path).write_bytes(data)


@pytest.fixture
def changed(open_with):
    workspace, _ = open_with(*CALLS, "Finished.")
    run = workspace.ask("Do it all", approve=True)
    assert [step.get("changed") for step in run.steps] == [True] * len(CALLS)
    return workspace, run.id


def edit(file, old, new):
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))


def test_one_action_restores_every_byte_once(changed, root):
    workspace, run = changed
    assert len(workspace.undo(run).said) == 5
    assert notes(root) == NOTES and workspace.reminders.waiting(None) == []
    assert [each.path for each in workspace.versions.trash()] == ["New.md"]
    with pytest.raises(BadInput, match="already been undone"):
        workspace.undo(run)


def test_later_edits_are_kept(changed, root):
    workspace, run = changed
    edit(root / "Plan.md", b"- two", b"- two\r\n- mine")
    edit(root / "Inbox.md", b"Rent", b"Pay rent")
    edit(root / "New.md", b"Hello\n", b"Hello\nMine\n")
    workspace.undo(run)
    assert notes(root) == NOTES | {
        "Plan.md": NOTES["Plan.md"] + b"\r\n- mine",
        "Inbox.md": b"- [ ] Essay\n- [ ] Pay rent\n",
        "New.md": b"Mine\n",
    }


@pytest.mark.parametrize(
    ("meddle", "named"),
    [
        (lambda root: edit(root / "New.md", b"Hello", b"Hello there"), "New.md has been edited.*“Hello”"),
        (lambda root: (root / "Inbox.md").rename(root / "Moved.md"), "Inbox.md has been moved"),
        (lambda root: (root / "Inbox.md").chmod(0o444), "Inbox.md is read-only"),
        (lambda root: (root / "Old/Latin.md").write_text("x"), "another note at Old/Latin.md"),
    ],
)
def test_a_conflict_is_named_and_nothing_changes(changed, root, meddle, named):
    workspace, run = changed
    meddle(root)
    before = notes(root)
    with pytest.raises(Conflict, match=named):
        workspace.undo(run)
    assert notes(root) == before and workspace.reminders.waiting(None) and not workspace.runs.get(run).undo


@pytest.mark.parametrize("death", ["files, 'swap', False", "files, 'swap', True", "files, 'put_new', True"])
def test_an_undo_that_was_killed_can_be_finished(changed, root, death):
    workspace, run = changed
    killed(root, f"die({death})\nopened().undo('{run}')")
    assert workspace.runs.get(run).undo == "begun"
    assert workspace.undo(run).run.undo == "done"
    assert notes(root) == NOTES


def test_a_blocks_reply_and_its_tick_are_undone(open_with, root):
    (root / "Ask.md").write_text(text := "- [ ] Say hello 🤖 assistant\n", encoding="utf-8")
    workspace, _ = open_with("Hello.")
    run = workspace.blocks.run("Ask.md", find_blocks(text, ["assistant"])[0])
    assert "Hello." in workspace.vault.read("Ask.md").text
    workspace.undo(run.id)
    assert workspace.vault.read("Ask.md").text == text


def test_undoing_a_waiting_run_withdraws_its_approval(open_with, root):
    workspace, _ = open_with(*CALLS[:2])
    first = workspace.ask("Two things")
    with pytest.raises(BadInput, match="nothing to undo"):
        workspace.undo(first.id)
    workspace.decide(first.approval, True)
    assert workspace.undo(first.id).run.status == "cancelled"
    assert notes(root) == NOTES and workspace.approvals.pending() == []


def test_a_flood_of_writes_is_thinned_and_each_run_can_still_be_undone(open_with, root, monkeypatch):
    monkeypatch.setattr(history, "ALWAYS_KEPT", 2)
    monkeypatch.setattr(history, "KEPT_WHOLE", 3)
    workspace, _ = open_with()
    workspace.vault.save("Inbox.md", NOTES["Inbox.md"].decode(), "- a\n")
    runs = []
    for n in range(8):
        runs.append(
            workspace.run_scene("append_note", {"title": "Inbox", "text": f"n{n}"}, approve=True)[0].id
        )
        workspace.vault.update("Inbox.md", lambda text: "log\n\n" + text, history.LOG)
    workspace.tidy()
    kept = workspace.state.query("SELECT who FROM history ORDER BY id")
    assert [who for (who,) in kept] == [history.PERSON, history.LOG, "append_note", history.LOG]
    assert "+- n0" in workspace.changes.writes(runs[0])[0].diff
    edit(root / "Inbox.md", b"- n6", b"- n6!")
    workspace.undo(runs[3])
    with pytest.raises(Conflict, match="n6"):
        workspace.undo(runs[6])
    assert (
        notes(root)["Inbox.md"].split(b"log\n\n")[-1] == b"- a\n- n0\n- n1\n- n2\n- n4\n- n5\n- n6!\n- n7\n"
    )


def test_old_trails_go_while_threads_approvals_and_unfinished_runs_stay(open_with, root):
    workspace, _ = open_with(CALLS[0], "Finished.", CALLS[2], "Hi.")
    done = workspace.decide(workspace.ask("Add", thread="t").approval, True)
    waiting, dead, scene = workspace.ask("Tick"), workspace.ask("Hi"), workspace.run_scene("clock")[0]
    workspace.state.query("UPDATE runs SET status = 'running', owner = '0 0' WHERE id = ?", dead.id)

    def command_after(days):
        Workspace(root, clock=lambda: NOW + timedelta(days)).close()
        return {run.id for run in workspace.runs.list() if workspace.runs.trail(run.id)}

    assert command_after(29) == {done.id, waiting.id, dead.id, scene.id}
    workspace.settings.change(keep_days=40)
    assert len(command_after(31)) == 4
    assert command_after(41) == {waiting.id, dead.id}
    assert workspace.runs.list(thread="t") == [done] and len(workspace.runs.list()) == 3
    assert workspace.threads.turns("t")[0]["answer"] == "Finished." and workspace.approvals.of_run(done.id)
    with pytest.raises(BadInput, match="too old"):
        workspace.undo(done.id)
    with Workspace(root, model=Scripted("Finished."), clock=lambda: NOW + timedelta(50)) as later:
        later.decide(waiting.approval, True)
        later.tidy()
        assert later.undo(waiting.id).said == ["Took the changes out of Inbox.md."]
