"""A run's values and times, node by node, for its scene's graph."""

from dataclasses import dataclass, replace
from pathlib import Path

from notewright.errors import BadInput
from notewright.mods.mods import Mods
from notewright.runs.events import NodeState
from notewright.runs.records import Runs
from notewright.runs.run import Run
from notewright.scenes.catalog import Catalog
from notewright.scenes.watch import start_of
from notewright.studio.graph.editing import OUTPUT
from notewright.studio.graph.opening import Opened, find_scene


@dataclass(frozen=True)
class Watched:
    run: Run
    # A node that did not run has none.
    states: dict[str, NodeState]
    # Of the scene's nodes as they were. Empty if the run recorded none.
    version: str


def watched(run_id: str, runs: Runs) -> Watched:
    run, version = runs.get(run_id), ""
    states: dict[str, NodeState] = {}
    # A run ends once for each approval that it waits for, and each part is a node's time.
    for ending in (entry["data"] for entry in runs.trail(run_id) if entry["kind"] == "end"):
        version = ending.get("version") or version
        for state in (NodeState(**each) for each in ending.get("nodes", [])):
            before = states[state.name].seconds if state.name in states else 0
            states[state.name] = replace(state, seconds=before + state.seconds)
    if run.status == "done":
        states[OUTPUT] = NodeState(OUTPUT, "done", start_of(run.answer))
    return Watched(run, states, version)


def scene_of(run_id: str, runs: Runs, catalog: Catalog, mods: Mods) -> Opened:
    """As it is now."""
    if not (start := runs.start(runs.get(run_id).id)):
        raise BadInput(f"The trail of run {run_id} has expired, so it cannot be shown on its graph.")
    return find_scene(start.get("scene") or Path(start["file"]), catalog, mods)
