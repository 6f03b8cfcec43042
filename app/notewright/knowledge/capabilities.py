"""The knowledge.* capabilities."""

from typing import Any

from pydantic import Field

from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import READ
from notewright.knowledge.index import Index


class SearchArgs(Args):
    query: str
    k: int = Field(5, ge=1, le=100)
    # Narrows the search within the run's scope.
    folders: list[str] = Field(default_factory=list)


def capabilities(index: Index) -> list[Capability]:
    def search(caller: Caller, args: SearchArgs) -> list[dict[str, Any]]:
        return index.search(args.query, args.k, caller.grant, args.folders)

    return [
        Capability("knowledge.search", "Find passages in the notes and documents.", READ, SearchArgs, search)
    ]
