from datetime import datetime

import pytest

from notewright.agents.wording import time_span
from notewright.errors import BadInput, Question
from notewright.vault.times import parse_time
from tests.automations.desk import BERLIN, START
from tests.scripted import call

# It is Monday 2 March, 09:14.
MOMENTS = {
    "03-02 09:15": ["in a minute", "in 60 secs"],
    "03-02 09:30": ["9:30", "at 09:30", "half past nine", "nine thirty"],
    "03-02 09:39": ["in 25 minutes", "in twenty-five mins", "25 min from now"],
    "03-02 09:44": ["in half an hour", "in thirty minutes' time"],
    "03-02 10:44": ["in an hour and a half", "in 1.5 hours", "in 1h30m", "in one and a half hours"],
    "03-02 11:00": ["at 11", "11", "11 o'clock", "at 11 this morning"],
    "03-02 11:14": ["in a couple of hours"],
    "03-02 11:45": ["quarter to twelve", "at a quarter to 12"],
    "03-02 12:00": ["noon", "at 12", "12pm", "12 noon"],
    "03-02 15:00": [
        "at 3",
        "3pm",
        "3 P.M.",
        "at three",
        "3:00",
        "15:00",
        "this afternoon",
        "2026-03-02T14:00Z",
    ],
    "03-02 16:50": ["ten to five", "at 4.50"],
    "03-02 17:00": ["at 5 tonight"],
    "03-02 20:00": ["at 8", "tonight", "8 tonight", "tonight at 8", "at 8 in the evening", "today at 8"],
    "03-03 00:00": ["midnight", "12am", "12 midnight", "at 12 tonight", "tonight at midnight"],
    "03-03 01:00": ["1am", "at 1 tonight", "at 1 at night"],
    "03-03 07:00": ["7am", "7 in the morning", "07:00", "tomorrow at 7", "tomorrow morning at seven"],
    "03-03 09:00": ["tomorrow", "tomorrow morning", "9am", "2026-03-03", "2026-03-03 09:00"],
    "03-03 15:00": ["tomorrow at 3", "at 3 tomorrow", "3pm on Tuesday"],
    "03-05 09:00": ["for 5 March", "in 3 days"],
    "03-05 12:00": ["March 5 at noon"],
    "03-07 00:00": ["Friday at midnight"],
    "03-07 08:00": ["sat 8am"],
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_time_words(moment):
    found = {words: parse_time(words, START) for words in MOMENTS[moment]}
    assert {words: at and f"{at:%m-%d %H:%M}" for words, at in found.items()} == dict.fromkeys(found, moment)


def test_words_that_name_no_one_moment():
    unclear = [
        "",
        "later",
        "at 25",
        "tomorrow at 9:75",
        "15am",
        "03/04 at 3",
        "at 3 on Blursday",
        "0001-01-01 00:00",
    ]
    assert {words: parse_time(words, START) for words in unclear} == dict.fromkeys(unclear)


@pytest.mark.parametrize(
    ("now", "words", "moment"),
    [
        ("03-02 22:00+01:00", "at 9", "03-03T09:00:00+01:00"),
        ("03-02 16:00+01:00", "at 3", "03-03T15:00:00+01:00"),
        ("03-28 12:00+01:00", "tomorrow at 9", "03-29T09:00:00+02:00"),
        ("03-28 12:00+01:00", "in 24 hours", "03-29T13:00:00+02:00"),
        ("03-28 12:00+01:00", "2:30am", "03-29T03:30:00+02:00"),
        ("10-25 01:00+02:00", "2:30am", "10-25T02:30:00+02:00"),
        ("10-25 02:10+01:00", "2:30am", "10-25T02:30:00+01:00"),
        ("10-25 02:40+02:00", "in 30 min", "10-25T02:10:00+01:00"),
    ],
)
def test_the_next_such_moment(now, words, moment):
    now = datetime.fromisoformat(f"2026-{now}").astimezone(BERLIN)
    assert parse_time(words, now).isoformat() == f"2026-{moment}"


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("Remind me at 4 to take 2 pills", "at 4"),
        ("remind me to ring Noor tomorrow at 9:30", "tomorrow at 9:30"),
        ("ping me at ten to five about the bus", "at ten to five"),
        ("remind me at 4 second dose", "at 4"),
        ("remind me on Friday to buy 3 eggs", None),
    ],
)
def test_the_time_in_a_request(request_, words):
    span = time_span(request_, START)
    assert (span and request_[slice(*span)]) == words


def remind(desk, text, at):
    return desk.workspace.call("reminders.add", {"text": text, "at": at})


def test_a_reminder_comes_once_even_after_a_restart(desk):
    assert remind(desk, "Tea", "at 3")["when"] == "Monday 2026-03-02 at 15:00"
    remind(desk, "Bed", "10pm")
    desk.restart()
    desk.due(hours=5, minutes=45)
    assert desk.inbox() == []
    desk.due(minutes=1)
    desk.due(days=2)
    desk.tick()
    assert desk.inbox() == [
        ("Reminder", "Tea"),
        ("Reminder (late: it was for Monday 2026-03-02 at 22:00)", "Bed"),
    ]


def test_cancelling(desk):
    remind(desk, "Tea", "at 3")
    [waiting] = desk.workspace.reminders.waiting(BERLIN)
    desk.workspace.reminders.cancel(waiting.id)
    desk.due(days=1)
    assert desk.inbox() == []
    with pytest.raises(BadInput, match="no waiting reminder"):
        desk.workspace.reminders.cancel(waiting.id)


@pytest.mark.parametrize(
    ("text", "at", "asks"),
    [(" ", "at 3", "What should"), ("Tea", "soon", "When is"), ("Tea", "today 8am", "passed")],
)
def test_what_is_unclear_is_asked(desk, text, at, asks):
    with pytest.raises(Question, match=asks):
        remind(desk, text, at)


def test_an_agents_reminder_waits_for_a_yes_and_allows_for_the_clocks_changing(desk):
    desk.model.replies += [call("set_reminder", text="Vote", at="30 March at 9"), "Fine."]
    run = desk.workspace.ask("Remind me to vote on 30 March at 9")
    assert (run.status, desk.workspace.reminders.waiting(BERLIN)) == ("needs_approval", [])
    desk.workspace.decide(run.approval, True)
    assert [each.at.isoformat() for each in desk.workspace.reminders.waiting(BERLIN)] == [
        "2026-03-30T09:00:00+02:00"
    ]
