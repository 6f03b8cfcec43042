from pathlib import Path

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
def handed(monkeypatch):
    """The files that are handed to the system to open."""
    from PySide6.QtGui import QDesktopServices

    files = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: files.append(Path(url.toLocalFile())) or True
    )
    return files


@pytest.fixture
def manual(furnished):
    """A PDF of two pages."""
    from reportlab.pdfgen.canvas import Canvas

    pdf = Canvas(str(furnished / "Boiler manual.pdf"))
    for text in ("Read this booklet before you begin.", "The boiler pressure should be 1.5 bar."):
        pdf.drawString(72, 720, text)
        pdf.showPage()
    pdf.save()
    return (furnished / "Boiler manual.pdf").resolve()


@pytest.fixture
def launch(qtbot, furnished):
    """Opens the window with a model that gives these replies. `model=None` uses the real registry."""
    from tests.desktop.driver import Driver

    drivers = []

    def launch(*replies, vault=furnished, hidden=False, **options):
        drivers.append(Driver(qtbot, vault, options.get("model", Scripted(*replies)), hidden))
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.close()
