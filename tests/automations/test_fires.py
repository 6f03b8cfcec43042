import pytest

from notewright.automations import fires
from notewright.cancel import Cancel
from notewright.errors import BadInput, NotewrightError
from notewright.runs.trail import Trail
from notewright.settings import set_paused
from tests.automations.desk import SUM, Killed, block
from tests.scripted import call

MISSING = 'tool notes.read{"path": "Missing.md"}'
APPEND = 'tool notes.append{"path": "Work/List.md", "text": "more"}'
MORE = call("append_note", title="List", text="more")


@pytest.fixture
def work(desk):
    """A vault with a branch."""
    desk.write("Work/List.md", "- [ ] Water plants 📅 2026-03-01\n\nEnd.\n")
    desk.write("Home/Diary.md", "- [ ] Secret errand 📅 2026-03-01\n")
    return desk


def test_ask(work):
    work.approved("The boiler is old.\n\n" + block(do="ask What is overdue?"), "Work/Note.md")
    work.model.replies += [call("list_tasks", due="overdue"), "Water plants."]
    [run] = work.due(minutes=10)
    assert (run.status, run.agent, run.trigger["kind"]) == ("done", "assistant", "schedule")
    assert work.inbox()[0][1].startswith("Water plants.")
    assert "> Water plants." in work.read("Work/Note.md")
    prompt = "".join(message.text for message in work.model.requests[-1].messages)
    assert "The boiler is old." in prompt and "Secret" not in prompt and "every:" not in prompt
    assert all(request.background for request in work.model.requests)


def test_the_agent_is_given_the_note_without_its_log(desk):
    desk.approved(f"Above.\n\n{block(do='ask Think')}Below.\n")
    desk.model.replies += ["Earlier.", "Later."]
    assert [len(desk.due(minutes=10)) for _ in range(2)] == [1, 1]
    assert desk.model.requests[-1].messages[-1].text.startswith("Notes:\nAbove.\n\nBelow.\n\nThink")


@pytest.mark.parametrize(
    ("keys", "prompt", "reached"),
    [({}, "Read", False), ({"scope": "vault"}, "Read", True), ({}, "See [[Diary]]", True)],
)
def test_ask_keeps_to_its_branch(work, keys, prompt, reached):
    work.approved(block(do=f"ask {prompt}", **keys), "Work/Note.md")
    work.model.replies += [call("read_note", title="Home/Diary.md"), "Fine."]
    [run] = work.due(minutes=10)
    assert ("Secret" in str(run.steps)) == reached
    assert ("add `scope: vault`" in work.read("Work/Note.md")) != reached


def test_ask_is_read_only(work):
    work.approved(block(do="ask Add more"), "Work/Note.md")
    work.model.replies += [MORE, "I cannot."]
    work.due(minutes=10)
    assert "more" not in work.read("Work/List.md") and work.workspace.approvals.pending() == []
    assert "add `access: write`" in work.read("Work/Note.md")


@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_write_waits_in_the_inbox(work, yes, elsewhere):
    work.approved(block(do="ask Add more", access="write", notify="never"), "Work/Note.md")
    work.model.replies += [MORE, "That is all."]
    assert [run.status for run in work.due(minutes=10)] == ["needs_approval"]
    assert (work.due(days=20), work.due(days=20)) == ([], [])
    [approval] = work.workspace.approvals.pending()
    assert work.inbox() == [("job needs your yes", f"Add text to Work/List.md (approval {approval.id})")]
    assert "more" not in work.read("Work/List.md") and work.logged(path="Work/Note.md") == []
    if elsewhere:
        work.restart()
    assert work.workspace.decide(approval.id, yes).status == "done"
    assert work.read("Work/List.md").count("more") == yes
    assert work.logged(path="Work/Note.md") == ["09:24"]
    assert [fire.status for fire in work.fires()] == ["done", "skipped"]


def test_each_yes_that_a_fire_needs_is_announced(work):
    work.approved(block(do="ask Add more", access="write"), "Work/Note.md")
    work.model.replies += [MORE, call("append_note", title="List", text="again")]
    [run] = work.due(minutes=10)
    assert work.workspace.decide(run.approval, True).status == "needs_approval"
    assert [title for title, _ in work.inbox()] == ["job needs your yes"] * 2
    work.workspace.inbox.clear(99)
    assert (work.due(), work.inbox()) == ([], [])


def test_a_tool_and_a_toggle_need_no_second_yes(work):
    work.approved(block("add", do=APPEND) + block("flip", do="toggle Water plants"), "Work/Note.md")
    work.due(minutes=10)
    assert work.read("Work/List.md") == "- [x] Water plants 📅 2026-03-01 ✅ 2026-03-02\n\nEnd.\n\nmore\n"
    assert work.inbox() == [
        ("add", "Done: Add text to Work/List.md."),
        ("flip", 'Done: Mark "Water plants" done in Work/List.md.'),
    ]
    work.due(minutes=10)
    assert work.read("Work/List.md").startswith("- [ ] Water plants 📅 2026-03-01\n")


@pytest.mark.parametrize("do", [APPEND, "toggle Water plants", 'scene complete_task{"text": "Water plants"}'])
@pytest.mark.parametrize("scope", ["branch", "vault"])
def test_every_kind_keeps_to_its_branch(work, do, scope):
    before = work.read("Work/List.md")
    work.approved(block(do=do, scope=scope), "Home/Note.md")
    [run] = work.due(minutes=10)
    assert (run.status == "done") == (work.read("Work/List.md") != before) == (scope == "vault")


def test_a_tools_arguments_are_data(desk):
    desk.approved(block(do='tool notify.send{"text": "$input.name {{ x }}"}'))
    desk.due(minutes=10)
    assert desk.inbox() == [("job", "$input.name {{ x }}")]


def test_results_are_worded_for_a_person(work, install):
    install(
        "count", {"a": {"type": "capability", "name": "tasks.list"}}, "$a", reply="{{ result.size }} open"
    )
    work.approved(block("a", do="tool tasks.list") + block("b", do="scene count"), "Work/Note.md")
    work.due(minutes=10)
    assert work.inbox() == [("a", "- Water plants, due 2026-03-01 ([[Work/List|List]])"), ("b", "1 open")]


def test_a_scenes_own_write_is_agreed_but_its_agents_waits(work, install):
    nodes = {
        "own": {
            "type": "capability",
            "name": "notes.append",
            "args": {"path": "Work/List.md", "text": "own"},
        },
        "brain": {"type": "agent_brain", "message": "Go", "tools": ["append_note"], "after": ["own"]},
    }
    install("both", nodes, "$brain")
    work.approved(block(do="scene both", access="write"), "Work/Note.md")
    work.model.replies += [MORE]
    assert [run.status for run in work.due(minutes=10)] == ["needs_approval"]
    assert work.read("Work/List.md").endswith("End.\n\nown\n")


@pytest.mark.parametrize(("notify", "told"), [(None, [1, 1, 2, 2]), ("change", [1, 2]), ("never", [])])
def test_notify(desk, notify, told):
    desk.approved(block(None, do='tool notes.read{"path": "N.md"}', notify=notify))
    before = desk.read()
    for number in (1, 1, 2, 2):
        desk.write("N.md", str(number))
        assert len(desk.due(minutes=10)) == 1
    assert [int(text) for _, text in desk.inbox()] == told
    assert desk.read() == before


def test_a_watch_tells_when_it_comes_true_and_when_it_breaks(desk, root):
    desk.approved(block(None, do='tool notes.read{"path": "N.md"}', notify="true"))
    told = []
    for text in ("", "Yes", "Yes", None, None, "", None):
        (root / "N.md").unlink(missing_ok=True) if text is None else desk.write("N.md", text)
        assert len(desk.due(days=1)) == 1
        told.append(len(desk.inbox()))
    assert told == [0, 1, 1, 2, 2, 2, 3]


def test_missed_fires_are_one_late_fire(desk):
    desk.approved(block(every="day 9:30"))
    assert [len(desk.due(days=5)), len(desk.due()), len(desk.due(minutes=16))] == [1, 0, 1]
    assert [fire.late for fire in desk.fires()] == [True, False]
    assert desk.read().count("*Late.*") == 1


def test_a_fire_is_skipped_while_the_last_is_running(desk):
    desk.approved(block(do="ask Think"))
    other = desk.open()

    def slowly(*_):
        for _ in range(3):
            desk.wait(minutes=10)
            assert other.scheduler.run_due(Cancel()) == []
        with pytest.raises(BadInput, match="has not ended"):
            other.automations.run_now(desk.get())
        return "Thought."

    desk.model.replies += [slowly, "Again."]
    assert [len(desk.due(minutes=10)), len(desk.due()), len(desk.due(minutes=10))] == [1, 0, 1]
    assert [(fire.status, fire.late) for fire in desk.fires()] == [
        ("done", False),
        ("skipped", False),
        ("done", False),
    ]


def test_failures_back_off_and_then_pause(desk):
    desk.approved(block(every="30 sec", do=MISSING, notify="never"))
    fired = [step * 30 for step in range(1, 80) if desk.due(seconds=30)]
    assert fired == [30, 90, 210, 450, 930]
    assert desk.get().status == "paused"
    assert desk.get().error.startswith('It failed 5 times in a row. No note matches "Missing.md"')
    assert desk.inbox() == [("job is paused", desk.get().error)]
    assert desk.read().count("> Failed: ") == 5
    desk.write("Missing.md", "Found.")
    desk.automations.resume(desk.get())
    assert [len(desk.due()), len(desk.due(seconds=30))] == [0, 1]


def test_a_success_ends_the_back_off(desk):
    desk.approved(block(every="10 sec", do=MISSING))
    desk.due(seconds=10)
    assert [at[14:19] for at in desk.automations.record(desk.get())["next"][:2]] == ["15:10", "15:20"]
    desk.write("Missing.md", "Found.")
    assert [len(desk.due(seconds=span)) for span in (59, 1, 10)] == [0, 1, 1]


def test_a_fire_that_cannot_start_fails_like_any_other(desk, monkeypatch):
    desk.approved(block(do="ask See [[Locked]]") + block("next"))

    def refuse(*_):
        raise NotewrightError("Cannot read Locked.md.")

    monkeypatch.setattr(fires, "linked_notes", refuse)
    assert [run.status for run in desk.due(minutes=10)] == ["error", "done"]
    assert desk.inbox()[0] == ("job", "Failed: Cannot read Locked.md.")


def test_pausing_one(desk):
    desk.approved(block())
    desk.automations.pause(desk.get())
    assert (desk.due(hours=1), desk.statuses()) == ([], ["paused"])
    desk.automations.resume(desk.get())
    assert [len(desk.due()), len(desk.due(minutes=10))] == [0, 1]


def test_the_pause_switch_stops_all_but_reminders(desk):
    desk.approved(block())
    desk.workspace.call("reminders.add", {"text": "Tea", "at": "in 1 hour"})
    set_paused(True)
    assert desk.due(hours=1) == []
    desk.tick()
    with pytest.raises(NotewrightError, match="paused"):
        desk.automations.run_now(desk.get())
    assert desk.inbox() == [("Reminder", "Tea")]
    set_paused(False)
    desk.tick()
    assert [fire.late for fire in desk.fires()] == [True]


def test_run_now_leaves_the_schedule(desk):
    desk.approved(block())
    desk.wait(minutes=5)
    assert desk.automations.run_now(desk.get()).status == "done"
    desk.due(minutes=5)
    assert desk.logged() == ["09:24", "09:19"]


def stop(request, cancel, listen):
    cancel.set()
    return "Never read."


def test_stopping_a_fire_by_hand_ends_it(desk):
    desk.approved(block(do="ask Think"))
    desk.model.replies += [stop]
    assert desk.automations.run_now(desk.get()).status == "cancelled"
    assert (desk.due(), desk.logged(), desk.inbox()) == ([], [], [])


def test_a_fire_that_the_app_closed_on_carries_on(desk):
    desk.approved(block(do="ask Think"))
    desk.model.replies += [stop, "Thought."]
    [first] = desk.due(minutes=10)
    [second] = desk.due(minutes=1)
    assert (first.status, second.status, second.id) == ("interrupted", "done", first.id)
    assert desk.logged() == ["09:24"]


def killed(desk, monkeypatch, owner, name, *, after=False, when=lambda *args: True):
    """Fire, with the process ending before or after a call."""
    real = getattr(owner, name)

    def die(*args, **options):
        if not when(*args):
            return real(*args, **options)
        if after:
            real(*args, **options)
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, name, die)
        desk.due(seconds=10)
    desk.restart()


@pytest.mark.parametrize("keep", [None, 2])
@pytest.mark.parametrize("point", ["start", "effect", "before entry", "after entry", "inbox"])
def test_a_kill_loses_and_doubles_nothing(work, monkeypatch, point, keep):
    work.approved(block(every="10 sec", do=APPEND, keep=keep), "Work/Note.md")
    # An entry just like the next one.
    work.due(seconds=10)
    if point == "start":
        killed(work, monkeypatch, work.automations.fires, "_evaluate")
    elif point == "effect":
        killed(work, monkeypatch, Trail, "append", when=lambda trail, kind, *_: kind == "call")
    elif point == "inbox":
        killed(work, monkeypatch, work.workspace.inbox, "add", after=True)
    elif point == "after entry":
        killed(work, monkeypatch, work.workspace.vault, "update", after=True)
    else:
        killed(work, monkeypatch, work.workspace.vault, "_write_disk", when=lambda path, *_: "Note" in path)
    assert [len(work.due()), len(work.due())] == [1, 0]
    assert [fire.status for fire in work.fires()] == ["done", "done"]
    assert (
        work.read("Work/List.md").count("more")
        == len(work.logged(path="Work/Note.md"))
        == len(work.inbox())
        == 2
    )


def test_an_entry_is_not_doubled_when_its_twin_was_just_pruned(desk, monkeypatch):
    desk.approved(block(every="10 sec", do='tool notes.read{"path": "N.md"}', keep=3))
    for text in "aba":
        desk.write("N.md", text)
        desk.due(seconds=10)
    killed(desk, monkeypatch, desk.workspace.vault, "update", after=True)
    desk.due()
    assert [line[2:] for line in desk.read().splitlines() if len(line) == 3 and line[0] == ">"] == [*"aab"]


def test_a_wait_is_announced_even_after_a_kill(work, monkeypatch):
    work.approved(block(every="10 sec", do="ask Add more", access="write"), "Work/Note.md")
    work.model.replies += [MORE]
    killed(work, monkeypatch, work.automations.fires, "finish")
    work.due()
    assert [title for title, _ in work.inbox()] == ["job needs your yes"]


def test_an_interrupted_fire_does_not_outlive_its_approval(work, monkeypatch):
    work.approved(block(every="10 sec", do=APPEND), "Work/Note.md")
    killed(work, monkeypatch, work.automations.fires, "_evaluate")
    work.automations.revoke(work.get())
    assert [run.error for run in work.due()] == ["It was interrupted, and is no longer approved as it was."]
    assert "more" not in work.read("Work/List.md")


def test_a_fire_that_kills_its_process_is_given_up(desk, monkeypatch):
    monkeypatch.setattr(fires, "MOST_RESUMES", 1)
    desk.approved(block(every="15 sec", do=SUM))
    desk.wait(seconds=5)
    for _ in range(2):
        killed(desk, monkeypatch, Trail, "append")
    assert [run.error for run in desk.due()] == ["It was interrupted again and again."]


@pytest.mark.parametrize("waits", [False, True])
def test_a_fire_whose_end_could_not_be_stored_does_not_block_the_rest(work, monkeypatch, waits):
    append = Trail.append

    def full(trail, kind, *rest):
        if kind == "end":
            raise NotewrightError("The disk is full.")
        append(trail, kind, *rest)

    work.approved(block(do="ask Add more" if waits else APPEND, access="write"), "Work/Note.md")
    work.model.replies += [MORE, "That is all."]
    waiting = work.due(minutes=10) if waits else []
    with monkeypatch.context() as patch, pytest.raises(NotewrightError, match="full"):
        patch.setattr(Trail, "append", full)
        work.workspace.decide(waiting[0].approval, True) if waits else work.due(minutes=10)
    work.tick()
    assert [fire.status for fire in work.fires()] == ["done"]
    assert work.read("Work/List.md").count("more") == 1
