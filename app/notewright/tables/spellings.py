"""Numbers and dates as people and spreadsheets spell them."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

from notewright.tables.grids import Exact
from notewright.vault.dates import MONTHS

ORDERS = ("dmy", "mdy", "ymd")
MARKS = (".", ",")

_UNIT = r"[$€£¥₹₩₽%]|(?:US|CA?|AU?|R)\$|EUR|USD|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK|kr\.?|zł"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?) ?(?P<before>{_UNIT})? ?(?P<inner>-?)(?P<digits>[0-9.,][0-9.,' ]*?)"
    rf"(?P<power>[eE][-+][0-9]{{1,2}})? ?(?P<after>{_UNIT})?(?P<trailing>-?)(?(open)\))"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?P<gap>[{other}' ])(?:\d{{3}}(?P=gap)|\d\d,)*\d{{3}})(?:[{mark}]\d+)?"
        rf"|[{mark}]\d+"
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_PLAIN = str.maketrans({"\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'", "−": "-", "–": "-"})
# Full-width digits and signs.
_PLAIN |= {code: chr(code - 0xFEE0) for code in range(0xFF0B, 0xFF1B)}
_TIME = re.compile(
    r"(?i)(?:,? +(?:at +)?|t)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|[+-]\d\d:?\d\d)?$"
)
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_FIGURES = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?")


def read_number(text: str, mark: str) -> tuple[Decimal, str] | None:
    """The number and its unit, if `mark` is the decimal mark. Codes such as 007 are not numbers."""
    if isinstance(text, Exact):
        return Decimal(text.removesuffix("%")), "%" * text.endswith("%")
    found = _AMOUNT.fullmatch(text.translate(_PLAIN)) if len(text) < 40 else None
    if not found or not _DIGITS[mark].fullmatch(found["digits"]) or (found["before"] and found["after"]):
        return None
    digits = re.sub(f"[^0-9{mark}]", "", found["digits"]).replace(",", ".")
    signs = [each for each in found.group("open", "sign", "inner", "trailing") if each]
    # A telephone number, or an id longer than a spreadsheet's numbers.
    is_code = "." not in digits and (len(digits) > 15 or (signs == ["+"] and len(digits) > 6))
    if is_code or len(signs) > 1:
        return None
    number = Decimal(("-" if signs and signs != ["+"] else "") + digits + (found["power"] or ""))
    return (number, found["before"] or found["after"] or "") if abs(number.adjusted()) < 28 else None


def read_day(text: str, order: str) -> str | None:
    """In ISO 8601. `order` counts only where neither a month's name nor a leading year settles it."""
    if len(text) > 50:
        return None
    text = _WEEKDAY.sub("", text.translate(_PLAIN))
    clock = _TIME.search(text)
    parts = _parts(text[: clock.start()] if clock else text, order)
    if parts is None:
        return None
    year, month, day = map(int, parts)
    if len(parts[0]) == 2:
        year += 2000 if year < 69 else 1900
    hour, minute, second = (int(each or 0) for each in clock.groups()[:3]) if clock else (0, 0, 0)
    if clock and clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    zone = (clock[5] or "").upper().replace("UTC", "Z") if clock else ""
    if zone[1:]:
        zone = f"{zone[:3]}:{zone[-2:]}"
    return moment.isoformat() + zone if clock else moment.date().isoformat()


def read_serial(text: str) -> str | None:
    """A spreadsheet's count of days, for the years from 1970 to 2099."""
    if not re.fullmatch(r"[0-9]{5}(?:\.[0-9]+)?", text) or not 25_569 <= float(text) < 73_051:
        return None
    return (datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86_400))).isoformat()


def _parts(text: str, order: str) -> tuple[str, str, str] | None:
    """The year, the month and the day."""
    if found := _FIGURES.fullmatch(text):
        first, gap, second, third = found.groups()
        if len(first) == 4:
            return (first, second, third) if len(third) <= 2 else None
        short = len(first + second + third) < 6
        # 1.2.10 is a version.
        if len(first) > 2 or len(third) not in (2, 4) or (gap == "." and len(third) == 2 and short):
            return None
        if order == "ymd":
            return (first, second, third) if len(third) == 2 and not short and gap != "." else None
        return (third, second, first) if order == "dmy" else (third, first, second)
    words = re.split(r"[-\s,./]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?", "", text.lower()))
    months = [word for word in words if word in MONTHS]
    numbers = [word for word in words if word.isascii() and word.isdigit()]
    if (len(words), len(months), len(numbers)) != (3, 1, 2):
        return None
    year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
    return (year, str(MONTHS[months[0]]), day) if len(year) in (2, 4) and len(day) <= 2 else None
