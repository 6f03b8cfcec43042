"""Typing, ticks, agents' writes and undos, against a model that is only a string."""

import random
import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor

from notewright.desktop.editor.offsets import to_qt
from notewright.vault.formatting import toggle_lead, toggle_link, toggle_mark
from notewright.vault.revisions import Place, Revision
from notewright.vault.tasks import parse_tasks
from notewright.vault.text import BOM, newline_of, split_lines

LINES = [
    *["", "", "# Head 😀", "**bold**\u00a0and `code`  ", "שלום [[עולם|x]]", "漢字 #タグ", "\ttabbed\u2028on"],
    *["- [ ] task", "- [ ] task", "> [!note]", "```py", "```", "![[a.png]]", "e\u0301\x00\ufeff", "---"],
]


def place(view, text, index):
    """Put the cursor at `text[index]`."""
    cursor = QTextCursor(view.note)
    cursor.setPosition(to_qt(text[:index].removeprefix(BOM).replace("\r\n", "\n")))
    view.setTextCursor(cursor)


@pytest.mark.parametrize("seed", range(12))
def test_no_untouched_byte_changes(editor, qtbot, seed):
    chance = random.Random(seed)
    ends = chance.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    text = original = (
        chance.choice(["", BOM])
        + "".join(line + chance.choice(ends) for line in ["first", *chance.choices(LINES, k=14)])
        + chance.choice(["", "unended"])
    )
    page = editor.open(text)
    view, newline, earlier = page.view, newline_of(text), [text]
    for step in range(30):
        gaps = [n for n in range(1, len(text) + 1) if text[n - 1 : n + 1] != "\r\n"]
        at, move = (
            chance.choice(gaps),
            chance.choice(["type", "type", "delete", "agent", "tick", "undo", "save"]),
        )
        if move == "type":
            letter = chance.choice("a`*>#- \n")
            place(view, text, at)
            # Enter is typed as a paste is, since after a list item the key adds a marker.
            view.note.insert(view.textCursor(), "\n") if letter == "\n" else qtbot.keyClick(view, letter)
            text = text[:at] + letter.replace("\n", newline) + text[at:]
        elif move == "delete" and text[at : at + 1].isascii() and text[at + 1 : at + 2] != "\u0301":
            place(view, text, at)
            qtbot.keyClick(view, Qt.Key.Key_Delete)
            text = text[:at] + text[at + 1 + text.startswith("\r\n", at) :]
        elif move == "agent":
            before, text = text, f"{text[:at]}agent 🤖 {step}{chance.choice(['', *ends])}{text[at:]}"
            editor.workspace.vault.write("Note.md", before, text, "assistant")
        elif move == "tick" and (tasks := [t for t in parse_tasks(text) if t.raw == "- [ ] task"]):
            lines, number = split_lines(text), chance.choice(tasks).line - 1
            page.blocks.ticking.toggle(view.note.findBlockByNumber(number))
            lines[number] = lines[number].replace("[ ] task", "[x] task ✅ 2026-03-02")
            text = "".join(lines)
        elif move == "undo":
            # One undo may take back several keys, but only ever to a text that the note has had.
            view.undo()
            text = view.note.text()
            assert text in earlier, step
        elif move == "save":
            editor.save()
            assert editor.disk() == text, step
        earlier.append(text)
        view.viewport().repaint()
        assert page.buffer.text() == text, (step, move)
    editor.save()
    assert editor.disk() == text
    while view.note.isUndoAvailable():
        view.undo()
    editor.save()
    assert editor.disk() == original


ITEMS = ["1. one\u00a0😀", "2. two", "\t- deep\u2028er", "  more", "> - quoted", "> 1) *a* ==b==", "- "]
MARKS = ["**", "*", "~~", "==", "`", "%%", "[["]
LEADS = ["-", "1.", "- [ ]", ">", "##"]


def words(text):
    """What is left without the characters that the writing keys may add or take away."""
    return re.sub(r"[-*~=`%#>\[\]().0-9 \t\r\n]", "", text)


@pytest.mark.parametrize("seed", range(12))
def test_the_writing_keys_change_only_marks_and_undo_exactly(editor, qtbot, seed):
    chance = random.Random(seed)
    ends = chance.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    foot = "\nThe end.  \r\n\n7. far\n\t9. away"
    lines = ["first", *chance.choices(LINES + ITEMS * 3, k=14)]
    original = chance.choice(["", BOM]) + "".join(line + chance.choice(ends) for line in lines) + foot
    view = editor.open(original).view
    for step in range(40):
        before, texts = view.note.text(), view.structure.texts
        numbers = chance.choices(range(1, len(texts) - 5), k=2)
        start, end = sorted(Place(n, chance.randint(0, len(texts[n]))) for n in numbers)
        move = chance.choice(["enter", "enter", "tab", "tab", "mark", "lead", "link"])
        # Enter and Tab type over a selection within a line.
        if move == "enter" or start.line == end.line or chance.random() < 0.5:
            start = end = chance.choice([start, Place(end.line, len(texts[end.line]))])
        view.setTextCursor(view.cursor_for(start, end))
        if move in ("enter", "tab"):
            shift = chance.choice([Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier])
            qtbot.keyClick(view, Qt.Key.Key_Return if move == "enter" else Qt.Key.Key_Tab, shift)
        elif move == "link":
            view.revise(toggle_link(texts, start, end) if "](" not in texts[start.line] else Revision([]))
        else:
            toggle, marks = (toggle_mark, MARKS) if move == "mark" else (toggle_lead, LEADS)
            view.revise(toggle(texts, start, end, chance.choice(marks), view.is_prose))
        after, where = view.note.text(), (step, move)
        assert words(after) == words(before), where
        assert after.startswith("".join(split_lines(before)[: start.line])) and after.endswith(foot), where
        old, new = (re.findall(r"\r?\n", each) for each in (before, after))
        if len(new) > len(old):
            assert new.pop(start.line) == newline_of(original), where
        assert new == old, where
        if after != before:
            view.undo()
            assert view.note.text() == before, where
            view.redo()
            assert view.note.text() == after, where
    while view.note.isUndoAvailable():
        view.undo()
    editor.save()
    assert editor.disk() == original
