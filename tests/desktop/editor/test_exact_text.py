import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from notewright.desktop.editor.offsets import from_qt, to_qt
from notewright.desktop.editor.view import NoteView

Key = Qt.Key
PIECES = [
    *["\n", "\r\n", "\r"] * 3,
    *"\u00a0\u2028\u2029\ufdd0\ufdd1\x00\ufeff\ufffe\uffff\ufffd\ufffc\x0b\x0c\x85\t😀",
    *["word ", "e\u0301", "שלום", "# ", "```", "- [ ] ", "**"],
]


def awkward(chance, most=30):
    return "".join(chance.choices(PIECES, k=chance.randrange(most)))


@pytest.fixture
def view(qtbot):
    view = NoteView()
    qtbot.addWidget(view)
    return view


def select(view, start, end):
    cursor = view.textCursor()
    cursor.setPosition(start)
    cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
    view.setTextCursor(cursor)


def boundaries(view):
    raw = view.note.toRawText()
    return [to_qt(raw, index) for index in range(len(raw) + 1)]


def test_offsets_convert_both_ways():
    assert [to_qt("a😀b", index) for index in range(4)] == [0, 1, 3, 4]
    assert [from_qt("a😀b", position) for position in (0, 1, 3, 4)] == [0, 1, 2, 3]


def test_any_edits_undo_to_the_original_and_redo_to_the_edited(view, qtbot):
    for seed in range(150):
        chance = random.Random(seed)
        original = awkward(chance)
        view.note.load(original)
        assert view.note.text() == original, seed
        for _ in range(chance.randrange(1, 8)):
            start = chance.choice(boundaries(view))
            select(view, start, chance.choice([start, start, chance.choice(boundaries(view))]))
            match chance.randrange(4):
                case 0:
                    QApplication.clipboard().setText(awkward(chance, 5).replace("\ufffe", ""))
                    view.paste()
                case 1:
                    # Undo does not cover the BOM, which no key or agent changes.
                    target = "\ufeff" * original.startswith("\ufeff") + "x" + awkward(chance)
                    view.splice(target)
                    assert view.note.text() == target, seed
                case _:
                    qtbot.keyClick(
                        view, chance.choice([Key.Key_Backspace, Key.Key_Delete, Key.Key_Return, Key.Key_A])
                    )
        edited = view.note.text()
        while view.note.isUndoAvailable():
            view.undo()
        assert view.note.text() == original, seed
        while view.note.isRedoAvailable():
            view.redo()
        assert view.note.text() == edited, seed


def test_typing_changes_nothing_but_what_was_typed(view, qtbot):
    for seed in range(150):
        chance = random.Random(seed)
        original = "start" + awkward(chance)
        view.note.load(original)
        position = chance.choice(boundaries(view))
        select(view, position, position)
        qtbot.keyClick(view, "Z")
        assert view.note.text().count("Z") == 1
        assert view.note.text().replace("Z", "") == original, seed


@pytest.mark.parametrize(
    ("before", "line", "key", "after"),
    [
        ("a\r\nb\nc\r\nd", 2, Key.Key_Backspace, "ab\nc\r\nd"),
        ("a\r\nb\nc\r\nd", 3, Key.Key_Backspace, "a\r\nbc\r\nd"),
        ("a\n\r\nb\nc\n", 2, Key.Key_Delete, "a\nb\nc\n"),
        ("a\r\n\nb\nc\n", 2, Key.Key_Return, "a\r\n\n\nb\nc\n"),
        ("\ufeffa\r\nb", 1, Key.Key_Return, "\ufeff\r\na\r\nb"),
        ("a\rb\nc\nd\n", 2, Key.Key_Delete, "a\r\rc\nd\n"),
    ],
)
def test_line_ends_survive_an_edit_a_save_and_an_undo(editor, qtbot, before, line, key, after):
    page = editor.open(before)
    page.view.go_to(line)
    qtbot.keyClick(page.view, key)
    editor.save()
    assert editor.disk() == after
    qtbot.keyClick(page.view, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    editor.save()
    assert editor.disk() == before


def test_shift_enter_starts_an_ordinary_line(view, qtbot):
    view.note.load("a\r\n")
    qtbot.keyClick(view, Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert view.note.text() == "a\r\n\r\n"


def test_cut_and_paste_keeps_odd_characters(view):
    view.note.load("😀 a\u00a0b\u2029c\r\nd\u2028\r\n")
    select(view, 3, 11)
    view.cut()
    assert view.note.text() == "😀 \r\n"
    view.paste()
    assert view.note.text() == "😀 a\u00a0b\u2029c\r\nd\u2028\r\n"
