"""A paid model, whose calls are entered in the ledger before they are made."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.models.base import Listener, Model, ModelInfo, Reply, Request, Scores
from notewright.runs.events import Progress, Text
from notewright.scenes.evaluator import Evaluation
from notewright.settings import Price

T = TypeVar("T", Reply, Scores)

MESSAGE_TOKENS, JSON_TOKENS = 8, 32


class Metered:
    def __init__(self, model: Model, price: Price, evaluation: Evaluation) -> None:
        self._model, self._price, self._evaluation = model, price, evaluation

    @property
    def info(self) -> ModelInfo:
        return self._model.info

    def count(self, text: str) -> int:
        return self._model.count(text)

    def chat(self, request: Request, cancel: Cancel, listen: Listener) -> Reply:
        most = self._cost(self._size(request), request.max_tokens)
        return self._paid(most, lambda hear: self._model.chat(request, cancel, hear), listen)

    def score(self, request: Request, choices: Sequence[str], cancel: Cancel, listen: Listener) -> Scores:
        # A server that gives no probabilities is asked again, for JSON that names a choice.
        reply = 2 * max(map(self.count, choices), default=0) + JSON_TOKENS
        most = 2 * self._cost(self._size(request, choices), reply)
        return self._paid(most, lambda hear: self._model.score(request, choices, cancel, hear), listen)

    def warm(self, request: Request, cancel: Cancel, listen: Listener) -> None:
        self._model.warm(request, cancel, listen)

    def close(self) -> None:
        self._model.close()

    def _paid(self, most: float, call: Callable[[Listener], T], listen: Listener) -> T:
        """A call that is stopped, or breaks off in its reply, stays entered at the `most` it can cost."""
        ledger, replied = self._evaluation.ledger, False

        def hear(event: Text | Progress) -> None:
            nonlocal replied
            replied |= isinstance(event, Text)
            listen(event)

        entry = ledger.reserve(self._evaluation.run.id, self.info.name, most)
        try:
            result = call(hear)
        except ModelError:
            if not replied:
                ledger.settle(entry, 0)
            raise
        if result.tokens.prompt:
            ledger.settle(entry, self._cost(result.tokens.prompt, result.tokens.reply))
        return result

    def _size(self, request: Request, *more: object) -> int:
        parts = (*request.messages, *request.tools, request.schema, *more)
        return sum(self.count(repr(each)) + MESSAGE_TOKENS for each in parts)

    def _cost(self, prompt: int, reply: int) -> float:
        return (prompt * self._price.prompt + reply * self._price.reply) / 1e6
