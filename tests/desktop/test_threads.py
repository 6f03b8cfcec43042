from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from notewright.desktop.console.cards import TableCard
from notewright.desktop.links.picker import Picker
from tests.scripted import Scripted, call


def test_a_thread_is_renamed_found_and_exported(launch, tmp_path):
    app = launch("The crème is in the fridge.", "Other.")
    app.ask("Where is it?")
    app.console.keeping.rename()
    field = app.dialog().field
    app.qtbot.keyClicks(field, "Pudding\r")
    app.until(lambda: app.console.picker.currentText() == "Pudding")
    app.console.new_thread()
    app.ask("Something else")
    picker = app.console.keeping.find()
    picker.query.setText("CREME")
    app.settle()
    assert [each.name for each in picker.rows.options] == ["Pudding"]
    app.qtbot.keyClick(picker.query, Qt.Key.Key_Return)
    app.until(lambda: app.console.picker.currentText() == "Pudding")
    app.console.keeping.export()
    dialog = app.dialog()
    dialog.fileSelected.emit(str(tmp_path / "out.md"))
    dialog.close()
    app.settle()
    text = (tmp_path / "out.md").read_text(encoding="utf-8")
    assert text.startswith("# Pudding\n") and "The crème is in the fridge." in text


def test_an_edited_message_takes_the_place_of_the_old_one_and_all_after_it(launch):
    model = Scripted("A", "B", "C", "D")
    app = launch(model=model)
    first = app.ask("One")
    app.ask("Two")
    app.click(first.edit)
    first.editor.setPlainText("Three")
    app.press("Send", first)
    app.until(lambda: len(app.turns) == 3 and first.replaced.isVisible())
    assert [each.text for each in model.requests[-1].messages[1:] if each.text in ("A", "B")] == []
    app.click(app.turns[-1].retry)
    app.until(lambda: app.turns[-1].answer.toPlainText() == "D")
    app.settle()
    assert [turn.replaced.isVisible() for turn in app.turns] == [True, True, True, False]


def test_asking_again_after_a_change_asks_first(launch):
    app = launch(call("add_task", text="Buy milk"), "Added.")
    turn = app.ask("Add milk")
    app.press("Approve")
    app.settle()
    app.click(turn.retry)
    assert "Buy milk" in app.dialog().text()
    app.press("Cancel", app.dialog())
    assert len(app.turns) == 1


def test_an_answer_is_saved_to_a_note_where_nothing_in_it_can_run(launch, furnished):
    app = launch("Try this:\n\n```ask\nWhy?\n```")
    app.click(app.ask("How to ask?").save)
    app.settle()
    app.qtbot.keyClick(app.window.findChild(Picker).query, Qt.Key.Key_Return)
    app.settle()
    assert (
        (furnished / "How to ask.md").read_text().startswith("## How to ask?\n\nTry this:\n\n```text ask\n")
    )


def test_rows_are_a_card_whose_text_form_is_copied(launch):
    app = launch(call("list_tasks"), "One is open.")
    turn = app.ask("What is open?")
    [card] = turn.further
    assert isinstance(card, TableCard) and "Buy seeds" in card.toPlainText()
    app.click(turn.copy)
    assert "| 1 | Buy seeds | Tue 2026-03-03 | [[Inbox]] |" in QApplication.clipboard().text()


def test_the_first_run_offers_a_folder_and_names_the_model(launch):
    app = launch(vault=None)
    dialog = app.dialog()
    app.until(lambda: "scripted, on this machine" in dialog.model.text())
    app.press("Try the starter vault", dialog)
    app.until(lambda: app.window.tabs.current_path() == "Welcome.md")
    app.close()
    assert not launch(vault=None).window.findChildren(type(dialog))
