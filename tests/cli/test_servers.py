import json

from tests.connectors.kit import SECRET, Peer


def test_a_server_from_adding_to_removing(cli, command, tmp_path):
    assert "No servers" in command("servers", "list").err
    with Peer(tmp_path / "log").http() as peer:
        text = json.dumps({"mcpServers": {"weather": {"url": peer.url, "headers": {"X-Key": SECRET}}}})
        added = command("servers", "add", "-", typed=text)
        assert added.status == 0 and "weather (ready, 6 tools)" in added.out
        assert "sleet" in cli("tool", "mcp.weather.forecast", '{"city": "Oslo"}', "--json").json["text"]
    assert command("servers", "access", "weather", "forcast", "read").err.endswith("mean 'forecast'?\n")
    command("servers", "access", "weather", "forecast", "read")
    listed = command("servers", "list", "--json")
    effects = {tool["id"]: tool["effects"] for tool in listed.json[0]["tools"]}
    assert (effects["forecast"], effects["slow"]) == (["read"], ["irreversible", "outbound", "read"])
    assert SECRET not in listed.out and listed.json[0]["headers"] == ["X-Key"]
    command("servers", "disable", "weather")
    assert "The server weather is off" in cli("tool", "mcp.weather.forecast").err
    assert command("servers", "enable", "weather", "--json").json["status"] == "ready"
    assert command("servers", "remove", "weather").out == "Removed weather.\n"
    assert command("servers", "show", "weather").status == 2


def test_a_failed_check_fails_the_command_and_keeps_the_server(command):
    added = command("servers", "add", '{"command": "no-such-program"}', "--name", "weather")
    assert added.status == 1 and "was not found" in added.err
    checked = command("servers", "check", "--json")
    assert (checked.status, checked.json[0]["status"]) == (1, "failed")


def test_serving_refuses_an_unknown_folder_and_a_weak_token(cli, root, monkeypatch):
    (root / "Work").mkdir()
    assert "Did you mean 'Work'?" in cli("mcp", "--folder", "Wrok").err
    monkeypatch.setenv("NOTEWRIGHT_MCP_TOKEN", "short")
    assert "at least 16 characters" in cli("mcp", "--port", "0").err
