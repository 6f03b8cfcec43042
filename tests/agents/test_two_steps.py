"""What the second request in a message takes from the first."""

import pytest

from notewright.agents.focus import Focus
from tests.agents.conftest import TASKS, text

FOUND = "It is 555-0134."
ANY = {"due": "any", "status": "open", "matching": ""}


def task(words):
    return {"text": words, "due": "", "note": ""}


def test_a_finding_becomes_a_new_notes_text(chat, root):
    chat(
        "find the plumber's phone and put it in a new note called Useful Numbers",
        *("two", "search_knowledge", "create_note", FOUND),
        {"title": "Useful Numbers", "text": "Numbers"},
    )
    assert text(root / "Useful Numbers.md").strip() == FOUND


@pytest.mark.parametrize(
    ("second", "words", "line"),
    [
        ("add a task to ring the plumber", "ring the plumber", "ring the plumber (It is 555-0134)"),
        ("add a task to ring Joe, with that in it", "ring Joe", "ring Joe (It is 555-0134)"),
        ("add a task to buy glue", "buy glue", "buy glue"),
        ("add a task 'fix it'", "fix it", "fix it"),
        ("add a task to check that it is dry", "check that it is dry", "check that it is dry"),
    ],
)
def test_a_finding_goes_only_into_text_that_is_about_it(chat, inbox, monkeypatch, second, words, line):
    first = "find the plumber's phone"
    monkeypatch.setattr("notewright.agents.choices.Chooser.split", lambda *_: [first, second])
    chat(f"{first} and {second}", "search_knowledge", FOUND, "add_task", task(words))
    assert text(inbox) == f"{TASKS}- [ ] {line}\n"


def test_a_sum_is_given_the_finding_and_the_figures_before_it():
    focus = Focus("A room is £80. I am tired. How long is the stay?", "search_knowledge", answer="4 nights.")
    assert focus.with_answer("work out the total", True) == "A room is £80. 4 nights. work out the total"
    assert focus.with_answer("work out the total", False) == "work out the total"


def test_words_are_looked_for_in_the_list_just_shown(chat, inbox):
    chat("What is due this week?", "list_tasks", ANY | {"due": "week"})
    run = chat("tick off the invoice", "complete_task", {"text": "invoice"})
    assert run.answer == "Marked “Send the invoice to Acme” done in [[Inbox]]."


def test_in_there_is_the_note_just_changed(chat):
    chat("add a task to oil the gate in House", "add_task", task("oil the gate") | {"note": "House"})
    run = chat("list the tasks in there", "list_tasks", ANY)
    assert [each["text"] for each in run.steps[0]["result"]] == ["oil the gate"]


def test_a_task_can_be_put_in_the_note_just_made(chat, root):
    chat("make a note called Shed", "create_note", {"title": "Shed", "text": ""})
    chat("put a task in it to fix the roof", "add_task", task("fix the roof"))
    assert text(root / "Shed.md").strip() == "- [ ] fix the roof"


def test_a_message_goes_on_with_its_note_unless_it_names_another(chat, root):
    steps = "two", "create_note", "append_note"
    chat(
        "make a note called Shed, then add a line saying key under pot",
        *steps,
        {"title": "Shed", "text": ""},
        {"title": "a line", "text": "key under pot"},
    )
    assert text(root / "Shed.md").strip() == "key under pot"
    run = chat(
        "make a note called Loft, then add nails to my Hardware list",
        *steps,
        {"title": "Loft", "text": ""},
        {"title": "Hardware list", "text": "nails"},
    )
    assert run.question and "nails" not in text(root / "Loft.md")


def test_the_same_day_is_that_of_the_last_receipt(chat, inbox):
    chat("Remind me to buy glue on Friday", "add_task", task("buy glue") | {"due": "on Friday"})
    chat("a task for the same day: buy tape", "add_task", task("buy tape"))
    assert text(inbox).endswith("- [ ] buy tape 📅 2026-03-06\n")
