"""`open`, and `notewright` alone: the window, or the terminal console where there is no display."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from notewright.cli.chat import chat
from notewright.cli.options import last_vault, vault_root
from notewright.cli.output import tell
from notewright.errors import BadInput, NotewrightError

Opener = Callable[[Path | None, bool], int]


def open_vault(
    context: typer.Context,
    vault: Annotated[Path | None, typer.Argument(metavar="[VAULT]", help="A folder of notes.")] = None,
    hidden: Annotated[bool, typer.Option("--hidden", help="Start in the tray, if there is one.")] = False,
) -> None:
    """Open the window on a vault."""
    from notewright.cli import system

    vault = vault and vault_root(vault).resolve()
    if hidden and not system.has_display():
        raise BadInput("There is no display. `notewright serve` runs automations without one.")
    if not system.has_display():
        tell("There is no display, so this is the terminal console.", "dim")
        raise typer.Exit(chat(vault=_remember(vault)))
    if missing := system.missing_libraries():
        raise NotewrightError(
            f"The window needs system libraries that are missing. {system.mend(missing)}\n"
            "`notewright chat` works without them."
        )
    open_window: Opener = context.obj
    raise typer.Exit(open_window(vault, hidden))


def _remember(vault: Path | None) -> Path:
    """The vault to open, which later commands then use by default."""
    from notewright.settings import Settings
    from notewright.workspace import starter_vault

    root = vault or last_vault()
    if root and not root.is_dir():
        tell(f"The last vault, {root}, is gone. Opening the starter vault.", "yellow")
        return starter_vault()
    root = root or starter_vault()
    Settings.load().change(last_vault=str(root))
    return root
