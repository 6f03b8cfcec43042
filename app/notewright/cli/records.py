"""`approvals` and `runs`: what waits, and what happened."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, cast, get_args

import typer

from notewright.cli.asking import save_to_note
from notewright.cli.live import describe_call
from notewright.cli.options import JsonOption, VaultOption, command_line, open_workspace
from notewright.cli.output import say, say_json, say_rows, tell
from notewright.cli.session import Session
from notewright.errors import BadInput, unknown
from notewright.runs.run import Run, Step
from notewright.runs.statuses import UNDOS
from notewright.runs.tree import Branch, duration, tree
from notewright.strings import brief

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
def approve(
    approval: Id,
    always: Annotated[
        bool,
        typer.Option("--always", help="Never ask this agent again for this kind of change in this folder."),
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Allow a change and continue its run."""
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        known = workspace.rules.all()
        run = session.carry(workspace.decide, approval, True, always=always)
        for rule in set(workspace.rules.all()) - set(known):
            tell(f"From now on {rule.words}. To take that back:")
            tell(f"  {command_line(workspace, 'approvals', 'revoke', rule.id)}")
        return session.conclude(run)


@approvals.command()
def deny(approval: Id, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Refuse a change and continue its run."""
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        return session.conclude(session.carry(workspace.decide, approval, False))


@approvals.command()
def rules(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List what agents are always allowed."""
    with open_workspace(vault) as workspace:
        found = workspace.rules.all()
    if as_json:
        say_json([asdict(rule) for rule in found])
    else:
        say_rows(((rule.id, rule.words) for rule in found), "There are no rules, so agents always ask.")


@approvals.command()
def revoke(rule: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Remove a rule, so that its agent asks again."""
    with open_workspace(vault) as workspace:
        gone = workspace.rules.revoke(rule)
    if as_json:
        say_json(asdict(gone))
    else:
        tell(f"Revoked: {gone.words}.")


@runs.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1_000_000, help="How many.")] = 50,
    thread: Annotated[str | None, typer.Option(metavar="NAME", help="Only this conversation's.")] = None,
    only: Annotated[
        str, typer.Option(metavar="KIND", help="asked, fires (of automations) or waiting (not ended).")
    ] = "all",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List runs, the newest first."""
    from notewright.runs.records import Only

    if only not in get_args(Only):
        raise BadInput(unknown("kind of run", only, get_args(Only)))
    with open_workspace(vault) as workspace:
        found = workspace.runs.list(limit, thread, cast(Only, only))
    if as_json:
        say_json([asdict(run) for run in found])
    else:
        rows = ((run.id, run.started[:16], run.agent, _status(run), brief(run.message, 60)) for run in found)
        say_rows(rows, "No runs yet.")


@runs.command()
def show(
    run_id: Id,
    trail: Annotated[bool, typer.Option("--trail", help="Add every prompt, decision and call.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show one run: its steps, the notes that it changed, and its trail as a tree."""
    with open_workspace(vault) as workspace:
        run = workspace.runs.get(run_id)
        entries = workspace.runs.trail(run_id)
        changed = [f"{each.verb} {each.path}" for each in workspace.changes.writes(run_id)]
        expired, answer = workspace.runs.has_expired(run_id), workspace.answer_of(run)
    if as_json:
        say_json(asdict(run) | ({"trail": entries} if trail else {}))
        return
    say("  ".join(filter(None, [run.id, run.started, run.agent, run.model, _status(run)])))
    say(f"> {run.message}")
    for line in _calls(run.steps, ""):
        say(line)
    usage = ", ".join(f"{name} {round(amount, 2)}" for name, amount in run.usage.items())
    say("\n".join(filter(None, [answer, run.error, *dict.fromkeys(changed), usage])))
    say(
        "\n".join(
            ["", "Its trail has expired." if expired else "Trail:", *_lines(tree(entries), "  ", trail)]
        )
    )


def _status(run: Run) -> str:
    return f"{run.status}, {UNDOS[run.undo].lower()}" if run.undo else run.status


def _calls(steps: list[Step], indent: str) -> Iterator[str]:
    for step in steps:
        outcome = step["error"] if "error" in step else json.dumps(step.get("result"), ensure_ascii=False)
        yield f"{indent}→ {describe_call(step['name'], step['args'])}"
        yield from _calls(step.get("steps", []), indent + "  ")
        yield f"{indent}  {'It has not finished.' if step.get('open') else brief(outcome, 300)}"


def _lines(branches: list[Branch], indent: str, in_full: bool) -> Iterator[str]:
    for branch in branches:
        remarks = filter(None, [duration(branch.seconds), "failed" * branch.failed])
        yield "  ".join([indent + brief(branch.title, 200), *remarks])
        for caption, text in branch.details if in_full else ():
            yield f"{indent}  {caption}:"
            yield from (f"{indent}  │ {line}" for line in text.split("\n"))
        yield from _lines(branch.children, indent + "  ", in_full)


@runs.command()
def undo(run_id: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Take back all that a run changed, keeping your later edits."""
    with open_workspace(vault) as workspace:
        undone = workspace.undo(run_id)
    if as_json:
        say_json(asdict(undone.run))
    tell("\n".join([*undone.said, f"Run {run_id} is undone."]))


@runs.command()
def save(
    run_id: Id,
    note: Annotated[
        str, typer.Argument(metavar="[NOTE]", help="Default: a new one, named after the message.")
    ] = "",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save a run's answer: at the end of a note, or as a new one."""
    with open_workspace(vault) as workspace:
        path = save_to_note(workspace, workspace.runs.get(run_id), note)
    if as_json:
        say_json({"path": path})
    else:
        say(f"Saved to {path}")


@runs.command()
def resume(run_id: Id, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Continue an interrupted run."""
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        return session.conclude(session.carry(workspace.resume, run_id))
