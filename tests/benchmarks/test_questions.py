"""Failures name a question by its id alone, so that those kept aside stay unseen."""

import re
from collections import Counter

import pytest

from notewright.knowledge.documents import extract
from tests.benchmarks.cases import SETS
from tests.benchmarks.library_vault import build
from tests.benchmarks.questions import Question, fact_fault, holds, load, progress, report, source_fault

ROOF = Question("a", "How much?", says="6,?850", wrong="5,?920", path="Roof.md", line=9)
POLICY = Question("b", "Excess?", says="500", path="Policy.pdf", place="page 3")
TYRES = Question("c", "Tyre size?", absent="R16")
NOTHING = "I found nothing on that in your notes."


def source(path, line=1, place=""):
    return {"path": path, "line": line, "place": place}


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """The lines of the vault, by path and place."""
    root = tmp_path_factory.mktemp("library")
    build(root)
    found = {}
    for file in root.rglob("*.*"):
        path = file.relative_to(root).as_posix()
        if file.suffix == ".md":
            found[path, ""] = file.read_text(encoding="utf-8").split("\n")
        else:
            found |= {(path, part.place): part.text.split("\n") for part in extract(file)}
    return found


def test_the_sets_have_their_sizes_and_share_nothing():
    assert Counter(each.kind for each in load("kept_aside")) == {
        "note": 32,
        "document": 8,
        "unanswerable": 15,
    }
    assert Counter(each.kind for each in load("tuning")) == {"note": 24, "document": 6, "unanswerable": 15}
    for key in (lambda q: q.id, lambda q: q.ask, lambda q: (q.path, q.line, q.says, q.absent)):
        distinct = len({key(each) for each in load(*SETS)})
        assert distinct == 100


def test_each_fact_is_at_its_place_and_quoting_it_is_right(texts):
    def sound(question):
        lines = texts[question.path, question.place]
        if question.line:
            # The line, or the heading that it stands under.
            headings = [line for line in lines[: question.line] if line.startswith("#")]
            lines = [*headings[-1:], lines[question.line - 1]]
        return any(not fact_fault(question, line) for line in lines) and not holds(
            question.ask, question.says
        )

    unsound = [each.id for each in load(*SETS) if each.path and not sound(each)]
    assert unsound == []


def test_the_vault_answers_no_unanswerable_question(texts):
    whole = "\n".join(f"{path} {line}" for (path, _), lines in texts.items() for line in lines)
    answered = [each.id for each in load(*SETS) if not each.path and re.search(each.absent, whole, re.I)]
    assert answered == []


@pytest.mark.parametrize(
    ("question", "answer", "sources", "fault"),
    [
        (ROOF, "It is £6,850.00.\nSources: [[Roof 5920]]", [source("Roof.md", 7)], ""),
        (ROOF, "It is cheap.\nSources: [[6850]]", [source("Roof.md", 9)], "lacks the fact"),
        (ROOF, "£16,850 or £68500", [source("Roof.md", 9)], "lacks the fact"),
        (ROOF, "£6,850 or £5,920", [source("Roof.md", 9)], "gives a wrong value"),
        (ROOF, "£6,850. " + "And more. " * 60, [source("Roof.md", 9)], "too long to be an answer"),
        (ROOF, NOTHING, [], "says that the notes lack it"),
        (ROOF, "£6850", [], "cites nothing"),
        (ROOF, "£6850", [source("Other.md", 9)], "cites the wrong file"),
        (ROOF, "£6850", [source("Roof.md", 6), source("Other.md", 9)], "cites the wrong line"),
        (ROOF, "£6850", [source("Roof.md", 9)] * 4, "cites 4 sources"),
        (POLICY, "£500, always", [source("Policy.pdf", 40, "page 3")], ""),
        (POLICY, "£1,500 or £500,000", [source("Policy.pdf", 1, "page 3")], "lacks the fact"),
        (POLICY, "£500", [source("Policy.pdf", 1, "page 2")], "cites the wrong place"),
        (TYRES, NOTHING, [], ""),
        (TYRES, "Your notes don’t mention the size.", [], ""),
        (TYRES, "That is not in your notes.", [], ""),
        (TYRES, NOTHING, [source("Car.md")], "cites a source"),
        (TYRES, "They are 205/55 R16.", [], "does not say that the notes lack it"),
        (TYRES, "The car does not have big tyres.", [], "does not say that the notes lack it"),
        (TYRES, "", [], "does not say that the notes lack it"),
    ],
)
def test_the_judge(question, answer, sources, fault):
    assert (fact_fault(question, answer) or source_fault(question, answer, sources)) == fault


def test_results_are_reported_without_the_questions_kept_aside():
    shared = {"id": "x-1", "set": "kept_aside", "request": "a", "fact": True}
    records = [
        shared | {"kind": "note", "right": False, "seconds": 1},
        shared | {"kind": "document", "right": True, "seconds": 2},
        shared | {"kind": "unanswerable", "right": True, "seconds": 9},
    ]
    assert progress(records[0]).split() == ["x-1", "WRONG"]
    assert "| Right answer with the right citation | 1/2 (50%) |" in report(records)
    assert "| Median time | 2.0 s |" in report(records)
