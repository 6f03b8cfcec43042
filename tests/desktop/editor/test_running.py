import threading

import pytest
from PySide6.QtCore import Qt

from notewright.errors import ModelError
from notewright.runs.events import Progress, Text
from tests.desktop.driver import MORE
from tests.scripted import call

ASK = "# Plan\n\n```ask\nWhat is open?\n```\n\nAfter\n"


def ctrl_enter(editor, page, line):
    page.view.go_to(line)
    editor.qtbot.keyClick(page.view, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)


def click_mark(editor, page):
    [(_, rect)] = page.blocks.marks.on_screen()
    editor.qtbot.mouseClick(page.view.viewport(), Qt.MouseButton.LeftButton, pos=rect.center().toPoint())


def card_of(page):
    [job] = page.blocks.jobs
    return job.card


def held(event, then):
    """A reply that reports `event` and goes on only when released."""
    release = threading.Event()

    def reply(request, cancel, listen):
        listen(event)
        while not release.is_set():
            cancel.sleep(0.01)
        return then

    return reply, release


def test_the_reply_streams_beside_typing_and_lands_as_one_undo_step(editor):
    page = editor.open(ASK)
    reply, release = held(Text(f"Two <b>things</b>.{MORE}"), "Two things.")
    editor.model.replies += [reply]
    click_mark(editor, page)
    editor.until(lambda: page.blocks.jobs and card_of(page).answer.toPlainText().startswith("Two <b>"))
    top = card_of(page).y()
    editor.type(page, 2, "above")
    editor.qtbot.keyClick(page.view, Qt.Key.Key_Return)
    editor.until(lambda: card_of(page).y() > top)
    below = next(rect for block, rect in page.view.visible_blocks() if block.blockNumber() == 6)
    assert card_of(page).geometry().bottom() < below.top()
    typed = page.buffer.text()
    assert typed == ASK.replace("\n\n```ask", "\nabove\n\n```ask")
    release.set()
    editor.rest()
    assert "```\n> 🤖 **assistant**" in editor.disk() and "> Two things.\n" in editor.disk()
    assert page.blocks.jobs == []
    assert page.view.textCursor().blockNumber() == 2
    page.view.undo()
    assert page.buffer.text() == typed


def test_running_again_replaces_the_reply(editor):
    page = editor.open(ASK.replace("\n", "\r\n"))
    editor.model.replies += ["First.", "Second."]
    for _ in range(2):
        ctrl_enter(editor, page, 4)
        editor.rest()
    assert "> Second.\r\n" in editor.disk() and "First." not in editor.disk()
    assert editor.disk().count("\n") == editor.disk().count("\r\n")


def test_a_task_typed_a_moment_ago_runs_and_is_ticked(editor):
    page = editor.open("")
    editor.model.replies += ["Done it."]
    page.view.insertPlainText("- [ ] Say hello 🤖 assistant")
    editor.tabs.run_at_cursor()
    editor.rest()
    assert editor.disk().startswith("- [x] Say hello 🤖 assistant ✅ 2026-03-02\n  > 🤖")
    editor.until(lambda: page.blocks.marks.all == [])


def test_the_mark_stops_a_run(editor):
    page = editor.open(ASK)
    editor.model.replies += [held(Progress("Reading the prompt", 1, 4), "Never.")[0]]
    click_mark(editor, page)
    editor.until(lambda: page.blocks.jobs and "Reading the prompt" in card_of(page).status.text())
    click_mark(editor, page)
    editor.rest()
    assert page.blocks.jobs == []
    assert page.buffer.text() == ASK


def test_a_stopped_reply_stays_on_its_card_and_out_of_the_note(editor):
    page = editor.open(ASK)
    editor.model.replies += [held(Text(f"Two things.{MORE}"), "Never.")[0]]
    click_mark(editor, page)
    editor.until(lambda: page.blocks.jobs and card_of(page).answer.toPlainText())
    click_mark(editor, page)
    editor.rest()
    assert card_of(page).status.text() == "Stopped"
    assert card_of(page).answer.toPlainText().startswith("Two things.")
    card_of(page).close_button.click()
    assert (page.blocks.jobs, page.buffer.text()) == ([], ASK)


@pytest.mark.parametrize("closing", ["tab", "window"])
def test_closing_stops_a_run(editor, closing):
    page = editor.open(ASK)
    editor.model.replies += [held(Text("Hm"), "Never.")[0]]
    ctrl_enter(editor, page, 3)
    editor.until(lambda: editor.model.requests)
    if closing == "tab":
        editor.tabs.close_current()
    else:
        editor.tabs.shutdown(lambda leaving: None)
    editor.rest()
    assert [run.status for run in editor.workspace.runs.list()] == ["cancelled"]
    assert editor.disk() == ASK


def test_a_fault_is_shown_and_no_model_is_called(editor):
    page = editor.open("```ask nobody\nHello\n```\n")
    ctrl_enter(editor, page, 2)
    editor.rest()
    assert "nobody" in card_of(page).message.text()
    assert editor.model.requests == []


def test_a_card_on_the_last_line_comes_into_view_and_fits_the_window(editor):
    page = editor.open("line\n" * 100 + "```ask nobody\nHello\n```")
    ctrl_enter(editor, page, 103)
    editor.rest()
    assert page.view.viewport().rect().contains(card_of(page).geometry())
    editor.tabs.resize(300, 600)
    editor.until(lambda: card_of(page).geometry().right() < page.view.viewport().width() < 300)


def test_ctrl_enter_outside_a_block_says_what_to_do(editor):
    page = editor.open(ASK)
    ctrl_enter(editor, page, 1)
    editor.rest()
    assert "Nothing to run" in editor.messages[0]
    assert page.buffer.text() == ASK


def test_an_error_is_shown_and_the_keyboard_can_try_again(editor, qtbot):
    page = editor.open(ASK)
    editor.model.replies += [ModelError("The <server> is down."), "Back."]
    ctrl_enter(editor, page, 3)
    editor.rest()
    assert "The <server> is down." in card_of(page).message.text()
    qtbot.keyClick(page.view, Qt.Key.Key_Escape)
    for key, focused in ((Qt.Key.Key_Tab, "Continue in console"), (Qt.Key.Key_Backtab, "Try again")):
        qtbot.keyClick(editor.tabs.focusWidget(), key)
        assert editor.tabs.focusWidget().accessibleName() == focused
    qtbot.keyClick(editor.tabs.focusWidget(), "x")
    assert page.buffer.text() == ASK
    qtbot.keyClick(editor.tabs.focusWidget(), Qt.Key.Key_Return)
    editor.rest()
    assert "> Back." in editor.disk()


def test_with_no_model_the_window_is_told(start_editor, qtbot):
    editor = start_editor(None)
    page = editor.open(ASK)
    with qtbot.waitSignal(editor.tabs.model_needed, timeout=20_000):
        ctrl_enter(editor, page, 3)
    assert "The console shows how" in card_of(page).message.text()
    assert page.buffer.text() == ASK


def test_a_run_stopped_by_its_folder_can_be_widened_once(editor):
    editor.write("Home/Wifi.md", "The word is otter.")
    page = editor.open(ASK, "Work/Plan.md")
    editor.model.replies += [call("read_note", title="Home/Wifi.md"), "I cannot see it."]
    ctrl_enter(editor, page, 3)
    editor.rest()
    assert list(editor.buttons(card_of(page))) == ["Run on the whole vault", "Continue in console"]
    editor.model.replies = [call("read_note", title="Home/Wifi.md"), "Otter."]
    editor.press(card_of(page), "Run on the whole vault")
    assert "otter" in editor.workspace.runs.list()[0].steps[0]["result"]["text"]
    assert page.blocks.jobs == []
    assert "scope=vault" not in editor.disk("Work/Plan.md")


def test_allowing_changes_sends_the_approval_to_the_console(editor):
    page = editor.open(ASK)
    sent = []
    editor.tabs.continue_in_console.connect(sent.append)
    adding = call("append_note", title="Note", text="Added")
    editor.model.replies += [adding, "I may not."]
    ctrl_enter(editor, page, 3)
    editor.rest()
    editor.model.replies = [adding, "There."]
    editor.press(card_of(page), "Allow changes")
    [waiting] = sent
    assert waiting.status == "needs_approval" and "Added" not in editor.disk()
    editor.tabs.run_ended(editor.workspace.decide(waiting.approval, True))
    editor.rest()
    assert page.blocks.jobs == []
    assert editor.disk().rstrip().endswith("Added")


def test_a_question_offers_the_console(editor):
    page = editor.open(ASK)
    sent = []
    editor.tabs.continue_in_console.connect(sent.append)
    editor.model.replies += ["Which project do you mean?"]
    ctrl_enter(editor, page, 3)
    editor.rest()
    editor.press(card_of(page), "Continue in console")
    assert [run.answer for run in sent] == ["Which project do you mean?"]


@pytest.mark.parametrize(("path", "wider"), [("Plan.md", []), ("Work/Plan.md", ["Run on the whole vault"])])
def test_a_request_that_was_not_carried_out_offers_a_way_on(editor, path, wider):
    page = editor.open(ASK, path)
    editor.model.replies += [call("make_tea"), "That went wrong."]
    ctrl_enter(editor, page, 3)
    editor.rest()
    assert card_of(page).status.text() == "Not completed"
    assert list(editor.buttons(card_of(page))) == [*wider, "Continue in console"]
