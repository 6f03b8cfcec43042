import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QTextCursor

from notewright.desktop.reading.text import Chunk, ReadingText
from notewright.desktop.zoom import zoom
from notewright.settings import Settings
from tests.rendering.conftest import png, web  # noqa: F401


@pytest.fixture
def read(launch, furnished):
    """Opens a note with this text in the reading view."""

    def read(text, line=None):
        (furnished / "Note.md").write_bytes(text.encode())
        app = launch()
        app.open("Note.md", line)
        app.page = app.window.tabs.current_page()
        app.shortcut("Ctrl+E")
        app.view = app.page.reading
        shown(app)
        return app

    return read


def shown(app):
    app.settle()
    app.until(lambda: not app.view.busy)
    return app.view.toPlainText()


def fragments(view):
    block = view.document().begin()
    while block.isValid():
        yield from (each.fragment() for each in block)
        block = block.next()


def links(view, start):
    return [each.position() for each in fragments(view) if each.charFormat().anchorHref().startswith(start)]


def pictures(view):
    images = (
        each.charFormat().toImageFormat() for each in fragments(view) if each.charFormat().isImageFormat()
    )
    return [(each.width(), each.height()) for each in images if each.name().startswith("picture:")]


def click(app, start, number=0):
    cursor = QTextCursor(app.view.document())
    cursor.setPosition(links(app.view, start)[number])
    at = app.view.cursorRect(cursor).center() + QPoint(4, 0)
    app.qtbot.mouseClick(app.view.viewport(), Qt.MouseButton.LeftButton, pos=at)
    return shown(app)


def top(view):
    block = view.cursorForPosition(QPoint(60, 18)).block()
    return block.text() or block.next().text()


def test_the_switch_is_per_tab_and_keeps_the_place(read):
    app = read("".join(f"Paragraph {n}\n\n" for n in range(300)), 301)
    editor, view = app.page.view, app.view
    assert view.hasFocus() and not editor.isVisible()
    first = editor.firstVisibleBlock().blockNumber() // 2
    assert top(view) == f"Paragraph {first}" and 130 < first < 150
    app.shortcut("Ctrl+E")
    assert editor.hasFocus() and app.at() == ("Note.md", 301)
    app.shortcut("Ctrl+E")
    for _ in range(3):
        app.qtbot.keyClick(view, Qt.Key.Key_PageDown)
    reached = top(view)
    assert int(reached.split()[1]) > first + 20
    app.shortcut("Ctrl+E")
    assert (
        editor.textCursor().block().text() == editor.cursorForPosition(QPoint(0, 4)).block().text() == reached
    )
    app.shortcut("Ctrl+E")
    app.page.point_out(41)
    assert top(view) == "Paragraph 20"
    assert app.open("Inbox.md").isVisible() and app.page.is_reading


def test_ticking_changes_one_line_and_can_be_undone(read, furnished):
    text = "😀 a\r\n\r\n- [ ] Same\r\n- [ ] Same\r\n"
    text += "  > 🤖 **chat** · 2026-03-02 09:14\r\n  > - [ ] Inert\r\n\r\n![[Inbox]]"
    app = read(text)
    assert len(links(app.view, "tick:")) == 3
    click(app, "tick:", 1)
    ticked = text.replace("[ ] Same\r\n  >", "[x] Same ✅ 2026-03-02\r\n  >")
    assert (furnished / "Note.md").read_bytes() == ticked.encode()
    app.shortcut("Ctrl+Z")
    assert app.page.buffer.text() == text and "✅" not in shown(app)
    assert "Buy seeds 📅 2026-03-03 ✅ 2026-03-02" in click(app, "tick:", 2)
    assert "[x] Buy seeds" in (furnished / "Inbox.md").read_text(encoding="utf-8")


def test_the_keyboard_ticks_and_unticks(read):
    app = read("- [ ] One\n- [ ] Two\n")
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Tab, Qt.Key.Key_Return):
        app.qtbot.keyClick(app.view, key)
    assert "Two ✅" in shown(app)
    app.qtbot.keyClick(app.view, Qt.Key.Key_Return)
    assert "✅" not in shown(app)


def test_a_stale_box_ticks_nothing(read, furnished):
    app = read("![[Inbox]]")
    [href] = {
        each.charFormat().anchorHref()
        for each in fragments(app.view)
        if "tick:" in each.charFormat().anchorHref()
    }
    (furnished / "Inbox.md").write_text("# Inbox\n\n- [ ] Another\n")
    with app.qtbot.waitSignal(app.view.message) as said:
        app.view.anchorClicked.emit(href)
    assert "just changed" in said.args[0] and "[x]" not in (furnished / "Inbox.md").read_text()


def test_links_folds_and_footnotes(read):
    app = read("[[Plan|the plan]] a[^1]\n\n> [!tip]- More\n> Hidden\n\n" + "Filler\n\n" * 80 + "[^1]: Foot")
    assert "Hidden" not in shown(app) and "Hidden" in click(app, "fold:")
    click(app, "#note")
    assert app.view.verticalScrollBar().value() == app.view.verticalScrollBar().maximum() > 0
    click(app, "#cite")
    assert "the plan" in top(app.view)
    app.view.verticalScrollBar().setValue(0)
    with app.qtbot.waitSignal(app.window.tabs.current_changed) as opened:
        click(app, "open:")
    assert opened.args == ["Garden/Plan.md"]


def test_images_fit_and_remote_ones_wait_for_a_click(read, furnished, web):  # noqa: F811
    (furnished / "wide.png").write_bytes(png(3000, 300))
    app = read(f"![[wide.png]]\n\n![]({web.url}/a.png)\n\n![]({web.url}/gone.png)\n\n$x$")
    assert pictures(app.view)[0][0] == app.view.column and len(pictures(app.view)) == 2
    assert not app.view.horizontalScrollBar().maximum() and web.asked == []
    click(app, "fetch:")
    assert web.asked == ["/a.png"] and pictures(app.view)[1] == (40, 20)
    said = []
    app.view.message.connect(said.append)
    click(app, "fetch:")
    assert "404" in said[-1]


def test_it_follows_changes_and_rests_while_hidden(read):
    app = read("")
    assert "Ctrl+E" in shown(app)
    app.page.view.splice("An agent wrote this.")
    assert shown(app).strip() == "An agent wrote this."
    app.shortcut("Ctrl+E")
    app.qtbot.keyClicks(app.page.view, "Typed")
    app.qtbot.wait(150)
    assert "Typed" not in app.view.toPlainText()
    app.shortcut("Ctrl+E")
    assert "Typed" in shown(app)


def test_replacing_chunks_gives_what_a_fresh_document_has(qapp):
    kinds = ["<h2>a</h2>", "<ul><li>b</li></ul>", "<table><tr><td>c</td></tr></table>", "<p>d</p><hr>"]
    kept = ReadingText(qapp)
    for wanted in ([0, 1, 2, 3], [2, 1, 1], [2, 2, 0, 3, 1], [1], [3, 0]):
        fresh = ReadingText(qapp)
        for text in (kept, fresh):
            for number, kind in enumerate(wanted):
                text.put(number, Chunk(number, kinds[kind]))
            text.cut(len(wanted))
        assert kept.toHtml() == fresh.toHtml()


def test_export_from_the_window_includes_unsaved_typing(launch, tmp_path):
    app = launch()
    app.qtbot.keyClicks(app.open("Inbox.md", 2), "Unsaved")
    next(each for each in app.window.findChildren(QAction) if "HTML" in each.text()).trigger()
    dialog = app.dialog()
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    app.settle()
    assert "Unsaved" in (tmp_path / "Inbox.html").read_text(encoding="utf-8")


def test_a_wide_table_scrolls_and_keeps_its_words_whole(read):
    app = read(f"{'Some words. ' * 30}\n\n|{'Department|' * 14}\n|{'-|' * 14}\n|{'1200000|' * 14}\n")
    view = app.view
    assert view.horizontalScrollBar().maximum() > 0
    assert [view.text.find(each).block().layout().lineCount() for each in ("Department", "1200000")] == [1, 1]
    first = view.text.find("Department").block()
    lefts = [
        view.text.documentLayout().blockBoundingRect(x).x()
        for x in (first, first.next(), first.next().next())
    ]
    assert lefts[1] - lefts[0] == pytest.approx(lefts[2] - lefts[1], abs=2)
    view.selectAll()
    assert view.createMimeDataFromSelection().text().isascii()
    assert view.text.find("Some").block().layout().lineAt(0).naturalTextWidth() < view.viewport().width()


def test_zoom_sizes_both_views_keeps_their_places_and_is_remembered(read, launch):
    app = read("".join(f"Paragraph {n}. {'More words. ' * 12}\n\n" for n in range(200)), 201)
    editor, view = app.page.view, app.view
    view.verticalScrollBar().triggerAction(view.verticalScrollBar().SliderAction.SliderPageStepAdd)
    points, pixels = editor.font().pointSizeF(), view.text_size
    places = editor.firstVisibleBlock().blockNumber(), view.top_line()
    for keys in ("Ctrl++", "Ctrl+=", "Ctrl+=", "Ctrl+=", "Ctrl+=", "Ctrl+=", "Ctrl+-"):
        app.shortcut(keys)
    shown(app)
    assert editor.note.defaultFont().pointSizeF() == pytest.approx(points * 1.5, abs=0.1)
    assert view.text_size == pytest.approx(pixels * 1.5, abs=1)
    assert (editor.firstVisibleBlock().blockNumber(), view.top_line()) == places
    app.close()
    zoom.set(100)
    app = launch()
    editor = app.open("Inbox.md")
    assert editor.font().pointSizeF() == pytest.approx(points * 1.5, abs=0.1)
    app.shortcut("Ctrl+Shift+0")
    app.settle()
    assert editor.font().pointSizeF() == points and Settings.load().zoom == 100
