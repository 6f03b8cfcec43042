"""`tasks`, `search`, `index` and `tool`: the vault without a model."""

from typing import Annotated, Literal

import typer

from notewright.cli.live import Live
from notewright.cli.options import (
    ArgsArgument,
    JsonOption,
    VaultOption,
    command_line,
    open_workspace,
    parse_args,
)
from notewright.cli.output import location, say, say_json, say_rows, say_value, tell
from notewright.strings import brief

_BOXES = {"open": "[ ]", "in_progress": "[/]", "done": "[x]", "cancelled": "[-]"}


def tasks(
    due: Annotated[
        Literal["overdue", "today", "week", "any"], typer.Option(help="When they are due.")
    ] = "any",
    everything: Annotated[bool, typer.Option("--all", help="Also done and cancelled tasks.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List tasks, the soonest first."""
    with open_workspace(vault) as workspace:
        found = workspace.call("tasks.list", {"due": due, "status": "all" if everything else "open"})
    if as_json:
        say_json(found)
    else:
        rows = (
            (
                _BOXES[task["status"]],
                task["due"] or "",
                brief(task["text"], 70),
                f"{task['path']}:{task['line']}",
            )
            for task in found
        )
        say_rows(rows, "No tasks.")


def search(
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    count: Annotated[int, typer.Option("-k", metavar="N", min=1, max=10_000, help="How many passages.")] = 5,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search notes and documents, best match first. TEXT may hold tag:NAME, path:FOLDER and "exact words"."""
    with open_workspace(vault) as workspace:
        found = workspace.search(text, count)
        status = workspace.index.status()
        if status.unread:
            mend = command_line(workspace, "index")
            tell(f"Files that are not in the results yet: {status.unread:,}. To read them: {mend}", "yellow")
        if status.keywords_only:
            tell(f"Keywords only. {status.keywords_only}", "dim")
        elif status.embedded < status.chunks:
            share = f"Only {status.embedded:,} of {status.chunks:,} passages can be found by meaning."
            tell(f"{share} For the rest: {command_line(workspace, 'index')}", "dim")
    if as_json:
        say_json(found)
        return
    for passage in found:
        say(f"{location(passage)}\n  {brief(passage['text'], 240)}")
    if not found:
        tell("Nothing matches. Try other words.")


def index(
    keywords_only: Annotated[
        bool, typer.Option("--keywords-only", help="Embed nothing, which is much faster.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring the search index up to date."""
    with open_workspace(vault) as workspace:
        counts = Live(stream=False).watch(workspace.index.refresh, not keywords_only)
        status = workspace.index.status()
    for path, reason in status.skipped.items():
        tell(f"Skipped {path}: {reason}", "yellow")
    if status.keywords_only and not keywords_only:
        tell(f"Keywords only. {status.keywords_only}", "yellow")
    if as_json:
        say_json(counts)
    else:
        say(f"Files: {counts['notes']}. Passages: {counts['chunks']}. Newly embedded: {counts['embedded']}.")


def tool(
    capability: Annotated[str, typer.Argument(metavar="CAPABILITY", help="Such as notes.read.")],
    args: ArgsArgument = "{}",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Call one capability. Typing the command is the approval."""
    values = parse_args(args)
    with open_workspace(vault) as workspace:
        result = workspace.call(capability, values)
    (say_json if as_json else say_value)(result)
