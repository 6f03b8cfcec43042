"""The knowledge.* capabilities."""

from typing import Any

from pydantic import Field

from notewright.errors import BadInput
from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import READ
from notewright.knowledge.index import Index
from notewright.knowledge.query import folder_key
from notewright.strings import fold
from notewright.vault.vault import Vault


class SearchArgs(Args):
    query: str
    k: int = Field(5, ge=1, le=100)
    # Narrows the search within the run's scope. By default, to the agent's library.
    folders: list[str] = Field(default_factory=list)


def capabilities(vault: Vault, index: Index) -> list[Capability]:
    def search(caller: Caller, args: SearchArgs) -> list[dict[str, Any]]:
        folders = args.folders or caller.library
        if folders:
            # A misspelt folder would pass for notes that hold no answer.
            known = {"", *map(fold, vault.folders())}
            for folder in folders:
                if folder_key(folder) not in known and caller.grant.can_read(folder + "/"):
                    raise BadInput(f"There is no folder “{folder}” to search. Give its path in the vault.")
        return index.search(args.query, args.k, caller.grant, folders)

    return [
        Capability("knowledge.search", "Find passages in the notes and documents.", READ, SearchArgs, search)
    ]
