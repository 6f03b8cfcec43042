"""Drives the real window as a person would."""

import threading

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from notewright.desktop.app import Desktop
from notewright.desktop.worker import idle
from notewright.runs.events import Text
from notewright.workspace import Workspace
from tests.conftest import NOW

PATIENCE = 30_000
# The backend streams some words behind the model. These push the words before them out.
MORE = " And so it went on, for many more words than are ever held back"


class Driver:
    def __init__(self, qtbot, vault, model, hidden=False):
        self.qtbot = qtbot
        self.finished = False
        self.now = NOW
        self.desktop = Desktop(lambda root: Workspace(root, model=model, clock=lambda: self.now))
        self.desktop.finished.connect(lambda: setattr(self, "finished", True))
        self.desktop.open(vault, hidden)
        self.until(lambda: self.window or self.finished)
        self.settle()

    @property
    def window(self):
        return self.desktop.window

    @property
    def console(self):
        return self.window.console

    @property
    def turns(self):
        return self.console.conversation.turns

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.until(idle)
        QApplication.processEvents()

    def click(self, button):
        assert button.isVisible() and button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def click_item(self, view, item):
        view.scrollToItem(item)
        at = view.visualItemRect(item).center()
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=at)

    def shortcut(self, keys):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        self.qtbot.keySequence(QApplication.focusWidget() or self.window, keys)

    def dialog(self):
        def shown():
            return [each for each in self.window.findChildren(QDialog) if each.isVisible()]

        self.until(shown)
        return shown()[-1]

    def press(self, text, within=None):
        """Click the one visible button with this text."""

        def found():
            buttons = (within or self.window).findChildren(QAbstractButton)
            return [each for each in buttons if each.isVisible() and each.text() == text]

        self.until(found)
        [button] = found()
        self.click(button)

    def start(self, text):
        self.console.composer.input.insertPlainText(text)
        self.qtbot.keyClick(self.console.composer.input, Qt.Key.Key_Return)

    def ask(self, text):
        self.start(text)
        self.settle()
        return self.turns[-1]

    def search(self, text):
        """Type a query, and give the pane once it shows that query's results."""
        pane = self.window.sidebar.search
        pane.query.setText(text)
        self.until(lambda: not pane.stale)
        return pane

    def open(self, path, line=None):
        self.window.tabs.open(path, line)
        self.until(lambda: self.window.tabs.current_path() == path)
        self.settle()
        return self.window.tabs.current_page().view

    def at(self):
        """The open note and the line that its cursor is on."""
        page = self.window.tabs.current_page()
        return page.path, page.view.textCursor().blockNumber() + 1

    def run_block(self, path, line):
        self.open(path, line)
        self.shortcut("Ctrl+Return")
        self.settle()

    def close(self):
        if not self.finished:
            self.desktop.close()
            self.until(lambda: self.finished)
        self.settle()


class Held:
    """A scripted reply that sends some events, then waits to be released or cancelled."""

    def __init__(self, *events, then="Done."):
        self.events = [Text(each) if isinstance(each, str) else each for each in events]
        self.then = then
        self.reached = threading.Event()
        self.release = threading.Event()

    def __call__(self, request, cancel, listen):
        self.listen = listen
        for event in self.events:
            listen(event)
        self.reached.set()
        while not self.release.is_set():
            cancel.sleep(0.01)
        return self.then
