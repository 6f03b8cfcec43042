"""The first moments: a note is on screen and takes typing while the rest of the app loads."""

import gc
import sys
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QTimer, Signal
from PySide6.QtWidgets import QApplication

from notewright.desktop.early import early_window
from notewright.desktop.worker import background

# How long a worker may keep the interpreter from the window. A key needs it often; the default is 5 ms.
SWITCH_SECONDS = 0.0005
_HEAD_START_MS = 50
# The slowest imports that have no Qt in them, and so may be made on a worker.
_BACKEND = ("notewright.workspace", "notewright.automations.automations")


class Application(QApplication):
    quit_asked = Signal()

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Quit:
            return super().event(event)
        # As from the Dock. Qt would only close the window, which may then stay in the tray.
        event.ignore()
        self.quit_asked.emit()
        return True


def _load_backend(app: QApplication) -> None:
    """Keys are taken meanwhile. An import that fails will fail again later, where it is reported."""
    loop = QEventLoop()

    def load() -> None:
        background(app, lambda: [*map(import_module, _BACKEND)], lambda _: loop.quit(), lambda _: loop.quit())

    # The note is painted first.
    QTimer.singleShot(_HEAD_START_MS, load)
    loop.exec()


def start(vault: Path | None, hidden: bool = False) -> int:
    """Run the window until it is closed. Raises NotewrightError if it cannot open."""
    sys.setswitchinterval(SWITCH_SECONDS)
    app = Application(["notewright"])
    app.setApplicationName("Notewright")
    app.setDesktopFileName("notewright")
    app.setQuitOnLastWindowClosed(False)
    early = None if hidden else early_window(vault)
    if early:
        early.show()
        _load_backend(app)
    from notewright.desktop.app import main

    # What is loaded stays for good, and looking through it for garbage would hold up a key now and then.
    gc.freeze()
    return main(app, vault, hidden, early)
