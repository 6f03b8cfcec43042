"""A run that went wrong, as a case for `mods test`."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from notewright.errors import BadInput
from notewright.mods.revisions import as_json
from notewright.runs.run import Run, every_step
from notewright.strings import storable
from notewright.vault import files
from notewright.vault.vault import Vault

MOST_NOTES = 20


def case_of(
    run: Run, vault: Vault, before: Mapping[str, str | None], tool: str = "", says: str = ""
) -> dict[str, Any]:
    """With the notes that the run met, as they were. Unless told what is right, it expects anything else."""
    if not run.thread:
        raise BadInput("Only a request to an agent can become a case.")
    results = [step.get("result") for step in every_step(run.steps)]
    items = [item for result in results for item in (result if isinstance(result, list) else [result])]
    paths = [*run.trigger.get("given", ()), *(each.get("path") for each in items if isinstance(each, dict))]
    notes: dict[str, str | None] = {}
    for path in list(dict.fromkeys(each for each in paths if isinstance(each, str)))[:MOST_NOTES]:
        with suppress(BadInput):
            notes[path] = vault.read(path).text
    notes |= before
    used = list(dict.fromkeys(step["name"] for step in run.steps))
    expect: dict[str, Any] = {"tools": {"has": [tool]}} if tool else {}
    expect |= {"answer": {"has": [says]}} if says else {}
    otherwise = (
        {"tools": {"lacks": used}} if used else {"answer": {"lacks": [run.answer.strip()[:80] or run.error]}}
    )
    return {
        "request": run.message,
        "agent": run.agent.rpartition("/")[2],
        "now": run.started[:16],
        "notes": {path: text for path, text in notes.items() if text is not None},
        "expect": expect or otherwise,
    }


def save_case(case: dict[str, Any], file: Path) -> None:
    files.write_whole(file, storable(as_json(case)).encode())
