"""A side of the comparison: one model and strategy, with its own home, vault and open workspace."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from uuid import uuid4

import httpx
import psutil

from notewright.errors import NotewrightError
from notewright.settings import Settings
from notewright.workspace import Workspace
from tests.benchmarks.bfcl import fault
from tests.benchmarks.cases import NOW, restore, snapshot
from tests.benchmarks.first_call import first_call
from tests.benchmarks.judge import Turn, judge

ASK = """
import sys
from datetime import datetime
from notewright.workspace import Workspace
root, now, message, thread = sys.argv[1:]
with Workspace(root, clock=lambda: datetime.fromisoformat(now)) as workspace:
    print(workspace.ask(message, thread=thread, approve=True).id, flush=True)
"""


class Side:
    def __init__(self, name, folder, model, strategy, *, ollama=None, fixed=None):
        self.name, self.model = name, model
        self.home, self.root = folder / name / "home", folder / name / "vault"
        self.peak_bytes, self.watched = 0, True
        self._ollama, self._fixed = ollama, fixed
        self.root.mkdir(parents=True, exist_ok=True)
        restore(self.root)
        self.activate()
        # Each request must stand by itself. `tests.benchmarks.memory` measures what these two change.
        Settings().change(strategies={model: strategy}, idle_minutes=24 * 60, memory=False, learning=False)
        self.workspace = self._open()

    def activate(self):
        """The app reads these when it needs them, and the sides take turns in one process."""
        os.environ.update(NOTEWRIGHT_HOME=str(self.home), NOTEWRIGHT_MODEL=self.model)
        if self._ollama:
            os.environ["OLLAMA_HOST"] = self._ollama

    def warm(self):
        self.activate()
        self.workspace.warm()

    def close(self):
        self.workspace.close()

    def run(self, case, *, agent="assistant", extra_tools=(), restart=False):
        """Run a request on the pristine vault, timing its last turn. A restart is timed with it."""
        self.activate()
        restore(self.root)
        self.workspace.index.refresh()
        thread, turns = f"{case.id}-{uuid4().hex[:8]}", []
        for message in [*case.before, case.say]:
            start = time.perf_counter()
            if restart:
                run, seconds = self._restarted(message, thread)
            else:
                run = self.workspace.ask(message, agent=agent, thread=thread, approve=True)
                seconds = time.perf_counter() - start
            # The app turns Ctrl+C into a cancelled run.
            if run.status == "cancelled":
                raise KeyboardInterrupt
            turns.append(Turn(run.answer, snapshot(self.root), run.status, run.steps))
        return asdict(judge(case, turns, extra_tools)) | {
            "set": case.set,
            "restart": restart,
            "before": [
                {"request": say, "answer": t.answer} for say, t in zip(case.before, turns, strict=False)
            ],
            "steps": run.steps,
            "answer": run.answer,
            "error": run.error,
            "seconds": seconds,
            "usage": run.usage,
            "run": run.id,
        }

    def run_bfcl(self, case):
        self.activate()
        start = time.perf_counter()
        try:
            call = first_call(self.workspace, case.tools, case.say)
            reason = fault(case, call)
        except NotewrightError as error:
            call, reason = None, str(error)
        seconds = time.perf_counter() - start
        return {"right": not reason, "reason": reason, "call": call and asdict(call), "seconds": seconds}

    def _open(self):
        return Workspace(self.root, model=self._fixed, clock=lambda: NOW)

    def _restarted(self, message, thread):
        """The run, and the time from starting a new Python to its answer."""
        self._stop()
        # That process would count on top of this one.
        self.watched, start = False, time.perf_counter()
        command = [sys.executable, "-c", ASK, self.root, NOW.isoformat(), message, thread]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            run = process.stdout.readline().strip()
            seconds = time.perf_counter() - start
        self.watched, self.workspace = True, self._open()
        return self.workspace.runs.get(run), seconds

    def _stop(self):
        self.workspace.close()
        if not self._ollama:
            return
        base = self._ollama if "://" in self._ollama else f"http://{self._ollama}"
        with httpx.Client(base_url=base, trust_env=False, timeout=60) as client:
            body = {"model": self.model.removeprefix("ollama:"), "keep_alive": 0}
            client.post("/api/generate", json=body).raise_for_status()
            for _ in range(300):
                if not client.get("/api/ps").json()["models"]:
                    return
                time.sleep(0.1)
        raise NotewrightError("Ollama did not unload the model, so a restart cannot be timed.")


class MemoryWatch:
    """Samples each side's resident memory: this process, which they share, and the side's own children."""

    def __init__(self, sides):
        self._sides = sides
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stopped.set()
        self._thread.join()

    def sample(self):
        me = psutil.Process()
        own, ollama, bundled = me.memory_info().rss, 0, 0
        for child in me.children(recursive=True):
            with suppress(psutil.Error):
                if "ollama" in child.name() or "ollama" in child.parent().name():
                    ollama += child.memory_info().rss
                else:
                    bundled += child.memory_info().rss
        for side in self._sides if all(side.watched for side in self._sides) else ():
            side.peak_bytes = max(
                side.peak_bytes, own + (ollama if side.model.startswith("ollama:") else bundled)
            )

    def _watch(self):
        while not self._stopped.wait(2):
            self.sample()
