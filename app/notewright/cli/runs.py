"""`runs`: what agents did."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, cast, get_args

import typer

from notewright.cli.chat import save_to_note
from notewright.cli.live import describe_call
from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import say, say_json, say_rows, tell
from notewright.cli.session import Session
from notewright.errors import BadInput, unknown
from notewright.runs.run import Run, Step
from notewright.runs.statuses import UNDOS
from notewright.runs.tree import Branch, duration, tree
from notewright.strings import brief

runs = typer.Typer(name="runs", help="What agents did.")

Id = Annotated[str, typer.Argument(metavar="ID")]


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


@runs.command()
def rate(
    run: Id,
    thumb: Annotated[Literal["up", "down", "none"], typer.Argument(metavar="up|down|none")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether its answer was right. Later runs take that as advice."""
    with open_workspace(vault) as workspace:
        workspace.learning.rate(run, {"up": 1, "down": -1}.get(thumb, 0))
    say_json({"id": run, "feedback": thumb}) if as_json else tell("Noted.")


@runs.command()
def case(
    run: Id,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Such as MOD/tests/late.json.")],
    tool: Annotated[str, typer.Option(metavar="ID", help="The tool that it should have called.")] = "",
    says: Annotated[str, typer.Option(metavar="TEXT", help="What the answer should have held.")] = "",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save a bad run as a case for `mods test`, with the notes that it met."""
    if file.exists():
        raise BadInput(f"{file} exists already. Choose another name.")
    with open_workspace(vault) as workspace:
        saved = workspace.save_case(run, file, tool, says)
    say_json(saved) if as_json else say(f"Wrote {file}. Notes copied into it: {len(saved['notes'])}.")
