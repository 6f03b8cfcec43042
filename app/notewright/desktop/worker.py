"""Work off the UI thread, and the way back. Everything returns through one queue, so order is kept."""

import logging
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from notewright.errors import Cancelled, NotewrightError

T = TypeVar("T")
P = ParamSpec("P")

log = logging.getLogger(__name__)
_calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
_lock = threading.Lock()
_workers: set[threading.Thread] = set()


class _Bell(QObject):
    """Wakes the UI thread when a call is queued."""

    rung = Signal()

    def __init__(self) -> None:
        super().__init__()
        app = QCoreApplication.instance()
        assert app is not None
        self.moveToThread(app.thread())
        self.rung.connect(self.answer, Qt.ConnectionType.QueuedConnection)

    def answer(self) -> None:
        _serve_one(0)


_bell: _Bell | None = None


def background(
    owner: QObject,
    work: Callable[[], T],
    done: Callable[[T], object] | None = None,
    failed: Callable[[Exception], object] | None = None,
) -> None:
    """Run `work` on a thread, then `done` or `failed` on the UI thread if `owner` still lives.

    Without `failed`, any error but Cancelled goes to `sys.excepthook`, which the app logs and shows.
    """
    succeed = on_ui(owner, done) if done else None
    fail = on_ui(owner, failed) if failed else None

    def run() -> None:
        try:
            result = work()
        except Exception as error:
            if fail:
                if not isinstance(error, NotewrightError | Cancelled):
                    log.exception("Background work failed")
                fail(error)
            elif not isinstance(error, Cancelled):
                _post(partial(_report, error))
        else:
            if succeed:
                succeed(result)
        finally:
            with _lock:
                _workers.discard(thread)

    # A daemon, so that a call stuck in a keyring prompt cannot keep the process alive.
    thread = threading.Thread(target=run, name="notewright-worker", daemon=True)
    with _lock:
        _workers.add(thread)
    thread.start()


class Latest(Generic[T]):
    """Runs one piece of work at a time, and hands on the result or error of the newest alone."""

    def __init__(self, owner: QObject, ended: Callable[[T | Exception], object]) -> None:
        self._owner = owner
        self._ended = ended
        self._wanted: Callable[[], T] | None = None
        self._running: Callable[[], T] | None = None

    def run(self, work: Callable[[], T]) -> None:
        self._wanted = work
        if self._running is None:
            self._running = work
            background(self._owner, work, self._done, self._done)

    def drop(self) -> None:
        self._wanted = None

    def _done(self, outcome: T | Exception) -> None:
        work, self._running = self._running, None
        if work is self._wanted:
            self._ended(outcome)
        elif self._wanted:
            self.run(self._wanted)


def on_ui(owner: QObject, callback: Callable[P, object]) -> Callable[P, None]:
    """Wrap `callback` so that any thread may call it. It runs later on the UI thread, if `owner` lives."""
    _the_bell()

    def wrapped(*args: P.args, **kwargs: P.kwargs) -> None:
        _post(lambda: callback(*args, **kwargs) if isValid(owner) else None)

    return wrapped


def wait_for_ui(function: Callable[[], T]) -> T:
    """Run `function` on the UI thread and return its result, or raise what it raised."""
    if threading.current_thread() is threading.main_thread():
        return function()
    future: Future[T] = Future()

    def call() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    _post(call)
    return future.result()


def once(owner: QObject, ready: Callable[[], bool], then: Callable[[], object], seconds: float) -> None:
    """Call `then` from the event loop as soon as `ready()` holds, or after `seconds` anyway."""
    deadline = time.monotonic() + seconds

    def look() -> None:
        if ready() or time.monotonic() > deadline:
            then()
        else:
            QTimer.singleShot(20, owner, look)

    QTimer.singleShot(0, owner, look)


def finish_work(seconds: float) -> bool:
    """Block the UI thread until every worker has ended; False if time ran out. For shutdown.

    It serves the queue meanwhile, because a plain join would deadlock with `wait_for_ui`.
    """
    deadline = time.monotonic() + seconds
    while not idle():
        if time.monotonic() > deadline:
            return False
        _serve_one(0.01)
    return True


def idle() -> bool:
    """Whether no worker is running and no callback is waiting."""
    with _lock:
        return not _workers and _calls.empty()


def explain(error: BaseException) -> str:
    """What to tell the person about an error."""
    if isinstance(error, NotewrightError):
        return str(error)
    if isinstance(error, Cancelled):
        return "Stopped."
    return f"Something went wrong ({type(error).__name__}: {error}). The details are in window.log."


def _the_bell() -> _Bell:
    global _bell
    with _lock:
        if _bell is None:
            _bell = _Bell()
        return _bell


def _post(call: Callable[[], object]) -> None:
    _calls.put(call)
    bell = _the_bell()
    if isValid(bell):
        bell.rung.emit()


def _serve_one(seconds: float) -> None:
    try:
        call = _calls.get(timeout=seconds)
    except queue.Empty:
        return
    try:
        call()
    except Exception as error:
        _report(error)


def _report(error: Exception) -> None:
    sys.excepthook(type(error), error, error.__traceback__)
