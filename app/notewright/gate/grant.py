"""What a run may do, and where."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Effect = Literal["read", "write", "outbound", "irreversible"]

READ: frozenset[Effect] = frozenset({"read"})
WRITE: frozenset[Effect] = frozenset({"read", "write"})
# A look-up elsewhere, which changes nothing.
LOOK_UP: frozenset[Effect] = frozenset({"read", "outbound"})
# What happens beyond the vault, where no undo reaches.
OUTSIDE: frozenset[Effect] = frozenset({"read", "outbound", "irreversible"})
EVERYTHING: frozenset[Effect] = frozenset({"read", "write", "outbound", "irreversible"})


@dataclass(frozen=True)
class Grant:
    """The defaults allow everything, so a limit names only what it limits."""

    effects: frozenset[Effect] = EVERYTHING
    # Vault-relative, with "/". The empty string is the whole vault. New notes go here.
    folder: str = ""
    # Notes outside the folder that may be read: those that the prompt links to.
    notes: frozenset[str] = frozenset()
    # A mod's folders, which take the place of `folder`. Narrowing may leave none.
    folders: tuple[str, ...] | None = None
    # For these and `hosts`, None is any.
    capabilities: frozenset[str] | None = None
    denied: frozenset[str] = frozenset()
    hosts: frozenset[str] | None = None
    # Whose limits these are, such as "the mod standup", for refusals to name. Outermost first.
    under: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.folders:
            object.__setattr__(self, "folder", self.folders[0])

    @property
    def scope(self) -> tuple[str, ...]:
        return (self.folder,) if self.folders is None else self.folders

    @property
    def whose(self) -> str:
        return " within ".join(reversed(self.under)) or "this run"

    def can_read(self, path: str) -> bool:
        return self.can_write(path) or path in self.notes

    def can_write(self, path: str) -> bool:
        """Whether the path is in scope. The gate checks the effects."""
        if self.folders is None:
            return not self.folder or path.startswith(self.folder + "/")
        return any(not folder or path.startswith(folder + "/") for folder in self.folders)

    def can_use(self, capability: str) -> bool:
        """Going by its name. The gate checks the effects."""
        return capability not in self.denied and (
            self.capabilities is None or capability in self.capabilities
        )

    def can_reach(self, host: str) -> bool:
        """`host` is as in a URL, with its port if that is not the usual one."""
        return self.hosts is None or host.lower() in self.hosts

    def narrowed(self, limit: "Grant") -> "Grant":
        """What both allow. This is the only way in which a grant changes during a run."""

        def in_both(path: str) -> bool:
            return self.can_read(path) and limit.can_read(path)

        shared = dict.fromkeys(folder for folder in (*limit.scope, *self.scope) if in_both(folder + "/"))
        return Grant(
            effects=self.effects & limit.effects,
            folder=self.folder,
            notes=frozenset(filter(in_both, self.notes | limit.notes)),
            folders=self.folders if shared.keys() == set(self.scope) else tuple(shared),
            capabilities=_common(self.capabilities, limit.capabilities),
            denied=self.denied | limit.denied,
            hosts=_common(self.hosts, limit.hosts),
            under=tuple(dict.fromkeys(self.under + limit.under)),
        )

    def to_data(self) -> dict[str, Any]:
        return {key: sorted(v) if isinstance(v, frozenset) else v for key, v in asdict(self).items()}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Grant":
        values = dict(data)
        for key, value in data.items():
            if isinstance(value, list | tuple):
                values[key] = tuple(value) if key in ("folders", "under") else frozenset(value)
        return cls(**values)


def _common(one: frozenset[str] | None, other: frozenset[str] | None) -> frozenset[str] | None:
    return other if one is None else one if other is None else one & other
