"""One reading of a mod's folder."""

from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from notewright.errors import BadInput, unknown
from notewright.mods.files import Listing
from notewright.mods.manifest import Manifest, placed
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import SHAPE, find_faults, read_json
from notewright.scenes.packs import Pack
from notewright.scenes.scene import Fault, Scene, defaults, in_a_line, misfits


class _Written(NamedTuple):
    file: Path
    data: Any
    # Its place among the manifest's `agents`, if it is one of them.
    number: int | None = None


def is_slip(name: str, known: Collection[str]) -> bool:
    """Whether it is a known name mistyped, where names that are not known may still be right."""
    return name not in known and bool(get_close_matches(name.lower(), known, cutoff=0.8))


def _misspelt_keys(scene: Any) -> Iterator[Fault]:
    """A scene may carry keys of its author's own, but "exmaples" would be lost without a word."""
    known = [*SHAPE["properties"], "$schema"]
    for key in scene if isinstance(scene, dict) else ():
        if is_slip(key, known):
            yield key, unknown("field", key, known)


class Mod:
    """Reading is quick and checks nothing. Its pack may run only if `check` finds no fault."""

    def __init__(
        self,
        folder: Path,
        listing: Listing,
        catalog: Catalog,
        key: str = "",
        chosen: Callable[[], dict[str, Any]] = dict,
    ) -> None:
        """`chosen` gives the settings that the person has chosen."""
        self.folder = folder
        self.listing = listing
        self.manifest = Manifest.of(folder)
        self.id = self.manifest.id
        self.terms = self.manifest.terms
        self.pack = Pack(
            self.id,
            folder,
            self.terms.grant(self.id, catalog.capabilities),
            key,
            list(self.manifest.settings["properties"]),
            self._settings_in_use,
        )
        self._catalog = catalog
        self._chosen = chosen
        self._unreadable: list[str] = []
        self._written: list[_Written] = []
        for file in self.files("scenes"):
            try:
                self._add(_Written(file, read_json(file)))
            except BadInput as error:
                self._unreadable.append(str(error))
                # So that those which name it are not at fault as well.
                self.pack.scenes.setdefault(file.stem, self._scene(file, {"id": file.stem}))
        for number, data in self.manifest.agents():
            self._add(_Written(self.manifest.file, data, number))

    def files(self, folder: str, suffix: str = ".json") -> list[Path]:
        """Those in one of its folders, at any depth."""
        paths = self.listing.stamps
        return [self.folder / p for p in paths if p.startswith(folder + "/") and p.lower().endswith(suffix)]

    def _add(self, written: _Written) -> None:
        file, data, number = written
        self._written.append(written)
        name = data.get("id") if isinstance(data, dict) else None
        if isinstance(name, str) and name in self.pack.scenes:
            field, first = "id" if number is None else f"agents.{number}.id", self.pack.scenes[name].file
            self._unreadable.append(placed(file, (field, f"{name!r} is already an id in {first}.")))
        elif isinstance(name, str):
            self.pack.scenes[name] = self._scene(file, data)

    def _scene(self, file: Path, data: dict[str, Any]) -> Scene:
        # A misspelt kind is this scene's fault, and not that of each one which names it.
        kind = "agent" if data.get("kind") == "agent" else "action"
        return Scene.of(file, {"nodes": {}, "output": None} | data | {"kind": kind}, self.pack)

    def check(self) -> list[str]:
        """All its faults. They depend on no other mod, and on none of the person's scenes."""
        faults = [*self.listing.faults, *self.manifest.faults(self._catalog.capabilities), *self._unreadable]
        # Without the manifest, every permission and setting that a scene uses would seem to be missing.
        for file, data, number in [] if self.manifest.unreadable else self._written:
            found = find_faults(file, data, self._catalog, self.pack)
            found += [placed(file, fault) for fault in _misspelt_keys(data)]
            faults += found if number is None else [self.manifest.in_agent(number, each) for each in found]
        return list(dict.fromkeys(faults))

    def ids(self, kind: str) -> list[str]:
        """Of its own scenes and the built-in ones."""
        scenes = (*self.pack.scenes.items(), *self._catalog.built_in.items())
        return [name for name, scene in scenes if scene.kind == kind]

    def actions(self) -> list[Scene]:
        """Its tools, less those that are only parts of its other scenes: they have no example requests."""
        scenes = self.pack.scenes
        parts = {
            call.name.removeprefix(f"{self.id}/")
            for name, scene in scenes.items()
            for call in self._catalog.calls(scene)
            if scene.nodes[call.node]["type"] != "agent_brain" and call.name not in (name, scene.id)
        }
        return [s for name, s in scenes.items() if s.kind == "action" and (s.examples or name not in parts)]

    def located(self, scene: Scene, node: str, field: str, message: str) -> str:
        """A message about a node's field, at the place where the author wrote it."""
        fault = f"{scene.file}: node {node!r}, field {field!r}: {message}"
        numbers: Iterator[int] = (
            each.number
            for each in self._written
            if each.number is not None and each.data["nodes"] is scene.nodes
        )
        return next((self.manifest.in_agent(number, fault) for number in numbers), fault)

    def settings(self, chosen: dict[str, Any] | None = None) -> dict[str, Any]:
        """The defaults, under what is chosen. A value whose setting an upgrade dropped is left out."""
        chosen = self._chosen() if chosen is None else chosen
        known = {name: value for name, value in chosen.items() if name in self.pack.setting_names}
        return defaults(self.manifest.settings) | known

    def require_settings(self, chosen: dict[str, Any]) -> None:
        """Refuse values that do not fit. Some may be missing as yet."""
        for name in chosen:
            if name not in self.pack.setting_names:
                raise BadInput(unknown("setting", name, self.pack.setting_names))
        given = {name: value for name, value in chosen.items() if value is not None}
        for name, value in given.items():
            if wrong := misfits({"properties": self.manifest.settings["properties"]}, {name: value}):
                raise BadInput(f"That setting is not valid: {in_a_line(wrong)}.")

    def _settings_in_use(self) -> dict[str, Any]:
        values = self.settings()
        if wrong := misfits(self.manifest.settings, values):
            raise BadInput(
                f"The settings of the mod {self.id} are not complete: {in_a_line(wrong)}. "
                f"Set them on the Mods screen, or with `notewright mods settings {self.id}`."
            )
        return dict.fromkeys(self.pack.setting_names) | values
