"""One verb for several tasks: "move the essay and the dentist to Friday"."""

import re
from datetime import date

from notewright.agents import fill, wording
from notewright.agents.turn import Turn
from notewright.scenes.scene import Scene
from notewright.vault.matching import Candidate, rank, says_something

_CLOSING = re.compile(r"(?i)(?:,? (?:as|off|done|completed?|finished|too|well|please))*[.!?]*$")
# Matching passes over these, but "the dentist is tomorrow" is no name.
_SAYS_MORE = re.compile(
    r"(?i)\b(?:is|are|was|were|has|have|can|will|should|not)\b|n['’]t\b|['’]s (?:done|due)"
)
_BETWEEN = re.compile(r"(?i),? (?:and|&)(?: also)? |, ")


def each_apart(turn: Turn, first: str, rest: str) -> list[str]:
    """If `rest` only names more tasks: `first` as a whole request, and then each of those."""
    today = turn.evaluation.caller.now.date()
    named = _CLOSING.sub("", rest)
    parts = _BETWEEN.split(named)
    if _SAYS_MORE.search(rest) or not all(
        _is_a_task(turn, wording.remainder(part, today)[0]) for part in parts
    ):
        return []
    # The last one's day goes for those before it that have none.
    day = "" if wording.deadlines(first, today) else wording.remainder(parts[-1], today)[1]
    first = re.sub(r"(?i)\bboth ", "", f"{first} {day}".strip())
    return [first + rest[len(named) :].rstrip(".!?"), *parts]


def goes_with(tool: Scene, rest: str, today: date) -> bool:
    """Whether the tool acts on a task, and `rest` asks for no other deed, such as a new day."""
    if not (fill.takes_words(tool) and fill.kind_of_subject(tool) == "task"):
        return False
    if fill.requires(tool, "date"):
        return not re.search(r"(?i)\b(?:off|done|completed?|finished)\W*$", rest)
    return not wording.deadlines(rest, today)


def _is_a_task(turn: Turn, words: str) -> bool:
    tasks = [each["text"] for each in turn.open_tasks(words)] if says_something(words) else []
    # By its own words, and not those of its note or folder.
    found = [tasks[fit.place] for fit in rank(words, [*map(Candidate, tasks)]) if fit.all_found]
    if len(found) != 1:
        return False
    # With the task's own verb it may be a new one, and "pepper" may be the end of "buy salt and pepper".
    openers = "the", "my", "our", *wording.words(found[0])[1:]
    return wording.words(words)[0] in openers and not _BETWEEN.search(found[0])
