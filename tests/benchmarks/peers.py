"""Whether the assistant hands a request to the right mod's agent, and keeps the ordinary ones.

    python -m tests.benchmarks.peers [--only routing|answers]

The tutorial's mod, read from docs/mods.md, and three bundled mods are on. For routing, a run stops once it
has chosen: at the call of a peer, or before the model first writes. The ordinary requests are the tuning
set's first messages. Those for the mods are model-written and model-labelled, and are none of their examples.
"""

import argparse
import os
import re
import shutil
import tempfile
import time
from pathlib import Path
from unittest import mock

from notewright.agents.calls import Calls
from notewright.cancel import Cancel
from notewright.errors import Cancelled
from notewright.runs.events import ToolStarted
from notewright.runs.run import every_step
from notewright.workspace import Workspace
from tests.benchmarks.automations import table
from tests.benchmarks.cases import HERE, NOW, load
from tests.reference import ROOT

FOR_PEERS = {
    "ask_barista": [
        "How much coffee for 3 cups?",
        "what's the water to beans ratio for eight mugs",
        "I'm brewing for seven guests",
        "I'd like to try the Colombian beans",
        "ask the barista about a pot for 2",
    ],
    "ask_tutor": [
        "flashcards for the Running note please",
        "can you quiz me about Lisbon",
        "drill me on my Spanish vocabulary",
        "I have an exam, make cards out of [[Ideas]]",
    ],
    "ask_minutes": [
        "get the action items from Monday's standup",
        "convert the retro meeting into tasks",
        "what to-dos came out of the vendor call? add them",
    ],
    "ask_reviewer": [
        "do the weekly review",
        "recap my week for me",
        "how has this week been",
        "store a review of this week as a note",
    ],
}
# Messages of one thread, each with what its answer must hold.
ANSWERS = [
    ("How much coffee for 3 cups?", ["45 g", "750 ml"]),
    ("and for 6?", ["90 g", "1500 ml"]),
    ("I'd like to try the Colombian beans", ["Try Colombian", "Coffee/Inbox"]),
    ("What is overdue?", ["overdue"]),
]


def chosen(workspace, message):
    """The peer that is asked, else the decider's first choice."""
    cancel = Cancel()

    def watch(event):
        if isinstance(event, ToolStarted):
            cancel.set()

    with mock.patch.object(Calls, "chat", side_effect=Cancelled):
        run = workspace.ask(message, emit=watch, cancel=cancel)
    assert run.status != "error", run.error
    asked = [step["name"] for step in run.steps if "peer" in step]
    decisions = (e for e in workspace.runs.trail(run.id) if (e["kind"], e["name"]) == ("decision", "tool"))
    first = next(decisions)["data"]["result"]["choice"]
    return asked[0] if asked else f"unsure of {first}" if first.startswith("ask_") else first


def routing(workspace):
    wanted = [(say, name) for name, says in FOR_PEERS.items() for say in says]
    missed = [(say, got) for say, name in wanted if (got := chosen(workspace, say)) != name]
    ordinary = list(dict.fromkeys([*case.before, case.say][0] for case in load("tuning")))
    taken = [(say, got) for say in ordinary if "ask_" in (got := chosen(workspace, say))]
    rows = [
        ["Requests for a mod that reach its agent", f"{len(wanted) - len(missed)}/{len(wanted)}"],
        ["Ordinary requests that the assistant keeps", f"{len(ordinary) - len(taken)}/{len(ordinary)}"],
    ]
    table(["Routing", "Right"], rows)
    table(["Wrong", "Went to"], map(list, missed + taken))


def answers(workspace):
    def row(message, parts):
        began = time.perf_counter()
        run = workspace.ask(message, thread="coffee", approve=True)
        calls = ", ".join(step["name"] for step in every_step(run.steps))
        right = "yes" if all(part in run.answer for part in parts) else "NO"
        answer = (run.answer or run.error).partition("\n")[0]
        return [message, calls, answer, right, f"{time.perf_counter() - began:.1f}"]

    table(["Message", "Calls", "Answer", "Right", "Seconds"], (row(*each) for each in ANSWERS))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["routing", "answers"])
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NOTEWRIGHT_HOME"] = f"{scratch}/home"
        os.environ.setdefault("NOTEWRIGHT_MODEL", "bundled:smollm2-1.7b")
        page = (ROOT / "docs" / "mods.md").read_text(encoding="utf-8")
        for path, text in re.findall(r"(?ms)^`(coffee/[^`]+)`\n\n```\w+\n(.*?)^```$", page):
            (file := Path(scratch, path)).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        with Workspace(shutil.copytree(HERE / "vault", f"{scratch}/vault"), clock=lambda: NOW) as workspace:
            assert workspace.models.embedder(), "Download the embedder first: notewright models pull"
            workspace.mods.install(Path(scratch, "coffee"))
            for mod in ("coffee", "flashcards", "meeting-tasks", "weekly-review"):
                workspace.mods.enable(mod)
            for name, part in (("routing", routing), ("answers", answers)):
                if only in (None, name):
                    part(workspace)


if __name__ == "__main__":
    main()
