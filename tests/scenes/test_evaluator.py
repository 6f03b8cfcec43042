import pytest

from notewright.errors import BadInput
from tests.conftest import NOW

LATE = {"type": "capability", "name": "tasks.list", "args": {"due": "overdue"}}
ADD = {"type": "capability", "name": "tasks.add", "args": {"text": "Once"}}


@pytest.fixture
def evaluate(open_with, install, root):
    (root / "Inbox.md").write_text("- [ ] Essay 📅 2026-02-01\n", encoding="utf-8")

    def evaluate(nodes, output, given=None, replies=(), **more):
        run, value = open_with(*replies)[0].run_scene(
            install("own", nodes, output, **more), given, approve=True
        )
        return value if run.status == "done" else run.error

    return evaluate


def test_a_report(evaluate):
    text = {
        "type": "template",
        "with": {"title": "$input.heading", "tasks": "$late"},
        "text": "{{ title }}\n{% for t in tasks %}- {{ t.text }}\n{% endfor %}",
    }
    assert evaluate({"late": LATE, "text": text}, "$text", {"heading": "Late"}) == "Late\n- Essay\n"


def test_what_is_an_edge(evaluate):
    output = ["$late.0.text", "$late.5.text", "$5 budget", "$$late", "see $late", "$input.x", "$text"]
    nodes = {"late": LATE, "text": {"type": "template", "text": "$late"}}
    assert evaluate(nodes, output, {"x": "$late"}) == [
        *("Essay", None, "$5 budget", "$late", "see $late", "$late", "$late")
    ]


@pytest.mark.parametrize("when", [None, False, 0, "", [], {}])
def test_a_branch_not_taken_does_not_run(evaluate, root, when):
    nodes = {"add": ADD, "pick": {"type": "if", "when": "$input.when", "then": "$add", "else": "no"}}
    assert evaluate(nodes, "$pick", {"when": when}) == "no"
    assert "Once" not in (root / "Inbox.md").read_text(encoding="utf-8")


def test_a_node_runs_once_and_after_orders_it(evaluate):
    nodes = {"add": ADD, "all": {"type": "capability", "name": "tasks.list", "after": ["add"]}}
    tasks, added = evaluate(nodes, ["$all", "$add.text"])
    assert [task["text"] for task in tasks] == ["Essay", added]


def test_scene_and_expr_nodes(evaluate):
    nodes = {
        "tasks": {"type": "scene", "id": "list_tasks", "args": {"due": "$input.due"}},
        "twice": {"type": "expr", "expr": "t.length * 2", "with": {"t": "$tasks"}},
    }
    assert evaluate(nodes, "$twice") == 2


def test_the_decide_node(evaluate):
    node = {"type": "decide", "text": "Lovely!", "question": "Mood?", "choices": ["glad", "sad"]}
    value = evaluate({"mood": node}, "$mood", replies=[{"glad": 0.8, "sad": 0.2}])
    assert value == {"choice": "glad", "confidence": pytest.approx(0.8)}


def test_faults_while_running_name_their_place(evaluate):
    nodes = {"late": LATE, "text": {"type": "template", "text": "", "with": {"a": "$late.0.txt"}}}
    assert "own.json: node 'text', field 'with': the edge $late.0.txt finds no 'txt'" in evaluate(
        nodes, "$text"
    )


def test_arguments_are_checked(evaluate):
    args = {"type": "object", "properties": {"n": {"type": "integer"}}}
    with pytest.raises(BadInput, match="Bad arguments for own: n: 'x' is not of type 'integer'"):
        evaluate({}, "$input.n", {"n": "x"}, args=args)


def test_endless_calls_and_loops_are_stopped(evaluate):
    assert "more than 16 deep" in evaluate({"again": {"type": "scene", "id": "own"}}, "$again")
    loop = "{% for a in (1..9999) %}{% for b in (1..9999) %}x{% endfor %}{% endfor %}"
    assert "loop iteration limit" in evaluate({"text": {"type": "template", "text": loop}}, "$text")


def test_a_random_value_stays_the_same_after_an_approval(open_with, install, root):
    nodes = {
        "dice": {"type": "expr", "expr": "random().toString()"},
        "write": {"type": "capability", "name": "notes.create", "args": {"path": "Dice", "text": "$dice"}},
    }
    workspace, _ = open_with()
    waiting, _ = workspace.run_scene(install("dice", nodes, "$write"))
    assert workspace.decide(waiting.approval, True).status == "done" and (root / "Dice.md").exists()


def test_a_templates_clock_is_the_runs_so_one_yes_is_enough(open_with, install, root):
    nodes = {
        "time": {"type": "template", "text": "{{ 'now' | date: '%H:%M:%S.%f' }} {{ today }} {{ now }}"},
        "write": {"type": "capability", "name": "notes.create", "args": {"path": "Log", "text": "$time"}},
    }
    workspace, _ = open_with()
    waiting, _ = workspace.run_scene(install("log", nodes, "$write"))
    assert workspace.decide(waiting.approval, True).status == "done"
    assert (root / "Log.md").read_text().startswith(f"{NOW:%H:%M:%S.%f} {NOW.date()} {NOW.date()}")


@pytest.mark.parametrize("text", ["{{ o | compact: 3 }}", "{% if o contains o %}{% endif %}"])
def test_a_value_of_the_wrong_kind_is_the_templates_fault(evaluate, text):
    error = evaluate({"it": {"type": "template", "text": text, "with": {"o": {"a": 1}}}}, "$it")
    assert "node 'it', field 'text': The template failed" in error
