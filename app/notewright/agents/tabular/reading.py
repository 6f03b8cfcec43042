"""A request cut into pieces that mean something in one table: its names, and numbers and dates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from notewright.agents import wording
from notewright.tables import periods
from notewright.vault.dates import MONTHS
from notewright.vault.words import STOP_WORDS, words_of

# How much each kind of piece says that the request is about the table: whole, in part, or in other words.
EVIDENCE = {
    "table": (1.0, 0.5, 0.6),
    "row": (0.9, 0.5, 0),
    "value": (0.75, 0.55, 0.45),
    "field": (0.5, 0.2, 0.25),
    "view": (0.5, 0, 0),
}
THROUGH_A_RELATION, DATED = 0.7, 0.2
NUMBER = re.compile(r"(?<![\w.])[-−]?[$£€¥]?(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(k\b)?(?![a-z\d])", re.I)
# The words of asking, which name nothing in any table.
PLAIN = STOP_WORDS | frozenset(
    words_of(
        "show list give tell find get got see many much number count total totals sum altogether overall "
        "average mean most least more less fewer over under above below between before after since until "
        "than per each every top first last latest not no without still yet already ever currently now "
        "moment far one ones own set change mark make update put add new log record out down only left "
        "havent hasnt isnt arent didnt whats time year month week day start beginning end during other go "
        "went table row rows money"
    )
)
_LEADS_TO_A_NAME = re.compile(r"(?i)\b(?:on|for|by|about|at|from|with) (?:(?:the|my|a|an|our) )?$")
_LEADS_TO_A_MONTH = re.compile(r"(?i)\b(?:in|of|since|before|after|for|during|from|until|to|and|on|about) $")


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    # "table", "view", "field", "value", "row", "date" or "number".
    kind: str
    field: str = ""
    values: Sequence[str] = ()
    word: str = ""
    # How much of the name was said. 0 if other words were used for it.
    share: float = 1
    exact: bool = True
    # The fields that the same words name, where they were taken for a value.
    also: Sequence[str] = ()

    def overlaps(self, other: "Piece") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass
class Reading:
    request: str
    # As `tables.list` gives it.
    table: dict[str, Any]
    today: date
    pieces: list[Piece] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.fields: dict[str, dict[str, Any]] = {each["id"]: each for each in self.table["fields"]}

    def read(self, near: Sequence[Piece] = (), without: Piece | None = None) -> "Reading":
        """Of pieces that overlap, the one that says most. `without` is a stretch that means nothing here."""
        named = [Piece(**each) for each in self.table["mentions"]]
        named = [
            each for each in named if each.exact or self.text(each).casefold().removesuffix("s") not in PLAIN
        ]
        chosen = [without] if without else []
        for piece in sorted([*named, *self._dates(), *self._numbers(), *near], key=self._rank):
            if not any(map(piece.overlaps, chosen)):
                same = (each for each in named if each.kind == "field" and each.overlaps(piece))
                chosen.append(replace(piece, also=[each.field for each in same if each.share == 1]))
        pieces = sorted((each for each in chosen if each is not without), key=lambda each: each.start)
        return replace(self, pieces=pieces)

    def of(self, *kinds: str) -> list[Piece]:
        return [each for each in self.pieces if each.kind in kinds]

    def text(self, piece: Piece) -> str:
        return self.request[piece.start : piece.end]

    def before(self, piece: Piece) -> str:
        return self.request[: piece.start]

    def after(self, piece: Piece) -> str:
        return self.request[piece.end :]

    def type(self, piece: Piece) -> str:
        return self.fields[piece.field]["type"] if piece.field in self.fields else ""

    def having(self, *types: str) -> list[str]:
        """Its own fields of these types."""
        return [name for name, each in self.fields.items() if each["type"] in types and "through" not in each]

    def named(self, *types: str) -> list[Piece]:
        """Where the request names a field of one of these types."""
        return [each for each in self.of("field") if self.type(each) in types]

    def evidence(self) -> float:
        found: dict[tuple[str, str], float] = {}
        for each in self.of(*EVIDENCE):
            weight = EVIDENCE[each.kind][0 if each.share == 1 else 1 if each.share else 2]
            weight *= THROUGH_A_RELATION if self._is_far(each) else 1
            found[each.kind, each.field] = max(weight, found.get((each.kind, each.field), 0))
        return sum(found.values()) + DATED * bool(found and self.of("date"))

    def unexplained(self) -> list[Piece]:
        """The words that are neither the table's nor those of asking."""
        words = (Piece(*each.span(), "") for each in re.finditer(r"[^\W\d][\w'’-]*", self.request))
        return [
            word
            for word in words
            if not any(map(word.overlaps, self.pieces)) and {*words_of(self.text(word))} - PLAIN
        ]

    def left_over(self) -> str:
        """The request, with a NUL for each letter of those words."""
        text = self.request
        for word in self.unexplained():
            text = text[: word.start] + "\0" * (word.end - word.start) + text[word.end :]
        return text

    def strays(self) -> list[Piece]:
        """Those of them that are put as the name of something: "by Tolkien", "on the boiler"."""
        found: list[Piece] = []
        for word in self.unexplained():
            capital = self.text(word)[0].isupper() and re.search(r"[^.!?\s]\s+$", self.before(word))
            if capital and found and found[-1].end + 1 == word.start:
                found[-1] = replace(found[-1], end=word.end)
            elif capital or _LEADS_TO_A_NAME.search(self.before(word)):
                found.append(word)
        return found

    def masked(self) -> str:
        """With the table's own words taken out, so that one set of examples serves every table."""
        text = self.request
        for each in reversed(self.of(*EVIDENCE)):
            mask = {"checkbox": "value", "number": "figure"}.get(self.type(each), each.kind)
            if each.share or each.kind == "value":
                text = f"{text[: each.start]}[{'value' if mask == 'view' else mask}]{text[each.end :]}"
        return text

    def _is_far(self, piece: Piece) -> bool:
        return "through" in self.fields.get(piece.field, {})

    def _rank(self, piece: Piece) -> tuple[Any, ...]:
        kinds = ("table", "date", "value", "field", "view", "number", "row")
        length = piece.end - piece.start
        # Several words of a name say more than one word that is all of another.
        sure = piece.share == 1 or (piece.share > 0 and " " in self.text(piece))
        order = kinds.index(piece.kind)
        return (
            not sure,
            not piece.share,
            -length,
            self._is_far(piece),
            piece.share < 1,
            order,
            not piece.exact,
        )

    def _dates(self) -> Iterator[Piece]:
        for start, end in wording.spans(self.request, wording.DATE_WORDS) if self.having("date") else ():
            words = self.request[start:end]
            first = words.split()[0].lower()
            # What leads a date says how it is compared, so it stays outside.
            if (
                words.isdecimal()
                or wording.is_empty(words)
                or first in STOP_WORDS - {"this"} | {"due", "until"}
            ):
                continue
            alone = words.lower() in MONTHS and not (words[0].isupper() and start)
            if alone and not _LEADS_TO_A_MONTH.search(self.request[:start]):
                continue
            if words.split()[-1].lower() not in STOP_WORDS and periods.readings(words, self.today):
                yield Piece(start, end, "date", word=words)

    def _numbers(self) -> Iterator[Piece]:
        for found in NUMBER.finditer(self.request):
            digits = found[1].replace(",", "") + (found[2] or "")
            digits = f"{float(digits) * 1000:.0f}" if found[3] else digits
            yield Piece(*found.span(), "number", word="-" * (found[0][0] in "-−") + digits)
        for found in re.finditer(
            rf"(?i)\b(?:zero|{'|'.join(wording.COUNTS[1:])}|one(?= star))\b", self.request
        ):
            yield Piece(*found.span(), "number", word=str(wording.NUMBERS[found[0].lower()]))
