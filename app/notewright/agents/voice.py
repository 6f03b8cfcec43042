"""The guided strategy's calls that write: a tool's arguments, and answers in the model's own words."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from notewright.agents import fill
from notewright.agents.choices import tool_matter
from notewright.agents.turn import CUT_CALL, Turn
from notewright.errors import ModelError
from notewright.folders import read_text, shipped
from notewright.knowledge.passages import Sentence, quote, sentences_of
from notewright.models.base import Message, Reply, Request
from notewright.scenes.scene import Scene

# With one cache slot a tool's examples are read anew each time, so only a few are shown.
UNCACHED_SHOTS = 4
RESULT = "Your tool returned:"


@cache
def look_ups() -> tuple[Message, ...]:
    """Left alone, a small model retells the whole passage, slowly, and answers what the passage does not."""
    return tuple(
        message
        for shot in json.loads(read_text(shipped("resources") / "look_ups.json"))
        for message in (
            Message("user", f"Notes:\n{shot['notes']}\n\n{shot['say']}"),
            Message("assistant", shot["answer"]),
        )
    )


class Voice:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._filled: dict[tuple[str, str], dict[str, Any]] = {}

    def arguments(self, tool: Scene, request: str) -> dict[str, Any]:
        turn = self._turn
        if (tool.id, request) not in self._filled:
            filling = fill.Fill(tool, request, turn.evaluation.caller.now, turn.writes(tool.id))
            budget, stable = turn.budget(), self._extend(fill.opening(tool))
            budget.require("The message", "".join(message.text for message in stable), request)
            messages = [*stable, Message("user", request)]
            reply = turn.calls.chat(
                "fill", Request(messages, len(stable), (), filling.schema(), budget.reply)
            )
            if reply.cut:
                raise ModelError(CUT_CALL)
            self._filled[tool.id, request] = filling.read(reply.text)
        return self._filled[tool.id, request]

    def answer(self, request: str, found: str, history: int, with_context: bool = True) -> str:
        """From the context and what was found, streamed."""
        return self._turn.answer_of(
            self._reply(request, self._turn.context * with_context, found, history, ())
        )

    def look_up(self, request: str, found: Sequence[Sentence], history: int) -> str:
        """From what was found alone. It is not streamed, since it has yet to be verified."""
        return self._turn.answer_of(self._reply(request, "", quote(found), history, look_ups()))

    def _reply(self, request: str, context: str, found: str, history: int, shots: Sequence[Message]) -> Reply:
        turn = self._turn
        budget = turn.budget()
        stable = self._extend([turn.system, *shots])
        budget.require("The agent's prompt", *(message.text for message in stable))
        heading = "" if shots else self._heading()
        messages = [*stable, *turn.conversation(budget, request, context, found, history, heading)]
        asked = Request(messages, len(stable), max_tokens=budget.reply)
        return turn.calls.chat("answer", asked, None if shots else turn.stream())

    def _heading(self) -> str:
        """Shown a forecast under "Notes", a model says that the person's notes hold it."""
        results = (step["result"] for step in self._turn.steps if "result" in step and "reply" not in step)
        return RESULT if any(each and not sentences_of(each) for each in results) else ""

    def _extend(self, messages: list[Message]) -> list[Message]:
        """Where the server has one cache slot, every step extends the decision's prompt, to keep it there."""
        calls = self._turn.calls
        if calls.model.info.keeps_prefixes:
            return messages
        shared, _ = calls.decider.prompt(tool_matter(self._turn.tools.values()))
        turned = Message("user", f"New instructions. {messages[0].text}"), Message("assistant", "OK")
        return [*shared, *turned, *messages[1 : 1 + 2 * UNCACHED_SHOTS]]
