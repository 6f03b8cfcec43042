import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextBlockFormat, QTextCursor, QTextDocument

from notewright.desktop.console.markup import answer_html, diff_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.theme import DARK, LIGHT, apply_theme, colors


@pytest.fixture
def view(qtbot):
    apply_theme("light")
    view = TextView("Answer")
    qtbot.addWidget(view)
    view.resize(400, 100)
    view.show()
    return view


@pytest.fixture
def opened(monkeypatch):
    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: urls.append(url.toString()))
    return urls


def blocks(view):
    return [view.document().findBlockByNumber(n) for n in range(view.document().blockCount())]


def click_first_word(qtbot, view):
    at = view.cursorRect(view.document().find(view.toPlainText()[1])).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=at)


def test_raw_html_stays_text(view):
    text = '<b>bold</b> <img src="a.png"> <a href="file:///x">x</a>'
    view.show_html(answer_html(text))
    assert view.toPlainText() == text


def test_an_image_becomes_a_link(view):
    view.show_html(answer_html("![A chart](https://example.com/a.png)"))
    assert view.toPlainText() == "A chart"
    assert "<img" not in view.toHtml()


def test_no_file_is_loaded(view, tmp_path):
    view.grab().save(str(tmp_path / "a.png"))
    url = QUrl.fromLocalFile(tmp_path / "a.png")
    assert not view.document().resource(QTextDocument.ResourceType.ImageResource, url)


@pytest.mark.parametrize(
    ("url", "opens"),
    [
        ("https://example.com/a", True),
        ("mailto:sam@example.com", True),
        ("file:///notes/run.sh", False),
        ("smb://example.com/share", False),
        ("javascript:void", False),
        ("//example.com/a.md", False),
    ],
)
@pytest.mark.qt_log_ignore("not accepted by receiving widget", extend=True)
def test_only_allowed_links_open_and_only_on_a_click(qtbot, view, opened, url, opens):
    view.show_html(answer_html(f"[click here]({url})"))
    assert opened == []
    click_first_word(qtbot, view)
    assert opened == ([url] if opens else [])


@pytest.mark.parametrize(
    ("text", "target"),
    [("[[Café 100%]]", "Café 100%"), ("[[A/B#Part|words]]", "A/B#Part"), ("[words](A%20B.md)", "A B.md")],
)
def test_a_link_to_a_note_names_it(qtbot, view, opened, text, target):
    view.show_html(answer_html(text))
    with qtbot.waitSignal(view.note_clicked) as clicked:
        click_first_word(qtbot, view)
    assert (clicked.args, opened) == ([target], [])


def test_a_wikilink_in_code_is_no_link():
    assert "href" not in answer_html("`[[Plan]]`\n\n```\n[[Plan]]\n```")


def test_tasks_get_boxes(view):
    view.show_html(answer_html("- [ ] Open\n- [x] Done\n- Plain"))
    marker = QTextBlockFormat.MarkerType
    assert [(block.text(), block.blockFormat().marker()) for block in blocks(view)] == [
        ("Open", marker.Unchecked),
        ("Done", marker.Checked),
        ("Plain", marker.NoMarker),
    ]


def test_a_diff_shows_every_changed_line_in_the_themes_colours(view):
    view.show_html(diff_html("--- a\n+++ b\n@@ -1,2 +1,2 @@\n same\n--- <b>old</b>\n+++ new\n"))
    assert [block.text() for block in blocks(view)] == ["  same", "- -- <b>old</b>", "+ ++ new"]
    for choice, theme in (("light", LIGHT), ("dark", DARK)):
        apply_theme(choice)
        assert colors() is theme
        shown = [block.blockFormat().background().color().name() for block in blocks(view)[1:]]
        assert shown == [theme.removed, theme.added]


@pytest.mark.parametrize("last", [13, 130])
def test_a_lists_numbers_have_room(view, last):
    view.show_html(answer_html("".join(f"{n + 1}. Note\n" for n in range(last))))
    start = view.cursorRect(QTextCursor(view.document().lastBlock())).left()
    assert start >= view.fontMetrics().horizontalAdvance(f"{last}. ")
