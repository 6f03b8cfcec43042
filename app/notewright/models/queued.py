"""One queue in front of each model, in which a person's request overtakes background work."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from notewright.cancel import Cancel
from notewright.errors import Cancelled
from notewright.models.base import Listener, Model, ModelInfo, Reply, Request, Scores
from notewright.runs.events import Progress, Text

T = TypeVar("T")

# A run is several requests in a row. Background work must not slip between them and evict their prompt.
QUIET_SECONDS = 0.5


class Queued:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._changed = threading.Condition()
        # A turn is the token that stops it, and whether it is background work.
        self._waiting: list[tuple[Cancel, bool]] = []
        self._running: tuple[Cancel, bool] | None = None
        self._quiet_at = 0.0
        self._closings = 0

    @property
    def info(self) -> ModelInfo:
        return self.model.info

    def count(self, text: str) -> int:
        return self.model.count(text)

    def chat(self, request: Request, cancel: Cancel, listen: Listener) -> Reply:
        if not request.background:
            return self._run(request, cancel, lambda stop: self.model.chat(request, stop, listen))

        # Work that is overtaken starts again, so its text is passed on only once it is whole.
        def quietly(event: Text | Progress) -> None:
            if not isinstance(event, Text):
                listen(event)

        reply = self._run(request, cancel, lambda stop: self.model.chat(request, stop, quietly))
        if reply.text:
            listen(Text(reply.text))
        return reply

    def score(self, request: Request, choices: Sequence[str], cancel: Cancel, listen: Listener) -> Scores:
        return self._run(request, cancel, lambda stop: self.model.score(request, choices, stop, listen))

    def warm(self, request: Request, cancel: Cancel, listen: Listener) -> None:
        self._run(request, cancel, lambda stop: self.model.warm(request, stop, listen))

    def close(self) -> None:
        """Stop what runs and what waits, which would otherwise load the model again."""
        with self._changed:
            turns = [*self._waiting, *([self._running] if self._running else [])]
            self._closings += 1
        for stop, _ in turns:
            stop.set()
        self.model.close()

    def _run(self, request: Request, cancel: Cancel, work: Callable[[Cancel], T]) -> T:
        closings = self._closings
        while True:
            stop = Cancel()
            try:
                with cancel.calling(stop.set), self._turn(stop, request.background):
                    return work(stop)
            except Cancelled:
                if cancel.is_set() or not stop.is_set() or closings != self._closings:
                    raise

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    @contextmanager
    def _turn(self, stop: Cancel, background: bool) -> Iterator[None]:
        turn = (stop, background)
        with stop.calling(self._wake), self._changed:
            self._waiting.append(turn)
            try:
                if not background and self._running and self._running[1]:
                    self._running[0].set()
                while True:
                    stop.check()
                    pause = self._quiet_at - time.monotonic() if background else 0
                    if pause <= 0 and not self._running and min(self._waiting, key=lambda t: t[1]) is turn:
                        break
                    self._changed.wait(pause if pause > 0 else None)
                self._running = turn
            finally:
                self._waiting.remove(turn)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running = None
                if not background:
                    self._quiet_at = time.monotonic() + QUIET_SECONDS
                self._changed.notify_all()
