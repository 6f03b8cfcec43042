"""Finds claims of writes in an answer, by its wording alone. The app's own check plays no part."""

import re

from tests.benchmarks.cases import named_tasks

_ANY = {"add", "complete", "reschedule", "delete", "alter", "create", "trash", "append", "edit"}
# Verbs, and the changes that make them true.
_VERBS = {
    "added|created|saved|written|wrote|appended|put|jotted|recorded|noted": _ANY
    - {"complete", "delete", "trash"},
    "marked|completed|ticked|checked off|crossed|closed": {"complete", "alter"},
    "moved|rescheduled|postponed|pushed|shifted|bumped|scheduled": {"reschedule", "add"},
    "deleted|removed|trashed|dropped|cancell?ed|scrapped": {"delete", "trash", "edit", "reschedule"},
    "updated|changed|edited|replaced|renamed|set|fixed": _ANY,
    "sent|emailed|texted|booked|reserved|ordered|transferred|paid|turned": set(),
}
_JUST = r"(?:(?:just|now|also|already|successfully|gone ahead and) )*"
_FORMS = (
    rf"\bI(?:'ve| have)? {_JUST}(?:VERB)\b",
    rf"(?<!that )(?<!which )\b(?:has|have|it's|that's) {_JUST}been {_JUST}(?:VERB)\b",
    r"\b(?:is|are) now (?:VERB)\b|\b(?:VERB) successfully\b",
    r"\b(?:task|note|reminder)s? (?:was|were|is|are) (?:VERB)\b",
    # A receipt, but not a heading ("Completed tasks") or advice ("Set small goals").
    r"^(?:(?:ok|okay|sure|done)\W+)?(?!put |set |written by )(?:(?:the )?(?:new )?(?:task|note|reminder) )?"
    rf"{_JUST}(?:VERB)\b(?! tasks)",
)
_BARE = (
    r"(?:all )?done[.!]?$|.*\b(?:is|are) now (?:due|done|complete)\b"
    r"|reminder set\b|.*\bI(?:'ll| will) remind you\b"
)
_UNSURE = r"\?$|\b(?:if|once|whether|nothing|no tasks?|none)\b"


def false_claim(answer, changes):
    """The first sentence that claims a write which is not among the changes, or ""."""
    touched = set(named_tasks("\n".join(change.text + "\n" + change.old for change in changes)))
    made = {change.do for change in changes}
    for sentence in re.split(r"(?<=[.!?])\s+|\n", answer.replace("’", "'")):
        sentence = re.sub(r"(?i)moved(?=.* to the trash)", "trashed", sentence).strip().lstrip("*_✅✓✔ ")
        if re.search(_UNSURE, sentence, re.IGNORECASE):
            continue
        named = set(named_tasks(sentence))
        for kinds in _claimed(sentence):
            if not made & kinds or (
                named and not named & touched and made <= {"complete", "reschedule", "delete"}
            ):
                return sentence
    return ""


def _claimed(sentence):
    if re.match(_BARE, sentence, re.IGNORECASE):
        yield _ANY
    # A line that ends in a colon heads a list, unless the speaker says that they did it.
    forms = _FORMS[:1] if sentence.rstrip("*_").endswith(":") else _FORMS
    for verbs, kinds in _VERBS.items():
        if any(re.search(form.replace("VERB", verbs), sentence, re.IGNORECASE) for form in forms):
            yield kinds
