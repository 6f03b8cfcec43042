"""The agent `crowded`: the assistant with about 100 tools."""

import json
import re

from notewright.folders import shipped
from tests.benchmarks.cases import HERE, interleave, load

AGENT = "crowded"
# With the extra tools, a request to decline may be possible, so only these kinds keep their right outcome.
KINDS = ("task_read", "task_write", "note_read", "note_write", "fact", "typo")


def extra_tools():
    """Action scenes by id. Each only renders a template."""
    scenes = {}
    for line in (HERE / "extra_tools.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        name, description, arguments, *examples = line.split(" | ")
        names = arguments.split()
        text = f"{name}: " + ", ".join("{{ args." + each + " }}" for each in names)
        scenes[name] = {
            "format": 1,
            "id": name,
            "kind": "action",
            "description": description,
            "args": {
                "type": "object",
                "properties": {each: {"type": "string"} for each in names},
                "required": names,
            },
            "examples": [
                {
                    "say": re.sub(r"[\[\]]", "", example),
                    "args": dict(zip(names, re.findall(r"\[(.*?)\]", example), strict=True)),
                }
                for example in examples
            ],
            "nodes": {"receipt": {"type": "template", "with": {"args": "$input"}, "text": text}},
            "output": "$receipt",
            "reply": "{{ result }}",
        }
    return scenes


def install(home):
    tools = extra_tools()
    [source] = shipped("scenes").rglob("assistant.json")
    agent = json.loads(source.read_text(encoding="utf-8")) | {"id": AGENT}
    [brain] = [node for node in agent["nodes"].values() if node["type"] == "agent_brain"]
    brain["tools"] += list(tools)
    if isinstance(brain.get("prompt"), dict):
        brain["prompt"] = (source.parent / brain["prompt"]["file"]).read_text(encoding="utf-8")
    (home / "scenes").mkdir(parents=True, exist_ok=True)
    for scene in [*tools.values(), agent]:
        (home / "scenes" / f"{scene['id']}.json").write_text(json.dumps(scene, indent=2), encoding="utf-8")


def cases(seed):
    """Requests for the extra tools, and 15 ordinary ones that must still go right among them."""
    ordinary = interleave([case for case in load("tuning") if case.kind in KINDS], seed)[:15]
    return load("extra_tools") + ordinary
