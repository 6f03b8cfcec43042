import pytest

from tests.scripted import Scripted

NOTES = {
    "Welcome.md": "# Welcome\n\nThe club meets on Thursday.\n\n```ask\nWhen does the club meet?\n```\n",
    "Inbox.md": "# Inbox\n\n- [ ] Buy seeds 📅 2026-03-03\n",
    "Garden/Plan.md": (
        "# Plan\n\nDig the beds.\n\nThen sow the parsnips.\n\n```ask\nWhat is in the inbox?\n```\n"
    ),
}


@pytest.fixture
def furnished(root):
    """A vault with a few notes."""
    for path, text in NOTES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_bytes(text.encode())
    return root


@pytest.fixture
def launch(qtbot, furnished):
    """Opens the window with a model that gives these replies. `model=None` uses the real registry."""
    from tests.desktop.driver import Driver

    drivers = []

    def launch(*replies, vault=furnished, **options):
        drivers.append(Driver(qtbot, vault, options.get("model", Scripted(*replies))))
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.close()
