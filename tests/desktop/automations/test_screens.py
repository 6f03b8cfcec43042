import threading
from datetime import timedelta

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication, QWidget

from notewright.automations.automations import Automations
from notewright.desktop import caret
from notewright.desktop.automations.badges import Badges
from notewright.desktop.automations.inbox import PAGE
from notewright.desktop.theme import colors
from notewright.settings import is_paused, set_paused
from notewright.store.database import Database
from notewright.workspace import Workspace, starter_vault
from tests.conftest import NOW
from tests.desktop.driver import Held
from tests.scripted import call

SOW = {"do": "ask Add a task to sow beans", "more": "access: write\n"}


def block(do="tool tasks.list", name="check", every="10 min", more=""):
    return f"```automation\nid: {name}\nevery: {every}\ndo: {do}\n{more}```\n"


@pytest.fixture
def start(launch, furnished):
    def start(text=None, *replies, approved=False):
        (furnished / "Jobs.md").write_bytes((text or block()).encode())
        if approved:
            with Workspace(furnished, clock=lambda: NOW) as other:
                other.automations.approve(other.automations.get("check"))
        app = launch(*replies)
        app.open("Jobs.md", 2)
        return app

    return start


def badges(app):
    return app.window.tabs.current_page().findChild(Badges)


def shown(app):
    return [badge.status for badge in badges(app).all]


def click_badge(app, place=0):
    at = badges(app).on_screen()[place][1].center().toPoint()
    app.qtbot.mouseClick(app.window.tabs.current_page().view.viewport(), Qt.MouseButton.LeftButton, pos=at)


def opened(app, keys):
    app.shortcut(keys)
    screen = app.dialog()
    app.settle()
    return screen


def test_the_badge_opens_the_terms_and_only_approve_approves(start, qtbot):
    app = start(block("ask Is <b>this</b> \u202edue?"))
    assert shown(app) == ["unapproved"]
    click_badge(app)
    terms = app.dialog().terms.toPlainText()
    assert app.dialog().geometry().bottom() < app.window.geometry().bottom()
    for words in ("Every 10 minutes", "09:24", "Is <b>this</b> \\u202edue?", "whole vault", "change nothing"):
        assert words in terms
    qtbot.keyClick(app.dialog().focusWidget(), Qt.Key.Key_Return)
    app.settle()
    assert app.window.workspace.automations.get("check").status == "unapproved"
    app.press("Approve", opened(app, "Ctrl+Return"))
    app.until(lambda: shown(app) == ["active"])
    app.settle()
    click_badge(app)
    app.press("Show in Automations", app.dialog())
    app.until(lambda: app.dialog().detail.title.text() == "check")


def test_an_unsaved_edit_is_saved_and_asks_again(start, furnished, qtbot):
    app = start(block("ask What is due"), approved=True)
    view = app.open("Jobs.md", 4)
    qtbot.keyClick(view, Qt.Key.Key_End)
    qtbot.keyClicks(view, " today?")
    click_badge(app)
    assert "What is due today?" in app.dialog().terms.toPlainText()
    assert "have changed" in app.dialog().intro.text()
    assert "today?" in (furnished / "Jobs.md").read_text()
    app.until(lambda: shown(app) == ["unapproved"])


def test_a_block_that_changes_under_the_confirmation_is_not_approved(start, furnished):
    app = start()
    click_badge(app)
    dialog = app.dialog()
    (furnished / "Jobs.md").write_text(block('tool notes.trash{"path": "Inbox.md"}'))
    app.press("Approve", dialog)
    app.until(lambda: "changed since it was shown" in dialog.problem.text())
    assert app.window.workspace.automations.get("check").status == "unapproved"


def test_of_two_equal_blocks_the_clicked_one_is_approved(start):
    app = start("```automation\nevery: hourly\ndo: tool clock.now\n```\n\n" * 2)
    click_badge(app, 1)
    app.press("Approve", app.dialog())
    app.until(lambda: shown(app) == ["unapproved", "active"])


def test_faults_show_at_the_block_and_in_the_list(start, furnished):
    app = start(block(name="bad", every="now and then") + "\n" + block())
    view = app.window.tabs.current_page().view
    assert shown(app) == ["invalid", "unapproved"]
    fence = view.note.findBlockByNumber(4)
    assert view.blockBoundingRect(fence).height() > view.spacing.text_height(fence) + 20
    click_badge(app)
    app.until(lambda: "is not a schedule" in app.window.status.currentMessage())
    (furnished / "Garden" / "Copy.md").write_text(block())
    app.until(lambda: "also used in Garden/Copy.md" in badges(app).all[1].reason)
    screen = opened(app, "Ctrl+6")
    assert [row.remark.split()[0] for row in screen.list.rows] == ["Invalid"] * 3
    assert not screen.detail.approve.isVisible() and not screen.detail.run.isVisible()


def test_keys_are_coloured_and_a_hash_in_the_action_is_no_comment(start):
    note = start(block("ask About #garden", every="hourly # often")).window.tabs.current_page().view.note

    def inks(line):
        return [
            each.format.foreground().color().name()
            for each in note.findBlockByNumber(line).layout().formats()
            if each.format.foreground().style() != Qt.BrushStyle.NoBrush
        ]

    assert inks(2)[0] == inks(3)[0] == colors().accent
    assert colors().muted in inks(2) and colors().muted not in inks(3)


def test_the_screen_approves_runs_pauses_and_revokes_off_the_ui_thread(start, furnished, monkeypatch, qtbot):
    app, threads, query = start(), set(), Database.query
    monkeypatch.setattr(Database, "query", lambda *a: threads.add(threading.current_thread()) or query(*a))
    screen = opened(app, "Ctrl+6")
    detail = screen.detail
    app.press("Review and approve…", screen)
    app.press("Approve")
    app.press("Run now", screen)
    app.until(lambda: [row.title for row in detail.history.rows] == ["Mon 2 Mar, 09:14 · Done"])
    assert "Buy seeds" in detail.history.rows[0].remark
    assert "Mon 2 Mar, 09:24" in detail.facts.toPlainText()
    app.until(lambda: "Buy seeds" in (furnished / "Jobs.md").read_text(encoding="utf-8"))
    height = detail.pause.y()
    app.press("Pause", screen)
    app.until(lambda: detail.status.text() == "Paused · You paused it.")
    app.settle()
    assert detail.pause.y() == height
    app.press("Resume", screen)
    app.until(lambda: detail.status.text() == "Active")
    app.press("Revoke", screen)
    app.until(lambda: shown(app) == ["unapproved"])
    app.open("Inbox.md")
    app.press("Go to block", screen)
    app.until(lambda: app.at() == ("Jobs.md", 1))
    opened(app, "Ctrl+6")
    detail.history.setCurrentRow(0)
    with qtbot.waitSignal(app.window.automations.run_asked):
        qtbot.keyClick(detail.history, Qt.Key.Key_Return)
    opened(app, "Ctrl+Shift+I")
    assert threading.main_thread() not in threads


def test_the_starter_vault_s_automation_has_something_to_show(launch):
    app = launch(vault=starter_vault())
    app.open("Daily check.md")
    app.until(lambda: shown(app) == ["unapproved"])
    screen = opened(app, "Ctrl+6")
    app.press("Review and approve…", screen)
    app.press("Approve")
    app.press("Run now", screen)
    app.until(lambda: any("Return the tape measure" in row.remark for row in screen.detail.history.rows))


def test_the_empty_screen_s_example_works_and_reminders_can_be_cancelled(launch, furnished):
    app = launch()
    screen, workspace = opened(app, "Ctrl+6"), app.window.workspace
    assert screen.empty.isVisible()
    (furnished / "Jobs.md").write_text(screen.example.toPlainText())
    app.until(lambda: [row.remark for row in screen.list.rows] == ["Not approved · Jobs.md"])
    workspace.call("reminders.add", {"text": "Call Sam", "at": "in 20 minutes"})
    app.until(lambda: screen.tabs.tabText(1) == "Reminders (1)")
    screen.tabs.setCurrentIndex(1)
    assert screen.reminders.item(0).text() == "Call Sam, Mon 2 Mar, 09:34"
    app.press("Cancel reminder", screen)
    app.until(lambda: not screen.reminders.rows)
    assert workspace.reminders.waiting(None) == []


def test_the_window_fires_what_is_due_into_the_open_note_and_notifies(start, notified):
    app = start(approved=True)
    app.now = NOW + timedelta(minutes=10)
    app.until(lambda: app.window.inbox_button.text().strip() == "1 unread" and notified())
    assert app.window.tabs.current_page().buffer.text().count("Buy seeds") == 1
    assert [arguments[-2] for arguments in notified()] == ["check"]
    [card] = opened(app, "Ctrl+Shift+I").entries.values()
    assert card.new.isVisible() and "Buy seeds" in card.text.toPlainText()
    app.until(lambda: app.window.inbox_button.text().strip() == "Inbox")


@pytest.mark.parametrize(("choice", "sown"), [("Approve", 1), ("Always allow", 1), ("Deny", 0)])
def test_a_fire_s_write_waits_in_the_inbox_and_is_decided_once(start, furnished, choice, sown):
    app = start(block(**SOW), call("add_task", text="Sow beans"), "That is settled.", approved=True)
    app.now = NOW + timedelta(minutes=10)
    app.until(lambda: "1 to approve" in app.window.inbox_button.text())
    app.until(app.window.workspace.inbox.entries)
    assert app.window.workspace.inbox.unread() == 0
    inbox = opened(app, "Ctrl+Shift+I")
    [card] = inbox.approvals.values()
    assert not inbox.entries
    assert "+ - [ ] Sow beans" in card.diff.toPlainText()
    assert not card.isAncestorOf(QApplication.focusWidget())
    stops = [
        w for w in inbox.findChildren(QWidget) if w.focusPolicy() & Qt.FocusPolicy.TabFocus and w.isVisible()
    ]
    assert all(
        QAccessible.queryAccessibleInterface(w.focusProxy() or w).text(QAccessible.Text.Name) for w in stops
    )
    app.press(choice, card)
    card.decided.emit(True)
    app.until(lambda: "> 🤖" in app.window.tabs.current_page().buffer.text())
    app.settle()
    assert (furnished / "Jobs.md").read_text(encoding="utf-8").count("[ ] Sow beans") == sown
    assert not card.pending and not inbox.problem.text()


def test_an_approval_decided_elsewhere_loses_its_buttons(start):
    app = start(block(**SOW), call("add_task", text="Sow beans"), "Left alone.", approved=True)
    app.now = NOW + timedelta(minutes=10)
    inbox = opened(app, "Ctrl+Shift+I")
    app.until(lambda: inbox.approvals)
    [(approval, card)] = inbox.approvals.items()
    app.window.workspace.decide(approval, False)
    app.until(lambda: card.verdict.text() == "Denied")


def test_a_reminder_shows_as_plain_text_under_any_flood_until_cleared(launch):
    app = launch()
    workspace = app.window.workspace
    with workspace.state.transaction():
        workspace.inbox.add("Reminder", "<b>Call</b> *Sam*")
        for number in range(PAGE + 5):
            workspace.inbox.add("job", "Done.", None, f"run{number}")
    inbox = opened(app, "Ctrl+Shift+I")
    app.until(lambda: not workspace.inbox.unread())
    app.settle()
    cards = sorted(inbox.entries.values(), key=lambda card: card.y())
    assert (len(cards), cards[-1].text.toPlainText()) == (PAGE + 1, "<b>Call</b> *Sam*")
    app.press("Show earlier entries", inbox)
    app.until(lambda: len(inbox.entries) == PAGE + 6)
    app.press("Clear…", inbox)
    app.press("Clear", app.dialog())
    app.until(inbox.empty.isVisible)


def test_the_pause_switch_shows_and_follows_other_processes(start):
    app = start(approved=True)
    strip, action = app.window.pause_strip, app.window.automations.pause
    assert not strip.isVisible()
    app.shortcut("Ctrl+Shift+P")
    app.until(strip.isVisible)
    assert is_paused() and action.isChecked() and badges(app).words(badges(app).all[0]) == "All paused"
    app.press("Resume all")
    app.until(strip.isHidden)
    assert not is_paused() and not action.isChecked()
    set_paused(True)
    app.until(strip.isVisible)
    screen = opened(app, "Ctrl+6")
    app.press("Run now", screen)
    app.until(lambda: "are paused" in screen.detail.problem.text())


def test_changing_vault_interrupts_a_fire_and_gives_up_the_lease(start, furnished, tmp_path):
    held = Held()
    app = start(block("ask What is due?"), held, approved=True)
    first, scheduler = app.window, app.window.workspace.scheduler
    app.now = NOW + timedelta(minutes=10)
    app.until(held.reached.is_set)
    (tmp_path / "other").mkdir()
    first.vault_chosen.emit(tmp_path / "other")
    app.until(lambda: app.window is not first and app.window.workspace.scheduler.has_lease)
    assert not scheduler.has_lease
    with Workspace(furnished) as workspace:
        assert [run.status for run in workspace.runs.list()] == ["interrupted"]
    app.close()
    assert not [each for each in threading.enumerate() if each.name in ("scheduler", "announcer")]


def test_the_text_cursor_rests_when_left_alone_and_blinks_again_on_a_key(start, monkeypatch, qtbot):
    monkeypatch.setattr(caret, "REST_MS", 50)
    app = start()
    app.shortcut("Ctrl+2")
    app.until(lambda: QApplication.cursorFlashTime() == 0)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Right)
    assert QApplication.cursorFlashTime() > 0


def test_an_idle_window_reads_nothing(start, monkeypatch):
    app, reads = start(approved=True), []
    app.until(lambda: app.window.workspace.scheduler.has_lease)
    app.window.schedule.refresh()
    app.settle()
    monkeypatch.setattr(Automations, "current", lambda *_: reads.append(1) or [])
    app.window.schedule.refresh()
    app.settle()
    assert reads == []
