"""How likely each choice is as the reply, found with as few passes through the model as will do."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from notewright.models.llama.context import Logits
from notewright.models.llama.vocabulary import shared_length

# Choices that begin alike and together are less likely than this share their probability evenly.
WORTH_A_PASS = math.log(0.02)
END = -1


def score(
    choices: Sequence[Sequence[int]], ends: Sequence[int], logits_after: Callable[[list[int]], Logits]
) -> list[float]:
    """Log-probabilities under a grammar of just these choices: the model is asked only where they part."""
    paths = [[*choice, END] for choice in choices]
    logprobs = [0.0] * len(paths)

    def walk(members: list[int], logprob: float) -> None:
        first = paths[members[0]]
        depth = min(shared_length(first, paths[member]) for member in members)
        if depth == len(first) or logprob < WORTH_A_PASS:
            for member in members:
                logprobs[member] = logprob - math.log(len(members))
            return
        branches: dict[int, list[int]] = {}
        for member in members:
            branches.setdefault(paths[member][depth], []).append(member)
        logits = logits_after(first[:depth])
        weights = np.array(
            [
                np.logaddexp.reduce(logits[list(ends)]) if token == END else logits[token]
                for token in branches
            ],
            np.float64,
        )
        for branch, share in zip(branches.values(), weights - np.logaddexp.reduce(weights), strict=True):
            walk(branch, logprob + float(share))

    walk(list(range(len(paths))), 0.0)
    return logprobs
