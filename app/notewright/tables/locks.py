"""`agentWrites: false` binds every capability that would change one of the base's rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from notewright.errors import BadInput, Forbidden
from notewright.gate.capability import Caller, Capability, Proposal
from notewright.vault import files
from notewright.vault.vault import Vault

if TYPE_CHECKING:
    from notewright.tables.tables import Tables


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
        if "agentWrites" in vault.text_of_listed(base):
            for row in _locked(tables(), base):
                if row in paths or row.startswith(folders):
                    whose = base if caller.grant.can_read(base) else "a table"
                    raise Forbidden(
                        f"{row} is a row of {whose}, which lets no agent change it (agentWrites)."
                    )


def _locked(tables: "Tables", base: str) -> Iterator[str]:
    try:
        declared = tables.open(base).base
    except BadInput:
        # Nobody can tell which rows a broken base has.
        return
    for view in () if declared.agent_writes else declared.views:
        yield from tables.open(base, view.name).paths()
        if not view.filters:
            return
