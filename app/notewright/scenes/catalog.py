"""The installed scenes: the built-in ones, the person's own in `<home>/scenes/`, and those of packs."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from notewright.errors import BadInput, unknown
from notewright.folders import home_dir, shipped
from notewright.gate.capability import Capability
from notewright.gate.grant import LOOK_UP
from notewright.scenes.check import find_faults, read_json
from notewright.scenes.packs import Pack, Source
from notewright.scenes.scene import NodeType, Scene

_WHAT = {"agent": "agent", "action": "tool", None: "scene"}


class Call(NamedTuple):
    """A place where a scene names another."""

    node: str
    field: str
    # As it is written, so perhaps an edge.
    name: str
    # The kind of scene that it must be, if that matters.
    kind: str | None


def is_pattern(name: str) -> bool:
    """`mod/*` stands for all of a mod's scenes, and `*/*` for those of every mod that is on."""
    return name.endswith("/*")


def scene_files(folder: Path) -> dict[Path, int]:
    """Each with the time of its last change. Hidden files and those of skills are not scenes."""
    found = {}
    for file in sorted(folder.rglob("*.json")):
        parts = file.relative_to(folder).parts
        # An editor may take a file away for a moment while it saves.
        with suppress(OSError):
            if parts[0] != "skills" and not any(part[0] == "." for part in parts) and file.is_file():
                found[file] = file.stat().st_mtime_ns
    return found


class Catalog:
    def __init__(self, node_types: Mapping[str, NodeType], capabilities: Mapping[str, Capability]) -> None:
        self.node_types = node_types
        self.capabilities = capabilities
        # Of two with a pack of one name, the earlier wins.
        self.sources: list[Source] = []
        # The tools that an agent, named by its id, has without listing them.
        self.lent: Callable[[str], list[Scene]] = lambda agent: []
        # As shipped. The tests check these, which spares every start-up from doing so.
        scenes = (Scene.of(file, read_json(file)) for file in sorted(shipped("scenes").rglob("*.json")))
        self.built_in = {scene.id: scene for scene in scenes}
        # Changes when a refresh finds other files of the person's, or other packs.
        self.version: object = None
        self._lock = threading.RLock()
        self._own: dict[str, tuple[Path, Any]] = {}
        self._unreadable: list[str] = []
        self._sound: dict[str, Scene] = {}

    def refresh(self) -> None:
        """Pick up scenes that were added, changed or removed. One of the person's replaces a built-in."""
        own = scene_files(home_dir() / "scenes")
        version = list(own.items()), [each.refresh() for each in self.sources]
        with self._lock:
            if version != self.version:
                self.version, self._own, self._unreadable, self._sound = version, {}, [], {}
                for file in own:
                    self._add(file)

    def _add(self, file: Path) -> None:
        try:
            data = read_json(file)
        except BadInput as error:
            self._unreadable.append(str(error))
            return
        name = data["id"] if isinstance(data, dict) and isinstance(data.get("id"), str) else file.stem
        if name in self._own:
            first = self._own[name][0]
            self._unreadable.append(f"{file}: field 'id': {name!r} is already the id of {first}.")
        else:
            self._own[name] = file, data

    def pack(self, name: str) -> Pack:
        """BadInput says why it cannot run."""
        for source in self.sources:
            if name in source.names():
                return source.pack(name)
        raise BadInput(unknown("mod", name, self._pack_names()))

    def packs(self) -> list[Pack]:
        """Those that can run."""
        found = []
        for name in self._pack_names():
            with suppress(BadInput):
                found.append(self.pack(name))
        return found

    def _pack_names(self) -> list[str]:
        return list(dict.fromkeys(name for source in self.sources for name in source.names()))

    def ids(self, kind: str | None = None) -> list[str]:
        """Of the person's faulty scenes too, so that using one reports its faults."""
        return [*self._plain_ids(kind), *(scene.id for scene in self._packed(kind))]

    def names(self, kind: str | None = None) -> list[str]:
        """All that a person may type: the ids, and those of packs' scenes without their pack."""
        ids = self.ids(kind)
        return list(dict.fromkeys([*ids, *(name.rpartition("/")[2] for name in ids)]))

    def _plain_ids(self, kind: str | None) -> list[str]:
        with self._lock:
            return [name for name in {**self.built_in, **self._own} if self._is_plain(name, kind)]

    def _is_plain(self, name: str, kind: str | None) -> bool:
        """Whether there is such a scene outside the packs."""
        with self._lock:
            if name not in self._own:
                return name in self.built_in and kind in (None, self.built_in[name].kind)
            data = self._own[name][1]
        return kind is None or (isinstance(data, dict) and data.get("kind", "action") == kind)

    def _packed(self, kind: str | None) -> list[Scene]:
        return [s for pack in self.packs() for s in pack.scenes.values() if kind in (None, s.kind)]

    def matching(self, pattern: str, kind: str, inside: Pack | None = None) -> list[Scene]:
        """What a pattern stands for just now, which may be nothing."""
        wanted, packs = pattern.removesuffix("/*"), {inside.name: inside} if inside else {}
        for name in self._pack_names():
            with suppress(BadInput):
                if wanted in ("*", name) and name not in packs:
                    packs[name] = self.pack(name)
        fitting = (pack for name, pack in packs.items() if wanted in ("*", name))
        return [scene for pack in fitting for scene in pack.scenes.values() if scene.kind == kind]

    def find(self, name: str, kind: str | None = None, inside: Pack | None = None) -> Scene | None:
        """The pack's scene that a name means, or None if it means a built-in one or the person's.

        `inside` is the pack whose scene uses the name. BadInput if it means nothing, or several.
        """
        prefix, slash, bare = name.rpartition("/")
        if slash or inside:
            pack = inside if inside and (not slash or prefix == inside.name) else self.pack(prefix)
            fitting = {key: s for key, s in pack.scenes.items() if kind in (None, s.kind)}
            if bare in fitting:
                return fitting[bare]
            plain = [key for key, scene in self.built_in.items() if kind in (None, scene.kind)]
            if name in plain:
                return None
            known = [scene.id for scene in fitting.values()] if slash else [*fitting, *plain]
            raise BadInput(unknown(_WHAT[kind], name, known))
        return None if self._is_plain(name, kind) else self._only(name, kind)

    def _only(self, name: str, kind: str | None) -> Scene:
        found, reasons = [], []
        holders = (each for source in self.sources for each in source.names() if name in source.ids(each))
        for holder in dict.fromkeys(holders):
            try:
                scene = self.pack(holder).scenes.get(name)
                found += [scene] if scene and kind in (None, scene.kind) else []
            except BadInput as error:
                reasons.append(str(error))
        if found[1:]:
            raise BadInput(f"{name!r} could be {' or '.join(scene.id for scene in found)}. Write it in full.")
        if not found:
            reasons = reasons or [unknown(_WHAT[kind], name, self.names(kind)), *self._unreadable]
            raise BadInput(" ".join(reasons))
        return found[0]

    def get(self, name: str, kind: str | None = None, inside: Pack | None = None) -> Scene:
        """The scene that a name means: to a person, or to the scenes of the pack `inside`."""
        with self._lock:
            found = self.find(name, kind, inside) or self._check(name)
        if isinstance(found, list):
            raise BadInput("\n".join(found))
        return found

    def around(self, file: Path, to_run: bool) -> Pack | None:
        return next(filter(None, (source.around(file, to_run) for source in self.sources)), None)

    def load(self, file: Path) -> Scene:
        """A scene from any file. One that lies in a mod is that mod's, however it is reached."""
        if pack := self.around(file, True):
            found = [scene for scene in pack.scenes.values() if scene.file.resolve() == file.resolve()]
            if len(found) != 1:
                raise BadInput(f"{file} lies in the mod {pack.name}, but is not one of its scenes.")
            return found[0]
        data = read_json(file)
        if faults := find_faults(file, data, self):
            raise BadInput("\n".join(faults))
        return Scene.of(file, data)

    def is_installed(self, scene: Scene) -> bool:
        if scene.pack:
            return bool(scene.pack.key)
        with self._lock:
            found = self._check(scene.id) if self._is_plain(scene.id, scene.kind) else None
        return isinstance(found, Scene) and found.file.resolve() == scene.file.resolve()

    def scenes(self, kind: str | None = None) -> list[Scene]:
        with self._lock:
            plain = [found for name in self._plain_ids(kind) if isinstance(found := self._check(name), Scene)]
        return plain + self._packed(kind)

    def calls(self, scene: Scene, *, patterns: bool = False) -> Iterator[Call]:
        """Every scene that this one names. It need not be sound. Only agents can be named by a pattern."""
        for name, node in scene.nodes.items():
            kind = self.node_types.get(str(node.get("type"))) if isinstance(node, dict) else None
            for field, wanted in kind.calls.items() if kind else ():
                written: Any = node.get(field)
                listed = isinstance(written, list)
                for number, item in enumerate(written if listed else [written]):
                    called = item.get("id") if isinstance(item, dict) else item
                    if isinstance(called, str) and (patterns or wanted != "agent" or not is_pattern(called)):
                        yield Call(name, f"{field}.{number}" if listed else field, called, wanted)

    def changes_things(self, scene: Scene) -> bool:
        """Whether the scene may change anything. What an edge or a pattern names is assumed to."""
        waiting, seen = [scene], set()
        while waiting:
            scene = waiting.pop()
            if not all(self._looks_up(node) for node in scene.nodes.values() if node["type"] == "capability"):
                return True
            try:
                calls = self.calls(scene, patterns=True)
                called = [self.get(call.name, call.kind, scene.pack) for call in calls]
            except BadInput:
                return True
            waiting += [each for each in called if each.id not in seen]
            seen |= {each.id for each in called}
        return False

    def _looks_up(self, node: dict[str, Any]) -> bool:
        if (capability := self.capabilities.get(node["name"])) is None:
            return False
        args = node["args"].items() if isinstance(node.get("args"), dict) else ()
        return capability.effects <= LOOK_UP or capability.looks_up_with in list(args)

    def faults(self) -> list[str]:
        """Of the person's own scenes."""
        with self._lock:
            checked = [self._check(name) for name in self._own]
            return self._unreadable + [fault for c in checked if isinstance(c, list) for fault in c]

    def _check(self, name: str) -> Scene | list[str]:
        if name not in self._own:
            return self.built_in[name]
        if name not in self._sound:
            file, data = self._own[name]
            # Faults are not kept: mending a mod that the scene calls may mend them.
            if faults := find_faults(file, data, self):
                return faults
            self._sound[name] = Scene.of(file, data)
        return self._sound[name]
