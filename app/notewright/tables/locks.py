"""`agentWrites: false` binds every capability that would change one of the base's rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from notewright.errors import BadInput, Forbidden
from notewright.gate.capability import Caller, Capability, Proposal
from notewright.vault import files
from notewright.vault.vault import Vault

if TYPE_CHECKING:
    from notewright.tables.tables import Tables

_LOCKS = re.compile(r"(?im)^\W*agentWrites\W+false")


def bases(vault: Vault) -> list[str]:
    """Found without loading anything of tables, which many vaults never need."""
    return [
        path for path, each in files.scan(vault.root, wanted=files.is_base)[0].items() if each.real == path
    ]


def guarded(
    capabilities: Iterable[Capability], vault: Vault, tables: Callable[[], "Tables"]
) -> list[Capability]:
    def guard(capability: Capability) -> Capability:
        def function(caller: Caller, args: Any) -> Any:
            outcome = capability.function(caller, args)
            # A call with no run is one that the person typed.
            if caller.run and isinstance(outcome, Proposal) and outcome.paths:
                _check(outcome.paths, caller, vault, tables)
            return outcome

        return replace(capability, function=function) if "write" in capability.effects else capability

    return list(map(guard, capabilities))


def _check(paths: tuple[str, ...], caller: Caller, vault: Vault, tables: Callable[[], "Tables"]) -> None:
    # A path may be a folder that is being moved.
    folders = tuple(f"{path}/" for path in paths)
    for base in bases(vault):
        text, whose = vault.text_of_listed(base), base if caller.grant.can_read(base) else "a table"
        try:
            rows = list(_locked(tables(), base)) if "agentWrites" in text else []
        except BadInput:
            if not _LOCKS.search(text):
                continue
            fault = f"Mend {whose} first. It keeps agents from its rows (agentWrites), and cannot be read."
            raise Forbidden(fault) from None
        for row in rows:
            if row in paths or row.startswith(folders):
                raise Forbidden(f"{row} is a row of {whose}, which lets no agent change it (agentWrites).")


def _locked(tables: "Tables", base: str) -> Iterator[str]:
    declared = tables.open(base).base
    for view in () if declared.agent_writes else declared.views:
        yield from tables.open(base, view.name).paths()
        if not view.filters:
            return
