"""`for_each` and `llm`, and the limits on what a scene may compute."""

import pytest

from notewright.errors import BadInput
from notewright.models.base import Reply
from notewright.scenes import evaluator, templates
from notewright.scenes.templates import render

SHOUT = {
    "type": "template",
    "text": "{{ i | upcase }}{{ end }}",
    "with": {"i": "$input.item", "end": "$input.end"},
}
CARD = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}, "required": ["n"]}


def each(scene, items="$input.items", **more):
    return {"it": {"type": "for_each", "items": items, "scene": scene, **more}}


@pytest.fixture
def evaluate(open_with, install):
    def evaluate(nodes, given=None, *replies, **options):
        workspace, evaluate.model = open_with(*replies, **options)
        evaluate.run, value = workspace.run_scene(install("own", nodes, "$it"), given, approve=True)
        return value if evaluate.run.status == "done" else evaluate.run.error

    return evaluate


def test_for_each(evaluate, install):
    install("shout", {"text": SHOUT}, "$text")
    assert evaluate(each("shout", args={"end": "!"}), {"items": ["a", "$b"]}) == ["A!", "$B!"]
    assert evaluate(each("shout")) == []
    assert "field 'items': 'a' is not of type 'array'" in evaluate(each("shout"), {"items": "a"})
    assert "at most 1,000 items" in evaluate(each("shout"), {"items": [0] * 1001})
    assert "item 2 of 2: Bad arguments for add_task" in evaluate(
        each("add_task", ["A", []], **{"as": "text"})
    )
    with pytest.raises(BadInput, match=r"field 'scene': There is no scene 'shot'\. Did you mean 'shout'"):
        evaluate(each("shot"))


def test_a_loop_waits_for_each_yes_and_repeats_nothing(open_with, install, root):
    workspace, _ = open_with()
    run, _ = workspace.run_scene(
        install("own", each("add_task", ["Oil", "Tar"], **{"as": "text"}), "$it"), {}
    )
    for _ in range(2):
        run = workspace.decide(run.approval, True)
    assert run.status == "done" and (root / "Inbox.md").read_text() == "- [ ] Oil\n- [ ] Tar\n"


def test_loops_within_loops_share_one_limit(evaluate, install, monkeypatch):
    monkeypatch.setattr(evaluator, "MOST_NODES", 500)
    install("leaf", {}, "x")
    install("inner", each("leaf", [0] * 30), "$it")
    assert "more than 500 nodes" in evaluate(each("inner", [0] * 30))
    assert evaluate.run.status == "over_budget"


def test_templates_and_expressions_share_one_limit_on_time(evaluate, install, monkeypatch):
    monkeypatch.setattr(evaluator, "MOST_SECONDS", 0)
    install("shout", {"text": SHOUT}, "$text")
    assert "templates and expressions took over" in evaluate(each("shout", ["a", "b"]))


def test_a_value_cannot_double_for_ever(evaluate):
    nodes = {f"n{i}": {"type": "if", "when": 1, "then": [f"$n{i + 1}"] * 2} for i in range(60)}
    nodes |= {"it": {"type": "if", "when": 1, "then": "$n0"}, "n60": {"type": "if", "when": 1, "then": "x"}}
    assert "characters and items" in evaluate(nodes)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("{% for i in (1..n) reversed %}{% endfor %}", "range may hold"),
        ("{% for i in (1..n) offset: n %}{% endfor %}", "range may hold"),
        ("{% if false %}{% elsif (1..n) contains 'a' %}{% endif %}", "range may hold"),
        ("{% liquid\nassign a = list | concat: (1..n) %}", "range may hold"),
        ("{% case 1 %}{% when 1 %}{{ (1..n) | join }}{% endcase %}", "range may hold"),
        ("{{ long | replace: 'x', long }}", "filter 'replace'"),
        ("{{ (1..9999) | join: long }}", "filter 'join'"),
        ("{{ (1..99999) | uniq }}", "filter 'uniq'"),
        ("{% for i in (1..60) %}{% assign list = list | concat: list %}{% endfor %}", "filter 'concat'"),
        ("{% for i in (1..60) %}{% assign n = n | times: n %}{% endfor %}", "filter 'times'"),
        ("{% for i in (1..99) %}{{ long }}{% endfor %}", "output stream limit"),
        ("{% if n %}" * 40 + "{% endif %}" * 40, "nesting"),
    ],
)
def test_a_template_is_bounded(text, fault):
    with pytest.raises(BadInput, match=fault):
        render(text, {"n": 10**15, "long": "x" * 100_000, "list": ["x" * 100_000]})


@pytest.mark.parametrize("text", ["{% for i in (1..2) %}{% endfor %}", "{{ a }}", "{{ 1 | plus: 1 }}"])
def test_a_template_stops_when_its_time_is_up(text, monkeypatch):
    monkeypatch.setattr(templates, "MOST_SECONDS", -1)
    with pytest.raises(BadInput, match="took over"):
        render(text, {})


def llm(**fields):
    return {"it": {"type": "llm", "prompt": "Count.", **fields}}


def test_llm_gives_text(evaluate):
    assert evaluate(llm(system="Be brief."), None, " One. ") == "One."
    [request] = evaluate.model.requests
    assert [m.text for m in request.messages] == ["Be brief.", "Count."] and request.stable == 1
    assert evaluate.run.usage["model_calls"] == 1
    assert "empty reply" in evaluate(llm(), None, " ")
    assert "field 'prompt': it takes about" in evaluate(llm(prompt="word " * 900), window=512)


def test_llm_gives_only_data_that_fits(evaluate):
    assert evaluate(llm(schema=CARD), None, {"n": 0}, '```json\n{"n": 2}\n```') == {"n": 2}
    first, second = evaluate.model.requests
    assert first.schema == CARD and '"minimum": 1' in first.messages[0].text
    assert "n: 0 is less than the minimum" in second.messages[-1].text
    assert "did not fit: it is not JSON" in evaluate(llm(schema=CARD), None, "Two", '{"n": NaN}')
    assert "cut off" in evaluate(llm(schema=CARD), None, Reply('{"n": 1}', cut=True))
    with pytest.raises(BadInput, match=r"field 'schema\.type'"):
        evaluate(llm(schema={"type": "text"}))
