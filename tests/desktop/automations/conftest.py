import pytest
from PySide6.QtWidgets import QSystemTrayIcon


@pytest.fixture
def tray(monkeypatch):
    """A tray, which the offscreen platform lacks. It holds the messages that it was given."""

    class Tray(list):
        there = True

    tray = Tray()
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: tray.there)
    monkeypatch.setattr(QSystemTrayIcon, "supportsMessages", lambda: True)
    monkeypatch.setattr(QSystemTrayIcon, "showMessage", lambda self, *words: tray.append(words))
    monkeypatch.setattr(QSystemTrayIcon, "show", lambda self: self.setProperty("shown", True))
    monkeypatch.setattr(QSystemTrayIcon, "isVisible", lambda self: bool(self.property("shown")))
    return tray
