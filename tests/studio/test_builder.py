import json

import pytest

from notewright.errors import BadInput, Cancelled
from notewright.mods.installed import mods_dir
from notewright.mods.revisions import as_json
from notewright.studio.assembly import assemble
from notewright.studio.builder import DOING, _as_folder
from notewright.studio.plan import WITHOUT_TOOL, Build, Job, Plan
from notewright.studio.planning import settled, tools_on_offer
from tests.scripted import call

NAME, PROMPT = {"name": "Late list"}, {"instruction": "You list late tasks."}
SAYS = {"requests": ["what is late?", "late tasks", "anything overdue?"]}
CASE = {"request": "show the late ones", "about": ""}
LISTS = [call("list_tasks", due="overdue"), "One is late."]


def planned(open_with, description, *replies):
    workspace, model = open_with(NAME, *replies)
    build = workspace.builder.advance(workspace.builder.start(description).id)
    assert build.status == "planned", build.error
    return workspace, model, build


def test_a_description_becomes_a_mod_that_is_off_and_asks_for_little(open_with, root):
    (root / "Inbox.md").write_text("- [ ] Secret errand 📅 2026-02-01\n")
    replies = ["list_tasks", PROMPT, SAYS, CASE, *LISTS]
    workspace, model, build = planned(open_with, "An agent that lists my late tasks", *replies)
    assert build.plan == Plan(name="Late list", jobs=[Job(text="list my late tasks", tool="list_tasks")])
    assert workspace.builder.advance(build.id).status == "planned"

    build = workspace.builder.advance(workspace.builder.accept(build.id).id)

    assert (build.status, [each["passed"] for each in build.results]) == ("deployed", [True])
    mod = workspace.mods.get(build.mod)
    assert (mod["status"], mod["permissions"], mod["errors"]) == ("off", ["tasks.list"], [])
    # The test met the vault's copy, and the mod keeps none of it.
    assert "Secret errand" in model.requests[-1].messages[-1].text
    assert "Secret errand" not in json.dumps(build.files)


def test_a_schedule_is_tested_on_a_copy_and_waits_for_approval(open_with, root):
    adds = [call("add_task", text="water the ferns"), "Added."]
    description = "Every Friday at 5pm, add a task to water the ferns"
    workspace, _, build = planned(open_with, description, "add_task", PROMPT, SAYS, *adds)
    build = workspace.builder.advance(workspace.builder.accept(build.id).id)

    assert [each["passed"] for each in build.results] == [True]
    assert workspace.vault.notes() == [build.note]
    workspace.mods.enable(build.mod)
    [automation] = workspace.automations.current()
    assert (automation.status, automation.block.schedule.cron) == ("unapproved", "0 17 * * 5")
    assert (automation.block.prompt, automation.block.access) == ("add a task to water the ferns", "write")


def test_one_that_passes_no_case_fails_and_can_be_changed(open_with):
    replies = ["delete_task", PROMPT, SAYS, CASE, "I won't.", PROMPT, SAYS, CASE, *LISTS]
    workspace, _, build = planned(open_with, "List late tasks", *replies)
    builder = workspace.builder
    build = builder.advance(builder.accept(build.id).id)
    assert (build.status, "none of its test cases" in build.error) == ("failed", True)
    assert build.mod not in [mod["id"] for mod in workspace.mods.list()]

    build.plan.jobs[0].tool = "list_tasks"
    assert builder.advance(builder.accept(build.id, build.plan).id).status == "deployed"


def test_a_log_needs_no_model_and_gets_its_note(open_with, root):
    case = {"request": "Add that I saw a wren", "about": "wren"}
    workspace, _, build = planned(
        open_with, "Log birds in my Sightings note", "append_note", PROMPT, SAYS, case
    )
    assert "The note Sightings.md will be made." in workspace.builder.words(build.plan)
    build = workspace.builder.advance(workspace.builder.accept(build.id).id)
    workspace.mods.enable(build.mod)

    assert workspace.ask("add that a heron flew by", agent=build.mod).status == "needs_approval"
    workspace.ask("log: two swifts", agent=build.mod, approve=True)
    assert (root / "Sightings.md").read_text() == "two swifts\n"


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"every": "now and then"}, "not a schedule"),
        ({"name": " "}, "needs a name"),
        ({"library": ["../up"]}, "inside the vault"),
        ({"jobs": [Job(text="list", tool="list_taks")]}, "list_tasks"),
        ({"jobs": [Job(text="order pizza", tool="unable")]}, "No tool can"),
    ],
)
def test_a_bad_plan_is_refused_and_the_old_one_kept(open_with, change, fault):
    workspace, _, build = planned(open_with, "List late tasks", "list_tasks")
    with pytest.raises(BadInput, match=fault):
        workspace.builder.accept(build.id, build.plan.model_copy(update=change))
    assert workspace.builder.get(build.id) == build


@pytest.mark.parametrize("words", ["$input", "prompts/x.md", "{{ x }} {% raw", 'a "b" \\ 🤖'])
@pytest.mark.parametrize("note", ["", "$price"])
def test_any_tool_with_any_words_makes_a_valid_mod(open_with, words, note):
    workspace, _ = open_with()
    catalog = workspace.catalog
    tools = [*(tool.id for tool in tools_on_offer(catalog)), *WITHOUT_TOOL.keys() - {"unable"}]
    for chosen in [
        ["write"],
        ["append_note"],
        *(tools[start : start + 8] for start in range(0, len(tools), 8)),
    ]:
        jobs = [Job(text=words, tool=tool, note=note) for tool in chosen]
        plan = settled(Plan(name=words, jobs=jobs, library=["$home"]), catalog)
        files = assemble("made", words, plan, words, [[words]] * len(jobs), catalog)
        with _as_folder(Build(id="b", description="", mod="made", files=files)) as folder:
            assert workspace.mods.check(folder)["errors"] == []


def test_a_later_job_means_the_note_that_was_named(open_with):
    _, _, build = planned(
        open_with, "Add to my Shopping note and show me the list", "append_note", "read_note"
    )
    assert build.plan.jobs[1] == Job(text="show me the Shopping note", tool="read_note", note="Shopping.md")


def test_a_plan_promises_only_the_limits_that_its_mod_will_have(open_with, root):
    (root / "Work").mkdir()
    (root / "Work/Plan.md").write_text("Dig.\n")
    words = open_with()[0].builder.words
    plan = Plan(name="Log", jobs=[Job(text="log", tool="append_note", note="Work/Log")], library=["Work"])
    assert "Work in the folder Work." in words(plan)

    plan.jobs[0].note = "Journal"
    assert "Work anywhere in the vault." in words(plan)
    plan.library = ["Wrok"]
    assert "The vault has no folder Wrok yet." in words(plan)


@pytest.mark.parametrize(
    ("done", "status"), [(0, "planning"), (2, "generating"), (4, "generated"), (5, "testing")]
)
def test_a_stopped_build_goes_on_after_a_restart(open_with, done, status):
    replies = [NAME, "list_tasks", PROMPT, SAYS, CASE, *LISTS]

    def finish(builder):
        if builder.advance(id).status == "planned":
            builder.accept(id)
        return builder.advance(id)

    workspace, _ = open_with(*replies[:done], Cancelled())
    id = workspace.builder.start("List late tasks").id
    with pytest.raises(Cancelled):
        finish(workspace.builder)
    workspace.close()

    workspace, _ = open_with(*replies[done:])
    assert [each.status for each in workspace.builder.all()] == [status]
    assert finish(workspace.builder).status == "deployed"


def test_a_folder_of_that_name_among_the_mods_is_passed_over(open_with):
    (mods_dir() / "late_list").mkdir(parents=True)
    (mods_dir() / "late_list/mod.json").write_text('{"id": "other"}')
    workspace, _, build = planned(open_with, "List late tasks", "list_tasks", PROMPT, SAYS, CASE, *LISTS)
    build = workspace.builder.advance(workspace.builder.accept(build.id).id)
    assert (build.status, build.error, build.mod) == ("deployed", "", "late_list_2")


@pytest.mark.parametrize(("theirs", "status"), [("Sightings", "deployed"), ("Garden", "failed")])
def test_a_mod_that_came_meanwhile_counts_only_if_it_is_the_same(open_with, theirs, status):
    case = {"request": "Add that I saw a wren", "about": "wren"}
    replies = ["append_note", PROMPT, SAYS, case]
    workspace, _, build = planned(open_with, "Log birds in my Sightings note", *replies)

    def stop_before_testing(event):
        if event.what == DOING["testing"]:
            raise Cancelled

    with pytest.raises(Cancelled):
        workspace.builder.advance(workspace.builder.accept(build.id).id, emit=stop_before_testing)
    build, made = workspace.builder.get(build.id), {}
    for path, data in build.files.items():
        made[path] = as_json(data) if path == "mod.json" else as_json(data).replace("Sightings", theirs)
    workspace.mods.add(build.mod, made)

    build = workspace.builder.advance(build.id)

    assert (build.status, "has taken the id" in build.error) == (status, status == "failed")
    assert {path: (mods_dir() / build.mod / path).read_text() for path in made} == made
