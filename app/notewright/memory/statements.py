"""What code can tell of a sentence: whether it states something, of whom, and whether it is a preference."""

import re

from notewright.vault.words import stems

# A longer message is mostly pasted text, which is not the person's word.
LONGEST_MESSAGE, FEWEST_WORDS, MOST_WORDS = 600, 3, 40

TO_REMEMBER = re.compile(
    r"(?i)^\W*(?:(?:please|and|also|oh|ok|okay|could you|can you)\W+)*"
    r"(?:remember|memori[sz]e|(?:keep|bear) in mind|for future reference|don['’]t forget(?= that))"
    r"(?! (?:to|when|what|where|who|how|if)\b)(?: that| this)?[\s:,]+"
)
TO_FORGET = re.compile(
    r"(?i)^\W*(?:(?:please|and|also|oh|ok|okay|could you|can you)\W+)*forget(?! (?:about )?it\W*$)"
    r"(?: (?:about|that|what (?:I|you) (?:said|told you|know) about))? +"
)
_PREFERS = re.compile(
    r"(?i)\bI(?: (?:much|really|now|generally))? prefer\b|\bI(?:['’]d| would) rather\b|\bfrom now on\b"
    r"|^(?:please )?(?:always|never|call me \w+\W*$)"
    r"|\bI (?:don['’]t |do not )?(?:like|want)\b.*\b(?:answers|replies)\b"
)
# Without a verb, "my tasks for today" is a request.
_VERB = r"(?:is|are|was|were|has|have|will|\w+n['’]t|\w+(?:s|ed)(?= (?!for |due |of |from |that )))\b"
_STATES = re.compile(
    rf"(?i:i|we|(?:my|our|the) \S+ (?:\S+ )*?{_VERB})\b|[A-Z]\w+(?: [A-Z]\w+)*(?:['’]s| \w+s)\b"
)
_WISHES = re.compile(
    r"(?i)^(?:i|we)(?:['’]d (?:like|love)| would| need| want| have to| should| must| wonder)\b"
    r"|^(?:wh\w+|how|does|is|was|has|thanks|that|this|it|here|there|let)\b"
)
# What follows is handed over to be worked on: "Sum up this mail: …".
_HANDS_OVER = re.compile(
    r"(?i):$|^\W*(?:from|subject|fwd?):|\b(?:wrote|writes|said|says|sent(?: me)?(?: this)?):"
    r"|\b(?:this|these|that|the following|below|here['’]s|here is)\b[^:]{0,60}:\s"
    r"|^\W*(?:(?:please|can you|could you) )*(?:summari[sz]e|sum (?:this )?up|translate|proofread|rewrite"
    r"|rephrase|reply to|respond to|tl;?dr)\b"
)
_QUOTED = re.compile(r'(?m)^[ \t]*>.*|(?s:```.*?(?:```|\Z))|“[^”]*”|"[^"]*"')
# These words are in a reply, or in what is to be written, and set no rule.
_NO_RULE = re.compile(
    r"(?i)^never ?mind\b|\brather not\W*$"
    r"|\bprefer (?:th(?:is|at)|the (?:first|second|third|last|other))(?: one)?\W*$"
    r"|^(?:please )?(?:write|draft|tell(?! me\b)|add|append|create|find|search)\b"
    r".*\b(?:prefer|rather|now on)\b"
)
_LEAD = re.compile(r"(?i)^(?:(?:by the way|btw|fyi|oh|and|also|actually|no|sorry|correction|update)\W+)+")
_SENTENCE = re.compile(r"(?<=[.!?])(?<!\bDr\.)(?<!\bMr\.)(?<!\bMrs\.)(?<!\bSt\.)(?<!\b[A-Z]\.)\s+|\n")
# "X is Y". With the same X, a second such sentence corrects the first.
_FRAME = re.compile(
    r"(?i)((?:my|our|the) .+?|\w+['’]s .+?) (is called|is named|is now|is)\b"
    r"(?: (an? |very |too |not? |\w+ing\b|(?:wrong|broken|expired)\b))?"
)
_ATTRIBUTE = re.compile(
    r"(?i)['’]s |\b(?:number|code|name|size|address|password|birthday|favou?rite|pin|type|budget)\b"
)
_OWNED = re.compile(r"(?i)\b(?:my|our|the) (?:(?:favou?rite|new|old|best|usual) )?(\w+)")


def sentences(text: str) -> list[str]:
    return [each.strip() for each in _SENTENCE.split(text) if each.strip()]


def is_preference(text: str) -> bool:
    return bool(_PREFERS.search(_QUOTED.sub('""', text))) and not _NO_RULE.search(text)


def own_sentences(message: str) -> list[str]:
    """Without what the person only quotes, or hands over to be worked on."""
    if len(message) > LONGEST_MESSAGE or "\n\n" in message.replace("\r", ""):
        return []
    found, end = [], 0
    quotes = [each.span() for each in _QUOTED.finditer(message)]
    for sentence in sentences(message):
        start = message.index(sentence, end)
        end = start + len(sentence)
        if _HANDS_OVER.search(_LEAD.sub("", TO_REMEMBER.sub("", f"{sentence} ")).strip()):
            break
        if not any(first <= start < last for first, last in quotes):
            found.append(sentence)
    return found


def statements(message: str) -> list[str]:
    """The sentences in which the person tells something, rather than asks."""
    found = []
    for sentence in own_sentences(message):
        text = _LEAD.sub("", sentence)
        tells = is_preference(text) or (_STATES.match(text) and not _WISHES.match(text))
        fits = FEWEST_WORDS <= len(text.split()) <= MOST_WORDS
        if tells and fits and "?" not in text and not _NO_RULE.search(text):
            found.append(text[0].upper() + text[1:])
    return found


def frame(text: str) -> frozenset[str]:
    """What the sentence gives the one value of, such as "my dog's name". Empty if it may have several."""
    found = _FRAME.match(text)
    if (
        not found
        or found[3]
        or not (found[2].lower() in ("is called", "is named") or _ATTRIBUTE.search(found[1]))
    ):
        return frozenset()
    return frozenset(stems(found[1]) - {"new"} | ({"name"} if found[2].endswith("ed") else set()))


def subject_of(text: str) -> str:
    if is_preference(text):
        return "Preferences"
    if re.match(r"(?i)(?:i|we)\b", text):
        return "You"
    found = _OWNED.match(text) or re.match(r"(\w+)", text)
    return found[1].capitalize() if found else "Other"
