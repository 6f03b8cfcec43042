"""What Enter and Tab do in lists and quotes."""

import re
from collections.abc import Iterator, Sequence

from notewright.vault.revisions import Lead, Place, Revision, Swap, lead_of, swap, touched, typed

# How far a key looks for the rest of its list, so that its cost does not follow the note's length.
_REACH = 500
_RULE = re.compile(r" {0,3}([-*])(?:[ \t]*\1){2,}[ \t]*")
_LAST_QUOTE = re.compile(r" ?> ?$")


def new_line(lines: Sequence[str], start: Place, end: Place, unit: str, *, same_item: bool) -> Revision:
    """Enter in prose. It begins the next item, or with `same_item` another line of this one."""
    text = lines[start.line]
    lead = lead_of(text)._replace(hashes="")
    if start.column < len("".join(lead).rstrip()) or not start.column or _RULE.fullmatch(text):
        return typed(start, end, "\n")
    if same_item:
        return typed(start, end, "\n" + lead.below)
    if start == end and not text[lead.length :].strip():
        return _leave(lines, start.line, lead, unit) or typed(start, end, "\n")
    number: int | None = start.line
    if not lead.marker:
        number = _parent(lines, start.line) if lead.indent else None
    if number is None:
        return typed(start, end, "\n" + lead.quotes + lead.indent)
    item, later = lead_of(lines[number]), []
    marker = item.marker
    if item.number is not None and not _repeats(lines, number):
        marker = f"{item.number + 1}{marker[-1]}"
        following = (each for each in _siblings(lines, number, 1) if each > end.line)
        later = list(_pushed(lines, following, item.number + 1))
    # The space at which an item is split would only widen the new one's gap.
    rest = lines[end.line][end.column :]
    end = Place(end.line, end.column + len(rest) - len(rest.lstrip(" ")))
    return typed(start, end, f"\n{item.quotes}{item.indent}{marker}{item.gap}{item.box and '[ ] '}", later)


def new_code_line(text: str, start: Place, end: Place, quotes: int) -> Revision:
    """Enter in code keeps the indentation, and the quotes that the code itself is in."""
    kept = re.match(rf"(?:[ \t]*>){{0,{quotes}}}[ \t]*", text[: start.column])
    return typed(start, end, "\n" + (kept[0] if kept else ""))


def shift_items(lines: Sequence[str], start: Place, end: Place, unit: str, *, deeper: bool) -> Revision:
    """Move the selected items a level in or out, with all that is under them."""
    first, lead = start.line, lead_of(lines[start.line])
    indent = _deeper(lines, first, unit) if deeper else _shallower(lines, first)
    if indent is None:
        return Revision([])
    last = touched(start, end)[-1]
    for number, below in _neighbours(lines, last, 1):
        if below.depth <= lead.depth:
            break
        last = number
    after = list(lines)
    for number in range(first, last + 1):
        own = lead_of(lines[number])
        # Code under the item may itself begin with ">".
        quotes = own.quotes if lead.quotes else ""
        rest = lines[number][len(quotes) :]
        words = rest.lstrip(" \t")
        old = rest[: len(rest) - len(words)]
        if words and old.startswith(lead.indent):
            after[number] = quotes + indent + rest[len(lead.indent) :]
        elif words:
            width = len(old.expandtabs(4)) + len(indent.expandtabs(4)) - lead.depth
            after[number] = quotes + " " * width + words
    if not _repeats(lines, first):
        left = next((number for number in _siblings(lines, first, 1) if number > last), None)
        for head in (first, left):
            if head is not None:
                _renumber(after, head)
    numbers = range(first, min(last + 2 * _REACH, len(lines)))
    return Revision([_difference(n, lines[n], after[n]) for n in numbers if lines[n] != after[n]])


def shift_lines(lines: Sequence[str], start: Place, end: Place, unit: str, *, deeper: bool) -> Revision:
    """Indent or outdent lines that are no items."""
    swaps = []
    for number in touched(start, end):
        if deeper and (lines[number] or start == end):
            swaps.append(swap(number, 0, 0, unit))
        elif found := re.match(rf"\t| {{1,{len(unit.expandtabs(4))}}}", lines[number]):
            swaps.append(swap(number, 0, found.end()))
    return Revision(swaps)


def _leave(lines: Sequence[str], number: int, lead: Lead, unit: str) -> Revision | None:
    """Enter on a line with no words ends its innermost list or quote."""
    here = Place(number, len(lines[number]))
    if lead.marker and _parent(lines, number) is not None:
        return shift_items(lines, here, here, unit, deeper=False)
    if lead.marker or lead.indent:
        return typed(Place(number, len(lead.quotes)), here, "")
    if lead.quotes:
        outer = _LAST_QUOTE.sub("", lead.quotes)
        return typed(Place(number, len(outer)), here, " " if outer.strip() else "")
    return None


def _neighbours(lines: Sequence[str], number: int, step: int) -> Iterator[tuple[int, Lead]]:
    """The lines above or below that are not blank, for as long as they are in the same quote."""
    quotes = lead_of(lines[number]).quotes.count(">")
    stop = min(number + _REACH, len(lines)) if step > 0 else max(number - _REACH, -1)
    for other in range(number + step, stop, step):
        lead = lead_of(lines[other])
        if not quotes and lead.quotes:
            # A quote inside an item, such as a reply.
            lead = Lead("", lead.quotes.partition(">")[0], "", "", "", "")
        elif lead.quotes.count(">") != quotes:
            return
        if lines[other][len(lead.quotes) :].strip():
            yield other, lead


def _siblings(lines: Sequence[str], number: int, step: int) -> Iterator[int]:
    depth = lead_of(lines[number]).depth
    for other, lead in _neighbours(lines, number, step):
        if lead.depth < depth or (lead.depth == depth and not lead.marker):
            return
        if lead.depth == depth:
            yield other


def _parent(lines: Sequence[str], number: int) -> int | None:
    depth = lead_of(lines[number]).depth
    for other, lead in _neighbours(lines, number, -1) if depth else ():
        if lead.depth < depth and (lead.marker or not lead.depth):
            return other if lead.marker else None
    return None


def _repeats(lines: Sequence[str], number: int) -> bool:
    """Whether the list is written "1. 1. 1.", and so wants no counting."""
    own = lead_of(lines[number]).number
    nearest = (next(_siblings(lines, number, step), None) for step in (-1, 1))
    return own is not None and any(n is not None and lead_of(lines[n]).number == own for n in nearest)


def _pushed(lines: Sequence[str], following: Iterator[int], taken: int) -> Iterator[Swap]:
    """Count on by one, as far as the numbers ran without a gap."""
    for expected, number in enumerate(following, taken):
        lead = lead_of(lines[number])
        if lead.number != expected:
            return
        at = len(lead.quotes + lead.indent)
        yield swap(number, at, at + len(lead.marker) - 1, str(expected + 1))


def _renumber(lines: list[str], first: int) -> None:
    above = next(_siblings(lines, first, -1), None)
    count = 0 if above is None else lead_of(lines[above]).number or 0
    for number in [first, *_siblings(lines, first, 1)]:
        lead = lead_of(lines[number])
        if lead.number is None:
            return
        count, at = count + 1, len(lead.quotes + lead.indent)
        lines[number] = f"{lines[number][:at]}{count}{lines[number][at + len(lead.marker) - 1 :]}"


def _deeper(lines: Sequence[str], number: int, unit: str) -> str | None:
    """The indentation under the item above. With none above, indenting would turn the line into code."""
    above = next(_siblings(lines, number, -1), None)
    if above is None:
        return None
    parent = lead_of(lines[above])
    children = (lead for lead in map(lead_of, lines[above + 1 : number]) if lead.marker)
    if child := min(children, key=lambda lead: lead.depth, default=None):
        return child.indent
    nearby = map(lead_of, lines[max(number - 50, 0) : number + 50])
    own = min((lead.indent for lead in nearby if lead.marker and lead.indent), key=len, default=unit)
    indent = parent.indent + (own if own == "\t" or own in ("  ", "   ", "    ") else unit)
    needed = len((parent.indent + parent.marker + parent.gap).expandtabs(4))
    return indent + " " * (needed - len(indent.expandtabs(4)))


def _shallower(lines: Sequence[str], number: int) -> str | None:
    parent = _parent(lines, number)
    if parent is None:
        return "" if lead_of(lines[number]).indent else None
    return lead_of(lines[parent]).indent


def _shared(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((place for place in range(shorter) if one[place] != other[place]), shorter)


def _difference(number: int, old: str, new: str) -> Swap:
    tail = _shared(old[::-1], new[::-1])
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    head = _shared(old, new)
    return swap(number, head, len(old), new[head:])
