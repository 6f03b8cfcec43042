import threading

import pytest
from PySide6.QtCore import QObject
from shiboken6 import delete

from notewright.desktop.worker import background, finish_work, idle, on_ui, wait_for_ui
from notewright.errors import BadInput, Cancelled


def fail(error):
    raise error


def test_events_arrive_in_order_on_the_ui_thread_before_the_result(qtbot):
    owner, seen = QObject(), []

    def note(value):
        seen.append((value, threading.current_thread()))

    emit = on_ui(owner, note)

    def work():
        for number in range(200):
            emit(number)
        return threading.current_thread() is threading.main_thread()

    background(owner, work, note)
    qtbot.waitUntil(idle)
    assert seen == [(value, threading.main_thread()) for value in [*range(200), False]]


def test_a_deleted_owner_is_not_called_back(qtbot):
    owner, seen, go = QObject(), [], threading.Event()
    background(owner, go.wait, seen.append)
    delete(owner)
    go.set()
    qtbot.waitUntil(idle)
    assert seen == []


def test_an_error_on_the_ui_thread_reaches_the_waiting_worker(qtbot):
    owner, seen, error = QObject(), [], BadInput("No.")
    background(owner, lambda: wait_for_ui(lambda: fail(error)), failed=seen.append)
    qtbot.waitUntil(idle)
    assert seen == [error]


@pytest.mark.parametrize(("error", "reported"), [(ValueError(), 1), (Cancelled(), 0)])
def test_an_unhandled_error_is_reported_unless_it_is_a_cancellation(qtbot, error, reported):
    with qtbot.captureExceptions() as caught:
        background(QObject(), lambda: fail(error))
        qtbot.waitUntil(idle)
    assert len(caught) == reported


def test_waiting_for_workers_serves_those_that_wait_for_the_ui(qtbot):
    owner, seen = QObject(), []
    background(owner, lambda: wait_for_ui(lambda: 7), seen.append)
    assert finish_work(60)
    assert seen == [7]
