"""Where the app keeps its files, and how it reads, saves and locks one. The settings are slower to import."""

import errno
import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import platformdirs

from notewright.errors import BadInput, NotewrightError, explained

# For a note, and any other text file that is read whole.
MOST_BYTES = 20_000_000
TOO_LARGE = f"It is over {MOST_BYTES // 1_000_000} MB. Split it into smaller files"


def expanded(path: Path | str) -> Path:
    """With "~" as a shell takes it. `Path.expanduser` raises for a slip such as "~notes"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def home_dir() -> Path:
    return expanded(os.environ.get("NOTEWRIGHT_HOME") or platformdirs.user_data_dir("notewright"))


def cache_dir() -> Path:
    return expanded(os.environ.get("NOTEWRIGHT_CACHE") or platformdirs.user_cache_dir("notewright"))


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


def shipped(folder: Literal["scenes", "mods", "resources"]) -> Path:
    """A folder that ships with the app: beside the source in a checkout, inside the package in a wheel."""
    package = Path(__file__).resolve().parent
    inside = package / "shipped" / folder
    return inside if inside.is_dir() else package.parents[1] / folder


def read_text(path: Path) -> str:
    """Read a settings, scene or prompt file, however an editor saved it."""
    try:
        data = read_whole(path)
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def save_in_home(name: str, text: str) -> None:
    """In one step, so that no process reads half of it."""
    home = home_dir()
    try:
        make_private(home)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            draft = Path(scratch, name)
            # It may hold secrets.
            draft.touch(mode=0o600)
            with draft.open("w", encoding="utf-8") as stream:
                stream.write(text)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(home / name)
    except OSError as error:
        raise NotewrightError(f"Cannot save the settings in {home}: {error.strerror}.") from error


@contextmanager
def locked(file: Path, seconds: float, busy: NotewrightError) -> Iterator[None]:
    """One process at a time is inside. `busy` is raised if another stays there for that long."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(file, timeout=seconds, mode=0o600):
            yield
    except Timeout as error:
        raise busy from error


@contextmanager
def locked_in_home(what: str) -> Iterator[None]:
    """One process at a time changes the settings, the mods or the servers."""
    busy = NotewrightError(f"Another process is changing the {what}. Try again.")
    with explained(f"change the {what} in {home_dir()}"):
        make_private(home_dir())
        with locked(home_dir() / f"{what}.lock", 15, busy):
            yield
