"""`versions` and `trash`: getting back what a note was."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from notewright.cli.asking import find_file
from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import say, say_json, say_rows, tell
from notewright.vault.files import is_markdown

if TYPE_CHECKING:
    from notewright.workspace import Workspace

versions = typer.Typer(name="versions", help="A note's earlier versions.")
trash = typer.Typer(name="trash", help="Notes that were deleted.")

Note = Annotated[str, typer.Argument(metavar="NOTE", help="Its path in the vault, or its title.")]
VersionId = Annotated[str, typer.Argument(metavar="VERSION")]


@versions.command("list")
def list_versions(note: Note, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List a note's earlier versions, the newest first."""
    with open_workspace(vault) as workspace:
        found = workspace.versions.of(path := _path(workspace, note))
    if as_json:
        say_json([asdict(each) for each in found])
    else:
        say_rows(((each.id, each.at[:16], each.author) for each in found), f"{path} has no earlier version.")


@versions.command()
def show(
    note: Note,
    version: VersionId,
    whole: Annotated[bool, typer.Option("--text", help="Print its text, not the diff.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what restoring a version would change."""
    with open_workspace(vault) as workspace:
        path = _path(workspace, note)
        text, diff = workspace.versions.text(path, version), workspace.versions.diff(path, version)
    if as_json:
        say_json({"path": path, "id": version, "text": text, "diff": diff})
    else:
        say(text if whole else diff or "Its lines are the same as the note's.")


@versions.command("restore")
def restore_version(
    note: Note, version: VersionId, vault: VaultOption = None, as_json: JsonOption = False
) -> None:
    """Bring a version back. The present text becomes a version too."""
    with open_workspace(vault) as workspace:
        workspace.versions.restore(path := _path(workspace, note), version)
    _restored(path, as_json)


@trash.command("list")
def list_trash(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the notes in the trash, the newest first."""
    with open_workspace(vault) as workspace:
        found = workspace.versions.trash()
    if as_json:
        say_json([asdict(each) for each in found])
    else:
        say_rows(((each.name, each.at[:16], each.path, each.who) for each in found), "The trash is empty.")


@trash.command("restore")
def restore_trashed(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its name in the trash, or its old path.")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put a note back where it was. It never replaces another."""
    with open_workspace(vault) as workspace:
        path = workspace.versions.untrash(name)
    _restored(path, as_json)


def _path(workspace: "Workspace", note: str) -> str:
    # A note that is gone still has its versions.
    return note if workspace.versions.has_any(note) else find_file(workspace, note, is_markdown)


def _restored(path: str, as_json: bool) -> None:
    if as_json:
        say_json({"path": path})
    else:
        tell(f"Restored {path}.")
