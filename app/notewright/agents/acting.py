"""How the guided strategy uses a tool once it is chosen: fill, run and report."""

import re
from typing import Any

from notewright.agents import account, fill, grounding, wording
from notewright.agents.answer import HISTORY_TOKENS, Answer
from notewright.agents.choices import CALCULATE, CALLS_FOR, SEARCH
from notewright.agents.focus import Focus
from notewright.agents.looking import Looking
from notewright.agents.turn import Turn, material
from notewright.agents.voice import Voice
from notewright.expressions.arithmetic import with_figures
from notewright.knowledge.passages import sentences_of
from notewright.runs.run import Step
from notewright.scenes.scene import Scene
from notewright.vault.links import by_label


class Acting:
    def __init__(self, turn: Turn, voice: Voice, focus: Focus, answer: Answer, looking: Looking) -> None:
        self._turn, self._voice, self._focus = turn, voice, focus
        self._answer, self._looking = answer, looking

    def use(self, tool: Scene, request: str, follows: bool = False) -> None:
        turn, focus = self._turn, self._focus
        if tool.id in turn.peers:
            self.hand_on(
                tool.id, request, follows or (focus.tool == tool.id and wording.refers_back(request))
            )
            return
        # The "that" of "remember that" does not refer back.
        whole = request if tool.id in CALLS_FOR else focus.in_full(request, follows)
        args: dict[str, Any] = dict.fromkeys(fill.copied(tool), whole)
        args |= account.arguments(tool, request, turn.evaluation.caller.now.date())
        if follows and fill.takes_words(tool):
            args |= self._changed_part(tool, request)
        elif fill.needs_model(tool):
            said = focus.with_answer(request, bool(turn.steps)) if fill.composes(tool) else request
            args = self._voice.arguments(tool, said) | args
        if follows:
            args = focus.inherit(tool, args, turn.writes(tool.id))
        if turn.steps and focus.kind() == "note":
            args |= grounding.same_note(turn, tool, request, args)
        if tool.id == CALCULATE and "expression" in args and SEARCH in turn.tools:
            args["expression"] = with_figures(args["expression"], lambda name: self._figure(name, request))
            if self._answer.halted:
                return
        self.run(tool, request, self._without_stray_words(tool, args))

    def on_table(self, request: str, calls: list[tuple[str, dict[str, Any]]]) -> None:
        turn = self._turn
        if turn.writes(calls[0][0]) and wording.CONDITION.search(request):
            self._answer.give_up("I can't check a condition first. Ask for the change by itself.")
        turn.max_steps += len(calls) - 1
        for done, (name, args) in enumerate(calls):
            if not self._answer.halted:
                self._call(turn.tools[name], request, args, args)
                if self._answer.halted and (left := len(calls) - done - 1):
                    self._answer.say(f"I did not go on to the other {left}.")

    def hand_on(self, name: str, request: str, goes_on: bool) -> None:
        """A peer gets the person's own words, and its answer is shown as it is."""
        turn, focus = self._turn, self._focus
        step, focus.peer = turn.hand_on(name, request, focus.peer if goes_on else {})
        answer, theirs = focus.peer["answer"], Focus(**focus.peer["focus"])
        self._answer.said.append(answer)
        self._answer.found.append(by_label(answer))
        focus.look_at(request, answer, step)
        focus.listed, focus.latest = theirs.listed, theirs.latest
        if "question" in step:
            options = theirs.asked.get("tools") or theirs.asked.get("options", [])
            focus.asked = {"request": request, "tool": name, "argument": "message", "options": options}
            turn.evaluation.run.question = self._answer.halted = True
        elif step.keys() & {"error", "undone"}:
            turn.evaluation.run.undone = self._answer.halted = True

    def _figure(self, name: str, request: str) -> str | None:
        """What the notes give for a name in a sum, such as "garden budget"."""
        if self._answer.halted:
            return None
        as_typed = re.search(re.escape(name), request, re.I)
        question = f"What is the {as_typed[0] if as_typed else name}?"
        self.run(self._turn.tools[SEARCH], question, {"query": question})
        figure = wording.only_figure(self._answer.said[-1], question, self._turn.evaluation.caller.now.date())
        if not (figure or self._answer.halted):
            self._answer.give_up(f"I can't tell one figure for “{name}” from that. Give me the number.")
        return None if self._answer.halted else figure

    def _changed_part(self, tool: Scene, request: str) -> dict[str, Any]:
        """What "and the rice too" changes. The model has only seen whole requests, so code places it."""
        words, day = wording.remainder(request, self._turn.evaluation.caller.now.date())
        dated = [name for name, schema in fill.properties(tool).items() if schema.get("format") == "date"]
        args = {dated[0]: day} if dated and day else {}
        subject, text = fill.subject(tool), fill.free_text(tool)
        named = wording.names_a_note(words, request) if words else False
        if words and subject and (not text or (named and grounding.exists(self._turn, subject[1], words))):
            args[subject[0]] = words
        elif words and text:
            args[text] = words
        return args

    def _without_stray_words(self, tool: Scene, args: dict[str, Any]) -> dict[str, Any]:
        """Drop a filter that fits no task at all, if the request has another: it was only a remark."""
        for name, schema in fill.properties(tool).items():
            others = fill.said(tool, args).keys() - {name}
            if (
                schema.get("format") == "topic"
                and name in args
                and others
                and not grounding.exists(self._turn, "topic", args[name])
            ):
                self._answer.say(f"No task mentions “{args[name]}”.")
                # The wider list is not what a further step was meant for.
                self._answer.halted = True
                return {other: value for other, value in args.items() if other != name}
        return args

    def run(self, tool: Scene, request: str, args: dict[str, Any]) -> None:
        turn = self._turn
        calls = self._focus.resolve(tool, request, args, turn.evaluation.caller, bool(turn.steps))
        # "Tick them off" is one step, however many they are.
        turn.max_steps += len(calls) - 1
        for done, each in enumerate(calls):
            # Until one is done, the reply to a question goes for them all.
            self._call(tool, request, each, args if calls[1:] and not done else each)
            if self._answer.halted:
                if (left := len(calls) - done - 1) and (done or not self._focus.asked):
                    self._answer.say(f"I did not go on to the other {left}.")
                return

    def _call(self, tool: Scene, request: str, args: dict[str, Any], kept: dict[str, Any]) -> None:
        turn, asked = self._turn, {"request": request, "tool": tool.id, "args": kept}
        if missing := next((name for name in tool.args.get("required", []) if name not in args), None):
            self._answer.ask(fill.question_for(tool, missing), **asked, argument=missing, options=[])
            return
        step = turn.fire(tool.id, args)
        unnamed = "question" in step and not step["question"]["options"] and not turn.writes(tool.id)
        if unnamed and (other := grounding.other_kind(turn, tool, args)):
            step = turn.fire(other[0].id, other[1])
        if question := step.get("question"):
            argument = fill.argument_behind(tool, question["argument"])
            self._focus.offer(fill.properties(tool).get(argument, {}).get("format"), question["options"])
            self._answer.ask(step["error"], **asked, argument=argument, options=question["options"])
        elif "error" in step:
            self._answer.give_up(step["error"])
        else:
            self._report(request, step)

    def _report(self, request: str, step: Step) -> None:
        turn, result = self._turn, step["result"]
        query = step["args"].get("query", request)
        history = HISTORY_TOKENS // 4 if query != request else 0
        if step["name"] == SEARCH and request not in query:
            # It has been put as a whole question.
            request, history = query, 0
        # A question about a note that the person has given is no request to see it.
        given = isinstance(result, dict) and result.get("path") in turn.given and not step.get("changed")
        if step["name"] == SEARCH and isinstance(result, list):
            self._looking.in_notes(request, query, result, history)
        elif "reply" in step and not (given and "?" in request and "line" not in result):
            self._answer.found.append(by_label(step["reply"]))
            self._answer.say(step["reply"])
        elif given and not turn.given[1:] and wording.ONLY_A_LINK.fullmatch(request):
            # Shown the note that holds the request as well, a small model sums up the request.
            self._answer.write(request, material(result), history, with_context=False)
        else:
            turn.seen += sentences_of(result)
            self._answer.write(request, "" if given or turn.is_here(result) else material(result), history)
        self._focus.look_at(request, self._answer.said[-1], step)
