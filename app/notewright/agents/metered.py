"""A paid model, whose calls are entered in the ledger before they are made."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.models.base import Listener, Model, ModelInfo, Reply, Request, Scores
from notewright.scenes.evaluator import Evaluation
from notewright.settings import Price

T = TypeVar("T", Reply, Scores)

MESSAGE_TOKENS = 8


class Metered:
    def __init__(self, model: Model, price: Price, evaluation: Evaluation) -> None:
        self._model, self._price, self._evaluation = model, price, evaluation

    @property
    def info(self) -> ModelInfo:
        return self._model.info

    def count(self, text: str) -> int:
        return self._model.count(text)

    def chat(self, request: Request, cancel: Cancel, listen: Listener) -> Reply:
        return self._paid(request, lambda: self._model.chat(request, cancel, listen))

    def score(self, request: Request, choices: Sequence[str], cancel: Cancel, listen: Listener) -> Scores:
        return self._paid(request, lambda: self._model.score(request, choices, cancel, listen))

    def warm(self, request: Request, cancel: Cancel, listen: Listener) -> None:
        self._model.warm(request, cancel, listen)

    def close(self) -> None:
        self._model.close()

    def _paid(self, request: Request, call: Callable[[], T]) -> T:
        """A call that is stopped, or whose server gives no counts, stays entered at its highest cost."""
        evaluation, texts = (
            self._evaluation,
            list(map(repr, (*request.messages, *request.tools))),
        )
        prompt = sum(self.count(text) + MESSAGE_TOKENS for text in texts)
        most = self._cost(prompt, request.max_tokens)
        entry = evaluation.ledger.reserve(evaluation.run.id, self.info.name, most, evaluation.caller.now)
        try:
            result = call()
        except ModelError:
            evaluation.ledger.settle(entry, 0)
            raise
        if result.tokens.prompt:
            evaluation.ledger.settle(entry, self._cost(result.tokens.prompt, result.tokens.reply))
        return result

    def _cost(self, prompt: int, reply: int) -> float:
        return (prompt * self._price.prompt + reply * self._price.reply) / 1e6
