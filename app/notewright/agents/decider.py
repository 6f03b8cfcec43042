"""Answers "which one?" and "yes or no?" with a confidence, and generates nothing.

Two kinds of evidence are added: the model's log-probability of each choice's name, and how near the text
lies to each choice's description and examples.
"""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from notewright.agents.nearness import Vectors, covered, nearness, thin
from notewright.cancel import Cancel
from notewright.errors import BadInput
from notewright.folders import read_text, shipped
from notewright.models.base import Listener, Message, Model, Request, Tokens
from notewright.models.embedder import Embedder

# A small model is often sure and wrong, so its word against a choice counts only this far.
LOWEST_LOGPROB = -8.0
# Against a choice that it has hardly been shown, it counts for little.
LOWEST_IF_THIN = -1.5
# What the stable prompt may take: this share of the window, and no more tokens than are quick to load.
PROMPT_TOKENS = 1850
PROMPT_SHARE = 0.45
# How many of the nearest choices are brought in when the prompt cannot hold them all.
GUESTS = 3
# How far behind the nearest choice, in log-probability, one can be and still win.
IN_REACH = 4.0
# How many of each choice's examples the prompt shows. A few choices shown well beat many shown twice.
LEAST_ROUNDS, MOST_ROUNDS = 3, 12
NAME_TOKENS = 24
TURN_TOKENS = 6


@dataclass(frozen=True)
class Choice:
    name: str
    description: str = ""
    examples: tuple[str, ...] = ()
    # Added to its score, in log-probability: what the caller knows beyond the text.
    lean: float = 0.0
    # It stands for what no other choice covers, so it gives up the examples that one does.
    fallback: bool = False
    # It is seldom on offer, so it takes no room in the stable prompt.
    guest: bool = False


@dataclass(frozen=True)
class Matter:
    """What is to be decided."""

    question: str
    choices: tuple[Choice, ...]
    # The log-probability that one unit of nearness is worth.
    nearness: float = 6.0
    # A lead by nearness that settles it without the model.
    clear_lead: float = math.inf


@cache
def matter(name: str) -> Matter:
    """One of the built-in decisions."""
    data: dict[str, Any] = json.loads(read_text(shipped("resources") / "decisions.json"))[name]
    choices = (Choice(c["name"], c.get("description", ""), (*c["examples"],)) for c in data.pop("choices"))
    return Matter(choices=tuple(choices), **data)


@dataclass(frozen=True)
class Decision:
    # The probability of each choice, best first.
    chances: dict[str, float]
    tokens: Tokens
    seconds: float

    @property
    def choice(self) -> str:
        return next(iter(self.chances))

    @property
    def confidence(self) -> float:
        return self.chances[self.choice]


@dataclass(frozen=True)
class Decider:
    model: Model
    embedder: Embedder | None
    # Nobody is waiting, so a person's request may overtake it.
    background: bool = False

    def decide(
        self, matter: Matter, text: str, cancel: Cancel, listen: Listener
    ) -> tuple[Decision, Request | None]:
        """The decision, and what the model was asked, if it was."""
        choices = matter.choices
        scores = np.array([choice.lean for choice in choices], float)
        if matter.nearness:
            scores += matter.nearness * self.near(matter, text)
        second, best = np.sort(scores)[-2:]
        if self.embedder and best - second >= matter.clear_lead:
            return Decision(_chances(choices, scores), Tokens(), 0), None
        if self.model.count(text) > self.model.info.window * (0.9 - PROMPT_SHARE):
            raise BadInput(
                f"The text is too long to decide on in a window of {self.model.info.window} tokens."
            )
        stable, seated = self.prompt(matter)
        asked = [i for i, choice in enumerate(choices) if choice.name in seated]
        guests = [int(i) for i in np.argsort(-scores) if i not in asked and scores[i] > best - IN_REACH]
        asked += guests[:GUESTS]
        introduced = [message for i in reversed(guests[:GUESTS]) for message in _introduce(choices[i])]
        request = Request(
            [*stable, *introduced, Message("user", text)],
            len(stable),
            max_tokens=NAME_TOKENS,
            background=self.background,
        )
        began = time.perf_counter()
        scored = self.model.score(request, [choices[i].name for i in asked], cancel, listen)
        seconds = time.perf_counter() - began
        lowest = np.where(
            thin(tuple(map(_texts, choices))) & bool(self.embedder), LOWEST_IF_THIN, LOWEST_LOGPROB
        )
        scores = scores[asked] + np.maximum(scored.logprobs, lowest[asked])
        return Decision(_chances([choices[i] for i in asked], scores), scored.tokens, seconds), request

    def near(self, matter: Matter, text: str) -> Vectors:
        return nearness(self.embedder, tuple(map(_texts, self._plain(matter))), text)

    def prompt(self, matter: Matter) -> tuple[tuple[Message, ...], set[str]]:
        """The stable messages, and the names of the choices that they cover."""
        return _prompt(self.model, matter.question, self._plain(matter))

    def _plain(self, matter: Matter) -> tuple[Choice, ...]:
        return _uncovered(self.embedder, tuple(replace(choice, lean=0) for choice in matter.choices))

    def prepare(self, matter: Matter) -> list[Message]:
        """Fit the nearness ahead of the first decision. Gives the stable messages, for the model to read."""
        if matter.nearness:
            self.near(matter, "")
        return list(self.prompt(matter)[0])


def _chances(choices: Sequence[Choice], scores: NDArray[np.float64]) -> dict[str, float]:
    weights = np.exp(scores - scores.max())
    return {choices[i].name: float(weights[i] / weights.sum()) for i in np.argsort(-scores, kind="stable")}


def _texts(choice: Choice) -> tuple[str, ...]:
    return (*choice.examples, f"{choice.name.replace('_', ' ')}: {choice.description}".strip(": "))


@lru_cache(maxsize=32)
def _uncovered(embedder: Embedder | None, choices: tuple[Choice, ...]) -> tuple[Choice, ...]:
    others = tuple(_texts(choice) for choice in choices if not (choice.fallback or choice.guest))

    def narrowed(choice: Choice) -> Choice:
        if not (embedder and choice.fallback):
            return choice
        taken = covered(embedder, _texts(choice), others)
        return replace(choice, examples=tuple(say for i, say in enumerate(choice.examples) if not taken[i]))

    return tuple(map(narrowed, choices))


def _shot(choice: Choice, say: str) -> tuple[Message, Message]:
    return Message("user", say), Message("assistant", choice.name)


def _introduce(choice: Choice) -> tuple[Message, Message]:
    return _shot(choice, choice.examples[0] if choice.examples else choice.description or choice.name)


@lru_cache(maxsize=32)
def _prompt(model: Model, question: str, choices: tuple[Choice, ...]) -> tuple[tuple[Message, ...], set[str]]:
    def cost(choice: Choice, says: Sequence[str]) -> int:
        return sum(model.count(f"{say} {choice.name}") + 2 * TURN_TOKENS for say in says)

    room = min(int(model.info.window * PROMPT_SHARE), PROMPT_TOKENS) - model.count(question)
    # Beside choices that are shown many times, one that is only listed would never be picked.
    shown = any(choice.examples for choice in choices)
    seated: dict[Choice, str] = {}
    for choice in choices:
        line = f"{choice.name}: {choice.description}" if choice.description else choice.name
        needed = model.count(line) + cost(choice, choice.examples[:LEAST_ROUNDS])
        if (choice.examples or not shown) and not choice.guest and (needed <= room or not seated):
            room -= needed
            seated[choice] = line
    rounds = LEAST_ROUNDS
    while rounds < MOST_ROUNDS:
        room -= sum(cost(choice, choice.examples[rounds : rounds + 1]) for choice in seated)
        if room < 0:
            break
        rounds += 1
    shots = [(choice, say) for choice in seated for say in choice.examples[:rounds]]
    # Mixed, and the same every time: a model copies any order that it can see.
    order = np.random.RandomState(0).permutation(len(shots))
    listed = "\n".join(seated.values())
    system = Message("system", f"{question}\nReply with one of these, and nothing else:\n{listed}")
    return (system, *(message for i in order for message in _shot(*shots[i]))), {c.name for c in seated}
