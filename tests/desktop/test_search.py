"""The search pane, related notes and the index's part of the status bar, over the real index."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

from notewright.desktop.search.hits import centred, fitted
from notewright.desktop.search.snippet import snippet
from notewright.models.embedder import Embedder
from notewright.models.registry import Models
from notewright.settings import Settings
from notewright.workspace import Workspace
from tests import runtimes
from tests.knowledge.indexes import put


def cut(text, query):
    return snippet({"text": text, "line": 10, "title": "Title"}, query)


def paths(hits):
    return [result.path for result in hits.results]


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("We were sowing the parsnips.", "sow the parsnip", ["sowing", "parsnips"]),
        ("the end of the line", '"of the line"', ["of the line"]),
        ("Cafe\u0301 and CAFÉ", "cafe", ["Cafe\u0301", "CAFÉ"]),
        ("明天的会议在三楼", "会议", ["会议"]),
        ("Встреча завтра", "встреча", ["Встреча"]),
        ("Sam's book on C++", "sam C++", ["Sam's", "C"]),
        ("The plumber came", "plumbre", ["plumber"]),
        ("Garden work #urgent", 'path:"Garden work" tag:urgent', ["urgent"]),
        ("<b>bold</b> &amp;", "bold", ["bold"]),
        ("Nothing alike", '"" ( *', []),
    ],
)
def test_the_words_of_a_query_are_marked(text, query, marked):
    shown = cut(text, query)
    assert shown.text == text
    assert [shown.text[start:end] for start, end in shown.marks] == marked


def test_a_snippet_points_at_the_line_with_most_of_the_words():
    shown = cut(
        "# Title\r\n\r\nThe boiler " + "is old and " * 9 + "\r\n\r\n- [ ] **Boiler** pressure\r\n",
        "boiler pressure",
    )
    assert (shown.line, shown.text[slice(*shown.focus)]) == (14, "Boiler pressure")
    assert shown.text.startswith("The boiler")


def test_a_snippet_keeps_blocks_apart_and_drops_a_top_heading_that_was_not_asked_for():
    text = "# Camping kit\n\n- Tent\n- A long\n  lead\n\nBook early"
    assert cut(text, "").text == "Tent · A long lead · Book early"
    assert cut(text, "kit").text.startswith("Camping kit · Tent")


@pytest.mark.parametrize("filler", ["some words ", "会議の記録", "🙂 "])
def test_the_marked_word_is_in_the_middle_of_what_is_drawn(qapp, filler):
    font = QApplication.font()
    text, spans = centred(cut(f"{filler * 200} needle {filler * 200}", "needle"), QFontMetrics(font), 600)
    layout = fitted(text, spans, font, 200, 3)
    [mark] = layout.formats()
    assert (
        layout.text().encode("utf-16-le")[mark.start * 2 :][: mark.length * 2].decode("utf-16-le") == "needle"
    )
    assert layout.lineForTextPosition(mark.start).lineNumber() == 1
    assert layout.text()[0] == layout.text()[-1] == "…"


def test_results_are_walked_and_opened_from_the_keyboard(launch, qtbot, furnished):
    put(furnished, {"Soup.md": "Peel the parsnips and parsnips."})
    app = launch()
    app.shortcut("Ctrl+Shift+F")
    pane = app.search("parsnips")
    assert pane.query.hasFocus() and "tag:" in pane.syntax.text()
    qtbot.keyClick(pane.query, Qt.Key.Key_Down)
    qtbot.keyClick(pane.results, Qt.Key.Key_Up)
    assert pane.query.hasFocus()
    for _ in range(paths(pane.results).index("Garden/Plan.md") + 1):
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Down)
    qtbot.keyClick(pane.results, Qt.Key.Key_Return)
    app.until(lambda: app.at() == ("Garden/Plan.md", 5))


def test_a_search_with_no_result_says_so_and_escape_brings_back_the_tree(launch, qtbot):
    app = launch()
    pane = app.search('"zebra* (')
    assert pane.hint.text().startswith("No note mentions")
    assert not app.window.sidebar.tree.isVisible()
    qtbot.keyClick(pane.query, Qt.Key.Key_Escape)
    assert app.window.sidebar.tree.isVisible() and not pane.hint.isVisible()


def test_a_slow_search_is_never_shown_or_opened_for_a_newer_query(launch, qtbot, monkeypatch):
    reached, release, search = threading.Event(), threading.Event(), Workspace.search

    def slow(self, text, k):
        if text == "seeds":
            reached.set()
            release.wait()
        return search(self, text, k)

    monkeypatch.setattr(Workspace, "search", slow)
    app = launch()
    pane, shown = app.window.sidebar.search, []
    pane.results.model().rowsInserted.connect(lambda: shown.extend(paths(pane.results)))
    pane.query.setText("seeds")
    app.until(reached.is_set)
    pane.query.setText("parsnips")
    qtbot.keyClick(pane.query, Qt.Key.Key_Return)
    release.set()
    app.until(lambda: app.at() == ("Garden/Plan.md", 5))
    assert set(shown) == {"Garden/Plan.md"}


def test_a_document_shows_its_page_and_opens_outside(launch, manual, handed):
    app = launch()
    hits = app.search("pressure").results
    app.until(hits.count)
    assert (hits.results[0].title, hits.results[0].place) == ("Boiler manual.pdf", "page 2")
    app.click_item(hits, hits.item(0))
    app.settle()
    app.window.sidebar.focus_files()
    tree = app.window.sidebar.tree
    app.click_item(tree, *tree.findItems("Boiler manual.pdf", Qt.MatchFlag.MatchExactly))
    app.settle()
    assert (handed, app.window.tabs.open_paths()) == ([manual, manual], ["Welcome.md"])


def test_only_a_document_is_handed_to_the_system(launch, furnished, handed):
    (furnished / "script.sh").write_text("")
    (furnished / "Report.pdf").symlink_to("script.sh")
    app = launch()
    app.window.tabs.open("Report.pdf")
    app.settle()
    assert handed == [] and "not a document" in app.window.status.currentMessage()


def test_related_notes_follow_the_open_note(launch, furnished, qtbot):
    put(furnished, {"Soup.md": "Roast parsnips from the beds.", "Chess.md": "Our club meets weekly."})
    app = launch()
    hits = app.window.sidebar.related.hits
    app.until(lambda: paths(hits)[:1] == ["Chess.md"])
    app.open("Garden/Plan.md")
    app.until(lambda: paths(hits)[:1] == ["Soup.md"])
    app.shortcut("Ctrl+5")
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    app.until(lambda: app.at() == ("Soup.md", 1))


def test_without_an_embedder_search_says_so_and_offers_it(launch):
    app = launch()
    notice = app.search("parsnips").notice
    app.until(notice.download.isVisible)
    assert (notice.heading.text(), notice.download.text()[-3:]) == ("Keywords only", " MB")


def test_a_skipped_file_is_listed_with_its_reason(launch, furnished):
    put(furnished, {"Garden/<b>Bad.pdf": b"%PDF-1.4 and no more"})
    app = launch()
    app.press(" 1 file skipped")
    name, reason = app.dialog().files.item(0).text().split("\n")
    assert name == "Garden/<b>Bad.pdf" and "broken" in reason


def test_patterns_to_skip_take_effect_when_saved(launch):
    app = launch()
    hits = app.search("parsnips").results
    assert paths(hits) == ["Garden/Plan.md"]
    dialog = app.window.open_settings()
    dialog.search.skip.setPlainText(" Garden \n\n*.csv")
    app.click(dialog.save)
    app.until(lambda: not hits.count())
    assert Settings.load().skip == ["Garden", "*.csv"]


def test_indexing_shows_its_progress_pauses_and_resumes(launch, furnished, monkeypatch):
    put(furnished, {"Pets.md": "Our puppy is ill and needs the vet."})
    embedder, flowing, embed = runtimes.embedder(), threading.Event(), Embedder.embed

    def held(self, texts):
        if threading.current_thread().name == "index":
            flowing.wait()
        return embed(self, texts)

    monkeypatch.setattr(Models, "search_embedder", lambda self: embedder)
    monkeypatch.setattr(Embedder, "embed", held)
    monkeypatch.setattr("notewright.knowledge.index.SMALL_BACKLOG", 0)
    app = launch()
    bar = app.window.status.index_bar
    try:
        app.until(lambda: bar.activity.text() == "Indexing by meaning · 0%")
        app.click(bar.pause)
        assert (bar.activity.text(), bar.pause.accessibleName()) == ("Indexing is paused", "Resume indexing")
        assert app.window.workspace.index.status().paused
        app.click(bar.pause)
    finally:
        flowing.set()
    app.until(lambda: not bar.pause.isVisible())
    assert paths(app.search("sick dog").results)[0] == "Pets.md"
