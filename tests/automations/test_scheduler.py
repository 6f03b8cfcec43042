import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from notewright.automations import inbox, scheduler
from notewright.cancel import Cancel
from notewright.errors import NotewrightError
from notewright.settings import Settings
from notewright.workspace import Workspace
from tests.automations.desk import block

PATIENCE = 60


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(scheduler, "TICK_SECONDS", 0.01)


def test_one_holds_the_lease_and_the_other_takes_over(desk):
    desk.approved(block())
    first, second = desk.workspace, desk.open()
    desk.tick(first)
    desk.tick(second, minutes=10)
    assert (first.scheduler.has_lease, second.scheduler.has_lease, desk.logged()) == (True, False, [])
    desk.tick(first)
    first.scheduler.close()
    desk.tick(second)
    assert (second.scheduler.has_lease, desk.logged()) == (True, ["09:24"])
    desk.tick(second, minutes=10)
    assert desk.logged() == ["09:34", "09:24"]


def test_rounds_at_once_fire_each_block_once(desk):
    names = [f"job{number}" for number in range(6)]
    desk.approved("".join(map(block, names)))
    schedulers = [desk.open().scheduler for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            desk.wait(minutes=10)
            list(pool.map(lambda each: each.run_due(Cancel()), schedulers))
    assert [desk.logged(name) for name in names] == [["09:44", "09:34", "09:24"]] * 6
    assert len(desk.inbox()) == 18


def test_it_hears_of_a_block_approved_elsewhere_and_announces_its_fire(desk):
    news = queue.Queue()
    serving = desk.open()
    desk.tick(serving)
    serving.scheduler.start(news.put)
    desk.approved(block())
    desk.wait(minutes=10)
    assert [entry.text for entry in news.get(timeout=PATIENCE)] == ["hello"]
    assert desk.workspace.inbox.take_news() == []


def test_a_slow_model_holds_up_no_other_fire_and_closing_stops_it(desk):
    thinking, news = threading.Event(), queue.Queue()

    def think(request, cancel, listen):
        thinking.set()
        cancel.sleep(PATIENCE)

    desk.approved(block(do="ask Think") + block("quick", "15 min"))
    desk.model.replies += [think, "Thought."]
    desk.wait(minutes=10)
    desk.workspace.scheduler.start(news.put)
    assert thinking.wait(PATIENCE)
    desk.wait(minutes=5)
    assert news.get(timeout=PATIENCE)[0].title == "quick"
    desk.workspace.scheduler.close()
    assert desk.fires()[0].status == "interrupted"
    desk.tick(desk.open())
    assert desk.logged() == ["09:24"]


def test_it_outlives_a_vault_that_is_unplugged(desk):
    desk.approved(block())
    desk.workspace.call("reminders.add", {"text": "Tea", "at": "in 10 min"})
    desk.tick()
    away = desk.root.rename(desk.root.with_name("away"))
    with pytest.raises(NotewrightError, match="is gone"):
        desk.tick(minutes=10)
    assert desk.inbox() == [("Reminder", "Tea")]
    away.rename(desk.root)
    desk.tick()
    assert desk.logged() == ["09:24"]


def test_the_inbox(desk, monkeypatch):
    monkeypatch.setattr(inbox, "KEPT", 3)
    box = desk.workspace.inbox
    box.add("Reminder", "Tea \ud800")
    for number in range(5):
        box.add("job", "Same", run=str(number))
    assert [entry.run for entry in box.take_news()] == [None, "2", "3", "4"]
    assert (box.take_news(), box.unread()) == ([], 4)
    box.mark_read(box.entries()[1].id)
    assert box.unread() == 1
    box.clear(box.entries()[1].id)
    assert [entry.run for entry in box.entries()] == ["4"]


def test_a_fire_obeys_settings_that_another_process_changed(desk):
    Settings().change(model="ollama:big-cloud", allow_remote=True)
    desk.approved(block(do="ask Think"))
    with Workspace(desk.root, clock=lambda: desk.now) as serving:
        Settings().change(allow_remote=False)
        desk.tick(serving, minutes=10)
    assert "is not on this machine" in desk.fires()[0].text
