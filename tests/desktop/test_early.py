import re
import tempfile
from pathlib import Path

import pytest
from shiboken6 import delete

from notewright.desktop.app import Desktop
from notewright.desktop.early import early_window
from notewright.desktop.worker import finish_work
from notewright.errors import BadInput
from notewright.workspace import Workspace
from tests.scripted import Scripted


@pytest.fixture
def typed(qtbot, furnished):
    """The early window, with a word typed at the start of its note's third line."""
    early = early_window(furnished)
    early.show()
    early.view.go_to(3)
    qtbot.keyClicks(early.view, "Note: ")
    return early


@pytest.fixture
def carry_on(qtbot, furnished, typed):
    desktop, ended = Desktop(lambda root: Workspace(root, model=Scripted())), []
    desktop.early = typed
    desktop.finished.connect(lambda: ended.append(True))

    def carry_on():
        desktop.open(furnished)
        qtbot.waitUntil(
            lambda: bool(ended or (desktop.window and desktop.window.isVisible())), timeout=30_000
        )
        assert finish_work(30)
        return desktop.window

    yield carry_on
    if not ended:
        desktop.close()
        qtbot.waitUntil(lambda: bool(ended), timeout=30_000)
    assert finish_work(30)
    # Left to the collector, it could be destroyed on a worker's thread.
    delete(desktop)


def test_early_typing_is_merged_and_saved_and_goes_on_where_it_was(qtbot, furnished, carry_on):
    note = furnished / "Welcome.md"
    before = note.read_text()
    note.write_text(before + "Another program's line.\n")
    page = carry_on().tabs.current_page()
    assert note.read_text() == before.replace("The club", "Note: The club") + "Another program's line.\n"
    qtbot.keyClicks(page.view, "so ")
    assert "Note: so The club" in page.buffer.text()


def test_closing_early_still_saves(furnished, typed, carry_on):
    typed.close()
    assert carry_on() is None
    assert "Note: The club" in (furnished / "Welcome.md").read_text()


def test_typing_is_kept_if_the_vault_does_not_open(qtbot, furnished, typed, tmp_path, monkeypatch):
    def refuse(root):
        raise BadInput("The disk is full.")

    qtbot.addWidget(typed)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    desktop = Desktop(refuse)
    desktop.early = typed
    with qtbot.waitSignal(desktop.finished):
        desktop.open(furnished)
    kept = re.fullmatch(
        r"The disk is full\. What you typed in Welcome\.md is kept in (.+)\.", str(desktop.failure)
    )
    assert "Note: The club" in Path(kept[1]).read_text()
    delete(desktop)


def test_there_is_none_for_a_vault_that_is_open_or_a_note_that_cannot_be_changed(launch, furnished):
    app = launch()
    app.open("Inbox.md", 3)
    assert early_window(furnished) is None
    app.close()
    early = early_window(None)
    app.qtbot.addWidget(early)
    assert (early.path, early.view.textCursor().blockNumber()) == ("Inbox.md", 2)
    (furnished / "Inbox.md").write_bytes(b"caf\xe9")
    assert early_window(None) is None
