"""Where the app keeps its files. It is apart from the settings, which are slow to import."""

import hashlib
import os
from pathlib import Path

import platformdirs


def home_dir() -> Path:
    return Path(os.environ.get("NOTEWRIGHT_HOME") or platformdirs.user_data_dir("notewright")).expanduser()


def cache_dir() -> Path:
    return Path(os.environ.get("NOTEWRIGHT_CACHE") or platformdirs.user_cache_dir("notewright")).expanduser()


def vault_dir(root: Path) -> Path:
    """The folder in the home for one vault's databases and locks."""
    key = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    return home_dir() / "vaults" / key
