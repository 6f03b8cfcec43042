import shutil
from types import SimpleNamespace

import pytest

from notewright.automations import registry
from notewright.errors import BadInput, NotewrightError
from tests.automations.desk import SUM, block
from tests.scripted import call

READS = {"a": {"type": "capability", "name": "tasks.list"}}
WRITES = {"a": {"type": "capability", "name": "tasks.add", "args": {"text": "More"}}}


def agent(install, tools, prompt="Help."):
    brain = {"type": "agent_brain", "message": "$input.message", "tools": tools, "prompt": prompt}
    install("mine", {"brain": brain}, "$brain", kind="agent", description="Mine.")


def test_a_block_fires_only_between_a_yes_and_its_revoking(desk):
    desk.write("Note.md", block())
    assert (desk.statuses(), desk.due(days=1)) == (["unapproved"], [])
    with pytest.raises(BadInput, match="not approved"):
        desk.automations.run_now(desk.get())
    desk.automations.approve(desk.get())
    assert [len(desk.due(minutes=5)) for _ in range(2)] == [0, 1]
    desk.automations.revoke(desk.get())
    assert (desk.statuses(), desk.due(days=1)) == (["unapproved"], [])
    assert [each.name for each in desk.root.iterdir()] == ["Note.md"]


def test_the_record(desk):
    desk.approved("# Plan\n\n" + block(every="day 9:00"))
    desk.write("Other.md", block(None, "never"))
    good, bad = map(desk.automations.record, desk.automations.current())
    assert good["next"] == [f"2026-03-0{day}T09:00:00+01:00" for day in range(3, 8)]
    assert [good[key] for key in ("id", "path", "line", "status", "error")] == [
        "job",
        "Note.md",
        3,
        "active",
        None,
    ]
    assert (bad["status"], bad["next"]) == ("invalid", [])
    assert bad["id"].startswith("auto-") and "not a schedule" in bad["error"]
    with pytest.raises(BadInput, match=r"Other\.md, line 1"):
        desk.automations.approve(desk.get(bad["id"]))


def test_the_confirmation(desk, install):
    install("adder", WRITES, "$a")
    desk.write("Work/A.md", block("a", "day 9:00", "scene adder") + block("b", do="ask See [[Home]]"))
    desk.write("Work/B.md", block("c", do="ask Tidy", access="write", scope="vault"))
    a, b, c = map(desk.automations.confirmation, desk.automations.current())
    assert (a["Schedule"], a["Action"], a["Scope"]) == (
        "Every day at 09:00",
        "Run the scene adder",
        "The folder Work",
    )
    assert a["Next times"].splitlines()[0] == "Tue 2026-03-03 09:00"
    assert a["Permissions"] == "Without asking again: tasks.add (write)"
    assert "links to" in b["Scope"] and b["Permissions"].endswith("It can change nothing")
    assert (
        c["Scope"] == "The whole vault"
        and "notes.append" in c["Permissions"].partition("Only after a yes")[2]
    )


@pytest.mark.parametrize(
    ("do", "fault"),
    [
        ("tool tasks.lst", "Did you mean 'tasks.list'"),
        ('tool tasks.list{"when": 1}', "Bad arguments"),
        ('tool notify.send{"text": NaN}', "not JSON"),
        ('tool notify.send{"text": "\\ud800"}', "not JSON"),
        ("scene nothing", "no scene"),
        ("scene add_task", "Bad arguments"),
        ("scene picker", "cannot be shown"),
    ],
)
def test_what_it_runs_must_be_known(desk, install, do, fault):
    install("picker", {"a": {"type": "capability", "name": "$input.name"}}, "$a", args={"type": "object"})
    desk.write("Note.md", block(do=do))
    assert desk.get().status == "invalid" and fault in desk.get().error


@pytest.mark.parametrize("name", ["job", None])
@pytest.mark.parametrize(
    "change",
    [
        {"id": "other"},
        {"every": "11 min"},
        {"do": SUM},
        {"agent": "chat"},
        {"scope": "vault"},
        {"access": "write"},
        {"notify": "never"},
        {"keep": 1},
    ],
)
def test_changing_any_key_asks_again(desk, name, change):
    desk.approved(block(name))
    was = desk.automations.current()[0].id
    desk.write("Note.md", block(**{"id": name} | change))
    assert (desk.due(hours=1), desk.statuses()) == ([], ["unapproved"])
    assert [title for title, _ in desk.inbox()] == [f"{was} has stopped"]


def test_the_person_is_told_once_when_an_approved_blocks_note_goes(desk):
    desk.approved(block())
    desk.write("Other.md", block("unapproved"))
    other = desk.open().automations
    other.current()
    for path in ("Note.md", "Other.md"):
        (desk.root / path).unlink()
    assert desk.statuses() == other.current() == []
    [(title, text)] = desk.inbox()
    assert title == "job has stopped" and "Note.md is gone" in text


def test_a_change_that_the_scheduler_has_not_heard_of_does_not_fire(desk):
    desk.approved(block())
    desk.tick()
    desk.workspace.vault.close()
    desk.edit("hello", "goodbye")
    desk.tick(hours=1)
    assert desk.fires() == []


def test_a_yes_is_for_what_was_shown(desk):
    desk.write("Work/Note.md", block())
    shown = desk.get()
    desk.move("Work/Note.md", "Note.md")
    with pytest.raises(BadInput, match="changed since it was shown"):
        desk.automations.approve(shown)
    shown = desk.get()
    desk.edit("10 min", "1 sec")
    with pytest.raises(BadInput, match="changed since it was shown"):
        desk.automations.approve(shown)


def test_a_scenes_permissions_are_bound_through_the_scenes_it_calls(desk, install):
    install("inner", READS, "$a")
    install("outer", {"a": {"type": "scene", "id": "inner"}}, "$a")
    desk.approved(block(do="scene outer"))
    install("inner", READS, "$a", description="Reworded.")
    assert desk.statuses() == ["active"]
    install("inner", WRITES, "$a")
    assert (desk.due(hours=1), desk.statuses()) == ([], ["unapproved"])


def test_an_agents_permissions_are_bound(desk, install):
    agent(install, ["list_tasks"])
    desk.approved(block(do="ask Hi", agent="mine"))
    agent(install, ["list_tasks"], "Be brief.")
    assert desk.statuses() == ["active"]
    agent(install, ["list_tasks", "read_note"])
    assert desk.statuses() == ["unapproved"]


@pytest.mark.parametrize("name", ["job", None])
@pytest.mark.parametrize(
    ("to", "status"),
    [
        ("Work/Team/Renamed.md", "active"),
        ("Work/Team/Deeper/Note.md", "active"),
        ("Work/Note.md", "unapproved"),
        ("Note.md", "unapproved"),
        ("Work/Teams/Note.md", "unapproved"),
    ],
)
def test_moves(desk, name, to, status):
    desk.approved(block(name), "Work/Team/Note.md")
    before = desk.automations.current()[0].id
    desk.move("Work/Team/Note.md", to)
    assert len(desk.due(minutes=10)) == (status == "active")
    assert [(each.id, each.path, each.status) for each in desk.automations.current()] == [
        (before, to, status)
    ]


def test_a_yes_narrows_with_a_move(desk):
    desk.approved(block("branch") + block("whole", scope="vault"))
    desk.move("Note.md", "Work/Note.md")
    assert desk.statuses() == ["active", "active"]
    desk.move("Work/Note.md", "Note.md")
    assert desk.statuses() == ["unapproved", "active"]


def test_editing_nearby_does_not_ask(desk):
    desk.approved(block() + block(None))
    desk.write(
        "Note.md",
        f"\ufeff# New\n\n{block(None)}\ntext\n{block(every='10 mins # often')}".replace("\n", "\r\n"),
    )
    assert desk.statuses() == ["active", "active"]


@pytest.mark.parametrize("name", ["job", None])
def test_a_fence_left_open_above_hides_a_block_without_unregistering_it(desk, name):
    desk.approved(block(name))
    desk.write("Note.md", "```python\n\n" + block(name))
    assert (desk.statuses(), desk.due(minutes=10), desk.due()) == ([], [], [])
    [(title, text)] = desk.inbox()
    assert title.endswith("has stopped") and "an open fence" in text
    desk.edit("python\n", "python\n```\n")
    assert desk.statuses() == ["active"]


@pytest.mark.parametrize("meanwhile", ["", block()[:20], None])
def test_a_save_in_two_steps_is_not_a_deletion(desk, monkeypatch, meanwhile):
    desk.approved(block())
    (desk.root / "Note.md").unlink() if meanwhile is None else desk.write("Note.md", meanwhile)
    monkeypatch.setattr(registry, "time", SimpleNamespace(sleep=lambda _: desk.write("Note.md", block())))
    assert desk.statuses() == ["active"]


def test_an_unreadable_note_or_a_missing_vault_keeps_its_approvals(desk, monkeypatch):
    desk.approved(block())

    def refuse(path):
        raise NotewrightError("Permission denied.")

    with monkeypatch.context() as patch:
        patch.setattr(desk.workspace.vault, "text_on_disk", refuse)
        assert desk.statuses() == []
    away = desk.root.rename(desk.root.with_name("away"))
    with pytest.raises(NotewrightError, match="is gone"):
        desk.statuses()
    away.rename(desk.root)
    assert desk.statuses() == ["active"]


@pytest.mark.parametrize("name", ["job", None])
@pytest.mark.parametrize("left", ["", f"````\n{block('example')}````\n"])
def test_deleting_unregisters(desk, name, left):
    desk.approved(left + block(name))
    desk.write("Note.md", left)
    assert desk.statuses() == desk.inbox() == []
    desk.write("Note.md", left + block(name))
    assert desk.statuses() == ["unapproved"]


def test_a_copy_is_not_approved(desk):
    desk.approved(block(None))
    desk.write("A copy.md", block(None) * 2)
    assert desk.statuses() == ["unapproved", "unapproved", "active"]
    assert len({each.id for each in desk.automations.current()}) == 3
    (desk.root / "Note.md").unlink()
    assert desk.statuses() == ["unapproved", "unapproved"]


def test_blocks_that_share_an_id_are_all_invalid_and_the_person_is_told_once(desk):
    desk.approved(block())
    desk.write("Note (conflict).md", "\n" + block())
    assert (desk.due(hours=1), desk.due(hours=1), desk.statuses()) == ([], [], ["invalid", "invalid"])
    why = "The id “job” is also used in Note (conflict).md, line 2. Change one of them."
    assert desk.inbox() == [("job has stopped", why)]
    (desk.root / "Note (conflict).md").unlink()
    assert len(desk.due()) == 1


def test_a_symlink_is_no_second_block(desk):
    desk.approved(block())
    (desk.root / "Alias.md").symlink_to("Note.md")
    assert desk.statuses() == ["active"]


def test_a_copied_vault_is_not_approved(desk):
    desk.approved(block())
    desk.workspace = desk.open(shutil.copytree(desk.root, desk.root.with_name("copy")))
    assert (desk.due(hours=1), desk.statuses()) == ([], ["unapproved"])


def test_a_block_that_an_agent_writes_is_not_approved(desk):
    desk.approved(block(None))
    desk.model.replies += [call("create_note", title="Jobs", text=block(None) + block("new")), "Made."]
    assert desk.workspace.ask("Make a note", approve=True).status == "done"
    assert desk.statuses() == ["unapproved", "unapproved", "active"]
    assert not [
        name for name in desk.workspace.catalog.capabilities if "automation" in name or "approv" in name
    ]


def test_an_edit_approved_elsewhere_raises_no_alarm(desk):
    desk.approved(block())
    desk.tick()
    desk.workspace.vault.close()
    desk.edit("10 min", "20 min")
    other = desk.open().automations
    other.approve(other.get("job"))
    desk.tick()
    assert desk.inbox() == []


@pytest.mark.parametrize(
    "do",
    [
        "toggle Pay the rent",
        'tool tasks.delete{"text": "Pay the rent", "path": "List.md", "line": 1}',
        'scene complete_task{"text": "Pay the rent"}',
        'tool notes.trash{"path": "Scratch"}',
        'tool tasks.add{"text": "More", "note": "[[Scratch]]"}',
        'tool notes.append{"path": "today", "text": "More"}',
    ],
)
def test_a_yes_does_not_pass_to_a_task_or_note_with_a_similar_name(desk, do):
    similar = {
        "List.md": "- [ ] Pay the rent for the garage\n",
        "Scratch ideas.md": "Keep.\n",
        "2026-03-02 Board meeting.md": "Keep.\n",
    }
    meant = {"List.md": "- [ ] Pay the rent\n", "Scratch.md": "", "2026-03-02.md": ""}
    for path, text in meant.items():
        desk.write(path, text)
    desk.approved(block(do=do))
    for path in meant:
        (desk.root / path).unlink()
    for path, text in similar.items():
        desk.write(path, text)
    [run] = desk.due(minutes=10)
    assert run.status == "error" and "do you mean" in run.error
    assert {path: desk.read(path) for path in similar} == similar


def test_loose_words_keep_to_what_was_shown(desk):
    desk.write("List.md", "- [ ] Water the ferns\n")
    desk.write("Note.md", block(do="toggle ferns") + block("other", do="toggle telescope"))
    shown = [desk.automations.confirmation(each)["If it fired now"] for each in desk.automations.current()]
    assert shown[0] == 'Mark "Water the ferns" done in List.md' and shown[1].startswith("It would fail.")
    desk.automations.approve(desk.get())
    assert desk.read("List.md") == "- [ ] Water the ferns\n"
    assert [desk.due(minutes=10)[0].status for _ in range(2)] == ["done", "done"]
    desk.write("List.md", "- [ ] Sell the ferns\n")
    assert [run.status for run in desk.due(minutes=10)] == ["error"]
    assert desk.read("List.md") == "- [ ] Sell the ferns\n"


def test_revoking_a_shared_id_reaches_the_block_that_was_approved(desk):
    desk.approved(block())
    desk.write("A copy.md", block())
    desk.automations.revoke(desk.get())
    (desk.root / "A copy.md").unlink()
    assert (desk.due(hours=1), desk.statuses()) == ([], ["unapproved"])
