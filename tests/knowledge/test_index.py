import os

import pytest

from notewright.gate.capability import Caller
from notewright.gate.grant import Grant
from notewright.knowledge.capabilities import capabilities
from notewright.knowledge.chunks import WORDS, chunks
from notewright.knowledge.index import Index
from notewright.store.state import open_state
from notewright.vault.vault import Vault
from tests.conftest import NOW

NOTES = {
    "Home/Contacts.md": "# Trades\n\n## Dentist\nDr Lee\n\n## Plumber\nSam: 555-0134, sam.ray@example.com\n",
    "Work/Acme.md": "What is the plan? The budget is agreed. We don't use C++ at the café.\n会议记录\n",
    "Work/Empty title.md": "",
    "Asked.md": "```ask\nzebra\n```\n> 🤖 **a** · 2026-03-02 09:14 <!--3f9a1c-->\n>\n> zebra\n",
}


@pytest.fixture
def vault(root, home):
    for path, text in NOTES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
        os.utime(root / path, (0, 0))
    state = open_state(home)
    yield Vault(root, state, lambda: NOW)
    state.close()


@pytest.fixture
def index(vault, home):
    index = Index(vault, home, None, None)
    yield index
    index.close()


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
        ('budget" AND (NEAR* -x:\0 \ud800', "Work/Acme.md", 1),
        ("empty budget", "Work/Acme.md", 1),
        ("empty", "Work/Empty title.md", 1),
    ],
)
def test_the_best_passage(index, query, path, line):
    best = index.search(query)[0]
    assert (best["path"], best["line"]) == (path, line)


@pytest.mark.parametrize("query", ["", '"', "?!", "zebra"])
def test_nothing_is_found_for_no_words_or_in_asks_and_replies(index, query):
    assert index.search(query) == []


def test_only_changed_notes_are_read_again(index, vault, root, monkeypatch):
    assert index.refresh() == {"notes": 4, "chunks": 5}
    read, read_disk = [], vault.read_disk
    monkeypatch.setattr(vault, "read_disk", lambda path: read.append(path) or read_disk(path))
    (root / "Work/Acme.md").write_text("The plumber left.")
    (root / "Home/Contacts.md").unlink()
    assert [hit["text"] for hit in index.search("plumber budget")] == ["The plumber left."]
    assert read == ["Work/Acme.md"]


def test_scope_comes_before_the_cut(index, root):
    (root / "Work/Link.md").symlink_to(root / "Home/Contacts.md")
    [search] = capabilities(index)
    args = search.args(query="plumber Sam trades budget", k=1)
    assert [hit["title"] for hit in search.function(Caller(Grant(), NOW), args)] == ["Contacts"]
    assert [hit["title"] for hit in search.function(Caller(Grant(folder="Work"), NOW), args)] == ["Acme"]


@pytest.mark.parametrize("kept", [0, 4096, 20000])
def test_a_damaged_index_rebuilds_itself(index, vault, home, kept):
    index.refresh()
    index.close()
    file = home / "index.sqlite"
    data = file.read_bytes()
    file.write_bytes(data[:kept] + b"\xab" * (len(data) - kept))
    again = Index(vault, home, None, None)
    assert again.search("budget")[0]["title"] == "Acme"
    again.close()


def test_chunks_are_short_and_lose_no_word():
    text = "# A\n## B\n" + "One two three. " * 70 + "\n\n" + "- an item\n" * 60 + "## C\n" + "word " * 200
    found = chunks(text)
    assert " ".join(chunk.text for chunk in found).split() == text.split()
    assert max(len(chunk.text.split()) for chunk in found) <= WORDS
    assert (found[0].headings, found[-1].headings, found[-1].line) == (("A", "B"), ("A", "C"), 66)


def test_only_a_word_that_no_note_holds_is_corrected(index, root):
    (root / "Birds.md").write_text("A plumer dresses feathers.\n")
    assert [hit["path"] for hit in index.search("plumer")] == ["Birds.md"]
    (root / "Birds.md").unlink()
    assert [hit["path"] for hit in index.search("plumer")] == ["Home/Contacts.md"]
    assert index.search("plumer", grant=Grant(folder="Work")) == []
