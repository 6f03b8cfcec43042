"""Scenes that come and go together under one name, as a mod's do, and where the catalog finds them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from notewright.gate.grant import Grant

if TYPE_CHECKING:
    from notewright.scenes.scene import Scene


@dataclass(frozen=True, eq=False)
class Pack:
    """A source gives the same object for as long as nothing in it changes."""

    name: str
    # Its scenes' prompt files lie in here.
    folder: Path
    # Entering one of its scenes narrows the run's grant by this.
    grant: Grant
    # Tells this installation from an earlier or later one of the same name. Empty if it is not installed.
    key: str = ""
    # The names in `$settings`, and their values at this moment.
    setting_names: Collection[str] = ()
    settings: Callable[[], dict[str, Any]] = dict
    # By bare id. Each scene's own id is `name/id`.
    scenes: dict[str, "Scene"] = field(default_factory=dict, repr=False)


class Source(Protocol):
    def refresh(self) -> object:
        """Look again when next asked. Gives what changes when packs come or go. Called each second."""

    def names(self) -> Collection[str]:
        """Of all its packs, even those that cannot run."""

    def ids(self, name: str) -> Collection[str]:
        """The bare ids in a pack, even one that cannot run."""

    def pack(self, name: str) -> Pack:
        """With sound scenes. BadInput says why it cannot run."""

    def around(self, file: Path, to_run: bool) -> Pack | None:
        """The pack that a file lies in. With `to_run`, as `pack` gives it."""


class Fixed:
    """A source of packs that are simply there."""

    def __init__(self, *packs: Pack) -> None:
        self._packs = {pack.name: pack for pack in packs}

    def refresh(self) -> object:
        return None

    def names(self) -> Collection[str]:
        return self._packs

    def ids(self, name: str) -> Collection[str]:
        return self._packs[name].scenes

    def pack(self, name: str) -> Pack:
        return self._packs[name]

    def around(self, file: Path, to_run: bool) -> Pack | None:
        return None
