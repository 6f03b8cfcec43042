import random

import pytest
from PySide6.QtGui import QTextCursor

from notewright.desktop.editor import structure
from notewright.desktop.editor.lines import describe, front_lines
from notewright.desktop.editor.view import NoteView
from notewright.vault import markdown, pieces
from tests.benchmarks import agreement

EXAMPLES = [
    "````md\n```\n~~~~\n````\nafter\n",
    "words\n    go on\n\n    but this is code\n\n\tand this\n",
    "1.  a step\n\n    its second paragraph\n\n        its code\n    ```\n    fenced\nnot `this` line\n",
    "> ```\n> quoted\nthe quote's end closes its fence\n",
    "- ```\n  in an item\n- ```\n\n  still\n",
    "<div>\n```\nHTML, `not code`\n```\n\n``` a`b\n",
    "<!--\n\n    a comment\n-->\n    code\n",
    "[label]: /there\n    'a title'\n    code\n",
    "a `span over\ntwo lines`, \\`none`` and ``a ` tick``\n",
    ">\t\ttabs\n\n-\t\tagain\n",
]
LINES = [
    *[
        "",
        "",
        "",
        "word",
        "more words",
        "- item",
        "1. item",
        "2. item",
        "-",
        "  - inner",
        "  words",
        "    deep",
    ],
    *["```", "```ask", "  ```", "~~~", "> quote", "> ```", ">", "# Head", "===", "---", "a: b", "%%"],
    *["<div>", "<!--", "-->", "[a]:", "[a]: /b", "'title", "end'", "> [!tip]", "😀 `x`"],
]


@pytest.fixture
def view(qtbot):
    view = NoteView()
    qtbot.addWidget(view)
    return view


def some_lines(chance, most):
    return "\n".join(chance.choices(LINES, k=chance.randrange(1, most)))


@pytest.mark.parametrize("text", EXAMPLES)
def test_all_parts_agree_with_markdown_it_on_what_is_code(view, text):
    assert agreement.faults(view, text) == []


def test_a_note_read_in_pieces_has_the_outline_that_it_has_whole(monkeypatch):
    monkeypatch.setattr(pieces, "_ONE_IN", 1)
    for seed in range(300):
        text, outlines = some_lines(random.Random(seed), 30), []
        for short in (0, 1000):
            monkeypatch.setattr(markdown, "_SHORT", short)
            outlines.append(markdown.outline.__wrapped__(text))
        assert outlines[0] == outlines[1], seed


def test_after_any_edits_the_lines_are_what_a_fresh_parse_gives(view, qtbot, monkeypatch):
    # So small that the worker has its share.
    for name, value in (("_AT_ONCE", 10), ("_LONGEST_PIECE", 12), ("_PAUSE_MS", 0)):
        monkeypatch.setattr(structure, name, value)
    view = NoteView(view)
    for seed in range(120):
        chance = random.Random(seed)
        view.note.load(some_lines(chance, 50).replace("%%", ""))
        for _ in range(6):
            cursor, raw = QTextCursor(view.note), view.note.text()
            cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, n=chance.randrange(len(raw) + 1))
            keep = QTextCursor.MoveMode.KeepAnchor
            cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, keep, chance.choice([0, 1, 12]))
            view.note.insert(cursor, some_lines(chance, 3).replace("%%", "\n"))
            chance.choice([view.undo, view.preview.refresh, view.preview.refresh])()
        agreement.wait_until_settled(view)
        texts = view.note.text().split("\n")
        front = markdown.front_length(texts)
        fresh = front_lines(front) + describe(pieces.whole(texts, front), texts)
        assert view.structure.texts == texts, seed
        assert [view.structure.line(n)[:-1] for n in range(len(texts))] == [line[:-1] for line in fresh], seed


def test_a_key_in_a_long_note_parses_and_styles_little(view, qtbot, monkeypatch):
    view.note.load("".join(f"## Part {n}\n\nSome **words** of part {n}.\n\n" for n in range(600)))
    agreement.wait_until_settled(view)
    view.go_to(1203)
    parsed = []
    view.structure.parsed.connect(lambda first, end: parsed.append(end - first))
    qtbot.keyClick(view, "x")
    assert view.structure.settled and sum(parsed) < 100
    assert not view.note.findBlockByNumber(600).layout().formats()
    assert view.structure.headings()[300] == (1201, 2, "Part 300")
