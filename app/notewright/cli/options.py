"""The options that commands share, and the vault that they name."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notewright.errors import BadInput
from notewright.folders import expanded

if TYPE_CHECKING:
    from notewright.workspace import Workspace

VaultOption = Annotated[
    Path | None,
    typer.Option("--vault", metavar="DIR", help="The folder of notes. Default: the last one opened."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Approve this run's writes to the vault.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")]
AgentOption = Annotated[str, typer.Option(metavar="ID", help="See `notewright agents list`.")]
ThreadOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Start or continue this conversation.")
]
ArgsArgument = Annotated[str, typer.Argument(metavar="[ARGS_JSON]", help="The arguments, as a JSON object.")]


def last_vault() -> Path | None:
    from notewright.settings import Settings

    last = Settings.load().last_vault
    return Path(last) if last else None


def vault_root(vault: Path | None) -> Path:
    root = vault or last_vault()
    if root is None:
        raise BadInput("No vault has been opened yet. Name your folder of notes with --vault DIR.")
    if vault is None and not root.is_dir():
        raise BadInput(f"The last vault, {root}, is gone. Name a folder of notes with --vault DIR.")
    if not (root := expanded(root)).is_dir():
        raise BadInput(f"{root} is not a folder. A vault is a folder of Markdown notes.")
    return root


def open_workspace(vault: Path | None) -> "Workspace":
    from notewright.workspace import Workspace

    return Workspace(vault_root(vault))


def open_any_workspace(vault: Path | None) -> "Workspace":
    """For commands that read no note, and so work before any vault has been opened."""
    from notewright.workspace import starter_vault

    return open_workspace(vault or starter_vault())


def output_file(file: Path, force: bool) -> Path:
    file = expanded(file).absolute()
    if file.exists() and not force:
        raise BadInput(f"{file} exists already. Choose another name, or replace it with --force.")
    return file


def parse_args(text: str) -> dict[str, Any]:
    example = """Write them like '{"path": "Inbox.md"}'."""
    try:
        args = json.loads(text)
        # Python also reads NaN, 1e999 and half of a surrogate pair, which no run can store or print.
        json.dumps(args, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The arguments are not JSON: {error}. {example}") from error
    if not isinstance(args, dict):
        raise BadInput(f"The arguments must be a JSON object. {example}")
    return args


def command_line(workspace: "Workspace", *words: str) -> str:
    """A command on this vault that the person can paste."""
    parts = ["notewright", *words, "--vault", str(workspace.vault.root)]
    return subprocess.list2cmdline(parts) if os.name == "nt" else shlex.join(parts)
