"""Search. Without `install_embedder` it goes by keywords alone."""

import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from notewright.errors import BadInput
from notewright.gate.capability import Caller
from notewright.gate.grant import Grant
from notewright.knowledge import index as index_module
from notewright.knowledge.capabilities import capabilities
from tests.conftest import NOW
from tests.knowledge.indexes import install_embedder, opened, paths, put

NOTES = {
    "Home/Contacts.md": "# Trades\n\n## Dentist\nLee\n\n## Plumber #\nSam: 555-0134, sam.ray@example.com\n",
    "Work/Acme.md": "What is the plan? The budget is agreed. We don't use C++ at the café.\n会议记录\n",
    "Work/Empty title.md": "",
    "Asked.md": "```ask\nzebra\n```\n> 🤖 **a** · 2026-03-02 09:14 <!--3f9a1c-->\n>\n> zebra\n",
}
LANGUAGES = {
    "zh.md": "我的猫今天去看了兽医，下周讨论项目预算。",
    "ja.md": "来週の火曜日に東京でガイドとミーティングをします。",
    "ko.md": unicodedata.normalize("NFD", "어제 회의록을 작성하고 집에서 예산안을 검토했습니다."),
    "ru.md": "Отчёт о встрече с новыми клиентами лежит в Москве.",
    "ar.md": "ناقشنا المِيزانِيَّة في الاجتماعات مع أحمد بالمدرسة ٢٠٢٦",
    "eu.md": "Crème brûlée in Łódź, Straße in İstanbul, Tromsø.",
}


@pytest.fixture
def both(root, home, monkeypatch):
    # However slow the machine, a search embeds these few notes.
    monkeypatch.setattr(index_module, "EMBED_SECONDS", 300)
    put(root, NOTES)
    with opened(root, home) as both:
        yield both


@pytest.fixture
def index(both):
    return both[1]


@pytest.mark.parametrize(
    ("query", "path", "line"),
    [
        ("What is the plumber's number?", "Home/Contacts.md", 6),
        ("plumer", "Home/Contacts.md", 6),
        ("budegt", "Work/Acme.md", 1),
        ("plumbers", "Home/Contacts.md", 6),
        ("555-0134", "Home/Contacts.md", 6),
        ("ray", "Home/Contacts.md", 6),
        ("acme", "Work/Acme.md", 1),
        ("CAFE", "Work/Acme.md", 1),
        ("会议", "Work/Acme.md", 1),
        ("don't", "Work/Acme.md", 1),
        ("don’t", "Work/Acme.md", 1),
        ("C++", "Work/Acme.md", 1),
        ('budget" AND (NEAR* -x:\0 \ud800', "Work/Acme.md", 1),
        ("empty budget", "Work/Acme.md", 1),
        ("empty", "Work/Empty title.md", 1),
    ],
)
def test_the_best_passage(index, query, path, line):
    best = index.search(query)[0]
    assert (best["path"], best["line"]) == (path, line)


@pytest.mark.parametrize("query", ["", '"', "?!", "zebra", "AND"])
def test_nothing_is_found_for_no_words_or_in_asks_and_replies(index, query):
    assert index.search(query) == []


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(st.characters()) | st.sampled_from(['"', "tag:", "-path:", " ", "plan", "*", "\0"])))
def test_any_text_is_a_query(index, pieces):
    assert set(paths(index.search("".join(pieces), folders=pieces[:1]))) <= set(NOTES)
    # An error in the SQL would be taken for damage, and the file made anew.
    assert index._tables.generation <= 1


@pytest.mark.parametrize(
    ("path", "queries"),
    [
        ("zh.md", ["猫", "预算", "项目的预算是多少", '"项目预算"']),
        ("ja.md", ["東京", "ミーティング", "ｶﾞｲﾄﾞ", "ミーティングはいつですか"]),
        ("ko.md", ["회의록", "회의", "예산안은", "집", "검토"]),
        ("ru.md", ["отчет", "отчёты", "ВСТРЕЧА", "клиент", "клиентов", "новый", "Москва"]),
        ("ar.md", ["ميزانية", "الميزانيه", "اجتماع", "احمد", "مدرسة", "للمدرسة", "2026"]),
        ("eu.md", ["creme", "BRULEE", "lodz", "strasse", "istanbul", "tromso"]),
    ],
)
def test_word_forms_in_other_languages(index, root, path, queries):
    put(root, LANGUAGES)
    assert {query: paths(index.search(query)) for query in queries} == {query: [path] for query in queries}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"red door"', ["A.md"]),
        ("“door is red” paint", ["My notes/B.md"]),
        ('"blue door"', []),
        ('"What is the" door', ["Work/Acme.md"]),
        ("door tag:house", ["A.md", "My notes/B.md"]),
        ("door tag:#House/front", ["A.md"]),
        ("door tag:hou", []),
        ("door -tag:house", ["C.md"]),
        ('door path:"my notes"', ["My notes/B.md"]),
        ("door path:%", []),
        ("tag:house -path:notes/", ["A.md"]),
    ],
)
def test_phrases_and_filters(index, root, query, expected):
    notes = {"A.md": "A red door #house/front", "My notes/B.md": "---\ntags: house\n---\nThe door is red."}
    put(root, notes | {"C.md": "door"})
    assert sorted(paths(index.search(query))) == expected


def test_a_hit_takes_in_short_neighbours_but_no_reply(index, root):
    put(
        root, {"A.md": "# A\n\nMet Tom.\n\nHe has a canoe.\n\nIt leaks.\n\n" + NOTES["Asked.md"] + "\nEnd.\n"}
    )
    [hit] = index.search("canoe leaks")
    assert (hit["line"], hit["text"]) == (1, "# A\n\nMet Tom.\n\nHe has a canoe.\n\nIt leaks.")


def test_a_hit_names_its_nearest_heading(index):
    assert [hit["heading"] for hit in index.search("sam")] == ["Plumber"]
    assert [hit["heading"] for hit in index.search("path:acme")] == [""]


def test_signs_tell_programming_languages_from_a_letter(index, root):
    put(root, {"A.md": "Vitamin C, see [[Plan C#Costs]].", "B.md": "In C#.", "D.md": "用C++17写的"})
    found = {query: sorted(paths(index.search(query))) for query in ("c", "C#", "C++", '"use c++"')}
    assert found == {
        "c": ["A.md"],
        "C#": ["B.md"],
        "C++": ["D.md", "Work/Acme.md"],
        '"use c++"': ["Work/Acme.md"],
    }


def test_scope_comes_before_the_cut(both, root):
    (root / "Work/Link.md").symlink_to(root / "Home/Contacts.md")
    (root / "Other").mkdir()
    [search] = capabilities(*both)

    def titles(grant, **more):
        args = search.args(query="plumber Sam trades budget", k=1, **more)
        return [hit["title"] for hit in search.function(Caller(grant, NOW), args)]

    assert (
        titles(Grant()) == titles(Grant(folder="Wo", notes=frozenset(["Home/Contacts.md"]))) == ["Contacts"]
    )
    assert titles(Grant(folder="Work")) == titles(Grant(), folders=["Other", "Work/"]) == ["Acme"]
    assert titles(Grant(folder="Work"), folders=["Home"]) == []


def test_the_library_is_searched_and_a_misspelt_one_is_named(both):
    [search] = capabilities(*both)

    def found(*library, folder=""):
        caller = Caller(Grant(folder=folder), NOW, library=library)
        return sorted(paths(search.function(caller, search.args(query="plumber budget"))))

    assert found("work") == found("./Work/") == found("\\Work") == ["Work/Acme.md"]
    assert found() == found("/") == found("Home", "Work") == ["Home/Contacts.md", "Work/Acme.md"]
    with pytest.raises(BadInput, match="no folder “Wrok”"):
        found("Wrok")
    # Whether a folder exists outside the run's scope is not given away.
    assert found("Wrok", folder="Home") == found("Work", folder="Home") == []


def test_only_a_word_that_no_note_holds_is_corrected(index, root):
    (root / "Birds.md").write_text("A plumer dresses feathers.\n")
    assert paths(index.search("plumer")) == ["Birds.md"]
    (root / "Birds.md").unlink()
    assert paths(index.search("plumer")) == ["Home/Contacts.md"]
    assert index.search("plumer", grant=Grant(folder="Work")) == []


def test_meaning_finds_what_keywords_miss_once_there_is_an_embedder(index, root):
    put(root, {"Home/Kitchen.md": "The tap is dripping again."})
    assert index.search("leaking faucet") == []
    assert "models pull embedder" in index.status().keywords_only
    install_embedder()
    assert paths(index.search("leaking faucet"))[0] == "Home/Kitchen.md"
    assert paths(index.search("plan to mend a leaking faucet", 1)) == ["Home/Kitchen.md"]
    assert index.search("quantum chromodynamics") == []
    assert index.status().keywords_only == ""


def test_scope_comes_before_the_cut_by_meaning(index, root, monkeypatch):
    monkeypatch.setattr("notewright.knowledge.ranking.POOL", 1)
    put(root, {f"Home/{n}.md": f"A faucet is leaking in room {n}." for n in range(15)})
    put(root, {"Work/Office.md": "Water drips from the tap."})
    install_embedder()
    assert paths(index.search("leaking faucet", 1, Grant(folder="Work"))) == ["Work/Office.md"]


def test_a_search_leaves_a_big_backlog_and_ranks_what_is_not_embedded(index, root, monkeypatch):
    install_embedder()
    embedded = index.refresh()["embedded"]
    monkeypatch.setattr(index_module, "SMALL_BACKLOG", 1)
    put(root, {"New.md": "The plumber's invoice is overdue.", "Other.md": "Nothing much."})
    assert paths(index.search("plumber invoice", 2)) == ["New.md", "Home/Contacts.md"]
    assert index.refresh()["embedded"] == 2 < embedded


@pytest.mark.parametrize("by_meaning", [False, True])
def test_related_notes(index, root, by_meaning):
    put(
        root,
        {"Bread.md": "Knead the dough with yeast.\n\nBake it in the oven.", "Car.md": "Change the tyres."},
    )
    put(
        root,
        {"Pizza.md": "# Base\nThin dough, little yeast.\n# Heat\nA hot oven.", "Bun.md": "Sourdough loaf"},
    )
    if by_meaning:
        install_embedder()
        index.refresh()
    found = index.related("Bread.md")
    assert paths(found) == (["Pizza.md", "Bun.md"] if by_meaning else ["Pizza.md"])
    assert found[0]["line"] == 1
    assert index.related("Missing.md") == []


def test_a_scope_that_includes_the_whole_vault_is_the_whole_vault(index, root):
    put(root, {"Work/Plan.md": "Otters at work.", "Home/Pets.md": "Otters at home."})
    assert len(index.search("otters", grant=Grant(folders=("Work", "")))) == 2
