"""The `notewright` command."""

import sys
from pathlib import Path

from notewright.cli.app import run


def open_window(vault: Path | None, hidden: bool) -> int:
    from notewright.desktop.start import start

    return start(vault, hidden)


def main() -> int:
    return run(sys.argv[1:], open_window)


if __name__ == "__main__":
    sys.exit(main())
