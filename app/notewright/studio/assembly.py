"""A mod's files from a plan. The model only supplies words, so what comes out is always valid."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from notewright.agents import fill
from notewright.agents.tabular.tools import TOOLS as TABLE_TOOLS
from notewright.mods.files import MANIFEST
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene
from notewright.studio.permissions import needed
from notewright.studio.plan import WITHOUT_TOOL, WRITE, Job, Plan

# What comes before the words to keep, in "add that the key is lost".
_LOG_IT = r"/^(please )?(add|log|note|record|save|put)( down)?( that|:)? /i"
_INSTRUCTION = "{{ job }}:\n\n{{ message }}\n\n{{ context }}"


def note_argument(tool: Scene) -> str:
    """The argument that names a note which is there already, if it has one."""
    return next((name for name, p in fill.properties(tool).items() if p.get("format") == "note"), "")


def tool_name(plan: Plan, number: int) -> str:
    """Of the tool that does this one of the doable jobs, as a run's steps show it. Empty if there is none."""
    job = plan.doable[number]
    if job.tool in WITHOUT_TOOL or _is_log(plan):
        return ""
    return job.tool.rpartition("/")[2] + f"_{number + 1}" * bool(job.note)


def assemble(
    mod: str, description: str, plan: Plan, prompt: str, says: Sequence[Sequence[str]], catalog: Catalog
) -> dict[str, Any]:
    """By path, each file's JSON. `says` has example requests for each doable job."""
    jobs, files = plan.doable, {}
    used = {job.tool: catalog.get(job.tool, "action") for job in jobs if job.tool not in WITHOUT_TOOL}
    if used.keys() & set(TABLE_TOOLS):
        used["list_tables"] = catalog.get("list_tables", "action")
    bound = {job.tool for job in jobs} - {job.tool for job in jobs if not job.note}
    tools = [name for name in used if name not in bound]
    for number, job in enumerate(jobs):
        if job.note and (name := tool_name(plan, number)):
            tools.append(name)
            files[f"scenes/{name}.json"] = _on_one_note(name, job, used[job.tool], says[number])
    examples = [{"say": say} for say in dict.fromkeys(chain([job.text for job in jobs], *says))]
    agent = {"id": mod, "description": description, "examples": examples}
    manifest = {"format": 1, "id": mod, "name": plan.name, "version": "1.0.0", "description": description}
    manifest["permissions"] = needed(used.values(), catalog)
    packs = [tool.pack for tool in used.values() if tool.pack and "http.request" in needed([tool], catalog)]
    if hosts := sorted({host for pack in packs for host in pack.grant.hosts or ()}):
        manifest["hosts"] = hosts
    inside = tuple(f"{folder}/" for folder in plan.library)
    beside = [job.note.rpartition("/")[0] for job in jobs if job.note and not job.note.startswith(inside)]
    # A note at the top takes the whole vault.
    if inside and all(beside):
        manifest["folders"] = list(dict.fromkeys([*plan.library, *beside]))
    # Where the steps are known, nothing is left for a small model to choose.
    if _is_log(plan) or [job.tool for job in jobs] == [WRITE]:
        nodes = _logging(jobs[0], used[jobs[0].tool]) if _is_log(plan) else _writing(jobs[0], prompt)
        scene = {"format": 1, "kind": "agent", "nodes": nodes, "output": "$answer"}
        files[f"scenes/{mod}.json"] = {"format": 1} | agent | scene
    else:
        brain = {"prompt": f"You are {plan.name}. {prompt}", "tools": tools}
        manifest["agents"] = [agent | brain | ({"library": _literal(plan.library)} if plan.library else {})]
    return {MANIFEST: manifest} | files


def _literal(value: Any) -> Any:
    """Text that cannot be taken for an edge."""
    if isinstance(value, list):
        return list(map(_literal, value))
    return "$" * value.startswith("$") + value


def _is_log(plan: Plan) -> bool:
    return [(job.tool, bool(job.note)) for job in plan.doable] == [("append_note", True)]


def _logging(job: Job, tool: Scene) -> dict[str, Any]:
    args = {"title": _literal(job.note), "text": "$entry"}
    return {
        "entry": {"type": "expr", "with": {"said": "$input.message"}, "expr": f'said.replace({_LOG_IT}, "")'},
        "add": {"type": "scene", "id": tool.id, "args": args},
        "answer": {
            "type": "template",
            "with": {"args": args, "result": "$add"},
            "text": tool.reply or "Added.",
        },
    }


def _writing(job: Job, prompt: str) -> dict[str, Any]:
    given = {"job": _literal(job.text), "message": "$input.message", "context": "$input.context"}
    return {
        "request": {"type": "template", "with": given, "text": _INSTRUCTION},
        "answer": {"type": "llm", "system": _literal(prompt), "prompt": "$request"},
    }


def _on_one_note(name: str, job: Job, tool: Scene, says: Sequence[str]) -> dict[str, Any]:
    """The tool, with its note filled in."""
    fixed = note_argument(tool)
    kept = {key: schema for key, schema in fill.properties(tool).items() if key != fixed}
    required = [key for key in tool.args.get("required", []) if key != fixed]
    # The tool's own examples still show how its other arguments are filled.
    shots = [
        {"say": shot["say"], "args": {key: value for key, value in shot["args"].items() if key != fixed}}
        for shot in tool.examples
        if "args" in shot and kept
    ]
    args = {key: f"$input.{key}" for key in kept} | {fixed: _literal(job.note)}
    return {
        "format": 1,
        "id": name,
        "kind": "action",
        "description": f"{job.text[0].upper()}{job.text[1:]}.",
        "args": tool.args | {"properties": kept, "required": required},
        "examples": [{"say": say} for say in (job.text, *says)] + shots,
        "nodes": {"call": {"type": "scene", "id": tool.id, "args": args}},
        "output": "$call",
    } | ({"reply": tool.reply} if tool.reply else {})


def automation_note(mod: str, plan: Plan, changes: bool) -> str:
    lines = [f"id: {mod}", f"every: {' '.join(plan.every.split())}", f"agent: {mod}/{mod}", "scope: vault"]
    lines += ["access: write"] * changes + [f"do: ask {plan.request}"]
    return "\n".join(["```automation", *lines, "```", ""])
