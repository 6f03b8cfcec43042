"""A change that has been worked out but not made, and the names of new notes."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import Cancelled, Conflict, NotewrightError
from notewright.gate.capability import Caller, Proposal
from notewright.vault import edits
from notewright.vault.history import PERSON
from notewright.vault.links import path_key
from notewright.vault.places import title_as_name, unreserved
from notewright.vault.reverting import revert
from notewright.vault.shelf import Shelf
from notewright.vault.vault import Change, Vault


@dataclass(frozen=True)
class Edit:
    path: str
    # None for a new file.
    before: str | None
    after: str
    summary: str

    def proposal(self, vault: Vault, caller: Caller, result: Any) -> Proposal:
        """For a capability to return. `result` is what it gives once applied."""
        Shelf(vault).check(caller.grant, self.path, write=True)
        return edits.propose(
            vault, caller, self.path, self.before, self.after, self.summary, lambda _: result
        )


def apply(
    vault: Vault,
    planned: Sequence[Edit],
    progress: Callable[[int, int], object] = lambda done, total: None,
    cancel: Cancel | None = None,
) -> list[Change]:
    """Make all of them, as the person. If one fails, or on cancelling, those before it are taken back."""
    made: list[Change] = []
    try:
        for edit in planned:
            (cancel or Cancel()).check()
            made.append(vault.write(edit.path, edit.before, edit.after, PERSON))
            progress(len(made), len(planned))
    except (NotewrightError, Cancelled):
        for change in reversed(made):
            # The first fault is the one to tell of.
            with suppress(NotewrightError):
                take_back(vault, [change])
        raise
    return made


def take_back(vault: Vault, changes: Sequence[Change]) -> list[Change]:
    """Undo the changes, keeping later edits. Conflict, with nothing changed, if one stands in the way.

    Taking back what this gives is a redo.
    """
    now: dict[str, str | None] = {}
    wanted: dict[str, str | None] = {}
    for change in reversed(changes):
        path = change.path
        if path not in now:
            now[path] = wanted[path] = vault.read(path).text if (vault.root / path).is_file() else None
        text = wanted[path]
        if text == change.after:
            wanted[path] = change.before
        elif text is not None and change.before is not None and change.after is not None:
            wanted[path] = revert(change.before, change.after, text)
        if text != change.after and (wanted[path] is None or None in (change.before, change.after)):
            raise Conflict(f"{path} has been changed since, so nothing was undone.")
    return [vault.write(path, now[path], text, PERSON) for path, text in wanted.items() if text != now[path]]


def file_name(title: str) -> str:
    name = title_as_name(title).encode(errors="ignore")[:150].decode(errors="ignore").strip(". ")
    return unreserved(name) or "Untitled"


class Names:
    """Gives paths that no file has, whatever the case."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._taken = set(map(path_key, paths))
        self._next: dict[str, int] = {}

    def free(self, folder: str, title: str) -> str:
        stem = posixpath.join(folder, file_name(title))
        for number in count(self._next.get(stem, 1)):
            path = f"{stem} {number}.md" if number > 1 else f"{stem}.md"
            if path_key(path) not in self._taken:
                break
        self._next[stem] = number
        self._taken.add(path_key(path))
        return path
