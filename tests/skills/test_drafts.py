import json

import pytest

from notewright.errors import BadInput, Conflict
from notewright.gate.grant import READ, Grant
from tests.mods import kit
from tests.scripted import call
from tests.skills.conftest import FERNS, write

DRAFT = {"name": "Fern care", "description": FERNS, "text": "Say it in rhyme."}


def test_a_proposed_skill_is_followed_only_once_accepted(open_with, agent, vaults):
    agent(tools=["propose_skill"])
    workspace, model = open_with(call("propose_skill", **DRAFT), "I have saved a draft.", "Fine.", "Fine.")

    def followed():
        workspace.ask("Any advice on watering my ferns?")
        return "rhyme" in model.requests[-1].messages[-1].text

    run = workspace.ask("Make a skill", agent="own")
    assert "+Say it in rhyme." in workspace.approvals.get(run.approval).diff
    assert workspace.decide(run.approval, True).answer == "I have saved a draft."
    assert not followed() and not vaults.exists()
    assert workspace.skill_drafts.accept("fern-care") == vaults.resolve() / "fern-care" / "SKILL.md"
    assert followed() and not workspace.skill_drafts.all()


def test_a_read_only_run_cannot_propose_and_undo_discards(open_with, agent):
    agent(tools=["propose_skill"])
    workspace, _ = open_with(*[call("propose_skill", **DRAFT), "Fine."] * 2)
    run = workspace._parts.runner.ask("Make a skill", agent="own", grant=Grant(READ), approve=True)
    assert "read-only" in run.steps[0]["error"]
    run = workspace.ask("Make a skill", agent="own", approve=True)
    assert [draft.who for draft in workspace.skill_drafts.all()] == ["own"]
    assert workspace.undo(run.id).said == ["Discarded the draft of the skill fern-care."]
    assert not workspace.skill_drafts.all()


@pytest.mark.parametrize(
    "bad", [{"name": "../"}, {"description": "\0"}, {"text": " "}, {"text": "x" * 20_001}]
)
def test_an_unusable_draft_is_refused(open_with, bad):
    with pytest.raises(BadInput):
        open_with()[0].call("skills.propose", DRAFT | bad)


def test_a_name_is_never_a_path(open_with, vaults):
    workspace, _ = open_with()
    name = workspace.call("skills.propose", DRAFT | {"name": "../../Up/x"})["name"]
    assert workspace.skill_drafts.accept(name) == vaults.resolve() / "up-x" / "SKILL.md"


def test_only_what_was_shown_is_accepted(open_with):
    workspace, _ = open_with()
    workspace.call("skills.propose", DRAFT)
    shown = workspace.skills()[0]["source"]
    workspace.call("skills.propose", DRAFT | {"text": "Other."})
    with pytest.raises(Conflict):
        workspace.skill_drafts.accept("fern-care", shown=shown)
    assert workspace.skills()[0]["text"] == "Other."


def test_the_commands_for_drafts(cli, own):
    old = write(own, "fern-care", "Mine.")
    mine = old.read_bytes()
    cli("tool", "skills.propose", json.dumps(DRAFT))
    listed = cli("skills", "list", "--json")
    assert "draft" not in [each["scope"] for each in listed.json] and "A draft is waiting" in listed.err
    assert "Say it in rhyme." in cli("skills", "show", "fern-care").out
    refused = cli("skills", "accept", "fern-care", "--scope", "user")
    assert refused.status == 2 and "--replace" in refused.err and old.read_bytes() == mine
    assert cli("skills", "accept", "fern-care", "--scope", "user", "--replace").status == 0
    assert "rhyme" in old.read_text() and old.with_name("SKILL.md.old1").read_bytes() == mine
    cli("tool", "skills.propose", json.dumps(DRAFT))
    assert "Did you mean 'fern-care'" in cli("skills", "reject", "fern-car").err
    assert cli("skills", "reject", "fern-care", "--json").json == {"rejected": "fern-care"}
    assert cli("skills", "accept", "fern-care").status == 2


def test_the_list(cli, own, vaults, home):
    write(own, "status-update")
    write(vaults, "status-update", description="The vault's.")
    write(own, "bad", body="")
    folder = kit.write(home / "mods" / "green", agents=[{"id": "keeper"}])
    write(folder / "skills", "meeting-synthesis")
    cli("mods", "enable", "green")
    listed = cli("skills", "list", "--json")
    assert [(each["name"], each["scope"], each["overrides"], each["agents"]) for each in listed.json] == [
        ("meeting-synthesis", "agent", ["built-in"], ["green/keeper"]),
        ("meeting-synthesis", "built-in", [], []),
        ("research-synthesis", "built-in", [], []),
        ("status-update", "vault", ["built-in", "user"], []),
    ]
    assert listed.status == 0 and "no guidance" in listed.err
    assert "agent" not in [each["scope"] for each in cli("skills", "list", "--agent", "chat", "--json").json]
    everything = cli("skills", "list", "--all").out
    assert "user, overridden by vault" in everything and "user, broken" in everything
    assert cli("skills", "show", "status-update", "--json").json["description"] == "The vault's."
