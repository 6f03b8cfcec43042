"""A change reaches only the task or note that was meant."""

import pytest

from tests.agents.conftest import TASKS, text

ALL = {"due": "any", "status": "open", "matching": ""}
FIRST = {"text": "the first one"}


def test_a_dropped_filter_stops_the_next_step(chat, inbox):
    listed = {"due": "overdue", "status": "open", "matching": "Zephyr"}
    run = chat("list the overdue Zephyr tasks and delete them", "two", "list_tasks", "delete_task", listed)
    assert "did not go on to: delete them" in run.answer and text(inbox) == TASKS


def test_this_note_is_the_open_one(chat, root):
    chat("show me the House note", "read_note", {"title": "House"})
    chat("delete this note", "trash_note", {"title": "this note"}, open_note="Inbox.md")
    assert (root / "House.md").exists() and not (root / "Inbox.md").exists()


def test_a_place_inside_other_words_is_not_the_reply(chat, inbox):
    chat("Delete the invoice task", "delete_task", {"text": "invoice"})
    assert chat("not the first one").question and text(inbox) == TASKS
    chat("actually just mark the first one done", "request", "complete_task", FIRST)
    assert "[x] Send the invoice to Acme" in text(inbox)


def test_a_listed_task_is_not_taken_for_one_like_it(chat, inbox):
    inbox.write_text("- [ ] Call Mum\n- [ ] Call Mum about the will\n")
    chat("Show all my tasks", "list_tasks", ALL)
    chat("delete the first one", "delete_task", FIRST)
    assert "no longer in Inbox.md" in chat("delete the first one", "delete_task", FIRST).answer
    assert text(inbox) == "- [ ] Call Mum about the will\n"


def test_an_offered_task_is_found_after_its_line_has_moved(chat, root):
    for name in "AB":
        (root / f"{name}.md").write_text("- [ ] Ring Sam\n")
    chat("Delete ring Sam", "delete_task", {"text": "ring Sam"})
    (root / "A.md").write_text("- [ ] Pay the rent\n- [ ] Ring Sam\n")
    chat("the first one")
    assert text(root / "A.md") == "- [ ] Pay the rent\n"


def test_a_follow_ups_item_is_not_taken_for_a_note(chat, root):
    (root / "Shopping.md").write_text("- tea\n")
    (root / "Rice pudding.md").write_text("Stir.\n")
    chat("put foil on the shopping list", "append_note", {"title": "shopping list", "text": "foil"})
    chat("and rice too", "follow_up")
    chat("add it to the House note too", "append_note", {"title": "House", "text": "it"})
    assert text(root / "Shopping.md") == "- tea\n- foil\n- rice\n"
    assert text(root / "House.md").endswith("rice\n")


def test_a_place_is_in_the_last_list_shown(chat, inbox):
    chat("Show all my tasks", "list_tasks", ALL)
    chat("What is the plumber's phone?", "search_knowledge", "It is 555-0134.")
    chat("delete the first one", "delete_task", FIRST)
    assert "essay" not in text(inbox)
    steps = "two", "list_tasks", "add_task", ALL | {"matching": "Birch"}, {"text": "buy glue"}
    chat("list the Birch tasks and remind me to buy glue", *steps, approve=False)
    assert chat("delete the second one", "delete_task", {"text": "the second one"}).question


def test_an_earlier_answer_is_not_pasted_into_an_unrelated_task(chat, inbox):
    chat("What is the plumber's phone?", "search_knowledge", "It is 555-0134.")
    chat("Remind me to ask Sam about his ladder", "add_task", {"text": "ask Sam about his ladder"})
    assert text(inbox) == TASKS + "- [ ] ask Sam about his ladder\n"


@pytest.mark.parametrize(
    ("words", "ticked"), [("both", 0), ("those two", 0), ("all three", 3), ("the first two", 2)]
)
def test_a_count_must_fit_the_list(chat, inbox, words, ticked):
    chat("Show all my tasks", "list_tasks", ALL)
    chat(f"tick off {words}", "complete_task", {"text": words})
    assert text(inbox).count("[x]") == ticked


def test_them_goes_past_the_step_limit_and_through_a_question(chat, inbox):
    inbox.write_text("".join(f"- [ ] Chore {number}\n" for number in range(10)))
    chat("Show all my tasks", "list_tasks", ALL)
    chat("postpone them", "reschedule_task", {"text": "them", "due": ""})
    chat("Friday")
    assert text(inbox).count("2026-03-06") == 10


def test_a_condition_is_not_ignored(chat, inbox):
    run = chat("If the Acme invoice is overdue, then delete the essay task", "delete_task", "yes")
    assert run.question and "condition" in run.answer and text(inbox) == TASKS


@pytest.mark.parametrize(
    "task", ["cancel the Sunday paper", "buy 1/2 inch bolts", "type up notes from Friday"]
)
def test_a_date_that_describes_a_thing_is_no_due_date(chat, task):
    chat(f"Remind me to {task}", "add_task", {"text": task})
    assert chat.model.requests[1].schema["properties"]["due"] == {"enum": [""]}


def test_each_line_may_be_a_request(chat, inbox):
    steps = "two", "complete_task", "add_task", {"text": "essay"}, {"text": "buy glue"}
    chat("tick off the essay\nadd a task to buy glue", *steps)
    assert "[x] Write the essay" in text(inbox) and "buy glue" in text(inbox)


def test_a_receipt_links_the_note_by_its_path(chat, root):
    (root / "Birch").mkdir()
    (root / "Birch/Notes.md").write_text("- [ ] Sand the door\n")
    assert chat("tick off the door", "complete_task", {"text": "door"}).answer.endswith(
        "[[Birch/Notes|Notes]]."
    )


@pytest.mark.parametrize("result", [{"path": "A.md", "status": "ok"}, {"path": ["A.md"]}])
def test_anyones_result_may_look_like_a_task(chat, install, agent, result):
    install("ping", {}, result, description="Ping.", reply="Pinged.", examples=[{"say": "ping"}])
    agent(tools=["ping", "trash_note"])
    assert chat("ping", "ping", agent="own").answer == "Pinged."
    chat("trash that note", "trash_note", {"title": "that note"}, agent="own")


def test_the_words_of_a_task_do_not_also_name_its_note(chat, inbox):
    chat("make me a task to oil it", "add_task", {"text": "oil it", "note": "make me a task to oil it"})
    assert "- [ ] oil it" in text(inbox).replace("Oil", "oil")
