"""Conversations. They are kept apart from trails, and hold what a later turn needs of earlier ones."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from notewright.errors import BadInput, Question
from notewright.runs.events import Emit, Event, Started
from notewright.runs.records import Runs
from notewright.runs.run import Run, receipts
from notewright.store.database import Database, to_json
from notewright.strings import fold, storable

TITLE_LENGTH, LONGEST_TITLE = 60, 200
RECENT_TURNS = 200
# Characters of an excerpt, and how many words come before the one that was found.
EXCERPT, LEAD = 120, 2


@dataclass(frozen=True)
class Thread:
    id: str
    title: str
    agent: str
    updated: str


@dataclass(frozen=True)
class Found(Thread):
    # The run that holds most of the words, and a piece of it. None if only the title has any.
    run: str | None
    excerpt: str


class Threads:
    def __init__(self, state: Database) -> None:
        self._state = state
        self._runs = Runs(state)

    def get(self, thread: str) -> Thread:
        rows = self._state.query("SELECT id, title, agent, updated FROM threads WHERE id = ?", thread)
        if not rows:
            raise BadInput(f"There is no thread {thread!r}. `notewright threads list` shows them.")
        return Thread(*rows[0])

    def runs(self, thread: str) -> list[Run]:
        """All of them, oldest first."""
        return self._runs.list(limit=-1, thread=thread)[::-1]

    def rename(self, thread: str, title: str) -> Thread:
        title = " ".join(storable(title).split())
        if not 0 < len(title) <= LONGEST_TITLE:
            raise BadInput(f"A thread's title needs between 1 and {LONGEST_TITLE} characters.")
        self._state.query("UPDATE threads SET title = ? WHERE id = ?", title, thread)
        return self.get(thread)

    def search(self, text: str, limit: int = 50) -> list[Found]:
        """Threads that hold every word, whatever its case and accents. Titles lead, then the latest."""
        words, found = fold(text).split(), []
        sql = "SELECT id, outcome -> 'message', outcome -> 'answer' FROM runs WHERE thread = ? ORDER BY rowid"
        threads = sorted(self.list(), key=lambda each: not all(word in fold(each.title) for word in words))
        for thread in threads:
            rows = self._state.query(sql, thread.id) if words else []
            said = [(run, json.loads(each)) for run, *both in rows for each in both]
            held = [{word for word in words if word in folded} for folded in (fold(t) for _, t in said)]
            if all(word in fold(thread.title) or any(word in each for each in held) for word in words):
                best = max(range(len(said)), key=lambda place: (len(held[place]), place), default=None)
                run, passage = said[best] if best is not None and held[best] else (None, "")
                found.append(Found(**vars(thread), run=run, excerpt=_excerpt(passage, words)))
            if len(found) == limit:
                break
        return found

    def replaced(self, thread: str) -> set[str]:
        """The runs that an edit or a retry took the place of. They stay, to be read and undone."""
        sql = "SELECT run FROM replaced JOIN runs ON runs.id = run WHERE thread = ?"
        return {run for (run,) in self._state.query(sql, thread)}

    def resending(self, run_id: str, emit: Emit, *, agreed: bool, keep: bool = False) -> Emit:
        """The `emit` for a message sent in place of this run's and, unless `keep`, all after it.

        They leave the agent's view only once the new run has begun, so a message that fails to send loses
        nothing. A rule may let a write through unasked, so it is a Question, until `agreed`, if any wrote.
        """
        thread = self._runs.get(run_id).thread or ""
        runs, gone = self.runs(self.get(thread).id), self.replaced(thread)
        first = [run.id for run in runs].index(run_id)
        end = first + 1 if keep else len(runs)
        # An earlier try may have written, even if the last one did not.
        while first and runs[first - 1].id in gone:
            first -= 1
        runs = runs[first:end]
        if any(run.status == "needs_approval" for run in runs):
            raise BadInput("A change in this thread waits for your yes. Approve or deny it first.")
        if any(run.status == "running" for run in runs):
            raise BadInput("This thread has a run under way. Wait for it to end.")
        if not agreed and (done := [change for run in runs for change in self._changes(run)]):
            listed = "\n".join(f"• {each}" for each in dict.fromkeys(done))
            raise Question(f"This was done before, and may be done again:\n\n{listed}")

        def listen(event: Event) -> None:
            if isinstance(event, Started) and not keep:
                self._replace(runs)
            emit(event)

        return listen

    def _changes(self, run: Run) -> list[str]:
        """The trail knows of a change that was cut short, and the steps outlast the trail."""
        made = [each["data"]["summary"] for each in self._runs.trail(run.id) if each["kind"] == "applying"]
        return made or receipts(run.steps) or [step["name"] for step in run.steps if step.get("changed")]

    def _replace(self, runs: Sequence[Run]) -> None:
        with self._state.transaction():
            for run in runs:
                self._state.query("INSERT OR IGNORE INTO replaced SELECT id FROM runs WHERE id = ?", run.id)
                self._state.query("DELETE FROM turns WHERE run = ?", run.id)
                self._state.query("DELETE FROM memory WHERE source = ? AND layer = 'working'", run.id)

    def touch(self, thread: str, agent: str, message: str, now: datetime) -> None:
        """Create the thread, or move it to the top of the list."""
        title = " ".join(message.split())[:TITLE_LENGTH]
        sql = "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, '')"
        sql += " ON CONFLICT DO UPDATE SET agent = ?3, updated = ?4"
        self._state.query(sql, thread, title, agent, now.astimezone(UTC).isoformat())

    def add_turn(self, run: Run, focus: dict[str, Any]) -> None:
        """`focus` is what "it" or "the second one" would mean next."""
        sql = (
            "INSERT OR REPLACE INTO turns SELECT id, ?1, ?2, ?3, ?4 FROM threads WHERE id = ?5"
            " AND ?1 NOT IN (SELECT run FROM replaced)"
        )
        self._state.query(sql, run.id, to_json(run.message), to_json(run.answer), to_json(focus), run.thread)

    def turns(self, thread: str | None) -> list[dict[str, Any]]:
        """The latest turns, oldest first. Only the last carries its focus."""
        sql = "SELECT message, answer, focus FROM turns WHERE thread = ? ORDER BY rowid DESC LIMIT ?"
        rows = self._state.query(sql, thread, RECENT_TURNS)[::-1]
        turns = [
            {"message": json.loads(message), "answer": json.loads(answer)} for message, answer, _ in rows
        ]
        if turns:
            turns[-1]["focus"] = json.loads(rows[-1][2])
        return turns

    def matching(self, thread: str | None, words: Sequence[str], newer: int) -> list[tuple[str, str]]:
        """Of all but the `newer` last turns, the two that hold most of the words: message and answer."""
        sql = "SELECT message, answer FROM turns WHERE thread = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        turns = [
            (json.loads(said), json.loads(answer)) for said, answer in self._state.query(sql, thread, newer)
        ]
        held = [sum(word in text for word in words) for text in (fold(" ".join(each)) for each in turns)]
        best = sorted(range(len(turns)), key=lambda place: -held[place])[:2]
        return [turns[place] for place in best if held[place] and 2 * held[place] >= len(words)]

    def delete(self, thread: str) -> None:
        """Remove the thread with its runs and trails. What it was waiting for can no longer be approved."""
        with self._state.transaction():
            self._state.query(
                "DELETE FROM approvals WHERE status = 'pending'"
                " AND run IN (SELECT id FROM runs WHERE thread = ?)",
                thread,
            )
            self._state.query("DELETE FROM runs WHERE thread = ? AND status != 'running'", thread)
            # What was promoted from it is the person's to forget. Its counts stay, without its words.
            self._state.query(
                "DELETE FROM memory WHERE thread = ? AND layer IN ('working', 'episodic')", thread
            )
            self._state.query("UPDATE outcomes SET message = '' WHERE thread = ?", thread)
            self._state.query("DELETE FROM threads WHERE id = ?", thread)

    def list(self) -> list[Thread]:
        rows = self._state.query(
            "SELECT id, title, agent, updated FROM threads ORDER BY updated DESC, rowid DESC"
        )
        return [Thread(*row) for row in rows]


def _excerpt(text: str, words: Sequence[str]) -> str:
    pieces = re.sub(r"\[\[(?:[^\[\]|]*\|)?|\]\]", "", text).split()
    at = next((n for n, piece in enumerate(pieces) if any(word in fold(piece) for word in words)), 0)
    start = max(at - LEAD, 0)
    shown = " ".join(pieces[start : start + EXCERPT])
    return "…" * (start > 0) + shown[:EXCERPT] + "…" * (len(shown) > EXCERPT)
