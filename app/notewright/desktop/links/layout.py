"""How the window was left for each vault: its tabs, panes and size."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from notewright.vault import files


class Layout(BaseModel):
    # Each note with its cursor's line. None until the vault has been open once.
    tabs: list[tuple[str, int]] | None = None
    current: str | None = None
    reading: list[str] = []
    recent: list[str] = []
    commands: list[str] = []
    # The sidebar's page, and the folders that are unfolded.
    page: str = ""
    folders: list[str] = []
    hidden: list[str] = []
    # Qt's own records, in hexadecimal.
    panes: str = ""
    geometry: str = ""

    @classmethod
    def load(cls, file: Path) -> "Layout":
        """Nothing in it is precious, so one that cannot be read gives way to the defaults."""
        try:
            return cls.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            return cls()

    def save(self, file: Path) -> None:
        with suppress(OSError), files.drafted(file, self.model_dump_json().encode()) as draft:
            draft.chmod(0o600)
            draft.replace(file)
