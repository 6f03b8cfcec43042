"""Making and changing an agent in a person's mod, from a few fields."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from notewright.agents.brain import INTRINSICS
from notewright.errors import BadInput, Conflict, unknown
from notewright.folders import read_text
from notewright.mods.files import MANIFEST, Listing
from notewright.mods.installed import mods_dir
from notewright.mods.manifest import Manifest, names_a_file
from notewright.mods.mod import Mod
from notewright.mods.mods import Mods, Summary
from notewright.mods.revisions import Revision, as_json, slug
from notewright.mods.terms import SEARCH
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import FORMAT
from notewright.scenes.scene import Scene
from notewright.strings import numbered
from notewright.studio.permissions import needed

Entry = dict[str, Any]


@dataclass(frozen=True)
class Fields:
    name: str = ""
    description: str = ""
    prompt: str = ""
    tools: list[str] = field(default_factory=list)
    # Each with the capabilities that it is denied.
    peers: dict[str, list[str]] = field(default_factory=dict)
    skills: list[str] = field(default_factory=list)
    library: list[str] = field(default_factory=list)
    tier: str = "general"


@dataclass(frozen=True)
class Offer:
    """A tool or a peer, by the name that it has inside the mod."""

    name: str
    description: str
    # The capabilities that it may use, each with what it does.
    needs: dict[str, str]


class AgentForm:
    def __init__(self, mods: Mods, catalog: Catalog) -> None:
        self._mods, self._catalog = mods, catalog

    def editable(self) -> list[tuple[Summary, list[str]]]:
        """The person's sound mods, each with the agents that its manifest holds."""
        own = [mod for mod in self._mods.list() if not mod["bundled"] and not mod["errors"]]
        return [(mod, [each["id"] for each in _entries(self._mods.read(mod["id"]))]) for mod in own]

    def offers(self, mod: str, kind: str) -> list[Offer]:
        """What a mod can name: its own scenes, the built-in ones, and those of mods that are on."""
        catalog = self._catalog
        catalog.refresh()
        own = self._mods.read(mod).pack.scenes if mod else {}
        others = {s.id: s for pack in catalog.packs() if pack.name != mod for s in pack.scenes.values()}
        built_in = {
            name: scene
            for name, scene in catalog.built_in.items()
            # The builder's own scenes are no tools.
            if name not in (*own, *INTRINSICS) and scene.file.parent.name != "studio"
        }
        found = []
        for name, scene in (own | built_in | others).items():
            if scene.kind == kind:
                known = filter(None, map(catalog.capabilities.get, needed([scene], catalog)))
                found.append(Offer(name, scene.description, {each.name: each.description for each in known}))
        return found

    def read(self, mod: str, agent: str) -> Fields:
        found = self._mods.read(mod)
        entries = {each["id"]: each for each in _entries(found)}
        if agent not in entries:
            raise BadInput(unknown("agent", agent, entries))
        entry = entries[agent]
        file, prompt = _prompt_file(entry), entry.get("prompt", "")
        peers = [{"id": each} if isinstance(each, str) else each for each in _listed(entry, "peers")]
        return Fields(
            agent,
            entry.get("description", ""),
            read_text(found.folder / file).replace("\r\n", "\n").strip() if file else prompt,
            _listed(entry, "tools"),
            {each["id"]: _listed(each, "deny") for each in peers},
            _listed(entry, "skills"),
            _listed(entry, "library"),
            entry.get("tier", "general"),
        )

    def save(self, fields: Fields, mod: str = "", before: Fields | None = None) -> tuple[Summary, str]:
        """In a new mod, unless one is named. `before` is the agent as it was read, if it is not new.

        Gives the mod and the agent's id. It switches nothing on.
        """
        if not fields.name.strip() or not (before or fields.description.strip()):
            raise BadInput("Give the agent a name, and say what it is for.")
        if before and self.read(mod, before.name) != before:
            raise Conflict(f"{before.name} has been changed elsewhere, so nothing was saved. Open it again.")
        agent = before.name if before and before.name == fields.name else slug(fields.name, "-", "agent")
        if mod:
            found = self._mods.read(mod)
            text = read_text(found.manifest.file)
        else:
            found = Mod(mods_dir() / self._mods.unused_id(agent), Listing({}, []), self._catalog)
            about = {"name": fields.name.strip(), "version": "1.0.0", "description": fields.description}
            text = as_json({"format": FORMAT, "id": found.id, **about, "permissions": []})
        if agent in found.pack.scenes and not (before and before.name == agent):
            raise BadInput(f"{mod} has an agent or a tool named {agent} already. Choose another name.")
        old, new = json.loads(text), json.loads(text)
        entries = new.setdefault("agents", [])
        if not before:
            entries.append({"id": agent})
        entry = next(each for each in entries if each["id"] == (before.name if before else agent))
        revisions = _fill(found, entry, replace(fields, name=agent), before or Fields())
        for key, was, now in zip(
            ("permissions", "hosts"), self._asks(found, old), self._asks(found, new), strict=True
        ):
            # What no scene accounts for was put there by hand, for a call that is named as it runs.
            kept = [each for each in old.get(key, []) if each in now or each not in was]
            if kept or now or key in new:
                new[key] = [*kept, *sorted(now - {*kept})]
        if mod:
            return self._mods.revise(mod, [*revisions, Revision(MANIFEST, text, as_json(new))]), agent
        texts = {each.path: each.after for each in revisions} | {MANIFEST: as_json(new)}
        return self._mods.add(found.id, texts), agent

    def _asks(self, mod: Mod, manifest: Entry) -> tuple[set[str], set[str]]:
        """The capabilities and the hosts that the mod needs, with this manifest."""
        catalog, file = self._catalog, mod.manifest.file
        scenes = [each for each in mod.pack.scenes.values() if each.file != file]
        capabilities, hosts = set(needed(scenes, catalog)), set[str]()
        scenes = [Scene.of(file, data, mod.pack) for _, data in Manifest(file, manifest).agents()]
        for scene in scenes:
            # A mod that can send data out has no search unless it asks for it.
            capabilities |= {SEARCH} if scene.listed("library") else set()
            named = [(each, "action") for each in scene.listed("tools")]
            for item, kind in [*named, *((each, "agent") for each in scene.listed("peers"))]:
                name, deny = (item, []) if isinstance(item, str) else (item["id"], _listed(item, "deny"))
                # A mod that is off cannot be read, and a pattern names no agent for sure.
                with suppress(BadInput):
                    called = catalog.get(name, kind, mod.pack)
                    # The manifest's other agents are counted in their own right.
                    wants = set() if called.file == file else {*needed([called], catalog)} - {*deny}
                    capabilities |= wants
                    if called.pack and called.pack is not mod.pack and "http.request" in wants:
                        hosts |= called.pack.grant.hosts or set()
        return capabilities, hosts


def _entries(mod: Mod) -> list[Entry]:
    return _listed(mod.manifest.data, "agents")


def _listed(entry: Entry, key: str) -> list[Any]:
    """An edge reads as nothing, and stays unless the field is changed."""
    return list(value) if isinstance(value := entry.get(key), list) else []


def _prompt_file(entry: Entry) -> str:
    prompt = entry.get("prompt", "")
    return str(prompt["file"] if isinstance(prompt, dict) else prompt if names_a_file(prompt) else "")


def _fill(mod: Mod, entry: Entry, fields: Fields, before: Fields) -> list[Revision]:
    """Write only what has changed into the entry. Gives the revision of its prompt, if that has."""
    entry["id"] = fields.name
    peers = [{"id": name, "deny": deny} if deny else name for name, deny in fields.peers.items()]
    for key in ("description", "tools", "peers", "skills", "library", "tier"):
        if (value := getattr(fields, key)) == getattr(Fields(), key) != getattr(before, key):
            entry.pop(key, None)
        elif value != getattr(before, key):
            entry[key] = peers if key == "peers" else value
    if fields.prompt == before.prompt:
        return []
    if not fields.prompt.strip():
        entry.pop("prompt", None)
        return []
    text, file = fields.prompt.strip() + "\n", _prompt_file(entry)
    # A file that another agent shares is not this one's to change.
    if file in mod.listing.stamps and [*map(_prompt_file, _entries(mod))].count(file) == 1:
        return [Revision(file, read_text(mod.folder / file), text)]
    names = (f"prompts/{each}.md" for each in numbered(fields.name, "-"))
    entry["prompt"] = next(name for name in names if not (mod.folder / name).exists())
    return [Revision(entry["prompt"], None, text)]
