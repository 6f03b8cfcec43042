"""What automations cost: a fire's overhead without the model, and the CPU that an idle app takes.

    python -m tests.benchmarks.automations [--only fires|idle] [--fires 60] [--seconds 60]

A fire is timed from the start of the scheduler's tick until its log entry is on disk and its notification
is in the inbox. The model answers at once. "Bare" is the same call or request, made directly.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from statistics import median, quantiles

import psutil

from notewright.blocks.replies import render
from notewright.vault.times import local_time
from notewright.workspace import Workspace
from tests.scripted import Scripted

ACTIONS = {
    "read": (
        'tool math.calculate{"expression": "6*7"}',
        lambda w: w.call("math.calculate", {"expression": "6*7"}),
    ),
    "write": (
        'tool notes.append{"path": "List.md", "text": "more"}',
        lambda w: w.call("notes.append", {"path": "List.md", "text": "more"}),
    ),
    "ask": ("ask Say hello", lambda w: w.ask("Say hello")),
}
# How many automations, in how many notes, and how many entries the one that fires has already.
LAYOUTS = {
    "1 automation": (1, 1, 0),
    "500 in 500 notes": (500, 500, 0),
    "500 in one note": (500, 1, 0),
    "500 in 500 notes, a log of 1,000 entries": (500, 500, 1000),
}
WARM_UP = 3


def others(now):
    """Schedules of every kind, none of which is due in the next 20 minutes."""
    far = now + timedelta(hours=6)
    minute = (now.minute + 40) % 60
    return [f"day {far:%H:%M}", f"{minute} {far.hour} * * 1-5", f"{minute} * * * *", "3 hours"]


@contextmanager
def vault(automations, notes, entries, first=("3 hours", "ask Say hello"), **options):
    """A new vault and home, with every automation approved. The first is at the top of its note."""
    with tempfile.TemporaryDirectory() as scratch:
        root, now = Path(scratch, "vault"), local_time()
        os.environ.update(NOTEWRIGHT_HOME=f"{scratch}/home", NOTEWRIGHT_CACHE=f"{scratch}/cache")
        root.mkdir()
        texts = [f"# Note {number}\n\nWhat this is about.\n\n" for number in range(notes)]
        for number in range(automations):
            every, do = (
                (others(now)[number % 4], f"ask What is new in project {number}?") if number else first
            )
            texts[number % notes] += f"```automation\nid: job-{number}\nevery: {every}\ndo: {do}\n```\n"
            log = [render("job-0", now, f"Result {old}.") for old in range(0 if number else entries)]
            texts[number % notes] += "".join("\n".join(entry) + "\n\n" for entry in log) or "\n"
        for name, text in [("List", "# List\n"), *((f"Note {n}", text) for n, text in enumerate(texts))]:
            (root / f"{name}.md").write_text(text, encoding="utf-8")
            # A file that has just changed is never taken from a cache.
            os.utime(root / f"{name}.md", (time.time() - 60,) * 2)
        with Workspace(root, **options) as workspace:
            for each in workspace.automations.current():
                workspace.automations.approve(each)
            assert [each.status for each in workspace.automations.current()] == ["active"] * automations
            yield workspace


def timed(work, times):
    """Milliseconds, as the median and the 95th percentile."""
    spans = []
    for _ in range(WARM_UP + times):
        began = time.perf_counter()
        work()
        spans.append((time.perf_counter() - began) * 1000)
    return f"{median(spans[WARM_UP:]):.1f} / {quantiles(spans[WARM_UP:], n=20, method='inclusive')[-1]:.1f}"


def time_fires(layout, action, times):
    do, bare = ACTIONS[action]
    now, model = [local_time()], Scripted(*["Hello."] * 2 * (WARM_UP + times))
    with vault(*layout, ("1 sec", do), model=model, clock=lambda: now[0]) as workspace:

        def fire():
            now[0] += timedelta(seconds=1)
            workspace.scheduler.tick()
            [job] = workspace.scheduler._jobs.values()
            job.result()

        figures = timed(fire, times), timed(lambda: bare(workspace), times)
        history = workspace.automations.history(workspace.automations.get("job-0"))
        assert {each.status for each in history} == {"done"}
        assert workspace.vault.read("Note 0.md").text.count("🤖") == layout[2] + WARM_UP + times
        return figures


def cpu_seconds(process):
    total = sum(process.cpu_times()[:4])
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total


def share(process, seconds):
    before, began = cpu_seconds(process), time.monotonic()
    time.sleep(seconds)
    return (cpu_seconds(process) - before) / (time.monotonic() - began)


def idle(layout, words, seconds):
    with vault(*layout) as workspace:
        workspace.call("reminders.add", {"text": "It schedules", "at": "in 1 sec"})
        child = subprocess.Popen(
            [sys.executable, "-m", "notewright", *words, workspace.vault.root],
            # With no PATH, it finds nothing to notify the desktop with.
            env={"QT_QPA_PLATFORM": "offscreen", **os.environ, "PATH": ""},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            process, deadline = psutil.Process(child.pid), time.monotonic() + 120
            # Until it has shown that it schedules, and its start-up and first indexing are over.
            while share(process, 3) > 0.1 or not workspace.inbox.unread():
                if child.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"`notewright {words[0]}` ended, or never came to rest.")
            used = share(process, seconds)
            assert child.poll() is None and workspace.inbox.unread() == 1
            return f"{used:.2%}"
        finally:
            child.terminate()
            child.wait()


def table(head, rows):
    for row in (head, ["---"] * len(head)):
        print("| " + " | ".join(row) + " |")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["fires", "idle"])
    parser.add_argument("--fires", type=int, default=60, help="how many to time in each row")
    parser.add_argument("--seconds", type=int, default=60, help="how long to watch each idle process")
    options = parser.parse_args()
    with socket.socket() as held:
        # Nothing answers here, so the person's own Ollama is left alone.
        held.bind(("127.0.0.1", 0))
        os.environ["OLLAMA_HOST"] = f"127.0.0.1:{held.getsockname()[1]}"
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
        os.environ.pop("NOTEWRIGHT_MODEL", None)
        if options.only != "idle":
            rows = (
                [action, name, *time_fires(layout, action, options.fires)]
                for action in ACTIONS
                for name, layout in LAYOUTS.items()
            )
            table(["Action", "Registered", "Fire, ms: median / p95", "Bare"], rows)
        if options.only != "fires":
            rows = (
                [
                    name,
                    *(
                        idle(LAYOUTS[name], words, options.seconds)
                        for words in (["serve", "--vault"], ["open"])
                    ),
                ]
                for name in ("1 automation", "500 in 500 notes")
            )
            table(["Idle, share of a core", "serve", "Window"], rows)


if __name__ == "__main__":
    main()
