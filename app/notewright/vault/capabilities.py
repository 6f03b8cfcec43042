"""Everything that agents and commands can do with notes and tasks."""

from notewright.gate.capability import Capability
from notewright.vault.note_capabilities import Notes
from notewright.vault.shelf import Shelf
from notewright.vault.task_capabilities import Tasks


def capabilities(shelf: Shelf) -> list[Capability]:
    return [*Notes(shelf).capabilities(), *Tasks(shelf).capabilities()]
