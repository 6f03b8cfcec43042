import pytest

from notewright.automations.schedule import parse_schedule
from notewright.errors import BadInput
from notewright.studio.wording import folders_in, jobs_in, note_in, take_schedule


@pytest.mark.parametrize(
    ("description", "every", "rest"),
    [
        ("Every morning at 7:30, list my tasks", "day 07:30", "list my tasks"),
        ("List my tasks every evening at 8", "day 20:00", "List my tasks"),
        ("At 5pm every Friday, sum up the week", "0 17 * * 5", "sum up the week"),
        ("On Tuesdays and Thursdays at noon, list my tasks", "0 12 * * 2,4", "list my tasks"),
        ("each weekday morning list my tasks", "0 9 * * 1-5", "list my tasks"),
        ("Add a task to pay rent on the 28th of every month", "0 9 28 * *", "Add a task to pay rent"),
        ("Every month on the 3rd at 10am, list my tasks", "0 10 3 * *", "list my tasks"),
        ("Every 2 hours, list my tasks", "2 hour", "list my tasks"),
        ("List my tasks daily at 6 p.m.", "day 18:00", "List my tasks"),
        ("An agent that writes a weekly review", "", "An agent that writes a weekly review"),
        ("List what is due on Friday", "", "List what is due on Friday"),
        ("Summarise every note", "", "Summarise every note"),
    ],
)
def test_code_reads_the_schedule(description, every, rest):
    assert take_schedule(description) == (every, rest)
    assert not every or parse_schedule(every)


@pytest.mark.parametrize(
    ("description", "jobs"),
    [
        ("An agent that adds, completes and lists tasks.", ["add tasks", "complete tasks", "list tasks"]),
        ("I want a bot that can read notes, and then fixes typos", ["read notes", "fix typos"]),
        ("A vet who answers questions on cats and dogs", ["answer questions on cats and dogs"]),
        ("Tell me which tasks are late", ["tell me which tasks are late"]),
        ("A bot that teaches me tasks and deletes old ones", ["teach me tasks", "delete old tasks"]),
        ("A proofreader that fixes typos", ["fix typos"]),
        ("A bot that lists tasks and can push a task on", ["list tasks", "push a task on"]),
        ("A bot that tidies notes", ["tidy notes"]),
        ("A French teacher", ["A French teacher"]),
        ("Make an agent to rename notes", ["rename notes"]),
    ],
)
def test_code_finds_the_jobs(description, jobs):
    assert jobs_in(description) == jobs


@pytest.mark.parametrize(
    "words",
    [
        "every day at 25:70",
        "every day at 8am and 5pm",
        "every other Friday",
        "every 2 days at 9",
        "each year",
    ],
)
def test_a_schedule_that_no_block_can_keep_is_not_guessed_at(words):
    assert take_schedule(f"List my tasks {words}") == (words, "List my tasks")
    with pytest.raises(BadInput, match=r"not a schedule|not valid cron"):
        parse_schedule(words)


def test_only_a_name_counts_as_a_note_or_a_folder():
    notes = ["Work/Ideas.md", "Log.md", "tasks.md"]
    assert note_in("log my tasks in the ideas note", notes) == "Work/Ideas.md"
    assert note_in("Log my tasks", notes) == ""
    assert note_in("add lines to a note called Bird sightings", notes) == "Bird sightings.md"
    assert folders_in("Answer from Work/Legal, about how things work", ["Work", "Work/Legal"]) == [
        "Work/Legal"
    ]
    assert folders_in("Tell me how things work", ["Work"]) == []
