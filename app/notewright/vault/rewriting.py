"""A passage and a model's rewrite of it: what to send, what to keep of the reply, and how it lands."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from notewright.errors import BadInput, Conflict
from notewright.strings import storable
from notewright.vault.markdown import TAG
from notewright.vault.revisions import Place, Revision, Swap, between, lead_of, past

# A longer passage would not fit in a model's reply.
LONGEST = 3500
PRESETS = {
    "Fix mistakes": "Correct the spelling, grammar and punctuation. Change nothing else.",
    "Shorter": "Make it shorter, in half as many words.",
    "Clearer": "Make it clearer, with plain words and short sentences.",
    "More formal": "Make it formal and professional.",
    "As a list": "Turn it into a bulleted list, with one point on each line.",
}

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+|[^\S\n]*\n|[^\S\n]+|.")
_THINKING = re.compile(r"<think>.*?</think>", re.DOTALL)
_PREAMBLE = re.compile(
    r"(?i)(?:(?:sure|certainly|of course|okay)\b[,.!]?\s*)?"
    r"(?:here(?:['’]s| is| are)\b[^\n:]*:"
    r"|(?:the )?(?:rewritten|revised|corrected|edited)(?: \w+)?(?: is)?:)\s*"
)
_WRAPPERS = (r"```\w*\n(.*)\n```", r"<text>(.*)</text>", r'"""(.*)"""', r'"([^"]*)"', r"“([^“”]*)”")
# What a rewrite should carry over: links, addresses, code, tags, task boxes and numbers.
_FACTS = re.compile(
    rf"!?\[\[.*?\]\]|https?://[^\s)>]*[^\s)>.,;:!?]|`[^`\n]+`|{TAG.pattern}"
    r"|\[[ xX/-]\](?= )|\d+(?:[.,:/-]\d+)*"
)
_ACTIVE = re.compile(r"(?:```|~~~) *(?:ask|automation)\b|🤖|https?://[^\s)>]*[^\s)>.,;:!?]")
_PLAIN = str.maketrans("\u00a0\u202f‘’“”", "  ''\"\"")


def passage_at(lines: Sequence[str], start: Place, end: Place) -> tuple[Place, str]:
    """Where the words to rewrite start, and the words: the selection, or else the cursor's paragraph."""
    if start == end:
        first = last = start.line

        def goes_on(number: int) -> bool:
            if not 0 < number < len(lines):
                return False
            above, lead = lines[number - 1], lead_of(lines[number])
            plain = all(re.search(r"\w", each) and "```" not in each for each in (above, lines[number]))
            return plain and not (lead.marker or lead.hashes or lead_of(above).hashes)

        while goes_on(first):
            first -= 1
        while goes_on(last + 1):
            last += 1
        start, end = Place(first, 0), Place(last, len(lines[last]))
    text = between(lines, start, end).rstrip()
    start, text = past(start, text[: len(text) - len(text.lstrip())]), text.lstrip()
    if "\n" not in text:
        # A small model would drop the bullet or the hashes.
        skipped = max(lead_of(lines[start.line]).length - start.column, 0)
        start, text = Place(start.line, start.column + skipped), text[skipped:]
    if not re.search(r"\w", text):
        raise BadInput("Select the text to rewrite, or put the cursor in a paragraph.")
    if len(text) > LONGEST:
        raise BadInput(f"That is {len(text):,} characters. Select at most {LONGEST:,} to rewrite.")
    return start, text


def bare_reply(reply: str, passage: str) -> str:
    """Without the words and wrapping that a model puts around it, unless the passage had them too."""
    text = _THINKING.sub("", storable(reply).replace("\r\n", "\n").replace("\r", "\n")).strip()
    if (preamble := _PREAMBLE.match(text)) and not re.match(r"(?i)[^\n]{0,20}\bhere|[^\n]{0,30}:", passage):
        text = text[preamble.end() :]
    for wrapper in _WRAPPERS:
        inner = re.fullmatch(wrapper, text, re.DOTALL)
        if inner and not re.fullmatch(wrapper, passage.translate(_PLAIN), re.DOTALL) and passage[0] != "“":
            text = inner[1].strip()
    return text


def changes(passage: str, rewrite: str) -> Iterator[tuple[str, str]]:
    """The passage in pieces, each with what it becomes. A piece that stays is given twice.

    Models type plain spaces and quotes, so a difference in those alone is no change.
    """
    old, new = _TOKEN.findall(passage), _TOKEN.findall(rewrite)
    ours, theirs = (
        [each[-1] if each[-1] == "\n" else each.translate(_PLAIN) for each in side] for side in (old, new)
    )
    steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    gone = come = ""
    for place, (kind, start, end, first, last) in enumerate(steps):
        words = "".join(old[start:end])
        # A lone space between two changes would only chop them up.
        if kind != "equal" or (words == " " and 0 < place < len(steps) - 1):
            gone, come = gone + words, come + "".join(new[first:last])
            continue
        if gone or come:
            yield gone, come
        yield words, words
        gone = come = ""
    if gone or come:
        yield gone, come


def cautions(passage: str, rewrite: str) -> list[str]:
    """What a person could overlook in the diff."""
    old, new = (Counter(each[0] for each in _FACTS.finditer(text)) for text in (passage, rewrite))
    lost = [fact for fact in old if fact not in new]
    added = list(Counter(_ACTIVE.findall(rewrite)) - Counter(_ACTIVE.findall(passage)))
    return [
        f"{words} {', '.join(each[:60] for each in found[:5])}{' and more' * (len(found) > 5)}."
        for words, found in (("It leaves out", lost), ("It adds", added))
        if found
    ]


def landing(lines: Sequence[str], expected: Place, passage: str, rewrite: str) -> Revision:
    """Swap the words that differ, where the passage is now. Conflict if that is in doubt."""
    start, end = expected, past(expected, passage)
    if end.line >= len(lines) or between(lines, start, end) != passage:
        before, *after = "\n".join(lines).split(passage)
        if len(after) != 1:
            raise Conflict("The text has changed since you asked, so it was left alone.")
        start = past(Place(0, 0), before)
    swaps, here, result = [], start, ""
    for old, new in changes(passage, rewrite):
        if old != new:
            swaps.append(Swap(here, past(here, old), new))
        here, result = past(here, old), result + new
    return Revision(swaps, (start, past(start, result)))
