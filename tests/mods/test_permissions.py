import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright.blocks.parse import find_blocks
from notewright.errors import BadInput
from notewright.gate.grant import EVERYTHING, READ, Grant
from notewright.runs.tree import tree
from tests.mods import kit
from tests.mods.kit import CALL, ENTER, capability, scene
from tests.scripted import call

READS = ["notes.read", "notes.list", "notes.links", "tasks.list", "documents.list", "documents.read"]
ADDER = {"id": "adder", "tools": ["add_task"]}
FOLDERS = st.sampled_from(["A", "A/B", "A/B/C", "AB", "D"])
NAMES = st.frozensets(st.sampled_from("xyz"))
GRANTS = st.builds(
    Grant,
    effects=st.sampled_from([READ, EVERYTHING]),
    folder=st.just("") | FOLDERS,
    notes=st.frozensets(FOLDERS.map("{}/n.md".format)),
    folders=st.none() | st.lists(FOLDERS, min_size=1).map(tuple),
    capabilities=st.none() | NAMES,
    denied=NAMES,
    hosts=st.none() | NAMES,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(GRANTS, min_size=2, max_size=3))
def test_a_narrowed_grant_allows_just_what_all_do(grants):
    narrow = grants[0]
    for limit in grants[1:]:
        narrow = narrow.narrowed(limit)
    paths = [f"{folder}n.md" for folder in ("", "A/", "A/B/", "A/B/C/", "AB/", "D/")]
    for test, things in (("can_read", paths), ("can_write", paths), ("can_use", "xyz"), ("can_reach", "xyz")):
        for thing in things:
            assert getattr(narrow, test)(thing) == all(getattr(each, test)(thing) for each in grants)
    assert all(narrow.effects <= each.effects for each in grants)
    assert bool(narrow.folder) == any(each.folder for each in grants)
    assert Grant.from_data(json.loads(json.dumps(narrow.to_data()))) == narrow


@pytest.mark.parametrize(
    ("way", "name", "args"),
    [
        ("a/call", "notes.create", {"path": "New"}),
        ("a/enter", "create_note", {"title": "New", "text": "x"}),
        ("a/enter", "wide/call", {"name": "notes.create", "args": {"path": "New"}}),
        ("wide/enter", "a/call", {"name": "notes.create", "args": {"path": "New"}}),
    ],
)
def test_an_undeclared_capability_is_refused_by_every_way(workspace, enable, root, way, name, args):
    enable("a", CALL, ENTER, permissions=["tasks.list"])
    enable("wide", CALL, ENTER, permissions=["notes.create"])
    run, _ = workspace.run_scene(way, {"name": name, "args": args}, approve=True)
    assert "notes.create is not among the permissions of" in run.error and "the mod a" in run.error
    assert run.refused == ["forbidden"] and not list(root.iterdir())


def test_a_built_in_agent_is_bound_too(workspace, enable, root):
    enable("a", scene("ask", {"type": "scene", "id": "assistant", "args": {"message": "Add it"}}))
    workspace.model.replies = [call("add_task", text="It"), "I could not."]
    run, _ = workspace.run_scene("a/ask", approve=True)
    assert "not among the permissions" in run.steps[0]["error"] and not list(root.iterdir())


def test_the_grant_is_whole_again_after_a_mods_scene(workspace, enable, install):
    enable("a", scene("hi"))
    nodes = {"mod": {"type": "scene", "id": "hi"}, "add": capability("tasks.add", text="$mod")}
    assert workspace.run_scene(install("own", nodes, "$add"), approve=True)[1]["text"] == "hi"


def test_folders_hold_for_everything(workspace, enable, notes, root):
    workspace.run_scene("clock")
    writes = ["notes.create", "notes.append", "tasks.add", "tasks.complete"]
    enable("a", CALL, permissions=[*READS, *writes, "runs.recent"], folders=["Work", "Home"])

    def use(name, **args):
        run, result = workspace.run_scene("call", {"name": name, "args": args}, approve=True)
        return result if run.status == "done" else run

    for name, args in (
        *((name, {}) for name in ("notes.list", "tasks.list", "documents.list")),
        ("knowledge.search", {"query": "heron", "k": 20}),
    ):
        assert {each["path"].partition("/")[0] for each in use(name, **args)} == {"Work", "Home"}
    assert use("knowledge.search", query="heron", folders=["Secret"]) == use("runs.recent") == []
    links = use("notes.links", path="Work plan"), use("notes.links", path="Home plan")
    assert [(each["links"], each["backlinks"]) for each in links] == [
        (["Home/Home plan.md"], []),
        ([], ["Work/Work plan.md"]),
    ]
    for name, args in (
        ("notes.read", {"path": "Secret plan"}),
        ("notes.list", {"folder": "Secret"}),
        ("documents.read", {"path": "Secret/heron.txt"}),
        ("notes.append", {"path": "Secret/Secret plan.md", "text": "x"}),
        ("notes.create", {"path": "Secret/New.md"}),
        ("tasks.complete", {"path": "Secret/Secret plan.md", "line": 3}),
    ):
        assert "outside the folders of the mod a: Work, Home" in use(name, **args).error
    assert use("tasks.add", text="New")["path"] == "Work/Inbox.md"
    assert use("notes.create", path="Home/New")["path"] == "Home/New.md"


@pytest.mark.parametrize(("branch", "seen"), [("Home", ["Job in Home"]), ("Secret", [])])
def test_a_block_gets_what_its_branch_and_the_mod_share(workspace, enable, notes, root, branch, seen):
    agent = {"id": "helper", "tools": ["list_tasks", "add_task"]}
    enable("a", permissions=["tasks.list", "tasks.add"], folders=["Work", "Home"], agents=[agent])
    (root / branch / "Ask.md").write_text(text := "```ask helper\nWhich heron?\n```\n")
    workspace.model.replies = [call("list_tasks"), call("add_task", text="x"), "Those."]
    run = workspace.blocks.run(f"{branch}/Ask.md", find_blocks(text, workspace.agent_names())[0])
    assert [task["text"] for task in run.steps[0]["result"]] == seen and "read-only" in run.steps[1]["error"]
    assert "heron of Work" not in str(workspace.model.requests)
    assert "> 🤖 **helper** ·" in (root / branch / "Ask.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["helper", "a/helper"])
def test_a_task_is_bound_by_either_name_and_the_loops_own_look_ups_mark_nothing(open_with, drop, root, name):
    drop("a", permissions=["tasks.complete"], agents=[{"id": "helper", "tools": ["complete_task"]}])
    # A close call, which makes the loop look for a task of that name.
    replies = {"talk": 0.6, "complete_task": 0.4}, {"text": "the heron"}, "It is a bird."
    workspace, model = open_with(*replies, native_tools=False)
    workspace.mods.enable("a")
    (root / "Linked.md").write_text("A heron is a bird.\n")
    (root / "Do.md").write_text(text := f"- [ ] Describe the heron [[Linked]] 🤖 {name}\n", encoding="utf-8")
    run = workspace.blocks.run("Do.md", find_blocks(text, workspace.agent_names())[0])
    assert (run.status, run.refused, model.replies) == ("done", [], [])
    assert (root / "Do.md").read_text(encoding="utf-8").startswith("- [x]")
    assert [entry["name"] for entry in workspace.runs.trail(run.id) if entry["kind"] == "call"] == [
        "knowledge.search"
    ]


@pytest.mark.parametrize(
    ("permissions", "searches"),
    [([], True), (["test.post"], False), (["test.post", "knowledge.search"], True)],
)
def test_a_mod_that_sends_searches_only_by_declaring_it(workspace, enable, notes, permissions, searches):
    kit.add_post(workspace)
    enable("a", CALL, permissions=permissions, agents=[{"id": "helper"}])
    workspace.model.replies = ["A bird."]
    run = workspace.ask("What is the heron of Secret?", agent="helper")
    [request] = workspace.model.requests
    assert (run.status, run.refused) == ("done", [])
    assert ("search_knowledge" in [tool.name for tool in request.tools]) == searches
    assert ("The heron of Secret" in request.messages[-1].text) == searches
    direct, _ = workspace.run_scene("call", {"name": "knowledge.search", "args": {"query": "heron"}})
    assert (direct.status == "done") == searches
    assert any("knowledge.search" in line for line in workspace.mods.get("a")["may"]) == searches


@pytest.mark.parametrize("hosts", [[], ["A.test"]])
def test_hosts(workspace, enable, hosts):
    sent = kit.add_post(workspace)
    enable("a", CALL, permissions=["test.post"], hosts=hosts)
    for host in ("a.test", "b.a.test", "a.test:8080"):
        run, _ = workspace.run_scene("call", {"name": "test.post", "args": {"host": host}})
        if run.approval:
            workspace.decide(run.approval, True)
        else:
            assert f"{host} is not among the hosts of the mod a" in run.error
    assert sent == [host.lower() for host in hosts]


def two_steps():
    nodes = {"add": capability("tasks.add", text="One"), "then": CALL["nodes"]["it"] | {"after": ["add"]}}
    return scene("two", args=kit.ANY, nodes=nodes, output="$then")


@pytest.mark.parametrize("way", ["id", "file", "link", "not installed"])
def test_a_continued_run_is_still_under_its_mod(workspace, enable, open_with, root, tmp_path, way):
    folder = enable("a", two_steps(), permissions=["tasks.add"])
    if way == "not installed":
        folder = shutil.copytree(folder, tmp_path / "loose")
    (tmp_path / "link.json").symlink_to(file := folder / "scenes" / "two.json")
    target = {"id": "two", "link": tmp_path / "link.json"}.get(way, file)
    waiting, _ = workspace.run_scene(target, {"name": "notes.read", "args": {"path": "Inbox"}})
    run = open_with()[0].decide(waiting.approval, True)
    assert "not among the permissions of the mod a" in run.error and (root / "Inbox.md").exists()


def test_a_file_in_a_mod_is_checked_as_its_own_and_runs_only_while_it_is_on(workspace, drop):
    folder = drop("a", scene("hi"), scene("two", {"type": "scene", "id": "hi"}), files={"x.json": scene("x")})
    assert workspace.check_scene(folder / "scenes" / "two.json") == []
    with pytest.raises(BadInput, match="is off"):
        workspace.run_scene(folder / "scenes" / "two.json")
    workspace.mods.enable("a")
    with pytest.raises(BadInput, match="not one of its scenes"):
        workspace.run_scene(folder / "x.json")


@pytest.mark.parametrize(
    ("fate", "error"), [("off", "The mod a is off"), ("gone", "no mod 'a'"), ("other", "has been replaced")]
)
def test_a_waiting_run_fails_plainly_without_its_mod(workspace, enable, root, fate, error):
    enable("a", permissions=["tasks.add"], agents=[ADDER])
    workspace.model.replies = [call("add_task", text="One")]
    waiting = workspace.ask("Add one", agent="adder")
    (workspace.mods.disable if fate == "off" else workspace.mods.remove)("a")
    if fate == "other":
        enable("a", permissions=["tasks.add"], agents=[ADDER])
    run = workspace.decide(waiting.approval, True, always=True)
    assert error in run.error and not list(root.iterdir()) and workspace.rules.all() == []


def test_an_interrupted_agent_resumes_as_its_mods(workspace, enable, open_with):
    enable("a", CALL, agents=[{"id": "helper", "tools": ["call"]}])
    stored = workspace.ask("Look", agent="helper", defer=True)
    other, _ = open_with(call("call", name="notes.list", args={}), "I could not.")
    run = other.resume(stored.id)
    assert run.status == "done" and "permissions of the mod a" in run.steps[0]["error"]
    assert "call" in [branch.title for branch in tree(other.runs.trail(run.id))]


def test_a_rule_lasts_through_an_upgrade_but_not_to_another_mod(workspace, enable, tmp_path):
    def ask():
        workspace.model.replies = [call("add_task", text="One"), "Here you are."]
        return workspace.ask("Add one", agent="adder")

    newer = kit.write(tmp_path / "a", permissions=["tasks.add"], agents=[ADDER])
    for _ in range(2):
        enable("a", permissions=["tasks.add"], agents=[ADDER])
        assert workspace.decide(ask().approval, True, always=True).status == "done"
        workspace.mods.install(newer)
        assert ask().status == "done" and [rule.agent for rule in workspace.rules.all()] == ["a/adder"]
        workspace.mods.remove("a")
        assert workspace.rules.all() == []


def test_an_agents_rule_does_not_cover_a_mods_tool(workspace, enable, install):
    enable("a", scene("add", capability("tasks.add", text="One")), permissions=["tasks.add"])
    brain = {"type": "agent_brain", "message": "$input.message", "tools": ["a/add"]}
    install("own", {"brain": brain}, "$brain", kind="agent")
    workspace.rules.add("own", "tasks.add", "")
    workspace.model.replies = [call("add")]
    assert workspace.ask("Add one", agent="own").status == "needs_approval"
