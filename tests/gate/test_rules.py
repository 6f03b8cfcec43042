import json

import pytest

from notewright.blocks.parse import find_blocks
from notewright.errors import BadInput
from tests.scripted import call


@pytest.fixture
def allowed(open_with, root):
    """A vault in which the assistant may always append in Work."""
    for path in ("Work/A.md", "Work/Deep/B.md", "Workshop/C.md", "Top.md"):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(b"Text\n")
    workspace, model = open_with(call("append_note", title="Work/A.md", text="one"), "Added.")
    assert workspace.decide(workspace.ask("Add").approval, True, always=True).status == "done"

    def tries(tool, **args):
        model.replies[:] = [call(tool, **args), "Finished."]
        return workspace.ask("Go")

    workspace.tries, workspace.script = tries, model.replies
    return workspace


def test_a_rule_covers_its_capability_in_its_folder_until_revoked(allowed):
    [rule] = allowed.rules.all()
    assert rule.words == "assistant may use notes.append in Work and below"
    run = allowed.tries("append_note", title="B", text="x")
    [used] = [entry["data"] for entry in allowed.runs.trail(run.id) if entry["kind"] == "applying"]
    assert run.status == "done" and rule.id in used["rule"]
    assert allowed.tries("append_note", title="Workshop/C.md", text="x").status == "needs_approval"
    assert allowed.tries("trash_note", title="B").status == "needs_approval"
    allowed.rules.revoke(rule.id)
    assert allowed.tries("append_note", title="B", text="x").status == "needs_approval"


def test_a_link_does_not_carry_a_rule_out_of_its_folder(allowed, root):
    (root / "Work/Link.md").symlink_to("../Top.md")
    run = allowed.tries("append_note", title="Work/Link.md", text="x")
    assert allowed.approvals.get(run.approval).folder == ""


def test_a_rule_is_the_installed_agents_alone(allowed, install, tmp_path):
    nodes = {
        "add": {"type": "capability", "name": "notes.append", "args": {"path": "Work/A.md", "text": "x"}}
    }
    other = install("other", nodes, "$add", kind="agent")
    assert allowed.ask("Go", agent="other").status == "needs_approval"
    (tmp_path / "loose.json").write_text(json.dumps(json.loads(other.read_text()) | {"id": "assistant"}))
    run, _ = allowed.run_scene(tmp_path / "loose.json", {"message": "Go"})
    assert (run.agent, run.status) == ("assistant", "needs_approval")


@pytest.mark.parametrize(("options", "lands"), [("", False), ("access=write", True)])
def test_a_rule_never_widens_a_grant(allowed, root, options, lands):
    (root / "Work/Ask.md").write_text(text := f"```ask {options}\nGo\n```\n")
    allowed.script[:] = [call("append_note", title="A", text="more"), "Finished."]
    assert allowed.blocks.run("Work/Ask.md", find_blocks(text, ["assistant"])[0]).status == "done"
    assert ("more" in (root / "Work/A.md").read_text()) == lands


@pytest.mark.parametrize(
    ("do", "why"),
    [
        ("ask Go\naccess: write", "rule"),
        ('tool notes.append{"path": "Work/A.md", "text": "x"}', "automation"),
    ],
)
def test_a_rule_holds_for_the_agents_fires_and_not_for_a_namesake(allowed, root, do, why):
    (root / "Work/Auto.md").write_text(f"```automation\nid: assistant\nevery: hourly\ndo: {do}\n```\n")
    allowed.script[:] = [call("append_note", title="A", text="x"), "Finished."]
    [automation] = allowed.automations.current()
    allowed.automations.approve(automation)
    run = allowed.automations.run_now(automation)
    [used] = [entry["data"] for entry in allowed.runs.trail(run.id) if entry["kind"] == "applying"]
    [(start,)] = allowed.state.query("SELECT start FROM runs WHERE id = ?", run.id)
    assert (used["allowed"], json.loads(start)["agent"]) == (why, "assistant" if why == "rule" else None)


def test_only_changes_to_notes_can_be_allowed_always(allowed):
    run = allowed.tries("set_reminder", text="tea", at="at 3")
    with pytest.raises(BadInput, match="by itself"):
        allowed.decide(run.approval, True, always=True)
    assert len(allowed.rules.all()) == 1 and allowed.decide(run.approval, True).status == "done"
