import errno
import os
import queue
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from notewright.errors import BadInput, Conflict, NotewrightError
from notewright.store.state import open_state
from notewright.vault.vault import Vault
from tests.conftest import NOW


class Open:
    def __init__(self, text, typing=""):
        self.now = text
        # Typed between the vault's read and its replace.
        self.typing = typing

    def text(self):
        return self.now

    def replace(self, before, after):
        self.now, self.typing = self.typing + self.now, ""
        if self.now != before:
            return False
        self.now = after
        return True


def history(state):
    return state.query("SELECT who, before, after FROM history ORDER BY id")


def test_a_write_keeps_bytes_mode_and_symlink_and_is_recorded_and_announced(vault, state, put, get, root):
    text = "\ufeffa\u00a0\r\nb\rc\nd"
    put("a.md", text).chmod(0o640)
    (root / "link.md").symlink_to("a.md")
    heard = []
    vault.subscribe(heard.append)
    vault.update("link.md", lambda now: now.replace("b", "B"), "agent", "run1")
    assert get("a.md") == text.replace("b", "B")
    assert (root / "link.md").is_symlink()
    assert (root / "a.md").stat().st_mode & 0o777 == 0o640
    assert history(state) == [("agent", text.encode(), get("a.md").encode())]
    assert heard == [{"a.md", "link.md"}]


def test_unchanged_text_is_never_written(vault, state, put):
    file = put("a.md", "a")
    before = file.stat()
    vault.write("a.md", "a", "a", "agent")
    assert vault.save("a.md", "a", "a") == "a"
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert history(state) == []


def test_an_outside_edit_is_merged_or_wins(vault, put, get):
    put("a.md", "a\nb\nC\n")
    assert vault.save("a.md", "a\nb\nc\n", "A\nb\nc\n") == get("a.md") == "A\nb\nC\n"
    for before, after in [("a\nb\nc\n", "a\nb\nX\n"), (None, "new"), ("a\nb\nc\n", None)]:
        with pytest.raises(Conflict):
            vault.write("a.md", before, after, "agent")
    assert get("a.md") == "A\nb\nC\n"
    with pytest.raises(Conflict, match="deleted"):
        vault.save("gone.md", "a", "b")


def test_an_edit_made_while_the_draft_syncs_is_kept(vault, put, get, monkeypatch):
    put("a.md", "a\nb\n")
    edits = ["a\nB\n"]
    monkeypatch.setattr(os, "fsync", lambda _: edits and put("a.md", edits.pop()))
    vault.write("a.md", "a\nb\n", "A\nb\n", "agent")
    assert get("a.md") == "A\nB\n"


def test_a_full_disk_leaves_the_note_and_nothing_else(vault, state, put, get, root, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    put("a.md", "a")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(NotewrightError, match="disk is full"):
        vault.write("a.md", "a", "b", "agent")
    assert (get("a.md"), [file.name for file in root.iterdir()], history(state)) == ("a", ["a.md"], [])


@pytest.mark.parametrize(
    ("data", "mode", "reason"),
    [(b"caf\xe9", 0o644, "UTF-8"), ("a".encode("utf-16"), 0o644, "UTF-8"), (b"a", 0o444, "permission")],
)
def test_read_only_notes(vault, put, data, mode, reason):
    file = put("a.md", data)
    file.chmod(mode)
    note = vault.read("a.md")
    assert reason in note.read_only
    with pytest.raises(BadInput, match=reason):
        vault.save("a.md", note.text, "new")
    assert file.read_bytes() == data


@pytest.mark.parametrize("path", ["../x.md", ".obsidian/x.md", "x.txt", "out/x.md", "hid.md", "a\0.md", ""])
def test_paths_that_are_not_notes(vault, root, put, tmp_path, path):
    (root / "out").symlink_to(tmp_path)
    (root / "hid.md").symlink_to(put(".obsidian/x.md"))
    with pytest.raises(BadInput):
        vault.read(path)
    with pytest.raises(BadInput):
        vault.write(path, None, "x", "agent")
    assert not (tmp_path / "x.md").exists()


def test_listing_survives_odd_files(vault, root, put, tmp_path):
    for path in ("A/Cafe\u0301.md", "b.MD", ".trash/c.md", "d.txt", "../outside.md"):
        put(path)
    (root / "A/loop").symlink_to(root)
    (root / "self.md").symlink_to("self.md")
    (root / "out.md").symlink_to(tmp_path / "outside.md")
    if sys.platform == "linux":
        put(os.fsdecode(b"caf\xe9.md"))
    assert vault.notes() == ["A/Cafe\u0301.md", "b.MD"]
    assert vault.notes("A") == ["A/Cafe\u0301.md"]
    assert vault.folders() == ["A"]


def test_trash_keeps_every_version(vault, put, get):
    for text in ("one", "two"):
        put("A/a.md", text)
        vault.write("A/a.md", text, None, "agent")
    assert (get(".trash/a.md"), get(".trash/a 2.md"), vault.notes()) == ("one", "two", [])


def test_a_write_lands_in_the_open_buffer_among_typing(vault, state, put, get):
    put("a.md", "a\nb\n")
    buffer = Open("a\nb\n", typing="typed\n")
    vault.attach("a.md", buffer)
    vault.write("a.md", "a\nb\n", "a\nB\n", "agent")
    assert vault.read("a.md").text == buffer.now == "typed\na\nB\n"
    assert vault.read_disk("a.md").text == "a\nb\n"
    assert history(state) == [("agent", b"typed\na\nb\n", b"typed\na\nB\n")]


def test_trashing_an_open_note_keeps_unsaved_typing_in_history(vault, state, put):
    put("a.md", "a")
    vault.attach("a.md", Open("a typed"))
    vault.write("a.md", "a typed", None, "agent")
    assert history(state) == [("agent", b"a", None), ("agent", b"a typed", None)]


def test_autosaves_share_a_row_until_text_is_wiped(vault, state, put):
    put("a.md", "a")
    for before, after in [("a", "ab"), ("ab", "abc"), ("abc", "abcd"), ("abcd", "")]:
        vault.save("a.md", before, after)
    assert history(state) == [("person", b"a", b"abcd"), ("person", b"abcd", b"")]


def test_two_vaults_on_one_folder_lose_no_update(vault, root, home, put, get):
    put("a.md")
    other_state = open_state(home)
    vaults = [vault, Vault(root, other_state, lambda: NOW)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: vaults[n % 2].update("a.md", lambda now: f"{now}{n}\n", "agent"), range(12)))
    other_state.close()
    assert sorted(map(int, get("a.md").split())) == list(range(12))


def test_watching_reports_only_the_kinds_that_are_listed(vault, put):
    heard = queue.Queue()
    vault.subscribe(heard.put)
    vault.watch()
    put("a.md.swp")
    put(".hidden.md").rename(vault.root / "a.md")
    assert heard.get(timeout=60) == {"a.md"}
