"""`approvals` and `runs`: what waits, and what happened."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from notewright.cli.live import describe_call
from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import one_line, say, say_json, say_rows, tell
from notewright.cli.session import Session

approvals = typer.Typer(name="approvals", help="Changes that wait for your yes.")
runs = typer.Typer(name="runs", help="What agents did.")

Id = Annotated[str, typer.Argument(metavar="ID")]


@approvals.command("list")
def list_approvals(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List what is waiting, each with its diff."""
    with open_workspace(vault) as workspace:
        pending = workspace.approvals.pending()
    if as_json:
        say_json([asdict(approval) for approval in pending])
    elif pending:
        say("\n\n".join(f"{each.id}  {each.summary}\n{each.diff}".rstrip() for each in pending))
    else:
        tell("Nothing is waiting.")


@approvals.command()
def approve(approval: Id, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Allow a change and continue its run."""
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        return session.conclude(session.carry(workspace.decide, approval, True))


@approvals.command()
def deny(approval: Id, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Refuse a change and continue its run."""
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        return session.conclude(session.carry(workspace.decide, approval, False))


@runs.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1_000_000, help="How many.")] = 50,
    thread: Annotated[str | None, typer.Option(metavar="NAME", help="Only this conversation's.")] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List runs, the newest first."""
    with open_workspace(vault) as workspace:
        found = workspace.runs.list(limit, thread)
    if as_json:
        say_json([asdict(run) for run in found])
    else:
        rows = ((run.id, run.started[:16], run.agent, run.status, one_line(run.message, 60)) for run in found)
        say_rows(rows, "No runs yet.")


@runs.command()
def show(
    run_id: Id,
    trail: Annotated[bool, typer.Option("--trail", help="Add every prompt, decision and call.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show one run with its steps."""
    with open_workspace(vault) as workspace:
        run = workspace.runs.get(run_id)
        entries = workspace.runs.trail(run_id) if trail else []
    if as_json:
        say_json(asdict(run) | ({"trail": entries} if trail else {}))
        return
    say("  ".join(filter(None, [run.id, run.started, run.agent, run.model, run.status])))
    say(f"> {run.message}")
    for step in run.steps:
        outcome = step["error"] if "error" in step else json.dumps(step.get("result"), ensure_ascii=False)
        say(f"→ {describe_call(step['name'], step['args'])}\n  {one_line(outcome, 300)}")
    usage = ", ".join(f"{name} {round(amount, 2)}" for name, amount in run.usage.items())
    say("\n".join(filter(None, [run.answer, run.error, usage])))
    for entry in entries:
        say(f"{entry['number']}  {entry['kind']}  {describe_call(entry['name'], entry['data'])}")


@runs.command()
def resume(run_id: Id, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Continue an interrupted run."""
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        return session.conclude(session.carry(workspace.resume, run_id))
