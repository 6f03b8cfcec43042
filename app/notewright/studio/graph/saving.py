"""Saving a scene: into its own file, or into a personal mod if it came with the app."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from notewright.errors import BadInput, Conflict, explained
from notewright.folders import home_dir, make_private
from notewright.mods import files
from notewright.mods.files import MANIFEST
from notewright.mods.installed import mods_dir
from notewright.mods.manifest import Manifest
from notewright.mods.mods import Mods
from notewright.mods.records import changing_records
from notewright.mods.revisions import as_json
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import FORMAT, ID, find_faults, read_json
from notewright.scenes.scene import Scene, misfits
from notewright.strings import numbered
from notewright.studio.graph.editing import Data
from notewright.studio.graph.opening import Opened, bare, bytes_of, held_by, open_scene, text_of
from notewright.studio.graph.reading import data_of, unbound
from notewright.studio.graph.splicing import rewritten
from notewright.studio.permissions import needed
from notewright.vault.files import drafted, is_writable, put_new, read_bytes, swap, sync_name


class Saved(NamedTuple):
    opened: Opened
    # What the mod's manifest has gained.
    permissions: list[str]


def save(opened: Opened, text: str, catalog: Catalog, mods: Mods) -> Saved:
    """A scene with faults is saved too, so that no work is lost. Nothing here switches a mod on."""
    if text == opened.text:
        return Saved(opened, [])
    data = data_of(opened, text)
    with explained(f"save {opened.id}"):
        file = _copy(opened, text, catalog, mods) if opened.fixed else _write(opened, opened.file, text)
        catalog.refresh()
        saved = open_scene(file, "", catalog)
        added = _permit(saved, data, catalog)
    catalog.refresh()
    return Saved(open_scene(file, "", catalog), added)


def new_scene(name: str, catalog: Catalog) -> Opened:
    """A tool of the person's own, with one node to start from."""
    if misfits(ID, name):
        raise BadInput("A scene's name is a letter, then up to 59 letters, digits, _ and -.")
    if name in catalog.ids():
        raise BadInput(f"There is a scene {name!r} already. Choose another name.")
    data = {"format": FORMAT, "id": name, "args": {"type": "object", "properties": {}}}
    data |= {"nodes": {"text": {"type": "template", "text": "Hello."}}, "output": "$text"}
    file = _free(home_dir() / "scenes", name, ".json")
    with explained(f"make {file}"):
        make_private(file.parent)
        with drafted(file, as_json(data).encode()) as draft:
            put_new(draft, file)
    catalog.refresh()
    return open_scene(file, "", catalog)


def _write(opened: Opened, file: Path, text: str) -> Path:
    """`file` is the scene's, or its copy. Gives the file that now holds it."""
    if opened.alone:
        _replace(file, opened.held, bytes_of(text, opened.held, file))
        return file
    # A manifest's entry can say only so much, so the agent moves to a file of its own.
    manifest = json.loads(before := text_of(opened.held, file))
    agents = manifest["agents"]
    agents.remove(
        next(each for each in agents if isinstance(each, dict) and each.get("id") == bare(opened.id))
    )
    own = _free(file.parent / "scenes", _slug(bare(opened.id)), ".json")
    with drafted(own, text.encode()) as draft:
        put_new(draft, own)
    try:
        _replace(file, opened.held, bytes_of(rewritten(before, manifest), opened.held, file))
    except BaseException:
        own.unlink()
        raise
    return own


def _replace(file: Path, held: bytes, data: bytes) -> None:
    """In one step, and only if the file still holds what it did."""
    real = file.resolve()
    changed = Conflict(f"{file} was changed or removed outside the Studio, so it was not overwritten.")
    if read_bytes(real) != held:
        raise changed
    if not is_writable(real):
        raise BadInput(f"{file} is read-only. Make it writable, and save again.")
    with drafted(real, data) as draft:
        if not swap(draft, real):
            draft.replace(real)
        elif draft.read_bytes() != held:
            # Another program wrote between the look and the swap.
            swap(draft, real)
            raise changed
    sync_name(real)


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:32]


def _free(folder: Path, stem: str, suffix: str = "") -> Path:
    paths = (folder / f"{each}{suffix}" for each in numbered(stem, "-"))
    return next(path for path in paths if not os.path.lexists(path))


def _copy(opened: Opened, text: str, catalog: Catalog, mods: Mods) -> Path:
    """Into a new mod, in one step. A bundled mod is copied whole, since its scenes use its other parts."""
    source = opened.pack.name if opened.pack else bare(opened.id)
    with changing_records():
        mods_dir().mkdir(0o700, exist_ok=True)
        place = mods_dir() / mods.unused_id(f"my-{_slug(source)}")
        with tempfile.TemporaryDirectory(dir=mods_dir(), prefix=".") as scratch:
            folder = Path(scratch, place.name)
            if opened.pack:
                files.copy(opened.pack.folder, folder)
                inside = opened.file.resolve().relative_to(opened.pack.folder.resolve())
                file = _write(opened, folder / inside, text)
                name = Manifest.of(folder).text("name") or source
                _amend(folder / MANIFEST, {"id": place.name, "name": f"{name} (my copy)"})
            else:
                file = folder / "scenes" / f"{_slug(source)}.json"
                files.put(file, bytes_of(text, opened.held, file))
                _copy_prompts(data_of(opened, text), opened.file.parent, folder)
                manifest = {"format": FORMAT, "id": place.name, "name": f"{source} (my copy)"}
                manifest |= {"description": f"Your own version of {opened.id}.", "permissions": []}
                files.put(folder / MANIFEST, as_json(manifest).encode())
            folder.rename(place)
    return place / file.relative_to(folder)


def _copy_prompts(data: Data, source: Path, folder: Path) -> None:
    prompts = (node.get("prompt") for node in data["nodes"].values() if isinstance(node, dict))
    for name in {str(each.get("file")) for each in prompts if isinstance(each, dict)}:
        if files.is_plain_path(name) and name.endswith((".md", ".txt")) and (source / name).is_file():
            files.put(folder / name, (source / name).read_bytes())


def _amend(file: Path, changes: dict[str, Any]) -> None:
    text = text_of(held := held_by(file), file)
    _replace(file, held, bytes_of(rewritten(text, read_json(file) | changes), held, file))


def _permit(saved: Opened, data: Data, catalog: Catalog) -> list[str]:
    """Add what a sound scene needs to its mod's manifest. A mod that was on then asks the person again."""
    pack = unbound(saved)
    if not pack or find_faults(saved.file, data, catalog, pack):
        return []
    manifest = Manifest.of(pack.folder)
    terms, wanted = manifest.terms, needed([Scene.of(saved.file, data, pack)], catalog)
    before = len(terms.permissions)
    # Twice, since a mod that comes to send data out must then declare its searches.
    for _ in range(2):
        grant = terms.grant(pack.name, catalog.capabilities)
        terms.permissions += [name for name in wanted if not grant.can_use(name)]
    if manifest.unreadable or not (added := terms.permissions[before:]):
        return []
    _amend(manifest.file, {"permissions": terms.permissions})
    return added
