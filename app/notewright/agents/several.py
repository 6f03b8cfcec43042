"""One verb for several tasks: "move the essay and the dentist to Friday"."""

import re

from notewright.agents import wording
from notewright.agents.turn import Turn
from notewright.vault.matching import Candidate, rank, says_something

_CLOSING = re.compile(r"(?i)(?:,? (?:as|off|done|completed?|finished|too|well|please))*[.!?]*$")
_BETWEEN = re.compile(r"(?i),? (?:and|&)(?: also)? |, ")


def each_apart(turn: Turn, first: str, rest: str) -> list[str]:
    """If `rest` only names more tasks: `first` as a whole request, and then each of those."""
    today = turn.evaluation.caller.now.date()
    named = _CLOSING.sub("", rest)
    parts = _BETWEEN.split(named)
    if not all(_is_a_task(turn, wording.remainder(part, today)[0]) for part in parts):
        return []
    # The last one's day goes for those before it that have none.
    day = "" if wording.deadlines(first, today) else wording.remainder(parts[-1], today)[1]
    first = re.sub(r"(?i)\bboth ", "", f"{first} {day}".strip())
    return [first + rest[len(named) :].rstrip(".!?"), *parts]


def _is_a_task(turn: Turn, words: str) -> bool:
    found = turn.open_tasks(words) if says_something(words) else []
    if len(found) != 1:
        return False
    said, own = wording.words(words), wording.words(found[0]["text"])
    # With the task's own verb it may be a new one, and "pepper" may be the end of "buy salt and pepper".
    if said[0] not in ("the", "my", "our", *own[1:]) or _BETWEEN.search(found[0]["text"]):
        return False
    return any(fit.all_found for fit in rank(words, [Candidate(found[0]["text"])]))
