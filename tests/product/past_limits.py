"""Input far past each limit, and a real process that may not take 1 GB. The benchmark uses them too."""

import gzip
import json
import os
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

CAP = 10**9
DEEP_JSON = "[" * 500_000


def _aliases(key):
    """One line that stands for some 80,000 values, which is within the limit."""
    lists = (f"&{key}x{n + 1} [{', '.join([f'*{key}x{n}'] * 4)}]" for n in range(7))
    return f"{key}: [&{key}x0 [x, x], {', '.join(lists)}]\n"


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25))
# Each with the words that name its limit.
YAML = {
    "aliases": (LAUGHS, "over 100,000 values"),
    "aliases in each key": ("".join(_aliases(f"k{n}") for n in range(300)), "over 100,000 values"),
    "brackets": ("a: " + "[" * 50_000 + "\n", "over 50 levels"),
    "lists in lists": ("a: " + "[b, " * 40_000 + "\n", "over 50 levels"),
    "indentation": ("".join(" " * n + "a:\n" for n in range(500)), "over 50 levels"),
    "length": ("".join(f"a{n}: {{b: c}}\n" for n in range(1_000_000)), "over 200,000 characters"),
    "length of plain keys": ("".join(f"a{n}: b\n" for n in range(1_000_000)), "over 200,000 characters"),
}


def command(root, *words, **variables):
    import resource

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


def bomb(file):
    """It passes for a mod or a Word document, and unpacks to a gigabyte."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("mod.json", json.dumps({"format": 1, "id": "bomb"}))
        with archive.open("word/document.xml", "w") as part:
            for _ in range(100):
                part.write(bytes(CAP // 100))
    return file


def endless(packing):
    block = b"data: " + b"x" * 100_000
    while True:
        yield gzip.compress(block) if packing == "gzip" else block


@contextmanager
def model_server(blocks, packing="identity"):
    """It answers each request with `blocks()`. Gives the variables that choose it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Encoding", packing)
            self.end_headers()
            try:
                for block in blocks():
                    self.wfile.write(block)
            except OSError:
                return

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            yield {"NOTEWRIGHT_MODEL": "openai:x", "NOTEWRIGHT_OPENAI_URL": url}
        finally:
            server.shutdown()
