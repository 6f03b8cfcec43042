"""The notes that a grant may see, and facts about them that are parsed again only when a note changes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from notewright.errors import BadInput, Forbidden, NotewrightError, OutOfScope, Refused
from notewright.gate.grant import Grant
from notewright.vault.files import Entry
from notewright.vault.vault import Vault

T = TypeVar("T")


class Shelf:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._facts: dict[tuple[object, str], tuple[str, Any]] = {}

    def visible(self, grant: Grant) -> dict[str, Entry]:
        entries = self.vault.entries("" if grant.notes or grant.scope[1:] else grant.folder)
        return {
            path: each for path, each in entries.items() if grant.can_read(path) and grant.can_read(each.real)
        }

    def facts(self, parse: Callable[[str], T], entries: dict[str, Entry]) -> dict[str, T]:
        """`parse` of each note's text. Symlinks, which would count a note twice, are left out."""
        found: dict[str, T] = {}
        for path, entry in entries.items():
            if entry.real != path:
                continue
            stamp = "" if self.vault.is_open(path) else entry.stamp
            kept = self._facts.get((parse, path))
            if kept and stamp and kept[0] == stamp:
                found[path] = kept[1]
                continue
            # One unreadable note must not hide the rest.
            with suppress(NotewrightError):
                found[path] = parse(self.vault.text_of_listed(path))
                self._facts[parse, path] = ("" if self.vault.is_open(path) else stamp, found[path])
        return found

    def check(self, grant: Grant, path: str, *, write: bool) -> str:
        """The path, if both it and the place it leads to are in scope."""
        real = self.vault.real(path)
        allowed = grant.can_write if write else grant.can_read
        if not (allowed(path) and allowed(real)):
            raise out_of_scope(path, grant)
        return path

    def editable(self, grant: Grant, path: str) -> str:
        """The text of a note that is about to be changed."""
        note = self.vault.read(self.check(grant, path, write=True))
        if note.read_only:
            raise BadInput(note.read_only)
        return note.text


def out_of_scope(name: str, grant: Grant) -> Refused:
    if grant.folders:
        return Forbidden(f'"{name}" lies outside the folders of {grant.whose}: {", ".join(grant.folders)}.')
    if grant.folders is not None:
        return OutOfScope(
            f'"{name}" is out of reach: {grant.whose} may reach nothing in the folder {grant.folder}.'
        )
    return OutOfScope(
        f'"{name}" lies outside this run\'s folder, {grant.folder}. Widen the scope to reach it.'
    )
