"""Taking a forgotten item's words out of all that a prompt could be made from, or was."""

import json
import re
from contextlib import suppress

from notewright.memory.items import Item
from notewright.memory.statements import sentences, stems
from notewright.settings import cache_dir
from notewright.store.database import Database, to_json

GONE = "[forgotten]"
# A sentence that holds this much of an item's words says the same.
SAYS_IT = 0.7
# Their values are the app's own words.
_KEPT_KEYS = frozenset(
    {"id", "kind", "name", "role", "status", "agent", "thread", "file", "grant", "started"}
)
# Each table, its column of runs, the columns that hold JSON, and those that hold plain text.
_PLACES = (
    ("trail", "run", ("data",), ()),
    ("turns", "run", ("message", "answer", "focus"), ()),
    ("runs", "id", ("start", "outcome"), ()),
    ("approvals", "run", ("args",), ("summary", "diff")),
    ("outcomes", "run", (), ("message",)),
    ("inbox", "run", (), ("title", "text")),
    ("examples", "run", (), ("say",)),
)


def scrub(state: Database, item: Item) -> None:
    """Notes are the person's own, and are left as they are."""
    own = stems(item.text)
    recalled = {run for (run,) in state.query("SELECT run FROM recalled WHERE item = ?", item.id)}
    by_thread: dict[str | None, set[str]] = {}
    sql = "SELECT id, thread, outcome -> 'message', outcome -> 'answer' FROM runs"
    for run, thread, *both in state.query(sql):
        message, answer = map(json.loads, both)
        for sentence in (*sentences(message), *sentences(answer)):
            held = own & stems(sentence)
            # An answer may give only what its question lacked: "Rex."
            gives = run in recalled and held - stems(message)
            if gives or (own and len(held) >= SAYS_IT * len(own) and "?" not in sentence):
                by_thread.setdefault(thread, set()).add(sentence)
    for thread, phrases in by_thread.items():
        for phrase in sorted(phrases, key=len, reverse=True):
            _replace(state, phrase, "IN (SELECT id FROM runs WHERE thread IS ?2)", thread)
        # A title is the first message's start.
        for (title,) in state.query("SELECT title FROM threads WHERE id IS ?", thread):
            if any(phrase[:20] in title for phrase in phrases):
                state.query("UPDATE threads SET title = ? WHERE id = ?", GONE, thread)
        state.query("DELETE FROM memory WHERE thread IS ? AND layer = 'episodic'", thread)
    _replace(state, item.text, "IS NOT ?2", "")
    state.query("DELETE FROM examples WHERE instr(say, ?)", GONE)
    for suggestion, evidence in state.query("SELECT id, evidence FROM suggestions WHERE status = 'open'"):
        if len(own & stems(evidence)) >= SAYS_IT * len(own):
            state.query("DELETE FROM suggestions WHERE id = ?", suggestion)
    drop_saved_prompts()


def drop_saved_prompts() -> None:
    """Those that hold a core. The next answer reads its prompt again."""
    for file in (cache_dir() / "states").glob("own*.state"):
        with suppress(OSError):
            file.unlink()


def _replace(state: Database, phrase: str, runs: str, value: str | None) -> None:
    # A short phrase could be a piece of the JSON around it.
    whole = re.compile(rf"(?<!\w){re.escape(phrase.rstrip('.!'))}(?!\w)", re.IGNORECASE)

    def without(data: object) -> object:
        if isinstance(data, dict):
            return {key: each if key in _KEPT_KEYS else without(each) for key, each in data.items()}
        if isinstance(data, list):
            return list(map(without, data))
        return whole.sub(GONE, data) if isinstance(data, str) else data

    hint = max(re.findall(r"[A-Za-z0-9]+", phrase), key=len, default="").lower()
    for table, run, as_json, plain in _PLACES:
        for column in (*as_json, *plain):
            sql = f"SELECT rowid, {column} FROM {table} WHERE instr(lower({column}), ?1) AND {run} {runs}"
            for row, text in state.query(sql, hint, value):
                new = to_json(without(json.loads(text))) if column in as_json else without(text)
                if new != text:
                    state.query(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", new, row)
