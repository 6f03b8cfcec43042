"""`mcp`: the vault as a server for other apps' agents."""

import os
import secrets
import signal
import socket
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import say, say_json, tell
from notewright.errors import BadInput, NotewrightError, unknown

if TYPE_CHECKING:
    from notewright.workspace import Workspace

TOKEN = "NOTEWRIGHT_MCP_TOKEN"
SHORTEST_TOKEN = 16


def mcp(
    write: Annotated[
        bool, typer.Option("--write", help="Let clients change notes and tasks. Each change can be undone.")
    ] = False,
    folders: Annotated[
        list[str] | None,
        typer.Option("--folder", metavar="PATH", help="Serve only this folder of the vault."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="Serve HTTP on 127.0.0.1, not stdio. 0 picks one."),
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Offer search, notes and tasks to MCP clients. Read-only without --write."""
    from notewright.gate.grant import READ, WRITE, Grant

    with open_workspace(vault) as workspace:
        grant = Grant(WRITE if write else READ, folders=_folders(workspace, folders or []) or None)
        from notewright.connectors.mcp import serving

        grant = replace(grant, capabilities=serving.SERVED)
        server = serving.vault_server(workspace.capabilities, grant, partial(workspace.call_for, grant))
        workspace.index.start()
        serves = f"Serving {workspace.vault.root}, {'with writes' if write else 'read-only'}"
        if port is None:
            tell(f"{serves}, on standard input and output.")
            # A thread that waits for input cannot be cancelled, and writes survive a kill.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            serving.serve_stdio(server)
            return
        token = os.environ.get(TOKEN, "").strip() or secrets.token_urlsafe(24)
        if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
            raise BadInput(f"{TOKEN} must be at least {SHORTEST_TOKEN} characters of ASCII.")
        with _listen(port) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            header = f"Bearer ${{{TOKEN}}}" if os.environ.get(TOKEN, "").strip() else f"Bearer {token}"
            tell(f"{serves}. Ctrl+C stops.")
            if as_json:
                say_json({"url": url, "headers": {"Authorization": header}})
            else:
                say(f"{url}\nAuthorization: {header}")
            serving.serve_http(server, listener, token)


def _folders(workspace: "Workspace", written: list[str]) -> tuple[str, ...]:
    folders = tuple(each.replace("\\", "/").removeprefix("./").rstrip("/") for each in written)
    known = workspace.vault.folders() if folders else []
    for folder in folders:
        if folder not in known:
            raise BadInput(unknown("folder", folder, known))
    return folders


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise NotewrightError(f"Cannot listen on port {port}: {reason}. Choose another.") from error
