"""The vault as an MCP server. Every call goes through the gate, under the grant that the person gave."""

import json
import secrets
import socket
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from notewright.connectors.mcp.config import id_of
from notewright.connectors.mcp.listing import plain_schema
from notewright.errors import BadInput, NotewrightError, unknown
from notewright.gate.capability import Capability
from notewright.gate.grant import READ, Grant
from notewright.settings import app_version

# Makes a client's call of a capability. Gives the result, and the id of the run that records a change.
Call = Callable[[str, str, dict[str, Any]], tuple[Any, str | None]]

MOST_ITEMS, LONGEST_TEXT = 500, 200_000
INSTRUCTIONS = "A person's Markdown notes and the tasks in them. Paths are relative to the vault, with /."
_NOTE = "`path` is a note's path or title."
_TASK = "Name it by its `text`, or by `path` and `line` as list_tasks gives them."
_DUE = "`due` is a day, such as 2026-03-02 or Friday."
# Each tool's capability, and what its arguments' names do not tell.
TOOLS = {
    "search": (
        "knowledge.search",
        '`query` may hold tag:NAME, path:FOLDER and "exact words". `k` is how many.',
    ),
    "read_note": ("notes.read", _NOTE),
    "list_notes": ("notes.list", "`changed_since` is a day."),
    "note_links": ("notes.links", _NOTE),
    "read_document": ("documents.read", "`path` is as search gives it."),
    "list_tasks": ("tasks.list", "`due` is overdue, today, week, any or a day. Open ones by default."),
    "create_note": ("notes.create", "It never replaces one."),
    "append_note": ("notes.append", _NOTE),
    "edit_note": ("notes.edit", f"{_NOTE} `old` must stand in it once."),
    "rename_note": ("notes.rename", f"{_NOTE} `to` is a new title, a path or a folder."),
    "trash_note": ("notes.trash", _NOTE),
    "add_task": ("tasks.add", f"{_DUE} Without a `note` it goes in the inbox."),
    "complete_task": ("tasks.complete", _TASK),
    "reopen_task": ("tasks.reopen", _TASK),
    "update_task": ("tasks.update", f"{_TASK} {_DUE}"),
    "delete_task": ("tasks.delete", _TASK),
}
SERVED = frozenset(capability for capability, _ in TOOLS.values())


def vault_server(capabilities: Mapping[str, Capability], grant: Grant, call: Call) -> Server[Any]:
    tools = [
        _tool(name, capabilities[capability], more)
        for name, (capability, more) in TOOLS.items()
        if capabilities[capability].effects <= grant.effects
    ]

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        peer = context.session.client_params
        client = id_of(peer.client_info.name if peer else "") or "client"
        args = {key: value for key, value in (params.arguments or {}).items() if value is not None}
        try:
            if params.name not in TOOLS:
                raise BadInput(unknown("tool", params.name, [tool.name for tool in tools]))
            # A tool that is not listed is refused by the gate, which says why.
            result, run = await anyio.to_thread.run_sync(partial(call, client, TOOLS[params.name][0], args))
        except NotewrightError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return _result(result, run)

    return Server(
        "notewright",
        version=app_version(),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _tool(name: str, capability: Capability, more: str) -> types.Tool:
    return types.Tool(
        name=name,
        description=f"{capability.description} {more}",
        input_schema=plain_schema(capability.args.model_json_schema()),
        annotations=types.ToolAnnotations(read_only_hint=capability.effects == READ, open_world_hint=False),
    )


def _result(result: Any, run: str | None) -> types.CallToolResult:
    whole: dict[str, Any] = {"result": result} | ({"run": run} if run else {})
    if isinstance(result, list) and len(result) > MOST_ITEMS:
        whole = {"result": result[:MOST_ITEMS], "left_out": len(result) - MOST_ITEMS}
    text = json.dumps(whole, ensure_ascii=False)
    if len(text) > LONGEST_TEXT:
        cut = f"{text[:LONGEST_TEXT]}\n[The rest is left out. Use search, or ask for less.]"
        return types.CallToolResult(content=[types.TextContent(text=cut)])
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=whole)


def serve_stdio(server: Server[Any]) -> None:
    """Until the input ends."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def serve_http(server: Server[Any], listener: socket.socket, token: str) -> None:
    """At /mcp, until a signal. Any program here can reach the port, so each request needs the token."""
    import uvicorn

    # For a loopback host, the SDK refuses what a web page sends.
    app = server.streamable_http_app(stateless_http=True, json_response=True, host="127.0.0.1")

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("authorization", "") if scope["type"] == "http" else None
        if given is None or secrets.compare_digest(given.encode(), f"Bearer {token}".encode()):
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse("Send the token.", 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    settings = uvicorn.Config(guarded, log_config=None, ws="none", timeout_graceful_shutdown=5)
    uvicorn.Server(settings).run([listener])
