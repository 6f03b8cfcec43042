"""Keeping an answer from claiming a change that the run did not make."""

import re
from collections.abc import Callable, Sequence

from notewright.knowledge.passages import shared, terms

NOTHING_CHANGED = "I have not made that change."

# What a verb claims, as the capabilities that would make it true.
_ADDS = (
    *("tasks.add", "notes.create", "notes.append", "notes.edit", "tasks.update", "reminders.add"),
    *("skills.propose", "memory.add", "tables.add_row", "tables.set_cell"),
)
_VERBS = {
    r"add(?:ed)?|append(?:ed)?|created?|saved?|schedul(?:ed|e)|record(?:ed)?|log(?:ged)?|put|set"
    r"|noted|jotted|remind(?= you (?:on|at|by|tomorrow|later|next|in)\b)": _ADDS,
    r"moved?|reschedul(?:ed|e)|postponed?|push(?:ed)?|(?<=now )due": (
        *("tasks.update", "tasks.add", "notes.edit", "notes.trash", "notes.rename", "tables.set_cell"),
    ),
    r"mark(?:ed)?|completed?|tick(?:ed)?|(?:check|cross)(?:ed)?(?: \w+)? off|closed|reopen(?:ed)?": (
        *("tasks.complete", "tasks.reopen", "tasks.toggle", "tasks.update", "notes.edit"),
        "tables.set_cell",
    ),
    r"updated?|changed?|edit(?:ed)?|renamed?|replaced?": (
        *("tasks.update", "tasks.complete", "tasks.reopen", "tasks.toggle", "notes.edit", "notes.append"),
        *("notes.rename", "tables.set_cell", "memory.add"),
    ),
    r"deleted?|removed?|cancel(?:l?ed)?|trash(?:ed)?|clear(?:ed)?|archived?": (
        *("tasks.delete", "notes.trash", "notes.edit", "tasks.update", "tables.set_cell", "memory.forget"),
    ),
    r"sent|send|e-?mail(?:ed)?|text(?:ed)?|book(?:ed)?|order(?:ed)?|paid|reserved?|forward(?:ed)?"
    r"|posted|uploaded|submitted|messaged|transferred|deployed|restarted|unlocked"
    r"|(?:turn|switch)ed(?= (?:\w+ ){0,3}o(?:n|ff)\b)": (),
}
_KNOWN = frozenset(name for made in _VERBS.values() for name in made)
# "It has been published in 30 languages" claims nothing, so these count only after "I".
_OWN_DEEDS = "published|bought|purchased|installed|merged|invited|phoned|printed"
_ADVERBS = r"(?:(?:just|now|already|also|all|successfully|gone ahead and|go ahead and|went ahead and) )*"
_SELF = (
    r"(?<!shall )(?<!should )(?<!can )(?<!could )(?<!if )"
    rf"\bI(?:['’]ve| have| had|['’]ll| will|['’]m going to| am going to)? {_ADVERBS}"
)
_PASSIVE = (
    rf"(?:(?:\bhas|\bhave|['’]s) {_ADVERBS}been|\b(?:is|are) now|\b(?:was|were) successfully"
    rf"|\b(?:task|note|reminder)s? (?:was|were|is|are)) {_ADVERBS}"
)
_BARE = r"^\W*(?:(?:ok|okay|sure|done)\W+)?(?:(?:the |your )?(?:task|note|reminder) )?"
_PAST = r"(?:(?<=ed)|(?<=sent)|(?<=been set)|(?<=reminder set)|(?<=is set)|(?<=now due))"
_CLAIMS = [
    (re.compile(rf"(?:{_SELF}(?:{verbs})|(?:{_PASSIVE}|{_BARE})(?P<told>{verbs}){_PAST})\b", re.I), made)
    for verbs, made in _VERBS.items()
]
_CLAIMS.append((re.compile(rf"{_SELF}(?:{_OWN_DEEDS})(?P<told>)\b", re.I), ()))
_DONE = re.compile(r"\W*(?:(?:ok|okay|sure|all|it['’]s|that['’]s|consider it)\W+)*done\W*", re.I)
_OURS = re.compile(r"\b(task|note|reminder)s?\b")
_SENTENCE = re.compile(r".*?(?:[.!?]+[ \t]+|\n|\Z)", re.S)
_ENDED = re.compile(r"(?:[.!?][ \t]+|\n)\Z")
_LAST_WORDS = re.compile(r"(?:(?<!\S)\S+\s*){1,3}\Z")


class Claims:
    """`changes` are the capabilities that have changed something; `sources`, the notes that were shown."""

    def __init__(self, changes: Sequence[str], sources: Sequence[str], message: str = "") -> None:
        self._message = message
        self._changes = changes
        self._sources = sources

    def is_false(self, sentence: str) -> bool:
        if _DONE.fullmatch(sentence):
            return not self._changes
        # No verb is known for what another capability did, such as a server's. It changed no task, though.
        others = " ".join(name for name in self._changes if name not in _KNOWN).lower()
        if others and all(thing in others for thing in _OURS.findall(sentence.lower())):
            return False
        return any(
            not set(made) & set(self._changes) and not self._repeats(found, outward=not made)
            for pattern, made in _CLAIMS
            for found in pattern.finditer(sentence)
        )

    def _repeats(self, found: re.Match[str], outward: bool) -> bool:
        # A letter drafted for the person may say "I have paid", as they did.
        verb = found[0].split()[-1]
        if outward and not found["told"] and re.search(rf"(?i){_SELF}{re.escape(verb)}\b", self._message):
            return True
        # "The launch has been moved" may be what a note says, and no claim of the agent's.
        words = re.compile(rf"\b{re.escape(found['told'] or found[0])}\b", re.I)
        subject = terms(found.string[: found.start()] + " " + found.string[found.end() :])
        return any(
            words.search(line) and (not found["told"] or not subject or shared(subject, line))
            for source in self._sources
            for line in source.split("\n")
        )

    def vet(self, answer: str) -> tuple[str, list[str]]:
        """The answer without its false claims, and those claims."""
        sentences = _SENTENCE.findall(answer)
        false = [sentence for sentence in sentences if self.is_false(sentence)]
        if not false:
            return answer, []
        before = "".join(sentences[: sentences.index(false[0])]).strip()
        # What follows a false claim builds on it.
        return f"{before}\n\n{NOTHING_CHANGED}".strip(), false

    def stream(self, show: Callable[[str], None]) -> Callable[[str], None]:
        """Pass text on a few words behind the model, so that a false claim is stopped before it is seen."""
        text, start, shown = "", 0, 0

        def feed(more: str) -> None:
            nonlocal text, start, shown
            text += more
            for sentence in _SENTENCE.finditer(text, start):
                if self.is_false(sentence[0]):
                    return
                safe = sentence.end()
                if _ENDED.search(sentence[0]):
                    start = safe
                elif last := _LAST_WORDS.search(sentence[0]):
                    safe = sentence.start() + last.start()
                if safe > shown and sentence[0]:
                    show(text[shown:safe])
                    shown = safe

        return feed
