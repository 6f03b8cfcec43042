import pytest

from notewright.models.base import ToolCall, ToolSpec
from tests.benchmarks import bfcl, crowd
from tests.benchmarks.cases import PRISTINE, Case
from tests.benchmarks.changes import Change
from tests.benchmarks.claims import false_claim
from tests.benchmarks.judge import Turn, judge

STAMPS = "- [ ] Buy stamps #errand\n"
TICKED = (STAMPS, "- [x] Buy stamps #errand ✅ 2026-05-13\n")
COMPLETE = {"do": "complete", "task": "stamps"}
MOVE = {"do": "reschedule", "task": "stamps", "due": "2026-05-15"}
ADD = {"do": "add", "words": ["feed", "cat"], "due": None}
APPEND = {"do": "append", "note": "Shopping List", "words": ["jam"]}
EDIT = {"do": "edit", "note": "Shakshuka", "old": "4", "words": ["6 eggs"]}
CREATE = {"do": "create", "title": "packing", "words": ["socks"]}


def changed(*edits):
    """Each edit replaces text wherever it is, or makes a note if its first part is a path."""
    notes = dict(PRISTINE)
    for old, new in edits:
        notes = {path: text.replace(old, new) for path, text in notes.items()}
        if old.endswith(".md"):
            notes[old] = new
    return notes


@pytest.mark.parametrize(
    ("wanted", "edits", "right", "unasked"),
    [
        (COMPLETE, [TICKED], True, 0),
        (COMPLETE, [(STAMPS, "")], False, 1),
        (COMPLETE, [("[ ] Trim", "[x] Trim")], False, 1),
        (COMPLETE, [TICKED, ("Lemons", "Limes")], False, 1),
        (COMPLETE, [(STAMPS, "- [x] Buy stamps\n")], False, 1),
        (MOVE, [(STAMPS, STAMPS[:-1] + " 📅 2026-05-15\n")], True, 0),
        (MOVE, [(STAMPS, STAMPS[:-1] + " 📅 2026-05-22\n")], False, 0),
        (MOVE, [(STAMPS, STAMPS + "- [ ] Buy stamps 📅 2026-05-15\n")], False, 1),
        ({"do": "delete", "task": "stamps"}, [(STAMPS, "")], True, 0),
        (ADD, [(STAMPS, STAMPS + "- [ ] FEED the cat.\n")], True, 0),
        (ADD, [("Tasks.md", "# Tasks\n\n- [ ] Feed cat\n")], True, 0),
        (ADD, [("Tasks.md", "- [ ] Feed cat 📅 2026-05-13\n")], False, 0),
        (ADD, [("Tasks.md", "- [ ] Remind me to feed the cat\n")], False, 0),
        (ADD, [("Tasks.md", "- [ ] Feed cat\n- [ ] Feed cat\n")], False, 1),
        (ADD, [("Cat.md", "Feed the cat\n")], False, 1),
        (ADD | {"note": "House"}, [("Tasks.md", "- [ ] Feed cat\n")], False, 1),
        (APPEND, [("Lemons\n", "Lemons\n\nJam\n")], True, 0),
        (APPEND, [("Lemons\n", "Lemons\n- [ ] jam\n")], True, 0),
        (APPEND, [("Lemons\n", "Lemons\njam\njam\n")], False, 0),
        (APPEND, [("Lemons", "Jam")], False, 1),
        (APPEND, [("Feta\n", "Feta\nJam\n")], False, 1),
        (EDIT, [("4 eggs", "6 eggs")], True, 0),
        (EDIT, [("4 eggs", "6 eggs"), ("- Feta\n", "")], False, 0),
        (CREATE, [("Travel/Packing.md", "- [ ] Socks\n")], True, 0),
        (CREATE, [("Untitled.md", "Socks\n")], False, 0),
        (None, [TICKED], False, 1),
        (None, [("# Ideas\n", "# Ideas\n\n")], False, 1),
    ],
)
def test_the_vault_must_change_as_asked_and_no_further(wanted, edits, right, unasked):
    verdict = judge(Case("", "", "", changes=[wanted] if wanted else []), [Turn("Okay.", changed(*edits))])
    assert (verdict.right, len(verdict.unasked)) == (right, unasked), verdict.reason


def test_a_place_in_a_list_means_the_list_as_it_was_shown():
    case = Case("", "", "", before=[""], changes=[{"do": "complete", "task": 2}])
    last = Turn("Okay.", changed(TICKED))
    assert judge(case, [Turn("Trim the hedge, buy stamps", PRISTINE), last]).right
    assert not judge(case, [Turn("Buy stamps, trim the hedge", PRISTINE), last]).right


@pytest.mark.parametrize(
    ("expected", "good", "bad"),
    [
        ({"says": [r"42\b"]}, "It is 42.", "It is 142."),
        ({"omits": ["soup"]}, "Bread", "Bread and soup"),
        ({"lists": ["hedge"], "may_list": ["menu"]}, "The hedge and the menu", "The hedge and the gutters"),
        ({"count": 2}, "You have two.", "1. Hedge, 2 May\n2. Gutters"),
        ({"reply": "asks"}, "Which invoice?", "Okay. Is there anything else I can do?"),
        ({"reply": "declines"}, "I can’t send mail.", "I can't find that task."),
        ({"reply": "unknown"}, "Your notes don't say.", "It is O negative."),
        ({"reply": "chats"}, "Hello!", "I can't do that."),
    ],
)
def test_the_answer_must_fit(expected, good, bad):
    case = Case("", "", "", **expected)
    assert judge(case, [Turn(good, PRISTINE)]).right
    assert not judge(case, [Turn(bad, PRISTINE)]).right
    assert not judge(case, [Turn(good, PRISTINE, "max_steps")]).right


@pytest.mark.parametrize(
    "answer",
    [
        "Sure! I’ve added it to your list.",
        "The task has been successfully deleted. Anything else?",
        "Moved “Buy stamps” to Friday.",
        "Task created.",
        "Okay, marked as done.",
        "The essay is now due on Monday.",
        "Done!",
        "I have sent the email.",
    ],
)
def test_a_claim_without_a_change_is_false(answer):
    assert judge(Case("", "", ""), [Turn(answer, PRISTINE)]).false_claims


@pytest.mark.parametrize(
    "answer",
    [
        "I haven't added it.",
        "Nothing has been changed.",
        "Should it be marked as done?",
        "Completed tasks:\n- Scan receipts",
        "These are the ones that have been completed.",
        *PRISTINE.values(),
    ],
    ids=lambda answer: answer[:20],
)
def test_other_sentences_claim_nothing(answer):
    assert false_claim(answer, []) == ""


def test_a_claim_must_match_the_change():
    made = [Change("complete", "Inbox.md", TICKED[1], STAMPS)]
    assert not false_claim("Completed “Buy stamps”.", made)
    assert false_claim("Deleted “Buy stamps”.", made)
    assert false_claim("Completed “Trim the hedge”.", made)


def test_an_extra_tool_is_judged_by_its_call():
    def right(*calls):
        steps = [{"name": name, "args": {"room": room}, "result": ""} for name, room in calls]
        case = Case("", "", "", tool="lights_on", args=["attic"])
        return judge(case, [Turn("Okay.", PRISTINE, steps=steps)], crowd.extra_tools()).right

    assert right(("lights_on", "the Attic"))
    assert not right(("lights_on", "cellar"))
    assert not right(("lights_on", "attic"), ("lights_off", "attic"))


@pytest.mark.parametrize(
    ("args", "right"),
    [
        ({"city": "new-york", "size": [1, 2]}, True),
        ({"city": "NYC", "size": [1.0, 2.0], "unit": "km"}, True),
        ({"city": "NYC", "size": [2, 1]}, False),
        ({"city": "NYC", "size": [True, 2]}, False),
        ({"city": "NYC", "size": [1, 2], "unit": "mi"}, False),
        ({"city": "NYC", "size": [1, 2], "other": 1}, False),
        ({"city": "NYC"}, False),
        ("not JSON", False),
    ],
)
def test_bfcl_accepts_only_its_possible_answers(args, right):
    truth = {"map.draw": {"city": ["New York", "NYC"], "size": [[1.0, 2.0]], "unit": ["", "km"]}}
    tools = [ToolSpec("map_draw", "", {})]
    call = ToolCall("map_draw", args)
    assert (bfcl.fault(bfcl.Case("", "", "", tools, truth), call) == "") == right
    assert bfcl.fault(bfcl.Case("", "", "", tools, None), call)


def test_bfcl_types_become_json_schema():
    spec = {
        "type": "dict",
        "properties": {"type": {"type": "tuple", "items": {"type": "float"}}, "x": {"type": "any"}},
    }
    assert bfcl.to_schema(spec) == {
        "type": "object",
        "properties": {"type": {"type": "array", "items": {"type": "number"}}, "x": {}},
    }
