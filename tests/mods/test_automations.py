import json

import pytest

from tests.automations.conftest import desk  # noqa: F401
from tests.automations.desk import block
from tests.mods import kit
from tests.mods.kit import capability, scene


def adding(text):
    return scene("add", capability("tasks.add", text=text))


@pytest.fixture
def job(desk, drop):  # noqa: F811
    desk.folder = drop("a", adding("One"), scene("hi"), permissions=["tasks.add"], folders=["Work"])
    desk.workspace.mods.enable("a")
    desk.approved(block(do="scene add{}") + block("quiet", do="scene a/hi{}"))
    return desk


def test_it_fires_under_the_mod_and_stops_while_that_is_off(job):
    assert [(run.agent, run.status) for run in job.due(minutes=10)] == [("a/add", "done"), ("a/hi", "done")]
    assert job.read("Work/Inbox.md") == "- [ ] One\n"
    job.workspace.mods.disable("a")
    assert job.due(minutes=10) == [] and "The mod a is off" in job.inbox()[-1][1]
    job.workspace.mods.enable("a")
    assert job.statuses() == ["active", "active"]


def test_a_change_to_what_is_written_unasked_asks_again(job):
    job.tick()
    (job.folder / "scenes" / "add.json").write_text(json.dumps(adding("Another")))
    (job.folder / "scenes" / "hi.json").write_text(json.dumps(scene("hi", output="Hello")))
    job.tick(seconds=1)
    assert [title for title, _ in job.inbox()] == ["job has stopped"]
    assert job.statuses() == ["unapproved", "active"]


def test_wider_folders_ask_again_even_once_the_mod_is_enabled(job):
    kit.edit(job.folder, folders=[])
    assert job.statuses() == ["invalid", "invalid"]
    job.workspace.mods.enable("a")
    assert job.statuses() == ["unapproved", "unapproved"]


@pytest.mark.parametrize("name", ["a", "b"])
def test_another_mod_does_not_inherit_the_yes(job, drop, name):
    job.workspace.mods.remove("a")
    drop(name, adding("One"), permissions=["tasks.add"], folders=["Work"])
    job.workspace.mods.enable(name)
    assert job.get().status == "unapproved"


def test_an_agent_by_its_bare_id_is_shown_with_only_what_its_mod_allows(desk, drop):  # noqa: F811
    nested = {"type": "scene", "id": "assistant", "args": {"message": "$input.message"}}
    drop("a", scene("helper", nested, kind="agent"), permissions=["tasks.list"])
    desk.workspace.mods.enable("a")
    desk.approved(block(do="ask Hello", agent="helper"))
    assert desk.get().permissions.chosen == ("clock.now", "knowledge.search", "tasks.list")
    desk.model.replies.append("Hi.")
    assert [(run.agent, run.answer) for run in desk.due(minutes=10)] == [("a/helper", "Hi.")]
