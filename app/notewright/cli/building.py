"""`agents build` and `agents builds`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from notewright.cli.options import JsonOption, VaultOption, command_line, open_workspace
from notewright.cli.output import FAILED, WAITING, at_terminal, confirm, say, say_json, say_rows
from notewright.cli.session import Session
from notewright.errors import BadInput
from notewright.strings import brief

if TYPE_CHECKING:
    from notewright.studio.plan import Build, Plan
    from notewright.workspace import Workspace


def build(
    text: Annotated[str, typer.Argument(metavar="[TEXT]", help="What the agent should do.")] = "",
    resume: Annotated[str, typer.Option(metavar="ID", help="Go on with this build, in place of TEXT.")] = "",
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Accept the plan. The mod still starts off.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="Change the plan's name.")] = None,
    every: Annotated[str | None, typer.Option(help="Change its schedule. Empty for none.")] = None,
    tool: Annotated[
        list[str] | None, typer.Option(metavar="N=ID", help="Change the tool of job N. May be repeated.")
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Build an agent, or a workflow on a schedule, from a description."""
    if bool(text) == bool(resume):
        raise BadInput("Give either a description or --resume ID.")
    with open_workspace(vault) as workspace:
        builder, session = workspace.builder, Session(workspace, as_json, stream=False)
        id = resume or session.start(lambda **_: builder.start(text)).id
        changes = name is not None or every is not None or tool
        if changes and (status := builder.get(id).status) not in ("planning", "planned", "failed"):
            raise BadInput(f"That build is {status}, so its plan can no longer be changed.")
        made: Build = session.start(builder.advance, id)
        if made.status in ("planned", "failed") and made.plan.jobs:
            try:
                made = builder.revise(id, _changed(made.plan, name, every, tool or []))
            except BadInput as error:
                raise BadInput(f"{error}\n{_how_to_go_on(workspace, id)}") from error
            if not as_json:
                say(_plan_text(workspace, made.plan))
            if yes or (at_terminal() and not as_json and confirm("Build it?")):
                made = session.start(builder.advance, builder.accept(id).id)
        say_json(_as_data(made)) if as_json else say(_outcome(workspace, made))
    return {"deployed": 0, "planned": WAITING}.get(made.status, FAILED)


def builds(
    discard: Annotated[str, typer.Option(metavar="ID", help="Drop this build. Its mod stays.")] = "",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the builds, newest first."""
    with open_workspace(vault) as workspace:
        if discard:
            workspace.builder.discard(discard)
        found = workspace.builder.all()
    if as_json:
        say_json(list(map(_as_data, found)))
    else:
        say_rows(((each.id, each.status, each.mod, brief(each.description)) for each in found), "No builds.")


def _as_data(made: "Build") -> dict[str, Any]:
    return made.model_dump(exclude={"files"})


def _changed(plan: "Plan", name: str | None, every: str | None, tools: list[str]) -> "Plan":
    changes = {key: value for key, value in (("name", name), ("every", every)) if value is not None}
    plan = plan.model_copy(update=changes, deep=True)
    jobs = {str(number): job for number, job in enumerate(plan.jobs, 1)}
    for given in tools:
        number, _, tool = given.partition("=")
        if number not in jobs or not tool:
            raise BadInput(f"Write --tool like 1=list_tasks, with a job's number up to {len(jobs)}.")
        jobs[number].tool = tool
    return plan


def _plan_text(workspace: "Workspace", plan: "Plan") -> str:
    from notewright.studio.plan import WITHOUT_TOOL

    jobs = (
        f"  {number}. {job.text}: {WITHOUT_TOOL.get(job.tool, job.tool)}"
        + f", on {job.note}" * bool(job.note)
        for number, job in enumerate(plan.jobs, 1)
    )
    return "\n".join([plan.name, *jobs, *workspace.builder.words(plan)])


def _how_to_go_on(workspace: "Workspace", id: str) -> str:
    again = command_line(workspace, "agents", "build", "--resume", id, "--yes")
    return f"To build it, with any of --name, --every and --tool: {again}"


def _outcome(workspace: "Workspace", made: "Build") -> str:
    from notewright.studio.builder import UNTESTED

    lines = [
        f"{'Passed' if each['passed'] else 'Failed'}: {each['request']} {' '.join(each['failures'])}".strip()
        for each in made.results
    ]
    if made.status == "deployed":
        lines = lines or [UNTESTED]
        lines.append(f"Installed {made.mod}. It is off until you run `notewright mods enable {made.mod}`.")
        approve = command_line(workspace, "automations", "approve", made.mod)
        return "\n".join(
            lines + [f"Its schedule is in {made.note}. Start it with: {approve}"] * bool(made.note)
        )
    hint = _how_to_go_on(workspace, made.id) * bool(made.plan.jobs)
    return "\n".join(filter(None, [*lines, made.error, hint]))
