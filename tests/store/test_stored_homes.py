"""`format_1` is a home and a vault as the first release left them. It is never made again."""

import shutil
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from notewright.backups import back_up, restore
from notewright.errors import BadInput, NotewrightError
from notewright.folders import vault_dir
from notewright.store.state import MIGRATIONS, open_state

STORED = Path(__file__).with_name("format_1")


@pytest.fixture
def state_file(home, root):
    shutil.copytree(STORED / "home", home)
    shutil.copytree(STORED / "vault", root, dirs_exist_ok=True)
    vault_dir(root).mkdir(parents=True)
    with closing(apsw.Connection(str(file := vault_dir(root) / "state.sqlite"))) as state:
        state.execute((STORED / "state.sql").read_text(encoding="utf-8")).fetchall()
        state.pragma("journal_mode", "wal")
    return file


def test_it_opens_whole(state_file, open_with, root):
    workspace, _ = open_with("Added.")
    assert workspace.settings.keep_days == 900
    assert {thread.id for thread in workspace.threads.list()} == {"garden", "yard"}
    assert "I prefer short answers." in workspace.memory.export()
    assert [each.text for each in workspace.reminders.waiting(None)] == ["Feed the hens"]
    assert [(rule.agent, rule.capability) for rule in workspace.rules.all()] == [("tasks", "tasks.add")]
    [automation] = workspace.automations.current()
    assert (automation.status, len(workspace.automations.history(automation))) == ("active", 1)
    assert [mod["id"] for mod in workspace.mods.list() if mod["enabled"]] == ["coach", "late"]
    assert workspace.mods.settings("late")["values"] == {"heading": "Slipped"}
    assert [build.status for build in workspace.builder.all()] == ["planned"]

    # The app lay in another folder then.
    [waiting] = workspace.approvals.pending()
    assert workspace.decide(waiting.id, True).status == "done"
    workspace.undo(workspace.threads.runs("garden")[0].id)
    assert (root / "Inbox.md").read_text(
        encoding="utf-8"
    ) == "- [ ] Buy seeds 📅 2026-03-01\n- [ ] Sweep the yard\n"


def test_a_migration_is_preceded_by_a_backup_and_a_failed_one_changes_nothing(state_file):
    with closing(open_state(state_file.parent)) as state:
        with pytest.raises(apsw.SQLError):
            state.migrate([*MIGRATIONS, "DELETE FROM memory; not SQL"])
        assert state.query("SELECT count(*) FROM memory") == [(1,)]
        state.migrate([*MIGRATIONS, "DELETE FROM memory"])
    backup = state_file.with_name(f"state-before-{len(MIGRATIONS) + 1}.backup")
    with closing(apsw.Connection(str(backup))) as before:
        assert before.execute("SELECT count(*) FROM memory").get == 1
    assert sys.platform == "win32" or backup.stat().st_mode & 0o077 == 0


def test_a_newer_state_is_refused_untouched(state_file, root):
    with closing(apsw.Connection(str(state_file))) as state:
        state.pragma("user_version", 999)
    before = state_file.read_bytes()
    with pytest.raises(NotewrightError, match="newer Notewright"):
        open_state(state_file.parent)
    with pytest.raises(BadInput, match="newer Notewright"):
        restore(root, state_file)
    assert state_file.read_bytes() == before


def test_a_restore_brings_back_the_record_and_no_yes(state_file, open_with, root, tmp_path):
    workspace, _ = open_with()
    back_up(root, backup := tmp_path / "saved.backup")
    workspace.threads.delete("garden")
    workspace.automations.revoke(workspace.automations.current()[0])
    notes = {file: file.read_bytes() for file in root.iterdir()}

    kept = restore(root, backup)

    assert "garden" in [thread.id for thread in workspace.threads.list()]
    assert (workspace.automations.current()[0].status, workspace.approvals.pending()) == ("paused", [])
    assert notes == {file: file.read_bytes() for file in root.iterdir()}
    restore(root, kept)
    assert "garden" not in [thread.id for thread in workspace.threads.list()]


def test_a_damaged_state_is_restored_and_a_bad_backup_refused(state_file, open_with, root, tmp_path):
    back_up(root, backup := tmp_path / "saved.backup")
    with pytest.raises(BadInput, match="exists already"):
        back_up(root, backup)
    state_file.write_bytes(b"scribble" * 500)
    (cut := tmp_path / "cut.backup").write_bytes(backup.read_bytes()[:9000])
    for bad in (root / "Inbox.md", cut, tmp_path / "absent"):
        with pytest.raises(BadInput, match=bad.name):
            restore(root, bad)

    assert restore(root, backup).read_bytes() == b"scribble" * 500
    assert len(open_with()[0].threads.list()) == 2


def test_a_restore_keeps_unsaved_typing_and_revives_no_rule(state_file, open_with, root, tmp_path):
    workspace, _ = open_with()
    back_up(root, backup := tmp_path / "saved.backup")
    restore(root, backup)
    [rule] = workspace.rules.all()
    workspace.rules.revoke(rule.id)
    workspace.vault.unsaved.hold("Inbox.md", "old", "typed")
    workspace.vault.unsaved.store()

    restore(root, backup)

    assert workspace.rules.all() == []
    with closing(open_state(state_file.parent)) as state:
        assert state.query("SELECT text FROM unsaved") == [(b"typed",)]


def test_a_restore_is_refused_during_a_run(open_with, root, tmp_path):
    def reply(*_):
        with pytest.raises(BadInput, match="under way"):
            restore(root, backup)
        return "Hello."

    workspace, _ = open_with(reply)
    back_up(root, backup := tmp_path / "saved.backup")
    assert workspace.ask("hi", agent="chat").answer == "Hello."


def test_a_vault_that_was_never_opened_gives_no_empty_backup(root, tmp_path):
    with pytest.raises(BadInput, match="no state to save"):
        back_up(root, backup := tmp_path / "saved.backup")
    assert not backup.exists()
