"""A mod's test cases: their format, and running one on a throwaway vault."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, cast, get_args

from notewright.agents.runner import Runner
from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, explained, unknown
from notewright.gate.capability import Capability
from notewright.gate.grant import READ, WRITE, Grant
from notewright.mods import files
from notewright.mods.manifest import placed, shape_faults
from notewright.mods.mod import Mod, is_slip
from notewright.runs.events import Emit
from notewright.runs.run import Run, Status, every_step
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import NAMES, OBJECT, TEXT, read_json
from notewright.scenes.packs import Fixed
from notewright.scenes.scene import Fault, described
from notewright.scenes.templates import render
from notewright.strings import storable
from notewright.vault.files import scan

Case = dict[str, Any]
# Opens a vault that keeps nothing in the home, with its clock stopped at a time if one is given.
Throwaway = Callable[[Path, datetime | None], AbstractContextManager[tuple[Catalog, Runner]]]

MOST_COPIED, LARGEST_COPIED = 1000, 500_000

_CLOSED = OBJECT | {"additionalProperties": False}
_HOLDS = _CLOSED | {"properties": {"has": NAMES, "lacks": NAMES}}
_EXPECT = {
    "status": described({"enum": list(get_args(Status))}, "How the run ends. Default: `done`."),
    "answer": described(_HOLDS, "Pieces of text that the answer `has` and `lacks`, in any case."),
    "tools": described(_HOLDS, "Tools that the run `has` called with success, and `lacks` altogether."),
    "notes": described(
        OBJECT | {"additionalProperties": _HOLDS | {"type": ["object", "null"]}},
        "By path, what each note `has` and `lacks` afterwards, or null if it is gone. No other may change.",
    ),
    "changes": described({"const": True}, "Some note must change, and any may."),
}
SHAPE: dict[str, Any] = _CLOSED | {
    "required": ["expect"],
    "properties": {
        "$schema": TEXT,
        "name": described(TEXT, "Default: the file's name."),
        "request": described(TEXT | {"minLength": 1}, "What the person says."),
        "then": described(NAMES, "What they say next, in the same thread. The last run is judged."),
        "agent": described(TEXT, "Who is asked. Default: the mod's first agent, else `assistant`."),
        "tool": described(TEXT, "In place of a request: a tool to run by itself. Its reply is the answer."),
        "args": described(OBJECT, "That tool's arguments."),
        "notes": described(OBJECT | {"additionalProperties": TEXT}, "The vault's files: each path's text."),
        "settings": described(OBJECT, "Values for the mod's settings. The person's own are not used."),
        "results": described(
            OBJECT, "By capability, what it gives in place of reaching mail, a calendar or the web."
        ),
        "now": described(TEXT, "The time, and the notes' last change: `2026-03-02T09:00`. Default: now."),
        "expect": described(_CLOSED | {"properties": _EXPECT, "minProperties": 1}, "What must come of it."),
    },
}


def read_cases(mod: Mod) -> tuple[list[Case], list[str]]:
    """Those in `tests/`, each with a `name`, and their faults. A file holds one case or a list of them."""
    cases, faults = [], []
    for file in mod.files("tests"):
        try:
            data = read_json(file)
        except BadInput as error:
            faults.append(str(error))
            continue
        listed = isinstance(data, list)
        for number, case in enumerate(data if listed else [data]):
            found = [placed(file, fault) for fault in case_faults(case, mod, f"{number}" * listed)]
            cases += [] if found else [{"name": file.stem + f" {number + 1}" * listed} | case]
            faults += found
    return cases, faults


def case_faults(case: Any, mod: Mod, inside: str = "") -> list[Fault]:
    found = list(shape_faults(SHAPE, case, inside))
    return found or [(f"{inside}.{field}".strip("."), text) for field, text in _further_faults(case, mod)]


def _further_faults(case: Case, mod: Mod) -> Iterator[Fault]:
    if ("request" in case) == ("tool" in case):
        yield "", "A case has either a 'request' or a 'tool'."
    for key, kind in (("tool", "action"), ("agent", "agent")):
        if key in case and "/" not in case[key] and case[key] not in mod.ids(kind):
            yield key, unknown(key, case[key], mod.ids(kind))
    # Mistyped, a tool that must be lacking always would be.
    tools = [*mod.ids("action"), *(f"ask_{name}" for name in mod.ids("agent"))]
    for key, names in case["expect"].get("tools", {}).items():
        yield from ((f"expect.tools.{key}", unknown("tool", n, tools)) for n in names if is_slip(n, tools))
    for name in case.get("results", {}).keys() - mod.terms.permissions:
        yield f"results.{name}", unknown("permission", name, mod.terms.permissions)
    for path in case.get("notes", {}):
        if not files.is_plain_path(path):
            yield f"notes.{path}", "Give a path inside the vault, such as 'Work/Plan.md'."
    try:
        _time(case)
    except (ValueError, OverflowError):
        yield "now", "Write the time like '2026-03-02T09:00'."
    try:
        mod.require_settings(case.get("settings", {}))
    except BadInput as error:
        yield "settings", str(error)


def _time(case: Case) -> datetime | None:
    now = datetime.fromisoformat(case["now"]) if "now" in case else None
    return now if now is None or now.tzinfo else now.astimezone()


def run_case(
    mod: Mod, case: Case, throwaway: Throwaway, emit: Emit, cancel: Cancel | None, vault: Path | None = None
) -> dict[str, Any]:
    """Gives `{name, passed, failures, answer, run}`. Writes are approved, and nothing can be sent out.

    The case's notes lie on top of a copy of `vault`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        root, now = Path(scratch), _time(case)
        with explained("write the case's notes"):
            if vault:
                _copy(vault, root)
            for path, text in case.get("notes", {}).items():
                (root / path).unlink(missing_ok=True)
                files.put(root / path, storable(text).encode())
                if now:
                    os.utime(root / path, (now.timestamp(), now.timestamp()))
        before = _snapshot(root)
        with throwaway(root, now) as (catalog, runner):
            # Read again, so that it is on whatever the person has enabled, and has the case's settings.
            chosen = {name: value for name, value in case.get("settings", {}).items() if value is not None}
            tried = Mod(mod.folder, mod.listing, catalog, chosen=lambda: chosen)
            catalog.sources.insert(0, Fixed(tried.pack))
            _stand_in(catalog, case.get("results", {}))
            try:
                run, answer = _run(tried, case, catalog, runner, emit, cancel)
            except BadInput as error:
                run, answer = Run("", "", "error", error=str(error)), ""
        if run.status == "cancelled":
            raise Cancelled
        failures = list(_judge(case["expect"], run, answer, before, _snapshot(root)))
    name = case.get("name") or case.get("request") or case["tool"]
    return {"name": name, "passed": not failures, "failures": failures, "answer": answer, "run": asdict(run)}


def _copy(vault: Path, root: Path) -> None:
    """Its newest files. Each case copies and indexes them anew, so a large vault is not taken whole."""
    entries = scan(vault, wanted=lambda path: True)[0]
    for path in sorted(entries, key=lambda path: -entries[path].modified)[:MOST_COPIED]:
        with suppress(OSError):
            if (vault / path).stat().st_size <= LARGEST_COPIED:
                files.put(root / path, (vault / path).read_bytes())


def _stand_in(catalog: Catalog, results: dict[str, Any]) -> None:
    """Their arguments and the mod's permissions are still checked."""
    known = cast(dict[str, Capability], catalog.capabilities)
    for name in results.keys() & known.keys():
        known[name] = replace(
            known[name], effects=READ, function=partial(lambda result, *_: result, results[name])
        )


def _run(
    mod: Mod, case: Case, catalog: Catalog, runner: Runner, emit: Emit, cancel: Cancel | None
) -> tuple[Run, str]:
    if "tool" in case:
        tool, args = catalog.get(case["tool"], "action", mod.pack), case.get("args", {})
        run, result = runner.run_scene(tool, args, True, emit, cancel, Grant(WRITE))
        shown = (
            tool.reply
            and run.status == "done"
            and render(tool.reply, {"args": args, "result": result}, _time(case))
        )
        return run, shown or run.answer
    first = next((name for name, scene in mod.pack.scenes.items() if scene.kind == "agent"), "assistant")
    agent = catalog.get(case.get("agent", first), "agent", mod.pack).id
    ask = partial(
        runner.ask, agent=agent, thread="case", grant=Grant(WRITE), approve=True, emit=emit, cancel=cancel
    )
    for text in (case["request"], *case.get("then", [])):
        if (run := ask(text)).status != "done":
            break
    return run, run.answer


def _snapshot(root: Path) -> dict[str, str]:
    paths = scan(root, wanted=lambda path: True)[0]
    return {path: (root / path).read_bytes().decode(errors="replace") for path in paths}


def _judge(
    expect: dict[str, Any], run: Run, answer: str, before: dict[str, str], after: dict[str, str]
) -> Iterator[str]:
    if run.status != (status := expect.get("status", "done")):
        yield f"The run's status is {run.status}, not {status}. {run.error}".strip()
    yield from _misses("The answer", answer, expect.get("answer", {}))
    for name in expect.get("tools", {}).get("has", []):
        steps = [step for step in every_step(run.steps) if step["name"] == name]
        if not any("result" in step for step in steps):
            yield f"{name} failed: {steps[-1]['error']}" if steps else f"{name} was not called."
    for name in expect.get("tools", {}).get("lacks", []):
        if any(step["name"] == name for step in every_step(run.steps)):
            yield f"{name} was called."
    notes = expect.get("notes", {})
    for path, wanted in notes.items():
        if (path in after) != (wanted is not None):
            yield f"{path} is still there." if path in after else f"There is no note {path}."
        elif wanted:
            yield from _misses(path, after[path], wanted)
    if "changes" in expect and before == after:
        yield "No note changed."
    for path in sorted({*before, *after} - notes.keys()):
        if before.get(path) != after.get(path) and "changes" not in expect:
            yield f"{path} changed, which the case does not expect."


def _misses(what: str, text: str, wanted: dict[str, list[str]]) -> Iterator[str]:
    text = text.casefold()
    yield from (f"{what} lacks {part!r}." for part in wanted.get("has", []) if part.casefold() not in text)
    yield from (f"{what} has {part!r}." for part in wanted.get("lacks", []) if part.casefold() in text)
