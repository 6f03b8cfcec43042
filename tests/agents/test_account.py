import pytest

from notewright.agents import account
from notewright.gate.capability import Caller
from notewright.gate.grant import READ, Grant
from tests.agents.conftest import TASKS, text
from tests.conftest import NOW
from tests.scripted import call

GLUE = ("Remind me to buy glue", "add_task", {"text": "buy glue", "due": "", "note": ""})
DONE = 'Done: Add the task "buy glue" to Inbox.md.'


def test_what_was_done_and_why_come_from_the_trail(chat):
    assert chat("What did you do today?", "recent_runs").answer == "Nothing is on record for today."
    chat.workspace.decide(chat(*GLUE, approve=False).approval, True)
    asked = "- **09:14** You asked assistant “Remind me to buy glue”."
    assert chat("What did you do today?", "recent_runs").answer == f"From the trail:\n\n{asked} {DONE}"
    why = "For that, assistant chose add_task (100% sure). The change was made because you approved it."
    assert chat("why?").answer.endswith(f"{asked} {why} {DONE}")
    assert chat.model.requests == []


def test_why_explains_a_change_but_is_talk_after_talk(chat):
    chat.workspace.undo(chat(*GLUE).id)
    assert chat("Why did you do that?").answer.endswith(f"beforehand. {DONE} You have undone it.")
    chat("Hello", "talk", "Owls hunt at night.")
    assert chat("why?", "talk", "Mice are out.").steps == []


def test_the_day_is_read_off_the_request(chat):
    run = chat("why did you change things on Friday", "recent_runs")
    assert run.steps[0]["args"] == {"since": "on Friday", "why": True} and "that time" in run.answer


def test_under_direct_the_model_does_not_retell_it(open_with):
    workspace, _ = open_with(
        call("add_task", text="buy glue"), "Fine.", call("recent_runs"), "I paid the rent."
    )
    workspace.ask("Add glue", thread="t", approve=True)
    assert workspace.ask("What did you do today?", thread="t").answer.endswith(DONE)
    assert "because you said yes" in workspace.ask("why?", thread="t").answer


@pytest.mark.parametrize(
    "words",
    [
        *("what did I do today", "What can you do?", "can you add a task", "why is the sky blue"),
        *("what have I done this week", "what do you do", "did you know the boiler leaks"),
    ],
)
def test_other_requests_cannot_reach_the_tool(words):
    assert not account.ASKS.search(words) and not account.MAY_ASK.search(words)


@pytest.mark.parametrize(
    "words",
    [
        "what've you been up to",
        "Have you changed anything?",
        "tell me what you did",
        "what did the agents do",
    ],
)
def test_ways_to_ask(words):
    assert account.ASKS.search(words)


def test_a_branch_sees_only_its_own_runs_and_fires_are_counted(open_with, root):
    workspace, _ = open_with("A secret.")
    workspace.ask("Tell me a secret")
    for folder in ("Work", "Workshop"):
        (root / folder).mkdir()
        (root / folder / "A.md").write_text(
            f"```automation\nid: {folder}\nevery: hourly\ndo: tool clock.now{{}}\n```\n"
        )
    for automation in workspace.automations.current():
        workspace.automations.approve(automation)
        for _ in range(3):
            workspace.automations.run_now(automation)
    assert len(workspace.call("runs.recent", {})) == 3
    [seen] = workspace._gate.call_as_person("runs.recent", {}, Caller(Grant(READ, "Work"), NOW))
    assert seen["cause"].startswith("The automation Work in Work/A.md fired 3 times")


def reminders(chat):
    return [(each.text, f"{each.at:%a %H:%M}") for each in chat.workspace.reminders.waiting(NOW.tzinfo)]


def test_a_time_of_day_sets_a_reminder(chat, inbox):
    run = chat("Remind me at 3 to ring Sam", "set_reminder", {"text": "ring Sam", "at": "at 3"})
    assert chat.model.requests[1].schema["properties"]["at"] == {"enum": ["at 3"]}
    assert run.answer == "I will remind you on Monday 2026-03-02 at 15:00: “ring Sam”."
    assert reminders(chat) == [("ring Sam", "Mon 15:00")] and text(inbox) == TASKS


def test_a_reminder_with_no_text_is_asked_about(chat):
    assert chat("remind me at 3", "set_reminder", {"text": "", "at": "at 3"}).question and not reminders(chat)
    chat("the oven", "detail")
    assert reminders(chat) == [("the oven", "Mon 15:00")]


def test_a_day_alone_stays_a_task_whatever_the_model_thinks(chat, inbox):
    fill = {"text": "ring Sam", "due": "on Friday", "note": ""}
    chat("remind me on Friday to ring Sam", "add_task", fill)
    [decision] = [
        e for e in chat.workspace.runs.trail(chat.workspace.runs.list()[0].id) if e["kind"] == "decision"
    ]
    assert decision["data"]["result"]["chances"].get("set_reminder", 0) < 1e-12
    assert text(inbox).endswith("ring Sam 📅 2026-03-06\n") and not reminders(chat)


def test_a_reminder_that_was_set_may_be_spoken_of(open_with):
    workspace, _ = open_with(call("set_reminder", text="tea", at="at 3"), "I will remind you at 3.")
    assert workspace.ask("Tea at 3", approve=True).answer == "I will remind you at 3."
