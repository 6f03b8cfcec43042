import os
from datetime import datetime
from zoneinfo import ZoneInfo

import keyring
import pytest

from notewright.workspace import Workspace
from tests import servers
from tests.scripted import Scripted

# A Monday, in the week before the clocks change.
NOW = datetime(2026, 3, 23, 9, 14, tzinfo=ZoneInfo("Europe/Berlin"))


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    kept = {}
    monkeypatch.setattr(keyring, "get_password", lambda service, place: kept.get(place))
    monkeypatch.setattr(keyring, "set_password", lambda service, place, secret: kept.update({place: secret}))
    monkeypatch.setattr(keyring, "delete_password", lambda service, place: kept.pop(place))
    return kept


@pytest.fixture
def workspace(root):
    model = Scripted()
    with Workspace(root, model=model, clock=lambda: NOW) as workspace:
        workspace.model, workspace.connect = model, workspace.connectors.accounts.connect
        yield workspace


@pytest.fixture(scope="package")
def post_servers():
    if not servers.DOVECOT:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Dovecot is not installed.")
    with servers.post() as started:
        yield started


@pytest.fixture(scope="package")
def date_server():
    with servers.dates() as started:
        yield started


@pytest.fixture
def post(post_servers, workspace):
    post_servers.settings = post_servers.account()
    workspace.connect("mail", post_servers.settings, servers.PASSWORD)
    return post_servers


@pytest.fixture
def dates(date_server, workspace):
    workspace.connect("calendar", date_server.account(), servers.PASSWORD)
    return date_server


@pytest.fixture
def site(workspace):
    with servers.site() as started:
        workspace.connect("web", {"url": started.url, "allow_private": True})
        yield started


@pytest.fixture
def start(workspace, install):
    """Runs a scene of these calls, each a (capability, args), with all that can be allowed beforehand."""

    def start(*calls, args=None):
        nodes = {
            f"n{at}": {"type": "capability", "name": name, "args": given}
            for at, (name, given) in enumerate(calls)
        }
        install("job", nodes, [f"${name}" for name in nodes], kind="action", args={"type": "object"})
        return workspace.run_scene("job", args or {}, approve=True)[0]

    return start


@pytest.fixture
def fire(workspace, root):
    """Approves an automation that does this, and gives a function that fires it."""

    def fire(do):
        (root / "Job.md").write_text(f"```automation\nevery: hourly\ndo: {do}\n```\n")
        workspace.automations.approve(workspace.automations.current()[0])
        return lambda: workspace.automations.run_now(workspace.automations.current()[0])

    return fire
