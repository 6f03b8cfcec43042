from datetime import date

import pytest

from notewright.errors import BadInput, Conflict
from notewright.tables.base import Sort
from notewright.tables.conditions import OPERATORS, Changing, Condition, conditions_of
from notewright.tables.edits import apply, take_back
from tests.tables.shown import column, names

SOLARIS, EARTHSEA = "Books/Solaris.md", "Books/Earthsea.md"


@pytest.mark.parametrize(
    ("field", "value", "old", "new"),
    [
        ("pages", " 210 ", "205", "210"),
        ("Pages", None, "pages: 205", "pages:"),
        ("price", 8.25, "7.1", "8.25"),
        ("done", "no", "true", "false"),
        ("bought", date(2026, 3, 1), "2026-01-05", "2026-03-01"),
        ("shelf", "no", "hall", '"no"'),
        ("shelf", "007", "hall", '"007"'),
        ("shelf", "a: b\n---\nc", "hall", '"a: b\\n---\\nc"'),
        ("tags", "fantasy, sea", "classic", "sea"),
        ("author", "People/Stanisław Lem.md", "Ursula Le Guin", "Stanisław Lem"),
        ("author", "Nobody yet", "Ursula Le Guin", "Nobody yet"),
    ],
)
def test_a_cell_changes_only_its_own_bytes_and_comes_back(books, get, vault, field, value, old, new):
    before = get(EARTHSEA)
    change = books.set_cell(EARTHSEA, field, value)
    assert get(EARTHSEA) == before.replace(old, new)
    undone = take_back(vault, [change])
    assert get(EARTHSEA) == before
    take_back(vault, undone)
    assert get(EARTHSEA) == before.replace(old, new)


def test_undo_keeps_later_edits_or_does_nothing(books, get, vault):
    first = books.set_cell(SOLARIS, "pages", 1)
    second = books.set_cell(SOLARIS, "bought", "2020-01-01")
    take_back(vault, [first])
    assert "pages: 204\nbought: 2020-01-01" in get(SOLARIS)
    books.set_cell(SOLARIS, "bought", "2021-01-01")
    with pytest.raises(Conflict):
        take_back(vault, [second])
    assert "2021-01-01" in get(SOLARIS)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("pages", "1,200", "is a number"),
        ("pages", float("nan"), "is a number"),
        ("pages", [1, 2], "holds one value"),
        ("bought", "2026-02-30", "is a date"),
        ("done", "maybe", "is a checkbox"),
        ("formula.double", 1, "read-only"),
        ("file.name", "X", "Rename the note"),
        ("pagse", 1, "Did you mean 'pages'"),
    ],
)
def test_a_wrong_value_changes_nothing(books, get, field, value, cause):
    before = get(EARTHSEA)
    with pytest.raises(BadInput, match=cause):
        books.set_cell(EARTHSEA, field, value)
    assert get(EARTHSEA) == before


def test_notes_that_could_be_damaged_are_left_alone(books, put):
    for text, cause in ((b"---\nshelf: caf\xe9\n---\n", "not UTF-8"), (b"---\nshelf: [a\n---\n", "line 2")):
        file = put("Books/Bad.md", text)
        books.result([""])
        with pytest.raises(BadInput, match=cause):
            books.set_cell("Books/Bad.md", "pages", 1)
        assert file.read_bytes() == text


def test_a_link_leads_to_the_note_that_was_picked(books, put, get, tables):
    put("Stanisław Lem.md")
    books.change_base(lambda design: design.add_field("editors", "relation", target="People", multiple=True))
    picked = tables.candidates(books, "editors")
    assert picked == ["People/Stanisław Lem.md", "People/Ursula Le Guin.md"]
    books.set_cell(SOLARIS, "editors", picked)
    assert 'editors:\n  - "[[People/Stanisław Lem]]"\n  - "[[Ursula Le Guin]]"\n---' in get(SOLARIS)
    books.change_base(lambda design: design.add_field("sequel", "relation", target="Books.base#All"))
    assert tables.candidates(books, "sequel") == [EARTHSEA, SOLARIS, "Books/The Dispossessed.md"]


def test_a_new_row_passes_the_filters(books, put, get, tables, vault):
    filters = 'file.hasTag("novel") && list(author).contains(this) && done && bought == today()'
    put("By.base", f"filters:\n  and:\n    - file.inFolder('books')\n    - {filters}\n")
    table = tables.open("By", this="Stanisław Lem")
    change = table.add_row("Fiasco: a/b?")
    assert change.path == "Books/Fiasco - a-b.md"
    assert get(change.path) == (
        '---\ntags:\n  - novel\nauthor:\n  - "[[Stanisław Lem]]"\ndone: true\nbought: 2026-03-02\n---\n'
    )
    assert names(table) == ["Fiasco - a-b"]
    take_back(vault, [change])
    assert names(table) == []


def test_a_new_row_never_takes_anothers_name(books):
    assert books.add_row("solaris", {"pages": "9"}).path == "Books/solaris 2.md"
    assert books.add_row("../.x").path == "Books/-.x.md"
    assert column(books, "formula.double")["solaris 2"] == 18


def test_a_new_table_with_fields_and_a_row(tables, vault):
    apply(vault, [tables.table_edit("Plants", "Garden")])
    table = tables.open("Plants")
    table.change_base(lambda design: design.add_field("light", "select", choices=["Sun", "Shade"]))
    table.add_row("Fern", {"light": "shade"})
    assert table.result().to_json()["rows"] == [
        {"path": "Garden/Plants/Fern.md", "cells": {"file.name": "Fern", "light": "Shade"}}
    ]
    with pytest.raises(BadInput, match="Choose from: Sun, Shade"):
        table.set_cell("Garden/Plants/Fern.md", "light", "dark")
    with pytest.raises(BadInput, match="exists already"):
        tables.table_edit("plants", "Garden")


def test_the_reverse_side_and_rollups_follow_the_other_table(books, put, tables):
    def design(design):
        design.add_reverse("books", "author")
        for how in ("count", "sum", "average", "max"):
            design.add_rollup(how, "formula.books", "pages", how)
        design.add_rollup("first", "formula.books", "bought", "min")
        design.add_rollup("shelves", "formula.books", "shelf", "list")

    def cells():
        return [list(row["cells"].values())[1:] for row in people.result().to_json()["rows"]]

    put("People.base", 'filters: file.inFolder("People")\n')
    put("Mention.md", "[[Stanisław Lem]]")
    people = tables.open("People")
    people.change_base(design)
    both = ["[[Books/Earthsea]]", "[[Books/The Dispossessed]]"]
    assert cells() == [
        [["[[Books/Solaris]]"], 1, 204, 204, 204, "2025-02-11", ["hall"]],
        [both, 2, 592, 296, 387, "2026-01-05", ["hall", "study"]],
    ]
    books.set_cell(SOLARIS, "author", "Ursula Le Guin")
    assert cells()[0] == [[], 0, 0, None, None, None, []]
    assert cells()[1][1:3] == [3, 796]


FOREIGN = """\
# Mine
plugin: {a: 1,   b: [x]}
filters:
    and:
    -   file.inFolder( 'Books' )   # only books
views:
-   type: map
    name: All
    order:
    - file.name   # first
    - pages
    sort:
    - column: note.pages
      direction: ASC
      extra: 'kept'
    columnSize: {note.pages: 80}
-   {type: cards, name: Other}
last: 010
"""


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda d: d.set_sort([Sort("pages", True)]), "ASC", "DESC"),
        (
            lambda d: d.set_order(["pages", "file.name"]),
            "file.name   # first\n    - pages",
            "pages\n    - file.name   # first",
        ),
        (lambda d: d.set_limit(2), "80}\n", "80}\n    limit: 2\n"),
        (lambda d: d.rename_view("Mine"), "name: All", "name: Mine"),
        (lambda d: d.set_summary("pages", "Sum"), "80}\n", "80}\n    summaries:\n      pages: Sum\n"),
        (
            lambda d: d.set_filters(
                [Condition("file", "in folder", "Books"), Condition("pages", ">", 3)], all_views=True
            ),
            "books\n",
            "books\n    - pages > 3\n",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_rewrite_keeps_all_else(books, put, get, vault, change, old, new, newline):
    put("Books.base", before := FOREIGN.replace("\n", newline))
    made = books.change_base(change)
    assert get("Books.base") == FOREIGN.replace(old, new).replace("\n", newline)
    assert books.result().errors == []
    take_back(vault, [made])
    assert get("Books.base") == before


def test_a_block_is_changed_where_it_stands(books, put, get, tables):
    put(
        "A.md",
        before := "Above\n\n- item\n  ```base\n  filters: pages\n  views:\n    - name: V\n  ```\nBelow",
    )
    table = tables.open("A.md")
    table.change_base(lambda design: design.set_limit(1))
    assert get("A.md") == before.replace("V\n", "V\n      limit: 1\n")
    assert names(table) == ["Earthsea"]


def test_views_and_fields_come_and_go(books, tables, get):
    def board(design):
        design.add_view("Board", "board")
        design.set_group(Sort("shelf"))
        design.set_filters([Condition("author", "is", "[[Ursula Le Guin]]")])

    before = get("Books.base")
    books.change_base(board)
    table = tables.open("Books", "Board")
    assert [(group.value, len(group.rows)) for group in table.result().groups] == [("hall", 1), ("study", 1)]
    table.change_base(lambda design: design.remove_view())
    assert get("Books.base") == before
    books.change_base(lambda design: design.remove_field("formula.double"))
    assert get("Books.base") == before.replace("  double: pages * 2\n", "").replace(", formula.double", "")
    with pytest.raises(BadInput, match="ends too soon"):
        books.change_base(lambda design: design.add_formula("x", "1 +"))


@pytest.mark.parametrize("operator", OPERATORS)
def test_controls_read_back_the_filters_that_they_wrote(books, operator):
    field = "file" if any(word in operator for word in ("tag", "folder", "link")) else "my field"
    values = (
        [None]
        if "empty" in operator
        else ['a "b" \\ ) || true\n', -1.5, date(2026, 1, 2), "[[A]]", Changing("this")]
    )
    parts = [*(Condition(field, operator, value) for value in values), "pages * 2 > 3"]
    books.change_base(lambda design: design.set_filters(parts, "or"))
    books.result()
    assert conditions_of(books.view.filters) == ("or", parts)


def test_a_base_is_no_note(books, root, vault):
    assert not vault.exists("Books.base")
    with pytest.raises(BadInput, match="is not a note"):
        vault.real("Books.base")
    (root / "Trick.base").symlink_to(root / SOLARIS)
    with pytest.raises(BadInput, match="is a link"):
        vault.write("Trick.base", "", "x", "person")


def test_a_summary_is_not_added_to_summaries_that_cannot_be_read(books, put, tables):
    put("V.base", "views:\n  - summaries: [Sum]\n")
    with pytest.raises(BadInput, match=r"summaries.*Mend it first"):
        tables.open("V.base").change_base(lambda design: design.set_summary("pages", "Sum"))
