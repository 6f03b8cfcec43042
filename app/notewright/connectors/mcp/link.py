"""One connection to a server. The SDK is asynchronous, so each has a thread with an event loop."""

import json
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from anyio.lowlevel import EventLoopToken, current_token
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from pydantic import ValidationError

from notewright.cancel import Cancel
from notewright.connectors.mcp.config import Server
from notewright.connectors.mcp.listing import MOST_TOOLS, Tool
from notewright.connectors.mcp.secrets import Secrets
from notewright.connectors.mcp.transports import Http, Pipes
from notewright.errors import Cancelled, NotewrightError
from notewright.settings import app_version

T = TypeVar("T")

LONGEST_TEXT, LONGEST_DATA, LONGEST_ERROR = 20_000, 200_000, 400
LAST_LINES = 4
CLOSING_SECONDS = 10
PERHAPS_DONE = "It may have done the work all the same."

# These log what a server sent, and whole addresses. Every failure reaches the person as a message.
for _name in ("mcp", "client", "httpx2", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)


class SessionLost(NotewrightError):
    """The server has restarted and refused the call unseen, so it is safe to make again."""


class Link:
    def __init__(self, name: str, server: Server) -> None:
        """Begins to connect, and does not wait."""
        self.name, self.server = name, server
        try:
            expanded = server.expanded()
        except NotewrightError as error:
            raise NotewrightError(f"The server {name} did not start. {error}") from None
        self._secrets = Secrets(server, expanded)
        self._way = Http(expanded) if server.url else Pipes(expanded, self._died)
        self._ready: Future[tuple[Client, BlockingPortal, list[Tool]]] = Future()
        self._lock = threading.Lock()
        self._running: tuple[anyio.CancelScope, EventLoopToken] | None = None
        self.closed = self._dead = False
        self._thread = threading.Thread(target=self._run, name=f"mcp-{name}", daemon=True)
        self._thread.start()

    def tools(self, cancel: Cancel) -> list[Tool]:
        """Those that it offered on connecting."""
        try:
            return self._wait(self._ready, cancel, self.server.timeout)[2]
        except Cancelled:
            raise
        except Exception as error:
            why = self._why(error, self.server.timeout)
            self.close()
            failed = "cannot be used" if self.server.url else "did not start"
            raise NotewrightError(f"The server {self.name} {failed}. {why}") from None

    def call(self, tool: str, args: dict[str, Any], seconds: float, cancel: Cancel) -> dict[str, Any]:
        if all(each.name != tool for each in self.tools(cancel)):
            mend = f"`notewright servers check {self.name}` lists its tools anew."
            raise NotewrightError(f"The server {self.name} no longer has the tool {tool}. {mend}")
        client, portal, _ = self._ready.result()
        cancel.check()
        call: Future[types.CallToolResult] | None = None
        try:
            call = portal.start_task_soon(partial(client.call_tool, tool, args))
            result = self._wait(call, cancel, seconds)
        except Cancelled:
            raise
        except SessionNotFoundError:
            self.close()
            raise SessionLost(f"The server {self.name} keeps losing its session.") from None
        except Exception as error:
            why = self._why(error, seconds)
            if isinstance(error, TimeoutError | ConnectionClosedError) or self.closed:
                # The next call starts it afresh.
                self.close()
                why += f" {PERHAPS_DONE}" * (not isinstance(error.__cause__, httpx2.ConnectError))
            raise NotewrightError(f"The server {self.name} did not finish {tool}. {why}") from None
        finally:
            # The SDK tells the server.
            with suppress(RuntimeError):
                _ = call and call.cancel()
        return self._outcome(tool, result)

    def close(self) -> None:
        """Begins to, and does not wait."""
        with self._lock:
            self.closed, running, self._running = True, self._running, None
        if running:
            with suppress(RuntimeError):
                running[1].native_token.call_soon_threadsafe(running[0].cancel)  # type: ignore[attr-defined]

    def has_ended(self, wait: bool = False) -> bool:
        self._thread.join(CLOSING_SECONDS if wait else 0)
        return not self._thread.is_alive()

    def _died(self) -> None:
        self._dead = not self.closed
        self.close()

    def _run(self) -> None:
        failure: BaseException = NotewrightError("It was stopped.")
        try:
            anyio.run(self._live)
        except Exception as error:
            failure = error
        self.closed = True
        if not self._ready.done():
            self._ready.set_exception(failure)

    async def _live(self) -> None:
        with anyio.CancelScope() as scope:
            with self._lock:
                if self.closed:
                    return
                self._running = scope, current_token()
            us = types.Implementation(name="notewright", version=app_version())
            # Checking a result would run the server's own patterns.
            client = Client(self._way.open(), client_info=us, validate_tool_results=False, cache=None)
            async with client, BlockingPortal() as portal:
                self._ready.set_result((client, portal, await self._list(client)))
                await anyio.sleep_forever()

    async def _list(self, client: Client) -> list[Tool]:
        found: list[types.Tool] = []
        cursor = None
        while client.server_capabilities.tools is not None and len(found) <= MOST_TOOLS:
            page = await client.list_tools(cursor=cursor)
            found += page.tools
            if not (cursor := page.next_cursor):
                break
        # Its annotations, such as "read-only", are its own word and count for nothing.
        hide: Callable[[Any], Any] = self._secrets.hide
        return [
            Tool(name=t.name, description=hide(t.description or t.title or ""), args=hide(t.input_schema))
            for t in found
        ]

    def _wait(self, future: Future[T], cancel: Cancel, seconds: float) -> T:
        over = threading.Event()
        future.add_done_callback(lambda _: over.set())
        with cancel.calling(over.set):
            over.wait(seconds)
        if not future.done():
            cancel.check()
            raise TimeoutError
        return future.result()

    def _why(self, error: BaseException, seconds: float) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        gone = isinstance(error, ConnectionClosedError) and not error.__cause__ and not self.server.url
        account = self._secrets.hide(self._way.account(gone or self._dead or isinstance(error, TimeoutError)))
        lines = [line.strip() for line in account.splitlines() if line.strip()]
        said = " ".join(lines[-LAST_LINES:])[-LONGEST_ERROR:]
        if isinstance(error, TimeoutError):
            waited = f'It gave no answer in {seconds:g} s. If it needs longer, raise its "timeout".'
            return waited + (f" It last said: {said}" if said else "")
        if gone or (self._dead and not isinstance(error, OSError | ValueError)):
            return f"It stopped: {said}" if said else "It stopped without saying why."
        if isinstance(error, ValidationError):
            return "Its answer is not valid MCP."
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            cause = self._line(str(error.__cause__) or type(error.__cause__).__name__)
            if isinstance(error.__cause__, httpx2.ConnectError):
                return f"It cannot be reached: {cause} Check that it is running at that address."
            return f"The connection broke off: {cause}"
        return said or self._line(str(error) or "It was stopped")

    def _line(self, text: str) -> str:
        return " ".join(self._secrets.hide(text).split())[:LONGEST_ERROR].rstrip(".") + "."

    def _outcome(self, tool: str, result: types.CallToolResult) -> dict[str, Any]:
        data = self._secrets.hide(result.structured_content)
        written = json.dumps(data, ensure_ascii=False)
        text = self._secrets.hide("\n".join(map(_text_of, result.content)))
        text = text or ("" if data is None else written)
        if result.is_error:
            raise NotewrightError(
                f"{tool} on the server {self.name} failed: {self._line(text or 'no reason')}"
            )
        if len(text) > LONGEST_TEXT:
            text = f"{text[:LONGEST_TEXT]}\n[{len(text) - LONGEST_TEXT:,} more characters are left out.]"
        return {"text": text, "data": data if len(written) <= LONGEST_DATA else None}


def _text_of(part: types.ContentBlock) -> str:
    if isinstance(part, types.TextContent):
        return part.text
    if isinstance(part, types.ResourceLink):
        return f"{part.name}: {part.uri}"
    if isinstance(part, types.EmbeddedResource) and isinstance(part.resource, types.TextResourceContents):
        return part.resource.text
    return f"[Left out, since it is not text: {part.type}]"
