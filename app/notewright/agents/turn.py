"""One evaluation of an `agent_brain`: what both strategies work with."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from notewright.agents.calls import Calls
from notewright.agents.claims import Claims
from notewright.agents.passages import UNASKED, quote, relevant
from notewright.agents.prompt import Budget
from notewright.errors import BadInput, ModelError, NotewrightError, Question, unknown
from notewright.models.base import Message, Reply
from notewright.runs.events import Notice, Text, ToolFinished, ToolStarted
from notewright.runs.run import Step, Stopped, receipts
from notewright.scenes.evaluator import Evaluation
from notewright.scenes.scene import Scene
from notewright.scenes.templates import render

# The share of what is left of the window that one note or result may take.
MATERIAL_SHARE = 0.8
CUT_CALL = "The model's tool call was cut off, so it was not run. Ask for less at a time."


@dataclass
class Turn:
    evaluation: Evaluation
    calls: Calls
    prompt: str
    message: str
    context: str
    tools: dict[str, Scene]
    max_steps: int
    history: list[dict[str, Any]]
    # False while checks have yet to pass the answer.
    streams: bool = True
    steps: list[Step] = field(default_factory=list)
    # What was left out of the prompt, which the answer must own up to.
    cuts: list[str] = field(default_factory=list)
    # The person's and the vault's text that the model has seen.
    sources: list[str] = field(default_factory=list)

    def fire(self, name: str, args: Any) -> Step:
        """Run a tool. Its failure is a result like any other."""
        if len(self.steps) >= self.max_steps:
            raise self.stop(
                f"The agent stopped at its limit of {self.max_steps} steps. Ask for less at a time."
            )
        step: Step = {"kind": "tool", "name": name, "args": args}
        self.evaluation.emit(ToolStarted(name, args))
        try:
            step |= self._outcome(name, args)
        except ModelError:
            raise
        except NotewrightError as error:
            step["error"] = str(error)
            if isinstance(error, Question):
                step["question"] = {"argument": error.argument, "options": list(error.options)}
        self.steps.append(step)
        self.evaluation.run.steps.append(step)
        self.evaluation.emit(ToolFinished(step))
        return step

    def _outcome(self, name: str, args: Any) -> Step:
        if name not in self.tools:
            raise BadInput(unknown("tool", name, self.tools))
        if not isinstance(args, dict):
            raise BadInput(f"The arguments for {name} must be a JSON object.")
        tool = self.tools[name]
        # Models write null for an argument that they mean to leave out.
        given = {key: value for key, value in args.items() if value is not None}
        changes = len(self.evaluation.changes)
        outcome: Step = {"result": self.evaluation.evaluate(tool, given)}
        if len(self.evaluation.changes) > changes:
            outcome["changed"] = True
        if tool.reply is not None:
            try:
                outcome["reply"] = render(tool.reply, {"args": given, "result": outcome["result"]}).strip()
            except BadInput as error:
                # The tool did run, so this must not read as its failure.
                outcome["reply"] = f"{name} ran, but its reply cannot be shown. {error}"
        return outcome

    def stop(self, reason: str) -> Stopped:
        return Stopped("max_steps", reason)

    def receipts(self) -> list[str]:
        return receipts(self.steps)

    def budget(self) -> Budget:
        return Budget(self.calls.model, self.own_up)

    def own_up(self, cut: str) -> None:
        if cut not in self.cuts:
            self.cuts.append(cut)
            self.evaluation.emit(Notice(cut))

    def knowledge(self, query: str) -> str:
        """Passages of the vault that bear on the query, and are not in the context already."""
        hits = self.evaluation.call("knowledge.search", {"query": query})
        return quote(relevant(query, self.unseen(hits), self.calls.embedder, UNASKED))

    def unseen(self, hits: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [hit for hit in hits if self.is_unseen(hit["text"])]

    def is_unseen(self, text: str) -> bool:
        """Whether the text adds to the context, which leaves out a note's blocks and replies."""
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        return sum(len(line) for line in lines if line not in self.context) * 2 >= sum(map(len, lines))

    def conversation(self, budget: Budget, request: str, found: str, history: int) -> list[Message]:
        """The thread so far, in at most `history` tokens; then the context, what was found and the request."""
        budget.require("The message", request)
        parts = [
            budget.fit("the note", self.context, MATERIAL_SHARE),
            budget.fit("what was found", found, MATERIAL_SHARE),
        ]
        earlier = budget.history(self.history, history)
        if history and len(earlier) < 2 * len(self.history):
            self.evaluation.emit(Notice("The thread's oldest turns are left out of the prompt."))
        self.sources += parts
        material = "\n\n".join(part for part in parts if part)
        return [*earlier, Message("user", f"Notes:\n{material}\n\n{request}" if material else request)]

    def show(self, text: str) -> None:
        if self.streams:
            self.evaluation.emit(Text(text))

    def stream(self) -> Callable[[str], None]:
        return Claims(self.evaluation.changes, self.sources).stream(self.show)

    def answer_of(self, reply: Reply) -> str:
        """The model's words, less any claim that the trail does not bear out."""
        if not reply.text.strip():
            raise ModelError(f"{self.calls.model.info.name} gave an empty reply. Ask again in other words.")
        answer, false = Claims(self.evaluation.changes, self.sources).vet(reply.text.strip())
        if false and not self.evaluation.trail.replaying:
            self.evaluation.trail.append("withheld", "claim", {"claims": false})
        if false:
            self.evaluation.run.undone = True
            return "\n\n".join([answer, *self.receipts()])
        if reply.cut:
            self.own_up("The answer was cut off at the model's length limit.")
        return answer


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
