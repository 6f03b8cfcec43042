"""Calls to the SDK's own server, over both transports."""

import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from notewright.cancel import Cancel
from notewright.connectors.mcp import transports
from notewright.errors import BadInput, NotewrightError
from tests.connectors.kit import SECRET, configure, is_gone, until
from tests.scripted import call

OSLO = {"city": "Oslo"}
SLEET = "Oslo: sleet and 3 degrees for 1 day."


def is_unlinked():
    return all(thread.name != "mcp-weather" for thread in threading.enumerate())


def test_a_stdio_server_from_first_call_to_close(open_with, peer, home, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("NOTEWRIGHT_OPENAI_KEY", "not for servers")
    configure(weather=peer.stdio(env={"PEER_KEY": SECRET}, access={"*": "allow"}))
    workspace, model = open_with(call("blurt"), call("blurt", fail=True), call("die"), "It broke.")
    assert workspace.agents() and workspace.servers.list() and not peer.pids()

    assert workspace.call("mcp.weather.forecast", OSLO) == {"text": SLEET, "data": {"result": SLEET}}
    said, failed, died = workspace.ask("Go on").steps
    assert said["result"] == "The key is [hidden], and ours is None"
    assert "blurt on the server weather failed" in failed["error"] and "key is [hidden]" in failed["error"]
    assert "Out of cheese, with [hidden] It ended with status 7. It may have done" in died["error"]
    assert len(peer.pids()) == 1

    assert workspace.call("mcp.weather.forecast", OSLO)["text"] == SLEET
    # Dying between calls costs no call.
    psutil.Process(peer.pids()[-1]).kill()
    until(is_unlinked)
    assert workspace.call("mcp.weather.forecast", OSLO)["text"] == SLEET
    workspace.close()
    assert len(peer.pids()) == 3 and all(map(is_gone, peer.pids()))
    holders = [
        file.name for file in home.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()
    ]
    assert holders == ["mcp.json"] and SECRET not in repr(model.requests) + caplog.text


def test_a_stubborn_server_and_its_child_end_when_the_app_is_killed(peer):
    configure(weather=peer.stdio("--stubborn"))
    script = "from notewright.connectors.mcp.servers import Servers; s = Servers(); "
    script += "print(s.check('weather')['status'], flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as app:
        assert app.stdout.readline() == b"ready\n"
        assert len(peer.pids()) == 2 and not any(map(is_gone, peer.pids()))
        app.kill()
    until(lambda: all(map(is_gone, peer.pids())))


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ({"command": "no-such-program"}, "Its command, no-such-program, was not found. Install it"),
        ({"command": "no-such-program -y"}, 'Put its arguments in "args"'),
        ({"command": "sh", "cwd": "nowhere"}, "is not a folder"),
        (
            {"command": "sh", "args": ["-c", "echo No licence >&2; exit 3"]},
            "No licence It ended with status 3.",
        ),
        ({"command": "sh", "args": ["-c", "head -c 9000000 /dev/zero"]}, "more than 8,000,000 bytes"),
        ({"command": "sh", "args": ["-c", "echo $KEY; echo $KEY >&2"], "env": {"KEY": SECRET}}, ": [hidden]"),
    ],
)
def test_a_server_that_does_not_start_says_why(open_with, server, words, caplog):
    configure(weather=server)
    workspace, _ = open_with()
    with pytest.raises(BadInput, match="The server weather did not start") as raised:
        workspace.call("mcp.weather.forecast", OSLO)
    assert words in str(raised.value) and workspace.servers.get("weather")["status"] == "failed"
    assert SECRET not in caplog.text


def test_a_server_that_hangs_on_starting_is_given_up_and_ended(open_with, peer):
    hang = f"sleep 120 & echo started $! > {peer.log}; wait"
    configure(weather={"command": "sh", "args": ["-c", hang], "timeout": 0.3})
    workspace, _ = open_with()
    assert "no answer in 0.3 s" in workspace.servers.check("weather")["errors"][0]
    workspace.close()
    assert peer.pids() and all(map(is_gone, peer.pids()))


@pytest.mark.parametrize("options", [{}, {"json_response": True}, {"legacy": True}])
def test_http_with_its_limits(open_with, peer, options, monkeypatch):
    monkeypatch.setattr(transports, "MOST_BYTES", 100_000)
    with peer.http(**options):
        configure(weather={"url": peer.url})
        workspace, _ = open_with()
        place = {"city": "Oslo", "country": "Norway"}
        assert workspace.call("mcp.weather.post_card", {"to": place})["data"] == place
        with pytest.raises(BadInput, match=r"to: 'city' is a required property\. It takes to"):
            workspace.call("mcp.weather.post_card", {"to": {}})
        assert (
            workspace.call("mcp.weather.big", {"size": 1})["text"]
            == "x\n[Left out, since it is not text: image]"
        )
        assert workspace.call("mcp.weather.big", {"size": 50_000})["text"].endswith("are left out.]")
        with pytest.raises(NotewrightError, match=r"100,?000 byte"):
            workspace.call("mcp.weather.big", {"size": 200_000})
        assert workspace.call("mcp.weather.forecast", OSLO)["text"] == SLEET
        workspace.close()


def test_headers_are_sent_and_a_refusal_names_the_mend(open_with, web, monkeypatch):
    web.wants = f"Bearer {SECRET}"
    workspace, _ = open_with()
    assert 'HTTP 401. Check the token in its "headers"' in workspace.servers.check("weather")["errors"][0]
    monkeypatch.setenv("PEER_KEY", SECRET)
    configure(weather={"url": web.url, "headers": {"Authorization": "Bearer ${PEER_KEY}"}})
    assert workspace.servers.check("weather")["status"] == "ready"
    assert workspace.call("mcp.weather.blurt", {})["text"].startswith("The key is [hidden],")


def test_a_wrong_or_dead_address_says_so(open_with, web, closed_port):
    configure(wrong={"url": web.url + "/x"}, dead={"url": f"http://127.0.0.1:{closed_port}/mcp"})
    servers = open_with()[0].servers
    assert "HTTP 404" in servers.check("wrong")["errors"][0]
    assert "Check that it is running" in servers.check("dead")["errors"][0]


def test_a_restarted_server_gets_the_call_once(open_with, peer):
    workspace, _ = open_with()
    with peer.http(legacy=True):
        configure(weather={"url": peer.url})
        workspace.call("mcp.weather.forecast", OSLO)
    with peer.http(peer.port, legacy=True):
        assert workspace.call("mcp.weather.forecast", OSLO)["text"] == SLEET
        workspace.close()
    assert len(peer.lines("forecast")) == 2


def test_a_hanging_call_times_out_and_the_next_one_works(open_with, web):
    workspace, _ = open_with()
    workspace.servers.check("weather")
    configure(weather={"url": web.url, "timeout": 0.3})
    with pytest.raises(NotewrightError, match=r"no answer in 0\.3 s.*may have done the work"):
        workspace.call("mcp.weather.slow", {})
    configure(weather={"url": web.url})
    assert workspace.call("mcp.weather.forecast", OSLO)["text"] == SLEET


@pytest.mark.parametrize("way", ["stdio", "http"])
def test_stop_reaches_the_server_and_holds_up_no_other_call(open_with, web, way):
    allowed = {"access": {"slow": "allow"}}
    configure(weather=web.stdio(**allowed) if way == "stdio" else {"url": web.url, **allowed})
    workspace, _ = open_with(call("slow"))
    cancel = Cancel()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(workspace.ask, "Wait", cancel=cancel)
        try:
            until(lambda: web.lines("waiting") or run.done())
            assert workspace.call("mcp.weather.forecast", OSLO)["text"] == SLEET
        finally:
            cancel.set()
        assert run.result().status == "cancelled"
    until(lambda: web.lines("cancelled"))
    workspace.servers.switch("weather", False)
    until(is_unlinked)


def test_switching_a_server_off_ends_a_call_in_flight(open_with, web):
    workspace, _ = open_with()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(workspace.call, "mcp.weather.slow", {})
        until(lambda: web.lines("waiting") or waiting.done())
        workspace.servers.switch("weather", False)
        with pytest.raises(NotewrightError, match=r"It was stopped\. It may have done"):
            waiting.result()


def test_knowing_the_tools_loads_no_sdk_and_reaches_no_server(open_with, web, root):
    workspace, _ = open_with()
    workspace.servers.check("weather")
    workspace.close()
    requests = len(web.headers)
    script = f"""
import sys
from notewright.workspace import Workspace
from tests.scripted import Scripted
model = Scripted("Hello.")
with Workspace({str(root)!r}, model=model) as workspace:
    workspace.ask("Hi")
print("forecast" in [tool.name for tool in model.requests[0].tools], "mcp" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"
    assert len(web.headers) == requests
