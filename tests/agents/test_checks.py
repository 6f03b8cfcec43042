from notewright.runs.events import Text


def test_one_retry_with_the_reason(open_with, agent):
    agent(checks=[{"expr": "answer.length < 10"}])
    workspace, model = open_with("Far too long an answer.\n", "Short.")
    events = []
    run = workspace.ask("Hi", agent="own", emit=events.append)
    assert (run.status, run.answer) == ("done", "Short.")
    assert "answer.length < 10" in model.requests[1].messages[-1].text
    assert not any(isinstance(event, Text) for event in events)


def test_the_judge_sees_only_the_task_the_condition_and_the_result(open_with, agent):
    agent(prompt="SECRET", checks=[{"ask": "Is it in French?"}])
    workspace, model = open_with("Hello.", "no", "Hi.", "no")
    run = workspace.ask("Greet me", agent="own")
    assert run.status == "check_failed" and "Is it in French?" in run.error
    judged = model.requests[1].messages
    assert judged[-1].text == "Task: Greet me\nResult: Hello.\nQuestion: Is it in French?"
    assert not any("SECRET" in message.text for message in judged)


def test_a_guided_retry_does_not_repeat_a_write(open_with, agent, inbox):
    agent(tools=["add_task"], checks=[{"expr": 'answer.contains("Cheers")'}])
    workspace, _ = open_with("add_task", {"text": "buy glue"}, "Cheers", native_tools=False)
    run = workspace.ask("Remind me to buy glue", agent="own", approve=True)
    assert run.answer == "Added “buy glue” to [[Inbox]].\n\nCheers"
    assert inbox.read_text(encoding="utf-8").count("buy glue") == 1


def test_a_retry_may_not_make_up_what_passes_the_check(open_with, agent):
    agent(tools=["list_tasks"], checks=[{"expr": 'answer.contains("late")'}])
    workspace, _ = open_with(
        "list_tasks", {"due": "any"}, "You have 17 tasks, none late.", native_tools=False
    )
    run = workspace.ask("Show my tasks", agent="own")
    assert run.status == "check_failed" and run.answer.startswith("3 open tasks")
