"""`servers`: the MCP servers whose tools agents may use."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from notewright.cli.live import Live
from notewright.cli.options import JsonOption, VaultOption
from notewright.cli.output import FAILED, say, say_json, say_rows, tell
from notewright.errors import BadInput
from notewright.folders import expanded, read_text
from notewright.strings import brief

if TYPE_CHECKING:
    from notewright.connectors.mcp.servers import Servers

servers = typer.Typer(name="servers", help="Give agents the tools of MCP servers.")

Id = Annotated[str, typer.Argument(metavar="ID")]
NONE = "No servers. Add one with `notewright servers add`."


@contextmanager
def _opened() -> Iterator["Servers"]:
    """They are the same for every vault, so none is opened."""
    from notewright.connectors.mcp.servers import Servers

    with closing(Servers()) as opened:
        yield opened


@servers.command("list")
def list_servers(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the servers, without starting any."""
    with _opened() as opened:
        found = opened.list()
    if as_json:
        say_json(found)
        return
    say_rows(((s["id"], s["status"], _count(s), brief(s["command"] or s["address"])) for s in found), NONE)
    for server in found:
        for error in server["errors"]:
            tell(f"{server['id']}: {error}" if server["status"] == "broken" else error, "yellow")


@servers.command()
def show(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show a server's tools, with the access that each has."""
    with _opened() as opened:
        _report(opened.get(name), as_json)


@servers.command()
def check(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: all that are on.")] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Start a server or connect to it, and take its tools as they now are."""
    with _opened() as opened:
        names = [name] if name else [each["id"] for each in opened.list() if each["status"] != "off"]
        return _check(opened, names, as_json)


@servers.command()
def add(
    source: Annotated[str, typer.Argument(metavar="JSON", help="The JSON, a file of it, or - to read it.")],
    name: Annotated[str, typer.Option(metavar="ID", help="Its name, if not that in the JSON.")] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Replace one of the same name.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Add the servers in some `mcpServers` JSON, and check them. That runs their commands."""
    if source == "-":
        try:
            source = sys.stdin.read()
        except UnicodeDecodeError:
            raise BadInput("The input is not UTF-8 text.") from None
    elif "{" not in source:
        source = read_text(expanded(source))
    with _opened() as opened:
        added = [opened.get(each) for each in opened.add(source, name, replace)]
        tell(f"Added {', '.join(each['id'] for each in added)}.")
        return _check(opened, [each["id"] for each in added if each["enabled"]], as_json)


@servers.command()
def access(
    name: Id,
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="A tool, or '*' for all.")],
    level: Annotated[Literal["ask", "allow", "read", "off"], typer.Argument(metavar="ask|allow|read|off")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether a tool asks first, is always allowed, only reads on this machine, or is off."""
    with _opened() as opened:
        _report(opened.set_access(name, tool, level), as_json)


@servers.command()
def enable(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Switch a server on."""
    with _opened() as opened:
        _report(opened.switch(name, True), as_json)


@servers.command()
def disable(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Switch a server off, and keep its settings."""
    with _opened() as opened:
        server = opened.switch(name, False)
    say_json(server) if as_json else say(f"{server['id']} is off.")


@servers.command()
def remove(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Remove a server, with its settings and secrets."""
    with _opened() as opened:
        server = opened.remove(name)
    say_json(server) if as_json else say(f"Removed {server['id']}.")


def _check(opened: "Servers", names: list[str], as_json: bool) -> int:
    found = []
    for name in names:
        found.append(Live(stream=False).watch(opened.check, name))
        if not as_json:
            _report(found[-1], False)
    if as_json:
        say_json(found)
    elif not found:
        tell("No server is on.")
    return FAILED if any(each["errors"] for each in found) else 0


def _count(server: dict[str, Any]) -> str:
    return "1 tool" if len(server["tools"]) == 1 else f"{len(server['tools'])} tools"


def _report(server: dict[str, Any], as_json: bool) -> None:
    if as_json:
        say_json(server)
        return
    place = server["command"] or server["address"]
    say(f"{server['id']} ({server['status']}, {_count(server)})" + (f": {place}" if place else ""))
    if tools := server["tools"]:
        say_rows((("", t["capability"], t["access"], brief(t["description"], 70)) for t in tools), "")
    for error in server["errors"]:
        tell(error, "red")
    for warning in server["warnings"]:
        tell(warning, "yellow")
