"""What mods add to start-up, and what the evaluator costs for each node.

    python -m tests.benchmarks.mods [--only start|nodes] [--mods 100] [--rounds 9]

Start-up is a whole new process, with no mods and with many that are installed and enabled, turn about. Each
mod is the one that `mods new` makes: an agent, a prompt, a tool, a setting and two test cases. Importing the
app takes most of the time, varies much and looks at no mod, so what the mods add is timed after it.

A node's cost is a whole run's time, with its record, over the scene's nodes. Beside it is the same work
done in plain Python, with the same template, expression or capability called directly.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from notewright.expressions.evaluate import evaluate
from notewright.scenes.templates import render
from notewright.workspace import Workspace
from tests.benchmarks.automations import table

COMMANDS = {
    "Run a built-in tool": ["scenes", "run", "clock"],
    "List every agent, as the window does": ["agents", "list"],
    "List the mods": ["mods", "list"],
}
CHILD = """
import sys, time
import notewright.automations.scheduler, notewright.mods.mods, notewright.workspace
from notewright.cli.app import run
began = time.perf_counter()
status = run(sys.argv[1:], None)
print((time.perf_counter() - began) * 1000, file=sys.stderr)
sys.exit(status)
"""
CHAINS, LENGTH = 100, 20
TEMPLATE, FORMULA = "{{ x | plus: 1 }}", "x + 1"
# Each kind's node, given the edge to the one before it, and the same step in plain Python.
KINDS = {
    "if": (lambda x: {"type": "if", "when": x, "then": x, "else": 0}, lambda x, w: x if x else 0),
    "template": (
        lambda x: {"type": "template", "text": TEMPLATE, "with": {"x": x}},
        lambda x, w: render(TEMPLATE, {"x": x}),
    ),
    "expr": (
        lambda x: {"type": "expr", "expr": FORMULA, "with": {"x": x}},
        lambda x, w: evaluate(FORMULA, {"x": x}, w.clock()),
    ),
    "scene": (lambda x: {"type": "scene", "id": "echo", "args": {"x": x}}, lambda x, w: {"x": x}["x"]),
    "capability, with its trail entry": (
        lambda x: {"type": "capability", "name": "math.calculate", "args": {"expression": x}},
        lambda x, w: w.call("math.calculate", {"expression": x}),
    ),
}


def milliseconds(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def start_up(scratch, count, rounds):
    vault, homes = scratch / "vault", {0: scratch / "bare", count: scratch / "modded"}
    os.environ["NOTEWRIGHT_HOME"] = str(homes[count])
    with Workspace(vault) as workspace:
        for number in range(count):
            workspace.mods.enable(workspace.mods.new(f"mod-{number}")["id"])
        agents = len(workspace.agents())
        assert sum("/" in agent["id"] for agent in workspace.agents()) == count
        refresh = median(milliseconds(workspace.catalog.refresh) for _ in range(200))

    def command(mods, words):
        """Milliseconds for the whole process, and after its imports."""
        line = [sys.executable, "-c", CHILD, *words, "--vault", vault, "--json"]
        env = os.environ | {"NOTEWRIGHT_HOME": str(homes[mods])}
        began = time.perf_counter()
        done = subprocess.run(line, env=env, capture_output=True, check=True)
        whole = (time.perf_counter() - began) * 1000
        assert words[0] != "agents" or len(json.loads(done.stdout)) == agents - count + mods
        return whole, float(done.stderr.split()[-1])

    def row(name, words, before=lambda: None):
        spans = {mods: [] for mods in homes}
        for _ in range(rounds):
            before()
            for mods in homes:
                spans[mods].append(command(mods, words))
        none, many = ([median(part) for part in zip(*each, strict=True)] for each in spans.values())
        return [
            name,
            *(f"{whole:.0f} / {after:.0f}" for whole, after in (none, many)),
            f"{many[1] - none[1]:+.0f}",
        ]

    def rows():
        yield from (row(name, words) for name, words in COMMANDS.items())
        yield row(
            "List every agent, once after the app or every mod has changed",
            ["agents", "list"],
            lambda: shutil.rmtree(homes[count] / "mods-checked"),
        )

    for mods in homes:
        command(mods, ["agents", "list"])
    table(["Start-up, median ms: whole / after imports", "No mods", f"{count} enabled", "Added"], rows())
    print(f"The catalog's refresh with {count} mods: {refresh:.2f} ms\n")


def node_cost(workspace, folder, kind, rounds):
    node, plain = KINDS[kind]
    nodes = {
        f"n{chain}_{step}": node(f"$n{chain}_{step - 1}" if step else "$input.x")
        for chain in range(CHAINS)
        for step in range(LENGTH)
    }
    name, output = kind.partition(",")[0], [f"$n{chain}_{LENGTH - 1}" for chain in range(CHAINS)]
    (folder / f"{name}.json").write_text(
        json.dumps({"format": 1, "id": name, "nodes": nodes, "output": output})
    )

    def by_scene():
        return workspace.run_scene(name, {"x": 1})[1]

    def by_hand():
        values = [1] * CHAINS
        for _ in range(LENGTH):
            values = [plain(value, workspace) for value in values]
        return values

    # The first run also checks the scene.
    assert by_scene() == by_hand()
    spans = [(milliseconds(by_scene), milliseconds(by_hand)) for _ in range(rounds)]
    scene, hand = (median(each) / len(nodes) for each in zip(*spans, strict=True))
    return [kind, f"{scene:.4f}", f"{hand:.4f}", f"{scene - hand:.4f}"]


def node_costs(scratch, rounds):
    os.environ["NOTEWRIGHT_HOME"] = str(scratch / "nodes")
    (folder := scratch / "nodes" / "scenes").mkdir(parents=True)
    args = {"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]}
    echo = {"format": 1, "id": "echo", "args": args, "nodes": {}, "output": "$input.x"}
    (folder / "echo.json").write_text(json.dumps(echo))
    with Workspace(scratch / "vault") as workspace:
        head = [f"{CHAINS * LENGTH:,} nodes, median ms each", "In a scene", "Plain Python", "The evaluator"]
        table(head, (node_cost(workspace, folder, kind, rounds) for kind in KINDS))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["start", "nodes"])
    parser.add_argument("--mods", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=9, help="how many times each is timed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "vault").mkdir()
        # No model is called. Naming one keeps anything from looking for an Ollama.
        os.environ.update(NOTEWRIGHT_CACHE=f"{scratch}/cache", NOTEWRIGHT_MODEL="bundled:smollm2-1.7b")
        if options.only != "nodes":
            start_up(Path(scratch), options.mods, options.rounds)
        if options.only != "start":
            node_costs(Path(scratch), options.rounds)


if __name__ == "__main__":
    main()
