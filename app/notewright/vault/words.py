"""Words as matching and search compare them, and the little English that they need."""

import re
import threading
from functools import cache, lru_cache

import apsw

from notewright.strings import fold

# Chinese, Japanese and Thai put no spaces between words, so each character stands alone.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_APOSTROPHE = re.compile(r"['’]s\b|(?<=\w)['’](?=\w)")


def _list(text: str) -> list[str]:
    return text.split()


STOP_WORDS = frozenset(
    _list(
        "a about all also am an and any anything are as at be been being but by can could did do does doing "
        "dont for from had has have he her here him his how i if im in into is it its ive just me mine my of "
        "on or our please re regarding she should so some something than that the their them then there "
        "these they this those to up us was we were what when where which who whom whose why will with would "
        "you your"
    )
)

# What a stemmer cannot undo.
_IRREGULAR = dict(
    pair.split(":")
    for pair in _list(
        "bought:buy paid:pay sent:send wrote:write written:write took:take taken:take made:make got:get "
        "gave:give given:give went:go gone:go met:meet rang:ring sold:sell told:tell brought:bring "
        "built:build found:find fed:feed ran:run saw:see seen:see spoke:speak spoken:speak taught:teach "
        "threw:throw thrown:throw swept:sweep hung:hang chose:choose chosen:choose drew:draw drove:drive "
        "ate:eat flew:fly kept:keep lent:lend spent:spend children:child people:person teeth:tooth "
        "feet:foot mom:mum"
    )
)
_stemming = threading.Lock()


def words_of(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(_APOSTROPHE.sub("", fold(text))))


@cache
def _porter() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii"])


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The stem of a folded word, by the Porter stemmer that SQLite carries."""
    word = _IRREGULAR.get(word, word)
    if not (word.isascii() and word.isalpha()):
        return word
    with _stemming:
        [token] = _porter()(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    return str(token[-1])


def stems(text: str) -> set[str]:
    """Of the words that carry meaning."""
    return {stem(word) for word in words_of(text) if word not in STOP_WORDS}
