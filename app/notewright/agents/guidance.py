"""The skills that a turn follows, as a passage of its prompt."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from notewright.agents.choices import UNABLE, tool_matter
from notewright.agents.nearness import embedded
from notewright.agents.turn import Guide, Turn
from notewright.errors import unknown
from notewright.gate.grant import READ
from notewright.runs.events import Notice
from notewright.scenes.scene import Scene
from notewright.skills.excerpt import full_text, opening
from notewright.skills.matching import Matcher, asking_part, is_named
from notewright.skills.scopes import in_force
from notewright.skills.skill import Skill

HEADING = "Guidance on how to answer (not facts from the notes):"
# For all of a turn's skills. A laptop reads this many in about ten seconds; a server, far more at once.
LOCAL_TOKENS, REMOTE_TOKENS = 400, 5000
WINDOW_SHARE = 0.25
# Less of a skill than this would only mislead.
LEAST_TOKENS = 30
# The nearness to a tool's examples at which a request plainly asks for it: with an embedder, and without.
PLAINLY, PLAINLY_IN_WORDS = 0.5, 0.3
# In log-probability: how far a request for a skill counts against choices under which no answer is written.
LEAN = -5.0


def own_folder(agent: Scene) -> Path:
    """Where the skills of the agent scope lie."""
    return (agent.pack.folder if agent.pack else agent.file.parent) / "skills"


class Guidance:
    """Skills are loaded when a prompt for an answer is made, which most guided requests never need."""

    def __init__(self, turn: Turn, agent: Scene, defaults: Sequence[str]) -> None:
        self._turn = turn
        self._agent = agent
        self._defaults = defaults
        self._request = asking_part(turn.message)
        # Kept back until the skills are loaded.
        self._notices: list[str] = []

    def __call__(self) -> Guide:
        return self._guide

    def leans(self, request: str) -> dict[str, float]:
        """For the guided strategy, which would take "draft a status update" for a wish to see the tasks.

        The message's other requests, as in "… and tick off the rent", are left as they are.
        """
        asked = [skill for skill, why in self._chosen.items() if why != "default"]
        if asked and (request := asking_part(request)) != self._request:
            part = self._matcher_of(request)
            asked = [skill for skill in asked if is_named(skill, request) or part.fit(skill)]
        if not asked or self._plain_tool(request):
            return {}
        needed = {name for skill in asked for name in _needs(skill)}
        replying = [name for name, tool in self._turn.tools.items() if tool.reply and not tool.pack]
        return {name: LEAN for name in (UNABLE, *replying) if name not in needed}

    @cached_property
    def _guide(self) -> Guide:
        # On record, since the files may change before the run is continued.
        loaded = self._turn.evaluation.trail.step_if_any("skills", "load", self._load)
        text = "\n\n".join(each["text"] for each in loaded)
        return Guide(text and f"{HEADING}\n{text}", any(each["why"] != "default" for each in loaded))

    def _load(self) -> list[dict[str, Any]]:
        model, room, chosen, loaded = self._turn.calls.model, self._room, self._chosen, []
        texts = {skill: full_text(skill, self._request) for skill in chosen}
        # The shortest first, each within an equal share, so that a long one leaves room for the others.
        for done, skill in enumerate(sorted(chosen, key=lambda skill: len(texts[skill]))):
            share = min(room, max(room // (len(chosen) - done), LEAST_TOKENS))
            text = opening(texts[skill], share, model.count)
            if text != texts[skill] and (share < LEAST_TOKENS or not text):
                self._notices.append(f"There is no room for the skill {skill.name}.")
                continue
            part = max(len(text) * 100 // len(texts[skill]), 1)
            cut = f": only its first {part}% fits the budget for skills" * (part < 100)
            self._notices.append(f"Following the skill {skill.name}{cut}.")
            room -= model.count(text)
            loaded.append({"name": skill.name, "scope": skill.scope, "why": chosen[skill], "text": text})
        for notice in self._notices:
            self._turn.evaluation.emit(Notice(notice))
        return loaded

    @property
    def _room(self) -> int:
        model, room = self._turn.calls.model.info, self._turn.evaluation.settings.skill_tokens
        usual = LOCAL_TOKENS if model.local else REMOTE_TOKENS
        return min(usual if room is None else room, int(model.window * WINDOW_SHARE))

    @cached_property
    def _chosen(self) -> dict[Skill, str]:
        """Each with the reason."""
        if not self._room:
            return {}
        evaluation = self._turn.evaluation
        found = evaluation.skills.all([own_folder(self._agent)])
        if not evaluation.caller.grant.can_use("knowledge.search"):
            # A mod that is kept from the notes is kept from the person's other writing too.
            found = [skill for skill in found if skill.scope in ("built-in", "agent")]
        skills = in_force(found)
        named = [skill for skill in skills.values() if is_named(skill, self._request)]
        chosen = {skill: "named" for skill in named if self._has_tools(skill, told=True)}
        for skill in self._wanted(skills, found):
            if self._has_tools(skill, told=True) and not self._matcher.rules_out(skill):
                chosen.setdefault(skill, "default")
        if not named and (best := self._best([s for s in skills.values() if s not in chosen])):
            chosen[best] = "matched"
        return chosen

    def _wanted(self, skills: dict[str, Skill], found: list[Skill]) -> Iterator[Skill]:
        for name in dict.fromkeys(self._defaults):
            if name in skills:
                yield skills[name]
            else:
                faults = [fault for skill in found if skill.name == name for fault in skill.faults]
                why = " ".join(faults) or unknown("skill", name, skills)
                self._notices.append(f"{self._agent.id} goes on without the skill {name}. {why}")

    def _best(self, skills: list[Skill]) -> Skill | None:
        """One at most: a small model cannot follow two ways of answering at once."""
        fits = {s: self._matcher.fit(s) for s in skills if not s.only_by_name and self._has_tools(s)}
        for skill in sorted(filter(fits.get, fits), key=lambda skill: -fits[skill]):
            if not self._matcher.rules_out(skill) and self._plain_tool(self._request) in (
                None,
                *_needs(skill),
            ):
                return skill
        return None

    @cached_property
    def _matcher(self) -> Matcher:
        return self._matcher_of(self._request)

    def _matcher_of(self, request: str) -> Matcher:
        if not (embedder := self._turn.calls.embedder):
            return Matcher(request, None, None)
        return Matcher(request, embedder.embed([request])[0], partial(embedded, embedder))

    def _plain_tool(self, request: str) -> str | None:
        """The tool that the request plainly asks for, if that gives its own reply.

        "Add a task to write the minutes" has the topic of a skill for minutes, and no use for it.
        """
        matter = tool_matter(self._turn.tools.values())
        scores = self._turn.calls.decider.near(matter, request)
        tool = self._turn.tools.get(matter.choices[int(scores.argmax())].name)
        plain = scores.max() >= (PLAINLY if self._turn.calls.embedder else PLAINLY_IN_WORDS)
        return tool.id if plain and tool and tool.reply is not None else None

    def _has_tools(self, skill: Skill, *, told: bool = False) -> bool:
        turn = self._turn
        read_only = turn.evaluation.caller.grant.effects == READ
        lacking = [n for n in _needs(skill) if n not in turn.tools or (read_only and turn.writes(n))]
        if lacking and told:
            self._notices.append(f"The skill {skill.name} is not used: it needs {', '.join(lacking)}.")
        return not lacking


def _needs(skill: Skill) -> list[str]:
    """An agent is offered a mod's tool under its bare id."""
    return [name.rpartition("/")[2] for name in skill.required_tools]
