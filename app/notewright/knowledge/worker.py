"""The child process for bulk work and for documents, whose parsers may crash or hang.

It takes one job at a time, as a line of JSON, and answers with one.
"""

import faulthandler
import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput, ModelError, NotewrightError
from notewright.knowledge import reading, vectors
from notewright.knowledge.documents import extract
from notewright.knowledge.tables import Broken, Tables
from notewright.models import child
from notewright.models.embedders import Embedders
from notewright.models.llama.parent import lines_from_parent
from notewright.settings import Settings

JOB_SECONDS = 120.0
FAULT = "crashed its reader or took too long. Save it again from its program, or split it."
# The errors that keep their kind on the way to the parent.
_ERRORS = {kind.__name__: kind for kind in (BadInput, ModelError)}


class Died(NotewrightError):
    """The child crashed on the job, or ran out of time."""


def parts_of(file: Path, cancel: Cancel) -> list[dict[str, str]]:
    """A document's parts, extracted in a child of its own."""
    worker = Worker()
    try:
        with cancel.calling(worker.stop):
            return list(worker.do(extract=str(file)))
    except Died as error:
        raise BadInput(f"{file.name} {FAULT}") from error
    except NotewrightError:
        cancel.check()
        raise
    finally:
        worker.end()


class Worker:
    """The parent's end. The child starts with the first job. Without tables, it can only extract."""

    def __init__(self, tables: Tables | None = None) -> None:
        self._tables = tables
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def do(self, **job: Any) -> Any:
        if self._process and self._process.poll() is not None:
            self.end()
        if not self._process:
            self._process = child.spawn(__name__, str(self._tables.folder) if self._tables else "")
            if self._stopped or not self._answer():
                raise NotewrightError(f"The indexer did not start. See {child.log_path()}.")
        generation, pipe = self._tables.generation if self._tables else 0, self._process.stdin
        assert pipe
        with suppress(OSError):
            pipe.write(json.dumps(job | {"seconds": JOB_SECONDS}).encode() + b"\n")
            pipe.flush()
        answer = self._answer()
        if not answer:
            raise (NotewrightError if self._stopped else Died)(
                f"The indexer stopped. See {child.log_path()}."
            )
        if "broken" in answer:
            self.end()
            raise Broken(answer["broken"], generation)
        if "error" in answer:
            raise _ERRORS.get(answer["kind"], NotewrightError)(answer["error"])
        return answer["result"]

    def stop(self) -> None:
        """Break off the job for good. For any thread."""
        self._stopped = True
        if process := self._process:
            process.kill()

    def end(self) -> None:
        process, self._process = self._process, None
        if process:
            child.end(process)

    def _answer(self) -> Any:
        assert self._process and self._process.stdout
        line = self._process.stdout.readline()
        if line.endswith(b"\n"):
            return json.loads(line)
        self.end()
        return None


def main(folder: Path) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    # A parser that prints must not be taken for an answer.
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(5)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=lambda: list(map(jobs.put, lines_from_parent())), daemon=True).start()
    tables, settings = Tables(folder), Settings()
    embedders = Embedders(settings)
    answer: dict[str, Any] = {"result": "ready"}
    while True:
        print(json.dumps(answer), file=answers)
        job = json.loads(jobs.get())
        # This timer needs no Python to run, so it ends even a parser that holds the interpreter.
        faulthandler.dump_traceback_later(job["seconds"], exit=True)
        try:
            if "extract" in job:
                answer = {"result": [asdict(part) for part in extract(Path(job["extract"]))]}
            elif "read" in job:
                reading.read(tables, Path(job["root"]), job["read"], tuple(job["skip"]))
                answer = {"result": None}
            else:
                settings.embedder, settings.allow_remote = job["embedder"], job["allow_remote"]
                embedder = embedders.search_embedder()
                if embedder.name != job["name"]:
                    raise ModelError("The embedder changed while it was in use. Open the vault again.")
                answer = {"result": vectors.embed_some(tables, embedder, job["embed"])}
        except Broken as error:
            answer = {"broken": str(error)}
        except NotewrightError as error:
            kind = next((name for name, each in _ERRORS.items() if isinstance(error, each)), "")
            answer = {"error": str(error), "kind": kind}
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
