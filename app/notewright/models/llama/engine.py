"""Answers requests with one loaded model, reading as little of each prompt as it can."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from notewright.errors import Cancelled, ModelError
from notewright.models.llama import scoring
from notewright.models.llama.context import Context
from notewright.models.llama.states import States
from notewright.models.llama.vocabulary import Turns, Vocabulary, shared_length
from notewright.models.llama.writing import Writer

Send = Callable[[dict[str, Any]], None]

# Reading fewer tokens than this is too quick to report, or to save when it is stopped half way.
LONG = 96


class Engine:
    def __init__(self, path: Path, states: Path, vocabulary: Vocabulary, context: Context) -> None:
        self._vocabulary, self._context = vocabulary, context
        self._states = States(states, path, context)

    def warm(self, send: Send, turns: Turns, stable: int, personal: bool = False) -> dict[str, Any]:
        self._states.personal = personal
        head = self._vocabulary.head(turns[:stable]) if stable and turns else []
        self._fit(len(head))
        if self._states.held(head) < len(head):
            self._begin(send, head, head, 0)
        return {}

    def chat(
        self,
        send: Send,
        turns: Turns,
        stable: int,
        schema: dict[str, Any] | None,
        max_tokens: int,
        temperature: float,
        personal: bool = False,
    ) -> dict[str, Any]:
        self._states.personal = personal
        prompt = self._vocabulary.prompt(turns)
        limit = min(max_tokens, self._fit(len(prompt)))
        writer = Writer(self._context, self._vocabulary, prompt, schema, temperature)
        cached, progress = self._begin(send, self._head(turns, stable), prompt, 1)
        ended = writer.write(limit, lambda text: send({"text": text}), progress)
        return {"cut": not ended, "tokens": [len(prompt), cached, len(writer.reply)]}

    def score(
        self, send: Send, turns: Turns, stable: int, choices: Sequence[str], personal: bool = False
    ) -> dict[str, Any]:
        self._states.personal = personal
        prompt = self._vocabulary.prompt(turns)
        spelled = [self._vocabulary.continuation(choice) for choice in choices]
        self._fit(len(prompt) + max(map(len, spelled)))
        cached, progress = self._begin(send, self._head(turns, stable), prompt, 1)
        logprobs = scoring.score(
            spelled, self._vocabulary.ends, lambda start: self._context.read(prompt + start, 1, progress)[0]
        )
        return {"logprobs": logprobs, "tokens": [len(prompt), cached, 0]}

    def _head(self, turns: Turns, stable: int) -> list[int]:
        head = self._vocabulary.head(turns[:stable]) if stable else []
        return head if len(head) < self._context.options.window else []

    def _fit(self, size: int) -> int:
        """The room that is left for a reply."""
        window = self._context.options.window
        if size >= window:
            raise ModelError(
                f"The prompt takes {size} tokens, and the model's window holds {window}. "
                "Shorten it, or raise window_tokens in the settings."
            )
        return window - size

    def _begin(
        self, send: Send, head: list[int], prompt: list[int], rows: int
    ) -> tuple[int, Callable[[int], None]]:
        """Bring the stable head into the context and onto the disk.

        Returns how many of the prompt's tokens needed no reading, and a reporter for reading the rest.
        """
        context, states = self._context, self._states
        held = states.held(head) if head else 0
        if min(held, shared_length(head, prompt)) > shared_length(context.tokens, prompt):
            states.restore(head)
            held = states.held(head)
        cached = min(shared_length(context.tokens, prompt), len(prompt) - rows)

        def progress(position: int) -> None:
            if len(prompt) - cached > LONG and position < len(prompt):
                send({"progress": [max(position - cached, 0), len(prompt) - cached]})

        # Saving means cutting the context back to the head, so one that reaches further is left alone.
        if held < len(head) and cached <= len(head):
            try:
                context.read(head, 0, progress)
            except Cancelled:
                if len(context.tokens) > max(held, cached) + LONG:
                    states.save(head)
                raise
            states.save(head)
        return cached, progress
