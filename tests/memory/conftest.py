from datetime import timedelta

import pytest

from notewright.workspace import Workspace
from tests.conftest import NOW
from tests.scripted import Scripted


class Life:
    """A vault whose clock can be moved on."""

    def __init__(self, root):
        self.now, self.model = NOW, Scripted()
        self.workspace = Workspace(root, model=self.model, clock=lambda: self.now)
        self.memory = self.workspace.memory

    def wait(self, **time):
        self.now += timedelta(**time)

    def ask(self, text, *replies, **options):
        self.model.replies[:] = replies or ["Fine."]
        run = self.workspace.ask(text, **options)
        assert not self.model.replies and not run.error
        return run

    def prompt(self):
        return "\n".join(each.text for each in self.model.requests[-1].messages)

    def texts(self):
        return [each.text for each in self.memory.facts()]


@pytest.fixture
def life(root):
    life = Life(root)
    yield life
    life.workspace.close()
