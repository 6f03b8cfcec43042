"""A spreadsheet's value as its number format shows it. Dates are always year first, so none is ambiguous."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[#0?.,]*[#0?][#0?.,]*|General|.', re.IGNORECASE)


def shown(value: object, pattern: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, pattern)
    if isinstance(value, datetime):
        codes = re.sub(r'"[^"]*"|\[[^\]]*\]', "", pattern).lower()
        if "y" in codes and "d" not in codes and value.day == 1:
            return f"{value:%B %Y}" if "m" in codes else str(value.year)
        timed = "h" in codes and value.time() != time()
        return value.date().isoformat() + (f" {shown(value.time(), '')}" if timed else "")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" * (value < timedelta())
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    return "" if value is None else str(value)


def _number(value: float, pattern: str) -> str:
    # Spreadsheets keep 15 digits, which is why they show 0.1 + 0.2 as 0.3.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    # Only the section for positive numbers is used: a minus is plainer than red ink or brackets.
    tokens = _TOKEN.findall(pattern)
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    digits = [at for at, token in enumerate(tokens) if token.strip(".,")[:1] in ("#", "0", "?")]
    if not digits or {"/", "E", "e"} & set(tokens) or re.search(r"\[[<>=]", pattern):
        return f"{number:f}"
    texts = [_literal(token) for token in tokens]
    size = abs(number) * 100 ** tokens.count("%")
    if len(digits) == 1:
        texts[digits[0]] = _digits(size, tokens[digits[0]])
    else:
        # Groups of digits, as in a telephone number, are filled from the right.
        rest = f"{size:.0f}"
        if size % 1 or any("." in tokens[at] for at in digits):
            return f"{number:f}"
        for at in reversed(digits):
            cut = 0 if at == digits[0] else max(len(rest) - len(tokens[at]), 0)
            rest, texts[at] = rest[:cut], rest[cut:].zfill(tokens[at].count("0"))
    return "-" * (number < 0) + "".join(texts).strip()


def _digits(size: Decimal, token: str) -> str:
    code = token.rstrip(",")
    size /= 1000 ** (len(token) - len(code))
    whole, _, decimals = code.partition(".")
    rounded = size.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP, Context(prec=400))
    left, _, right = format(rounded, ",f" if "," in whole else "f").partition(".")
    right = right.rstrip("0").ljust(decimals.count("0"), "0")
    return left.zfill(whole.count("0")) + (f".{right}" if right else "")


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")
