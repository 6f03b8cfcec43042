"""Memory's upkeep: promoting idle threads, and the nightly check. It waits until nobody is asking."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta

from notewright.agents.decider import Decider, matter
from notewright.agents.recall import PASSING, replacing
from notewright.automations.inbox import Inbox
from notewright.cancel import Cancel
from notewright.errors import BadInput, ModelError
from notewright.learning.learning import Learning
from notewright.memory.items import DAY, LONGEST, Item
from notewright.memory.memory import NEVER, Memory
from notewright.memory.scrubbing import GONE
from notewright.memory.searching import strength
from notewright.models.registry import Models
from notewright.runs.events import ignore
from notewright.runs.run import receipts
from notewright.runs.threads import Threads
from notewright.settings import Settings
from notewright.vault.links import by_label
from notewright.vault.words import stem, stems, words_of

IDLE_THREAD, IDLE_APP, NIGHT = timedelta(hours=4), timedelta(minutes=10), time(3)
# A fact that nobody has confirmed for this long is doubted, a few each night.
DOUBT_DAYS, MOST_DOUBTS = 180, 3
FADED, SUPPORTED = 0.05, 0.5
WAYS, FEWEST_OUTCOMES = 10, 3
FILLER = frozenset({"a", "an", "the", "is", "am", "are", "m", "s", "really", "also"})


class Upkeep:
    def __init__(
        self,
        memory: Memory,
        learning: Learning,
        models: Models,
        inbox: Inbox,
        clock: Callable[[], datetime],
        weekly: Callable[[], object],
    ) -> None:
        self._memory, self._learning, self._models, self._inbox = memory, learning, models, inbox
        self._state, self._clock, self._weekly = memory.state, clock, weekly

    def catch_up(self, cancel: Cancel, *, now: bool = False) -> None:
        """Do what is due. With `now`, the nightly check too, whenever it was last made."""
        at = self._clock()
        busy = "SELECT 1 FROM threads WHERE updated > ?", (at - IDLE_APP).astimezone(UTC).isoformat()
        if not now and self._state.query(*busy):
            return
        self._promote(at, cancel)
        night = datetime.combine(at.date() - timedelta(at.time() < NIGHT), NIGHT, at.tzinfo)
        if self._claim("night", night) or now:
            self._check(cancel)
        if self._claim("week", night - timedelta(night.weekday())):
            self._weekly()

    def _claim(self, chore: str, due: datetime) -> bool:
        """So that one process alone does it."""
        sql = "INSERT INTO chores VALUES (?1, ?2) ON CONFLICT DO UPDATE SET at = ?2 WHERE at < ?2 RETURNING 1"
        return bool(self._state.query(sql, chore, due.timestamp()))

    def _chance(self, name: str, choice: str, text: str, cancel: Cancel) -> float | None:
        """None without a free model on this machine. Nobody has asked for anything to be sent or spent."""
        with suppress(ModelError, BadInput):
            model = self._models.get("mini")
            # A proxy on this machine may stand for a paid model.
            if model.info.local and model.info.name not in Settings.load().prices:
                decider = Decider(model, self._models.embedder(), background=True)
                return decider.decide(matter(name), text, cancel, ignore)[0].chances[choice]
        return None

    def _promote(self, at: datetime, cancel: Cancel) -> None:
        memory, threads = self._memory, Threads(self._state)
        sql = "SELECT id, updated, promoted FROM threads WHERE updated < ? AND (promoted NOT IN (updated, ?)"
        sql += " OR id IN (SELECT thread FROM memory WHERE layer = 'working' AND status = 'active'))"
        idle = (at - IDLE_THREAD).astimezone(UTC).isoformat()
        for thread, updated, promoted in self._state.query(sql, idle, NEVER):
            for item in memory.where("thread = ? AND layer = 'working' AND status = 'active'", thread):
                if (self._chance("lasting", "passing", item.text, cancel) or 0) >= PASSING:
                    self._state.query("DELETE FROM memory WHERE id = ? AND layer = 'working'", item.id)
                else:
                    memory.set(item, layer="semantic")
            if promoted == NEVER:
                continue
            runs = [run for run in threads.runs(thread) if run.trigger["kind"] == "console"]
            asked = [" ".join(run.message.split())[:80] for run in runs if GONE not in run.message]
            done = [
                " ".join(by_label(each).split())[:120]
                for run in runs
                if not run.undo
                for each in receipts(run.steps)
            ]
            done = [each for each in done if GONE not in each]
            text = "You asked: " + "; ".join(f"“{each}”" for each in asked[:2]) + ". " + " ".join(done)
            with self._state.transaction():
                self._state.query("DELETE FROM memory WHERE thread = ? AND layer = 'episodic'", thread)
                if asked:
                    episode = memory.add(
                        text[:LONGEST], "system", runs[0].id, layer="episodic", thread=thread
                    )
                    then = datetime.fromisoformat(updated).timestamp()
                    memory.set(episode, at=then, used=then)
                self._state.query("UPDATE threads SET promoted = ? WHERE id = ?", updated, thread)

    def _check(self, cancel: Cancel) -> None:
        memory, now = self._memory, self._memory.now()
        memory.purge()
        self._learning.tidy()
        for item in memory.where("layer = 'episodic' AND status = 'active'"):
            if strength(item, now) < FADED:
                self._state.query("DELETE FROM memory WHERE id = ?", item.id)
        self._merge()
        for item in memory.where("status = 'active' AND NOT checked"):
            if memory.get(item.id).status == "active":
                replacing(memory, item, lambda pair: self._chance("conflict", "replaces", pair, cancel) or 0)
        doubtful = [each for each in memory.facts() if not each.doubted and self._is_doubtful(each, now)]
        for item in doubtful[:MOST_DOUBTS]:
            memory.set(item, doubted=True)
        if doubtful:
            self._inbox.add("Still correct?", "The Memory screen has facts that may no longer hold.")
        self._write_ways(now)

    def _merge(self) -> None:
        """Of items with the same words, the most trusted stays, and the others as its earlier versions."""
        seen: dict[tuple[str, ...], Item] = {}
        for item in sorted(
            self._memory.facts(), key=lambda each: (each.origin == "person", each.at), reverse=True
        ):
            # Order and "not" make the sense.
            words = tuple(stem(word) for word in words_of(item.text) if word not in FILLER)
            if (kept := seen.setdefault(words, item)) is not item and words:
                seen[words] = self._memory.supersede(item, kept)

    def _is_doubtful(self, item: Item, now: float) -> bool:
        if item.origin == "person" or item.used > item.at:
            return now - item.used > DOUBT_DAYS * DAY
        # What an agent noted should be somewhere in what its run was told or read.
        sql = (
            "SELECT data ->> '$.result' FROM trail WHERE run = ?1 AND kind = 'call' AND name != 'memory.add'"
        )
        sql += " UNION ALL SELECT outcome ->> 'message' FROM runs WHERE id = ?1"
        record = stems(" ".join(str(text) for (text,) in self._state.query(sql, item.source)))
        return (
            len(stems(item.text) & record) < SUPPORTED * len(stems(item.text))
            or now - item.at > DOUBT_DAYS * DAY
        )

    def _write_ways(self, now: float) -> None:
        scores = [each for each in self._learning.plans.scores([""], now) if each.outcomes >= FEWEST_OUTCOMES]
        forgotten = {
            each.source for each in self._memory.where("layer = 'procedural' AND status != 'active'")
        }
        with self._state.transaction():
            self._state.query("DELETE FROM memory WHERE layer = 'procedural' AND status = 'active'")
            for score in sorted(scores, key=lambda each: -each.outcomes)[:WAYS]:
                text = f"The plan {', then '.join(score.tools)} works {score.chances[0]:.0%} of the time"
                text += f", over {score.outcomes:.0f} runs."
                if score.plan not in forgotten:
                    self._memory.add(text[:LONGEST], "system", score.plan, layer="procedural")
