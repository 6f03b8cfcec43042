"""Run by test_privacy.py under strace: the window, a real model, search and an automation."""

import logging
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QTimer

from notewright.desktop.app import main
from notewright.desktop.start import Application
from notewright.desktop.window import MainWindow
from notewright.desktop.worker import once


def command(*words):
    done = subprocess.run([sys.executable, "-m", "notewright", *words, "--vault", sys.argv[1]])
    assert done.returncode == 0, words


command("index")
command("search", "boiler")
command("run", "Ask.md")
command("automations", "approve", "late")
command("automations", "run", "late")

app = Application(["notewright"])


def windows():
    return [each for each in app.topLevelWidgets() if isinstance(each, MainWindow)]


def use():
    [window] = windows()
    window.tabs.open("Ask.md")
    window.sidebar.search.query.setText("boiler")
    logging.getLogger(__name__).error("A line for the window's log.")
    print("The window is open.", flush=True)
    QTimer.singleShot(3000, window.quit)


once(app, windows, use, 120)
main(app, Path(sys.argv[1]), False, None)
