"""`notewright mcp`, used by the SDK's own client."""

import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from functools import partial

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from notewright.connectors.mcp import serving
from notewright.gate.grant import READ, WRITE, Grant
from notewright.settings import set_paused

INBOX = "- [ ] Call the plumber about the boiler\n"


@pytest.fixture(autouse=True)
def notes(root):
    (root / "Work").mkdir()
    (root / "Inbox.md").write_text(INBOX)
    (root / "Work" / "Plan.md").write_text("The boiler room is booked.\n\n- [ ] Ship it\n")


def talk(server, *calls, **options):
    """The tools' names, and each call's result or error."""

    async def session():
        us = types.Implementation(name="Desk app", version="1")
        async with Client(server, client_info=us, **options) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            results = [await client.call_tool(*call) for call in calls]
        return names, *(each.structured_content or each.content[0].text for each in results)

    return anyio.run(session)


@asynccontextmanager
async def over_http(url, headers):
    client = httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60)
    async with client, streamable_http_client(url, http_client=client) as streams:
        yield streams


def in_process(workspace, effects=READ):
    grant = Grant(effects, capabilities=serving.SERVED)
    return serving.vault_server(workspace.capabilities, grant, partial(workspace.call_for, grant))


def test_over_stdio_it_reads_within_its_folder_and_writes_nothing(root):
    args = ["-m", "notewright", "mcp", "--vault", str(root), "--folder", "Work/"]
    names, hits, tasks, note, outside, write = talk(
        StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ)),
        ("search", {"query": "boiler"}),
        ("list_tasks", {}),
        ("read_note", {"path": "Plan"}),
        ("read_note", {"path": "Inbox.md"}),
        ("add_task", {"text": "Sneak"}),
        mode="legacy",
    )
    assert names == ["search", "read_note", "list_notes", "note_links", "read_document", "list_tasks"]
    assert {hit["path"] for hit in hits["result"]} == {"Work/Plan.md"}
    assert [task["text"] for task in tasks["result"]] == ["Ship it"]
    assert note["result"]["text"].startswith("The boiler room") and "outside" in outside
    assert write == "This run is read-only, so it cannot use tasks.add."


def test_over_http_it_wants_the_token_and_a_write_is_undone_elsewhere(root, open_with):
    command = [sys.executable, "-m", "notewright", "mcp", "--vault", root, "--port", "0", "--write", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            told = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
            with httpx2.Client(trust_env=False, timeout=60) as plain:
                assert plain.post(told["url"], json={}).status_code == 401
                from_a_page = told["headers"] | {"Origin": "https://a.example"}
                assert plain.post(told["url"], json={}, headers=from_a_page).status_code == 403
            _, added = talk(over_http(**told), ("add_task", {"text": "Buy milk"}))
            process.send_signal(signal.SIGINT)
            process.wait(60)
        finally:
            process.kill()
    assert (root / "Inbox.md").read_text() == INBOX + "- [ ] Buy milk\n"
    open_with()[0].undo(added["run"])
    assert (root / "Inbox.md").read_text() == INBOX


def test_a_write_is_a_run_of_its_client_and_guesses_nothing(open_with, root):
    workspace, _ = open_with()
    names, loose, done, *_ = talk(
        in_process(workspace, WRITE),
        ("complete_task", {"text": "plumber"}),
        ("complete_task", {"path": "Inbox.md", "line": 1, "text": None}),
        ("list_tasks", {}),
    )
    assert names == list(serving.TOOLS) and "do you mean" in loose
    assert (root / "Inbox.md").read_text().startswith("- [x] Call")
    assert [run.status for run in workspace.runs.list()] == ["done", "error"]
    assert workspace.runs.get(done["run"]).agent == "Desk_app"
    assert "The MCP client Desk_app called" in json.dumps(workspace.call("runs.recent", {}))


def test_bad_calls_and_the_pause_switch_get_plain_errors(open_with, root):
    (root.parent / "Private.md").write_text("Keep out.")
    server = in_process(open_with()[0], WRITE)
    _, unknown, args, escape, hidden = talk(
        server,
        ("serch", {}),
        ("search", {"q": "x"}),
        ("read_note", {"path": "../Private.md"}),
        ("create_note", {"path": ".notewright/skills/a/SKILL.md", "text": "x"}),
    )
    assert "Did you mean 'search'?" in unknown and "It takes query" in args and "vault" in escape
    assert isinstance(hidden, str) and not (root / ".notewright").exists()
    set_paused(True)
    assert "paused" in talk(server, ("list_tasks", {}))[1]


def test_a_huge_result_is_cut_and_says_so(open_with, root):
    (root / "Many.md").write_text("- [ ] Again\n" * 600)
    (root / "Long.md").write_text("word " * 50_000)
    _, tasks, note = talk(in_process(open_with()[0]), ("list_tasks", {}), ("read_note", {"path": "Long"}))
    assert (len(tasks["result"]), tasks["left_out"]) == (500, 102) and note.endswith("or ask for less.]")
