"""Agents that ask agents."""

import json

import pytest

from notewright.cancel import Cancel
from notewright.errors import BadInput
from notewright.gate.grant import READ, Grant
from notewright.runs.events import Text, ToolFinished, ToolStarted
from notewright.runs.run import every_step
from notewright.runs.tree import tree
from tests.agents.conftest import TASKS, text
from tests.scripted import call

ADD = call("add_task", text="Oil")


def ask(agent, message="Please"):
    return call(f"ask_{agent}", message=message)


def names(run):
    return [step["name"] for step in every_step(run.steps)]


def prompt(request):
    return "\n".join(message.text for message in request.messages)


@pytest.fixture
def agents(install):
    """Installs agents, each with these fields on its brain."""

    def agents(**fields):
        for name, own in fields.items():
            brain = {"type": "agent_brain", "message": "$input.message", "context": "$input.context", **own}
            install(name, {"brain": brain}, "$brain", kind="agent", description=f"Is {name}.")

    return agents


@pytest.fixture
def relay(install):
    """Installs the tool `to_<agent>`, which calls that agent as a plain scene."""

    def relay(agent):
        node = {"type": "scene", "id": agent, "args": {"message": "Go on"}}
        install(f"to_{agent}", {"it": node}, "$it")

    return relay


def test_a_peer_has_its_own_tools_and_sees_only_the_message(open_with, agents):
    agents(own={"peers": ["tasks"]})
    listing = call("list_tasks", due="overdue")
    workspace, model = open_with(
        "Noted.", ask("tasks", "What is late?"), listing, "One is late. ", "Just one. "
    )
    workspace.ask("My code word is heron", agent="own", thread="t")
    events = []
    run = workspace.ask("Am I behind?", agent="own", thread="t", context="The otter", emit=events.append)
    _, first, inner, _, last = model.requests
    assert [tool.name for tool in first.tools] == ["search_knowledge", "clock", "ask_tasks"]
    assert "heron" in prompt(first) and "otter" in prompt(first)
    assert not any(word in prompt(inner) for word in ("heron", "otter", "behind"))
    assert last.messages[-1].text == "One is late." and "essay" not in prompt(last)
    [step] = run.steps
    assert (step["peer"], step["result"], names(run)) == (
        "tasks",
        "One is late.",
        ["ask_tasks", "list_tasks"],
    )
    assert "".join(e.text for e in events if isinstance(e, Text)) == run.answer + " "
    assert [e.depth for e in events if isinstance(e, ToolStarted | ToolFinished)] == [0, 1, 1, 0]
    [asked] = [branch for branch in tree(workspace.runs.trail(run.id)) if branch.kind == "peer"]
    assert asked.title == "Asked tasks" and "list_tasks" in [each.title for each in asked.children]


def test_a_read_only_run_cannot_write_through_a_peer(open_with, agents, inbox):
    agents(own={"peers": ["tasks"]})
    workspace, _ = open_with(ask("tasks"), ADD, "I have added it.", "I have added it.")
    run = workspace._parts.runner.ask("Add oil", agent="own", grant=Grant(READ), approve=True)
    assert "read-only" in run.steps[0]["steps"][0]["error"] and text(inbox) == TASKS
    assert run.undone and run.refused == ["access"] and "added" not in run.answer


def test_what_is_denied_stays_denied_below_and_is_back_above(open_with, agents, inbox):
    agents(
        own={"peers": ["middle", {"id": "middle", "deny": ["tasks.add"]}], "tools": ["add_task"]},
        middle={"peers": ["tasks"]},
    )
    workspace, _ = open_with(ask("middle"), ask("tasks"), ADD, "No.", "No.", ADD, "There.")
    run = workspace.ask("Add oil", agent="own", approve=True)
    _, _, denied, allowed = every_step(run.steps)
    assert "without the use of tasks.add" in denied["error"] and allowed["changed"]
    assert text(inbox) == TASKS + "- [ ] Oil\n" and not run.undone


def test_faults_in_peers(open_with, agents):
    agents(own={"peers": ["taks", {"id": "chat", "deny": ["tasks.ad"]}, "add_task", "gone/*"]})
    with pytest.raises(BadInput) as raised:
        open_with()[0].ask("Hello", agent="own")
    faults = str(raised.value)
    assert len(faults.splitlines()) == 3 and "There is no agent 'add_task'" in faults
    assert "Did you mean 'tasks'?" in faults and "'peers.1.deny'" in faults and "'tasks.add'?" in faults


def test_bad_arguments_for_a_peer_go_back_to_the_model(open_with, agents):
    agents(own={"peers": ["chat"]})
    run = open_with(call("ask_chat", text="Hi"), "Sorry.")[0].ask("Hello", agent="own")
    assert "'message' is a required property" in run.steps[0]["error"] and run.status == "done"


@pytest.mark.parametrize("plain", [False, True])
def test_two_agents_that_call_each_other_for_ever_stop_at_the_guard(open_with, agents, relay, plain):
    def pass_on(request, cancel, listen):
        last = request.messages[-1]
        return call(request.tools[-1].name, message="You do it") if last.role == "user" else "Nobody would."

    for name in ("ping", "pong"):
        relay(name)
    to = {name: {"tools": [f"to_{name}"]} if plain else {"peers": [name]} for name in ("ping", "pong")}
    agents(ping=to["pong"], pong=to["ping"])
    workspace, model = open_with(*[pass_on] * 100)
    run = workspace.ask("Go", agent="ping")
    *passed, stopped = every_step(run.steps)
    assert (run.status, run.answer, len(passed), len(model.requests)) == ("done", "Nobody would.", 3, 8)
    assert "at most 3 deep" in stopped["error"] and "ping → pong → ping → pong" in stopped["error"]


def test_agents_that_never_give_up_use_up_the_shared_steps(open_with, agents):
    agents(ping={"peers": ["pong"]}, pong={"peers": ["ping"], "max_steps": 100})

    def insist(request, cancel, listen):
        return call(request.tools[-1].name, message=f"Try {len(model.requests)}")

    workspace, model = open_with(*[insist] * 100)
    run = workspace.ask("Go", agent="ping")
    assert (run.status, len(names(run)), len(model.requests)) == ("max_steps", 8, 12)


def test_under_guided_too_they_stop_at_the_guard(chat, agents):
    agents(ping={"peers": ["pong"]}, pong={"peers": ["ping"]})
    run = chat("Go", *["ask_pong", "ask_ping"] * 2, agent="ping")
    assert run.undone and run.answer.startswith("ping was not asked: work may be handed on at most 3 deep")


def test_the_depth_is_a_setting(open_with, agents):
    agents(own={"peers": ["chat"]})
    workspace, _ = open_with(ask("chat"), "Alone, then.")
    workspace.settings.change(delegation_depth=0)
    assert "at most 0 deep" in workspace.ask("Go", agent="own").steps[0]["error"]


def test_a_peer_that_runs_out_of_steps_says_what_it_did(open_with, agents):
    agents(own={"peers": ["tasks"], "max_steps": 2})
    workspace, _ = open_with(ask("tasks"), ADD, call("add_task", text="Tar"), "Only the oil.")
    run = workspace.ask("Add both", agent="own", approve=True)
    [step] = run.steps
    assert (run.status, run.answer, step["changed"]) == ("done", "Only the oil.", True)
    assert "Oil" in step["error"] and "shares with its caller" in step["error"]


def test_a_peers_failed_check_is_a_tool_error(open_with, agents):
    agents(own={"peers": ["brief"]}, brief={"checks": [{"expr": "answer.length < 3"}]})
    run = open_with(ask("brief"), "Too long", "Too long", "It failed.")[0].ask("Go", agent="own")
    assert run.status == "done" and "failed this check twice" in run.steps[0]["error"]


def test_the_tokens_are_shared(open_with, agents, install):
    install("think", {"it": {"type": "llm", "prompt": "Think. " * 100}}, "$it")
    agents(own={"peers": ["thinker"]}, thinker={"tools": ["think"]})
    workspace, _ = open_with(ask("thinker"), call("think"), "Hm.")
    workspace.settings.change(run_tokens=100)
    run = workspace.ask("Go", agent="own")
    assert run.status == "over_budget" and "100 tokens" in run.error
    assert "error" in run.steps[0] and run.steps[0]["steps"][0]["result"] == "Hm."


def test_stop_ends_the_tree_and_says_what_was_done(open_with, agents):
    agents(own={"peers": ["middle"]}, middle={"peers": ["tasks"]})

    def stop(request, cancel, listen):
        cancel.set()
        return "Never seen."

    workspace, model = open_with(ask("middle"), ask("tasks"), ADD, stop, "Nor this.")
    run = workspace.ask("Add oil", agent="own", approve=True, cancel=Cancel())
    assert (run.status, model.replies) == ("cancelled", ["Nor this."]) and "Oil" in run.answer
    assert not any(step.get("open") for step in every_step(run.steps))


@pytest.mark.parametrize("yes", [True, False])
def test_an_approval_deep_inside_resumes_there_after_a_restart(open_with, agents, inbox, yes):
    agents(own={"peers": ["middle"]}, middle={"peers": ["tasks"]})
    workspace, _ = open_with(ask("middle"), ask("tasks"), ADD, call("add_task", text="Tar"))
    run = workspace.decide(workspace.ask("Add both", agent="own").approval, True)
    assert run.status == "needs_approval" and names(run) == ["ask_middle", "ask_tasks", "add_task"]
    assert [step.get("open") for step in every_step(workspace.runs.get(run.id).steps)] == [True, True, None]
    workspace.close()
    workspace, model = open_with("Third.", "Second.", "First.")
    run = workspace.decide(run.approval, yes)
    assert (run.status, run.answer, len(model.requests)) == ("done", "First.", 3)
    assert text(inbox) == TASKS + "- [ ] Oil\n" + "- [ ] Tar\n" * yes
    assert "open" not in json.dumps([list(step) for step in every_step(run.steps)])
    workspace.undo(run.id)
    assert text(inbox) == TASKS


def test_a_peer_cannot_claim_its_callers_change(open_with, agents):
    agents(own={"peers": ["chat"], "tools": ["add_task"]})
    workspace, _ = open_with(ADD, ask("chat"), "I have added the tar.", "Only oil.")
    run = workspace.ask("Add both", agent="own", approve=True)
    assert run.steps[1]["result"] == "I have not made that change." and run.undone


def test_guided_hands_on_the_persons_words_and_shows_the_answer_as_it_is(chat, agents):
    agents(own={"peers": ["chat", "tasks"]})
    events = []
    run = chat("Say hello", "ask_chat", "talk", "Hello to you. ", agent="own", emit=events.append)
    assert (run.steps[0]["args"], run.answer) == ({"message": "Say hello"}, "Hello to you.")
    assert "".join(event.text for event in events if isinstance(event, Text)) == run.answer + " "
    assert "Which tasks are late?" not in prompt(chat.model.requests[1])


def test_guided_lists_a_peers_sources_once(chat, agents):
    agents(own={"peers": ["chat"]})
    run = chat("Who is the plumber?", "ask_chat", "search_knowledge", "The plumber is Joe Park.", agent="own")
    assert run.answer.count("Sources:") == len(run.sources) == 1


def test_the_reply_to_a_peers_question_goes_back_to_it(chat, agents, inbox):
    agents(own={"peers": ["tasks"]})
    run = chat("Tick off the invoice", "ask_tasks", "complete_task", {"text": "invoice"}, agent="own")
    assert run.question and "Acme" in run.answer
    run = chat("the second one", agent="own")
    assert run.answer == "Marked “Send the invoice to Birch” done in [[Inbox]]." and not run.question


def test_what_a_peer_listed_can_be_pointed_at(chat, agents, inbox):
    agents(own={"peers": ["tasks"], "tools": ["complete_task"]})
    chat("Show my tasks", "ask_tasks", "list_tasks", {"due": "any"}, agent="own")
    chat("Tick off the second one", "complete_task", {"text": "the second one"}, agent="own")
    assert "- [x] Send the invoice to Acme" in text(inbox)


def test_calls_that_count_as_one_step_do_so_for_the_caller_too(chat, agents, inbox):
    agents(own={"peers": ["tasks"], "max_steps": 2})
    chat("Show my tasks", "ask_tasks", "list_tasks", {"due": "any"}, agent="own")
    chat("Tick them off", "ask_tasks", "complete_task", {"text": "them"}, agent="own")
    assert text(inbox).count("- [x]") == 3
