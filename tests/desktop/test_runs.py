import os
import threading

from notewright.desktop.editor import buffer
from notewright.desktop.worker import background
from tests.desktop.conftest import NOTES
from tests.desktop.driver import Held
from tests.dying import killed
from tests.scripted import call

ADD = call("append_note", title="Plan", text="Ring <b>Sam</b>")
PLAN = "Garden/Plan.md"


def disk(root, path=PLAN):
    return (root / path).read_bytes().decode()


def approved(app, button="Approve"):
    turn = app.ask("Add <i>Sam</i>")
    app.press(button, turn)
    app.settle()
    return turn


def runs(app, run=None):
    app.window.records.show_run(run)
    app.settle()
    return app.window.records.screen


def test_undo_in_the_console_keeps_typing_in_the_open_note(launch, root):
    app = launch(ADD, "Fine.")
    view = app.open(PLAN, 1)
    turn = approved(app)
    view.insertPlainText("Typed\n")
    app.click(turn.undo)
    app.settle()
    assert disk(root) == view.note.text() == "Typed\n" + NOTES[PLAN]
    assert turn.undone.text() == "Its changes were undone." and not turn.undo.isVisible()


def test_a_note_that_cannot_be_saved_stops_an_undo_before_it_begins(launch, root):
    app = launch(call("add_task", text="Glue"), ADD, "Fine.")
    turn = approved(app)
    app.press("Approve", turn)
    app.settle()
    app.open(PLAN, 1).insertPlainText("Mine ")
    (root / PLAN).write_bytes(b"Theirs " + (root / PLAN).read_bytes())
    app.until(lambda: app.window.tabs.current_page().buffer.trouble == "conflict")
    app.click(turn.undo)
    app.settle()
    assert turn.undone.text().startswith("Nothing was undone.") and "Glue" in disk(root, "Inbox.md")
    app.press("Take theirs")


def test_always_allow_and_revoking_it_in_settings(launch):
    app = launch(ADD, "Fine.", ADD, "Fine.", ADD)
    approved(app, "Always allow")
    assert app.ask("Again").run.status == "done"
    dialog = app.window.open_settings()
    dialog.pages.setCurrentWidget(dialog.agents)
    app.press("Revoke", dialog)
    dialog.agents.keep_days.setValue(7)
    app.click(dialog.save)
    app.settle()
    assert app.window.workspace.settings.keep_days == 7
    assert app.ask("Again").run.status == "needs_approval"


def test_the_screen_shows_the_trail_as_a_tree_and_undoes(launch, root):
    app = launch(ADD, "Fine.")
    app.click(approved(app).trail)
    app.settle()
    screen = app.window.records.screen
    detail, trail = screen.detail, screen.detail.trail
    assert detail.title.text() == "Add <i>Sam</i>" and detail.changes[0].accessibleName() == f"Changed {PLAN}"
    items = {branch.title: item for item, branch in trail.items}
    assert items["You approved"].parent() is items["notes.append"]
    assert items["notes.append"].parent() is items["append_note"] and items["append_note"].text(1)
    trail.tree.setCurrentItem(items["Model: reply"])
    assert all(words in trail.details.toPlainText() for words in ("You are the assistant", "Add <i>Sam</i>"))
    app.click(detail.undo)
    app.settle()
    assert disk(root) == NOTES[PLAN] and "Undone" in screen.listing.rows[0].remark
    assert not app.turns[0].undo.isVisible()
    assert runs(app, "gone").nothing.heading.text() == "That run is gone"


def test_the_screen_resumes_a_killed_run(launch, furnished):
    script = "opened(call('add_task', text='Glue'), lambda *_: os._exit(9)).ask('Add', approve=True)"
    killed(furnished, script)
    app = launch("Fine.")
    assert app.turns[0].rows and app.turns[0].undo.isVisible()
    app.click((screen := runs(app)).detail.resume)
    app.settle()
    assert screen.detail.answer.toPlainText() == app.turns[0].answer.toPlainText() == "Fine."
    assert disk(furnished, "Inbox.md").count("Glue") == 1


def test_a_fires_approval_is_reached_from_the_console(launch, furnished):
    block = "```automation\nid: nightly\nevery: hourly\ndo: ask Add Sam\naccess: write\n```\n"
    (furnished / "Auto.md").write_text(block)
    app = launch("Hello.", ADD, "Fine.")
    app.ask("Hi")
    automations = app.window.workspace.automations
    [automation] = automations.current()
    automations.approve(automation)
    background(app.window, lambda: automations.run_now(automation))
    app.settle()
    app.console.focus_approval()
    app.settle()
    screen = app.window.records.screen
    app.press("Approve", screen)
    app.settle()
    assert "Ring" in disk(furnished) and "Fine." in disk(furnished, "Auto.md")
    screen.filter.choose("fires")
    screen.filter.activated.emit(0)
    app.settle()
    assert [row.title for row in screen.listing.rows] == ["nightly: Add Sam"]


def test_a_run_in_the_background_gives_way_and_tells_the_inbox(launch):
    held, asked = Held(then=call("clock")), []
    app = launch(held, lambda request, *_: asked.append(request.background) or "It is late.")
    app.start("Take your time")
    app.until(held.reached.is_set)
    app.press("Continue in the background")
    workspace = app.window.workspace
    app.until(lambda: workspace.state.query("SELECT 1 FROM background"))
    assert app.turns == [] and not app.console.conversation.busy and workspace.inbox.entries() == []
    held.release.set()
    app.settle()
    [entry] = workspace.inbox.entries()
    assert (entry.title, entry.text, asked) == (
        "assistant has finished: Take your time",
        "It is late.",
        [True],
    )


def test_a_version_and_a_trashed_note_are_restored(launch, root):
    app = launch(ADD, "Fine.")
    view = app.open(PLAN)
    approved(app)
    app.shortcut("Ctrl+Shift+H")
    dialog = app.dialog()
    app.settle()
    assert "Ring <b>Sam</b>" in dialog.preview.toPlainText()
    app.click(dialog.restore)
    app.settle()
    assert disk(root) == view.note.text() == NOTES[PLAN]
    app.window.workspace.call("notes.trash", {"path": "Inbox.md"})
    app.window.records.show_trash()
    app.settle()
    app.qtbot.keyClicks(app.dialog().listing, "\r")
    app.until(lambda: app.window.tabs.current_path() == "Inbox.md")
    assert disk(root, "Inbox.md") == NOTES["Inbox.md"]


def test_typing_is_kept_until_it_is_saved(launch, monkeypatch):
    monkeypatch.setattr(buffer, "AUTOSAVE_MS", 600_000)
    app = launch()
    state = app.window.workspace.state
    app.open(PLAN, 1).insertPlainText("Typed ")
    app.until(lambda: state.query("SELECT text FROM unsaved") == [(b"Typed " + NOTES[PLAN].encode(),)])
    app.window.tabs.save_all()
    app.settle()
    assert state.query("SELECT * FROM unsaved") == []


def test_typing_held_back_by_a_conflict_survives_a_crash_unless_discarded(launch, root):
    app = launch()
    state = app.window.workspace.state
    app.open(PLAN, 1).insertPlainText("Mine ")
    (root / PLAN).write_bytes(b"Theirs " + NOTES[PLAN].encode())
    app.until(lambda: app.window.tabs.current_page().buffer.trouble == "conflict")
    app.settle()
    # What a crash at this moment would leave.
    state.query("INSERT INTO unsaved SELECT path, '0 0', base, text FROM unsaved")
    app.window.tabs.close_current()
    app.press("Discard my changes", app.dialog())
    app.settle()
    assert state.query("SELECT owner FROM unsaved") == [("0 0",)]
    app.close()
    app = launch()
    assert (disk(root)[:6], disk(root, "Garden/Plan (recovered).md")) == ("Theirs", "Mine " + NOTES[PLAN])
    assert "Plan (recovered).md" in app.window.workspace.inbox.entries()[0].text


def test_a_write_to_an_open_note_returns_only_once_it_is_on_disk(launch, root, monkeypatch):
    app = launch()
    app.open(PLAN)
    syncing, go, seen = threading.Event(), threading.Event(), []
    monkeypatch.setattr(os, "fsync", lambda _: (syncing.set(), go.wait(30)))

    def write():
        app.window.workspace.call("notes.append", {"path": PLAN, "text": "More"})
        seen.append(disk(root))

    background(app.window, write)
    app.until(syncing.is_set)
    go.set()
    app.settle()
    assert seen[0].endswith("More\n")
