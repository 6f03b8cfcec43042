"""What the guided strategy decides: where a message divides, and which tool, if any, each part calls for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from notewright.agents import account, fill, several, wording
from notewright.agents.decider import Choice, Decision, Matter, matter
from notewright.agents.tabular.tools import TOOLS as TABLE_TOOLS
from notewright.agents.turn import Turn
from notewright.memory.statements import TO_FORGET, TO_REMEMBER
from notewright.scenes.scene import Scene

TALK = "talk"
UNABLE = "unable"
FOLLOW_UP = "follow_up"
SEARCH = "search_knowledge"
CALCULATE = "calculate"

# Leans, in log-probability.
NEVER = -30.0
LIKELY = 3.0
IN_A_NOTE = 2.0
VERBLESS = 6.0
TIMED = 1.5
ASKED_FOR = 9.0
# Memory changes only when the person says so in as many words.
CALLS_FOR = {"remember": TO_REMEMBER, "forget": TO_FORGET}
# Only the start of a long message is decided on; the rest is its material.
DECIDING_CHARACTERS = 400
JOINER = re.compile(
    r"(?:[,;.!?]+ +| +[-–—] +| +(?=(?:and|&|then) ))"
    r"(?:(?:oh|and|&|then|also|plus|finally|afterwards|after that|once (?:it|that)['’]s \w+),? +)*",
    re.I,
)
LINE_END = re.compile(r"(?<![:\s])[ \t\r]*\n\s*")
MOST_JOINERS = 4
# Leans towards two requests: a linking word such as "and", a second half that starts as some example does,
# and how far short of NEAR each half's nearness to a tool falls.
LINKED, STARTS = 0.8, 0.8
# And a question that has ended, or halves that are each about a task of their own.
APART = 2.5
# A split that is only this likely is still made, if both halves are this sure of their tools.
MAYBE_TWO, PLAINLY = 0.1, 0.6
NEAR, HALF_WEIGHTS = 0.5, (3.0, 5.0)


def _is_guest(tool: Scene) -> bool:
    return fill.requires(tool, "time") or account.gives_one(tool) or tool.id in (*TABLE_TOOLS, *CALLS_FOR)


def _choice(tool: Scene) -> Choice:
    return Choice(tool.id, tool.description, (*(e["say"] for e in tool.examples),), guest=_is_guest(tool))


def tool_matter(tools: Iterable[Scene]) -> Matter:
    """Without the tools that only a request's wording puts on offer."""
    offered = {tool.id: _choice(tool) for tool in tools if not _is_guest(tool)}
    others = [
        replace(choice, fallback=choice.name != FOLLOW_UP)
        for choice in matter("tool").choices
        if choice.name not in offered
    ]
    return replace(matter("tool"), choices=(*others, *offered.values()))


class Chooser:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._tools = tool_matter(turn.tools.values())
        self._decided: dict[tuple[str, bool], Decision] = {}
        # Second halves that go with the first one's verb, and how surely.
        self._verbless: dict[str, float] = {}

    def tool(self, request: str, may_follow: bool, leans: Mapping[str, float] | None = None) -> Decision:
        if leans or (request, may_follow) not in self._decided:
            known = {FOLLOW_UP: 0 if may_follow else NEVER, TALK: IN_A_NOTE if self._turn.context else 0}
            known[FOLLOW_UP] += self._verbless.get(request, 0)
            if wording.as_question(request) != request and not re.search(r"\d", request):
                # "Find the rate" is no sum yet.
                known[CALCULATE] = -2 * LIKELY
            known |= self._dated(request) | self._turn.skill_leans(request)
            for name, lean in self._advised(request).items():
                known[name] = known.get(name, 0) + lean
            guests = self._guests(request[:DECIDING_CHARACTERS])
            choices = (*self._tools.choices, *(_choice(self._turn.tools[name]) for name in guests))
            self._decided[request, may_follow] = self._decide(
                "tool", replace(self._tools, choices=choices), request, {**known, **guests, **(leans or {})}
            )
        return self._decided[request, may_follow]

    def _dated(self, request: str) -> dict[str, float]:
        """What is moved "to 25 May" gets a day, and not a name or a folder."""
        text = request[:DECIDING_CHARACTERS].rstrip(wording.EDGES)
        days = wording.deadlines(text, self._turn.evaluation.caller.now.date())
        if not any(end == len(text) and text[start:].lower().startswith("to ") for start, end in days):
            return {}
        return {name: LIKELY for name, tool in self._turn.tools.items() if fill.requires(tool, "date")}

    def _advised(self, request: str) -> dict[str, float]:
        """A tool's most used plan speaks for it, and an example adds to that."""
        advice = self._turn.advice(request)
        plans = sorted((each for each in advice if "chance" in each), key=lambda each: each["outcomes"])
        leans = {each["tools"][0]: each["lean"] for each in plans}
        for each in advice:
            leans[each["tools"][0]] = leans.get(each["tools"][0], 0) + each["lean"] * ("like" in each)
        return leans

    def _guests(self, request: str) -> dict[str, float]:
        """The further tools that this request may mean, with their leans."""
        leans = {}
        for tool in self._turn.tools.values():
            # "Remind me on Friday" is a task, and "remind me at 3" is not.
            if fill.requires(tool, "time") and wording.time_span(request, self._turn.evaluation.caller.now):
                leans[tool.id] = TIMED
            elif tool.id in CALLS_FOR and CALLS_FOR[tool.id].match(request):
                leans[tool.id] = ASKED_FOR
            # Embeddings hardly tell "what did you do" from "what did I do" or "what can you do".
            elif account.gives_one(tool) and (
                account.ASKS.search(request) or account.MAY_ASK.search(request)
            ):
                leans[tool.id] = LIKELY * bool(account.ASKS.search(request))
        return leans

    def judge(self, name: str, text: str, leans: Mapping[str, float] | None = None) -> str:
        """The choice in one of the built-in decisions."""
        return self._decide(name, matter(name), text, leans or {}).choice

    def _decide(self, name: str, plain: Matter, text: str, leans: Mapping[str, float]) -> Decision:
        choices = tuple(replace(choice, lean=leans.get(choice.name, 0)) for choice in plain.choices)
        return self._turn.calls.decide(name, replace(plain, choices=choices), text[:DECIDING_CHARACTERS])

    def split(self, message: str, may_follow: bool) -> list[str]:
        """The message's separate requests, in order."""
        if len(message) > DECIDING_CHARACTERS or (
            "remember" in self._turn.tools and TO_REMEMBER.match(message) and "?" not in message
        ):
            return [message]
        if copy := wording.COPY.match(message):
            # What is to be copied has to be found first.
            return [f"find {copy[2]}", *self.split(f"{copy[1]}it{message[copy.end() :]}", True)]
        # Of several lines, the first is a request of its own or the rest are its material.
        lines = "\n" in message.strip()
        first_line = LINE_END.search(message, 0, message.find("\n") + 1)
        joiners = [first_line] if lines else list(JOINER.finditer(message))[:MOST_JOINERS]
        for joiner in filter(None, joiners):
            first, second = message[: joiner.start()], message[joiner.end() :]
            link = "" if lines else joiner[0].lstrip(",;.!?-–— ").replace("&", "and")
            if wording.is_quoting(first) or min(len(first.split()), len(second.split())) < 2:
                continue
            if wording.CONDITION.match(first) or wording.CONDITION.match(second):
                break
            if not lines and (each := self._for_each_task(first, joiner[0], second, may_follow)):
                return each
            # After a question, a statement only adds to it.
            asked = "?" in joiner[0] and ("?" in second or not wording.STATES.match(second))
            lean = self._two(first, link or "?" * asked, second)
            two = self._decide("split", matter("split"), f"{first} | {link}{second}", {"two": lean}).chances[
                "two"
            ]
            if two < 0.5 and not (two >= MAYBE_TWO and self._differ(first, joiner[0], second, may_follow)):
                continue
            if link.strip() == "and" and wording.LACKS_A_VERB.match(second):
                self._verbless[second.strip()] = VERBLESS
            one, other = (
                self.tool(first, may_follow).choice,
                self.tool(second.strip().split("\n")[0], True).choice,
            )
            # "I sent the forms, tick it off" asks for one thing twice, and a remark asks for nothing.
            twice = one == other and (not (link or lines) or (one != SEARCH and wording.refers_back(second)))
            if not twice and TALK not in (one, other) and one != UNABLE:
                return [first, *self.split(second.strip(), True)]
        return [message]

    def _for_each_task(self, first: str, joiner: str, rest: str, may_follow: bool) -> list[str]:
        listed = re.search(r"\band\b|&", joiner + rest) and not re.search(r"[.!?;]", joiner)
        each = several.each_apart(self._turn, first, rest) if listed else []
        tool = self._turn.tools.get(self.tool(each[0], may_follow).choice) if each else None
        if not (tool and several.goes_with(tool, rest, self._turn.evaluation.caller.now.date())):
            return []
        self._verbless |= dict.fromkeys(each[1:], -NEVER)
        return each

    def _differ(self, first: str, joiner: str, second: str, may_follow: bool) -> bool:
        """Whether each half plainly calls for a tool, and not the same one."""
        if joiner.strip() == ",":
            return False
        one, tools = self.tool(first, may_follow), self._turn.tools
        # Within a sentence, the rest may well be part of the text to be written.
        if one.choice not in tools or (
            fill.written(tools[one.choice]) and not re.search(r"[.!?]|then", joiner)
        ):
            return False
        if one.confidence < PLAINLY or (wording.STATES.match(first) and not self._turn.writes(one.choice)):
            return False
        other = self.tool(second.strip().split("\n")[0], True)
        return other.choice in tools and other.choice != one.choice and other.confidence >= PLAINLY

    def _two(self, first: str, link: str, second: str) -> float:
        """How far the halves look like two requests, going by the tools' examples."""
        decider, choices = self._turn.calls.decider, self._tools.choices
        acts = [i for i, choice in enumerate(choices) if choice.name not in (TALK, UNABLE)]
        starts = {word for i in acts for say in choices[i].examples for word in wording.words(say)[:1]}
        lean = (LINKED if link else -LINKED) + (STARTS if starts & {*wording.words(second)[:1]} else -STARTS)
        for half, weight in zip((first, second), HALF_WEIGHTS, strict=True):
            lean += weight * (min(float(decider.near(self._tools, half)[acts].max()), NEAR) - NEAR)
        if link == "?" or (link.strip() == "and" and self._are_two_tasks(first, second)):
            lean += APART
        return lean

    def _are_two_tasks(self, first: str, second: str) -> bool:
        if re.search(r"(?i)\b(?:tasks|reminders|to-?dos):? to\b", first):
            return second.lower().startswith("to ")
        one, other = (self._turn.open_tasks(half) for half in (first, second))
        return len(one) == len(other) == 1 and one != other
