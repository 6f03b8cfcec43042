"""Test cases for a built agent, and running them where they can do no harm."""

import re
from pathlib import Path
from typing import Any

from notewright.agents import fill
from notewright.cancel import Cancel
from notewright.gate.grant import WRITE
from notewright.mods.cases import Case
from notewright.mods.mods import Mods
from notewright.runs.events import Emit
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.studio.assembly import tool_name
from notewright.studio.permissions import needed
from notewright.studio.plan import WITHOUT_TOOL, Build, Job, RunScene

SHOWN = 4
SAMPLE = "The shelf is two metres long. Ines will paint it green in May.\n"


def write_cases(build: Build, catalog: Catalog, run: RunScene) -> list[Case]:
    """One for each job, or for a schedule its own request. None holds anything from the person's notes."""
    plan, cases = build.plan, []
    jobs = range(len(plan.doable))
    for numbers in [jobs] if plan.every else [[number] for number in jobs]:
        chosen = [plan.doable[number] for number in numbers]
        tools = [catalog.get(job.tool, "action") for job in chosen if job.tool not in WITHOUT_TOOL]
        if any(not catalog.capabilities[name].effects <= WRITE for name in needed(tools, catalog)):
            continue
        case: Case = {"name": plan.request, "request": plan.request, "notes": {}}
        if not plan.every:
            case = _written(build, chosen[0], next(iter(tools), None), run)
        case["notes"] |= {job.note: SAMPLE for job in chosen if job.note}
        expect: dict[str, Any] = {"status": "done"}
        if names := [name for number in numbers if (name := tool_name(plan, number))]:
            expect["tools"] = {"has": names}
        if any(map(catalog.changes_things, tools)):
            expect["changes"] = True
        cases.append(case | {"expect": expect})
    return cases


def _written(build: Build, job: Job, tool: Scene | None, run: RunScene) -> Case:
    """The tester's request, and the task or note that it names."""
    subject = fill.subject(tool) if tool and not job.note else None
    shots, notes = [] if job.note else _shots(tool, subject), {}
    written = run("build_test", {"description": build.description, "job": job.text, "shots": shots})
    if subject and shots and written["request"].casefold() == job.text.casefold():
        # Said back, the job names nothing to work on.
        written = shots[0]
    if subject and (about := re.sub(r"[^\w' -]", "", written["about"]).strip()):
        name, text = ("Sample", f"- [ ] {about}\n") if subject[1] == "task" else (about, SAMPLE)
        notes["/".join([*build.plan.library[:1], f"{name}.md"])] = text
    return {"name": job.text, "request": written["request"].strip() or job.text, "notes": notes}


def _shots(tool: Scene | None, subject: tuple[str, str] | None) -> list[dict[str, str]]:
    shots = [each for each in (tool.examples if tool else ()) if each.get("args")]
    return [
        {"request": each["say"], "about": str(each["args"].get(subject[0], "")) if subject else ""}
        for each in shots[:SHOWN]
    ]


def try_out(folder: Path, mods: Mods, vault: Path, emit: Emit, cancel: Cancel | None) -> list[dict[str, Any]]:
    cases = mods.cases(folder)
    results = mods.test(folder, cases, vault=vault, emit=emit, cancel=cancel)
    return [
        {"request": case["request"]} | {key: result[key] for key in ("name", "passed", "failures", "answer")}
        for case, result in zip(cases, results, strict=True)
    ]
