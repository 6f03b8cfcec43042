"""Everything that agents and commands can do with notes and tasks."""

from notewright.gate.capability import Capability
from notewright.vault.note_capabilities import Notes
from notewright.vault.shelf import Shelf
from notewright.vault.task_capabilities import Tasks
from notewright.vault.vault import Vault


def capabilities(vault: Vault) -> list[Capability]:
    shelf = Shelf(vault)
    return [*Notes(shelf).capabilities(), *Tasks(shelf).capabilities()]
