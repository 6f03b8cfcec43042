"""The model's process. Usage: MODEL STATES OPTIONS.

It reads JSON lines {id, do, ...} and answers each with {id, text}, {id, progress}, then {id, result} or
{id, error}. Counting and stopping are handled at once; other requests run one at a time.
"""

import ctypes
import json
import os
import queue
import sys
import threading
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import llama_cpp

from notewright.errors import Cancelled, ModelError
from notewright.models.llama.context import Context
from notewright.models.llama.engine import Engine
from notewright.models.llama.options import Options
from notewright.models.llama.parent import lines_from_parent
from notewright.models.llama.vocabulary import Vocabulary

WARNING = 3


def _log(level: int, text: bytes, data: object) -> None:
    if level in (WARNING, WARNING + 1):
        os.write(2, text)


LOG = llama_cpp.llama_log_callback(_log)


def start_llama() -> None:
    llama_cpp.llama_log_set(LOG, ctypes.c_void_p())
    llama_cpp.llama_backend_init()


class Worker:
    def __init__(self, path: Path, states: Path, options: Options) -> None:
        self._path, self._states, self._options = path, states, options
        # Whatever a library prints goes to the log, not to the parent.
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self._vocabulary: Future[Vocabulary] = Future()
        self._requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._stops: dict[int, threading.Event] = {}

    def _send(self, number: int, message: dict[str, Any]) -> None:
        with self._writing:
            self._out.write(json.dumps({"id": number, **message}).encode() + b"\n")
            self._out.flush()

    def _prepare(self) -> None:
        """While the weights load."""
        try:
            self._vocabulary.set_result(Vocabulary(str(self._path)))
        except Exception as error:
            self._vocabulary.set_exception(error)
        else:
            _ = self._vocabulary.result().guide

    def _listen(self) -> None:
        for line in lines_from_parent():
            request = json.loads(line)
            number = request["id"]
            if request["do"] == "count":
                self._vocabulary.add_done_callback(partial(self._count, number, request["text"]))
            elif request["do"] != "stop":
                self._stops[number] = threading.Event()
                self._requests.put(request)
            elif stop := self._stops.get(number):
                stop.set()

    def _count(self, number: int, text: str, vocabulary: Future[Vocabulary]) -> None:
        if not vocabulary.exception():
            self._send(number, {"result": len(vocabulary.result().tokenize(text))})

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        start_llama()
        threading.Thread(target=self._prepare, daemon=True).start()
        try:
            context = Context(str(self._path), self._options, self._states)
            engine = Engine(self._path, self._states, self._vocabulary.result(), context)
        except ModelError as error:
            # No request has this id: the error is everyone's.
            self._send(0, {"error": str(error)})
            os._exit(1)
        while True:
            request = self._requests.get()
            number, answer = request.pop("id"), getattr(engine, request.pop("do"))
            send, context.stop = partial(self._send, number), self._stops[number]
            request["turns"] = tuple(map(tuple, request["turns"]))
            try:
                if not context.stop.is_set():
                    send({"result": answer(send, **request)})
            except ModelError as error:
                send({"error": str(error)})
            except Cancelled:
                pass
            del self._stops[number]


if __name__ == "__main__":
    Worker(Path(sys.argv[1]), Path(sys.argv[2]), Options(**json.loads(sys.argv[3]))).run()
