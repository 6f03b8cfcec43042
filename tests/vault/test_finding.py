"""Loose words against a small vault. The expected answers are model-labelled."""

import pytest

from notewright.errors import BadInput, OutOfScope, Question
from notewright.gate.grant import Grant

NOTES = {
    "Inbox.md": """\
- [ ] Call the plumber about the leak
- [ ] Buy milk
- [ ] Book dentist appointment 📅 2026-03-03
- [ ] Call mum
- [ ] Call mum about the trip
- [ ] Pay rent #home/bills 📅 2026-03-01
- [ ] Pay water bill #home/bills
- [ ] Wash the carpet
- [ ] Renew passport
- [x] Return library books ✅ 2026-02-20
- [ ] Prepare Monday standup
- [ ] Réserver le café
- [ ] 给妈妈打电话
""",
    "School/History.md": "- [ ] Finish essay draft 📅 2026-03-04\n"
    "- [x] Outline essay\n- [ ] Read chapter 4\n",
    "Work/Acme/Kickoff.md": "- [ ] Send invoice\n- [ ] Write Q3 report 📅 2026-03-10\n",
    "Work/Acme/Budget.md": "",
    "Work/Globex/Kickoff.md": "- [ ] Send invoice\n",
    "Work/Initech.md": "",
    "Shopping.md": "",
    "Reading list.md": "",
    "People/Robert Smith.md": "---\naliases: [Bob]\n---\n",
    "Cafe\u0301 ideas.md": "",
    "Daily/2026-03-01.md": "",
    "2026-02-17 Team sync.md": "",
    "2026-02-24 Team sync.md": "",
    "x17.md": "# Garden plans\n",
}


@pytest.fixture(autouse=True)
def notes(put):
    for path, text in NOTES.items():
        put(path, text)


TASKS = {
    "Inbox.md:1": "calling the plumber; plumber; the plumbing leak; phone the plumber; plumer",
    "Inbox.md:2": "the milk one; bought milk; get milk; mlik; - [ ] Buy milk; BUY MILK!",
    "Inbox.md:3": "dentist apointment; tomorrow's dentist appointment; the dentist thing; dentist on Friday",
    "Inbox.md:4": "call mum; calling my mum",
    "Inbox.md:5": "mum trip; the trip call",
    "Inbox.md:6": "paid the rent; rent; the overdue rent",
    "Inbox.md:7": "water bill",
    "Inbox.md:9": "passport renewal; renew my passport online; pasport",
    "Inbox.md:11": "the stand-up",
    "Inbox.md:12": "reserver cafe",
    "Inbox.md:13": "妈妈",
    "School/History.md:1": "my essay; history essay; write the essay; esay",
    "School/History.md:3": "chapter 4; reading for history",
    "Work/Acme/Kickoff.md:1": "the invoice task for Acme; acme invoice; Work/Acme/Kickoff.md:1",
    "Work/Acme/Kickoff.md:2": "q3 report; the report",
}


@pytest.mark.parametrize(
    ("words", "place"), [(words, place) for place, said in TASKS.items() for words in said.split("; ")]
)
def test_words_find_the_task(call, words, place):
    task = call("tasks.complete", text=words)
    assert f"{task['path']}:{task['line']}" == place


@pytest.mark.parametrize(
    "words",
    [
        "call the electrician",
        "pay the plumber",
        "electricity bill",
        "wash the car",
        "buy bread",
        "read chapter 5",
        "Q4 report",
        "send invoice to Initech",
        "send invoice to Umbrella",
        "mum's birthday present",
        "Friday standup",
        "renew car insurance",
        "take a rest",
        "the task",
        "it",
        "xyzzy",
        "???",
    ],
)
def test_a_weak_match_is_a_question_with_at_most_a_guess(prepare, words):
    with pytest.raises(Question) as asked:
        prepare("tasks.delete", text=words)
    assert str(asked.value).startswith("No task matches") and len(asked.value.options) <= 1


def test_the_nearest_miss_is_named(prepare):
    with pytest.raises(Question, match='Do you mean "Call the plumber'):
        prepare("tasks.complete", text="pay the plumber")


@pytest.mark.parametrize(("words", "count"), [("Send invoice", 2), ("the acme one", 2), ("call", 3)])
def test_each_option_settles_the_question(prepare, words, count):
    with pytest.raises(Question) as asked:
        prepare("tasks.complete", text=words)
    settled = {prepare("tasks.complete", **{asked.value.argument: o}).meaning for o in asked.value.options}
    assert len(settled) == count


def test_the_action_and_the_open_note_break_ties(call):
    assert call("tasks.reopen", text="essay")["text"] == "Outline essay"
    assert call("tasks.complete", text="invoice", inside="Work/Globex/Kickoff.md")["path"].count("Globex")
    with pytest.raises(BadInput, match="done already"):
        call("tasks.complete", text="library books")


def test_completing_twice_does_not_move_on_to_another_task(call):
    call("tasks.complete", text="Call mum")
    with pytest.raises(Question):
        call("tasks.complete", text="Call mum")


def test_a_moved_task_is_found_again(call):
    assert call("tasks.complete", path="Inbox.md", line=1, text="Buy milk")["line"] == 2
    assert call("tasks.complete", path="Inbox.md", line=5, text="Call mum")["line"] == 4
    with pytest.raises(BadInput, match="not a task"):
        call("tasks.complete", path="Inbox.md", line=99)


TITLES = {
    "Work/Acme/Kickoff.md": "the acme kickoff note; Acme/Kickoff; acme kick-off meeting; [[Acme/Kickoff|x]]",
    "Work/Acme/Budget.md": "budget; budgte; Budget.md; work/acme/budget.md; Work\\Acme\\Budget.md; 'Budget'",
    "Shopping.md": "my shopping list; shoping",
    "Reading list.md": "reading; reading-list",
    "People/Robert Smith.md": "bob; robert; my note about Robert Smyth",
    "Cafe\u0301 ideas.md": "Café ideas; cafe idea",
    "Daily/2026-03-01.md": "yesterday's note; 2026-03-01; my daily note from Sunday",
    "2026-02-24 Team sync.md": "team sync Feb 24; last Tuesday's sync; the note from the 24th",
    "x17.md": "garden",
}


@pytest.mark.parametrize(
    ("words", "path"), [(words, path) for path, said in TITLES.items() for words in said.split("; ")]
)
def test_words_find_the_note(call, words, path):
    assert call("notes.read", path=words)["path"] == path


def test_two_notes_are_a_question_and_none_is_too(call):
    with pytest.raises(Question) as asked:
        call("notes.read", path="kickoff")
    assert asked.value.options == ("Work/Acme/Kickoff.md", "Work/Globex/Kickoff.md")
    for words in (
        "packing list",
        "Globex budget",
        "Shoping.md",
        "Work/Budget.md",
        "2026-03-02",
        "",
        "the list",
    ):
        with pytest.raises(Question):
            call("notes.append", path=words, text="x")


@pytest.mark.parametrize("words", ["", "this note", "here", "the current note"])
def test_this_note(call, words):
    assert call("notes.read", path=words, inside="Shopping.md")["path"] == "Shopping.md"


@pytest.mark.parametrize(
    ("matching", "texts"),
    [
        ("acme", ["Write Q3 report", "Send invoice"]),
        ("tasks for the Amce project", ["Write Q3 report", "Send invoice"]),
        ("#Home", ["Pay rent #home/bills", "Pay water bill #home/bills"]),
        ("[[History]]", ["Finish essay draft", "Read chapter 4"]),
        ("School/History.md", ["Finish essay draft", "Read chapter 4"]),
        ("calling mum", ["Call mum", "Call mum about the trip"]),
        ("acme plumber", []),
    ],
)
def test_listing_by_words(call, matching, texts):
    assert [task["text"] for task in call("tasks.list", matching=matching)] == texts


def test_scope_covers_every_way_in(call, put, root):
    grant = Grant(folder="Work/Acme", notes=frozenset({"Shopping.md"}))
    (root / "Work/Acme/Link.md").symlink_to(root / "Inbox.md")
    put("Inbox.md", NOTES["Inbox.md"] + "[[Budget]]")
    put("Work/Acme/Budget.md", "[[Inbox]] [[Shopping]]")
    assert {task["path"] for task in call("tasks.list", grant=grant)} == {"Work/Acme/Kickoff.md"}
    assert [note["title"] for note in call("notes.list", grant=grant)] == ["Shopping", "Budget", "Kickoff"]
    assert call("notes.read", path="kickoff", grant=grant)["path"] == "Work/Acme/Kickoff.md"
    links = call("notes.links", path="budget", grant=grant)
    assert (links["links"], links["backlinks"]) == (["Shopping.md"], [])
    for name, args in [
        ("notes.read", {"path": "Inbox.md"}),
        ("notes.read", {"path": "Inbox"}),
        ("notes.read", {"path": "Work/Acme/Link.md"}),
        ("notes.list", {"folder": "School"}),
        ("notes.append", {"path": "Shopping", "text": "x"}),
        ("notes.create", {"path": "Work/Acme2/New.md"}),
        ("tasks.complete", {"text": "Inbox.md:2"}),
    ]:
        with pytest.raises(OutOfScope):
            call(name, grant=grant, **args)
    with pytest.raises(Question) as asked:
        call("tasks.complete", text="plumber", grant=grant)
    assert "leak" not in str(asked.value)
