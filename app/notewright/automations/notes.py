"""The automation blocks that each note holds. A note is parsed again only when its text has changed."""

from dataclasses import dataclass

from notewright.automations.parse import Block, find_automations, find_hidden
from notewright.errors import NotewrightError
from notewright.vault.vault import Vault


@dataclass(frozen=True)
class Held:
    blocks: tuple[Block, ...] = ()
    # The identities of blocks that a comment or an open fence hides for now.
    hidden: frozenset[str] = frozenset()
    readable: bool = True

    def may_hide(self, identity: str) -> bool:
        return not self.readable or identity in self.hidden

    def shifted(self, below: int, lines: int) -> "Held":
        """After so many lines were added under a line."""
        blocks = (
            each._replace(line=each.line + lines, end_line=each.end_line + lines)
            if each.line > below and lines
            else each
            for each in self.blocks
        )
        return Held(tuple(blocks), self.hidden)


NOTHING = Held()


class Notes:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._by_stamp: dict[str, tuple[str, Held]] = {}
        self._by_text: dict[str, tuple[str, Held]] = {}

    def parse(self, path: str, text: str) -> Held:
        known = self._by_text.get(path)
        if known and known[0] == text:
            return known[1]
        blocks = find_automations(text)
        held = Held(tuple(blocks), find_hidden(text, blocks))
        if held == NOTHING:
            return NOTHING
        self.remember(path, text, held)
        return held

    def remember(self, path: str, text: str, held: Held) -> None:
        """For a writer that knows what its text holds."""
        self._by_text[path] = text, held

    def read(self, path: str) -> Held:
        is_note = self._vault.exists(path) and self._vault.real(path) == path
        return self._read(path) if is_note else NOTHING

    def walk(self) -> dict[str, Held]:
        """The notes that hold something, in order. A symlink would count its note twice."""
        notes = {}
        for path, entry in self._vault.entries().items():
            known = self._by_stamp.get(path)
            if known and entry.stamp and known[0] == entry.stamp and known[1].readable:
                notes[path] = known
            elif entry.real == path:
                notes[path] = entry.stamp, self._read(path)
        self._by_stamp = notes
        self._by_text = {path: known for path, known in self._by_text.copy().items() if path in notes}
        return {path: held for path, (_, held) in notes.items() if held is not NOTHING}

    def _read(self, path: str) -> Held:
        try:
            # The file, not the buffer: every process must see the same blocks.
            return self.parse(path, self._vault.text_on_disk(path))
        except NotewrightError:
            return Held(readable=False)
