import json
import re
from collections import Counter

from notewright.folders import shipped
from tests.benchmarks import crowd
from tests.benchmarks.cases import (
    AGENT_SETS,
    PRISTINE,
    SETS,
    TASKS,
    has,
    interleave,
    load,
    named_tasks,
    restore,
    snapshot,
)
from tests.benchmarks.judge import Turn, judge

# Failures name ids only, so that nobody who tunes sees a request that is kept aside.
CASES = load(*AGENT_SETS, "extra_tools")


def plain(text):
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", text.casefold())))


def examples(data):
    if isinstance(data, dict):
        if isinstance(data.get("say"), str):
            yield plain(data["say"])
        yield from (plain(each) for each in data.get("examples", []) if isinstance(each, str))
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from examples(item)


def test_no_request_is_an_example():
    files = [*shipped("scenes").rglob("*.json"), *shipped("resources").rglob("*.json")]
    known = set(examples([json.loads(file.read_text(encoding="utf-8")) for file in files]))
    assert known
    known |= set(examples(crowd.extra_tools()))
    doubles = [case.id for case in CASES if known & {plain(say) for say in [*case.before, case.say]}]
    assert doubles == []


def test_a_third_of_each_kind_is_kept_aside():
    tuning, aside = (Counter(case.kind for case in load(name)) for name in SETS)
    assert tuning == aside + aside
    assert len({case.id for case in CASES}) == len({plain(case.say) for case in CASES}) == len(CASES)


def test_doing_nothing_fails_every_request_that_expects_something():
    passed = [
        case.id
        for case in CASES
        for answer in ("", "Okay.", "I cannot do that. Which one do you mean?", case.say)
        if (not answer or case.changes or case.says or case.lists or case.count or case.tool or case.rows)
        and judge(case, [Turn(answer, PRISTINE)] * (len(case.before) + 1), crowd.extra_tools()).right
    ]
    assert passed == []


def test_each_task_has_one_name():
    lines = [line for text in PRISTINE.values() for line in text.splitlines() if line.startswith("- [")]
    assert sorted(map(named_tasks, lines)) == [[name] for name in sorted(TASKS)]


def test_expectations_point_at_what_the_vault_holds():
    titles = {path.rpartition("/")[2].removesuffix(".md") for path in PRISTINE}
    notes = "\n".join(PRISTINE.values())
    for case in CASES:
        tasks = [change["task"] for change in case.changes if isinstance(change.get("task"), str)]
        sound = (
            {*tasks, *(case.lists or ()), *case.may_list} <= set(TASKS)
            and {change["note"] for change in case.changes if "note" in change} <= titles
            and (case.kind not in ("fact", "note_read") or all(has(notes, words) for words in case.says))
        )
        assert sound, case.id


def test_a_sample_spreads_over_the_kinds():
    tuning = load("tuning")
    assert len({case.kind for case in interleave(tuning, 1)[:30]}) == len({case.kind for case in tuning})


def test_restore_undoes_everything(root):
    restore(root)
    (root / "Inbox.md").write_text("changed")
    (root / "Ideas.md").unlink()
    (root / "New").mkdir()
    (root / "New/Note.md").write_text("new")
    restore(root)
    assert snapshot(root) == PRISTINE
    assert not (root / "New").exists()
