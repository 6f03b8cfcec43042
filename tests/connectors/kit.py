"""Real servers for the tests: the SDK's, over stdio or on a port of the test's own."""

import json
import socket
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from notewright.folders import home_dir

SECRET = "s3cr3t-of-the-peer"


def until(ready, seconds=60):
    deadline = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


def configure(**servers):
    home_dir().mkdir(exist_ok=True)
    (home_dir() / "mcp.json").write_text(json.dumps({"mcpServers": servers}))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Peer:
    def __init__(self, log):
        self.log = log
        self.log.touch()
        self.url = ""
        self.headers = []
        # The Authorization header that it asks for, if any.
        self.wants = None

    def lines(self, start=""):
        return [line for line in self.log.read_text().splitlines() if line.startswith(start)]

    def pids(self):
        return [int(line.split()[1]) for line in self.lines("started")]

    def stdio(self, *flags, **more):
        script = str(Path(__file__).with_name("peer.py"))
        return {"command": sys.executable, "args": [script, str(self.log), *flags], **more}

    @contextmanager
    def http(self, port=0, legacy=False, **options):
        """With `legacy` it knows only the protocol that has a handshake and sessions."""
        import uvicorn
        from starlette.responses import Response

        from tests.connectors.peer import make

        app = make(self.log).streamable_http_app(**options)

        async def front(scope, receive, send):
            if scope["type"] == "http":
                headers = {name.decode(): value.decode() for name, value in scope["headers"]}
                self.headers.append(headers)
                if self.wants not in (None, headers.get("authorization")):
                    return await Response(status_code=401)(scope, receive, send)
                if legacy and (headers.get("mcp-method") == "server/discover" or scope["method"] == "GET"):
                    return await Response(status_code=405)(scope, receive, send)
            return await app(scope, receive, send)

        server = uvicorn.Server(
            uvicorn.Config(front, log_config=None, ws="none", timeout_graceful_shutdown=1)
        )
        with socket.create_server(("127.0.0.1", port)) as listener:
            self.port = listener.getsockname()[1]
            self.url = f"http://127.0.0.1:{self.port}/mcp"
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            until(lambda: server.started)
            try:
                yield self
            finally:
                server.should_exit = True
                thread.join()
