"""Finding scenes and opening them as text, whether or not they can run."""

import codecs
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from notewright.errors import BadInput, explained
from notewright.folders import home_dir, shipped
from notewright.mods.files import MANIFEST, scan
from notewright.mods.mod import Mod
from notewright.mods.mods import Mods
from notewright.scenes.catalog import Catalog, scene_files
from notewright.scenes.check import FORMAT, read_json
from notewright.scenes.packs import Pack
from notewright.scenes.scene import Scene
from notewright.scenes.servers import is_served
from notewright.vault.files import read_bytes
from notewright.vault.text import newline_of, with_newline

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# Text editors take these for line ends. In JSON they stand only in strings, where an escape means the same.
_BREAKS = re.compile("[\u2028\u2029\ufdd0\ufdd1]")


class Entry(NamedTuple):
    id: str
    kind: str
    # "Built-in", "Yours", or its mod's name.
    origin: str
    file: Path


@dataclass(frozen=True)
class Opened:
    id: str
    file: Path
    # With plain line feeds, and no byte order mark.
    text: str
    # What the file held. For an agent in a manifest, that is the manifest.
    held: bytes
    pack: Pack | None
    # It comes with the app or from a server, so a change goes into a copy.
    fixed: bool
    # Whether the file holds this scene and nothing else.
    alone: bool = True

    @property
    def to_run(self) -> Path | str:
        """For `run_scene`."""
        return self.file if self.alone else self.id


def text_of(held: bytes, file: Path) -> str:
    return editable(with_newline(_decoded(held, file)[1], "\n"))


def editable(text: str) -> str:
    return _BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def bytes_of(text: str, held: bytes, file: Path) -> bytes:
    """In the encoding and with the line ends of what the file `held`."""
    if text == text_of(held, file):
        return held
    mark, before = _decoded(held, file)
    return mark + with_newline(text, newline_of(before)).encode(_MARKS.get(mark, "utf-8"))


def _decoded(held: bytes, file: Path) -> tuple[bytes, str]:
    mark = next(filter(held.startswith, _MARKS), b"")
    try:
        return mark, held[len(mark) :].decode(_MARKS.get(mark, "utf-8"))
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not UTF-8 text. Save it as UTF-8.") from error


def held_by(file: Path) -> bytes:
    with explained(f"read {file}"):
        if (held := read_bytes(file)) is None:
            raise BadInput(f"There is no file {file}.")
    return held


def list_scenes(catalog: Catalog, mods: Mods) -> list[Entry]:
    """The person's own first, the builder's last. Those that are off or have faults are among them."""
    own = []
    for file in scene_files(home_dir() / "scenes"):
        data = {}
        with suppress(BadInput):
            data = found if isinstance(found := read_json(file), dict) else {}
        own.append(Entry(str(data.get("id", file.stem)), str(data.get("kind", "action")), "Yours", file))
    shipped_ones = [Entry(each.id, each.kind, "Built-in", each.file) for each in catalog.built_in.values()]
    for summary in mods.list():
        mod = Mod(folder := Path(summary["path"]), scan(folder), catalog)
        entries = [Entry(each.id, each.kind, summary["name"], each.file) for each in mod.pack.scenes.values()]
        (shipped_ones if summary["bundled"] else own).extend(entries)
    return own + sorted(shipped_ones, key=lambda each: each.file.parent == shipped("scenes") / "studio")


def find_scene(source: Path | str, catalog: Catalog, mods: Mods) -> Opened:
    """By its file, or by an id as a person would type it."""
    if isinstance(source, Path):
        return open_scene(source, "", catalog)
    try:
        scene = catalog.get(source)
    except BadInput:
        found = [each for each in list_scenes(catalog, mods) if source in (each.id, bare(each.id))]
        if len(found) != 1:
            raise
        return open_scene(found[0].file, found[0].id, catalog)
    return _served(scene) if is_served(scene) else open_scene(scene.file, scene.id, catalog)


def bare(name: str) -> str:
    return name.rpartition("/")[2]


def open_scene(file: Path, name: str, catalog: Catalog) -> Opened:
    """`name` tells apart the agents in a manifest."""
    file = Path(os.path.abspath(file))  # noqa: PTH100
    held, pack = held_by(file), catalog.around(file, False)
    places = shipped("scenes"), shipped("mods"), shipped("resources")
    fixed = any(file.resolve().is_relative_to(each.resolve()) for each in places)
    if pack and file.name == MANIFEST:
        for _, data in Mod(pack.folder, scan(pack.folder), catalog).manifest.agents():
            if data.get("id") == bare(name):
                first = ("format", "id", "kind", "description", "examples")
                text = _as_text({key: data[key] for key in first if key in data} | data)
                return Opened(f"{pack.name}/{bare(name)}", file, text, held, pack, fixed, alone=False)
        raise BadInput(
            f"{file} holds no agent {name!r}." if name else "Name one of the mod's agents instead."
        )
    text, name = text_of(held, file), file.stem
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        name = str(json.loads(text)["id"])
    return Opened(f"{pack.name}/{name}" if pack else name, file, text, held, pack, fixed)


def _served(scene: Scene) -> Opened:
    """A server's tool is written nowhere."""
    data = {"format": FORMAT, "id": bare(scene.id), "description": scene.description, "args": scene.args}
    text = _as_text(data | {"nodes": scene.nodes, "output": scene.output})
    return Opened(scene.id, scene.file, text, b"", None, fixed=True, alone=False)


def _as_text(data: object) -> str:
    return editable(json.dumps(data, indent=2, ensure_ascii=False)) + "\n"
