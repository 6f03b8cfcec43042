"""`index`, `search`, `ask --note` and the embedders."""

import pytest
from openpyxl import Workbook

from notewright.knowledge.index import Index
from notewright.models.registry import Models
from notewright.settings import Settings
from tests import runtimes
from tests.knowledge.indexes import put


@pytest.fixture
def library(root):
    put(
        root,
        {"Home/Boiler.md": "# Boiler\n\nIt is old.\n\nThe pressure is 1.5 bar.\n", "Bad.pdf": b"%PDF-1.4 x"},
    )
    book = Workbook()
    book.active.title = "Budget"
    for row in (("Item", "Cost"), ("Gutters", 420)):
        book.active.append(row)
    book.save(root / "Costs.xlsx")


@pytest.fixture
def embedder(monkeypatch):
    real = runtimes.embedder()
    monkeypatch.setattr(Models, "search_embedder", lambda self: real)


def test_index_shows_progress_and_names_what_it_skipped(cli, library):
    result = cli("index", "--json")
    assert (result.status, result.json["notes"], result.json["embedded"]) == (0, 3, 0)
    for words in ("Reading files", "Skipped Bad.pdf", "models pull embedder"):
        assert words in result.err
    assert "Bad.pdf" in cli("doctor").out


def test_keywords_only_embeds_nothing_and_index_then_embeds_once(cli, embedder):
    assert [cli("index", *flag, "--json").json["embedded"] for flag in (["--keywords-only"], [], [])] == [
        0,
        1,
        0,
    ]
    assert cli("search", "landlord").err == ""


def test_search_shows_places_and_says_that_it_goes_by_keyword(cli, library):
    result = cli("search", "gutters")
    assert result.out.startswith("Costs.xlsx, sheet Budget\n") and "Keywords only" in result.err
    assert {"path", "line", "text", "score"} <= set(cli("search", "gutters", "--json").json[0])


@pytest.mark.parametrize("args", [("rent", "-k", "0"), ("rent", "-k", "x"), ("-tag:old",), ()])
def test_bad_usage_of_search_is_explained(cli, args):
    result = cli("search", *args, "--json")
    assert result.status == 2 and result.json["error"].endswith(". See `notewright search --help`.")


def test_a_query_may_begin_with_a_minus_after_two(command, root, library):
    result = command("search", "--vault", root, "--json", "--", "-path:Home gutters pressure")
    assert [hit["path"] for hit in result.json] == ["Costs.xlsx"]


def test_search_says_when_only_some_passages_are_embedded(cli, root, embedder, monkeypatch):
    cli("index")
    put(root, {"New.md": "A plumber is coming."})
    monkeypatch.setattr("notewright.knowledge.index.SMALL_BACKLOG", 0)
    assert "Only 1 of 2 passages" in cli("search", "plumber").err


def test_ask_takes_notes_and_prints_sources_by_line(cli, library, model):
    notes = ["--note", "Boiler", "--note", "Costs.xlsx"]
    result = cli("ask", "What is the pressure?", *notes, replies=["It is 1.5 bar."])
    assert result.out == "It is 1.5 bar.\nSources:\n  Home/Boiler.md:5\n"
    assert "Gutters" in "".join(message.text for message in model.requests[-1].messages)


@pytest.mark.parametrize(("name", "words"), [("Inbx", "Did you mean 'Inbox'"), ("../Out.md", "")])
def test_a_note_that_is_not_there_is_bad_input(cli, model, name, words):
    result = cli("ask", "Hi", "--note", name)
    assert (result.status, model.requests) == (2, []) and words in result.err


def test_chat_indexes_in_the_background(cli, monkeypatch):
    started, start = [], Index.start
    monkeypatch.setattr(Index, "start", lambda self: started.append(start(self)))
    assert (cli("chat", typed="/quit\n").status, len(started)) == (0, 1)


def test_embedders_are_listed_and_chosen(command):
    listed = command("models", "list", "--json").json
    assert [each["name"] for each in listed if each["kind"] == "embedder"] == ["embedder", "multilingual"]
    assert "models pull multilingual" in command("models", "embedder", "multilingual").err
    assert command("models", "embedder", "nonsense").status == 2
    assert Settings.load().embedder == "multilingual"
    command("models", "embedder", "auto")
    assert Settings.load().embedder == ""
