import json
from dataclasses import replace

import pytest

from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, ModelError, NotewrightError
from notewright.gate.grant import Grant
from tests.scripted import call
from tests.tables.conftest import LIBRARY
from tests.tables.shown import column, names

SOLARIS = "Books/Solaris.md"


@pytest.fixture
def shelved(root, open_with):
    """Opens the library, with an `ai` field of these keys."""
    for path, text in LIBRARY.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")

    def shelved(*replies, more=None, **keys):
        fields = {"topic": {"prompt": "What is it about?", **keys}, **(more or {})}
        view = {"order": ["file.name", *(f"ai.{name}" for name in fields)]}
        base = {"filters": 'file.inFolder("Books")', "ai": fields, "views": [view]}
        (root / "Books.base").write_text(json.dumps(base))
        workspace, model = open_with(*replies)
        return workspace, model, workspace.tables.open("Books")

    return shelved


def states(table):
    return [row.ai["ai.topic"] for row in table.result().rows]


def test_only_filling_asks_and_an_unchanged_row_is_never_asked_again(shelved, root):
    workspace, model, table = shelved("sea", "mind", "moons")
    assert (states(table), model.requests) == (["missing"] * 3, [])
    assert workspace.filler.fill(table).filled == 3
    assert column(table, "ai.topic") == {"Earthsea": "sea", "Solaris": "mind", "The Dispossessed": "moons"}
    assert "author: Ursula Le Guin" in model.requests[0].messages[-1].text
    assert "A wizard." in model.requests[0].messages[-1].text
    assert all((root / path).read_text(encoding="utf-8") == LIBRARY[path] for path in LIBRARY if "/" in path)
    assert {run.trigger["kind"] for run in workspace.runs.list()} == {"cell"}
    assert workspace.threads.list() == []

    workspace, model, table = shelved("ocean")
    assert (workspace.filler.fill(table).filled, model.requests) == (0, [])
    table.set_cell(SOLARIS, "pages", 1)
    assert (states(table), column(table, "ai.topic")["Solaris"]) == (["fresh", "stale", "fresh"], "mind")
    assert workspace.call("tables.fill", {"table": "Books"}) == {"filled": 1, "left": 0, "errors": []}
    assert column(table, "ai.topic")["Solaris"] == "ocean"
    table.set_cell(SOLARIS, "pages", 204)
    assert (states(table), column(table, "ai.topic")["Solaris"]) == (["fresh"] * 3, "mind")


def test_another_prompt_or_model_makes_every_cell_stale(shelved):
    workspace, model, table = shelved("a", "b", "c")
    workspace.filler.fill(table)
    model.info = replace(model.info, name="other")
    assert states(table) == ["stale"] * 3
    assert states(shelved(prompt="Why?")[2]) == ["stale"] * 3


def test_a_persons_value_wins_and_no_agent_can_pose_as_one(shelved):
    workspace, _, table = shelved("sea", "sea")
    table.set_cell(SOLARIS, "ai.topic", "mine")
    assert (workspace.filler.fill(table).filled, states(table)) == (2, ["fresh", "own", "fresh"])
    with pytest.raises(BadInput, match="read-only"):
        table.cell_edit(SOLARIS, "topic", "x", agent=True)
    table.change_base(lambda design: design.set_filters(['ai.topic == "mine"']))
    assert names(table) == ["Solaris"]


@pytest.mark.parametrize(
    ("keys", "reply", "value"),
    [
        ({"type": "number"}, {"answer": 4.5}, 4.5),
        ({"type": "checkbox"}, "no", False),
        ({"choices": ["Sea.", "Space"]}, "Sea.", "Sea."),
    ],
)
def test_the_answer_has_the_fields_type(shelved, keys, reply, value):
    workspace, _, table = shelved(*[reply] * 3, **keys)
    workspace.filler.fill(table)
    assert list(column(table, "ai.topic").values()) == [value] * 3


def test_any_scene_may_answer_and_a_misfit_spoils_only_its_cell(shelved, install):
    text = "{% if c contains 'Solaris' %}many{% else %}7{% endif %}"
    install(
        "seven",
        {"t": {"type": "template", "text": text, "with": {"c": "$input.context"}}},
        "$t",
        kind="agent",
    )
    workspace, _, table = shelved(type="number", agent="seven")
    outcome = workspace.filler.fill(table)
    assert (outcome.filled, outcome.left, [each.path for each in outcome.errors]) == (2, 1, [SOLARIS])


def test_the_agent_is_read_only_and_kept_to_the_rows_branch(shelved, root):
    tries = call("add_task", text="x"), call("read_note", title="People/Stanisław Lem.md"), "No idea.", "sea"
    workspace, _, table = shelved(*tries, *["b"] * 4, agent="assistant")
    workspace.filler.fill(table)
    assert [sorted(run.refused) for run in workspace.runs.list()][-1] == ["access", "forbidden"]
    assert not list(root.rglob("Inbox.md"))


def test_a_cell_that_is_anothers_input_is_filled_first(shelved):
    more = {"short": {"prompt": "Shorten it.", "inputs": ["ai.topic"]}}
    workspace, model, table = shelved(*["long", "s"] * 3, more=more)
    assert (workspace.filler.fill(table).filled, table.unfilled()) == (6, [])
    assert "topic: long" in model.requests[1].messages[-1].text


def test_cancelling_keeps_what_was_filled(shelved):
    cancel = Cancel()
    workspace, _, table = shelved("sea", lambda *_: cancel.set() or "mind")
    with pytest.raises(Cancelled):
        workspace.filler.fill(table, cancel=cancel)
    assert states(table) == ["fresh", "missing", "missing"]


def test_a_fill_that_fails_throughout_is_an_error(shelved):
    workspace, _, _ = shelved(*[ModelError("The server is down.")] * 3)
    with pytest.raises(NotewrightError, match="The server is down"):
        workspace.call("tables.fill", {"table": "Books"})
    assert workspace.tables.listing(Grant(folder="People")) == []
