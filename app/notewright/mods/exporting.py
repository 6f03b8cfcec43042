"""A mod as a zip for other people. Only what makes up the mod goes in, whatever else lies in its folder."""

import io
import json
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from notewright.errors import BadInput
from notewright.mods.files import MANIFEST
from notewright.mods.mod import Mod
from notewright.scenes.scene import edge
from notewright.vault.files import write_whole

_PART = re.compile(
    r"scenes/.*\.json|(?:prompts|skills)/.*\.(?:md|txt)|(?:readme|licen[cs]e)(?:\.md|\.txt)?", re.I
)
# A case that was saved from a run holds the notes that the run met, and nothing marks it as one.
_CASE = re.compile(r"tests/.*\.json", re.I)
_SECRET_NAME = re.compile(r"authorization|cookie|(?:.*[-_])?(?:api[-_]?key|token|secret|password)", re.I)
# A shorter one would be found in ordinary words.
SHORTEST_SECRET = 6


def export(mod: Mod, target: Path, tests: bool, secrets: Sequence[str]) -> dict[str, Any]:
    named = {MANIFEST, *_prompts(mod)}
    kept = [
        p for p in mod.listing.stamps if p in named or _PART.fullmatch(p) or (tests and _CASE.fullmatch(p))
    ]
    _require_no_written_key(mod)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in kept:
            data = (mod.folder / path).read_bytes()
            if any(form in data for secret in secrets for form in _forms(secret)):
                raise BadInput(f"{mod.folder / path} holds one of your saved secrets. Take it out first.")
            # With no date or owner of the person's.
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    write_whole(target, packed.getvalue())
    return {"path": str(target), "files": kept, "left_out": [p for p in mod.listing.stamps if p not in kept]}


def _prompts(mod: Mod) -> Iterator[str]:
    """A prompt may lie beside its scene, or anywhere below the mod's top."""
    for scene in mod.pack.scenes.values():
        for node in scene.nodes.values():
            if node["type"] == "agent_brain" and isinstance(prompt := node.get("prompt"), dict):
                for base in (scene.file.parent, mod.folder):
                    yield Path(os.path.relpath(base / prompt["file"], mod.folder)).as_posix()


def _forms(secret: str) -> list[bytes]:
    parts = [each for each in (secret, secret.removeprefix("Bearer ")) if len(each) >= SHORTEST_SECRET]
    texts = [*parts, *(json.dumps(each)[1:-1] for each in parts)]
    return [text.encode(coding) for text in texts for coding in ("utf-8", "utf-16-le", "utf-16-be")]


def _require_no_written_key(mod: Mod) -> None:
    """One that was typed into a request is known to no keyring."""
    for scene in mod.pack.scenes.values():
        for node in scene.nodes.values():
            args = node.get("args") if node.get("name") == "http.request" else None
            if not isinstance(args, dict):
                continue
            in_url = dict(parse_qsl(str(args.get("url")).partition("?")[2]))
            for part in (args.get("headers"), args.get("query"), in_url):
                for name, value in part.items() if isinstance(part, dict) else ():
                    if _SECRET_NAME.fullmatch(name) and value and not edge(value):
                        raise BadInput(
                            f"{scene.file} has a value for {name} written into it. Take it out, and save it "
                            "as the host's secret in Settings › Connectors."
                        )
