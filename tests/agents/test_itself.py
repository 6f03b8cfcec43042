"""What the guided strategy says of itself."""

import pytest

from notewright.agents import wording


def test_its_abilities_are_its_tools(chat):
    answer = chat("What can you do?", agent="tasks").answer
    assert (
        "- Mark a task as done" in answer and "Create a new note" not in answer and "the user" not in answer
    )


def test_it_lists_what_it_remembers(chat):
    assert chat("what do you know about me?").answer.startswith("Nothing yet")
    assert chat("sorry, I moved, I live in York now", "one", "unable").answer.startswith("Noted")
    assert chat("what do you know about me?").answer.endswith("- I moved, I live in York now")


@pytest.mark.parametrize(
    "said",
    ["No, my boiler broke, call Joe", "Sorry, I need a taxi", "I lost my note", "Sorry, I can't find my key"],
)
def test_a_request_is_not_taken_for_a_correction(said):
    assert not wording.only_corrects(said)


def test_help_may_be_the_reply_to_a_question(chat, root):
    chat("make a note", "create_note", {"title": "", "text": ""})
    chat("Help", "detail")
    assert (root / "Help.md").exists()


def test_it_says_where_undo_is(chat):
    assert "Undo changes" in chat("undo that", "unable").answer
