"""Arithmetic as people write it."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from notewright.errors import BadInput
from notewright.expressions.evaluate import evaluate

MAX_LENGTH = 1000

_NUMBER = r"(?<![\w.])(?:\d+(?:\.\d+)?|\.\d+)"
_SIGNS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "²": "**2", "³": "**3", "π": "pi"}
    | dict.fromkeys("$€£¥₹₩₽", "")
)
_WORDS = {
    "plus": "+",
    "minus": "-",
    "times": "*",
    "multiplied by": "*",
    "divided by": "/",
    "over": "/",
    "to the power of": "**",
    "squared": "**2",
    "cubed": "**3",
    "per ?cent": "%",
    "mod(?:ulo)?": "%",
    "(?:the )?square root of": "√",
    "average|avg": "mean",
    r"math\.|dollars?|euros?|pounds?|usd|eur|gbp": "",
}
_REWRITES = (
    (rf"√ ?({_NUMBER})", r"sqrt(\1)"),
    (r"√", "sqrt"),
    (r"(?<=[\d)]) ?x ?(?=[-\d(.])", "*"),
    (rf"({_NUMBER}) ?% off ({_NUMBER})", r"(\2 * (1 - \1 / 100))"),
    (rf"({_NUMBER}) ?% (?:of|on)\b", r"\1% *"),
    # As on a calculator, 80 + 15% is 92.
    (rf"^(.*[\d)%]) ?([+-]) ?({_NUMBER}) ?%$", r"(\1) * (1 \2 \3 / 100)"),
    # Between two values, % is the remainder.
    (rf"({_NUMBER}) ?%(?! ?[\w(.]| -\d)", r"(\1 / 100)"),
    (r"(?<=[\d)]) of\b", " *"),
    (rf"({_NUMBER}|\)) ?(?=\(|pi\b|sqrt\b)", r"\1 * "),
)
_NAMED = re.compile(r"((?:^|[-+*/(]) ?)(?:(?:the|my|our) )?([a-z][a-z_'’ ]+[a-z])(?= ?(?:$|[-+*/)]))")


def calculate(text: str, now: datetime) -> int | float:
    if len(text) > MAX_LENGTH:
        raise BadInput(f"The calculation is longer than {MAX_LENGTH} characters. Split it up.")
    result = evaluate(_as_expression(text), {"pi": math.pi, "e": math.e}, now)
    if isinstance(result, bool) or not isinstance(result, int | float):
        raise BadInput(f"“{text}” does not give a number. Write a calculation such as 12 * (3 + 4).")
    return result


def with_figures(text: str, figure: Callable[[str], str | None]) -> str:
    """With a number for each operand that is only named, as in "15% of the rent", if `figure` has one."""

    def filled(found: re.Match[str]) -> str:
        return found[1] + (figure(found[2].replace("_", " ")) or found[2])

    with suppress(BadInput):
        if '"' not in text and _NAMED.search(expression := _as_expression(text)):
            return _NAMED.sub(filled, expression)
    return text


def _as_expression(text: str) -> str:
    text = " ".join(text.split())
    # Quotes mean that it is already an expression, such as one over dates.
    if '"' in text or text.count("'") > 1:
        return text
    text = text.lower().translate(_SIGNS).strip(" =?")
    for words, sign in _WORDS.items():
        text = re.sub(rf"(?<![a-z])(?:{words})(?:(?![a-z])|(?<=\.))", sign, text)
    text = _without_separators(" ".join(text.split()))
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def _without_separators(text: str) -> str:
    """Drop the commas in 1,250,000, except where they may divide arguments, as in max(1,250)."""
    lists: list[bool] = []

    def visit(match: re.Match[str]) -> str:
        found = match[0]
        if found[-1] in "([":
            lists.append(found not in ("(", "sqrt(", "abs(", "floor(", "ceil("))
        elif found in ")]":
            del lists[-1:]
        elif "," in found and not (lists and lists[-1]):
            if not re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", found):
                raise BadInput(f"The comma in “{found}” is unclear. Write decimals with a point, as in 1.5.")
            return found.replace(",", "")
        return found

    return re.sub(r"[a-z]*\(|[\[\])]|\d[\d.,]*\d", visit, text)
