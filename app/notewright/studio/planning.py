"""A plan from a description. Code finds the jobs, and the planner scene chooses a real tool for each."""

from collections.abc import Collection
from typing import Any

from notewright.agents.decider import matter
from notewright.errors import BadInput
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.studio import wording
from notewright.studio.assembly import note_argument
from notewright.studio.plan import TALK, WITHOUT_TOOL, Job, Plan, RunScene
from notewright.vault.vault import Vault


def tools_on_offer(catalog: Catalog) -> list[Scene]:
    """Built-in ones and those of mods that are on. A scene with no example is only a part of another."""
    known = {choice.name for choice in matter("job").choices}
    return [
        scene
        for scene in catalog.scenes("action")
        if (scene.pack or scene.id in catalog.built_in) and (scene.examples or scene.id in known)
    ]


def plan_for(description: str, vault: Vault, catalog: Catalog, run: RunScene) -> Plan:
    tools = {tool.id: tool for tool in tools_on_offer(catalog)}
    every, rest = wording.take_schedule(description)
    verbs = (tool.description.lower().partition(" ")[0] for tool in tools.values())
    texts = wording.jobs_in(rest, verbs)
    if not texts:
        raise BadInput("The description says when, but not what to do.")
    texts, named = wording.with_notes(texts, vault.notes())
    library = wording.folders_in(description, vault.folders())
    spoken_of = wording.spoken_of(rest) | ({"notes"} if any(named) else set())
    spoken_of |= {"notes", "folder"} if library else set()
    offered = _choices(tools)
    asked = [
        {
            "text": text,
            "choices": [c for c in offered if _fits(c["name"], tools.get(c["name"]), note, spoken_of)],
        }
        for text, note in zip(texts, named, strict=True)
    ]
    found = run("build_plan", {"description": rest, "jobs": asked})
    jobs = [Job(text=text, tool=pick["choice"]) for text, pick in zip(texts, found["picks"], strict=True)]
    for job, note in zip(jobs, named, strict=True):
        # A schedule's request names its own note.
        if job.tool in tools and note_argument(tools[job.tool]) and not every:
            job.note = note
    name = " ".join(found["name"].replace("-", " ").split()).capitalize() or "My agent"
    return Plan(name=name, jobs=jobs, library=library, every=every)


def _choices(tools: dict[str, Scene]) -> list[dict[str, Any]]:
    """All that the planner may choose for a job, each with examples."""
    # A job is worded otherwise than a request, so those examples come first.
    choices = {each.name: (each.description, [*each.examples]) for each in matter("job").choices}
    for name, tool in tools.items():
        choices[name] = (
            tool.description,
            [*choices.get(name, ("", []))[1], *(e["say"] for e in tool.examples)],
        )
    return [
        {"name": name, "description": about, "examples": says}
        for name, (about, says) in choices.items()
        if name in tools or name in WITHOUT_TOOL
    ]


def _fits(name: str, tool: Scene | None, note: str, spoken_of: Collection[str]) -> bool:
    """A job on one note needs a tool. One for notes, tasks or tables needs to have them spoken of."""
    if tool is None:
        return not note and (name != TALK or "folder" not in spoken_of)
    kinds = {each.partition(".")[0].replace("knowledge", "notes") for each in tool.capabilities()}
    return bool(tool.pack) or all(kind in spoken_of for kind in kinds & {"notes", "tasks", "tables"})


def settled(plan: Plan, catalog: Catalog) -> Plan:
    """As a person may have changed it: checked, with each tool's full id and only the notes that count."""
    plan.require_sound(catalog)
    jobs = []
    for job in plan.jobs:
        tool = None if job.tool in WITHOUT_TOOL else catalog.get(job.tool, "action")
        note = job.note.removesuffix(".md") + ".md" if job.note and tool and note_argument(tool) else ""
        jobs.append(Job(text=" ".join(job.text.split()), tool=tool.id if tool else job.tool, note=note))
    return plan.model_copy(update={"jobs": jobs})
