"""What code can read from an English description: its schedule, its jobs, and the places that it names."""

import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import PurePosixPath

from notewright.vault.times import parse_time

_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_DAY = rf"(?:{'|'.join(_DAYS)})"
_PART = "(?:morning|afternoon|evening|night)"
_AT = (
    r"(?:at (?:noon|midday|midnight|(?:half past )?(?:\d\d?(?:[:.]\d\d)?|one|two|three|four|five|six|seven"
    r"|eight|nine|ten|eleven|twelve)(?: ?(?:[ap]\.m\.|[ap]m|o'clock))?)(?!\w))"
)
_INTERVAL = re.compile(r"\b(?:every (?:(\d{1,4}) )?(hour|minute|min)s?|hourly|once an hour)\b", re.I)
_UNUSUAL = re.compile(
    rf"\b(?:every|each) (?:(?:other|second|third|few|two|three|\d+) (?:day|week|month|year|{_DAY})s?"
    rf"|year|quarter|fortnight)\b(?: {_AT})?",
    re.I,
)
_REPEAT = re.compile(
    rf"(?:{_AT},? )?\b(?:on )?(?:(?:the (?:first|\d\d?(?:st|nd|rd|th)) (?:day )?of )?(?:every|each|once a) "
    rf"(?:{_DAY}|{_PART}|weekday|workday|weekend|day|week|month)|on (?:{_DAY}|weekday|weekend)s"
    # "A weekly review" is a thing, and "review it weekly" a schedule.
    rf"|(?:daily|weekly|monthly|nightly)(?= at | on |[,.]|$))"
    rf"(?:(?:,| and|, and| on) {_DAY}s?| {_PART}s?| in the {_PART}| on the \d\d?(?:st|nd|rd|th)|,? {_AT}"
    r"| and (?:at )?\d\d?(?::\d\d(?: ?[ap]m)?| ?[ap]m))*",
    re.I,
)
_LEAD = re.compile(
    r"(?:please )?(?:(?:build|make|create|give|i want|i need|i'd like|i would like)(?: me)? )?"
    r"(?:(?:an?|my) (?:[\w'-]+ ){1,4}?|something |someone )(?:that|which|who)\b ?"
    r"|(?:(?:build|make|create|i want|i need|i'd like)(?: me)? )?an? (?:[\w'-]+ ){0,3}?"
    r"(?:agent|assistant|helper|bot|workflow) (?:to|for) ",
    re.I,
)
_FILLER = re.compile(r"^(?:(?:it|can|will|should|also|then|and|helps? me(?: to)?|lets me) )+", re.I)
_JOINER = re.compile(r"[,;.] +(?:and |or )?|[,;] *| and | or | then ", re.I)
_VERBS = """add answer append archive calculate change check complete convert correct count create delete
draft edit explain find finish fix forget give keep list log look make mark move open post postpone put read
record remember remind remove rename reopen reschedule rewrite save search send set show suggest summarise
summarize tell tick translate trash turn update work write"""
_THINGS = {
    "notes": "note|page|file|list|log|vault|folder|diary|journal|link|backlink|document|search|find|look",
    "tasks": "task|to-?do|to do|chore|errand|job|due|overdue|late|deadline|remind|reminder|coming up|agenda"
    "|list|plan|planner|postpone|reschedule|done|finished",
    "tables": "table|base|database|row|cell|column|field|record|spreadsheet",
}
# A word before one of these is a verb, as is one after "can".
_TAKES_OBJECT = re.compile(
    r"(?:can|will|should) |(?!(?:of|in|on|to|for|from|with|about|all|only)\b)\w+ (?:me|my|them|the|an?) "
)
_NEW_NOTE = re.compile(
    r"\bnote (?:called|named) [\"“']?([^\"”',.]+)|\b(?:my|the) ((?:[A-Z][\w-]* )+)note\b|\[\[([^\]|#]+)"
)


def take_schedule(description: str) -> tuple[str, str]:
    """The schedule as an automation block writes it, or "", and the description without its words.

    One that no block can keep is given as it was said, so that the plan shows it as a fault.
    """
    if found := _UNUSUAL.search(description):
        every = found[0]
    elif found := _INTERVAL.search(description):
        every = f"{found[1] or 1} {(found[2] or 'hour').lower()}"
    elif found := _REPEAT.search(description):
        every = _cron(found[0].lower()) or found[0]
    else:
        return "", description
    rest = f"{description[: found.start()].rstrip(' ,')} {description[found.end() :].lstrip(' ,:')}"
    return every, rest.strip()


def _cron(words: str) -> str:
    said = " ".join(found[0] for each in (_AT, _PART) if (found := re.search(each, words)))
    said = re.sub(_PART, r"in the \g<0>", said)
    time = parse_time(said, datetime(2026, 1, 1, tzinfo=UTC)) if said else None
    if (said and not time) or len(re.findall(r"\d ?[ap]\.?m|\d:\d\d(?! ?[ap])", words)) > 1:
        return ""
    hour, minute = (time.hour, time.minute) if time else (9, 0)
    days = ",".join(str(number) for number, day in enumerate(_DAYS) if day in words)
    if "month" in words:
        date = re.search(r"(\d+)(?:st|nd|rd|th)", words)
        return f"{minute} {hour} {date[1] if date else 1} * *"
    for word, usual in (("weekday", "1-5"), ("workday", "1-5"), ("weekend", "0,6"), ("week", "1")):
        days = days or usual * (word in words)
    return f"{minute} {hour} * * {days}" if days else f"day {hour:02}:{minute:02}"


def jobs_in(description: str, more_verbs: Iterable[str] = ()) -> list[str]:
    """Each as a command: "an agent that adds and lists tasks" is "add tasks" and "list tasks"."""
    verbs = {*_VERBS.split(), *more_verbs}
    text = " ".join(description.replace("’", "'").split()).strip(" .!")
    if (lead := _LEAD.match(text)) and lead.end() < len(text):
        text = text[lead.end() :]
        first = re.sub(r"(?<=..)ies$", "y", re.split("[ ,]", text.lower())[0])
        verbs.add(re.sub(r"(?:(?<=[cs]h|ss|.[xo])e)?s$", "", first))
    jobs, start = [], 0
    for joiner in _JOINER.finditer(text):
        rest = text[joiner.end() :]
        if joiner.start() > start and (_verb(_FILLER.sub("", rest), verbs) or _TAKES_OBJECT.match(rest)):
            jobs.append(text[start : joiner.start()])
            start = joiner.end()
    jobs = [_command(_FILLER.sub("", job), verbs) for job in (*jobs, text[start:])]
    for number in reversed(range(len(jobs) - 1)):
        if " " not in jobs[number]:
            jobs[number] += " " + jobs[number + 1].partition(" ")[2]
    for number in range(1, len(jobs)):
        if things := re.findall(r"\b(?:task|note|to-do|row)s\b", jobs[number - 1]):
            spelt = re.sub(r"\bthem\b", f"those {things[-1]}", jobs[number])
            jobs[number] = re.sub(r"\bones\b", things[-1], spelt)
    return [job.strip() for job in jobs if job.strip()]


def _verb(text: str, verbs: Collection[str]) -> str:
    """The plain form of the verb that the text starts with, if it does."""
    word = re.split(r"[ ,]", text.lower())[0]
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return next((form for form in forms if form in verbs), "")


def _command(job: str, verbs: Collection[str]) -> str:
    verb = _verb(job, verbs)
    return f"{verb} {job.partition(' ')[2]}".strip() if verb else job


def spoken_of(description: str) -> set[str]:
    return {
        kind for kind, words in _THINGS.items() if re.search(rf"(?i)\b(?:{words})(?:e?s)?\b", description)
    }


def folders_in(description: str, folders: Iterable[str]) -> list[str]:
    return _named(description, folders, "folder|notes")


def note_in(job: str, notes: Iterable[str]) -> str:
    """The path of the note that a job names, which need not be there yet."""
    if found := _named(job, notes, "note|list|page|log"):
        return found[0]
    new = _NEW_NOTE.search(job)
    return f"{next(filter(None, new.groups())).strip()}.md" if new else ""


def with_notes(jobs: Iterable[str], notes: Collection[str]) -> tuple[list[str], list[str]]:
    """The jobs, and the note that each names or "".

    In "add to my Shopping note and read it", the second job is about that note too, and is made to say so.
    """
    texts, named, note = [], [], ""
    for job in jobs:
        last, note = note, note_in(job, notes)
        if last and not note:
            job = _naming(job, last)
            note = note_in(job, [last])
        texts.append(job)
        named.append(note)
    return texts, named


def _naming(job: str, note: str) -> str:
    title = PurePosixPath(note).stem
    return re.sub(r"\b(?:it|(?:the|that) (?:note|list|log))\b", lambda _: f"the {title} note", job, count=1)


def _named(text: str, paths: Iterable[str], nouns: str) -> list[str]:
    """Those that stand with their capital inside a sentence, or before such a noun. Longest first."""
    found = []
    for path in paths:
        name = PurePosixPath(path).name.removesuffix(".md")
        if name.casefold() in text.casefold():
            plain = re.escape(name)
            capital = not name.islower() and re.search(rf"[\s\[/]{plain}(?![\w/])", text)
            if capital or re.search(rf"(?<!\w){plain} (?:{nouns})\b", text, re.I):
                found.append(path)
    return sorted(found, key=lambda path: (-len(PurePosixPath(path).name), len(path)))
