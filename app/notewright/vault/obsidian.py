"""The settings that Obsidian keeps in a vault. They are only ever read."""

import json
import posixpath
from pathlib import Path
from typing import Any

from notewright.errors import BadInput
from notewright.folders import read_text


def obsidian_settings(root: Path, name: str = "app") -> dict[str, Any]:
    """`.obsidian/NAME.json`, or nothing if it is absent or broken."""
    try:
        data = json.loads(read_text(root / ".obsidian" / f"{name}.json"))
    except (BadInput, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def path_for_link(root: Path, name: str, source_path: str) -> str:
    """Where the note goes that a link to nothing asks for."""
    name = name if name.lower().endswith(".md") else f"{name}.md"
    beside, settings = posixpath.dirname(source_path), obsidian_settings(root)
    if "/" in name:
        folder = beside if name.startswith(("./", "../")) else ""
    else:
        chosen = {"current": beside, "folder": str(settings.get("newFileFolderPath") or "").strip("/")}
        folder = chosen.get(str(settings.get("newFileLocation")), "")
    return posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
