"""Notewright: agents that work inside your notes and run on your machine."""

from pathlib import Path
from typing import TYPE_CHECKING

from notewright.errors import NotewrightError
from notewright.runs.run import Run

if TYPE_CHECKING:
    from notewright.workspace import Workspace

__all__ = ["NotewrightError", "Run", "open_vault"]


def open_vault(folder: Path | str) -> "Workspace":
    """Open a vault. Its `ask`, `search`, `run_scene` and `close` are public, and it works in `with`."""
    # Imported here so that commands and the model's process start quickly.
    from notewright.workspace import Workspace

    return Workspace(folder)
