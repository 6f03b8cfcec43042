import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from notewright.cancel import Cancel
from notewright.errors import Cancelled
from notewright.models.base import Message, Reply, Request
from notewright.models.queued import Queued
from notewright.runs.events import Text, ignore


class Held:
    """A model that begins each reply and finishes it when released."""

    def __init__(self):
        self.begun, self.released = queue.SimpleQueue(), threading.Event()

    def chat(self, request, cancel, listen):
        text = request.messages[0].text
        listen(Text(text))
        self.begun.put(text)
        while not self.released.is_set():
            cancel.sleep(0.005)
        return Reply(text)

    def close(self):
        pass


@pytest.fixture
def held():
    return Held()


@pytest.fixture
def model(held):
    return Queued(held)


@pytest.fixture
def ask(held, model):
    def ask(text, background=False, cancel=None, listen=ignore):
        request = Request([Message("user", text)], background=background)
        return pool.submit(model.chat, request, cancel or Cancel(), listen)

    with ThreadPoolExecutor(4) as pool:
        yield ask
        held.released.set()


def until_waiting(model, count):
    while len(model._waiting) < count:
        time.sleep(0.005)


def test_a_person_overtakes_background_work_which_then_starts_again(held, ask):
    heard = []
    background = ask("background", background=True, listen=heard.append)
    assert held.begun.get() == "background"
    person = ask("person")
    assert held.begun.get() == "person"
    held.released.set()
    assert (person.result().text, background.result().text) == ("person", "background")
    assert heard == [Text("background")]


def test_people_wait_in_order_and_ahead_of_background_work(held, model, ask):
    ask("first")
    held.begun.get()
    for count, text in enumerate(["background", "second", "third"], 1):
        ask(text, background=text == "background")
        until_waiting(model, count)
    held.released.set()
    assert [held.begun.get() for _ in range(3)] == ["second", "third", "background"]


def test_a_waiting_request_can_be_cancelled(held, model, ask):
    first, cancel = ask("first"), Cancel()
    held.begun.get()
    second = ask("second", cancel=cancel)
    until_waiting(model, 1)
    cancel.set()
    assert isinstance(second.exception(), Cancelled) and not first.done()


def test_closing_stops_background_work_for_good(held, model, ask):
    background = ask("background", background=True)
    held.begun.get()
    model.close()
    assert isinstance(background.exception(), Cancelled)
