import gzip
import json
import time
from urllib.parse import quote

import pytest

from notewright.cancel import Cancel
from notewright.connectors import net
from notewright.errors import Forbidden, NotewrightError, Refused
from tests.connectors.accounts.conftest import NOW
from tests.mods import kit
from tests.scripted import call
from tests.servers import PASSWORD

TEXT = "Otters hold hands while they sleep, so that they do not drift apart on the water."


@pytest.mark.parametrize("engine", ["searxng", "brave"])
def test_search_follows_pages(workspace, site, engine):
    site.pages |= {f"/{number}": ("Otters", TEXT) for number in range(7)}
    workspace.connect("web", {"engine": engine, "url": site.url}, PASSWORD)
    found = workspace.call("web.search", {"query": "otters & co", "limit": 20})
    assert [(each["url"], each["text"]) for each in found] == [(f"{site.url}/{n}", TEXT) for n in range(7)]


def test_a_page_gives_its_main_text_and_one_of_several_may_fail(workspace, site):
    site.pages["/a"] = ("Otters", TEXT)
    first, second = workspace.call("web.read", {"url": [f"{site.url}/a", f"{site.url}/gone"]})
    assert (first["title"], first["text"]) == ("Otters", TEXT) and "404" in second["error"]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.0.9",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ],
)
def test_private_addresses_are_not_public(address):
    assert not net.is_public(address)


def test_a_private_address_is_refused_after_a_redirect_too(workspace, site, monkeypatch):
    """Every name leads to the test's own server. Only the first look-up of `open.test` counts as public."""
    names = []
    monkeypatch.setattr(net, "resolve", lambda name: names.append(name) or ["127.0.0.1"])
    workspace.connect("web", {"engine": "none"})
    port = site.host.partition(":")[2]
    site.pages["/a"] = lambda request: (302, {"Location": f"http://inner.test:{port}/b"}, "")
    with pytest.raises(Refused, match="private network"):
        workspace.call("web.read", {"url": f"http://inner.test:{port}/b"})
    monkeypatch.setattr(net, "is_public", lambda address: names[-1] == "open.test")
    with pytest.raises(Refused, match=r"inner\.test"):
        workspace.call("web.read", {"url": f"http://open.test:{port}/a"})
    assert [(each.path, each.headers["Host"]) for each in site.asked] == [("/a", f"open.test:{port}")]


def test_only_an_address_that_the_person_gave_needs_no_yes(workspace, site, start, fire):
    site.pages |= {"/a": ("A", TEXT), "/b": ("B", TEXT)}
    calls = [("web.read", {"url": f"{site.url}/{name}"}) for name in "ab"]
    assert start(*calls, args={"say": f"Read {site.url}/a."}).status == "needs_approval"
    assert [each.path for each in site.asked] == ["/a"]
    # An automation's yes covers the scene's first address, but not one that follows text from outside.
    assert fire("scene job")().status == "needs_approval"
    assert [each.path for each in site.asked] == ["/a", "/a"]


def test_waits_limits_and_silence(site, monkeypatch):
    replies = [
        (429, {"Retry-After": "0"}, ""),
        (200, {}, "ok"),
        (503, {"Retry-After": "900"}, ""),
        (200, {}, "x" * 99),
    ]
    site.pages |= {
        "/a": lambda request: replies.pop(0),
        "/slow": lambda request: time.sleep(0.5) or (204, {}, ""),
    }
    site.pages["/loop"] = lambda request: (302, {"Location": "/loop"}, "")
    assert net.fetch(f"{site.url}/a", Cancel()).body == b"ok"
    monkeypatch.setattr(net, "MOST_BYTES", 10)
    for path, said in (
        ("a", "900 seconds"),
        ("a", "the limit"),
        ("loop", "redirects more"),
        ("slow", "did not answer"),
    ):
        monkeypatch.setattr(net, "SECONDS", 0.1 if path == "slow" else 30)
        with pytest.raises(NotewrightError, match=said):
            net.fetch(f"{site.url}/{path}", Cancel())


def test_a_mod_reaches_its_hosts_alone_and_never_sees_the_secret(workspace, site, home, closed_port):
    scene = {"format": 1, "id": "get", "kind": "action", "args": {"type": "object"}, "output": "$call"}
    scene["nodes"] = {
        "call": {
            "type": "capability",
            "name": "http.request",
            "args": {"url": "$input.url", "body": "$input.body", "method": "$input.method"},
        }
    }
    kit.write(home / "mods" / "caller", scene, permissions=["http.request"], hosts=[site.host])
    assert "connectors connect http" in workspace.mods.enable("caller")["needs"][0]
    workspace.connect("http", {"host": site.host, "allow_private": True}, f"Bearer {PASSWORD}")
    site.pages["/echo"] = lambda request: (
        200,
        {},
        json.dumps([request.headers["Authorization"], request.body.decode()]),
    )
    site.pages["/away"] = lambda request: (302, {"Location": f"http://127.0.0.1:{closed_port}/"}, "")
    assert workspace.run_scene("get", {"url": f"{site.url}/echo"})[1]["json"] == ["[secret]", ""]
    assert site.asked[0].headers["Authorization"] == f"Bearer {PASSWORD}"
    site.pages["/paged"] = lambda request: (200, {"Link": f'</2?key={quote(PASSWORD)}>; rel="next"'}, "")
    assert workspace.run_scene("get", {"url": f"{site.url}/paged"})[1]["next"] == "/2?key=[secret]"
    for url in (f"{site.url}/away", f"http://127.0.0.1:{closed_port}/"):
        assert "not among the hosts" in workspace.run_scene("get", {"url": url})[0].error
    run, _ = workspace.run_scene(
        "get", {"url": f"{site.url}/echo", "method": "POST", "body": {"a": 1}}, approve=True
    )
    assert workspace.decide(run.approval, True).status == "done" and site.asked[-1].body == b'{"a": 1}'
    assert PASSWORD not in str(workspace.runs.trail(run.id))
    with pytest.raises(Forbidden):
        workspace.call("http.request", {"url": f"{site.url}/echo"})


def test_a_page_packed_twice_is_not_unpacked(workspace, site):
    packed = gzip.compress(gzip.compress(b"Newts eat snails."))
    site.pages["/twice"] = lambda request: (200, {"Content-Encoding": "gzip, gzip"}, packed)
    with pytest.raises(NotewrightError, match="more than once"):
        workspace.call("web.read", {"url": f"{site.url}/twice"})


def test_a_page_is_read_in_a_thread_whose_older_trails_have_expired(workspace, site, install):
    page = {"type": "capability", "name": "web.read", "args": {"url": f"{site.url}/a"}}
    install("read_page", {"page": page}, "$page", kind="action", args={"type": "object"})
    brain = {"type": "agent_brain", "message": "$input.message", "tools": ["read_page"]}
    install("reader", {"brain": brain}, "$brain", kind="agent")
    site.pages["/a"] = ("Otters", TEXT)
    workspace.model.replies[:] = ["Hello."]
    workspace.ask("Hello", thread="t")
    workspace.runs.expire(NOW.timestamp() + 1)
    workspace.model.replies[:] = [call("read_page"), "Otters."]
    assert workspace.ask(f"Read {site.url}/a", agent="reader", thread="t").status == "done"
    assert [each.path for each in site.asked] == ["/a"]


@pytest.mark.parametrize("charset", ["nope", "idna", "undefined"])
def test_a_charset_that_is_none_is_taken_as_utf_8(site, charset):
    site.pages["/a"] = lambda request: (200, {"Content-Type": f"text/plain; charset={charset}"}, "Grüße")
    assert net.fetch(f"{site.url}/a", Cancel()).text == "Grüße"
