import os
from datetime import timedelta

import pytest

from notewright.errors import BadInput, Question
from notewright.gate.grant import Grant
from tests.conftest import NOW

REPLY = "  > 🤖 **a** · 2026-03-02 09:14 <!--3f9a1c-->\n  >\n  > - [ ] inert\n"


def test_a_proposal_writes_nothing_and_means_the_same_when_lines_move(prepare, put, get):
    put("a.md", "- [ ] Buy milk\n")
    first = prepare("tasks.complete", text="milk")
    assert get("a.md") == "- [ ] Buy milk\n"
    assert "-- [ ] Buy milk\n+- [x] Buy milk ✅ 2026-03-02" in first.diff
    put("a.md", "# New\n\n- [ ] Buy milk\n")
    assert prepare("tasks.complete", text="milk").meaning == first.meaning
    assert prepare("tasks.delete", text="milk").meaning != first.meaning
    assert first.apply() == {
        **{"path": "a.md", "line": 3, "text": "Buy milk", "status": "done"},
        **{"due": None, "priority": None, "note": "a"},
    }
    assert get("a.md") == "# New\n\n- [x] Buy milk ✅ 2026-03-02\n"


@pytest.mark.parametrize(
    ("args", "texts"),
    [
        ({}, "late now sun mon never"),
        ({"due": "overdue"}, "late"),
        ({"due": "today"}, "now"),
        ({"due": "week"}, "now sun"),
        ({"due": "next week"}, "mon"),
        ({"due": "Sunday"}, "sun"),
        ({"due": "by Sunday"}, "late now sun"),
        ({"due": "none"}, "never"),
        ({"status": "done"}, "did"),
    ],
)
def test_listing_tasks(call, put, args, texts):
    days = {"mon": 9, "sun": 8, "now": 2, "late": 1}
    put("a.md", "- [/] never\n- [x] did\n" + "".join(f"- [ ] {t} 📅 2026-03-0{d}\n" for t, d in days.items()))
    assert [task["text"] for task in call("tasks.list", **args)] == texts.split()


def test_the_task_cache_sees_a_change_of_the_same_size(call, put):
    os.utime(put("a.md", "- [ ] one\n"), (0, 0))
    assert len(call("tasks.list")) == 1
    put("a.md", "- [x] one\n")
    assert call("tasks.list") == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "- [ ] N\n"),
        ("\ufefftext", "\ufefftext\n\n- [ ] N"),
        ("* [ ] a\r\n\t* [ ] b\r\n\r\nend\r\n", "* [ ] a\r\n\t* [ ] b\r\n* [ ] N\r\n\r\nend\r\n"),
        ("> 1. [ ] a\n", "> 1. [ ] a\n> 2. [ ] N\n"),
        (f"- [x] a\n{REPLY}\nend\n", f"- [x] a\n{REPLY}- [ ] N\n\nend\n"),
        ("text\n```\ncode\n", "text\n\n- [ ] N\n\n```\ncode\n"),
    ],
)
def test_where_a_task_is_added(call, put, get, before, after):
    put("a.md", before)
    call("tasks.add", text="N", inside="a.md")
    assert get("a.md") == after


def test_a_task_goes_to_the_inbox_and_stays_on_one_line(call, get):
    task = call("tasks.add", text="- [ ] a\r```ask\u2028b", due="Friday", grant=Grant(folder="Work"))
    assert (task["path"], task["due"]) == ("Work/Inbox.md", "2026-03-06")
    assert get("Work/Inbox.md") == "- [ ] a ```ask b 📅 2026-03-06\n"


@pytest.mark.parametrize(("due", "options"), [("03/04", ("2026-03-04", "2026-04-03")), ("soonish", ())])
def test_an_unclear_date_is_a_question(call, vault, due, options):
    with pytest.raises(Question) as asked:
        call("tasks.add", text="a", due=due)
    assert (asked.value.argument, asked.value.options, vault.notes()) == ("due", options, [])


@pytest.mark.parametrize("ends", [("\n", "\n"), ("\r\n", "\r\n"), ("\r", "\r\n")])
def test_each_change_and_its_reverse_give_the_same_bytes(call, put, get, ends):
    text = "\ufeff- [ ] Essay\u00a0one 📅 2026-03-04 ^id{}- [ ] Other{}last".format(*ends)
    put("a.md", text)
    essay = {"path": "a.md", "line": 1}
    for name, args, reverse, reverse_args in [
        ("tasks.toggle", essay, "tasks.toggle", essay),
        ("tasks.update", essay | {"due": "none"}, "tasks.update", essay | {"due": "Wednesday"}),
        ("tasks.update", essay | {"priority": "High"}, "tasks.update", essay | {"priority": "normal"}),
        ("tasks.update", essay | {"new_text": "x"}, "tasks.update", essay | {"new_text": "Essay\u00a0one"}),
        ("tasks.add", {"text": "New", "note": "a"}, "tasks.delete", {"text": "new"}),
        (
            "notes.edit",
            {"old": "other\nLAST", "new": "x\ny"},
            "notes.edit",
            {"old": "x\ny", "new": "Other\nlast"},
        ),
    ]:
        call(name, inside="a.md", **args)
        assert get("a.md") != text
        call(reverse, inside="a.md", **reverse_args)
        assert get("a.md") == text


def test_a_recurring_task_can_be_completed_again_and_again(call, put):
    put("a.md", "- [ ] Water plants 🔁 every week 📅 2026-03-02")
    assert [call("tasks.complete", text="plants")["due"] for _ in range(2)] == ["2026-03-02", "2026-03-09"]
    assert [task["due"] for task in call("tasks.list")] == ["2026-03-16"]


def test_deleting_a_task_keeps_its_subtasks_alive(call, put, get):
    put("a.md", "- [ ] Parent\n\t- [ ] Child\n\t\t- note\n")
    call("tasks.delete", text="parent")
    assert get("a.md") == "- [ ] Child\n\t- note\n"


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("a\r\n", "b\nc", "a\r\n\r\nb\r\nc\r\n"),
        ("* a\n  * b\n\n", "c", "* a\n  * b\n* c\n\n"),
        ("9. a", "b", "9. a\n10. b"),
        ("- [x] a\n", "b", "- [x] a\n- [ ] b\n"),
        ("- a\n", "- b\n- c\n", "- a\n- b\n- c\n"),
        ("- a\n", "## b", "- a\n\n## b\n"),
        ("- a\n\ntext\n", "b", "- a\n\ntext\n\nb\n"),
    ],
)
def test_append(call, put, get, before, text, after):
    put("a.md", before)
    assert call("notes.append", path="a", text=text) == {"path": "a.md", "title": "a"}
    assert get("a.md") == after


def test_an_edit_needs_one_place(call, put, get):
    put("a.md", "Cat\ncat\ncat!\n")
    for old in ("cat", "dog"):
        with pytest.raises(Question):
            call("notes.edit", path="a", old=old, new="x")
    call("notes.edit", path="a", old="Cat", new=r"\1")
    assert get("a.md") == "\\1\ncat\ncat!\n"


@pytest.mark.parametrize(
    ("title", "path"),
    [
        ("Plan: Q1/Q2?", "Plan - Q1-Q2.md"),
        ("work/Idea", "Work/Idea.md"),
        ("New/Deep/Idea.md", "New/Deep/Idea.md"),
        ("Node.js", "Node.js.md"),
        (".NET", "NET.md"),
        ("con", "con_.md"),
    ],
)
def test_create(call, put, get, title, path):
    put("Work/a.md")
    assert call("notes.create", path=title, text="x")["path"] == path
    assert get(path) == "x\n"


@pytest.mark.parametrize(
    "title", ["PLAN", "../x", "../x.md", "/x.md", ".obsidian/x", "x.sh", "???", "x" * 300]
)
def test_create_refuses(call, put, root, title):
    put("Plan.md", "mine")
    with pytest.raises(BadInput):
        call("notes.create", path=title, text="x")
    assert [file.read_text() for file in root.iterdir()] == ["mine"]


def test_listing_notes(call, put):
    put("Work/a.md", "---\ntags: [Client/Acme]\n---\n")
    old = (NOW - timedelta(days=10)).timestamp()
    os.utime(put("b.md", "#clients"), (old, old))
    os.utime(put("Work/a.md", "#Client/Acme"), (NOW.timestamp() - 86400,) * 2)
    for args in ({"folder": "work/"}, {"folder": "my wrok folder"}, {"tag": "#client"}):
        assert call("notes.list", **args) == [{"path": "Work/a.md", "title": "a"}]
    for since, count in [("Friday", 1), ("last week", 1), ("Feb 1", 2), ("2026-03-02", 0)]:
        assert len(call("notes.list", changed_since=since)) == count


def test_links_and_trash(call, put, get):
    put("a.md", "[[b]] [[missing]] [c](F/c.md)")
    put("b.md", "[[A]]")
    put("F/c.md")
    assert call("notes.links", path="a") == {
        **{"path": "a.md", "title": "a"},
        **{"links": ["b.md", "F/c.md"], "backlinks": ["b.md"]},
    }
    call("notes.trash", path="b")
    assert (get(".trash/b.md"), call("notes.links", path="a")["backlinks"]) == ("[[A]]", [])


def test_a_read_only_note_is_refused_before_anyone_is_asked(prepare, put):
    put("a.md", b"- [ ] caf\xe9 visit\n")
    with pytest.raises(BadInput, match="UTF-8"):
        prepare("tasks.complete", text="visit")
