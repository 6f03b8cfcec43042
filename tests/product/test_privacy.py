"""The main job tries no connection, by strace's record, and what the app keeps is for its owner alone."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from notewright import backups
from notewright.settings import Settings, set_paused
from notewright.store.database import Database
from notewright.studio.graph.saving import new_scene
from notewright.workspace import starter_vault
from tests import runtimes
from tests.scripted import call

ALONE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LOOPBACK = ("127.0.0.1", "::1")
# What these hold is the person's to edit and share. Only the folders themselves are the app's.
OWN_FILES = ("mods", "mods-old", "scenes", "skills", "Starter vault")

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has neither strace nor file modes.")


@pytest.fixture(autouse=True)
def lax_umask():
    """So that a file is private only if the app has made it so."""
    before = os.umask(0o022)
    yield
    os.umask(before)


def works(*words):
    return bool(shutil.which(words[0])) and subprocess.run(words, capture_output=True).returncode == 0


@pytest.fixture
def traced(tmp_path):
    """Runs a program, and gives its output and the (address, port) pairs that it tried.

    Where the system allows it, that is in a network namespace that has only loopback.
    """
    if not shutil.which("strace"):
        runtimes.missing("strace is needed")
    watch = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    watch += ["-e", "signal=none", "-o", str(log := tmp_path / "calls")]
    if works(*ALONE, *watch, "true"):
        watch = [*ALONE, *watch]
    elif not works(*watch, "true"):
        pytest.skip("This system does not let us trace a process.")

    def traced(*words, **variables):
        env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()} | variables
        done = subprocess.run([*watch, *map(str, words)], env=env, capture_output=True, text=True)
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
    (cache := tmp_path / "cache").mkdir(0o755)
    home.mkdir(0o755)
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
    kept = kept_in(home, cache)
    assert {"state.sqlite", "index.sqlite", "window.json", "window.log", "llama.log"} <= {
        f.name for f in kept
    }
    assert {".state", ".npy"} <= {file.suffix for file in kept}
    assert open_to_others(kept) == []


@pytest.mark.parametrize("was_there", [False, True])
def test_each_state_file_and_folder_is_private_by_its_own_mode(home, root, tmp_path, open_with, was_there):
    if was_there:
        home.mkdir(0o755)
    (root / "Note.md").write_text("Dig.\n")
    (root / "Notes.base").write_text("views: [{order: [price]}]\n")
    workspace, _ = open_with(call("append_note", title="Note", text="Sow."), "Done.")
    workspace.undo(workspace.ask("Add Sow. to Note", approve=True).id)
    workspace.call("notes.rename", {"path": "Note.md", "to": "Plan.md"})
    workspace.call("tables.query", {"table": "Notes"})
    workspace.index.refresh()
    workspace.recover_typing()
    workspace.tidy()
    workspace.call("skills.propose", {"name": "dig", "description": "Digging.", "text": "Dig deep."})
    workspace.skill_drafts.accept("dig", "user")
    for name in ("kept", "gone"):
        workspace.mods.new(name)
        workspace.mods.enable(name)
    workspace.mods.remove("gone")
    new_scene("mine", workspace.catalog)
    Settings.load().change(keep_days=45)
    starter_vault()
    backups.back_up(root, backup := tmp_path / "saved.backup")
    backups.restore(root, backup)
    older = Database(workspace.state.path.with_name("older.sqlite"))
    for count in (1, 2):
        older.migrate(["SELECT 1"] * count)
    older.close()
    set_paused(True)

    # While the vault is open, since SQLite removes its side files on closing.
    kept = [backup, *kept_in(home)]
    assert {"state.sqlite-wal", "state.sqlite-shm", "older-before-2.backup"} <= {file.name for file in kept}
    assert open_to_others(kept) == []
    workspace.close()
    assert open_to_others(kept_in(home)) == []
    # A folder that the person made may be one that they share, and notes are made as any editor would.
    assert open_to_others([home, root / "Plan.md"]) == [home] * was_there + [root / "Plan.md"]


def kept_in(*tops):
    return [
        file
        for top in tops
        for file in top.rglob("*")
        if not file.is_symlink() and not (file.parent != top and file.relative_to(top).parts[0] in OWN_FILES)
    ]


def open_to_others(files):
    return [file for file in files if file.stat().st_mode & 0o077]
