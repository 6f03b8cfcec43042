import re
from datetime import datetime
from itertools import cycle

import pytest

from notewright.automations.parse import find_automations
from notewright.automations.schedule import parse_schedule
from notewright.blocks.replies import render
from tests.automations.desk import START, block


def one(text):
    [found] = find_automations(text)
    return found


@pytest.mark.parametrize(
    ("every", "words", "first", "second"),
    [
        ("day 09:00", "Every day at 09:00", "03-03 09:00:00", "03-04 09:00:00"),
        ("DAY  9:30", "Every day at 09:30", "03-02 09:30:00", "03-03 09:30:00"),
        ("daily at 0:00", "Every day at 00:00", "03-03 00:00:00", "03-04 00:00:00"),
        ("Hourly", "At the start of every hour", "03-02 10:00:00", "03-02 11:00:00"),
        ("1 sec", "Every second", "03-02 09:14:01", "03-02 09:14:02"),
        ("90 Secs", "Every 90 seconds", "03-02 09:15:30", "03-02 09:17:00"),
        ("120 seconds", "Every 2 minutes", "03-02 09:16:00", "03-02 09:18:00"),
        ("5min", "Every 5 minutes", "03-02 09:19:00", "03-02 09:24:00"),
        ("5 MINS", "Every 5 minutes", "03-02 09:19:00", "03-02 09:24:00"),
        ("5\u00a0minutes", "Every 5 minutes", "03-02 09:19:00", "03-02 09:24:00"),
        ("hour", "Every hour", "03-02 10:14:00", "03-02 11:14:00"),
        ("36 hours", "Every 36 hours", "03-03 21:14:00", "03-05 09:14:00"),
        ("*/20 * * * *", "20", "03-02 09:20:00", "03-02 09:40:00"),
        ("0 9 * * 0", "Sunday", "03-08 09:00:00", "03-15 09:00:00"),
        ("0 9 * * 7", "Sunday", "03-08 09:00:00", "03-15 09:00:00"),
        ("0 9 * * 6-7", "Saturday", "03-07 09:00:00", "03-08 09:00:00"),
        ("0 9 * * 1-5", "Monday through Friday", "03-03 09:00:00", "03-04 09:00:00"),
        ("0 9 * Apr FRI", "April", "04-03 09:00:00", "04-10 09:00:00"),
        # With both a day of the month and a weekday, either will do.
        ("0 9 4 * 5", "Friday", "03-04 09:00:00", "03-06 09:00:00"),
        ("0 9 * * 1#2", "second Monday", "03-09 09:00:00", "04-13 09:00:00"),
        ("0 9 L * *", "last day", "03-31 09:00:00", "04-30 09:00:00"),
        ("@weekly", "Sunday", "03-08 00:00:00", "03-15 00:00:00"),
    ],
)
def test_every(every, words, first, second):
    schedule = one(block(every=every)).schedule
    assert words in schedule.words
    assert [f"{at:%m-%d %H:%M:%S}" for at in schedule.coming(None, START, 2)] == [first, second]


def test_the_coming_times_carry_their_own_offset():
    now = datetime(2026, 3, 27, 12, tzinfo=START.tzinfo)
    assert [at.isoformat() for at in parse_schedule("day 2:30").coming(None, now, 3)] == [
        "2026-03-28T02:30:00+01:00",
        "2026-03-29T03:00:00+02:00",
        "2026-03-30T02:30:00+02:00",
    ]


@pytest.mark.parametrize(
    ("do", "kind", "name", "prompt", "args"),
    [
        ("ask What's due: today? # and #work", "ask", "assistant", "What's due: today? # and #work", {}),
        ("ASK  Why", "ask", "assistant", "Why", {}),
        ("tool clock.now", "tool", "clock.now", "", {}),
        ('tool tasks.list{"matching": "a #b"}', "tool", "tasks.list", "", {"matching": "a #b"}),
        ('tool tasks.list {"due": "today"}', "tool", "tasks.list", "", {"due": "today"}),
        ("toggle Water {the} plants #home", "tool", "tasks.toggle", "", {"text": "Water {the} plants #home"}),
        ("scene report", "scene", "report", "", {}),
        ('scene report{"heading": "Late"}', "scene", "report", "", {"heading": "Late"}),
    ],
)
def test_do(do, kind, name, prompt, args):
    found = one(block(do=do))
    assert (found.fault, found.kind, found.name, found.prompt, found.args) == ("", kind, name, prompt, args)


def test_options_and_their_defaults():
    plain = one(block(None, do="ask Hi"))
    assert (plain.id, plain.scope, plain.access, plain.notify, plain.keep) == (
        "",
        "branch",
        "read",
        "always",
        None,
    )
    full = one(block(do="ask Hi", agent="chat", scope="Vault", access="write", notify="change", keep=3))
    assert (full.name, full.scope, full.access, full.notify, full.keep) == (
        "chat",
        "vault",
        "write",
        "change",
        3,
    )


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"every": None}, "no `every:`"),
        ({"do": ""}, "no `do:`"),
        ({"every": "day 24:00"}, "not a time of day"),
        ({"every": "day 9:60"}, "not a time of day"),
        ({"every": "day"}, "not a schedule"),
        ({"every": "0 min"}, "between a second and a year"),
        ({"every": "999999999 hours"}, "between a second and a year"),
        ({"every": "-5 min"}, "not a schedule"),
        ({"every": "1.5 hours"}, "not a schedule"),
        ({"every": "0 0 9 * * *"}, "not a schedule"),
        ({"every": "0 9 * * 8"}, "day-of-week"),
        ({"every": "*/0 * * * *"}, "minute"),
        ({"every": "0 9 30 2 *"}, "day-of-month"),
        ({"every": "0 9 */31 2 1#5"}, "never comes"),
        ({"do": "ask"}, "not an action"),
        ({"do": "run it"}, "not an action"),
        ({"do": "tool {}"}, "needs a name"),
        ({"do": "tool tasks.list{due: today}"}, "not JSON"),
        ({"do": "tool tasks.list{} # why"}, "not JSON"),
        ({"do": "scene report [1]"}, "JSON object"),
        ({"id": "two words"}, "An `id` is"),
        ({"id": "a**b"}, "An `id` is"),
        ({"scope": "world"}, "branch, vault"),
        ({"notify": ""}, "always, change, true, never"),
        ({"keep": "-1"}, "`keep`"),
        ({"notfy": "never"}, "Did you mean 'notify'"),
        ({"EVERY": "hourly"}, "given twice"),
        ({"do": "ask A long\nprompt"}, "“prompt” is not a `key: value` line"),
    ],
)
def test_faults(keys, fault):
    assert fault in one(block(**keys)).fault


def test_faults_of_the_fence():
    assert "never closed" in one(block().removesuffix("```\n")).fault
    assert "Nothing may follow" in one(block().replace("automation", "automation hourly")).fault
    assert find_automations(block().replace("automation", "automations")) == []


def test_spelling_and_comments_do_not_change_the_meaning():
    plain = one(block(every="day 09:00", do='tool tasks.list{"due":"today","status":"all"}'))
    other = (
        '~~~ automation\n# Why\n\n  Do : TOOL tasks.list { "status": "all", "due": "today" }\n'
        "every:0 9 * * *\t# nine: sharp\nid: job  # named\nnotify: always\n~~~"
    )
    assert one(other).keys == plain.keys


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("ends", [["\r\n"], ["\r"], ["\r\n", "\n", "\r"]])
def test_line_ends(bom, ends):
    ending = cycle(ends)
    assert one(bom + re.sub("\n", lambda _: next(ending), block())) == one(block())


@pytest.mark.parametrize(("first", "rest"), [("- ", "  "), ("> ", "> "), ("> 1. ", ">    ")])
def test_in_lists_and_quotes(first, rest):
    found = one(first + block().rstrip().replace("\n", "\n" + rest))
    assert (found.keys, found.prefix, found.end_line) == (one(block()).keys, rest, 5)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(render("assistant", START, block())),
        f"````markdown\n{block()}````",
        f"%%\n{block()}%%",
        f"<!--\n{block()}-->",
        "    " + block().replace("\n", "\n    "),
    ],
)
def test_inert_blocks(text):
    assert "every:" in text
    assert find_automations(text) == []
