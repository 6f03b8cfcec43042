import json
import os
import socket
from datetime import datetime

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"

# A Monday.
NOW = datetime(2026, 3, 2, 9, 14).astimezone()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keep every test away from the person's settings, keyring and Ollama."""
    monkeypatch.setenv("NOTEWRIGHT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NOTEWRIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    for name in ("NOTEWRIGHT_MODEL", "NOTEWRIGHT_OPENAI_URL", "NOTEWRIGHT_OPENAI_KEY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_ollama(monkeypatch, closed_port):
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed_port}")


@pytest.fixture(autouse=True)
def notified(tmp_path_factory, monkeypatch):
    """A stand-in for notify-send, so that no test reaches the desktop. Gives the arguments of its calls."""
    folder = tmp_path_factory.mktemp("desktop")
    calls = folder / "calls"
    calls.touch()
    (folder / "notify-send").write_text("""#!/bin/sh\nprintf '%s\\0' "$@" '' >> "${0%/*}/calls"\n""")
    (folder / "notify-send").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    return lambda: [call.split("\0") for call in calls.read_text(encoding="utf-8").split("\0\0")[:-1]]


@pytest.fixture(scope="session")
def closed_port():
    """A port that we hold and do not listen on."""

    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def root(tmp_path):
    """An empty vault folder."""
    (tmp_path / "vault").mkdir()
    return tmp_path / "vault"


@pytest.fixture
def open_with(root):
    """Opens the vault with a scripted model: open_with("a reply", ..., window=1024)."""
    from notewright.workspace import Workspace
    from tests.scripted import Scripted

    opened = []

    def open_with(*replies, **options):
        model = Scripted(*replies, **options)
        opened.append(Workspace(root, model=model, clock=lambda: NOW))
        return opened[-1], model

    yield open_with
    for workspace in opened:
        workspace.close()


@pytest.fixture
def install(home):
    """Puts a scene among the person's own, and gives its file."""

    def install(id, nodes, output, **more):
        file = home / "scenes" / f"{id}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"format": 1, "id": id, "nodes": nodes, "output": output, **more}))
        return file

    return install
