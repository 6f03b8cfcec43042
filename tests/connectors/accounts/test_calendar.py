from datetime import date

import icalendar
import pytest

from notewright.cancel import Cancel
from notewright.connectors.calendar.changing import _rule
from notewright.connectors.calendar.dav import Dav, Stored
from notewright.connectors.calendar.events import _is_barren, length_of
from notewright.errors import BadInput, NotewrightError, Question


def times(workspace, when, name="calendar.read", **args):
    return [each["when"] for each in workspace.call(name, {"when": when, **args})]


def attached(message):
    return message.get_body(("calendar",)) or next(
        each for each in message.walk() if each.get_content_subtype() == "calendar"
    )


def test_repeats_zones_and_whole_days(workspace, dates):
    dates.add("Call", "DTSTART;TZID=America/New_York:20260316T090000", "DURATION:PT30M", "RRULE:FREQ=WEEKLY")
    dates.add("Fair", "DTSTART;VALUE=DATE:20260324", "DTEND;VALUE=DATE:20260326")
    assert times(workspace, "today to 2026-03-30") == [
        "Mon 2026-03-23 14:00–14:30",
        "Tue 2026-03-24 to Wed 2026-03-25, all day",
        "Mon 2026-03-30 15:00–15:30",
    ]
    assert times(workspace, "Thursday") == []
    assert "seven days: 2" in workspace.connectors.test("calendar", Cancel())


def test_free_time_and_conflicts(workspace, dates):
    dates.add("A", "DTSTART:20260323T090000Z", "DTEND:20260323T110000Z")
    dates.add("B", "DTSTART:20260323T100000Z", "DTEND:20260323T103000Z")
    dates.add("Open", "DTSTART:20260323T130000Z", "DTEND:20260323T140000Z", "TRANSP:TRANSPARENT")
    assert times(workspace, "today", "calendar.free") == [
        "Mon 2026-03-23 09:15–10:00",
        "Mon 2026-03-23 12:00–17:00",
    ]
    assert times(workspace, "today", "calendar.free", length="find an hour") == ["Mon 2026-03-23 12:00–17:00"]
    assert [
        (each["first"]["title"], each["second"]["title"]) for each in workspace.call("calendar.conflicts", {})
    ] == [("A", "B")]
    assert workspace.call("calendar.create", {"title": "C", "start": "today at 11:45am"})["clashes"] == ["A"]


@pytest.mark.parametrize(
    ("words", "minutes"),
    [
        ("45", 45),
        ("half an hour", 30),
        ("a 90-minute slot", 90),
        ("1.5 hours", 90),
        ("in 20 minutes", 7),
        ("1 hour 30 minutes", 90),
        ("1h30", 90),
        ("two and a half hours", 150),
        ("five hours", 300),
        ("forty-five minutes", 45),
        ("in 2 hours 10 minutes", 7),
    ],
)
def test_lengths(words, minutes):
    assert length_of(words, 7).total_seconds() == 60 * minutes


def test_one_time_of_a_series_is_moved_or_cancelled_and_the_rest_keep_their_hour(workspace, dates):
    workspace.call(
        "calendar.create",
        {"title": "Choir;\nX:1", "start": "Tuesday at 7pm", "repeat": "FREQ=WEEKLY;COUNT=3"},
    )
    workspace.call("calendar.update", {"event": "choir", "start": "Wednesday"})
    workspace.call("calendar.cancel", {"event": "choir", "when": "2026-04-07"})
    assert times(workspace, "next 30 days") == ["Wed 2026-03-25 19:00–20:00", "Tue 2026-03-31 19:00–20:00"]
    workspace.call("calendar.cancel", {"event": "choir"})
    assert times(workspace, "next 30 days") == ["Tue 2026-03-31 19:00–20:00"]
    workspace.call("calendar.cancel", {"event": "choir", "series": True})
    assert "VEVENT" not in dates.text()


def test_two_events_that_fit_are_a_question(workspace, dates):
    for title in ("Dentist for Ana", "Dentist for Bo"):
        workspace.call("calendar.create", {"title": title, "start": "Friday", "days": 1})
    with pytest.raises(Question) as question:
        workspace.call("calendar.cancel", {"event": "dentist"})
    workspace.call("calendar.cancel", {"event": question.value.options[0]})
    assert times(workspace, "Friday") == ["Fri 2026-03-27, all day"]


def test_guests_are_told_only_after_a_yes(workspace, dates, post, start, fire):
    workspace.call("calendar.create", {"title": "Review", "start": "tomorrow at 3pm"})
    run = start(("calendar.invite", {"event": "review", "to": "ana@example.org"}))
    assert "+To: ana@example.org" in workspace.approvals.get(run.approval).diff and "ana@" not in dates.text()
    assert workspace.decide(run.approval, True).status == "done"
    for do in ('calendar.update{"event": "review", "length": "30"}', 'calendar.cancel{"event": "review"}'):
        sent, run = len(post.sent), fire(f"tool {do}")()
        assert (run.status, len(post.sent)) == ("needs_approval", sent)
        assert workspace.decide(run.approval, True).status == "done"
    assert [attached(each).get_param("method") for _, each in post.sent] == ["REQUEST", "REQUEST", "CANCEL"]
    assert "VEVENT" not in dates.text()


def test_an_invitation_is_answered_for_oneself_alone(workspace, dates, post):
    people = (
        "ORGANIZER:mailto:ana@example.org",
        f"ATTENDEE:mailto:{post.address}",
        "ATTENDEE:mailto:bo@example.org",
    )
    dates.add("Party", "DTSTART:20260324T090000Z", "DTEND:20260324T100000Z", *people)
    with pytest.raises(BadInput, match="Only its organiser"):
        workspace.call("calendar.update", {"event": "party", "title": "Mine"})
    workspace.call("calendar.rsvp", {"event": "party", "reply": "decline"})
    [(to, message)] = post.sent
    text = attached(message).get_content()
    assert to == ["ana@example.org"] and "PARTSTAT=DECLINED" in text and "bo@" not in text
    assert times(workspace, "tomorrow", "calendar.free") == ["Tue 2026-03-24 09:00–17:00"]


@pytest.mark.parametrize(("start", "end"), [("", "\r\n"), ("\ufeff", "\n")])
def test_feeds_and_files_are_only_read(workspace, site, tmp_path, start, end):
    text = start + end.join(
        [
            "BEGIN:VCALENDAR",
            "BEGIN:VEVENT",
            "UID:1",
            "SUMMARY:Bins",
            "DTSTART:20260324T070000",
            "END:VEVENT",
            "END:VCALENDAR",
        ]
    )
    (tmp_path / "bins.ics").write_bytes(text.encode())
    site.pages["/key"] = lambda request: (200, {}, text.replace("Bins", "Gym"))
    workspace.connect("calendar", {"feeds": [str(tmp_path / "bins.ics"), f"{site.url}/key"]})
    found = workspace.call("calendar.read", {"when": "tomorrow"})
    assert sorted(each["title"] for each in found) == ["Bins", "Gym"] and "/key" not in str(found)
    with pytest.raises(BadInput, match="only be read"):
        workspace.call("calendar.cancel", {"event": "bins"})
    site.pages["/key"] = lambda request: (200, {}, "<html>Log in</html>")
    with pytest.raises(NotewrightError, match="not iCalendar"):
        workspace.call("calendar.free", {})


def test_faults_are_plain(workspace, dates, closed_port):
    for url, said in (
        (dates.url, "Check the password"),
        (f"http://127.0.0.1:{closed_port}", "cannot be reached"),
    ):
        workspace.connect("calendar", {"url": url, "user": dates.user}, "wrong")
        with pytest.raises(NotewrightError, match=said):
            workspace.call("calendar.read", {})


def test_a_time_alone_keeps_the_day(workspace, dates):
    dates.add("Dentist", "DTSTART:20260327T090000Z", "DTEND:20260327T093000Z")
    assert workspace.call("calendar.update", {"event": "dentist", "start": "4pm"})["when"] == (
        "Fri 2026-03-27 16:00–16:30"
    )
    assert workspace.call("calendar.update", {"event": "dentist", "start": "today at 4pm"})["when"] == (
        "Mon 2026-03-23 16:00–16:30"
    )


def test_a_new_title_moves_nothing_when_the_clocks_change(workspace, dates):
    dates.add("Shift", "DTSTART:20260328T210000Z", "DTEND:20260329T050000Z")
    before = times(workspace, "Sunday")
    workspace.call("calendar.update", {"event": "shift", "title": "Night shift"})
    assert times(workspace, "Sunday") == before


def test_a_series_does_not_take_the_length_of_its_next_time(workspace, dates):
    workspace.call("calendar.create", {"title": "Choir", "start": "Tuesday at 7pm", "repeat": "weekly"})
    workspace.call("calendar.update", {"event": "choir", "length": "3 hours"})
    workspace.call("calendar.update", {"event": "choir", "location": "Hall", "series": True})
    assert times(workspace, "next 10 days") == ["Tue 2026-03-24 19:00–22:00", "Tue 2026-03-31 19:00–20:00"]


def test_of_single_times_without_their_series_only_the_named_one_goes(workspace, dates, monkeypatch):
    # Radicale refuses these, though other servers keep them for a guest of some times only.
    parts = "".join(
        f"BEGIN:VEVENT\nUID:1\nSUMMARY:Board\nRECURRENCE-ID:{at}\nDTSTART:{at}\nDURATION:PT1H\nEND:VEVENT\n"
        for at in ("20260324T090000Z", "20260331T090000Z")
    )
    kept = [f"BEGIN:VCALENDAR\n{parts}END:VCALENDAR\n"]
    monkeypatch.setattr(Dav, "between", lambda *_: [Stored("Work", kept[-1], dates.url)] if kept[-1] else [])
    monkeypatch.setattr(Dav, "write", lambda self, url, data, etag: kept.append(data))
    workspace.call("calendar.cancel", {"event": "board", "when": "2026-03-31"})
    assert times(workspace, "next 30 days") == ["Tue 2026-03-24 10:00–11:00"]


def test_too_many_events_are_not_shown_as_free_time(workspace, dates, monkeypatch):
    dates.add("Rounds", "DTSTART:20260323T090000Z", "DURATION:PT1H", "RRULE:FREQ=DAILY")
    monkeypatch.setattr("notewright.connectors.calendar.events.MOST_EVENTS", 3)
    with pytest.raises(NotewrightError, match="fewer days"):
        workspace.call("calendar.free", {})


@pytest.mark.parametrize("start", ["9999-12-31", "9999-12-31 23:30", "0001-01-01 00:30"])
def test_a_year_that_no_calendar_holds_is_a_question(workspace, dates, start):
    dates.add("Dentist", "DTSTART:20260327T090000Z", "DTEND:20260327T093000Z")
    with pytest.raises(Question, match="When is"):
        workspace.call("calendar.create", {"title": "Far", "start": start, "days": int(":" not in start)})
    with pytest.raises(Question, match="When is"):
        workspace.call("calendar.update", {"event": "dentist", "start": start})


@pytest.mark.parametrize("rule", ["INTERVAL=0", "INTERVAL=-1", "COUNT=0"])
def test_a_rule_that_goes_nowhere_is_refused(rule):
    with pytest.raises(BadInput, match="An event repeats"):
        _rule(f"FREQ=DAILY;{rule}")


def test_a_file_in_nobodys_home_is_named(workspace):
    workspace.connect("calendar", {"feeds": ["~work.ics"]})
    with pytest.raises(NotewrightError, match=r"~work\.ics"):
        workspace.call("calendar.read", {})


def test_a_feed_with_a_rule_that_goes_nowhere_is_a_fault(workspace, tmp_path):
    event = "BEGIN:VEVENT\nUID:1\nDTSTART:20260320T090000Z\nRRULE:FREQ=DAILY;INTERVAL=0\nEND:VEVENT"
    (tmp_path / "stuck.ics").write_text(f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n")
    workspace.connect("calendar", {"feeds": [str(tmp_path / "stuck.ics")]})
    with pytest.raises(NotewrightError, match="stuck holds something that is not iCalendar"):
        workspace.call("calendar.read", {})


EVERY = ",".join(map(str, range(60)))


@pytest.mark.parametrize(
    ("start", "rule", "fault"),
    [
        ("20260323", "SECONDLY", "over 2,000 events"),
        ("20260323", f"HOURLY;BYMINUTE={EVERY};BYSECOND={EVERY}", "over 2,000 events"),
        ("20160323", "SECONDLY", "repeat over 500,000 times"),
    ],
)
def test_a_rule_of_too_many_times_is_not_written_out(workspace, tmp_path, start, rule, fault):
    event = f"BEGIN:VEVENT\nUID:1\nDTSTART:{start}T090000Z\nRRULE:FREQ={rule}\nEND:VEVENT"
    (tmp_path / "busy.ics").write_text(f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n")
    workspace.connect("calendar", {"feeds": [str(tmp_path / "busy.ics")]})
    with pytest.raises(NotewrightError, match=fault):
        workspace.call("calendar.read", {"when": "2026-03-23 to 2027-03-01"})


@pytest.mark.parametrize(
    "rule", ["SECONDLY;BYSETPOS=2", "MINUTELY;BYMONTH=2;BYMONTHDAY=30", "HOURLY;BYSETPOS=2"]
)
def test_a_rule_that_may_never_give_a_time_is_not_followed(workspace, tmp_path, rule):
    event = f"BEGIN:VEVENT\nUID:1\nSUMMARY:Tick\nDTSTART:20260320T090000Z\nRRULE:FREQ={rule}\nEND:VEVENT"
    (tmp_path / "stuck.ics").write_text(f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n")
    workspace.connect("calendar", {"feeds": [str(tmp_path / "stuck.ics")]})
    with pytest.raises(NotewrightError, match="“Tick” in the calendar stuck repeats by a rule"):
        workspace.call("calendar.read", {})


@pytest.mark.parametrize(
    ("rule", "barren"),
    [
        ("DAILY;BYMONTH=2;BYMONTHDAY=30", True),
        ("HOURLY;BYMONTH=4;BYMONTHDAY=31;COUNT=3", True),
        ("WEEKLY;BYDAY=MO;BYSETPOS=3", True),
        ("DAILY;INTERVAL=7;BYDAY=TU", True),
        ("DAILY;INTERVAL=7;BYDAY=FR", False),
        ("WEEKLY;BYDAY=MO;UNTIL=20260401T000000Z", False),
        ("YEARLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO", False),
    ],
)
def test_a_rule_that_leaves_no_day_is_known(rule, barren):
    assert _is_barren(icalendar.vRecur.from_ical(f"FREQ={rule}"), date(2026, 3, 20)) is barren


def test_an_event_whose_rule_leaves_no_day_happens_once(workspace, tmp_path):
    rules = "DAILY;BYMONTH=2;BYMONTHDAY=30", "WEEKLY;BYDAY=MO,WE"
    events = "".join(
        f"BEGIN:VEVENT\nUID:{n}\nSUMMARY:{n}\nDTSTART:20260323T090000Z\nRRULE:FREQ={rule}\nEND:VEVENT\n"
        for n, rule in enumerate(rules)
    )
    (tmp_path / "odd.ics").write_text(f"BEGIN:VCALENDAR\n{events}END:VCALENDAR\n")
    workspace.connect("calendar", {"feeds": [str(tmp_path / "odd.ics")]})
    found = workspace.call("calendar.read", {"when": "2026-03-23 to 2026-03-27"})
    assert sorted(each["title"] for each in found) == ["0", "1", "1"]
