from datetime import date

import pytest

from notewright.errors import BadInput
from notewright.vault.recurrence import next_date
from notewright.vault.tasks import mark_done, mark_open, parse_task, parse_tasks, set_field, set_text

TODAY = date(2026, 3, 2)


@pytest.mark.parametrize(
    ("line", "text", "status", "due", "priority"),
    [
        ("- [ ] a 📅 2026-03-02 ⏫ ^id\r\n", "a", "open", TODAY, "high"),
        ("> 1) [/] a 🗓\ufe0f2026-03-02 #t 🔽", "a #t", "in_progress", TODAY, "low"),
        ("\t* [X] a 📅 2026-03-02 🤖 bot scope=vault", "a 🤖 bot scope=vault", "done", TODAY, None),
        ("- [-] a 📅 2026-03-02 later", "a 📅 2026-03-02 later", "cancelled", None, None),
        ("- [?] a 📅 2026-02-30", "a", "open", None, None),
        ("- [ ] a 📅\u00a02026-03-02", "a 📅\u00a02026-03-02", "open", None, None),
    ],
)
def test_fields(line, text, status, due, priority):
    task = parse_task(line)
    assert (task.text, task.status, task.due, task.priority) == (text, status, due, priority)


def test_only_the_notes_own_prose_holds_tasks():
    text = (
        "---\nlist:\n- [ ] front\n---\n- [ ] one\n\t- [ ] two\n- [a](link)\n\n```\n- [ ] code\n```\n"
        "<!--\n- [ ] comment\n-->\n%%\n- [ ] comment\n%%\n\n"
        "> 🤖 **a** · 2026-03-02 09:14 <!--3f9a1c-->\n> - [ ] reply\n\n> - [ ] three"
    )
    assert [(task.line, task.text) for task in parse_tasks(text)] == [(5, "one"), (6, "two"), (22, "three")]


def test_edits_touch_only_their_field():
    line = "-  [ ] a\u00a0b  ⏫ 📆2026-01-01 #t ^id  \r\n"
    assert set_field(line, "due", "2026-03-06") == line.replace("01-01", "03-06")
    assert set_field(line, "due", None) == line.replace(" 📆2026-01-01", "")
    assert set_field(line, "priority", "🔽") == line.replace("⏫", "🔽")
    assert set_field(line, "start", "2025-01-01") == line.replace("📆", "🛫 2025-01-01 📆")
    assert set_text(line, "c #t") == set_text(line, "c") == line.replace("a\u00a0b", "c")
    assert mark_done(line, TODAY) == line.replace("[ ]", "[x]").replace("#t", "#t ✅ 2026-03-02")
    assert mark_open(mark_done(line, TODAY)) == line


def test_completing_a_recurring_task_adds_the_next_above():
    line = "  - [ ] a 🆔 x 🔁 every week ⏳ 2026-01-01 📅 2026-01-03 ^id\r\n"
    assert mark_done(line, TODAY) == (
        "  - [ ] a 🔁 every week ⏳ 2026-01-08 📅 2026-01-10\r\n"
        "  - [x] a 🆔 x 🔁 every week ⏳ 2026-01-01 📅 2026-01-03 ✅ 2026-03-02 ^id\r\n"
    )
    following = mark_done("- [ ] a 🔁 every 2 days when done 📅 2026-01-03", TODAY).split("\n")[0]
    assert following.endswith("📅 2026-03-04")


@pytest.mark.parametrize(
    ("rule", "after", "expected"),
    [
        ("every 3 days", "2026-03-02", "2026-03-05"),
        ("every weekday", "2026-03-06", "2026-03-09"),
        ("every Sunday", "2026-03-02", "2026-03-08"),
        ("every week on Tuesday, Friday", "2026-03-03", "2026-03-06"),
        ("every 2 weeks on Monday", "2026-03-02", "2026-03-16"),
        ("every month", "2026-10-31", "2026-11-30"),
        ("every month on the 31st", "2026-10-31", "2026-12-31"),
        ("every month on the last", "2026-01-31", "2026-02-28"),
        ("every month on the 2nd last Friday", "2026-03-02", "2026-03-20"),
        ("every January on the 15th", "2026-01-15", "2027-01-15"),
        ("every April and December on the 1st and 24th", "2026-04-24", "2026-12-01"),
        ("every year", "2028-02-29", "2029-02-28"),
    ],
)
def test_recurrence(rule, after, expected):
    assert next_date(rule, date.fromisoformat(after)).isoformat() == expected


@pytest.mark.parametrize(
    "fields", ["every blue moon", "every 0 days", "every day 📅 2026-02-30", "every day 📅 2026-03-02 ok"]
)
def test_a_series_never_ends_silently(fields):
    with pytest.raises(BadInput):
        mark_done(f"- [ ] a 🔁 {fields}", TODAY)


def test_a_date_cannot_recur_past_the_calendars_end():
    with pytest.raises(BadInput, match="9999-12-31"):
        mark_done("- [ ] Water 🔁 every day ⏳ 9999-12-31 📅 2026-03-02", date(2026, 3, 2))
