"""Joining rows of history must not touch a write that is still being made."""

import pytest

from notewright.vault import files
from notewright.vault.history import LOG, PERSON


@pytest.mark.parametrize("who", [LOG, PERSON])
def test_a_write_that_landed_before_a_kill_survives_a_fold(open_with, root, who):
    workspace, _ = open_with()
    vault, note = workspace.vault, root / "Log.md"
    note.write_text("one\n")
    vault.update("Log.md", lambda text: text + "two\n", who)
    old, new = note.read_bytes(), note.read_bytes() + b"three\n"
    # As a process leaves things when it is killed just after its swap.
    draft = root / ".notewright-0a.tmp"
    assert files.is_draft(draft.name)
    draft.write_bytes(old)
    note.write_bytes(new)
    sql = "INSERT INTO history (path, at, who, before, after) VALUES ('Log.md', ?, ?, ?, ?) RETURNING id"
    [(row,)] = workspace.state.query(sql, workspace.clock().isoformat(), who, old, new)
    workspace.state.query("INSERT INTO writing VALUES (?, '1 ended', ?)", row, draft.name)

    vault.history.fold_log("Log.md")
    vault.history.fold_autosave("Log.md")
    vault.settle()

    assert note.read_bytes() == new and not draft.exists()
