"""Run by test_privacy.py in a network namespace: the window, a real model, search and an automation."""

import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from notewright.desktop.app import Desktop
from notewright.desktop.worker import once
from notewright.workspace import Workspace


def command(*words):
    done = subprocess.run([sys.executable, "-m", "notewright", *words, "--vault", sys.argv[1]])
    assert done.returncode == 0, words


command("index")
command("search", "boiler")
command("run", "Ask.md")
command("automations", "approve", "late")
command("automations", "run", "late")

app, desktop = QApplication([]), Desktop(Workspace)
desktop.finished.connect(app.quit)
desktop.open(Path(sys.argv[1]), False)


def use():
    desktop.window.tabs.open("Ask.md")
    desktop.window.sidebar.search.query.setText("boiler")
    print("The window is open.", flush=True)
    QTimer.singleShot(3000, desktop.close)


once(app, lambda: desktop.window is not None, use, 120)
app.exec()
