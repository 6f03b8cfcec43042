"""Child processes for llama.cpp, whose failures abort, and indexing. A child ends when its parent does."""

import importlib.util
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from notewright.errors import ModelError
from notewright.folders import cache_dir, make_private

LOG_BYTES = 1_000_000
NICER = 5
ENVIRONMENT = {
    # The thread pool of numpy's BLAS is never used and slows the start.
    "OPENBLAS_NUM_THREADS": "1",
    # OpenMP's threads otherwise spin for milliseconds at each step, waiting for one that another program
    # has pushed off its core. On a busy machine that makes the model many times slower.
    "GOMP_SPINCOUNT": "3000",
}


def has_runtime() -> bool:
    return all(importlib.util.find_spec(name) for name in ("llama_cpp", "llguidance", "gguf", "jinja2"))


def require_runtime() -> None:
    if not has_runtime():
        raise ModelError(
            "This installation has no llama.cpp, so it cannot run a model file. "
            'Install Notewright with its "bundled" extra, or start Ollama.'
        )


def log_path() -> Path:
    return cache_dir() / "llama.log"


def spawn(module: str, *args: str) -> "subprocess.Popen[bytes]":
    log = log_path()
    try:
        make_private(log.parent)
        log.touch(mode=0o600)
        with log.open("wb" if log.exists() and log.stat().st_size > LOG_BYTES else "ab") as errors:
            process = subprocess.Popen(
                # -P: a Python file in the current folder, which may be a vault, must not be imported.
                [sys.executable, "-P", "-m", module, *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={**ENVIRONMENT, **os.environ},
                # Ctrl+C is for the parent, which cancels the request and keeps the model. Not a session
                # of its own: Linux shares the processor evenly between those, however nice they are.
                process_group=0,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise ModelError(f"Cannot start a child process: {error.strerror}. Check {log.parent}.") from error
    if sys.platform != "win32":
        # Typing comes first. Its threads, which start later, inherit this.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + NICER)
    return process


def end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        if pipe:
            with suppress(OSError):
                pipe.close()
