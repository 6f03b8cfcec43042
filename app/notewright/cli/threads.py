"""`threads`: the console's conversations."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from notewright.cli.options import ForceOption, JsonOption, VaultOption, open_workspace, output_file
from notewright.cli.output import at_terminal, confirm, minute, say, say_json, say_rows, tell
from notewright.errors import BadInput, Cancelled
from notewright.runs.threads import Thread
from notewright.strings import brief

threads = typer.Typer(name="threads", help="Conversations. `chat --thread ID` continues one.")

Id = Annotated[str, typer.Argument(metavar="ID", help="See `notewright threads list`.")]


@threads.command("list")
def list_threads(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List them, the latest first."""
    with open_workspace(vault) as workspace:
        found = workspace.threads.list()
    if as_json:
        say_json([asdict(each) for each in found])
    else:
        say_rows(map(_row, found), "No threads yet.")


@threads.command()
def search(
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many.")] = 50,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find those whose title, messages and answers hold all of the words."""
    with open_workspace(vault) as workspace:
        found = workspace.threads.search(text, limit)
    if as_json:
        say_json([asdict(each) for each in found])
    else:
        say_rows(((*_row(each), each.excerpt) for each in found), "No thread holds those words.")


@threads.command()
def rename(
    thread: Id,
    title: Annotated[str, typer.Argument(metavar="TITLE")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give one another title."""
    with open_workspace(vault) as workspace:
        renamed = workspace.threads.rename(thread, title)
    if as_json:
        say_json(asdict(renamed))
    else:
        say(f"Renamed to “{renamed.title}”.")


@threads.command()
def delete(
    thread: Id,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete one for good, with its messages and runs. Notes do not change."""
    with open_workspace(vault) as workspace:
        found = workspace.threads.get(thread)
        if not yes and (as_json or not at_terminal()):
            raise BadInput(f"Deleting “{found.title}” cannot be undone. Add --yes to go ahead.")
        if not yes and not confirm(f"Delete “{found.title}” for good? Its runs can no longer be undone."):
            raise Cancelled
        workspace.threads.delete(thread)
    if as_json:
        say_json({"deleted": thread})
    else:
        tell(f"Deleted “{found.title}”.")


@threads.command()
def export(
    thread: Id,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Default: print it.")] = None,
    force: ForceOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give one as Markdown."""
    from notewright.blocks.keeping import transcript, write_transcript

    file = file and output_file(file, force)
    with open_workspace(vault) as workspace:
        found = workspace.threads.get(thread)
        text = transcript(workspace.threads, workspace.approvals, thread)
        if file:
            write_transcript(text, file, workspace.vault.root)
    if as_json:
        say_json(asdict(found) | {"markdown": text, "file": file and str(file)})
    else:
        say(f"Wrote {file}" if file else text.rstrip("\n"))


def _row(thread: Thread) -> tuple[str, ...]:
    updated = datetime.fromisoformat(thread.updated).astimezone().isoformat()
    return thread.id, minute(updated), thread.agent, brief(thread.title, 60)
