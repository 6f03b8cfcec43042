"""What a mod asks for, which the person sees before enabling it."""

from collections.abc import Mapping

from pydantic import BaseModel

from notewright.agents.brain import INTRINSICS
from notewright.gate.capability import Capability
from notewright.gate.grant import LOOK_UP, WRITE, Grant

SEARCH = INTRINSICS["search_knowledge"]
# These read and write nothing in a vault. Any other is taken to.
_APART = {"http.request", "clock.now", "math.calculate", "notify.send"}


class Terms(BaseModel):
    permissions: list[str] = []
    hosts: list[str] = []
    # With none, the whole vault.
    folders: list[str] = []

    def grant(self, mod: str, known: Mapping[str, Capability]) -> Grant:
        free = {name for name in INTRINSICS.values() if name != SEARCH or not self._sends(known)}
        return Grant(
            folders=tuple(self.folders) or None,
            capabilities=frozenset({*self.permissions, *free}),
            hosts=frozenset(self.hosts),
            under=(f"the mod {mod}",),
        )

    def _sends(self, known: Mapping[str, Capability]) -> bool:
        return any(name not in known or "outbound" in known[name].effects for name in self.permissions)

    def _usable(self, known: Mapping[str, Capability]) -> list[str]:
        """With search, if it has that without asking."""
        free = [] if self._sends(known) or SEARCH in self.permissions else [SEARCH]
        return [*self.permissions, *free]

    def _places(self, known: Mapping[str, Capability]) -> list[str]:
        """The folders that it can reach. The empty one is the whole vault."""
        return [] if _APART.issuperset(self._usable(known)) else self.folders or [""]

    def words(self, known: Mapping[str, Capability]) -> list[str]:
        """All that it may do, a line for each thing."""
        lines = [_permission(name, known) for name in self._usable(known)]
        return [*lines, *map(_host, self.hosts), *map(_folder, self._places(known))]

    def grave(self, known: Mapping[str, Capability]) -> list[str]:
        """The lines for what leaves the machine or cannot be undone."""
        names = [name for name in self.permissions if name in known and not known[name].effects <= WRITE]
        return [*(_permission(name, known) for name in names), *map(_host, self.hosts)]

    def beyond(self, agreed: "Terms", known: Mapping[str, Capability]) -> list[str]:
        """The lines for what is wider than was agreed."""
        reach = Grant(folders=tuple(agreed._places(known)))
        allowed = agreed._usable(known)
        return [
            *(_permission(name, known) for name in self._usable(known) if name not in allowed),
            *(_host(host) for host in self.hosts if host not in agreed.hosts),
            *(_folder(folder) for folder in self._places(known) if not reach.can_write(folder + "/")),
        ]


def _permission(name: str, known: Mapping[str, Capability]) -> str:
    if name not in known:
        return f"Use {name}, which is not available."
    effects = known[name].effects
    notes = [
        "It sends data off this machine." * ("outbound" in effects),
        "It cannot be undone." * (not effects <= WRITE and effects != LOOK_UP),
        "It needs your yes." * (not effects <= LOOK_UP),
    ]
    return " ".join(filter(None, [f"{known[name].description.rstrip('.')} ({name}).", *notes]))


def _host(host: str) -> str:
    return f"Contact {host}."


def _folder(folder: str) -> str:
    return f"Work in the folder {folder}." if folder else "Work anywhere in the vault."
