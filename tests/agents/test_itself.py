"""What the guided strategy says of itself."""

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


def test_a_request_is_not_taken_for_a_statement():
    assert not wording.only_states("My boiler is broken, call the plumber")
    assert not wording.only_states("I need a taxi")


def test_it_says_where_undo_is(chat):
    assert "Undo changes" in chat("undo that", "unable").answer
