"""What a fire's log entry and a block's confirmation say."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from notewright.automations.registry import Automation
from notewright.gate.capability import Capability
from notewright.gate.grant import READ
from notewright.vault.links import link_to

MOST_ITEMS = 100


def confirmation(automation: Automation, now: datetime, known: Mapping[str, Capability]) -> dict[str, str]:
    """All that a yes agrees to, as plain text under its labels."""
    block = automation.block
    assert block.schedule
    coming = block.schedule.coming(automation.cursor, now)
    shape = "%a %Y-%m-%d %H:%M" + ":%S" * bool(block.schedule.seconds % 60)
    told = {"always": "Every fire", "change": "When the result changes", "never": "Never"}[block.notify]
    kept = "" if block.keep is None else f", the newest {block.keep} entries"
    return {
        "Note": f"{automation.path}, line {block.line}",
        "Schedule": block.schedule.words,
        "Next times": "\n".join(each.strftime(shape) for each in coming),
        "Action": action(automation),
        "Scope": f"The folder {automation.folder}" if automation.folder else "The whole vault",
        "Permissions": _permissions(automation, known),
        "Notifies": told,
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
    unasked = [
        f"{n} ({', '.join(sorted(known[n].effects - READ))})" for n in permissions.agreed if n not in reads
    ]
    asked = [n for n in permissions.chosen if n not in reads and known[n].effects <= permissions.effects]
    lines = listed("Reads", reads) + listed("Without asking again", unasked)
    lines += listed("Only after a yes in the inbox, or under an “always allow” rule", asked)
    return "\n".join(lines if unasked or asked else [*lines, "It can change nothing"])


def as_markdown(result: Any) -> str:
    """A capability's or a scene's result, for a person."""
    if isinstance(result, list):
        lines = [f"- {_item(each)}" for each in result[:MOST_ITEMS]]
        more = [f"- and {len(result) - MOST_ITEMS} more"] if result[MOST_ITEMS:] else []
        return "\n".join(lines + more) or "Nothing."
    if isinstance(result, dict) and not isinstance(result.get("text"), str):
        return "\n".join(f"- {key}: {_item(value)}" for key, value in result.items()) or "Done."
    return result["text"] if isinstance(result, dict) else "Done." if result in (None, "") else _plain(result)


def _item(value: Any) -> str:
    if not (isinstance(value, dict) and isinstance(value.get("path"), str)):
        return " ".join(_plain(value).split())
    due = f", due {value['due']}" if value.get("due") else ""
    text = " ".join(str(value.get("text", "")).split())
    return f"{text}{due} ({link_to(value['path'])})" if text else link_to(value["path"])


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
