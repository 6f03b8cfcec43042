"""What agents' work rests on: scope, planned edits and queries."""

import pytest

from notewright.errors import BadInput, Forbidden, OutOfScope, Question, Refused
from notewright.gate.capability import Caller
from notewright.gate.grant import Grant
from notewright.tables.asking import Query, ask
from notewright.tables.changing import set_cell
from notewright.tables.conditions import Condition
from tests.conftest import NOW
from tests.tables.shown import column, names

BRANCH = Grant(folder="Books")
SOLARIS = "Books/Solaris.md"


@pytest.mark.parametrize(
    "formula",
    [
        "author.country",
        "author.asFile().properties",
        'file("People/Stanisław Lem.md").size',
        'link("Stanisław Lem").formula.name',
        "file.links.map(value.file.path).join('')",
        "file.backlinks",
    ],
)
def test_scope_holds_through_relations(books, put, tables, formula):
    put("Diary.md", "[[Solaris]]")
    put("Books/B.base", f"formulas:\n  name: file.name\n  x: {formula}\nviews:\n  - order: [formula.x]\n")
    assert column(tables.open("B"), "formula.x")["Solaris"]
    scoped = tables.open("B", grant=BRANCH)
    assert not column(scoped, "formula.x")["Solaris"]
    assert all(row.path.startswith("Books/") for row in scoped.result().rows)


def test_nothing_outside_the_scope_is_opened_or_changed(books, put, tables):
    put("Books/B.base", "views:\n  - order: [country, author]\n"), put("Books/A.md", "![[Books.base]]")
    for name, this in (("Books.base", None), ("Books/A.md", None), ("B", "Stanisław Lem")):
        with pytest.raises(OutOfScope):
            tables.open(name, this=this, grant=BRANCH)
    with pytest.raises(Forbidden):
        tables.open("Books.base", grant=Grant(folders=("Books",)))
    assert [each["path"] for each in tables.listing(BRANCH)] == ["Books/B.base"]
    table = tables.open("B", grant=Grant(folder="Books", notes=frozenset({"People/Stanisław Lem.md"})))
    assert column(table, "country")["Stanisław Lem"] == "PL"
    assert "People/Ursula Le Guin.md" not in tables.candidates(table, "author")
    with pytest.raises(OutOfScope):
        table.cell_edit("People/Stanisław Lem.md", "country", "X", agent=True)


def test_an_edit_waits_until_its_proposal_is_applied(books, vault, get):
    edit = books.cell_edit(SOLARIS, "pages", 1, agent=True)
    proposal = edit.proposal(vault, Caller(Grant(), NOW, "assistant"), "done")
    assert "-pages: 204\n+pages: 1" in proposal.diff
    assert get(SOLARIS) == edit.before
    assert (proposal.apply(), get(SOLARIS)) == ("done", edit.after)


def test_agents_change_only_rows_and_only_if_the_base_allows(books):
    with pytest.raises(BadInput, match="is not a row"):
        books.cell_edit("People/Stanisław Lem.md", "pages", 1, agent=True)
    books.change_base(lambda design: design.allow_agent_writes(False))
    for edit in (
        lambda: books.cell_edit(SOLARIS, "pages", 1, agent=True),
        lambda: books.row_edit("A", agent=True),
    ):
        with pytest.raises(Refused, match="agentWrites"):
            edit()
    books.set_cell(SOLARIS, "pages", 1)
    assert column(books, "pages")["Solaris"] == 1


def test_a_query_takes_loose_words(books):
    where = [Condition("Author", "is", "le guin"), Condition("done", "is not", True)]
    found = ask(books, Query(where), NOW.date())
    assert (names(found), found["count"]) == (["The Dispossessed"], 1)
    found = ask(books, Query([Condition("bought", "is", "February")], "sum", "pages"), NOW.date())
    assert (found["total"], found["reading"]) == (387, "Books, where bought is in February 2026")
    with pytest.raises(Question):
        ask(books, Query([Condition("bought", "is", "01/02")]), NOW.date())


def test_a_query_totals_all_that_match_whatever_it_lists(books):
    found = ask(books, Query(total="sum", of="pages", group_by="shelf", limit=1), NOW.date())
    assert (found["total"], found["count"]) == (796, 3)
    assert [(each["value"], each["count"], each["total"]) for each in found["groups"]] == [("hall", 2, 409)]


@pytest.fixture
def change_list(books, put):
    """Gives the line of the property `list` after an agent has added to it, or removed from it."""

    def change_list(line, mode, value):
        put(SOLARIS, f"---\n{line}\n---\n")
        caller = Caller(Grant(), NOW)
        return set_cell(books, caller, "Solaris", line.partition(":")[0], value, mode)[0].after.split("\n")[1]

    return change_list


@pytest.mark.parametrize(
    ("line", "mode", "value", "after"),
    [
        ('art: ["![[a.png]]", "[[a.png]]"]', "add", "[[b]]", 'art: ["![[a.png]]", "[[a.png]]", "[[b]]"]'),
        ('tags: ["#sea", old]', "remove", "old", 'tags: ["#sea"]'),
        ("read: [2026-01-01T10:00+05:00]", "add", "soon", "read: [2026-01-01T10:00+05:00, soon]"),
        ('author: ["[[A]]", Bob]', "add", "[[C]]", 'author: ["[[A]]", Bob, "[[C]]"]'),
        ("odd: [{a: 1}, 1.50, true]", "add", "x", "odd: [{a: 1}, 1.50, true, x]"),
        ("tags: [a]", "add", "b, c", "tags: [a, b, c]"),
        ("tags: [a, b, c]", "remove", "a, c", "tags: [b]"),
        ('names: ["Lem, S.", Lem]', "remove", "Lem, S.", "names: [Lem]"),
    ],
)
def test_the_other_items_of_a_list_stay_as_they_were_written(change_list, line, mode, value, after):
    assert change_list(line, mode, value) == after


@pytest.mark.parametrize("mode", ["add", "remove"])
def test_a_list_that_cannot_be_read_is_left_alone(change_list, mode):
    with pytest.raises(BadInput, match="front matter is broken on line"):
        change_list("tags: [oops", mode, "sea")


@pytest.mark.parametrize("item", ['"![[a.png]]"', "2026-01-01T10:00+05:00"])
def test_a_lone_value_becomes_a_list_item_as_it_was_written(books, put, item):
    books.change_base(lambda design: design.add_field("kept", "list"))
    put(SOLARIS, f"---\nkept: {item}\n---\n")
    edit, _ = set_cell(books, Caller(Grant(), NOW), "Solaris", "kept", "x", "add")
    assert edit.after == f"---\nkept:\n  - {item}\n  - x\n---\n"
