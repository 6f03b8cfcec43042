"""`agentWrites: false` binds every capability that would add or change one of the base's rows."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from notewright.errors import BadInput, Forbidden
from notewright.gate.capability import Caller, Capability, Proposal
from notewright.vault import files
from notewright.vault.vault import Vault

if TYPE_CHECKING:
    from notewright.tables.tables import Tables

_LOCKS = re.compile(r"(?im)^[^#\n]*agentWrites(?!\W+true\b)")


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
                _check(outcome, caller, vault, tables)
            return outcome

        return replace(capability, function=function) if "write" in capability.effects else capability

    return list(map(guard, capabilities))


def _check(proposal: Proposal, caller: Caller, vault: Vault, tables: Callable[[], "Tables"]) -> None:
    for base in bases(vault):
        text, whose = vault.text_of_listed(base), base if caller.grant.can_read(base) else "a table"
        if "agentWrites" not in text:
            continue
        try:
            table = tables().open(base)
            rows = {} if table.base.agent_writes else table.claimed(proposal.texts())
        except BadInput:
            if not _LOCKS.search(text):
                continue
            fault = f"Mend {whose} first. It keeps agents from its rows (agentWrites), and cannot be read."
            raise Forbidden(fault) from None
        for row, passes in rows.items():
            stands = (
                "is or would be a row of" if passes is True else "cannot be checked against the filters of"
            )
            raise Forbidden(f"{row} {stands} {whose}, which lets no agent add or change a row (agentWrites).")
