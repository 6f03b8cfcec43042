"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from notewright.cli.options import JsonOption, VaultOption, vault_root
from notewright.cli.output import say, say_json

File = Annotated[Path, typer.Argument(metavar="FILE")]


def backup(file: File, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Save the vault's threads, runs, approvals, memory and note history to a file."""
    from notewright.backups import back_up

    back_up(vault_root(vault), file)
    say_json({"path": str(file)}) if as_json else say(f"Saved {file}. The notes themselves are not in it.")


def restore(file: File, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Put a backup in their place. No note changes, and automations come back paused."""
    from notewright import backups

    kept = backups.restore(vault_root(vault), file)
    if as_json:
        say_json({"path": str(file), "replaced": kept and str(kept)})
    else:
        say(f"Restored {file}." + f" What it replaced is kept for 30 days in {kept}" * bool(kept))
