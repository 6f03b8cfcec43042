"""The part of a note that a link's `#Heading` or `#^block` means."""

import re
import unicodedata

from notewright.errors import Conflict
from notewright.vault.markdown import Heading, Outline, outline
from notewright.vault.text import splice

BLOCK_ID = re.compile(r"(?:^|(?<=\s)|(?<=\]\]))\^([A-Za-z0-9-]+)\s*$")


def heading_part(heading: str) -> str:
    """A heading as it is written after a link's "#": without what would end the link."""
    return " ".join(re.sub(r"[#|^\\\[\]]|%%", " ", heading).split())


def _loose(heading: str) -> str:
    """Links leave punctuation out, and other programs write `#my-heading`."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", heading).casefold()))


def lines_of(text: str, part: str) -> tuple[int, int] | None:
    """The first and last line, from 1, of `Heading`, `Outer#Inner` or `^id`. None if there is none."""
    shape = outline(text)
    names = [name.strip() for name in part.split("#") if name.strip()]
    if names and names[-1].startswith("^"):
        line = block_ids(text).get(names[-1][1:].lower())
        return _block(shape, line) if line else None
    first, last = shape.front, len(shape.lines)
    for name in names:
        inside = [each for each in shape.headings if first < each.line <= last]
        heading = _named(inside, name)
        if heading is None:
            return None
        first = heading.line
        last = next(
            (each.line - 1 for each in inside if each.line > first and each.level <= heading.level), last
        )
    return (first, last) if names else (first + 1, last)


def block_ids(text: str) -> dict[str, int]:
    """Each block id in lower case, without its "^", and its line."""
    shape, found = outline(text), dict[str, int]()
    for number, line in enumerate(shape.lines, 1):
        if (
            "^" in line
            and number > shape.front
            and number not in shape.code
            and (mark := BLOCK_ID.search(line))
        ):
            found.setdefault(mark[1].lower(), number)
    return found


def blocks(text: str) -> dict[int, str]:
    """The last line of each paragraph and list item, where a block id goes, with its words."""
    shape, found, words = outline(text), dict[int, str](), list[str]()
    headings = {n for each in shape.headings for n in range(each.line, each.end_line + 1)}

    def is_prose(number: int) -> bool:
        line = shape.lines[number - 1].strip(" \t>") if number <= len(shape.lines) else ""
        return (
            bool(re.search(r"\w", line))
            and line[0] != "|"
            and shape.is_live(number)
            and number not in headings
        )

    for number, line in enumerate(shape.lines, 1):
        if is_prose(number):
            words.append(line.strip(" \t>"))
            if number + 1 in shape.items or not is_prose(number + 1):
                found[number], words = " ".join(words), []
    return found


def with_block_id(text: str, number: int, words: str, block_id: str) -> str:
    """Give an id to one of `blocks`."""
    if blocks(text).get(number) != words:
        raise Conflict("That note has changed meanwhile, so its block got no id. Choose the block again.")
    line = outline(text).lines[number - 1]
    return splice(text, number - 1, number, [f"{line}{'' if line.endswith(' ') else ' '}^{block_id}"])


def _named(headings: list[Heading], name: str) -> Heading | None:
    for key in (lambda text: heading_part(text).casefold(), _loose):
        if (wanted := key(name)) and (found := [each for each in headings if key(each.text) == wanted]):
            return found[0]
    return None


def _block(shape: Outline, line: int) -> tuple[int, int]:
    lines, last = shape.lines, line
    if lines[line - 1].lstrip().startswith("^"):
        # On a line of its own, it names the whole list, quote, table or code above it.
        last = next((n for n in range(line - 1, shape.front, -1) if lines[n - 1].strip()), line)
        if fence := next((each for each in shape.fences if each.end_line == last), None):
            return fence.line, last
    elif items := [first for first, end in shape.items.items() if first <= line <= end]:
        return max(items), shape.items[max(items)]
    ends = {shape.front, *(each.end_line for each in shape.headings), *shape.code}
    first = last
    while first - 1 not in ends and last not in ends and lines[first - 2].strip():
        first -= 1
    return first, last
