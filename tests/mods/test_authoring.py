import json
import re
import shlex

import pytest
from jsonschema import Draft202012Validator

from notewright.errors import BadInput
from notewright.folders import shipped
from notewright.workspace import Workspace
from tests import reference
from tests.mods import kit
from tests.mods.kit import capability, scene
from tests.scripted import call

PAGE = (reference.ROOT / "docs" / "mods.md").read_text(encoding="utf-8")
TUTORIAL = dict(re.findall(r"(?ms)^`(coffee/[^`]+)`\n\n```\w+\n(.*?)^```$", PAGE))


def fits(kind, data):
    schema = json.loads((shipped("resources") / f"{kind}.schema.json").read_text(encoding="utf-8"))
    return Draft202012Validator(schema).is_valid(data)


def test_the_reference_and_the_schemas_are_up_to_date(workspace):
    files = reference.generated(workspace.catalog)
    stale = [
        path for path, text in files.items() if (reference.ROOT / path).read_text(encoding="utf-8") != text
    ]
    assert stale == [], "Run `make reference`."


def test_every_node_type_and_field_is_described(workspace):
    for kind in workspace.catalog.node_types.values():
        assert kind.about and all(schema.get("description") for schema in kind.fields.values())


def test_the_published_schemas(workspace, tmp_path):
    workspace.mods.new(tmp_path / "new")
    texts = TUTORIAL | {f.as_posix(): f.read_text("utf-8") for f in (tmp_path / "new").rglob("*.json")}
    texts |= {f"/scenes/{f.name}": f.read_text("utf-8") for f in shipped("scenes").rglob("*.json")}
    for place, kind in (("/scenes/", "scene"), ("/tests/", "case"), ("/mod.json", "mod")):
        fitting = [fits(kind, json.loads(text)) for path, text in texts.items() if place in path]
        assert len(fitting) > 1 and all(fitting)
    brain = {"type": "agent_brain", "message": "Hi"}
    assert fits("scene", scene("x", brain | {"max_steps": "$input.n"}))
    for node in (brain | {"max_steps": "8"}, brain | {"tols": []}, {"type": "templat"}, {"type": "expr"}):
        assert not fits("scene", scene("x", node))
    assert not fits("mod", {"format": 1, "id": "a", "agents": [{"id": "x", "tier": "huge"}]})
    assert not fits("case", [{"request": "Hi", "expect": {"answr": {}}}])


def test_the_tutorial(cli, model, tmp_path, monkeypatch):
    assert len(TUTORIAL) == 5
    for path, text in TUTORIAL.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    # As a small model would: it picks a tool and fills it in, and code does the rest.
    model.info = type(model)(native_tools=False).info
    brew = ["brew", {"cups": 3}]
    replies = {"test": [*brew, "try_beans", {"beans": "Colombian"}], "How much coffee for 3 cups?": brew}
    said = []
    for line in re.search(r"(?s)```sh\n(notewright mods check.*?)```", PAGE)[1].splitlines():
        words = shlex.split(line)[1:]
        result = cli(*words, replies=replies.get(words[1], []))
        assert result.status == 0 and not model.replies, result
        said.append(result.out)
    assert said[0] == "coffee has no faults.\n" and said[1].endswith("3 of 3 passed.\n")
    assert "Add a task (tasks.add). It needs your yes." in said[3] and "folder Coffee" in said[3]
    assert f"The answer is `{said[-1].strip()}`" in PAGE


def test_a_new_mod_works_and_every_command_gives_its_json(cli, home):
    def states(*words):
        result = cli("mods", *words, "--json")
        assert result.status == 0, result
        return [(mod["id"], mod["enabled"], mod["errors"]) for mod in result.json if not mod["bundled"]]

    assert states("new", "late") == states("check", "late") == states("list") == [("late", False, [])]
    assert cli("mods", "check", home / "mods" / "late", "--json").json[0]["warnings"] == []
    tested = cli("mods", "test", "late", "--json", replies=[call("late_report"), "The passport."])
    assert (tested.status, [each["passed"] for each in tested.json]) == (0, [True, True])
    assert states("enable", "late") == [("late", True, [])]
    assert cli("mods", "settings", "late", '{"heading": "Oh"}', "--json").json["values"] == {"heading": "Oh"}
    assert cli("scenes", "run", "late_report").out.startswith("Oh\n- Pay rent, due 2026-03-01")
    assert "late/late" in [agent["id"] for agent in cli("agents", "list", "--json").json]
    assert states("disable", "late") == states("remove", "late") == [("late", False, [])]
    assert states("list") == []


def test_bad_input_to_the_commands(cli, drop):
    folder = drop("bad", permissions=["nope"])
    drop("empty")
    result = cli("mods", "check", folder, "--json")
    assert result.status == 2 and "permissions.0" in result.json[0]["errors"][0]
    for words, fault in (
        (["enable", "bad"], "has faults"),
        (["enable", "emty"], "Did you mean 'empty'?"),
        (["remove", "../mods"], "There is no mod"),
        (["new", "empty"], "already"),
        (["new", folder], "exists already"),
        (["new", "My Mod"], "cannot name a mod"),
        (["new", ""], "cannot name a mod"),
        (["test", "empty"], "has no cases"),
        (["settings", "empty", '{"x": 1}'], "no setting 'x'"),
    ):
        result = cli("mods", *words)
        assert result.status == 2 and fault in result.err


@pytest.mark.parametrize(
    ("expect", "failures"),
    [
        ({"answer": {"has": ["HERE"], "lacks": ["gone"]}, "tools": {"has": ["add_task"]}}, []),
        ({"answer": {"has": ["x"], "lacks": ["here"]}}, ["The answer lacks 'x'.", "The answer has 'here'."]),
        (
            {"tools": {"has": ["clock"], "lacks": ["add_task"]}},
            ["clock was not called.", "add_task was called."],
        ),
        ({"status": "error"}, ["The run's status is done, not error."]),
        ({"notes": {}}, ["Inbox.md changed, which the case does not expect."]),
        ({"notes": {"Inbox.md": None, "B.md": {}}}, ["Inbox.md is still there.", "There is no note B.md."]),
        ({"notes": {"Inbox.md": {"lacks": ["Old"]}}}, ["Inbox.md has 'Old'."]),
    ],
)
def test_each_expectation_can_fail(workspace, tmp_path, expect, failures):
    folder = kit.write(tmp_path / "a", permissions=["tasks.add"], agents=[{"id": "x", "tools": ["add_task"]}])
    workspace.model.replies = [call("add_task", text="New", due="tomorrow"), "Here you are."]
    case = {"request": "Add it", "now": "2031-05-06T08:00", "notes": {"Inbox.md": "- [ ] Old\n"}}
    case["expect"] = {"notes": {"Inbox.md": {"has": ["New 📅 2031-05-07"]}}} | expect
    [result] = workspace.mods.test(folder, [case])
    assert (result["passed"], result["failures"]) == (not failures, failures)


def test_a_case_touches_nothing_of_the_persons_and_sends_nothing(workspace, enable, home, root, monkeypatch):
    sent = [kit.add_post(workspace)]
    opened = Workspace.__init__

    def with_post(self, *args, **options):
        opened(self, *args, **options)
        sent.append(kit.add_post(self))

    monkeypatch.setattr(Workspace, "__init__", with_post)
    scenes = scene("post", capability("test.post", host="a.test")), scene("n", output="$settings.n")
    scenes += (scene("remind", capability("reminders.add", text="x", at="in 5 minutes")),)
    settings = {"type": "object", "properties": {"n": {"default": "default"}}}
    enable("a", *scenes, permissions=["test.post", "reminders.add"], hosts=["a.test"], settings=settings)
    workspace.mods.configure("a", {"n": "private"})
    before = (home / "mods.json").read_bytes(), sorted(home.rglob("*"))
    cases = [{"tool": name, "expect": {"status": "done"}} for name in ("post", "remind", "n", "n")]
    cases[-1]["settings"] = {"n": "given"}
    post, remind, default, given = workspace.mods.test("a", cases)
    assert "needs: outbound" in post["failures"][0] and remind["passed"] and not any(sent)
    assert (default["answer"], given["answer"]) == ("default", "given")
    assert ((home / "mods.json").read_bytes(), sorted(home.rglob("*"))) == before
    assert (workspace.runs.list(), workspace.reminders.waiting(None), list(root.iterdir())) == ([], [], [])


def test_faulty_cases_are_all_named_and_do_not_stop_the_mod(workspace, enable):
    expect = {"status": "done"}
    cases = [
        {"requst": "Hi", "expect": expect},
        {"request": "Hi", "notes": {"../out.md": ""}, "now": "soon", "expect": expect},
        {"expect": expect},
    ]
    enable("a", files={"tests/t.json": cases})
    checked = workspace.mods.check("a")
    places = [re.search(r"field '(.*?)'", warning)[1] for warning in checked["warnings"]]
    assert checked["enabled"] and places == ["0.requst", "1.notes.../out.md", "1.now", "2"]
    with pytest.raises(BadInput, match="Did you mean 'request'"):
        workspace.mods.test("a")


def test_a_case_that_misnames_something_is_at_fault(workspace, enable):
    cases = [
        {"tool": "berw", "expect": {"status": "done"}},
        {"request": "Hi", "agent": "brew", "expect": {"status": "done"}},
        {"request": "Hi", "expect": {"tools": {"has": ["ask_helper", "another_mods"], "lacks": ["add_tsk"]}}},
    ]
    agent = {"id": "helper", "description": "Helps."}
    enable("a", scene("brew"), agents=[agent], files={"tests/t.json": cases})
    tool, agent, lacking = workspace.mods.check("a")["warnings"]
    assert "'0.tool'" in tool and "mean 'brew'" in tool and "There is no agent 'brew'" in agent
    assert "'2.expect.tools.lacks'" in lacking and "mean 'add_task'" in lacking


def test_a_cases_notes_are_as_old_as_its_time(workspace, tmp_path):
    listing = scene("new", capability("notes.list", changed_since="2020-01-01"))
    folder = kit.write(tmp_path / "a", listing, permissions=["notes.list"])
    case = {"tool": "new", "notes": {"A.md": ""}, "expect": {"answer": {"has": ["A.md"]}}}
    results = workspace.mods.test(folder, [case | {"now": now} for now in ("2019-12-30", "2020-01-02")])
    assert [each["passed"] for each in results] == [False, True]


def test_the_person_sees_what_a_dropped_mod_may_do_before_it_is_on(cli, drop):
    drop("a", scene("hi"), permissions=["notes.trash"])
    shown = cli("mods", "show", "a").out
    assert "(off)" in shown and "(notes.trash)" in shown and "Tools: a/hi" in shown
    declined = cli("mods", "enable", "a", typed="n\n", terminal=True)
    assert declined.status == 1 and "notes.trash" in declined.err and "(off)" in cli("mods", "show", "a").out
    assert cli("mods", "enable", "a", typed="y\n", terminal=True).status == 0
    assert "(on)" in cli("mods", "show", "a").out
