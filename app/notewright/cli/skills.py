"""`skills`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from notewright.cli.options import JsonOption, VaultOption, last_vault, open_any_workspace, open_workspace
from notewright.cli.output import say, say_json, say_rows, tell
from notewright.errors import BadInput, unknown
from notewright.strings import brief

if TYPE_CHECKING:
    from pathlib import Path

skills = typer.Typer(name="skills", help="Guidance that agents follow, and the drafts that they propose.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
AgentOption = Annotated[
    str | None, typer.Option(metavar="ID", help="Leave out the skills that are other agents' own.")
]


def _found(vault: "Path | None", agent: str | None) -> list[dict[str, Any]]:
    with open_any_workspace(vault or last_vault()) as workspace:
        return workspace.skills(agent)


@skills.command("list")
def list_skills(
    everything: Annotated[
        bool, typer.Option("--all", help="With drafts, and broken and overridden skills.")
    ] = False,
    agent: AgentOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the skills in force."""
    found = _found(vault, agent)
    listed = [each for each in found if everything or each["status"] == "active"]
    if as_json:
        say_json([{key: each[key] for key in each if key not in ("text", "source")} for each in listed])
    else:
        rows = ((each["name"], _standing(each), brief(each["description"], 70)) for each in listed)
        say_rows(rows, "There are no skills.")
    for each in found:
        for problem in (*each["errors"], *each["warnings"] * everything):
            tell(problem, "yellow")
        if each["status"] == "draft":
            tell(f"A draft is waiting for you. See it with `notewright skills show {each['name']}`.")


@skills.command()
def show(
    name: Name, agent: AgentOption = None, vault: VaultOption = None, as_json: JsonOption = False
) -> None:
    """Show a skill, or the draft of that name if one is waiting."""
    found = _found(vault, agent)
    if not (skill := next((each for each in found if each["name"] == name), None)):
        raise BadInput(unknown("skill", name, {each["name"] for each in found}))
    if as_json:
        say_json(skill)
        return
    facts = {
        "File": skill["path"],
        "Proposed by": skill.get("proposed_by"),
        "Description": skill["description"],
        "Not for": skill["when_not_to_use"],
        "Needs": ", ".join(skill["required_tools"]),
    }
    lines = [f"{name} ({_standing(skill)})", *(f"{key}: {value}" for key, value in facts.items() if value)]
    say("\n".join([*lines, *skill["errors"], *skill["warnings"], "", skill["text"]]).rstrip())
    if skill["status"] == "draft":
        tell(f"It is not used yet. Run `notewright skills accept {name}`, or `skills reject {name}`.")


@skills.command()
def accept(
    name: Name,
    scope: Annotated[
        Literal["vault", "user"], typer.Option(help="For this vault, or for all of yours.")
    ] = "vault",
    replace: Annotated[bool, typer.Option("--replace", help="Replace a skill of that name there.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a draft a skill."""
    with open_workspace(vault) as workspace:
        file = workspace.skill_drafts.accept(name, scope, replace=replace)
    if as_json:
        say_json({"name": name, "scope": scope, "path": str(file)})
    else:
        say(f"Accepted {name}. It is now {file}")


@skills.command()
def reject(name: Name, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Discard a draft."""
    with open_workspace(vault) as workspace:
        workspace.skill_drafts.reject(name)
    if as_json:
        say_json({"rejected": name})
    else:
        say(f"Discarded the draft {name}.")


def _standing(skill: dict[str, Any]) -> str:
    words = [f"{skill['scope']} {' '.join(skill['agents'])}".strip()]
    if skill["status"] == "broken":
        words.append("broken")
    elif skill["overridden_by"]:
        words.append(f"overridden by {skill['overridden_by']}")
    elif skill["overrides"]:
        how = "same name as" if skill["status"] == "draft" else "overrides"
        words.append(f"{how} {' and '.join(skill['overrides'])}")
    return ", ".join(words)
