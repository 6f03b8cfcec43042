"""Where skills are found, and which of one name wins."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from notewright.folders import home_dir, shipped
from notewright.skills.skill import FILE, Scope, Skill, as_name, read_skill
from notewright.strings import storable
from notewright.vault.files import is_settled, stamp_of

# Collections are often copied in whole, with their skills in `collection/skills/`.
MOST_DEPTH = 3
MOST_FOLDERS = 2000


def built_in() -> Path:
    return shipped("resources") / "skills"


class Scopes:
    """Each call sees the files as they are now."""

    def __init__(self, vault: Path) -> None:
        self.folders: dict[Scope, Path] = {
            "built-in": built_in(),
            "user": home_dir() / "skills",
            "vault": vault / ".notewright" / "skills",
        }

    def all(self, agents: Iterable[Path] = ()) -> list[Skill]:
        """Broken and overridden ones too, the earlier scope first. `agents` are folders of that scope."""
        first, *later = (skills_in(folder, scope) for scope, folder in self.folders.items())
        own = (skills_in(folder, "agent") for folder in agents if folder not in self.folders.values())
        return [skill for skills in (first, *own, *later) for skill in skills]


def in_force(skills: Iterable[Skill]) -> dict[str, Skill]:
    """A broken one overrides nothing."""
    return {skill.name: skill for skill in skills if not skill.faults}


def skills_in(folder: Path, scope: Scope) -> list[Skill]:
    found = [_read(file, scope) for file in _files(folder)]
    if os.path.lexists(folder / FILE):
        stray = storable(f"{folder / FILE}: each skill needs a folder of its own. Move it into one.")
        found.append(Skill("unnamed", scope, folder / FILE, faults=(stray,)))
    # Of two with one name, that in the folder of this name has it.
    found.sort(key=lambda skill: (skill.name, as_name(skill.file.parent.name) != skill.name))
    firsts: dict[str, Skill] = {}
    for place, skill in enumerate(found):
        if not skill.faults and (first := firsts.setdefault(skill.name, skill)) is not skill:
            clash = f"{skill.file}: field 'name': {skill.name!r} is already the name of {first.file}."
            found[place] = replace(skill, faults=(storable(clash),))
    return found


def _files(top: Path) -> Iterator[Path]:
    """A folder at the top that holds no skill at all gives the file that it lacks."""
    left = MOST_FOLDERS

    def below(folder: Path, depth: int) -> list[Path]:
        nonlocal left
        left -= 1
        names, inner = _listing(folder)
        if files := sorted(name for name in names if name.lower() == FILE.lower()):
            return [folder / files[0]]
        return [f for each in inner if depth < MOST_DEPTH and left > 0 for f in below(each, depth + 1)]

    for folder in _listing(top)[1]:
        yield from below(folder, 1) or [folder / FILE]


def _listing(folder: Path) -> tuple[list[str], list[Path]]:
    """All that it holds, and the folders among that."""
    try:
        names = sorted(each.name for each in folder.iterdir())
    except OSError:
        return [], []
    shown = [name for name in names if name[0] != "." and name != "__MACOSX"]
    return shown, [folder / name for name in shown if os.path.isdir(folder / name)]  # noqa: PTH112


def _read(file: Path, scope: Scope) -> Skill:
    with suppress(OSError):
        if is_settled(facts := file.stat()):
            return _remembered(file, scope, f"{facts.st_ino} {stamp_of(facts)}")
    return read_skill(file, scope)


@lru_cache(maxsize=1024)
def _remembered(file: Path, scope: Scope, stamp: str) -> Skill:
    return read_skill(file, scope)
