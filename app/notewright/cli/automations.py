"""`automations`, and `pause` and `resume`, the switch for all of them and every agent."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notewright.cli.inbox import announce, entry_text
from notewright.cli.options import JsonOption, VaultOption, command_line, open_workspace
from notewright.cli.output import (
    FAILED,
    at_terminal,
    confirm,
    minute,
    say,
    say_json,
    say_rows,
    tell,
)
from notewright.cli.session import Session, exit_status
from notewright.runs.run import Run
from notewright.strings import brief

if TYPE_CHECKING:
    from notewright.workspace import Workspace

automations = typer.Typer(name="automations", help="Blocks in your notes that run on a schedule.")

Id = Annotated[str, typer.Argument(metavar="ID", help="See `notewright automations list`.")]


@automations.command("list")
def list_automations(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List every block with its status, and its next time or its fault."""
    with open_workspace(vault) as workspace:
        records = [workspace.automations.record(each) for each in workspace.automations.current()]
    warn_if_paused()
    if as_json:
        say_json(records)
    else:
        say_rows(map(_row, records), "No note has an automation block.")


@automations.command()
def approve(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Show what a block will do, and let it fire."""
    with open_workspace(vault) as workspace:
        shown = workspace.automations.get(name)
        terms = workspace.automations.confirmation(shown)
        width = max(map(len, terms)) + 2
        for label, text in terms.items():
            (tell if as_json else say)(label.ljust(width) + text.replace("\n", "\n" + " " * width))
        if at_terminal() and not as_json and not confirm(f"Approve {name}?"):
            tell("Nothing was changed.")
            return FAILED
        workspace.automations.approve(shown)
        serve = command_line(workspace, "serve")
        _conclude(
            workspace, name, as_json, f"Approved {name}. It fires while the window is open, or: {serve}"
        )
    warn_if_paused()
    return 0


@automations.command()
def revoke(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Withdraw the approval. The block stays in its note."""
    with open_workspace(vault) as workspace:
        workspace.automations.revoke(workspace.automations.get(name))
        _conclude(workspace, name, as_json, f"{name} will not fire until it is approved.")


@automations.command("pause")
def pause_one(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Stop its fires and keep its approval."""
    with open_workspace(vault) as workspace:
        workspace.automations.pause(workspace.automations.get(name))
        _conclude(workspace, name, as_json, f"Paused {name}.")


@automations.command("resume")
def resume_one(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Let it fire again. What it missed is not made up."""
    with open_workspace(vault) as workspace:
        workspace.automations.resume(workspace.automations.get(name))
        _conclude(workspace, name, as_json, f"Resumed {name}.")
    warn_if_paused()


@automations.command("run")
def run_now(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Fire an approved block now. Its schedule stays as it is."""
    with open_workspace(vault) as workspace:
        automation, session = workspace.automations.get(name), Session(workspace, as_json)
        run = session.carry(lambda emit, cancel: workspace.automations.run_now(automation, cancel))
        announce(workspace)
        status = session.conclude(run)
        return FAILED if _tell_unlogged(workspace, [run]) else status


@automations.command()
def history(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List its fires, the newest first."""
    with open_workspace(vault) as workspace:
        fires = workspace.automations.history(workspace.automations.get(name))
    if as_json:
        say_json([asdict(fire) for fire in fires])
    else:
        rows = ((minute(f.at), f.status + ", late" * f.late, f.run or "", brief(f.text, 70)) for f in fires)
        say_rows(rows, f"{name} has not fired yet.")


@automations.command("run-due")
def run_due(vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Fire what is due, deliver reminders, and end."""
    warn_if_paused()
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        runs: list[Run] = session.live.watch(lambda emit, cancel: workspace.scheduler.run_due(cancel))
        news = announce(workspace)
        for entry in news:
            (tell if as_json else say)(entry_text(entry))
        for run in runs:
            tell(f"{run.trigger['id']}: {run.status} (run {run.id})", "dim")
            if run.status != "done":
                session.report(run)
        unlogged = _tell_unlogged(workspace, runs)
    if as_json:
        say_json([asdict(run) for run in runs])
    elif not runs and not news:
        tell("Nothing fired.")
    return FAILED if unlogged else exit_status(runs)


def pause(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Pause all agents and automations, in every vault."""
    _switch(True, as_json, "All agents and automations are paused. To undo that: notewright resume")


def resume(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Undo `pause`."""
    _switch(False, as_json, "Agents and automations may run again.")


def warn_if_paused() -> None:
    from notewright.settings import is_paused

    if is_paused():
        tell("All agents and automations are paused, so none fires until: notewright resume", "yellow")


def _tell_unlogged(workspace: "Workspace", runs: list[Run]) -> bool:
    """Whether a run was done but its log entry could not be written. The fire's last paragraph says why."""
    failures = [workspace.automations.fires.history.failure(run.id) for run in runs if run.status == "done"]
    for text in filter(None, failures):
        tell(text.rpartition("\n\n")[2], "red")
    return any(failures)


def _switch(paused: bool, as_json: bool, words: str) -> None:
    from notewright.settings import set_paused

    set_paused(paused)
    if as_json:
        say_json({"paused": paused})
    else:
        say(words)


def _conclude(workspace: "Workspace", name: str, as_json: bool, words: str) -> None:
    if as_json:
        say_json(workspace.automations.record(workspace.automations.get(name)))
    else:
        say(words)


def _row(record: dict[str, Any]) -> tuple[str, ...]:
    coming = f". Next: {minute(record['next'][0])}" if record["status"] == "active" else ""
    detail = record["error"] or record["schedule"] + coming
    return record["id"], record["status"], f"{record['path']}:{record['line']}", detail
