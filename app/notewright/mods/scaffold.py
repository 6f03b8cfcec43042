"""A small working mod for an author to start from."""

from pathlib import Path
from typing import Any

from notewright.errors import BadInput, explained
from notewright.folders import shipped
from notewright.mods.files import MANIFEST, put
from notewright.mods.revisions import as_json

PROMPT = "You tell the user about their late work. Be brief and kind.\n"
NOTES = {"Inbox.md": "- [ ] Renew the passport 📅 2026-02-20\n- [ ] Book the dentist 📅 2026-04-01\n"}
TEMPLATE = (
    "{{ heading }}\n{% for t in tasks %}- {{ t.text }}, due {{ t.due }}\n"
    "{% else %}Nothing is late.{% endfor %}"
)


def scaffold(folder: Path) -> None:
    """Make the folder, whose name is the mod's id."""
    with explained(f"make {folder}"):
        if folder.is_file() or (folder.exists() and any(folder.iterdir())):
            raise BadInput(f"{folder} exists already. Choose another name.")
        # Copied, so that editors find them on any machine. Hidden folders are no part of an installed mod.
        for schema in shipped("resources").glob("*.schema.json"):
            put(folder / ".schemas" / schema.name, schema.read_bytes())
        put(folder / "prompts" / f"{folder.name}.md", PROMPT.encode())
        for path, data in _files(folder.name).items():
            put(folder / path, as_json(data).encode())


def _files(name: str) -> dict[str, Any]:
    tool = "late_list" if name == "late_report" else "late_report"
    asks = ["What am I late on?", "give me the late report", "Have any deadlines slipped?"]
    found = {"has": ["passport"], "lacks": ["dentist"]}
    case = {"$schema": "../.schemas/case.schema.json", "now": "2026-03-02T09:00", "notes": NOTES}
    return {
        f"scenes/{tool}.json": {
            "$schema": "../.schemas/scene.schema.json",
            "format": 1,
            "id": tool,
            "kind": "action",
            "description": "List the overdue tasks.",
            "args": {"type": "object", "properties": {}},
            "examples": [{"say": say} for say in asks],
            "nodes": {
                "late": {"type": "capability", "name": "tasks.list", "args": {"due": "overdue"}},
                "text": {
                    "type": "template",
                    "with": {"heading": "$settings.heading", "tasks": "$late"},
                    "text": TEMPLATE,
                },
            },
            "output": "$text",
            "reply": "{{ result }}",
        },
        "tests/tool.json": case | {"tool": tool, "expect": {"answer": found}},
        "tests/request.json": case
        | {"request": "Which things am I late on?", "expect": {"answer": found, "tools": {"has": [tool]}}},
        MANIFEST: {
            "$schema": ".schemas/mod.schema.json",
            "format": 1,
            "id": name,
            "name": name.replace("_", " ").replace("-", " ").capitalize(),
            "version": "0.1.0",
            "description": "Reports late work.",
            "permissions": ["tasks.list"],
            "settings": {
                "type": "object",
                "properties": {"heading": {"type": "string", "title": "Heading", "default": "Late work"}},
            },
            "agents": [
                {
                    "id": name,
                    "description": "Reports late work.",
                    "examples": [{"say": say} for say in asks],
                    "prompt": f"prompts/{name}.md",
                    "tools": [tool],
                }
            ],
        },
    }
