"""What a fire's log entry and a block's confirmation say."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from notewright.automations.registry import Automation
from notewright.errors import BadInput
from notewright.gate.capability import Capability
from notewright.gate.grant import LOOK_UP, READ
from notewright.runs.run import Run
from notewright.scenes.catalog import Catalog
from notewright.scenes.templates import render
from notewright.strings import as_text, storable
from notewright.vault.links import link_to
from notewright.vault.written import linked_names

MOST_ITEMS = 100
# An automation that reads its own note would otherwise double its log with each fire.
MOST_CHARACTERS = 20_000
_TOLD = {
    "always": "Every fire",
    "change": "When the result changes",
    "true": "When the result becomes true",
    "never": "Never",
}


def confirmation(automation: Automation, now: datetime, known: Mapping[str, Capability]) -> dict[str, str]:
    """All that a yes agrees to, as plain text under its labels."""
    block = automation.block
    assert block.schedule
    coming = block.schedule.coming(automation.cursor, now)
    shape = "%a %Y-%m-%d %H:%M" + ":%S" * bool(block.schedule.seconds % 60)
    kept = "" if block.keep is None else f", the newest {block.keep} entries"
    linked = ", and it may read the notes that the prompt links to" * bool(linked_names(block.prompt))
    return {
        "Note": f"{automation.path}, line {block.line}",
        "Schedule": block.schedule.words,
        "Next times": "\n".join(each.strftime(shape) for each in coming),
        "Action": action(automation),
        "Scope": f"The folder {automation.folder}{linked}" if automation.folder else "The whole vault",
        "Permissions": _permissions(automation, known),
        "Notifies": _TOLD[block.notify],
        "Log": f"Below the block{kept}" if block.id else "None, since it has no id",
    }


def action(automation: Automation) -> str:
    block = automation.block
    if block.kind == "ask":
        return f"Ask {block.name}: {block.prompt}"
    args = f" with {json.dumps(block.args, ensure_ascii=False)}" if block.args else ""
    return {"tool": f"Call {block.name}{args}", "scene": f"Run the scene {block.name}{args}"}.get(
        block.kind, ""
    )


def _permissions(automation: Automation, known: Mapping[str, Capability]) -> str:
    permissions = automation.permissions

    def listed(label: str, names: list[str]) -> list[str]:
        return [f"{label}: {', '.join(names)}"] if names else []

    reads = sorted(name for name in {*permissions.agreed, *permissions.chosen} if known[name].effects == READ)
    asked = [n for n in permissions.chosen if n not in reads and known[n].effects <= permissions.effects]
    asked += [n for n in permissions.agreed if known[n].always_asks and n not in asked]
    free = (n for n in permissions.agreed if n not in reads and not known[n].always_asks)
    unasked = [f"{n} ({', '.join(sorted(known[n].effects - READ))})" for n in free]
    lines = listed("Within the limits of the mods", [pack.name for pack in permissions.packs])
    lines += listed("Reads", reads) + listed("Without asking again", unasked)
    lines += listed("Only after a yes in the inbox, or under an “always allow” rule", asked)
    return "\n".join(lines if unasked or asked else [*lines, "It can change nothing"])


def outcome(run: Run, trail: list[dict[str, Any]], catalog: Catalog) -> str:
    """What a fire came to, in Markdown."""
    if run.status == "done":
        said = [run.answer if run.trigger["do"] == "ask" else _result(run, trail, catalog)]
    else:
        said = ["Stopped." if run.status == "cancelled" else f"Failed: {run.error}", run.answer]
    if "scope" in run.refused:
        said.append("To allow the whole vault, add `scope: vault` to the block.")
    if "access" in run.refused and run.trigger["access"] != "write":
        said.append("To let it ask for changes, add `access: write` to the block.")
    text = storable("\n\n".join(filter(None, said))).strip() or "Done."
    return text[:MOST_CHARACTERS] + "…\n\n*The rest is in its run.*" * (len(text) > MOST_CHARACTERS)


def _result(run: Run, trail: list[dict[str, Any]], catalog: Catalog) -> str:
    ends = [entry["data"] for entry in trail if entry["kind"] == "end"]
    result = json.loads(run.answer) if ends and ends[-1].get("json") else run.answer
    # The scene has run, so its plain result is better than a fault in its reply.
    with suppress(BadInput):
        if run.trigger["do"] == "scene" and (reply := catalog.get(run.agent).reply) is not None:
            return render(
                reply, {"args": run.trigger["args"], "result": result}, datetime.fromisoformat(run.started)
            )
    look_ups = {name for name, each in catalog.capabilities.items() if each.effects == LOOK_UP}
    changes = (e["data"] for e in trail if e["kind"] == "applying" and e["name"] not in look_ups)
    done = {each["step"]: each["summary"] for each in changes}
    if done and (run.trigger["do"] == "tool" or not result or not isinstance(result, str)):
        return "\n\n".join(f"Done: {summary}." for summary in done.values())
    return _as_markdown(result)


def _as_markdown(result: Any) -> str:
    """A capability's or a scene's result, for a person."""
    if isinstance(result, list):
        lines = [f"- {_item(each)}" for each in result[:MOST_ITEMS]]
        more = [f"- and {len(result) - MOST_ITEMS} more"] if result[MOST_ITEMS:] else []
        return "\n".join(lines + more) or "Nothing."
    if isinstance(result, dict) and not isinstance(result.get("text"), str):
        return "\n".join(f"- {key}: {_item(value)}" for key, value in result.items()) or "Done."
    return (
        result["text"] if isinstance(result, dict) else "Done." if result in (None, "") else as_text(result)
    )


def _item(value: Any) -> str:
    if not (isinstance(value, dict) and isinstance(value.get("path"), str)):
        return " ".join(as_text(value).split())
    due = f", due {value['due']}" if value.get("due") else ""
    text = " ".join(str(value.get("text", "")).split())
    return f"{text}{due} ({link_to(value['path'])})" if text else link_to(value["path"])
