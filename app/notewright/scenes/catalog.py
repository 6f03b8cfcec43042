"""The installed scenes: the built-in ones, and the person's own in `<home>/scenes/`."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from notewright.errors import BadInput, unknown
from notewright.gate.capability import Capability
from notewright.gate.grant import READ
from notewright.scenes.check import find_faults, read_scene
from notewright.scenes.scene import NodeType, Scene
from notewright.settings import home_dir, shipped


class Catalog:
    def __init__(self, node_types: Mapping[str, NodeType], capabilities: Mapping[str, Capability]) -> None:
        self.node_types = node_types
        self.capabilities = capabilities
        self._lock = threading.RLock()
        self._stamps: list[tuple[Path, int]] | None = None
        self._sources: dict[str, tuple[Path, Any]] = {}
        self._unreadable: list[str] = []
        self._checked: dict[str, Scene | list[str]] = {}

    def refresh(self) -> None:
        """Pick up scenes that were added, changed or removed. One of the person's replaces a built-in."""
        own = sorted(file for file in (home_dir() / "scenes").rglob("*.json") if file.is_file())
        stamps = [(file, file.stat().st_mtime_ns) for file in own]
        with self._lock:
            if stamps == self._stamps:
                return
            self._stamps, self._sources, self._unreadable, self._checked = stamps, {}, [], {}
            for file in sorted(shipped("scenes").rglob("*.json")):
                scene = Scene.of(file, data := read_scene(file))
                # The tests check these, which spares every start-up from doing so.
                self._sources[scene.id], self._checked[scene.id] = (file, data), scene
            for file in own:
                self._add(file, own)

    @property
    def version(self) -> object:
        """Changes when a refresh finds other scenes."""
        return self._stamps

    def _add(self, file: Path, own: list[Path]) -> None:
        try:
            data = read_scene(file)
        except BadInput as error:
            self._unreadable.append(str(error))
            return
        name = data["id"] if isinstance(data, dict) and isinstance(data.get("id"), str) else file.stem
        if name in self._sources and (first := self._sources[name][0]) in own:
            self._unreadable.append(f"{file}: field 'id': {name!r} is already the id of {first}.")
        else:
            self._sources[name] = file, data
            self._checked.pop(name, None)

    def ids(self, kind: str | None = None) -> list[str]:
        """Of faulty scenes too, so that using one reports its faults."""
        with self._lock:
            return [
                name
                for name, (_, data) in self._sources.items()
                if kind is None or (isinstance(data, dict) and data.get("kind", "action") == kind)
            ]

    def get(self, name: str, kind: str | None = None) -> Scene:
        with self._lock:
            if name not in self.ids(kind):
                what = {"agent": "agent", "action": "tool", None: "scene"}[kind]
                raise BadInput(" ".join([unknown(what, name, self.ids(kind)), *self._unreadable]))
            found = self._check(name)
        if isinstance(found, list):
            raise BadInput("\n".join(found))
        return found

    def load(self, file: Path) -> Scene:
        """A scene from any file."""
        data = read_scene(file)
        if faults := find_faults(file, data, self):
            raise BadInput("\n".join(faults))
        return Scene.of(file, data)

    def scenes(self, kind: str | None = None) -> list[Scene]:
        with self._lock:
            return [found for name in self.ids(kind) if isinstance(found := self._check(name), Scene)]

    def changes_things(self, scene: Scene, seen: tuple[str, ...] = ()) -> bool:
        """Whether the scene may do more than read. What only an edge names is assumed to."""
        for node in scene.nodes.values():
            if node["type"] == "capability":
                capability = self.capabilities.get(node["name"])
                if capability is None or capability.effects != READ:
                    return True
        called = [node["id"] for node in scene.nodes.values() if node["type"] == "scene"] + scene.listed(
            "tools"
        )
        sound = {other.id: other for other in self.scenes()} if called else {}
        return any(
            name not in sound or self.changes_things(sound[name], (*seen, name))
            for name in called
            if name not in seen
        )

    def faults(self) -> list[str]:
        with self._lock:
            checked = [self._check(name) for name in self._sources]
            return self._unreadable + [fault for c in checked if isinstance(c, list) for fault in c]

    def _check(self, name: str) -> Scene | list[str]:
        if name not in self._checked:
            file, data = self._sources[name]
            self._checked[name] = find_faults(file, data, self) or Scene.of(file, data)
        return self._checked[name]
