"""What the guided strategy says of itself, and everyday wording that code has to place."""

from notewright.agents import wording
from tests.agents.conftest import text


def test_its_abilities_are_its_tools(chat):
    answer = chat("What can you do?", agent="tasks").answer
    assert (
        "- Mark a task as done" in answer and "Create a new note" not in answer and "the user" not in answer
    )


def test_it_lists_what_it_remembers(chat):
    assert chat("what do you know about me?").answer.startswith("Nothing yet")
    assert chat("sorry, I moved, I live in York now", "one", "unable").answer.startswith("Noted")
    assert chat("what do you know about me?").answer.endswith("- I moved, I live in York now")


def test_a_request_is_not_taken_for_a_statement():
    assert not wording.only_states("My boiler is broken, call the plumber")
    assert not wording.only_states("I need a taxi")


def test_it_says_where_undo_is(chat):
    assert "Undo changes" in chat("undo that", "unable").answer


def test_make_that_means_the_task_just_added(chat, inbox):
    chat("add a task to call Sam", "add_task", {"text": "call Sam", "due": "", "note": ""})
    chat("actually make that Saturday", "reschedule_task", {"text": "make that", "due": "Saturday"})
    assert text(inbox).endswith("- [ ] call Sam 📅 2026-03-07\n")


def test_today_is_no_choice_when_another_day_is_named(chat):
    chat("What's due tomorrow?", "list_tasks", {"due": "due tomorrow", "status": "open", "matching": ""})
    days = chat.model.requests[-1].schema["properties"]["due"]["enum"]
    assert "due tomorrow" in days and "overdue" in days and "today" not in days


def test_moving_to_a_day_favours_the_tool_that_takes_one(chat, inbox):
    chances = {"rename_note": 0.2, "reschedule_task": 0.1}
    chat("Move the essay to 25 May", chances, {"text": "essay", "due": "to 25 May"})
    assert "essay 📅 2026-05-25" in text(inbox)


def test_a_figure_is_grounded_without_its_commas():
    assert wording.is_grounded("3200 / 2", "The fee is £3,200. Halve it")


def test_a_linked_note_is_summed_up_without_the_note_that_asks(chat, root):
    (root / "Plan.md").write_text(
        "Order timber.\n\n- [ ] Summarise [[House]] 🤖 assistant\n", encoding="utf-8"
    )
    chat.model.replies = ["summarise_note", {"title": "[[House]]"}, "Joe Park is the plumber."]
    [run] = chat.workspace.run_note("Plan.md")
    prompt = chat.model.requests[-1].messages[-1].text
    assert run.sources and "555-0134" in prompt and "timber" not in prompt
