"""The quick switcher, backlinks and a rename, in a large vault.

    python -m tests.benchmarks.links [--notes 5000]

The switcher is timed in the real window, offscreen, from each key until its list has been painted. Beside it
is a bare Qt list of the same paths behind a QSortFilterProxyModel, which matches only plain substrings and
ranks nothing. Indexing is paused.

Both are given the same keys: the start of a title, two words, initials, and a misspelling.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median

from PySide6.QtCore import QSortFilterProxyModel, QStringListModel, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QListView, QWidget

from notewright.desktop.theme import apply_theme
from notewright.desktop.widgets import column
from notewright.desktop.window import MainWindow
from notewright.desktop.worker import finish_work
from notewright.vault.overview import Overview
from notewright.workspace import Workspace
from tests.benchmarks.automations import table

LINKED = 100


def furnish(root, count, chance):
    syllables = [a + b for a in "bcdfghklmnprstvw" for b in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(2000)]
    titles = [f"{' '.join(chance.choices(words, k=3))} {number}" for number in range(count)]
    paths = [f"{words[number % 60]}/{title}.md" for number, title in enumerate(titles)]
    for number, path in enumerate(paths):
        targets = chance.choices(titles[1:], k=4) + titles[:1] * (0 < number <= LINKED)
        body = "\n\n".join(f"{' '.join(chance.choices(words, k=40))} [[{each}]]" for each in targets)
        alias = f"aliases:\n  - {' '.join(chance.choices(words, k=2))}\n" * (number % 5 == 0)
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"---\ntags: [{words[number % 200]}]\n{alias}---\n{body}\n")
    return titles, paths


def queries(titles, chance):
    for title in chance.sample(titles, 8):
        words = title.split()
        yield from (title[:9], f"{words[2][:4]} {words[0][:4]}", "".join(word[0] for word in words))
        yield title[1] + title[0] + title[2:9]


def timed(work):
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def typing(box, shown, typed):
    def press(letter):
        QTest.keyClicks(box, letter)
        shown.repaint()

    times, used = [], time.thread_time()
    for query in typed:
        box.clear()
        times += [timed(lambda letter=letter: press(letter)) for letter in query]
    used = 1000 * (time.thread_time() - used) / len(times)
    return [
        f"{each:.1f}" for each in (median(times), sorted(times)[len(times) * 99 // 100], max(times), used)
    ]


def bare_list(paths, typed):
    window, box, view = QWidget(), QLineEdit(), QListView(uniformItemSizes=True)
    model = QSortFilterProxyModel(window, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
    model.setSourceModel(QStringListModel(paths, window))
    view.setModel(model)
    box.textChanged.connect(model.setFilterFixedString)
    window.setLayout(column(box, view))
    window.resize(600, 400)
    window.show()
    QApplication.processEvents()
    return typing(box, window, typed)


def switcher(workspace, typed):
    window, pickers = MainWindow(workspace), []
    window.show()
    window.index.toggle_pause()
    finish_work(600)
    QApplication.processEvents()
    opening = timed(lambda: (pickers.append(window.links.switch()), pickers[0].repaint()))
    finish_work(600)
    times = typing(pickers[0].query, pickers[0].query.parentWidget(), typed)
    window.quit()
    while window.isVisible():
        QTest.qWait(20)
    finish_work(60)
    return times, opening


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--notes", type=int, default=5000)
    count, chance = parser.parse_args().notes, random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        # No model is called. Naming one keeps anything from looking for an Ollama.
        os.environ.update(NOTEWRIGHT_HOME=f"{scratch}/home", NOTEWRIGHT_CACHE=f"{scratch}/cache")
        os.environ.update(NOTEWRIGHT_MODEL="bundled:smollm2-1.7b", QT_QPA_PLATFORM="offscreen")
        root = Path(scratch, "vault")
        titles, paths = furnish(root, count, chance)
        typed, app = list(queries(titles, chance)), QApplication([])
        apply_theme("light")
        with Workspace(root) as workspace:
            times, opening = switcher(workspace, typed)
        rows = [["The quick switcher", *times], ["A bare Qt list with a filter", *bare_list(paths, typed)]]
        table(
            [
                f"A key with {count:,} notes, in ms ({sum(map(len, typed))} keys)",
                "Median",
                "p99",
                "Worst",
                "Mean CPU",
            ],
            rows,
        )
        with Workspace(root) as workspace:
            overview, moves = Overview(workspace.vault), workspace.vault.moves
            work = {
                "Reading each file, and nothing else": lambda: [(root / each).read_bytes() for each in paths],
                "Aliases, tags and links of every note, once": lambda: overview.refresh(paths, ()),
                f"The first {LINKED} backlinks": lambda: overview.backlinks(paths[0]),
                f"A rename that rewrites {LINKED} notes": lambda: moves.rename(paths[0], "Renamed.md"),
            }
            rows = [[name, f"{timed(each):.0f}"] for name, each in work.items()]
        table(["Once", "ms"], [["Opening the switcher for the first time", f"{opening:.0f}"], *rows])
        app.quit()


if __name__ == "__main__":
    main()
