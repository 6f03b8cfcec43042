from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFont, QTextCharFormat
from PySide6.QtWidgets import QTabBar

from notewright.desktop.theme import DARK, apply_theme

CTRL = Qt.KeyboardModifier.ControlModifier


def format_at(page, line, position):
    merged = QTextCharFormat()
    for each in page.view.note.findBlockByNumber(line - 1).layout().formats():
        if each.start <= position < each.start + each.length:
            merged.merge(each.format)
    return merged


def point_at(page, position):
    cursor = page.view.textCursor()
    cursor.setPosition(position)
    return page.view.cursorRect(cursor).center()


def test_styles_land_on_their_words_after_an_emoji(editor):
    page = editor.open("😀😀 **bold** `**no**`\n")
    ranges = page.view.note.begin().layout().formats()
    bold = [(each.start, each.length) for each in ranges if each.format.fontWeight() == QFont.Weight.Bold]
    assert bold == [(5, 8)]


def test_lines_are_told_apart(editor):
    lines = [
        ("---", "front"),
        ("---", "front"),
        ("````md", "code"),
        ("```", "code"),
        ("````", "code"),
        ("~~~ask", "live"),
        ("~~~", "live"),
        ("> 🤖 **assistant** · 2026-03-02 09:14 <!--3f9a1c-->", "reply"),
        ("> ```ask", "reply code"),
        ("", ""),
        ("> [!tip]", "callout"),
        ("> > quoted", "callout quote"),
        ("> ```", "callout code"),
        ("the quote's end closes its fence", ""),
        ("%%", ""),
        ("> commented out", ""),
        ("%%", ""),
    ]
    view = editor.open("\n".join(text for text, _ in lines)).view
    boxes = [" ".join(box.kind for box in view.structure.line(n).boxes) for n in range(len(lines))]
    assert boxes == [kinds for _, kinds in lines]


def test_a_change_of_theme_restyles_without_touching_the_note(editor):
    page = editor.open("[[Link]]\n- [x] done\n")
    apply_theme("dark")
    editor.until(lambda: format_at(page, 1, 3).foreground().color().name() == DARK.accent)
    assert format_at(page, 2, 7).foreground().color().name() == DARK.muted
    assert not page.view.note.isModified() and not page.view.note.isUndoAvailable()


def test_a_click_between_lines_keeps_its_column(editor, qtbot):
    page = editor.open("first line\nsecond line\n")
    first, second = point_at(page, 3), point_at(page, 14)
    for y in range(first.y(), second.y()):
        page.view.go_to(3)
        qtbot.mouseClick(page.view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(first.x(), y))
        assert 2 <= page.view.textCursor().positionInBlock() <= 3, y


def test_ctrl_click_opens_a_link_at_its_heading(editor, qtbot):
    editor.write("People/Ada.md", "intro\n\n## Phone\n")
    page = editor.open("😀 see [[ada#Phone|her]] soon")
    qtbot.mouseClick(page.view.viewport(), Qt.MouseButton.LeftButton, pos=point_at(page, 11))
    editor.rest()
    assert editor.tabs.current_path() == "Note.md"
    qtbot.mouseClick(page.view.viewport(), Qt.MouseButton.LeftButton, CTRL, point_at(page, 11))
    editor.rest()
    assert editor.tabs.current_path() == "People/Ada.md"
    assert editor.tabs.current_page().view.textCursor().block().text() == "## Phone"


def test_a_link_to_nothing_makes_its_note(editor, qtbot):
    page = editor.open("[[Nowhere]]")
    qtbot.keyClick(page.view, Qt.Key.Key_Return, Qt.KeyboardModifier.AltModifier)
    editor.rest()
    assert editor.messages == ["Created Nowhere.md."] and editor.tabs.current_path() == "Nowhere.md"


def test_tabs_open_in_order_and_once_each(editor):
    for name in ("A.md", "Q&A.md"):
        editor.write(name, "one\ntwo\n")
    for path in ("A.md", "Missing.md", "Q&A.md", "A.md"):
        editor.tabs.open(path, 2)
    editor.rest()
    assert editor.tabs.open_paths() == ["A.md", "Q&A.md"]
    assert editor.tabs.current_path() == "A.md"
    assert editor.tabs.findChild(QTabBar).tabText(1) == "Q&&A"
    assert "Missing.md" in editor.messages[0]
