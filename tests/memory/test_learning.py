import math
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.learning.plans import plan_of
from notewright.models.base import Reply, Tokens
from notewright.runs.events import Text
from notewright.runs.ledger import Ledger
from notewright.runs.run import Stopped
from notewright.settings import Settings
from tests.scripted import Scripted, call

LATE = call("list_tasks", due="overdue"), "None."


def test_a_plan_is_its_tools_and_the_shapes_of_their_arguments():
    def plan(**args):
        return plan_of([{"name": "add_task", "args": args}])

    assert plan(text="a", due="b") == plan(due="c", text="d", note="") != plan(text="a")


def test_levels_borrow_late_feedback_corrects_and_evidence_decays(life):
    learning = life.workspace.learning
    runs = [life.ask(text, *LATE) for text in ("What is late?", "What is late?", "Anything missed?")]
    learning.rate(runs[0].id, -1)
    learning.rate(runs[0].id, -1)
    vault = 3 / 5
    [advice] = learning.advice("assistant", "what is late")
    assert (advice["chance"], advice["outcomes"]) == (round(0.2 * 2 / 4 + 0.8 * vault, 2), 2)
    learning.rate(runs[0].id, 0)
    life.wait(days=90)
    [score] = learning.plans.scores([""], life.now.timestamp())
    assert score.chances == pytest.approx(((1 + 3 / math.e) / (2 + 3 / math.e),))


def test_advice_is_logged_and_shown_to_the_direct_strategy_and_the_gate_still_asks(life):
    for _ in range(3):
        life.ask("Add milk", call("add_task", text="Milk"), "OK.", approve=True)
    run = life.ask("Add milk", call("add_task", text="Milk"))
    assert "add_task: worked 80% of the time" in life.prompt()
    assert run.status == "needs_approval"
    assert "advice" in [entry["kind"] for entry in life.workspace.runs.trail(run.id)]
    life.model.replies.append("OK.")
    assert life.workspace.decide(run.approval, True).status == "done"


@pytest.mark.parametrize("learning", [True, False])
def test_a_confirmed_request_becomes_an_example(life, learning):
    life.workspace.learning.rate(life.ask("gimme the lowdown", call("list_notes"), "None.").id, 1)
    life.workspace.settings.change(learning=learning)
    life.model.info = Scripted(native_tools=False).info
    life.model.replies[:] = (
        {"talk": 0.99, "list_notes": 0.01},
        lambda request, *_: {} if request.schema else "Hi.",
    )
    assert [step["name"] for step in life.workspace.ask("gimme the lowdown").steps] == [
        "list_notes"
    ] * learning


def test_a_bad_run_becomes_a_case_that_fails_until_it_is_mended(life, root, home):
    (root / "Inbox.md").write_text("- [ ] Milk\n")
    run = life.ask("Milk is later", call("complete_task", text="Milk"), "OK.", approve=True)
    workspace = life.workspace
    workspace.mods.new("mine")
    case = workspace.save_case(run.id, home / "mods/mine/tests/bad.json")
    assert case["notes"] == {"Inbox.md": "- [ ] Milk\n"}
    assert workspace.mods.check("mine")["errors"] == []
    assert case["expect"] == {"tools": {"lacks": ["complete_task"]}}


def test_the_review_needs_three_alike_and_changes_nothing_without_a_yes(life, root):
    workspace, review = life.workspace, life.workspace.review
    for day in range(3):
        assert review.run() == []
        life.ask("What is late?", *LATE, thread=f"t{day}")
        life.ask("No, use bullet points", thread=f"t{day}")
        waiting = life.ask("Add milk", call("add_task", text=f"Milk {day}"))
        life.model.replies.append("OK.")
        workspace.decide(waiting.approval, True)
        life.wait(days=1)
    found = {each.kind: each for each in review.run()}
    assert {kind: len(each.evidence) for kind, each in found.items()} == {
        "automate": 3,
        "allow": 3,
        "skill": 3,
    }
    assert (workspace.rules.all(), workspace.automations.current(), workspace.skill_drafts.all()) == (
        [],
        [],
        [],
    )
    review.accept(found["automate"].id)
    [record] = map(workspace.automations.record, workspace.automations.current())
    assert (record["status"], record["error"]) == ("unapproved", None)
    review.accept(found["skill"].id)
    assert "bullet points" in (root / ".notewright/skills/no-use-bullet-points/SKILL.md").read_text()
    review.reject(found["allow"].id)
    assert (review.run(), workspace.rules.all()) == ([], [])


def test_usage_counts_by_agent_and_model(life):
    run = life.ask("Read it", call("read_note", title="../x"), call("search_knowledge", query="x"), "No.")
    life.workspace.learning.rate(run.id, -1)
    found = life.workspace.usage(7)
    [row] = found["rows"]
    assert [row[key] for key in ("agent", "model", "runs", "tool_calls", "searches", "thumbs_down")] == [
        "assistant",
        "scripted",
        1,
        2,
        1,
        1,
    ]
    assert [day["runs"] for day in found["days"]] == [0] * 6 + [1]


def test_a_paid_call_is_checked_before_it_is_made_and_entered_at_its_real_cost(life):
    workspace = life.workspace
    workspace.settings.change(prices={"scripted": {"prompt": 1, "reply": 10}}, month_budget_usd=0.02)
    life.ask("Hi", Reply("Hello.", tokens=Tokens(5000, 0, 500)), agent="chat")
    assert workspace.usage()["month"]["usd"] == 0.01
    asked = len(life.model.requests)
    assert (workspace.ask("Hi", agent="chat").status, len(life.model.requests)) == ("over_budget", asked)
    # A case for `mods test` has a date of its own, which opens no other month's budget.
    life.wait(days=31)
    assert workspace.ask("Hi", agent="chat").status == "over_budget"
    workspace.ledger.clock = lambda: datetime.now() + timedelta(31)
    life.ask("Hi", agent="chat")


@pytest.mark.parametrize("begun", [True, False])
def test_a_failed_call_costs_only_if_its_reply_had_begun(life, begun):
    def fail(request, cancel, listen):
        if begun:
            listen(Text("Well"))
        return ModelError("It broke off.")

    life.workspace.settings.change(prices={"scripted": {"prompt": 1, "reply": 10}})
    life.model.replies[:] = [fail]
    assert life.workspace.ask("Hi", agent="chat").status == "error"
    assert bool(life.workspace.usage()["month"]["usd"]) == begun


def test_the_nightly_check_spends_nothing(life):
    life.ask("I was born in Cork.")
    life.workspace.settings.change(prices={"scripted": {"prompt": 1, "reply": 10}})
    life.wait(hours=5)
    life.workspace.keep_up(Cancel())
    assert (len(life.model.requests), life.memory.facts()[0].layer) == (1, "semantic")


def test_the_review_takes_no_word_that_begins_with_be_for_a_correction(life):
    for day in range(3):
        life.ask("Hello", thread=f"t{day}")
        life.ask("Best pizza in town?", thread=f"t{day}")
    assert life.workspace.review.run() == []


def test_budgets_hold_across_connections():
    def reserve(number):
        ledger = Ledger(Settings(month_budget_usd=5))
        try:
            return ledger.reserve(str(number), "m", 1)
        except Stopped:
            return None
        finally:
            ledger.close()

    with ThreadPoolExecutor(8) as pool:
        assert len(list(filter(None, pool.map(reserve, range(16))))) == 5


def test_after_a_thumb_down_the_agent_asks_once_what_was_meant(life):
    life.workspace.learning.rate(life.ask("gimme the lowdown", "No idea.").id, -1)
    life.model.info = Scripted(native_tools=False).info
    life.model.replies[:] = [{"talk": 0.99, "clock": 0.01}]
    asked = life.workspace.ask("gimme the lowdown")
    assert asked.question and "5. Just answer" in asked.answer and not asked.steps
    life.model.replies[:] = ["Here it is."]
    assert life.workspace.ask("5", thread=asked.thread).answer == "Here it is."
    assert not life.workspace.learning.went_wrong("assistant", "gimme the lowdown")


def test_a_suggested_automation_joins_the_note_in_whatever_case(life, root):
    (root / "automations.md").write_text("Mine.\n")
    for day in range(3):
        life.ask("What is late?", *LATE, thread=f"t{day}")
        life.wait(days=1)
    [suggestion] = life.workspace.review.run()
    assert "in automations.md" in life.workspace.review.accept(suggestion.id)
    assert (root / "automations.md").read_text().startswith("Mine.\n\n```automation")
