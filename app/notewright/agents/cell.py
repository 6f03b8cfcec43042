"""An agent's answer for an `ai` cell, held to the field's type."""

import json
from typing import Any, Protocol

from notewright.agents.turn import Turn
from notewright.models.base import Message, Request

TEXT_TOKENS = 200
# Bounded, so that a grammar cannot be followed for ever.
NUMBER = {"type": "number", "minimum": -1e15, "maximum": 1e15}
HINTS = {
    "text": "Reply with the answer alone.",
    "number": "Reply with a number.",
    "checkbox": "Reply yes or no.",
}


class Loop(Protocol):
    def respond(self) -> str: ...

    def retry(self, answer: str, reason: str) -> str: ...


class Cell:
    def __init__(self, turn: Turn, cell: dict[str, Any], loop: Loop | None) -> None:
        """With a `loop` the agent first works in its usual way, with its tools."""
        self._turn = turn
        self._type, self._choices = cell["type"], cell["choices"] or ["yes", "no"]
        self._loop = loop
        self._found = ""

    def respond(self) -> str:
        self._found = self._loop.respond() if self._loop else ""
        run = self._turn.evaluation.run
        return self._found if run.question or run.undone else self._value("")

    def retry(self, answer: str, reason: str) -> str:
        return self._value(f"Your first answer was: {answer}\n{reason}")

    def _value(self, remark: str) -> str:
        turn, budget = self._turn, self._turn.budget()
        hint = HINTS.get(self._type) or f"Reply with one of: {', '.join(self._choices)}."
        task = f"{turn.message}\n{hint}"
        # The same for every row, so it is read once. A small model needs the task again after the row.
        system = Message(
            "system", f"{turn.prompt}\n\nYou fill in one cell for each note that you are given. {task}"
        )
        budget.require("The field's prompt", system.text, task, remark)
        found = self._found and f"What you found:\n{budget.fit('what was found', self._found, 0.3)}"
        row = turn.shorten(budget, "the note", turn.context)
        asked = Message("user", "\n\n".join(filter(None, [f"Note:\n{row}", found, task, remark])))
        if self._type in ("select", "checkbox"):
            about = row if self._type == "select" else ""
            return turn.calls.pick("cell", Request([system, asked], 1), self._choices, about)
        if self._type == "text":
            reply = turn.calls.chat("cell", Request([system, asked], 1, max_tokens=TEXT_TOKENS))
            return reply.text.strip() + "…" * reply.cut
        schema = {
            "type": "object",
            "properties": {"answer": NUMBER},
            "required": ["answer"],
            "additionalProperties": False,
        }
        text = turn.calls.chat("cell", Request([system, asked], 1, (), schema, 40)).text
        try:
            return str(json.loads(text)["answer"])
        except (ValueError, KeyError, TypeError):
            return text
