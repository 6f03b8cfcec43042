"""The mods in `<home>/mods/` and the bundled ones, as a source for the catalog.

A refresh reads nothing. A mod's files are looked at when it is next wanted, and read again if they changed.
"""

import hashlib
import os
import re
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from notewright.errors import BadInput, unknown
from notewright.folders import home_dir, shipped
from notewright.mods.files import MANIFEST, Listing, scan
from notewright.mods.manifest import Manifest, placed
from notewright.mods.mod import Mod
from notewright.mods.records import Record, read_records, records_file
from notewright.scenes.catalog import Catalog
from notewright.scenes.packs import Pack
from notewright.vault.files import stamp_at

# In an installed mod's folder, so that the key goes when the folder does, however that happens.
KEY_FILE = ".key"
BUNDLED = "bundled"


def mods_dir() -> Path:
    return home_dir() / "mods"


def verdict_file(name: str) -> Path:
    """Says in which state the mod was last found sound, which spares later processes the check."""
    return home_dir() / "mods-checked" / name


@dataclass
class _Read:
    mod: Mod
    # All that the reading and its faults depend on.
    state: str
    faults: list[str] | None = None
    # Whether the folder has been looked at since the last refresh.
    fresh: bool = True


class Installed:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._bundled = shipped("mods")
        # Nothing that is done under this lock takes the catalog's.
        self._lock = threading.RLock()
        self._ids: dict[str, tuple[object, str]] = {}
        self._read: dict[str, _Read] = {}
        self._folders: dict[str, Path] | None = None
        self._records: dict[str, Record] | None = None
        # An upgrade of the app writes this file anew, and may bring stricter checks.
        self._app = repr([stamp_at(__file__), list(catalog.built_in), list(catalog.node_types)])

    def refresh(self) -> object:
        with self._lock:
            self._folders = self._records = None
            for read in self._read.values():
                read.fresh = False
        return stamp_at(records_file()), stamp_at(mods_dir())

    def names(self) -> dict[str, Path]:
        """Each mod's folder. One in the home replaces a bundled one of the same id."""
        with self._lock:
            if self._folders is None:
                self._folders = dict(sorted((self._find(self._bundled) | self._find(mods_dir())).items()))
                self._read = {name: read for name, read in self._read.items() if name in self._folders}
            return self._folders

    def _find(self, parent: Path) -> dict[str, Path]:
        try:
            with os.scandir(parent) as listing:
                names = sorted(each.name for each in listing if each.name[0] != "." and each.is_dir())
        except OSError:
            return {}
        ids = {name: self._id(f"{parent}/{name}") for name in names}
        found: dict[str, Path] = {}
        # Of two with one id, the folder of that name has it. The other goes by its folder, with a fault.
        for name in sorted(names, key=lambda name: ids[name] != name):
            found.setdefault(name if ids[name] in found else ids[name], parent / name)
        return found

    def _id(self, folder: str) -> str:
        stamp = stamp_at(f"{folder}/{MANIFEST}")
        if folder not in self._ids or self._ids[folder][0] != stamp:
            self._ids[folder] = stamp, Manifest.of(Path(folder)).id
        return self._ids[folder][1]

    def is_bundled(self, folder: Path) -> bool:
        return folder.parent == self._bundled

    def key_of(self, name: str) -> str:
        folder = self.names().get(name)
        if folder is None or self.is_bundled(folder):
            return BUNDLED if folder else ""
        with suppress(OSError):
            file = folder / KEY_FILE
            if file.is_file() and re.fullmatch(b"[0-9a-f]{32}", key := file.read_bytes()):
                return key.decode()
        return ""

    def mod(self, name: str) -> Mod:
        return self._look(name).mod

    def _look(self, name: str) -> _Read:
        with self._lock:
            if name not in self.names():
                raise BadInput(unknown("mod", name, self.names()))
            folder, read = self.names()[name], self._read.get(name)
            if read and read.fresh:
                return read
            listing, key = scan(folder), self.key_of(name)
            if not read or (read.state, read.mod.pack.key) != (self._state(folder, listing, read.mod), key):
                mod = Mod(folder, listing, self._catalog, key, lambda: self._chosen(name, key))
                read = self._read[name] = _Read(mod, self._state(folder, listing, mod))
            read.fresh = True
            return read

    def _state(self, folder: Path, listing: Listing, mod: Mod) -> str:
        # Capabilities can come and go while the app runs, but only those that it declares matter to it.
        declared = map(self._catalog.capabilities.get, mod.terms.permissions)
        return ascii([str(folder), listing, [each and sorted(each.effects) for each in declared], self._app])

    def _chosen(self, name: str, key: str) -> dict[str, Any]:
        record = self.record(name)
        return record.settings if record and record.key == key else {}

    def record(self, name: str) -> Record | None:
        """Perhaps of an earlier mod of this id."""
        with self._lock:
            if self._records is None:
                self._records = read_records()
            return self._records.get(name)

    def faults(self, name: str, *, anew: bool = False) -> list[str]:
        with self._lock:
            read = self._look(name)
            if read.faults is None or anew:
                read.faults = self._faults(name, read, anew)
            return read.faults

    def _faults(self, name: str, read: _Read, anew: bool) -> list[str]:
        if read.mod.id != name:
            clash = f"{read.mod.id!r} is already the id of {self.names().get(read.mod.id)}."
            return [placed(read.mod.manifest.file, ("id", clash))]
        file, sound = verdict_file(name), hashlib.sha256(read.state.encode()).hexdigest().encode()
        with suppress(OSError):
            if not anew and file.read_bytes() == sound:
                return []
        faults = read.mod.check()
        with suppress(OSError):
            file.parent.mkdir(0o700, exist_ok=True)
            file.touch(0o600)
            file.unlink(missing_ok=True) if faults else file.write_bytes(sound)
        return faults

    def enabling(self, name: str) -> Record | None:
        """The record by which the person has switched this very mod on."""
        record = self.record(name)
        return record if record and record.enabled and record.key == self.mod(name).pack.key else None

    def news(self, name: str) -> list[str]:
        """What it asks for beyond what the person saw when they last enabled it."""
        mod, record = self.mod(name), self.enabling(name)
        return mod.terms.beyond(record.agreed, self._catalog.capabilities) if record else []

    def ids(self, name: str) -> Collection[str]:
        with suppress(BadInput):
            return self.mod(name).pack.scenes
        return ()

    def pack(self, name: str) -> Pack:
        enable = f"Enable it on the Mods screen, or with `notewright mods enable {name}`."
        with self._lock:
            if not self.enabling(name):
                raise BadInput(f"The mod {name} is off. {enable}")
            require_sound(name, self.faults(name))
            if news := self.news(name):
                raise BadInput(f"The mod {name} is off, as it now asks for more: {' '.join(news)} {enable}")
            return self.mod(name).pack

    def name_at(self, folder: Path) -> str | None:
        real = folder.resolve()
        return next((name for name, each in self.names().items() if each.resolve() == real), None)

    def around(self, file: Path, to_run: bool) -> Pack | None:
        # Both as it is named and where it leads, so that no link takes a file out of its mod.
        folders = [*Path(os.path.abspath(file)).parents, *file.resolve().parents]  # noqa: PTH100
        marked = [folder for folder in folders if os.path.lexists(folder / MANIFEST)]
        if name := next(filter(None, map(self.name_at, marked)), None):
            return self.pack(name) if to_run else self.mod(name).pack
        for folder in marked:
            if folder / "scenes" in folders:
                mod = Mod(folder, scan(folder), self._catalog)
                require_sound(mod.id, mod.check() if to_run else [])
                return mod.pack
        return None


def require_sound(name: str, faults: list[str]) -> None:
    if faults:
        raise BadInput("\n".join([f"The mod {name} has faults:", *faults]))
