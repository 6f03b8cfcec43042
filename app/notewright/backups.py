"""Copies of a vault's `state`: its threads, runs, approvals, memory and note history."""

import secrets
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import apsw

from notewright.errors import BadInput, NotewrightError
from notewright.folders import make_private, vault_dir
from notewright.runs.owner import is_alive
from notewright.store.database import Damaged, Database
from notewright.store.state import MIGRATIONS, STATE_FILE, open_state

# What was under way has since been done or dropped, and a yes may have been taken back.
_SETTLE = """
    UPDATE runs SET status = 'cancelled' WHERE status IN ('running', 'needs_approval', 'interrupted');
    UPDATE approvals SET status = 'denied' WHERE status = 'pending';
    UPDATE fires SET status = 'cancelled' WHERE status IS NULL;
    UPDATE automations SET paused = 'It was restored from a backup.' WHERE meaning != '' AND paused = '';
    DELETE FROM moves WHERE status != 'done';
    DELETE FROM writing;
    DELETE FROM unsaved;
    DELETE FROM rules;
"""
# These belong to the present: typing that has not reached its note, and the "always" rules that still stand.
_PRESENT = ("unsaved", "rules")


def back_up(root: Path, file: Path) -> None:
    """Safe while the vault is open elsewhere."""
    if file.exists():
        raise BadInput(f"{file} exists already. Choose another name.")
    if not file.parent.is_dir():
        raise BadInput(f"There is no folder {file.parent}.")
    if not (vault_dir(root) / STATE_FILE).exists():
        raise BadInput(f"{root} has no state to save: it has not been opened at this path.")
    with closing(open_state(vault_dir(root))) as state:
        state.copy_to(file)


def restore(root: Path, file: Path) -> Path | None:
    """No note is touched. Gives where the state that it replaced was kept, if there was one."""
    target = vault_dir(root) / STATE_FILE
    make_private(target.parent)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        _copy_checked(file, Path(scratch, STATE_FILE))
        with closing(open_state(Path(scratch))) as restored:
            restored.query(_SETTLE)
            _carry_present(target, restored)
            kept = _keep(target)
            with closing(Database(target)) as state:
                state.fill_from(restored)
    return kept


def _copy_checked(file: Path, copy: Path) -> None:
    if not file.is_file():
        raise BadInput(f"There is no file {file}.")
    try:
        with closing(apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READONLY)) as source:
            is_ours = source.table_exists("main", "trail") and source.pragma("quick_check") == "ok"
            version = source.pragma("user_version")
            if is_ours and version <= len(MIGRATIONS):
                copy.touch(mode=0o600)
                source.execute("VACUUM INTO ?", (str(copy),))
    except apsw.Error as error:
        raise BadInput(f"{file} cannot be read as a backup: {error}.") from error
    if not is_ours:
        raise BadInput(f"{file} is not a sound backup of a vault's state.")
    if version > len(MIGRATIONS):
        raise BadInput(f"{file} was written by a newer Notewright. Upgrade to restore it.")


def _carry_present(target: Path, restored: Database) -> None:
    """A state that is damaged, or of another format, gives nothing."""
    if not target.exists():
        return
    with suppress(Damaged), closing(Database(target)) as state:
        if state.query("PRAGMA user_version") != [(len(MIGRATIONS),)]:
            return
        owners = state.query("SELECT DISTINCT owner FROM runs WHERE status = 'running'")
        if any(is_alive(owner) for (owner,) in owners):
            raise BadInput("A run is under way in this vault. Let it end, or stop it, and then restore.")
        for table in _PRESENT:
            for values in state.query(f"SELECT * FROM {table}"):
                restored.query(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", *values)


def _keep(target: Path) -> Path | None:
    if not target.exists():
        return None
    kept = target.with_name(f"state-before-restore-{secrets.token_hex(3)}.backup")
    try:
        with closing(Database(target)) as state:
            state.copy_to(kept)
    except Damaged:
        # This is what a backup is for. The damaged file goes aside as it is.
        try:
            for suffix in ("", "-wal", "-shm"):
                if (part := Path(f"{target}{suffix}")).exists():
                    part.rename(f"{kept}{suffix}")
        except OSError as error:
            raise NotewrightError(f"Cannot move {target} aside: {error.strerror}.") from error
    return kept
