import io
import json
import sys
from dataclasses import dataclass
from functools import partial

import pytest

from notewright import workspace
from notewright.cli import output
from notewright.cli.app import run
from tests.conftest import NOW
from tests.scripted import Scripted


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Stream(io.StringIO):
    def __init__(self, text, terminal):
        super().__init__(text)
        self.isatty = lambda: terminal


@pytest.fixture
def command(monkeypatch):
    """Run a command line. `typed` is its input, and `terminal` says whether a person is there."""

    def call(*args, typed="", terminal=False, window=None):
        streams = {
            "stdin": Stream(typed, terminal),
            "stdout": Stream("", terminal),
            "stderr": Stream("", terminal),
        }
        output.console.cache_clear()
        with monkeypatch.context() as patch:
            for name, stream in streams.items():
                patch.setattr(sys, name, stream)
            status = run([str(arg) for arg in args], window)
        return Result(status, streams["stdout"].getvalue(), streams["stderr"].getvalue())

    return call


@pytest.fixture
def model(monkeypatch):
    scripted = Scripted()
    monkeypatch.setattr(
        workspace, "Workspace", partial(workspace.Workspace, model=scripted, clock=lambda: NOW)
    )
    return scripted


@pytest.fixture
def cli(command, model, root):
    """Run a command on a small vault, with the model's replies given."""
    tasks = "- [ ] Pay rent 📅 2026-03-01\n- [ ] Call the plumber\n- [x] Buy milk\n"
    (root / "Inbox.md").write_bytes(tasks.encode())

    def call(*args, replies=(), **options):
        model.replies[:] = replies
        return command(*args, "--vault", root, **options)

    return call
