"""Writing a reply: free, or under a JSON Schema."""

import codecs
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import llguidance
import numpy as np

from notewright.errors import ModelError
from notewright.models.llama.context import MAX_ROWS, Context, Logits
from notewright.models.llama.vocabulary import Vocabulary

# How many tokens must match the prompt, and how many are then guessed. On a CPU a guess costs about half
# of what it can save, so only a long match earns a long guess.
GUESSES = ((16, MAX_ROWS - 1), (4, 3))
# A reply is ended once this many tokens, and three whole rounds, only repeat themselves.
LOOP_TOKENS = 48


@lru_cache(32)
def _compile(guide: llguidance.LLTokenizer, schema: str) -> llguidance.LLMatcher:
    grammar = llguidance.LLMatcher.grammar_from_json_schema(
        schema,
        overrides={
            "item_separator": ", ",
            "key_separator": ": ",
            "whitespace_flexible": False,
            # Keywords that a grammar cannot enforce, such as uniqueItems, are left to the caller's check.
            "lenient": True,
            "coerce_one_of": True,
        },
    )
    return llguidance.LLMatcher(guide, grammar, log_level=0)


def _check(matcher: llguidance.LLMatcher) -> None:
    if matcher.is_error():
        reason = matcher.get_error().splitlines()[0][:200]
        raise ModelError(f"The reply cannot be held to its JSON Schema: {reason}. Simplify the schema.")


def loops(tokens: list[int]) -> int:
    """The length of the tail that only repeats itself, or 0."""
    for period in range(1, len(tokens) // 3 + 1):
        span = max(3 * period, LOOP_TOKENS)
        if tokens[-1] == tokens[-1 - period] and span <= len(tokens):
            tail = tokens[-span:]
            if tail[period:] == tail[:-period]:
                return span
    return 0


class Writer:
    """One reply to one prompt."""

    def __init__(
        self,
        context: Context,
        vocabulary: Vocabulary,
        prompt: list[int],
        schema: dict[str, Any] | None,
        temperature: float,
    ) -> None:
        self.reply: list[int] = []
        self._context, self._vocabulary, self._prompt = context, vocabulary, prompt
        self._temperature, self._random = temperature, np.random.default_rng() if temperature > 0 else None
        self._source = b"".join(map(vocabulary.piece, prompt))
        self._matcher = None
        if schema is not None:
            self._matcher = _compile(vocabulary.guide, json.dumps(schema)).deep_copy()
            _check(self._matcher)
        # Logits from the last pass, by the reply that they follow.
        self._ahead: dict[tuple[int, ...], Logits] = {}

    def write(self, limit: int, say: Callable[[str], None], progress: Callable[[int], None]) -> bool:
        """Returns whether the reply ended by itself."""
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        matcher, piece = self._matcher, self._vocabulary.piece
        while not (matcher and matcher.is_stopped()):
            if len(self.reply) >= limit:
                return False
            tokens = matcher.compute_ff_tokens() if matcher and self._context.options.batch_forced else []
            tokens = tokens[: limit - len(self.reply)] or [self._choose(limit, progress)]
            if tokens[0] in self._vocabulary.ends:
                break
            if matcher:
                matcher.consume_tokens(tokens)
                _check(matcher)
            self.reply += tokens
            if text := decoder.decode(b"".join(map(piece, tokens))):
                say(text)
            if (span := loops(self.reply)) and b"".join(map(piece, self.reply[-span:])) not in self._source:
                return False
        return True

    def _choose(self, limit: int, progress: Callable[[int], None]) -> int:
        allowed = None
        if self._matcher:
            allowed = np.flatnonzero(np.frombuffer(self._matcher.compute_logit_bias(), np.uint8))
            _check(self._matcher)
            if len(allowed) == 1 and self._context.options.batch_forced:
                return int(allowed[0])
        if tuple(self.reply) not in self._ahead:
            guess = self._guess()[: limit - len(self.reply) - 1]
            rows = self._context.read([*self._prompt, *self.reply, *guess], len(guess) + 1, progress)
            self._ahead = {(*self.reply, *guess[:i]): row for i, row in enumerate(rows)}
        logits = self._ahead[tuple(self.reply)]
        if allowed is not None:
            logits = logits[allowed]
        if self._random:
            # Sampling, among tokens at least a twentieth as likely as the best.
            noisy = logits / self._temperature + self._random.gumbel(size=len(logits))
            logits = np.where(logits > logits.max() - 3, noisy, -np.inf)
        best = int(logits.argmax())
        return best if allowed is None else int(allowed[best])

    def _guess(self) -> list[int]:
        """If the reply ends in words from the prompt, what follows them there. It never changes the reply."""
        if not (self._context.options.draft and self._context.can_rewind):
            return []
        for length, size in GUESSES:
            tail = b"".join(map(self._vocabulary.piece, self.reply[-length:]))
            if len(self.reply) >= length and (at := self._source.rfind(tail)) >= 0:
                following = self._source[at + len(tail) :][: 12 * size].decode(errors="ignore")
                guess = self._vocabulary.continuation(following)[:size]
                return guess[: self._matcher.validate_tokens(guess)] if self._matcher else guess
        return []
