import json

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QLabel, QTextEdit

from tests.connectors.kit import SECRET, Peer, configure, is_gone
from tests.scripted import call


@pytest.fixture
def peer(tmp_path):
    return Peer(tmp_path / "peer.log")


def open_page(app):
    screen = app.window.mods.open_screen()
    screen.tabs.setCurrentWidget(screen.servers)
    app.settle()
    return screen.servers


def words(page):
    labels = [each.text() for each in page.findChildren(QLabel) if each.isVisible()]
    return " ".join(
        labels + [each.toPlainText() for each in page.findChildren(QTextEdit) if each.isVisible()]
    )


def test_a_server_is_pasted_used_allowed_and_removed(launch, peer, qtbot):
    forecast = call("forecast", city="Oslo")
    app = launch(forecast, "Sleet.", forecast, "Still sleet.")
    page, servers = open_page(app), app.window.workspace.servers
    assert "No servers yet" in words(page)
    with peer.http():
        app.press("Add server…", page)
        dialog = app.dialog()
        dialog.text.setPlainText(json.dumps({"url": peer.url, "headers": {"X-Key": SECRET}}))
        app.press("Add and test")
        app.until(lambda: "Give it a name" in dialog.fault.text())
        dialog.name.setText("weather")
        app.press("Add and test")
        app.until(lambda: "Ready · 6 tools" in words(page))
        assert (
            "Each call needs your yes" in words(page) and "X-Key" in words(page) and SECRET not in words(page)
        )

        app.ask("Weather in Oslo?")
        app.press("Approve")
        app.settle()
        assert peer.lines("forecast") == ["forecast Oslo"]

        access, spot = page.detail.access["forecast"], QPointF(5, 5)
        keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(access, QWheelEvent(spot, spot, QPoint(), QPoint(0, -120), *keys, False))
        assert access.currentText() == "Ask first"
        qtbot.keyClick(access, Qt.Key.Key_Down)
        app.until(lambda: "Only mods still ask" in words(page))
        app.ask("And now?")
        assert len(peer.lines("forecast")) == 2

        app.press("Disable", page)
        app.until(lambda: page.detail.status.text() == "Off")
        app.press("Remove…", page)
        app.press("Remove")
        app.until(lambda: "No servers yet" in words(page))
    assert servers.list() == []


def test_faults_are_shown_and_a_hanging_test_is_stopped(launch, peer, home):
    hang = {"command": "sh", "args": ["-c", f"echo started $$ > {peer.log}; cat > /dev/null"]}
    configure(missing={"command": "no-such-program"}, bad={"url": "<b>x"}, hang=hang)
    app = launch()
    page = open_page(app)
    app.press("Test", page)
    app.until(lambda: "no-such-program, was not found" in words(page))
    page.listing.setCurrentRow(1)
    app.until(lambda: "starts with http" in words(page))
    assert not page.detail.test.isVisible()
    page.listing.setCurrentRow(2)
    app.press("Test", page)
    app.until(peer.pids)
    app.press("Stop", page)
    app.until(lambda: page.detail.status.text() == "Not tested yet" and is_gone(peer.pids()[0]))
    (home / "mcp.json").write_text("{")
    page.load()
    app.until(lambda: "is not JSON at line 1" in words(page))
