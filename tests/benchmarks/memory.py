"""Recall across a restart, a long thread, what memory costs, and whether feedback teaches.

The facts, questions and habits are model-written and model-labelled. All run on the agent benchmark's vault.
"""

import argparse
import json
import re
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from statistics import median
from uuid import uuid4

from notewright.cancel import Cancel
from notewright.workspace import Workspace
from tests import runtimes
from tests.benchmarks import cases
from tests.benchmarks.report import TASK_KINDS
from tests.benchmarks.sides import Side

DATA = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
MODEL = "bundled:smollm2-1.7b"


def right(workspace, facts, told=True):
    """How many of the questions, each in a thread of its own, get their fact."""
    count = 0
    for fact in facts:
        run = workspace.ask(fact["ask"])
        answer = run.answer
        # What a note happens to hold is not recalled.
        count += (holds := cases.has(answer, re.escape(fact["says"])) and not run.sources)
        if holds != told:
            print(f"  {fact['ask']!r}: {answer[:110]!r}", flush=True)
    return count


def recall(side, name):
    facts, corrections = DATA[name]["facts"], DATA[name]["corrections"]
    changes = sum(side.workspace.ask(each["say"], thread="told").status != "done" for each in facts)
    side.workspace.close()
    # Five hours on, so that the thread is promoted.
    workspace = side.workspace = Workspace(side.root, clock=lambda: cases.NOW + timedelta(hours=5))
    workspace.keep_up(Cancel())
    print(f"Recalled after a restart: {right(workspace, facts)}/{len(facts)}. Taken for a change: {changes}.")
    for each in corrections:
        workspace.ask(each["say"], thread="corrected")
    print(f"The newer fact wins: {right(workspace, corrections)}/{len(corrections)}.")
    for item in workspace.memory.facts():
        workspace.memory.forget(item.id)
    workspace.keep_up(Cancel(), now=True)
    gone = [*facts, *corrections]
    print(f"Recalled once forgotten: {right(workspace, gone, told=False)}/{len(gone)}.", flush=True)


def thread(side, name):
    """Most turns are quick task requests. The model answers each 50th from the thread."""
    workspace, longest, failed = side.workspace, 0, 0
    asks = ["What is overdue?", "What's due this week?", "What is 12 * 12?", "Show my tasks"]
    for turn in range(1, 501):
        run = workspace.ask(
            "Give me one tip for the week" if turn % 50 == 0 else asks[turn % 4], thread="long"
        )
        results = (
            each["data"].get("result")
            for each in workspace.runs.trail(run.id)
            if each["kind"] in ("model", "decision")
        )
        longest = max([longest, *(each["tokens"]["prompt"] for each in results if each)])
        failed += run.status != "done"
    window = workspace.models.get().info.window
    print(f"500 turns: {failed} failed. The longest prompt had {longest} of {window} tokens.")


def cost(side, name):
    """The same task requests with a full memory and with none, turn about."""
    workspace, seconds, good = side.workspace, {True: [], False: []}, {True: 0, False: 0}
    for fact in DATA["kept_aside"]["facts"]:
        workspace.memory.add(fact["say"], core=len(workspace.memory.core()) < 20)
    side.warm()
    chosen = [case for case in cases.load(name) if case.kind in TASK_KINDS]
    for number, case in enumerate(chosen * 2):
        for wanted in (True, False) if (number + number // len(chosen)) % 2 else (False, True):
            workspace.settings.change(memory=wanted, learning=wanted)
            # So that neither finds the other's prompt in the model.
            workspace.ask("What time is it in words?")
            result = side.run(case)
            seconds[wanted].append(result["seconds"])
            good[wanted] += result["right"]
    on, off = (sum(seconds[wanted]) for wanted in (True, False))
    print(f"With memory: {good[True]}/{2 * len(chosen)} right, median {median(seconds[True]):.2f} s.")
    print(
        f"Without: {good[False]} right, median {median(seconds[False]):.2f} s. In all, {on / off - 1:+.1%}."
    )


def feedback(side, name):
    """Someone with words of their own rates three requests of each habit. Three others are judged."""
    workspace, habits = side.workspace, DATA[name]["habits"]

    def ask(text, thread=None):
        run = workspace.ask(text, thread=thread or uuid4().hex, approve=True)
        cases.restore(side.root)
        return run, run.steps[0]["name"] if run.steps else ""

    def judged(learning):
        workspace.settings.change(learning=learning)
        return sum(ask(text)[1] == tool for tool, says in habits.items() for text in says[3:])

    for tool, says in habits.items():
        for text in says[:3] * 2:
            run, used = ask(text)
            options = (
                workspace.threads.turns(run.thread)[-1]["focus"]["asked"].get("tools", [])
                if run.question
                else []
            )
            if tool in options:
                ask(str(options.index(tool) + 1) if options[1:] else "yes", run.thread)
            else:
                workspace.learning.rate(run.id, 1 if used == tool else -1)
    total = 3 * len(habits)
    print(f"The right tool later, of {total}: {judged(True)} with learning, {judged(False)} without.")
    plain = [case for case in cases.load(name) if case.kind in TASK_KINDS]
    for learning in (False, True):
        workspace.settings.change(learning=learning)
        good = sum(side.run(case)["right"] for case in plain)
        print(f"Ordinary task requests after that, learning={learning}: {good}/{len(plain)}.")
    times = []
    for number in range(200):
        began = time.perf_counter()
        workspace.learning.advice("assistant", f"what is the lowdown {number}")
        times.append(1000 * (time.perf_counter() - began))
    print(f"Advice, with embedding the request: median {median(times):.1f} ms.")


def main():
    parts = {each.__name__: each for each in (recall, thread, cost, feedback)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--set", choices=cases.SETS, default="kept_aside")
    options = parser.parse_args()
    runtimes.model_file("smollm2-1.7b")
    runtimes.embedder()
    for part in options.parts.split(","):
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Side("guided", Path(folder), MODEL, "guided")) as side,
        ):
            side.workspace.settings.change(memory=True, learning=True)
            side.workspace.index.refresh()
            parts[part](side, options.set)


if __name__ == "__main__":
    main()
