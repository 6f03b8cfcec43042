"""The two ways to a server: a child process's pipes, and streamable HTTP."""

import os
import shutil
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from notewright.connectors.mcp.config import Server
from notewright.errors import NotewrightError
from notewright.folders import home_dir

MOST_BYTES = 8_000_000
KEPT_BYTES = 64_000
# Besides the SDK's few, such as PATH and HOME. The app's own keys are not passed on.
INHERITED = ("LANG", "LC_ALL", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR")
_REFUSED = 'Check the token in its "headers". Signing in through a browser is not supported.'
_WRONG_PLACE = 'Check its "url", which often ends in /mcp.'
_MENDS = {401: _REFUSED, 403: _REFUSED, 404: _WRONG_PLACE, 405: _WRONG_PLACE}


class Pipes:
    def __init__(self, server: Server, ended: Callable[[], object]) -> None:
        """`ended` is called once the process has gone."""
        self._server = server
        self._ended = ended
        # The end of its standard error, which may hold secrets and so is never written down.
        self._said = b""
        self._listener: threading.Thread | None = None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        parameters = self._parameters()
        reading, writing = os.pipe()
        self._listener = threading.Thread(target=self._listen, args=(reading,), daemon=True)
        self._listener.start()
        with os.fdopen(writing, "w") as errors:
            async with stdio_client(parameters, errors) as streams:
                # From here on the pipe ends when the process does.
                errors.close()
                yield streams

    def _parameters(self) -> StdioServerParameters:
        server = self._server
        env = {name: os.environ[name] for name in INHERITED if name in os.environ} | server.env
        folder = home_dir() / _at_home(server.cwd)
        if not folder.is_dir():
            raise NotewrightError(f'Its "cwd", {folder}, is not a folder.')
        written = _at_home(server.command.strip())
        command = shutil.which(folder / written if "/" in written else written, path=env.get("PATH"))
        if command is None:
            mend = 'Put its arguments in "args".' if " " in written else "Install it, or give its full path."
            raise NotewrightError(f"Its command, {written.split()[0]}, was not found. {mend}")
        words = [str(command), *map(_at_home, server.args)]
        # On Windows the SDK's job object ends the children.
        if sys.platform != "win32":
            keeper = str(Path(__file__).with_name("keeper.py"))
            words = [sys.executable, "-I", "-S", keeper, str(os.getpid()), str(MOST_BYTES), *words]
        return StdioServerParameters(command=words[0], args=words[1:], env=env, cwd=folder)

    def _listen(self, reading: int) -> None:
        with os.fdopen(reading, "rb", buffering=0) as pipe:
            while more := pipe.read(KEPT_BYTES):
                self._said = (self._said + more)[-KEPT_BYTES:]
        self._ended()

    def account(self, dead: bool) -> str:
        """What may explain a failure. Its last lines matter most."""
        if dead and self._listener:
            self._listener.join(1)
        return self._said.decode(errors="replace") if dead else ""


def _at_home(path: str) -> str:
    return str(Path.home() / path[2:]) if path.startswith("~/") else path


class Http:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._trouble = ""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        server = self._server
        client = httpx2.AsyncClient(
            # Compressed, a small reply could be any size.
            headers={name: value.strip() for name, value in server.headers.items()}
            | {"Accept-Encoding": "identity"},
            # The caller keeps the time.
            timeout=None,
            # A proxy from the environment would carry a local request off the machine.
            trust_env=server.is_remote,
            event_hooks={"response": [self._watch]},
        )
        transport = streamable_http_client(
            server.url, http_client=client, max_sse_event_size=MOST_BYTES, keep_open_on_network_error=True
        )
        async with client, transport as streams:
            yield streams

    async def _watch(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            # The SDK's errors do not give the status.
            code = response.status_code
            self._trouble = f"It answered with HTTP {code}. {_MENDS.get(code, '')}" if code > 400 else ""
        if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Limited(response.stream)

    def account(self, dead: bool) -> str:
        return self._trouble


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MOST_BYTES:
                raise httpx2.ReadError(f"It sent a message of more than {MOST_BYTES:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
