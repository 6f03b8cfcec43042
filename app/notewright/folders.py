"""Where the app keeps its files, and how it reads one. The settings are slower to import."""

import errno
import hashlib
import os
import stat
from pathlib import Path

import platformdirs

# For a note, and any other text file that is read whole.
MOST_BYTES = 20_000_000
TOO_LARGE = f"It is over {MOST_BYTES // 1_000_000} MB. Split it into smaller files"


def home_dir() -> Path:
    return Path(os.environ.get("NOTEWRIGHT_HOME") or platformdirs.user_data_dir("notewright")).expanduser()


def cache_dir() -> Path:
    return Path(os.environ.get("NOTEWRIGHT_CACHE") or platformdirs.user_cache_dir("notewright")).expanduser()


def vault_dir(root: Path) -> Path:
    """The folder in the home for one vault's databases and locks."""
    key = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    return home_dir() / "vaults" / key


def read_whole(file: Path | str) -> bytes:
    seen = os.stat(file)  # noqa: PTH116 - a listing reads thousands, and a Path is slow to make
    # Reading a pipe would wait for ever.
    if not stat.S_ISREG(seen.st_mode):
        raise OSError(errno.EINVAL, "It is not a file")
    if seen.st_size > MOST_BYTES:
        raise OSError(errno.EFBIG, TOO_LARGE)
    with open(file, "rb") as stream:  # noqa: PTH123
        return stream.read()


def make_private(folder: Path) -> None:
    """Make the folder and those above it, for their owner alone. One that is there is left as it is."""
    for each in reversed([folder, *folder.parents]):
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)
