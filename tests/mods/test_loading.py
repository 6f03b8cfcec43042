import json
import os
import shutil

import pytest

from notewright.errors import BadInput
from notewright.mods import installed, mod
from notewright.mods.terms import Terms
from tests.mods import kit
from tests.mods.kit import capability, scene
from tests.scripted import call

AGENT = {"id": "helper", "description": "Helps.", "prompt": "prompts/p.md"}
PROMPT = {"prompts/p.md": "Be kind."}


def ids(workspace):
    return [each["id"] for each in workspace.scenes() if "/" in each["id"]]


def test_a_mod_comes_and_goes_in_another_workspace_without_a_restart(workspace, open_with, drop):
    other, model = open_with("Hello.")
    assert ids(other) == []
    drop("a", scene("hi"), agents=[AGENT], files=PROMPT)
    with pytest.raises(BadInput, match="The mod a is off"):
        other.ask("Hi", agent="helper")
    assert workspace.mods.enable("a")["enabled"]
    assert ids(other) == ["a/hi", "a/helper"]
    run = other.ask("Hi", agent="helper")
    assert (run.agent, run.answer, model.requests[0].messages[0].text) == ("a/helper", "Hello.", "Be kind.")
    drop("a", scene("hi", output="changed"), agents=[AGENT])
    assert other.run_scene("hi")[1] == "changed"
    workspace.mods.disable("a")
    assert ids(other) == [] and "helper" not in other.agent_names()
    workspace.mods.enable("a")
    workspace.mods.remove("a")
    assert ids(other) == [] and "a" not in [each["id"] for each in other.mods.list()]


@pytest.mark.parametrize(
    ("change", "new"),
    [
        ({"permissions": ["tasks.list", "notes.read"]}, ["Read a note (notes.read)."]),
        ({"hosts": ["a.test", "B.test"]}, ["Contact b.test."]),
        ({"folders": ["Work", "Workshop/"]}, ["Work in the folder Workshop."]),
        ({"folders": []}, ["Work anywhere in the vault."]),
        ({"folders": ["Work/Acme"], "permissions": [], "hosts": [], "version": "2"}, []),
    ],
)
def test_wider_terms_ask_again(workspace, enable, change, new):
    kit.edit(
        enable("a", scene("hi"), permissions=["tasks.list"], hosts=["a.test"], folders=["Work"]), **change
    )
    shown = workspace.mods.get("a")
    assert (shown["new"], shown["enabled"], bool(ids(workspace))) == (new, not new, not new)
    assert set(new) <= set(shown["may"])
    assert workspace.mods.enable("a", shown)["enabled"] and ids(workspace) == ["a/hi"]


def test_a_yes_is_for_what_was_shown(workspace, drop):
    folder = drop("a")
    shown = workspace.mods.get("a")
    kit.edit(folder, permissions=["notes.trash"])
    with pytest.raises(BadInput, match="changed since it was shown"):
        workspace.mods.enable("a", shown)
    assert not workspace.mods.get("a")["enabled"]


def test_another_folder_of_the_same_id_is_off_whatever_key_it_brings(workspace, enable, drop):
    shutil.rmtree(enable("a", scene("hi")))
    folder = drop("a", scene("hi"), files={".key": "0" * 32})
    assert workspace.mods.get("a")["status"] == "off"
    workspace.mods.enable("a")
    assert (folder / ".key").read_text() != "0" * 32


def test_all_faults_come_at_once_and_stop_nothing_else(workspace, enable, drop):
    enable("good", scene("hi"))
    agent = {"id": "x", "prompt": "prompts/pp.md", "tools": ["list_task", "add_task"], "teir": 1, "tier": 2}
    folder = drop(
        "bad",
        scene("one", capability("notes.read")),
        scene("two", {"type": "templat", "text": "$settings.colur"}),
        files=PROMPT | {"scenes/three.json": "{"},
        permissions=["task.list"],
        hosts=["https://a.test/"],
        folders=["../up"],
        settings={"type": "object", "properties": {"colour": {"type": "string", "default": 1}}},
        versoin="1",
        agents=[agent, {"id": "one"}, {"id": "a/b"}],
    )
    faults = [fault.removeprefix(f"{folder}{os.sep}") for fault in workspace.mods.get("bad")["errors"]]
    wanted = [
        ("mod.json: field 'versoin'", "mean 'version'?"),
        ("mod.json: field 'permissions.0'", "mean 'tasks.list'?"),
        ("mod.json: field 'hosts.0'", "name alone"),
        ("mod.json: field 'folders.0'", "inside the vault"),
        ("mod.json: field 'settings.properties.colour.default'", "not of type"),
        ("mod.json: field 'agents.0.teir'", "mean 'tier'?"),
        ("mod.json: field 'agents.0.tier'", "not one of"),
        ("mod.json: field 'agents.0.prompt'", "mean 'prompts/p.md'?"),
        ("mod.json: field 'agents.0.tools.0'", "mean 'list_tasks'?"),
        ("mod.json: field 'agents.0.tools.1'", "add_task needs tasks.add"),
        ("mod.json: field 'agents.1.id'", "already an id"),
        ("mod.json: field 'agents.2.id'", "does not match"),
        ("scenes/one.json: node 'it', field 'name'", "does not declare notes.read"),
        ("scenes/two.json: node 'it', field 'type'", "mean 'template'?"),
        ("scenes/two.json: node 'it', field 'text'", "mean 'colour'?"),
        ("scenes/three.json: line 1", "not JSON"),
    ]
    assert [w for w in wanted if not any(f.startswith(w[0]) and w[1] in f for f in faults)] == []
    assert len(faults) == len(wanted)
    with pytest.raises(BadInput, match="has faults"):
        workspace.mods.enable("bad")
    assert ids(workspace) == ["good/hi"]


def test_a_slip_in_a_scene_is_named_once_and_an_authors_own_key_is_none(workspace, drop):
    drop("a", scene("hi", kind="acton", exmaples=[], remarks="Mine."), agents=[{"id": "x", "tools": ["hi"]}])
    kind, key = workspace.mods.get("a")["errors"]
    assert "hi.json: field 'kind'" in kind and "field 'exmaples'" in key and "mean 'examples'?" in key


def test_a_manifest_that_is_not_json_hides_no_other_such_file_and_blames_no_sound_one(workspace, drop):
    drop("a", scene("hi", capability("notes.read")), files={"mod.json": "{", "scenes/b.json": "["})
    manifest, other = workspace.mods.get("a")["errors"]
    assert "mod.json: line 1" in manifest and "b.json: line 1" in other


@pytest.mark.parametrize("value", [None, 5, "x\0", [None, [], {"id": []}], {"properties": 3, "id": {}}])
def test_no_value_in_any_place_is_a_crash(workspace, drop, value):
    keys = ("id", "name", "permissions", "hosts", "folders", "settings", "agents")
    brain = dict.fromkeys(("prompt", "tools", "peers", "checks", "examples", "library"), value)
    outer = dict.fromkeys(("kind", "args", "nodes", "examples", "reply"), value)
    drop("a", files={"mod.json": {"format": 1, **dict.fromkeys(keys, value)}})
    drop("b", agents=[{"id": "x", **brain}, {"id": "y", "prompt": {"file": value}}])
    drop("c", scene("x", **outer), scene("y", {"type": value}), scene("z", {"type": "scene", "id": value}))
    drop("d", files={"mod.json": json.dumps(value), "scenes/x.json": json.dumps(value)})
    assert [workspace.mods.get(name)["status"] for name in "abcd"] == ["broken"] * 4
    with pytest.raises(BadInput):
        workspace.ask("Hi", agent="x")


def test_an_enabled_mod_that_breaks_is_off_until_mended(workspace, enable):
    folder = enable("a", scene("hi"))
    (folder / "scenes" / "other.json").write_text("[]")
    with pytest.raises(BadInput, match=r"other\.json"):
        workspace.run_scene("hi")
    (folder / "scenes" / "other.json").unlink()
    assert workspace.run_scene("hi")[1] == "hi"


def test_a_mod_follows_a_capability_that_comes_and_goes(workspace, drop):
    drop("a", permissions=["test.post"])
    assert workspace.mods.get("a")["status"] == "broken"
    kit.add_post(workspace)
    assert workspace.mods.enable("a")["enabled"]
    del workspace._gate.capabilities["test.post"]
    assert workspace.mods.get("a")["status"] == "broken"


def test_damaged_records_stop_only_the_mods(workspace, enable, home):
    enable("a", scene("hi"))
    (home / "mods.json").write_text("{")
    assert ids(workspace) == [] and workspace.run_scene("clock")[0].status == "done"
    with pytest.raises(BadInput, match=r"mods\.json.*Mend the file"):
        workspace.mods.enable("a")
    assert (home / "mods.json").read_text() == "{"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(workspace, drop, encoding):
    folder = drop("a", scene("hi", output="é"), agents=[AGENT], files={"prompts/p.md": "Sé\nkind.\n"})
    for file in [file for file in folder.rglob("*") if file.is_file()]:
        text = file.read_text(encoding="utf-8").replace(", ", ",\n")
        file.write_text(text, encoding, newline="\r\n")
    workspace.mods.enable("a")
    workspace.model.replies = ["Yes."]
    workspace.ask("Hi", agent="helper")
    assert (workspace.run_scene("hi")[1], workspace.model.requests[0].messages[0].text) == ("é", "Sé\nkind.")


@pytest.mark.parametrize("prompt", ["../b/p.md", "prompts/../../b/p.md", "{}/b/p.md", ".x/p.md", "link/p.md"])
def test_a_prompt_cannot_lie_outside(workspace, drop, home, prompt):
    outside = drop("b", files={"p.md": "A secret."})
    folder = drop("a", agents=[AGENT | {"prompt": prompt.format(home / "mods")}])
    (folder / ".x").symlink_to(outside)
    if prompt.startswith("link"):
        (folder / "link").symlink_to(outside)
    assert "must be a .md or .txt file inside" in workspace.mods.get("a")["errors"][-1]


def test_a_linked_scene_is_a_fault_and_is_not_read(workspace, drop, install):
    (drop("a", scene("hi")) / "scenes" / "own.json").symlink_to(install("own", {}, "x"))
    [fault] = workspace.mods.get("a")["errors"]
    assert "own.json: a mod holds only plain files" in fault


def test_the_folder_may_have_any_name_and_a_second_of_one_id_is_at_fault(workspace, drop):
    drop("a-1.0", scene("hi"), id="a")
    workspace.mods.enable("a")
    drop("a-copy", scene("hi"), id="a")
    assert ids(workspace) == ["a/hi"]
    assert "already the id of" in workspace.mods.get("a-copy")["errors"][0]


def test_names(workspace, enable, install):
    def calls(name):
        return scene(f"to_{name.replace('/', '_')}", {"type": "scene", "id": name})

    install("mine", {}, "the person's")
    enable("b", scene("hi", output="b's"), scene("only"))
    enable(
        "a", scene("hi", output="a's"), scene("clock"), kit.ENTER, calls("hi"), calls("b/hi"), calls("clock")
    )
    outputs = [workspace.run_scene(name)[1] for name in ("to_hi", "a/to_b_hi", "to_clock", "only")]
    assert outputs == ["a's", "b's", "clock", "only"]
    assert "weekday" in workspace.run_scene("clock")[1]
    with pytest.raises(BadInput, match="could be a/hi or b/hi"):
        workspace.run_scene("hi")
    for name in ("mine", "only"):
        assert f"no scene {name!r}" in workspace.run_scene("enter", {"name": name})[0].error
    workspace.mods.disable("b")
    assert "The mod b is off" in workspace.run_scene("to_b_hi")[0].error
    assert workspace.run_scene("hi")[1] == "a's"
    [warning] = workspace.mods.check("a")["warnings"]
    assert "to_b_hi.json: node 'it', field 'id': The mod b is off" in warning


def test_tools_are_offered_under_names_that_servers_take(workspace, enable):
    long = "x" * 60
    enable("b", scene("hi", output="b's"), scene(long))
    tools = ["hi", "b/hi", "a/hi", "clock", long, f"b/{long}"]
    enable("a", scene("hi"), scene("clock"), scene(long), agents=[{"id": "helper", "tools": tools}])
    workspace.model.replies = [call("b_hi"), "Done."]
    assert workspace.ask("Hi", agent="helper").steps[0]["result"] == "b's"
    offered = [tool.name for tool in workspace.model.requests[0].tools]
    assert offered == ["search_knowledge", "clock", "hi", "b_hi", "a_clock", long, "b_" + "x" * 58]


def test_settings(workspace, enable):
    properties = {"n": {"type": "integer", "default": 2}, "town": {"type": "string"}, "x": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": ["town"]}
    enable("a", scene("show", output=["$settings.n", "$settings.town", "$settings.x"]), settings=schema)
    assert "'town' is a required property" in workspace.run_scene("show")[0].error
    for values, fault in (
        ({"town": "Ely", "n": "3"}, "n: '3' is not of type"),
        ({"twon": ""}, "mean 'town'"),
    ):
        with pytest.raises(BadInput, match=fault):
            workspace.mods.configure("a", values)
    assert workspace.mods.settings("a") == {"schema": schema, "values": {"n": 2}}
    workspace.mods.configure("a", {"town": "$input", "n": 5})
    assert workspace.run_scene("show")[1] == [5, "$input", None]
    assert workspace.mods.configure("a", {"n": None})["values"] == {"n": 2, "town": "$input"}


def test_a_waiting_run_keeps_the_settings_that_it_read(workspace, enable, root):
    schema = {"type": "object", "properties": {"text": {"default": "First"}}}
    add = scene("add", capability("tasks.add", text="$settings.text"))
    enable("a", add, permissions=["tasks.add"], settings=schema)
    waiting, _ = workspace.run_scene("add")
    workspace.mods.configure("a", {"text": "Second"})
    assert workspace.decide(waiting.approval, True).status == "done"
    assert (root / "Inbox.md").read_text() == "- [ ] First\n"


def test_actions_for_a_form(workspace, enable):
    add = scene("add", capability("tasks.add", text="$input.name"), args=kit.ANY)
    enable("a", add, scene("hi"), permissions=["tasks.add"], agents=[{"id": "helper"}])
    found = [(each["id"], each["changes"], each["args"]) for each in workspace.mods.actions("a")]
    assert found == [("a/add", True, kit.ANY), ("a/hi", False, {"type": "object", "properties": {}})]
    assert "Add a task (tasks.add). It needs your yes." in workspace.mods.get("a")["may"]


def test_a_bundled_mod_is_off_until_enabled_and_its_folder_is_left_alone(
    open_with, drop, tmp_path, monkeypatch
):
    folder = kit.write(tmp_path / "bundled" / "a", scene("hi"))
    monkeypatch.setattr(installed, "shipped", lambda name: folder.parent)
    workspace, _ = open_with()
    assert [(each["bundled"], each["status"]) for each in workspace.mods.list()] == [(True, "off")]
    workspace.mods.enable("a")
    assert ids(workspace) == ["a/hi"] and kit.held(folder) == ["mod.json", "scenes"]
    with pytest.raises(BadInput, match="Disable it instead"):
        workspace.mods.remove("a")
    drop("a", scene("mine"), files={".key": "bundled"})
    assert ids(workspace) == []


def test_a_run_reads_no_mod_that_it_does_not_use_and_none_is_checked_twice(enable, open_with, monkeypatch):
    enable("a", scene("hi"), agents=[{"id": "helper"}])
    other, _ = open_with("Hello.")
    with monkeypatch.context() as patch:
        patch.setattr(installed, "scan", None)
        assert other.ask("Hi", agent="chat").answer == "Hello."
    monkeypatch.setattr(mod.Mod, "check", None)
    assert ids(other) == ["a/hi", "a/helper"]


@pytest.mark.parametrize(
    ("setting", "fault"),
    [
        (
            {"pattern": r"^(\w+\s?)+$", "default": "A heading that somebody might well write here!"},
            "does not match",
        ),
        ({"pattern": "(a?){50}b", "default": "a" * 50_000}, "too long to match"),
        ({"items": {"pattern": "(?=a)"}}, "no look-around"),
        ({"patternProperties": {"a": {}}}, "not supported"),
        ({"$schema": "http://json-schema.org/draft-07/schema#"}, "not supported"),
    ],
)
def test_a_pattern_can_neither_hang_nor_crash(workspace, drop, setting, fault):
    drop("a", settings={"properties": {"it": setting}})
    [error] = workspace.mods.get("a")["errors"]
    assert fault in error


@pytest.mark.parametrize(("value", "fault"), [("1e999", "too large"), (r'"\ud83d"', "half of a character")])
def test_json_that_cannot_be_written_out_again_is_a_fault(workspace, drop, value, fault):
    drop("a", files={"scenes/x.json": json.dumps(scene("x", output="X")).replace('"X"', value)})
    [error] = workspace.mods.get("a")["errors"]
    assert fault in error


def test_search_that_comes_with_no_longer_sending_is_asked_for(workspace, enable):
    kit.add_post(workspace)
    kit.edit(enable("a", permissions=["test.post"]), permissions=[])
    [new] = workspace.mods.get("a")["new"]
    assert "knowledge.search" in new and workspace.mods.enable("a")["enabled"]


def test_the_vault_is_named_only_to_a_mod_that_can_reach_it(workspace, enable):
    anywhere = "Work anywhere in the vault."
    folder = enable("a", scene("hi"), permissions=["http.request"], hosts=["a.test"])
    assert anywhere not in workspace.mods.get("a")["may"]
    grant = Terms(permissions=["http.request"]).grant("a", known := workspace.catalog.capabilities)
    assert set(filter(grant.can_use, known)) == {"http.request", "clock.now"}
    # A mod that sends nothing out may search without asking.
    for permissions in ([], ["http.request", "knowledge.search"]):
        kit.edit(folder, permissions=permissions)
        assert anywhere in workspace.mods.get("a")["new"]
