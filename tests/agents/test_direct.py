import pytest

from notewright.cancel import Cancel
from notewright.errors import BadInput, ModelError
from notewright.models.base import Reply, ToolCall
from notewright.runs.events import Notice, Text, ToolFinished, ToolStarted
from tests.agents.conftest import TASKS
from tests.scripted import call


def shown(events):
    return "".join(event.text for event in events if isinstance(event, Text))


def test_a_result_goes_back_to_the_model(open_with):
    workspace, model = open_with(call("list_tasks", due="overdue"), "One is late. It is the essay.")
    events = []
    run = workspace.ask("What is late?", emit=events.append)
    assert (run.status, run.answer) == ("done", "One is late. It is the essay.")
    [step] = run.steps
    assert [task["text"] for task in step["result"]] == ["Write the essay"]
    assert step["reply"] == "1 overdue task:\n\n1. Write the essay, due Fri 2026-02-27 · [[Inbox]]"
    result = model.requests[1].messages[-1]
    assert result.role == "tool" and "Write the essay" in result.text
    assert [type(e) for e in events[1:4]] == [ToolStarted, ToolFinished, Text]
    assert run.usage["model_calls"] == 2
    assert workspace.runs.get(run.id) == run


@pytest.mark.parametrize("wrap", ["{}", "```json\n{}\n```", " {}\n"])
def test_json_text_is_a_call_and_is_not_streamed(open_with, wrap):
    text = wrap.replace("{}", '{"tool": "read_note", "args": {"title": "house"}}')
    workspace, model = open_with(text, "It is Joe.\n", native_tools=False)
    workspace.settings.change(strategies={"scripted": "direct"})
    events = []
    run = workspace.ask("Who fixes pipes?", emit=events.append)
    assert run.steps[0]["result"]["path"] == "House.md"
    assert "- read_note: " in model.requests[0].messages[0].text and not model.requests[0].tools
    assert shown(events) == "It is Joe.\n"


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('<tool_call>[{"name": "read_note", "arguments": {"title": "house"}}]</tool_call>', 1),
        ('{"name": "read_note", "arguments": {"title": "house"}}', 1),
        ('{"name": "Joe", "arguments": "none"}', 0),
    ],
)
def test_a_call_in_the_shape_that_models_are_trained_on(open_with, text, calls):
    workspace, _ = open_with(text, "It is Joe.", native_tools=False)
    workspace.settings.change(strategies={"scripted": "direct"})
    assert len(workspace.ask("Who fixes pipes?").steps) == calls


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (call("list_task"), "Did you mean 'list_tasks'?"),
        (call("add_task", due="today"), "'text' is a required property"),
        (call("add_task", text="x", when="today"), "'when' was unexpected"),
        (Reply("", (ToolCall("add_task", "{broken"),)), "must be a JSON object"),
        (call("read_note", title="../secret.md"), "vault"),
        (call("complete_task", text="invoice"), "Birch"),
    ],
)
def test_failures_go_back_to_the_model(open_with, inbox, wrong, told):
    workspace, model = open_with(wrong, "Sorry.")
    run = workspace.ask("Go", approve=True)
    assert run.status == "done" and run.undone
    assert told in run.steps[0]["error"] and told in model.requests[1].messages[-1].text
    assert inbox.read_text(encoding="utf-8") == TASKS


def test_an_agent_has_only_its_own_tools(open_with, inbox):
    workspace, model = open_with(call("add_task", text="x"), "I cannot.")
    run = workspace.ask("Add x", agent="chat", approve=True)
    assert [tool.name for tool in model.requests[0].tools] == ["search_knowledge", "clock"]
    assert "no tool 'add_task'" in run.steps[0]["error"]
    assert inbox.read_text(encoding="utf-8") == TASKS


def test_a_repeated_write_is_made_once_and_stops_the_run(open_with, inbox):
    workspace, _ = open_with(*[call("add_task", text="Buy glue")] * 3)
    run = workspace.ask("Add glue", approve=True)
    assert run.status == "max_steps" and "repeating" in run.error
    assert run.answer == "Added “Buy glue” to [[Inbox]]."
    assert inbox.read_text(encoding="utf-8").count("Buy glue") == 1


def test_a_read_may_be_repeated_after_a_change(open_with):
    workspace, _ = open_with(
        call("list_tasks"), call("add_task", text="Buy glue"), call("list_tasks"), "Four."
    )
    run = workspace.ask("Go", approve=True)
    assert [len(step["result"]) for step in run.steps[::2]] == [3, 4]


def test_the_step_limit(open_with, agent):
    agent(max_steps=2)
    workspace, _ = open_with(*(call("search_knowledge", query=word) for word in "abc"))
    run = workspace.ask("Go", agent="own")
    assert (run.status, len(run.steps)) == ("max_steps", 2)


def test_a_call_that_was_cut_off_is_not_run(open_with, inbox):
    workspace, _ = open_with(Reply("", (ToolCall("add_task", {"text": "Bu"}),), cut=True))
    run = workspace.ask("Add glue", approve=True)
    assert run.status == "error" and "cut off" in run.error
    assert inbox.read_text(encoding="utf-8") == TASKS


def test_a_thread_is_remembered_after_a_restart(open_with):
    open_with("Hello, Ada.")[0].ask("I am Ada", thread="t")
    workspace, model = open_with("Ada.", "No idea.")
    workspace.ask("Who am I?", thread="t")
    workspace.ask("Who am I?")
    assert [m.text for m in model.requests[0].messages[1:3]] == ["I am Ada", "Hello, Ada."]
    assert len(model.requests[1].messages) == 2
    assert [thread.title for thread in workspace.threads.list()] == ["Who am I?", "I am Ada"]


def test_only_relevant_knowledge_is_folded_in(open_with):
    workspace, model = open_with("555-0134", "Paris")
    workspace.ask("What is the plumber's phone?")
    workspace.ask("Which city is the capital of France?")
    assert "555-0134" in model.requests[0].messages[-1].text
    assert "Notes:" not in model.requests[1].messages[-1].text


def test_every_prompt_fits_and_says_what_was_cut(open_with, root):
    (root / "Long.md").write_text("- [ ] a task\n" * 500)
    workspace, model = open_with(
        *["Fine. " * 100] * 12, *["A part."] * 18, call("list_tasks"), "Many.", window=4096
    )
    for number in range(12):
        workspace.ask(f"Turn {number}", thread="t")
    events = []
    run = workspace.ask("Read it", thread="t", context="line\n" * 9000, emit=events.append)
    for request in model.requests:
        specs = sum(model.count(str(tool)) for tool in request.tools)
        assert specs + sum(model.count(m.text) for m in request.messages) + request.max_tokens <= 4096
    assert "summaries of its parts" in run.answer and "of the result of list_tasks fits" in run.answer
    assert any(isinstance(e, Notice) and "oldest turns" in e.text for e in events)


def test_a_message_larger_than_the_window(open_with):
    workspace, model = open_with(window=4096)
    run = workspace.ask("word " * 9000)
    assert run.status == "error" and "raise the window size" in run.error
    assert not model.requests


def test_a_failed_model_is_a_failed_run(open_with):
    workspace, _ = open_with(ModelError("Ollama is down."))
    run = workspace.ask("Hi", thread="t")
    assert (run.status, run.error) == ("error", "Ollama is down.")
    assert workspace.threads.turns("t") == []


def test_stop_prevents_the_next_call(open_with, inbox):
    cancel = Cancel()
    workspace, _ = open_with(lambda *_: cancel.set() or call("add_task", text="x"))
    assert workspace.ask("Add x", approve=True, cancel=cancel).status == "cancelled"
    assert inbox.read_text(encoding="utf-8") == TASKS


def test_an_unknown_agent(open_with):
    with pytest.raises(BadInput, match="Did you mean 'assistant'"):
        open_with()[0].ask("Hi", agent="asistant")


def test_a_false_claim_is_neither_streamed_nor_kept(open_with):
    workspace, _ = open_with("Sure thing. I've added it to your list. Enjoy!")
    events = []
    run = workspace.ask("Add glue", emit=events.append)
    assert run.answer == "Sure thing.\n\nI have not made that change." and run.undone
    assert shown(events) == "Sure thing. "


def test_a_prompt_file(open_with, agent):
    (agent(prompt={"file": "own.md"}).parent / "own.md").write_bytes(b"\xef\xbb\xbfBe a pirate.\r\n")
    workspace, model = open_with("Arr.")
    workspace.ask("Hi", agent="own")
    assert model.requests[0].messages[0].text == "Be a pirate."
