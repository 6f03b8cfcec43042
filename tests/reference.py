"""Writes docs/reference.md and the published JSON Schemas from the code.

python -m tests.reference
"""

import json
import os
import tempfile
from pathlib import Path

from notewright.agents.brain import BRAIN
from notewright.mods import cases, manifest
from notewright.scenes import check
from notewright.workspace import Workspace

ROOT = Path(__file__).parents[1]
EDGE = {"type": "string", "pattern": r"^\$[^\s.0-9$][^\s.]*(\.[^\s.]+)*$"}
AFTER = check.NAMES | {"description": "Nodes to evaluate first, for their side effects."}
HEAD = """\
# Nodes and capabilities

`make reference` writes this page from the code, and [Writing mods](mods.md) explains the parts.
A `*` marks what is required."""
DETAILS = """\
An argument is a string unless it says otherwise. Notes, tasks and days may be [named
loosely](syntax.md#dates-times-and-names).

- `tasks.list` takes as `due` one of `overdue`, `today`, `week` (today and the next six days), `any` and
  `none`, or a day, a period or a limit such as `by Friday`. `matching` is words, a `#tag`, a note or a
  folder. `done` includes cancelled tasks.
- `tasks.add` goes to `note`, else the note that the run is inside, else `Inbox.md` in the run's folder.
  `tasks.delete` leaves subtasks. A `priority` is `highest`, `high`, `medium`, `normal`, `low` or
  `lowest`, and a `due` of `none` clears the date.
- `notes.create` never overwrites, and `notes.edit` needs `old` to occur once. `notes.rename` takes as
  `to` a folder, a path or a bare title, and gives `{path, from, links, notes, left}`.
- `knowledge.search` gives up to 100 of `{path, line, text, score, title, heading, place}`. Scores compare
  only within a query. `documents.read` gives `{path, title, parts: [{place, text}]}`, where `place` is a
  page, sheet or slide.
- `runs.recent` gives the newest 30 as `{id, agent, status, started, when, times, cause, tools, changes,
  outcome, why}`. A run that is kept to a branch sees only runs that were kept to it too."""


def generated(catalog):
    """Each file's path in the project, with its text."""
    schemas = {
        "scene": scene_schema(catalog),
        "mod": mod_schema(catalog),
        "case": {"if": {"type": "array"}, "then": {"items": {"$ref": "#/$defs/case"}}}
        | {"else": {"$ref": "#/$defs/case"}, "$defs": {"case": cases.SHAPE}},
    }
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {"docs/reference.md": page(catalog)} | {
        f"resources/{name}.schema.json": json.dumps(head | {"title": f"Notewright {name}"} | schema, indent=2)
        + "\n"
        for name, schema in schemas.items()
    }


def fields(kind):
    """As they may be written: most may also be an edge."""
    return {
        name: schema
        if name in kind.verbatim or (schema.get("type", "string") == "string" and "enum" not in schema)
        else {"description": schema["description"], "anyOf": [schema, EDGE]}
        for name, schema in kind.fields.items()
    }


def suggesting(schema, names):
    """Editors offer these, and accept others, such as those that come at run time."""
    return schema | {"anyOf": [{"enum": sorted(names)}, {}]}


def scene_schema(catalog):
    kinds = []
    for name, kind in catalog.node_types.items():
        properties = {"type": {"description": kind.about}, "after": AFTER} | fields(kind)
        if name == "capability":
            properties["name"] = suggesting(properties["name"], catalog.capabilities)
        then = {"properties": properties, "required": list(kind.required), "additionalProperties": False}
        kinds.append({"if": {"properties": {"type": {"const": name}}, "required": ["type"]}, "then": then})
    node = {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"enum": list(catalog.node_types)}},
    }
    nodes = {"type": "object", "additionalProperties": node | {"allOf": kinds}}
    return check.SHAPE | {"properties": check.SHAPE["properties"] | {"nodes": nodes}}


def mod_schema(catalog):
    schema = manifest.shape(fields(BRAIN))
    permissions = schema["properties"]["permissions"] | {
        "items": suggesting(check.TEXT, catalog.capabilities)
    }
    return schema | {"properties": schema["properties"] | {"permissions": permissions}}


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def type_of(schema):
    if "const" in schema or "enum" in schema:
        return " or ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if "anyOf" in schema:
        return " or ".join(type_of(each) for each in schema["anyOf"] if each.get("type") != "null")
    kinds = schema.get("type", "any")
    return kinds if isinstance(kinds, str) else " or ".join(kinds)


def named(schema):
    """Each property's name as it is shown, with its schema."""
    for name, each in schema.get("properties", {}).items():
        if name != "$schema":
            yield f"`{name}`" + "*" * (name in schema.get("required", ())), each


def keys(schema):
    rows = ([name, type_of(each), each.get("description", "")] for name, each in named(schema))
    return table(["Field", "Type", "Meaning"], rows)


def page(catalog):
    parts = [
        HEAD,
        "## Nodes",
        "Every node has a `type`, and may have `after`. A field may be an edge unless it says not.",
    ]
    for name, kind in catalog.node_types.items():
        plain = "".join(f" `{key}` holds no edges." for key in kind.verbatim)
        parts += [
            f"### {name}",
            kind.about + plain,
            keys({"properties": kind.fields, "required": kind.required}),
        ]
    capabilities = (
        [
            f"`{name}`",
            each.description,
            ", ".join(sorted(each.effects - {"read"})) or "read",
            ", ".join(
                f"{key} ({type_of(arg)})".removesuffix(" (string)")
                for key, arg in named(each.args.model_json_schema())
            ),
        ]
        for name, each in sorted(catalog.capabilities.items())
    )
    tools = (
        [
            f"`{name}`",
            ", ".join(key for key, _ in named(scene.args)),
            ", ".join(f"`{needed}`" for needed in check.needs_of(scene, catalog)),
        ]
        for name, scene in sorted(catalog.built_in.items())
        if scene.kind == "action"
    )
    parts += ["## Capabilities", DETAILS, table(["Name", "Does", "Effects", "Arguments"], capabilities)]
    parts += ["## Built-in tools", table(["Id", "Arguments", "A mod must be allowed"], tools)]
    parts += ["## mod.json", keys(manifest.shape({}))]
    parts += [
        "## Test cases",
        keys(cases.SHAPE),
        "Inside `expect`:",
        keys(cases.SHAPE["properties"]["expect"]),
    ]
    return "\n\n".join(parts) + "\n"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NOTEWRIGHT_HOME"] = f"{scratch}/home"
        with Workspace(scratch) as workspace:
            for path, text in generated(workspace.catalog).items():
                (ROOT / path).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
