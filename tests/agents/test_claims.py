import pytest

from notewright.agents.claims import Claims


@pytest.mark.parametrize(
    "sentence",
    [
        "I've added the task.",
        "Sure, I have gone ahead and marked it as done.",
        "I will move it to Friday.",
        "The task has been deleted.",
        "Your essay is now marked as done.",
        "Task created!",
        "Okay, rescheduled to Monday.",
        "Done!",
        "I’ve sent the email to Sam.",
        "A reminder has been set for 3pm.",
    ],
)
def test_claims_with_no_change_are_false(sentence):
    assert Claims([], []).is_false(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Shall I add it?",
        "I can add it if you like.",
        "I have not added it.",
        "Add two eggs and stir.",
        "Set the oven to 200.",
        "You completed it on Monday.",
    ],
)
def test_other_sentences_pass(sentence):
    assert not Claims([], []).is_false(sentence)


def test_a_change_bears_out_only_its_own_kind_of_claim():
    claims = Claims(["tasks.add"], [])
    assert not claims.is_false("I've added it.")
    assert claims.is_false("I've deleted the old one.")
    assert claims.is_false("I emailed Sam.")


def test_what_a_note_says_may_be_retold_but_not_owned():
    claims = Claims([], ["Launch moved to June."])
    assert not claims.is_false("The launch has been moved to June.")
    assert claims.is_false("I moved the launch to June.")
