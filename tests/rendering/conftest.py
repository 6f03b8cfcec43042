import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from lxml import html
from PIL import Image

from notewright.rendering.blocks import render
from notewright.rendering.page import Page


def png(width=40, height=20, color="red"):
    Image.new("RGB", (width, height), color).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.fixture
def workspace(open_with):
    return open_with()[0]


@pytest.fixture
def put(root):
    def put(path, content):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    return put


class Shown:
    def __init__(self, page, path, text):
        self.html = "".join(each for _, each in render(page, path, text))
        self.tree = html.fromstring(f"<div>{self.html}</div>")
        self.text = self.tree.text_content()
        self.causes = [each.cause for each in page.problems]

    def texts(self, xpath):
        return [each.text_content().strip() for each in self.tree.xpath(xpath)]


@pytest.fixture
def show(workspace, put):
    """Saves a note and renders it as for a file."""

    def show(text, path="Note.md", **options):
        put(path, text)
        return Shown(Page(workspace.vault, workspace.renderers, **options), path, text)

    return show


@pytest.fixture
def web():
    """A server on this machine that gives an image, and lists what it was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(404 if "gone" in self.path else 200)
            self.end_headers()
            self.wfile.write(png())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
