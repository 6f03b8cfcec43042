"""Real runtimes for tests and benchmarks. What is missing skips the test, except in CI, where it fails it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import httpx
import psutil
import pytest

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.folders import cache_dir
from notewright.models import download
from notewright.models.catalogue import catalogue
from notewright.models.child import has_runtime
from notewright.models.embedder import Embedder
from notewright.runs.events import ignore

TINY = "smollm2-135m"
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)

# Read on import, before each test is given a cache of its own.
CACHE = cache_dir()
_failures = {}


def missing(reason):
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


@contextmanager
def _downloading(name, cache):
    if name not in _failures:
        try:
            with mock.patch.dict(os.environ, NOTEWRIGHT_CACHE=str(cache)):
                yield
            return
        except ModelError as error:
            _failures[name] = f"Cannot download {name}: {error}"
    missing(_failures[name])


def model_file(name=TINY) -> Path:
    """A bundled model's GGUF file, downloaded once and kept."""
    if not has_runtime():
        missing("llama-cpp-python is not installed")
    name = name.removeprefix("bundled:")
    if (path := CACHE / "models" / f"{name}.gguf").is_file():
        return path
    # Kept apart, or the app would take the tiny model for its own instead of offering a useful one.
    with _downloading(name, CACHE / "tests" if name == TINY else CACHE):
        entry = catalogue().entry(name).model_copy(update={"fallback": ""})
        return download.pull_model(entry, ignore, Cancel()).path


def embedder() -> Embedder:
    with _downloading("the embedder", CACHE):
        download.pull_embedder(ignore, Cancel())
        return Embedder(catalogue().embedder_dir)


@contextmanager
def ollama_server(models: dict[str, Path], templates: dict[str, str] | None = None):
    """Start an Ollama of our own with these models, and give its host:port."""
    program = shutil.which("ollama")
    if not program:
        missing("ollama is not on PATH")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory(prefix="ollama", ignore_cleanup_errors=True) as home:
        env = {key: value for key, value in os.environ.items() if not key.startswith("OLLAMA_")}
        env |= {"HOME": home, "USERPROFILE": home, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
        log = Path(home, "log")
        with log.open("wb") as output:
            server = subprocess.Popen([program, "serve"], env=env, stdout=output, stderr=output)
        try:
            while not _answers(host):
                assert server.poll() is None, log.read_text(errors="replace")
                time.sleep(0.05)
            for name, path in models.items():
                recipe, template = Path(home, "Modelfile"), (templates or {}).get(name, CHATML)
                recipe.write_text(f'FROM "{path}"\nTEMPLATE """{template}"""\nPARAMETER stop "<|im_end|>"\n')
                made = subprocess.run([program, "create", name, "-f", recipe], env=env, capture_output=True)
                assert made.returncode == 0, made.stderr.decode(errors="replace")
            yield host
        finally:
            runners = psutil.Process(server.pid).children(recursive=True) if server.poll() is None else []
            server.terminate()
            server.wait()
            for runner in psutil.wait_procs(runners, timeout=1)[1]:
                runner.kill()


def _answers(host):
    try:
        return httpx.get(f"http://{host}/api/version", trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False
