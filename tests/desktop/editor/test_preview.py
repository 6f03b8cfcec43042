import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QDesktopServices, QImage, QInputMethodEvent, QTextCursor
from PySide6.QtWidgets import QApplication

from notewright.desktop.editor.backdrop import checkbox_rect
from notewright.desktop.editor.offsets import to_qt
from notewright.desktop.editor.styles import OURS, hue
from notewright.desktop.theme import colors
from notewright.settings import Settings

LEFT = Qt.MouseButton.LeftButton
REPLY = "> 🤖 **assistant** · 2026-03-02 09:14 <!--3f9a1c-->"


def row(view, line):
    view.preview.settle()
    return next(each for each in view.preview.rows() if each.block.blockNumber() == line - 1)


def inks(view, line):
    """Each character with the colour that Qt was given for it, if any."""
    block = row(view, line).block
    text, ranges = block.text(), block.layout().formats()
    for index, letter in enumerate(text):
        over = [each.format for each in ranges if each.start <= to_qt(text, index) < each.start + each.length]
        brushes = [each.foreground() for each in over if each.foreground().style() != Qt.BrushStyle.NoBrush]
        yield letter, brushes[-1].color() if brushes else None


def seen(view, line):
    return "".join(letter for letter, ink in inks(view, line) if ink is None or ink.alpha()).strip()


def x_of(view, line, words):
    block = row(view, line).block
    cursor = QTextCursor(block)
    cursor.setPosition(block.position() + to_qt(block.text(), block.text().index(words)))
    return view.cursorRect(cursor).x()


def click(qtbot, view, rect):
    qtbot.mouseClick(view.viewport(), LEFT, pos=rect.center().toPoint())


def click_link(qtbot, view, line):
    here = row(view, line)
    click(qtbot, view, here.rects(here.look.links[0])[0])


def picture(file, width, height):
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(QColor("red"))
    file.parent.mkdir(exist_ok=True)
    image.save(str(file))


def is_red(view, line):
    here = row(view, line)
    middle = view.spacing.image_places(here.block)[0].translated(here.rect.topLeft()).center().toPoint()
    return view.viewport().grab().toImage().pixelColor(middle) == QColor("red")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("## Head 😀 ##", "Head 😀"),
        ("😀 **b** *i* ***both*** ~~s~~ ==m== `*c*` \\*", "😀 b i both s m *c* *"),
        ("snake_case_name, 2 * 3 * 4, a == b == c, $5 or $6", None),
        (
            "漢字[[Note#Part|別名]] [a *b*](https://x.example/a_b_(c)) <mailto:a@b.example>",
            "漢字別名 a b mailto:a@b.example",
        ),
        ("**שלום** [[עולם]]", "שלום עולם"),
        ("> quoted", "quoted"),
        ("> [!tip]- Title", "Title"),
        ("> [!tip]", "tip"),
        ("- [ ] task #tag", "task #tag"),
        ("12. item", None),
        ("***", ""),
        (REPLY, "🤖 assistant · 2026-03-02 09:14"),
        ("```ask access=write", "ask access=write"),
        ("| **a** | b |", None),
    ],
)
def test_markers_hide_off_the_cursor_line_and_show_on_it(editor, source, shown):
    view = editor.open(f"top\n\n{source}\n").view
    assert seen(view, 3) == (source if shown is None else shown)
    view.go_to(3)
    assert seen(view, 3) == source
    assert not view.note.isModified() and not view.note.isUndoAvailable()


def test_hidden_markers_take_no_room_and_headings_take_more(editor):
    view = editor.open(f"\na b\n[a](https://x.example/{'long' * 50}) b\n# a b\n").view
    assert abs(x_of(view, 2, " b") - x_of(view, 3, " b")) <= 4
    assert row(view, 2).height == row(view, 3).height < row(view, 4).height / 1.5


def test_emphasis_may_run_over_lines_and_follows_an_edit_to_another(editor, qtbot):
    view = editor.open("**one\ntwo*").view
    view.moveCursor(QTextCursor.MoveOperation.End)
    assert seen(view, 1) == "*one"
    qtbot.keyClick(view, "*")
    assert seen(view, 1) == "one"


def test_a_wrapped_item_hangs_below_its_words(editor):
    view = editor.open("\n- [ ] first " + "word " * 40).view
    assert abs(row(view, 2).block.layout().lineAt(1).x() - x_of(view, 2, "first")) <= 2


@pytest.mark.parametrize("before", ["😀😀👩‍👩‍👧", "漢字かな", "שלום עולם", "مرحبا 😀"])
def test_other_scripts_shift_neither_a_highlight_nor_the_run_mark(editor, before):
    page = editor.open(f"\n- [ ] {before} ==mark== 🤖 assistant\n")
    here = row(page.view, 2)
    [pill] = here.rects(here.look.pills[0])
    assert (
        pill.left() < x_of(page.view, 2, "ark") < x_of(page.view, 2, "k=") < pill.right() < pill.left() + 50
    )
    [(_, mark)] = page.blocks.marks.on_screen()
    words = here.block.layout().lineAt(0).naturalTextRect()
    backwards = before[0] in "שم"
    assert 8 <= (words.left() - mark.right() if backwards else mark.left() - words.right()) <= 12
    assert (checkbox_rect(here).left() > here.rect.center().x()) == backwards


def test_composing_with_an_input_method_keeps_the_styles_on_their_words(editor):
    view = editor.open("[[Link]]").view
    QApplication.sendEvent(view, QInputMethodEvent("かな", []))
    formats = row(view, 1).block.layout().formats()
    assert min(each.start for each in formats if each.format.hasProperty(OURS)) == 2
    done = QInputMethodEvent()
    done.setCommitString("仮")
    QApplication.sendEvent(view, done)
    assert min(each.start for each in row(view, 1).block.layout().formats()) == 1
    assert view.note.text() == "仮[[Link]]"


def test_code_is_coloured_across_its_lines_and_can_be_copied(editor, qtbot):
    view = editor.open("\n> ```python\n> '''😀\n> if'''; pass\n> ```\n").view

    def coloured(name):
        return "".join(letter for letter, ink in inks(view, 4) if ink == hue(name)).strip()

    editor.until(lambda: coloured("purple") == "pass")
    assert coloured("green") == "if'''"
    [spot] = [spot for source in view.hotspots.sources for spot in source()]
    click(qtbot, view, spot.rect)
    assert QApplication.clipboard().text() == "'''😀\nif'''; pass"


def test_a_click_on_a_checkbox_dates_and_repeats_the_task_in_one_undo_step(editor, qtbot):
    before = "top\r\n- [ ] Water 😀 🔁 every week 📅 2026-03-02\r\n"
    view = editor.open(before).view
    click(qtbot, view, checkbox_rect(row(view, 2)))
    editor.save()
    done = "- [x] Water 😀 🔁 every week 📅 2026-03-02"
    assert editor.disk() == f"top\r\n- [ ] Water 😀 🔁 every week 📅 2026-03-09\r\n{done} ✅ 2026-03-02\r\n"
    assert view.textCursor().position() == 0
    click(qtbot, view, checkbox_rect(row(view, 3)))
    assert row(view, 3).block.text() == done.replace("[x]", "[ ]")
    view.undo()
    view.undo()
    assert view.note.text() == before


def test_a_task_in_a_reply_or_with_a_bad_rule_stays_as_it_is(editor, qtbot):
    text = f"\n- [ ] Water 🔁 every blue moon\n\n{REPLY}\n> - [ ] inert\n"
    view = editor.open(text).view
    for line in (2, 5):
        click(qtbot, view, checkbox_rect(row(view, line)))
    assert view.note.text() == text
    assert "blue moon" in editor.messages[0]


def test_links_and_tags_open_on_a_click_but_only_web_addresses_leave_the_app(editor, qtbot, monkeypatch):
    view = editor.open(
        "\n😀 #a/b\n[x](https://x.example/?a=1)\n[x](file:///bin/sh)\n\n[x](My%20note.md#Part)\n"
    ).view
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    view.link_opened.disconnect()
    view.link_opened.connect(opened.append)
    view.tag_opened.connect(opened.append)
    for line in (2, 3, 6):
        click_link(qtbot, view, line)
    assert view.textCursor().position() == 0
    click_link(qtbot, view, 4)
    assert opened == ["a/b", "https://x.example/?a=1", "My note.md#Part"]


def test_images_show_at_their_size_and_a_missing_one_says_so(editor):
    picture(editor.root / "Files/my cat.png", 200, 100)
    editor.write("bad.png", "words")
    view = editor.open("\n![[my cat.png]]\n![cat|50](Files/my%20cat.png)\n![[gone.png]] ![[bad.png]]\n").view
    editor.until(lambda: is_red(view, 2) and is_red(view, 3))
    assert [view.spacing.image_places(row(view, n).block)[0].height() for n in (2, 3)] == [100, 25]
    assert 100 < row(view, 2).height < 115 and seen(view, 2) == ""
    assert view.preview.images.caption("gone.png") == "No image is named “gone.png”."
    assert "not an image" in view.preview.images.caption("bad.png")
    view.go_to(2)
    assert seen(view, 2) == "![[my cat.png]]" and is_red(view, 2)


def test_a_remote_image_loads_only_on_a_click(editor, qtbot, tmp_path):
    picture(tmp_path / "far.png", 60, 40)
    asked = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write((tmp_path / "far.png").read_bytes())

    with HTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        picture(editor.root / "near.png", 60, 40)
        view = editor.open(f"\n![](http://127.0.0.1:{site.server_port}/far.png)\n![[near.png]]\n").view
        editor.until(lambda: is_red(view, 3))
        assert asked == []
        [spot] = [spot for source in view.hotspots.sources for spot in source()]
        click(qtbot, view, spot.rect)
        editor.until(lambda: is_red(view, 2))
        site.shutdown()
    assert asked == ["/far.png"]


def test_source_mode_shows_all_and_is_remembered_and_a_key_ticks(launch):
    app = launch()
    view = app.open("Inbox.md", 3)
    assert seen(view, 1) == "Inbox"
    app.shortcut("Ctrl+Shift+M")
    app.shortcut("Ctrl+Shift+Return")
    app.settle()
    assert seen(view, 1) == "# Inbox" and Settings.load().source_mode
    assert seen(view, 3) == "- [x] Buy seeds 📅 2026-03-03 ✅ 2026-03-02"
    assert seen(app.open("Welcome.md", 3), 1) == "# Welcome"


def test_a_link_to_nothing_is_muted_until_its_note_is_made(launch, furnished):
    real = ["[[Inbox#Part|x]]", "[x](Garden/Plan.md)", "[x](https://a.example)", "[[#Top|x]]", "[[a.zip|x]]"]
    gone = ["[[New one|x]]", "[x](New%20one.md#Part)", "[[Version 1.2|x]]", "[[lost.pdf|x]]"]
    (furnished / "Note.md").write_text("\n".join(["# Top", *real, *gone]))
    app = launch()
    view = app.open("Note.md")

    def muted():
        lines = enumerate(real + gone, 2)
        return [link for line, link in lines if ("x", QColor(colors().muted)) in inks(view, line)]

    app.until(lambda: muted() == gone)
    assert {seen(view, line) for line in range(2, 11)} == {"x"}
    app.window.workspace.vault.write("New one.md", None, "", "person")
    app.until(lambda: muted() == gone[2:])
