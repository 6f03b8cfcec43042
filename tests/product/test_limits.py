"""Input far past each limit gets a message, from a real process that may not take 1 GB."""

import gzip
import json
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

resource = pytest.importorskip("resource")
CAP = 10**9


def command(root, *words, **variables):
    done = subprocess.run(
        [sys.executable, "-m", "notewright", *map(str, words), "--vault", root],
        capture_output=True,
        text=True,
        env=os.environ | variables,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    assert "Traceback" not in done.stderr and "met a bug" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def huge(file):
    with file.open("wb") as stream:
        stream.truncate(3 * CAP)
    return file


def test_a_huge_note_is_refused_and_hides_no_other(root):
    huge(root / "Big.md")
    huge(root / "Big.pdf")
    (root / "Small.md").write_text("- [ ] Mend the fence\n")
    assert "over 20 MB" in command(root, "tool", "notes.append", '{"path": "Big.md", "text": "x"}')
    assert "100 MB" in command(root, "tool", "documents.read", '{"path": "Big.pdf"}')
    assert "Mend the fence" in command(root, "tasks")
    assert "Mend the fence" in command(root, "search", "fence")
    assert (root / "Big.md").stat().st_size == 3 * CAP


def test_scenes_and_settings(root, tmp_path, home):
    assert "over 20 MB" in command(root, "scenes", "check", huge(tmp_path / "big.json"))
    (deep := tmp_path / "deep.json").write_text("[" * 500_000)
    assert "nested too deeply" in command(root, "scenes", "check", deep)
    huge(home / "settings.json")
    assert "over 20 MB" in command(root, "tasks")


def test_a_zip_that_unpacks_to_a_gigabyte(root, tmp_path):
    with zipfile.ZipFile(
        bomb := tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("mod.json", json.dumps({"format": 1, "id": "bomb"}))
        with archive.open("word/document.xml", "w") as part:
            for _ in range(100):
                part.write(bytes(CAP // 100))
    assert "20 MB" in command(root, "mods", "install", bomb)
    bomb.rename(root / "Bomb.docx")
    assert "MB when unpacked" in command(root, "tool", "documents.read", '{"path": "Bomb.docx"}')


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25))


@pytest.mark.parametrize(
    ("yaml", "fault"),
    [
        (LAUGHS, "too large"),
        ("a: " + "[" * 50_000, "too deeply"),
        ("a: {b: c}\n" * 1_500_000, "characters long"),
    ],
    ids=["aliases", "depth", "length"],
)
def test_yaml(root, yaml, fault):
    (root / "Bad.base").write_text(yaml)
    assert fault in command(root, "table", "Bad.base")


def test_front_matter_past_the_limits_hides_no_note(root):
    (root / "Bad.md").write_text(f"---\n{LAUGHS}tags: {{k: *a25}}\n---\nMend the fence.\n")
    assert "Bad.md:" in command(root, "search", "fence")


@pytest.mark.parametrize(("packing", "fault"), [("identity", "over 20 MB"), ("gzip", "compressed its reply")])
def test_a_model_that_never_stops(root, packing, fault):
    block = b"data: " + b"x" * 100_000

    class Endless(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(200)
            self.send_header("Content-Encoding", packing)
            self.end_headers()
            try:
                while True:
                    self.wfile.write(gzip.compress(block) if packing == "gzip" else block)
            except OSError:
                return

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        said = command(root, "ask", "Hello", NOTEWRIGHT_MODEL="openai:x", NOTEWRIGHT_OPENAI_URL=url)
        server.shutdown()
    assert fault in said
