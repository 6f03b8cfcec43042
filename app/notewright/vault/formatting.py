"""Formatting that toggles: marks around words, and marks before lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from notewright.vault.revisions import Place, Revision, Swap, lead_of, past, swap, touched

WEB_ADDRESS = re.compile(r"(?:https?://|mailto:)\S+")
_CODE = r"(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
# Escapes, code, wikilinks and addresses come first, since marks inside them are only letters.
_TOKEN = re.compile(rf"\\.|{_CODE}|(?P<link>\[\[.*?\]\])|\]\([^()]*\)|(?P<run>\*+|_+|~~|==|%%)")
_WORD = re.compile(r"[^\W_]+(?:['’_-][^\W_]+|[\u0300-\u036f]+[^\W_]*)*")
# A mark put inside one of these would break it.
_WHOLE = re.compile(rf"!?\[\[.*?\]\]|{_CODE}|(?<![^\s*=~])#[\w/-]+|(?<![(<])https?://[^\s*]+")
_LINK = re.compile(r"(?<!!)\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)")
# A task's fields and a block's id count only at the very end of their line.
_TAIL = re.compile(r"(?: +[📅⏳🛫➕✅❌🔁🔺⏫🔼🔽⏬🆔⛔🏁].*| +\^[\w-]+)$")
_MARKS = "*_~=`%"


class _Pair(NamedTuple):
    mark: str
    # Where the opening mark starts and ends, and where the closing one does.
    start: int
    inside: int
    end_inside: int
    end: int


def toggle_mark(
    lines: Sequence[str], start: Place, end: Place, mark: str, is_prose: Callable[[int], bool]
) -> Revision:
    """`mark` is `**`, `*`, `~~`, `==`, `%%`, a backtick or `[[`. Each line gets its own."""
    if start == end:
        return _at_cursor(lines[start.line], start, mark) if is_prose(start.line) else Revision([])
    parts = [part for part in _parts(lines, start, end) if is_prose(part[0])]
    around = [_around(lines[number], first, last, mark) for number, first, last in parts]
    swaps: list[Swap] = []
    ends: list[Place] = []
    for (number, first, last), pair in zip(parts, around, strict=True):
        if pair and all(around):
            swaps += _removal(number, pair)
            first, last = _without(first, pair), _without(last, pair)
        elif not pair:
            made, first, last = _wrap(number, lines[number], first, last, mark)
            swaps += made
        ends += Place(number, first), Place(number, last)
    return Revision(swaps, (ends[0], ends[-1]) if ends else None)


def toggle_link(lines: Sequence[str], start: Place, end: Place) -> Revision:
    """A Markdown link, with the cursor where its address goes. In a link, only its words stay."""
    number, text = start.line, lines[start.line]
    first, last = start.column, end.column if end.line == number else len(text)
    for link in _LINK.finditer(text):
        if link.start() <= first < link.end() and last <= link.end():
            words = Place(number, link.start()), Place(number, link.start() + len(link[1]))
            return Revision(
                [swap(number, link.start(), link.start(1)), swap(number, link.end(1), link.end())], words
            )
    if WEB_ADDRESS.fullmatch(text[first:last]):
        before, after, cursor = "[](", ")", first + 1
    else:
        before, after, cursor = "[", "]()", last + 3 if last > first else first + 1
    swaps = [swap(number, first, first, before), swap(number, last, last, after)]
    return Revision(swaps, (Place(number, cursor),) * 2)


def link_to_address(lines: Sequence[str], start: Place, end: Place, address: str) -> Revision | None:
    """An address that is pasted over plain words makes them a link."""
    text = lines[start.line]
    words = text[start.column : end.column] if start.line == end.line else ""
    taken = (*_LINK.finditer(text), *_WHOLE.finditer(text))
    if (
        not (words.strip() and WEB_ADDRESS.fullmatch(address))
        or re.search(r"[\[\]]", words)
        or any(each.start() < end.column and start.column < each.end() for each in taken)
    ):
        return None
    closing = f"]({address.replace('(', '%28').replace(')', '%29')})"
    return Revision([Swap(start, start, "["), Swap(end, end, closing)], (past(end, "[" + closing),) * 2)


def toggle_lead(
    lines: Sequence[str], start: Place, end: Place, mark: str, is_prose: Callable[[int], bool]
) -> Revision:
    """`mark` is `-`, `1.`, `- [ ]`, `>` or some `#`. If all the lines have it, it goes."""
    numbers = list(touched(start, end))
    if mark != ">":
        numbers = [n for n in numbers if is_prose(n) and (lines[n].strip(" \t>") or len(numbers) == 1)]
    leads = {number: lead_of(lines[number]) for number in numbers}
    have = {
        number: (mark == ">" and bool(lead.quotes))
        or mark == lead.hashes.strip()
        or mark == ("- [ ]" if lead.box else "1." if lead.number is not None else lead.marker and "-")
        for number, lead in leads.items()
    }
    off, swaps = all(have.values()), []
    counts: dict[int, int] = {}
    for number, lead in leads.items():
        at, hashes = len(lead.quotes + lead.indent), lead.length - len(lead.hashes)
        counts = {depth: count for depth, count in counts.items() if depth <= lead.depth}
        counts[lead.depth] = counts.get(lead.depth, 0) + 1
        if mark == ">":
            first = lead.quotes.find(">")
            gone = swap(number, first, first + 1 + lead.quotes.startswith(" ", first + 1))
            swaps.append(gone if off else swap(number, 0, 0, "> " if lines[number] or start == end else ">"))
        elif mark[0] == "#":
            swaps.append(swap(number, hashes, lead.length, "" if off else f"{mark} "))
        elif off:
            swaps.append(swap(number, at, hashes))
        elif mark == "- [ ]" and lead.marker:
            swaps += [] if lead.box else [swap(number, hashes, hashes, "[ ] ")]
        elif mark == "1.":
            swaps.append(swap(number, at, hashes - len(lead.box), f"{counts[lead.depth]}. "))
        elif not have[number]:
            swaps.append(swap(number, at, hashes, f"{mark} "))
    return Revision(swaps)


def _parts(lines: Sequence[str], start: Place, end: Place) -> Iterator[tuple[int, int, int]]:
    """The selected words of each line, without what stands before them and the space around them."""
    for number in touched(start, end):
        text = lines[number]
        lead = lead_of(text)
        first = max(start.column if number == start.line else 0, lead.length)
        last = end.column if number == end.line else len(text)
        tail = _TAIL.search(text)
        if tail and first < tail.start() and (lead.box or tail[0].lstrip()[0] == "^"):
            last = min(last, tail.start())
        words = text[first:last]
        if words.strip():
            yield number, last - len(words.lstrip()), first + len(words.rstrip())


def _at_cursor(text: str, here: Place, mark: str) -> Revision:
    number, at = here
    closing, size = _closing(mark), len(mark)

    def moved(swaps: list[Swap], column: int) -> Revision:
        return Revision(swaps, (Place(number, column),) * 2)

    pair = _around(text, at, at, mark)
    if pair and at == pair.end_inside:
        # The words have just been typed, and what follows is to be plain.
        return moved([], pair.end)
    if pair:
        return moved(_removal(number, pair), _without(at, pair))
    stars = len(text[:at]) - len(text[:at].rstrip("*"))
    if text[:at].endswith(mark) and text.startswith(closing, at) and (mark != "*" or stars % 2):
        return moved([swap(number, at - size, at + size)], at - size)
    word = next((each for each in _WORD.finditer(text) if each.start() <= at <= each.end()), None)
    if word is None or word.start() < lead_of(text).length:
        return moved([swap(number, at, at, mark + closing)], at + size)
    swaps, first, last = _wrap(number, text, *word.span(), mark)
    return moved(swaps, last + size if at == word.end() else max(at + size, first))


def _closing(mark: str) -> str:
    return "]]" if mark == "[[" else mark


def _pairs(text: str, mark: str) -> list[_Pair]:
    pairs: list[_Pair] = []
    # Each is a run of marks that may yet be closed: its character, start and end.
    opened: list[tuple[str, int, int]] = []
    for token in _TOKEN.finditer(text, lead_of(text).length):
        start, end = token.span()
        if token["ticks"] or token["link"]:
            size = len(token["ticks"] or "[[")
            pairs.append(_Pair("`" if token["ticks"] else "[[", start, start + size, end - size, end))
        if not token["run"]:
            continue
        sign, before, after = text[start], text[start - 1 : start] or " ", text[end : end + 1] or " "
        closes = sign == "%" or not (before.isspace() or (sign == "_" and after.isalnum()))
        opens = sign == "%" or not (after.isspace() or (sign == "_" and before.isalnum()))
        while closes and start < end and (alike := [each for each in opened if each[0] == sign]):
            _, first, last = alike[-1]
            size = min(last - first, end - start, 2)
            pairs.append(_Pair(sign.replace("_", "*") * size, last - size, last, start, start + size))
            del opened[opened.index(alike[-1]) :]
            opened += [(sign, first, last - size)] * (last - size > first)
            start += size
        if opens and start < end:
            opened.append((sign, start, end))
    return [pair for pair in pairs if pair.mark == mark]


def _around(text: str, first: int, last: int, mark: str) -> _Pair | None:
    """The pair that holds the selection. Other marks at its edges do not count as outside."""
    for pair in _pairs(text, mark):
        outside = text[first : pair.start] + text[pair.end : last]
        if first <= pair.end and pair.start <= last and not outside.strip(_MARKS):
            return pair
    return None


def _removal(number: int, pair: _Pair) -> list[Swap]:
    return [swap(number, pair.start, pair.inside), swap(number, pair.end_inside, pair.end)]


def _without(column: int, pair: _Pair) -> int:
    """Where a column is once the pair's marks have gone."""
    marks = (*range(pair.start, pair.inside), *range(pair.end_inside, pair.end))
    return column - sum(each < column for each in marks)


def _wrap(number: int, text: str, first: int, last: int, mark: str) -> tuple[list[Swap], int, int]:
    """The swaps, and where the words are afterwards. Pairs of the same mark among them join in."""
    inner = [pair for pair in _pairs(text, mark) if pair.start < last and first < pair.end]
    spans = [(pair.start, pair.end) for pair in inner] + [each.span() for each in _WHOLE.finditer(text)]
    for start, end in spans:
        if start < last and first < end:
            first, last = min(first, start), max(last, end)
    removals = sorted(each for pair in inner for each in _removal(number, pair))
    opening, closing = mark, _closing(mark)
    if mark == "`" and not inner and (ticks := re.findall("`+", text[first:last])):
        fence = "`" * (max(map(len, ticks)) + 1)
        opening, closing = f"{fence} ", f" {fence}"
    swaps = [swap(number, first, first, opening), *removals, swap(number, last, last, closing)]
    gone = sum(each.end.column - each.start.column for each in removals)
    return swaps, first + len(opening), last + len(opening) - gone
