"""Whether a request calls for a skill, going by its description and its `when-not-to-use`."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from notewright.skills.skill import LONGEST_DESCRIPTION, Skill
from notewright.vault.words import STOP_WORDS, stem, words_of

Vectors = NDArray[np.float32]

# The least fit at which a skill is loaded.
FITS = 0.48
# The part of a fit that comes from shared words rather than from meaning, and how many words give all of it.
WORDING, ENOUGH_WORDS = 0.3, 3
# By words alone, it takes two.
FITS_IN_WORDS = 0.6
# Only the start of a long message asks. The rest is its material.
ASKING_CHARACTERS = 300

# Most descriptions have these.
_FILLER = frozenset(
    map(stem, words_of("use user skill ask want need request whenever note like etc not no out"))
)
_BRITISH = re.compile(r"(?<=\w{3})is(?=(?:e|es|ed|ing|ation)$)")
_CLAUSE = re.compile(r"(?<=[.!?])\s+|;\s*")
_NOT_FOR = re.compile(r"(?i)(?:do not|don['’]t|never) (?:use|trigger)\b|not for\b")


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    words = (_BRITISH.sub("iz", word) for word in words_of(text) if word not in STOP_WORDS)
    return frozenset(map(stem, words)) - _FILLER


def asking_part(message: str) -> str:
    first = re.split(r":\s*\n|\n\s*\n", message.strip(), maxsplit=1)[0]
    return first[:ASKING_CHARACTERS]


def is_named(skill: Skill, request: str) -> bool:
    """As in "/minutes" or "use the minutes skill"."""
    name = "[- ]".join(map(re.escape, skill.name.split("-")))
    forms = rf"^/{name}|(?<![\w-]){name}\W? skill|\bskill:? \W?{name}"
    return bool(re.search(rf"(?i)(?:{forms})(?![\w-])", request))


def _clauses(text: str) -> tuple[str, ...]:
    return tuple(filter(None, _CLAUSE.split(text[:LONGEST_DESCRIPTION])))


def _cues(skill: Skill) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What speaks for the skill, and what against. Many descriptions end with "Do not use for…"."""
    clauses = (*_clauses(skill.description), *_clauses(skill.when_to_use))
    uses = tuple(each for each in clauses if not _NOT_FOR.match(each))
    whole = f"{skill.name.replace('-', ' ')}: {' '.join(uses)}"
    against = (*_clauses(skill.when_not_to_use), *(each for each in clauses if each not in uses))
    return (whole, *uses), against


class Matcher:
    def __init__(
        self, request: str, meaning: Vectors | None, embed: Callable[[tuple[str, ...]], Vectors] | None
    ) -> None:
        """`meaning` is the request's vector, and `embed` gives descriptions'. Without them, words decide."""
        self._words = stems(request)
        self._meaning = meaning
        self._embed = embed
        self._least = FITS if embed else FITS_IN_WORDS

    def fit(self, skill: Skill) -> float:
        """From about 0 to 1, and 0 if it is too little."""
        fit = self._best(_cues(skill)[0])
        return fit if fit >= self._least else 0

    def rules_out(self, skill: Skill) -> bool:
        """Whether the request has all the words of a case that the skill is not for, or is more like one."""
        uses, against = _cues(skill)
        if any(stems(case) and stems(case) <= self._words for case in against):
            return True
        return bool(against) and self._best(against) >= max(self._least, self._best(uses))

    def _best(self, cues: tuple[str, ...]) -> float:
        wording = np.array([min(len(self._words & stems(cue)) / ENOUGH_WORDS, 1) for cue in cues])
        if self._embed is None or self._meaning is None:
            return float(wording.max())
        cosines = np.einsum("cf,f->c", self._embed(cues), self._meaning)
        # A request's own subject draws its meaning away from any description, so enough words will do.
        return float(np.maximum(WORDING * wording + (1 - WORDING) * cosines, FITS * wording).max())
