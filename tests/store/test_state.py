import json
from dataclasses import asdict

from notewright.folders import vault_dir
from notewright.runs.run import Run
from notewright.runs.tree import tree
from notewright.store.database import Database
from notewright.store.state import MIGRATIONS
from tests.conftest import NOW


def test_a_state_with_only_the_first_migration_opens_whole(open_with, root):
    old, at = Database(vault_dir(root) / "state.sqlite"), NOW.isoformat()
    old.migrate(MIGRATIONS[:1])
    run = Run("r", "assistant", "done", "Added.", thread="t", started=at, trigger={"kind": "console"})
    outcome = {key: value for key, value in asdict(run).items() if key != "undo"}
    for table, row in {
        "threads": ("t", "Add", "assistant", at),
        "turns": ("t", "r", '"Add"', '"Added."', "{}"),
        "runs": ("r", "t", "done", "1 1", "{}", json.dumps(outcome)),
        "trail": ("r", 1, at, "applying", "notes.append", '{"step": 0, "summary": "Add", "diff": ""}'),
        "approvals": ("a", "r", 0, "notes.append", "{}", "Add", "", "", "approved", at, at),
        "history": (1, "A.md", at, "assistant", "r", b"a\n", b"a\nb\n"),
    }.items():
        old.query(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
    old.close()
    (root / "A.md").write_bytes(b"a\nb\n")
    workspace, _ = open_with()
    workspace.tidy()
    assert workspace.runs.list() == [run] and workspace.threads.turns("t")[0]["answer"] == "Added."
    assert workspace.approvals.get("a").status == "approved"
    assert tree(workspace.runs.trail("r"))[0].children[0].title == "Add"
    assert [each["id"] for each in workspace.call("runs.recent", {})] == ["r"]
    workspace.undo("r")
    assert (root / "A.md").read_bytes() == b"a\n"
    assert workspace.state.query("PRAGMA integrity_check; PRAGMA foreign_key_check") == [("ok",)]
