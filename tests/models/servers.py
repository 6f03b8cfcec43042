"""A local HTTP server that does what a test tells it to, for the failures that a real one will not stage."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        self.close_connection = True
        self.server.seen.append(self)
        with suppress(ConnectionError):
            self.server.routes.get(self.path, lambda e: e.reply({"error": "no such page"}, 404))(self)

    do_POST = do_GET

    def log_message(self, *args):
        pass

    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"content_length": len(data), "connection": "close"} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, *chunks, prefix="", end=True):
        self.send_response(200)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            text = chunk if isinstance(chunk, str) else json.dumps(chunk, ensure_ascii=False)
            line = f"{prefix}{text}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        if end:
            self.wfile.write(b"0\r\n\r\n")

    def hang(self):
        self.server.hanging.set()
        self.server.released.wait()


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.seen = {}, []
        self.hanging, self.released = threading.Event(), threading.Event()

    def in_turn(self, path, *handlers):
        """The last handler answers all later requests."""
        left = list(handlers)
        self.routes[path] = lambda exchange: (left.pop(0) if len(left) > 1 else left[0])(exchange)

    def be_ollama(self, models, version="0.24.0"):
        """`models` maps a name to what /api/show says of it."""
        tags = [
            {"name": name, "digest": name, "remote_host": m.get("remote_host")} for name, m in models.items()
        ]
        self.routes["/api/version"] = lambda e: e.reply({"version": version})
        self.routes["/api/tags"] = lambda e: e.reply({"models": tags})
        self.routes["/api/show"] = lambda e: (
            e.reply(models[e.body["model"]])
            if e.body["model"] in models
            else e.reply({"error": "no model"}, 404)
        )


@contextmanager
def mock_server():
    with Mock() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
            thread.join()
