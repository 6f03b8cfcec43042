"""The guided strategy: decide, fill, run, then answer or decide again."""

from collections.abc import Sequence
from typing import Any

from notewright.agents import fill, wording
from notewright.agents.choices import (
    FOLLOW_UP,
    LIKELY,
    SEARCH,
    TALK,
    UNABLE,
    Chooser,
    changes_things,
    decision,
    tool_decision,
)
from notewright.agents.decider import Decider, Decision
from notewright.agents.focus import Focus
from notewright.agents.passages import quote, relevant
from notewright.agents.turn import CUT_CALL, Turn, as_text
from notewright.errors import ModelError
from notewright.models.base import Message, Request
from notewright.runs.run import Step
from notewright.scenes.scene import Scene

# The least confidence to act on without asking.
SURE_TO_READ = 0.3
SURE_TO_WRITE = 0.6
# When the notes hold nothing, the model may answer from what it knows if that was at least this likely meant.
MAYBE_TALK = 0.05
NOT_IN_NOTES = "I found nothing on that in your notes."
# Reading history is slow, and is not saved between turns.
HISTORY_TOKENS = 700
# With one cache slot a tool's examples are read anew each time, so only a few are shown.
UNCACHED_SHOTS = 4


def openings(decider: Decider, prompt: str, tools: Sequence[Scene]) -> list[Request]:
    """The stable starts of the strategy's requests, the most used first."""
    shared, seated = decider.prompt(*tool_decision(tools))
    starts = [list(shared)]
    if decider.model.info.keeps_prefixes:
        starts += [[Message("system", prompt)], list(decider.prompt(*decision("split"))[0])]
        starts += [fill.opening(tool) for tool in tools if tool.id in seated and fill.needs_model(tool)]
        starts += [list(decider.prompt(*decision("reply"))[0])]
    return [Request(messages, len(messages)) for messages in starts]


class Guided:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._focus = Focus(**turn.history[-1]["focus"]) if turn.history else Focus()
        self._chooser = Chooser(turn)
        self._said: list[str] = []
        # What this turn's steps found, for an answer that needs more than one of them.
        self._found: list[str] = []
        self._halted = False

    def respond(self) -> str:
        turn, focus = self._turn, self._focus
        turn.budget().require("The message", turn.prompt, turn.message)
        asked, focus.asked = focus.asked, {}
        if asked and self._settle(asked):
            requests = asked["rest"]
        else:
            requests = self._chooser.split(turn.message, bool(focus.request))
        while requests and not self._halted:
            self._handle(requests.pop(0))
        if focus.asked:
            focus.asked["rest"] = requests
        elif requests:
            self._say(f"So I did not go on to: {'; '.join(requests)}")
        turn.evaluation.focus = vars(focus)
        return "\n\n".join(self._said)

    def retry(self, answer: str, reason: str) -> str:
        """Only the words are tried again: what was done stays done."""
        request = f"{self._turn.message}\n\nYour first answer was: {answer}\n{reason}"
        return "\n\n".join([*self._turn.receipts(), self._write(request, 0)])

    def _handle(self, request: str) -> None:
        decided = self._chooser.tool(request, bool(self._focus.request))
        follows = decided.choice == FOLLOW_UP
        name = (self._focus.tool or TALK) if follows else decided.choice
        tool = self._turn.tools.get(name)
        # Doing the same again and choosing the same tool are one intention.
        same = {FOLLOW_UP, name} if name == self._focus.tool else {name}
        confidence = sum(decided.chances.get(each, 0) for each in same)
        if tool and confidence < (SURE_TO_WRITE if self._writes(tool) else SURE_TO_READ):
            others = [other for other in list(decided.chances)[1:2] if other in self._turn.tools]
            self._ask_which_tool(request, list(dict.fromkeys([name, *others])))
        elif tool:
            self._use(tool, request, follows, decided)
        elif name == UNABLE:
            self._give_up("I can't do that: I have no tool for it.")
        else:
            self._answer(request, self._turn.knowledge(self._focus.in_full(request, follows)), HISTORY_TOKENS)
            self._focus.look_at("", {}, request, None, self._said[-1])

    def _writes(self, tool: Scene) -> bool:
        return changes_things(tool, self._turn.evaluation.catalog)

    def _use(self, tool: Scene, request: str, follows: bool = False, decided: Decision | None = None) -> None:
        args = dict.fromkeys(fill.copied(tool), self._focus.in_full(request, follows))
        if fill.needs_model(tool):
            args = (
                self._fill(tool, self._focus.with_answer(request) if fill.composes(tool) else request) | args
            )
        if follows:
            args = self._focus.inherit(tool, args, self._writes(tool))
        self._run(tool, request, args, decided)

    def _fill(self, tool: Scene, request: str) -> dict[str, Any]:
        turn = self._turn
        filling = fill.Fill(tool, request, turn.evaluation.caller.now.date())
        budget = turn.budget()
        stable = self._extend(fill.opening(tool))
        budget.require("The message", *(message.text for message in stable), request)
        messages = [*stable, Message("user", request)]
        reply = turn.calls.chat("fill", Request(messages, len(stable), (), filling.schema(), budget.reply))
        if reply.cut:
            raise ModelError(CUT_CALL)
        return filling.read(reply.text)

    def _extend(self, messages: list[Message]) -> list[Message]:
        """Where the server has one cache slot, every step extends the decision's prompt, to keep it there."""
        calls = self._turn.calls
        if calls.model.info.keeps_prefixes:
            return messages
        shared, _ = calls.decider.prompt(*tool_decision(list(self._turn.tools.values())))
        turned = Message("user", f"New instructions. {messages[0].text}"), Message("assistant", "OK")
        return [*shared, *turned, *messages[1 : 1 + 2 * UNCACHED_SHOTS]]

    def _run(self, tool: Scene, request: str, args: dict[str, Any], decided: Decision | None = None) -> None:
        caller = self._turn.evaluation.caller
        for each in self._focus.resolve(tool, request, args, caller.now.date(), caller.note):
            asked = {"request": request, "tool": tool.id, "args": each}
            if missing := next((name for name in tool.args.get("required", []) if name not in each), None):
                self._ask(fill.question_for(tool, missing), **asked, argument=missing, options=[])
                return
            step = self._turn.fire(tool.id, each)
            if question := step.get("question"):
                argument = fill.argument_behind(tool, question["argument"])
                self._ask(step["error"], **asked, argument=argument, options=question["options"])
            elif "error" in step:
                self._give_up(step["error"])
            else:
                self._report(request, step, decided)
            if self._halted:
                return

    def _report(self, request: str, step: Step, decided: Decision | None) -> None:
        turn, result = self._turn, step["result"]
        history = HISTORY_TOKENS // 4 if step["args"].get("query", request) != request else 0
        if "reply" in step:
            self._found.append(step["reply"])
            self._say(step["reply"])
        elif step["name"] == SEARCH and isinstance(result, list):
            result = relevant(step["args"].get("query", request), turn.unseen(result), turn.calls.embedder)
            if result or turn.context:
                self._answer(request, quote(result), history)
            elif decided and decided.chances.get(TALK, 0) >= MAYBE_TALK:
                self._say(NOT_IN_NOTES)
                self._answer(request, "", HISTORY_TOKENS)
            else:
                self._give_up(NOT_IN_NOTES)
        else:
            self._answer(request, as_text(result) if turn.is_unseen(as_text(result)) else "", history)
        self._focus.look_at(step["name"], step["args"], request, result, self._said[-1])

    def _answer(self, request: str, found: str, history: int) -> None:
        self._found.append(found)
        if self._said:
            self._turn.show("\n\n")
        self._said.append(self._write(request, history))

    def _write(self, request: str, history: int) -> str:
        turn = self._turn
        budget = turn.budget()
        stable = self._extend([Message("system", turn.prompt)])
        budget.require("The agent's prompt", *(message.text for message in stable))
        found = "\n\n".join(dict.fromkeys(filter(None, self._found)))
        messages = [*stable, *turn.conversation(budget, request, found, history)]
        reply = turn.calls.chat(
            "answer", Request(messages, len(stable), max_tokens=budget.reply), turn.stream()
        )
        return turn.answer_of(reply)

    def _say(self, text: str) -> None:
        self._turn.show(f"\n\n{text}" if self._said else text)
        self._said.append(text)

    def _give_up(self, reason: str) -> None:
        self._turn.evaluation.run.undone = self._halted = True
        self._say(reason)

    def _ask(self, question: str, **asked: Any) -> None:
        self._turn.evaluation.run.question = self._halted = True
        self._focus.asked = asked
        self._say(question)

    def _ask_which_tool(self, request: str, names: list[str]) -> None:
        deeds = [self._turn.tools[name].description.split(". ")[0].rstrip(".") or name for name in names]
        listed = "\n".join(f"{number}. {deed}" for number, deed in enumerate(deeds, 1))
        question = f"Which should I do?\n\n{listed}" if names[1:] else f"Should I do this: {deeds[0]}?"
        self._ask(f"I'm not sure what you mean. {question}", request=request, tools=names)

    def _settle(self, asked: dict[str, Any]) -> bool:
        """Take the message as the reply to the question just asked, if it is one."""
        turn, reply = self._turn, self._turn.message
        options = asked.get("tools") or asked["options"]
        index = wording.place(reply)
        picked = options[index] if index is not None and -len(options) <= index < len(options) else None
        kind = "detail" if picked else self._chooser.kind_of_reply(reply)
        if kind == "no":
            asked["rest"] = []
            self._say("All right, I have left it.")
            return True
        if kind == "yes" and len(options) == 1:
            picked = options[0]
        elif kind != "detail":
            return False
        if "tools" in asked:
            name = picked or self._chooser.tool(reply, False, dict.fromkeys(options, LIKELY)).choice
            if name not in options or name not in turn.tools:
                return False
            self._use(turn.tools[name], asked["request"])
            return True
        tool, argument = turn.tools.get(asked["tool"]), asked["argument"]
        if tool is None or argument not in fill.properties(tool):
            return False
        if fill.is_text(tool, argument):
            # Among several candidates, the reply narrows the first words down.
            words = f"{asked['args'].get(argument, '')} {reply}" if options else reply
            self._run(tool, asked["request"], asked["args"] | {argument: picked or words.strip(" .")})
        else:
            self._use(tool, f"{asked['request']} ({argument}: {picked or reply})")
        return True
