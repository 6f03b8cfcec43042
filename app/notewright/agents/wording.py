"""What code can read off a request: its spans, its dates, and its references to earlier results."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from notewright.vault.dates import date_readings, parse_period
from notewright.vault.times import parse_time
from notewright.vault.words import STOP_WORDS

Span = tuple[int, int]

# Longer requests have too many spans to list, and are filled freely.
MOST_WORDS = 36
DATE_WORDS = 7
EDGES = " \t\r\n,.;:!?\"'“”‘’"
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
TEENS = "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
NUMBERS = {word: i for i, word in enumerate(("zero", *COUNTS, *TEENS.split()))}
NUMBERS |= {word: 10 * i for i, word in enumerate(TENS.split(), 2)}
NUMBERS |= {word: i for i, word in enumerate(ORDINALS, 1)}
NUMBERS |= {"single": 1, "twice": 2, "double": 2, "dozen": 12, "thousand": 1000, "half": 50, "quarter": 25}
PLACES = {word: i for i, word in enumerate(ORDINALS)} | {"top": 0, "former": 0}
PLACES |= dict.fromkeys(("last", "bottom", "latter", "final"), -1)
AMONG = re.compile(rf"\b({'|'.join(PLACES)}) (?:one(?:['’]s)?|task|item|of (?:those|these|them))\b", re.I)
AMONG_THEM = re.compile(r"(?i)\b(?:of|among) (?:those|these|them)\b")
NAMED_NOTE = re.compile(
    r"\b(?:in|into|to|under|on) (?:the|my) ((?:(?!the |my |to |in |on )[\w'’-]+ ){1,4}?(?:note|page))\b", re.I
)
THIS_NOTE = re.compile(r"(?i)\b(?:this|the open|the current) (?:note|page|file|document)\b")
NEGATION = re.compile(
    r"(?i)n['’]t\b|\b(?:not|no|never|cannot|without|except|(?:do|does|did|have|has|is|are|was|ca|wo)nt)\b"
)
DOUBT = re.compile(
    r"\b(?:if|whether|maybe|might|wish|wonder\w*|think\w*|almost|nearly|leave|keep)\b"
    r"|^\W*(?:did|have|has|is|are|was|were|do|does|should|shall|am|wh\w+|how)\b",
    re.I,
)
# "If you can" is only manners.
CONDITION = re.compile(r"(?i)\b(?:if|unless)\b(?! (?:you|that['’]s|possible|poss)\b)")
SEVERAL = re.compile(rf"(?i)\b(?:those|these|all|the|(first|last)) ({'|'.join(COUNTS[1:])}|[2-9])\b")
LINKING = re.compile(
    r"^\W*(?:(?:and|also|then|now|plus|ok|okay|oh|likewise|what about|how about"
    r"|(?:do )?(?:the )?same(?: thing| again)?)\b\W*)*(?:(?:for|with|to|in)\s)?"
    r"|(?:\W+(?:too|as well|also|please|thanks|for|on|to))*\W*$",
    re.I,
)
# After "and", words that open like this and state nothing go with the verb before: "tick off A and the B".
LACKS_A_VERB = re.compile(r"(?i)(?:the|my|our|to)\b(?!.*\b(?:is|are|was|were|has|have|needs?|can|should)\b)")
STATES = re.compile(r"(?i)(?:the|there|this|that|it|my|our|i|we|he|she|they)\b")
NAME = re.compile(r"(?<=[^.!?\s] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
# What follows "write that" or stands in quotes is the person's own text, so its pronouns point at nothing.
DICTATED = re.compile(
    r"\"[^\"]*\"|“[^”]*”|(?<!\w)['‘].*?['’](?!\w)"
    r"|\bthat (?:(?i:the|my|our|i|we|he|she|it|they|there)|[A-Z]\w+)\b.*"
)
IN_THERE = re.compile(r"(?i)\b(?:in|into|on|to|under) (?:there|it|that (?:note|page|list))\b")
CORRECTING = {"no", "nope", "actually", "sorry", "wait", "oops", "instead", "rather"}
# A part of the day alone, as in "take the bins out tonight", is a task's due day rather than a time.
_TIME_WORDS = re.compile(
    rf"(?i)\d ?[ap]\.?m\b|\d[:.]\d\d|\b(?:at|around|past) (?:\d|(?:{'|'.join(COUNTS)}|eleven|twelve)\b)"
    r"|clock\b|\b(?:noon|midday|midnight)\b|(?:\b|\d)(?:h|hr|hour|min|minute|sec|second)s?\b"
)
_FIGURE = re.compile(r"(?<![\w.])-?\d(?:[\d,]*\d)?(?:\.\d+)?%?")
_NO_PLAIN_FIGURE = re.compile(
    r"(?i)\d ?(?:k|m|bn|st|nd|rd|th)\b|\b(?:hundred|thousand|[mb]illion|(?:in|for|since) (?:19|20)\d\d)\b"
)
_PARTICLES = "(?:off|back|forward|up|out|done)"
_LOOK_UP = re.compile(
    r"(?i)(?:^|(?<=[.!] ))(?:(?:could|can|would) you |please )*"
    r"(?:find(?: out| me)?|check|look up|dig out|grab|get) "
    r"(?=(?:wh(?!ether)\w+|how|the|my|our|his|her|their|\w+['’]s) [^,.!?]+[.?!]?$)"
)
# A fact, and not what was just said or a whole note.
COPY = re.compile(
    r"(?i)((?:(?:could|can|would) you |please )*copy )(?!the (?:total|figure|number|amount) (?:in|on)?to )"
    r"((?:the|my|our|\w+['’]s)(?: (?!(?:answer|result|text|summary|note|list|page|first|second|third|last)\b)"
    r"[\w'’-]+){1,5}?)(?= (?:in|on)?to )"
)
ONLY_A_LINK = re.compile(r"(?:\w+ ){1,3}\[\[[^\[\]]+\]\]\W*")
ISO_DAY = re.compile(r"\b\d{4}-\d\d-\d\d\b")
IN_MY_NOTES = re.compile(r"(?i)\b(?:from|in) my notes\b")
SUM = re.compile(r"(?i)\d ?(?:(?:%|per ?cent) off?|times|plus|minus|divided by|[+*×÷]) ?\W?\d")
THE_RESULT = re.compile(r"(?i)(?:the|that) (?:result|answer|total|figure|number|amount)")
PLACING = {"in", "into", "to", "under", "on", "for", "at", "inside", "project"}
SINGULAR = {"it", "that", "this", "there", "same"}
PLURAL = {"them", "those", "these", "both", "all"}
PERSONS = {"he", "him", "his", "she", "her", "they", "their", "its"}
EMPTY_WORDS = {"the", "a", "an", "my", "of", "on", "in", "to", "one", "ones", "task", "tasks", "todo", "item"}
EMPTY_WORDS |= {"note", "notes", "number", "list", "new", "please", "something", "reminder", "too", "now"}
EMPTY_WORDS |= {"whole", "page"}


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def spans(text: str, longest: int = MOST_WORDS) -> list[Span]:
    """Every run of whole words, without the punctuation at its ends."""
    found = []
    for word in re.finditer(r"\S+", text):
        if core := word[0].strip(EDGES):
            start = word.start() + word[0].index(core)
            found.append((start, start + len(core)))
    return [(start, end) for i, (start, _) in enumerate(found) for _, end in found[i : i + longest]]


def date_spans(text: str, today: date) -> list[Span]:
    """The longest phrases that name a day or a period."""
    found: list[Span] = []
    for start, end in sorted(spans(text, DATE_WORDS), key=lambda span: span[0] - span[1]):
        phrase = text[start:end]
        inside = any(start < taken[1] and taken[0] < end for taken in found)
        if not inside and not is_empty(phrase) and (date_readings(phrase, today) or _period(phrase, today)):
            found.append((start, end))
    return sorted(found)


def time_span(text: str, now: datetime) -> Span | None:
    """The longest phrase that names a time of day or a delay, with its day if it has one."""
    if not _TIME_WORDS.search(text):
        return None
    longest = sorted(spans(text, DATE_WORDS), key=lambda span: span[0] - span[1])
    timed = (span for span in longest if _TIME_WORDS.search(text[slice(*span)]))
    return next((span for span in timed if parse_time(text[slice(*span)], now, whole_day=False)), None)


def _period(phrase: str, today: date) -> bool:
    # A month's name alone is as likely a verb or a person.
    return " " in phrase and parse_period(phrase, today) is not None


def deadlines(text: str, today: date) -> list[Span]:
    """The dates that say when, unlike those in "the Sunday paper" or "notes from Friday"."""

    def describes(start: int, end: int) -> bool:
        noun = re.match(r" (\w+)", text[end:])
        bare = re.match(r"(?i)the |\d+/\d+$", text[start:end]) or words(text[:start])[-1:] in (["a"], ["my"])
        led = words(text[:start])[-1:] in (["to"], ["until"], ["till"])
        modifies = bool(bare and not led and noun and noun[1].lower() not in STOP_WORDS | {"instead", "then"})
        return modifies or "from" in (*words(text[:start])[-1:], words(text[start:end])[0])

    return [span for span in date_spans(text, today) if not describes(*span)]


def names_a_note(words_said: str, request: str) -> bool:
    """Whether the words are put as a note's name: "the Party note", "to Party", "[[Party]]"."""
    before = words(request.partition(words_said)[0])[-1:]
    return bool(re.search(r"(?i)\b(?:note|list|page)\b|\[\[", words_said)) or before in (["to"], ["in"])


def as_question(request: str) -> str:
    """Told to find something, a small model says that it cannot. Asked what it is, it answers."""
    found = _LOOK_UP.search(request)
    if not found:
        return request
    rest = request[found.end() :].rstrip(EDGES)
    asked = rest if re.match(r"(?i)(?:wh\w+|how)\b", rest) else f"what is {rest}"
    return f"{request[: found.start()]}{asked[0].upper()}{asked[1:]}?"


CALLS_OFF = re.compile(r"(?i)\W*(?:no|stop|cancel|quit|never ?mind|forget it|leave it)\W*")


def is_question(text: str) -> bool:
    return "?" in text or bool(
        re.match(r"(?i)\W*(?:wh\w+|how|tell me|remind me (?:wh|how|of)|do|did|does|am|is|are)\b", text)
    )


def only_corrects(text: str) -> bool:
    """Whether it corrects, in clauses that are each about the person, and ask or wish for nothing."""
    clauses = [each for each in re.split(r"[,;.!] *| (?:and|so) ", text) if set(words(each)) - CORRECTING]
    if not CORRECTING & {*words(text)[:2]} or NEGATION.search(text.partition(" ")[2]):
        return False
    about_them = all(re.match(r"(?i)(?:i|we|my|our)\b", each) for each in clauses)
    return about_them and not re.search(r"(?i)\?|\b(?:need|want|like|must|should|have to|you)\b", text)


def is_personal(text: str) -> bool:
    return bool({"i", "me", "my", "we", "our", "mine"} & {*words(text)})


def has_a_name(text: str) -> bool:
    """Whether a word inside a sentence has a capital."""
    return bool(NAME.search(text))


def may_be_a_place(text: str, start: int) -> bool:
    """Whether the words from `start` can say where something goes: they open the text, or follow "in"."""
    before = [word for word in words(text[:start]) if word not in EMPTY_WORDS - PLACING]
    return not before or before[-1] in PLACING or text.startswith("[[", start)


def remainder(text: str, today: date) -> tuple[str, str]:
    """What is new in a follow-up such as "same for the stamps on Friday": its words, and its day."""
    days = date_spans(text, today)
    start, end = days[-1] if days else (0, 0)
    return LINKING.sub("", f"{text[:start]} {text[end:]}").strip(EDGES), text[start:end]


def is_quoting(text: str) -> bool:
    """Whether the text ends inside a quotation."""
    rest = re.sub(r"\"[^\"]*\"|“[^”]*”|(?<!\w)['‘].*?['’](?!\w)", "", text)
    return bool(re.search(r"[\"“]|(?<!\w)['‘]\w", rest))


def is_empty(text: str) -> bool:
    """Whether the words name nothing: "a new task"."""
    return all(word in EMPTY_WORDS for word in words(text))


def refers_back(text: str) -> bool:
    return bool(set(words(text)) & (SINGULAR | PLURAL | PERSONS) - {"all", "this", "there"})


def points_back(request: str) -> bool:
    """Whether the request itself refers back, apart from any text that it dictates."""
    return refers_back(DICTATED.sub("", request))


def may_not_ask(text: str) -> bool:
    """Whether the text negates, wonders or questions. Embeddings see none of these."""
    return bool(NEGATION.search(text) or DOUBT.search(text))


def is_only_a_place(text: str) -> bool:
    return place(text) is not None and is_empty(
        LINKING.sub("", AMONG.sub("", text)) if AMONG.search(text) else ""
    )


def place(text: str) -> int | None:
    """The index that "the second one" or "number 2" gives."""
    if among := AMONG.search(text):
        return PLACES[among[1].lower()]
    if SEVERAL.search(text):
        return None
    said = words(text)
    rest = [word for word in said if word not in EMPTY_WORDS | SINGULAR | {"those", "these", "them"}]
    if rest == [] and said[-2:] == ["number", "one"]:
        return 0
    if len(rest) != 1:
        return None
    if number := re.fullmatch(r"([1-9]\d?)(?:st|nd|rd|th)?", rest[0]):
        return int(number[1]) - 1
    return COUNTS.index(rest[0]) if rest[0] in COUNTS else PLACES.get(rest[0])


def is_reference(text: str) -> bool:
    rest = set(words(text)) - EMPTY_WORDS
    if not rest:
        # "The list" means one just spoken of, where "a list" means none and "the todo list" is a name.
        return words(text)[:1] == ["the"] and len({*words(text)} - {"the", "whole", "new"}) <= 1
    several = SEVERAL.search(text) and set(words(SEVERAL.sub("", text))) <= EMPTY_WORDS | PLURAL
    return bool(several) or place(text) is not None or rest <= SINGULAR | PLURAL | CORRECTING


def names_nothing(text: str, request: str) -> bool:
    """Whether words that were taken for a name only stand by a pronoun: "bring it forward", "quiz me"."""
    if re.fullmatch(_PARTICLES, text):
        return f" it {text}" in request
    # Only a verb opens its clause. In "open About me", the words are a name.
    opens = re.search(rf"(?i)(?:^|[,.] |\b(?:and|then|actually|no|so|please|you) ){re.escape(text)}", request)
    return text == "me" or bool(opens and re.fullmatch(rf"(?i)\w+ (?:it|that|me)(?: {_PARTICLES})?", text))


def referents(text: str, listed: Sequence[Any], latest: Sequence[Any]) -> list[Any]:
    """What a reference means: a place in the last list, or what the last step was about."""
    if (index := place(text)) is not None:
        return [listed[index]] if -len(listed) <= index < len(listed) else []
    if several := SEVERAL.search(text.lower()) or SEVERAL.search("the two" * ("both" in words(text))):
        count = int(several[2]) if several[2].isdigit() else COUNTS.index(several[2]) + 1
        meant = {"first": listed[:count], "last": listed[-count:]}.get(several[1], latest)
        return list(meant) if len(meant) == count else []
    return list(latest) if len(latest) == 1 or set(words(text)) & PLURAL else []


def only_figure(answer: str, question: str, today: date) -> str | None:
    """The one plain number that an answer adds. "£3.2k", "1.5 million" and a date are none."""
    if _NO_PLAIN_FIGURE.search(answer):
        return None
    for start, end in reversed(date_spans(answer, today)):
        answer = answer[:start] + answer[end:]
    figures: set[str] = {*_FIGURE.findall(answer)} - {*_FIGURE.findall(question)}
    return figures.pop() if len(figures) == 1 else None


def is_grounded(value: Any, text: str) -> bool:
    """Whether a value could have come from the text, rather than from the model's imagination."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return any(is_grounded(item, text) for item in items)
    if isinstance(value, bool) or value is None:
        return value is not None
    said = words(text)
    if isinstance(value, int | float):
        # People also write numbers as words, percentages and thousands.
        digits = re.sub(r"\D", "", str(value)).strip("0")
        written = {
            re.sub(r"\D", "", n).strip("0")
            for n in re.findall(r"\d(?:[\d.,]*\d)?|\d+", text) + said
            if n[0].isdigit()
        }
        spelt = [NUMBERS[word] for word in said if word in NUMBERS]
        return digits in written | {str(number).strip("0") for number in spelt} or len(spelt) > 1
    stems = {word[:4] for word in [*said, *words(text.replace(",", ""))]}
    initials = "".join(word[0] for word in said)
    return any(word[:4] in stems or (len(word) > 1 and word in initials) for word in words(value))
