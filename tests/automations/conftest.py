import pytest

from notewright.automations import endings, registry
from tests.automations.desk import Desk


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    for module in (registry, endings):
        monkeypatch.setattr(module, "LOOK_SECONDS", 0)


@pytest.fixture
def desk(root):
    desk = Desk(root)
    yield desk
    desk.close()
