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
    matter,
    tool_matter,
)
from notewright.agents.decider import Decider
from notewright.agents.focus import Focus
from notewright.agents.passages import SOUGHT, quote, relevant
from notewright.agents.turn import CUT_CALL, Turn, as_text
from notewright.errors import BadInput, ModelError, Refused
from notewright.models.base import Message, Request
from notewright.runs.run import Step
from notewright.scenes.scene import Scene

# The least confidence to act on without asking.
SURE_TO_READ = 0.3
SURE_TO_WRITE = 0.7
# Below this confidence the vault is consulted, for a tool at least this likely. Naming a task or note that
# exists multiplies the odds of the tools that act on one.
CLOSE_CALL, WORTH_A_LOOK, NAMED = 0.85, 0.04, 12.0
NOT_FROM_NOTES = "\n\n*This is not from your notes.*"
NOT_IN_NOTES = "I found nothing on that in your notes."
# Reading history is slow, and is not saved between turns.
HISTORY_TOKENS = 700
# With one cache slot a tool's examples are read anew each time, so only a few are shown.
UNCACHED_SHOTS = 4
# Left alone, a small model retells the whole passage, slowly, and answers what the passage does not.
LOOKING_UP = (
    Message(
        "user", "Notes:\n[[Choir]]\nWe meet at St Anne's at 7pm. The fee is £40.\n\nwhen does choir start"
    ),
    Message("assistant", "Choir starts at 7pm."),
    Message("user", "Notes:\n[[Boat]]\nMoored at berth 12.\nTo do: Check the pump\n\nWho insures the boat?"),
    Message("assistant", "Your notes do not say."),
    Message("user", "Notes:\n[[Noor]]\nOur vet. She hates cheese.\nPhone: 555 0172\n\nFind the vet's number"),
    Message("assistant", "Noor's number is 555 0172."),
)


def openings(decider: Decider, prompt: str, tools: Sequence[Scene]) -> list[Request]:
    """The stable starts of the strategy's requests, the most used first."""
    starts = [decider.prepare(tool_matter(tools))]
    if decider.model.info.keeps_prefixes:
        seated = decider.prompt(tool_matter(tools))[1]
        starts += [
            [Message("system", prompt)],
            [Message("system", prompt), *LOOKING_UP],
            decider.prepare(matter("split")),
        ]
        starts += [fill.opening(tool) for tool in tools if tool.id in seated and fill.needs_model(tool)]
        starts += [decider.prepare(matter(name)) for name in ("wish", "subject", "reply")]
    return [Request(messages, len(messages)) for messages in starts]


class Guided:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._focus = Focus(**turn.history[-1]["focus"]) if turn.history else Focus()
        self._chooser = Chooser(turn)
        self._said: list[str] = []
        # What this turn's steps found, for an answer that needs more than one of them.
        self._found: list[str] = []
        self._filled: dict[tuple[str, str], dict[str, Any]] = {}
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
        focus = self._focus
        chances = dict(self._chooser.tool(request, bool(focus.request)).chances)
        # Doing the same again is a way of choosing the last tool.
        last, again = focus.tool or TALK, chances.pop(FOLLOW_UP, 0)
        follows = last if again > chances.get(last, 0) else ""
        chances[last] = chances.get(last, 0) + again
        chances = self._ground(request, _ranked(chances))
        name = next(iter(chances))
        if (
            self._writes(name)
            and wording.may_not_ask(request)
            and self._chooser.judge("wish", request) == "no"
        ):
            # What is left is to look something up, or to talk.
            chances = _ranked({each: p for each, p in chances.items() if not self._writes(each)})
            name = next(iter(chances)) if "?" in request else TALK
        tool = self._turn.tools.get(name)
        if tool and chances[name] < (SURE_TO_WRITE if self._writes(name) else SURE_TO_READ):
            self._ask_which_tool(request, [each for each in list(chances)[:2] if each in self._turn.tools])
        elif tool:
            self._use(tool, request, name == follows)
        elif name == UNABLE:
            self._give_up("I can't do that: I have no tool for it.")
        else:
            self._answer(
                request, self._turn.knowledge(focus.in_full(request, name == follows)), HISTORY_TOKENS
            )
            focus.look_at("", {}, request, None, self._said[-1])

    def _ground(self, request: str, chances: dict[str, float]) -> dict[str, float]:
        """Settle a close call by the vault: a tool that acts on a task or note fits if the request names one."""
        tools = self._turn.tools
        subjects = {
            name: subject for name in chances if name in tools and (subject := fill.subject(tools[name]))
        }
        name = next((name for name in subjects if chances[name] >= WORTH_A_LOOK), None)
        if name is None or max(chances.values()) >= CLOSE_CALL:
            return chances
        argument, kind = subjects[name]
        words = self._fill(tools[name], request).get(argument)
        if not isinstance(words, str) or wording.is_reference(words):
            return chances
        factor = NAMED if self._exists(kind, words) else 1 / NAMED
        alike = [each for each, (_, other) in subjects.items() if other == kind]
        return _ranked({each: p * (factor if each in alike else 1) for each, p in chances.items()})

    def _exists(self, kind: str, words: str) -> bool:
        tasks = {"matching": words, "status": "open" if kind == "task" else "all"}
        look = ("notes.read", {"path": words}) if kind == "note" else ("tasks.list", tasks)
        try:
            return bool(self._turn.evaluation.call(*look))
        except (BadInput, Refused):
            return False

    def _writes(self, name: str) -> bool:
        return name in self._turn.tools and changes_things(
            self._turn.tools[name], self._turn.evaluation.catalog
        )

    def _use(self, tool: Scene, request: str, follows: bool = False) -> None:
        args = dict.fromkeys(fill.copied(tool), self._focus.in_full(request, follows))
        if fill.needs_model(tool):
            args = (
                self._fill(tool, self._focus.with_answer(request) if fill.composes(tool) else request) | args
            )
        if follows:
            args = self._focus.inherit(tool, args, self._writes(tool.id))
        self._run(tool, request, self._without_stray_words(tool, args))

    def _without_stray_words(self, tool: Scene, args: dict[str, Any]) -> dict[str, Any]:
        """Drop a filter that fits no task at all, if the request has another: it was only a remark."""
        for name, schema in fill.properties(tool).items():
            others = fill.said(tool, args).keys() - {name}
            if (
                schema.get("format") == "topic"
                and name in args
                and others
                and not self._exists("topic", args[name])
            ):
                self._say(f"No task mentions “{args[name]}”.")
                return {other: value for other, value in args.items() if other != name}
        return args

    def _fill(self, tool: Scene, request: str) -> dict[str, Any]:
        turn = self._turn
        if (tool.id, request) not in self._filled:
            filling = fill.Fill(tool, request, turn.evaluation.caller.now.date())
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

    def _extend(self, messages: list[Message]) -> list[Message]:
        """Where the server has one cache slot, every step extends the decision's prompt, to keep it there."""
        calls = self._turn.calls
        if calls.model.info.keeps_prefixes:
            return messages
        shared, _ = calls.decider.prompt(tool_matter(self._turn.tools.values()))
        turned = Message("user", f"New instructions. {messages[0].text}"), Message("assistant", "OK")
        return [*shared, *turned, *messages[1 : 1 + 2 * UNCACHED_SHOTS]]

    def _run(self, tool: Scene, request: str, args: dict[str, Any]) -> None:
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
                self._report(request, step)
            if self._halted:
                return

    def _report(self, request: str, step: Step) -> None:
        turn, result = self._turn, step["result"]
        history = HISTORY_TOKENS // 4 if step["args"].get("query", request) != request else 0
        if "reply" in step:
            self._found.append(step["reply"])
            self._say(step["reply"])
        elif step["name"] == SEARCH and isinstance(result, list):
            result = relevant(
                step["args"].get("query", request), turn.unseen(result), turn.calls.embedder, SOUGHT
            )
            if result or turn.context:
                self._answer(
                    request, quote(result), history, LOOKING_UP if result and not turn.context else ()
                )
            elif self._chooser.judge("subject", request) == "general":
                self._answer(request, "", HISTORY_TOKENS)
                self._said[-1] += NOT_FROM_NOTES
            else:
                self._give_up(NOT_IN_NOTES)
        else:
            self._answer(request, as_text(result) if turn.is_unseen(as_text(result)) else "", history)
        self._focus.look_at(step["name"], step["args"], request, result, self._said[-1])

    def _answer(self, request: str, found: str, history: int, shots: Sequence[Message] = ()) -> None:
        self._found.append(found)
        if self._said:
            self._turn.show("\n\n")
        self._said.append(self._write(request, history, shots))

    def _write(self, request: str, history: int, shots: Sequence[Message] = ()) -> str:
        turn = self._turn
        budget = turn.budget()
        stable = self._extend([Message("system", turn.prompt), *shots])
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
        dates = wording.date_spans(reply, turn.evaluation.caller.now.date())
        only_a_date = any(end - start > len(reply) * 0.6 for start, end in dates)
        kind = "detail" if picked or only_a_date else self._chooser.judge("reply", reply)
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
            words = f"{asked['args'].get(argument, '')} {reply}" if options[1:] else reply
            self._run(tool, asked["request"], asked["args"] | {argument: picked or words.strip(" .")})
        else:
            self._use(tool, f"{asked['request']} ({argument}: {picked or reply})")
        return True


def _ranked(chances: dict[str, float]) -> dict[str, float]:
    total = sum(chances.values())
    return {name: chances[name] / total for name in sorted(chances, key=lambda name: -chances[name])}
