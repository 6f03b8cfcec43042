import json

import pytest

from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, Question
from tests.tables.shown import column, names

E, S, D = "Earthsea", "Solaris", "The Dispossessed"


def test_cells_are_keyed_as_in_the_order(books):
    shown = books.result().to_json()
    assert shown["columns"] == ["file.name", "author", "pages", "formula.double"]
    cells = {"file.name": E, "author": "[[Ursula Le Guin]]", "pages": 205, "formula.double": 410}
    assert shown["rows"][0] == {"path": "Books/Earthsea.md", "cells": cells}
    assert (names(shown), shown["errors"]) == ([E, S, D], [])


def test_types_come_from_the_values_unless_declared(view, put):
    put("Books/Ubik.md", "---\nshelf: study\nisbn: 12345\nnote: long\n---\n")
    order = ["author", "pages", "done", "bought", "shelf", "tags", "note.note", "isbn"]
    shown = view({"properties": {"note.isbn": {"type": "text", "displayName": "ISBN"}}}, order=order)
    types = [field["type"] for field in shown["fields"]]
    assert types == ["relation", "number", "checkbox", "date", "select", "list", "text", "text"]
    assert (shown["fields"][4]["choices"], shown["fields"][7]["label"]) == (["hall", "study"], "ISBN")
    assert column(shown, "isbn")["Ubik"] == "12345"


def test_obsidians_own_types_count(view, put):
    put(".obsidian/types.json", '{"types": {"Shelf": "multitext"}}')
    assert column(view(order=["shelf"]), "shelf")[E] == ["hall"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("pages > 204", [E, D]),
        ("price < 8", [E]),
        ("!done", [S, D]),
        ({"or": ["done", {"and": ["pages < 300", "price.isEmpty()"]}]}, [E, S]),
        ({"not": ["done", "pages > 300"]}, [S]),
        ('author == link("People/Ursula Le Guin")', [E, D]),
        ('list(author).contains(link("ursula le guin"))', [E, D]),
        ('file.hasLink("Stanisław Lem")', [S]),
        ('file.hasTag("politics", "#Fantasy")', [E, D]),
        ('bought > today() - "1M"', [D]),
        ('bought >= "2026-01-05"', [E, D]),
        ("author.asFile().properties.born.year < 1925", [S]),
        ("not(empty(note.price))", [E, D]),
        ("shelf > 3", []),
    ],
)
def test_filters(view, filters, expected):
    shown = view(filters=filters)
    assert (names(shown), shown["errors"]) == (expected, [])


def test_sorts_put_empty_cells_last_either_way(view):
    assert names(view(sort=[{"property": "price", "direction": "ASC"}])) == [E, D, S]
    assert names(view(sort=[{"column": "note.price", "direction": "DESC"}])) == [D, E, S]
    assert names(view(sort=[{"property": "shelf", "direction": "DESC"}, {"property": "pages"}])) == [D, S, E]


def test_names_sort_as_people_count(view, put):
    for name in ("part 10", "Part 2", "Part", "Éclair"):
        put(f"Books/{name}.md")
    expected = [E, "Éclair", "Part", "Part 2", "part 10", S, D]
    assert names(view()) == expected
    assert names(view(sort=[{"property": "file.name", "direction": "DESC"}])) == expected[::-1]


def test_a_select_sorts_and_groups_by_its_choices(view):
    base = {"properties": {"shelf": {"choices": ["study", "hall"]}}}
    assert names(view(base, sort=["shelf"])) == [D, E, S]
    assert [group["value"] for group in view(base, groupBy="shelf")["groups"]] == ["study", "hall"]


def test_groups_have_their_own_summaries(view):
    shown = view(order=["pages"], groupBy={"property": "author"}, summaries={"note.pages": "Sum"})
    groups = [(len(group["paths"]), group["summaries"]) for group in shown["groups"]]
    assert groups == [(1, {"pages": 204}), (2, {"pages": 592})]
    assert (names(shown), shown["summaries"]) == ([S, E, D], {"pages": 796})


def test_a_limit_comes_after_the_sort(view):
    shown = view(sort=["pages"], limit=2, summaries={"pages": "Max"})
    assert (names(shown), shown["matched"], shown["summaries"]) == ([S, E], 3, {"pages": 205})


@pytest.mark.parametrize(
    ("field", "summary", "expected"),
    [
        ("price", "Sum", 16.3),
        ("price", "Average", 8.15),
        ("price", "Stddev", 1.05),
        ("pages", "Min", 204),
        ("pages", "Median", 205),
        ("pages", "Range", 183),
        ("bought", "Earliest", "2025-02-11"),
        ("bought", "Latest", "2026-02-20"),
        ("bought", "Range", "374 days"),
        ("done", "Checked", 1),
        ("done", "Unchecked", 2),
        ("price", "Empty", 1),
        ("price", "Filled", 2),
        ("author", "Unique", 2),
        ("pages", "Mine", 265.3),
        ("absent", "Average", None),
    ],
)
def test_summaries(view, field, summary, expected):
    shown = view({"summaries": {"Mine": "values.mean().round(1)"}}, summaries={field: summary})
    assert (shown["summaries"], shown["errors"]) == ({field: expected}, [])


def test_file_fields(view, put):
    put("Books/cover.png", b"\x89PNG")
    put("Log.md", "[[Solaris]], `[[Earthsea]]`\n\n```\n[[Earthsea]]\n```\n![a](Books/cover.png)")
    shown = view(order=["file.ext", "file.size", "file.folder", "file.tags", "file.backlinks"])
    assert list(shown["rows"][0]["cells"].values()) == ["png", 4, "Books", [], ["[[Log]]"]]
    assert column(shown, "file.backlinks") == {"cover.png": ["[[Log]]"], E: [], S: ["[[Log]]"], D: []}
    assert column(shown, "file.tags")[D] == ["politics/anarchy"]


def test_a_view_type_that_we_lack_is_a_table(put, tables):
    put("Map.base", "views:\n  - type: map\n    defaultZoom: 3\n")
    view = tables.open("Map").view
    assert (view.type, view.settings) == ("table", {"type": "map", "defaultZoom": 3})


def test_embeds_and_blocks_see_their_note_as_this(books, put, tables):
    put("By.base", "views:\n  - name: All\n  - name: Author\n    filters: list(author).contains(this)\n")
    block = "> ```base\n> filters: author.country == this.country\n> ```\n"
    put("People/Stanisław Lem.md", f"---\ncountry: PL\n---\n![[By.base#Author]]\n\n{block}")
    assert names(tables.open("Stanisław Lem")) == [S]
    assert names(tables.open("Stanisław Lem", line=7)) == [S]
    assert names(tables.open("![[By.base#author]]", this="Ursula Le Guin")) == [E, D]
    assert names(tables.open("By.base", "Author")) == []


def test_a_table_in_a_reply_or_in_code_is_inert(books, put, tables):
    put(
        "A.md",
        "`![[Books.base]]`\n\n> 🤖 **chat** · 2026-03-02 09:14\n>\n> ![[Books.base]]\n> ```base\n> ```\n",
    )
    with pytest.raises(BadInput, match="has no table"):
        tables.open("A.md")


def test_wrong_names_say_what_was_meant(books, put, tables):
    with pytest.raises(BadInput, match=r"Did you mean 'Books\.base'"):
        tables.open("Boks.base")
    with pytest.raises(BadInput, match="Did you mean 'All'"):
        tables.open("Books", "Al")
    put("a/Twin.base"), put("b/Twin.base")
    with pytest.raises(Question) as asked:
        tables.open("Twin")
    assert asked.value.options == ("a/Twin.base", "b/Twin.base")


def test_a_fault_stays_in_its_cell(view):
    formulas = {
        "ratio": "10 / (pages - 204)",
        "more": "formula.ratio + 1",
        "typo": "pages +",
        "fine": "pages",
    }
    shown = view({"formulas": formulas}, order=[f"formula.{name}" for name in (*formulas, "fien")])
    assert column(shown, "formula.more")[E] == 11
    ratio, more, typo, fine, missing = shown["rows"][1]["cells"].values()
    assert ratio == more
    assert "Cannot divide by zero" in ratio["error"]
    assert "It ends too soon" in typo["error"]
    assert "Did you mean 'fine'" in missing["error"]
    assert fine == 204
    assert {"path": "Books/Solaris.md", "field": "formula.ratio", "message": ratio["error"]} in shown[
        "errors"
    ]


def test_a_cycle_names_its_parts(view):
    formulas = {"a": "formula.b", "b": "if(done, formula.a, 1)"}
    cells = column(view({"formulas": formulas}, order=["formula.a"]), "formula.a")
    assert cells[E]["error"].startswith("A cycle: formula.a → formula.b → formula.a.")
    assert (cells[S], cells[D]) == (1, 1)


def test_a_long_chain_of_rows_is_no_cycle_until_it_closes(put, tables, vault):
    for number in range(400):
        put(f"{number}.md", f'---\nnext: "[[{number + 1}]]"\n---\n')
    base = {"filters": "next", "formulas": {"left": "1 + (next.formula.left || 0)"}}
    put("Chain.base", json.dumps(base | {"views": [{"order": ["formula.left"]}]}))
    table = tables.open("Chain")
    assert column(table, "formula.left")["0"] == 400
    table.set_cell("399.md", "next", "0")
    assert all(cell["error"].startswith("A cycle") for cell in column(table, "formula.left").values())


def test_formulas_nested_as_deeply_as_they_may_be(view):
    formulas = {f"f{n}": f"formula.f{n + 1}" + ".abs()" * 118 for n in range(12)} | {"f12": "pages"}
    assert column(view({"formulas": formulas}, order=["formula.f0"]), "formula.f0")[E] == 205


def test_a_runaway_formula_is_stopped(view):
    formulas = {"huge": '"x".repeat(99).split("").reduce(acc + acc, "x")'}
    shown = view({"formulas": formulas}, order=["formula.huge", "pages"])
    assert "more than 1,000,000" in column(shown, "formula.huge")[E]["error"]
    assert column(shown, "pages")[E] == 205


def test_broken_front_matter_costs_only_its_key(view, put):
    put("Books/Bad.md", "---\npages: 12\nshelf: [hall\nprice: 3\n---\n")
    put("Books/Bytes.md", b"---\nshelf: caf\xe9\n---\n")
    put("Books/Open.md", "---\npages: 12\n")
    shown = view(order=["pages", "shelf", "price"])
    pages, shelf, price = shown["rows"][0]["cells"].values()
    assert (pages, price, len(shown["rows"])) == (12, 3, 6)
    assert "broken on line 3" in shelf["error"]
    assert [each["path"] for each in shown["errors"]] == ["Books/Bad.md", "Books/Open.md"]


def test_a_row_that_a_filter_fails_on_is_reported(view):
    shown = view(filters="1 / (pages - 204) > 0")
    assert (names(shown), [each["path"] for each in shown["errors"]]) == ([E, D], ["Books/Solaris.md"])


@pytest.mark.parametrize(
    ("keys", "cause", "rows"),
    [
        ({"filters": "pages = 3"}, "Compare with ==", 0),
        ({"filters": {"nor": []}}, "the key “nor”", 0),
        ({"limit": "few"}, "whole number", 3),
        ({"sort": [{"direction": "up"}]}, "A sort or group is left out", 3),
        ({"groupBy": "formula.x"}, "no formula 'x'", 3),
        ({"summaries": {"pages": "Summ"}}, "Did you mean 'Sum'", 3),
    ],
)
def test_a_fault_in_the_view_is_named(view, keys, cause, rows):
    shown = view(**keys)
    assert cause in shown["errors"][0]["message"]
    assert len(shown["rows"]) == rows


def test_a_base_that_is_not_yaml_names_the_line(put, tables):
    put("A.md", "Text\n\n```base\nviews:\n  - name: a\n - b: c\n```\n")
    with pytest.raises(BadInput, match=r"A\.md is not valid YAML on line 6"):
        tables.open("A.md")


def test_cancelling_leaves_the_table_usable(books):
    cancel = Cancel()
    cancel.set()
    with pytest.raises(Cancelled):
        books.result(cancel=cancel)
    assert names(books) == [E, S, D]


@pytest.mark.parametrize("name", ["note", "ai", "formula", "properties"])
def test_a_formula_may_be_named_as_a_group_of_fields_is(view, name):
    formulas = {name: '"abc"', "size": f"formula.{name}.length"}
    assert view({"formulas": formulas}, order=["formula.size"])["rows"][0]["cells"] == {"formula.size": 3}
