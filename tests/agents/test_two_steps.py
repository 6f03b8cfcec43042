"""What the second request in a message takes from the first."""

from datetime import date

import pytest

from notewright.agents import several, wording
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


def test_one_verb_goes_for_each_task_that_is_named(chat, inbox):
    fill = {"text": "essay", "due": "to Friday"}
    chat("Move both the essay and the invoice to Birch to Friday", "reschedule_task", fill, "follow_up")
    assert text(inbox) == TASKS.replace("02-27", "03-06").replace("03-20", "03-06")


@pytest.mark.parametrize(
    "rest",
    [
        "write the essay",
        "show tasks",
        "the invoice",
        "the essay can wait",
        "the Inbox",
        "the pepper",
        "the essay is tomorrow",
    ],
)
def test_other_words_after_and_name_no_further_task(chat, inbox, monkeypatch, rest):
    inbox.write_text(f"{TASKS}- [ ] Buy salt and pepper\n", encoding="utf-8")
    fill = {"text": "Acme"}
    monkeypatch.setattr("notewright.agents.grounding.settle", lambda *given: given[-1])
    run = chat(f"tick off Acme and {rest}", "one", "complete_task", fill)
    assert [step["args"] for step in run.steps] == [fill]


def test_a_name_in_a_sum_is_looked_up(chat, root):
    (root / "Roof.md").write_text("The roof budget is £3,200.\n", encoding="utf-8")
    fill = {"expression": "15% of the roof budget"}
    run = chat("what is 15% of the roof budget?", "calculate", fill, "The roof budget is £3,200.")
    assert run.steps[-1]["result"] == 480 and run.sources[0]["path"] == "Roof.md"


def test_a_sum_does_not_guess_between_two_figures(chat, root):
    (root / "Roof.md").write_text(found := "The roof budget is 300 or 400.", encoding="utf-8")
    run = chat("double the roof budget", "calculate", {"expression": "roof budget * 2"}, found)
    assert run.undone and [step["name"] for step in run.steps] == ["search_knowledge"]


def test_what_is_copied_is_looked_up_first(chat, inbox):
    replies = "search_knowledge", FOUND, "append_note", {"title": "Inbox", "text": "it"}
    chat("Copy the plumber's phone into my Inbox note", *replies)
    assert text(inbox).removeprefix(TASKS).strip().endswith(FOUND)


def test_the_result_is_that_of_the_step_before(chat, root):
    fills = {"expression": "6 * 7"}, {"title": "House", "text": "the result"}
    chat("work out 6 * 7 and write the result in House", "two", "calculate", "append_note", *fills)
    assert text(root / "House.md").rstrip().endswith("= 42")


def test_a_message_goes_on_with_the_note_that_it_opened(chat, root):
    fills = {"title": "House"}, {"title": "nails", "text": "buy nails"}
    chat("open House and add buy nails at the end", "two", "read_note", "append_note", *fills)
    assert text(root / "House.md").rstrip().endswith("buy nails")


@pytest.mark.parametrize(
    ("tool", "rest"), [("complete_task", "the essay to Friday"), ("reschedule_task", "the essay done")]
)
def test_a_further_task_does_not_take_a_verb_that_its_own_words_deny(chat, tool, rest):
    scene, today = chat.workspace.catalog.get(tool), date(2026, 3, 2)
    assert several.goes_with(scene, "the essay", today) and not several.goes_with(scene, rest, today)


@pytest.mark.parametrize(
    ("answer", "figure"),
    [
        ("It is £3,200.", "3,200"),
        ("It was set at 640 on 30 June.", "640"),
        ("It is £3.2k.", None),
        ("It is 1.5 million.", None),
        ("It was agreed on the 3rd.", None),
        ("It was agreed on 30 June.", None),
        ("It was agreed in 2026.", None),
    ],
)
def test_only_a_plain_figure_goes_into_a_sum(answer, figure):
    assert wording.only_figure(answer, "What is the budget?", date(2026, 3, 2)) == figure


@pytest.mark.parametrize("what", ["the total", "the summary", "my shopping list", "the " + "a" * 300 + "!"])
def test_what_was_just_said_or_is_a_whole_note_is_not_looked_up(what):
    assert not wording.COPY.match(f"copy {what} into House")
