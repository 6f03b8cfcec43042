"""Mods' agents as peers."""

import shutil

import pytest

from notewright.runs.run import every_step
from tests.mods import kit
from tests.mods.test_authoring import TUTORIAL
from tests.scripted import call

ASK = call("ask_barista", message="Kenyan")
TRY = call("try_beans", beans="Kenyan")


def agent(id, **fields):
    return {"id": id, "description": f"Is {id}.", **fields}


def offered(request):
    return [tool.name for tool in request.tools if tool.name.startswith("ask_")]


@pytest.fixture
def coffee(home, workspace):
    def coffee():
        for path, text in TUTORIAL.items():
            (home / "mods" / path).parent.mkdir(parents=True, exist_ok=True)
            (home / "mods" / path).write_text(text, encoding="utf-8")
        workspace.mods.enable("coffee")

    coffee()
    return coffee


def say(workspace, *replies, message="Please", **options):
    workspace.model.replies, workspace.model.requests = list(replies), []
    return workspace.ask(message, **options)


def test_the_assistant_hands_a_request_to_the_tutorials_agent(coffee, open_with):
    workspace, workspace.model = open_with(native_tools=False)
    run = say(
        workspace, "ask_barista", "brew", {"cups": 3}, message="How much coffee for 3 cups?", thread="t"
    )
    assert run.answer == "Use 45 g of beans and 750 ml of water." and not workspace.model.replies
    run = say(workspace, "follow_up", "follow_up", {"cups": 6}, message="and for 6?", thread="t")
    assert run.answer == "Use 90 g of beans and 1500 ml of water."
    assert {each["id"]: each["peers"] for each in workspace.agents()}["assistant"] == ["coffee/barista"]


@pytest.mark.parametrize("native", [True, False])
def test_with_no_mod_on_the_assistants_prompts_are_as_without_peers(coffee, open_with, install, native):
    workspace, workspace.model = open_with(native_tools=native)
    workspace.mods.disable("coffee")
    brain = dict(workspace.catalog.get("assistant").nodes["brain"], peers=[])
    install("bare", {"brain": brain}, "$brain", kind="agent")
    seen = []
    for name in ("assistant", "bare"):
        assert say(workspace, *["talk"] * (not native), "Hi.", agent=name).answer == "Hi."
        seen.append(workspace.model.requests)
    assert seen[0] == seen[1]


def test_agents_of_one_name_are_told_apart(enable, workspace):
    for name in ("one", "two"):
        enable(name, agents=[agent("helper", prompt=f"You are {name}.")])
    run = say(workspace, call("ask_two_helper", message="Hi"), "Two.", "Done asking.")
    first, inner, _ = workspace.model.requests
    assert offered(first) == ["ask_helper", "ask_two_helper"]
    assert (run.steps[0]["peer"], inner.messages[0].text) == ("two/helper", "You are two.")


def test_however_many_there_are_the_prompt_fits(enable, workspace):
    crowd = [agent(f"a{n}") for n in range(300)]
    enable("crowd", agents=[*crowd, agent("keeper", description="Looks after the bees.")])
    assert say(workspace, "Fine.", message="How are my bees?").status == "done"
    shown = offered(workspace.model.requests[0])
    assert "ask_keeper" in shown and len(shown) < 50


@pytest.mark.parametrize("peer", ["tasks", "assistant", "writer/scribe", "*/*"])
def test_a_mod_cannot_use_through_a_peer_what_it_did_not_declare(enable, workspace, root, peer):
    enable("writer", permissions=["tasks.add"], agents=[agent("scribe", tools=["add_task"])])
    enable("reader", permissions=["tasks.list"], agents=[agent("boss", peers=[peer])])
    name = "ask_scribe" if "/" in peer else f"ask_{peer}"
    replies = call(name, message="Add oil"), call("add_task", text="Oil"), "No.", "No."
    run = say(workspace, *replies, agent="boss", approve=True)
    assert "tasks.add is not among the permissions" in run.steps[0]["steps"][0]["error"]
    assert not list(root.glob("*.md"))
    assert not any("ask_boss" in offered(request) for request in workspace.model.requests)


def test_an_agent_goes_on_without_a_peer_whose_mod_is_off(enable, workspace):
    enable("lone", agents=[agent("boss", peers=["gone/helper"])])
    events = []
    assert say(workspace, "Hi.", agent="boss", emit=events.append).status == "done"
    assert any("without its peer gone/helper" in getattr(event, "text", "") for event in events)


def test_a_rule_for_a_mods_agent_holds_under_the_assistant_but_not_under_a_mod(coffee, enable, workspace):
    waiting = say(workspace, ASK, TRY, "Noted.", "Noted.")
    assert workspace.decide(waiting.approval, True, always=True).status == "done"
    assert [rule.words for rule in workspace.rules.all()] == [
        "coffee/barista may use tasks.add in Coffee and below"
    ]
    again = call("try_beans", beans="Java")
    assert say(workspace, ASK, again, "Noted.", "Noted.").status == "done"
    enable("other", permissions=["tasks.add"], agents=[agent("boss", peers=["coffee/barista"])])
    assert say(workspace, ASK, call("try_beans", beans="Mocha"), agent="boss").status == "needs_approval"


@pytest.mark.parametrize("fate", ["off", "replaced", "joined"])
def test_a_waiting_run_when_the_mods_change(coffee, enable, workspace, home, root, fate):
    waiting = say(workspace, ASK, TRY, "Noted.", "Noted.")
    if fate == "off":
        workspace.mods.disable("coffee")
    elif fate == "replaced":
        shutil.rmtree(home / "mods" / "coffee")
        coffee()
    else:
        enable("tea", agents=[agent("brewer")])
    run = workspace.decide(waiting.approval, True, always=fate != "off")
    assert run.status == ("done" if fate == "joined" else "error")
    assert (root / "Coffee").exists() == bool(workspace.rules.all()) == (fate == "joined")


def test_an_automation_reaches_only_the_peers_that_are_named(coffee, workspace):
    runner, workspace.model.replies = workspace._parts.runner, ["Nothing."]
    assert runner.ask("Anything?", trigger={"kind": "schedule", "note": None}).status == "done"
    assert offered(workspace.model.requests[0]) == []


def test_check_warns_of_each_cycle_once(drop, enable, workspace):
    enable("far", agents=[agent("echo", peers=["loop/third"])])
    agents = [
        agent("ping", peers=["pong"]),
        agent("pong", tools=["back"]),
        agent("third", peers=["far/echo", "tasks", "*/*"]),
    ]
    drop("loop", kit.scene("back", {"type": "scene", "id": "ping", "args": {"message": "Hi"}}), agents=agents)
    workspace.mods.enable("loop")
    checked = workspace.mods.check("loop")
    first, second = checked["warnings"]
    assert not checked["errors"] and "loop/back -> loop/ping -> loop/pong -> loop/back" in first
    assert "field 'agents.2.peers.0'" in second and "loop/third -> far/echo -> loop/third" in second


def test_the_terminal_shows_a_peers_calls_indented(coffee, cli):
    result = cli("ask", "Try Kenyan", "--yes", replies=[ASK, TRY, "Noted.", "Noted."])
    lines = ['→ ask_barista {"message": "Kenyan"}', '  → try_beans {"beans": "Kenyan"}']
    assert result.err.splitlines() == lines
    [run] = cli("runs", "list", "--json").json
    assert [step["name"] for step in every_step(run["steps"])] == ["ask_barista", "try_beans"]
    shown = cli("runs", "show", run["id"]).out
    assert "\n".join(lines) in shown and "\n  Asked coffee/barista" in shown and "\n    try_beans" in shown
