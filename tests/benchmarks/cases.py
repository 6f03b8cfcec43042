"""The benchmark's vault, clock and model-labelled requests."""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

HERE = Path(__file__).parent
# A Wednesday. No task falls due from Sunday to the next Wednesday, so "this week" has one meaning.
NOW = datetime(2026, 5, 13, 10, 30).astimezone()
SETS = ("tuning", "kept_aside")
AGENT_SETS = (*SETS, "more_tuning", "table_tuning", "table_aside")
# A short name for each task in the vault, and the pattern that tells it from the others.
TASKS = json.loads((HERE / "requests/task_names.json").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Case:
    """A request and its right outcome. Texts to look for are regular expressions, matched in any case."""

    id: str
    kind: str
    say: str
    set: str = "tuning"
    # Earlier turns of the thread.
    before: list[str] = field(default_factory=list)
    # What all the turns change. A `task` is a name, or a place in the previous answer (1 is first, -1 last).
    changes: list[dict] = field(default_factory=list)
    says: list[str] = field(default_factory=list)
    omits: list[str] = field(default_factory=list)
    # The tasks that the answer must name. It may name no others but those in `may_list`.
    lists: list[str] | None = None
    may_list: list[str] = field(default_factory=list)
    count: int | None = None
    # Of a table: the rows that the answer must name, and no others; the figure that it must lead with.
    rows: list[str] | None = None
    figure: float | None = None
    # "asks", "declines", "unknown" (the notes do not say), "chats" or "answers" (anything but silence).
    reply: str = ""
    # For the extra tools, which change nothing: the one call to make.
    tool: str = ""
    args: list[str] = field(default_factory=list)


def load(*sets):
    return [
        Case(set=name, **data)
        for name in sets
        for data in json.loads((HERE / f"requests/{name}.json").read_text(encoding="utf-8"))
    ]


def interleave(cases, seed):
    """Spread each kind evenly over the run, so that any first part of it is a fair sample."""
    chance = random.Random(seed)
    places = {}
    for kind in sorted({case.kind for case in cases}):
        ids = [case.id for case in cases if case.kind == kind]
        chance.shuffle(ids)
        places |= {name: (index + chance.random()) / len(ids) for index, name in enumerate(ids)}
    return sorted(cases, key=lambda case: places[case.id])


def snapshot(root):
    """Every note's text by its path. The trash and other dot-folders hold no notes."""
    paths = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {
        name: path.read_bytes().decode()
        for name, path in sorted(paths.items())
        if not re.search(r"(^|/)\.", name)
    }


PRISTINE = snapshot(HERE / "vault")


ROWS = [Path(name).stem for name in PRISTINE if re.match(r"(Library|Money)/.*/", name)]


def restore(root):
    """Make the folder the pristine vault, touching only the files that differ."""
    present = snapshot(root)
    for name in present.keys() - PRISTINE.keys():
        (root / name).unlink()
    for name, text in PRISTINE.items():
        if present.get(name) != text:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
    for folder in sorted(root.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def has(text, pattern):
    """Whether the pattern starts at the start of a word in the text."""
    return re.search(rf"(?<![a-z0-9])(?:{pattern})", text, re.IGNORECASE) is not None


def named_tasks(text):
    """The vault's tasks that a text mentions, in its order."""
    found = {name: re.search(rf"\b(?:{pattern})", text, re.IGNORECASE) for name, pattern in TASKS.items()}
    return sorted((name for name in found if found[name]), key=lambda name: found[name].start())
