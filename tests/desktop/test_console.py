import os
import re

import pytest
from PySide6.QtCore import Qt

from notewright.errors import ModelError
from notewright.runs.events import Progress, Text
from notewright.runs.tree import tree
from notewright.workspace import Workspace
from tests.desktop.driver import MORE, Held
from tests.scripted import Scripted, call

ADD = call("append_note", title="Inbox", text="Ring <b>Sam</b>")


def inbox(root):
    return (root / "Inbox.md").read_text(encoding="utf-8")


def prompt(model):
    return "\n".join(message.text for message in model.requests[-1].messages)


def messages(app):
    return [turn.message.toPlainText() for turn in app.turns]


def test_enter_sends_and_shift_enter_starts_a_line(launch, qtbot):
    app = launch("Hello **there**.")
    box = app.console.composer.input
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert app.turns == []
    qtbot.keyClicks(box, "<i>One")
    qtbot.keyClick(box, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    turn = app.ask("two")
    assert (turn.run.message, turn.message.toPlainText()) == ("<i>One\ntwo", "<i>One\ntwo")
    assert (turn.answer.toPlainText(), box.toPlainText()) == ("Hello there.", "")


def test_an_example_fills_the_box(launch):
    app = launch()
    app.click(app.console.suggestions.examples[0])
    assert app.console.composer.text() == "What is due this week?"


def test_progress_and_text_show_as_they_come_and_stop_ends_the_run(launch):
    held = Held(Progress("Reading the prompt", 1, 4))
    app = launch(held)
    app.start("Tell me a story")
    [turn] = app.turns
    app.until(lambda: turn.activity.text() == "Reading the prompt · 25%")
    for words in ("It began.\n\n", "It went on.\n\n", MORE):
        held.listen(Text(words))
    app.until(lambda: turn.answer.toPlainText().startswith("It began.\nIt went on."))
    app.start("Too soon")
    app.click(app.console.composer.stop)
    app.settle()
    assert (turn.run.status, turn.ending.text()) == ("cancelled", "Stopped.")
    assert (app.turns, app.console.composer.text()) == ([turn], "Too soon")
    assert turn.answer.isVisible() and turn.answer.toPlainText().startswith("It began.")


def test_a_reply_that_breaks_off_stays_in_view_above_the_error(launch):
    held = Held(f"It began.{MORE}", then=ModelError("The server broke off."))
    held.release.set()
    turn = launch(held).ask("Tell me a story")
    assert turn.answer.toPlainText().startswith("It began.")
    assert turn.ending.text() == "The server broke off."


def test_a_notice_is_shown(launch):
    app = launch("Words. " * 6000, "Short.")
    app.ask("Say a lot")
    assert "oldest" in app.ask("And now?").notices.text()


def test_escape_stops_the_run(launch):
    held = Held()
    app = launch(held)
    app.shortcut("Ctrl+3")
    app.start("Take your time")
    app.until(held.reached.is_set)
    app.shortcut("Esc")
    app.settle()
    assert app.turns[0].run.status == "cancelled"


def test_it_follows_the_stream_only_from_the_bottom(launch):
    held = Held("Line\n\n" * 80)
    app = launch(held)
    app.start("Go on")
    bar = app.console.conversation.verticalScrollBar()
    app.until(lambda: bar.value() == bar.maximum() > 500)
    bar.setValue(100)
    end = bar.maximum()
    held.listen(Text("More\n\n" * 20))
    app.until(lambda: bar.maximum() > end)
    assert bar.value() == 100


def test_tool_calls_open_to_show_arguments_and_result_or_error(launch):
    app = launch(call("make_tea", milk=True), call("read_note", title="Plan"), "Dig the beds.")
    failed, read = app.ask("What is the plan?").rows
    assert not read.details.isVisible()
    app.click(failed.header)
    app.click(read.header)
    assert '"title": "Plan"' in read.details.toPlainText()
    assert "sow the parsnips" in read.details.toPlainText()
    assert failed.header.accessibleName().startswith("make_tea failed")
    assert failed.step["error"] in failed.details.toPlainText()


def test_a_failed_run_says_why_and_can_be_tried_again(launch):
    app = launch(ModelError("The <server> is down."), "Hello.")
    turn = app.ask("Hi")
    assert turn.ending.text() == "The <server> is down."
    app.click(turn.again)
    app.settle()
    assert app.turns[-1].answer.toPlainText() == "Hello."


def test_a_wikilink_in_an_answer_opens_the_note(launch, qtbot):
    app = launch("[[Plan]] has it.")
    answer = app.ask("Where?").answer
    at = answer.cursorRect(answer.document().find("l")).center()
    qtbot.mouseClick(answer.viewport(), Qt.MouseButton.LeftButton, pos=at)
    app.until(lambda: app.window.tabs.current_path() == "Garden/Plan.md")


def test_threads_and_their_agents_survive_a_restart(launch, qtbot):
    app = launch("One.", "Two.", "Three.")
    app.ask("First")
    app.ask("Second")
    app.shortcut("Ctrl+T")
    app.console.composer.agent.choose("chat")
    assert app.ask("Third").run.agent == "chat"
    app.close()
    app = launch()
    assert (messages(app), app.console.composer.agent.currentText()) == (["Third"], "chat")
    qtbot.keyClick(app.console.picker, Qt.Key.Key_Down)
    app.settle()
    assert [turn.answer.toPlainText() for turn in app.turns] == ["One.", "Two."]
    assert app.console.composer.agent.currentText() == "assistant"


def test_a_long_thread_loads_a_page_at_a_time(launch, furnished, monkeypatch):
    monkeypatch.setattr("notewright.desktop.console.conversation.PAGE", 2)
    with Workspace(furnished, model=Scripted("Yes.", "Yes.", "Yes.")) as other:
        for text in "abc":
            other.ask(text, thread="long")
    app = launch()
    assert messages(app) == ["b", "c"]
    app.click(app.console.conversation.earlier)
    app.settle()
    assert messages(app) == ["a", "b", "c"]
    assert not app.console.conversation.earlier.isVisible()


def test_a_run_goes_on_while_another_thread_is_shown(launch):
    held = Held(then="Slow answer.")
    app = launch(held, "Quick answer.")
    app.start("Slow")
    app.until(lambda: held.reached.is_set() and app.console.conversation.thread_id)
    slow = app.console.conversation.thread_id
    app.console.new_thread()
    app.start("Quick")
    app.until(lambda: app.turns[0].run)
    app.console.show_thread(slow)
    assert app.console.composer.stop.isVisible()
    held.release.set()
    app.settle()
    assert [turn.answer.toPlainText() for turn in app.turns] == ["Slow answer."]


def test_a_thread_is_deleted_after_a_yes(launch):
    app = launch("Hello.")
    app.ask("Hi")
    app.console.delete_thread()
    app.press("Delete", app.dialog())
    app.settle()
    assert (app.turns, app.window.workspace.threads.list()) == ([], [])


def test_an_approval_shows_the_diff_and_is_decided_once(launch, furnished):
    app = launch(ADD, "Added.")
    turn = app.ask("Note that down")
    [card] = turn.cards.values()
    assert re.search(r"^\+ .*Ring <b>Sam</b>$", card.diff.toPlainText(), re.MULTILINE)
    assert "Sam" not in inbox(furnished)
    app.shortcut("Ctrl+4")
    assert card.approve.hasFocus()
    app.click(card.approve)
    card.approve.click()
    card.deny.click()
    app.settle()
    assert inbox(furnished).count("Sam") == 1
    assert (turn.run.status, card.verdict.text(), turn.notices.text()) == ("done", "Approved", "")
    assert [row.step["name"] for row in turn.rows] == ["append_note"]
    assert not card.approve.isVisible()


@pytest.mark.parametrize("repeated", [False, True])
def test_a_changes_receipt_is_shown_once_whatever_the_model_says(launch, repeated):
    receipt = "Added to [[Inbox]]: Ring <b>Sam</b>"
    app = launch(call("read_note", title="Inbox"), ADD, receipt if repeated else "Nothing happened.")
    app.ask("Note that down")
    app.press("Approve")
    app.settle()
    app.close()
    [turn] = launch().turns
    views = [*(row.receipt for row in turn.rows), turn.answer]
    shown = [view.toPlainText() for view in views if view.isVisible()]
    assert shown == ["Added to Inbox: Ring <b>Sam</b>", *([] if repeated else ["Nothing happened."])]


def test_a_request_that_was_not_carried_out_is_marked(launch):
    app = launch("Hello.", call("make_tea"), "All is well.")
    assert app.ask("Hi").ending.text() == ""
    assert app.ask("Make tea").ending.text() == "The request was not completed."


def test_a_denial_changes_nothing(launch, furnished):
    app = launch(ADD, "Left alone.")
    [card] = app.ask("Note that down").cards.values()
    for keys in ("Ctrl+4", "Tab", "Space"):
        app.shortcut(keys)
    app.settle()
    assert app.console.composer.input.hasFocus()
    assert card.verdict.text() == "Denied"
    assert "Sam" not in inbox(furnished)
    [turn] = app.turns
    assert turn.rows[0].header.accessibleName().startswith("append_note declined · ")
    assert turn.ending.text() == "You declined the change."
    assert turn.run.steps[0].keys() == {"kind", "name", "args", "error"}
    branches = tree(app.window.workspace.runs.trail(turn.run.id))
    [tool] = [each for each in branches if each.kind == "tool"]
    assert not tool.failed and [(c.title, c.failed) for c in tool.children] == [
        ("notes.append: declined", False)
    ]


def test_an_approval_waits_through_a_restart(launch, furnished):
    app = launch(ADD)
    app.ask("Note that down")
    app.close()
    app = launch("Added.")
    app.press("Approve")
    app.settle()
    assert "Sam" in inbox(furnished)


def test_a_decision_made_elsewhere_stands(launch, furnished):
    app = launch(ADD)
    turn = app.ask("Note that down")
    [card] = turn.cards.values()
    with Workspace(furnished, model=Scripted("Left alone.")) as other:
        other.decide(turn.run.approval, False)
    app.click(card.approve)
    app.settle()
    assert (card.verdict.text(), turn.run.status) == ("Denied", "done")
    assert "already denied" in turn.notices.text()
    assert "Sam" not in inbox(furnished)


def test_an_interrupted_run_can_be_resumed(launch, furnished):
    with Workspace(furnished, model=Scripted(SystemExit())) as other, pytest.raises(SystemExit):
        other.ask("Hi")
    with Workspace(furnished) as other:
        other.state.query("UPDATE runs SET owner = ?", f"{os.getpid()} 0")
    app = launch("Hello.")
    app.press("Resume")
    app.settle()
    assert [turn.answer.toPlainText() for turn in app.turns] == ["Hello."]


def test_a_refused_block_is_sent_again_from_the_console_with_its_note(launch):
    read = call("read_note", title="Inbox")
    model = Scripted(read, "I cannot see it.", read, "Seeds.")
    app = launch(model=model)
    app.run_block("Garden/Plan.md", 8)
    app.press("Continue in console")
    app.press("Send again from the console")
    app.settle()
    assert messages(app) == ["What is in the inbox?"] * 2
    assert app.turns[0].origin.text() == "Asked in Garden/Plan.md"
    assert "Buy seeds" in prompt(model)
    assert "sow the parsnips" in prompt(model)


def test_a_blocks_approval_is_decided_in_the_console_and_its_reply_lands(launch, furnished):
    (furnished / "Do.md").write_text("```ask access=write\nNote that down\n```\n")
    app = launch(ADD, "Added.")
    app.run_block("Do.md", 2)
    [job] = app.window.tabs.current_page().blocks.jobs
    app.press("Approve")
    app.until(lambda: "🤖" in (furnished / "Do.md").read_text(encoding="utf-8"))
    app.settle()
    assert "Sam" in inbox(furnished)
    assert job.run.status == "done"


def test_a_blocks_card_says_that_its_change_was_denied(launch, furnished):
    (furnished / "Do.md").write_text("```ask access=write\nNote that down\n```\n")
    app = launch(ADD, "Left alone.")
    app.run_block("Do.md", 2)
    [job] = app.window.tabs.current_page().blocks.jobs
    app.press("Deny")
    app.settle()
    assert (job.card.status.text(), job.card.message.text()) == ("Declined", "You denied the change.")
    assert "Sam" not in inbox(furnished)


def test_stop_also_stops_the_notes_block(launch):
    held = Held()
    app = launch(held)
    app.window.tabs.open("Welcome.md", 6)
    app.shortcut("Ctrl+Return")
    app.until(held.reached.is_set)
    app.shortcut("Ctrl+.")
    app.settle()
    assert [run.status for run in app.window.workspace.runs.list()] == ["cancelled"]


def test_an_approval_that_waits_in_another_thread_is_found(launch):
    app = launch(ADD)
    app.ask("Note that down")
    app.shortcut("Ctrl+T")
    app.shortcut("Ctrl+4")
    app.settle()
    assert [card.pending for card in app.turns[0].cards.values()] == [True]
