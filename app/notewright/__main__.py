"""The `notewright` command."""

import os
import sys
from functools import partial
from pathlib import Path

from notewright.errors import NotewrightError


def open_window(vault: Path | None, hidden: bool) -> int:
    from notewright.desktop.start import start

    return start(vault, hidden)


def main() -> int:
    args, opener = sys.argv[1:], open_window
    if _plainly_opens_window(args):
        try:
            return open_window(Path(args[1]).resolve() if args else None, False)
        except (NotewrightError, OSError) as error:
            # The command line words it, as it does for any command.
            opener = partial(_fail, error)
    from notewright.cli.app import run

    return run(args, opener)


def _plainly_opens_window(args: list[str]) -> bool:
    """Loading the commands takes as long as opening a window, so the two usual ways to open it skip them."""
    named = len(args) == 2 and args[0] == "open" and args[1].isprintable() and not args[1].startswith("-")
    if args and not (named and os.path.isdir(args[1])):  # noqa: PTH112 - Path.is_dir may raise
        return False
    from notewright.cli import system

    return system.has_display() and not system.missing_libraries()


def _fail(error: Exception, vault: Path | None, hidden: bool) -> int:
    raise error


if __name__ == "__main__":
    sys.exit(main())
