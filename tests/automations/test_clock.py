"""Schedules against the calendar. The oracle reads a wall clock, and shares no code with them."""

import time
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from notewright.automations.schedule import parse_schedule
from notewright.vault.times import local_time
from notewright.workspace import Workspace
from tests.automations.desk import BERLIN, block

STEP = timedelta(minutes=30)
NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)
# Santiago is southern and changes at midnight. Lord Howe changes by half an hour.
ZONES = ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]
# Each comes once for each wall-clock time that fits.
BY_DATE = {
    "day 00:00": lambda at: (at.hour, at.minute) == (0, 0),
    "day 2:00": lambda at: (at.hour, at.minute) == (2, 0),
    "day 02:30": lambda at: (at.hour, at.minute) == (2, 30),
    "day 23:30": lambda at: (at.hour, at.minute) == (23, 30),
    "30 1 * * 7": lambda at: (at.isoweekday(), at.hour, at.minute) == (7, 1, 30),
    "0 9 * * 1-5": lambda at: at.isoweekday() <= 5 and (at.hour, at.minute) == (9, 0),
    "0 0 31 * *": lambda at: (at.day, at.hour, at.minute) == (31, 0, 0),
    "0 12 13 * 5": lambda at: (at.day == 13 or at.isoweekday() == 5) and (at.hour, at.minute) == (12, 0),
    "*/30 0-3 * * 0": lambda at: at.isoweekday() == 7 and at.hour <= 3,
}
# Each comes whenever the clock shows a time that fits.
BY_DIAL = {
    "hourly": lambda at: at.minute == 0,
    "30 * * * 0": lambda at: (at.isoweekday(), at.minute) == (7, 30),
}
INTERVALS = {"90 min": 3, "24 hours": 48}
SCHEDULES = [*BY_DATE, *BY_DIAL, *INTERVALS]


@cache
def year(zone):
    return [(NEW_YEAR + STEP * step).astimezone(ZoneInfo(zone)) for step in range(365 * 48 + 1)]


@cache
def passed(zone):
    """For each step, the wall-clock times that it is the first to reach."""
    furthest, steps = year(zone)[0].replace(tzinfo=None), [[]]
    for now in year(zone)[1:]:
        steps.append([])
        while furthest < now.replace(tzinfo=None):
            steps[-1].append(furthest := furthest + STEP)
    return steps


def oracle(every, zone):
    """The steps of the year at which it fires."""
    if every in BY_DATE:
        return [step for step, walls in enumerate(passed(zone)) if any(map(BY_DATE[every], walls))]
    if every in BY_DIAL:
        return [step for step, now in enumerate(year(zone)) if step and BY_DIAL[every](now)]
    return list(range(INTERVALS[every], len(year(zone)), INTERVALS[every]))


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("every", SCHEDULES)
def test_a_year(every, zone):
    schedule, steps, expected = parse_schedule(every), year(zone), oracle(every, zone)
    cursor, due_at, fired = schedule.cursor(steps[0]), 0, []
    for step, now in enumerate(steps):
        # As the scheduler does, it asks again only when the time has come or the offset has changed.
        if now.timestamp() >= due_at or now.utcoffset() != steps[step - 1].utcoffset():
            cursor, due, late = schedule.check(cursor, now)
            due_at = schedule.due_at(cursor, now)
            fired += [(step, late)] * due
    assert len(expected) >= 7 and fired == [(step, False) for step in expected]
    promised = schedule.coming(None, steps[0], min(len(expected), 400))
    assert [at.isoformat() for at in promised] == [steps[step].isoformat() for step in expected[:400]]


@pytest.mark.parametrize("zone", ZONES)
def test_a_year_of_real_fires(desk, zone):
    """Awake around each change of the clocks and about once a month, and asleep between."""
    steps, names = (
        year(zone),
        {"day 00:00": "a", "day 2:00": "b", "day 23:30": "c", "hourly": "d", "0 0 31 * *": "e"},
    )
    changes = [
        step for step in range(1, len(steps)) if steps[step].utcoffset() != steps[step - 1].utcoffset()
    ]
    awake = {step + near for step in changes for near in range(-8, 9)} | {*range(0, len(steps), 48 * 29 + 7)}
    desk.now = steps[0]
    desk.approved("".join(block(name, every, notify="never", keep=1) for every, name in names.items()))
    for step in sorted(awake):
        desk.now = steps[step]
        desk.tick()
    assert len(changes) == 2
    for every, name in names.items():
        slots = oracle(every, zone)
        missed = {
            now: [slot for slot in slots if last < slot <= now] for last, now in pairwise(sorted(awake))
        }
        expected = [(steps[now].isoformat(), due != [now]) for now, due in missed.items() if due]
        assert [(fire.at, fire.late) for fire in desk.fires(name)] == expected


def fired_over(desk, hours):
    """The times of the fires while so many hours pass."""
    before = len(desk.fires())
    for _ in range(hours * 2 + 1):
        desk.tick()
        desk.wait(minutes=30)
    desk.wait(minutes=-30)
    return [fire.at[5:16] + " late" * fire.late for fire in desk.fires()[before:]]


@pytest.mark.parametrize(
    ("jump", "then"),
    [
        # Asleep, or the clock set forward.
        ({"hours": 2}, ["03-03T09:00"]),
        ({"days": 1}, ["03-03T10:00 late", "03-04T09:00"]),
        ({"days": 40}, ["04-11T11:00 late", "04-12T09:00"]),
        # Set back over a fire that has come.
        ({"hours": -2}, ["03-03T09:00"]),
        ({"hours": -20}, []),
        # A clock that was far ahead must not silence it until that date.
        ({"days": -365}, ["03-03T09:00"]),
        # East and west.
        ("Asia/Kolkata", ["03-03T09:00"]),
        ("Pacific/Kiritimati", ["03-03T09:00"]),
        ("America/New_York", []),
        ("Europe/London", ["03-03T09:00"]),
    ],
)
def test_a_daily_fire_comes_once_for_each_date(desk, jump, then):
    desk.now = datetime(2026, 3, 2, 8, tzinfo=BERLIN)
    desk.approved(block(every="day 09:00"))
    assert fired_over(desk, 2) == ["03-02T09:00"]
    if isinstance(jump, str):
        desk.now = desk.now.astimezone(ZoneInfo(jump))
    else:
        desk.wait(**jump)
    assert fired_over(desk, 26) == then


def test_going_east_over_a_fire_does_not_skip_it(desk):
    desk.now = datetime(2026, 3, 2, 7, tzinfo=BERLIN)
    desk.approved(block(every="day 09:00"))
    desk.tick()
    desk.now = desk.now.astimezone(ZoneInfo("Asia/Tokyo"))
    assert fired_over(desk, 18) == ["03-02T15:00 late", "03-03T09:00"]


@pytest.mark.parametrize("every", ["hourly", "1 hour"])
@pytest.mark.parametrize(
    ("jump", "hours"),
    [
        ("Asia/Tokyo", ["18:00", "19:00"]),
        ("America/New_York", ["04:00", "05:00"]),
        ({"minutes": -30}, ["10:00"]),
        ({"hours": -5}, ["05:00", "06:00"]),
        ({"hours": 5}, ["14:00 late", "15:00", "16:00"]),
    ],
)
def test_an_hourly_fire_goes_by_the_time_that_passes(desk, every, jump, hours):
    desk.now = datetime(2026, 3, 2, 8, tzinfo=BERLIN)
    desk.approved(block(every=every))
    assert fired_over(desk, 1) == ["03-02T09:00"]
    if isinstance(jump, str):
        desk.now = desk.now.astimezone(ZoneInfo(jump))
    else:
        desk.wait(**jump)
    assert [each[6:] for each in fired_over(desk, 2)] == hours


def test_an_interval_does_not_drift(desk):
    desk.approved(block(every="10 min"))
    desk.due(minutes=10, seconds=40)
    assert desk.automations.record(desk.get())["next"][0] == "2026-03-02T09:34:00+01:00"


@pytest.fixture
def set_zone(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("This system takes no zone from TZ.")
    with monkeypatch.context() as patch:
        yield lambda zone: patch.setenv("TZ", zone)
    time.tzset()


def test_the_systems_clock_follows_a_new_zone(set_zone):
    # Ireland and Morocco count their winter or Ramadan as the time that is shifted.
    for zone in [*ZONES, "Asia/Kolkata", "Europe/Dublin", "Africa/Casablanca"]:
        set_zone(zone)
        now = local_time()
        assert abs(now.timestamp() - time.time()) < 600
        assert now.isoformat() == now.astimezone(ZoneInfo(zone)).isoformat()
        steps = year(zone)
        changes = [step for step, (a, b) in enumerate(pairwise(steps)) if a.utcoffset() != b.utcoffset()]
        for step in [0, *(step + near for step in changes for near in range(-4, 6))]:
            assert steps[step].astimezone(now.tzinfo).isoformat() == steps[step].isoformat()
            for schedule in map(parse_schedule, ("day 2:00", "hourly")):
                ours, theirs = (
                    schedule.coming(None, at) for at in (steps[step].astimezone(now.tzinfo), steps[step])
                )
                assert [at.isoformat() for at in ours] == [at.isoformat() for at in theirs]


@pytest.mark.parametrize(("since", "notes"), [("0001-01-01", 1), ("9999-12-31T23:59", 0)])
def test_the_systems_clock_reaches_the_ends_of_the_calendar(root, since, notes):
    (root / "Note.md").touch()
    with Workspace(root) as workspace:
        assert workspace.call("runs.recent", {"since": since}) == []
        assert len(workspace.call("notes.list", {"changed_since": since})) == notes
