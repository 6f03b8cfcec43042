import codecs
import json
from dataclasses import replace

import pytest

from notewright.errors import BadInput, Conflict
from notewright.folders import shipped
from notewright.runs.events import NodeState
from notewright.studio.graph.editing import OUTPUT, rename_node, set_field
from notewright.studio.graph.fields import Known, fields_of
from notewright.studio.graph.opening import bytes_of, find_scene, list_scenes, open_scene
from notewright.studio.graph.past import scene_of, watched
from notewright.studio.graph.reading import read_draft
from notewright.studio.graph.saving import save
from notewright.studio.graph.splicing import rewritten


@pytest.fixture
def workspace(open_with):
    return open_with("Hello.")[0]


@pytest.fixture
def change(workspace):
    def change(source, old, new):
        opened = find_scene(source, workspace.catalog, workspace.mods)
        assert old in opened.text
        return save(opened, opened.text.replace(old, new), workspace.catalog, workspace.mods)

    return change


def test_every_bundled_scene_survives_opening_and_saving(workspace, home, tmp_path):
    catalog, mods = workspace.catalog, workspace.mods
    entries, known = list_scenes(catalog, mods), Known.of(catalog, None)
    files = {*shipped("scenes").rglob("*.json"), *shipped("mods").glob("*/scenes/**/*.json")}
    assert len(files) > 90 and files <= {each.file for each in entries}
    for entry in entries:
        held, opened = entry.file.read_bytes(), open_scene(entry.file, entry.id, catalog)
        draft = read_draft(opened, opened.text, catalog)
        assert (opened.id, opened.fixed, draft.faults) == (entry.id, True, [])
        # Through every form and back, and with each node renamed and named back.
        data, text = draft.data, opened.text
        for name in (None, *data["nodes"]):
            for field in fields_of(data, name, known):
                if field.shown is not None:
                    set_field(data, field.place, field.value(field.shown))
        for name in list(data["nodes"]):
            for old, new in ((name, "other_"), ("other_", name)):
                rename_node(data, old, new, catalog.node_types)
                text = rewritten(text, data)
        assert save(opened, text, catalog, mods).opened is opened, entry.id
        assert entry.file.read_bytes() == held
        if opened.alone:
            # And with real writes, of a change and of its undoing.
            (file := tmp_path / "scene.json").write_bytes(held)
            own = save(open_scene(file, "", catalog), text + " ", catalog, mods).opened
            save(own, text, catalog, mods)
            assert file.read_bytes() == held
    assert not (home / "mods").exists()


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_saving_keeps_the_mark_the_line_ends_and_the_mode(change, tmp_path, mark, encoding):
    text = '{"format": 1,\r\n "id": "a", "nodes": {},\r\n "output": "é\u00a0old"}\r\n'
    (file := tmp_path / "a.json").write_bytes(mark + text.encode(encoding))
    file.chmod(0o640)
    change(file, "old", "new")
    assert file.read_bytes() == mark + text.replace("old", "new").encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o640
    assert bytes_of("{\n\n}", b"{\r\n\n}", file) == b"{\r\n\n}"


def test_a_file_changed_outside_and_text_that_is_not_json_are_refused(workspace, install):
    file, catalog = install("own", {}, "old"), workspace.catalog
    opened = open_scene(file, "", catalog)
    with pytest.raises(BadInput, match="not JSON"):
        save(opened, "{", catalog, workspace.mods)
    theirs = install("own", {}, "theirs").read_bytes()
    with pytest.raises(Conflict, match="changed or removed outside"):
        save(opened, opened.text.replace("old", "mine"), catalog, workspace.mods)
    assert file.read_bytes() == theirs and list(file.parent.iterdir()) == [file]


def test_a_built_in_is_copied_to_a_mod_that_is_off_and_asks_again_for_more(workspace, change):
    original = workspace.catalog.built_in["list_tasks"].file.read_bytes()
    saved = change("list_tasks", "List or count", "Count")
    assert (saved.opened.id, saved.permissions) == ("my-list_tasks/list_tasks", ["tasks.list"])
    assert workspace.catalog.built_in["list_tasks"].file.read_bytes() == original
    with pytest.raises(BadInput, match="is off"):
        workspace.run_scene(saved.opened.to_run)
    workspace.mods.enable("my-list_tasks")
    assert workspace.run_scene(saved.opened.to_run)[0].status == "done"
    assert change(saved.opened.file, "Count", "Tally").permissions == []
    assert workspace.mods.get("my-list_tasks")["enabled"]
    data = json.loads(saved.opened.file.read_bytes())
    data["nodes"]["notes"], data["output"] = (
        {"type": "capability", "name": "notes.list"},
        [data["output"], "$notes"],
    )
    opened = open_scene(saved.opened.file, "", workspace.catalog)
    assert save(opened, json.dumps(data), workspace.catalog, workspace.mods).permissions == ["notes.list"]
    assert workspace.mods.get("my-list_tasks")["status"] == "asks_more"
    assert change("list_tasks", "List or count", "Sum").opened.id == "my-list_tasks-2/list_tasks"


def test_a_copy_of_any_bundled_agent_is_a_sound_mod(workspace, change):
    agents = [each.id for each in list_scenes(workspace.catalog, workspace.mods) if each.kind == "agent"]
    for name in agents:
        saved = change(name, '"format": 1', '"format": 1, "mine": true').opened
        mod = workspace.mods.get(saved.pack.name)
        assert (mod["status"], mod["errors"], mod["bundled"]) == ("off", [], False)
        assert saved.id in mod["agents"] and saved.alone
        workspace.mods.remove(mod["id"])


def test_a_copy_takes_its_prompt_file(workspace, install, home):
    brain = {"type": "agent_brain", "message": "$input.message", "prompt": {"file": "voice.md"}}
    file = install("poet", {"brain": brain}, "$brain", kind="agent")
    file.with_name("voice.md").write_text("Rhyme.")
    opened = replace(open_scene(file, "", workspace.catalog), fixed=True)
    save(opened, opened.text + "\n", workspace.catalog, workspace.mods)
    assert (home / "mods/my-poet/voice.md").read_text() == "Rhyme."
    assert workspace.mods.get("my-poet")["errors"] == []


NODES = {
    "words": {"type": "template", "text": "Buy {{ n }}", "with": {"n": "$input.what"}},
    "add": {"type": "capability", "name": "tasks.add", "args": {"text": "$words"}},
    "never": {"type": "expr", "expr": "1"},
    "pick": {"type": "if", "when": "$add", "then": "added", "else": "$never"},
}


def test_a_run_keeps_each_nodes_value_and_time_across_an_approval(workspace, install, root):
    events = []
    run, _ = workspace.run_scene(file := install("own", NODES, "$pick"), {"what": "glue"}, emit=events.append)
    before = watched(run.id, workspace.runs).states
    assert [before[name].status for name in ("words", "add", "pick")] == ["done", "waiting", "waiting"]
    assert NodeState("words", "running") in events and before["words"] in events
    assert not list(root.glob("*.md"))
    workspace.decide(run.approval, True)
    states = watched(run.id, workspace.runs).states
    texts = [states[name].text for name in ("input", "words", "pick", OUTPUT)]
    assert texts == ['{"what": "glue"}', "Buy glue", "added", "added"] and "never" not in states
    assert states["add"].seconds > before["add"].seconds > 0
    assert scene_of(run.id, workspace.runs, workspace.catalog, workspace.mods).file == file


def test_only_the_node_at_fault_has_failed_and_long_values_are_cut(workspace, install):
    nodes = {
        "long": {"type": "template", "text": "{% for i in (1..5000) %}x{% endfor %}"},
        "read": {"type": "capability", "name": "notes.read", "args": {"path": "Gone.md"}, "after": ["long"]},
        "text": {"type": "template", "text": "", "with": {"a": "$read"}},
    }
    run, _ = workspace.run_scene(install("own", nodes, "$text"))
    states = watched(run.id, workspace.runs).states
    assert [states[name].status for name in nodes] == ["done", "failed", "waiting"]
    assert "Gone" in states["read"].text and states["long"].text == "x" * 2000 + "…"


def test_a_chat_turn_opens_on_its_agents_graph(workspace):
    run = workspace.ask("Hi", agent="chat")
    assert scene_of(run.id, workspace.runs, workspace.catalog, workspace.mods).id == "chat"
    assert watched(run.id, workspace.runs).states["brain"].text == "Hello."


def test_forgetting_reaches_the_values_that_a_run_kept(workspace, install):
    fact = "My locker code is kept under the blue flowerpot"
    item = workspace.call("memory.add", {"text": fact})
    echo = {"echo": {"type": "if", "when": True, "then": ["$input.text"]}}
    run, _ = workspace.run_scene(install("own", echo, "$echo", args={"type": "object"}), {"text": fact})
    workspace.memory.forget(item["id"])
    assert watched(run.id, workspace.runs).states["echo"].text == "[forgotten]"
