"""A GGUF model, run by llama.cpp in a child process."""

import itertools
import json
import queue
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.folders import cache_dir
from notewright.models import child
from notewright.models.base import Listener, ModelInfo, Reply, Request, Scores, Tokens
from notewright.models.catalogue import cores
from notewright.models.header import trained_window
from notewright.models.llama.options import Options
from notewright.runs.events import Progress, Text, ignore

# The longest silence from a working process, which reports every batch and every token.
PATIENCE = 300.0
# More threads than this mostly wait for memory, or land on efficiency cores.
MAX_THREADS = 8

Inbox = queue.SimpleQueue[dict[str, Any]]


class _Process:
    """One life of the child. It ends when it has been idle for long enough."""

    def __init__(self, path: Path, options: Options, idle_seconds: float) -> None:
        states = cache_dir() / "states"
        self._child = child.spawn(
            "notewright.models.llama.worker", str(path), str(states), json.dumps(asdict(options))
        )
        self.pid = self._child.pid
        self.used = time.monotonic()
        self.announced = False
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._inboxes: dict[int, Inbox] = {}
        self._numbers = itertools.count(1)
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._receive, name="model-reader", daemon=True).start()
        threading.Thread(target=self._deliver, args=(idle_seconds,), name="model-writer", daemon=True).start()

    def begin(self, request: dict[str, Any], inbox: Inbox) -> int:
        """Send a request. Returns its number, or 0 if the process has ended."""
        with self._lock:
            if self._ended.is_set() or self._child.poll() is not None:
                return 0
            number = next(self._numbers)
            self._inboxes[number] = inbox
        self._send({"id": number, **request})
        return number

    def finish(self, number: int, answered: bool) -> None:
        with self._lock:
            self._inboxes.pop(number, None)
            self.used = time.monotonic()
        if not answered:
            self._send({"id": number, "do": "stop"})

    def _send(self, message: dict[str, Any]) -> None:
        # A lone surrogate, as in a badly encoded file name, becomes "?".
        self._outbox.put(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")

    def _deliver(self, idle_seconds: float) -> None:
        """On its own thread, since the pipe fills while the child starts."""
        assert self._child.stdin
        while not self._ended.is_set():
            with self._lock:
                left = idle_seconds - (0 if self._inboxes else time.monotonic() - self.used)
                if left <= 0:
                    self._ended.set()
                    break
            with suppress(queue.Empty, OSError, ValueError):
                self._child.stdin.write(self._outbox.get(timeout=left))
                self._child.stdin.flush()
        self._child.kill()

    def _receive(self) -> None:
        reason = (
            "The model's process stopped, perhaps for lack of memory. "
            f"It starts again with the next request. See {child.log_path()}."
        )
        for line in self._child.stdout or ():
            try:
                message = json.loads(line)
            except ValueError:
                continue
            if not message["id"]:
                reason = message["error"]
            elif inbox := self._inboxes.get(message["id"]):
                inbox.put(message)
        self.end(reason)
        child.end(self._child)

    def end(self, reason: str) -> None:
        with self._lock:
            self._ended.set()
            for inbox in self._inboxes.values():
                inbox.put({"error": reason})
        self._outbox.put(b"")
        self._child.kill()
        self._child.wait()


class Bundled:
    def __init__(self, name: str, path: Path, window: int, idle_seconds: float) -> None:
        window = min(window, trained_window(path))
        child.require_runtime()
        self.info = ModelInfo(name, local=True, window=window, native_tools=False, keeps_prefixes=True)
        self.options = Options(window, min(cores(), MAX_THREADS))
        self._path, self._idle_seconds = path, idle_seconds
        self._lock = threading.Lock()
        self._process: _Process | None = None
        self._counted = lru_cache(2048)(self._count)

    def count(self, text: str) -> int:
        return self._counted(text)

    def _count(self, text: str) -> int:
        return int(self._ask({"do": "count", "text": text}, Cancel(), ignore))

    def chat(self, request: Request, cancel: Cancel, listen: Listener) -> Reply:
        parts: list[str] = []

        def collect(event: Text | Progress) -> None:
            if isinstance(event, Text):
                parts.append(event.text)
            listen(event)

        asked = {
            "schema": request.schema,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
        }
        result = self._ask({"do": "chat", **_prompt(request), **asked}, cancel, collect)
        return Reply("".join(parts), cut=result["cut"], tokens=Tokens(*result["tokens"]))

    def score(self, request: Request, choices: Sequence[str], cancel: Cancel, listen: Listener) -> Scores:
        if not choices:
            return Scores(())
        result = self._ask({"do": "score", **_prompt(request), "choices": list(choices)}, cancel, listen)
        return Scores(tuple(result["logprobs"]), Tokens(*result["tokens"]))

    def warm(self, request: Request, cancel: Cancel, listen: Listener) -> None:
        self._ask({"do": "warm", **_prompt(request)}, cancel, listen)

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process.end("The model was closed while it worked. Ask again.")

    def _ask(self, request: dict[str, Any], cancel: Cancel, listen: Listener) -> Any:
        cancel.check()
        inbox: Inbox = queue.SimpleQueue()
        with self._lock:
            if not (self._process and (number := self._process.begin(request, inbox))):
                self._process = _Process(self._path, self.options, self._idle_seconds)
                if not (number := self._process.begin(request, inbox)):
                    raise ModelError(f"The model's process did not start. See {child.log_path()}.")
            process = self._process
        answered = False
        try:
            if not process.announced and request["do"] != "count":
                process.announced = True
                listen(Progress("Loading the model"))
            with cancel.calling(lambda: inbox.put({})):
                while not answered:
                    message = inbox.get(timeout=PATIENCE)
                    cancel.check()
                    if "text" in message:
                        listen(Text(message["text"]))
                    elif "progress" in message:
                        listen(Progress("Reading the prompt", *message["progress"]))
                    else:
                        answered = True
        except queue.Empty:
            reason = (
                f"The model was silent for {PATIENCE:.0f} seconds and was stopped. Ask again to restart it."
            )
            process.end(reason)
            raise ModelError(reason) from None
        finally:
            process.finish(number, answered)
        if "error" in message:
            raise ModelError(message["error"])
        return message["result"]


def _prompt(request: Request) -> dict[str, Any]:
    # Without native tools, a result is one more thing that the model is told.
    turns = [("user" if m.role == "tool" else m.role, m.text) for m in request.messages]
    return {"turns": turns, "stable": request.stable, "personal": any(m.personal for m in request.messages)}
