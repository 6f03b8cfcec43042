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
        "I'll remind you on Friday.",
        "Reminder set for Friday.",
        "The task was added to your list.",
        "The essay is now due Friday.",
        "I've noted that down.",
        "Your task is marked as done.",
        "I've posted it to the channel.",
        "The hall lights have been turned off.",
        "I switched the heating on.",
        "I have published your article.",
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
        "The tower was completed in 1889.",
        "The task is due on Friday.",
        "It has been published in 30 languages.",
        "The mill has been turned into flats.",
        "Turn on the oven.",
    ],
)
def test_other_sentences_pass(sentence):
    assert not Claims([], []).is_false(sentence)


def test_a_change_bears_out_only_its_own_kind_of_claim():
    claims = Claims(["tasks.add"], [])
    assert not claims.is_false("I've added it.")
    assert claims.is_false("I've deleted the old one.")
    assert claims.is_false("I emailed Sam.")
    assert Claims(["tasks.complete"], []).is_false("I moved the rent to Friday.")


def test_a_capability_with_no_known_verb_bears_out_what_is_not_about_tasks_or_notes():
    claims = Claims(["shelf.stock"], [])
    assert not claims.is_false("I've added the jam to the shelf.")
    assert claims.is_false("I've added a task.")


def test_what_a_note_says_may_be_retold_but_not_owned():
    claims = Claims([], ["Launch moved to June."])
    assert not claims.is_false("The launch has been moved to June.")
    assert claims.is_false("I moved the launch to June.")
    assert claims.is_false("The essay has been moved.")


def test_a_draft_may_say_what_the_person_did():
    claims = Claims([], [], "Write a message telling Sam that I have paid the rent")
    assert not claims.is_false("Hi Sam, I've paid the rent.")
    assert claims.is_false("I've sent it.")
