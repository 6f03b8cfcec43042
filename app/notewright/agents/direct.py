"""The direct strategy: one model call per step, which either calls tools or is the answer."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

from notewright.agents import account
from notewright.agents.turn import CUT_CALL, MATERIAL_SHARE, Turn, is_file, material
from notewright.errors import ModelError
from notewright.knowledge.passages import sentences_of, shared, terms
from notewright.models.base import Message, Model, Reply, Request, ToolCall, ToolSpec
from notewright.runs.run import Step
from notewright.scenes.scene import Scene
from notewright.strings import as_text

TEXT_CALLS = """\
You have these tools:
{}

To use a tool, reply with only this JSON: {{"tool": "<its name>", "args": {{<the values to give it>}}}}
You will then get its result. Any other reply is your answer."""
# Told the form but not shown it, a small model writes out a call and its result in prose.
SHOWN_CALLS = 4
# Shown only calls, it never stops calling.
RESULT = "Result of {}: {}\n\nNow answer me in plain words, unless I asked for something more."
SHOWN_ROUND = (
    Message("user", "(An example) Where is the boat moored?"),
    Message("assistant", '{"tool": "search_knowledge", "args": {"query": "boat mooring"}}'),
    Message("user", RESULT.format("search_knowledge", '[{"title": "Boat", "text": "Moored at berth 12."}]')),
    Message("assistant", "The boat is at berth 12."),
)
FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```|<tool_call>\s*(.*?)\s*</tool_call>", re.S)
# The first prompt leaves this much of the window's room to tool results.
RESULTS_SHARE = 0.4
# How much of the window may go to the schemas of tools that an agent has without naming them.
UNNAMED_SHARE = 0.2
# The fewest outcomes of a plan that the model is told of, and the most plans.
WORTH_TELLING, MOST_WAYS = 2.5, 4


def opening(model: Model, system: Message, tools: Sequence[Scene]) -> Request:
    """The stable start of every request."""
    specs = [ToolSpec(tool.id, tool.description, tool.args) for tool in tools]
    if model.info.native_tools:
        return Request([system], stable=1, tools=specs)
    # Given each tool as one JSON object, a small model replies with that object instead of a call.
    listed = "\n".join(f"- {spec.name}: {spec.description} Schema: {as_text(spec.args)}" for spec in specs)
    messages = [replace(system, text=f"{system.text}\n\n{TEXT_CALLS.format(listed)}")]
    shots = [(tool.id, tool.examples[0]) for tool in tools if tool.examples and "args" in tool.examples[0]]
    for name, shot in shots[:SHOWN_CALLS]:
        call = as_text({"tool": name, "args": shot["args"]})
        messages += Message("user", f"(An example) {shot['say']}"), Message("assistant", call)
    messages += SHOWN_ROUND
    return Request(messages, stable=len(messages))


def fitting(tools: list[Scene], message: str, model: Model) -> list[Scene]:
    """As many as fit, by the words that they share with the message. They keep their order."""
    wanted, room, kept = terms(message), model.info.window * UNNAMED_SHARE, set()

    def fit(tool: Scene) -> int:
        words = [tool.id.replace("_", " "), tool.description, *(each["say"] for each in tool.examples)]
        return len(shared(wanted, " ".join(words)))

    for tool in sorted(tools, key=fit, reverse=True):
        if (cost := model.count(as_text([tool.id, tool.description, tool.args]))) <= room:
            room -= cost
            kept.add(tool.id)
    return [tool for tool in tools if tool.id in kept]


class Direct:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._opening = opening(turn.calls.model, turn.system, list(turn.tools.values()))
        self._budget = turn.budget()
        self._messages = list(self._opening.messages)
        self._repeated = False

    def respond(self) -> str:
        turn = self._turn
        specs = [as_text(asdict(spec)) for spec in self._opening.tools]
        self._budget.require("The agent's prompt with its tools", *(m.text for m in self._messages), *specs)
        request = f"{turn.message}\n\n(Today is {turn.evaluation.caller.now:%A %Y-%m-%d}.)"
        request += _ways(turn.advice(turn.message))
        found = turn.knowledge(turn.message)
        # The message itself may take the room that is kept for results.
        kept = max(int((self._budget.left - self._budget.cost(request)) * RESULTS_SHARE), 0)
        self._budget.left -= kept
        self._messages += turn.conversation(self._budget, request, turn.context, found, self._budget.left)
        self._budget.left += kept
        return self._loop()

    def retry(self, answer: str, reason: str) -> str:
        self._budget.require("The answer with its failed check", answer, reason)
        self._messages += [Message("assistant", answer), Message("user", reason)]
        return self._loop()

    def _loop(self) -> str:
        turn = self._turn
        while True:
            request = replace(self._opening, messages=tuple(self._messages), max_tokens=self._budget.reply)
            # Retold by the model, an account would read as claims about this run.
            accounted = account.given(turn)
            reply = turn.calls.chat("step", request, None if accounted else _unless_a_call(turn.stream()))
            calls = reply.calls or _text_calls(reply.text, turn.tools)
            if reply.cut and (calls or reply.text.lstrip().startswith('{"tool"')):
                raise ModelError(CUT_CALL)
            if not calls and accounted:
                return "\n\n".join([*turn.receipts(), turn.steps[-1]["reply"]])
            if not calls:
                answer = turn.answer_of(reply)
                turn.cite(answer)
                unsettled = bool(turn.steps) and "question" in turn.steps[-1]
                turn.evaluation.run.question = unsettled or _is_question(answer)
                turn.evaluation.run.undone |= bool(turn.steps and turn.steps[-1].keys() & {"error", "undone"})
                return answer
            self._follow(reply, calls)

    def _follow(self, reply: Reply, calls: tuple[ToolCall, ...]) -> None:
        self._budget.require("This run's tool calls", reply.text, *(as_text(asdict(c)) for c in reply.calls))
        self._messages.append(Message("assistant", reply.text, reply.calls))
        for call in calls:
            step = self._fire(call)
            what, result = f"the result of {call.name}", step.get("result")
            if is_file(result) or isinstance(result, str):
                text = self._turn.shorten(self._budget, what, material(result))
            else:
                outcome = f"Error: {step['error']}" if "error" in step else as_text(result)
                text = self._budget.fit(what, outcome, MATERIAL_SHARE)
            if "result" in step:
                self._turn.texts.append(text)
                self._turn.seen += sentences_of(result)
            native = Message("tool", text, (call,))
            self._messages.append(native if reply.calls else Message("user", RESULT.format(call.name, text)))

    def _fire(self, call: ToolCall) -> Step:
        """A call is not run twice, unless something has changed since. The second repeat ends the run."""
        for earlier in reversed(self._turn.steps):
            if (earlier["name"], earlier["args"]) == (call.name, call.args):
                if self._repeated:
                    raise self._turn.stop(f"The agent kept repeating the same call to {call.name}.")
                self._repeated = True
                return {"error": "You already made this call, and its result is above. Answer now."}
            if earlier.get("changed") and not any(
                s.get("changed") and (s["name"], s["args"]) == (call.name, call.args)
                for s in self._turn.steps
            ):
                break
        return self._turn.fire(call.name, call.args)


def _ways(advice: list[dict[str, Any]]) -> str:
    lines = [
        f"{', then '.join(each['tools'])}: "
        + (f"worked {each['chance']:.0%} of the time" if "chance" in each else "the user confirmed it")
        for each in advice
        if each.get("outcomes", WORTH_TELLING) >= WORTH_TELLING
    ]
    return "\n(For requests like this, earlier: " + "; ".join(lines[:MOST_WAYS]) + ".)" if lines else ""


def _is_question(answer: str) -> bool:
    """Whether the answer asks for something, rather than ending an answer with an offer."""
    asks = re.search(
        r"\b(?:which|what|when|where|who|do you mean|could you|can you)\b[^.?!]*\?", answer, re.I
    )
    only = answer.endswith("?") and not re.search(r"[.!]\s", answer)
    return len(answer) < 400 and answer.endswith("?") and bool(only or (asks and "else" not in asks[0]))


def _text_calls(text: str, tools: Collection[str]) -> tuple[ToolCall, ...]:
    fenced = FENCED.fullmatch(text.strip())
    try:
        value = json.loads(fenced[1] or fenced[2] or "" if fenced else text)
    except (ValueError, RecursionError):
        return ()
    calls = []
    for each in value if fenced and isinstance(value, list) else [value]:
        # Many models were trained on this other shape, and keep to it whatever they are told.
        if isinstance(each, dict) and each.keys() == {"name", "arguments"} and str(each["name"]) in tools:
            each = {"tool": each["name"], "args": each["arguments"]}
        if not isinstance(each, dict) or not isinstance(each.get("tool"), str):
            return ()
        args = each.get("args") or {}
        calls.append(ToolCall(each["tool"], args if isinstance(args, dict) else as_text(args)))
    return tuple(calls)


def _unless_a_call(stream: Callable[[str], None]) -> Callable[[str], None]:
    """Hold back a reply that starts as a call does."""
    start = ""

    def feed(text: str) -> None:
        nonlocal start
        start = start or text.strip()[:1]
        if start not in ("{", "`", "<"):
            stream(text)

    return feed
