"""Text as the keyword index holds it: words without case or accents, with spaces between.

SQLite stems English. Russian and Arabic are stemmed here, and scripts whose words are not set apart, or
carry their particles, are cut into characters and searched as pairs.
"""

import re
import unicodedata
from functools import lru_cache

THAI, KANA, HAN, HANGUL = (
    "\u0e00-\u0e7f",
    "\u3040-\u30ff",
    "\u3400-\u9fff\U00020000-\U0003134f",
    "\uac00-\ud7a3",
)
UNSPACED = re.compile(f"[{THAI}{KANA}{HAN}{HANGUL}]")

_APOSTROPHE = re.compile(r"'(?:s\b|(?<=\w')(?=\w))")
# Names that would otherwise be a bare letter.
_SIGNED = re.compile(r"(?<![a-z0-9])(?:c\+\+|[cf]#)(?![a-z])")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
# Letters that Unicode does not take apart but people type plainly, and Arabic's interchangeable forms.
_PLAIN = {
    **{"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"},
    **{"ٱ": "ا", "ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ـ": ""},
}
_STEMMED = re.compile("[а-я]{4,40}|[\u0621-\u064a]{4,40}")
# The endings of nouns, adjectives and verbs, with the short i already folded into и.
_RUSSIAN = re.compile(
    "(.{3,}?)(?:[иь]?(?:[ая]ми|[ая]х|[аяое]м|[ое]и|[аяоеуюыи])|[ое]в|ь"
    "|[ое](?:го|му|е)|[ыи](?:ми?|х|е|и)|[ая]я|[ую]ю"
    "|[аяеи](?:ть|л[аои]?)(?:ся|сь)?|[ая]?(?:ешь|ете?|ем|ют?)(?:ся|сь)?|(?:ишь|ите|ут|ят)(?:ся|сь)?)?"
)
# The article with what joins it, then plural and possessive endings. A bare "and" goes only from long words.
_ARABIC = re.compile(
    "(?:[وف]?(?:[بك]?ال|لل)(?=..))?(?:و(?=....))?(.{2,}?)(?:(?<=...)(?:ات|ون|ين|ان|يه|ت?(?:ها|هم|نا|ه|ي)))?"
)


def spaced(text: str) -> str:
    text = text.lower()
    if "c++" in text or "c#" in text or "f#" in text:
        text = _SIGNED.sub(lambda name: name[0].replace("+", "plus").replace("#", "sharp") + " ", text)
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda run: _folded(run[0]), text)
    if "'" in text:
        text = _APOSTROPHE.sub("", text)
    return text.encode().translate(_SPACES).decode()


@lru_cache(maxsize=65536)
def _folded(run: str) -> str:
    # Composed first: that joins Korean letters into syllables, and a kana with its voicing mark.
    text = "".join(map(_character, unicodedata.normalize("NFKC", run.replace("™", " ")).casefold()))
    return _STEMMED.sub(lambda word: _stem(word[0]), text)


@lru_cache(maxsize=65536)
def _character(character: str) -> str:
    kind = unicodedata.category(character)
    if character in "’ʼ":
        return "'"
    if kind == "Nd":
        return str(unicodedata.digit(character))
    if kind[0] not in "LMN":
        return "" if character in "\u00ad\u200c\u200d" else " "
    if UNSPACED.match(character):
        return f" {character} "
    if "\ufe00" <= character <= "\ufe0f":
        return ""
    parts = unicodedata.normalize("NFD", character)
    return "".join(_PLAIN.get(each, each) for each in parts if not unicodedata.combining(each))


def _stem(word: str) -> str:
    pattern = _RUSSIAN if word[0] <= "я" else _ARABIC
    # Again and again, since a word's root may itself end as if it had an ending.
    while (match := pattern.fullmatch(word)) and match[1] != word:
        word = match[1]
    return word
