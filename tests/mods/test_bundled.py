"""Their cases with a `request` need a real model: `notewright mods test ID` runs those too."""

import pytest

from notewright.folders import shipped

NAMES = [file.parent.name for file in sorted(shipped("mods").glob("*/mod.json"))]


@pytest.mark.parametrize("name", NAMES)
def test_it_is_sound_and_off_and_its_tools_work_with_no_model(workspace, name):
    mod = workspace.mods.check(name)
    assert (mod["status"], mod["errors"], mod["warnings"]) == ("off", [], [])
    cases = workspace.mods.cases(name)
    results = workspace.mods.test(name, [case for case in cases if "tool" in case])
    assert cases and [(each["failures"], each["answer"]) for each in results if each["failures"]] == []


def test_a_scene_that_is_only_a_part_of_another_is_no_action(workspace):
    actions = workspace.mods.actions("weekly-review")
    assert {each["id"]: each["changes"] for each in actions} == {
        "weekly-review/review_week": False,
        "weekly-review/save_review": True,
    }


def test_the_model_only_picks_sentences_and_one_yes_adds_them_all(workspace, root):
    text = "Rent went up. Ana will ring the bank by 2026-03-04. Ben to pack next Friday.\n"
    (root / "Sync 2026-02-30.md").write_text(text)
    workspace.mods.enable("meeting-tasks")
    workspace.model.replies = ["past", "future", "future"]
    run, _ = workspace.run_scene("tasks_from_meeting", {"title": "Sync"})
    assert workspace.decide(run.approval, True).status == "done"
    added = "- [ ] Ana will ring the bank by 2026-03-04 📅 2026-03-04\n- [ ] Ben to pack next Friday\n"
    assert (root / "Sync 2026-02-30.md").read_text("utf-8") == f"{text}\n## Tasks\n\n{added}"


def test_no_card_has_an_answer_that_the_note_lacks_or_the_question_gives_away(workspace, root):
    text = "The capital of Peru is Lima. The capital of Chad is N'Djamena. The capital of Mali is Bamako.\n"
    (root / "Capitals.md").write_text(text)
    workspace.mods.enable("flashcards")
    workspace.model.replies = [
        {"question": "What is the\ncapital of Peru?", "answer": "Lima."},
        {"question": "What is the capital of Chad?", "answer": "Paris"},
        {"question": "Is Bamako a capital?", "answer": "Bamako"},
    ]
    workspace.run_scene("make_flashcards", {"title": "Capitals"}, approve=True)
    cards = "What is the capital of Peru?::Lima\n\nThe capital of Mali is […].::Bamako\n"
    assert (root / "Capitals.md").read_text("utf-8") == f"{text}\n## Flashcards\n\n#flashcards\n\n{cards}"


def test_a_long_note_is_read_in_part_and_that_is_said(workspace, root):
    lines = "".join(f"- Send parcel {n} to the depot, with its papers and its keys\n" for n in range(3000))
    (root / "Long.md").write_text(f"# Actions\n{lines}")
    workspace.mods.enable("meeting-tasks")
    workspace.mods.configure("meeting-tasks", {"most": 2})
    run, _ = workspace.run_scene("tasks_from_meeting", {"title": "Long"}, approve=True)
    assert "Added 2 tasks" in run.answer and "only its first 2 sentences" in run.answer, run.error


def test_code_between_tildes_is_neither_a_card_nor_a_task(workspace, root):
    (root / "Code.md").write_text("## Next steps\n\n~~~\nstd::vector<int> v;\nkey: some value\n~~~\n")
    for mod in ("flashcards", "meeting-tasks"):
        workspace.mods.enable(mod)
    for tool, said in (
        ("quiz", "no flashcards"),
        ("make_flashcards", "no new card"),
        ("tasks_from_meeting", "no action item"),
    ):
        assert said in workspace.run_scene(tool, {"title": "Code"}, approve=True)[1]
