"""One evaluation of an `agent_brain`: what both strategies work with."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from notewright.agents.calls import Calls
from notewright.agents.citations import source, support, without_sources
from notewright.agents.claims import Claims
from notewright.agents.context import block_lines, reader, text_of
from notewright.agents.parts import condense
from notewright.agents.peers import Peer
from notewright.agents.prompt import MESSAGE_TOKENS, Budget
from notewright.agents.recall import Recall, system_message
from notewright.agents.working import summary
from notewright.errors import BadInput, Forbidden, ModelError, NotewrightError, Question, Refused, unknown
from notewright.gate.gate import NeedsApproval
from notewright.knowledge.passages import (
    MOST_CHOSEN,
    SOUGHT,
    UNASKED,
    Sentence,
    fits,
    passages,
    quote,
    relevant,
    sentences_of,
    terms,
)
from notewright.models.base import Message, Reply
from notewright.runs.events import Notice, Text, ToolFinished, ToolStarted
from notewright.runs.run import Step, Stopped, receipts
from notewright.runs.threads import Threads
from notewright.scenes.evaluator import Errand, Evaluation
from notewright.scenes.scene import Scene
from notewright.scenes.servers import is_look_up
from notewright.scenes.templates import render
from notewright.strings import as_text
from notewright.vault.files import is_markdown
from notewright.vault.links import by_label

# The share of what is left of the window that one note or result may take.
MATERIAL_SHARE = 0.8
# Of the room for a thread that does not fit, what goes to its older turns. More than so many never fit.
OLDER_SHARE, OLDER_TOKENS, MOST_COUNTED = 0.35, 600, 150
CUT_CALL = "The model's tool call was cut off, so it was not run. Ask for less at a time."


@dataclass(frozen=True)
class Guide:
    """What a turn's skills say. It is never among the `texts` or `seen`, so it bears nothing out."""

    text: str = ""
    # Whether the request called for a skill, rather than the agent always having it.
    asked: bool = False


@dataclass
class Turn:
    evaluation: Evaluation
    calls: Calls
    prompt: str
    message: str
    context: str
    # By the name that the model is shown, which is also each one's `id` here.
    tools: dict[str, Scene]
    max_steps: int
    history: list[dict[str, Any]]
    recall: Recall
    # False while checks have yet to pass the answer.
    streams: bool = True
    # Those of the tools that are agents.
    peers: dict[str, Peer] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    # Its steps, and all those of the agents that they ran.
    steps_taken: int = 0
    # How many of the run's changes were made before it was handed its work.
    changes_before: int = 0
    # What was left out of the prompt, which the answer must own up to.
    cuts: list[str] = field(default_factory=list)
    # The person's and the vault's text that the model has seen.
    texts: list[str] = field(default_factory=list)
    # Those sentences of it that came from a search or a tool, and can be cited.
    seen: list[Sentence] = field(default_factory=list)
    guidance: Callable[[], Guide] = Guide
    # For one of the message's requests.
    skill_leans: Callable[[str], dict[str, float]] = lambda request: {}

    def fire(self, name: str, args: Any, errand: Errand | None = None) -> Step:
        """Run a tool. Its failure is a result like any other."""
        evaluation, outer, errand = self.evaluation, self.evaluation.errand, errand or Errand()
        if self.steps_taken >= self.max_steps:
            limit = f"its limit of {self.max_steps} steps"
            if outer and self.steps_taken >= outer.steps_left - outer.steps_taken:
                limit = "the limit of steps that it shares with its caller"
            raise self.stop(f"The agent stopped at {limit}. Ask for less at a time.")
        self.steps_taken += 1
        step: Step = {"kind": "tool", "name": name, "args": args, "result": None, "open": True}
        if name in self.peers:
            step["peer"] = self.peers[name].agent.id
        errand.step, errand.depth = step, outer.depth + 1 if outer else 0
        errand.steps_left = self.max_steps - self.steps_taken
        # Listed already, so that a run which ends or waits inside it shows what was done there.
        listed = outer.step.setdefault("steps", []) if outer else evaluation.run.steps
        listed.append(step)
        evaluation.emit(ToolStarted(name, args, errand.depth))
        changes = len(evaluation.changes)
        try:
            _close(step, self._attempt(name, args, errand))
        except BaseException as ending:
            if "peer" not in step and "steps" not in step:
                listed.pop()
            elif not isinstance(ending, NeedsApproval):
                _close(step, {"error": "The run ended during this call."})
            raise
        finally:
            if len(evaluation.changes) > changes:
                step["changed"] = True
        self.steps_taken += errand.steps_taken
        self.steps.append(step)
        evaluation.emit(ToolFinished(step, errand.depth))
        return step

    def _attempt(self, name: str, args: Any, errand: Errand) -> Step:
        evaluation = self.evaluation
        before = evaluation.errand, evaluation.focus
        evaluation.errand, evaluation.focus = errand, {}
        try:
            return self._outcome(name, args)
        except ModelError:
            raise
        except Question as error:
            return {
                "error": str(error),
                "question": {"argument": error.argument, "options": list(error.options)},
            }
        except (NotewrightError, Stopped) as error:
            # These end only the agent that met them.
            if isinstance(error, Stopped) and error.status not in ("max_steps", "check_failed"):
                raise
            # What it changed before must be said, or the caller will ask for it again.
            return {"error": "\n\n".join([*receipts(errand.step.get("steps", [])), str(error)])}
        finally:
            errand.focus = evaluation.focus
            evaluation.errand, evaluation.focus = before

    def hand_on(self, name: str, message: str, earlier: dict[str, Any]) -> tuple[Step, dict[str, Any]]:
        """Ask a peer whose answer the person sees. Gives its turn too, which may be `earlier` next time."""
        agent = self.peers[name].agent.id
        errand = Errand([earlier] if earlier.get("agent") == agent else [], self.streams)
        step = self.fire(name, {"message": message}, errand)
        answer = step.get("error") or as_text(step["result"])
        return step, {"agent": agent, "message": message, "answer": answer, "focus": errand.focus}

    def _outcome(self, name: str, args: Any) -> Step:
        if name not in self.tools:
            raise BadInput(unknown("tool", name, self.tools))
        if not isinstance(args, dict):
            raise BadInput(f"The arguments for {name} must be a JSON object.")
        tool = self.tools[name]
        # Models write null for an argument that they mean to leave out.
        given = {key: value for key, value in args.items() if value is not None}
        if name in self.peers:
            tool.check_args(given)
            return self.peers[name].ask(self.evaluation, given["message"])
        outcome: Step = {"result": self.evaluation.evaluate(tool, given)}
        if tool.reply is not None:
            try:
                outcome["reply"] = render(
                    tool.reply, {"args": given, "result": outcome["result"]}, self.evaluation.caller.now
                ).strip()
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

    def writes(self, name: str) -> bool:
        return name in self.tools and self.evaluation.catalog.changes_things(self.tools[name])

    @property
    def system(self) -> Message:
        return system_message(self.prompt, self.recall.core)

    @property
    def library(self) -> tuple[str, ...]:
        return self.evaluation.caller.library

    @property
    def given(self) -> list[str]:
        """The notes and documents that the context was made from."""
        return list(self.evaluation.run.trigger.get("given", [])) if self.context else []

    def knowledge(self, query: str) -> str:
        """What memory and the vault hold on the query, beyond the context."""
        try:
            hits = self.evaluation.call("knowledge.search", {"query": query})
        except Forbidden:
            return ""
        passages = quote(self.select(query, self.unseen(hits), SOUGHT if self.library else UNASKED))
        return "\n\n".join(filter(None, [passages, self.recall.text(query)]))

    def best_fit(self, query: str) -> float:
        """How well the vault's best sentence fits the query."""
        sentences = sentences_of(self.evaluation.call("knowledge.search", {"query": query}))
        best = max(fits(query, sentences, self.calls.embedder), default=0)
        return float(self.evaluation.trail.step("passages", "best", query, lambda: best))

    def earlier(self, query: str, newer: int = 0) -> str:
        """The turns of this thread that bear on the query, but for the `newer` last ones."""

        def work() -> list[Any]:
            thread = self.evaluation.run.thread if not self.evaluation.errand else None
            found = Threads(self.evaluation.memory.state).matching(thread, sorted(terms(query)), newer)
            # A question that went unanswered tells nothing.
            return [each for each in found if "?" not in each[0] or newer]

        found = self.evaluation.trail.step_if_any("memory", "thread", work, query) if self.history else []
        return "\n".join(
            f"The user said: {said[:300]}\nYou said: {by_label(answer)[:300]}" for said, answer in found
        )

    def advice(self, request: str) -> list[dict[str, Any]]:
        """From earlier runs. It only weighs the choice of a tool: the gate never sees it."""
        evaluation = self.evaluation

        def work() -> list[dict[str, Any]]:
            is_on = evaluation.settings.learning and not evaluation.errand
            found = evaluation.learning.advice(evaluation.run.agent, request) if is_on else []
            return [each for each in found if each["lean"] or each.get("outcomes", 0) > 1]

        return evaluation.trail.step_if_any("advice", "plans", work, request)

    def went_wrong(self, request: str) -> bool:
        evaluation = self.evaluation

        def work() -> list[bool]:
            # Only in the console can the person be asked.
            asks = evaluation.settings.learning and evaluation.run.trigger["kind"] == "console"
            known = (
                asks
                and not evaluation.errand
                and evaluation.learning.went_wrong(evaluation.run.agent, request)
            )
            return [True] * known

        return bool(evaluation.trail.step_if_any("advice", "thumb down", work, request))

    def confirm(self, request: str, tool: str) -> None:
        if not self.evaluation.errand:
            self.evaluation.learning.confirm(self.evaluation.run.id, self.evaluation.run.agent, request, tool)

    def open_tasks(self, words: str) -> list[dict[str, Any]]:
        """Those that hold all of the words."""
        try:
            return list(self.evaluation.call("tasks.list", {"matching": words}))
        except (BadInput, Refused):
            return []

    def select(self, query: str, sentences: list[Sentence], least: float) -> list[Sentence]:
        pick = relevant
        if sentences and self.guidance().asked:
            # A skill works on whole notes, where a question needs only its sentence.
            paths = list(dict.fromkeys(each.path for each in sentences))[:MOST_CHOSEN]
            whole = {path: self._read(path) for path in paths if is_markdown(path)}
            rest = [each for each in sentences if not whole.get(each.path)]
            pick, sentences = passages, [*(each for note in whole.values() for each in note), *rest]

        def work() -> list[dict[str, Any]]:
            return [asdict(each) for each in pick(query, sentences, self.calls.embedder, least)]

        # On record, since the embedder may come or go before the run is continued.
        found = self.evaluation.trail.step("passages", "select", query, work) if sentences else []
        chosen = [Sentence(**each) for each in found]
        self.seen += chosen
        return chosen

    def unseen(self, hits: list[dict[str, Any]]) -> list[Sentence]:
        return sentences_of([hit for hit in hits if not self.is_here(hit)])

    def is_here(self, result: Any) -> bool:
        """Whether it comes from a note that the context holds."""
        path = result.get("path") if isinstance(result, dict) else None
        return bool(self.context and path) and path in (self.evaluation.caller.note, *self.given)

    def context_sentences(self) -> list[Sentence]:
        return sentences_of({"path": "", "title": "", "text": self.context})

    def cite(self, answer: str, question: str | None = None) -> None:
        """Add the sources that bear out an answer in the model's words."""
        seen = [*self.seen, *(each for path in self.given for each in self._read(path))]
        here = None if self.evaluation.run.trigger["kind"] == "console" else self.evaluation.caller.note
        seen = [each for each in seen if each.path not in ("", here)]
        found, sources = support(answer, question or self.message, seen), self.evaluation.run.sources
        for sentence in found.sentences if found.holds else ():
            if all((each["path"], each["place"]) != (sentence.path, sentence.place) for each in sources):
                sources.append(source(sentence))

    def _read(self, path: str) -> list[Sentence]:
        with suppress(BadInput, Refused):
            file = self.evaluation.call(reader(path), {"path": path})
            hidden = block_lines(file.get("text", ""))
            return [each for each in sentences_of(file) if each.line not in hidden]
        return []

    def shorten(self, budget: Budget, what: str, text: str) -> str:
        """The text in its share of the window: in parts if it is too long, and cut only as a last resort."""
        room = int(budget.left * MATERIAL_SHARE) - MESSAGE_TOKENS
        text = condense(text, room, self.message, self.calls, self.evaluation.emit, self.own_up)
        return budget.fit(what, text, MATERIAL_SHARE)

    def conversation(
        self, budget: Budget, request: str, context: str, found: str, history: int, heading: str = ""
    ) -> list[Message]:
        """The thread, in at most `history` tokens; then the context, what was found, skills, the request.

        What was found goes among the notes, unless it has a `heading` of its own.
        """
        budget.require("The message", request)
        if guidance := budget.fit("the guidance", self.guidance().text, 0.5):
            request = f"{guidance}\n\n{request}"
        parts = [self.shorten(budget, "the note", context), self.shorten(budget, "what was found", found)]
        turns = [turn | {"answer": by_label(without_sources(turn["answer"]))} for turn in self.history]
        room = min(budget.left, history)
        fitting = sum(budget.cost(turn["message"], turn["answer"]) for turn in turns[-MOST_COUNTED:]) <= room
        older = 0 if fitting and len(turns) <= MOST_COUNTED else min(int(room * OLDER_SHARE), OLDER_TOKENS)
        earlier = budget.history(turns, room - older)
        if history and (left_out := turns[: len(turns) - len(earlier) // 2]):
            self.evaluation.emit(Notice("The thread's oldest turns are in the prompt only as a summary."))
            told = [summary(left_out), self.earlier(self.message, len(earlier) // 2 or 1)]
            parts.insert(0, budget.clip("\n".join(filter(None, reversed(told))), older))
        self.texts += parts
        apart = parts.pop() if heading else ""
        notes = "\n\n".join(part for part in parts if part)
        sections = (notes and f"Notes:\n{notes}", apart and f"{heading}\n{apart}", request)
        return [*earlier, Message("user", "\n\n".join(filter(None, sections)))]

    def show(self, text: str) -> None:
        if self.streams:
            self.evaluation.emit(Text(text))

    def stream(self) -> Callable[[str], None]:
        return self._claims().stream(self.show)

    def _claims(self) -> Claims:
        # The gate counts a server's look-up as a change, but it bears out no "I have sent it".
        looks = {name for tool in self.tools.values() if is_look_up(tool) for name in tool.capabilities()}
        changes = [name for name in self.evaluation.changes[self.changes_before :] if name not in looks]
        return Claims(changes, self.texts, self.message)

    def answer_of(self, reply: Reply) -> str:
        """The model's words, less any claim that the trail does not bear out."""
        if not without_sources(reply.text):
            raise ModelError(f"{self.calls.model.info.name} gave an empty reply. Ask again in other words.")
        answer, false = self._claims().vet(without_sources(reply.text))
        if false and not self.evaluation.trail.replaying:
            self.evaluation.trail.append("withheld", "claim", {"claims": false})
        if false:
            self.evaluation.run.undone = True
            return "\n\n".join([answer, *self.receipts()])
        if reply.cut:
            self.own_up("The answer was cut off at the model's length limit.")
        return answer


def _close(step: Step, outcome: Step) -> None:
    del step["result"], step["open"]
    step |= outcome


def material(result: Any) -> str:
    """A tool's result as the model reads it."""
    return text_of(result) if is_file(result) else as_text(result)


def is_file(result: Any) -> bool:
    return isinstance(result, dict) and result.keys() in (
        {"path", "title", "text"},
        {"path", "title", "parts"},
    )
