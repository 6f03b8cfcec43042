import json
from dataclasses import replace

import pytest

from notewright.errors import BadInput, Conflict
from notewright.studio.agent_form import AgentForm, Fields
from tests.mods import kit
from tests.scripted import call

PLANNER = Fields("Garden planner", "Plans the garden.", "$5 is the budget.md", ["list_tasks"])


@pytest.fixture
def form(open_with):
    workspace, model = open_with()
    form = AgentForm(workspace.mods, workspace.catalog)
    form.workspace, form.model = workspace, model
    return form


def test_a_new_agent_gets_the_least_and_works_once_enabled(form, root):
    (root / "Garden").mkdir()
    (root / "Garden/Plan.md").write_text("- [ ] Dig\n")
    peer = next(each for each in form.offers("", "agent") if each.name == "tasks")
    denied = [name for name in peer.needs if name != "tasks.add"]
    fields = replace(
        PLANNER, peers={"tasks": denied}, skills=["status-update"], library=["Garden"], tier="mini"
    )
    mod, agent = form.save(fields)
    assert not mod["enabled"] and mod["permissions"] == ["knowledge.search", "tasks.add", "tasks.list"]
    assert form.read(mod["id"], agent) == replace(fields, name="garden-planner")
    form.workspace.mods.enable(mod["id"])
    form.model.replies += [call("list_tasks"), "Dig."]
    run = form.workspace.ask("What is to do?", agent=agent)
    assert run.steps[0]["result"][0]["text"] == "Dig"
    assert PLANNER.prompt in form.model.requests[0].messages[0].text


def test_editing_keeps_the_rest_and_asks_again_for_more(form, home):
    entry = {"id": "Aide", "max_steps": 3, "prompt": "Be kind.", "tools": ["add_task"], "memory": False}
    more = {
        "author": "Ann",
        "agents": [entry],
        "permissions": ["notes.read", "tasks.add"],
        "folders": ["Work"],
    }
    folder = kit.write(home / "mods" / "mine", kit.CALL, files={".git/HEAD": "main"}, **more)
    was = json.loads((folder / "mod.json").read_text())
    form.workspace.mods.enable("mine")
    before = form.read("mine", "Aide")
    mod, _ = form.save(replace(before, tools=["list_tasks"]), "mine", before)
    now = json.loads((folder / "mod.json").read_text())
    assert now == was | {
        "agents": [entry | {"tools": ["list_tasks"]}],
        "permissions": ["notes.read", "tasks.list"],
    }
    assert list(now) == list(was) and mod["status"] == "asks_more" and (folder / ".git/HEAD").exists()
    with pytest.raises(Conflict):
        form.save(before, "mine", before)


def test_another_mods_tool_brings_its_host(form, home):
    tool = kit.scene("get", kit.capability("http.request", url="https://a.invalid"))
    kit.write(home / "mods" / "api", tool, permissions=["http.request"], hosts=["a.invalid"])
    form.workspace.mods.enable("api")
    mod, _ = form.save(replace(PLANNER, tools=["api/get"]))
    assert (mod["permissions"], mod["hosts"]) == (["http.request"], ["a.invalid"])


def test_what_is_refused_changes_nothing(form, home):
    mod, _ = form.save(PLANNER)
    before = {file: file.read_bytes() for file in (home / "mods").rglob("*.*")}
    for fields, where, said in (
        (Fields(" "), "", "a name"),
        (PLANNER, mod["id"], "already"),
        (replace(PLANNER, name="B", tools=["list_taks"]), mod["id"], "list_tasks"),
        (replace(PLANNER, name="B", peers={"tasks": ["tasks.ad"]}), "", "tasks.add"),
        (PLANNER, "coach", "ships with"),
    ):
        with pytest.raises(BadInput, match=said):
            form.save(fields, where)
    assert {file: file.read_bytes() for file in (home / "mods").rglob("*.*")} == before


def test_the_builders_own_scenes_are_not_offered_as_tools(form):
    names = [each.name for each in form.offers("", "action")]
    assert "list_tasks" in names and "build_plan" not in names
