"""The main job where there is only loopback, with every attempt to connect written down by strace."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import runtimes

ALONE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LOOPBACK = ("127.0.0.1", "::1")


@pytest.fixture
def traced(tmp_path):
    """Runs a program there, and gives its output and the (address, port) pairs that it tried."""
    if not all(map(shutil.which, ("unshare", "ip", "strace"))):
        runtimes.missing("unshare, ip and strace are needed")
    watch = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    watch += ["-e", "signal=none", "-o", str(log := tmp_path / "calls")]
    if subprocess.run([*ALONE, *watch, "true"], capture_output=True).returncode:
        pytest.skip("This system does not let us make a network namespace and trace in it.")

    def traced(*words, **variables):
        env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()} | variables
        done = subprocess.run([*ALONE, *watch, *map(str, words)], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        tried = re.findall(r'sin6?_port=htons\((\d+)\)[^}]*?"([^"]+)"', log.read_text(errors="replace"))
        return done.stdout, {(address, int(port)) for port, address in tried}

    return traced


def test_the_trace_sees_an_attempt(traced, closed_port):
    attempt = f"import socket; socket.socket().connect_ex(('127.0.0.1', {closed_port}))"
    assert traced(sys.executable, "-c", attempt)[1] == {("127.0.0.1", closed_port)}


def test_the_main_job_tries_no_connection_and_keeps_its_files_private(
    traced, root, home, tmp_path, closed_port
):
    model = runtimes.model_file()
    runtimes.embedder()
    (cache := tmp_path / "cache").mkdir()
    (cache / "models").symlink_to(runtimes.CACHE / "models")
    (root / "Boiler.md").write_text("The boiler was serviced in May.\n\n- [ ] Bleed it 📅 2020-01-01\n")
    (root / "Ask.md").write_text(
        "```ask chat\nWhen was the boiler serviced?\n```\n\n"
        '```automation\nid: late\nevery: hourly\ndo: tool tasks.list{"due": "overdue"}\n```\n'
    )

    job = Path(__file__).with_name("main_job.py")
    said, tried = traced(sys.executable, job, root, NOTEWRIGHT_MODEL=f"gguf:{model}")

    assert "serviced in May" in said and "The window is open." in said
    note = (root / "Ask.md").read_text(encoding="utf-8")
    assert "🤖 **chat**" in note and "Bleed it" in note
    # A look-up of a name would show too, as port 53. All that is allowed is to look for a local Ollama.
    assert tried <= {(address, closed_port) for address in LOOPBACK}
    kept = [home, *home.rglob("*"), *(file for file in cache.rglob("*") if not file.is_symlink())]
    assert any(file.name == "state.sqlite" for file in kept)
    assert [file for file in kept if not is_private(file, tmp_path)] == []


def is_private(file, top):
    """By its own mode, or that of a folder of ours around it."""
    return any(each.stat().st_mode & 0o077 == 0 for each in (file, *file.parents) if top in each.parents)
