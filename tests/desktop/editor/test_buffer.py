import errno
import os
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QTabBar

from notewright.desktop.worker import background
from notewright.errors import Conflict

LONG = "".join(f"line {number}\n" for number in range(1, 201))


@pytest.fixture
def full_disk(monkeypatch):
    """The disk is full for as long as the returned event is set."""
    full, sync = threading.Event(), os.fsync

    def fsync(descriptor):
        if full.is_set():
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    full.set()
    return full


def change_outside(editor, page, text):
    editor.write(page.path, text)
    page.buffer.check()
    editor.rest()


def agent_writes(editor, change):
    background(editor.tabs, lambda: editor.workspace.vault.update("Note.md", change, "assistant"))
    editor.rest()


def where(page):
    cursor = page.view.textCursor()
    return page.view.firstVisibleBlock().text(), cursor.block().text(), cursor.positionInBlock()


@pytest.fixture
def conflict(editor):
    page = editor.open("one\ntwo\n")
    editor.type(page, 1, "my ")
    editor.write("Note.md", "their one\ntwo\n")
    editor.save()
    assert page.buffer.trouble == "conflict"
    return page


def test_typing_is_marked_and_saves_itself(editor):
    page = editor.open("one\r\n")
    bar = editor.tabs.findChild(QTabBar)
    editor.type(page, 1, "x")
    assert bar.accessibleTabName(0) == "Note, not saved"
    editor.until(lambda: bar.accessibleTabName(0) == "Note")
    assert editor.disk() == "xone\r\n"


def test_a_note_only_viewed_is_never_written(editor):
    editor.open("\ufeffa\r\nb\n\u2029")
    before = (editor.root / "Note.md").stat()
    editor.save()
    editor.tabs.close_current()
    editor.rest()
    after = (editor.root / "Note.md").stat()
    assert editor.tabs.open_paths() == []
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_note_that_is_not_utf8_is_read_only(editor, qtbot):
    page = editor.open(b"caf\xe9\n")
    qtbot.keyClicks(page.view, "x")
    qtbot.keyClick(page.view, Qt.Key.Key_Return)
    editor.save()
    assert page.banner.isVisible() and "UTF-8" in page.banner.label.text()
    assert page.buffer.text() == "caf\ufffd\n"
    assert (editor.root / "Note.md").read_bytes() == b"caf\xe9\n"
    change_outside(editor, page, "café\n")
    assert not page.banner.isVisible() and not page.view.isReadOnly()
    assert not page.view.note.isUndoAvailable()


def test_an_unwritable_note_is_read_only(editor):
    editor.write("Locked.md", "text")
    (editor.root / "Locked.md").chmod(0o444)
    editor.tabs.open("Locked.md")
    editor.rest()
    page = editor.tabs.current_page()
    assert page.view.isReadOnly() and "permission" in page.banner.label.text()


def test_an_outside_edit_reloads_a_clean_note_in_place(editor):
    page = editor.open(LONG)
    page.view.go_to(100)
    before = where(page)
    editor.workspace.vault.watch()
    changed = "new\nlines\n" + LONG.replace("line 150", "other")
    editor.write("Note.md", changed)
    editor.until(lambda: page.buffer.text() == changed)
    editor.rest()
    assert where(page) == before
    assert not page.view.note.isModified()


@pytest.mark.parametrize("noticed", [True, False])
def test_an_outside_edit_merges_with_typing(editor, noticed):
    page = editor.open("one\ntwo\nthree\n")
    editor.type(page, 1, "my ")
    editor.write("Note.md", "one\ntwo\nthree!\n")
    if noticed:
        page.buffer.check()
    editor.save()
    assert page.buffer.text() == editor.disk() == "my one\ntwo\nthree!\n"


def test_typing_during_a_save_is_kept(editor):
    page = editor.open("one\ntwo\nthree\n")
    editor.type(page, 1, "a")
    editor.write("Note.md", "one\ntwo\nthree!\n")
    page.buffer.save()
    editor.type(page, 1, "b")
    editor.until(lambda: editor.disk() == "baone\ntwo\nthree!\n")
    assert page.buffer.text() == editor.disk()


def test_a_conflict_pauses_saving(editor, conflict):
    editor.type(conflict, 2, "more ")
    editor.save()
    assert editor.disk() == "their one\ntwo\n"
    assert conflict.buffer.text() == "my one\nmore two\n"


@pytest.mark.parametrize(
    ("choice", "chosen", "other"), [("Keep mine", "my", "their"), ("Take theirs", "their", "my")]
)
def test_the_version_not_chosen_is_one_undo_away(editor, conflict, choice, chosen, other):
    editor.press(conflict.banner, choice)
    assert conflict.buffer.text() == editor.disk() == f"{chosen} one\ntwo\n"
    assert not conflict.banner.isVisible()
    conflict.view.undo()
    assert conflict.buffer.text() == f"{other} one\ntwo\n"


def test_mine_is_saved_as_a_copy_from_the_keyboard(editor, conflict, qtbot):
    editor.write("Note (my copy).md", "taken")
    qtbot.keyClick(conflict.view, Qt.Key.Key_Escape)
    qtbot.keyClick(editor.tabs.focusWidget(), Qt.Key.Key_Return)
    editor.rest()
    assert editor.disk("Note (my copy 2).md") == "my one\ntwo\n"
    assert editor.disk("Note (my copy).md") == "taken"
    assert conflict.buffer.text() == editor.disk() == "their one\ntwo\n"
    assert conflict.buffer.trouble == ""


def test_a_deleted_note_keeps_its_text_and_stays_deleted_until_asked(editor):
    page = editor.open("one\n")
    (editor.root / "Note.md").unlink()
    editor.type(page, 1, "x")
    editor.save()
    assert not (editor.root / "Note.md").exists()
    editor.press(page.banner, "Save it again")
    assert editor.disk() == "xone\n"
    assert not page.banner.isVisible()


def test_a_failed_save_keeps_the_text(editor, full_disk):
    page = editor.open("one\n")
    editor.type(page, 1, "x")
    editor.save()
    assert "disk is full" in page.banner.label.text()
    assert (editor.disk(), page.buffer.text()) == ("one\n", "xone\n")
    full_disk.clear()
    editor.press(page.banner, "Try again")
    assert editor.disk() == "xone\n"
    assert not page.banner.isVisible()


def test_a_failed_save_behind_another_tab_is_told(editor, full_disk):
    editor.open("one\n")
    editor.open("other\n", "Other.md")
    agent_writes(editor, lambda text: text + "two\n")
    assert editor.messages == ["Note.md is not saved. Its tab says why."]


def test_an_agent_cannot_write_where_saving_is_paused(editor, conflict):
    with pytest.raises(Conflict, match="nothing was written"):
        editor.workspace.vault.update("Note.md", lambda text: text + "three\n", "assistant")
    assert conflict.buffer.text() == "my one\ntwo\n"


def test_an_agents_write_is_one_undo_step_that_moves_nothing(editor):
    page = editor.open(LONG)
    editor.type(page, 100, "typed ")
    before, typed = where(page), page.buffer.text()
    agent_writes(editor, lambda text: "top\n" + text.replace("line 100", "line 100!") + "bottom\n")
    assert editor.disk() == "top\n" + typed.replace("line 100", "line 100!") + "bottom\n"
    assert where(page) == (before[0], "typed line 100!", 6)
    page.view.undo()
    assert page.buffer.text() == typed


def test_the_view_holds_still_in_the_middle_of_a_wrapped_paragraph(editor):
    page = editor.open(LONG.replace("\n", " and so on" * 40 + "\n"))
    page.view.go_to(100)
    bar = page.view.verticalScrollBar()
    bar.setValue(page.view.firstVisibleBlock().firstLineNumber() + 2)
    before = page.view.cursorRect()
    agent_writes(editor, lambda text: "top\n" + text + "bottom\n")
    # With some fonts Qt rounds the top line's offset the other way. A line is some 24 pixels high.
    assert (page.view.cursorRect().topLeft() - before.topLeft()).manhattanLength() <= 1


def test_an_agents_write_stays_apart_from_adjacent_typing(editor, qtbot):
    page = editor.open("")
    editor.type(page, 1, "mine")
    assert page.buffer.replace("mine", "mine theirs")
    assert page.view.textCursor().position() == 4
    qtbot.keyClick(page.view, Qt.Key.Key_End)
    qtbot.keyClicks(page.view, "!")
    page.view.undo()
    assert page.buffer.text() == "mine theirs"
    page.view.undo()
    assert page.buffer.text() == "mine"


def test_a_stale_write_is_refused(editor):
    page = editor.open("one")
    editor.type(page, 1, "x")
    assert not page.buffer.replace("one", "two")
    assert page.buffer.text() == "xone"


def test_closing_saves_and_hands_the_note_back(editor):
    page = editor.open("one\n")
    editor.type(page, 1, "x")
    editor.tabs.close_current()
    editor.rest()
    agent_writes(editor, lambda text: text + "two\n")
    assert editor.tabs.current_path() is None
    assert editor.disk() == "xone\ntwo\n"


def test_shutdown_saves_every_note(editor):
    for path in ("A.md", "B.md"):
        editor.type(editor.open("text", path), 1, "x")
    answers = []
    editor.tabs.shutdown(answers.append)
    editor.rest()
    assert answers == [True]
    assert editor.disk("A.md") == editor.disk("B.md") == "xtext"


@pytest.mark.parametrize(
    ("choice", "leaves", "copied"),
    [
        ("Keep editing", False, False),
        ("Discard my changes", True, False),
        ("Save mine as a copy", True, True),
    ],
)
def test_shutdown_asks_about_a_note_that_cannot_be_saved(editor, conflict, choice, leaves, copied):
    answers = []
    editor.tabs.shutdown(answers.append)
    editor.rest()
    assert answers == []
    editor.press(editor.tabs.findChild(QMessageBox), choice)
    assert answers == [leaves]
    assert editor.disk() == "their one\ntwo\n"
    assert (editor.root / "Note (my copy).md").exists() == copied
