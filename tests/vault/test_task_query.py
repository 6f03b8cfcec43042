from datetime import date

import pytest

from notewright.vault.shelf import Shelf
from notewright.vault.task_query import parse_query, run_query
from notewright.vault.tasks import mark_done, parse_task, set_field

TODAY = date(2026, 3, 4)
NOTES = {
    "Home.md": "# Garden\n\n- [ ] dig #out 📅 2026-03-01\n    - [ ] rake ⏫ 🆔 r 📅 2026-03-04\n\n"
    "# Kitchen\n\n- [x] wash ✅ 2026-03-03\n- [ ] bins 🔁 every week ⏳ 2026-03-09\n",
    "Work/Plan.md": "- [/] draft #out/far ⛔ r [due:: 2026-04-10]\n"
    "- [-] call 🔽 🛫 2026-05-01\n- [ ] odd 📅 2026-02-30\n",
}


@pytest.fixture
def run(vault, put):
    for path, text in NOTES.items():
        put(path, text)

    def run(text):
        query = parse_query(text, "Work/Query.md", TODAY)
        groups = run_query(query, Shelf(vault)).groups
        return query, {above: [each.task.text.split()[0] for each in items] for above, items in groups}

    return run


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("done", "wash call"),
        ("due before today", "dig"),
        ("due on or before today", "dig rake"),
        ("due this week", "rake"),
        ("due in next quarter", "draft"),
        ("due 2026-03-02 2026-04-10", "rake draft"),
        ("due after 2026-W10", "draft"),
        ("due before in two months", "dig rake draft"),
        ("happens next week", "bins"),
        ("done yesterday", "wash"),
        ("starts before today\ndone", "wash"),
        ("no due date\nnot done", "bins"),
        ("due date is invalid", "odd"),
        ("priority is above none", "rake"),
        ("priority is below normal", "call"),
        ("tags include #OUT", "dig draft"),
        ("tag regex matches /out$/", "dig"),
        ("heading includes kitchen", "wash bins"),
        ("folder includes {{query.file.folder}}\nstatus.type is not TODO", "draft call"),
        ("path does not include work\nexclude sub-items\nhas due date", "dig"),
        ("is recurring", "bins"),
        ("is blocked", "draft"),
        ("is blocking", "rake"),
        ("(done) OR (has tags) AND NOT (path includes Home)", "wash call draft"),
        ("# A comment\n[(done) XOR \\\n  (path includes Home)] AND (no due date)", "bins call"),
    ],
)
def test_filters(run, line, found):
    query, groups = run(line)
    assert (query.left_out, sorted(groups[()])) == ([], sorted(found.split()))


def test_sorts_groups_and_limits(run):
    assert run("not done")[1] == {(): ["draft", "rake", "dig", "bins", "odd"]}
    assert run("sort by description reverse\nlimit to 2 tasks")[1] == {(): ["wash", "rake"]}
    assert run("group by filename reverse\ngroup by status\nsort by description\nlimit groups 1")[1] == {
        ("Plan", "Todo"): ["draft"],
        ("Plan", "Done"): ["call"],
        ("Home", "Todo"): ["bins"],
        ("Home", "Done"): ["wash"],
    }


@pytest.mark.parametrize(
    "line",
    [
        "hello",
        "filter by function task.isDone",
        "due before doomsday",
        "(done) and (no tags)",
        "(done",
        "sort by colour",
        "description regex matches /(/",
        "path includes {{4 + 4}}",
        "(" * 500 + "done" + ")" * 500,
    ],
)
def test_a_line_that_is_not_understood_is_named_and_the_rest_still_runs(run, line):
    query, groups = run(f"is recurring\n{line}")
    assert ([each for each, _ in query.left_out], groups) == ([line], {(): ["bins"]})


def test_dataview_fields_are_read_and_changed_in_their_own_spelling():
    line = "- [ ] Pay #bills  [priority:: high]  [repeat:: every month]  (due:: 2026-03-01) ^id"
    task = parse_task(line)
    assert (task.text, task.due, task.priority) == ("Pay #bills", date(2026, 3, 1), "high")
    assert set_field(line, "priority", "🔽") == line.replace("high", "low")
    following, done = mark_done(line, TODAY).split("\n")
    assert following == line.replace("03-01", "04-01").removesuffix(" ^id")
    assert done == line.replace("[ ]", "[x]").replace(" ^id", " [completion:: 2026-03-04] ^id")


def test_a_dataview_field_may_stand_among_the_words_but_not_in_code():
    line = "- [ ] Pay [due:: 2026-03-01] by card"
    assert (parse_task(line).text, parse_task(line).due) == (line[6:], date(2026, 3, 1))
    assert set_field(line, "due", "2026-03-09") == line.replace("03-01", "03-09")
    assert parse_task("- [ ] Write `[due:: 2026-03-01]` there").due is None
