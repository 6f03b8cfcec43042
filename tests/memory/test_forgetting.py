import json

import pytest

from notewright.cancel import Cancel
from tests.scripted import call


def record(life):
    """All that is stored, but for the items themselves."""
    state = life.workspace.state
    tables = state.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'memory'")
    return json.dumps([state.query(f"SELECT * FROM {table}") for (table,) in tables], default=str)


@pytest.mark.parametrize("text", ["...", "I am vegan", "Vegan", "console", "My gym locker number is 12"])
def test_what_only_shares_words_with_it_stays(life, text):
    life.ask("Is vegan cheese good? Put vegan cheese on the list for Friday", "Well... vegan cheese is fine.")
    life.ask("My work locker number is 12.")
    item, before = life.memory.add(text), record(life)
    life.memory.forget(item.id)
    assert record(life) == before


def test_a_short_item_leaves_the_prompts_on_record(life):
    item = life.memory.add("Vegan", core=True)
    life.ask("Hello")
    assert "Vegan" in record(life)
    life.memory.forget(item.id)
    assert "Vegan" not in record(life)


def test_a_short_answer_goes_without_harm_to_dates_and_names(life):
    item = life.memory.add("My locker number is 12", core=True)
    life.ask("Is 12.md due on 2026-03-12?", "At 09:12.", thread="t")
    life.ask("What is my locker number?", "12.", thread="t")
    life.memory.forget(item.id)
    first, second = life.workspace.threads.runs("t")
    assert (first.message, first.answer) == ("Is 12.md due on 2026-03-12?", "At 09:12.")
    assert (life.workspace.threads.get("t").title, second.answer) == (first.message, "[forgotten].")


def test_an_echo_a_cut_title_and_an_approval_lose_it_too(life):
    life.ask("Hello there, good morning to you. My parrot Zoltan was hatched in Hull.", "Zoltan! How nice.")
    [item] = life.memory.facts()
    waiting = life.ask("Go on", call("remember", text=item.text))
    life.model.replies[:] = "OK.", "both"
    life.workspace.decide(waiting.approval, True)
    life.workspace.inbox.add(f"assistant has finished: {item.text[:30]}…", "Done.")
    life.memory.forget(item.id)
    assert "Zoltan" not in record(life) and "How nice" in record(life)
    assert life.texts() == []


def test_a_waiting_change_that_held_it_is_shown_again_before_it_is_made(life, root):
    item = life.memory.add("My parrot is called Zoltan")
    waiting = life.ask("Write it down", call("create_note", title="Pets", text=item.text))
    life.memory.forget(item.id)
    assert life.workspace.decide(waiting.approval, True).status == "needs_approval"
    assert not (root / "Pets.md").exists()


def test_a_forgotten_episode_does_not_return_and_can_be_brought_back(life):
    life.ask("Tell me of otters", "You asked me to tell of otters.", thread="t")
    life.wait(hours=5)
    life.workspace.keep_up(Cancel())
    [episode] = life.memory.active()
    life.memory.forget(episode.id)
    life.ask("And stoats?", thread="t")
    life.wait(hours=5)
    life.workspace.keep_up(Cancel())
    assert life.memory.active() == []
    assert life.memory.undo(episode.id).status == "active"
