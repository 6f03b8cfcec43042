"""What code can read off a request: its spans, its dates, and its references to earlier results."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from notewright.vault.dates import date_readings, parse_period

Span = tuple[int, int]

# Longer requests have too many spans to list, and are filled freely.
MOST_WORDS = 36
DATE_WORDS = 7
EDGES = " \t\r\n,.;:!?\"'“”‘’"
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
PLACES = {word: i for i, word in enumerate(ORDINALS)} | {"top": 0, "former": 0}
PLACES |= dict.fromkeys(("last", "bottom", "latter", "final"), -1)
AMONG = re.compile(rf"\b({'|'.join(PLACES)}) (?:one(?:['’]s)?|task|item|of (?:those|these|them))\b", re.I)
NAMED_NOTE = re.compile(
    r"\b(?:in|into|to|under|on) (?:the|my) ((?:(?!the |my |to |in |on )[\w'’-]+ ){1,4}?(?:note|page))\b", re.I
)
DOUBT = re.compile(
    r"n't\b|\b(?:not|no|never|dont|havent|didnt|without|if|whether|maybe|might|wish|wonder\w*|think\w*"
    r"|almost|nearly)\b|^\W*(?:did|have|has|is|are|was|were|do|does|should|shall|am|wh\w+|how)\b",
    re.I,
)
LINKING = re.compile(
    r"^\W*(?:(?:and|also|then|now|plus|ok|okay|oh|likewise|what about|how about"
    r"|(?:do )?(?:the )?same(?: thing| again)?)\b\W*)*(?:(?:for|with|to|in)\s)?"
    r"|(?:\W+(?:too|as well|also|please|thanks|for|on|to))*\W*$",
    re.I,
)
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


def _period(phrase: str, today: date) -> bool:
    # A month's name alone is as likely a verb or a person.
    return " " in phrase and parse_period(phrase, today) is not None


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


def may_not_ask(text: str) -> bool:
    """Whether the text negates, wonders or questions. Embeddings see none of these."""
    return bool(DOUBT.search(text.replace("’", "'")))


def place(text: str) -> int | None:
    """The index that "the second one" or "number 2" gives."""
    if among := AMONG.search(text):
        return PLACES[among[1].lower()]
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
        # "The list" means one just spoken of, where "a list" means none.
        return words(text)[:1] == ["the"]
    return place(text) is not None or rest <= SINGULAR | PLURAL


def referents(text: str, listed: Sequence[Any], latest: Sequence[Any]) -> list[Any]:
    """What a reference means: a place in the last list, or what the last step was about."""
    if (index := place(text)) is not None:
        return [listed[index]] if -len(listed) <= index < len(listed) else []
    return list(latest) if len(latest) == 1 or set(words(text)) & PLURAL else []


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
        return digits in written or bool(set(said) & NUMBER_WORDS)
    stems = {word[:4] for word in said}
    initials = "".join(word[0] for word in said)
    return any(word[:4] in stems or (len(word) > 1 and word in initials) for word in words(value))


NUMBER_WORDS = {
    *COUNTS,
    *ORDINALS,
    "eleven",
    "twelve",
    "dozen",
    "fifteen",
    "twenty",
    "thirty",
    "forty",
    "fifty",
}
NUMBER_WORDS |= {
    "sixty",
    "ninety",
    "hundred",
    "thousand",
    "half",
    "quarter",
    "twice",
    "double",
    "zero",
    "single",
}
