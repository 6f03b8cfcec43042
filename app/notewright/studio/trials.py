"""Test cases for a built agent, and running them where they can do no harm."""

import re
from collections.abc import Callable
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
from notewright.studio.plan import WITHOUT_TOOL, Build

SHOWN = 4
SAMPLE = "The shelf is two metres long. Ines will paint it green in May.\n"


def write_cases(build: Build, catalog: Catalog, run: Callable[[str, Any], Any]) -> list[Case]:
    """One for each job, or for a schedule its own request. None holds anything from the person's notes."""
    plan, cases = build.plan, []
    folder = f"{plan.library[0]}/" if plan.library else ""
    for number, job in enumerate(plan.doable):
        tool = None if job.tool in WITHOUT_TOOL else catalog.get(job.tool, "action")
        if tool and any(not catalog.capabilities[name].effects <= WRITE for name in needed([tool], catalog)):
            continue
        request, notes = plan.request, {job.note: SAMPLE} if job.note else {}
        if not plan.every:
            subject = fill.subject(tool) if tool and not job.note else None
            shots = [] if job.note else _shots(tool, subject)
            written = run("build_test", {"description": build.description, "job": job.text, "shots": shots})
            if subject and shots and written["request"].casefold() == job.text.casefold():
                # Said back, the job names nothing to work on.
                written = shots[0]
            request = written["request"].strip() or job.text
            if subject and (about := re.sub(r"[^\w' -]", "", written["about"]).strip()):
                is_task = subject[1] == "task"
                notes = {
                    f"{folder}{'Sample' if is_task else about}.md": f"- [ ] {about}\n" if is_task else SAMPLE
                }
        expect: dict[str, Any] = {"status": "done"}
        if name := tool_name(plan, number):
            expect["tools"] = {"has": [name]}
        tools = [each.tool for each in plan.doable] if plan.every else [job.tool]
        if any(catalog.changes_things(catalog.get(each)) for each in tools if each not in WITHOUT_TOOL):
            expect["changes"] = True
        cases.append({"name": job.text, "request": request, "notes": notes, "expect": expect})
    return cases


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
