"""What the person has decided about each mod, kept in `<home>/mods.json` for all vaults."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from notewright.errors import BadInput
from notewright.folders import home_dir, locked_in_home, read_text, save_in_home
from notewright.mods.terms import Terms
from notewright.settings import describe


class Record(BaseModel):
    # The installation that this is about. Another mod of the same id has another key.
    key: str
    enabled: bool = False
    agreed: Terms = Terms()
    settings: dict[str, Any] = {}


_RECORDS = TypeAdapter(dict[str, Record])


def records_file() -> Path:
    return home_dir() / "mods.json"


def read_records() -> dict[str, Record]:
    file = records_file()
    try:
        return _RECORDS.validate_json(read_text(file)) if file.exists() else {}
    except ValidationError as error:
        mend = "Mend the file, or delete it and enable your mods again."
        raise BadInput(f"{file}: {describe(error)}. {mend}") from error


@contextmanager
def changing_records() -> Iterator[dict[str, Record]]:
    """One process at a time changes the mods. The records are saved unless the block fails."""
    with locked_in_home("mods"):
        records = read_records()
        yield records
        save_in_home(records_file().name, _RECORDS.dump_json(records, indent=2).decode())
