"""A base's and a view's filters as one test of a row."""

import re
from collections.abc import Callable
from typing import Any

from notewright.errors import BadInput
from notewright.expressions.compiler import compiled
from notewright.expressions.evaluate import check
from notewright.expressions.values import truthy
from notewright.tables.result import Failed
from notewright.tables.sheet import Sheet

Test = Callable[[str], bool | Failed]

_COMPUTED = re.compile(r"\b(?:ai|formula)[.\[]")


def as_test(filters: Any, sheet: Sheet) -> Test:
    """BadInput if the filters are wrong whatever the row."""
    if filters is None or filters == "":
        return lambda path: True
    if isinstance(filters, list):
        return _joined("and", filters, sheet)
    if isinstance(filters, dict):
        if stray := [key for key in filters if key not in ("and", "or", "not")]:
            raise BadInput(
                f"A filter has the key “{stray[0]}”. Use and, or or not, or put the filter in quotes."
            )
        if len(filters) != 1:
            return _joined("and", [{key: each} for key, each in filters.items()], sheet)
        [(word, parts)] = filters.items()
        return _joined(word, parts if isinstance(parts, list) else [parts], sheet)
    source = filters if isinstance(filters, str) else str(filters).lower()
    check(source, row=True)
    code = compiled(source, row=True)

    def test(path: str) -> bool | Failed:
        value = sheet.run(path, source, code)
        return value if isinstance(value, bool | Failed) else truthy(value)

    return test


def _joined(word: str, parts: list[Any], sheet: Sheet) -> Test:
    # What is worked out comes last, so that an `ai` field is asked only of rows that pass the rest.
    parts = sorted(
        (part for part in parts if part not in (None, "")), key=lambda p: bool(_COMPUTED.search(str(p)))
    )
    tests = [as_test(part, sheet) for part in parts]
    if not tests:
        return lambda path: True
    settles, then = word != "and", word == "or"

    def test(path: str) -> bool | Failed:
        # A part's fault counts only if no other part settles the matter.
        failed = None
        for each in tests:
            outcome = each(path)
            if outcome is settles:
                return then
            if isinstance(outcome, Failed):
                failed = failed or outcome
        return failed or not then

    return tests[0] if len(tests) == 1 and word != "not" else test
