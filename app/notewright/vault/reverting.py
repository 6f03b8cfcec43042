"""Taking one change back out of a text that may have moved on since."""

from typing import TypedDict

from notewright.vault.text import BOM, end_of, hunks, merge, newline_of, split_lines

CONTEXT = 3


class Place(TypedDict):
    """One changed place, and the lines around it. It is all that is kept of an older change."""

    # Where it starts in the changed text, from 0.
    line: int
    above: list[str]
    removed: list[str]
    added: list[str]
    below: list[str]


def revert(before: str, after: str, now: str) -> str | None:
    """`now` without the change from `before` to `after`. None if the same lines were changed since."""
    if now == after:
        return before
    # Typing below an unended last line gives it an end, which is no change to that line.
    newline = newline_of(now)
    merged = merge(*(_ended(each, newline) for each in (after, before, now)))
    return None if merged is None else _like(now, merged)


def places_of(before: str, after: str) -> list[Place]:
    old, new = (_lines(each, newline_of(after)) for each in (before, after))
    return [
        {
            "line": start,
            "above": new[max(start - CONTEXT, 0) : start],
            "removed": list(removed),
            "added": new[start:end],
            "below": new[end : end + CONTEXT],
        }
        for start, end, removed in hunks(new, old)
    ]


def revert_places(places: list[Place], now: str) -> str | None:
    """As `revert`, for a change of which only the places are known."""
    lines = _lines(now, newline_of(now))
    for place in reversed(places):
        size = len(place["added"])
        fits = [
            (-fit, abs(start - place["line"]), start)
            for start in range(len(lines) - size + 1)
            if lines[start : start + size] == place["added"] and (fit := _fit(place, lines, start))
        ]
        if not fits:
            return None
        start = min(fits)[2]
        lines[start : start + size] = place["removed"]
    return _like(now, "".join(lines))


def diff_of(places: list[Place]) -> str:
    marks = (
        ((" ", each["above"]), ("-", each["removed"]), ("+", each["added"]), (" ", each["below"]))
        for each in places
    )
    return "\n@@\n".join(
        "\n".join(mark + line.rstrip("\r\n") for mark, lines in parts for line in lines) for parts in marks
    )


def _fit(place: Place, lines: list[str], start: int) -> int:
    """On how many sides the neighbours are as they were. Without one, the lines may be mere namesakes."""
    end = start + len(place["added"])
    above, below = lines[max(start - CONTEXT, 0) : start], lines[end : end + CONTEXT]
    return (above == place["above"]) + (below == place["below"])


def _lines(text: str, newline: str) -> list[str]:
    return split_lines(_ended(text, newline))


def _ended(text: str, newline: str) -> str:
    text = text.removeprefix(BOM)
    return text + newline if text and not end_of(text) else text


def _like(model: str, text: str) -> str:
    """With the model's BOM, and without a final newline if the model has none."""
    if model.removeprefix(BOM) and not end_of(model):
        text = text.removesuffix("\n").removesuffix("\r")
    return BOM * model.startswith(BOM) + text
