"""Typing, chat, schedules and outside edits, all at once in the real window, for half an hour.

Each writer numbers its lines, and at the end every one must be on disk exactly once.
"""

import argparse
import logging
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from notewright.vault.times import local_time
from tests import runtimes
from tests.benchmarks.automations import table
from tests.benchmarks.knowledge import made_up
from tests.desktop import driver

DESKS = ["Desk 1.md", "Desk 2.md", "Desk 3.md"]
READS = ["What is due today?", "What do my notes say about {}?", "What is 17 times 23?"]
JOB = "```automation\nid: pulse\nevery: 5 sec\nkeep: 20\ndo: tool clock.now{}\nnotify: never\n```\n"


class Soak:
    def __init__(self, root):
        self.root, self.chance, self.written = root, random.Random(1), Counter()
        self.others = sorted(root.rglob("*.md"))
        for name in DESKS:
            (root / name).write_text("Outside\n\nTyped\n")
        (root / "Log.md").write_text("")
        (root / DESKS[0]).write_text(f"Outside\n\n{JOB}\nTyped\n")
        self.bot, self.turns = QtBot(None), Counter()
        self.app = driver.Driver(self.bot, root, None)
        self.workspace = self.app.window.workspace
        self.workspace.rules.add("assistant", "notes.append", "")
        self.app.now = local_time()
        self.workspace.automations.approve(self.workspace.automations.get("pulse"))

    def mark(self, writer):
        self.written[writer] += 1
        return f"{writer}x{self.written[writer]}z"

    def type(self):
        view = self.app.open(self.chance.choice(DESKS))
        self.bot.keyClick(view, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
        self.bot.keyClicks(view, f"Some words and {self.mark('typed')}", delay=15)
        self.bot.keyClick(view, Qt.Key.Key_Return)

    def chat(self):
        """Every other request is a write."""
        if self.turns.total() % 20 == 0:
            self.app.console.new_thread()
            self.app.settle()
        if self.turns.total() % 2:
            request = self.chance.choice(READS).format(self.chance.choice(self.others).stem)
        else:
            request = f'Add "{self.mark("agent")}" to the Log note'
        self.turns[self.app.ask(request).run.status] += 1

    def edit_outside(self):
        """To a note that is being typed in, and to some other."""
        for file in (self.root / self.chance.choice(DESKS[1:]), self.chance.choice(self.others)):
            text = file.read_text(encoding="utf-8")
            (draft := self.root / ".draft").write_text(f"{self.mark('outside')}\n{text}", encoding="utf-8")
            draft.replace(file)

    def search(self):
        self.app.search(self.chance.choice(self.others).stem)

    def go_on(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.app.now = local_time()
            self.chance.choices([self.type, self.chat, self.edit_outside, self.search], [6, 2, 2, 1])[0]()
            self.bot.wait(self.chance.randrange(1500))
            # An event loop that is never left would do this by itself.
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def faults(self):
        text = " ".join(file.read_text(encoding="utf-8") for file in self.root.rglob("*.md"))
        found = Counter(re.findall(r"(?:typed|agent|outside)x\d+z", text))
        marks = (f"{writer}x{n}z" for writer, count in self.written.items() for n in range(1, count + 1))
        return [f"{mark} is there {found[mark]} times" for mark in marks if found[mark] != 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--notes", type=int, default=5000)
    parser.add_argument("--model", default="smollm2-1.7b")
    options, errors, rows = parser.parse_args(), [], []
    model = f"gguf:{runtimes.model_file(options.model)}"
    runtimes.embedder()
    driver.PATIENCE = 600_000
    qt_api.set_qt_api("pyside6")
    (handler := logging.Handler(logging.WARNING)).emit = lambda record: errors.append(record.getMessage())
    logging.getLogger().addHandler(handler)
    sys.excepthook = lambda *fault: (errors.append(repr(fault[1])), sys.__excepthook__(*fault))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(NOTEWRIGHT_HOME=f"{scratch}/home", NOTEWRIGHT_MODEL=model)
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        application, process = QApplication([]), psutil.Process()
        soak = Soak(made_up(Path(scratch), options.notes))
        for part in range(1, 7):
            soak.go_on(options.minutes * 10)
            soak.app.settle()
            own, *children = (each.memory_info().rss // 10**6 for each in [process, *process.children()])
            used = own, sum(children), process.num_threads(), process.num_fds()
            rows.append([f"{options.minutes * part / 6:g}", *map(str, used)])
        fires = soak.workspace.state.query(
            "SELECT status, count(*) FROM runs WHERE automation NOT NULL GROUP BY 1"
        )
        soak.app.close()
        table(["Minute", "The window, MB", "Its children, MB", "Threads", "Open files"], rows)
        print(f"Lines written: {dict(soak.written)}. Requests: {dict(soak.turns)}. Fires: {fires}.")
        print(f"Errors: {errors}. Lost: {soak.faults()}.")
        application.shutdown()


if __name__ == "__main__":
    main()
