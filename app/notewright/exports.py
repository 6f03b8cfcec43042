"""The notes.export capability."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from notewright.errors import BadInput, Refused
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import EVERYTHING
from notewright.vault.naming import find_note
from notewright.vault.shelf import Shelf

if TYPE_CHECKING:
    from notewright.rendering.plugins import Renderer


class ExportArgs(Args):
    path: str
    format: Literal["html", "pdf"]


def capabilities(shelf: Shelf, renderers: Mapping[str, "Renderer"]) -> list[Capability]:
    def export(caller: Caller, args: ExportArgs) -> Proposal:
        if "" not in caller.grant.scope:
            raise Refused("An export may embed any note, so it needs a run with the whole vault in scope.")
        note = find_note(shelf, caller, args.path, write=True)
        path = f"{note.rpartition('.')[0]}.{args.format}"
        file = shelf.vault.root / path
        if file.exists() or file.is_symlink():
            raise BadInput(f"{path} exists already, and is never replaced. Move or delete it first.")

        def apply() -> dict[str, str]:
            from notewright.rendering import export as exporting
            from notewright.rendering.page import Page

            exporting.export(Page(shelf.vault, renderers), note, file)
            return {"path": path}

        return Proposal(f"Export {note}", f"+{path}", path, apply)

    # History holds notes only, so undoing a run leaves the file.
    effects = EVERYTHING - {"outbound"}
    return [Capability("notes.export", "Save a note as HTML or PDF, beside it.", effects, ExportArgs, export)]
