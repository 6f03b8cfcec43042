"""`doctor`: what works, what does not, and the mend."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from notewright.cli.models import open_models
from notewright.cli.options import JsonOption, VaultOption, command_line, last_vault, open_workspace
from notewright.cli.output import FAILED, say, say_json
from notewright.errors import ModelError, NotewrightError

if TYPE_CHECKING:
    from notewright.models.registry import Models
    from notewright.workspace import Workspace

# Below this, saving notes and trails is at risk.
LOW_SPACE = 200_000_000


@dataclass(frozen=True)
class Finding:
    name: str
    # A note is something optional that is absent. A fault stops the app from doing its job.
    status: Literal["ok", "note", "fault"]
    detail: str
    mend: str = ""


def doctor(vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Check the model, the libraries, the folders, the index, your scenes, mods and automations."""
    findings = list(_examine(vault))
    if as_json:
        say_json([asdict(finding) for finding in findings])
    else:
        for finding in findings:
            say(f"{finding.status:<6} {finding.name:<11} {finding.detail} {finding.mend}".rstrip())
    return FAILED if any(finding.status == "fault" for finding in findings) else 0


def _examine(vault: Path | None) -> Iterator[Finding]:
    from notewright.folders import cache_dir, home_dir
    from notewright.settings import is_paused

    try:
        with open_models() as (registry, settings):
            yield _model(registry)
            yield _ollama(settings.allow_remote)
            yield _embedder(registry, settings.embedder)
            vault = vault or last_vault()
    except NotewrightError as error:
        yield Finding("settings", "fault", str(error))
    if is_paused():
        yield Finding("paused", "note", "All agents and automations are paused.", "Run: notewright resume")
    yield _bundled()
    yield _keyring()
    yield _qt()
    yield _folder("home", home_dir(), "NOTEWRIGHT_HOME")
    yield _folder("cache", cache_dir(), "NOTEWRIGHT_CACHE")
    yield from _vault(vault)


def _model(registry: "Models") -> Finding:
    status = registry.status()
    if not status.ready:
        # The reason names its own mend.
        return Finding("model", "fault", status.reason)
    return Finding("model", "ok", f"{status.name} ({'local' if status.local else 'REMOTE'}). {status.reason}")


def _ollama(allow_remote: bool) -> Finding:
    from notewright.models import ollama, web

    try:
        host = ollama.address()
        if not web.is_loopback(host) and not allow_remote:
            mend = "To use it: notewright models use ollama:NAME --allow-remote"
            return Finding("Ollama", "note", f"{host} is not on this machine, so it was not contacted.", mend)
        names = [model.name for model in ollama.chat_models(host, {})]
    except ModelError as error:
        return Finding("Ollama", "note", str(error))
    if not names:
        return Finding(
            "Ollama", "note", f"{host} has no chat model.", "Run: notewright models pull ollama:NAME"
        )
    return Finding("Ollama", "ok", f"{host} has {', '.join(names)}.")


def _bundled() -> Finding:
    from importlib import metadata

    from notewright.models.child import has_runtime

    if has_runtime():
        return Finding(
            "llama.cpp", "ok", f"llama-cpp-python {metadata.version('llama-cpp-python')} is installed."
        )
    mend = 'Run `make run` without BUNDLED=0, or install the "bundled" extra.'
    return Finding("llama.cpp", "note", "It is not installed, so bundled models cannot run.", mend)


def _embedder(registry: "Models", chosen: str) -> Finding:
    from notewright.models.catalogue import catalogue

    try:
        searching = registry.search_embedder()
        searching.embed(["A trial."])
    except ModelError as error:
        also = "" if catalogue().has_embedder() else ", and a small model picks tools less well"
        return Finding("embedder", "note", f"Search goes by keywords only{also}.", str(error))
    detail = f"Search uses {chosen or catalogue().embedder_dir.name}."
    if not catalogue().has_embedder():
        detail += " Without the default one, a small model picks tools less well."
        return Finding("embedder", "note", detail, "Run: notewright models pull embedder")
    return Finding("embedder", "ok", detail)


def _index(workspace: "Workspace") -> Iterator[Finding]:
    status, mend = workspace.index.status(), f"Run: {command_line(workspace, 'index')}"
    held = f"Files: {status.notes:,}. Passages: {status.chunks:,}. Embedded: {status.embedded:,}."
    if not status.notes:
        yield Finding("index", "note", "It holds nothing yet.", mend)
    elif 0 < status.embedded < status.chunks:
        yield Finding("index", "note", held, mend)
    else:
        yield Finding("index", "ok", held)
    for path, reason in status.skipped.items():
        yield Finding("skipped", "note", f"{path}: {reason}")


def _automations(workspace: "Workspace") -> Iterator[Finding]:
    found = workspace.automations.current()
    if active := sum(each.status == "active" for each in found):
        yield Finding("automations", "ok", f"Active: {active:,} of {len(found):,}.")
    for each in found:
        if each.error:
            detail = f"{each.id} ({each.path}:{each.block.line}) is {each.status}. {each.error}"
            verb = {"paused": "resume", "unapproved": "approve"}.get(each.status)
            mend = f"Run: {command_line(workspace, 'automations', verb, each.id)}" if verb else ""
            yield Finding("automations", "note", detail, mend)


def _mods(workspace: "Workspace") -> Iterator[Finding]:
    try:
        found = workspace.mods.list()
    except NotewrightError as error:
        yield Finding("mods", "fault", str(error))
        return
    if enabled := sum(mod["enabled"] for mod in found):
        yield Finding("mods", "ok", f"On: {enabled:,} of {len(found):,}.")
    for mod in found:
        for fault in mod["errors"]:
            yield Finding("mods", "fault", fault, "Mend the mod or remove it.")
        if mod["status"] == "asks_more":
            detail = f"{mod['id']} is off, as it now asks for more: {' '.join(mod['new'])}"
            yield Finding("mods", "note", detail, f"To allow that: notewright mods enable {mod['id']}")


def _keyring() -> Finding:
    import keyring

    # Asks only which backend there is: reading from a locked one would prompt and wait.
    mend = "Install your desktop's keyring, or set NOTEWRIGHT_OPENAI_KEY."
    try:
        backend = keyring.get_keyring()
    except (ImportError, AttributeError, RuntimeError) as error:
        return Finding("keyring", "note", f"The one that is configured cannot load: {error}.", mend)
    if backend.priority <= 0:
        return Finding("keyring", "note", "There is none, so a server's key cannot be saved.", mend)
    return Finding("keyring", "ok", f"{backend.name}.")


def _qt() -> Finding:
    from notewright.cli import system

    missing = system.missing_libraries()
    status: Literal["fault", "note"] = "fault" if missing and system.has_display() else "note"
    if missing := missing + [system.EMOJI_FONT] * system.lacks_emoji_font():
        return Finding("Qt", status, f"The window lacks {', '.join(missing)}.", system.mend(missing))
    if not system.has_display():
        return Finding("Qt", "note", "Its libraries are there, but no display is.", "Use `notewright chat`.")
    return Finding("Qt", "ok", "Its system libraries are there.")


def _folder(name: str, folder: Path, setting: str) -> Finding:
    from notewright.models.catalogue import size_text

    try:
        # A folder that is not there yet will be made inside this one.
        existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=existing).close()
        free = shutil.disk_usage(existing).free
    except OSError as error:
        mend = f"Mend its permissions, or choose another with {setting}."
        return Finding(name, "fault", f"Cannot write in {folder}: {error.strerror}.", mend)
    if free < LOW_SPACE:
        mend = f"Free some space, or choose another disk with {setting}."
        return Finding(name, "fault", f"{folder} has only {size_text(free)} free.", mend)
    return Finding(name, "ok", f"{folder} has {size_text(free)} free.")


def _vault(vault: Path | None) -> Iterator[Finding]:
    if vault is None:
        yield Finding(
            "scenes", "note", "They are checked with a vault, and none was opened yet.", "Add --vault DIR."
        )
        return
    try:
        with open_workspace(vault) as workspace:
            yield _folder("vault", workspace.vault.root, "--vault")
            yield from _index(workspace)
            yield from _automations(workspace)
            yield from _mods(workspace)
            faults = workspace.scene_faults()
            count = len(workspace.scenes())
    except (NotewrightError, OSError) as error:
        yield Finding("vault", "fault", str(error))
        return
    for fault in faults:
        yield Finding("scenes", "fault", fault, "Mend the file or remove it.")
    if not faults:
        yield Finding("scenes", "ok", f"All {count} load.")
