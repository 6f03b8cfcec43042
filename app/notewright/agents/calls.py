"""A run's model calls: each is written to the trail and counted."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from notewright.agents.decider import NAME_TOKENS, Decider, Decision, Matter
from notewright.agents.metered import Metered
from notewright.models.base import Model, Reply, Request, Tokens, ToolCall
from notewright.runs.events import Progress, Text
from notewright.runs.run import Stopped
from notewright.scenes.evaluator import Evaluation
from notewright.settings import Tier

NEARNESS = 10


class Calls:
    def __init__(self, evaluation: Evaluation, tier: Tier) -> None:
        self._evaluation = evaluation
        self.model: Model = evaluation.models.get(tier)
        if price := evaluation.settings.prices.get(self.model.info.name):
            self.model = Metered(self.model, price, evaluation)
        self.embedder = evaluation.models.embedder()
        evaluation.run.model = self.model.info.name

    @property
    def decider(self) -> Decider:
        return Decider(self.model, self.embedder, self._evaluation.in_background())

    def chat(self, purpose: str, request: Request, stream: Callable[[str], None] | None = None) -> Reply:
        def listen(event: Text | Progress) -> None:
            if isinstance(event, Progress):
                self._evaluation.emit(event)
            elif stream:
                stream(event.text)

        def work() -> dict[str, Any]:
            began = time.perf_counter()
            reply = self.model.chat(
                replace(request, background=self.decider.background), self._evaluation.cancel, listen
            )
            return asdict(reply) | {"seconds": time.perf_counter() - began}

        result = self._record("model", purpose, _plain(request), work)
        calls = tuple(ToolCall(**call) for call in result["calls"])
        return Reply(result["text"], calls, result["cut"], Tokens(**result["tokens"]))

    def decide(self, purpose: str, matter: Matter, text: str) -> Decision:
        def work() -> dict[str, Any]:
            decision, request = self.decider.decide(
                matter, text, self._evaluation.cancel, self._evaluation.emit
            )
            return asdict(decision) | {"choice": decision.choice, "request": request and _plain(request)}

        result = self._record("decision", purpose, {"question": matter.question, "text": text}, work)
        return Decision(result["chances"], Tokens(**result["tokens"]), result["seconds"])

    def pick(self, purpose: str, request: Request, choices: Sequence[str], about: str = "") -> str:
        """The likeliest reply to a prompt of the caller's own. Choices near to `about` in meaning lead."""
        request = replace(request, max_tokens=NAME_TOKENS, background=self.decider.background)

        def work() -> dict[str, Any]:
            began = time.perf_counter()
            scored = self.model.score(request, choices, self._evaluation.cancel, self._evaluation.emit)
            weights = [math.exp(each) for each in scored.logprobs]
            # By itself, a small model favours the first choice.
            if about and self.embedder:
                text, *names = self.embedder.embed([about, *choices])
                weights = [
                    each * math.exp(NEARNESS * float(text @ name))
                    for each, name in zip(weights, names, strict=True)
                ]
            ranked = sorted(zip(choices, weights, strict=True), key=lambda pair: -pair[1])
            chances = {choice: weight / sum(weights) for choice, weight in ranked}
            decision = Decision(chances, scored.tokens, time.perf_counter() - began)
            return asdict(decision) | {"choice": decision.choice, "request": _plain(request)}

        asked = {"question": request.messages[0].text, "text": request.messages[-1].text}
        return str(self._record("decision", purpose, asked, work)["choice"])

    def _record(self, kind: str, purpose: str, given: Any, work: Callable[[], dict[str, Any]]) -> Any:
        self._evaluation.check()
        usage, most = self._evaluation.run.usage, self._evaluation.settings.run_tokens
        spent = usage["prompt_tokens"] - usage["cached_tokens"] + usage["reply_tokens"]
        if spent >= most and not self._evaluation.trail.replaying:
            raise Stopped(
                "over_budget",
                f"The run used up its budget of {most:,} tokens. "
                "Ask for less at a time, or raise run_tokens in the settings.",
            )
        result = self._evaluation.trail.step(kind, purpose, given, work)
        usage["model_calls"] += result["seconds"] > 0
        usage["model_seconds"] += result["seconds"]
        for key, count in result["tokens"].items():
            usage[f"{key}_tokens"] += count
        return result


def _plain(request: Request) -> dict[str, Any]:
    messages = [
        {"role": m.role, "text": m.text} | ({"calls": [asdict(call) for call in m.calls]} if m.calls else {})
        for m in request.messages
    ]
    return {"messages": messages, "tools": [asdict(t) for t in request.tools], "schema": request.schema}
