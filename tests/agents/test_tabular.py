"""Requests about tables under the guided strategy. The script gives only what the model would choose."""

import json
from pathlib import Path

import pytest

from notewright.agents.brain import offered
from notewright.runs.run import every_step
from notewright.scenes.scene import Scene
from tests.benchmarks.cases import restore
from tests.scripted import Scripted, call


class Choosing(Scripted):
    """Takes the first of the wanted choices that is on offer, and is otherwise indifferent."""

    def __init__(self, *wanted, fills=()):
        super().__init__(*fills, native_tools=False)
        self.wanted = wanted

    def score(self, request, choices, cancel, listen):
        self.replies.insert(0, next((each for each in self.wanted if each in choices), {}))
        return super().score(request, choices, cancel, listen)


@pytest.fixture
def ask(root):
    from notewright.workspace import Workspace
    from tests.benchmarks.cases import NOW

    restore(root)

    def ask(*messages, picks, fills=(), approve=True):
        with Workspace(
            root, model=Choosing(*picks, "talk", "one", "yes", fills=fills), clock=lambda: NOW
        ) as workspace:
            return [workspace.ask(text, thread="t", approve=approve) for text in messages][-1]

    return ask


@pytest.mark.parametrize(
    ("request_", "picks", "says"),
    [
        (
            "total amount for meals in March",
            ["sum"],
            "Expenses, where category is Meals and date is in March 2026",
        ),
        ("unfinished books by Calvino", ["list"], "status is not Finished and author is Italo Calvino"),
        ("books with between 200 and 300 pages", ["list"], "pages is at least 200 and pages is at most 300"),
        (
            "which expenses are not reimbursed, since April",
            ["list"],
            "reimbursed is no and date is on or after 2026-04-01",
        ),
        ("books without a rating", ["list"], "rating is empty"),
        ("the 2 shortest books", ["extreme", "lowest pages"], "14 rows (showing 2)"),
        ("count the expenses per category", ["list"], "- Travel: "),
        ("which books are by Tolkien", ["list", "author"], "No row's author matches “Tolkien”"),
    ],
)
def test_code_builds_the_query_and_says_how_it_took_the_words(ask, request_, picks, says):
    assert says in ask(request_, picks=picks).answer


def test_a_follow_up_changes_one_condition(ask):
    run = ask("total amount for meals in March", "and for travel?", picks=["sum", "follow_up"])
    assert "Sum of amount: 238" in run.answer


def test_a_change_waits_for_a_yes_and_touches_one_key(ask, root):
    note = root / "Library/Books/Kindred.md"
    before = note.read_text()
    assert ask("set the rating of Kindred to 2", picks=["change"], approve=False).status == "needs_approval"
    assert note.read_text() == before
    assert "(it was 4)" in ask("set the rating of Kindred to 2", picks=["change"]).answer
    assert note.read_text() == before.replace("rating: 4", "rating: 2")


def test_a_listed_row_can_be_changed_by_its_place(ask, root):
    ask("which books are fantasy", picks=["list"])
    ask("mark the second one as abandoned", picks=["change"])
    assert "status: Abandoned" in (root / "Library/Books/Tehanu.md").read_text()


def test_a_new_row_takes_its_cells_from_the_rest_of_the_words(ask, root):
    ask(
        "add an expense: office chair, 80, equipment, today", picks=["add"], fills=[{"title": "office chair"}]
    )
    text = (root / "Money/Expenses/office chair.md").read_text()
    assert text == "---\namount: 80\ncategory: Equipment\ndate: 2026-05-13\n---\n"


@pytest.mark.parametrize("fault", ["", "views: [\n"])
def test_a_base_that_denies_agents_binds_every_tool(root, open_with, fault):
    restore(root)
    base = root / "Library/Books.base"
    base.write_text(base.read_text() + "agentWrites: false\n" + fault)
    tries = (
        call("set_cell", table="Books", row="Kindred", field="rating", value=1),
        call("add_row", table="Books", title="New"),
        call("append_note", title="Kindred", text="x"),
        call("trash_note", title="Kindred"),
    )[2 * bool(fault) :]
    workspace, _ = open_with(*tries, "I could not.")
    run = workspace.ask("Change it", approve=True)
    assert ["agentWrites" in step["error"] for step in every_step(run.steps)] == [True] * len(tries)


def test_the_table_tools_are_offered_only_where_there_is_a_table(root, open_with):
    workspace, model = open_with("Hi.", "Hi.")
    workspace.ask("Hello")
    (root / "All.base").write_text("")
    workspace.ask("Hello")
    assert ["query_table" in [tool.name for tool in each.tools] for each in model.requests] == [False, True]


def test_a_mods_own_example_comes_before_a_word_in_a_cell(ask, home, monkeypatch):
    from notewright.models.registry import Models
    from notewright.workspace import Workspace, starter_vault
    from tests import runtimes

    embedder = runtimes.embedder()
    monkeypatch.setattr(Models, "embedder", lambda self: embedder)
    agent = {"id": "barista", "examples": [{"say": "How much coffee do I need for 4 cups?"}]}
    (home / "mods/coffee").mkdir(parents=True)
    (home / "mods/coffee/mod.json").write_text(json.dumps({"format": 1, "id": "coffee", "agents": [agent]}))
    with Workspace(starter_vault()) as workspace:
        workspace.mods.enable("coffee")

    def first_step(request):
        return ask(request, picks=["ask_barista", "sum"], fills=["Plenty."]).steps[0]["name"]

    assert first_step("How much coffee for 3 cups?") == "ask_barista"
    assert first_step("How much did I spend on coffee?") == "query_table"


@pytest.mark.parametrize("title", ["Carry On", "Effective C++"])
def test_a_new_rows_name_keeps_its_end(ask, root, title):
    ask(f"add {title} to my books", picks=["add"], fills=[{"title": title}])
    assert (root / f"Library/Books/{title}.md").exists()


def test_a_verb_in_a_name_or_a_value_asks_for_nothing(ask, root):
    note = root / "Library/Books/Take Five.md"
    note.write_text("---\ncomment: fine\nmoods:\n  - sad\n---\n")
    (root / "Library/Books/Other.md").write_text("---\ncomment: dull\nmoods:\n  - funny\n---\n")
    ask("set the comment of Take Five to a clear favourite", picks=["change"])
    ask("add funny to the moods of Take Five", picks=["change"])
    assert note.read_text() == "---\ncomment: a clear favourite\nmoods:\n  - sad\n  - funny\n---\n"
    assert (
        ask("set the comment of Take Five to empty please", picks=["change"]).steps[0]["args"]["value"] == ""
    )


def test_a_sum_is_not_taken_for_a_query(ask):
    run = ask("Work out 15% of 3200", picks=["calculate", "sum"], fills=[{"expression": "15% of 3200"}])
    assert run.steps[0]["result"] == 480


@pytest.mark.parametrize("name", ["add_row", "remember"])
def test_a_mods_tool_does_not_go_by_a_name_that_code_knows(name):
    [tool] = offered([Scene(Path(), f"own/{name}", "action", "", {}, [], {}, None, None)])
    assert tool.id == f"own_{name}"
