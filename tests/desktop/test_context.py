"""What goes with a message, and the citations that come back."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from notewright.desktop.theme import colors
from notewright.errors import ModelError
from tests.knowledge.indexes import put
from tests.scripted import Scripted


def prompt(model):
    return "\n".join(message.text for message in model.requests[-1].messages)


def click_words(app, view, words, modifier=Qt.KeyboardModifier.NoModifier):
    cursor = view.document().find(words)
    cursor.setPosition(cursor.selectionStart() + 1)
    at = view.cursorRect(cursor).center() + QPoint(2, 0)
    app.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, at)
    app.settle()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("🙂 See @inb", "🙂 See @Inbox "),
        ("@boiler m", "@[[Boiler manual.pdf]] "),
        ("@[[cafe", "@[[Café list]] "),
        ("@garden/p", "@[[Garden/Plan]] "),
    ],
)
def test_at_completes_a_title(launch, furnished, manual, qtbot, typed, message):
    put(furnished, {"Café list.md": "", "Work/Plan.md": ""})
    app = launch()
    box = app.console.composer.input
    box.insertPlainText(typed)
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert (box.toPlainText(), app.turns) == (message, [])
    assert not app.console.composer.mentions.isVisible()


def test_the_list_is_walked_dismissed_and_not_offered_for_an_address(launch, qtbot):
    composer = launch().console.composer
    box, mentions = composer.input, composer.mentions
    qtbot.keyClicks(box, "sam@in")
    assert not mentions.isVisible()
    qtbot.keyClicks(box, " @")
    qtbot.keyClick(box, Qt.Key.Key_Down)
    qtbot.keyClick(box, Qt.Key.Key_Tab)
    qtbot.keyClicks(box, "@p")
    assert mentions.isVisible()
    qtbot.keyClick(box, Qt.Key.Key_Escape)
    qtbot.keyClicks(box, "l")
    assert (box.toPlainText(), mentions.isVisible()) == ("sam@in @Inbox @pl", False)


def test_a_chip_gives_the_note_to_one_message_and_can_be_removed(launch):
    model = Scripted("One.", "Two.", "Three.")
    app = launch(model=model)
    chip = app.console.composer.chips.note
    app.click(chip)
    app.click(chip)
    app.ask("Hello")
    assert "Thursday" not in prompt(model)
    app.click(chip)
    app.open("Inbox.md")
    assert chip.text() == "Welcome"
    assert app.ask("Hello").origin.text() == "With Welcome"
    assert "Thursday" in prompt(model)
    assert (chip.text(), chip.isChecked()) == ("Inbox", False)


def test_the_selection_is_given_and_again_on_a_retry(launch):
    model = Scripted(ModelError("Busy."), "Fine.")
    app = launch(model=model)
    chip, view = app.console.composer.chips.selection, app.open("Garden/Plan.md", 3)
    assert not chip.isVisible()
    view.moveCursor(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
    app.shortcut("Ctrl+L")
    assert chip.isChecked() and app.console.composer.input.hasFocus()
    view.go_to(1)
    app.ask("Hello")
    app.press("Try again")
    app.settle()
    assert "Dig the beds." in prompt(model) and "parsnips" not in prompt(model)


def test_a_message_that_is_not_sent_keeps_its_chips(launch):
    app = launch()
    app.click(app.console.composer.chips.note)
    app.start("Read @[[No such note]] please")
    app.settle()
    assert "No such note" in app.console.problem.text()
    assert app.console.composer.chips.note.isChecked()


def test_this_note_is_the_open_one_and_does_not_bind_the_thread(launch):
    model = Scripted("Fine.", "Hello.")
    app = launch(model=model)
    app.open("Garden/Plan.md")
    assert app.ask("Is this note tidy?").origin.text() == "With Plan"
    assert "parsnips" in prompt(model)
    app.ask("Hello")
    assert "parsnips" not in prompt(model)


def test_citations_open_their_sources_in_a_reopened_thread(launch, manual, handed):
    app = launch("Sow the parsnips.", "It should be 1.5 bar.")
    app.ask("@Plan What comes after the beds?")
    app.ask("@[[Boiler manual.pdf]] What should the pressure be?")
    app.close()
    app = launch()
    app.until(lambda: len(app.turns) == 2)
    click_words(app, app.turns[0].answer, "Plan")
    assert app.at() == ("Garden/Plan.md", 5)
    click_words(app, app.turns[1].answer, "Boiler manual")
    assert handed == [manual]


def test_a_citation_is_reached_from_the_message_box_by_keyboard(launch, qtbot):
    app = launch("Sow the parsnips.")
    answer = app.ask("@Plan What comes after the beds?").answer
    app.shortcut("Ctrl+3")
    # The chip, the turn's buttons, the answer and its link.
    for _ in range(12):
        if not answer.textCursor().hasSelection():
            qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Backtab)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    app.settle()
    assert app.at() == ("Garden/Plan.md", 5)


@pytest.mark.parametrize("title", ["Tools", "C# tools", "Tools & <b>more", "Tools.pdf"])
def test_a_citation_in_a_reply_opens_its_line_on_a_plain_click(launch, furnished, title):
    asked = "```ask\nWhere is the wheelbarrow?\n```\n"
    put(furnished, {f"Shed/{title}.md": "# Shed\n\nThe wheelbarrow is behind the barn.\n", "Asked.md": asked})
    app = launch("It is behind the barn.")
    app.run_block("Asked.md", 1)
    click_words(app, app.open("Asked.md"), ":3]]")
    assert app.at() == (f"Shed/{title}.md", 3)


def test_the_cited_line_is_shaded_until_the_cursor_moves(launch, qtbot):
    view = launch().open("Garden/Plan.md", 5)
    at = QPoint(view.viewport().width() - 60, view.cursorRect().center().y())
    assert view.viewport().grab().toImage().pixelColor(at).name() == colors().tint
    qtbot.keyClick(view, Qt.Key.Key_Up)
    assert view.viewport().grab().toImage().pixelColor(at).name() != colors().tint


def test_a_click_below_a_reply_follows_no_link(launch, furnished, qtbot):
    put(furnished, {"Asked.md": "> 🤖 **assistant** · 2026-03-02 09:14 <!--3f9a1c-->\n> [[Inbox|Inbox:3]]"})
    app = launch()
    view = app.open("Asked.md", 2)
    qtbot.mouseClick(
        view.viewport(), Qt.MouseButton.LeftButton, pos=view.cursorRect().center() + QPoint(60, 200)
    )
    app.settle()
    assert app.at()[0] == "Asked.md"


def test_outside_a_reply_a_citation_needs_ctrl(launch, furnished, manual, handed):
    manual = manual.rename(manual.with_name("Manual #2.pdf"))
    links = "[[Garden/Plan|Plan:5]], [[Manual #2.pdf#page=2|Manual #2.pdf, page 2]]"
    put(furnished, {"Asked.md": f"> Sources: {links}\n"})
    app = launch()
    view = app.open("Asked.md")
    click_words(app, view, "Plan:5")
    assert app.at() == ("Asked.md", 1)
    click_words(app, view, "page 2", Qt.KeyboardModifier.ControlModifier)
    click_words(app, view, "Plan:5", Qt.KeyboardModifier.ControlModifier)
    assert (app.at(), handed) == (("Garden/Plan.md", 5), [manual])
