"""Types into the real window, or into a bare one, from inside its process. See editor.py.

    python -m tests.benchmarks.typist bare
    python -m tests.benchmarks.typist start|stay|keys VAULT [KEYS]

It prints its findings as lines of JSON. It imports little, since its start-up is timed.
"""

import json
import os
import sys
import threading
import time
from itertools import cycle, islice

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QMainWindow, QPlainTextEdit

LONG = "Long.md"
# "\b" is Backspace. After each new line comes a pause, which lets the editor's put-off work begin.
TEXT = (
    "The beds by the wall get **most of the sun**, so the `tomatoes` go thre\b\bere, and the beans climb "
    "behind them as they did *last* year, with #garden stakes.\n- [ ] Order seeds and twine\n"
)
KEY_SECONDS, PAUSE_SECONDS = 0.1, 1.2


def tell(**findings):
    print(json.dumps(findings), flush=True)


def press(editor, letter):
    """A key, and the painting that it leads to."""
    key = {"\n": Qt.Key.Key_Return, "\b": Qt.Key.Key_Backspace}.get(letter) or ord(letter.upper())
    for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
        QApplication.sendEvent(editor, QKeyEvent(kind, key, Qt.KeyboardModifier.NoModifier, letter))
    QApplication.sendPostedEvents()


def until(ready):
    while not ready():
        yield 0.005


def run(steps):
    """Each step yields how many seconds the event loop gets before the next."""
    try:
        seconds = next(steps)
    except StopIteration:
        return
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    timer = QTimer(QApplication.instance(), singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: (timer.deleteLater(), run(steps)))
    timer.start(max(round(seconds * 1000), 0))


def first_key(editor):
    before = editor.document().characterCount()
    press(editor, "x")
    assert editor.document().characterCount() == before + 1
    tell(at=time.time(), cpu=time.process_time())


def timed_keys(editor, count, loaded):
    """Each key is timed from when it was due, so whatever else holds the window counts against it."""
    middle = editor.document().findBlockByNumber(editor.blockCount() // 2)
    while middle.text() or not middle.previous().text().endswith("."):
        middle = middle.next()
    editor.setTextCursor(QTextCursor(middle))
    editor.centerCursor()
    yield 1
    before, due, keys = editor.document().characterCount(), time.monotonic(), []
    typed = "".join(islice(cycle(TEXT), count))
    for letter in typed:
        yield due - time.monotonic()
        began, cpu = min(due, time.monotonic()), time.thread_time()
        press(editor, letter)
        keys.append((time.monotonic() - began, time.thread_time() - cpu, loaded()))
        due += PAUSE_SECONDS if letter == "\n" else KEY_SECONDS
    assert editor.document().characterCount() >= before + count - 2 * typed.count("\b")
    return keys


def generate(model, last_word):
    from notewright.cancel import Cancel
    from notewright.models.base import Message, Request
    from notewright.runs.events import Text

    def listen(event):
        if isinstance(event, Text):
            last_word[0] = time.monotonic()

    while True:
        request = Request([Message("user", "Write a very long story about a garden.")], max_tokens=2000)
        model.chat(request, Cancel(), listen)


def shown(kind):
    """The visible widget of the class with this name."""
    widgets = (each for each in QApplication.allWidgets() if type(each).__name__ == kind and each.isVisible())
    return next((each for each in widgets if each.window().windowHandle().isExposed()), None)


def use_window(mode, count):
    yield from until(lambda: shown("NoteView"))
    first_key(shown("NoteView"))
    typed = shown("NoteView").note.text()
    while not any(
        type(each).__name__ == "MainWindow" and each.isVisible() for each in QApplication.topLevelWidgets()
    ):
        yield 0.02
    yield from until(lambda: shown("MainWindow"))
    window = shown("MainWindow")
    assert window.tabs.current_page().buffer.text() == typed
    tell(at=time.time(), cpu=time.process_time())
    if mode == "stay":
        yield from until(lambda: window.index.status.notes and not window.index.status.unread)
        tell(notes=window.index.status.notes)
    elif mode == "keys":
        yield from type_under_load(window, count)


def type_under_load(window, count):
    # Not as a run, to which the index would give way.
    last_word = [0.0]
    threading.Thread(target=generate, args=(window.workspace.models.get(), last_word), daemon=True).start()
    yield from until(lambda: last_word[0])

    def loaded():
        return time.monotonic() - last_word[0] < 5 and bool(window.index.status.working)

    began = time.thread_time()
    window.tabs.open(LONG)
    yield from until(lambda: window.tabs.current_path() == LONG)
    view = window.tabs.current_page().view
    view.viewport().repaint()
    opening = time.thread_time() - began
    text = view.note.text()
    yield from until(lambda: view.structure.settled)
    ours = yield from timed_keys(view, count, loaded)
    bare = QPlainTextEdit(text)
    bare.resize(view.size())
    bare.show()
    tell(opening=opening, ours=ours, bare=(yield from timed_keys(bare, count // 3, loaded)))


def open_bare():
    app = QApplication([])
    window, editor = QMainWindow(), QPlainTextEdit()
    window.setCentralWidget(editor)
    window.resize(1280, 800)
    window.show()

    def steps():
        yield from until(window.windowHandle().isExposed)
        first_key(editor)

    run(steps())
    app.exec()


def open_ours(mode, vault, count="0"):
    from notewright.__main__ import main
    from notewright.desktop import start

    class Watched(start.Application):
        def __init__(self, arguments):
            super().__init__(arguments)
            run(use_window(mode, int(count)))

    start.Application = Watched
    sys.argv[1:] = ["open", vault]
    main()


if __name__ == "__main__":
    open_bare() if sys.argv[1] == "bare" else open_ours(*sys.argv[1:])
