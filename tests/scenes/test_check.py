import json

import pytest

from notewright.errors import BadInput
from notewright.folders import shipped


def text(**fields):
    return {"type": "template", "text": "", **fields}


def test_built_in_scenes_are_sound(open_with):
    workspace, _ = open_with()
    files = list(shipped("scenes").rglob("*.json"))
    assert len(files) == len(workspace.scenes()) > 3
    assert [fault for file in files for fault in workspace.check_scene(file)] == []


@pytest.mark.parametrize(
    ("nodes", "fault"),
    [
        (
            {"a": text(**{"with": {"x": "$b"}}), "b": text(after=["a"])},
            "node 'a', field 'with.x': This edge makes a cycle: a -> b -> a.",
        ),
        (
            {"a": text(**{"with": {"x": "$inptu.y"}})},
            "node 'a', field 'with.x': There is no node 'inptu'. Did",
        ),
        ({"a": text(after=["z"])}, "node 'a', field 'after': There is no node 'z'."),
        ({"a": text(), "b": text()}, "node 'b': nothing reaches it."),
        (
            {"a": {"type": "templat"}},
            "field 'type': There is no node type 'templat'. Did you mean 'template'?",
        ),
        ({"a": text(wiht={})}, "field 'wiht': There is no field 'wiht'. Did you mean 'with'?"),
        ({"a": {"type": "template"}}, "node 'a', field 'text': This field is required."),
        ({"a": text(text="{% if %}")}, "node 'a', field 'text': The template is not valid Liquid"),
        ({"a": {"type": "expr", "expr": "1 +"}}, "node 'a', field 'expr'"),
        ({"a": {"type": "capability", "name": "task.list"}}, "Did you mean 'tasks.list'?"),
        ({"a": {"type": "capability", "name": "tasks.list", "args": {"du": 1}}}, "field 'args.du'"),
        ({"a": {"type": "agent_brain", "message": "", "tools": ["add_tsk"]}}, "field 'tools.0'"),
        ({"a": {"type": "agent_brain", "message": "", "max_steps": "8"}}, "field 'max_steps'"),
        ({"a": {"type": "agent_brain", "message": "", "prompt": {"file": "../../x.md"}}}, "inside"),
        ({"a": 5}, "field 'nodes.a'"),
    ],
)
def test_a_fault_names_file_node_and_field(open_with, install, nodes, fault):
    file = install("own", nodes, "$a")
    [found] = open_with()[0].check_scene(file)
    assert found.startswith(f"{file}: ") and fault in found


def test_all_faults_come_at_once(open_with, install):
    file = install("own", {"a": {"type": "x"}, "b": text()}, ["$a", "$c"], kind="tool", reply="{% x %}")
    assert len(open_with()[0].check_scene(file)) == 5


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b'{"format": 1,}', "line 1, column"),
        (b"[]", "not of type 'object'"),
        (b'{"format": 2}', "needs a newer Notewright"),
        (b'{"id": "a", "id": "b"}', "stands twice"),
        (b"\xe9", "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_broken_file_stops_nothing_else(open_with, home, content, fault):
    (home / "scenes").mkdir(parents=True)
    (home / "scenes" / "own.json").write_bytes(content)
    workspace, _ = open_with("Hello.")
    [found] = workspace.scene_faults()
    assert "own.json" in found and fault in found
    assert workspace.ask("Hi").answer == "Hello."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(open_with, install, encoding):
    file = install("own", {}, "é")
    file.write_text(json.dumps(json.loads(file.read_text()), indent=1), encoding, newline="\r\n")
    assert open_with()[0].run_scene("own")[1] == "é"


def test_scenes_come_and_go_without_a_restart(open_with, install):
    workspace, _ = open_with()
    assert [agent["id"] for agent in workspace.agents()] == ["assistant", "chat", "tasks"]
    file = install("echo", {}, "$input.message", kind="agent")
    assert workspace.ask("Hi", agent="echo").answer == "Hi"
    file.unlink()
    with pytest.raises(BadInput, match="no agent 'echo'"):
        workspace.ask("Hi", agent="echo")


def test_nan_is_a_fault_since_no_script_could_read_it(open_with, install):
    [fault] = open_with()[0].check_scene(install("own", {}, float("nan")))
    assert "NaN is not JSON" in fault


def test_an_include_is_explained(open_with, install):
    file = install("own", {"a": {"type": "template", "text": '{% include "x" %}'}}, "$a")
    assert "cannot include another" in open_with()[0].run_scene(file)[0].error


@pytest.mark.parametrize("path", ["._own.json", ".git/x.json", "skills/review/evals.json"])
def test_other_json_files_are_not_faulty_scenes(open_with, home, path):
    (home / "scenes" / path).parent.mkdir(parents=True, exist_ok=True)
    (home / "scenes" / path).write_text("[]")
    catalog = open_with()[0].catalog
    catalog.refresh()
    assert catalog.faults() == []
