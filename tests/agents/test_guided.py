import pytest

from tests.agents.conftest import TASKS, text


def test_a_list_is_rendered_by_code(chat):
    run = chat("Which tasks are late?", "list_tasks", {"due": "overdue", "status": "open", "matching": ""})
    assert run.answer == "1 overdue task:\n\n1. Write the essay, due Fri 2026-02-27 · [[Inbox]]"
    [decision] = [entry for entry in chat.workspace.runs.trail(run.id) if entry["kind"] == "decision"]
    assert decision["data"]["result"]["choice"] == "list_tasks"


def test_the_grammar_allows_only_the_requests_words_and_date(chat, inbox):
    chat("Remind me to buy glue on Friday.", "add_task", {"text": "buy glue", "due": "on Friday", "note": ""})
    fields = chat.model.requests[1].schema["properties"]
    assert fields["due"] == {"enum": ["on Friday"]}
    assert "buy glue" in fields["text"]["enum"]
    assert all(span in "Remind me to buy glue" for span in fields["text"]["enum"])
    assert text(inbox) == TASKS + "- [ ] buy glue 📅 2026-03-06\n"


def test_a_write_waits_for_its_yes(chat, inbox):
    waiting = chat("Tick off the essay", "complete_task", {"text": "essay"}, approve=False)
    assert waiting.status == "needs_approval" and text(inbox) == TASKS
    run = chat.workspace.decide(waiting.approval, True)
    assert run.answer == "Marked “Write the essay” done in [[Inbox]]."


def test_a_missing_argument_is_asked_for(chat, inbox):
    run = chat("Postpone the essay", "reschedule_task", {"text": "essay", "due": ""})
    assert (run.answer, run.question, run.steps) == ("For which day?", True, [])
    chat("Friday")
    assert "Write the essay 📅 2026-03-06" in text(inbox)


@pytest.mark.parametrize(("reply", "replies"), [("the second one", []), ("2", []), ("for Birch", ["detail"])])
def test_two_candidates_mean_a_question(chat, inbox, reply, replies):
    run = chat("Tick off the invoice", "complete_task", {"text": "invoice"})
    assert run.question and "Acme" in run.answer and text(inbox) == TASKS
    assert chat(reply, *replies).answer == "Marked “Send the invoice to Birch” done in [[Inbox]]."


def test_a_question_can_be_waved_away_or_ignored(chat, inbox):
    chat("Add a task", "add_task", {"text": "a task", "due": "", "note": ""})
    assert chat("Never mind", "no").steps == []
    chat("Add a task", "add_task", {"text": "", "due": "", "note": ""})
    assert chat("What time is it?", "request", "clock").answer == "It is Monday 2 March 2026, 09:14."
    assert text(inbox) == TASKS


def test_an_unsure_write_is_asked_about(chat, inbox):
    run = chat("zzz essay", {"complete_task": 0.3, "delete_task": 0.3, "reopen_task": 0.4}, {"text": "essay"})
    assert run.question and "\n2. " in run.answer and text(inbox) == TASKS


def test_what_no_tool_can_do_is_declined(chat):
    run = chat("Book me a taxi", "unable")
    assert run.undone and "no tool" in run.answer


def test_follow_ups(chat, inbox):
    chat("Show the invoice tasks", "list_tasks", {"due": "any", "status": "open", "matching": "invoice"})
    run = chat("and for this week?", "follow_up", {"due": "week", "status": "open", "matching": ""})
    assert run.steps[0]["args"] == {"due": "week", "status": "open", "matching": "invoice"}
    chat("Show all my tasks", "list_tasks", {"due": "any", "status": "open", "matching": ""})
    chat("mark the second one done", "complete_task", {"text": "the second one"})
    chat("delete the first one", "delete_task", {"text": "the first one"})
    assert text(inbox).startswith("- [x] Send the invoice to Acme")


def test_them_means_each(chat, inbox):
    chat("Show the invoice tasks", "list_tasks", {"due": "any", "status": "open", "matching": "invoice"})
    assert chat("tick it off", "complete_task", {"text": "it"}).answer == "Which task do you mean?"
    chat("tick them off", "request", "complete_task", {"text": "them"})
    assert text(inbox).count("[x] Send the invoice") == 2


def test_a_follow_up_with_only_a_date_adds_nothing_again(chat, inbox):
    chat("Remind me to buy glue", "add_task", {"text": "buy glue", "due": "", "note": ""})
    assert chat("and for Friday", "follow_up").question
    assert text(inbox).count("buy glue") == 1


def test_the_second_step_uses_what_the_first_found(chat, inbox):
    chat(
        "find the plumber's phone and add a task to call him",
        *("two", "search_knowledge", "add_task", "It is 555-0134."),
        {"text": "call him", "due": "", "note": ""},
    )
    assert text(inbox) == TASKS + "- [ ] call him (It is 555-0134)\n"


def test_the_rest_waits_for_the_reply_to_a_question(chat, inbox):
    steps = "two", "complete_task", "delete_task", {"text": "invoice"}
    assert chat("tick off the invoice and delete the essay", *steps).question
    chat("the first one", "delete_task", {"text": "essay"})
    assert text(inbox).startswith("- [x] Send the invoice to Acme")


def test_a_failed_step_stops_the_next(chat, inbox):
    run = chat(
        "look up my blood type and add a task to note it", "two", "search_knowledge", "add_task", "personal"
    )
    assert run.answer.startswith("I found nothing") and "did not go on to: add a task" in run.answer
    assert text(inbox) == TASKS


def test_anyones_tool_is_found_among_a_hundred(chat, install, agent):
    args = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
    for number in range(100):
        examples = [{"say": f"Please do chore{number} for the {word} shelf now"} for word in ("top", "low")]
        install(f"chore{number}", {}, "ok", description=f"Does chore{number}.", examples=examples)
    install(
        "feed_hens", {}, "$input.count", description="Feed the hens.", args=args, reply="Fed {{ result }}."
    )
    agent(tools=[*(f"chore{number}" for number in range(100)), "feed_hens"])
    assert chat("Feed 4 hens", "feed_hens", {"count": 4}, agent="own").answer == "Fed 4."
    assert sum(chat.model.count(message.text) for message in chat.model.requests[0].messages) < 2000
    # A number that the request does not hold was made up.
    assert chat("Feed the hens", "feed_hens", {"count": 7}, agent="own").question


def test_general_knowledge_is_marked_as_not_from_the_notes(chat):
    run = chat("Who painted Guernica?", "search_knowledge", "general", "Picasso.")
    assert run.answer == "Picasso.\n\n*This is not from your notes.*"


def test_a_negated_request_is_checked_before_a_write(chat, inbox):
    assert chat("don't tick off the essay", "complete_task", "no", "I will leave it.").steps == []
    assert text(inbox) == TASKS


def test_the_vault_settles_a_close_call(chat, inbox):
    close = {"reschedule_task": 0.5, "add_task": 0.5}
    chat("essay Friday", close, {"text": "essay", "due": "Friday"})
    assert text(inbox) == TASKS.replace("02-27", "03-06")
    filled = {"text": "haircut", "due": "Friday"}
    chat("haircut Friday", {"reschedule_task": 0.02, "add_task": 0.98}, filled, filled)
    assert text(inbox).endswith("- [ ] haircut 📅 2026-03-06\n")


def test_a_near_miss_is_offered_not_taken(chat, inbox):
    assert "Do you mean" in chat("tick off pay Acme", "complete_task", {"text": "pay Acme"}).answer
    assert text(inbox) == TASKS
    assert "Send the invoice to Acme” done" in chat("yes", "yes").answer


def test_a_follow_up_changes_one_part_of_the_last_call(chat, root, inbox):
    (root / "Shopping.md").write_text("- tea\n")
    (root / "Party.md").write_text("- cake\n")
    chat("put foil on the shopping list", "append_note", {"title": "shopping list", "text": "foil"})
    chat("and rice too", "follow_up")
    chat("same for the Party note", "follow_up")
    assert text(root / "Shopping.md") == "- tea\n- foil\n- rice\n"
    assert text(root / "Party.md") == "- cake\n- rice\n"
    chat("move the essay to Friday", "reschedule_task", {"text": "essay", "due": "to Friday"})
    chat("same for the Birch invoice, please", "follow_up")
    assert text(inbox).count("2026-03-06") == 2
