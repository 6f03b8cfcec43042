"""The guided strategy: decide, fill, run, then answer or decide again."""

from collections.abc import Sequence
from typing import Any

from notewright.agents import fill, grounding, itself, lent, wording
from notewright.agents.acting import Acting
from notewright.agents.answer import HISTORY_TOKENS, Answer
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
from notewright.agents.citations import invents
from notewright.agents.decider import Decider, matter
from notewright.agents.focus import Focus
from notewright.agents.grounding import ranked
from notewright.agents.looking import NOT_FROM_NOTES, Looking
from notewright.agents.tabular.requests import TableRequests, with_reply
from notewright.agents.tabular.tools import TOOLS as TABLE_TOOLS
from notewright.agents.turn import Turn
from notewright.agents.voice import Voice, look_ups
from notewright.models.base import Message, Request
from notewright.scenes.scene import Scene

# The least confidence to act on without asking.
SURE_TO_READ = 0.3
SURE_TO_WRITE = 0.7
# Tools to choose from, after a thumb down.
MOST_OFFERED = 4
NOTED = "Noted. I will remember that."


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
        self._answer = Answer(turn, self._voice, self._focus)
        self._looking = Looking(turn, self._chooser, self._voice, self._focus, self._answer)
        self._acting = Acting(turn, self._voice, self._focus, self._answer, self._looking)

    def respond(self) -> str:
        turn, focus = self._turn, self._focus
        turn.budget().require("The message", turn.prompt, turn.message)
        asked, focus.asked, focus.despite = focus.asked, {}, ""
        if "argument" not in asked and (about := itself.answer(turn)):
            self._answer.say(about)
            requests = []
        elif asked and self._settle(asked):
            requests = asked["rest"]
        else:
            requests = self._chooser.split(turn.message, bool(focus.request))
        while requests and not self._answer.halted:
            self._handle(requests.pop(0))
        if focus.asked:
            focus.asked["rest"] = requests
        elif requests:
            self._answer.say(f"So I did not go on to: {'; '.join(requests)}")
        turn.evaluation.focus = vars(focus)
        return "\n\n".join(self._answer.said)

    def retry(self, answer: str, reason: str) -> str:
        """Only the words are tried again: what was done stays done."""
        turn = self._turn
        if turn.evaluation.run.undone:
            return answer
        request = f"{turn.message}\n\nYour first answer was: {answer}\n{reason}"
        again = self._voice.answer(request, self._answer.findings(), 0)
        # To pass a check, a model will make up what the results lack.
        if turn.steps and invents(again, " ".join([request, turn.context, self._answer.findings()])):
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
            self._acting.use(turn.tools[first], request)
            return
        best = max(chances, key=chances.__getitem__)
        if best != follows and turn.went_wrong(request):
            names = [name for name in ranked(chances) if name in turn.tools and name not in TABLE_TOOLS]
            self._answer.ask_which_tool(request, [*names[:MOST_OFFERED], TALK], "Last time I got this wrong.")
            return
        if calls := self._tables.calls(request, best == follows, best):
            self._acting.on_table(request, calls)
            return
        if self._looking.in_memory(request, best, chances[best] >= SURE_TO_WRITE) or self._notes(
            request, chances, follows
        ):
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
                self._answer.ask_which_tool(request, [name])
                return
            # What is left is to look something up, or to talk.
            chances = ranked({each: p for each, p in chances.items() if not turn.writes(each)})
            name = next(iter(chances)) if "?" in request else TALK
        elif name == UNABLE and (
            (second == SEARCH and chances[name] < SURE_TO_WRITE and "?" in request)
            or (wording.IN_MY_NOTES.search(request) and wording.as_question(request) != request)
        ):
            # Looking costs less than wrongly declining.
            name, chances = SEARCH, {SEARCH: 1}
        if name == last and not turn.writes(name) and wording.AMONG_THEM.search(request):
            follows = last
        tool = turn.tools.get(name)
        if tool and chances[name] < (SURE_TO_WRITE if turn.writes(name) else SURE_TO_READ):
            self._answer.ask_which_tool(request, [each for each in list(chances)[:2] if each in turn.tools])
        elif tool and turn.writes(name) and self._is_conditional(tool, request):
            self._answer.ask_which_tool(request, [name], "I can't check a condition first.")
        elif tool:
            self._acting.use(tool, request, name == follows)
        elif name == UNABLE:
            self._answer.give_up(itself.refusal(request))
        else:
            query = focus.in_full(request, name == follows)
            self._answer.write(request, turn.knowledge(query), HISTORY_TOKENS)
            focus.look_at(request, self._answer.said[-1])
            if turn.library and "?" in request and not turn.evaluation.run.sources:
                self._answer.said[-1] += NOT_FROM_NOTES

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
        if not turn.recall.only_tells(request, surely=name == UNABLE and wording.only_corrects(request)):
            return False
        self._answer.say(NOTED)
        self._focus.look_at(request, NOTED)
        return True

    def _is_conditional(self, tool: Scene, request: str) -> bool:
        # Further in, an "if" may belong to the text to be written.
        takes_text = any(
            fill.is_text(tool, name) and "format" not in schema
            for name, schema in fill.properties(tool).items()
        )
        return bool((wording.CONDITION.match if takes_text else wording.CONDITION.search)(request))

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
            self._answer.ask("Which one, then? Give its number.", **asked)
            return True
        if kind == "no":
            asked["rest"] = []
            self._answer.say("All right, I have left it.")
            return True
        if kind in ("yes", "detail") and asked.get("tool") in turn.peers:
            self._acting.hand_on(asked["tool"], reply, True)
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
                self._answer.write(asked["request"], turn.knowledge(asked["request"]), HISTORY_TOKENS)
            else:
                self._acting.use(turn.tools[name], asked["request"])
            return True
        tool, argument = turn.tools.get(asked["tool"]), asked["argument"]
        if tool is None or argument not in fill.properties(tool):
            return False
        if tool.id in TABLE_TOOLS:
            answered = with_reply(asked["args"], argument, picked or reply.strip(" ."))
            self._acting.on_table(asked["request"], [(tool.id, answered)])
        elif fill.is_text(tool, argument):
            # Among several candidates, the reply narrows the first words down.
            words = f"{asked['args'].get(argument, '')} {reply}" if options[1:] else reply
            self._acting.run(tool, asked["request"], asked["args"] | {argument: picked or words.strip(" .")})
        else:
            self._acting.use(tool, f"{asked['request']} ({argument}: {picked or reply})")
        return True
