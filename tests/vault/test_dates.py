from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright.vault.dates import date_readings, parse_date, parse_period

WEDNESDAY = date(2026, 3, 4)
PHRASES = {
    "2026-03-04": "today; tonight; this evening; this Wednesday; EOD; by end of the day; the 4th; March 4",
    "2026-03-05": "tomorrow; Tommorrow; tmrw; tomorrow morning; 9am tomorrow; tomorrow at 9; thurs; "
    "thrusday; March 5; 5th of March; the fifth of march; Mar. 5th, 2026; Thursday, 5 March; "
    "2026-03-05T10:00:00Z; 2026/3/5; tomorrow in the morning",
    "2026-03-06": "Friday; fri; firday; on Friday.; due by Friday at 3 p.m.; the day after tomorrow; "
    "this week; end of the week; in a couple of days; this coming Friday; at 15:30 on Friday",
    "2026-03-07": "in 3 days; in three days' time; this weekend; on sat; for the weekend; 3 days from now",
    "2026-03-09": "Monday; next Monday; next week; start of next week",
    "2026-03-11": "Wednesday; wensday; in a week; a week from today; next wed",
    "2026-03-13": "next Friday; Friday next week; end of next week; 13/3; 3/13/26; 13.03.2026",
    "2026-03-17": "a week from Tuesday; the 17th; on the seventeenth",
    "2026-03-18": "in two weeks; in a fortnight",
    "2026-03-31": "end of the month; end of March; on the thirty-first",
    "2026-04-01": "next month; the 1st; the first of next month",
    "2026-04-04": "in a month; 4/4",
    "2026-05-02": "May 2; second of May",
    "2027-01-05": "January 5",
    "2028-02-29": "Feb 29",
    "2026-03-03": "yesterday; last Tuesday; a day ago",
}


@pytest.mark.parametrize(
    ("words", "day"), [(words, day) for day, phrases in PHRASES.items() for words in phrases.split("; ")]
)
def test_phrases(words, day):
    assert parse_date(words, WEDNESDAY) == date.fromisoformat(day)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "may",
        "sat",
        "sun",
        "march",
        "second",
        "the second",
        "2nd",
        "5",
        "2026",
        "on",
        "the",
        "morning",
        "at 5",
        "now",
        "money",
        "sundry",
        "Mondays",
        "match 5",
        "friday essay",
        "call tomorrow",
        "2026-02-30",
        "February 30",
        "03/04",
        "1.5",
        "3 days",
        "Friday March 5",
        "in 9999 years",
    ],
)
def test_what_is_not_one_day(words):
    assert parse_date(words, WEDNESDAY) is None


def test_day_and_month_in_either_order_are_two_readings():
    assert date_readings("03/04/2026", WEDNESDAY) == [date(2026, 3, 4), date(2026, 4, 3)]


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("next week", "03-09", "03-15"),
        ("this month", "03-01", "03-31"),
        ("this weekend", "03-07", "03-08"),
        ("in the next 3 days", "03-04", "03-07"),
        ("in April", "04-01", "04-30"),
        ("Friday", "03-06", "03-06"),
    ],
)
def test_periods(words, first, last):
    assert [f"{day:%m-%d}" for day in parse_period(words, WEDNESDAY)] == [first, last]


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                "in",
                "a",
                "0",
                "31st",
                "9999",
                "²",
                "next",
                "of",
                "from",
                "may",
                "fri",
                "years",
                "week",
                "end",
                "0/0",
                "ago",
            ]
        )
    )
)
def test_no_words_raise(words):
    period = parse_period(" ".join(words), WEDNESDAY)
    assert period is None or period[0] <= period[1]
