"""`inbox` and `reminders`: what came while the person was away, and what is still to come."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from notewright.cli.options import JsonOption, VaultOption, command_line, open_workspace
from notewright.cli.output import minute, say, say_json, say_rows, tell

if TYPE_CHECKING:
    from notewright.automations.inbox import Entry
    from notewright.workspace import Workspace

PAGE = 50

reminders = typer.Typer(name="reminders", help="One-off reminders that have not come yet.")


def inbox(
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1_000_000, help=f"How many. Default: {PAGE}.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every entry.")] = False,
    read: Annotated[bool, typer.Option("--read", help="Then mark every entry as read.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Then empty the inbox.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List fires, reminders and warnings, the newest first. `*` marks those not read."""
    with open_workspace(vault) as workspace:
        stored = workspace.inbox.entries(sys.maxsize)
        # What is about to be marked or removed is shown first.
        entries = stored[: None if everything else limit or (None if read or clear else PAGE)]
        if as_json:
            say_json([asdict(entry) for entry in entries])
        elif entries:
            say("\n".join(entry_text(entry, "  " if entry.read else "* ") for entry in entries))
        else:
            tell("The inbox is empty.")
        if entries and (read or clear):
            (workspace.inbox.clear if clear else workspace.inbox.mark_read)(entries[0].id)
        elif len(entries) < len(stored):
            command = command_line(workspace, "inbox", "--all")
            tell(f"These are the newest {len(entries)} of {len(stored)}. For all of them: {command}")
        if waiting := len(workspace.approvals.pending()):
            tell(f"Waiting for your yes: {waiting}. See: {command_line(workspace, 'approvals', 'list')}")


@reminders.command("list")
def list_reminders(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List them, the soonest first."""
    with open_workspace(vault) as workspace:
        waiting = workspace.reminders.waiting(workspace.clock().tzinfo)
    if as_json:
        say_json([vars(each) | {"at": each.at.isoformat(timespec="seconds")} for each in waiting])
    else:
        rows = ((str(each.id), minute(each.at.isoformat()), each.text) for each in waiting)
        say_rows(rows, "No reminder is waiting.")


@reminders.command()
def cancel(
    reminder: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**63 - 1)],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cancel one."""
    with open_workspace(vault) as workspace:
        workspace.reminders.cancel(reminder)
    if as_json:
        say_json({"cancelled": reminder})
    else:
        say(f"Cancelled reminder {reminder}.")


def entry_text(entry: "Entry", mark: str = "") -> str:
    """Its text is indented, so that no line of it can pass for another entry."""
    head = f"{mark}{minute(entry.at)}  {' '.join(entry.title.split())}"
    return "\n".join([head, *(f"    {line}".rstrip() for line in entry.text.splitlines())])


def announce(workspace: "Workspace") -> list["Entry"]:
    """Notify the desktop of what no process has announced yet."""
    from notewright.automations.announce import notifications, notify

    news = workspace.inbox.take_news()
    for title, text in notifications(news):
        notify(title, text)
    return news
