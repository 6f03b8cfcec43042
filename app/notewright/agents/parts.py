"""Text that is too long for the model's window is read in parts, and their summaries take its place."""

import re
from collections.abc import Callable, Iterator

from notewright.agents.calls import Calls
from notewright.models.base import Message, Request
from notewright.runs.events import Emit, Progress

PROMPT = (
    "You are given one part of a long text. Summarise this part in a few sentences. "
    "Keep its names, numbers and dates, and anything that bears on the request."
)
# A part takes this share of the window, and its summary at most this share of the part.
PART_SHARE, SUMMARY_SHARE = 0.25, 0.125
# Beyond this a slow model would work for hours.
MOST_PARTS = 60
REQUEST_CHARACTERS = 400


def condense(
    text: str, room: int, request: str, calls: Calls, emit: Emit, own_up: Callable[[str], None]
) -> str:
    """The text, or summaries of it that fit in `room` tokens."""
    model = calls.model
    size = int(model.info.window * PART_SHARE)
    longest = int(size * SUMMARY_SHARE)
    while model.count(text) > max(room, 2 * longest):
        parts = list(_cut(text, size, model.count))
        if len(parts) > MOST_PARTS:
            own_up(
                f"Only the first {MOST_PARTS} of the text's {len(parts)} parts were read. Ask about the rest."
            )
            del parts[MOST_PARTS:]
        summaries = []
        for number, part in enumerate(parts):
            emit(Progress("Reading a long text in parts", number, len(parts)))
            asked = f"{part}\n\n(The request: {request[:REQUEST_CHARACTERS]})\nSummarise the part above."
            messages = [Message("system", PROMPT), Message("user", asked)]
            summaries.append(calls.chat("part", Request(messages, 1, max_tokens=longest)).text.strip())
        shorter = "\n\n".join(summaries)
        if len(shorter) >= len(text):
            break
        own_up("The text was too long to read at once, so this rests on summaries of its parts.")
        text = shorter
    return text


def _cut(text: str, size: int, count: Callable[[str], int]) -> Iterator[str]:
    """Whole paragraphs where they fit, else lines, else sentences."""
    part, used = "", 0
    for piece in _pieces(text, size, count, (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])")):
        if part and used + count(piece) > size:
            yield part.strip()
            part, used = "", 0
        part, used = part + piece, used + count(piece)
    if part.strip():
        yield part.strip()


def _pieces(text: str, size: int, count: Callable[[str], int], borders: tuple[str, ...]) -> Iterator[str]:
    if count(text) <= size:
        yield text
        return
    half = len(text) // 2
    for piece in re.split(borders[0], text) if borders else (text[:half], text[half:]):
        yield from _pieces(piece, size, count, borders[1:])
