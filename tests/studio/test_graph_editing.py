import json
from itertools import combinations
from xml.etree import ElementTree

import pytest

from notewright.errors import BadInput
from notewright.studio.graph import editing
from notewright.studio.graph.drawing import to_svg
from notewright.studio.graph.editing import OUTPUT
from notewright.studio.graph.fields import Known, fields_of, sockets
from notewright.studio.graph.layout import HEIGHT, lay_out
from notewright.studio.graph.opening import list_scenes, open_scene
from notewright.studio.graph.reading import read_draft
from notewright.studio.graph.splicing import rewritten
from tests.benchmarks.graph import large_scene

TEXT = """{
  "x-mine": [1.50, "caf\\u00e9"],
  "id": "late", "format": 1,
  "nodes": {
    "late": {"type": "capability", "name": "tasks.list", "args": {"due": "overdue"}},
    "first": {"type": "expr", "expr": "'$late'", "with": {"all": ["$late.0", "$$late", "$late"]}},
    "text": {"text": "$late", "type": "template", "with": {"t": "$first"}, "after": ["late"]}
  },
  "output": "$text",
  "zzz": {}
}
"""


@pytest.fixture
def workspace(open_with):
    return open_with()[0]


@pytest.fixture
def types(workspace):
    return workspace.catalog.node_types


def edited(edit, *args):
    edit(data := json.loads(TEXT), *args)
    text = rewritten(TEXT, data)
    assert json.dumps(json.loads(text)) == json.dumps(data)
    return text


def test_an_edit_changes_only_its_own_characters(types):
    due = ("nodes", "late", "args", "due")
    assert edited(editing.set_field, due, "today") == TEXT.replace("overdue", "today")
    assert edited(editing.set_field, due, None) == TEXT.replace('{"due": "overdue"}', "{}")
    assert edited(editing.set_field, ("format",), True) == TEXT.replace('"format": 1', '"format": true')
    added = TEXT.replace('["late"]}\n', '["late"]},\n    "if": {"type": "if"}\n')
    assert edited(editing.add_node, "if", types) == added
    joined = TEXT.replace('"$first"', '"$first", "n": "$input.n"')
    assert edited(editing.connect, "input.n", ("nodes", "text", "with", "n"), types) == joined


def test_renaming_follows_edges_and_leaves_text_that_only_looks_like_one(types):
    wanted = TEXT.replace('"late": {', '"due": {').replace('["late"]', '["due"]')
    wanted = wanted.replace('"$late.0", "$$late", "$late"', '"$due.0", "$$late", "$due"')
    assert edited(editing.rename_node, "late", "due", types) == wanted


def test_removing_a_node_takes_its_edges_and_keeps_the_outputs_place(types):
    nodes = json.loads(edited(editing.remove_node, "late", types))["nodes"]
    assert nodes["first"]["with"] == {"all": ["$$late"]}
    assert nodes["text"] == {"text": "$late", "type": "template", "with": {"t": "$first"}}
    assert '"output": null,\n  "zzz"' in edited(editing.remove_node, "text", types)


@pytest.mark.parametrize(
    ("edit", "args", "says"),
    [
        (editing.connect, ("text", ("nodes", "late", "args", "due")), "cycle"),
        (editing.connect, ("late", ("nodes", "late", "after")), "cycle"),
        (editing.connect, ("input", ("nodes", "late", "name", "x")), "not an object"),
        (editing.rename_node, ("late", "text"), "taken"),
        (editing.rename_node, ("late", "input"), "taken"),
        (editing.rename_node, ("late", "2 b"), "letters"),
        (editing.remove_node, ("lat",), "Did you mean 'late'"),
        (editing.add_node, ("iff",), "Did you mean 'if'"),
    ],
)
def test_a_refused_edit_changes_nothing(types, edit, args, says):
    data = json.loads(TEXT)
    with pytest.raises(BadInput, match=says):
        edit(data, *args, types)
    assert data == json.loads(TEXT)


def test_every_graph_runs_downwards_with_no_box_on_another(workspace, types):
    catalog = workspace.catalog
    opened = (open_scene(each.file, each.id, catalog) for each in list_scenes(catalog, workspace.mods))
    for data in [large_scene(200), *(json.loads(each.text) for each in opened)]:
        graph = lay_out(data, types)
        assert len(graph.routes) == len(editing.links(data, types))
        assert all(graph.boxes[each.source].y < graph.boxes[each.target].y for each in graph.routes)
        for a, b in combinations(graph.boxes.values(), 2):
            assert abs(a.y - b.y) > HEIGHT or a.x + a.width < b.x or b.x + b.width < a.x
        assert all(0 < box.x < graph.width - box.width for box in graph.boxes.values())


def test_a_cycle_and_a_very_long_chain_are_drawn(types):
    chain = {f"n{n}": {"type": "if", "when": f"$n{(n + 1) % 1500}"} for n in range(1500)}
    assert len(lay_out({"nodes": chain | {"odd": 5}, "output": "$n0"}, types).routes) == 1501


def test_an_authors_text_stays_text_in_svg(types):
    nodes = {"<b>&": {"type": "template", "text": "</text><a>\x00"}}
    svg = ElementTree.fromstring(to_svg(lay_out({"nodes": nodes}, types), "<x>", (), {}))
    assert {"<b>&", "</text><a>", "<x>"} <= set(svg.itertext())


def test_faults_have_their_box_and_their_place_in_the_text(workspace, install):
    opened = open_scene(install("own", {}, "x"), "", workspace.catalog)
    text = TEXT.replace('"due"', '"dew"').replace('"$text"', '"$txt"')
    faults = read_draft(opened, text, workspace.catalog).faults
    assert [(each.box, text[slice(*each.span)]) for each in faults[:3]] == [
        ("late", '"dew": "overdue"'),
        (OUTPUT, '"output": "$txt"'),
        ("late", '"late": {'),
    ]
    broken = read_draft(opened, '{"id": ,}', workspace.catalog)
    assert broken.graph is None and "line 1, column 8" in str(broken.faults[0])


def test_a_form_has_the_arguments_of_what_its_node_calls(workspace):
    data, known = json.loads(TEXT), Known.of(workspace.catalog, None)
    fields = {each.name: each for each in fields_of(data, "late", known)}
    assert {"name", "args.due", "args.status", "after"} <= fields.keys()
    assert "notes.read" in fields["name"].schema["enum"]
    assert [each[2:] for each in sockets(data, "late", "text", known)] == [
        ("with", "late"),
        ("with", "t"),
        ("after",),
    ]
    data["nodes"]["if"] = {"type": "if", "when": "$late", "then": "5", "else": 5}
    loose = fields_of(data, "if", known)[:3]
    assert [each.value(each.shown) for each in loose] == ["$late", "5", 5]
