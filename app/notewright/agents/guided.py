"""The guided strategy: decide, fill, run, then answer or decide again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from notewright.agents import fill, wording
from notewright.agents.choices import FOLLOW_UP, TALK, UNABLE, changes_things, decision, tool_decision
from notewright.agents.decider import Decider, Decision
from notewright.agents.focus import Focus
from notewright.agents.passages import quote, relevant
from notewright.agents.turn import Turn, as_text
from notewright.errors import ModelError
from notewright.models.base import Message, Request
from notewright.runs.run import Step
from notewright.scenes.scene import Scene

# The least confidence to act on without asking.
SURE_TO_READ = 0.3
SURE_TO_WRITE = 0.6
# Leans, in log-probability.
NEVER = -30.0
LIKELY = 3.0
# Only the start of a long message is decided on; the rest is its material.
DECIDING_CHARACTERS = 400
JOINER = re.compile(r"(?:[,;.!?]+ +(?:and +)?| +and +| +(?=then ))(?:(?:then|also|after that,?) +)*", re.I)
MOST_JOINERS = 4


def openings(decider: Decider, prompt: str, tools: Sequence[Scene]) -> list[Request]:
    """The stable starts of the strategy's requests, the most used first."""
    shared, seated = decider.prompt(*tool_decision(tools))
    starts = [list(shared)]
    if decider.model.info.keeps_prefixes:
        starts += [[Message("system", prompt)], list(decider.prompt(*decision("split"))[0])]
        starts += [fill.opening(tool) for tool in tools[:seated] if fill.needs_model(tool)]
    return [Request(messages, len(messages)) for messages in starts]


class Guided:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._focus = Focus(**turn.history[-1]["focus"]) if turn.history else Focus()
        self._question, self._choices = tool_decision(list(turn.tools.values()))
        self._said: list[str] = []
        self._found = ""
        self._halted = False

    def respond(self) -> str:
        turn, focus = self._turn, self._focus
        turn.budget().require("The message", turn.prompt, turn.message)
        asked, focus.asked = focus.asked, {}
        requests = asked["rest"] if asked and self._settle(asked) else self._split(turn.message)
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
        return "\n\n".join([*self._turn.receipts(), self._write(request, self._found)])

    def _split(self, message: str) -> list[str]:
        """The message's separate requests, in order."""
        if len(message) > DECIDING_CHARACTERS or "\n" in message.strip():
            return [message]
        question, choices = decision("split")
        for joiner in list(JOINER.finditer(message))[:MOST_JOINERS]:
            first, second = message[: joiner.start()], message[joiner.end() :]
            quoting = first.count('"') % 2 or first.count("“") > first.count("”")
            if quoting or min(len(first.split()), len(second.split())) < 2:
                continue
            marked = f"{first} | {joiner[0].lstrip(',;.!? ')}{second}"
            if self._turn.calls.decide("split", question, choices, marked).choice == "two":
                return [first, *self._split(second)]
        return [message]

    def _decide(self, request: str, **leans: float) -> Decision:
        if not self._focus.tool and not self._focus.request:
            leans[FOLLOW_UP] = NEVER
        if self._turn.context:
            leans[TALK] = LIKELY
        choices = [replace(choice, lean=leans.get(choice.name, 0)) for choice in self._choices]
        return self._turn.calls.decide("tool", self._question, choices, request[:DECIDING_CHARACTERS])

    def _handle(self, request: str) -> None:
        decided = self._decide(request)
        name, earlier = decided.choice, None
        if name == FOLLOW_UP:
            name, earlier = self._focus.tool or TALK, self._focus.args
        tool = self._turn.tools.get(name)
        if tool and decided.confidence < (SURE_TO_WRITE if self._writes(tool) else SURE_TO_READ):
            others = [other for other in list(decided.chances)[1:2] if other in self._turn.tools]
            self._ask_which_tool(request, list(dict.fromkeys([name, *others])))
        elif tool:
            self._use(tool, request, earlier)
        elif name == UNABLE:
            self._turn.evaluation.run.undone = self._halted = True
            self._say("I can't do that: I have no tool for it.")
        else:
            self._answer(request, self._turn.knowledge(self._focus.in_full(request)))
            self._focus.tool = ""

    def _writes(self, tool: Scene) -> bool:
        return changes_things(tool, self._turn.evaluation.catalog)

    def _use(self, tool: Scene, request: str, earlier: dict[str, Any] | None = None) -> None:
        args = self._fill(tool, request)
        for name in args:
            if fill.is_copied(tool, name):
                args[name] = self._focus.in_full(request, earlier is not None)
        if earlier is not None:
            # What the tool acts on must be said anew, or a follow-up would repeat a change.
            subject = tool.args.get("required", [])[:1] if self._writes(tool) else []
            args = {name: value for name, value in earlier.items() if name not in subject} | args
        self._run(tool, request, args)

    def _fill(self, tool: Scene, request: str) -> dict[str, Any]:
        turn = self._turn
        filling = fill.Fill(tool, request, turn.evaluation.caller.now.date())
        if not fill.needs_model(tool):
            return filling.copied()
        budget = turn.budget()
        stable = self._extend(fill.opening(tool))
        budget.require("The message", *(message.text for message in stable), request)
        messages = [*stable, Message("user", request)]
        reply = turn.calls.chat("fill", Request(messages, len(stable), (), filling.schema(), budget.reply))
        if reply.cut:
            raise ModelError("The model's tool call was cut off, so it was not run. Ask for less at a time.")
        return filling.read(reply.text)

    def _extend(self, messages: list[Message]) -> list[Message]:
        """Where the server has one cache slot, every step extends the decision's prompt, to keep it there."""
        calls = self._turn.calls
        if calls.model.info.keeps_prefixes:
            return messages
        shared, _ = calls.decider.prompt(self._question, self._choices)
        return [
            *shared,
            Message("user", f"New instructions. {messages[0].text}"),
            Message("assistant", "OK"),
            *messages[1:9],
        ]

    def _run(self, tool: Scene, request: str, args: dict[str, Any]) -> None:
        today = self._turn.evaluation.caller.now.date()
        for each in self._focus.resolve(tool, request, args, today, self._turn.evaluation.caller.note):
            if missing := next((name for name in tool.args.get("required", []) if name not in each), None):
                question = _question_for(missing, fill.properties(tool).get(missing, {}))
                self._ask(question, request=request, tool=tool.id, args=each, argument=missing, options=[])
                return
            self._report(tool, request, self._turn.fire(tool.id, each))
            if self._halted:
                return

    def _report(self, tool: Scene, request: str, step: Step) -> None:
        if "question" in step:
            argument = _tool_argument(tool, step["question"]["argument"])
            options = step["question"]["options"]
            self._ask(
                step["error"],
                request=request,
                tool=tool.id,
                args=step["args"],
                argument=argument,
                options=options,
            )
            return
        if "error" in step:
            self._turn.evaluation.run.undone = self._halted = True
            self._say(step["error"])
            return
        result = step["result"]
        if "reply" in step:
            self._found = "\n\n".join([self._found, step["reply"]]).strip()
            self._say(step["reply"])
        elif tool.id == "search_knowledge" and isinstance(result, list):
            result = relevant(step["args"]["query"], self._turn.unseen(result), self._turn.calls.embedder)
            self._answer(
                request,
                quote(result) or ("" if self._turn.context else "Nothing in the notes bears on this."),
            )
        else:
            self._answer(request, "" if as_text(result) in self._turn.context else as_text(result))
        self._focus.look_at(tool.id, step["args"], request, result, self._said[-1])

    def _answer(self, request: str, found: str) -> None:
        self._found = "\n\n".join([self._found, found]).strip()
        if self._said:
            self._turn.show("\n\n")
        self._said.append(self._write(request, self._found))
        self._focus.request, self._focus.answer = request, self._said[-1]

    def _write(self, request: str, found: str) -> str:
        turn = self._turn
        budget = turn.budget()
        stable = self._extend([Message("system", turn.prompt)])
        budget.require("The agent's prompt", *(message.text for message in stable))
        messages = [*stable, *turn.conversation(budget, request, found)]
        reply = turn.calls.chat(
            "answer", Request(messages, len(stable), max_tokens=budget.reply), turn.stream()
        )
        return turn.answer_of(reply)

    def _say(self, text: str) -> None:
        self._turn.show(f"\n\n{text}" if self._said else text)
        self._said.append(text)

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
        if picked is None:
            question, choices = decision("reply")
            kind = turn.calls.decide("reply", question, choices, reply[:DECIDING_CHARACTERS]).choice
            if kind == "no":
                asked["rest"] = []
                self._say("All right, I've left it.")
                return True
            if kind == "request" or (kind == "yes" and len(options) != 1):
                return False
            picked = options[0] if kind == "yes" else None
        if "tools" in asked:
            name = picked or self._decide(reply, **dict.fromkeys(options, LIKELY)).choice
            if name not in options or name not in turn.tools:
                return False
            self._use(turn.tools[name], asked["request"])
            return True
        tool, argument = turn.tools.get(asked["tool"]), asked["argument"]
        if tool is None or not argument:
            return False
        if fill.properties(tool).get(argument, {}).get("type") != "string":
            self._use(tool, f"{asked['request']} ({argument}: {reply})")
            return True
        # Among several candidates, the reply narrows the first words down.
        narrowed = f"{asked['args'].get(argument, '')} {reply}" if options else reply
        self._run(tool, asked["request"], asked["args"] | {argument: picked or narrowed.strip(" .")})
        return True


def _question_for(name: str, schema: dict[str, Any]) -> str:
    if schema.get("format") in ("task", "note"):
        return f"Which {schema['format']} do you mean?"
    if schema.get("format") == "date":
        return "For which day?"
    hint = f" ({schema['description'].rstrip('.')})" if schema.get("description") else ""
    return f"What should the {name.replace('_', ' ')} be{hint}?"


def _tool_argument(tool: Scene, argument: str) -> str:
    """The tool's argument that feeds a capability's."""
    for node in tool.nodes.values():
        fed = node["args"].get(argument) if isinstance(node.get("args"), dict) else None
        if isinstance(fed, str) and fed.startswith("$input."):
            return fed.removeprefix("$input.")
    return argument if argument in fill.properties(tool) else ""
