"""The guided strategy's answer, which grows with each step, until one fails or has a question."""

from typing import Any

from notewright.agents.choices import TALK
from notewright.agents.focus import Focus
from notewright.agents.turn import Turn
from notewright.agents.voice import Voice

# Reading history is slow, and is not saved between turns.
HISTORY_TOKENS = 700


class Answer:
    def __init__(self, turn: Turn, voice: Voice, focus: Focus) -> None:
        self._turn, self._voice, self._focus = turn, voice, focus
        self.said: list[str] = []
        # What this turn's steps found, for an answer that needs more than one of them.
        self.found: list[str] = []
        self.halted = False

    def write(self, request: str, found: str, history: int, with_context: bool = True) -> None:
        """In the model's words."""
        self.found.append(found)
        if self.said:
            self._turn.show("\n\n")
        self.said.append(self._voice.answer(request, self.findings(), history, with_context))
        self._turn.cite(self.said[-1])

    def findings(self) -> str:
        return "\n\n".join(dict.fromkeys(filter(None, self.found)))

    def say(self, text: str) -> None:
        self._turn.show(f"\n\n{text}" if self.said else text)
        self.said.append(text)

    def give_up(self, reason: str) -> None:
        self._turn.evaluation.run.undone = self.halted = True
        self.say(reason)

    def ask(self, question: str, **asked: Any) -> None:
        self._turn.evaluation.run.question = self.halted = True
        self._focus.asked = asked
        self.say(question)

    def ask_which_tool(
        self, request: str, names: list[str], why: str = "I'm not sure what you mean."
    ) -> None:
        about = {name: tool.description for name, tool in self._turn.tools.items()} | {TALK: "Just answer"}
        deeds = [about[name].split(". ")[0].rstrip(".") or name for name in names]
        listed = "\n".join(f"{number}. {deed}" for number, deed in enumerate(deeds, 1))
        question = f"Which should I do?\n\n{listed}" if names[1:] else f"Should I do this: {deeds[0]}?"
        self.ask(f"{why} {question}", request=request, tools=names)
