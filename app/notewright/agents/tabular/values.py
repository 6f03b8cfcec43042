"""Which field each of a request's values, numbers and dates belongs to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from notewright.agents import wording
from notewright.agents.tabular.picking import labelled, pick
from notewright.agents.tabular.reading import Piece, Reading
from notewright.agents.turn import Turn

NAME = "file.name"
WORDED = ("text", "select", "list", "relation")
_NOT = re.compile(
    rf"{wording.NEGATION.pattern}|\b(?:excluding|other than|apart from|besides|yet to|non)\b|\bun-$"
)


@dataclass(frozen=True)
class Given:
    piece: Piece
    field: str
    value: Any
    negated: bool = False


class Values:
    def __init__(self, turn: Turn, reading: Reading) -> None:
        self._turn = turn
        self._reading = reading
        # The pieces that named the field of some number or date.
        self.used: set[int] = set()

    def among(self, names: list[str], words: str) -> str | None:
        found: str | None = pick(self._turn, self._reading.request, words, labelled(self._reading, names))
        return found

    def is_negated(self, piece: Piece) -> bool:
        """A negation reaches as far as the next piece that it can be about."""
        reading = self._reading
        earlier = [each for each in reading.pieces if each.end <= piece.start and each.kind != "table"]
        earlier = [each for each in earlier if each.kind != "field" or reading.type(each) == "checkbox"]
        earlier = [each for each in earlier if each.share or each.kind == "value"]
        between = reading.request[earlier[-1].end if earlier else 0 : piece.start]
        if earlier and earlier[-1].field == piece.field and re.fullmatch(r"\W*(?:n?or|and)?\W*", between):
            return self.is_negated(earlier[-1])
        prefix = re.match(r"un|non|in", reading.text(piece).lower())
        prefixed = prefix and piece.share == 1 and not (piece.exact or piece.word.startswith(prefix[0]))
        return bool(_NOT.search(re.split(r"[.;:!?] ", between)[-1])) != bool(prefixed)

    def words(self) -> Iterator[Given]:
        """Choices, linked notes and checkboxes."""
        reading = self._reading
        for each in reading.of("value"):
            values = list(each.values)
            if reading.type(each) == "select" and values[1:] and not each.exact:
                # "Read" resembles "To read" and "Reading", and may well mean "Finished".
                choices = {value: value for value in reading.fields[each.field].get("values", values)}
                values = [
                    pick(
                        self._turn,
                        reading.request,
                        " ".join(reading.request[: each.end].split()[-3:]),
                        choices,
                    )
                ]
            value = values[0] if len(values) == 1 else values if reading.type(each) != "relation" else None
            yield Given(each, each.field, value or reading.text(each), self.is_negated(each))
        for each in reading.named("checkbox"):
            off = re.match(r"(?i)\W*(?:(?:to|is|as|=) +)?(?:false|no|off)\b", reading.after(each))
            yield Given(each, each.field, self.is_negated(each) == bool(off))

    def dates(self, writable: bool = False) -> Iterator[Given]:
        reading = self._reading
        for each in reading.of("date"):
            if name := self._field(each, self._candidates(["date"], writable)):
                yield Given(each, name, each.word)

    def numbers(self, pieces: list[Piece], writable: bool = False) -> Iterator[Given]:
        reading = self._reading
        for each in pieces:
            is_year = re.fullmatch(r"(?:19|20)\d\d", reading.text(each)) and not writable
            names = self._candidates(["number", "date"] if is_year else ["number"], writable)
            if name := self._field(each, names):
                yield Given(each, name, each.word)

    def strays(self, writable: bool = False) -> Iterator[Given]:
        """Names that no row has yet."""
        reading = self._reading
        for each in reading.strays():
            if writable and reading.text(each).islower():
                continue
            options = labelled(reading, self._candidates(list(WORDED), writable))
            options |= {"none": ""} if writable else {"name": NAME}
            options |= {"none": ""} if reading.text(each).islower() else {}
            lead = " ".join(reading.request[: each.end].split()[-1 - len(reading.text(each).split()) :])
            if name := pick(self._turn, reading.request, lead, options):
                yield Given(each, name, reading.text(each), self.is_negated(each))

    def state(self) -> Given | None:
        """What a word such as "cancelled" may say of a checkbox or a choice, with no name in common."""
        reading = self._reading
        word = next(
            (each for each in reading.unexplained() if re.search(r"\w{3}ed$", reading.text(each))), None
        )
        options: dict[str, tuple[str, Any] | None] = {}
        for label, name in labelled(reading, reading.having("checkbox")).items():
            options |= {label: (name, True), f"not {label}": (name, False)}
        for name in reading.having("select")[:1] if not options else ():
            options |= {value: (name, value) for value in reading.fields[name].get("values", ())}
        if not (word and options):
            return None
        meant = pick(self._turn, reading.request, reading.text(word), options | {"none": None})
        return Given(word, meant[0], meant[1], self.is_negated(word)) if meant else None

    def _candidates(self, types: list[str], writable: bool) -> list[str]:
        reading = self._reading
        names = [*reading.having(*types), *(each.field for each in reading.named(*types))]
        return [name for name in dict.fromkeys(names) if not (writable and reading.fields[name]["computed"])]

    def _field(self, piece: Piece, names: list[str]) -> str | None:
        """The one named beside it, else one whose values are of its size, else the model's pick."""
        reading = self._reading
        naming = [
            (name, each)
            for each in reading.of("field", "value")
            for name in ([each.field] if each.kind == "field" else each.also)
            if name in names
        ]
        naming.sort(key=lambda pair: max(pair[1].start - piece.end - 2, piece.start - pair[1].end))
        for name, each in naming:
            gap = reading.request[min(each.end, piece.end) : max(each.start, piece.start)]
            beside = gap.strip() == "" or (each.start < piece.start and len(gap.split()) <= 4)
            if piece.kind == "date" or (beside and (each.share or self._fits(piece, name))):
                self.used.add(each.start)
                return name
        fitting = [name for name in names if self._fits(piece, name)] or names
        stored = [name for name in fitting if not reading.fields[name]["computed"]] or fitting
        unit = re.match(r" [^\W\d]+", reading.after(piece))
        return self.among(stored, reading.text(piece) + (unit[0] if unit else ""))

    def _fits(self, piece: Piece, name: str) -> bool:
        described = self._reading.fields[name]
        if piece.kind == "date" or not (ends := described.get("range")):
            return True
        if described["type"] == "date":
            return bool(int(ends[0][:4]) - 5 <= int(piece.word) <= int(ends[1][:4]) + 5)
        low, high = ends
        return bool(min(low, low / 3) <= float(piece.word) <= max(high, high * 3))
