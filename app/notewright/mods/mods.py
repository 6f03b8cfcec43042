"""What the person does with mods. No capability reaches this, so no agent can enable one."""

import builtins
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from notewright.cancel import Cancel
from notewright.connectors.accounts import KINDS, Accounts, how_to_connect, how_to_set_up
from notewright.errors import BadInput, explained
from notewright.folders import home_dir, make_private
from notewright.mods import exporting, files
from notewright.mods.cases import Case, Throwaway, case_faults, read_cases, run_case
from notewright.mods.installed import BUNDLED, KEY_FILE, Installed, mods_dir, require_sound, verdict_file
from notewright.mods.manifest import ID_RULE, is_id
from notewright.mods.mod import Mod
from notewright.mods.records import Record, changing_records
from notewright.mods.revisions import Revision, write_revisions
from notewright.mods.scaffold import scaffold
from notewright.mods.warnings import find_warnings
from notewright.runs.events import Emit, ignore
from notewright.scenes.catalog import Catalog
from notewright.strings import numbered
from notewright.vault.files import is_text, swap

# A mod as lists show it. See `_summary`.
Summary = dict[str, Any]


class Mods:
    """Each method sees the files as they are now. A `Path` is a folder or a zip, and a `str` an id."""

    def __init__(self, catalog: Catalog, throwaway: Throwaway, accounts: Accounts) -> None:
        self._accounts = accounts
        self._catalog = catalog
        self._throwaway = throwaway
        self._installed = Installed(catalog)
        catalog.sources.append(self._installed)

    def key_of(self, name: str) -> str:
        self._installed.refresh()
        return self._installed.key_of(name)

    def list(self) -> builtins.list[Summary]:
        self._catalog.refresh()
        return [self._summary(name) for name in self._installed.names()]

    def get(self, name: str) -> Summary:
        self._catalog.refresh()
        return self._summary(name)

    def _summary(self, name: str) -> Summary:
        installed = self._installed
        mod, faults, news = installed.mod(name), installed.faults(name), installed.news(name)
        status = "asks_more" if news else "on" if installed.enabling(name) else "off"
        return self._about(mod, faults, status) | {"id": name, "new": news}

    def _about(self, mod: Mod, faults: builtins.list[str], status: str) -> Summary:
        scenes = [] if faults else mod.pack.scenes.values()
        return {
            "id": mod.id,
            "enabled": status == "on" and not faults,
            "errors": faults,
            "status": "broken" if faults else status,
            "name": mod.manifest.text("name") or mod.id,
            **{key: mod.manifest.text(key) for key in ("version", "description", "author")},
            "path": str(mod.folder),
            "bundled": self._installed.is_bundled(mod.folder),
            **mod.terms.model_dump(),
            # In plain words: what it may do, what of that is grave, and what is new since it was enabled.
            "may": mod.terms.words(self._catalog.capabilities),
            "grave": mod.terms.grave(self._catalog.capabilities),
            "new": [],
            "needs": self._needs(mod),
            "agents": [scene.id for scene in scenes if scene.kind == "agent"],
            "tools": [scene.id for scene in ([] if faults else mod.actions())],
        }

    def _needs(self, mod: Mod) -> builtins.list[str]:
        """What to do about each connector that it may use and that is off."""
        wanted = KINDS.keys() & {name.partition(".")[0] for name in mod.terms.permissions}
        try:
            off = sorted(wanted and wanted - self._accounts.stored().keys())
            hosts = [each for each in mod.manifest.secrets.items() if each[0] not in self._accounts.hosts()]
            # Setting a host up switches its connector on too.
            off = [name for name in off if not (hosts and name == "http")]
            return [*map(how_to_connect, off), *(how_to_set_up(*each) for each in hosts)]
        except BadInput as error:
            return [str(error)]

    def details(self, name: str) -> Summary:
        """With all that a screen shows of it."""
        summary, mod = self.get(name), self._installed.mod(name)
        # A broken mod that is switched on comes back by itself once it is mended.
        summary["switched_on"] = bool(self._installed.enabling(name))
        if summary["errors"]:
            return summary | {"actions": [], "settings": None, "warnings": [], "descriptions": {}}
        return summary | {
            "descriptions": {scene.id: scene.description for scene in mod.pack.scenes.values()},
            "warnings": find_warnings(mod, self._catalog),
            "actions": self.actions(name),
            "settings": self.settings(name),
        }

    def check(self, target: Path | str) -> Summary:
        """With its `warnings`."""
        with self._opened(target) as (name, mod):
            faults = self._installed.faults(name, anew=True) if name else mod.check()
            summary = self._summary(name) if name else self._about(mod, faults, "off")
            warnings = [] if faults else find_warnings(mod, self._catalog)
        if isinstance(target, Path) and not name and target.is_file() and target.name != files.MANIFEST:
            faults, warnings = _as_in(target, mod, faults), _as_in(target, mod, warnings)
            summary |= {"errors": faults, "path": str(target)}
        return summary | {"warnings": warnings}

    @contextmanager
    def _opened(self, target: Path | str) -> Iterator[tuple[str | None, Mod]]:
        """The mod, and its name if it is installed."""
        self._catalog.refresh()
        if isinstance(target, str):
            yield target, self._installed.mod(target)
        elif not (source := _source(target)).is_dir():
            with tempfile.TemporaryDirectory() as scratch:
                yield None, self._copy(source, Path(scratch))
        elif name := self._installed.name_at(source):
            yield name, self._installed.mod(name)
        else:
            yield None, Mod(source, files.scan(source), self._catalog)

    def _copy(self, source: Path, scratch: Path) -> Mod:
        folder = scratch / (source.stem.lstrip(".") or "mod")
        files.copy(source, folder)
        return Mod(folder, files.scan(folder), self._catalog)

    def new(self, target: Path | str) -> Summary:
        """Scaffold a mod: in that folder, or for an id among the installed ones."""
        self._catalog.refresh()
        if isinstance(target, str) and target in self._installed.names():
            raise BadInput(f"There is a mod {target!r} already. Choose another name.")
        folder = mods_dir() / target if isinstance(target, str) else Path(os.path.realpath(target))
        if not is_id(name := target if isinstance(target, str) else folder.name):
            raise BadInput(f"{name!r} cannot name a mod. {ID_RULE}")
        if isinstance(target, str):
            with explained(f"make {folder}"):
                make_private(mods_dir())
        scaffold(folder)
        return self.check(folder)

    def is_unused(self, name: str) -> bool:
        """Whether a new mod could have this id."""
        self._catalog.refresh()
        taken = any(name in source.names() for source in self._catalog.sources)
        return not taken and not os.path.lexists(mods_dir() / name)

    def unused_id(self, wanted: str) -> str:
        if self.is_unused(wanted):
            return wanted
        return next(filter(self.is_unused, islice(numbered(wanted[:35], "-"), 1, None)))

    def add(self, name: str, texts: dict[str, str]) -> Summary:
        """Make a new mod of these files, if it is sound. It is off."""
        with changing_records():
            if not self.is_unused(name):
                raise BadInput(f"There is a mod {name!r} already. Choose another name.")
            mods_dir().mkdir(0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=mods_dir(), prefix=".") as scratch:
                write_revisions(
                    folder := Path(scratch, name), [Revision(p, None, t) for p, t in texts.items()]
                )
                self._require_sound_draft(folder, mods_dir() / name)
                folder.rename(mods_dir() / name)
        return self.get(name)

    def revise(self, name: str, revisions: Sequence[Revision]) -> Summary:
        """Change some files of a person's mod where they lie, if it is sound afterwards."""
        with changing_records(), tempfile.TemporaryDirectory() as scratch:
            if self.get(name)["bundled"]:
                raise BadInput(f"{name} ships with Notewright, so it cannot be changed.")
            folder = self._installed.mod(name).folder
            files.copy(folder, draft := Path(scratch, name))
            write_revisions(draft, revisions)
            self._require_sound_draft(draft, folder)
            write_revisions(folder, revisions)
        return self.get(name)

    def _require_sound_draft(self, draft: Path, place: Path) -> None:
        mod = Mod(draft, files.scan(draft), self._catalog)
        if faults := _as_in(place, mod, mod.check()):
            raise BadInput("\n".join([f"Nothing was saved, as {mod.id} would have faults:", *faults]))

    def export(
        self, name: str, target: Path, *, tests: bool = False, replace: bool = False
    ) -> dict[str, Any]:
        """Write a zip to install elsewhere. Gives its `path`, its `files` and what was `left_out`."""
        if target.suffix.lower() != ".zip":
            raise BadInput(f"Give a file name that ends in .zip, such as {name}.zip.")
        with explained(f"write {target}"):
            if target.is_dir() or (os.path.lexists(target) and not replace):
                raise BadInput(f"{target} exists already. Choose another name.")
            return exporting.export(self.read(name), target, tests, self._accounts.secrets())

    def install(self, source: Path) -> Summary:
        """All or nothing. One of the same id is upgraded, and stays on unless it now asks for more."""
        source = _source(source)
        with changing_records():
            self._catalog.refresh()
            if name := self._installed.name_at(source):
                return self._summary(name)
            mods_dir().mkdir(0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=mods_dir(), prefix=".") as scratch:
                # The copy is what is checked, so nothing can change between the check and the move.
                mod = self._copy(source, Path(scratch))
                require_sound(mod.id, _as_in(source, mod, mod.check()))
                self._put_in_place(mod)
        return self.get(mod.id)

    def _put_in_place(self, mod: Mod) -> None:
        place = self._installed.names().get(mod.id)
        if place is None or self._installed.is_bundled(place):
            if os.path.lexists(place := mods_dir() / mod.id):
                raise BadInput(f"{place} holds something else. Rename or remove it.")
            mod.folder.rename(place)
            return
        if key := self._installed.key_of(mod.id):
            files.put(mod.folder / KEY_FILE, key.encode())
        old = mod.folder
        if not swap(mod.folder, place):
            old = place.rename(mod.folder.with_name(".old"))
            try:
                mod.folder.rename(place)
            except OSError:
                old.rename(place)
                raise
        try:
            _set_aside(old, mod.id)
        except OSError:
            # The old one may be its author's only copy.
            place.rename(mod.folder.with_name(".new"))
            old.rename(place)
            raise

    def remove(self, name: str) -> Summary:
        """With its settings. Its folder is kept in `<home>/mods-old/`, until another of its id goes there."""
        with changing_records() as records:
            summary = self.get(name)
            if summary["bundled"]:
                raise BadInput(f"{name} ships with Notewright. Disable it instead.")
            _set_aside(self._installed.mod(name).folder, name)
            records.pop(name, None)
            verdict_file(name).unlink(missing_ok=True)
        return summary | {"enabled": False, "status": "removed"}

    def enable(self, name: str, shown: Summary | None = None) -> Summary:
        """Say yes to what it asks for: as it was `shown`, if it was."""
        with changing_records() as records:
            mod = self.read(name)
            if shown and any(shown[key] != value for key, value in mod.terms):
                raise BadInput(f"{name} has changed since it was shown. Look at it again.")
            record = self._record(mod, records)
            record.enabled, record.agreed = True, mod.terms
        return self.get(name)

    def disable(self, name: str) -> Summary:
        with changing_records() as records:
            self.get(name)
            if name in records:
                records[name].enabled = False
        return self.get(name)

    def read(self, name: str) -> Mod:
        """On or off, but sound."""
        self._catalog.refresh()
        require_sound(name, self._installed.faults(name))
        return self._installed.mod(name)

    def _record(self, mod: Mod, records: dict[str, Record]) -> Record:
        """A new one, unless that on file is about this very installation."""
        if mod.id not in records or records[mod.id].key != mod.pack.key:
            key = BUNDLED if self._installed.is_bundled(mod.folder) else secrets.token_hex(16)
            if key != BUNDLED:
                # Whatever came with the folder under that name may be a link.
                (mod.folder / KEY_FILE).unlink(missing_ok=True)
                files.put(mod.folder / KEY_FILE, key.encode())
            records[mod.id] = Record(key=key)
        return records[mod.id]

    def actions(self, name: str) -> builtins.list[dict[str, Any]]:
        """Its tools, for `run_scene`. `args` is each one's JSON Schema, and `reply` its Liquid, if any."""
        return [
            {"id": scene.id, "description": scene.description, "args": scene.args, "reply": scene.reply}
            | {"changes": self._catalog.changes_things(scene)}
            for scene in self.read(name).actions()
        ]

    def settings(self, name: str) -> dict[str, Any]:
        """Their JSON `schema`, and their `values` with the defaults filled in."""
        mod = self.read(name)
        return {"schema": mod.manifest.settings, "values": mod.settings()}

    def configure(self, name: str, values: dict[str, Any]) -> dict[str, Any]:
        """Set these settings, all or none. None puts one back to its default."""
        with changing_records() as records:
            mod = self.read(name)
            mod.require_settings(values)
            record = self._record(mod, records)
            record.settings = {k: v for k, v in (record.settings | values).items() if v is not None}
        return self.settings(name)

    def cases(self, target: Path | str) -> builtins.list[Case]:
        """The test cases that it carries."""
        with self._opened(target) as (_, mod):
            require_sound(mod.id, mod.check())
            cases, faults = read_cases(mod)
        require_sound(mod.id, faults)
        return cases

    def test(
        self,
        target: Path | str,
        cases: Sequence[Case] | None = None,
        *,
        vault: Path | None = None,
        emit: Emit = ignore,
        cancel: Cancel | None = None,
    ) -> builtins.list[dict[str, Any]]:
        """Run these cases, or its own, whether it is on or not. Each gets a throwaway copy of `vault`."""
        cases = self.cases(target) if cases is None else cases
        with self._opened(target) as (_, mod):
            require_sound(mod.id, mod.check())
            if faults := [f"{field}: {text}" for case in cases for field, text in case_faults(case, mod)]:
                raise BadInput("\n".join(["The cases have faults:", *faults]))
            return [run_case(mod, case, self._throwaway, emit, cancel, vault) for case in cases]


def _source(path: Path) -> Path:
    """The folder or zip that a path means."""
    with explained(f"read {path}"):
        if not (path.is_dir() or path.is_file()) or not is_text(str(path)):
            raise BadInput(f"There is no folder or zip {path}.")
        return (path.parent if path.name == files.MANIFEST and path.is_file() else path).resolve()


def _as_in(source: Path, copy: Mod, lines: list[str]) -> list[str]:
    """Messages about a copy, with the place that it came from."""
    return [line.replace(str(copy.folder), str(source)) for line in lines]


def _set_aside(folder: Path, name: str) -> None:
    kept = home_dir() / "mods-old" / name
    kept.parent.mkdir(0o700, exist_ok=True)
    if folder.is_symlink():
        # What it leads to is not ours, and stays where it is.
        folder.unlink()
        return
    with suppress(FileNotFoundError):
        shutil.rmtree(kept)
    shutil.move(folder, kept)
