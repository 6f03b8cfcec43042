"""Which of many short texts, such as tasks or titles, a person's loose words mean."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal

from notewright.vault.dates import MONTHS, WEEKDAYS
from notewright.vault.words import STOP_WORDS, stem, words_of

# A thing names the subject. Actions and times are shared by many tasks, and fillers only point at one.
Kind = Literal["thing", "action", "time", "filler"]

_WEIGHTS: dict[Kind, float] = {"thing": 1, "action": 0.6, "time": 0.6, "filler": 0.35}
# What a word costs when the candidate lacks it, unless the candidate says something else in its place.
_LACKING: dict[Kind, float] = {"thing": 0.5, "action": 0.2, "time": 0.15, "filler": 0}
_FILLERS = (
    "task todo item one thing stuff entry reminder note file page doc document list folder project named "
    "titled tag tagged related finish complete done mark tick due open need out off already finally "
    "reschedule postpone everything none null"
)
# The words in one group can stand for each other.
_ACTIONS = (
    "call phone ring; buy get order purchase pick; email mail message text send reply contact; write draft; "
    "book schedule arrange reserve appointment reservation; pay payment bill; fix repair mend; meet meeting; "
    "review check read; clean tidy wash; submit hand; make prepare create; cancel; renew; update; return; "
    "print; sign; take; ask; find; sell; plan; visit; go"
)
_TIMES = "today tonight tomorrow yesterday overdue week weekend month morning afternoon evening next last"

# How alike two words are, where 1 is the same stem.
SLIP, DOUBTFUL, RELATED = 0.85, 0.7, 0.65
# A word found beside the candidate (in its note's title or folder) ranks below one found in it.
BESIDE = 0.7
# The share of the words that a candidate must account for, to be taken or just to be mentioned.
GOOD, NEAR = 0.75, 0.2
# Candidates whose scores differ by less than this fit about equally.
MARGIN = 0.2


@dataclass(frozen=True)
class Candidate:
    text: str
    context: str = ""


@dataclass(frozen=True)
class Fit:
    # The candidate's place in the list that was given.
    place: int
    score: float
    coverage: float
    # Every word that matters was found; every word of the candidate was said.
    all_found: bool
    all_said: bool
    # The words meet the candidate's own text, not only its context or a filler.
    direct: bool


@cache
def _groups() -> dict[str, int]:
    return {stem(word): n for n, group in enumerate(_ACTIONS.split(";")) for word in group.split()}


@cache
def _kinds() -> dict[str, Kind]:
    kinds: dict[str, Kind] = dict.fromkeys(_groups(), "action")
    kinds |= {stem(word): "filler" for word in _FILLERS.split()}
    return kinds | {stem(word): "time" for word in _TIMES.split()}


def _kind(word: str) -> Kind:
    if len(word) > 3 and (word in WEEKDAYS or word in MONTHS):
        return "time"
    return _kinds().get(stem(word), "thing")


@lru_cache(maxsize=65536)
def _content(text: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(text) if word not in STOP_WORDS)


def says_something(text: str) -> bool:
    return any(_kind(word) != "filler" for word in _content(text))


def slip(said: str, word: str) -> float:
    """How likely `said`, which no candidate holds, is `word` mistyped or cut short."""
    from rapidfuzz.distance import OSA

    if not (said.isalpha() and word.isalpha()) or min(len(said), len(word)) < 3:
        return 0
    slips = OSA.distance(said, word, score_cutoff=2)
    size = max(len(said), len(word))
    if slips == 1 and (sorted(said) == sorted(word) or size > 5):
        return SLIP
    # Among short words, one letter changed or added at the end is often another word: "rent", "rest".
    if slips == 1 and len(said) != len(word):
        return SLIP if size == 5 else 0 if said[:3] == word[:3] else DOUBTFUL
    if slips == 2 and size > 8:
        return SLIP
    short, long = sorted((stem(said), stem(word)), key=len)
    if len(short) > 4 and long.startswith(short) and len(long) - len(short) < 4:
        return SLIP
    mistyped = (slips == 1 and size == 5) or (len(short) > 4 and OSA.distance(short, long) == 1)
    return DOUBTFUL if mistyped or (len(said) > 3 and word.startswith(said)) else 0


def _alike(said: str, vocabulary: set[str]) -> dict[str, float]:
    """The candidates' words that this one can mean."""
    root = stem(said)
    found = {word: 1.0 for word in vocabulary if stem(word) == root}
    if not found and _kind(said) == "thing":
        found = {word: how for word in vocabulary if word[0] in said[:2] and (how := slip(said, word))}
        found = {word: how for word, how in found.items() if word[0] == said[0] or word[1] == said[0]}
    if root in _groups():
        related = (word for word in vocabulary if _groups().get(stem(word)) == _groups()[root])
        found = dict.fromkeys(related, RELATED) | found
    return found


def _respace(text: str, candidates: Sequence[Candidate], vocabulary: set[str]) -> list[str]:
    """The words, joined or split as the candidates write them: "kick off", "kickoff"."""
    said = list(words_of(text))
    pairs = {pair for each in candidates for pair in pairwise(words_of(each.text))}
    split = {first + second: [first, second] for first, second in pairs}
    found: list[str] = []
    while said:
        word = said.pop(0)
        if said and word + said[0] in vocabulary and (word, said[0]) not in pairs and word not in STOP_WORDS:
            found.append(word + said.pop(0))
        else:
            found += [word] if word in vocabulary or word in STOP_WORDS else split.get(word, [word])
    return list(dict.fromkeys(word for word in found if word not in STOP_WORDS))


def rank(text: str, candidates: Sequence[Candidate]) -> list[Fit]:
    """The candidates that share anything with the words, best first."""
    holders = Counter(word for each in candidates for word in {*_content(each.text), *_content(each.context)})
    vocabulary = set(holders)
    alike = {word: _alike(word, vocabulary) for word in _respace(text, candidates, vocabulary)}
    capitals = {word for raw in text.split()[1:] if raw[0].isupper() for word in words_of(raw)}
    # A name, a number or a word that other candidates hold is never just an extra.
    pointed = {word for word in alike if word in capitals or word in vocabulary or not word.isalpha()}
    rarity = {
        word: 1 / (1 + math.log10(max(sum(holders[each] for each in found if found[each] > RELATED), 1)) / 2)
        for word, found in alike.items()
    }
    wanted = {word for found in alike.values() for word in found}
    fits = [
        _fit(place, each, alike, rarity, pointed)
        for place, each in enumerate(candidates)
        if not wanted.isdisjoint(_content(each.text) + _content(each.context))
    ]
    return sorted(fits, key=lambda fit: (-fit.score, -fit.coverage, fit.place))


def _fit(
    place: int,
    candidate: Candidate,
    alike: dict[str, dict[str, float]],
    rarity: dict[str, float],
    pointed: set[str],
) -> Fit:
    own, beside = _content(candidate.text), _content(candidate.context)
    unsaid = {_kind(word) for word in own if not any(word in found for found in alike.values())} - {"filler"}
    score = most = covered = cost = 0.0
    all_found, direct = True, False
    for word, found in alike.items():
        kind = _kind(word)
        weight = _WEIGHTS[kind]
        inside = max((found.get(each, 0) for each in own), default=0)
        how = max(
            inside, max((found.get(each, 0) for each in beside if found.get(each) != RELATED), default=0)
        )
        score += weight * rarity[word] * max(inside, how * BESIDE)
        most += weight * rarity[word]
        covered += weight * how
        # "Pay the plumber" is not "Call the plumber", nor is Acme's invoice Globex's.
        clash = kind in unsaid or (kind == "thing" and word in pointed)
        cost += weight if how else 2 * weight if clash else _LACKING[kind]
        all_found &= how > RELATED or kind == "filler"
        direct |= inside > 0 and kind != "filler"
    return Fit(place, score / most, covered / cost if cost else 0, all_found, not unsaid, direct)


def leaders(fits: list[Fit]) -> list[Fit]:
    """The good fits that are about as good as the best: one, if the words settle it."""
    good = [fit for fit in fits if fit.coverage >= GOOD]
    close = [fit for fit in good if good[0].score - fit.score < MARGIN]
    whole = [fit for fit in close if fit.all_said and fit.score >= good[0].score - 1e-9]
    return whole or close


def nearest(fits: list[Fit]) -> Fit | None:
    return next((fit for fit in fits if fit.coverage >= NEAR and fit.direct), None)
