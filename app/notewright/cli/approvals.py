"""`approvals`: changes that wait for a yes, and the rules that stand in for one."""

from dataclasses import asdict
from typing import Annotated

import typer

from notewright.cli.options import JsonOption, VaultOption, command_line, open_workspace
from notewright.cli.output import say, say_json, say_rows, tell
from notewright.cli.session import Session

approvals = typer.Typer(name="approvals", help="Changes that wait for your yes.")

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
