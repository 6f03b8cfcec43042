"""The `pattern`s in authors' schemas. With `re`, one like `^(\\w+ ?)+$` would freeze the whole app."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Any

from jsonschema import ValidationError
from referencing.jsonschema import DRAFT202012

from notewright.expressions.patterns import Regex
from notewright.expressions.syntax import Fault

MOST_STEPS = 500_000


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Regex | str:
    """Or why it cannot be."""
    try:
        return Regex(f"/{pattern}/")
    except Fault as fault:
        return str(fault)


def pattern_fault(schema: Any, top: bool = True) -> str:
    """Why a valid schema cannot be matched within bounds, if it cannot."""
    if not isinstance(schema, dict):
        return ""
    # The library matches the first with `re`, and on meeting the second goes back to its own keywords.
    for key in ("patternProperties",) if top else ("patternProperties", "$schema"):
        if key in schema:
            return f"{key!r} is not supported here. Leave it out."
    if "pattern" in schema and isinstance(why := _compiled(schema["pattern"]), str):
        return f"the pattern {schema['pattern'][:100]!r}: {why}"
    inner = (pattern_fault(each, False) for each in DRAFT202012.subresources_of(schema))
    return next(filter(None, inner), "")


def match_pattern(checker: object, pattern: str, value: Any, schema: object) -> Iterator[ValidationError]:
    """The keyword, for a validator."""
    if not isinstance(value, str):
        return
    regex, steps = _compiled(pattern), count()

    def step() -> None:
        if next(steps) > MOST_STEPS:
            raise TimeoutError

    try:
        # Only the app's own patterns can be beyond Regex: an author's would be a fault.
        fits = re.search(pattern, value) if isinstance(regex, str) else any(regex.find(value, step))
    except TimeoutError:
        yield ValidationError(f"the text is too long to match against {pattern!r}")
        return
    if not fits:
        yield ValidationError(f"{value!r} does not match {pattern!r}")
