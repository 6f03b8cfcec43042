"""Turns English words into a date. Weeks begin on Monday."""

import calendar
import re
from datetime import date, timedelta
from functools import lru_cache

DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
WEEKDAYS = {name[:size]: day for day, name in enumerate(DAY_NAMES) for size in (3, 9)}
WEEKDAYS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES, 1) for size in (3, 9)} | {"sept": 9}


def _numbered(words: str) -> dict[str, int]:
    return {word: number for number, word in enumerate(words.split(), 1)}


_COUNTS = _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
) | {"thirty": 30, "sixty": 60, "ninety": 90}
_ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
) | {"thirtieth": 30}
_SHORT = {
    **dict.fromkeys(("tmr", "tmrw", "tmw", "tomoz", "tomorow", "tommorow"), "tomorrow"),
    **dict.fromkeys(("tonight", "tonite", "eod"), "today"),
    **{"eow": "end of week", "eom": "end of month", "eoy": "end of year", "nxt": "next", "wk": "week"},
    **{"wks": "weeks", "upcoming": "coming", "an": "a", "beginning": "start"},
}
_SPELT = (*DAY_NAMES, *_MONTH_NAMES, "today", "tomorrow", "tonight", "yesterday", "weekend")
# Words in their own right that lie one slip from a date word.
_NOT_SLIPS = frozenset(("sundry", "sundae", "toady", "toddy", "monody", "weakend", "augusta", "augusto"))
# These are dates only after a word such as "on" or "next".
_ALSO_WORDS = frozenset(("sat", "sun", "wed", "mon", "weekend", "now"))
_PERIOD = "(week|month|quarter|year)"
_WEEKDAY = f"({'|'.join(WEEKDAYS)})"
_MONTH = f"({'|'.join(MONTHS)})"
_DAY = r"(\d\d?)(?:th)?"
_SPAN = r"(\d{1,4}|a|a couple(?: of)?|couple(?: of)?) (day|week|fortnight|month|year)s?"
_PART = r"(?:morning|afternoon|evening|night|noon|midday|midnight|lunchtime)"
_CLOCK = r"(?:\d\d?(?:[:.]\d\d)? ?(?:[ap]m|o'?clock)|\d\d?:\d\d)"
_TIME = rf"(?:(?:(?:at|by|around|before|in) )?(?:{_PART}|{_CLOCK})|(?:at|by|around) \d\d?(?:\.\d\d)?)"

_LEAD = re.compile(r"(?:(?:on|by|for|to|until|till|due|before|no later than|sometime) )+")
_TIME_AT_ENDS = re.compile(rf"^(?:{_TIME} (?:on )?)+|(?: {_TIME})+$")
_ISO = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:[t ]\d\d:\d\d[\d:.]*(?:z|[+-][\d:]+)?)?")
_NUMERIC = re.compile(r"(\d\d?)(?:/(\d\d?)(?:/(\d{4}|\d\d))?|([-.])(\d\d?)\4(\d{4}))")
_OTHER_WORDS = "on by for to until till due before no later than sometime at around in of from after ago time"
_OTHER_WORDS += " this next last coming end start early a couple o'clock oclock am pm now"
_KNOWN = re.compile(
    rf"\d.*|(?:day|week|fortnight|month|quarter|year)s?|{_PART}|{_WEEKDAY}|{_MONTH}|"
    + "|".join((*_SPELT, *_OTHER_WORDS.split()))
)


def parse_date(words: str, today: date) -> date | None:
    """The one day that all of the words name, else None."""
    found = date_readings(words, today)
    return found[0] if len(found) == 1 else None


def date_readings(words: str, today: date) -> list[date]:
    """Every day that the words can name: two for 03/04."""
    phrase, led = _phrase(words)
    if not phrase or (phrase in _ALSO_WORDS and not led):
        return []
    try:
        if match := _NUMERIC.fullmatch(phrase):
            first, second, year = int(match[1]), int(match[2] or match[5]), match[3] or match[6]
            days = {_coming(today, first, second, year), _coming(today, second, first, year)}
            return sorted(day for day in days if day)
        day = _day(phrase, today)
    except (ValueError, OverflowError):
        return []
    return [day] if day else []


def parse_period(words: str, today: date) -> tuple[date, date] | None:
    """The first and last day of "next week", "this month", "the next 3 days" or a single day."""
    phrase, _ = _phrase(words)
    phrase = phrase.removeprefix("in ") if not re.match(rf"in {_SPAN}", phrase) else phrase
    if match := re.fullmatch(rf"(this|next|last|coming) {_PERIOD}", phrase):
        return _period(match[2], match[1], today)
    if re.fullmatch(r"(?:this |next |coming )*weekend", phrase):
        sunday = _period("week", phrase.split()[0], today)[1]
        return sunday - timedelta(1), sunday
    if (match := re.fullmatch(rf"(?:next|coming) {_SPAN}", phrase)) and len(match[1]) < 4:
        return today, _add(today, match[1], match[2])
    if phrase in MONTHS:
        month = MONTHS[phrase]
        return _period("month", "this", date(today.year + (month < today.month), month, 1))
    day = parse_date(words, today)
    return (day, day) if day else None


def recent_readings(words: str, today: date) -> list[tuple[date, date]]:
    """What the words name when looking back ("Monday" is the last one), then when looking ahead."""
    ahead = parse_period(words, today)
    if ahead is None or ahead[0] <= today:
        return [ahead] if ahead else []
    if re.search(r"\b(?:next|coming|tomorrow|in|from|after)\b", _phrase(words)[0]):
        return [ahead]
    earlier = (parse_period(words, today - timedelta(back)) for back in (7, 30, 365))
    return [*[period for period in earlier if period and period[0] <= today][:1], ahead]


def _phrase(words: str) -> tuple[str, bool]:
    """The words in standard spelling, without leading word and time; and whether one of those was there."""
    text = re.sub(r"(?<=\d) ?([ap])\.m\b\.?", r"\1m", words.lower().replace("’", "'"))
    text = re.sub(r"(?<=[a-z])-(?=[a-z\d])|(?<=\d)-(?=[a-z])|,", " ", text)
    spelt: list[str] = []
    for raw in text.split():
        word = _spell(raw)
        if word is None:
            return "", False
        # "twenty first"
        if spelt[-1:] in (["20"], ["30"]) and raw.isalpha() and re.fullmatch(r"\d(?:th)?", word):
            word = spelt.pop()[0] + word
        spelt.append(word)
    whole = " ".join(word for word in spelt if word)
    phrase = whole[lead.end() :] if (lead := _LEAD.match(whole)) else whole
    if re.fullmatch(rf"this {_PART}(?: {_TIME})?", phrase):
        return "today", True
    phrase = _TIME_AT_ENDS.sub("", phrase)
    # "the 15th" is a date, but "the second" and "2nd" are more often a place in a list.
    led = phrase != whole
    if re.fullmatch(r"\d+th", phrase) and not (led or re.match(r"\s*the \d", text)):
        return "", False
    return phrase, led


@lru_cache(maxsize=4096)
def _spell(word: str) -> str | None:
    """A word's standard form; "" for one to skip; None for one that no date holds."""
    word = re.sub(r"'s?$", "", word.strip('.!?;:"()'))
    if word in ("the", ""):
        return ""
    if word in _COUNTS:
        return str(_COUNTS[word])
    if word in _ORDINALS:
        return f"{_ORDINALS[word]}th"
    if word in _SHORT:
        return _SHORT[word]
    if _KNOWN.fullmatch(word):
        return re.sub(r"(?<=\d)(?:st|nd|rd)$", "th", word)
    if len(word) < 4 or word in _NOT_SLIPS:
        return None
    from rapidfuzz.distance import OSA

    slips, name = min((OSA.distance(word, name), name) for name in _SPELT)
    # Short names lie close to other words ("match", "jane"), and "Mondays" is a habit, not a day.
    if name in ("march", "may", "june", "july") or name[0] != word[0] or word == name + "s":
        return None
    return _SHORT.get(name, name) if slips <= (2 if len(name) > 7 and len(word) > 6 else 1) else None


def _day(phrase: str, today: date) -> date | None:
    if match := _ISO.fullmatch(phrase):
        return date(int(match[1]), int(match[3]), int(match[4]))
    near = {"yesterday": -1, "today": 0, "now": 0, "end of day": 0, "tomorrow": 1}
    if phrase in near:
        return today + timedelta(near[phrase])
    if match := re.fullmatch(rf"(?:in {_SPAN}(?: time)?|{_SPAN} (?:time|later))", phrase):
        return _add(today, match[1] or match[3], match[2] or match[4])
    if match := re.fullmatch(rf"{_SPAN} ago", phrase):
        return _add(today, match[1], match[2], -1)
    if match := re.fullmatch(rf"(?:in )?(?:{_SPAN}|(day|week)) (from|after|before|on) (.+)", phrase):
        start = _day(match[5], today)
        if match[5] == "next" and match[3] == "week":
            start = _period("week", "next", today)[0]
        return start and _add(start, match[1] or "a", match[2] or match[3], -1 if match[4] == "before" else 1)
    return _weekday(phrase, today) or _edge(phrase, today) or _calendar_day(phrase, today)


def _weekday(phrase: str, today: date) -> date | None:
    if match := re.fullmatch(rf"{_WEEKDAY} (?:of )?(this|next|last) week", phrase):
        return _period("week", match[2], today)[0] + timedelta(WEEKDAYS[match[1]])
    if match := re.fullmatch(rf"(this|next|last) week (?:on )?{_WEEKDAY}", phrase):
        return _period("week", match[1], today)[0] + timedelta(WEEKDAYS[match[2]])
    match = re.fullmatch(rf"(?:(this|next|last|coming|this coming) )?(?:{_WEEKDAY}|weekend)", phrase)
    if not match:
        return None
    which, day = match[1], WEEKDAYS[match[2] or "sat"]
    if which == "next":
        return _period("week", "next", today)[0] + timedelta(day)
    if which == "last":
        return today - timedelta((today.weekday() - day) % 7 or 7)
    if not match[2]:
        return today + timedelta(max(day - today.weekday(), 0))
    ahead = (day - today.weekday()) % 7
    return today + timedelta(ahead if which == "this" else ahead or 7)


def _edge(phrase: str, today: date) -> date | None:
    """The start or end of a period. As a deadline, "next week" is its start and "this week" its end."""
    if match := re.fullmatch(rf"(end|start|last day|1th day|1th) of (?:(this|next) )?{_PERIOD}", phrase):
        at_end, which, unit = match[1] in ("end", "last day"), match[2] or "this", match[3]
    elif match := re.fullmatch(rf"(?:early )?(this|next) {_PERIOD}", phrase):
        at_end, which, unit = match[1] == "this", match[1], match[2]
    elif match := re.fullmatch(rf"(end|start|last day) of {_MONTH}", phrase):
        month = MONTHS[match[2]]
        first, last = _period("month", "this", date(today.year + (month < today.month), month, 1))
        return first if match[1] == "start" else last
    else:
        return None
    first, last = _period(unit, which, today)
    if not at_end:
        return first if first >= today else _period(unit, "next", today)[0]
    # A week's work ends on Friday.
    return max(last - timedelta(2), today) if unit == "week" else last


def _calendar_day(phrase: str, today: date) -> date | None:
    if match := re.fullmatch(rf"{_WEEKDAY} (.+)", phrase):
        day = _calendar_day(match[2], today)
        return day if day and day.weekday() == WEEKDAYS[match[1]] else None
    if match := re.fullmatch(rf"{_MONTH} {_DAY}(?: (\d{{4}}))?", phrase):
        return _coming(today, MONTHS[match[1]], int(match[2]), match[3])
    if match := re.fullmatch(rf"{_DAY} (?:of )?{_MONTH}(?: (\d{{4}}))?", phrase):
        return _coming(today, MONTHS[match[2]], int(match[1]), match[3])
    if match := re.fullmatch(r"(\d\d?)th (?:of )?(this|next) month", phrase):
        return _period("month", match[2], today)[0].replace(day=int(match[1]))
    if match := re.fullmatch(r"(\d\d?)th(?: of month)?", phrase):
        days = (today + timedelta(ahead) for ahead in range(62))
        return next((day for day in days if day.day == int(match[1])), None)
    return None


def _coming(today: date, month: int, day: int, year: str | None) -> date | None:
    """That day in the given year, else the next time it comes, today included."""
    years = [int(year) + 2000 * (len(year) == 2)] if year else range(today.year, today.year + 9)
    for each in years:
        if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(each, month)[1]:
            found = date(each, month, day)
            if year or found >= today:
                return found
    return None


def _add(start: date, count: str, unit: str, sign: int = 1) -> date:
    number = sign * (int(count) if count.isdecimal() else 1 if count == "a" else 2)
    if unit not in ("month", "year"):
        return start + timedelta(number * {"day": 1, "week": 7, "fortnight": 14}[unit])
    from dateutil.relativedelta import relativedelta

    return start + relativedelta(months=number * (12 if unit == "year" else 1))


def _period(unit: str, which: str, today: date) -> tuple[date, date]:
    step = {"next": 1, "coming": 1, "last": -1}.get(which, 0)
    if unit == "week":
        monday = today + timedelta(7 * step - today.weekday())
        return monday, monday + timedelta(6)
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    first = _add(date(today.year, (today.month - 1) // months * months + 1, 1), str(months), "month", step)
    return first, _add(first, str(months), "month") - timedelta(1)
