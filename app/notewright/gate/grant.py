"""What a run may do, and where."""

from dataclasses import dataclass
from typing import Literal

Effect = Literal["read", "write", "outbound", "irreversible"]

READ: frozenset[Effect] = frozenset({"read"})
WRITE: frozenset[Effect] = frozenset({"read", "write"})
EVERYTHING: frozenset[Effect] = frozenset({"read", "write", "outbound", "irreversible"})


@dataclass(frozen=True)
class Grant:
    effects: frozenset[Effect] = EVERYTHING
    # Vault-relative, with "/". The empty string is the whole vault.
    folder: str = ""
    # Notes outside the folder that may be read: those that the prompt links to.
    notes: frozenset[str] = frozenset()

    def can_read(self, path: str) -> bool:
        return self.can_write(path) or path in self.notes

    def can_write(self, path: str) -> bool:
        """Whether the path is in scope. The gate checks the effects."""
        return not self.folder or path.startswith(self.folder + "/")
