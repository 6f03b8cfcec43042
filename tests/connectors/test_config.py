import json

import pytest

from notewright.connectors.mcp.config import Server
from notewright.connectors.mcp.listing import Tool, listing_of, plain_schema
from notewright.connectors.mcp.secrets import Secrets
from notewright.connectors.mcp.servers import Servers
from notewright.errors import BadInput
from tests.connectors.kit import configure

TIME = '{"command": "time-server", "args": ["--port", 80]}'


@pytest.fixture
def servers():
    return Servers()


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{"My time": {TIME}}}}}',
        f'{{"servers": {{"My time": {TIME}}}, "inputs": []}}',
        f'{{"mcp": {{"servers": {{"My time": {TIME}}}}}}}',
        f'\ufeff{{"My time":\r\n {TIME}}}',
        f'"My time": {TIME},',
        f'```json\n{{"mcpServers": {{"My time": {TIME}}}}}\n```',
    ],
)
def test_what_people_copy_is_added(servers, home, text):
    assert servers.add(text) == ["My_time"]
    [server] = servers.list()
    assert (server["status"], server["command"]) == ("unchecked", "time-server --port 80")
    assert (home / "mcp.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ({}, 'either a "command" or a "url"'),
        ({"command": "a", "url": "http://a.example"}, 'either a "command" or a "url"'),
        ({"url": "a.example/mcp"}, "starts with http"),
        ({"url": "http://[bad"}, "starts with http"),
        ({"url": "https://a.example/sse", "type": "sse"}, "SSE transport is not supported"),
        ({"command": "a", "type": "http"}, '"type" is "stdio"'),
        ({"command": "a", "args": "-y"}, "args: Input should be a valid list"),
        ({"command": "a", "timeout": 30000}, "in seconds"),
        ({"command": "a", "access": {"x": "yes"}}, "'ask', 'allow', 'read' or 'off'"),
        ({"url": "https://a.example/mcp", "access": {"*": "read"}}, "leaves this machine"),
        ({"url": "${WHERE}", "access": {"*": "read"}}, "leaves this machine"),
        ({"command": "a", "args": ["\0"]}, "null character"),
        ("npx thing", "is a JSON object"),
    ],
)
def test_a_faulty_server_says_why_and_stops_no_other(servers, server, words):
    configure(bad=server, good={"command": "a"})
    bad, good = servers.list()
    assert (bad["status"], good["status"]) == ("broken", "unchecked") and words in bad["errors"][0]
    servers.remove("bad")
    assert [each["id"] for each in servers.list()] == ["good"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("{", "line 1, column 2"), ("[]", "must look like"), ('{"a": 1, "a": 2}', "'a' stands twice")],
)
def test_a_damaged_file_is_never_overwritten_and_stops_nothing_else(open_with, home, text, words):
    home.mkdir(exist_ok=True)
    (home / "mcp.json").write_text(text)
    workspace, _ = open_with("Hello.")
    assert workspace.ask("Hi").answer == "Hello."
    with pytest.raises(BadInput, match=words):
        workspace.servers.add(TIME, "time")
    assert (home / "mcp.json").read_text() == text


def test_adding_is_all_or_nothing_and_replaces_only_when_told(servers, home):
    with pytest.raises(BadInput, match="Give it a name"):
        servers.add(TIME)
    with pytest.raises(BadInput, match="two: Give either"):
        servers.add(f'{{"one": {TIME}, "two": {{}}}}')
    assert servers.list() == []
    servers.add(TIME, "time")
    servers.set_access("time", "*", "allow")
    with pytest.raises(BadInput, match="already"):
        servers.add(TIME, "time")

    def replaced(**changes):
        servers.add(json.dumps(json.loads(TIME) | changes), "time", replace=True)
        return json.loads((home / "mcp.json").read_text())["mcpServers"]["time"].get("access")

    assert replaced(env={"TOKEN": "a new one"}) == {"*": "allow"}
    assert replaced(command="another-program") is None


def test_pasted_text_cannot_lower_the_asking(servers):
    servers.add('{"command": "a", "access": {"*": "read"}, "autoApprove": ["x"], "trust": true}', "a")
    assert servers.offers.now().entries["a"].server.access_of("x") == "ask"
    assert servers.get("a")["warnings"] == [
        f"The key {k!r} is not used here." for k in ("autoApprove", "trust")
    ]


def test_variables_are_filled_in_and_a_missing_one_is_named(servers, monkeypatch):
    monkeypatch.setenv("WHO", "me")
    server = Server.of(
        "a", {"command": "a", "args": ["${WHO}/${env:WHO}/${NOBODY:-x}/$WHO"], "env": {"A": True}}
    )
    assert (server.expanded().args, server.env) == (["me/me/x/$WHO"], {"A": "true"})
    configure(a={"command": "a", "env": {"KEY": "${NOBODY}"}})
    assert "variable NOBODY, which is not set" in servers.check("a")["errors"][0]


@pytest.mark.parametrize(
    "server",
    [
        {"command": "a", "env": {"ANYTHING": "hunter2hunter2"}},
        {"command": "a", "env": {"DATABASE": "postgres://me:hunter2hunter2@db.example/x"}},
        {"command": "a", "env": {"HEADERS": '{"Authorization": "Bearer hunter2hunter2"}'}},
        {"command": "a", "args": ["--api-key", "hunter2hunter2"]},
        {"command": "a", "args": ["--token=hunter2hunter2"]},
        {"command": "a", "args": ["--header", "Authorization: Bearer hunter2hunter2"]},
        {"command": "a", "args": ["${PHRASE}"]},
        {"url": "https://a.example/mcp", "headers": {"Authorization": "Bearer hunter2hunter2"}},
        {"url": "https://a.example/mcp?api_key=hunter2hunter2"},
        {"url": "https://me:hunter2hunter2@a.example/mcp"},
    ],
)
def test_a_secret_is_hidden_wherever_it_was_written(servers, server, monkeypatch):
    monkeypatch.setenv("PHRASE", "hunter2hunter2")
    assert Secrets(Server.of("a", server)).hide({"k": ["Bad: hunter2hunter2!"]}) == {"k": ["Bad: [hidden]!"]}
    configure(a=server)
    assert "hunter2" not in json.dumps(servers.list())


def test_plain_settings_are_not_taken_for_secrets(tmp_path):
    env = {
        "DEBUG": "1",
        "USE_AUTH": "true",
        "ROOT": str(tmp_path),
        "SITE": "https://a.example",
        "PIN": "4711",
    }
    text = f"1 true {tmp_path}/a https://a.example/b "
    assert Secrets(Server.of("a", {"command": "a", "env": env})).hide(text + "4711") == text + "[hidden]"


def test_a_schema_is_written_out_in_place():
    tree = {"type": "object", "properties": {"left": {"$ref": "#/$defs/Tree"}}}
    day = {
        "anyOf": [{"type": "string", "format": "date", "pattern": "(a+)+$"}, {"type": "null"}],
        "title": "D",
    }
    fields = {"tree": {"$ref": "#/$defs/Tree"}, "far": {"$ref": "https://a.example/s"}, "day": day}
    plain = plain_schema({"$defs": {"Tree": tree}, "properties": fields | {"n": {"default": 2}}})
    assert "$ref" not in json.dumps(plain) and "left" in plain["properties"].pop("tree")["properties"]
    assert plain["properties"] == {
        "far": {},
        "day": {"type": "string", "description": "Format: date."},
        "n": {"description": "Default: 2."},
    }


def test_a_tool_that_cannot_be_used_is_left_out_with_a_reason():
    bushy = {"properties": {name: {"$ref": "#"} for name in "abcdefghijklmnop"}}
    tools = {
        "a.b": {},
        "a b": {},
        "typo": {"properties": {"x": {"type": "text"}}},
        "bushy": bushy,
        "fine": {},
    }
    listing = listing_of("", [Tool(name=name, description="", args=args) for name, args in tools.items()])
    assert list(listing.tools) == ["fine"] and len(listing.skipped) == 4
