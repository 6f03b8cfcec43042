"""Finding a block again in a note that has changed, even among identical blocks."""

import zlib
from collections.abc import Collection, Sequence
from itertools import islice, takewhile
from typing import TypedDict

NEIGHBOURS = 4


class Place(TypedDict):
    """Fingerprints of the lines around a block, nearest first."""

    above: list[int]
    below: list[int]


class Anchor(TypedDict):
    """Plain JSON, since it waits in a run's trigger for as long as an approval does."""

    # What the block asks, and of whom. Blocks with one key are twins.
    key: int
    twins: list[Place]
    index: int


def fingerprint(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def place_of(lines: Sequence[str], first: int, last: int, replies: Collection[int]) -> Place:
    def walk(numbers: range) -> list[int]:
        texts = (lines[number - 1].strip() for number in numbers if number not in replies)
        # The zero stands for the note's edge.
        return [*map(fingerprint, islice(filter(None, texts), NEIGHBOURS)), 0][:NEIGHBOURS]

    return {"above": walk(range(first - 1, 0, -1)), "below": walk(range(last + 1, len(lines) + 1))}


def follow(anchor: Anchor, now: Sequence[Place]) -> int | None:
    """Which of the twins that the note holds now is the anchored one, if any is."""
    before, index = anchor["twins"], anchor["index"]
    if len(now) == len(before):
        return index
    # Twins came or went. Pair old with new, most alike first; whichever is left over has gone.
    pairs = sorted(
        (-_likeness(old, new), abs(i - j), i, j) for i, old in enumerate(before) for j, new in enumerate(now)
    )
    paired: dict[int, int] = {}
    for _, _, i, j in pairs:
        if i not in paired and j not in paired.values():
            paired[i] = j
    return paired.get(index)


def _likeness(one: Place, other: Place) -> int:
    sides = (zip(one["above"], other["above"], strict=False), zip(one["below"], other["below"], strict=False))
    return sum(1 for side in sides for _ in takewhile(lambda pair: pair[0] == pair[1], side))
