"""Skills and drafts as the front ends show them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from notewright.skills.drafts import Draft
from notewright.skills.scopes import Scopes, in_force
from notewright.skills.skill import Scope, Skill
from notewright.strings import storable

# `status` is `draft`, `broken`, `overridden` or `active`.
Summary = dict[str, Any]


def summaries(scopes: Scopes, drafts: Sequence[Draft], agents: Mapping[Path, list[str]]) -> list[Summary]:
    """The drafts, and then the rest by name, the later scope first.

    `agents` gives each folder of that scope with its agents.
    """
    skills = scopes.all(agents)
    sound = [skill for skill in skills if not skill.faults]
    # An agent's own skill overrides a built-in one for that agent alone.
    shared = in_force(skill for skill in skills if skill.scope != "agent")

    def scopes_of(name: str, among: Sequence[Skill]) -> list[str]:
        return list(dict.fromkeys(each.scope for each in among if each.name == name))

    found = []
    for skill in sorted(skills, key=lambda skill: (skill.name, -get_args(Scope).index(skill.scope))):
        about = _summary(skill) | {"status": "broken"}
        if not skill.faults:
            winner = shared.get(skill.name, skill)
            lost = winner is not skill and winner.scope != "built-in"
            earlier = [each for each in sound[: sound.index(skill)] if each.scope != skill.scope]
            about["status"] = "overridden" if lost else "active"
            about["overrides"] = [] if lost else scopes_of(skill.name, earlier)
            about["overridden_by"] = winner.scope if lost else None
        if skill.scope == "agent":
            about["agents"] = [n for top, names in agents.items() if top in skill.file.parents for n in names]
        found.append(about)
    waiting = [
        _summary(draft.skill)
        | {"status": "draft", "scope": "draft", "path": None, "overrides": scopes_of(draft.name, sound)}
        | {"source": draft.text, "proposed_by": draft.who, "run": draft.run, "at": draft.at}
        for draft in drafts
    ]
    return waiting + found


def _summary(skill: Skill) -> Summary:
    return {
        "name": skill.name,
        "description": skill.description,
        "scope": skill.scope,
        "status": "active",
        "path": storable(str(skill.file)),
        "agents": [],
        "overrides": [],
        "overridden_by": None,
        "when_not_to_use": skill.when_not_to_use,
        "required_tools": list(skill.required_tools),
        "only_by_name": skill.only_by_name,
        "errors": list(skill.faults),
        "warnings": list(skill.warnings),
        "text": skill.body,
    }
