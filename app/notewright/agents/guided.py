"""The guided strategy: decide, fill, run, then answer or decide again."""

from collections.abc import Sequence
from typing import Any

from notewright.agents import account, fill, grounding, lent, wording
from notewright.agents.choices import (
    CALLS_FOR,
    FOLLOW_UP,
    JOINER,
    LIKELY,
    SEARCH,
    TALK,
    UNABLE,
    Chooser,
    tool_matter,
)
from notewright.agents.citations import invents, overreach, support
from notewright.agents.decider import Decider, matter
from notewright.agents.focus import Focus
from notewright.agents.grounding import ranked
from notewright.agents.tabular.requests import TableRequests, with_reply
from notewright.agents.tabular.tools import TOOLS as TABLE_TOOLS
from notewright.agents.turn import Turn, material
from notewright.agents.voice import Voice, look_ups
from notewright.knowledge.passages import SOUGHT, quote, sentences_of, shared, terms
from notewright.models.base import Message, Request
from notewright.runs.run import Step
from notewright.scenes.scene import Scene
from notewright.vault.links import by_label, link_to

# The least confidence to act on without asking.
SURE_TO_READ = 0.3
SURE_TO_WRITE = 0.7
# Tools to choose from, after a thumb down.
MOST_OFFERED = 4
# How well an item of memory must fit a question to answer it; and to do so whatever else might.
REMEMBERED, WELL_REMEMBERED = 0.48, 0.65
# What the person has said leads a note that fits about as well.
OWN_WORD = 0.1
NOTED = "Noted. I will remember that."
NOT_FROM_NOTES = "\n\n*This is not from your notes.*"
NOT_IN_NOTES = "I found nothing on {} in your notes."
# Reading history is slow, and is not saved between turns.
HISTORY_TOKENS = 700
# A context up to this long is read whole for a question. Of a longer one, only the sentences that matter.
SHORT_CONTEXT_TOKENS = 400


def openings(decider: Decider, system: Message, tools: Sequence[Scene]) -> list[Request]:
    """The stable starts of the strategy's requests, the most used first."""
    starts = [decider.prepare(tool_matter(tools))]
    if decider.model.info.keeps_prefixes:
        seated = decider.prompt(tool_matter(tools))[1]
        starts += [
            [system],
            [system, *look_ups()],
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
        self._voice = Voice(turn)
        self._tables = TableRequests(turn, self._chooser, self._voice, self._focus)
        self._said: list[str] = []
        # What this turn's steps found, for an answer that needs more than one of them.
        self._found: list[str] = []
        self._halted = False

    def respond(self) -> str:
        turn, focus = self._turn, self._focus
        turn.budget().require("The message", turn.prompt, turn.message)
        asked, focus.asked, focus.despite = focus.asked, {}, ""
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
        turn = self._turn
        if turn.evaluation.run.undone:
            return answer
        request = f"{turn.message}\n\nYour first answer was: {answer}\n{reason}"
        again = self._voice.answer(request, self._findings(), 0)
        # To pass a check, a model will make up what the results lack.
        if turn.steps and invents(again, " ".join([request, turn.context, self._findings()])):
            return answer
        turn.cite(again)
        return "\n\n".join([*turn.receipts(), again])

    def _handle(self, request: str) -> None:
        turn, focus = self._turn, self._focus
        chances = dict(self._chooser.tool(request, bool(focus.request)).chances)
        # Doing the same again is a way of choosing the last tool.
        last, again = focus.tool or TALK, chances.pop(FOLLOW_UP, 0)
        follows = last if again > chances.get(last, 0) else ""
        chances[last] = chances.get(last, 0) + again
        if (first := next(iter(chances))) in CALLS_FOR:
            self._use(turn.tools[first], request)
            return
        best = max(chances, key=chances.__getitem__)
        if best != follows and turn.went_wrong(request):
            names = [name for name in ranked(chances) if name in turn.tools and name not in TABLE_TOOLS]
            self._ask_which_tool(request, [*names[:MOST_OFFERED], TALK], "Last time I got this wrong.")
            return
        if calls := self._tables.calls(request, best == follows, best):
            self._on_table(request, calls)
            return
        if self._remembers(request, chances) or self._notes(request, chances, follows):
            return
        if last in TABLE_TOOLS:
            del chances[last]
        chances = grounding.in_view(turn, focus.kind(), request, chances)
        if next(iter(chances)) != follows:
            chances = grounding.settle(turn, self._voice, request, chances)
        name, second = [*chances, TALK][:2]
        if (
            turn.writes(name)
            and wording.may_not_ask(request)
            and not lent.answers_questions(turn.tools[name], request)
            and self._chooser.judge("wish", request) == "no"
        ):
            if lent.is_served(turn.tools[name]) and "?" in request:
                # Nobody knows whether it would answer the question or do the deed.
                self._ask_which_tool(request, [name])
                return
            # What is left is to look something up, or to talk.
            chances = ranked({each: p for each, p in chances.items() if not turn.writes(each)})
            name = next(iter(chances)) if "?" in request else TALK
        elif name == UNABLE and second == SEARCH and chances[name] < SURE_TO_WRITE and "?" in request:
            # Looking costs less than wrongly declining.
            name, chances = SEARCH, {SEARCH: 1}
        if name == last and not turn.writes(name) and wording.AMONG_THEM.search(request):
            follows = last
        tool = turn.tools.get(name)
        if tool and chances[name] < (SURE_TO_WRITE if turn.writes(name) else SURE_TO_READ):
            self._ask_which_tool(request, [each for each in list(chances)[:2] if each in turn.tools])
        elif tool and turn.writes(name) and self._is_conditional(tool, request):
            self._ask_which_tool(request, [name], "I can't check a condition first.")
        elif tool:
            self._use(tool, request, name == follows)
        elif name == UNABLE:
            self._give_up("I can't do that: I have no tool for it.")
        else:
            query = focus.in_full(request, name == follows)
            self._answer(request, turn.knowledge(query), HISTORY_TOKENS)
            focus.look_at(request, self._said[-1])
            if turn.library and "?" in request and not turn.evaluation.run.sources:
                self._said[-1] += NOT_FROM_NOTES

    def _remembers(self, request: str, chances: dict[str, float]) -> bool:
        """Answer a question from memory, if an item fits it better than the notes and the tools do."""
        turn, name = self._turn, max(chances, key=chances.__getitem__)
        found = turn.recall.find(request) if wording.is_question(request) and not turn.context else []
        if not found or found[0]["layer"] == "episodic":
            return False
        fit, is_open = found[0]["fit"], name in (SEARCH, TALK, UNABLE) or chances[name] < SURE_TO_WRITE
        if fit < (REMEMBERED if is_open else WELL_REMEMBERED) or (
            fit < WELL_REMEMBERED and name == TALK and not wording.is_personal(request)
        ):
            return False
        if name == SEARCH and fit < WELL_REMEMBERED and turn.best_fit(request) > fit + OWN_WORD:
            return False
        self._say(turn.recall.quote(found[0]))
        self._focus.look_at(request, found[0]["text"])
        return True

    def _notes(self, request: str, chances: dict[str, float], follows: str) -> bool:
        """A plain statement calls for no search, and a small model would only say it back."""
        turn, name = self._turn, max(chances, key=chances.__getitem__)
        # "I'm going to town, show my errands" begins as a statement too.
        may_ask = turn.writes(name) or bool(JOINER.search(request))
        acts = name == follows != TALK or (name not in (SEARCH, TALK, UNABLE) and may_ask)
        if request != turn.message or (
            acts and chances[name] >= (SURE_TO_WRITE if turn.writes(name) else SURE_TO_READ)
        ):
            return False
        if not turn.recall.only_tells(request):
            return False
        self._say(NOTED)
        self._focus.look_at(request, NOTED)
        return True

    def _on_table(self, request: str, calls: list[tuple[str, dict[str, Any]]]) -> None:
        turn = self._turn
        if turn.writes(calls[0][0]) and wording.CONDITION.search(request):
            self._give_up("I can't check a condition first. Ask for the change by itself.")
        turn.max_steps += len(calls) - 1
        for done, (name, args) in enumerate(calls):
            if not self._halted:
                self._call(turn.tools[name], request, args, args)
                if self._halted and (left := len(calls) - done - 1):
                    self._say(f"I did not go on to the other {left}.")

    def _is_conditional(self, tool: Scene, request: str) -> bool:
        # Further in, an "if" may belong to the text to be written.
        takes_text = any(
            fill.is_text(tool, name) and "format" not in schema
            for name, schema in fill.properties(tool).items()
        )
        return bool((wording.CONDITION.match if takes_text else wording.CONDITION.search)(request))

    def _use(self, tool: Scene, request: str, follows: bool = False) -> None:
        turn, focus = self._turn, self._focus
        if tool.id in turn.peers:
            self._hand_on(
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
        if turn.steps and focus.changed and focus.kind() == "note":
            args |= grounding.same_note(turn, tool, request, args)
        self._run(tool, request, self._without_stray_words(tool, args))

    def _hand_on(self, name: str, request: str, goes_on: bool) -> None:
        """A peer gets the person's own words, and its answer is shown as it is."""
        turn, focus = self._turn, self._focus
        step, focus.peer = turn.hand_on(name, request, focus.peer if goes_on else {})
        answer, theirs = focus.peer["answer"], Focus(**focus.peer["focus"])
        self._said.append(answer)
        self._found.append(by_label(answer))
        focus.look_at(request, answer, step)
        focus.listed, focus.latest = theirs.listed, theirs.latest
        if "question" in step:
            options = theirs.asked.get("tools") or theirs.asked.get("options", [])
            focus.asked = {"request": request, "tool": name, "argument": "message", "options": options}
            turn.evaluation.run.question = self._halted = True
        elif step.keys() & {"error", "undone"}:
            turn.evaluation.run.undone = self._halted = True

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
                self._say(f"No task mentions “{args[name]}”.")
                # The wider list is not what a further step was meant for.
                self._halted = True
                return {other: value for other, value in args.items() if other != name}
        return args

    def _run(self, tool: Scene, request: str, args: dict[str, Any]) -> None:
        turn = self._turn
        calls = self._focus.resolve(tool, request, args, turn.evaluation.caller, bool(turn.steps))
        # "Tick them off" is one step, however many they are.
        turn.max_steps += len(calls) - 1
        for done, each in enumerate(calls):
            # Until one is done, the reply to a question goes for them all.
            self._call(tool, request, each, args if calls[1:] and not done else each)
            if self._halted:
                if (left := len(calls) - done - 1) and (done or not self._focus.asked):
                    self._say(f"I did not go on to the other {left}.")
                return

    def _call(self, tool: Scene, request: str, args: dict[str, Any], kept: dict[str, Any]) -> None:
        turn, asked = self._turn, {"request": request, "tool": tool.id, "args": kept}
        if missing := next((name for name in tool.args.get("required", []) if name not in args), None):
            self._ask(fill.question_for(tool, missing), **asked, argument=missing, options=[])
            return
        step = turn.fire(tool.id, args)
        unnamed = "question" in step and not step["question"]["options"] and not turn.writes(tool.id)
        if unnamed and (other := grounding.other_kind(turn, tool, args)):
            step = turn.fire(other[0].id, other[1])
        if question := step.get("question"):
            argument = fill.argument_behind(tool, question["argument"])
            self._focus.offer(fill.properties(tool).get(argument, {}).get("format"), question["options"])
            self._ask(step["error"], **asked, argument=argument, options=question["options"])
        elif "error" in step:
            self._give_up(step["error"])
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
            self._look_up(request, query, result, history)
        elif "reply" in step and not (given and "?" in request and "line" not in result):
            self._found.append(by_label(step["reply"]))
            self._say(step["reply"])
        else:
            turn.seen += sentences_of(result)
            self._answer(request, "" if given or turn.is_here(result) else material(result), history)
        self._focus.look_at(request, self._said[-1], step)

    def _look_up(self, request: str, query: str, hits: list[dict[str, Any]], history: int) -> None:
        turn = self._turn
        if turn.context and turn.calls.model.count(turn.context) <= SHORT_CONTEXT_TOKENS:
            self._answer(request, quote(turn.select(query, turn.unseen(hits), SOUGHT)), history)
            return
        sentences = turn.select(query, [*turn.context_sentences(), *turn.unseen(hits)], SOUGHT)
        lacking = ""
        if sentences and turn.guidance().asked:
            # A skill's answer is longer than the one fact that can be verified.
            self._answer(request, quote(sentences), history)
            return
        if sentences:
            self._found.append(quote(sentences))
            answer = self._voice.look_up(wording.as_question(request), sentences, history)
            holds = support(answer, f"{query} {turn.guidance().text}", sentences).holds
            # A note that speaks of the studio's landlady is about the studio's lease too.
            around = [each for each in turn.unseen(hits) if each.path == sentences[0].path]
            if holds:
                lacking = turn.evaluation.trail.step(
                    "passages",
                    "verify",
                    answer,
                    lambda: overreach(answer, query, [*sentences, *around], turn.calls.embedder),
                )
            if holds and not lacking:
                turn.cite(answer, query)
                self._say(answer)
                return
        if earlier := turn.earlier(query):
            self._answer(request, earlier, 0)
            return
        # A question that names one of the notes is the person's own, whatever it sounds like.
        names = terms(" ".join(wording.NAME.findall(request)))
        own = turn.library or any(
            shared(names, each.title) or 2 * len(shared(terms(request), each.title)) > len(terms(each.title))
            for each in sentences
        )
        if not own and self._chooser.judge("subject", request) == "general":
            self._found.clear()
            turn.seen.clear()
            self._answer(request, "", HISTORY_TOKENS)
            self._said[-1] += NOT_FROM_NOTES
        elif told := [each for each in turn.recall.find(request) if each["layer"] != "episodic"]:
            self._give_up(f"{NOT_IN_NOTES.format('that')} This may bear on it. {turn.recall.quote(told[0])}")
        else:
            nearest = next((link_to(each.path) for each in sentences if each.path), "")
            nothing = NOT_IN_NOTES.format(f"“{lacking}”" if lacking else "that")
            self._give_up(f"{nothing} The nearest is {nearest}." if nearest else nothing)

    def _answer(self, request: str, found: str, history: int) -> None:
        self._found.append(found)
        if self._said:
            self._turn.show("\n\n")
        self._said.append(self._voice.answer(request, self._findings(), history))
        self._turn.cite(self._said[-1])

    def _findings(self) -> str:
        return "\n\n".join(dict.fromkeys(filter(None, self._found)))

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

    def _ask_which_tool(
        self, request: str, names: list[str], why: str = "I'm not sure what you mean."
    ) -> None:
        about = {name: tool.description for name, tool in self._turn.tools.items()} | {TALK: "Just answer"}
        deeds = [about[name].split(". ")[0].rstrip(".") or name for name in names]
        listed = "\n".join(f"{number}. {deed}" for number, deed in enumerate(deeds, 1))
        question = f"Which should I do?\n\n{listed}" if names[1:] else f"Should I do this: {deeds[0]}?"
        self._ask(f"{why} {question}", request=request, tools=names)

    def _settle(self, asked: dict[str, Any]) -> bool:
        """Take the message as the reply to the question just asked, if it is one."""
        turn, reply = self._turn, self._turn.message
        options = asked.get("tools") or asked["options"]
        index = wording.place(reply)
        picked = options[index] if index is not None and -len(options) <= index < len(options) else None
        dates = wording.date_spans(reply, turn.evaluation.caller.now.date())
        only_a_date = any(end - start > len(reply) * 0.6 for start, end in dates)
        plain = (picked and wording.is_only_a_place(reply)) or only_a_date
        if (waiting := turn.tools.get(asked.get("tool", ""))) and fill.is_asked(waiting, asked["argument"]):
            # Any words may answer an open question.
            plain = plain or not (options or wording.CALLS_OFF.fullmatch(reply))
        negated = picked and wording.NEGATION.search(reply)
        kind = "detail" if plain or negated else self._chooser.judge("reply", reply)
        if negated:
            self._ask("Which one, then? Give its number.", **asked)
            return True
        if kind == "no":
            asked["rest"] = []
            self._say("All right, I have left it.")
            return True
        if kind in ("yes", "detail") and asked.get("tool") in turn.peers:
            self._hand_on(asked["tool"], reply, True)
            return True
        if kind == "yes" and len(options) == 1:
            picked = options[0]
        elif kind != "detail":
            return False
        if "tools" in asked:
            name = picked or self._chooser.tool(reply, False, dict.fromkeys(options, LIKELY)).choice
            if name not in options or name not in (TALK, *turn.tools) or (name == TALK and not picked):
                return False
            turn.confirm(asked["request"], name)
            if name == TALK:
                self._answer(asked["request"], turn.knowledge(asked["request"]), HISTORY_TOKENS)
            else:
                self._use(turn.tools[name], asked["request"])
            return True
        tool, argument = turn.tools.get(asked["tool"]), asked["argument"]
        if tool is None or argument not in fill.properties(tool):
            return False
        if tool.id in TABLE_TOOLS:
            answered = with_reply(asked["args"], argument, picked or reply.strip(" ."))
            self._on_table(asked["request"], [(tool.id, answered)])
        elif fill.is_text(tool, argument):
            # Among several candidates, the reply narrows the first words down.
            words = f"{asked['args'].get(argument, '')} {reply}" if options[1:] else reply
            self._run(tool, asked["request"], asked["args"] | {argument: picked or words.strip(" .")})
        else:
            self._use(tool, f"{asked['request']} ({argument}: {picked or reply})")
        return True
