import sys

import pytest

from notewright.errors import BadInput
from notewright.vault import files, history
from notewright.vault.reverting import places_of, revert, revert_places
from notewright.vault.versions import Versions
from tests.conftest import NOW
from tests.vault.test_vault import Open


@pytest.fixture
def versions(vault, state):
    return Versions(vault, state)


def test_versions_hold_every_text_that_was_displaced(vault, versions, put, get):
    put("a.md", "one\r\n")
    vault.write("a.md", "one\r\n", "two\r\n", "agent", "run1")
    put("a.md", "outside\r\n")
    vault.save("a.md", "outside\r\n", "typed\r\n")
    listed = versions.of("a.md")
    assert [(versions.text("a.md", each.id), each.who) for each in listed] == [
        *(("outside\r\n", ""), ("two\r\n", "agent"), ("one\r\n", ""))
    ]
    assert versions.diff("a.md", listed[2].id).endswith("-typed\n+one")
    versions.restore("a.md", listed[2].id)
    assert (get("a.md"), versions.of("a.md")[0].author) == ("one\r\n", "By you")
    with pytest.raises(BadInput, match="no version"):
        versions.restore("a.md", "nonsense")


def test_the_trash_restores_to_the_old_place_and_never_over_a_note(vault, versions, put, get, root):
    for text in ("one", "two"):
        put("A/a.md", text).chmod(0o640)
        vault.write("A/a.md", text, None, "agent")
    put(".trash/Theirs.md", "theirs")
    (root / "A").rmdir()
    assert {(each.name, each.path) for each in versions.trash()} == {
        *(("a.md", "A/a.md"), ("a 2.md", "A/a.md"), ("Theirs.md", "Theirs.md"))
    }
    restored = [versions.untrash(name) for name in ("a.md", "a 2.md", "Theirs")]
    assert {path: get(path) for path in restored} == {
        "A/a.md": "one",
        "A/a (restored).md": "two",
        "Theirs.md": "theirs",
    }
    assert versions.trash() == [] and (root / "A/a.md").stat().st_mode & 0o777 == 0o640
    with pytest.raises(BadInput, match="holds no"):
        versions.untrash("../Theirs.md")


def test_old_versions_go_but_for_the_newest(vault, versions, put, monkeypatch):
    monkeypatch.setattr(history, "ALWAYS_KEPT", 2)
    put("a.md", "0")
    for n in range(5):
        vault.write("a.md", str(n), str(n + 1), history.PERSON)
    vault.history.thin(NOW.timestamp() - 1)
    assert len(versions.of("a.md")) == 5
    vault.history.thin(NOW.timestamp() + 1)
    assert [versions.text("a.md", each.id) for each in versions.of("a.md")] == ["4", "3"]


@pytest.mark.parametrize(("on_disk", "landed"), [("a\n", 0), ("top\na\n", 0), ("top\na\nb\n", 1)])
def test_a_write_to_an_open_note_counts_only_if_it_was_saved(vault, state, put, on_disk, landed):
    put("a.md", "a\n")
    vault.attach("a.md", Open("a\n"))
    vault.write("a.md", "a\n", "a\nb\n", "agent", "run1")
    state.query("INSERT INTO writing SELECT id, '0 0', NULL FROM history")
    put("a.md", on_disk)
    assert vault.history.writes("run1") == landed


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot exchange files")
def test_a_save_in_the_instant_before_the_rename_is_kept(vault, put, get, monkeypatch):
    put("a.md", "a\nb\n")
    edits, swap = ["a\nB\n"], files.swap
    monkeypatch.setattr(files, "swap", lambda *both: (edits and put("a.md", edits.pop()), swap(*both))[1])
    vault.write("a.md", "a\nb\n", "A\nb\n", "agent")
    assert get("a.md") == "A\nB\n"


def test_sweeping_removes_drafts_alone(vault, put):
    made = [put(path) for path in ("A/.notewright-0a1b2c3d4e5f.tmp", "A/.other.tmp", "A/a.md")]
    vault.sweep()
    assert [file.exists() for file in made] == [False, True, True]


@pytest.mark.parametrize(
    ("on_disk", "notes"),
    [
        ("a\nb\nc\n", {"a.md": "typed\nb\nc\n"}),
        ("a\nb\nnewer\n", {"a.md": "typed\nb\nnewer\n"}),
        ("newer\nb\nc\n", {"a.md": "newer\nb\nc\n", "a (recovered).md": "typed\nb\nc\n"}),
        (None, {"a (recovered).md": "typed\nb\nc\n"}),
    ],
)
def test_unsaved_typing_comes_back_once_and_never_over_newer_text(vault, state, put, get, on_disk, notes):
    if on_disk:
        put("a.md", on_disk)
    vault.unsaved.hold("a.md", "a\nb\nc\n", "typed\nb\nc\n")
    vault.unsaved.store()
    assert vault.unsaved.recover() == []
    state.query("UPDATE unsaved SET owner = '0 0'")
    assert len(vault.unsaved.recover()) == 1 and vault.unsaved.recover() == []
    assert {path: get(path) for path in vault.notes()} == notes


@pytest.mark.parametrize(
    ("before", "after", "now", "wanted"),
    [
        ("a", "a\nb", "a\nb\nc", "a\nc"),
        ("a\nb\nc\n", "a\nc\n", "top\na\nc\n", "top\na\nb\nc\n"),
        ("a\nb\n", "a\nB\n", "a\nB!\n", None),
        ("a\n", "a\nx\n", "x\nq\na\nx\n", "x\nq\na\n"),
    ],
)
def test_reverting_from_whole_texts_or_from_places(before, after, now, wanted):
    assert revert(before, after, now) == revert_places(places_of(before, after), now) == wanted
