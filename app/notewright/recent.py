"""The `runs.recent` capability: what agents did, and why, as their trails have it."""

from datetime import datetime
from functools import partial
from typing import Any

from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import READ, Grant
from notewright.runs.records import Runs
from notewright.runs.run import Run
from notewright.runs.tree import allowed_words
from notewright.strings import brief
from notewright.vault.note_capabilities import moment_since

NAME = "runs.recent"
MOST_RUNS = 30
LONGEST = 120
_ENDINGS = {
    "running": "It is still running.",
    "needs_approval": "It is waiting for your yes.",
    "interrupted": "It was interrupted.",
    "cancelled": "It was stopped.",
}


class RecentArgs(Args):
    since: str = "today"


def capabilities(runs: Runs) -> list[Capability]:
    return [Capability(NAME, "List what agents did, and why.", READ, RecentArgs, partial(_recent, runs))]


def _recent(runs: Runs, caller: Caller, args: RecentArgs) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for run_id, times in runs.since(moment_since(args.since.strip() or "today", caller.now, "since")):
        if run_id == caller.run:
            continue
        if caller.grant.folder and not _within(Grant.from_data(runs.grant(run_id)), caller.grant):
            continue
        run = runs.get(run_id)
        # One fill makes hundreds, and none changes anything.
        if run.trigger["kind"] == "cell":
            continue
        trail = runs.trail(run_id)
        account = _account(run, trail, times, caller.now)
        # Asking what was done is not itself worth telling.
        if account["changes"] or not any(entry["name"] == NAME for entry in trail):
            found.append(account)
        if len(found) == MOST_RUNS:
            break
    return found


def _within(theirs: Grant, grant: Grant) -> bool:
    """A run that could see further may carry what it saw, in its message as much as in its changes."""
    return all(map(grant.can_read, [*(folder + "/" for folder in theirs.scope), *theirs.notes]))


def _account(run: Run, trail: list[dict[str, Any]], times: int, now: datetime) -> dict[str, Any]:
    started = datetime.fromisoformat(run.started).astimezone(now.tzinfo)
    made = _made(trail)
    ending = _ENDINGS.get(run.status, run.error and f"It failed: {brief(run.error, LONGEST)}")
    outcome = [
        ending,
        "You denied a change." * ("denied" in run.refused),
        "You have undone it." * (run.undo == "done"),
    ]
    return {
        "id": run.id,
        "agent": run.agent,
        "status": run.status,
        "started": run.started,
        "when": f"{started:%H:%M}" if started.date() == now.date() else f"{started:%a %Y-%m-%d %H:%M}",
        "times": times,
        "cause": _cause(run, times),
        "tools": list(dict.fromkeys(step["name"] for step in run.steps)),
        "changes": [brief(each["summary"], 2 * LONGEST) for each in made],
        "outcome": " ".join(filter(None, outcome)),
        "why": _why(run, trail, made),
    }


def _made(trail: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The `applying` entries whose call then succeeded."""
    made, begun = [], None
    for entry in trail:
        if entry["kind"] == "applying":
            begun = entry["data"]
        elif entry["kind"] == "call":
            made += [begun] if begun and "result" in entry["data"] else []
            begun = None
    return made


def _cause(run: Run, times: int) -> str:
    if "automation" in run.trigger:
        often = f" {times} times, and last ran" if times > 1 else " and ran"
        automation = f"The automation {run.trigger['id']} in {run.trigger['note']}"
        return f"{automation} fired{often} “{brief(run.message, LONGEST)}”"
    if run.trigger["kind"] == "mcp":
        return f"The MCP client {run.agent} called “{brief(run.message, LONGEST)}”"
    if not run.message:
        return f"You ran the scene {run.agent}"
    where = "" if run.trigger["kind"] == "console" else f" in {run.trigger['note']}"
    return f"You asked {run.agent}{where} “{brief(run.message, LONGEST)}”"


def _why(run: Run, trail: list[dict[str, Any]], made: list[dict[str, Any]]) -> str:
    sure = {
        choice: chance
        for entry in trail
        if (entry["kind"], entry["name"]) == ("decision", "tool") and "result" in entry["data"]
        for choice, chance in list(entry["data"]["result"]["chances"].items())[:1]
    }
    chosen = [
        f"{name} ({sure[name]:.0%} sure)" if name in sure else name
        for name in dict.fromkeys(step["name"] for step in run.steps)
    ]
    reasons = [f"For that, {run.agent} chose {' and '.join(chosen)}."] if chosen else []
    if made:
        allowed = " or ".join(dict.fromkeys(map(allowed_words, made)))
        reasons.append(f"{'Each' if made[1:] else 'The'} change was made because {allowed}.")
    return " ".join(reasons)
