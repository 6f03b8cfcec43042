"""Moment.js patterns, as Obsidian's settings and templates use them, in English."""

import re
from datetime import date, datetime, timedelta

from notewright.expressions.dates import Date, format_date, ordinal

_TOKEN = re.compile(
    r"\[([^\[\]]*)\]|\\(.)|LTS?|L{1,4}|l{1,4}|(?:DDD|[MDdQWw])o|M{1,4}|D{1,4}|d{1,4}|YYYY|YY?|gggg|gg|GGGG|GG"
    r"|ww?|WW?|HH?|hh?|kk?|mm?|ss?|S{1,3}|ZZ?|[QEeAaXx]"
)
_LONG = {
    "LT": "h:mm A",
    "LTS": "h:mm:ss A",
    "L": "MM/DD/YYYY",
    "LL": "MMMM D, YYYY",
    "LLL": "MMMM D, YYYY h:mm A",
    "LLLL": "dddd, MMMM D, YYYY h:mm A",
    "l": "M/D/YYYY",
    "ll": "MMM D, YYYY",
    "lll": "MMM D, YYYY h:mm A",
    "llll": "ddd, MMM D, YYYY h:mm A",
    "Y": "YYYY",
    "e": "d",
}


def format_moment(at: datetime, pattern: str) -> str:
    """What formulas know, and also the local week, ordinals, zones and the long forms."""
    return _TOKEN.sub(
        lambda found: found[found.lastindex] if found.lastindex else _value(at, found[0]), pattern
    )


def _value(at: datetime, token: str) -> str:
    if token in _LONG:
        return format_moment(at, _LONG[token])
    if token.endswith("o"):
        return ordinal(int(_value(at, token[:-1])))
    match token[0]:
        case "g" | "w":
            # The local week begins on Sunday, and the first is the one with 1 January in it.
            saturday = at.date() + timedelta(6 - at.isoweekday() % 7)
            week = (saturday - date(saturday.year, 1, 1)).days // 7 + 1
            return str(week).zfill(len(token)) if token[0] == "w" else str(saturday.year)[-len(token) :]
        case "G":
            return str(at.isocalendar().year)[-len(token) :]
        case "k":
            return str(at.hour or 24).zfill(len(token))
        case "S":
            return f"{at.microsecond:06}"[: len(token)]
        case "X" | "x":
            return str(int(at.timestamp() * (1 if token == "X" else 1000)))
        case "Z":
            zone = f"{at if at.tzinfo else at.astimezone():%z}"
            return zone if token == "ZZ" else f"{zone[:3]}:{zone[3:]}"
    return format_date(Date(at, True), token)
