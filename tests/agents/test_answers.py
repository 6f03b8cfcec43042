"""Answers from the vault: what the model is shown, and what is cited."""

import pytest

from notewright.agents.citations import support
from notewright.errors import BadInput
from notewright.knowledge.passages import SOUGHT, quote, relevant, sentences_of
from tests.scripted import call

CAR = """\
# Car

A blue hatchback, bought from Dr. Amin. It rattles.

## Insurance

The insurer is Harbour Mutual. Parking is on the street. The radio is broken.

| Year | Premium |
|---|---|
| 2025 | £1,410 |
"""
NOTHING = "I found nothing on that in your notes."


@pytest.fixture(autouse=True)
def car(root):
    (root / "Home").mkdir()
    (root / "Home/Car.md").write_text(CAR, encoding="utf-8")


@pytest.fixture
def guided(open_with):
    return lambda *replies, **options: open_with(*replies, native_tools=False, **options)


def sentences(text=CAR):
    return sentences_of({"path": "Car.md", "title": "Car", "text": text})


def test_sentences_know_their_lines_headings_and_columns():
    assert [(each.line, each.heading, each.text) for each in sentences()] == [
        (3, "", "A blue hatchback, bought from Dr. Amin."),
        (3, "", "It rattles."),
        (7, "Insurance", "The insurer is Harbour Mutual."),
        (7, "Insurance", "Parking is on the street."),
        (7, "Insurance", "The radio is broken."),
        (11, "Insurance", "Year: 2025; Premium: £1,410"),
    ]


def test_only_the_sentences_that_matter_are_quoted():
    assert quote(relevant("2025 premum", sentences(), None, SOUGHT)) == (
        "[[Car]] Insurance\nYear: 2025; Premium: £1,410"
    )
    assert relevant("penguins", sentences(), None, SOUGHT) == []
    listed = sentences("Pack these:\n- map\n- torch\n\n\n\nUnrelated.")
    assert quote(relevant("pack", listed, None, SOUGHT)) == "[[Car]]\nPack these:\n- map\n- torch"


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("It is Harbour Mutual.", [7]),
        ("You paid £1410.", [11]),
        ("Harbour Mutual, for £1,410.", [7, 11]),
        ("You paid £1,420.", None),
        ("It is Acme Assurance.", None),
        ("Your notes do not say.", None),
    ],
)
def test_an_answer_must_be_borne_out(answer, lines):
    found = support(answer, "Who insures the car and what have I paid?", sentences())
    assert ([each.line for each in found.sentences] if found.holds else None) == lines


def test_code_attaches_the_source_and_drops_the_models_own(guided):
    workspace, model = guided("search_knowledge", "Harbour Mutual.\nSources: [[Invented]]")
    run = workspace.ask("Who is the insurer?")
    assert run.answer == "Harbour Mutual.\n\nSources: [[Home/Car|Car:7]]"
    assert [(each["path"], each["line"]) for each in workspace.runs.get(run.id).sources] == [
        ("Home/Car.md", 7)
    ]
    assert "rattles" not in model.requests[-1].messages[-1].text


def test_an_invented_answer_is_never_shown(guided):
    workspace, _ = guided("search_knowledge", "The policy number is 77120.")
    events = []
    run = workspace.ask("What is the car insurance policy number?", emit=events.append)
    assert (run.answer, run.sources) == (f"{NOTHING} The nearest is [[Home/Car|Car]].", [])
    assert "77120" not in str(events)


def test_an_answer_may_not_narrow_what_the_note_says(guided):
    workspace, _ = guided("search_knowledge", "The previous insurer is Harbour Mutual.")
    assert workspace.ask("Who is the car's previous insurer?").answer == (
        "I found nothing on “previous insurer” in your notes. The nearest is [[Home/Car|Car]]."
    )


def test_chatter_around_a_question_does_not_spoil_its_answer(guided):
    workspace, _ = guided("search_knowledge", "The insurer is Harbour Mutual.")
    assert workspace.ask("quick, car insurer?").answer.startswith("The insurer is Harbour Mutual.")


def test_the_direct_strategy_cites_too_and_history_shows_no_sources(open_with):
    workspace, model = open_with(call("read_note", title="Car"), "Harbour Mutual covers it.", "Hello.")
    assert workspace.ask("Tell me about cover", thread="t").answer.endswith("Sources: [[Home/Car|Car:7]]")
    assert workspace.ask("Hi", thread="t").answer == "Hello."
    assert "Sources" not in str(model.requests[-1].messages)


def test_a_document_is_cited_by_its_sheet(guided, root):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title = "Prices"
    book.active.append(["Item", "Cost"])
    book.active.append(["Marquee", 640])
    book.save(root / "Fete.xlsx")
    workspace, _ = guided(
        "search_knowledge", "It costs 640.", "summarise_note", {"title": "fete"}, "A marquee."
    )
    assert workspace.ask("What does the marquee cost?").answer.endswith(
        "[[Fete.xlsx|Fete.xlsx, sheet Prices]]"
    )
    run = workspace.ask("Summarise the fete")
    assert run.steps[-1]["name"] == "read_document" and run.answer.startswith("A marquee.")


def test_a_long_note_is_read_in_parts(guided, root):
    paragraphs = [f"Day {number}. " + "We walked on. " * 30 for number in range(60)]
    (root / "Diary.md").write_text("\n\n".join(paragraphs))

    def write(request, cancel, listen):
        model.replies.append(write)
        return f"Summary {len(model.requests)}."

    workspace, model = guided("summarise_note", {"title": "Diary"}, write, window=4096)
    run = workspace.ask("Summarise the Diary")
    *parts, last = [request.messages[-1].text for request in model.requests[2:]]
    assert all(sum(each.strip() in part for part in parts) == 1 for each in paragraphs)
    assert all(f"Summary {number + 3}." in last for number in range(len(parts)))
    assert run.status == "done" and "summaries of its parts" in run.answer


def test_mentions_the_open_note_and_the_selection_are_context(open_with):
    workspace, model = open_with("It is blue.", "Fine.", "Fine.", "Fine.")

    def shown():
        return model.requests[-1].messages[-1].text

    run = workspace.ask("What colour is @car? Tell @sam, sam@car.")
    assert "It rattles." in shown() and "is @car? Tell @sam, sam@car." in shown()
    assert run.message.startswith("What colour is @car?") and run.sources[0]["line"] == 3
    workspace.ask("Shorten this note", open_note="Home/Car.md")
    assert "It rattles." in shown()
    workspace.ask("Hello", open_note="Home/Car.md", selection="A chosen line")
    assert "It rattles." not in shown() and "A chosen line" in shown()
    with pytest.raises(BadInput, match="no note or document called “Van”"):
        workspace.ask("And @[[Van]]?")


def test_a_question_on_a_long_context_gets_only_its_sentences(guided, root):
    (root / "Log.md").write_text("Nothing happened today.\n" * 900 + "The safe's code is 4471.\n")
    workspace, model = guided("search_knowledge", "It is 4471.")
    run = workspace.ask("What is the safe's code?", notes=["Log.md"])
    assert run.answer == "It is 4471.\n\nSources: [[Log|Log:901]]"
    assert len(model.requests[-1].messages[-1].text) < 200


def test_an_agent_answers_from_its_library_alone(guided, agent):
    agent(library=["Home"])
    workspace, _ = guided("search_knowledge", "search_knowledge", "Harbour Mutual.")
    assert workspace.ask("Who is the plumber?", agent="own").answer == NOTHING
    assert workspace.ask("Who is the insurer?", agent="own").sources[0]["path"] == "Home/Car.md"


def test_a_missing_library_folder_is_named(guided, agent):
    agent(library=["Hom"])
    workspace, _ = guided("search_knowledge")
    assert "no folder “Hom”" in workspace.ask("Who is the insurer?", agent="own").answer


@pytest.mark.parametrize(
    ("note", "question", "answer", "holds"),
    [
        ("The plumber is Joe Park.", "Who is the plumber?", "It is Joe Smith.", False),
        ("Noor is allergic to nuts.", "Is Noor allergic to shellfish?", "Yes.", False),
        ("Noor is allergic to nuts.", "Is Noor allergic to nuts?", "Yes.", True),
        ("The exam is on 2026-04-03.", "When is the exam?", "2026-03-04", False),
        ("The exam is on 2026-04-03.", "When is the exam?", "On Friday, April 3, 2026.", True),
        ("The pump must not run dry.", "Who made the pump?", "Your notes do not say.", False),
        ("Bins go out on Tuesday.", "Do bins go out Monday or Tuesday?", "The bins go out on Tuesday.", True),
        ("Pick-up is at 15:15.", "When is pick-up?", "At 3:15pm.", True),
        ("Pick-up is at 15:15.", "When is pick-up?", "At 4:15pm.", False),
        ("Serves four.", "How many does it serve?", "It serves 4.", True),
    ],
)
def test_names_dates_and_verdicts_are_verified(note, question, answer, holds):
    assert support(answer, question, sentences(note)).holds == holds


def test_an_empty_table_row_changes_no_column():
    table = "| Club | Fee |\n|---|---|\n| Choir | 40 |\n| | |\n| Chess | 15 |"
    assert [(each.line, each.text) for each in sentences(table)] == [
        (3, "Club: Choir; Fee: 40"),
        (5, "Club: Chess; Fee: 15"),
    ]


def test_a_file_that_no_wikilink_can_name_is_cited_too(guided, root):
    (root / "Plan [v2].md").write_text("The marquee costs 640.\n")
    workspace, _ = guided("search_knowledge", "It costs 640.")
    assert workspace.ask("What does the marquee cost?").answer.endswith("[Plan  v2 :1](Plan%20%5Bv2%5D.md)")
