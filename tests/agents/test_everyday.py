"""Everyday wording that code has to place."""

import pytest

from notewright.agents import wording
from notewright.blocks.parse import find_blocks
from tests.agents.conftest import text
from tests.agents.test_tabular import ask  # noqa: F401


@pytest.mark.parametrize(
    ("said", "words"), [("actually make that", "make that"), ("bring it forward to", "forward")]
)
def test_words_beside_a_pronoun_mean_the_task_just_added(chat, inbox, said, words):
    chat("add a task to call Sam", "add_task", {"text": "call Sam", "due": "", "note": ""})
    chat(f"{said} Saturday", "reschedule_task", {"text": words, "due": "Saturday"})
    assert text(inbox).endswith("- [ ] call Sam 📅 2026-03-07\n")


def test_today_is_no_choice_when_another_day_is_named(chat):
    chat("What's due tomorrow?", "list_tasks", {"due": "due tomorrow", "status": "open", "matching": ""})
    days = chat.model.requests[-1].schema["properties"]["due"]["enum"]
    assert "due tomorrow" in days and "overdue" in days and not {"today", "any", ""} & {*days}
    chat("Tomorrow I rest so show everything", "list_tasks", {"due": "any", "status": "open", "matching": ""})
    assert "any" in chat.model.requests[-1].schema["properties"]["due"]["enum"]


def test_moving_to_a_day_favours_the_tool_that_takes_one(chat, inbox):
    chances = {"rename_note": 0.2, "reschedule_task": 0.1}
    chat("Move the essay to 25 May", chances, {"text": "essay", "due": "to 25 May"})
    assert "essay 📅 2026-05-25" in text(inbox)


def test_a_figure_is_grounded_without_its_commas():
    assert wording.is_grounded("3200 / 2", "The fee is £3,200. Halve it")


def test_a_linked_note_is_summed_up_without_the_note_that_asks(chat, root):
    plan = "Order timber.\n\n- [ ] Summarise [[House]] 🤖 assistant\n"
    (root / "Plan.md").write_text(plan, encoding="utf-8")
    chat.model.replies = ["summarise_note", {"title": "[[House]]"}, "Joe Park is the plumber."]
    run = chat.workspace.blocks.run("Plan.md", find_blocks(plan, ["assistant"])[0])
    prompt = chat.model.requests[-1].messages[-1].text
    assert run.sources and "555-0134" in prompt and "timber" not in prompt


def test_a_name_may_end_in_a_pronoun():
    assert not wording.names_nothing("About me", "open About me")


def test_finding_a_figure_is_no_sum(ask):  # noqa: F811
    run = ask(
        "Find the percentage of the fee", picks=["calculate", "search_knowledge"], fills=["None.", "None."]
    )
    assert [step["name"] for step in run.steps] == ["search_knowledge"]
