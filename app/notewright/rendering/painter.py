"""Formulas, charts and PDFs are made by a child process, which can be stopped and gives its memory back."""

import atexit
import json
import subprocess
import threading
from contextlib import suppress
from typing import Any

from notewright.errors import BadInput
from notewright.models import child

JOB_SECONDS = 60
IDLE_SECONDS = 30
KEPT_BYTES = 20_000_000


class NotYet(Exception):
    """It has not been drawn before, and the caller would not wait."""


class _Painter:
    def __init__(self) -> None:
        self._working = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._resting: threading.Timer | None = None
        atexit.register(self._kill)

    def ask(self, request: bytes, seconds: float) -> bytes:
        with self._working:
            if self._resting:
                self._resting.cancel()
            if self._process and self._process.poll() is not None:
                self._end()
            process = self._process = self._process or child.spawn("notewright.rendering.painting")
            assert process.stdin and process.stdout
            alarm, reply = _timer(seconds, process.kill), b""
            try:
                with suppress(OSError):
                    process.stdin.write(request + b"\n")
                    process.stdin.flush()
                    reply = process.stdout.readline()
            finally:
                alarm.cancel()
                if not reply.endswith(b"\n"):
                    self._end()
            self._resting = _timer(IDLE_SECONDS, self._rest)
        if reply.endswith(b"\n"):
            return reply
        fault = f"Drawing it took over {seconds:g} seconds or too much memory, and was stopped."
        return json.dumps({"fault": fault}).encode()

    def _rest(self) -> None:
        with self._working:
            if self._resting is threading.current_thread():
                self._end()

    def _end(self) -> None:
        if self._process:
            child.end(self._process)
        self._process = None

    def _kill(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()


def _timer(seconds: float, call: Any) -> threading.Timer:
    timer = threading.Timer(seconds, call)
    timer.daemon = True
    timer.start()
    return timer


_painter = _Painter()
_keeping = threading.Lock()
# Replies by request, the least recently used first. Faults are kept too, so a slow one costs its time once.
_kept: dict[bytes, bytes] = {}


def paint(job: str, *, patient: bool = True, **args: Any) -> Any:
    """The result of a function of `painting`, remembered. BadInput says why there is none."""
    request = json.dumps([job, args]).encode()
    reply = _kept.get(request)
    if reply is None and not patient:
        raise NotYet
    fresh = reply is None
    reply = reply or _painter.ask(request, JOB_SECONDS)
    with _keeping:
        _kept.pop(request, None)
        _kept[request] = reply
        spare = KEPT_BYTES - sum(len(key) + len(value) for key, value in _kept.items()) if fresh else 0
        while spare < 0:
            oldest = next(iter(_kept))
            spare += len(oldest) + len(_kept.pop(oldest))
    return _result(reply)


def paint_once(job: str, seconds: float, **args: Any) -> Any:
    return _result(_painter.ask(json.dumps([job, args]).encode(), seconds))


def _result(reply: bytes) -> Any:
    answer = json.loads(reply)
    if "fault" in answer:
        raise BadInput(answer["fault"])
    return answer["result"]
