import time

from tests.scripted import call

ADD = call("add_task", text="Buy glue")


def test_always_allow_is_made_listed_and_revoked(cli):
    waiting = cli("ask", "Add", replies=[ADD])
    assert "--always, assistant may use tasks.add anywhere in the vault" in waiting.err
    [approval] = cli("approvals", "list", "--json").json
    assert (
        "approvals revoke" in cli("approvals", "approve", approval["id"], "--always", replies=["Fine."]).err
    )
    [rule] = cli("approvals", "rules", "--json").json
    assert cli("ask", "Add", replies=[ADD, "Fine."]).status == 0
    assert [cli("approvals", "revoke", rule["id"]).status for _ in "12"] == [0, 2]
    assert cli("ask", "Add", replies=[ADD]).status == 3


def test_a_run_is_shown_as_a_tree_and_undone(cli, root):
    before = (root / "Inbox.md").read_bytes()
    run = cli("ask", "Add glue", "--yes", "--json", replies=[ADD, "Fine."]).json["id"]
    shown = cli("runs", "show", run).out
    assert (
        "Changed Inbox.md" in shown and "\n    tasks.add  " in shown and '\n      Add the task "Buy' in shown
    )
    assert "│ You are the assistant" in cli("runs", "show", run, "--trail").out
    assert cli("runs", "undo", run, "--json").json["undo"] == "done"
    assert (root / "Inbox.md").read_bytes() == before and "done, undone" in cli("runs", "list").out
    again = cli("runs", "undo", run)
    assert again.status == 2 and "already been undone" in again.err
    counts = [
        len(cli("runs", "list", "--only", only, "--json").json) for only in ("asked", "fires", "waiting")
    ]
    assert counts == [1, 0, 0] and cli("runs", "list", "--only", "fire").status == 2


def test_versions_and_the_trash(cli, root):
    before = (root / "Inbox.md").read_bytes()
    cli("tool", "tasks.add", '{"text": "Buy glue"}')
    [version] = cli("versions", "list", "Inbox", "--json").json
    assert "-- [ ] Buy glue" in cli("versions", "show", "Inbox", version["id"]).out
    assert cli("versions", "restore", "Inbox", version["id"]).status == 0
    cli("tool", "notes.trash", '{"path": "Inbox.md"}')
    assert len(cli("versions", "list", "Inbox.md", "--json").json) == 2
    assert "Inbox.md" in cli("trash", "list").out
    assert cli("trash", "restore", "Inbox", "--json").json == {"path": "Inbox.md"}
    assert (root / "Inbox.md").read_bytes() == before
    assert cli("trash", "restore", "Inbox").status == cli("versions", "list", "../x.md").status == 2


def test_a_background_run_goes_on_in_its_own_process_and_tells_the_inbox(cli, install, open_with):
    add = {"type": "capability", "name": "tasks.add", "args": {"text": "$input.message"}}
    install("adder", {"add": add}, "$add", kind="agent")
    result = cli("ask", "Buy glue", "--agent", "adder", "--background", "--json")
    assert result.status == 0 and result.json["status"] in ("running", "needs_approval")
    workspace, _ = open_with()
    while not workspace.inbox.entries():
        time.sleep(0.05)
    cli("approvals", "approve", workspace.approvals.pending()[0].id)
    titles = [entry.title for entry in workspace.inbox.entries()]
    assert titles == ["adder has finished: Buy glue", "adder needs your yes: Buy glue"]
