"""Changes to a mod's files, each made only to the text that it was worked out from."""

import difflib
import json
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from notewright.errors import BadInput, Conflict
from notewright.folders import read_text
from notewright.mods.files import is_plain_path
from notewright.strings import storable
from notewright.vault.files import write_whole


class Revision(NamedTuple):
    # Inside the mod.
    path: str
    # None for a new file.
    before: str | None
    after: str

    @property
    def diff(self) -> str:
        texts = (self.before or "").splitlines(), self.after.splitlines()
        return "\n".join(difflib.unified_diff(*texts, self.path, self.path, lineterm="", n=2))


def as_json(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def slug(words: str, joiner: str, otherwise: str) -> str:
    """An id made of any words, such as `list_pets` of "listPets"."""
    plain = unicodedata.normalize("NFKD", words[:200]).encode("ascii", "ignore").decode()
    parts = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", plain).lower())
    return joiner.join(parts if parts and parts[0][0].isalpha() else [otherwise, *parts])[:40].rstrip(joiner)


def write_revisions(folder: Path, revisions: Sequence[Revision]) -> None:
    for path, before, _ in revisions:
        if not is_plain_path(path):
            raise BadInput(f"{path!r} is no place inside a mod.")
        if (read_text(folder / path) if os.path.lexists(folder / path) else None) != before:
            raise Conflict(f"{path} has changed meanwhile, so nothing was saved. Look at it again.")
    for path, _, after in revisions:
        write_whole(folder / path, storable(after).encode())
