"""Taking a forgotten item's words out of all that a prompt could be made from, or was."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from notewright.folders import cache_dir
from notewright.memory.items import Item
from notewright.memory.statements import FEWEST_WORDS, sentences
from notewright.runs.threads import TITLE_LENGTH
from notewright.store.database import Database, to_json
from notewright.vault.words import stems, words_of

GONE = "[forgotten]"
# A sentence that holds this much of an item's words says the same. Less will do in the run that it came from.
SAYS_IT, SAID_IT = 0.7, 0.5
# Titles and summaries hold only a message's start. So many characters of a phrase tell it from others.
START = 24
# Their values are the app's own words, or say where something is.
_KEPT_KEYS = frozenset(
    {"id", "kind", "name", "role", "status", "agent", "thread", "file", "grant", "started"}
    | {"path", "note", "link", "trigger", "layer", "origin", "source"}
)
# Each table, its column of runs, the columns that hold JSON, and those that hold plain text.
_PLACES = (
    ("trail", "run", ("data",), ()),
    ("turns", "run", ("message", "answer", "focus"), ()),
    ("runs", "id", ("start", "outcome"), ()),
    ("approvals", "run", ("args",), ("summary", "diff")),
    ("outcomes", "run", (), ("message",)),
    ("inbox", "run", (), ("title", "text")),
    ("fires", "run", (), ("text",)),
    ("examples", "run", (), ("say",)),
)
# A run with no thread stands alone.
_IN_THREAD = "IN (SELECT id FROM runs WHERE thread = ?2 OR id = ?2)"


def scrub(state: Database, item: Item, kept: Sequence[Item]) -> None:
    """What the `kept` items say stays. Notes are the person's own, and are left as they are."""
    for thread, phrases in _phrases(state, item, kept).items():
        for phrase in sorted(phrases, key=len, reverse=True):
            _replace(state, phrase, _eraser(phrase), _IN_THREAD, thread)
        sql = "DELETE FROM memory WHERE thread = ? AND layer = 'episodic' AND status = 'active' AND id != ?"
        state.query(sql, thread, item.id)
        _retitle(state, thread, phrases)
    if words_of(item.text):
        is_short = len(words_of(item.text)) < FEWEST_WORDS
        _replace(state, item.text, _eraser(item.text, alone=is_short), "IS NOT ?2", "")
    # A yes was for the change as it was shown, so one that still waits is asked for again.
    state.query("UPDATE approvals SET meaning = '' WHERE instr(summary || diff || args, ?)", GONE)
    state.query("DELETE FROM examples WHERE instr(say, ?)", GONE)
    # A kind holds the vector of its first request.
    first = "SELECT kind, message, min(rowid) FROM outcomes GROUP BY kind"
    state.query(f"DELETE FROM kinds WHERE id IN (SELECT kind FROM ({first}) WHERE instr(message, ?))", GONE)
    own = stems(item.text)
    for suggestion, *texts in state.query(
        "SELECT id, evidence, action FROM suggestions WHERE status = 'open'"
    ):
        if own and len(own & stems(str([*map(json.loads, texts)]))) >= SAYS_IT * len(own):
            state.query("DELETE FROM suggestions WHERE id = ?", suggestion)
    drop_saved_prompts()


def drop_saved_prompts() -> None:
    """Those that hold a core. The next answer reads its prompt again."""
    for file in (cache_dir() / "states").glob("own*.state"):
        with suppress(OSError):
            file.unlink()


def _phrases(state: Database, item: Item, kept: Sequence[Item]) -> dict[str, set[str]]:
    """By thread, the sentences that tell what the item does."""
    # An episode or a plan was written by code, so only an answer that recalled it can have said it.
    is_fact = item.layer in ("working", "semantic")
    own, others = stems(item.text), [stems(each.text) for each in kept]
    recalled = {run for (run,) in state.query("SELECT run FROM recalled WHERE item = ?", item.id)}

    def says(sentence: str, share: float) -> bool:
        words = stems(sentence)
        held = own & words
        # "I am vegan" is not told by all that has "vegan" in it, nor "my gym pin is 12" by another pin.
        is_about = len(own) >= FEWEST_WORDS or 2 * len(held) >= len(words)
        is_other = any(other - own and other <= words and (other > own or held < own) for other in others)
        return bool(held) and len(held) >= share * len(own) and is_about and not is_other

    found: dict[str, set[str]] = {}
    sql = "SELECT id, coalesce(thread, id), outcome -> 'message', outcome -> 'answer' FROM runs"
    for run, thread, *both in state.query(sql):
        message, answer = map(json.loads, both)
        share = SAID_IT if run == item.source else SAYS_IT
        told = [each for each in sentences(message) if is_fact and "?" not in each and says(each, share)]
        if whole := [each for each in told if own <= stems(each)]:
            told = whole
        # An answer may give only what its question lacked ("Rex."), or echo a part ("Rex is a fine name").
        telling = own if told else own - stems(message) if run in recalled else set()
        told += [
            each
            for each in sentences(answer)
            if telling & stems(each) or (is_fact and "?" not in each and says(each, SAYS_IT))
        ]
        if told:
            found.setdefault(thread, set()).update(told)
    return found


def _eraser(phrase: str, *, alone: bool = False) -> Callable[[str], str]:
    """With `alone`, only where it is all of a line, an entry or a quotation."""
    phrase = phrase.rstrip(".!")
    # A tool's result reaches the model as JSON inside a message.
    forms = "|".join(map(re.escape, {phrase, json.dumps(phrase, ensure_ascii=False)[1:-1]}))
    # "12" is not a piece of a date, a time or a file's name.
    before, after = r"(?<!\w)(?<!\w[-:/.])", r"(?![-:/.]?\w)"
    if alone:
        before, after = r'(?:^|(?<=[-:] )|(?<=[“"+])|(?<=^-))', r'(?=[.!]?(?:$|[”"]))'
    whole = re.compile(f"{before}(?:{forms}){after}", re.IGNORECASE | re.MULTILINE)
    cut = re.compile(rf"{re.escape(phrase[:START])}[^…\n]*(?=…)", re.IGNORECASE)

    def unless_other(found: re.Match[str]) -> str:
        return GONE if phrase.lower().startswith(found[0].lower()) else found[0]

    return lambda text: cut.sub(unless_other, whole.sub(GONE, text))


def _retitle(state: Database, thread: str, phrases: set[str]) -> None:
    """A title is the first message's start, so it may end inside a phrase."""
    for (title,) in state.query("SELECT title FROM threads WHERE id = ?", thread):
        for phrase in sorted(phrases, key=len, reverse=True):
            title, line = _eraser(phrase)(title), " ".join(phrase.split())
            for start in (each.start() for each in re.finditer(r"(?<!\S)\S", title)):
                if len(title) == TITLE_LENGTH and line.startswith(title[start:]):
                    title = title[:start] + GONE
                    break
        state.query("UPDATE threads SET title = ? WHERE id = ?", title, thread)


def _replace(state: Database, phrase: str, erase: Callable[[str], str], runs: str, value: str) -> None:
    def without(data: object) -> object:
        if isinstance(data, dict):
            return {key: each if key in _KEPT_KEYS else without(each) for key, each in data.items()}
        if isinstance(data, list):
            return list(map(without, data))
        return erase(data) if isinstance(data, str) else data

    hint = max(re.findall(r"[A-Za-z0-9]+", phrase[:START]), key=len, default="").lower()
    for table, run, as_json, plain in _PLACES:
        for column in (*as_json, *plain):
            sql = f"SELECT rowid, {column} FROM {table} WHERE instr(lower({column}), ?1) AND {run} {runs}"
            for row, text in state.query(sql, hint, value):
                new = to_json(without(json.loads(text))) if column in as_json else without(text)
                if new != text:
                    state.query(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", new, row)
